"""Closing the project's layers of a file for the moment in which a job replaces it, as Windows demands."""

from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from .project_layers import source_of


class _Releaser(QObject):
    """Layers belong to the main thread. So does this, and `waiting` may be emitted on any."""

    waiting = pyqtSignal(str, bool)  # A file or a folder, and whether a job is now waiting for it or no longer.

    def __init__(self) -> None:
        super().__init__()
        self._sources: dict[str, dict[str, str]] = {}  # For each path, the source of each closed layer by its id.
        self.waiting.connect(self._follow)

    @pyqtSlot(str, bool)
    def _follow(self, path: str, is_waiting: bool) -> None:
        project = core.QgsProject.instance()
        if is_waiting:
            layers = [layer for layer in project.mapLayers().values() if _may_close(layer, Path(path))]
            self._sources.setdefault(path, {}).update({layer.id(): layer.source() for layer in layers})
            for layer in layers:
                layer.reload()  # It closes the spare connections that QGIS keeps to a vector file.
                _set_source(layer, "")
        else:
            for layer_id, source in self._sources.pop(path, {}).items():
                if layer := project.mapLayer(layer_id):
                    _set_source(layer, source)


def _may_close(layer: core.QgsMapLayer, path: Path) -> bool:
    """A layer that is being edited stays open, or its edits would be lost."""
    file = source_of(layer)[0]
    return file is not None and file.is_relative_to(path) and not layer.isEditable()


def _set_source(layer: core.QgsMapLayer, source: str) -> None:
    """The layer keeps its id, its place in the project and its style."""
    layer.setDataSource(source, layer.name(), layer.providerType(), core.QgsDataProvider.ProviderOptions())
    layer.triggerRepaint()


RELEASER = _Releaser()
