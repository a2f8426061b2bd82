"""The layer action that lays a feature's photo on the map."""

import html
from typing import Any

from qgis.core import Qgis, QgsProcessing, QgsProject, QgsRasterLayer, QgsVectorLayer

from .project_layers import source_of
from .settings import tr
from .tasks import Tasks


def drape(iface: Any, tasks: Tasks, layer_id: str, feature_id: int) -> None:
    layer = QgsProject.instance().mapLayer(layer_id)
    source = layer.getFeature(feature_id)["source"]
    tasks.start(
        "drape_photo",
        {"INPUT": str(source_of(layer)[0]), "SOURCE": source, "OUTPUT": QgsProcessing.TEMPORARY_OUTPUT},
        lambda results: _show(QgsRasterLayer(results["OUTPUT"], source), layer_id),
        lambda cause: iface.messageBar().pushWarning(tr("The photo was not draped"), html.escape(cause)),
    )


def _show(photo: QgsRasterLayer, layer_id: str) -> None:
    """Under the points, so that it hides no contact, and over the footprints and base maps."""
    project = QgsProject.instance()
    node = project.layerTreeRoot().findLayer(layer_id)
    group = node.parent() if node else project.layerTreeRoot()
    layers = [getattr(child, "layer", lambda: None)() for child in group.children()]
    points = [
        index
        for index, layer in enumerate(layers)
        if isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Point
    ]
    group.insertLayer(max(points, default=-1) + 1, project.addMapLayer(photo, False)).setExpanded(False)
