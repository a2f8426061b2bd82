"""A flat view of the stack, with scales in centimetres and a cursor that can be dragged."""

from dataclasses import dataclass

import numpy as np
from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from ...holomine_engine.holograms.record import SPACING_M
from ...holomine_engine.language import tr
from .drawing import ARROWS, MARK, Scale, View, as_image, label_on_picture, ticks

PIXEL_CM = 100 * SPACING_M  # Slices are as far apart as pixels.
TICK_PX = 3


@dataclass(frozen=True)
class Mark:
    """A point on a plot, with an upright bar through it."""

    across_cm: float
    down_cm: float
    bar_cm: float = 0


class Plot(View):
    """Its pixels are square. Its scales are drawn on the picture, which leaves that more room."""

    moved = pyqtSignal(int, int)  # The cursor's new column and row.

    def __init__(self, top_cm: float = 0.0) -> None:
        super().__init__()
        self._top_cm = top_cm
        self.values = np.zeros((1, 1))
        self._cursor = (0, 0)
        self._mark: Mark | None = None

    def present(
        self, title: str, values: np.ndarray, scale: Scale, cursor: tuple[int, int], mark: Mark | None = None
    ) -> None:
        """Show values (rows, columns), with the cursor at a column and a row."""
        self.title = title
        self.values = values
        self.scale = scale
        self._cursor = cursor
        self._mark = mark
        self.update()

    @property
    def aspect(self) -> float:
        """That of its values."""
        return float(self.values.shape[1] / self.values.shape[0])

    def at(self, across_cm: float, down_cm: float) -> QPointF:
        """Where a place on the plot is in the widget."""
        frame = self.frame()
        zoom = frame.width() / self.values.shape[1] / PIXEL_CM
        return frame.topLeft() + QPointF(across_cm, down_cm - self._top_cm) * zoom

    def draw(self, painter: QPainter, scale: Scale, frame: QRectF) -> None:
        """The values, the cursor, the scales and the mark."""
        painter.drawImage(frame, as_image(scale.rgb(self.values)))
        column, row = self._cursor
        cursor = self.at((column + 0.5) * PIXEL_CM, (row + 0.5) * PIXEL_CM + self._top_cm)
        painter.setPen(QPen(QColor(255, 255, 255, 170), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(frame.left(), cursor.y(), frame.right(), cursor.y()))
        painter.drawLine(QLineF(cursor.x(), frame.top(), cursor.x(), frame.bottom()))
        self._draw_scales(painter, frame)
        if mark := self._mark:
            painter.setPen(QPen(MARK, 1.5))
            painter.drawEllipse(self.at(mark.across_cm, mark.down_cm), 3, 3)
            top, bottom = (self.at(mark.across_cm, mark.down_cm + side * mark.bar_cm) for side in (-0.5, 0.5))
            painter.drawLine(top, bottom)

    def _draw_scales(self, painter: QPainter, frame: QRectF) -> None:
        """Numbers that would run into the unit, or off the picture, are left out."""
        height_cm, width_cm = PIXEL_CM * np.array(self.values.shape)
        unit_px = painter.fontMetrics().horizontalAdvance(tr("cm"))
        for value in ticks(0, width_cm, int(frame.width() / 36)):
            foot = QPointF(self.at(value, 0).x(), frame.bottom())
            if frame.left() + 1.5 * unit_px < foot.x() < frame.right() - unit_px / 2:
                label_on_picture(painter, f"{value:g}", foot - QPointF(0, TICK_PX), down=1)
                painter.drawLine(foot, foot - QPointF(0, TICK_PX))
        for value in ticks(0, height_cm + self._top_cm, int(frame.height() / 28)):
            side = self.at(0, value)
            if frame.top() + self.title_px / 2 < side.y() < frame.bottom() - 1.4 * self.title_px:
                label_on_picture(painter, f"{value:g}", side + QPointF(2, 0), 0)  # A tick would look like a minus.
        label_on_picture(painter, tr("cm"), frame.bottomLeft() + QPointF(2, -TICK_PX), 0, 1)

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
