"""`open_survey`: a survey for scripts, the panels and the field packs. Standard library only."""

import importlib
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.layer_paths import split_layer_path
from ..language import tr
from . import decisions
from .decisions import Step
from .editor import editing
from .file import SurveyFile
from .opening import reading
from .records import Contact, ContactStatus, Coverage, Decision, Flight
from .schema import TEXT

Contacts = str | Contact | Iterable[str | Contact]
FOUND = "found"  # Not a status of its own: the contact is confirmed, and its `found` field says yes.


class Survey:
    """A survey's file. It is open only during a call, so other people and jobs can use it between calls.

    Each call that records something is saved whole, with who made it and when, before it returns. It takes one
    contact or several, as ids or as records. With `as_shown`, the records that the person was looking at, it is
    refused if one of them has changed since.
    """

    def __init__(self, path: Path, wait_s: float | None = None) -> None:
        self.path = path
        self._wait_s = wait_s

    def __enter__(self) -> "Survey":
        return self

    def __exit__(self, *_: object) -> None:
        """There is nothing to close."""

    def __repr__(self) -> str:
        return f"Survey({str(self.path)!r})"

    def reading(self) -> AbstractContextManager[SurveyFile]:
        """One view of the file for several queries. Nobody can save to the survey until its block ends."""
        return reading(self.path, self._wait_s)

    def catch_up(self) -> None:
        """Store an older survey in today's format, and store ids for contacts that were drawn on the map."""
        with editing(self.path, self._wait_s):
            pass

    @property
    def epsg(self) -> int:
        """The coordinate system of every `position` and `footprint`."""
        with self.reading() as file:
            return file.epsg

    def contacts(self, status: str | None = None, crops: bool = False) -> list[Contact]:
        """All contacts, or those with one status, each with its sightings. With `crops`, those hold their pictures."""
        wanted = status and _status(status)
        with self.reading() as file:
            contacts = [contact for contact in file.contacts(crops) if not wanted or contact.status is wanted]
            epsg = file.epsg
        return list(_engine("places").with_moves_noticed(contacts, epsg))

    def flights(self) -> list[Flight]:
        """In the order in which they were added."""
        with self.reading() as file:
            return file.flights()

    def coverage(self) -> list[Coverage]:
        """Each image and the ground that it shows, as a Shapely shape."""
        with self.reading() as file:
            return list(_engine("task").coverage_of(file))

    def gaps(self) -> list[Any]:
        """The parts of the task that were not imaged, as Shapely shapes. There are none without a boundary."""
        with self.reading() as file:
            return list(_engine("task").gaps_of(file))

    def decisions(self) -> list[Decision]:
        """All that people have done to contacts, oldest first."""
        with self.reading() as file:
            return file.decisions()

    def decide(
        self,
        contact_id: Contacts,
        status: str,
        who: str,
        reason: str | None = None,
        kind: str | None = None,
        as_shown: Iterable[Contact] = (),
    ) -> None:
        """Set the status and, with `kind`, the class.

        `status` is confirmed, unsure, rejected or unreviewed; or, from the field, found, not_ordnance, destroyed or
        removed. To reject what another person confirmed, give a `reason`.
        """
        is_found = str(status).strip().lower() == FOUND
        chosen = ContactStatus.CONFIRMED if is_found else _status(status)

        def change(made: Step, contact: Contact, shown: Contact | None) -> None:
            if kind and kind != contact.kind:
                contact = made.change("class", contact, replace(contact, kind=kind))
            if is_found:
                made.survey.add_columns("contacts", {FOUND: TEXT})
                contact = made.change("field", contact, replace(contact, details=contact.details | {FOUND: "yes"}))
            decisions.set_status(made, contact, chosen, reason, "field" if is_found else "status")

        self._each(contact_id, who, as_shown, change)

    def set_class(self, contact_id: Contacts, kind: str, who: str, as_shown: Iterable[Contact] = ()) -> None:
        """Say what the object is."""

        def change(made: Step, contact: Contact, shown: Contact | None) -> None:
            made.change("class", contact, replace(contact, kind=kind))

        self._each(contact_id, who, as_shown, change)

    def set_note(self, contact_id: Contacts, note: str | None, who: str, as_shown: Iterable[Contact] = ()) -> None:
        """Write a note. It is never refused: a note that another person wrote meanwhile is kept in front of it."""

        def change(made: Step, contact: Contact, shown: Contact | None) -> None:
            decisions.set_note(made, contact, note, shown)

        self._each(contact_id, who, as_shown, change, refuse_changed=False)

    def undo(self, who: str) -> list[str]:
        """Take back this person's latest step. Returns the ids of the contacts that it touched."""
        with decisions.step(self.path, who, self._wait_s) as made:
            return decisions.undo(made)

    def _each(
        self,
        contacts: Contacts,
        who: str,
        as_shown: Iterable[Contact],
        change: Callable[[Step, Contact, Contact | None], None],
        refuse_changed: bool = True,
    ) -> None:
        several: Iterable[str | Contact] = [contacts] if isinstance(contacts, (str, Contact)) else contacts
        shown = {contact.contact_id: contact for contact in as_shown}
        with decisions.step(self.path, who, self._wait_s) as made:
            for each in several:
                contact = made.survey.contact(each.contact_id if isinstance(each, Contact) else each)
                if refuse_changed and contact.contact_id in shown:
                    decisions.check_unchanged(contact, shown[contact.contact_id])
                change(made, contact, shown.get(contact.contact_id))


def open_survey(path: str | os.PathLike[str], wait_s: float | None = None) -> Survey:
    """Open a survey's GeoPackage, of any format version, to read it and to record decisions.

    A call waits up to `wait_s` seconds, or else 30, while another program is saving to the file.
    """
    survey = Survey(split_layer_path(os.fspath(path))[0].expanduser().absolute(), wait_s)
    with survey.reading():
        return survey


def _status(text: str) -> ContactStatus:
    if status := ContactStatus.named(text):
        return status
    raise InputError(
        tr(
            "'{text}' is not a status. Choose one of {statuses}.",
            text=text,
            statuses=", ".join([*ContactStatus, FOUND]),
        )
    )


def _engine(module: str) -> Any:
    """A module that needs the engine's libraries. The panels call nothing that leads here."""
    return importlib.import_module(f".{module}", __package__)
