"""One person's way through one survey: which contact is next, and what others have done. It holds no widget."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...holomine_engine.survey.file import SurveyFile
from ...holomine_engine.survey.handle import Survey, open_survey
from ...holomine_engine.survey.records import Contact, ContactStatus, Decision, merge_reach_m
from ..project_layers import GLANCE_WAIT_S
from .learning import Learning

LOCK_WAIT_S = 3  # The window is frozen meanwhile.
# Two lists for a second look. The panel's other lists are by status, or of all contacts.
DISPUTED = "disputed"
HIGH_REJECTED = "high_rejected"
HIGH_SCORE = 0.6
MAX_UNPLACED_NEIGHBOURS = 200


class Session:
    """The file is open only during a call, so that other people and jobs can write to it between keys.

    `listing` is a status, DISPUTED, HIGH_REJECTED or None for all. `contact` is the one on the screen, with its crops.
    """

    def __init__(self, path: Path, listing: str | None) -> None:
        self.survey = open_survey(path, LOCK_WAIT_S)
        self.path = path
        self.contact: Contact | None = None
        self._listing = listing
        self._place = -1
        self.survey.catch_up()  # A read-only survey is refused before any work is done.
        with self.survey.reading() as file:
            self.epsg = file.epsg
            self._run, self._last_decision = file.revision
            self.learning = Learning(file)
            self._queue = self._listed(file)
        self.move_on()

    def _listed(self, file: SurveyFile) -> list[str]:
        if self._listing == DISPUTED:
            return file.disputed()
        if self._listing == HIGH_REJECTED:
            return file.rejected_from(HIGH_SCORE)
        return self._in_order(file.queue(ContactStatus.named(self._listing)))

    def _in_order(self, contact_ids: list[str]) -> list[str]:
        return self.learning.ordered(contact_ids) if self._listing == ContactStatus.UNREVIEWED else contact_ids

    def _is_listed(self, contact: Contact) -> bool:
        if self._listing == DISPUTED:
            return contact.disputed
        wanted = ContactStatus.REJECTED if self._listing == HIGH_REJECTED else self._listing
        return wanted in (None, contact.status)

    def _first_of(self, file: SurveyFile, places: range, listed_only: bool) -> bool:
        for place in places:
            for found in file.contacts_called([self._queue[place]], crops=True):
                if not listed_only or self._is_listed(found):
                    self.contact = found
                    self._place = place
                    return True
        return False

    def move_on(self) -> None:
        """To the next contact of the list. Past the last, to any that still wants a decision; else to none."""
        with self.survey.reading() as file:
            if self._first_of(file, range(self._place + 1, len(self._queue)), listed_only=True):
                return
        self.contact = None
        self._place = len(self._queue)
        self.survey.catch_up()
        if self._listing not in (ContactStatus.UNREVIEWED, ContactStatus.UNSURE, DISPUTED):
            return
        with self.survey.reading() as file:
            start = len(self._queue)
            self._queue += self._listed(file)
            self._first_of(file, range(start, len(self._queue)), listed_only=True)

    def move_back(self) -> None:
        """To the contact before, whatever has been decided on it since."""
        with self.survey.reading() as file:
            self._first_of(file, range(self._place - 1, -1, -1), listed_only=False)

    def go_to(self, contact_ids: Iterable[str]) -> None:
        """To the first of these that exists. Moving on from it resumes where the reviewer was."""
        with self.survey.reading() as file:
            found = next((each for name in contact_ids for each in file.contacts_called([name], crops=True)), None)
        if not found:
            self.move_on()
            return
        if self._queue[self._place : self._place + 1] != [found.contact_id]:
            self._place = max(self._place, 0)
            self._queue.insert(self._place, found.contact_id)
        self.contact = found

    def reload(self) -> None:
        """Read the present contact again. If it is gone, move on."""
        self.go_to([self.contact.contact_id] if self.contact else [])

    def keep_note(self) -> None:
        """Take in the contact's saved note, and nothing else that may have changed since it was shown."""
        with self.survey.reading() as file:
            self.contact = self.contact and replace(self.contact, note=file.contact(self.contact.contact_id).note)

    def is_stale(self, file: SurveyFile) -> bool:
        """Whether the present contact is no longer as it was shown."""
        shown = [self.contact] if self.contact else []
        return file.contacts_called([each.contact_id for each in shown], crops=True) != shown

    def news(self) -> tuple[bool, list[Decision]]:
        """Whether a job has changed the flights since the last call, and the decisions that were made since then.

        The contacts that are still to come are put in the order that has been learnt by now.
        """
        with Survey(self.path, GLANCE_WAIT_S).reading() as file:
            decisions = file.decisions_since(self._last_decision)
            last_run = self._run
            self._run, self._last_decision = file.revision
            if self._run != last_run:
                self.epsg = file.epsg
                self.learning = Learning(file)
                self._queue = self._listed(file)
                self._place = -1
        self.learning.learn(decisions)
        if self.learning.catch_up():
            self._queue[self._place + 1 :] = self._in_order(self._queue[self._place + 1 :])
        return self._run != last_run, decisions


def neighbours(file: SurveyFile, contact: Contact) -> list[tuple[Contact, float | None]]:
    """The contacts that could be the same object, with their distances: the near ones, or those that look alike."""
    if contact.position is None:
        names = [*file.group_of(contact), *file.queue()][:MAX_UNPLACED_NEIGHBOURS]
        return [(other, None) for other in file.contacts_called(names) if other.fid != contact.fid]
    east, north = contact.position
    reach_m = merge_reach_m(contact, contact) + (file.largest_error_m() or 0)
    near = file.contacts_within(east - reach_m, north - reach_m, east + reach_m, north + reach_m)
    apart = [(other, math.dist(other.position, (east, north))) for other in near if other.position is not None]
    allowed = [(other, m) for other, m in apart if other.fid != contact.fid and m <= merge_reach_m(contact, other)]
    allowed.sort(key=lambda pair: pair[1])
    return list(allowed)
