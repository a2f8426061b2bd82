"""What all the views share: a title, a colour bar, and round numbers for scales."""

import math
from dataclasses import dataclass

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, QSize, Qt
from qgis.PyQt.QtGui import QImage, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ...holomine_engine.geometry.rounding import round_up
from ...holomine_engine.holograms.colours import coloured

BAR_PX = 8
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    colours: np.ndarray
    unit: str
    step: float | None = None  # Between the bar's numbers. Default: a round one.

    def rgb(self, values: np.ndarray) -> np.ndarray:
        return coloured(values, self.low, self.high, self.colours)


def ticks(low: float, high: float, most: int, step: float | None = None) -> list[float]:
    step = step or round_up((high - low) / max(most, 1))
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def as_image(rgb: np.ndarray) -> QImage:
    rows, columns = rgb.shape[:2]
    return QImage(rgb.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy()


def label(painter: QPainter, text: str, at: QPointF, across: float = 0.5, down: float = 0.5) -> None:
    """`across` and `down` are the shares of the text that lie left of the point and above it."""
    metrics = painter.fontMetrics()
    corner = QPointF(across * metrics.horizontalAdvance(text), down * metrics.height() - metrics.ascent())
    painter.drawText(at - corner, text)


class View(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.scale: Scale | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(170, 115)
        font = self.font()
        font.setPointSizeF(0.8 * font.pointSizeF())
        self.setFont(font)

    def sizeHint(self) -> QSize:
        return QSize(210, 150)

    def room(self) -> QRectF:
        """What the title and the colour bar leave."""
        metrics = self.fontMetrics()
        return QRectF(self.rect()).adjusted(
            0, metrics.height() + 4, -metrics.horizontalAdvance("-180°") - BAR_PX - 8, 0
        )

    def draw(self, painter: QPainter, scale: Scale) -> QRectF:
        """Draws the picture, and returns where."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (scale := self.scale):
            return
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            frame = self.draw(painter, scale)
            painter.setPen(self.palette().windowText().color())
            label(painter, self.title, QPointF(self.width() / 2, frame.top() - 3), down=1)
            bar = QRectF(frame.right() + 4, frame.top(), BAR_PX, frame.height())
            painter.drawImage(bar, as_image(scale.colours[::-1, None]))
            for value in ticks(scale.low, scale.high, min(5, int(bar.height() / 18)), scale.step):
                share = (value - scale.low) / (scale.high - scale.low)
                at = QPointF(bar.right() + 2, bar.bottom() - share * bar.height())
                painter.drawLine(at, at - QPointF(3, 0))
                label(painter, f"{value:g}{scale.unit}", at + QPointF(1, 0), 0)
