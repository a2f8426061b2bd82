"""A dialog's list of event types to tick, filled from the layers that the user has chosen."""

import re
from typing import Any

from processing.gui.wrappers import DIALOG_STANDARD
from qgis import core, gui

from ..holomine_engine.grids.status import EVENT_TYPE_NAMES
from ..holomine_engine.language import tr
from .wrapper import TextWrapper

MAX_TYPES = 200  # A field with more values holds no types.


def types_in(layer: core.QgsVectorLayer, named: str | None) -> set[str]:
    """The values of the field that the user `named`, or else of the one that the engine would take."""
    names = layer.fields().names()
    usual = (name for pattern in EVENT_TYPE_NAMES for name in names if re.fullmatch(pattern, _plain(name)))
    field = named if named in names else next(usual, None)
    values = layer.uniqueValues(names.index(field), MAX_TYPES) if field else ()
    return {str(value).strip() for value in values if value not in (None, core.NULL, "")}


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", " ")


class EventTypes(TextWrapper):
    """Its value is the types, one on each line. In a batch or a model there is no layer yet, so they are typed."""

    def createWidget(self) -> Any:
        self._others: dict[str, Any] = {}
        if self.dialogType != DIALOG_STANDARD:
            return super().createWidget()
        box = gui.QgsCheckableComboBox()
        box.setDefaultText(tr("None ticked"))
        return box

    def postInitialize(self, wrappers: list[Any]) -> None:
        if self.dialogType == DIALOG_STANDARD:
            by_name = {wrapper.parameterDefinition().name(): wrapper for wrapper in wrappers}
            self._others = {name: by_name[name] for name in ("EVENTS", "TYPE_FIELD")}
            for wrapper in self._others.values():
                wrapper.widgetValueHasChanged.connect(self._fill)
            self._fill()

    def value(self) -> Any:
        if self.dialogType != DIALOG_STANDARD:
            return super().value()
        return "\n".join(self.widget.checkedItems())

    def setValue(self, value: Any) -> None:
        if self.dialogType != DIALOG_STANDARD:
            super().setValue(value)
        else:
            lines = value.splitlines() if isinstance(value, str) else []
            self._offer([line.strip() for line in lines if line.strip()])

    def _fill(self, *_: Any) -> None:
        present = self._present()
        self._offer([kind for kind in self.widget.checkedItems() if kind in present])

    def _present(self) -> set[str]:
        if not self._others:
            return set()
        context = core.QgsProcessingContext()
        context.setProject(core.QgsProject.instance())
        events, field = self._others.values()
        layers = core.QgsProcessingParameters.parameterAsLayerList(
            events.parameterDefinition(), events.parameterValue(), context
        )
        vectors = (layer for layer in layers if isinstance(layer, core.QgsVectorLayer))
        return {kind for layer in vectors for kind in types_in(layer, field.parameterValue())}

    def _offer(self, ticked: list[str]) -> None:
        self.widget.clear()
        self.widget.addItems(sorted(self._present() | set(ticked)))
        self.widget.setCheckedItems(ticked)
