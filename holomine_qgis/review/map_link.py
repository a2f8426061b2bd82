"""Keeping the map on the contact under review."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.gui import QgsDockWidget, QgsVertexMarker
from qgis.PyQt.QtCore import QObject, QTimer

from ...holomine_engine.survey.records import Contact
from ..project_layers import refresh
from .tiles import MARK

MIN_VIEW_M = 4  # Half the width of the first view.
SETTLE_MS = 250


class MapLink(QObject):
    """A ring on the map, and the reloading of a survey's layers."""

    def __init__(self, iface: Any, parent: QgsDockWidget) -> None:
        super().__init__(parent)
        self._canvas = iface.mapCanvas()
        self._bridge = iface.layerTreeCanvasBridge()
        self._zoomed = False
        self._marker = QgsVertexMarker(self._canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setColor(MARK)
        self._marker.setIconSize(34)
        self._marker.setPenWidth(4)
        self._marker.hide()
        parent.openedStateChanged.connect(self._panel_opened)
        self._changed: set[Path] = set()
        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS, timeout=self._reload)

    def follow(self, contact: Contact | None, epsg: int) -> None:
        """The first contact sets the zoom. After that the zoom is the reviewer's."""
        if contact is None or contact.position is None:
            self._marker.hide()
            return
        self._marker.show()
        to_map = core.QgsCoordinateTransform(
            core.QgsCoordinateReferenceSystem.fromEpsgId(epsg),
            self._canvas.mapSettings().destinationCrs(),
            core.QgsProject.instance(),
        )
        point = core.QgsPointXY(*contact.position)
        reach_m = max(2.5 * (contact.error_m or 0), MIN_VIEW_M)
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

    def _panel_opened(self, is_open: bool) -> None:
        """The ring means nothing without the panel."""
        self._marker.setOpacity(float(is_open))

    def start_again(self) -> None:
        """Let the next contact set the zoom."""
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
        """Take the ring off the map."""
        self._timer.stop()
        self._canvas.scene().removeItem(self._marker)
