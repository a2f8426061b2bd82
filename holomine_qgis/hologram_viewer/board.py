"""The views of one scan, or of two together, under one cursor and one colour scale."""

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QBoxLayout, QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from ...holomine_engine.holograms.colours import AMPLITUDE, PHASE
from ...holomine_engine.language import noted, tr
from .caption import depth_words
from .drawing import ColourBar, Scale, View, with_small_font
from .hologram import Hologram
from .plot import PIXEL_CM, Mark, Plot
from .tiling import tiles_for
from .volume import Volume

PHASE_SCALE = Scale(-180, 180, PHASE, "°", 180)
TALL = 1.5  # On a board that is this many times higher than wide, two scans go one above the other.
_X, _Y, _DEPTH = range(3)


def amplitude_scale(amplitudes: Sequence[np.ndarray]) -> Scale:
    """From nothing to the greatest of the amplitudes."""
    return Scale(0, max((float(each.max()) for each in amplitudes), default=1), AMPLITUDE, "%")


class _Tiles(QWidget):
    """Fills itself with views, in the rows or columns that suit its shape."""

    def __init__(self, views: Sequence[View]) -> None:
        super().__init__()
        self._views = views
        self._shown: Sequence[View] = ()
        for view in views:
            view.setParent(self)
        self.setMinimumSize(160, 130)

    def show_only(self, views: Sequence[View]) -> None:
        self._shown = views
        for view in self._views:
            view.setVisible(view in views)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if not self._shown:
            return
        aspects = [view.aspect for view in self._shown]
        tiles = tiles_for(aspects, self.width(), self.height(), self._shown[0].title_px)
        for view, tile in zip(self._shown, tiles, strict=True):
            view.setGeometry(QRectF(tile.left, tile.top, tile.width, tile.height).toRect())


class Sheet(QWidget):
    """One scan's caption and views."""

    def __init__(self) -> None:
        super().__init__()
        self.amplitude = Plot()
        self.phase = Plot()
        self.along_x = Plot(-PIXEL_CM / 2)
        self.along_y = Plot(-PIXEL_CM / 2)
        self.volume = Volume()
        self.pages: list[list[View]] = [[self.amplitude, self.phase], [self.along_x, self.along_y], [self.volume]]
        self.views = [view for page in self.pages for view in page]
        self.tiles = _Tiles(self.views)
        self.caption = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.caption.setWordWrap(True)
        with_small_font(self.caption)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.caption)
        column.addWidget(self.tiles, 1)

    def present(self, hologram: Hologram, scale: Scale, cursor: list[int], angles: tuple[float, float]) -> None:
        """`cursor` is a column, a row and a slice."""
        amplitude = hologram.amplitude
        x, y, depth = np.minimum(cursor, np.array(amplitude.shape[::-1]) - 1).tolist()
        above, along_x, along_y = _marks(hologram)
        depth_cm = depth * PIXEL_CM
        phase = np.degrees(np.angle(hologram.stack[depth]))
        self.amplitude.present(
            tr("Amplitude at {depth_cm:g} cm", depth_cm=depth_cm), amplitude[depth], scale, (x, y), above
        )
        self.phase.present(tr("Phase at {depth_cm:g} cm", depth_cm=depth_cm), phase, PHASE_SCALE, (x, y))
        cut = noted("Cut at {axis} = {place:.1f} cm")
        self.along_x.present(tr(cut, axis="y", place=(y + 0.5) * PIXEL_CM), amplitude[:, y], scale, (x, depth), along_x)
        self.along_y.present(
            tr(cut, axis="x", place=(x + 0.5) * PIXEL_CM), amplitude[..., x], scale, (y, depth), along_y
        )
        self.volume.present(amplitude, scale, angles, depth)


def _marks(hologram: Hologram) -> tuple[Mark | None, Mark | None, Mark | None]:
    """The strongest echo, seen from above and in the cuts along x and y."""
    echo = hologram.sounding.echo
    if echo.depth_m is None:
        return None, None, None
    x_cm, y_cm = (100 * metres + PIXEL_CM / 2 for metres in (echo.x_m, echo.y_m))
    if not hologram.sounding.is_in_its_medium:
        return Mark(x_cm, y_cm), None, None
    bar_cm = 100 * (2 * echo.error_m if echo.error_m else echo.resolution_m)
    return Mark(x_cm, y_cm), Mark(x_cm, 100 * echo.depth_m, bar_cm), Mark(y_cm, 100 * echo.depth_m, bar_cm)


