"""What all the views share: a title, colour scales, and round numbers for scales."""

import math
from dataclasses import dataclass

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ...holomine_engine.geometry.rounding import round_up
from ...holomine_engine.holograms.colours import coloured

BAR_PX = 7
MARK = QColor(0, 190, 255)
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


@dataclass(frozen=True)
class Scale:
    """Which colour each value gets."""

    low: float
    high: float
    colours: np.ndarray  # 256 RGB rows.
    unit: str
    step: float | None = None  # Between the bar's numbers. Default: a round one.

    def rgb(self, values: np.ndarray) -> np.ndarray:
        """The values' colours, on a new last axis."""
        return coloured(values, self.low, self.high, self.colours)


def ticks(low: float, high: float, most: int, step: float | None = None) -> list[float]:
    """Round numbers from low to high, with at most about `most` steps between them."""
    step = step or round_up((high - low) / max(most, 1))
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def as_image(rgb: np.ndarray) -> QImage:
    """From bytes (rows, columns, 3)."""
    rows, columns = rgb.shape[:2]
    return QImage(rgb.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy()


def label(painter: QPainter, text: str, at: QPointF, across: float = 0.5, down: float = 0.5) -> None:
    """`across` and `down` are the shares of the text that lie left of the point and above it."""
    metrics = painter.fontMetrics()
    corner = QPointF(across * metrics.horizontalAdvance(text), down * metrics.height() - metrics.ascent())
    painter.drawText(at - corner, text)


def label_on_picture(painter: QPainter, text: str, at: QPointF, across: float = 0.5, down: float = 0.5) -> None:
    """White with a dark edge, so that it can be read on any colour."""
    painter.setPen(QColor(0, 0, 0, 200))
    for shift in (QPointF(1, 1), QPointF(-1, -1)):
        label(painter, text, at + shift, across, down)
    painter.setPen(QColor("white"))
    label(painter, text, at, across, down)


def with_small_font(widget: QWidget) -> None:
    """The dock is narrow, and its pictures matter most."""
    font = widget.font()
    font.setPointSizeF(0.8 * font.pointSizeF())
    widget.setFont(font)


class ColourBar(QWidget):
    """One scale, for all the views that use it."""

    def __init__(self, scale: Scale) -> None:
        super().__init__()
        self.scale = scale
        with_small_font(self)
        self.setFixedHeight(BAR_PX + self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = self.scale
        margin = self.fontMetrics().horizontalAdvance("-180°") / 2 + 1
        bar = QRectF(margin, 0, self.width() - 2 * margin, BAR_PX)
        with QPainter(self) as painter:
            painter.drawImage(bar, as_image(scale.colours[None]))
            for value in ticks(scale.low, scale.high, int(bar.width() / 36), scale.step):
                foot = bar.bottomLeft() + QPointF(bar.width() * (value - scale.low) / (scale.high - scale.low), 2)
                painter.drawLine(foot, foot - QPointF(0, 2))
                label(painter, f"{value:g}{scale.unit}", foot, down=0)


class View(QWidget):
    """A picture under a title."""

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.scale: Scale | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        with_small_font(self)

    @property
    def aspect(self) -> float | None:
        """The picture's width over its height. None if it can take any shape."""
        return None

    @property
    def title_px(self) -> int:
        """The height of the title."""
        return int(self.fontMetrics().height()) + 1

    def frame(self) -> QRectF:
        """Where the picture is."""
        room = QRectF(self.rect()).adjusted(1, self.title_px, -1, -1)
        if self.aspect is None:
            return room
        height = max(min(room.width() / self.aspect, room.height()), 1)
        frame = QRectF(0, 0, height * self.aspect, height)
        frame.moveCenter(room.center())
        return frame

    def draw(self, painter: QPainter, scale: Scale, frame: QRectF) -> None:
        """Draw the picture in its frame."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.scale:
            return
        frame = self.frame()
        title = self.fontMetrics().elidedText(self.title, Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            label(painter, title, QPointF(frame.center().x(), frame.top()), down=1)
            painter.setClipRect(frame)
            self.draw(painter, self.scale, frame)
