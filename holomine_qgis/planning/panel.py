"""The planning panel: move the budget, mark land, and see the plan follow on the map."""

from dataclasses import asdict, replace
from html import escape
from pathlib import Path
from typing import Any

from qgis import core, gui
from qgis.core import Qgis
from qgis.PyQt import QtWidgets

from ...holomine_engine.jobs import JOBS
from ...holomine_engine.language import tr
from ...processing_algorithms.layer_files import raster_file
from ..project_layers import source_of
from .engine_link import EngineLink, Reply
from .on_map import COMPARED, PLANNED, Drawing, LandPicker
from .pages import ClusterPage, ScenarioPage, totals_in_words, unit_of
from .saving import Saver
from .scenarios import Scenario, keep_scenarios, kept_scenarios
from .terms_form import TermsForm, row_of


def _layer_box(filters: Any, none: str) -> gui.QgsMapLayerComboBox:
    box = gui.QgsMapLayerComboBox()
    box.setFilters(filters)
    box.setAllowEmptyLayer(True, none)
    box.setCurrentIndex(0)
    box.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)
    return box


def _is_risk_map(layer: core.QgsMapLayer) -> bool:
    # English: a band's stored name.
    return isinstance(layer, core.QgsRasterLayer) and "unlike the training data" in layer.bandName(3)


