"""Saving what the reviewer decides and types, and showing what other people decide meanwhile."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from qgis.PyQt.QtCore import QRectF

from ...holomine_engine.errors import InputError
from ...holomine_engine.files.database import LockedError
from ...holomine_engine.language import tr
from ...holomine_engine.survey.decisions import ChangedError, ReasonNeededError
from ...holomine_engine.survey.handle import FOUND
from ...holomine_engine.survey.records import ContactStatus, Decision
from ..classes import class_name
from ..tasks import Tasks
from .screen import Mode, Screen
from .session import Session
from .words import listed, status_name

NOTICE_S = 1.0  # A key that comes this soon after the contact changed on the screen was meant for it as it was.


class Deciding:
    """For one session. `guard` calls a function, and shows the InputError that it may raise."""

    def __init__(self, session: Session, screen: Screen, tasks: Tasks, guard: Callable[..., None]) -> None:
        self._session = session
        self._screen = screen
        self._form = screen.form
        self._tasks = tasks
        self._guard = guard
        self._changed_at = -NOTICE_S

    @property
    def _who(self) -> str:
        return str(self._form.who.text().strip())

    def decide(self, status: str, reason: str | None = None) -> None:
        """Set the status of the contacts on the screen, and move on."""
        if not (targets := self._screen.targets(self._session)):
            return
        if time.monotonic() - self._changed_at < NOTICE_S:
            raise InputError(tr("The contact has just changed. Look again, and then decide."))
        names = [contact.contact_id for contact in targets]
        try:
            self._session.survey.decide(names, status, self._who, reason, self._form.typed_class(), targets)
        except ChangedError as error:
            self._ask_again(error)
        except ReasonNeededError as error:
            self._form.ask_for_reason(str(error))
        else:
            self._move_past(names)
            word = tr("Found") if status == FOUND else status_name(ContactStatus(status))
            self._saved(f"{word}: {listed(names)}.")

    def _move_past(self, decided: list[str]) -> None:
        """To the rest of the group, if one was being decided, or else to the next contact."""
        screen = self._screen
        contact = self._session.contact
        rest = []
        if screen.mode is Mode.GROUP and contact:
            screen.left_out |= {screen.on_sheet[index].contact_id for index in self._form.tiles.marked}
            with self._session.survey.reading() as file:
                rest = [name for name in file.group_of(contact) if name not in screen.left_out and name not in decided]
        else:
            screen.mode = Mode.VIEWS
        self._session.go_to(rest)

    def _ask_again(self, error: ChangedError) -> None:
        self._session.reload()
        self._screen.show(self._session)
        self._form.say(tr("Nothing was saved. {error} Look again, and then decide.", error=error), alarm=True)

    def _saved(self, message: str) -> None:
        self._screen.map.changed(self._session.path)
        self._screen.show(self._session, message)

    def set_class(self, name: str) -> None:
        """Of the contacts on the screen."""
        if not (name and (targets := self._screen.targets(self._session))):
            return
        names = [contact.contact_id for contact in targets]
        try:
            self._session.survey.set_class(names, name, self._who, targets)
        except ChangedError as error:
            self._ask_again(error)
            raise  # So that the key that led here does not move on.
        self._read_again()
        self._form.show_class(name)
        self._form.say(tr("Class {name}: {names}.", name=class_name(name), names=listed(names)))

    def _read_again(self) -> None:
        """After one's own change to the contacts on the screen. The tiles, and the clicks on them, stay."""
        self._session.reload()
        with self._session.survey.reading() as file:
            self._screen.on_sheet = file.contacts_called(each.contact_id for each in self._screen.on_sheet)
        self._form.show_facts(self._session.contact)
        self._screen.map.changed(self._session.path)

    def save_note(self) -> None:
        """If the reviewer has typed one."""
        contact = self._session.contact
        text = self._form.note.text().strip() or None
        if not (contact and self._form.note.isModified() and text != contact.note):
            return
        self._session.survey.set_note(contact, text, self._who, [contact])
        self._session.keep_note()
        self._screen.map.changed(self._session.path)
        if self._session.contact and self._session.contact.note != text:  # Someone else has written too.
            self._form.note.setText(self._session.contact.note)

    def save_typed(self) -> None:
        """Before the contact leaves the screen: a note or a class counts whether or not Enter was pressed."""
        self.save_note()
        if name := self._form.typed_class():
            self.set_class(name)

    def undo(self) -> None:
        """The reviewer's own latest step."""
        touched = self._session.survey.undo(self._who)
        self._session.go_to(touched)
        self._saved(tr("Undone: {touched}.", touched=listed(touched)))

    def split(self) -> None:
        """Make a new contact of the views that the reviewer has clicked."""
        if not (chosen := self._screen.chosen_views(self._session)) or not self._session.contact:
            raise InputError(tr("First click the views that show another object."))
        fids = "\n".join(str(seen.fid) for seen in chosen)
        self.edit("split_contact", CONTACT=self._session.contact.contact_id, SIGHTINGS=fids)

    def merge(self, index: int) -> None:
        """With the contact on this tile."""
        if contact := self._session.contact:
            self.edit("merge_contacts", CONTACT=contact.contact_id, OTHER=self._screen.on_sheet[index].contact_id)

    def add(self, box: QRectF) -> None:
        """An object in the whole image, of the class that the class box shows. After a plain click `box` is empty."""
        browser = self._form.browser
        if not (kind := self._form.classes.kind):
            raise InputError(tr("First type the object's class into the box below."))
        size = {} if box.isEmpty() else {"WIDTH": max(box.width(), 1), "HEIGHT": max(box.height(), 1)}
        image = {"SOURCE": browser.source, "FLIGHT": browser.flight, "FOLDER": browser.folder}
        self.edit("add_contact", CLASS_NAME=kind, X=box.center().x(), Y=box.center().y(), **image, **size)

    def edit(self, algorithm: str, **parameters: Any) -> None:
        """Have the engine make a change that needs geometry, and then show the contact that it made."""
        self._form.say(tr("Saving…"))
        self._tasks.start(
            algorithm,
            {"INPUT": str(self._session.path), "WHO": self._who, **parameters},
            partial(self._guard, self._edited),
            lambda cause: self._form.say(tr("Nothing was saved. {cause}", cause=cause), alarm=True),
        )

    def _edited(self, results: dict[str, Any]) -> None:
        if self._form.surveys.currentData() != str(self._session.path):
            return
        self.save_note()
        if self._screen.mode is Mode.MERGE:
            self._screen.mode = Mode.VIEWS
        self._session.go_to([results["CONTACT_ID"]]) if "CONTACT_ID" in results else self._session.reload()
        self._saved(results["SUMMARY"])

    def show_news(self) -> None:
        """Follow what other people and jobs have done to the survey."""
        with suppress(LockedError):
            has_run, decisions = self._session.news()
            self._form.show_outlook(self._session.learning.outlook)
            if has_run or decisions:
                self._follow(has_run, [decision for decision in decisions if decision.who != self._who])
            else:
                self._screen.follow_inspections(self._session)

    def _follow(self, has_run: bool, by_others: list[Decision]) -> None:
        session = self._session
        with session.survey.reading() as file:
            self._screen.show_totals(file)
            if has_run:
                self._form.browser.open_survey(session.path, file.sources())
            is_stale = session.is_stale(file) or (has_run and not session.contact)
        if not (has_run or by_others or is_stale):
            return
        self._screen.map.changed(session.path)
        message = _told(by_others[-1]) if by_others else tr("The survey has been changed elsewhere.")
        # What the reviewer is typing or choosing stays. A decision on a stale contact is refused when it is made.
        if is_stale and self._screen.mode is not Mode.GROUP and not self._form.is_typing():
            session.reload()
            self._screen.show(session)
            self._changed_at = time.monotonic()
        else:
            self._screen.show_boxes(session)
        if not self._form.reason.isVisible():
            self._form.say(message, alarm=is_stale)


def _told(decision: Decision) -> str:
    status = ContactStatus.named(decision.changed.get("status"))
    if status:
        return tr(
            "{who} set {contact_id} to {status}.",
            who=decision.who,
            contact_id=decision.contact_id,
            status=status_name(status),
        )
    return tr("{who} changed {contact_id}.", who=decision.who, contact_id=decision.contact_id)
