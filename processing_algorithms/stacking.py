"""Keeping a new layer from hiding those that matter more. QGIS puts it above whichever layer is selected."""

from pathlib import Path
from typing import ClassVar

from qgis import core

from ..holomine_qgis.project_layers import source_of


class Sinker(core.QgsProcessingLayerPostProcessorInterface):
    """Once Processing has loaded a layer, this moves it under some others."""

    _waiting: ClassVar[list["Sinker"]] = []  # QGIS keeps no reference to Python's half of the object.

    def __init__(self, above: set[tuple[Path | None, str | None]], stays_apart: bool) -> None:
        """`above` holds files and layer names. If it `stays_apart`, the layer does not enter their groups."""
        super().__init__()
        self._above = above
        self._stays_apart = stays_apart
        self._waiting.append(self)

    def postProcessLayer(
        self, layer: core.QgsMapLayer, context: core.QgsProcessingContext, feedback: core.QgsProcessingFeedback
    ) -> None:
        self._waiting.remove(self)
        root = context.project().layerTreeRoot()
        nodes = [node for node in root.findLayers() if node.layer()]
        own = root.findLayer(layer)
        if own and source_of(layer)[1] == "contacts":
            own.setExpanded(True)  # QGIS folds a legend as long as that of the contacts.
        below = nodes[nodes.index(own) + 1 :] if own else []
        for lowest in [node for node in below if source_of(node.layer()) in self._above][-1:]:
            while self._stays_apart and lowest.parent().parent():
                lowest = lowest.parent()
            group = lowest.parent()
            group.insertChildNode(group.children().index(lowest) + 1, own.clone())
            earlier = own.parent()
            earlier.removeChildNode(own)
            if not earlier.children():  # Processing made this group for it.
                earlier.parent().removeChildNode(earlier)