class PlanningPanel(gui.QgsDockWidget):
    """The engine holds the land and makes every plan. The panel holds the planner's choices."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Plan priorities"))
        self.setObjectName("HoloMinePlanning")
        self._canvas = iface.mapCanvas()
        self._marks = Scenario({})
        self._opened: list[tuple[str, float]] = []  # The files that the engine read, and when each was last changed.
        self.link = EngineLink(self)
        self.drawing = Drawing(self._canvas)
        self.saver = Saver(iface)
        self._picker = LandPicker(self._canvas)
        self._build()
        self._connect()

    def _build(self) -> None:
        self.risk = _layer_box(Qgis.LayerFilter.RasterLayer, tr("Choose a map"))
        self.weight = _layer_box(Qgis.LayerFilter.RasterLayer, tr("Nothing"))
        self.weight.setToolTip(tr("A raster of people or land use, which multiplies each cell's risk."))
        self.population = _layer_box(Qgis.LayerFilter.All, tr("Not counted"))
        self.population.setToolTip(tr("A population layer, for the people near each cluster in the brief."))
        self.form = TermsForm()
        self.status = QtWidgets.QLabel(wordWrap=True)
        titles = {"why": tr("Ask why"), "require": tr("Require"), "exclude": tr("Exclude")}
        self.tools = {name: QtWidgets.QPushButton(title, checkable=True) for name, title in titles.items()}
        for name in ("require", "exclude"):
            self.tools[name].setToolTip(tr("Click a cell, or drag a box. Do the same again to undo it."))
        self.unmark = QtWidgets.QPushButton(tr("Remove marks"))
        self.clusters = ClusterPage()
        self.scenarios = ScenarioPage()
        self.tabs = QtWidgets.QTabWidget()
        self.tabs.addTab(self.clusters, tr("Clusters"))
        self.tabs.addTab(self.scenarios, tr("Scenarios"))
        self.save = QtWidgets.QPushButton(tr("Save plan and brief…"), enabled=False)
        self.setWidget(QtWidgets.QWidget())
        layout = QtWidgets.QVBoxLayout(self.widget())
        layout.setContentsMargins(4, 2, 4, 2)
        layout.setSpacing(4)
        maps = row_of(tr("Risk"), self.risk, tr("weighted by"), self.weight)
        for widget in (maps, self.form, self.status, row_of(*self.tools.values(), self.unmark)):
            layout.addWidget(widget)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(row_of(tr("People"), self.population, self.save))

    def _connect(self) -> None:
        self.openedStateChanged.connect(self._opened_or_closed)
        self.link.failed.connect(self._refuse)
        self.risk.layerChanged.connect(self._new_map)
        self.weight.layerChanged.connect(self._open)
        self.form.changed.connect(self._plan)
        for name, button in self.tools.items():
            button.clicked.connect(lambda is_down, name=name: self._use_tool(name if is_down else None))
        self._picker.picked.connect(self._picked)
        self._picker.deactivated.connect(lambda: self._press(None))
        self.unmark.clicked.connect(lambda: self._set_marks(Scenario({})))
        self.clusters.chosen.connect(self._show_cluster)
        self.tabs.currentChanged.connect(self._compare)
        self.scenarios.keep.clicked.connect(self._keep)
        self.scenarios.open.clicked.connect(self._open_scenario)
        self.scenarios.delete.clicked.connect(self._delete_scenario)
        for box in (self.scenarios.first, self.scenarios.second):
            box.activated.connect(self._compare)
        self.save.clicked.connect(self._ask_where_to_save)

    @property
    def scenario(self) -> Scenario:
        """The planner's present choices."""
        return replace(self._marks, terms=self.form.terms())

    def save_to(self, path: Path) -> None:
        """Write the plan that is shown, and its brief beside it."""
        layers = {"INPUT": self.risk.currentLayer(), "WEIGHT": self.weight.currentLayer()}
        self.saver.save(path, self.scenario, self.drawing.crs, layers, self.population.currentLayer())

    def shut(self) -> None:
        """Called when the plugin is unloaded."""
        for sender in (self, self.risk, self.weight):
            sender.blockSignals(True)
        self.link.stop()
        self.saver.tasks.finish()
        self._picker.shut()
        self.drawing.shut()

    def _opened_or_closed(self, is_open: bool) -> None:
        if not is_open:
            self._use_tool(None)
        elif not self.risk.currentLayer():
            layers = core.QgsProject.instance().layerTreeRoot().layerOrder()
            self.risk.blockSignals(True)
            self.risk.setLayer(next(filter(_is_risk_map, layers), None))
            self.risk.blockSignals(False)
        self._open()

    def _new_map(self) -> None:
        self._marks = Scenario({})
        self._open()

    def _files(self) -> list[tuple[str, float]]:
        paths = (source_of(layer)[0] for layer in (self.risk.currentLayer(), self.weight.currentLayer()) if layer)
        return [(str(path), path.stat().st_mtime) for path in paths if path and path.exists()]

    def _open(self) -> None:
        """Start the engine on the chosen maps. A closed panel keeps no engine and draws nothing."""
        self.link.stop()
        self._opened = self._files()
        self._refuse(tr("Choose a risk map. HoloMine > Map risk and plan makes one."), is_fault=False)
        self.drawing.clear()
        self.scenarios.list_names(list(self._kept()))
        if self.isHidden() or not self.risk.currentLayer():
            return
        risk, weight, _ = JOBS["explore-plans"].parameters
        layers = {risk: self.risk.currentLayer(), weight: self.weight.currentLayer()}
        try:
            self.link.start(
                {each.name: raster_file(layer, each) for each, layer in layers.items() if layer}, self._ready
            )
            self.status.setText(tr("Reading the risk map…"))
        except core.QgsProcessingException as error:
            self._refuse(str(error))

    def _ready(self, facts: Reply) -> None:
        self.drawing.crs = core.QgsCoordinateReferenceSystem.fromWkt(facts["crs"])
        self.form.fit_to(facts)
        self._set_marks(self._marks)
        if not any(button.isChecked() for button in self.tools.values()):
            self._use_tool("why")

    def _reopened(self) -> bool:
        """Start again if the risk was predicted again, as the plan that is shown is then out of date."""
        if is_stale := self._files() != self._opened:
            self._open()
        return is_stale

    def _plan(self) -> None:
        if self._reopened():
            return
        self.save.setEnabled(False)
        self.tabs.setCurrentWidget(self.clusters)
        self.link.ask({"ask": "plan", "scenario": asdict(self.scenario)}, self._show_plan)

    def _show_plan(self, reply: Reply) -> None:
        if "refusal" in reply:
            self._refuse(reply["refusal"])
            return
        for work in ("survey", "clearance"):
            self.drawing.draw(work, *(row["shape"] for row in reply["clusters"] if row["work"] == work))
        self.drawing.draw("left_out", reply["left_out"])
        self.drawing.draw("chosen")
        self.clusters.show_clusters(reply["clusters"], unit_of(reply["totals"]))
        self.status.setText("<br>".join([totals_in_words(reply["totals"]), *map(escape, reply["warnings"])]))
        self.save.setEnabled(True)

    def _refuse(self, cause: str, is_fault: bool = True) -> None:
        """An earlier plan must not stay on the map as if it were the answer."""
        for kind in ("survey", "clearance", "left_out", "chosen"):
            self.drawing.draw(kind)
        self.clusters.show_clusters([], "")
        text = escape(cause.replace("km2", "km²"))
        self.status.setText(f"<b>{tr('No plan.')}</b> {text}" if is_fault else f"<span>{text}</span>")
        self.save.setEnabled(False)

    def _press(self, tool: str | None) -> None:
        for name, button in self.tools.items():
            button.setChecked(name == tool)

    def _use_tool(self, tool: str | None) -> None:
        (self._canvas.setMapTool if tool else self._canvas.unsetMapTool)(self._picker)
        self._press(tool)

    def _picked(self, on_map: core.QgsGeometry) -> None:
        if self._reopened():
            return
        try:
            shape = self.drawing.from_map(on_map)
        except core.QgsCsException:  # That place has no coordinates in the risk map's system.
            return
        if self.tools["why"].isChecked():
            point = shape.centroid().asPoint()
            self.link.ask(
                {"ask": "why", "scenario": asdict(self.scenario), "at": [point.x(), point.y()]}, self._explain
            )
            return
        as_required = self.tools["require"].isChecked()

        def mark(reply: Reply) -> None:
            if reply["shape"]:
                self._set_marks(self._marks.marked(reply["shape"], as_required))

        self.link.ask({"ask": "cells", "shape": shape.asWkt()}, mark)

    def _set_marks(self, marks: Scenario) -> None:
        self._marks = marks
        self.drawing.draw("required", marks.required)
        self.drawing.draw("excluded", marks.excluded)
        self.unmark.setEnabled(bool(marks.required or marks.excluded))
        self._plan()

    def _explain(self, reply: Reply) -> None:
        self.tabs.setCurrentWidget(self.clusters)
        self.drawing.draw("chosen", reply.get("shape"))
        self.clusters.explain(reply.get("lines") or [reply["refusal"]])

    def _show_cluster(self, cluster: dict[str, Any]) -> None:
        self._explain(
            {"shape": cluster["shape"], "lines": [tr("Cluster {rank}", rank=cluster["rank"]), cluster["why"]]}
        )
        self.drawing.bring_into_view("chosen")

    def _kept(self) -> dict[str, Scenario]:
        layer = self.risk.currentLayer()
        return kept_scenarios(layer.id()) if layer else {}

    def _store(self, scenarios: dict[str, Scenario]) -> None:
        if layer := self.risk.currentLayer():
            keep_scenarios(layer.id(), scenarios)
            self.scenarios.list_names(list(scenarios))
            self._compare()

    def _keep(self) -> None:
        """A name that is taken gets a number, so that no kept scenario is lost."""
        kept = self._kept()
        name = wanted = self.scenarios.name.text().strip() or tr("Scenario")
        for number in range(2, len(kept) + 2):
            name = f"{wanted} {number}" if name in kept else name
        self.scenarios.name.clear()
        self._store(kept | {name: self.scenario})

    def _open_scenario(self) -> None:
        scenario = self._kept()[self.scenarios.first.currentText()]
        self.form.set_terms(scenario.terms)
        self._set_marks(scenario)

    def _delete_scenario(self) -> None:
        self._store({name: own for name, own in self._kept().items() if name != self.scenarios.first.currentText()})

    def _compare(self) -> None:
        names = [box.currentText() for box in (self.scenarios.first, self.scenarios.second)]
        self.drawing.show_only(PLANNED)
        self.scenarios.comparison.clear()
        if self.tabs.currentWidget() is self.scenarios and names[0] != names[1]:
            kept = self._kept()
            self.link.ask(
                {"ask": "compare", "scenarios": [asdict(kept[name]) for name in names]}, self._show_comparison
            )

    def _show_comparison(self, reply: Reply) -> None:
        if "refusal" in reply:
            self.scenarios.comparison.setPlainText(reply["refusal"])
        elif self.tabs.currentWidget() is self.scenarios:
            for kind, shape in reply["shapes"].items():
                self.drawing.draw(kind, shape)
            self.drawing.show_only(COMPARED)
            self.scenarios.show_comparison(reply["totals"], reply["areas_km2"])

    def _ask_where_to_save(self) -> None:
        if self._reopened():
            self.saver.refuse(tr("Not saved, as the risk map has changed. Look at the new plan, and then save it."))
            return
        risk = Path(self._opened[0][0])
        offered = str(risk.with_name(f"{risk.stem}-plan.gpkg"))
        name, _ = QtWidgets.QFileDialog.getSaveFileName(self, tr("Save the plan"), offered, "GeoPackage (*.gpkg)")
        if name:
            self.save_to(Path(name if name.lower().endswith(".gpkg") else f"{name}.gpkg"))
