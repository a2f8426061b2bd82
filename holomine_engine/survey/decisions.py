"""Recording what people decide, and the rules for a team. Standard library only.

A step is one transaction: it changes contacts, and appends to `reviews` who did it, when, and how to undo it.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.database import now
from ..language import tr
from .editor import SurveyEditor, editing
from .naming import code_for
from .records import Contact, ContactStatus, Decision

# The fields of a contact that people set, and that copies of a survey are reconciled on.
DECIDED_FIELDS = ("status", "class", "note")


class ChangedError(InputError):
    """A contact is no longer as it was shown, so the decision on it must be made again."""


class ReasonNeededError(InputError):
    """A rejection would overrule another person, and gives no reason."""


class Step:
    """The changes that one person makes with one key or one job. `step` makes one."""

    def __init__(self, survey: SurveyEditor, who: str) -> None:
        self.survey = survey
        self.who = who
        self.when = now()
        self.number = survey.revision[1] + 1
        self.decisions: list[Decision] = []
        self._uids: dict[str, list[str]] = {}  # Of all decisions on each contact that was looked up.

    def look_up(self, contact_ids: Iterable[str]) -> None:
        """Read which decisions these contacts have had. For many, that is quicker at once than as each is changed."""
        if unknown := {contact_id for contact_id in contact_ids if contact_id not in self._uids}:
            self._uids |= {contact_id: [] for contact_id in unknown}
            for decision in self.survey.decisions(unknown):
                self._uids[decision.contact_id].append(decision.uid)

    def new_id(self, prefix: str) -> str:
        """An id for a contact that a person makes. It is not used again, here or in another copy of the survey."""
        while True:
            contact_id = f"{prefix}-{self.number}{code_for(secrets.token_bytes(), 2).translate(_ONLY_LETTERS)}"
            if not (contact_id in self._uids or self.survey.contacts_called([contact_id])):
                return contact_id

    def change(self, action: str, before: Contact | None, after: Contact, reason: str | None = None) -> Contact:
        """Store a new or changed contact, and record that."""
        self.survey.replace_contacts([before] if before else [], [after])
        self.record(action, before, after, reason=reason)
        return after

    def with_status(self, contact: Contact, status: ContactStatus) -> Contact:
        """The contact as this person decides it. That settles any dispute."""
        return replace(
            contact, status=status, typed_status=None, decided_by=self.who, decided_on=self.when, disputed=False
        )

    def record(
        self,
        action: str,
        before: Contact | None,
        after: Contact,
        other_id: str | None = None,
        reason: str | None = None,
    ) -> None:
        """Note the contact as it stands now, tied to its best sighting's pixel."""
        changed = {name: after[name] for name in DECIDED_FIELDS if not before or before[name] != after[name]}
        if not before or before.decided_on != after.decided_on or before.disputed != after.disputed:
            # Agreeing is an opinion too.
            changed |= {"status": after.status, "disputed": after.disputed, "by": after.decided_by}
        self.look_up([after.contact_id])
        best = after.sightings[0] if after.sightings else None
        pixel = {name: getattr(best, name) for name in ("source", "x_px", "y_px")} if best else {}
        decision = Decision(
            after.contact_id,
            action,
            self.who,
            self.when,
            after.status.value,
            after.kind,
            after.note,
            reason,
            other_id,
            uid=secrets.token_hex(8),
            changed=changed,
            after=list(self._uids[after.contact_id]),
            step=self.number,
            **pixel,
        )
        self.decisions.append(decision)
        self._uids[after.contact_id].append(decision.uid)


_ONLY_LETTERS = str.maketrans("3479", "ACEF")


@contextmanager
def step(path: Path, who: str, wait_s: float | None = None) -> Iterator[Step]:
    """One step by one person. It is saved whole when the block ends, or not at all."""
    if not (who or "").strip():
        raise InputError(tr("Give the reviewer's name: every decision is recorded with it."))
    with editing(path, wait_s) as survey:
        survey.inverse = []
        made = Step(survey, who.strip())
        yield made
        survey.add_decisions(made.decisions, survey.inverse)


def check_unchanged(contact: Contact, shown: Contact) -> None:
    """Refuse a decision on a contact that someone, or a new run, changed since it was shown."""
    if (contact.status, contact.decided_on) != (shown.status, shown.decided_on):
        facts = {"contact": contact.contact_id, "status": tr(contact.status.value)}
        if contact.decided_by:
            raise ChangedError(
                tr("{contact} was set to {status} by {name} since it was shown.", name=contact.decided_by, **facts)
            )
        raise ChangedError(tr("{contact} was set to {status} since it was shown.", **facts))
    if (contact.kind, contact.views) != (shown.kind, shown.views):
        raise ChangedError(
            tr("{contact_id} has another class or other views since it was shown.", contact_id=contact.contact_id)
        )


