"""A flat view of the stack, with scales in centimetres and a cursor that can be dragged."""

import numpy as np
from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from ...holomine_engine.holograms.record import SPACING_M
from ..settings import tr
from .drawing import ARROWS, Scale, View, as_image, label, ticks

PIXEL_CM = 100 * SPACING_M  # Slices are as far apart as pixels.


class Plot(View):
    moved = pyqtSignal(int, int)  # The cursor's new column and row.

    def __init__(self, top_cm: float = 0.0) -> None:
        super().__init__()
        self._top_cm = top_cm
        self.values = np.zeros((1, 1))
        self._cursor = (0, 0)
        self._mark: tuple[float, float, float] | None = None

    def present(
        self, title: str, values: np.ndarray, scale: Scale, cursor: tuple[int, int],
        mark: tuple[float, float, float] | None = None,
    ) -> None:  # fmt: skip
        """`mark` is a point across and down, and the length of its bar, in centimetres."""
        self.title, self.values, self.scale, self._cursor, self._mark = title, values, scale, cursor, mark
        self.update()

    def frame(self) -> QRectF:
        """Where the picture is. Its pixels are square."""
        metrics, (rows, columns) = self.fontMetrics(), self.values.shape
        room = self.room().adjusted(metrics.horizontalAdvance(tr("cm")) + 5, 0, 0, -metrics.height() - 4)
        zoom = min(room.width() / columns, room.height() / rows)
        frame = QRectF(0, 0, zoom * columns, zoom * rows)
        frame.moveCenter(room.center())
        return frame

    def at(self, across_cm: float, down_cm: float) -> QPointF:
        frame = self.frame()
        zoom = frame.width() / self.values.shape[1] / PIXEL_CM
        return frame.topLeft() + QPointF(across_cm, down_cm - self._top_cm) * zoom

    def draw(self, painter: QPainter, scale: Scale) -> QRectF:
        frame, (height_cm, width_cm) = self.frame(), PIXEL_CM * np.array(self.values.shape)
        painter.drawImage(frame, as_image(scale.rgb(self.values)))
        for value in ticks(0, width_cm, int(frame.width() / 22))[1:]:
            foot = QPointF(self.at(value, 0).x(), frame.bottom())
            painter.drawLine(foot, foot + QPointF(0, 3))
            label(painter, f"{value:g}", foot + QPointF(0, 3), down=0)
        for value in ticks(0, height_cm + self._top_cm, int(frame.height() / 16)):
            side = self.at(0, value)
            painter.drawLine(side, side - QPointF(3, 0))
            label(painter, f"{value:g}", side - QPointF(4, 0), 1)
        label(painter, tr("cm"), frame.bottomLeft() + QPointF(0, 3), down=0)

        cursor = self.at((self._cursor[0] + 0.5) * PIXEL_CM, (self._cursor[1] + 0.5) * PIXEL_CM + self._top_cm)
        painter.save()
        painter.setClipRect(frame)
        painter.setPen(QPen(QColor(255, 255, 255, 170), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(frame.left(), cursor.y(), frame.right(), cursor.y()))
        painter.drawLine(QLineF(cursor.x(), frame.top(), cursor.x(), frame.bottom()))
        if self._mark:
            across, down, length = self._mark
            painter.setPen(QPen(QColor(0, 190, 255), 1.5))
            painter.drawEllipse(self.at(across, down), 3, 3)
            painter.drawLine(self.at(across, down - length / 2), self.at(across, down + length / 2))
        painter.restore()
        return frame

    def _move(self, column: float, row: float) -> None:
        rows, columns = self.values.shape
        self.moved.emit(int(np.clip(column, 0, columns - 1)), int(np.clip(row, 0, rows - 1)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        frame = self.frame()
        pixel = (QPointF(event.pos()) - frame.topLeft()) * (self.values.shape[1] / frame.width())
        self._move(pixel.x(), pixel.y())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)  # Qt sends these only while a button is held.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROWS.get(event.key()):
            self._move(self._cursor[0] + step[0], self._cursor[1] + step[1])
        else:
            super().keyPressEvent(event)
