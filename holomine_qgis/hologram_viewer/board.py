"""The views of one scan, or of two side by side, under one cursor and one colour scale."""

from typing import Any

import numpy as np
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from ...holomine_engine.holograms.colours import AMPLITUDE, PHASE
from ..settings import tr
from .drawing import Scale
from .hologram import Hologram
from .plot import PIXEL_CM, Plot
from .volume import Volume

_PHASE = Scale(-180, 180, PHASE, "°", 90)
_X, _Y, _DEPTH = range(3)


def _caption(hologram: Hologram, sighting: dict[str, Any] | None) -> str:
    echo, lines = hologram.echo, [tr("{}, permittivity {:g}").format(hologram.path.stem, hologram.permittivity)]
    depth = (
        tr("Strongest echo {:.1f} cm deep, resolution {:.1f} cm.")
        if echo.is_distinct
        else tr("No single point fits, so the depth is unknown.")
    )
    lines.append(depth.format(100 * echo.depth_m, 100 * echo.resolution_m))
    if not sighting:
        return "\n".join([*lines, tr("Not classified in any open survey.")])
    verdict = tr("MINE") if sighting["class"] == "mine" else tr("UNDECIDED")
    if not sighting["object"]:
        return "\n".join([*lines, tr("{}: the scan is unlike the model's.").format(verdict)])
    words = tr("{}: chance of a mine {:.0%}. Most like {} ({:.0%}).")
    return "\n".join([*lines, words.format(verdict, sighting["p_mine"], sighting["object"], sighting["p_object"])])


class Sheet:
    """One scan's views."""

    def __init__(self) -> None:
        self.amplitude, self.phase = Plot(), Plot()
        self.along_x, self.along_y = Plot(-PIXEL_CM / 2), Plot(-PIXEL_CM / 2)
        self.volume, self.caption = Volume(), QLabel()
        self.caption.setTextFormat(Qt.TextFormat.PlainText)
        self.caption.setWordWrap(True)
        self.caption.setMargin(4)
        self.caption.setFont(self.volume.font())
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pages = [(self.amplitude, self.phase), (self.along_x, self.along_y), (self.volume,)]
        self.widgets = [*(view for page in self.pages for view in page), self.caption]

    def present(self, hologram: Hologram, scale: Scale, cursor: list[int], angles: tuple[float, float]) -> None:
        amplitude, echo = hologram.amplitude, hologram.echo
        x, y, depth = np.minimum(cursor, np.array(amplitude.shape[::-1]) - 1).tolist()
        x_cm, y_cm = (100 * metres + PIXEL_CM / 2 for metres in (echo.x_m, echo.y_m))
        deep = (100 * echo.depth_m, 100 * echo.resolution_m)
        above, along_x, along_y = ((x_cm, y_cm, 0), (x_cm, *deep), (y_cm, *deep)) if echo.is_distinct else [None] * 3
        phase = np.degrees(np.angle(hologram.stack[depth]))
        self.amplitude.present(
            tr("Amplitude at {:g} cm").format(depth * PIXEL_CM), amplitude[depth], scale, (x, y), above
        )
        self.phase.present(tr("Phase at {:g} cm").format(depth * PIXEL_CM), phase, _PHASE, (x, y))
        cut = tr("Cut along {}, at {} = {:.1f} cm")
        self.along_x.present(cut.format("x", "y", (y + 0.5) * PIXEL_CM), amplitude[:, y], scale, (x, depth), along_x)
        self.along_y.present(cut.format("y", "x", (x + 0.5) * PIXEL_CM), amplitude[..., x], scale, (y, depth), along_y)
        self.volume.present(amplitude, scale, angles, depth)


class Board(QWidget):
    depth_moved = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.sheets = [Sheet(), Sheet()]
        self.holograms: list[Hologram] = []
        self.scale = Scale(0, 1, AMPLITUDE, "%")
        self.cursor_px, self.angles = [0, 0, 0], (25.0, 25.0)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self.setAutoFillBackground(True)
        for sheet in self.sheets:
            plots = {
                sheet.amplitude: (_X, _Y),
                sheet.phase: (_X, _Y),
                sheet.along_x: (_X, _DEPTH),
                sheet.along_y: (_Y, _DEPTH),
            }
            for plot, axes in plots.items():
                plot.moved.connect(lambda *place, axes=axes: self._move(dict(zip(axes, place, strict=True))))
            sheet.volume.turned.connect(self._turn)

    def present(self, holograms: list[Hologram], sightings: list[dict[str, Any] | None], page: int) -> None:
        """Two scans show one `page` of their views at a time."""
        self.holograms = holograms
        self.scale = Scale(0, max((float(each.amplitude.max()) for each in holograms), default=1), AMPLITUDE, "%")
        places = {}
        for column, (sheet, hologram, sighting) in enumerate(zip(self.sheets, holograms, sightings, strict=False)):
            sheet.caption.setText(_caption(hologram, sighting))
            if len(holograms) == 1:
                places = {widget: (*divmod(index, 2), 1, 1) for index, widget in enumerate(sheet.widgets)}
            else:
                views = sheet.pages[page]
                places |= {view: (row, column, 2 // len(views), 1) for row, view in enumerate(views)}
                places[sheet.caption] = (2, column, 1, 1)
        for widget in (widget for sheet in self.sheets for widget in sheet.widgets):
            self._grid.removeWidget(widget)
            self._grid.addWidget(widget, *places.get(widget, (0, 0, 1, 1)))
            widget.setVisible(widget in places)
        for index, stretch in enumerate((1, 1, int(len(holograms) == 1))):
            self._grid.setRowStretch(index, stretch)
            self._grid.setColumnStretch(index % 2, 1)
        self._redraw()

    def set_depth(self, index: int) -> None:
        self._move({_DEPTH: index})

    def go_to_echo(self) -> None:
        echo = self.holograms[0].echo
        self._move(dict(enumerate(round(100 * metres / PIXEL_CM) for metres in (echo.x_m, echo.y_m, echo.depth_m))))

    def picture(self) -> QPixmap:
        """At twice the screen's resolution, for print."""
        picture = QPixmap(self.size() * 2)
        picture.setDevicePixelRatio(2)
        self.render(picture)
        return picture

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
