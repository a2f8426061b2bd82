"""A dialog's list of flights, filled from the survey that the user has chosen."""

from contextlib import suppress
from typing import Any

from processing.gui.wrappers import DIALOG_STANDARD
from qgis import core
from qgis.PyQt.QtWidgets import QComboBox

from ..holomine_engine.errors import InputError
from ..holomine_engine.survey.opening import reading
from ..holomine_qgis.project_layers import GLANCE_WAIT_S, source_of
from .wrapper import TextWrapper


def flights_in(layer: core.QgsVectorLayer | None) -> list[str]:
    """None if the layer is no survey's, or its file is locked just now."""
    if path := layer and source_of(layer)[0]:
        with suppress(InputError), reading(path, GLANCE_WAIT_S) as survey:
            return [flight.name for flight in survey.flights()]
    return []


class FlightNames(TextWrapper):
    """No flight is chosen until the user chooses one. In a batch or a model there is no survey yet, so it is typed."""

    def createWidget(self) -> Any:
        if self.dialogType != DIALOG_STANDARD:
            return super().createWidget()
        return QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)

    def postInitialize(self, wrappers: list[Any]) -> None:
        if self.dialogType == DIALOG_STANDARD:
            (self._survey,) = (wrapper for wrapper in wrappers if wrapper.parameterDefinition().name() == "INPUT")
            self._survey.widgetValueHasChanged.connect(self._fill)
            self._fill()

    def value(self) -> Any:
        return self.widget.currentText() if self.dialogType == DIALOG_STANDARD else super().value()

    def setValue(self, value: Any) -> None:
        if self.dialogType == DIALOG_STANDARD:
            self.widget.setEditText(value if isinstance(value, str) else "")
        else:
            super().setValue(value)

    def _fill(self, *_: Any) -> None:
        context = core.QgsProcessingContext()
        context.setProject(core.QgsProject.instance())
        survey = self._survey.parameterDefinition(), self._survey.parameterValue()
        typed = self.widget.currentText()
        self.widget.clear()
        self.widget.addItems(flights_in(core.QgsProcessingParameters.parameterAsVectorLayer(*survey, context)))
        self.widget.setCurrentIndex(self.widget.findText(typed))
        self.widget.setEditText(typed)
