"""Giving a new run's contacts their ids, and carrying over what people recorded on the run before."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import shapely

from .records import Survey
from .tables import FIELDS, Row, Table, contact_row, sighting_row

# Letters and digits that are not mistaken for each other in handwriting.
_ID_ALPHABET = "ACDEFHJKMNPRTUVWXY3479"
# When several old contacts become one, the most cautious status wins.
_CAUTION = {"confirmed": 0, "unsure": 1, "unreviewed": 2, "rejected": 3}
MAX_CORRECTION_M = 20  # How far a mended compass or height can move a contact, beyond its errors.


@dataclass(frozen=True)
class Stored:
    """The contacts in a survey file. The default is a survey that does not exist yet."""

    contacts: Table = field(default_factory=lambda: Table({}, []))
    sightings: Table = field(default_factory=lambda: Table({}, []))
    prefix: str = ""
    last_number: int = 0
    kept: int = 0  # Contacts that the latest run did not find, kept for what people recorded on them.


def merge(survey: Survey, old: Stored) -> Stored:
    """The new run's rows. A contact seen again keeps its id, status, feature id and the user's own columns.

    Keeping the feature id matters: QGIS saves pending edits by it.
    """
    contacts = [contact_row(contact, survey.epsg) for contact in survey.contacts]
    sightings = [[sighting_row(sighting, contact) for sighting in contact.sightings] for contact in survey.contacts]
    prefix = old.prefix or _prefix(survey, contacts)
    contact_fields, sighting_fields = (FIELDS[name] | survey.detail_fields for name in ("contacts", "sightings"))
    own_columns = [name for name in old.contacts.fields if name not in contact_fields]
    own_sighting_columns = [name for name in old.sightings.fields if name not in sighting_fields]
    old_sightings = defaultdict(list)
    for row in old.sightings.rows:
        old_sightings[row["contact_id"]].append(row)

    number = max([old.last_number, *(row["fid"] for row in old.contacts.rows)])
    before = _pair_up(contacts, sightings, old)
    for index, contact in enumerate(contacts):
        if earlier := before.get(index):
            contact |= {name: earlier[name] for name in ("fid", "contact_id", "status", *own_columns)}
            if all(row["class"] != earlier["class"] for row in old_sightings[earlier["contact_id"]]):
                contact["class"] = earlier["class"]  # A person changed it.
        else:
            number += 1
            contact |= {"fid": number, "contact_id": f"{prefix}-{number}"}
        for row in sightings[index]:
            row["contact_id"] = contact["contact_id"]
            for seen in old_sightings[contact["contact_id"]]:
                if _same_box(row, seen):
                    row |= {name: seen[name] for name in own_sighting_columns}

    paired = {row["fid"] for row in before.values()}
    kept = [
        row
        for row in old.contacts.rows
        if row["fid"] not in paired
        and (
            row["status"] != "unreviewed"
            or not old_sightings[row["contact_id"]]  # A person drew it.
            or any(row[name] is not None for name in own_columns)
        )
    ]
    rows = [row for own in (*sightings, *(old_sightings[row["contact_id"]] for row in kept)) for row in own]
    return Stored(
        Table(contact_fields | old.contacts.fields, contacts + kept),
        Table(sighting_fields | old.sightings.fields, [{**row, "fid": fid} for fid, row in enumerate(rows, 1)]),
        prefix,
        number,
        len(kept),
    )


def _prefix(survey: Survey, contacts: list[Row]) -> str:
    """Four characters from the result itself, so that two surveys share ids only if they hold the same objects."""
    facts = (
        [(item.source, item.details) for item in survey.coverage],
        [(row.get("mgrs"), row["score"]) for row in contacts],
    )
    return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in hashlib.sha256(repr(facts).encode()).digest()[:4])


def _same_box(new: Row, old: Row) -> bool:
    return new["source"] == old["source"] and all(
        abs(new[centre] - old[centre]) <= max(new[side], old[side]) / 2
        for centre, side in (("x_px", "w_px"), ("y_px", "h_px"))
    )


def _pair_up(contacts: list[Row], sightings: list[list[Row]], old: Stored) -> dict[int, Row]:
    """For each new contact that was seen before, its old row. They share a box in some image."""
    old_contacts = {row["contact_id"]: row for row in old.contacts.rows}
    by_source = defaultdict(list)
    for row in old.sightings.rows:
        if row["contact_id"] in old_contacts and row["x_px"] is not None:
            by_source[row["source"]].append(row)
    indexes = {
        source: shapely.STRtree([shapely.Point(row["x_px"], row["y_px"]) for row in rows])
        for source, rows in by_source.items()
    }
    shared: Counter[tuple[int, str]] = Counter()
    offsets = {}
    for index, own in enumerate(sightings):
        for row in (row for row in own if row["source"] in indexes):
            centre = shapely.Point(row["x_px"], row["y_px"])
            nearest, offset = indexes[row["source"]].query_nearest(centre, return_distance=True)
            for seen in (by_source[row["source"]][which] for which in nearest):
                if _same_box(row, seen):
                    shared[index, seen["contact_id"]] += 1
                    offsets[index, seen["contact_id"]] = offset[0] + (row["class"] != seen["class"])

    def rank(pair: tuple[int, str]) -> tuple[int, int, float]:
        return _CAUTION.get(old_contacts[pair[1]]["status"], 1), -shared[pair], offsets[pair]

    before: dict[int, Row] = {}
    taken = set()
    for index, contact_id in sorted(shared, key=rank):
        new, earlier = contacts[index], old_contacts[contact_id]
        # Cameras reuse file names, so a box in the same place of another flight's photo is not the same object.
        if new.get("geometry") and earlier["geometry"]:
            allowed_m = 2 * (new["error_m"] + (earlier["error_m"] or 0)) + MAX_CORRECTION_M
            if new["geometry"].distance(earlier["geometry"]) > allowed_m:
                continue
        if index not in before and contact_id not in taken:
            before[index] = earlier
            taken.add(contact_id)
    return before
