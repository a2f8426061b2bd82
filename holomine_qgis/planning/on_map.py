"""The plan as it is drawn over the map, and the tool for pointing at land."""

from qgis import core, gui
from qgis.core import Qgis
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

DRAG_PX = 5  # A shorter drag is a click.
# From the bottom up: each kind's fill and outline as ARGB, and the outline's width in pixels.
LOOKS = {
    "left_out": ("#00000000", "#ff56b4e9", 1),
    "survey": ("#b00072b2", "#ffffffff", 1),
    "clearance": ("#e0e01414", "#ffffffff", 1),
    "both": ("#c0606060", "#ffffffff", 1),
    "first": ("#e000b8e6", "#ff00303c", 1),
    "second": ("#e030c040", "#ff003c10", 1),
    "excluded": ("#90000000", "#ff000000", 2),
    "required": ("#00000000", "#ff00ffff", 2),
    "chosen": ("#00000000", "#ffffff00", 3),
}
COMPARED = ("both", "first", "second")
PLANNED = ("left_out", "survey", "clearance", "excluded", "required", "chosen")


def swatch(kind: str, text: str) -> str:
    """One entry of a legend, as rich text."""
    fill, outline, _ = LOOKS[kind]
    is_filled = QColor(fill).alpha() > 0
    colour = QColor(fill if is_filled else outline).name()
    return f'<span style="color:{colour}">{"■" if is_filled else "□"}</span>&nbsp;{text.replace(" ", "&nbsp;")}'


class Drawing:
    """Shapes over the canvas. No layer has to be drawn again for them, and they leave nothing in the project."""

    def __init__(self, canvas: gui.QgsMapCanvas) -> None:
        self.crs = core.QgsCoordinateReferenceSystem()  # Of the shapes.
        self.shapes: dict[str, core.QgsGeometry] = {}
        self._canvas = canvas
        self._bands = {kind: gui.QgsRubberBand(canvas, Qgis.GeometryType.Polygon) for kind in LOOKS}
        for kind, (fill, outline, width_px) in LOOKS.items():
            self._bands[kind].setFillColor(QColor(fill))
            self._bands[kind].setStrokeColor(QColor(outline))
            self._bands[kind].setWidth(width_px)
        self._shown: tuple[str, ...] = PLANNED
        canvas.destinationCrsChanged.connect(self._redraw)

    def draw(self, kind: str, *wkts: str | None) -> None:
        """Replace the shapes of one kind."""
        self.shapes[kind] = core.QgsGeometry.collectGeometry([core.QgsGeometry.fromWkt(wkt) for wkt in wkts if wkt])
        self._place(kind)

    def clear(self) -> None:
        """Draw nothing."""
        for kind in LOOKS:
            self.draw(kind)

    def show_only(self, kinds: tuple[str, ...]) -> None:
        """The others keep their shapes."""
        self._shown = kinds
        for kind, band in self._bands.items():
            band.setVisible(kind in kinds and band.size() > 0)

    def from_map(self, shape: core.QgsGeometry) -> core.QgsGeometry:
        """A shape of the canvas, in the system of ours."""
        moved = shape.densifyByCount(8) if shape.type() == Qgis.GeometryType.Polygon else core.QgsGeometry(shape)
        moved.transform(self._to_map(), Qgis.TransformDirection.Reverse)
        return moved

    def bring_into_view(self, kind: str) -> None:
        """Move the map only if those shapes are not on it."""
        box = self._to_map().transformBoundingBox(self.shapes[kind].boundingBox())
        if not self._canvas.extent().contains(box):
            self._canvas.setCenter(box.center())
            self._canvas.refresh()

    def shut(self) -> None:
        """Take everything off the canvas for good."""
        self._canvas.destinationCrsChanged.disconnect(self._redraw)
        for band in self._bands.values():
            self._canvas.scene().removeItem(band)

    def _to_map(self) -> core.QgsCoordinateTransform:
        target = self._canvas.mapSettings().destinationCrs()
        return core.QgsCoordinateTransform(self.crs, target, core.QgsProject.instance())

    def _place(self, kind: str) -> None:
        band = self._bands[kind]
        band.setToGeometry(self.shapes[kind], self.crs)
        band.setVisible(kind in self._shown and band.size() > 0)

    def _redraw(self) -> None:
        for kind in self.shapes:
            self._place(kind)


class LandPicker(gui.QgsMapTool):
    """A click gives a point, and a drag a box."""

    picked = pyqtSignal(core.QgsGeometry)

    def __init__(self, canvas: gui.QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._start: QPoint | None = None
        self._box = gui.QgsRubberBand(canvas, Qgis.GeometryType.Polygon)
        self._box.setStrokeColor(QColor("black"))

    def canvasPressEvent(self, event: gui.QgsMapMouseEvent) -> None:
        self._start = event.pos() if event.button() == Qt.MouseButton.LeftButton else None

    def canvasMoveEvent(self, event: gui.QgsMapMouseEvent) -> None:
        if self._start is not None:
            self._box.setToGeometry(self._box_to(self._start, event.pos()))

    def canvasReleaseEvent(self, event: gui.QgsMapMouseEvent) -> None:
        start = self._start
        self._start = None
        self._box.reset(Qgis.GeometryType.Polygon)
        if start is None:
            return
        is_click = (event.pos() - start).manhattanLength() < DRAG_PX
        self.picked.emit(
            core.QgsGeometry.fromPointXY(event.mapPoint()) if is_click else self._box_to(start, event.pos())
        )

    def shut(self) -> None:
        """Leave the canvas for good."""
        self.canvas().unsetMapTool(self)
        self.canvas().scene().removeItem(self._box)

    def _box_to(self, start: QPoint, end: QPoint) -> core.QgsGeometry:
        corners = (start, QPoint(end.x(), start.y()), end, QPoint(start.x(), end.y()))
        return core.QgsGeometry.fromPolygonXY([[self.toMapCoordinates(corner) for corner in corners]])
