"""What has changed between two surveys of the same ground."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from ..language import tr
from ..survey.classes import class_key
from ..survey.contents import Contents
from ..survey.pairing import Places, candidates, nearest_first, shared_shift
from ..survey.places import UNSTATED_ERROR_M
from ..survey.records import Contact, Status
from ..survey.schema import REAL, TEXT
from ..survey.task import imaged_in

CHANGE_FIELDS = {"change": TEXT, "reason": TEXT, "old_id": TEXT, "old_status": TEXT, "moved_m": REAL}
_UNPLACED = {"change": "unplaced", "reason": tr("It has no position, so it was not compared.")}
_NOT_SEEN = {"change": "not_seen", "reason": tr("The spot was imaged again. The object may still be there.")}
_NOT_IMAGED = {"change": "not_imaged", "reason": tr("The new survey did not image all of this spot.")}
_FIRST_LOOK = tr("The earlier survey did not image all of this spot.")


@dataclass(frozen=True)
class Changes:
    """Contacts with the CHANGE_FIELDS in their details."""

    later: list[Contact]
    missing: list[Contact]  # The earlier survey's live contacts that have no match.
    method: str  # How they were matched, for the summary.


@dataclass(frozen=True)
class _Side:
    """One survey's contacts that have a position."""

    survey: Contents
    contacts: list[Contact]
    places: Places

    @classmethod
    def of(cls, survey: Contents) -> "_Side":
        placed = [contact for contact in survey.contacts if contact.position is not None]
        points = np.reshape([contact.position for contact in placed], (-1, 2))
        return cls(survey, placed, Places(points, np.array([each.error_m or UNSTATED_ERROR_M for each in placed])))

    def imaged_by(self, other: "_Side", shift: np.ndarray, gate_m: float | None) -> np.ndarray:
        """Whether the other survey imaged all the ground on which each of these contacts can lie (contacts,)."""
        errors_m = self.places.errors_m
        if not len(errors_m):
            return np.zeros(0, bool)
        radii_m = np.full(len(errors_m), gate_m) if gate_m else np.hypot(errors_m, _footprint_error_m(other.survey))
        # A contact that is far vaguer than its neighbours did not share in their alignment.
        radii_m = np.where(errors_m > 2 * np.median(errors_m), np.maximum(errors_m, radii_m), radii_m)
        imaged = imaged_in(other.survey.coverage)
        shapely.prepare(imaged)
        return np.asarray(shapely.covers(imaged, shapely.buffer(shapely.points(self.places.points + shift), radii_m)))


def changes_between(earlier: Contents, later: Contents, seen_as: Mapping[str, set[str]]) -> Changes:
    """Both are in one coordinate system. `seen_as` has the classes of the earlier contacts' sightings, by their ids."""
    old = _Side.of(earlier)
    new = _Side.of(later)
    pairs = candidates(old.places, new.places)
    # What the detector or a person called each.
    old_names = [set(map(class_key, (each.kind, *seen_as.get(each.contact_id, ())))) for each in old.contacts]
    new_names = [{class_key(each.kind), *(class_key(seen.kind) for seen in each.sightings)} for each in new.contacts]
    pairs = pairs[np.array([bool(old_names[i] & new_names[j]) for i, j in pairs.tolist()], bool)]
    shift, gate_m = shared_shift(old.places, new.places, pairs) or (np.zeros(2), None)
    matches = _matches(old, new, pairs, shift, gate_m)

    changed = {}
    for index, (contact, was_imaged) in enumerate(zip(new.contacts, new.imaged_by(old, -shift, gate_m), strict=True)):
        if index in matches:
            moved_m = float(np.hypot(*(new.places.points[index] - shift - old.places.points[matches[index]])))
            changed[contact.contact_id] = _unchanged(contact, old.contacts[matches[index]], round(moved_m, 2))
        else:
            changed[contact.contact_id] = _marked(
                contact, {"change": "new", "reason": None if was_imaged else _FIRST_LOOK}
            )
    verdicts = {
        contact.contact_id: _NOT_SEEN if is_imaged else _NOT_IMAGED
        for contact, is_imaged in zip(old.contacts, old.imaged_by(new, shift, gate_m), strict=True)
    }
    matched = {old.contacts[index].contact_id for index in matches.values()}
    return Changes(
        [changed.get(contact.contact_id) or _marked(contact, _UNPLACED) for contact in later.contacts],
        [
            _marked(contact, verdicts.get(contact.contact_id, _UNPLACED) | _was(contact))
            for contact in earlier.contacts
            if contact.contact_id not in matched and contact.status.is_live
        ],
        _method(shift, gate_m),
    )


def _footprint_error_m(survey: Contents) -> float:
    errors_m = [each.error_m for each in survey.coverage if each.status is Status.IMAGED]
    errors_m = errors_m if any(errors_m) else [contact.error_m for contact in survey.contacts]
    return float(np.median([error_m for error_m in errors_m if error_m] or [UNSTATED_ERROR_M]))


def _matches(old: _Side, new: _Side, pairs: np.ndarray, shift: np.ndarray, gate_m: float | None) -> dict[int, int]:
    """The index of each new contact's match among the old.

    A rejection never stands in for a live contact. A new contact is tied to an old rejection only if that is sure.
    """
    was_live = np.array([old.contacts[index].status.is_live for index in pairs[:, 0]], bool)
    is_live = np.array([new.contacts[index].status.is_live for index in pairs[:, 1]], bool)
    apart_m = np.hypot(*(new.places.points[pairs[:, 1]] - shift - old.places.points[pairs[:, 0]]).T)
    near = apart_m <= (gate_m or np.inf)
    matches: dict[int, int] = {}
    for which in (was_live & is_live, ~was_live & (~is_live | bool(gate_m))):
        nearest_first(pairs[which & near], apart_m[which & near], matches)
    return matches


def _marked(contact: Contact, values: dict[str, Any]) -> Contact:
    return replace(contact, details=contact.details | dict.fromkeys(CHANGE_FIELDS) | values)


def _was(contact: Contact) -> dict[str, Any]:
    return {"old_id": contact.contact_id, "old_status": contact.status.value}


def _unchanged(contact: Contact, earlier: Contact, moved_m: float) -> Contact:
    """In case they are two objects, the circle takes in the earlier place."""
    marked = _marked(contact, {"change": "unchanged", "moved_m": moved_m, **_was(earlier)})
    return replace(marked, error_m=max(contact.error_m or UNSTATED_ERROR_M, moved_m))


def _method(shift: np.ndarray, gate_m: float | None) -> str:
    if not gate_m:
        return tr(
            "Too few contacts agree to align the surveys, so contacts within their error circles are taken to be one."
        )
    return tr(
        "The new survey lies {east:+.2f} m east and {north:+.2f} m north of the old. With that taken out, contacts "
        "within {gate_m:.2f} m are one.",
        east=shift[0],
        north=shift[1],
        gate_m=gate_m,
    )
