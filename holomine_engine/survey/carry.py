"""Giving a new run's contacts their ids, and carrying over what people recorded on the run before."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import shapely

from .by_hand import PLACE_FIELDS
from .records import Survey
from .regroup import regrouped
from .schema import STATUSES, id_for, status_of
from .tables import FIELDS, Row, Table, contact_row, sighting_row

# Letters and digits that are not mistaken for each other in handwriting.
_ID_ALPHABET = "ACDEFHJKMNPRTUVWXY3479"
MAX_CORRECTION_M = 20  # How far a mended compass or height can move a contact, beyond its errors.
MAX_GROWTH = 2  # A box this many times as long as a rejected one shows something else.

Found = tuple[Row, list[Row]]  # A contact and its sightings.


@dataclass(frozen=True)
class Stored:
    """The contacts in a survey file. The default is a survey that does not exist yet."""

    contacts: Table = field(default_factory=lambda: Table({}, []))
    sightings: Table = field(default_factory=lambda: Table({}, []))
    prefix: str = ""
    last_number: int = 0
    actions: dict[str, set[str]] = field(default_factory=dict)  # What reviewers did to each contact.
    kept: int = 0  # Contacts that the latest run did not find, kept for what people recorded on them.


class _Earlier:
    """Finds the old sightings that a new one repeats."""

    def __init__(self, old: Stored) -> None:
        self.contacts = {row["contact_id"]: row for row in old.contacts.rows}
        self._by_source = defaultdict(list)
        for row in old.sightings.rows:
            if row["contact_id"] in self.contacts and row["x_px"] is not None:
                self._by_source[row["source"]].append(row)
        self._indexes = {
            source: shapely.STRtree(shapely.points([(row["x_px"], row["y_px"]) for row in rows]))
            for source, rows in self._by_source.items()
        }

    def matches(self, row: Row, contact: Row) -> list[tuple[str, float]]:
        """The old contacts that hold the sighting's box, and how much their boxes differ."""
        if row["source"] not in self._indexes:
            return []
        centre = shapely.Point(row["x_px"], row["y_px"])
        nearest, offset = self._indexes[row["source"]].query_nearest(centre, return_distance=True)
        found = []
        for seen in (self._by_source[row["source"]][which] for which in nearest):
            earlier = self.contacts[seen["contact_id"]]
            if _same_box(row, seen, status_of(earlier["status"]) == "rejected") and _same_place(contact, earlier):
                found.append((seen["contact_id"], offset[0] + (row["class"] != seen["class"])))
        return found


def merge(survey: Survey, old: Stored) -> Stored:
    """The new run's rows. A contact seen again keeps its id, status, note, feature id and the user's own columns.

    Keeping the feature id matters: QGIS saves pending edits by it.
    """
    found = [
        (contact_row(contact, survey.epsg), [sighting_row(sighting, contact) for sighting in contact.sightings])
        for contact in survey.contacts
    ]
    prefix = old.prefix or _prefix(survey, [contact for contact, _ in found])
    contact_fields, sighting_fields = (FIELDS[name] | survey.detail_fields for name in ("contacts", "sightings"))
    own_columns = ["note", "by_hand", *(name for name in old.contacts.fields if name not in contact_fields)]
    own_sighting_columns = [name for name in old.sightings.fields if name not in sighting_fields]
    old_sightings = defaultdict(list)
    for row in old.sightings.rows:
        old_sightings[row["contact_id"]].append(row)

    earlier_boxes = _Earlier(old)
    if shaped := {name for name, actions in old.actions.items() if actions & {"merge", "split"}}:
        found = _as_people_grouped(found, earlier_boxes, shaped, survey.epsg)
    number = max([old.last_number, *(row["fid"] for row in old.contacts.rows)])
    before = _pair_up(found, earlier_boxes)
    for index, (contact, sightings) in enumerate(found):
        if earlier := before.get(index):
            contact |= {name: earlier.get(name) for name in ("fid", "contact_id", "status", *own_columns)}
            contact |= {name: earlier[name] for name in PLACE_FIELDS if earlier.get("by_hand")}
            was_seen = old_sightings[earlier["contact_id"]]
            renamed = all(row["class"] != earlier["class"] for row in was_seen)
            if renamed or earlier["status"] == "confirmed" or "class" in old.actions.get(earlier["contact_id"], ()):
                contact["class"] = earlier["class"]
            drawn = [seen for seen in was_seen if seen["score"] is None]
            sightings += [seen for seen in drawn if not any(_same_box(row, seen) for row in sightings)]
            contact |= {"views": len(sightings), "chances": max(contact["chances"], len(sightings))}
        else:
            number += 1
            contact |= {"fid": number, "contact_id": id_for(prefix, number)}
        for row in sightings:
            row["contact_id"] = contact["contact_id"]
            for seen in old_sightings[contact["contact_id"]] if own_sighting_columns else ():
                if _same_box(row, seen):
                    row |= {name: seen[name] for name in own_sighting_columns}

    paired = {row["fid"] for row in before.values()}
    kept = [
        (row, old_sightings[row["contact_id"]])
        for row in old.contacts.rows
        if row["fid"] not in paired
        and (
            row["status"] != "unreviewed"
            or row["contact_id"] in old.actions
            or not old_sightings[row["contact_id"]]  # A person drew it.
            or any(row.get(name) is not None for name in own_columns)
        )
    ]
    rows = [row for _, own in found + kept for row in own]
    return Stored(
        Table(contact_fields | old.contacts.fields, [contact for contact, _ in found + kept]),
        Table(sighting_fields | old.sightings.fields, [{**row, "fid": fid} for fid, row in enumerate(rows, 1)]),
        prefix,
        number,
        old.actions,
        len(kept),
    )


