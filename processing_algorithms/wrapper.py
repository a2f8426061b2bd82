"""What HoloMine's own widgets in Processing dialogs share."""

from typing import Any

from processing.gui.wrappers import StringWidgetWrapper
from qgis.core import Qgis

from ..holomine_engine.language import tr


class TextWrapper(StringWidgetWrapper):
    """QGIS has no Ukrainian for the label that it gives to a Python widget."""

    def createLabel(self) -> Any:
        label = super().createLabel()
        parameter = self.parameterDefinition()
        if label and parameter.flags() & Qgis.ProcessingParameterFlag.Optional:
            label.setText(tr("{label} [optional]", label=parameter.description()))
        return label
