"""Noticing HoloMine's Processing dialogs, which QGIS builds itself."""

from qgis import gui
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QApplication, QWidget

from .choice_lists import name_choices
from .dialog_size import enlarge_once


class DialogWatcher(QObject):
    """Acts whenever the keys move in such a dialog, as each new row of a batch brings new lists."""

    def __init__(self) -> None:
        super().__init__()
        QApplication.instance().focusChanged.connect(self._focused)

    def _focused(self, _: QWidget | None, widget: QWidget | None) -> None:
        dialog = widget and widget.window()
        if not isinstance(dialog, gui.QgsProcessingAlgorithmDialogBase):
            return
        if dialog.algorithm() and dialog.algorithm().id().startswith("holomine:"):
            name_choices(dialog)
            enlarge_once(dialog)