def overruled_by_rejecting(made: Step, contact: Contact) -> str | None:
    """The other person who said that the contact is ordnance and has not withdrawn that, if there is one."""
    if not (contact.status.is_live or contact.status.is_ordnance):
        return None
    opinions: dict[str, ContactStatus | None] = {}
    for decision in made.survey.decisions([contact.contact_id]):
        if "status" in decision.changed and decision.action != "undo":
            opinions[decision.who] = ContactStatus.named(decision.changed["status"])
        elif "status" in decision.changed:
            opinions.pop(decision.who, None)
    if contact.status.is_ordnance:
        opinions[contact.decided_by or "someone"] = contact.status
    others = [who for who, status in opinions.items() if who != made.who and status and status.is_ordnance]
    return others[-1] if others else None


def is_contradiction(contact: Contact, status: ContactStatus) -> bool:
    """Whether scrap is reported where a team found ordnance. The find then stands, until the dispute is settled."""
    was_found = contact.details.get("found") == "yes" and contact.status is ContactStatus.CONFIRMED
    return status is ContactStatus.NOT_ORDNANCE and was_found and not contact.disputed


def set_status(
    made: Step, contact: Contact, status: ContactStatus, reason: str | None = None, action: str = "status"
) -> Contact:
    """A rejection that overrules another person needs a reason, and is listed as disputed for a second look."""
    decided = made.with_status(contact, status)
    reason = (reason or "").strip() or None
    if is_contradiction(contact, status):
        decided = replace(contact, disputed=True)
        reason = reason or tr("It was reported as not ordnance.")
    elif status is ContactStatus.REJECTED and (other := overruled_by_rejecting(made, contact)):
        if not reason:
            raise ReasonNeededError(
                tr(
                    "{contact_id} was confirmed by {other}. Give a reason to reject it.",
                    contact_id=contact.contact_id,
                    other=other,
                )
            )
        decided = replace(decided, disputed=not contact.disputed)
    return made.change(action, contact, decided, reason)


def set_note(made: Step, contact: Contact, note: str | None, shown: Contact | None = None) -> Contact:
    """A note that someone else wrote since the contact was `shown` is kept in front of this one."""
    if shown and shown.note != contact.note:
        note = joined_texts([contact.note, note])
    return made.change("note", contact, replace(contact, note=note))


def joined_texts(texts: Sequence[object]) -> str | None:
    """Several people's texts as one, with nothing said twice."""
    parts = (part for text in texts if text not in (None, "") for part in str(text).split("; "))
    return "; ".join(dict.fromkeys(parts)) or None


def undo_adding(made: Step, contact_id: str) -> bool:
    """Take back this person's latest step only if it added this contact. Returns whether it did."""
    last = made.survey.last_undoable(made.who)
    latest = [each for each in made.survey.decisions_since(last.fid - 1) if each.step == last.step] if last else []
    return any(each.action == "add" and each.contact_id == contact_id for each in latest) and bool(undo(made))


def undo(made: Step) -> list[str]:
    """Take back this person's latest step that still stands. Returns the ids of the contacts that it touched."""
    survey = made.survey
    last = survey.last_undoable(made.who)
    if not last or last.run != survey.revision[0]:
        raise InputError(tr("You have nothing to undo since the detector last ran."))
    since = survey.decisions_since(last.fid - 1)
    touched = list(dict.fromkeys(decision.contact_id for decision in since if decision.step == last.step))
    undone = {decision.step for decision in since if decision.action == "undo"}
    for later in since:
        if later.contact_id in touched and later.who != made.who and later.step not in undone:
            raise InputError(
                tr(
                    "The latest decision on {contact_id} is {who}'s. Decide on it again to change it.",
                    contact_id=later.contact_id,
                    who=later.who,
                )
            )
    before = {contact.contact_id: contact for contact in survey.contacts_called(touched)}
    survey.take_back(last.inverse)
    after = {contact.contact_id: contact for contact in survey.contacts_called(touched)}
    made.number = last.step
    for contact_id in touched:
        if contact := after.get(contact_id) or before.get(contact_id):
            made.record("undo", before.get(contact_id), contact)
    return touched
