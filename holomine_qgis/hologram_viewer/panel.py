"""The hologram viewer's dock: choosing scans, and what can be done with them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis import core, gui
from qgis.PyQt import QtWidgets as widgets
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ...holomine_engine.errors import InputError
from ...holomine_engine.holograms.focusing import DEPTHS_M
from ...holomine_engine.jobs.holograms import PERMITTIVITY
from ..project_layers import add_under_points
from ..settings import tr
from .board import Board
from .hologram import Hologram, read_hologram
from .on_map import Picker, sighting_of

DRAPED_KEY = "holomine/draped_scan"
OUTLINES = (QColor(0, 190, 255), QColor(120, 90, 255))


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
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Holograms"), iface.mainWindow())
        self.setObjectName("HoloMineHolograms")
        self._canvas, self._project = iface.mapCanvas(), core.QgsProject.instance()
        self._shown: list[Hologram] = []
        self._footprints_id = ""
        self._picker, self._pan = Picker(self._canvas), iface.actionPan()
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
        self.pick = _button("mActionIdentify.svg", tr("Pick on the map"), lambda: self._canvas.setMapTool(self._picker))
        self.pick.setCheckable(True)
        self.open = _button("mActionFileOpen.svg", tr("Open a scan…"), self._ask_for_scan)
        self.echo = _button(
            "mActionZoomToSelected.svg", tr("Go to the strongest echo"), lambda: self.board.go_to_echo()
        )
        self.drape = _button("mActionAddRasterLayer.svg", tr("Drape this slice on the map"), self._drape)
        self.save = _button("mActionSaveMapAsImage.svg", tr("Save a picture…"), self._ask_to_save)
        self.choices = [
            widgets.QComboBox(accessibleName=name, toolTip=name) for name in (tr("Scan"), tr("Compare with"))
        ]
        for place, choice in enumerate(self.choices):
            choice.setSizePolicy(widgets.QSizePolicy.Policy.Ignored, widgets.QSizePolicy.Policy.Fixed)
            choice.activated.connect(lambda index, place=place: self._chosen(place, index))

        self.permittivity = widgets.QDoubleSpinBox(decimals=1, singleStep=0.5, keyboardTracking=False)
        self.permittivity.setRange(*PERMITTIVITY.limits)
        self.permittivity.setValue(PERMITTIVITY.default)
        self.permittivity.setToolTip(tr(PERMITTIVITY.help))
        self.permittivity.valueChanged.connect(self._refocus)
        self.board = Board()
        self.depth = widgets.QSlider(Qt.Orientation.Horizontal, maximum=len(DEPTHS_M) - 1, pageStep=4)
        self.depth.setAccessibleName(tr("Depth"))
        self.depth.valueChanged.connect(self.board.set_depth)
        self.board.depth_moved.connect(self.depth.setValue)
        self.pages = widgets.QTabBar()
        for title in (tr("Amplitude and phase"), tr("Cuts"), tr("3D")):
            self.pages.addTab(title)
        self.pages.currentChanged.connect(self._refresh)
        self.notice = widgets.QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)

        self.setWidget(widgets.QWidget())
        column = widgets.QVBoxLayout(self.widget())
        column.setContentsMargins(4, 2, 4, 2)
        column.setSpacing(3)
        column.addLayout(_row(self.pick, self.open, *self.choices, self.drape, self.save))
        column.addLayout(
            _row(
                widgets.QLabel(tr("Depth")),
                self.depth,
                self.echo,
                widgets.QLabel(tr("Permittivity")),
                self.permittivity,
            )
        )
        column.addWidget(self.notice)
        column.addWidget(self.pages)
        column.addWidget(self.board, 1)
        self.setFocusProxy(self.depth)

    def shut(self) -> None:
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
        self._canvas.setMapTool(self._picker) if shown else self._hand_back_the_map()
        self._outline()

    def _hand_back_the_map(self) -> None:
        if self._canvas.mapTool() is self._picker:
            self._pan.trigger()

    def _picked(self, found: dict[Path, str], second: bool) -> None:
        if not found:
            self._say(tr("No scan lies there. Click a footprint from Import radar scans or Classify holograms."))
            return
        # Where scans overlap, each click takes the next.
        paths, shown = list(found), [each.path for each in self._shown[second:]]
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
        paths = {path for each in self._shown for path in (each.path, *each.path.parent.glob("[!.]*.tif"))}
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
        self.board.present(shown, [sighting_of(each.path) for each in shown], self.pages.currentIndex())
        self.pages.setVisible(len(shown) == 2)
        for control in (self.echo, self.save, *self.choices):
            control.setEnabled(bool(shown))
        self.drape.setEnabled(any(each.crs for each in shown))
        self._say("" if shown else tr("Click a scan's footprint on the map, or open its file. Shift+click compares."))
        self._outline()

    def _outline(self) -> None:
        for outline in self._outlines:
            outline.reset(core.Qgis.GeometryType.Polygon)
        for outline, hologram in zip(self._outlines, self._shown, strict=False):
            if hologram.crs and not self.isHidden():
                shape = core.QgsGeometry.fromPolygonXY([[core.QgsPointXY(*corner) for corner in hologram.corners()]])
                outline.setToGeometry(shape, core.QgsCoordinateReferenceSystem.fromWkt(hologram.crs))

    def _drape(self) -> None:
        """It replaces the scan's earlier slice, which it would hide."""
        index = self.depth.value()
        for hologram in (each for each in self._shown if each.crs):
            layers = self._project.mapLayers().items()
            self._project.removeMapLayers(
                [key for key, old in layers if old.customProperty(DRAPED_KEY) == str(hologram.path)]
            )
            title = tr("{} at {:g} cm").format(hologram.path.stem, 100 * DEPTHS_M[index])
            layer = hologram.as_layer(self.board.scale.rgb(hologram.amplitude[index]), title)
            layer.setCustomProperty(DRAPED_KEY, str(hologram.path))
            add_under_points(layer, self._footprints_id)

    def _folder(self) -> str:
        return str(self._shown[0].path.parent) if self._shown else self._project.homePath()

    def _ask_for_scan(self) -> None:
        if name := widgets.QFileDialog.getOpenFileName(
            self, tr("Open a scan"), self._folder(), tr("Scans (*.tif *.tiff)")
        )[0]:
            self.show_scan(Path(name))

    def _ask_to_save(self) -> None:
        dialog = widgets.QFileDialog(self, tr("Save a picture"), self._folder(), tr("PNG pictures (*.png)"))
        dialog.setAcceptMode(widgets.QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        dialog.selectFile(f"{self._shown[0].path.stem}.png")
        if dialog.exec() and not self.board.picture().save(name := dialog.selectedFiles()[0], "PNG"):
            self._say(tr("{} could not be written.").format(name))
