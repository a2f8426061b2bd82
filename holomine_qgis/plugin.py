"""What QGIS calls to load and unload the plugin."""

from pathlib import Path
from typing import Any

from qgis import processing
from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QFileDialog

from ..processing_algorithms.provider import Provider
from .drape import Draper
from .settings import ICON, PYTHON_KEY, python_in, tr

MENU = "&HoloMine"


class Plugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface  # None under qgis_process.
        self._provider: Provider | None = None
        self._actions: list[QAction] = []
        self._draper = Draper(iface)

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        for title, run in (
            (tr("Detect mines in drone photos…"), lambda: processing.execAlgorithmDialog("holomine:detect_photos")),
            (tr("Choose engine environment…"), self._choose_engine),
        ):
            action = QAction(QIcon(ICON), title, self._iface.mainWindow())
            action.triggered.connect(run)
            self._iface.addPluginToMenu(MENU, action)
            self._actions.append(action)

    def unload(self) -> None:
        self._draper.cancel()
        while self._actions:
            self._iface.removePluginMenu(MENU, action := self._actions.pop())
            action.deleteLater()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider("holomine")
            self._provider = None

    def drape(self, layer_id: str, feature_id: int) -> None:
        """Called by the action that is stored in surveys' styles, so its name and arguments must stay."""
        self._draper.start(layer_id, feature_id)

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
