"""The manual's pictures, of the sample project. tools/screenshots.py runs this."""

from pathlib import Path

from qgis import core, processing, utils
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget

from planning_scenarios import open_panel
from review_scenarios import press, sample
from scenarios import drape_from
from user import project, settle

window, canvas, root = utils.iface.mainWindow(), utils.iface.mapCanvas(), project.layerTreeRoot()


def show(*titles, hide=()):
    """Only these groups, with the map on the first."""
    for group in root.children():
        group.setItemVisibilityChecked(group.name() in titles)
        group.setExpanded(group.name() == titles[0])
    nodes, extent = root.findGroup(titles[0]).children(), core.QgsRectangle()
    project.setCrs(nodes[0].layer().crs())
    settle()
    for node in nodes:
        node.setItemVisibilityChecked(node.name() not in hide)
        extent.combineExtentWith(canvas.mapSettings().layerExtentToOutputExtent(node.layer(), node.layer().extent()))
    canvas.setExtent(extent.buffered(0.05 * extent.width()))
    canvas.refresh()


def pictures(folder):
    def save(name, widget=window):
        utils.iface.messageBar().clearWidgets()
        settle()
        widget.grab().save(f"{folder}/{name}.png")

    sample()
    panel, data = utils.plugins["holomine"].panel("review"), Path(project.fileName()).parent
    panel.form.who.setText("Analyst")
    press(
        *[Qt.Key.Key_1] * 3, Qt.Key.Key_2, *[Qt.Key.Key_Right] * 5, Qt.Key.Key_3, Qt.Key.Key_3, *[Qt.Key.Key_Left] * 6
    )
    save("review")
    panel.shut()
    panel.hide()
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    toolbox.show()
    toolbox.searchBox.setText("holomine")
    window.resizeDocks([toolbox], [360], Qt.Orientation.Horizontal)
    show("Drone survey")
    coverage = root.findGroup("Drone survey").children()[1].layer()
    coverage.setName("Photos")
    for feature in list(coverage.getFeatures())[4:7]:
        drape_from("Photos", feature)
    coverage.setName("Coverage")
    save("photos")
    toolbox.hide()
    for name, group, hidden in (
        ("sonar", "Sidescan sonar", ()),
        ("risk", "Risk and priorities", ("Clusters",)),
    ):
        show(group, hide=hidden)
        save(name)
    planning = open_panel()
    show("Risk and priorities", hide=("Clusters", "Events", "Front"))
    planning.clusters.table.selectRow(planning.clusters.table.model().rowCount() - 1)
    save("planning")
    planning.close()
    dialog = processing.createAlgorithmDialog("holomine:train_detector")
    dialog.show()
    dialog.resize(1000, 720)
    save("detectors", dialog)
    return processing.run("holomine:print_task_sheets", {"INPUT": str(data / "pack")})["TASK_SHEETS"]
