"""The layer action that lays a feature's photo on the map."""

import html
from typing import Any

from qgis.core import QgsProcessing, QgsProject, QgsRasterLayer

from ..holomine_engine.language import tr
from .project_layers import add_under_points, source_of
from .tasks import Tasks


def drape(iface: Any, tasks: Tasks, layer_id: str, feature_id: int) -> None:
    """Drape the photo that this feature of a survey comes from, and add it to the map."""
    layer = QgsProject.instance().mapLayer(layer_id)
    feature = layer.getFeature(feature_id).attributeMap()
    source = feature["source"]
    image = {"INPUT": str(source_of(layer)[0]), "SOURCE": source, "FLIGHT": feature.get("flight")}
    tasks.start(
        "drape_photo",
        {**image, "OUTPUT": QgsProcessing.TEMPORARY_OUTPUT},
        lambda results: add_under_points(QgsRasterLayer(results["OUTPUT"], source), layer_id),
        lambda cause: iface.messageBar().pushWarning(tr("The photo was not draped"), html.escape(cause)),
    )
