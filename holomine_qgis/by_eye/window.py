"""The full-screen window: one piece of ground at a time, at full resolution."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsPointXY, QgsProcessingUtils
from qgis.PyQt.QtCore import QPointF, QRectF, QSize, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QCloseEvent, QKeyEvent, QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QFileDialog, QFrame, QVBoxLayout, QWidget

from ...holomine_engine.errors import InputError
from ...holomine_engine.language import tr
from ...holomine_engine.results.flights import Screen
from ...holomine_engine.survey.decisions import step, undo_adding
from ...holomine_engine.survey.handle import open_survey
from ..review.picture import PictureView
from ..review.screen import marks_in
from ..review.words import headline
from ..tasks import Tasks
from .bar import Alarm, Bar
from .photos import Photos
from .search import LOCK_WAIT_S, OutdatedError, Search

# A key that comes sooner than this after a screen appeared was not meant for it. Nobody searches a screen so fast.
MIN_LOOK_S = 0.5
SETTLE_MS = 300  # After the window's size has changed.
MAX_SIDE_PX = 4000  # Of a very large photo, the engine hands over no more at a time.
_KEYS = {
    Qt.Key.Key_Space: "inspected",
    Qt.Key.Key_Right: "skip",
    Qt.Key.Key_Left: "back",
    Qt.Key.Key_Backspace: "undo",
    Qt.Key.Key_Escape: "close",
}


class EyeSearchWindow(QWidget):
    """It starts at the photo nearest to `start`, a point in the survey's system."""

    closed = pyqtSignal()

    def __init__(self, survey: Path, start: QgsPointXY | None, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.search: Search | None = None
        self.shown_at: float | None = None  # None while no screen is on show.
        self._survey = open_survey(survey, LOCK_WAIT_S)
        self._survey.catch_up()  # A read-only survey is refused before any work is done.
        self._start = start
        self._size = QSize()  # That the screens were planned for.
        self._unshown_m2 = 0.0
        self._undo: list[Callable[[], Any]] = []
        self._planning = Tasks()
        self._adding = Tasks()
        self._photos = Photos(survey, self)
        self._photos.arrived.connect(partial(self._guarded, self._photo_arrived))
        self._resized = QTimer(self, singleShot=True, interval=SETTLE_MS, timeout=partial(self._guarded, self._plan))
        self.view = PictureView()
        self.view.setMinimumSize(320, 240)
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)  # Centring can cut a row off.
        self.alarm = Alarm(self.view)
        self.view.marked.connect(partial(self._guarded, self._add))
        self.view.picked.connect(partial(self._guarded, self._describe))
        with self._survey.reading() as file:
            self.bar = Bar(file.classes(), partial(self._guarded, self._act), self.setFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.bar)
        self.setWindowTitle(tr("Search {survey} by eye", survey=survey.stem))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Screens that were cut for another size would not be seen whole."""
        self._blank()
        self.search = None
        self._resized.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (action := _KEYS.get(event.key())) and not event.isAutoRepeat():
            self._guarded(self._act, action)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._resized.stop()
        self._planning.cancel()
        self._photos.stop()
        self._adding.finish()
        self.closed.emit()

    def _guarded(self, handle: Callable[..., Any], *arguments: Any) -> None:
        try:
            handle(*arguments)
        except OutdatedError as error:
            self._guarded(self._plan)
            self.alarm.raise_alarm(str(error))
        except InputError as error:
            self.alarm.raise_alarm(str(error))

    def _act(self, action: str) -> None:
        search = self.search
        # Otherwise a screen could count as inspected although the object on it was lost.
        if action in ("close", "undo", "inspected") and self._adding.busy:
            self.bar.say(tr("An object is still being saved. Try again in a moment."))
        elif action == "close":
            self.close()
        elif self.alarm.isVisible() and action != "folder":
            self.alarm.hide()
            self.shown_at = self.shown_at and time.monotonic()
        elif action == "folder":
            self._choose_folder()
        elif action == "undo":
            self._take_back()
        elif search and action == "inspected":
            self._inspected(search)
        elif search and search.screen and action == "skip":
            self._go_to(search, search.place + 1)
        elif search and search.place and action == "back":
            self._go_to(search, search.place - 1)

    def _plan(self) -> None:
        self._planning.cancel()
        self._blank()
        self.search = None
        self._size = self.view.viewport().size().boundedTo(QSize(MAX_SIDE_PX, MAX_SIDE_PX))
        with self._survey.reading() as file:
            run = file.last_run["fid"]
        plan = Path(QgsProcessingUtils.generateTempFilename("screens.json"))

        def begin(_: dict[str, Any]) -> None:
            figures = json.loads(plan.read_text(encoding="utf-8"))
            plan.unlink()
            screens = [Screen(**screen) for screen in figures["screens"]]
            self._unshown_m2 = figures["unshown_m2"]
            self.search = Search(self._survey.path, run, screens, figures["left_m2"])
            self._guarded(self._show, self.search)

        parameters = {"INPUT": str(self._survey.path), "WIDTH": self._size.width(), "HEIGHT": self._size.height()}
        if self._start:
            parameters |= {"EAST": self._start.x(), "NORTH": self._start.y()}
        self.bar.show_place(tr("Choosing the best photo for each piece of ground…"))
        self._planning.start("plan_eye_search", {**parameters, "OUTPUT": str(plan)}, begin, self.alarm.raise_alarm)

    def _blank(self) -> None:
        self.shown_at = None
        self.view.show_picture(QPixmap(), QPointF())
        self.view.show_boxes([], None)

    def _go_to(self, search: Search, place: int) -> None:
        search.place = place
        self.bar.say("")
        self._show(search) if search.screen else self._plan()

    def _photo_arrived(self) -> None:
        if self.search and self.shown_at is None:
            self._show(self.search)
        elif self.search:
            self._photos.prepare(self.search.screens[self.search.place :], self._size)

    def _show(self, search: Search) -> None:
        self._blank()
        if not (screen := search.screen):
            self.bar.show_place(tr("No photo is left to look at. That does not show that the ground is safe."))
            if self._unshown_m2:
                unshown = tr("NOT INSPECTED: {area:,.1f} m² of the task is in no usable photo.", area=self._unshown_m2)
                self.bar.say(unshown)
            return
        self._start = QgsPointXY(screen.east, screen.north)
        self._photos.prepare(search.screens[search.place :], self._size)
        place = tr(
            "{flight}: {source} · {gsd_cm:.2f} cm a pixel · {left_m2:,.0f} m² left",
            flight=screen.flight,
            source=screen.source,
            gsd_cm=screen.gsd_cm,
            left_m2=search.left_m2,
        )
        self.bar.show_place(f"{place} · {tr('inspected')}" if search.is_recorded else place)
        if picture := self._photos.picture_for(screen, self._size):
            self.view.show_picture(picture, QPointF(screen.left, screen.top))
            self.view.resetTransform()
            self._mark_contacts()
            self.shown_at = time.monotonic()
        elif cause := self._photos.failures.get((screen.flight, screen.source)):
            self.alarm.raise_alarm(cause)

    def _mark_contacts(self) -> None:
        if self.search and (screen := self.search.screen):
            with self._survey.reading() as file:
                boxes, rings = marks_in(file, screen.flight, screen.source)
            self.view.show_boxes(boxes, None, rings)

    def _inspected(self, search: Search) -> None:
        if self.shown_at is None or time.monotonic() - self.shown_at < MIN_LOOK_S:
            return
        if not search.is_recorded:
            search.record(self.bar.who)
            self._undo.append(partial(self._reopen, search, search.place))
        self._go_to(search, search.place + 1)

    def _reopen(self, search: Search, place: int) -> None:
        search.take_back(place)
        self._show(search) if search is self.search else self._plan()
        self.bar.say(tr("That screen no longer counts as inspected."))

    def _take_back(self) -> None:
        if not self._undo:
            self.bar.say(tr("There is nothing to undo."))
            return
        self._undo[-1]()
        self._undo.pop()

    def _add(self, box: QRectF) -> None:
        """After a plain click `box` is empty."""
        if not (self.search and (screen := self.search.screen) and self.shown_at):
            return
        who = self.bar.who
        photo = {"INPUT": str(self._survey.path), "FLIGHT": screen.flight, "SOURCE": screen.source}
        size = {} if box.isEmpty() else {"WIDTH": max(box.width(), 1), "HEIGHT": max(box.height(), 1)}
        spot = {"X": box.center().x(), "Y": box.center().y(), **size, "FOLDER": self._photos.folder}

        def added(results: dict[str, Any]) -> None:
            self._undo.append(partial(self._remove, who, results["CONTACT_ID"]))
            self.bar.say(results["SUMMARY"])
            self._guarded(self._mark_contacts)

        def failed(cause: str) -> None:
            self.bar.say("")
            self.alarm.raise_alarm(
                tr("The object in {source} was NOT saved. {cause}", source=screen.source, cause=cause)
            )

        self.bar.say(tr("Saving…"))
        self._adding.start("add_contact", {**photo, **spot, "CLASS_NAME": self.bar.kind, "WHO": who}, added, failed)

    def _remove(self, who: str, contact_id: str) -> None:
        """The person may have decided on other contacts since, in the review panel. That work must stay."""
        with step(self._survey.path, who, LOCK_WAIT_S) as made:
            is_undone = undo_adding(made, contact_id)
        if is_undone:
            self.bar.say(tr("Undone: {contact_id}.", contact_id=contact_id))
        else:
            stays = tr(
                "Adding {contact_id} is no longer your latest step, so nothing was undone. Use the review panel.",
                contact_id=contact_id,
            )
            self.alarm.raise_alarm(stays)
        self._mark_contacts()

    def _describe(self, contact_id: str) -> None:
        with self._survey.reading() as file:
            self.bar.say(headline(file.contact(contact_id)))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Folder of the survey's images")):
            self._photos.folder = folder
            self._photos.failures.clear()
            self.alarm.hide()
            self._photo_arrived()
