"""Legends, labels and map tips in the user's language. Files hold English, so each colleague reads their own."""

import json

from qgis import core
from qgis.PyQt.QtCore import QObject

from ..holomine_engine.language import ENGLISH, language, tr
from ..holomine_engine.styles.land import TIP_WORD
from ..holomine_engine.styles.qml import OWN_PROPERTY, WORDS_VARIABLE
from .classes import OWN_CLASSES


class Legends(QObject):
    """Translates the legend of each layer that enters the project in one of HoloMine's styles."""

    def __init__(self) -> None:
        super().__init__()
        if language() != ENGLISH:
            core.QgsProject.instance().layersAdded.connect(self._translate)

    def _translate(self, layers: list[core.QgsMapLayer]) -> None:
        for layer in layers:
            if layer.customProperty(OWN_PROPERTY):
                words = json.dumps({word: tr(word) for word in (TIP_WORD, *OWN_CLASSES)})
                core.QgsExpressionContextUtils.setLayerVariable(layer, WORDS_VARIABLE, words)
                _translate_labels(layer.renderer())
                layer.legend().itemsChanged.emit()


def _translate_labels(renderer: object) -> None:
    if isinstance(renderer, core.QgsMergedFeatureRenderer):
        _translate_labels(renderer.embeddedRenderer())
    elif isinstance(renderer, core.QgsRuleBasedRenderer):
        for rule in renderer.rootRule().descendants():
            rule.setLabel(tr(rule.label()))
    elif isinstance(renderer, core.QgsSingleBandPseudoColorRenderer):
        ramp = renderer.shader().rasterShaderFunction()
        steps = ramp.colorRampItemList()
        for step in steps:
            step.label = tr(step.label)
        ramp.setColorRampItemList(steps)