class Board(QWidget):
    """The sheets, above their colour bars."""

    depth_moved = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.sheets = [Sheet(), Sheet()]
        self.holograms: list[Hologram] = []
        self.scale = amplitude_scale([])
        self.cursor_px = [0, 0, 0]
        self.angles = (25.0, 25.0)
        self._bars = [ColourBar(self.scale), ColourBar(PHASE_SCALE)]
        self.setAutoFillBackground(True)

        self._sheets_layout = QHBoxLayout()
        self._sheets_layout.setSpacing(8)
        bars = QHBoxLayout()
        for sheet in self.sheets:
            self._connect(sheet)
            self._sheets_layout.addWidget(sheet, 1)
        for bar, stretch in zip(self._bars, (3, 2), strict=True):
            bars.addWidget(bar, stretch)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(self._sheets_layout, 1)
        column.addLayout(bars)

    def _connect(self, sheet: Sheet) -> None:
        axes_of = {
            sheet.amplitude: (_X, _Y),
            sheet.phase: (_X, _Y),
            sheet.along_x: (_X, _DEPTH),
            sheet.along_y: (_Y, _DEPTH),
        }
        for plot, axes in axes_of.items():
            plot.moved.connect(lambda *place, axes=axes: self._move(dict(zip(axes, place, strict=True))))
        sheet.volume.turned.connect(self._turn)

    def present(self, holograms: list[Hologram], verdicts: list[str], page: int) -> None:
        """Two scans show one `page` of their views at a time."""
        self.holograms = holograms
        self.scale = amplitude_scale([each.amplitude for each in holograms])
        self._bars[0].scale = self.scale
        self._redraw()
        for sheet, hologram, verdict in zip(self.sheets, holograms, verdicts, strict=False):
            title = tr(
                "{file}, permittivity {permittivity:g}.", file=hologram.path.stem, permittivity=hologram.permittivity
            )
            sheet.caption.setText(f"{title} {depth_words(hologram.sounding)}\n{verdict}")
            sheet.tiles.show_only(sheet.views if len(holograms) == 1 else sheet.pages[page])
        for place, sheet in enumerate(self.sheets):
            sheet.setVisible(place < len(holograms))
        for bar in self._bars:
            bar.setVisible(bool(holograms))
            bar.update()

    def set_depth(self, index: int) -> None:
        """Show the slice with this index."""
        self._move({_DEPTH: index})

    def go_to_echo(self) -> None:
        """Move the cursor to the first scan's strongest echo, or, if that has no depth, to its brightest cell."""
        hologram = self.holograms[0]
        echo = hologram.sounding.echo
        if echo.depth_m is None:
            depth, row, column = map(int, np.unravel_index(hologram.amplitude.argmax(), hologram.amplitude.shape))
        else:
            column, row, depth = (round(100 * metres / PIXEL_CM) for metres in (echo.x_m, echo.y_m, echo.depth_m))
        self._move({_X: column, _Y: row, _DEPTH: depth})

    def picture(self) -> QPixmap:
        """At twice the screen's resolution, for print."""
        picture = QPixmap(self.size() * 2)
        picture.setDevicePixelRatio(2)
        self.render(picture)
        return picture

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_tall = self.height() > TALL * self.width()
        self._sheets_layout.setDirection(
            QBoxLayout.Direction.TopToBottom if is_tall else QBoxLayout.Direction.LeftToRight
        )

    def _move(self, places: dict[int, int]) -> None:
        self.cursor_px = [places.get(axis, before) for axis, before in enumerate(self.cursor_px)]
        self._redraw()
        self.depth_moved.emit(self.cursor_px[_DEPTH])

    def _turn(self, round_deg: float, up_deg: float) -> None:
        self.angles = ((self.angles[0] + round_deg) % 360, min(max(self.angles[1] + up_deg, 0), 90))
        self._redraw()

    def _redraw(self) -> None:
        for sheet, hologram in zip(self.sheets, self.holograms, strict=False):
            sheet.present(hologram, self.scale, self.cursor_px, self.angles)
