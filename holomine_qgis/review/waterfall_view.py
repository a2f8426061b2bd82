"""Sonar pings as they were recorded, with the bottom track. A drag measures a shadow or redraws the track."""

import base64
import json
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPen, QPixmap, QPolygonF, QResizeEvent
from qgis.PyQt.QtWidgets import QApplication, QGraphicsView

from .picture import PictureView

BOTTOM = QColor(0, 200, 255)
CONTACT = QColor(255, 214, 0)
DRAWN = QColor(255, 90, 200)
MARGIN_M = 5  # Round the contact and the track, when the waterfall opens.
POINT_EVERY = 4  # Rows between the points of a redrawn bottom track.


class Tool(Enum):
    """What a drag with the left button does."""

    PAN = auto()
    SHADOW = auto()
    BOTTOM = auto()


@dataclass(frozen=True)
class Pings:
    """What show-waterfall wrote. The lists have an entry for each row of the picture."""

    source: str
    picture: QPixmap
    cell_m: float  # The range that one column spans.
    pings: list[int]
    altitudes_m: list[float]
    is_slant: bool  # False if the file's samples are spaced by ground range, so that it shows no water column.
    corrections: int
    box: QRectF

    @classmethod
    def read(cls, path: Path) -> "Pings":
        """From the job's file."""
        content = json.loads(path.read_text(encoding="utf-8"))
        picture = QPixmap()
        picture.loadFromData(base64.b64decode(content.pop("jpeg")))
        left, top, right, bottom = content.pop("box")
        return cls(picture=picture, box=QRectF(QPointF(left, top), QPointF(right, bottom)), **content)

    def ping_at(self, point: QPointF) -> int:
        """The index of the ping in this row."""
        return self.pings[min(max(int(point.y()), 0), len(self.pings) - 1)]

    def range_m(self, point: QPointF) -> float:
        """How far from the sonar this column is. It is negative to port."""
        return float(point.x() - self.picture.width() / 2) * self.cell_m


class WaterfallView(PictureView):
    """The wheel zooms. `tool` says what a drag does."""

    shadow_drawn = pyqtSignal(QPointF, QPointF)
    bottom_drawn = pyqtSignal(list)  # Of QPointF.

    def __init__(self) -> None:
        super().__init__()
        self.tool = Tool.SHADOW
        self.shown: Pings | None = None
        self._drawn: list[QPointF] = []
        self._is_drawing = False
        self._is_untouched = True

    def show_pings(self, shown: Pings | None) -> None:
        """New pings are framed round their contact. The same ones, drawn afresh, stay where the analyst put them."""
        same = self.shown and shown and (self.shown.source, self.shown.pings) == (shown.source, shown.pings)
        placing = self.transform(), self.mapToScene(self.viewport().rect().center())
        self.shown = shown
        self._is_drawing = False
        if not same or self.tool is Tool.BOTTOM:
            self._drawn = []
        self.show_picture(shown.picture if shown else QPixmap(), QPointF())
        if same:
            self.setTransform(placing[0])
            self.centerOn(placing[1])
        else:
            self._is_untouched = True
            self._frame()
        self.viewport().update()

    def _frame(self) -> None:
        if shown := self.shown:
            margin = MARGIN_M / shown.cell_m
            track = QRectF(shown.picture.width() / 2, shown.box.top(), 1, 1)
            wanted = shown.box.united(track).adjusted(-margin, -margin, margin, margin)
            self.fitInView(wanted.intersected(self.sceneRect()), Qt.AspectRatioMode.KeepAspectRatio)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_untouched:
            self._frame()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        if not (shown := self.shown):
            return
        middle = shown.picture.width() / 2
        painter.setPen(_pen(BOTTOM, 1))
        for side in (-1, 1) if shown.is_slant else ():
            rows = enumerate(shown.altitudes_m)
            painter.drawPolyline(QPolygonF([QPointF(middle + side * m / shown.cell_m, row + 0.5) for row, m in rows]))
        painter.setPen(_pen(CONTACT, 1, Qt.PenStyle.DashLine))
        painter.drawRect(shown.box.adjusted(-6, -6, 6, 6))
        painter.setPen(_pen(DRAWN, 2))
        painter.drawPolyline(QPolygonF(self._drawn))

    def _at(self, event: QMouseEvent) -> QPointF:
        return self.viewportTransform().inverted()[0].map(QPointF(event.pos()) + QPointF(0.5, 0.5))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_untouched = False
        if self.tool is Tool.PAN:
            self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
            QGraphicsView.mousePressEvent(self, event)
        elif self.shown and event.button() == Qt.MouseButton.LeftButton and self.sceneRect().contains(self._at(event)):
            self._is_drawing = True
            self._drawn = [self._at(event)]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        QGraphicsView.mouseMoveEvent(self, event)
        if self._is_drawing:
            self._extend(self._at(event), POINT_EVERY)

    def _extend(self, point: QPointF, least_rows: float) -> None:
        if self.tool is Tool.SHADOW:  # A shadow lies within one ping.
            self._drawn = [self._drawn[0], QPointF(point.x(), self._drawn[0].y())]
        elif abs(point.y() - self._drawn[-1].y()) >= least_rows:
            self._drawn.append(point)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        QGraphicsView.mouseReleaseEvent(self, event)
        self.setDragMode(QGraphicsView.DragMode.NoDrag)
        if not self._is_drawing:
            return
        self._is_drawing = False
        self._extend(self._at(event), 0)
        on_screen = QLineF(self._drawn[0], self._drawn[-1]).length() * self.transform().m11()
        if on_screen < QApplication.startDragDistance() / 2:  # A click changes nothing.
            self._drawn = []
        elif self.tool is Tool.SHADOW:
            self.shadow_drawn.emit(*self._drawn)
        else:
            self.bottom_drawn.emit(self._drawn)


def _pen(colour: QColor, width: float, line: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    pen = QPen(colour, width, line)
    pen.setCosmetic(True)
    return pen
