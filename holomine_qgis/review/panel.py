"""The review panel: what each key and click does."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject, QgsSettings, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QRectF, QTimer
from qgis.PyQt.QtWidgets import QFileDialog

from ...holomine_engine.errors import InputError
from ...holomine_engine.files.layer_paths import layer_path
from ...holomine_engine.survey import browse
from ...holomine_engine.survey.browse import Row
from ..project_layers import add_group, layers_of, source_of, title_of
from ..settings import tr
from ..tasks import Tasks
from .form import Form, status_name
from .map_link import MapLink
from .session import Session
from .tiles import Tile

WHO_KEY = "holomine/reviewer"
NOTE_PAUSE_MS = 700
_STATUSES = {"confirm": "confirmed", "unsure": "unsure", "reject": "rejected"}


class ReviewPanel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("HoloMine review"), iface.mainWindow())
        self.setObjectName("HoloMineReview")
        self.form = form = Form(lambda name: self._guarded(self._act, name))
        self.setWidget(form)
        self.setFocusProxy(form)
        self.session: Session | None = None
        self._map, self._tasks = MapLink(iface, self), Tasks()
        self._mode = "views"  # Or "image", "group" or "merge".
        self._on_sheet: list[Row] = []  # The views or the contacts that the tiles show.
        self._left_out: set[str] = set()  # Contacts that were spared a decision on their group.
        self._note_timer = QTimer(self, singleShot=True, interval=NOTE_PAUSE_MS)

        form.who.setText(QgsSettings().value(WHO_KEY, QgsApplication.userFullName() or QgsApplication.userLoginName()))
        form.who.textEdited.connect(lambda name: QgsSettings().setValue(WHO_KEY, name))
        form.note.textEdited.connect(lambda _: self._note_timer.start())
        for signal, handle in (
            (self._note_timer.timeout, self._save_note),
            (form.note.editingFinished, self._save_note),
            (form.surveys.activated, lambda _: self._reopen()),
            (form.statuses.activated, lambda _: self._reopen()),
            (form.classes.activated, lambda _: self._set_class(form.classes.currentText().strip())),
            (form.tiles.clicked, self._tile_clicked),
            (form.browser.loaded, self._show_boxes),
            (form.browser.view.picked, lambda contact_id: self._go_to([contact_id])),
            (form.browser.view.marked, self._add),
        ):
            signal.connect(partial(self._guarded, handle))
        form.browser.failed.connect(lambda cause: form.say(cause, alarm=True))
        for signal in self._project_signals():
            signal.connect(self._list_surveys)
        self._list_surveys()

    def _project_signals(self) -> tuple[Any, ...]:
        return QgsProject.instance().layersAdded, QgsProject.instance().layersRemoved, self.opened

    def shut(self) -> None:
        self._guarded(self._save_note)
        for signal in self._project_signals():
            signal.disconnect(self._list_surveys)
        self.form.browser.stop()
        self._tasks.finish()
        self._map.shut()

    def _guarded(self, handle: Callable[..., None], *arguments: Any) -> None:
        try:
            handle(*arguments)
        except InputError as error:
            self.form.say(tr("Nothing was saved. {}").format(error), alarm=True)

    def _list_surveys(self, *_: Any) -> None:
        """Offer the project's surveys. A hidden panel opens none, so that it never moves the map."""
        project = QgsProject.instance()
        from_the_top = [
            node.layer() for node in project.layerTreeRoot().findLayers() if project.mapLayer(node.layerId())
        ]
        sources = map(source_of, [*from_the_top, *project.mapLayers().values()])
        paths = list(
            dict.fromkeys(path for path, name in sources if path and name == "contacts" and browse.holds_survey(path))
        )
        self.form.surveys.clear()
        for path in paths:
            self.form.surveys.addItem(path.stem, str(path))
        if self.session and self.session.path in paths:
            self.form.surveys.setCurrentIndex(paths.index(self.session.path))
        elif self.isVisible() or not paths:
            self._guarded(self._reopen)

    def open_survey(self, path: Path) -> None:
        if not browse.holds_survey(path):
            raise InputError(tr("{} is not a HoloMine survey.").format(path.name))
        if not any(source_of(layer)[1] == "contacts" for layer in layers_of(path, QgsProject.instance())):
            names = ("contacts", "coverage")
            add_group(path.stem, [QgsVectorLayer(layer_path(path, name), tr(title_of(name))) for name in names])
        self.form.surveys.setCurrentIndex(self.form.surveys.findData(str(path)))
        self._reopen()

    def _reopen(self) -> None:
        self._save_note()
        self.session, self._mode, path = None, "views", self.form.surveys.currentData()
        self._left_out.clear()
        self._map.start_again()
        self._show()
        if path:
            self.session = Session(Path(path), self.form.statuses.currentData())
            with self.session.reading() as database:
                self.form.classes.clear()
                self.form.classes.addItems(browse.classes(database))
                self.form.browser.open_survey(Path(path), browse.sources(database))
            self._map.changed(Path(path))
            self._show()
            self.form.setFocus()

    def _show(self, message: str = "") -> None:
        form, session = self.form, self.session
        contact = session and session.contact
        if not contact and self._mode != "image":
            self._mode = "views"
        for name in ("image", "group", "merge"):
            form.buttons[name].setChecked(self._mode == name)
        form.pages.setCurrentWidget(form.browser if self._mode == "image" else form.tiles)
        form.show_contact(contact or None)
        form.say(message)
        if not session:
            form.progress.reset()
            form.tiles.show_tiles([], empty_text=tr("Open a survey, or add one to the project."))
            return
        with session.reading() as database:
            form.show_progress(browse.tally(database))
            if not contact:
                empty = tr("No more contacts of this status. Space shows the images, to look for missed objects.")
                form.tiles.show_tiles([], empty_text=empty)
            elif self._mode in ("group", "merge"):
                hint = self._show_sheet(database, contact)
                form.say(f"{message} {hint}".strip())
            elif self._mode == "views":
                self._on_sheet = browse.views(database, contact["contact_id"])
                tiles = [Tile(view, view["source"] or "") for view in self._on_sheet]
                form.tiles.show_tiles(tiles, tr("Chosen"), tr("This contact has no picture."))
        self._show_boxes()
        self._map.follow(contact or None, session.epsg)

    def _show_sheet(self, database: Any, contact: Row) -> str:
        grouping = self._mode == "group"
        rows = (browse.lookalikes if grouping else browse.neighbours)(database, contact)
        rows = [row for row in rows if not grouping or row is contact or row["contact_id"] not in self._left_out]
        self._on_sheet = rows[: self.form.tiles.capacity]
        tiles = [
            Tile(
                next(iter(browse.views(database, row["contact_id"], 1)), None),
                tr("{}, {:.1f} m").format(row["contact_id"], row["apart_m"]) if "apart_m" in row else row["contact_id"],
            )
            for row in self._on_sheet
        ]
        self.form.tiles.show_tiles(tiles, tr("Left out"), tr("No contact is near enough to be the same object."))
        if not grouping:
            return tr("Click the contact that is the same object.")
        hint = tr("{} of {} look-alikes. Click any to leave out; 1, 2 or 3 decides the rest of those shown.")
        return hint.format(len(tiles), len(rows))

    def _show_boxes(self) -> None:
        browser, session = self.form.browser, self.session
        if session and browser.source and self._mode == "image":
            with session.reading() as database:
                boxes = browse.boxes_in(database, browser.source)
            browser.view.show_boxes(boxes, session.contact["contact_id"] if session.contact else None)

    def _act(self, name: str) -> None:
        self._save_note()
        self.form.setFocus()
        if name == "open":
            if path := QFileDialog.getOpenFileName(self, tr("Open a survey"), filter="GeoPackage (*.gpkg)")[0]:
                self.open_survey(Path(path))
        elif self._tasks.busy:
            self.form.say(tr("Still saving the last change. Press the key again."), alarm=True)
        elif session := self.session:
            self._act_in(session, name)

    def _act_in(self, session: Session, name: str) -> None:
        if name in _STATUSES:
            self._decide(session, _STATUSES[name])
        elif name in ("skip", "back"):
            self._mode = "group" if self._mode == "group" else "views"
            session.move_on() if name == "skip" else session.move_back()
            self._show()
        elif name == "undo":
            touched = session.undo(self.form.who.text())
            self._map.changed(session.path)
            self._show(tr("Undone: {}.").format(_listed(touched)))
        elif name in ("views", "image", "group", "merge"):
            self._switch(session, "views" if self._mode == name else name)
        elif name in ("previous_image", "next_image") and self._mode == "image":
            self.form.browser.turn(1 if name == "next_image" else -1)
        elif name == "next_class" and (classes := self.form.classes).count():
            self._set_class(classes.itemText((classes.findText(classes.currentText()) + 1) % classes.count()))
        elif name == "write_note":
            self.form.note.setFocus()
        elif name == "split" and session.contact:
            if not (chosen := self._chosen_views()):
                raise InputError(tr("First click the views that show another object."))
            fids = "\n".join(str(view["fid"]) for view in chosen)
            self._edit("split_contact", CONTACT=session.contact["contact_id"], SIGHTINGS=fids)

    def _chosen_views(self) -> list[Row]:
        return [self._on_sheet[index] for index in sorted(self.form.tiles.marked)] if self._mode == "views" else []

    def _switch(self, session: Session, mode: str) -> None:
        session.catch_up()
        chosen, self._mode = self._chosen_views(), mode
        self._show()
        if mode == "image":
            with session.reading() as database:
                views = chosen or (browse.views(database, session.contact["contact_id"], 1) if session.contact else [])
            self.form.browser.fetch(*(views[0][name] for name in ("source", "x_px", "y_px") if views))
            self.form.say(tr("The wheel zooms and a drag pans. Click a missed object, or Shift-drag a box round it."))
        elif mode == "group" and session.contact:
            with session.reading() as database:
                ungrouped = not browse.has_groups(database)
            if ungrouped:
                self._edit("group_contacts")

    def _targets(self, session: Session) -> list[str]:
        """The contacts that a decision is for. All of them are on the screen."""
        if not session.contact:
            return []
        contact_id = session.contact["contact_id"]
        if self._mode == "group":
            return [
                row["contact_id"] for index, row in enumerate(self._on_sheet) if index not in self.form.tiles.marked
            ]
        if self._mode == "merge" or (self._mode == "image" and not self.form.browser.view.shows(contact_id)):
            raise InputError(tr("{} is not on the screen. Press Esc to go back to it.").format(contact_id))
        return [contact_id]

    def _decide(self, session: Session, status: str) -> None:
        if not (targets := self._targets(session)):
            return
        rest = []
        if self._mode == "group" and session.contact:
            self._left_out |= {self._on_sheet[index]["contact_id"] for index in self.form.tiles.marked}
            done = self._left_out.union(targets)
            with session.reading() as database:
                rest = [
                    row["contact_id"]
                    for row in browse.lookalikes(database, session.contact)
                    if row["contact_id"] not in done
                ]
        else:
            self._mode = "views"
        session.decide(self.form.who.text(), targets, "status", status)
        self._map.changed(session.path)
        session.go_to(rest)
        self._show(f"{status_name(status)}: {_listed(targets)}.")

    def _set_class(self, name: str) -> None:
        self.form.setFocus()
        if name and (session := self.session) and (targets := self._targets(session)):
            session.decide(self.form.who.text(), targets, "class", name)
            self._map.changed(session.path)
            self.form.show_contact(session.contact)
            self.form.classes.setCurrentIndex(self.form.classes.findText(name))
            self.form.say(tr("Class {}: {}.").format(name, _listed(targets)))

    def _save_note(self) -> None:
        self._note_timer.stop()
        session, text = self.session, self.form.note.text().strip() or None
        if session and session.contact and self.form.note.isModified() and text != session.contact["note"]:
            session.decide(self.form.who.text(), [session.contact["contact_id"]], "note", text)
            self._map.changed(session.path)

    def _go_to(self, contact_ids: list[str], message: str = "") -> None:
        self._save_note()
        if self.session:
            self.session.go_to(contact_ids)
            self._show(message)

    def _tile_clicked(self, index: int) -> None:
        self.form.setFocus()
        if self._mode != "merge":
            self.form.tiles.toggle(index)
        elif self.session and self.session.contact:
            self._edit(
                "merge_contacts", CONTACT=self.session.contact["contact_id"], OTHER=self._on_sheet[index]["contact_id"]
            )

    def _add(self, box: QRectF) -> None:
        self.form.setFocus()
        browser, kind = self.form.browser, self.form.classes.currentText().strip() or self.form.classes.itemText(0)
        size = {} if box.isEmpty() else {"WIDTH": max(box.width(), 1), "HEIGHT": max(box.height(), 1)}
        place = {"SOURCE": browser.source, "X": box.center().x(), "Y": box.center().y(), "FOLDER": browser.folder}
        self._edit("add_contact", CLASS_NAME=kind or "object", **place, **size)

    def _edit(self, algorithm: str, **parameters: Any) -> None:
        """Have the engine make a change that needs geometry, and then show the contact that it made."""
        if not (session := self.session):
            return

        def done(results: dict[str, Any]) -> None:
            self._map.changed(session.path)
            if session is self.session:
                with session.reading() as database:
                    touched = browse.latest_step(database)
                if algorithm == "group_contacts" and session.contact:
                    touched = [session.contact["contact_id"]]
                self._mode = "views" if self._mode == "merge" else self._mode
                self._go_to(touched, results["SUMMARY"])

        self.form.say(tr("Saving…"))
        self._tasks.start(
            algorithm,
            {"INPUT": str(session.path), "WHO": self.form.who.text(), **parameters},
            partial(self._guarded, done),
            lambda cause: self.form.say(tr("Nothing was saved. {}").format(cause), alarm=True),
        )


def _listed(contact_ids: list[str]) -> str:
    return ", ".join(contact_ids) if len(contact_ids) < 3 else tr("{} contacts").format(len(contact_ids))
