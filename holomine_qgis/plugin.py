"""What QGIS calls to load and unload the plugin: the provider, the menu and the toolbar.

Panels are imported when they are first opened, so that they add nothing to QGIS's start.
"""

import importlib
import sys
from collections.abc import Callable
from itertools import filterfalse
from pathlib import Path
from typing import Any

from qgis import processing
from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QFileDialog, QMenu

from ..holomine_engine.language import tr
from ..holomine_engine.work.launching import python_in
from ..processing_algorithms.provider import Provider
from .dialog_watcher import DialogWatcher
from .drape import drape
from .framing import bring_into_view
from .legends import Legends
from .manual import Manual
from .mosaic import Mosaics
from .sample import open_sample
from .saved_edits import SavedEdits
from .settings import ICON, PYTHON_KEY
from .tasks import Tasks

PANELS = {
    "control": "control_points.panel:ControlPanel",
    "review": "review.panel:ReviewPanel",
    "holograms": "hologram_viewer.panel:HologramViewer",
    "planning": "planning.panel:PlanningPanel",
}
PANEL_WIDTH_PX = 430


class Plugin:
    """QGIS makes one, and calls `initProcessing`, `initGui` and `unload`."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface  # None under qgis_process.
        self._provider: Provider | None = None
        self._widgets: list[Any] = []
        self._panels: dict[str, Any] = {}
        self._tasks = Tasks()
        self._mosaics = Mosaics(iface)
        self.eye_search: Any = None  # The window, while it is open.

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self._provider is not None:
            self._provider.survey_shown.connect(self._mosaics.survey_shown, Qt.ConnectionType.QueuedConnection)
            self._provider.drafts_shown.connect(lambda drafts: bring_into_view(self._iface.mapCanvas(), drafts))
        window = self._iface.mainWindow()
        menu = QMenu("Holo&Mine", window)
        toolbar = self._iface.addToolBar("HoloMine")
        toolbar.setObjectName("HoloMineToolbar")
        window.menuBar().insertMenu(self._iface.firstRightStandardMenu().menuAction(), menu)
        self._widgets += [menu, toolbar, SavedEdits(), Legends(), DialogWatcher()]
        for entries in self._menu():
            menu.addSeparator()
            for title, icon, run in entries:
                action = menu.addAction(QIcon(str(Path(ICON).with_stem(icon))) if icon else QIcon(), title)
                action.triggered.connect(lambda _, run=run: run())
                if icon:
                    toolbar.addAction(action)

    def _menu(self) -> list[list[tuple[str, str, Callable[[], Any]]]]:
        """Sections of titles, icons and what they do, in the order of the work. An icon puts one on the toolbar."""

        def dialog(name: str, **values: Any) -> Callable[[], Any]:
            return lambda: processing.execAlgorithmDialog(f"holomine:{name}", values)

        return [
            [
                (tr("Map risk and plan…"), "", dialog("prioritise_land")),
                (tr("Plan priorities"), "planning", lambda: self.panel("planning")),
                (tr("Plan a drone flight…"), "", dialog("plan_flight")),
            ],
            [
                (tr("Detect mines in drone photos…"), "holomine", dialog("detect_photos")),
                (tr("Pick control points"), "", lambda: self.panel("control")),
                (tr("Detect mines in an orthomosaic…"), "", dialog("detect_raster")),
                (tr("Detect objects in sidescan sonar…"), "", dialog("detect_sonar")),
                (tr("View holograms"), "holograms", lambda: self.panel("holograms")),
            ],
            [
                (tr("Review contacts"), "review", lambda: self.panel("review")),
                (tr("Search by eye"), "", self._search_by_eye),
                (tr("Merge surveys…"), "", dialog("merge_surveys")),
                (tr("Compare two surveys…"), "", dialog("compare_surveys")),
                (tr("Remove a flight…"), "", dialog("remove_flight")),
            ],
            [
                (tr("Draft hazard areas…"), "", dialog("draft_hazard_areas")),
                (tr("Export a field pack…"), "", dialog("export_field_pack")),
                (tr("Print task sheets…"), "", dialog("print_task_sheets")),
                (tr("Import field results…"), "", dialog("import_field_results")),
                (tr("Print a survey report…"), "", dialog("print_survey_report")),
            ],
            [
                (tr("Set up engine…"), "", dialog("set_up_engine")),
                (tr("Check the engine"), "", lambda: self._run_now("doctor")),
                (tr("Choose engine environment…"), "", self._choose_engine),
            ],
            [
                (tr("Make sample photos…"), "", dialog("make_sample", ONLY_PHOTOS=True)),
                (tr("Open sample project"), "", self._open_sample),
                (tr("Help"), "help", self._help),
            ],
        ]

    def panel(self, name: str) -> Any:
        """Show a dock panel, and give it the keys."""
        window = self._iface.mainWindow()
        if name not in self._panels:
            module, _, kind = PANELS[name].partition(":")
            panel = self._panels[name] = getattr(importlib.import_module(f".{module}", __package__), kind)(self._iface)
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel, raiseTab=True)
            window.resizeDocks([panel], [PANEL_WIDTH_PX], Qt.Orientation.Horizontal)
        self._panels[name].setUserVisible(True)
        self._panels[name].setFocus()
        return self._panels[name]

    def unload(self) -> None:
        """Undo all that `initGui` and `initProcessing` did."""
        self._tasks.cancel()
        self._mosaics.cancel()
        self._close_eye_search()
        for panel in self._panels.values():
            panel.shut()
            self._iface.removeDockWidget(panel)
        for widget in filterfalse(sip.isdeleted, [*self._panels.values(), *self._widgets]):
            if isinstance(widget, QMenu):
                self._iface.mainWindow().menuBar().removeAction(widget.menuAction())
            widget.setParent(None)
            widget.deleteLater()
        self._panels = {}
        self._widgets = []
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider("holomine")
            self._provider = None
        # QGIS forgets only the modules that it saw imported. The rest would outlive an update of the plugin.
        for name in [name for name in sys.modules if name.startswith(f"{__name__.partition('.')[0]}.")]:
            del sys.modules[name]

    def drape(self, layer_id: str, feature_id: int) -> None:
        """Called by the action that is stored in surveys' styles, so its name and arguments must stay."""
        drape(self._iface, self._tasks, layer_id, feature_id)

    def _search_by_eye(self) -> None:
        self._close_eye_search()
        self.eye_search = importlib.import_module(".by_eye.opening", __package__).open_window(self._iface)

    def _close_eye_search(self) -> None:
        if self.eye_search is not None and not sip.isdeleted(self.eye_search):
            self.eye_search.close()
            self.eye_search.deleteLater()
        self.eye_search = None

    def _run_now(self, name: str) -> None:
        """For an algorithm with nothing to fill in."""
        self._widgets.append(dialog := processing.createAlgorithmDialog(f"holomine:{name}"))
        dialog.show()
        dialog.runButton().click()

    def _open_sample(self) -> None:
        open_sample(self._iface, self._tasks, lambda: self.panel("review"))

    def _help(self) -> None:
        self._widgets.append(manual := Manual(self._iface.mainWindow()))
        manual.show()

    def _choose_engine(self) -> None:
        # The folder, not the program: a file dialog would follow the program's link out of its environment.
        folder = QFileDialog.getExistingDirectory(
            self._iface.mainWindow(), tr("Folder of the engine's Python environment")
        )
        if folder and python_in(Path(folder)):
            QgsSettings().setValue(PYTHON_KEY, folder)
            self._iface.messageBar().pushSuccess("HoloMine", tr("The engine environment is set."))
        elif folder:
            self._iface.messageBar().pushWarning(
                "HoloMine", tr("That folder holds no bin/python or Scripts/python.exe.")
            )
