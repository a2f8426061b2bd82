"""Making edits that were saved in QGIS part of the file at once, so that a copy for a colleague holds them."""

import contextlib

from qgis import core
from qgis.PyQt.QtCore import QObject, pyqtSlot

from ..holomine_engine.errors import InputError
from ..holomine_engine.files.database import checkpoint, connect
from .project_layers import GLANCE_WAIT_S, source_of

_HAZARD_LAYERS = ("contacts", "areas")


class SavedEdits(QObject):
    """It follows the project's layers of hazards until it is deleted."""

    def __init__(self) -> None:
        super().__init__()
        project = core.QgsProject.instance()
        project.layerWasAdded.connect(self._follow)
        for layer in project.mapLayers().values():
            self._follow(layer)

    def _follow(self, layer: core.QgsMapLayer) -> None:
        path, name = source_of(layer)
        if path and path.suffix.lower() == ".gpkg" and name in _HAZARD_LAYERS:
            layer.afterCommitChanges.connect(self._saved)

    @pyqtSlot()
    def _saved(self) -> None:
        path, _ = source_of(self.sender())
        # If a job holds the file, that job does this when it ends.
        if path:
            with contextlib.suppress(InputError), connect(path, GLANCE_WAIT_S) as database:
                checkpoint(database)
