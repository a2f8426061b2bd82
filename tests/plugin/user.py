"""What every scenario does in the QGIS desktop: waiting, and using the menu and the dialogs."""

import time

from qgis import core, processing, utils
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QProgressBar, QTextEdit

project = core.QgsProject.instance()


def wait(done, limit_s=300):
    deadline = time.monotonic() + limit_s
    while not done():
        assert time.monotonic() < deadline, "QGIS did not get there in time"
        QApplication.processEvents()
        time.sleep(0.01)


def settle():
    settled = time.monotonic() + 0.6
    wait(lambda: time.monotonic() > settled and not utils.iface.mapCanvas().isDrawing())


def laptop():
    """A window of a small laptop's size, with the keyboard's focus."""
    window = utils.iface.mainWindow()
    window.findChild(QDockWidget, "Browser").hide()
    window.resize(1366, 768)
    window.activateWindow()
    wait(window.isActiveWindow, 20)


def menu_item(title):
    (menu,) = (action.menu() for action in utils.iface.mainWindow().menuBar().actions() if action.text() == "Holo&Mine")
    (item,) = (action for action in menu.actions() if action.text() == title)
    return item


def layer(name):
    """By its name, or by the part of that which follows its file's name."""
    (found,) = (each for each in project.mapLayers().values() if each.name().rpartition(" · ")[2] == name)
    return found


def loaded():
    """The project's layers by id, without the mosaic, which arrives some time after detection."""
    return {key: each for key, each in project.mapLayers().items() if not each.name().endswith("Mosaic")}


def run_dialog(algorithm, parameters, meanwhile=lambda dialog, bar: None):
    """Fill in the toolbox's dialog and press Run. Returns the dialog and the values that its bar showed."""
    dialog = processing.createAlgorithmDialog(algorithm, parameters)
    dialog.show()
    bar, shown = dialog.findChild(QProgressBar, "progressBar"), []
    bar.valueChanged.connect(shown.append)
    dialog.runButton().click()
    meanwhile(dialog, bar)
    wait(lambda: dialog.runButton().isEnabled())
    return dialog, shown


def log_of(dialog):
    return dialog.findChild(QTextEdit, "txtLog").toPlainText()
