"""A drone team's day in the QGIS desktop, from the flight plan to the report, with real key and mouse events."""

import time
from pathlib import Path

from qgis import core, processing, utils
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtTest import QTest

from user import laptop, layer, log_of, menu_item, project, run_dialog, settle, wait

Key = Qt.Key


def run(algorithm, **parameters):
    dialog, _ = run_dialog(f"holomine:{algorithm}", parameters)
    results = dialog.results()
    assert results, log_of(dialog)
    dialog.close()
    return results


def look(window):
    """Wait for a screen, and then as long as a person must look. False when none is left."""
    wait(lambda: window.shown_at or (window.search and not window.search.screens) or window.alarm.isVisible())
    assert not window.alarm.isVisible(), window.alarm.text()
    wait(lambda: not window.shown_at or time.monotonic() > window.shown_at + 0.5)
    return bool(window.shown_at)


def inspected(survey):
    return core.QgsVectorLayer(f"{survey}|layername=inspected_ground").featureCount()


def stored_m2(survey):
    rows = core.QgsVectorLayer(f"{survey}|layername=inspected_ground").getFeatures()
    return sum(row["new_m2"] for row in rows)


def search_by_eye(survey, screens, shoot):
    menu_item("Search by eye").trigger()
    window = utils.plugins["holomine"].eye_search
    wait(window.isActiveWindow, 20)
    window.bar.name.setText("Аналітик")

    def press(key):
        QTest.keyClick(window.windowHandle(), key)

    look(window)
    screen = window.search.screen
    seen = {"full_screen": window.isFullScreen(), "scale": window.view.transform().m11()}
    seen["corner"] = [window.view.mapToScene(0, 0).x() - screen.left, window.view.mapToScene(0, 0).y() - screen.top]
    middle = core.QgsGeometry.fromWkt(screen.pixels).pointOnSurface().asPoint()
    click = window.view.mapFromScene(QPointF(middle.x(), middle.y()))
    QTest.mouseClick(window.view.viewport(), Qt.MouseButton.LeftButton, pos=click)
    wait(lambda: window.bar.message.text() != "Saving…")
    seen |= {"added": window.bar.message.text(), "clicked": [screen.source, middle.x(), middle.y()]}
    shoot(window, "eye")
    press(Key.Key_Space)
    press(Key.Key_Space)  # Too soon for anyone to have looked.
    seen["after_two_keys"] = inspected(survey)
    look(window)
    press(Key.Key_Right)
    look(window)
    press(Key.Key_Space)
    seen["after_a_skip"] = inspected(survey)
    press(Key.Key_Backspace)
    seen["after_undo"] = [inspected(survey), window.search.place]
    for number in range(screens):
        if look(window):
            shoot(window, f"eye-{number}")
            press(Key.Key_Space)
    look(window)
    window.bar.name.setText(" ")
    press(Key.Key_Space)
    seen["without_a_name"] = window.alarm.isVisible() and window.alarm.text()
    shoot(window, "alarm")
    press(Key.Key_Escape)
    seen["closed"] = not window.isVisible()
    return seen


def whole_day(photos, boundary, control, folder, languages, screens, pictures=None):
    def shoot(widget, name):
        if pictures:
            settle()
            widget.grab().save(str(Path(pictures, f"{name}.png")))

    laptop()
    main, folder = utils.iface.mainWindow(), Path(folder)
    project.write(str(folder / "task.qgz"))
    camera = str(min(Path(photos).iterdir()))
    plan = run("plan_flight", INPUT=boundary, PHOTO=camera, RELIEF=0.2, OUTPUT=str(folder / "plan.kmz"))
    survey = run("detect_photos", INPUT=photos, BOUNDARY=boundary, CONTROL="\n".join(control))["OUTPUT"]
    wait(lambda: any(each.name().endswith("Mosaic") for each in project.mapLayers().values()) or warnings())
    assert not warnings(), warnings()
    seen = {"plan": plan["SUMMARY"], "survey": survey, "mosaic": layer("Mosaic").source()}
    utils.iface.mapCanvas().zoomToFullExtent()
    shoot(main, "detected")

    laptop()
    panel = utils.plugins["holomine"].panel("review")
    wait(lambda: panel.form.hasFocus() and panel.session, 20)
    panel.form.who.setText("Аналітик")
    for key in (Key.Key_1, Key.Key_1, Key.Key_2):
        QTest.keyClick(main.windowHandle(), key)
    panel.form.buttons["overview"].click()
    seen |= search_by_eye(survey, screens, shoot)
    seen["layers"] = [node.name().split(" · ")[-1] for node in project.layerTreeRoot().findLayers()]
    laptop()
    # The overview was left open. The last screen reaches it with no decision to announce it.
    wait(lambda: f"by eye: {stored_m2(survey):.0f} m" in panel.form.overview.toPlainText(), 20)
    seen["overview"] = panel.form.overview.toPlainText()
    utils.iface.mapCanvas().zoomToFullExtent()
    shoot(main, "inspected")

    drafts = core.QgsProcessing.TEMPORARY_OUTPUT
    drafts = run("draft_hazard_areas", INPUT=[survey], STAND_OFF=1, OUTPUT=drafts)["OUTPUT"]
    given = {"INPUT": survey, "AREAS": f"{drafts}|layername=areas", "TITLE": "<b>Поле</b> 7"}
    given["OUTPUT"] = core.QgsProcessing.TEMPORARY_OUTPUT
    # Not through its dialog, which would show a modal progress box.
    seen["reports"] = [
        processing.run(
            "holomine:print_survey_report", {**given, "LANGUAGE": language, "APPROVED_BY": "Dana" * (not number)}
        )
        for number, language in enumerate(languages)
    ]
    return seen


def warnings():
    return [item.text() for item in utils.iface.messageBar().items() if "mosaic" in item.title()]
