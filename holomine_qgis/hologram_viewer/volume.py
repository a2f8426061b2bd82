"""The stack in three dimensions, drawn without OpenGL: each pixel shows the strongest echo along its ray."""

from itertools import combinations, product

import numpy as np
from qgis.PyQt.QtCore import QPoint, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF

from ...holomine_engine.language import tr
from .drawing import ARROWS, MARK, Scale, View, as_image, label, ticks
from .plot import PIXEL_CM

RAYS = 88  # Across the picture.
SAMPLES = 56  # Along each ray.
DEGREES_A_PIXEL = 0.7
DEGREES_A_KEY = 10


def _axes(turn_deg: float, tilt_deg: float) -> np.ndarray:
    """The screen's right, down and away, as rows in x, y and depth. At a tilt of 90 it looks straight down."""
    turn, tilt = np.radians([turn_deg, tilt_deg])
    right = np.array([np.cos(turn), np.sin(turn), 0])
    towards = np.array([-np.sin(turn), np.cos(turn), 0])
    deeper = np.array([0, 0, 1])
    down = np.sin(tilt) * towards + np.cos(tilt) * deeper
    away = np.sin(tilt) * deeper - np.cos(tilt) * towards
    return np.array([right, down, away])


def projected(amplitude: np.ndarray, axes: np.ndarray, radius_px: float) -> np.ndarray:
    """A square of RAYS a side that spans the radius each way from the stack's middle."""
    across, along = (
        radius_px * ((2 * np.arange(count, dtype=np.float32) + 1) / count - 1) for count in (RAYS, SAMPLES)
    )
    padded = np.pad(amplitude, 1)
    index = 0
    for side, (right, down, away) in zip(padded.shape, axes.T[::-1].astype(np.float32), strict=True):
        places = (right * across + down * across[:, None] + np.float32(side / 2)) + (away * along)[:, None, None]
        index = index * side + places.clip(0, side - 1).astype(np.int32)
    return np.asarray(padded.take(index).max(axis=0))


class Volume(View):
    """A view that the user can turn."""

    turned = pyqtSignal(float, float)  # By how many degrees: round the vertical, and upwards.

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.title = tr("3D: drag to turn")
        self._amplitude = np.zeros((1, 1, 1))
        self._angles = (0.0, 0.0)
        self._slice = 0
        self._picture: np.ndarray | None = None
        self._held = QPoint()

    def present(self, amplitude: np.ndarray, scale: Scale, angles: tuple[float, float], depth_index: int) -> None:
        """Show a stack (depths, rows, columns), turned and tilted by the angles in degrees, with one slice outlined."""
        if amplitude is not self._amplitude or angles != self._angles:
            self._picture = None
        self._amplitude = amplitude
        self.scale = scale
        self._angles = angles
        self._slice = depth_index
        self.update()

    def draw(self, painter: QPainter, scale: Scale, frame: QRectF) -> None:
        """The projection, the stack's edges, the slice's outline and the depths."""
        size = np.array(self._amplitude.shape[::-1])
        axes = _axes(*self._angles)
        radius = float(np.linalg.norm(size)) / 2
        if self._picture is None:
            self._picture = projected(self._amplitude, axes, radius)
        half = min(frame.width(), frame.height()) / 2

        def at(*cell: float) -> QPointF:
            return frame.center() + QPointF(*(axes[:2] @ (cell - size / 2) * half / radius))

        painter.fillRect(frame, QColor(*scale.colours[0].tolist()))
        square = QRectF(-half, -half, 2 * half, 2 * half).translated(frame.center())
        painter.drawImage(square, as_image(scale.rgb(self._picture)))
        painter.setPen(QPen(QColor(255, 255, 255, 110), 1))
        for one, other in combinations(product(*((0, side) for side in size)), 2):
            if np.count_nonzero(np.subtract(one, other)) == 1:
                painter.drawLine(at(*one), at(*other))
        rim = size[:2] * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        painter.setPen(QPen(MARK, 1))
        painter.drawPolygon(QPolygonF([at(x, y, self._slice + 0.5) for x, y in rim]))

        painter.setPen(QColor("white"))
        x, y = min(rim, key=lambda corner: at(*corner, 0).x())
        for depth_cm in ticks(0, (size[2] - 1) * PIXEL_CM, 2):
            label(painter, f"{depth_cm:g}", at(x, y, depth_cm / PIXEL_CM + 0.5) + QPointF(2, 0), 0)
        x, y = max(rim, key=lambda corner: at(*corner, 0).y())
        label(painter, "x", at(size[0] / 2, y, size[2]), down=0)
        label(painter, "y", at(x, size[1] / 2, size[2]), down=0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.pos()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = event.pos() - self._held
        self._held = event.pos()
        self.turned.emit(DEGREES_A_PIXEL * moved.x(), DEGREES_A_PIXEL * moved.y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROWS.get(event.key()):
            self.turned.emit(DEGREES_A_KEY * step[0], DEGREES_A_KEY * step[1])
        else:
            super().keyPressEvent(event)