def _prefix(survey: Survey, contacts: list[Row]) -> str:
    """Four characters from the result itself, so that two surveys share ids only if they hold the same objects."""
    facts = (
        [(item.source, item.details) for item in survey.coverage],
        [(row.get("mgrs"), row["score"]) for row in contacts],
    )
    return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in hashlib.sha256(repr(facts).encode()).digest()[:4])


def _same_box(new: Row, old: Row, strictly: bool = False) -> bool:
    """`strictly` is for a rejection, which must not pass to a mine whose box merely takes in the leaf's."""
    if strictly and max(new["w_px"], new["h_px"]) > MAX_GROWTH * max(old["w_px"], old["h_px"]):
        return False
    return new["source"] == old["source"] and all(
        abs(new[centre] - old[centre]) <= (min if strictly else max)(new[side], old[side]) / 2
        for centre, side in (("x_px", "w_px"), ("y_px", "h_px"))
    )


def _same_place(new: Row, old: Row) -> bool:
    """Cameras reuse file names, so a box in the same place of another flight's photo is not the same object."""
    if not (new.get("geometry") and old["geometry"]):
        return True
    allowed_m = 2 * ((new["error_m"] or 0) + (old["error_m"] or 0)) + MAX_CORRECTION_M
    return bool(new["geometry"].distance(old["geometry"]) <= allowed_m)


def _as_people_grouped(found: list[Found], earlier: _Earlier, shaped: set[str], epsg: int) -> list[Found]:
    """Repeat the merges and splits that made the `shaped` contacts."""
    groups: dict[str | int, list[tuple[Row, Row]]] = defaultdict(list)
    for index, (contact, sightings) in enumerate(found):
        owners = [
            next((name for name, _ in earlier.matches(row, contact) if name in shaped), None) for row in sightings
        ]
        named = {owner for owner in owners if owner}
        # New views go with the old ones, unless those were split apart.
        others = named.pop() if len(named) == 1 else index
        for row, owner in zip(sightings, owners, strict=True):
            groups[owner or others].append((row, contact))
    regrouping = []
    for members in groups.values():
        first = members[0][1]
        whole = len(members) == first["views"] and all(contact is first for _, contact in members)
        regrouping.append((first if whole else first | regrouped(members, epsg), [row for row, _ in members]))
    return regrouping


def _pair_up(found: list[Found], earlier: _Earlier) -> dict[int, Row]:
    """For each new contact that was seen before, its old row. When several fit, the most cautious status wins."""
    shared: Counter[tuple[int, str]] = Counter()
    offsets = {}
    for index, (contact, sightings) in enumerate(found):
        for contact_id, offset in (match for row in sightings for match in earlier.matches(row, contact)):
            shared[index, contact_id] += 1
            offsets[index, contact_id] = offset

    def rank(pair: tuple[int, str]) -> tuple[int, int, float]:
        return STATUSES.index(status_of(earlier.contacts[pair[1]]["status"])), -shared[pair], offsets[pair]

    before: dict[int, Row] = {}
    taken = set()
    for index, contact_id in sorted(shared, key=rank):
        if index not in before and contact_id not in taken:
            before[index] = earlier.contacts[contact_id]
            taken.add(contact_id)
    return before
