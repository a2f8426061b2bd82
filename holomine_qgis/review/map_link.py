"""Keeping the map on the contact under review."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.gui import QgsVertexMarker
from qgis.PyQt.QtCore import QObject, QTimer

from ...holomine_engine.survey.browse import Row
from ..project_layers import refresh
from .tiles import MARK

LEAST_VIEW_M = 4  # Half the width of the first view.
SETTLE_MS = 250


class MapLink(QObject):
    def __init__(self, iface: Any, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas, self._bridge, self._zoomed = iface.mapCanvas(), iface.layerTreeCanvasBridge(), False
        self._marker = QgsVertexMarker(self._canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setColor(MARK)
        self._marker.setIconSize(34)
        self._marker.setPenWidth(4)
        self._marker.hide()
        self._changed: set[Path] = set()
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS, timeout=self._reload)

    def follow(self, contact: Row | None, epsg: int) -> None:
        """The first contact sets the zoom. After that the zoom is the reviewer's."""
        self._marker.setVisible(bool(contact and contact["point"]))
        if not (contact and contact["point"]):
            return
        to_map = core.QgsCoordinateTransform(
            core.QgsCoordinateReferenceSystem.fromEpsgId(epsg),
            self._canvas.mapSettings().destinationCrs(),
            core.QgsProject.instance(),
        )
        point, reach_m = core.QgsPointXY(*contact["point"]), max(2.5 * (contact["error_m"] or 0), LEAST_VIEW_M)
        try:
            centre = to_map.transform(point)
            if not self._zoomed:
                self._canvas.setExtent(to_map.transformBoundingBox(core.QgsRectangle(point, point).buffered(reach_m)))
        except core.QgsCsException:  # The map's coordinate system is for another part of the world.
            self._marker.hide()
            return
        self._zoomed = True
        self._marker.setCenter(centre)
        self._canvas.setCenter(centre)
        self._canvas.refresh()

    def start_again(self) -> None:
        self._bridge.setCanvasLayers()  # QGIS zooms to a project's first layers. It must do so now, not after us.
        self._zoomed = False
        self._marker.hide()

    def changed(self, survey: Path) -> None:
        """Reload its layers once the keys pause."""
        self._changed.add(survey)
        self._timer.start()

    def _reload(self) -> None:
        while self._changed:
            refresh(self._changed.pop(), core.QgsProject.instance())

    def shut(self) -> None:
        self._timer.stop()
        self._canvas.scene().removeItem(self._marker)
