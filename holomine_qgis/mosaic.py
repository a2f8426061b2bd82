"""After photos have been searched, making their mosaic in the background and laying it under the survey."""

import html
from pathlib import Path
from typing import Any

from qgis import core

from ..holomine_engine.language import tr
from .project_layers import layers_of, mosaic_path
from .tasks import Tasks

PHOTO_JOBS = ("detect-photos", "locate-boxes")


class Mosaics:
    """One mosaic is made at a time. A survey that grows meanwhile is done again afterwards."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._tasks = Tasks()
        self._waiting: dict[Path, None] = {}

    def survey_shown(self, job: str, survey: str) -> None:
        """A job has written a survey that is on the map."""
        if job in PHOTO_JOBS:
            self._waiting[Path(survey)] = None
            self._start_next()

    def cancel(self) -> None:
        """A mosaic that was stopped goes on from there the next time."""
        self._waiting.clear()
        self._tasks.cancel()

    def _start_next(self) -> None:
        if self._tasks.busy or not self._waiting:
            return
        survey = next(iter(self._waiting))
        del self._waiting[survey]
        out = mosaic_path(survey)
        project = core.QgsProject.instance()
        earlier = [layer.id() for layer in layers_of(out, project)]
        project.removeMapLayers(earlier)  # Windows cannot replace a file that is open.

        def done(results: dict[str, Any]) -> None:
            _add_under(survey, out)
            if results["PHOTOS_MISSING"]:
                self._warn(tr("Some photos are not in the mosaic"), results["SUMMARY"])
            self._start_next()

        def failed(cause: str) -> None:
            if earlier:
                _add_under(survey, out)
            self._warn(tr("No mosaic was made"), cause)
            self._start_next()

        self._tasks.start("mosaic_photos", {"INPUT": str(survey), "OUTPUT": str(out)}, done, failed)

    def _warn(self, title: str, text: str) -> None:
        self._iface.messageBar().pushWarning(title, html.escape(text))


def _add_under(survey: Path, mosaic: Path) -> None:
    """Under all of the survey's layers, so that it hides no contact and no gap, and over the base maps."""
    project = core.QgsProject.instance()
    own = {layer.id() for layer in layers_of(survey, project)}
    nodes = [node for node in project.layerTreeRoot().findLayers() if node.layerId() in own]
    if nodes:
        layer = project.addMapLayer(core.QgsRasterLayer(str(mosaic), f"{survey.stem} · {tr('Mosaic')}"), False)
        group = nodes[-1].parent()
        group.insertLayer(group.children().index(nodes[-1]) + 1, layer).setExpanded(False)
