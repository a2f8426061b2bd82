"""A sonar contact in the review panel's waterfall, with real key and mouse events."""

import math

from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtTest import QTest

from review_scenarios import LEFT, Key, open_panel, press, saved
from user import wait


def correct_and_measure(survey, start_m, end_m, picture):
    panel = open_panel(survey)
    page = panel.form.waterfall
    view = page.view
    press(Key.Key_W)
    wait(lambda: view.shown, 60)

    def drag(*places):
        """From one range to starboard and number of rows below the contact, to another."""
        shown = view.shown
        first, last = (
            view.mapFromScene(QPointF(shown.picture.width() / 2 + metres / shown.cell_m, shown.box.center().y() + rows))
            for metres, rows in places
        )
        QTest.mousePress(view.viewport(), LEFT, pos=first)
        QTest.mouseRelease(view.viewport(), LEFT, pos=last)
        message = saved(panel)
        wait(lambda: view.shown is not shown, 60)
        return message

    def altitude():
        return view.shown.altitudes_m[math.floor(view.shown.box.center().y())]

    seen = {"picked": altitude(), "measured": drag((start_m, 0), (end_m, 0))}
    seen["height_m"] = panel.session.contact.height_m
    panel.grab().save(picture)
    next(button for button in page.tools.values() if button.text() == "Bottom").click()
    drag((4, -50), (4, 50))
    seen["corrected"] = altitude()
    page.take_back.click()
    wait(lambda: not view.shown.corrections, 60)
    seen["taken_back"] = altitude()
    press(Key.Key_1)
    return seen
