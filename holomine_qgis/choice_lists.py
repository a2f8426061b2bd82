"""The drop-down lists of HoloMine's Processing dialogs, in the user's language.

QGIS's own list keeps each value apart from its text, so only the text is changed. A widget of our own could not be
linked to a model's input.
"""

from qgis import core, gui
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..holomine_engine.jobs.choices import choice_name


def name_choices(dialog: gui.QgsProcessingAlgorithmDialogBase) -> None:
    """Show each value in the dialog's lists under its name."""
    for parameter in dialog.algorithm().parameterDefinitions():
        if isinstance(parameter, core.QgsProcessingParameterEnum):
            _name_values(dialog, parameter.options())


def _name_values(dialog: QWidget, values: list[str]) -> None:
    for box in dialog.findChildren(QComboBox):
        first = box.count() - len(values)  # An optional list starts with QGIS's "Not selected".
        if first in (0, 1) and [box.itemData(index) for index in range(first, box.count())] == values:
            for index, value in enumerate(values, first):
                box.setItemText(index, choice_name(value))
