"""One survey, several people and several flights, in the QGIS desktop."""

import time

from holomine.holomine_engine import open_survey
from qgis import core, processing, utils
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication

from review_scenarios import LEFT, Key, current, open_panel, press, saved
from user import layer, loaded, project, run_dialog, settle, wait


def pause(seconds):
    until = time.monotonic() + seconds
    wait(lambda: time.monotonic() > until)


def type_class(panel, name):
    panel.form.classes.setFocus()
    panel.form.classes.lineEdit().selectAll()
    QTest.keyClicks(panel.form.classes, name)


def picture(folder, name):
    if folder:
        settle()
        utils.iface.mainWindow().grab().save(f"{folder}/{name}.png")


def with_a_colleague(survey, pictures=None):
    panel, colleague, seen = open_panel(survey), open_survey(survey), {}
    form, first = panel.form, current(panel)
    colleague.decide(first, "confirmed", "colleague")
    press(Key.Key_3)
    seen["stale"] = [form.message.text(), form.title.text(), current(panel)]
    pause(1.2)
    press(Key.Key_3)
    seen["asked"] = [form.message.text(), form.reason.hasFocus()]
    picture(pictures, "reason")
    press(Key.Key_Escape, Key.Key_Right)

    second = current(panel)
    colleague.decide(second, "confirmed", "colleague")
    wait(lambda: "colleague" in form.title.text(), 20)
    seen["live"] = [form.message.text(), form.progress.text()]
    pause(1.2)
    press(Key.Key_3)
    QTest.keyClicks(QApplication.focusWidget(), "a bottle top")
    press(Key.Key_Return)

    type_class(panel, "TM-62")
    QTest.mouseClick(form.buttons["confirm"], LEFT)
    type_class(panel, "PMN-2")
    QTest.mouseClick(form.buttons["skip"], LEFT)
    next(action for action in form.buttons["field"].menu().actions() if action.text() == "Destroyed").trigger()

    for listing in ("Disputed", "Rejected, high score"):
        form.statuses.setCurrentText(listing)
        form.statuses.activated.emit(0)
        seen[listing] = [current(panel), form.facts.text()]
    picture(pictures, "disputed")
    layer("Contacts").selectByExpression(f"contact_id = '{first}'")
    seen["selected"] = current(panel)
    press(Key.Key_T)
    picture(pictures, "overview")
    return seen | {"overview": form.overview.toPlainText()}


def add_by_eye(survey, pixels, pictures=None):
    panel = open_panel(survey)
    form, browser = panel.form, panel.form.browser
    views = len(form.tiles.tiles)
    wait(lambda: len(form.tiles.tiles) > views, 60)
    seen = {"views": [bool(tile.remark) for tile in form.tiles.tiles], "facts": form.facts.text()}
    picture(pictures, "other-views")
    press(Key.Key_Space)
    wait(lambda: browser.source, 60)
    for name, pixel in zip(("TM-62", "PMN-2", "PMN-2"), pixels, strict=True):
        type_class(panel, name)
        if name == "PMN-2":
            press(Key.Key_Return)
        QTest.mouseClick(browser.view.viewport(), LEFT, pos=browser.view.mapFromScene(QPointF(*pixel)))
        saved(panel)
    picture(pictures, "image")
    return seen


def default_outputs(photos, second_day, project_file):
    """Run the dialog as a hurried user does, with the output left as it is."""
    output = core.QgsProcessingOutputLayerDefinition(core.QgsProcessing.TEMPORARY_OUTPUT, project)
    run_dialog("holomine:detect_photos", {"INPUT": photos, "OUTPUT": output})
    seen = {"unsaved": layer("Contacts").source()}
    project.clear()
    project.write(project_file)
    run_dialog("holomine:detect_photos", {"INPUT": photos, "OUTPUT": output})
    dialog = processing.createAlgorithmDialog("holomine:detect_photos", {"INPUT": second_day})
    seen["offered"] = dialog.createProcessingParameters()["OUTPUT"].sink.staticValue()
    run_dialog("holomine:detect_photos", {"INPUT": second_day, "OUTPUT": output})
    return seen | {
        "saved": layer("Contacts").source(),
        "names": sorted(each.name() for each in loaded().values()),
        "removing": choose_last_flight(),
    }


def choose_last_flight():
    """The flights that the dialog lists, and the one that it would remove before and after the last is chosen."""
    dialog = processing.createAlgorithmDialog("holomine:remove_flight")
    wrapper = dialog.mainWidget().wrappers["FLIGHT"]
    box, before = wrapper.widget, wrapper.value()
    box.setCurrentIndex(box.count() - 1)
    return [[box.itemText(row) for row in range(box.count())], before, dialog.createProcessingParameters()["FLIGHT"]]
