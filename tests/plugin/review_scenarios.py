"""Reviewing in the QGIS desktop, with real key and mouse events."""

import os
import signal
import threading
import time
from collections import defaultdict
from pathlib import Path

from qgis import core, utils
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt, QUrl
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QTextBrowser

from user import laptop, layer, menu_item, project, settle, wait

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


def open_panel(survey):
    laptop()
    for name in ("coverage", "contacts"):
        project.addMapLayer(core.QgsVectorLayer(f"{survey}|layername={name}", name.capitalize()))
    settle()
    menu_item("Review contacts").trigger()
    panel = utils.plugins["holomine"].panel("review")
    wait(lambda: panel.form.hasFocus() and panel.session, 20)
    panel.form.who.setText("Аналітик")
    return panel


def press(*keys, modifier=Qt.KeyboardModifier.NoModifier):
    """Through the window, so that focus and QGIS's own shortcuts have their say."""
    for key in keys:
        QTest.keyClick(utils.iface.mainWindow().windowHandle(), key, modifier)


def current(panel):
    return panel.session.contact and panel.session.contact["contact_id"]


def click_tile(panel, index):
    QTest.mouseClick(panel.form.tiles, LEFT, pos=panel.form.tiles.frames()[index].center().toPoint())


def own_views(panel):
    return sum(not tile.remark for tile in panel.form.tiles.tiles)


def saved(panel):
    wait(lambda: panel.form.message.text() != "Saving…", 60)
    return panel.form.message.text()


def keys(survey, note):
    panel, seen = open_panel(survey), {"order": [], "centres": []}
    for key in (Key.Key_1, Key.Key_2, Key.Key_3, Key.Key_Right):
        seen["order"].append(current(panel))
        centre = utils.iface.mapCanvas().center()
        seen["centres"].append([centre.x(), centre.y()])
        press(key)
    seen["unplaced"] = panel.form.facts.text()
    QApplication.sendEvent(
        panel.form, QKeyEvent(QEvent.Type.KeyPress, Key.Key_3, Qt.KeyboardModifier.NoModifier, "3", True)
    )
    press(Key.Key_4, Key.Key_N)
    QTest.keyClicks(QApplication.focusWidget(), note)
    press(Key.Key_Return, Key.Key_1)
    seen["skipped"] = current(panel)
    press(Key.Key_3)
    press(Key.Key_Z, modifier=Qt.KeyboardModifier.ControlModifier)
    seen["undone"], seen["progress"] = current(panel), panel.form.progress.text()
    press(Key.Key_S)
    settle()
    seen["on_map"] = [feature["status"] for feature in layer("Contacts").getFeatures()]
    return seen | {"snapping": project.snappingConfig().enabled(), "refusal": panel.form.message.text()}


def group(survey):
    panel = open_panel(survey)
    press(Key.Key_G)
    shown, hint = [tile.caption for tile in panel.form.tiles.tiles], panel.form.message.text()
    click_tile(panel, 2)
    press(Key.Key_3)
    return {"shown": shown, "hint": hint, "next": [tile.caption for tile in panel.form.tiles.tiles]}


def edit(survey, pixel):
    panel, seen = open_panel(survey), {}
    first, views = current(panel), own_views(panel)
    click_tile(panel, 1)
    press(Key.Key_S)
    seen["split"] = [saved(panel), own_views(panel)]
    press(Key.Key_M)
    click_tile(panel, 0)
    seen["merge"] = [saved(panel), own_views(panel)]
    press(Key.Key_Space)
    browser = panel.form.browser
    wait(lambda: browser.source, 60)
    seen["source"] = browser.source
    press(Key.Key_PageDown)
    wait(lambda: browser.source, 60)
    if browser.source == seen["source"]:
        press(Key.Key_PageUp)
        wait(lambda: browser.source, 60)
    seen["turned_to"] = browser.source
    view = browser.view
    view.scale(6, 6)
    view.centerOn(QPointF(*pixel))
    spot = view.mapFromScene(QPointF(*pixel))
    QTest.mouseClick(view.viewport(), LEFT, pos=spot)
    seen["add"] = saved(panel)
    shift = Qt.KeyboardModifier.ShiftModifier
    QTest.mousePress(view.viewport(), LEFT, shift, spot + QPoint(60, 60))
    QTest.mouseRelease(view.viewport(), LEFT, shift, spot + QPoint(120, 90))
    seen["drag"], seen["zoom"] = saved(panel), view.transform().m11()
    settle()
    return seen | {"first": first, "views": views, "on_map": layer("Contacts").featureCount()}


def killed(survey, log, after_s):
    """Decide as fast as the panel allows, noting each decision that it has shown as made, until the process dies."""
    panel = open_panel(survey)
    threading.Timer(after_s, os.kill, (os.getpid(), signal.SIGKILL)).start()
    with Path(log).open("a", buffering=1) as noted:
        while name := current(panel):
            press(Key.Key_3)
            if current(panel) != name:
                print(name, file=noted)


def resume(survey):
    panel = open_panel(survey)
    return [current(panel), layer("Contacts").featureCount()]


def timings(survey, presses):
    """For each action, pairs of seconds by the clock and of the window's own CPU time.

    A key that comes while the window is busy has to wait, so the longest busy spell of each pause is timed too.
    """
    spans = defaultdict(list)

    def timed(action, *arguments):
        started = time.perf_counter(), time.thread_time()
        action(*arguments)
        QApplication.processEvents()
        return time.perf_counter() - started[0], time.thread_time() - started[1]

    def key(name, pressed):
        spans[name].append(timed(press, pressed))
        if len(spans[name]) % 10 == 0:
            spells = []
            resumed = time.monotonic() + 0.7
            wait(lambda: spells.append(timed(lambda: None)) or time.monotonic() > resumed)
            spans["busy in a pause"].append(max(spells, key=lambda spell: spell[1]))

    spans["open"].append(timed(open_panel, survey))
    for _ in range(presses):
        key("decide", Key.Key_3)
    for _ in range(presses // 5):
        key("skip", Key.Key_Right)
    for _ in range(presses // 10):
        key("undo", Key.Key_Backspace)
        key("group", Key.Key_G)
        key("decide group", Key.Key_3)
        press(Key.Key_Escape)
    return spans


def sample():
    laptop()
    menu_item("Open sample project").trigger()
    wait(lambda: project.fileName())
    panel = utils.plugins["holomine"].panel("review")
    wait(lambda: panel.session, 20)
    tree = {
        group.name(): [node.layer().isValid() for node in group.children()]
        for group in project.layerTreeRoot().children()
    }
    return {
        "tree": tree,
        "contact": current(panel),
        "across_m": utils.iface.mapCanvas().extent().width(),
        "size": [utils.iface.mainWindow().width(), utils.iface.mainWindow().height()],
    }


def help_pages():
    menu_item("Help").trigger()
    pages = utils.iface.mainWindow().findChild(QTextBrowser, "HoloMineManual")
    first = pages.toPlainText()
    pages.setSource(QUrl("docs/review.md"))
    return [first, pages.toPlainText()]


def learning(survey, leaves, picture):
    """Reject each of the `leaves` and confirm the rest, as they come."""
    panel = open_panel(survey)
    seen = {"order": [], "outlook": [panel.form.likely_left.isVisible()]}
    for count in range(1, 15):
        seen["order"].append(current(panel))
        press(Key.Key_3 if current(panel) in leaves else Key.Key_1)
        if count in (6, 14):
            QTest.qWait(1000)
    seen["outlook"].append(panel.form.likely_left.text())
    panel.grab().save(picture)
    return seen
