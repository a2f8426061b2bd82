"""The hologram viewer in the QGIS desktop, with real key and mouse events."""

import importlib
import sys
import time
from pathlib import Path

from qgis import core, utils
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QLineEdit

from user import laptop, layer, project, run_dialog, settle, wait

Key, LEFT, PLAIN = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
canvas = utils.iface.mapCanvas()


def open_viewer(raw, folder):
    """Imports the scans from the toolbox, and shows them on a map in another coordinate system than theirs."""
    laptop()
    parameters = {"INPUT": raw, "POSITIONS": f"{raw}/positions.csv", "OUTPUT": f"{folder}/scans"}
    run_dialog("holomine:import_scans", parameters)[0].close()
    viewer = importlib.import_module("holomine.holomine_qgis.hologram_viewer.panel").HologramViewer(utils.iface)
    utils.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, viewer)
    utils.iface.mainWindow().resizeDocks([viewer], [430], Qt.Orientation.Horizontal)
    settle()
    project.setCrs(core.QgsCoordinateReferenceSystem("EPSG:3857"))
    canvas.setExtent(
        canvas.mapSettings().layerExtentToOutputExtent(layer("Scans"), layer("Scans").extent()).buffered(0.3)
    )
    canvas.refresh()
    settle()
    return viewer


def classify(folder):
    run_dialog("holomine:classify_holograms", {"INPUT": f"{folder}/scans", "OUTPUT": f"{folder}/survey.gpkg"})[
        0
    ].close()
    settle()


def click_scan(name, modifier=PLAIN, shown_in="Scans"):
    (feature,) = (each for each in layer(shown_in).getFeatures() if each["source"] == f"{name}.tif")
    centre = canvas.mapSettings().layerToMapCoordinates(layer(shown_in), feature.geometry().centroid().asPoint())
    QTest.mouseClick(
        canvas.viewport(), LEFT, modifier, canvas.getCoordinateTransform().transform(centre).toQPointF().toPoint()
    )
    QApplication.processEvents()


def press(*keys):
    for key in keys:
        QTest.keyClick(utils.iface.mainWindow().windowHandle(), key)


def drag(widget, by):
    start = widget.rect().center()
    QTest.mousePress(widget, LEFT, PLAIN, start)
    QApplication.sendEvent(
        widget, QMouseEvent(QEvent.Type.MouseMove, QPointF(start + by), Qt.MouseButton.NoButton, LEFT, PLAIN)
    )
    QTest.mouseRelease(widget, LEFT, PLAIN, start + by)


