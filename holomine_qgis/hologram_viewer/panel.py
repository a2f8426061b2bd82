"""The hologram viewer's dock: choosing scans, and what can be done with them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from qgis import core, gui
from qgis.PyQt import QtWidgets as widgets
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.utils import OverrideCursor

from ...holomine_engine.errors import InputError
from ...holomine_engine.holograms.focusing import DEPTHS_M
from ...holomine_engine.jobs.holograms import PERMITTIVITY
from ...holomine_engine.language import tr
from ..project_layers import add_under_points
from .board import Board, amplitude_scale
from .caption import verdict_words
from .draping import NEIGHBOURHOOD_M, as_layer, mosaic_of, neighbours_of
from .drawing import MARK, with_small_font
from .hologram import Hologram, read_hologram, scans_beside
from .on_map import Picker, sighting_of

DRAPED_KEY = "holomine/draped_scans"
OUTLINES = (MARK, QColor(120, 90, 255))


def _row(*parts: widgets.QWidget) -> widgets.QHBoxLayout:
    row = widgets.QHBoxLayout()
    for part in parts:
        row.addWidget(part)
    return row


def _button(icon: str, title: str, run: Callable[[], Any]) -> widgets.QToolButton:
    button = widgets.QToolButton(text=title, toolTip=title, accessibleName=title)
    button.setIcon(core.QgsApplication.getThemeIcon(icon))
    button.clicked.connect(lambda: run())
    return button


class HologramViewer(gui.QgsDockWidget):
    """The dock. It shows one scan, or compares two."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Holograms"), iface.mainWindow())
        self.setObjectName("HoloMineHolograms")
        self._canvas = iface.mapCanvas()
        self._project = core.QgsProject.instance()
        self._shown: list[Hologram] = []
        self._footprints_id = ""
        self._picker = Picker(self._canvas)
        self._pan = iface.actionPan()
        self._outlines = [gui.QgsRubberBand(self._canvas, core.Qgis.GeometryType.Polygon) for _ in OUTLINES]
        for outline, colour in zip(self._outlines, OUTLINES, strict=True):
            outline.setStrokeColor(colour)
            outline.setFillColor(QColor(0, 0, 0, 0))
            outline.setWidth(2)
        self._build()
        self._picker.setButton(self.pick)
        self._picker.picked.connect(self._picked)
        self.openedStateChanged.connect(self._opened)
        self._project.layersAdded.connect(self._refresh)
        self._project.cleared.connect(self._forget)
        self._forget()

    def _build(self) -> None:
        self.board = Board()
        self.pages = widgets.QTabBar()
        for title in (tr("Amplitude and phase"), tr("Cuts"), tr("3D")):
            self.pages.addTab(title)
        self.pages.currentChanged.connect(self._refresh)
        self.notice = widgets.QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        with_small_font(self.notice)

        self.setWidget(widgets.QWidget())
        column = widgets.QVBoxLayout(self.widget())
        column.setContentsMargins(4, 2, 4, 2)
        column.setSpacing(3)
        column.addLayout(self._scan_controls())
        column.addLayout(self._depth_controls())
        column.addWidget(self.notice)
        column.addWidget(self.pages)
        column.addWidget(self.board, 1)
        self.setFocusProxy(self.depth)

    def _scan_controls(self) -> widgets.QHBoxLayout:
        self.pick = _button("mActionIdentify.svg", tr("Pick on the map"), lambda: self._canvas.setMapTool(self._picker))
        self.pick.setCheckable(True)
        self.open = _button("mActionFileOpen.svg", tr("Open a scan…"), self._ask_for_scan)
        self.drape = _button("mActionAddRasterLayer.svg", tr("Drape this slice on the map"), self._drape)
        self.drape_all = _button("grid.svg", tr("Drape this scan and its neighbours at this depth"), self._drape_all)
        self.save = _button("mActionSaveMapAsImage.svg", tr("Save a picture…"), self._ask_to_save)
        names = (tr("Scan"), tr("Compare with"))
        self.choices = [widgets.QComboBox(accessibleName=name, toolTip=name) for name in names]
        for place, choice in enumerate(self.choices):
            choice.setSizePolicy(widgets.QSizePolicy.Policy.Ignored, widgets.QSizePolicy.Policy.Fixed)
            choice.activated.connect(lambda index, place=place: self._chosen(place, index))
        return _row(self.pick, self.open, *self.choices, self.drape, self.drape_all, self.save)

    def _depth_controls(self) -> widgets.QHBoxLayout:
        self.depth = widgets.QSlider(Qt.Orientation.Horizontal, maximum=len(DEPTHS_M) - 1, pageStep=4)
        self.depth.setAccessibleName(tr("Depth"))
        self.depth.valueChanged.connect(self.board.set_depth)
        self.board.depth_moved.connect(self.depth.setValue)
        self.echo = _button("mActionZoomToSelected.svg", tr("Go to the strongest echo"), self.board.go_to_echo)
        self.permittivity = widgets.QDoubleSpinBox(decimals=1, singleStep=0.5, keyboardTracking=False)
        self.permittivity.setRange(*PERMITTIVITY.limits)
        self.permittivity.setValue(PERMITTIVITY.default)
        self.permittivity.setToolTip(tr(PERMITTIVITY.help))
        self.permittivity.valueChanged.connect(self._refocus)
        depth_label, permittivity_label = map(widgets.QLabel, (tr("Depth"), tr("Permittivity")))
        return _row(depth_label, self.depth, self.echo, permittivity_label, self.permittivity)

    def shut(self) -> None:
        """Undo all that it added to QGIS."""
        self.openedStateChanged.disconnect(self._opened)
        self._project.layersAdded.disconnect(self._refresh)
        self._project.cleared.disconnect(self._forget)
        self._hand_back_the_map()
        self._picker.deleteLater()
        while self._outlines:
            self._canvas.scene().removeItem(self._outlines.pop())

    def show_scan(self, path: Path, second: bool = False) -> None:
        """`second` puts it beside the scan that is shown."""
        try:
            hologram = read_hologram(path, self.permittivity.value())
        except InputError as error:
            self._list_scans()
            self._say(str(error))
            return
        first = not (second and self._shown)
        self._shown = [hologram, *self._shown[1:]] if first else [self._shown[0], hologram]
        self._list_scans()
        self._refresh()
        if first:
            self.board.go_to_echo()

    def _say(self, text: str) -> None:
        self.notice.setText(text)
        self.notice.setVisible(bool(text))

    def _forget(self) -> None:
        self._shown = []
        self._list_scans()
        self._refresh()

    def _opened(self, shown: bool) -> None:
        if shown:
            self._canvas.setMapTool(self._picker)
        else:
            self._hand_back_the_map()
        self._outline()

    def _hand_back_the_map(self) -> None:
        if self._canvas.mapTool() is self._picker:
            self._pan.trigger()

    def _picked(self, found: dict[Path, str], second: bool) -> None:
        if not found:
            self._say(tr("No scan lies there. Click a footprint from Import radar scans or Classify holograms."))
            return
        # Where scans overlap, each click takes the next.
        paths = list(found)
        shown = [each.path for each in self._shown[second:]]
        path = paths[(paths.index(shown[0]) + 1) % len(paths) if shown and shown[0] in paths else 0]
        self._footprints_id = found[path]
        self.show_scan(path, second)

    def _chosen(self, place: int, index: int) -> None:
        if path := self.choices[place].itemData(index):
            self.show_scan(Path(path), bool(place))
        else:
            del self._shown[1:]
            self._refresh()

    def _list_scans(self) -> None:
        """Both lists hold the shown scans' folders."""
        paths = {path for each in self._shown for path in (each.path, *scans_beside(each.path))}
        for place, choice in enumerate(self.choices):
            choice.clear()
            if place:
                choice.addItem(tr("Compare with…"))
            for path in sorted(paths):
                choice.addItem(path.stem, str(path))
            choice.setCurrentIndex(choice.findData(str(self._shown[place].path)) if self._shown[place:] else 0)

    def _refocus(self, permittivity: float) -> None:
        self._shown = [replace(each, permittivity=permittivity) for each in self._shown]
        self._refresh()

    def _refresh(self, *_: object) -> None:
        shown = self._shown
        self.board.present(shown, [verdict_words(sighting_of(each.path)) for each in shown], self.pages.currentIndex())
        self.pages.setVisible(len(shown) == 2)
        for control in (self.echo, self.save, *self.choices):
            control.setEnabled(bool(shown))
        for control in (self.drape, self.drape_all):
            control.setEnabled(any(each.wkt for each in shown))
        self._say("" if shown else tr("Click a scan's footprint on the map, or open its file. Shift+click compares."))
        self._outline()

    def _outline(self) -> None:
        for outline in self._outlines:
            outline.reset(core.Qgis.GeometryType.Polygon)
        for outline, hologram in zip(self._outlines, self._shown, strict=False):
            if hologram.wkt and not self.isHidden():
                outline.setToGeometry(core.QgsGeometry.fromPolygonXY([hologram.corners()]), hologram.crs)

    def _drape(self) -> None:
        depth_m = DEPTHS_M[self.depth.value()]
        for hologram in (each for each in self._shown if each.wkt):
            title = tr("{file} at {depth_cm:g} cm", file=hologram.path.stem, depth_cm=100 * depth_m)
            self._add_drape(as_layer(mosaic_of([hologram], depth_m), self.board.scale, title), [hologram])

    def _drape_all(self) -> None:
        """As one layer, with one colour scale that reaches the strongest echo among them at this depth."""
        depth_m = DEPTHS_M[self.depth.value()]
        with OverrideCursor(Qt.CursorShape.WaitCursor):
            near, unread = neighbours_of(next(each for each in self._shown if each.wkt))
            mosaic = mosaic_of(near, depth_m)
        scale = amplitude_scale([np.nan_to_num(mosaic.amplitude)])
        title = tr(
            "{near} scans at {depth_cm:g} cm, 0 to {high:.2g} %",
            near=len(near),
            depth_cm=100 * depth_m,
            high=scale.high,
        )
        self._add_drape(as_layer(mosaic, scale, title), near)
        said = tr(
            "Scans draped: {near}. These are all of this folder within {neighbourhood_m:g} m.",
            near=len(near),
            neighbourhood_m=NEIGHBOURHOOD_M,
        )
        if unread:
            said = tr(
                "Scans draped: {near}. Files that cannot be read: {unread}. {cause}",
                near=len(near),
                unread=len(unread),
                cause=unread[0],
            )
        self._say(said)

    def _add_drape(self, layer: core.QgsRasterLayer, holograms: list[Hologram]) -> None:
        """It replaces the earlier drapes of its scans, which it would hide, or mix with another depth."""
        paths = [str(each.path) for each in holograms]
        layers = self._project.mapLayers().items()
        earlier = [key for key, old in layers if set(old.customProperty(DRAPED_KEY, [])) & set(paths)]
        self._project.removeMapLayers(earlier)
        layer.setCustomProperty(DRAPED_KEY, paths)
        add_under_points(layer, self._footprints_id)

    def _folder(self) -> str:
        return str(self._shown[0].path.parent) if self._shown else self._project.homePath()

    def _ask_for_scan(self) -> None:
        name, _ = widgets.QFileDialog.getOpenFileName(
            self, tr("Open a scan"), self._folder(), tr("Scans (*.tif *.tiff)")
        )
        if name:
            self.show_scan(Path(name))

    def _ask_to_save(self) -> None:
        dialog = widgets.QFileDialog(self, tr("Save a picture"), self._folder(), tr("PNG pictures (*.png)"))
        dialog.setAcceptMode(widgets.QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.selectFile(f"{self._shown[0].path.stem}.png")
        if dialog.exec() and not self.board.picture().save(name := dialog.selectedFiles()[0], "PNG"):
            self._say(tr("{name} could not be written.", name=name))
