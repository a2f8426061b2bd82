"""Picking control points in the QGIS desktop, with real mouse events."""

from qgis import core, utils
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtTest import QTest

from user import laptop, menu_item, project, settle, wait

LEFT = Qt.MouseButton.LeftButton


def column(panel, number):
    return [panel.table.item(row, number).text() for row in range(panel.table.rowCount())]


def pick(survey, points):
    """`points` are a photo, a pixel and a place in the survey's zone. The last is a mistake, and is removed again."""
    laptop()
    for name in ("coverage", "contacts"):
        layer = project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername={name}", name))
    settle()
    menu_item("Pick control points").trigger()
    panel = utils.plugins["holomine"].panel("control")
    canvas = utils.iface.mapCanvas()
    canvas.setDestinationCrs(layer.crs())
    tool = canvas.mapTool()
    for source, pixel, place in points:
        panel.photos.setCurrentText(source)
        wait(lambda source=source: panel.shown == source)
        QTest.mouseClick(panel.view.viewport(), LEFT, pos=panel.view.mapFromScene(QPointF(*pixel)))
        canvas.setExtent(core.QgsRectangle(core.QgsPointXY(*place), core.QgsPointXY(*place)).buffered(6))
        QTest.mouseClick(canvas.viewport(), LEFT, pos=canvas.viewport().rect().center())
    seen = {"off": column(panel, 1), "residuals": column(panel, 2), "tool_returned": canvas.mapTool() is tool}
    panel.table.item(0, 3).setText("east")
    seen["typo"] = [panel.hint.text(), column(panel, 1)]
    panel.table.selectRow(len(points) - 1)
    panel.remove.click()
    panel.apply.click()
    wait(panel.apply.isEnabled)
    return seen | {"applied": panel.hint.text(), "after": column(panel, 1)}
