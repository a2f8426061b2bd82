"""What a new run keeps of the runs before it, as pure functions over records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import scipy

from .measure import measured
from .records import Contact, ContactStatus, Sighting

MAX_RISE = 0.2  # A sighting that scores this much more than a dismissed contact's is shown to a person.
MAX_GROWTH = 2  # A box this many times as long as a rejected one shows something else.
MEASURED_BY_HAND = ("shadow_m", "height_m")  # What a person's measurement of a sonar contact sets.


@dataclass(frozen=True)
class Marks:
    """What tells a person's work on a contact from a detector's."""

    actions: Mapping[str, set[str]]  # What reviewers did to each contact, by its id.
    sensor_columns: Collection[str]
    date_columns: Collection[str] = ()  # Those of the user's that cannot hold any text.

    @classmethod
    def for_columns(cls, sensor_columns: Collection[str], types: Mapping[str, str]) -> "Marks":
        """Without the reviewers' actions. `types` are the SQL types of the contacts' other columns."""
        return cls({}, sensor_columns, [name for name, kind in types.items() if kind.startswith("DATE")])

    def own_values(self, record: Any) -> dict[str, Any]:
        """The values in the user's own columns of a contact, a sighting or a row of coverage."""
        details = record.details.items()
        return {name: value for name, value in details if value is not None and name not in self.sensor_columns}

    def named_by_person(self, contact: Contact) -> bool:
        """Whether a person chose its class, or agreed with it."""
        renamed = all(seen.kind != contact.kind for seen in contact.sightings)
        return renamed or contact.status.is_ordnance or "class" in self.actions.get(contact.contact_id, ())

    def are_on(self, contact: Contact) -> bool:
        """Whether a person decided on the contact, wrote on it, moved it or made it."""
        return bool(
            contact.status is not ContactStatus.UNREVIEWED
            or contact.contact_id in self.actions
            or contact.typed_status
            or contact.note
            or contact.by_hand
            or self.named_by_person(contact)
            or self.own_values(contact)
            or any(seen.score is None or self.own_values(seen) for seen in contact.sightings)
        )


@dataclass(frozen=True)
class Carried:
    """The contacts after a run."""

    again: list[Contact]  # Earlier contacts that the run found again.
    new: list[Contact]  # They have no id yet.
    kept: list[Contact]  # Earlier contacts that it did not find, kept for people's work on them or for other views.


def same_box(new: Sighting, old: Sighting, strictly: bool = False) -> bool:
    """`strictly` is for a rejection, which must not pass to a mine whose box merely takes in the leaf's."""
    if image_of(new) != image_of(old):
        return False
    if strictly and max(new.w_px, new.h_px) > MAX_GROWTH * max(old.w_px, old.h_px):
        return False
    reach = min if strictly else max
    across = abs(new.x_px - old.x_px) <= reach(new.w_px, old.w_px) / 2
    down = abs(new.y_px - old.y_px) <= reach(new.h_px, old.h_px) / 2
    return across and down


def may_take_in(contact: Contact, seen: Sequence[Sighting], unseen: Sequence[Sighting]) -> bool:
    """Whether the contact's status may pass to sightings that were `unseen` when it was decided on those `seen`."""
    if contact.status.is_live or not unseen:
        return True
    if contact.status in (ContactStatus.DESTROYED, ContactStatus.REMOVED):
        return False  # What is seen where a mine was dealt with may be another mine.
    highest = max((each.certainty for each in seen), default=0) + MAX_RISE
    return all(each.kind in {other.kind for other in seen} and each.certainty <= highest for each in unseen)


def image_of(sighting: Sighting) -> object:
    """What its image is known by: its content or, in a flight that an older HoloMine wrote, its name."""
    return sighting.digest or (sighting.flight, sighting.source)


class Boxes:
    """Finds the contacts that hold the same box as a sighting."""

    def __init__(self, contacts: Iterable[Contact]) -> None:
        self._by_image: dict[object, list[tuple[Sighting, Contact]]] = defaultdict(list)
        for contact in contacts:
            for sighting in contact.sightings:
                self._by_image[image_of(sighting)].append((sighting, contact))
        self._trees = {
            image: scipy.spatial.KDTree([(seen.x_px, seen.y_px) for seen, _ in held])
            for image, held in self._by_image.items()
        }

    def holding(self, sighting: Sighting) -> list[tuple[Contact, float]]:
        """The contacts whose box is nearest to this one and the same, each with how much the two differ."""
        if (image := image_of(sighting)) not in self._trees:
            return []
        centre = (sighting.x_px, sighting.y_px)
        offset_px = self._trees[image].query(centre)[0]
        found = []
        for index in self._trees[image].query_ball_point(centre, offset_px + 1e-6):
            seen, contact = self._by_image[image][index]
            if same_box(sighting, seen, strictly=not contact.status.is_live):
                found.append((contact, offset_px + (sighting.kind != seen.kind) + (sighting.source != seen.source)))
        return found


