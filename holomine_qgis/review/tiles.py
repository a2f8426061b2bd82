"""A sheet of enlarged crops, each with its box and a scale bar."""

import math
from dataclasses import dataclass

from qgis.PyQt.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from qgis.PyQt.QtWidgets import QWidget

from ...holomine_engine.geometry.rounding import round_down
from ...holomine_engine.language import tr
from ...holomine_engine.survey.records import Sighting, crop_side_px

SMALLEST_PX = 92  # On a sheet of many contacts. A mine is then a third of this long.
GAP_PX = 3
MARK = QColor(86, 180, 233)


@dataclass(frozen=True)
class Tile:
    """One picture on the sheet."""

    view: Sighting | None  # With its crop.
    caption: str
    remark: str = ""  # A tile with one shows no sighting, and cannot be chosen.
    has_box: bool = True


def scale_bar(width_cm: float) -> tuple[float, str]:
    """A round length of up to two fifths of the width: its share of the width, and its label."""
    length_cm = round_down(0.4 * width_cm)
    label = (
        tr("{length_m:g} m", length_m=length_cm / 100)
        if length_cm >= 100
        else tr("{length_cm:g} cm", length_cm=length_cm)
    )
    return length_cm / width_cm, label


def _outlined(painter: QPainter, lines: list[QLineF], width: float) -> None:
    """White on black, which shows on any ground."""
    for colour, extra in ((Qt.GlobalColor.black, 2), (Qt.GlobalColor.white, 0)):
        painter.setPen(QPen(QColor(colour), width + extra))
        for line in lines:
            painter.drawLine(line)


class Tiles(QWidget):
    """`marked` holds the indices of the tiles that the reviewer has clicked."""

    clicked = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.tiles: list[Tile] = []
        self.marked: set[int] = set()
        self._pictures: list[QImage] = []
        self._mark_text = self._empty_text = ""
        self.setMinimumSize(2 * SMALLEST_PX, 2 * SMALLEST_PX)

    @property
    def capacity(self) -> int:
        """The most tiles that can be shown at once."""
        return (self.width() // SMALLEST_PX) * (self.height() // SMALLEST_PX)

    def show_tiles(self, tiles: list[Tile], mark_text: str = "", empty_text: str = "") -> None:
        """`mark_text` is written on a tile that the reviewer has clicked."""
        self.tiles = []
        self.marked = set()
        self._pictures = []
        self._mark_text = mark_text
        self._empty_text = empty_text
        self.add_tiles(tiles)

    def add_tiles(self, tiles: list[Tile]) -> None:
        """After those that are shown."""
        self.tiles += tiles
        self._pictures += [QImage.fromData((tile.view and tile.view.crop) or b"") for tile in tiles]
        self.repaint()  # At once, so that no key can decide on what was never drawn.

    def toggle(self, index: int) -> None:
        """Mark the tile, or take its mark off."""
        self.marked ^= {index}
        self.update()

    def frames(self) -> list[QRectF]:
        """The largest squares in which all the tiles fit."""
        count = len(self.tiles)
        sides = {
            across: min(self.width() / across, self.height() / math.ceil(count / across))
            for across in range(1, count + 1)
        }
        across = max(sides, key=lambda number: sides[number], default=1)
        side = int(sides.get(across, 0))
        left = (self.width() - across * side) / 2
        return [
            QRectF(left + index % across * side, index // across * side, side - GAP_PX, side - GAP_PX)
            for index in range(count)
        ]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index, frame in enumerate(self.frames()):
            if frame.contains(QPointF(event.pos())) and not self.tiles[index].remark:
                self.clicked.emit(index)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        if not self.tiles:
            painter.drawText(self.rect(), centred, self._empty_text)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        for index, (tile, picture, frame) in enumerate(zip(self.tiles, self._pictures, self.frames(), strict=True)):
            painter.fillRect(frame, QColor(70, 70, 70))
            if tile.view and not picture.isNull():
                painter.drawImage(frame, picture)
                self._measure(painter, tile.view, frame, tile.has_box)
            else:
                painter.setPen(Qt.GlobalColor.white)
                painter.drawText(frame, centred, tr("No picture"))
            self._write(painter, frame.topLeft(), tile.caption, frame.width())
            if tile.remark:
                self._write(painter, frame.topLeft() + QPointF(0, 14), tile.remark, frame.width())
            if index in self.marked:
                painter.setPen(QPen(MARK, 5))
                painter.drawRect(frame.adjusted(2, 2, -2, -2))
                self._write(painter, frame.topLeft() + QPointF(0, 14), self._mark_text, frame.width())

    def _write(self, painter: QPainter, corner: QPointF, text: str, room: float) -> None:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideLeft, int(room) - 6)
        label = QRectF(corner.x(), corner.y(), painter.fontMetrics().horizontalAdvance(text) + 6, 14)
        painter.fillRect(label, QColor(0, 0, 0, 170))
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)

    def _measure(self, painter: QPainter, view: Sighting, frame: QRectF, has_box: bool) -> None:
        """Corners a little outside the box, so that they hide none of the object, and the scale bar."""
        side_px = crop_side_px(view.w_px, view.h_px)
        across, down = (frame.width() * (length / side_px / 2 + 0.04) for length in (view.w_px, view.h_px))
        arm = frame.width() / 18
        corners = []
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
            corner = frame.center() + QPointF(x * across, y * down)
            corners += [QLineF(corner, corner - QPointF(x * arm, 0)), QLineF(corner, corner - QPointF(0, y * arm))]
        _outlined(painter, corners if has_box else [], 1)
        start = frame.bottomLeft() + QPointF(5, -6)
        if view.gsd_cm:
            share, label = scale_bar(side_px * view.gsd_cm)
            end = start + QPointF(share * frame.width(), 0)
            _outlined(painter, [QLineF(start, end)], 2)
            self._write(painter, end + QPointF(5, -8), label, frame.width())
        else:
            self._write(painter, start - QPointF(5, 8), tr("No scale"), frame.width())
