"""The manual's pictures: of the tutorial, step by step, and of the sample project. tools/screenshots.py runs this."""

from pathlib import Path

from qgis import core, processing, utils
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QToolBar

from hologram_scenarios import screenshot
from planning_scenarios import open_panel
from review_scenarios import press, sample
from user import laptop, layer, log_of, menu_item, project, run_dialog, settle, wait

window, canvas, root = utils.iface.mainWindow(), utils.iface.mapCanvas(), project.layerTreeRoot()
TOOLBARS = ("mFileToolBar", "mMapNavToolBar", "mAttributesToolBar", "HoloMineToolbar")


def tidy():
    """One row of toolbars leaves more room for the map."""
    laptop()
    for bar in window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        window.removeToolBarBreak(bar)
        bar.setVisible(bar.objectName() in TOOLBARS)


def save(path, widget=window):
    utils.iface.messageBar().clearWidgets()
    settle()
    widget.grab().save(path)


def zoom_to(layers):
    extent = core.QgsRectangle()
    settle()
    for each in layers:
        extent.combineExtentWith(canvas.mapSettings().layerExtentToOutputExtent(each, each.extent()))
    canvas.setExtent(extent.buffered(0.03 * extent.width()))
    canvas.refresh()


def show(title, hide=()):
    """Only this group, with the map on it."""
    for group in root.children():
        group.setItemVisibilityChecked(group.name() == title)
        group.setExpanded(group.name() == title)
    nodes = root.findGroup(title).children()
    project.setCrs(nodes[0].layer().crs())
    for node in nodes:
        node.setItemVisibilityChecked(node.name() not in hide)
    zoom_to([node.layer() for node in nodes])


def tutorial(folder, work):
    """Only what docs/tutorial.md says to type is given. Returns the file of the task sheets."""

    def run(name, **values):
        dialog, _ = run_dialog(f"holomine:{name}", values)
        assert dialog.wasExecuted(), log_of(dialog)
        dialog.close()

    tidy()
    run("make_sample", ONLY_PHOTOS=True, OUTPUT=work)
    run("detect_photos", INPUT=f"{work}/photos", BOUNDARY=f"{work}/task.geojson", OUTPUT=f"{work}/survey.gpkg")
    wait(lambda: any(each.name().endswith("Mosaic") for each in project.mapLayers().values()))
    zoom_to([layer("Mosaic")])
    save(f"{folder}/photos.png")

    menu_item("Review contacts").trigger()
    panel = utils.plugins["holomine"].panel("review")
    window.activateWindow()
    wait(lambda: panel.form.hasFocus() and panel.session, 20)
    panel.form.who.setText("Analyst")
    press(*[Qt.Key.Key_1] * 5)
    save(f"{folder}/review.png")
    press(*[Qt.Key.Key_1] * 3, Qt.Key.Key_2)
    for _ in range(layer("Contacts").featureCount() - 9):
        press(Qt.Key.Key_3)
    panel.close()

    rules = {"CONTROL_POINTS": f"{work}/gate.csv", "STAND_OFF": 25}
    run("draft_hazard_areas", **rules, OUTPUT=f"{work}/areas.gpkg")
    run("export_field_pack", **rules, TITLE="Tutorial", OUTPUT=f"{work}/pack")
    # Its dialog shows a progress box, at which the runner would stop.
    printing = processing.createAlgorithmDialog("holomine:print_task_sheets").createProcessingParameters()
    return processing.run("holomine:print_task_sheets", printing)["TASK_SHEETS"]


def holograms(folder, raw):
    tidy()
    screenshot(raw, str(Path(raw).parent), "simulated_2", permittivity=6, picture=f"{folder}/holograms.png")


def sample_project(folder):
    sample()
    tidy()
    utils.plugins["holomine"].panel("review").close()
    show("Sidescan sonar")
    save(f"{folder}/sonar.png")
    show("Risk and priorities", hide=("Clusters",))
    save(f"{folder}/risk.png")
    planning = open_panel()
    show("Risk and priorities", hide=("Clusters", "Events", "Front"))
    planning.clusters.table.selectRow(planning.clusters.table.model().rowCount() - 1)
    save(f"{folder}/planning.png")
    planning.close()
    dialog = processing.createAlgorithmDialog("holomine:train_detector")
    dialog.show()
    dialog.resize(1000, 720)
    save(f"{folder}/detectors.png", dialog)
