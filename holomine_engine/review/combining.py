"""Keeping what people wrote on several contacts, or on several copies of one, when those become one contact."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..language import any_of
from ..survey.carry import Marks
from ..survey.decisions import joined_texts
from ..survey.places import UNSTATED_ERROR_M, as_point, placed_at
from ..survey.records import Contact

# Words that other jobs read, from the one that stands down. Any other texts are joined.
_VERDICTS = {
    "found": ("yes", "no"),
    "old_status": ("confirmed", "unsure"),
    "change": ("new", "unchanged", "not_seen", "not_imaged"),
}


def combined_details(records: Sequence[Any], marks: Marks) -> tuple[dict[str, Any], list[str]]:
    """The other columns of contacts, sightings or rows of coverage as one. A sensor's values are the first record's.

    Returns them, and a remark for each column whose numbers differ, as it can hold only one.
    """
    details = {}
    remarks = []
    for name in dict.fromkeys(name for record in records for name in record.details):
        values = [value for record in records if (value := record.details.get(name)) is not None]
        distinct = sorted(set(values), key=str)
        if len(distinct) < 2 or name in marks.sensor_columns:
            details[name] = values[0] if values else None
        elif name in _VERDICTS:
            details[name] = next((word for word in _VERDICTS[name] if word in distinct), distinct[0])
        elif all(isinstance(value, str) for value in distinct) and name not in marks.date_columns:
            details[name] = "; ".join(sorted((joined_texts(distinct) or "").split("; ")))
        else:
            details[name] = distinct[-1]
            remarks.append(f"{name}: {any_of(map(str, distinct))}")
    return details, remarks


def placed_by_people(contact: Contact, versions: Sequence[Contact], epsg: int) -> Contact:
    """If a person placed any of the `versions`, the contact lies there, and its circle takes in the others."""
    placed = [(point, each) for each in versions if (point := as_point(each.position))]
    by_hand = sorted(point for point, each in placed if each.by_hand or not each.sightings)
    if not by_hand:
        return contact
    position = by_hand[0]
    errors_m = [each.error_m for point, each in placed if point == position]
    # Where a person merely moved it, its earlier place does not count.
    others = [point for point, each in placed if point in by_hand or each.contact_id != contact.contact_id]
    farthest_m = max(math.dist(point, position) for point in others)
    error_m = max(filter(None, errors_m), default=None)
    if farthest_m:
        error_m = max(error_m or UNSTATED_ERROR_M, farthest_m)
    return replace(
        placed_at(contact, position, error_m, epsg), by_hand=any(each.by_hand or each.sightings for each in versions)
    )
