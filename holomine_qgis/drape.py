"""The layer action that lays a feature's photo on the map."""

import html
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessing,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)

from .settings import tr


class Draper:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        # A task does not keep its context and feedback alive.
        self._running: list[tuple[QgsProcessingAlgRunnerTask, QgsProcessingContext, QgsProcessingFeedback]] = []

    def start(self, layer_id: str, feature_id: int) -> None:
        layer = QgsProject.instance().mapLayer(layer_id)
        source = layer.getFeature(feature_id)["source"]
        survey = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())["path"]
        algorithm = QgsApplication.processingRegistry().algorithmById("holomine:drape_photo")
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        parameters = {"INPUT": survey, "SOURCE": source, "OUTPUT": QgsProcessing.TEMPORARY_OUTPUT}
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)
        self._running.append(entry := (task, context, feedback))

        def finish(succeeded: bool, results: dict[str, Any]) -> None:
            self._running.remove(entry)
            if succeeded:
                self._show(QgsRasterLayer(results["OUTPUT"], source), layer_id)
            elif not feedback.isCanceled():
                cause = feedback.textLog().strip().rpartition("\n")[2]
                self._iface.messageBar().pushWarning(tr("The photo was not draped"), html.escape(cause))

        task.executed.connect(finish)
        QgsApplication.taskManager().addTask(task)

    def cancel(self) -> None:
        for task, _, _ in list(self._running):
            task.cancel()

    def _show(self, photo: QgsRasterLayer, layer_id: str) -> None:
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
