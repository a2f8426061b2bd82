"""Open sample project: the engine makes the data, and this lays it out and saves it as a project."""

import html
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis import core

from ..holomine_engine.files.layer_paths import layer_path
from ..holomine_engine.language import tr
from .project_layers import add_group, title_of
from .tasks import Tasks


def open_sample(iface: Any, tasks: Tasks, opened: Callable[[], None]) -> None:
    """The data are new each time, in a temporary folder, so that trying things out can spoil nothing."""
    if not iface.newProject(True):
        return
    bar = iface.messageBar()
    bar.pushInfo("HoloMine", tr("Making the sample data. It takes about half a minute."))

    def lay_out(results: dict[str, Any]) -> None:
        folder = Path(results["OUTPUT"])
        project = core.QgsProject.instance()
        for part in json.loads((folder / "contents.json").read_text(encoding="utf-8")):
            layers = [_layer(folder, *entry) for entry in part["layers"]]
            group = add_group(tr(part["title"]), layers, on_top=False)
            group.setItemVisibilityChecked(part["shown"])
            for node, (file, name) in zip(group.children(), part["layers"], strict=True):
                node.setExpanded(name == "contacts" or file == "risk.tif")
            group.setExpanded(len(project.layerTreeRoot().children()) == 1)
            if len(project.layerTreeRoot().children()) == 1:
                project.setCrs(layers[0].crs())
        project.write(str(folder / "HoloMine sample.qgz"))  # English: a file's name.
        bar.clearWidgets()
        bar.pushInfo("HoloMine", tr("All of this is made up. Right-click a group and choose Zoom to Group to see it."))
        opened()

    tasks.start(
        "make_sample",
        {"OUTPUT": core.QgsProcessing.TEMPORARY_OUTPUT},
        lay_out,
        lambda cause: bar.pushWarning(tr("The sample was not made"), html.escape(cause)),
    )


def _layer(folder: Path, file: str, name: str) -> core.QgsMapLayer:
    if file.endswith(".tif"):
        return core.QgsRasterLayer(str(folder / file), tr(name))
    return core.QgsVectorLayer(layer_path(folder / file, name), tr(title_of(name)))
