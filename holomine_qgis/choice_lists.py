"""The drop-down lists of HoloMine's Processing dialogs, in the user's language.

QGIS's own list keeps each value apart from its text, so only the text is changed. A widget of our own could not be
linked to a model's input.
"""

from qgis import core, gui
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QWidget

from ..holomine_engine.jobs.choices import choice_name


class ChoiceLists(QObject):
    """Names the values whenever the keys move in a dialog, as each new row of a batch brings new lists."""

    def __init__(self) -> None:
        super().__init__()
        QApplication.instance().focusChanged.connect(self._focused)

    def _focused(self, _: QWidget | None, widget: QWidget | None) -> None:
        dialog = widget and widget.window()
        if not isinstance(dialog, gui.QgsProcessingAlgorithmDialogBase):
            return
        if dialog.algorithm() and dialog.algorithm().id().startswith("holomine:"):
            for parameter in dialog.algorithm().parameterDefinitions():
                if isinstance(parameter, core.QgsProcessingParameterEnum):
                    _name_values(dialog, parameter.options())


def _name_values(dialog: QWidget, values: list[str]) -> None:
    for box in dialog.findChildren(QComboBox):
        first = box.count() - len(values)  # An optional list starts with QGIS's "Not selected".
        if first in (0, 1) and [box.itemData(index) for index in range(first, box.count())] == values:
            for index, value in enumerate(values, first):
                box.setItemText(index, choice_name(value))
