"""A whole image with its boxes. The wheel zooms, a drag pans, and a click or a Shift-drag marks an object."""

from collections.abc import Sequence
from dataclasses import dataclass

from qgis.PyQt.QtCore import QPoint, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPen, QPixmap, QWheelEvent
from qgis.PyQt.QtWidgets import QApplication, QGraphicsScene, QGraphicsView

from ...holomine_engine.survey.records import Contact, Sighting

# The map's colours, and a line for each that needs none.
_PENS = {
    "confirmed": (QColor(213, 40, 0), Qt.PenStyle.SolidLine),
    "unsure": (QColor(230, 140, 0), Qt.PenStyle.DashDotLine),
    "unreviewed": (QColor(255, 214, 0), Qt.PenStyle.DashLine),
    "rejected": (QColor(200, 200, 200), Qt.PenStyle.DotLine),
}
MAX_ZOOM = 16


@dataclass(frozen=True)
class Box:
    """A contact's sighting in this image."""

    sighting: Sighting
    contact: Contact

    @property
    def rectangle(self) -> QRectF:
        """In the image's pixels."""
        seen = self.sighting
        return QRectF(seen.x_px - seen.w_px / 2, seen.y_px - seen.h_px / 2, seen.w_px, seen.h_px)


@dataclass(frozen=True)
class Ring:
    """Where a contact should lie in an image that has no box on it."""

    x_px: float
    y_px: float
    radius_px: float
    contact: Contact


def _pens(contact: Contact, width: float) -> list[QPen]:
    """A black line, and the status's own over it."""
    colour, line = _PENS.get(contact.status.value, _PENS["rejected"])
    pens = [QPen(QColor(0, 0, 0), width + 2), QPen(colour, width, line)]
    for pen in pens:
        pen.setCosmetic(True)
    return pens


class PictureView(QGraphicsView):
    """Its scene's units are the source's own pixels."""

    picked = pyqtSignal(str)  # The contact whose box was clicked.
    marked = pyqtSignal(QRectF)  # A new object's box. After a plain click it has no size.

    def __init__(self) -> None:
        super().__init__()
        self._scene = QGraphicsScene(self)
        self.setScene(self._scene)
        self._picture = self._scene.addPixmap(QPixmap())
        self._picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self._boxes: list[Box] = []
        self._pressed = QPoint()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setBackgroundBrush(QColor(70, 70, 70))
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        for hide in (self.setHorizontalScrollBarPolicy, self.setVerticalScrollBarPolicy):
            hide(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_picture(self, picture: QPixmap, corner: QPointF) -> None:
        """A whole image, or the part of one whose top left is at `corner`."""
        self._picture.setPixmap(picture)
        self._picture.setPos(corner)
        self.setSceneRect(self._picture.sceneBoundingRect())
        self.fitInView(self.sceneRect(), Qt.AspectRatioMode.KeepAspectRatio)

    def show_boxes(self, boxes: list[Box], current: str | None, rings: Sequence[Ring] = ()) -> None:
        """The box of the contact whose id is `current` stands out."""
        for item in self._scene.items():
            if item is not self._picture:
                self._scene.removeItem(item)
        self._boxes = boxes
        for box in boxes:
            is_current = box.contact.contact_id == current
            margin = box.sighting.w_px + box.sighting.h_px if is_current else 3
            for pen in _pens(box.contact, 3 if is_current else 1.5):
                self._scene.addRect(box.rectangle.adjusted(-margin, -margin, margin, margin), pen)
        for ring in rings:
            radius = ring.radius_px
            for pen in _pens(ring.contact, 1):
                self._scene.addEllipse(ring.x_px - radius, ring.y_px - radius, 2 * radius, 2 * radius, pen)

    def shows(self, contact_id: str) -> bool:
        """Whether this contact has a box in the part of the image that is loaded."""
        own = (box for box in self._boxes if box.contact.contact_id == contact_id)
        return any(self.sceneRect().intersects(box.rectangle) for box in own)

    def wheelEvent(self, event: QWheelEvent) -> None:
        whole = self.sceneRect()
        if not whole.isEmpty():
            least = min(self.viewport().width() / whole.width(), self.viewport().height() / whole.height())
            zoom = self.transform().m11()
            factor = max(least, min(zoom * 1.4 ** (event.angleDelta().y() / 120), MAX_ZOOM)) / zoom
            self.scale(factor, factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        drawing = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self.setDragMode(QGraphicsView.DragMode.RubberBandDrag if drawing else QGraphicsView.DragMode.ScrollHandDrag)
        self._pressed = event.pos()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drawing = self.dragMode() == QGraphicsView.DragMode.RubberBandDrag
        super().mouseReleaseEvent(event)
        self.setDragMode(QGraphicsView.DragMode.NoDrag)
        # The middle of the screen pixel, which may span many of the image's.
        to_scene = self.viewportTransform().inverted()[0]
        start, end = (to_scene.map(QPointF(point) + QPointF(0.5, 0.5)) for point in (self._pressed, event.pos()))
        if event.button() != Qt.MouseButton.LeftButton or not self.sceneRect().contains(start):
            return
        if (event.pos() - self._pressed).manhattanLength() < QApplication.startDragDistance() / 2:
            if hit := next((box for box in self._boxes if box.rectangle.contains(start)), None):
                self.picked.emit(hit.contact.contact_id)
            else:
                self.marked.emit(QRectF(start, start))
        elif drawing and not (box := QRectF(start, end).normalized().intersected(self.sceneRect())).isEmpty():
            self.marked.emit(box)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed = QPoint(-(10**6), 0)  # So that its release does not add a second contact.
