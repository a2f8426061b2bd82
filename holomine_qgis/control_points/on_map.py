"""Taking a control point's place from the map, and showing the points there."""

from typing import Any

from qgis import core, gui
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...holomine_engine.survey.control_text import Picked
from .points import WGS84

MARK = QColor(0, 220, 255)


class PlaceTool(gui.QgsMapTool):
    """One click, which snaps as the project says, gives a longitude and a latitude."""

    placed = pyqtSignal(float, float)

    def __init__(self, canvas: Any) -> None:
        super().__init__(canvas)
        self._snapped = gui.QgsSnapIndicator(canvas)
        self._markers: list[gui.QgsVertexMarker] = []
        self._before: Any = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def start(self) -> None:
        """Take the next click on the map."""
        if self.canvas().mapTool() is not self:
            self._before = self.canvas().mapTool()
            self.canvas().setMapTool(self)

    def stop(self) -> None:
        """Give the map back to the tool that had it."""
        self._snapped.setMatch(core.QgsPointLocator.Match())
        if self.canvas().mapTool() is self:
            self.canvas().unsetMapTool(self)
            if self._before:
                self.canvas().setMapTool(self._before)

    def _to_degrees(self) -> core.QgsCoordinateTransform:
        shown = self.canvas().mapSettings().destinationCrs()
        return core.QgsCoordinateTransform(shown, WGS84, core.QgsProject.instance())

    def canvasMoveEvent(self, event: Any) -> None:
        event.snapPoint()
        self._snapped.setMatch(event.mapPointMatch())

    def canvasReleaseEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        try:
            place = self._to_degrees().transform(event.snapPoint())
        except core.QgsCsException:  # The click is off the Earth.
            return
        self.stop()
        self.placed.emit(place.x(), place.y())

    def show_points(self, points: list[Picked]) -> None:
        """A cross for each, in place of those that were shown."""
        while self._markers:
            self.canvas().scene().removeItem(self._markers.pop())
        for point in points:
            try:
                place = self._to_degrees().transform(point.lon, point.lat, core.Qgis.TransformDirection.Reverse)
            except core.QgsCsException:
                continue
            marker = gui.QgsVertexMarker(self.canvas())
            marker.setIconType(gui.QgsVertexMarker.IconType.ICON_CROSS)
            marker.setColor(MARK)
            marker.setIconSize(18)
            marker.setPenWidth(3)
            marker.setCenter(place)
            self._markers.append(marker)
