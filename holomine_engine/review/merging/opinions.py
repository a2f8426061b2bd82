"""What stands of the decisions that people made on one contact, in copies of a survey that were apart.

Each decision lists those that its maker's copy held. One that a later decision knew of has been replaced by it. Those
that are left were made without knowing of each other, and if they differ, people disagree.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...survey.classes import class_key
from ...survey.decisions import DECIDED_FIELDS, joined_texts
from ...survey.records import Contact, ContactStatus, Decision

IN_THE_TABLE = "(attribute table)"


def uid_for(*facts: object) -> str:
    """For a decision that a merge records. Every merge that meets the same facts records the same one."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def as_decided(contact: Contact, decisions: Sequence[Decision]) -> Contact:
    """The contact with the status, class and note that follow from all the decisions on it."""
    opinions = [each for each in _latest(decisions, "status") if _status_in(each) is not ContactStatus.UNREVIEWED]
    # What a team did on the spot settles what was said before it. But scrap does not undo another team's find.
    settled = max((each.when for each in opinions if _status_in(each).is_from_field), default="")
    is_scrap = any(_status_in(each) is ContactStatus.NOT_ORDNANCE for each in opinions)
    opinions = [
        each
        for each in opinions
        if _status_in(each).is_from_field or (is_scrap and each.action == "field") or not "" < each.when <= settled
    ]
    standing = min(reversed(opinions), key=lambda each: _status_in(each).rank, default=None)
    classes = [each for each in _latest(decisions, "class") if each.changed["class"]]
    from_field = [each for each in classes if each.action == "field"]
    classes_seen = any({each.uid for each in classes} <= set(opinion.after) for opinion in opinions)
    kinds = sorted({each.changed["class"] for each in from_field or classes})
    kinds_differ = len(set(map(class_key, kinds))) > 1 and not classes_seen
    is_disputed = (
        len({_status_in(each) for each in opinions}) > 1
        or any(each.changed.get("disputed") for each in opinions)
        or kinds_differ
    )
    notes = [each.changed["note"] for each in _latest(decisions, "note")]
    if kinds_differ:  # The class that does not stand may be the more dangerous one.
        notes.append(f"class: {' / '.join(kinds)}")  # English: a column's name.
    return replace(
        contact,
        status=_status_in(standing) if standing else ContactStatus.UNREVIEWED,
        decided_by=standing.changed.get("by", standing.who) if standing and standing.who != IN_THE_TABLE else None,
        decided_on=standing.when or None if standing else None,
        disputed=is_disputed,
        kind=(from_field or classes)[-1].changed["class"] if classes else contact.kind,
        note=joined_texts(notes),
    )


def unrecorded(contact: Contact, decisions: Sequence[Decision]) -> list[Decision]:
    """A decision for each field that a person changed in the attribute table, which records none."""
    detected = [seen.kind for seen in contact.sightings]
    by_detector = replace(contact, kind=contact.kind if contact.kind in detected else None)
    recorded = as_decided(by_detector, decisions)
    known = sorted(each.uid for each in decisions)
    made = []
    for name in DECIDED_FIELDS:
        value: Any = contact[name]
        if (value or None) != (recorded[name] or None):
            uid = uid_for(contact.contact_id, _pixel_of(contact), name, str(value), known)
            facts = (contact.status.value, contact.kind, contact.note)
            made.append(
                Decision(
                    contact.contact_id, name, IN_THE_TABLE, "", *facts, uid=uid, changed={name: value}, after=known
                )
            )
    return made


def _pixel_of(contact: Contact) -> object:
    """What tells two contacts apart that have come by the same id in two copies."""
    return min(((seen.digest, seen.x_px, seen.y_px) for seen in contact.sightings), default=(contact.lon, contact.lat))


def _latest(decisions: Sequence[Decision], field: str) -> list[Decision]:
    """The decisions on this field that none has replaced, oldest first."""
    on_field = [each for each in decisions if field in each.changed]
    replaced = {uid for each in on_field for uid in each.after}
    return sorted((each for each in on_field if each.uid not in replaced), key=lambda each: (each.when or "", each.uid))


def _status_in(decision: Decision) -> ContactStatus:
    return ContactStatus.named(decision.changed["status"]) or ContactStatus.UNREVIEWED
