"""One person's way through one survey: which contact is next, and saving what they decide. It holds no widget."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...holomine_engine.survey import browse, journal
from ...holomine_engine.survey.browse import Row
from ...holomine_engine.survey.schema import epsg_of, open_survey

LOCK_WAIT_S = 3  # The window is frozen meanwhile.


class Session:
    """The file is open only during a call, so that other programs and a new run can write to it between keys."""

    def __init__(self, path: Path, status: str | None) -> None:
        self.path, self._status = path, status
        self.contact: Row | None = None
        self.epsg, self._run, self._place = 0, 0, -1
        self._queue: list[str] = []
        self.catch_up()  # A read-only survey is refused before any work is done.
        self.move_on()

    def catch_up(self) -> None:
        """Bring an older survey up to date, and give ids to contacts that were drawn or copied on the map."""
        with journal.writing(self.path, LOCK_WAIT_S):
            pass

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with open_survey(self.path, LOCK_WAIT_S) as (database, run):
            if run["fid"] != self._run:
                self.epsg, self._run = epsg_of(database), run["fid"]
                self._queue, self._place = browse.queue(database, self._status), -1
            yield database

    def _first_of(self, database: sqlite3.Connection, places: range, status: str | None) -> bool:
        for place in places:
            found = browse.contact(database, self._queue[place])
            if found and status in (None, found["status"]):
                self.contact, self._place = found, place
                return True
        return False

    def move_on(self) -> None:
        """To the next contact with the chosen status. Past the last, to any that was skipped; else to none."""
        with self.reading() as database:
            if self._first_of(database, range(self._place + 1, len(self._queue)), self._status):
                return
            self.contact, self._place = None, len(self._queue)
            self.catch_up()
            if self._status and (skipped := browse.queue(database, self._status)):
                self._queue, self._place = self._queue + skipped, self._place - 1
                self._first_of(database, range(self._place + 1, len(self._queue)), self._status)

    def move_back(self) -> None:
        """To the contact before, whatever has been decided on it since."""
        with self.reading() as database:
            self._first_of(database, range(self._place - 1, -1, -1), None)

    def go_to(self, contact_ids: list[str]) -> None:
        """To the first of these that exists. Moving on from it resumes where the reviewer was."""
        with self.reading() as database:
            for contact_id in contact_ids:
                if found := browse.contact(database, contact_id):
                    if self._queue[self._place : self._place + 1] != [contact_id]:
                        self._place = max(self._place, 0)
                        self._queue.insert(self._place, contact_id)
                    self.contact = found
                    return
        self.move_on()

    def decide(self, who: str, contact_ids: list[str], field: str, value: str | None) -> None:
        with journal.step(self.path, who, LOCK_WAIT_S) as step:
            journal.decide(step, contact_ids, field, value)
        if self.contact and self.contact["contact_id"] in contact_ids:
            self.contact[field] = value

    def undo(self, who: str) -> list[str]:
        with journal.step(self.path, who, LOCK_WAIT_S) as step:
            touched = journal.undo(step)
        self.go_to(touched)
        return touched
