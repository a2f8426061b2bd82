"""The review panel: choosing a survey, and what each key and click leads to."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QRectF, QTimer
from qgis.PyQt.QtWidgets import QFileDialog

from ...holomine_engine.errors import InputError
from ...holomine_engine.language import tr
from ...holomine_engine.survey.signature import holds_survey
from ..project_layers import add_group, layers_of, named_layer, source_of, surveys_in_project
from ..tasks import Tasks
from .deciding import Deciding
from .form import DECISIONS, Form
from .map_link import MapLink
from .screen import Mode, Screen
from .session import Session

WHO_KEY = "holomine/reviewer"
NOTE_PAUSE_MS = 700
NEWS_MS = 500
LEARNT_MS = 100  # While a new order of the queue is on its way.


def reviewer_name() -> str:
    """The name that was last typed, or else the computer's user."""
    return str(QgsSettings().value(WHO_KEY, QgsApplication.userFullName() or QgsApplication.userLoginName()))


class ReviewPanel(QgsDockWidget):
    """`session` is None while no survey is open."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("HoloMine review"), iface.mainWindow())
        self.setObjectName("HoloMineReview")
        self.form = form = Form(partial(self._guarded, self._act))
        self.setWidget(form)
        self.setFocusProxy(form)
        self.session: Session | None = None
        self.display = Screen(form, MapLink(iface, self))
        self._canvas = iface.mapCanvas()
        self._deciding: Deciding | None = None
        self._tasks = Tasks()
        self._note_timer = QTimer(self, singleShot=True, interval=NOTE_PAUSE_MS)
        self._news_timer = QTimer(self, interval=NEWS_MS)
        form.who.setText(reviewer_name())
        self._connect()
        self._news_timer.start()
        self._list_surveys()

    def _connect(self) -> None:
        form = self.form
        form.who.textEdited.connect(lambda name: QgsSettings().setValue(WHO_KEY, name))
        form.note.textEdited.connect(lambda _: self._note_timer.start())
        form.browser.failed.connect(lambda cause: form.say(cause, alarm=True))
        form.waterfall.failed.connect(lambda cause: form.say(cause, alarm=True))
        for signal, handle in (
            (self._note_timer.timeout, self._save_note),
            (self._news_timer.timeout, self._show_news),
            (form.note.editingFinished, self._save_note),
            (form.reason.returnPressed, self._reject_with_reason),
            (form.surveys.activated, lambda _: self._reopen()),
            (form.statuses.activated, lambda _: self._reopen()),
            (form.classes.activated, lambda _: self._class_chosen()),
            (form.tiles.clicked, self._tile_clicked),
            (form.browser.loaded, lambda: self.display.show_boxes(self.session)),
            (form.browser.view.picked, self._go_to),
            (form.browser.view.marked, self._add),
            (form.waterfall.changed, self._edit_in_waterfall),
        ):
            signal.connect(partial(self._guarded, handle))
        self._canvas.selectionChanged.connect(self._selected)
        for signal in self._project_signals():
            signal.connect(self._list_surveys)

    def _project_signals(self) -> tuple[Any, ...]:
        return QgsProject.instance().layersAdded, QgsProject.instance().layersRemoved, self.opened

    def shut(self) -> None:
        """Before the plugin is unloaded."""
        self._news_timer.stop()
        self._guarded(self._save_typed)
        self._canvas.selectionChanged.disconnect(self._selected)
        for signal in self._project_signals():
            signal.disconnect(self._list_surveys)
        self._tasks.finish()
        self.display.shut()

    def _guarded(self, handle: Callable[..., None], *arguments: Any) -> None:
        try:
            handle(*arguments)
        except InputError as error:
            self.form.say(tr("Nothing was saved. {error}", error=error), alarm=True)

    def _list_surveys(self, *_: Any) -> None:
        """Offer the project's surveys. A hidden panel opens none, so that it never moves the map."""
        paths = surveys_in_project()
        self.form.surveys.clear()
        for path in paths:
            self.form.surveys.addItem(path.stem, str(path))
        if self.session and self.session.path in paths:
            self.form.surveys.setCurrentIndex(paths.index(self.session.path))
        elif self.isVisible() or not paths:
            self._guarded(self._reopen)

    def open_survey(self, path: Path) -> None:
        """Add it to the project if it is not there, and show its first contact."""
        if not holds_survey(path):
            raise InputError(tr("{file} is not a HoloMine survey.", file=path.name))
        if not any(source_of(layer)[1] == "contacts" for layer in layers_of(path, QgsProject.instance())):
            add_group(path.stem, [named_layer(path, name) for name in ("contacts", "coverage")])
        self.form.surveys.setCurrentIndex(self.form.surveys.findData(str(path)))
        self._reopen()

    def _reopen(self) -> None:
        self._guarded(self._save_typed)
        self.session = self._deciding = None
        self.display.mode = Mode.VIEWS
        self.display.left_out.clear()
        self.display.map.start_again()
        self.display.show(None)
        if path := self.form.surveys.currentData():
            self.session = Session(Path(path), self.form.statuses.currentData())
            self._deciding = Deciding(self.session, self.display, self._tasks, self._guarded)
            with self.session.survey.reading() as file:
                self.form.offer_classes(file.classes())
                self.form.browser.open_survey(Path(path), file.sources())
            self.display.map.changed(Path(path))
            self.display.show(self.session)
            self.form.setFocus()

    def _act(self, name: str) -> None:
        self._save_note()
        self.form.setFocus()
        if name == "open":
            if path := QFileDialog.getOpenFileName(self, tr("Open a survey"), filter="GeoPackage (*.gpkg)")[0]:
                self.open_survey(Path(path))
        elif self._tasks.busy:
            self.form.say(tr("Still saving the last change. Press the key again."), alarm=True)
        elif self.session and self._deciding and name in DECISIONS:
            self._deciding.decide(DECISIONS[name])
        elif self.session and self._deciding:
            self._deciding.save_typed()
            self._act_in(self.session, self._deciding, name)

    def _act_in(self, session: Session, deciding: Deciding, name: str) -> None:
        mode = self.display.mode
        if name in ("skip", "back"):
            self.display.mode = mode if mode in (Mode.GROUP, Mode.WATERFALL) else Mode.VIEWS
            session.move_on() if name == "skip" else session.move_back()
            self.display.show(session)
        elif name in (each.value for each in Mode):
            self._switch(session, deciding, Mode.VIEWS if mode is Mode(name) else Mode(name))
        elif name in ("previous_image", "next_image") and mode is Mode.IMAGE:
            self.form.browser.turn(1 if name == "next_image" else -1)
        elif name == "next_class":
            self.form.show_next_class()
            self._class_chosen()
        elif name == "write_note":
            self.form.note.setFocus()
        elif name == "undo":
            deciding.undo()
        elif name == "split":
            deciding.split()

    def _switch(self, session: Session, deciding: Deciding, mode: Mode) -> None:
        session.survey.catch_up()
        views = self.display.chosen_views(session) or (session.contact.sightings if session.contact else [])
        self.display.mode = mode
        self.display.show(session)
        if mode is Mode.IMAGE:
            self.form.browser.fetch_view(views[0] if views else None)
            self.form.say(tr("The wheel zooms and a drag pans. Click a missed object, or Shift-drag a box round it."))
        elif mode is Mode.GROUP and session.contact:
            with session.survey.reading() as file:
                has_groups = file.last_group() > 0
            if not has_groups:
                deciding.edit("group_contacts")

    def _class_chosen(self) -> None:
        """Over the whole image, the box holds the class for the next new object, and changes no contact."""
        self.form.setFocus()
        if self._deciding and self.display.mode is not Mode.IMAGE:
            self._deciding.set_class(self.form.classes.kind)

    def _reject_with_reason(self) -> None:
        self.form.setFocus()
        if self._deciding:
            self._deciding.decide(DECISIONS["reject"], self.form.reason.text())

    def _save_note(self) -> None:
        self._note_timer.stop()
        if self._deciding:
            self._deciding.save_note()

    def _save_typed(self) -> None:
        if self._deciding:
            self._deciding.save_typed()

    def _show_news(self) -> None:
        if self._deciding and self.isVisible() and not self._tasks.busy:
            self._deciding.show_news()
        self._news_timer.setInterval(LEARNT_MS if self.session and self.session.learning.is_busy else NEWS_MS)

    def _go_to(self, contact_id: str) -> None:
        self._save_typed()
        if self.session:
            self.session.go_to([contact_id])
            self.display.show(self.session)

    def _selected(self, layer: Any) -> None:
        """Selecting one contact on the map opens it."""
        path, name = source_of(layer) if layer else (None, None)
        if (
            self.isVisible()
            and path in surveys_in_project()
            and name in ("contacts", "sightings")
            and layer.selectedFeatureCount() == 1
        ):
            self._guarded(self._open_feature, path, layer, layer.selectedFeatureIds()[0])

    def _open_feature(self, path: Path, layer: Any, fid: int) -> None:
        if not self.session or self.session.path != path:
            self.open_survey(path)
        if self.session:
            self.session.survey.catch_up()  # One that was drawn on the map has no id yet.
        if contact_id := layer.getFeature(fid)["contact_id"]:
            self._save_typed()
            self.display.mode = Mode.VIEWS
            self._go_to(contact_id)

    def _tile_clicked(self, index: int) -> None:
        self.form.setFocus()
        if self._deciding and self.display.mode is Mode.MERGE:
            self._deciding.merge(index)
        else:
            self.form.tiles.toggle(index)

    def _edit_in_waterfall(self, algorithm: str, parameters: dict[str, Any]) -> None:
        self.form.setFocus()
        if self._tasks.busy:
            self.form.say(tr("Still saving the last change. Draw it again."), alarm=True)
        elif self._deciding:
            self._deciding.edit(algorithm, **parameters)

    def _add(self, box: QRectF) -> None:
        self.form.setFocus()
        if self._deciding:
            self._deciding.add(box)
