"""Room in HoloMine's Processing dialogs. QGIS opens them too narrow for long labels, and too low for most forms."""

from qgis.PyQt.QtWidgets import QCheckBox, QPlainTextEdit, QScrollArea, QSplitter, QWidget
from qgis.utils import iface

_FITTED = "holomineFitted"
INDENT_PX = 50  # Of a tick box among the advanced parameters, and for the scroll bar that they bring.
LIST_LINES = 2  # Of a box that takes one value on each line. It scrolls if there are more.


def enlarge_once(dialog: QWidget) -> None:
    """After the first time, its size is the user's."""
    if dialog.property(_FITTED):
        return
    dialog.setProperty(_FITTED, True)
    if form := dialog.findChild(QScrollArea):
        _widen(dialog, form)
        _heighten(dialog, form.findChild(QScrollArea) or form)  # QGIS puts one inside another.


def _widen(dialog: QWidget, form: QScrollArea) -> None:
    """A tick box's text cannot wrap, so the form scrolls sideways and hides its buttons."""
    widest = max((box.sizeHint().width() + INDENT_PX for box in form.findChildren(QCheckBox)), default=0)
    lack = widest - form.viewport().width()
    if lack > 0:
        splitter = dialog.findChild(QSplitter)
        first, *others = splitter.sizes()
        dialog.resize(dialog.width() + lack, dialog.height())
        splitter.setSizes([first + lack, *others])


def _heighten(dialog: QWidget, form: QScrollArea) -> None:
    """A box below the edge is easily missed, and the output is the last of them. QGIS's own window is the limit."""
    for box in form.findChildren(QPlainTextEdit):
        margins = 2 * (box.frameWidth() + int(box.document().documentMargin()))
        box.setFixedHeight(LIST_LINES * box.fontMetrics().lineSpacing() + margins + 1)
    content = form.widget()
    needed = content.sizeHint().height()
    room = iface.mainWindow().geometry()
    height = min(dialog.height() + needed - form.viewport().height(), room.height())
    if height > dialog.height():
        dialog.resize(dialog.width(), height)
        dialog.move(dialog.x(), min(dialog.y(), iface.mainWindow().y() + room.height() - height))
