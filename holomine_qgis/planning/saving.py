"""Writing the plan that the panel shows, and its brief, with the toolbox's own algorithms."""

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QPushButton

from ...holomine_engine.files.layer_paths import layer_path
from ...holomine_engine.language import tr
from ..project_layers import add_group, named_layer, refresh
from ..tasks import Tasks
from .scenarios import Scenario

SHOWN_LAYERS = ("clusters", "routes", "left_out")


def _layer_of(wkt: str, title: str, crs: core.QgsCoordinateReferenceSystem) -> core.QgsVectorLayer:
    layer = core.QgsVectorLayer("MultiPolygon", title, "memory")
    layer.setCrs(crs)
    feature = core.QgsFeature()
    feature.setGeometry(core.QgsGeometry.collectGeometry([core.QgsGeometry.fromWkt(wkt)]))
    layer.dataProvider().addFeature(feature)
    return layer


class Saver:
    """Runs in the background, and tells the user in QGIS's message bar."""

    def __init__(self, iface: Any) -> None:
        self.tasks = Tasks()
        self._bar = iface.messageBar()
        self._marks: dict[str, list[core.QgsVectorLayer]] = {}  # They must outlive the task.

    def save(
        self,
        path: Path,
        scenario: Scenario,
        crs: core.QgsCoordinateReferenceSystem,
        layers: dict[str, Any],
        population: Any,
    ) -> None:
        """`layers` are plan_clearance's inputs, and `population` is a layer for the brief, or None."""
        shapes = {"INCLUDE": scenario.required, "EXCLUDE": scenario.excluded}
        self._marks = {name: [_layer_of(wkt, name.lower(), crs)] for name, wkt in shapes.items() if wkt}
        terms = {name.upper(): value for name, value in scenario.terms.items()}
        parameters = layers | terms | self._marks | {"OUTPUT": str(path)}
        self.tasks.start("plan_clearance", parameters, lambda _: self._planned(path, population), self.refuse)

    def _planned(self, path: Path, population: Any) -> None:
        shown = refresh(path, core.QgsProject.instance())
        if layers := [named_layer(path, name) for name in SHOWN_LAYERS if name not in shown]:
            # Unticked, as the panel goes on drawing the plan that it shows.
            add_group(path.stem, layers).setItemVisibilityChecked(False)
        brief = path.with_name(f"{path.stem}_brief.html")
        parameters = {"INPUT": layer_path(path, "clusters"), "POPULATION": population, "OUTPUT": str(brief)}
        self.tasks.start("write_brief", parameters, lambda _: self._written(path, brief), self.refuse)

    def _written(self, path: Path, brief: Path) -> None:
        message = self._bar.createMessage(
            "HoloMine", tr("Saved {file}, with its brief as a web page and a PDF.", file=path.name)
        )
        button = QPushButton(tr("Open the brief"))
        button.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(brief))))
        message.layout().addWidget(button)
        self._bar.pushWidget(message, Qgis.MessageLevel.Success, 0)

    def refuse(self, cause: str) -> None:
        """Say why nothing was saved."""
        self._bar.pushCritical("HoloMine", cause)