def carry(
    found: list[Contact],
    earlier: list[Contact],
    is_replaced: Callable[[Sighting], bool],
    is_unseen: Callable[[Sighting, Contact], bool],
    marks: Marks,
    epsg: int,
    left_out: Collection[str] = (),
) -> Carried:
    """Lay the contacts that a run `found` over the `earlier` ones that have a sighting in any of its images.

    `is_replaced` tells the earlier sightings that this run stands in for, and `is_unseen` those whose image came to
    the survey after a contact was decided on. A contact that is found again keeps its id and all that people recorded.
    The run did not search for the classes `left_out`, so it drops no contact of theirs.
    """
    boxes = Boxes(earlier)
    if shaped := {name for name, actions in marks.actions.items() if actions & {"merge", "split"}}:
        found = _as_people_grouped(found, boxes, shaped, epsg)
    before = _pair_up(found, boxes, is_unseen)
    again = [seen_again(before[index], found[index], is_replaced, marks, epsg) for index in sorted(before)]
    new = [contact for index, contact in enumerate(found) if index not in before]
    paired = {contact.contact_id for contact in again}
    kept = []
    for contact in (contact for contact in earlier if contact.contact_id not in paired):
        if marks.are_on(contact) or any(seen.kind in left_out for seen in contact.sightings):
            kept.append(replace(contact, lookalike=None))  # The run has numbered its groups afresh.
        elif rest := [seen for seen in contact.sightings if not is_replaced(seen)]:
            kept.append(with_sightings(contact, rest, epsg))
    return Carried(again, new, kept)


def seen_again(
    earlier: Contact, found: Contact, is_replaced: Callable[[Sighting], bool], marks: Marks, epsg: int
) -> Contact:
    """The earlier contact, with the sightings that a run has `found` of it."""
    left = list(earlier.sightings)
    sightings = []
    for sighting in found.sightings:
        repeated = (seen for seen in left if (is_replaced(seen) or seen.score is None) and same_box(sighting, seen))
        if old := next(repeated, None):
            left.remove(old)
            details = dict.fromkeys(old.details) | marks.own_values(old) | sighting.details
            sighting = replace(sighting, fid=old.fid, details=details)
        sightings.append(sighting)
    others = [seen for seen in left if not is_replaced(seen) or marks.own_values(seen)]
    contact = with_sightings(earlier, sightings + others, epsg)
    # Where another flight saw it better, that flight's class and measurements stand.
    if max(seen.certainty for seen in sightings) < max((seen.score or 0 for seen in others), default=0):
        return contact
    kind = earlier.kind if marks.named_by_person(earlier) or not earlier.status.is_live else found.kind
    details = dict.fromkeys(earlier.details) | marks.own_values(earlier) | found.details
    if "measure" in marks.actions.get(earlier.contact_id, ()):
        details |= {name: earlier.details.get(name) for name in MEASURED_BY_HAND}
    if earlier.details.get("found") and "depth_cm" in earlier.details:
        details["depth_cm"] = earlier.details["depth_cm"]  # A team's, though older radar flights list it as theirs.
    return replace(contact, kind=kind, details=details, lookalike=found.lookalike)


def with_sightings(contact: Contact, sightings: list[Sighting], epsg: int) -> Contact:
    """Measure the contact again from these sightings. A circle that a person widened does not shrink."""
    changed = measured(contact, sightings, epsg)
    as_measured_m = measured(contact, contact.sightings, epsg).error_m
    if contact.error_m and changed.error_m and as_measured_m and contact.error_m > as_measured_m:
        return replace(changed, error_m=max(contact.error_m, changed.error_m))
    return changed


def _as_people_grouped(found: list[Contact], boxes: Boxes, shaped: set[str], epsg: int) -> list[Contact]:
    """Repeat the merges and splits that made the `shaped` contacts."""
    groups: dict[str | int, list[Sighting]] = defaultdict(list)
    parents: dict[str | int, Contact] = {}
    for index, contact in enumerate(found):
        owners = [
            next((held.contact_id for held, _ in boxes.holding(seen) if held.contact_id in shaped), None)
            for seen in contact.sightings
        ]
        named = {owner for owner in owners if owner}
        # New views go with the old ones, unless those were split apart.
        others = named.pop() if len(named) == 1 else index
        for sighting, owner in zip(contact.sightings, owners, strict=True):
            groups[owner or others].append(sighting)
            parents.setdefault(owner or others, contact)
    return [measured(parents[key], sightings, epsg) for key, sightings in groups.items()]


def _pair_up(found: list[Contact], boxes: Boxes, is_unseen: Callable[[Sighting, Contact], bool]) -> dict[int, Contact]:
    """For each new contact that was seen before, the earlier one. When several fit, the most cautious status wins."""
    shared: Counter[tuple[int, str]] = Counter()
    differences = {}
    earlier = {}
    for index, contact in enumerate(found):
        for held, difference in (match for seen in contact.sightings for match in boxes.holding(seen)):
            decided_on = [seen for seen in held.sightings if not is_unseen(seen, held)]
            if not may_take_in(held, decided_on, [seen for seen in contact.sightings if is_unseen(seen, held)]):
                continue
            shared[index, held.contact_id] += 1
            differences[index, held.contact_id] = difference
            earlier[held.contact_id] = held

    def preference(pair: tuple[int, str]) -> tuple[int, int, float]:
        return earlier[pair[1]].status.rank, -shared[pair], differences[pair]

    before: dict[int, Contact] = {}
    taken = set()
    for index, contact_id in sorted(shared, key=preference):
        if index not in before and contact_id not in taken:
            before[index] = earlier[contact_id]
            taken.add(contact_id)
    return before