def in_file_dialog(button, name):
    """The dialog is answered without being shown, as the runner stops at any that waits."""

    def answer(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(name)
        return True

    QFileDialog.exec, QFileDialog.getOpenFileName = answer, lambda *_: (name, "")
    QTest.mouseClick(button, LEFT)


def names(viewer):
    return [hologram.path.stem for hologram in viewer.board.holograms]


def drapes():
    return [each for each in project.mapLayers().values() if isinstance(each, core.QgsRasterLayer)]


def band(raster, number):
    block = raster.dataProvider().block(number, raster.extent(), raster.width(), raster.height())
    return block.as_numpy(use_masking=False).astype("uint8")


def brightest(raster):
    green = band(raster, 2)
    rows, columns = (green == green.max()).nonzero()
    cell_m = raster.rasterUnitsPerPixelX()
    extent = raster.extent()
    return [extent.xMinimum() + (columns.mean() + 0.5) * cell_m, extent.yMaximum() - (rows.mean() + 0.5) * cell_m]


def filled(viewer):
    """The share of the dock that its pictures cover: as it is docked, and floating tall and wide."""
    shares = []
    for size in (None, (430, 1000), (1200, 400)):
        if size:
            viewer.setFloating(True)
            viewer.resize(*size)
        QTest.qWait(50)
        frames = [view.frame() for view in viewer.board.sheets[0].views]
        shares.append(sum(each.width() * each.height() for each in frames) / (viewer.width() * viewer.height()))
    viewer.resize(430, 500)
    viewer.setFloating(False)
    utils.iface.mainWindow().resizeDocks([viewer], [430], Qt.Orientation.Horizontal)
    settle()
    return shares


def look(raw, folder):
    viewer, seen = open_viewer(raw, folder), {}
    sheet = viewer.board.sheets[0]
    QTest.mouseClick(canvas.viewport(), LEFT, PLAIN, QPoint(3, 3))
    seen["missed"] = viewer.notice.text()
    click_scan("simulated_2")
    seen["first"] = [sheet.caption.text(), sheet.amplitude.title, viewer.board.cursor_px]

    viewer.setFocus()
    before = sheet.amplitude.grab().toImage()
    press(Key.Key_Home, *[Key.Key_Right] * 6)
    seen["slid"] = [sheet.phase.title, sheet.amplitude.grab().toImage() != before]
    QTest.mouseClick(sheet.amplitude, LEFT, PLAIN, sheet.amplitude.at(20.25, 5.25).toPoint())
    seen["clicked"] = viewer.board.cursor_px
    QTest.mouseClick(sheet.along_y, LEFT, PLAIN, sheet.along_y.at(10.25, 15).toPoint())
    press(Key.Key_Down)
    seen["cut"] = [*viewer.board.cursor_px, viewer.depth.value()]
    before = sheet.volume.grab().toImage()
    drag(sheet.volume, QPoint(40, 10))
    seen["turned"] = sheet.volume.grab().toImage() != before

    viewer.permittivity.setFocus()
    viewer.permittivity.selectAll()
    press(Key.Key_9, Key.Key_Return)
    seen["wetter"] = sheet.caption.text()
    viewer.permittivity.setValue(6)

    for _ in range(2):
        QTest.mouseClick(viewer.echo, LEFT)
        QTest.mouseClick(viewer.drape, LEFT)
    (draped,) = drapes()
    seen["draped"] = [draped.name(), *brightest(draped)]
    viewer.depth.setValue(12)
    QTest.mouseClick(viewer.drape_all, LEFT)
    opacity = band(drapes()[0], 4)
    scanned_m2 = (opacity > 0).mean() * drapes()[0].extent().area()
    seen["neighbours"] = [[each.name() for each in drapes()], brightest(drapes()[0]), int(opacity.min()), scanned_m2]

    classify(folder)
    seen["verdict"] = sheet.caption.text()
    seen["filled"] = filled(viewer)
    project.removeMapLayer(layer("Scans"))
    click_scan("simulated_1", Qt.KeyboardModifier.ShiftModifier, "Coverage")
    seen["compared"] = [names(viewer), [each.amplitude.isVisible() for each in viewer.board.sheets]]
    in_file_dialog(viewer.save, f"{folder}/picture")
    (broken := Path(folder, "<b>broken.tif")).write_text("not a raster")
    in_file_dialog(viewer.open, str(broken))
    seen["broken"] = [viewer.notice.text(), viewer.notice.textFormat() == Qt.TextFormat.PlainText, names(viewer)]
    seen["sizes"] = [utils.iface.mainWindow().width(), utils.iface.mainWindow().height(), canvas.width()]

    items = len(canvas.scene().items())
    viewer.shut()
    project.clear()
    seen["shut"] = [
        canvas.mapTool() and type(canvas.mapTool()).__name__,
        items - len(canvas.scene().items()),
        names(viewer),
    ]
    seen["heavy"] = sorted({"scipy", "rasterio", "onnxruntime", "cv2", "OpenGL"} & sys.modules.keys())
    return seen


def timings(raw, folder, first):
    """Milliseconds for each action, with its redrawing."""
    viewer = open_viewer(raw, folder)
    click_scan(first)
    volume = viewer.board.sheets[0].volume
    actions = {
        "Move the slider": lambda step: viewer.depth.setValue(step),
        "Turn the 3D view": lambda step: drag(volume, QPoint(5, 0)),
        "Change permittivity": lambda step: viewer.permittivity.setValue(1 + step / 2),
        "Click a footprint": lambda step: click_scan(first),
    }
    taken = {}
    for name, act in actions.items():
        start = time.perf_counter()
        for step in range(20):
            act(step)
            viewer.board.repaint()
        taken[name] = 1000 * (time.perf_counter() - start) / 20
    return taken


def screenshot(raw, folder, first, permittivity, picture, second=None, page=0):
    viewer = open_viewer(raw, folder)
    classify(folder)
    viewer.permittivity.setValue(permittivity)
    click_scan(first)
    if second:
        click_scan(second, Qt.KeyboardModifier.ShiftModifier)
        viewer.pages.setCurrentIndex(page)
    QTest.mouseClick(viewer.drape_all, LEFT)
    utils.iface.messageBar().clearWidgets()
    settle()
    wait(lambda: not canvas.isDrawing())
    utils.iface.mainWindow().grab().save(picture)
