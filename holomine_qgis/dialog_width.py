"""Room in HoloMine's Processing dialogs for long labels. QGIS opens them at a width that suits English."""

from qgis import gui
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QApplication, QCheckBox, QScrollArea, QSplitter, QWidget

_FITTED = "holomineFitted"
INDENT_PX = 50  # Of a tick box among the advanced parameters, and for the scroll bar that they bring.


class DialogWidth(QObject):
    """Widens each dialog once, when it first gets the keys. After that its size is the user's."""

    def __init__(self) -> None:
        super().__init__()
        QApplication.instance().focusChanged.connect(self._focused)

    def _focused(self, _: QWidget | None, widget: QWidget | None) -> None:
        dialog = widget and widget.window()
        if not isinstance(dialog, gui.QgsProcessingAlgorithmDialogBase) or dialog.property(_FITTED):
            return
        dialog.setProperty(_FITTED, True)
        form = dialog.findChild(QScrollArea)
        if form and dialog.algorithm() and dialog.algorithm().id().startswith("holomine:"):
            _widen(dialog, form)


def _widen(dialog: QWidget, form: QScrollArea) -> None:
    """A tick box's text cannot wrap, so the form scrolls sideways and hides its buttons."""
    widest = max((box.sizeHint().width() + INDENT_PX for box in form.findChildren(QCheckBox)), default=0)
    lack = widest - form.viewport().width()
    if lack > 0:
        splitter = dialog.findChild(QSplitter)
        first, *others = splitter.sizes()
        dialog.resize(dialog.width() + lack, dialog.height())
        splitter.setSizes([first + lack, *others])
