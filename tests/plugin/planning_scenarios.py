"""The planning panel and the one-step dialog, in the QGIS desktop."""

import time
from pathlib import Path

from qgis import core, processing, utils
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest

from user import laptop, log_of, menu_item, project, settle, wait

canvas = utils.iface.mapCanvas()


def open_panel():
    menu_item("Plan priorities").trigger()
    panel = utils.plugins["holomine"].panel("planning")
    answered(panel)
    return panel


def answered(panel):
    wait(lambda: not panel.link.busy)


def planned_km2(panel):
    return {work: max(panel.drawing.shapes[work].area(), 0) / 1e6 for work in ("survey", "clearance")}


def pixel_of(panel, point):
    to_map = core.QgsCoordinateTransform(panel.drawing.crs, project.crs(), project)
    on_screen = canvas.getCoordinateTransform().transform(to_map.transform(point))
    return QPoint(round(on_screen.x()), round(on_screen.y()))


def click(panel, tool, point):
    if not panel.tools[tool].isChecked():
        panel.tools[tool].click()
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel_of(panel, point))
    answered(panel)


def keep(panel, name):
    panel.tabs.setCurrentWidget(panel.scenarios)
    QTest.keyClicks(panel.scenarios.name, name)
    QTest.keyClick(panel.scenarios.name, Qt.Key.Key_Return)
    answered(panel)


def from_raw_layers(layers, folder):
    """Tick a type in the list, and run. Returns the types that were offered, and the log."""
    own = {name: core.QgsVectorLayer(source, name) for name, source in layers.items()}
    project.addMapLayers(list(own.values()), False)
    parameters = {"INPUT": own["districts"].id(), "HAZARD": [own["finds"].id()], "SURVEYED": [own["surveyed"].id()]}
    parameters |= {"DISTRICTS": own["districts"].id(), "OUTPUT": f"{folder}/first.gpkg"}
    parameters |= {"RISK": f"{folder}/risk.tif", "BRIEF": f"{folder}/first.html"}
    dialog = processing.createAlgorithmDialog("holomine:prioritise_land", parameters)
    dialog.show()
    wrappers = dialog.mainWidget().wrappers
    wrappers["EVENTS"].setParameterValue([own["events"].id(), own["seizures"].id()], dialog.processingContext())
    box = wrappers["SKIP_TYPES"].widget
    offered = [box.itemText(index) for index in range(box.count())]
    box.setCheckedItems(["seizure"])
    dialog.runButton().click()
    wait(lambda: dialog.runButton().isEnabled())
    dialog.close()
    return offered, log_of(dialog)


def plan_and_defend(layers, folder, pictures=None):
    def picture(name):
        if pictures:
            settle()
            utils.iface.messageBar().clearWidgets()
            utils.iface.mainWindow().grab().save(f"{pictures}/{name}.png")

    laptop()
    seen = dict(zip(("offered", "log"), from_raw_layers(layers, folder), strict=True))
    project.layerTreeRoot().findGroup("first").setItemVisibilityChecked(False)
    settle()
    project.setCrs(core.QgsCoordinateReferenceSystem("EPSG:3857"))  # Not the risk map's.
    panel = open_panel()
    canvas.zoomToFullExtent()
    settle()
    panel.form.budget.setValue(10)
    answered(panel)
    seen["ten"] = planned_km2(panel)
    keep(panel, "Ten")

    inside = panel.drawing.shapes["survey"].asGeometryCollection()[0].vertexAt(0)
    corner = core.QgsPointXY(inside.x() + 250, inside.y() - 250)
    click(panel, "why", corner)
    seen["why_in"] = panel.clusters.why.toPlainText()
    picture("planning")
    click(panel, "exclude", corner)
    click(panel, "why", corner)
    seen["why_not"] = panel.clusters.why.toPlainText()
    click(panel, "require", corner)
    seen["required"] = [panel.drawing.shapes[kind].contains(corner) for kind in ("required", "survey", "excluded")]
    click(panel, "require", corner)
    seen["unmarked"] = [panel.scenario.required, panel.scenario.excluded]
    click(panel, "exclude", corner)

    panel.form.unit.setCurrentIndex(2)
    answered(panel)
    seen["no_costs"] = [panel.status.text(), planned_km2(panel), panel.save.isEnabled()]
    panel.form.costs["survey"].setValue(1000)
    panel.form.costs["clearance"].setValue(8000)
    panel.form.compactness.setValue(10)
    for step in range(60, 121, 10):
        panel.form.budget_slider.setValue(step)
    panel.form.budget.setValue(40_000)
    answered(panel)
    seen["money"] = planned_km2(panel)
    shown = panel.drawing.shapes["survey"].buffer(0, 1).combine(panel.drawing.shapes["clearance"].buffer(0, 1))
    picture("money")
    panel.save_to(Path(folder, "saved.gpkg"))
    wait(lambda: not panel.saver.tasks.busy)
    saved = [each.geometry() for each in core.QgsVectorLayer(f"{folder}/saved.gpkg|layername=clusters").getFeatures()]
    seen["saved_differs_m2"] = core.QgsGeometry.unaryUnion(saved).symDifference(shown).area()

    Path(folder, "risk.tif").touch()
    panel.save.click()
    seen["stale"] = [utils.iface.messageBar().currentItem().text(), planned_km2(panel)]
    answered(panel)

    keep(panel, "Money")
    seen["comparison"] = panel.scenarios.comparison.toPlainText()
    seen["compared_km2"] = {kind: panel.drawing.shapes[kind].area() / 1e6 for kind in ("first", "second", "both")}
    picture("compare")
    project.write(f"{folder}/plans.qgs")
    project.clear()
    seen["after_closing"] = planned_km2(panel)
    project.read(f"{folder}/plans.qgs")
    panel.close()
    panel = open_panel()
    panel.scenarios.open.click()
    answered(panel)
    seen["reopened"] = planned_km2(panel)
    utils.unloadPlugin("holomine")
    return seen


def answer_times(risk, budgets):
    """The seconds from setting each budget until its plan is on the screen."""
    laptop()
    utils.iface.addRasterLayer(risk, "Risk")
    panel = open_panel()
    settle()
    seconds = []
    for budget in budgets:
        started = time.perf_counter()
        panel.form.budget.setValue(budget)
        answered(panel)
        canvas.viewport().repaint()
        seconds.append(time.perf_counter() - started)
        assert sum(planned_km2(panel).values()) > 0.95 * budget
    return seconds
