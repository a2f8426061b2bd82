"""Merging the contacts and decisions of several surveys, whose flights have been merged."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...survey.carry import MEASURED_BY_HAND, Marks, with_sightings
from ...survey.contents import Contents
from ...survey.decisions import joined_texts
from ...survey.joining import same_objects, seen_by_flight
from ...survey.measure import measured
from ...survey.naming import code_for
from ...survey.records import Contact, ContactStatus, Coverage, Decision, Sighting
from ...survey.store_contacts import same_sensor
from ...survey.task import imaged_by_both
from ..combining import combined_details, placed_by_people
from .identity import Box, Version, same_boxes, same_contacts, share_boxes
from .opinions import as_decided, uid_for, unrecorded

BY_MERGE = "(merge-surveys)"
_NEVER = ("", "")


@dataclass(eq=False)
class _Merged:
    """One contact of the result, and what it is made of."""

    versions: list[Version]
    boxes: list[Box]
    contact: Contact


class _Builder:
    def __init__(self, copies: list[Contents], whole: Contents) -> None:
        self._epsg = whole.epsg
        self._searched = [{flight.name: flight.recency for flight in copy.flights} for copy in copies]
        self._groups: dict[tuple[int, int], int] = {}
        columns = {name for flight in whole.flights for name in flight.columns}
        self.marks = Marks.for_columns(columns, whole.columns["contacts"])

    def build(self, versions: list[Version], boxes: list[Box]) -> _Merged:
        latest_first = sorted(versions, key=self._last_searched, reverse=True)
        contacts = [version.contact for version in latest_first]
        decisions = {each.uid: each for version in versions for each in version.decisions}
        details, remarks = combined_details(contacts, self.marks)
        contact = replace(
            as_decided(contacts[0], list(decisions.values())),
            contact_id=_one_id({each.contact_id for each in contacts}),
            details=details | _measured_by_hand(versions),
            typed_status=joined_texts(sorted(each.typed_status or "" for each in contacts)),
            error_m=_widest_by_hand(contacts),
            lookalike=self._group_of(versions[0]),
            fid=min(filter(None, (each.fid for each in contacts)), default=None),
        )
        contact = placed_by_people(replace(contact, note=joined_texts([contact.note, *remarks])), contacts, self._epsg)
        contact = _with_typed_status_kept(contact)
        sightings = sorted(map(self._sighting, boxes), key=lambda seen: (seen.flight, seen.source, seen.x_px))
        return _Merged(versions, boxes, with_sightings(contact, sightings, self._epsg))

    def build_apart(self, versions: list[Version], boxes: list[Box]) -> list[_Merged]:
        """A contact that was dismissed does not take in what flights saw that its copy did not have."""
        whole = self.build(versions, boxes)
        dismissing = [version.copy for version in versions if not version.contact.status.is_live]
        known = {name for copy in dismissing for name in self._searched[copy]}
        unseen = [box for box in boxes if box.held[0][0].flight not in known]
        if whole.contact.status.is_live or not dismissing or not unseen or len(unseen) == len(boxes):
            return [whole]
        sightings = sorted(map(self._sighting, unseen), key=lambda seen: (seen.flight, seen.source, seen.x_px))
        name = f"{whole.contact.contact_id}{code_for([(seen.digest, seen.x_px) for seen in sightings], 3)}"
        apart = measured(Contact([], None, 0, contact_id=name), sightings, self._epsg)
        apart = replace(apart, kind=apart.sightings[0].kind)
        return [self.build(versions, [box for box in boxes if box not in unseen]), _Merged([], unseen, apart)]

    def _last_searched(self, version: Version) -> tuple[str, str]:
        searched = self._searched[version.copy]
        return max((searched.get(seen.flight, _NEVER) for seen in version.contact.sightings), default=_NEVER)

    def _sighting(self, box: Box) -> Sighting:
        held = sorted(box.held, key=lambda pair: self._searched[pair[1].copy].get(pair[0].flight, _NEVER), reverse=True)
        sightings = [seen for seen, _ in held]
        return replace(sightings[0], details=combined_details(sightings, self.marks)[0])

    def _group_of(self, version: Version) -> int | None:
        """Each copy numbers its look-alike groups for itself."""
        group = version.contact.lookalike
        return group and self._groups.setdefault((version.copy, group), len(self._groups) + 1)


def merged_contacts(copies: list[Contents], whole: Contents) -> tuple[list[Contact], list[Decision]]:
    """Every object once, and every decision once. `whole` holds the merged flights."""
    versions = [version for index, copy in enumerate(copies) for version in _versions_in(index, copy)]
    boxes = same_boxes(versions, {flight.name: flight for flight in whole.flights})
    groups = same_contacts(versions, boxes)
    known = [{each.uid for each in copy.decisions} for copy in copies]
    shares = share_boxes(groups, boxes, known)
    builder = _Builder(copies, whole)
    merged = [each for share in shares for each in builder.build_apart(*share)]
    _keep_own_values(merged, versions, builder.marks)
    merged = _with_unique_ids(_joined_across_flights(merged, copies, whole, builder))
    return [each.contact for each in merged], _all_decisions(copies, versions, merged, whole)


def _versions_in(index: int, copy: Contents) -> Iterator[Version]:
    by_id = defaultdict(list)
    for decision in copy.decisions:
        by_id[decision.contact_id].append(decision)
    for contact in copy.contacts:
        recorded = by_id[contact.contact_id]
        yield Version(index, contact, [*recorded, *unrecorded(contact, recorded)])


def _one_id(contact_ids: set[str]) -> str:
    """An id that an earlier merge made longer, to tell it from another, stays longer."""
    return min(name for name in contact_ids if not any(other.startswith(f"{name}-") for other in contact_ids))


def _with_typed_status_kept(contact: Contact) -> Contact:
    """A status in a person's own words may mean anything, so a dismissal in another copy does not overrule it."""
    if not contact.typed_status or contact.status is ContactStatus.UNREVIEWED:
        return contact
    if contact.status.is_live:
        return replace(contact, note=joined_texts([contact.note, contact.typed_status]), typed_status=None)
    return replace(contact, status=ContactStatus.UNREVIEWED, decided_by=None, decided_on=None, disputed=True)


def _measured_by_hand(versions: list[Version]) -> dict[str, Any]:
    """The sizes in the copy where a person last measured the contact. Of two that share that, the one that went on."""
    measurements = [
        ((made.when or "", len(made.after), len(version.decisions)), version.contact)
        for version in versions
        for made in version.decisions
        if made.action == "measure"
    ]
    if not measurements:
        return {}
    latest = max(measurements, key=lambda pair: pair[0])[1]
    return {name: latest.details.get(name) for name in MEASURED_BY_HAND}


def _widest_by_hand(contacts: list[Contact]) -> float | None:
    """The first contact's error, or that of another copy in the same place if a person widened it there."""
    same_place = [each.error_m for each in contacts if each.error_m and each.position == contacts[0].position]
    return max(same_place, default=None)


def _keep_own_values(merged: list[_Merged], versions: list[Version], marks: Marks) -> None:
    """What people wrote in their own columns of a contact that was merged away passes to the one that took it in."""
    left = {version for each in merged for version in each.versions}
    owners = {box: each for each in merged for box in each.boxes}
    for version in (version for version in versions if version not in left):
        heir = owners[version.boxes[0]]
        details, remarks = combined_details([heir.contact, version.contact], marks)
        heir.contact = replace(heir.contact, details=details, note=joined_texts([heir.contact.note, *remarks]))


def _joined_across_flights(
    merged: list[_Merged], copies: list[Contents], whole: Contents, builder: _Builder
) -> list[_Merged]:
    """Join the contacts of flights that meet here for the first time, as adding one to the other's survey would."""
    together = [{flight.name for flight in copy.flights} for copy in copies]
    strangers = [
        (one.name, other.name)
        for one, other in itertools.combinations(whole.flights, 2)
        if same_sensor(one, other) and not any({one.name, other.name} <= names for names in together)
    ]
    seen = seen_by_flight([each.contact for each in merged]) if strangers else {}

    def coverage_in(flight: str) -> list[Coverage]:
        return [each for each in whole.coverage if each.flight == flight]

    pairs = [
        pair
        for one, other in strangers
        if one in seen and other in seen
        for pair in same_objects(seen[one], seen[other], partial(imaged_by_both, coverage_in, one, other))
    ]
    now_in = {id(each.contact): each for each in merged}
    successors: dict[_Merged, _Merged] = {}

    def present(contact: Contact) -> _Merged:
        found = now_in[id(contact)]
        while found in successors:
            found = successors[found]
        return found

    for _, earlier, later in sorted(pairs, key=lambda pair: pair[0]):
        one = present(earlier)
        other = present(later)
        if (
            one.versions
            and other.versions
            and not {each.copy for each in one.versions} & {each.copy for each in other.versions}
        ):
            successors[one] = successors[other] = builder.build(one.versions + other.versions, one.boxes + other.boxes)
    return list(dict.fromkeys(present(each.contact) for each in merged))


def _with_unique_ids(merged: list[_Merged]) -> list[_Merged]:
    """Where copies gave one id to different objects, none keeps it: a team's result must not reach the wrong one."""
    uses = Counter(each.contact.contact_id for each in merged)
    for each in (each for each in merged if uses[each.contact.contact_id] > 1):
        contact = each.contact
        facts = (contact.lon, contact.lat, [(seen.digest, seen.x_px, seen.y_px) for seen in contact.sightings])
        each.contact = replace(contact, contact_id=f"{contact.contact_id}-{code_for(facts, 4)}")
    return merged


def _all_decisions(
    copies: list[Contents], versions: list[Version], merged: list[_Merged], whole: Contents
) -> list[Decision]:
    """Each once, oldest first, under the id that its contact has now. Steps are numbered afresh."""
    decisions: dict[str, Decision] = {}
    first_of_step: dict[str, str] = {}
    for copy in copies:
        firsts: dict[int, str] = {}
        for decision in copy.decisions:
            decisions.setdefault(decision.uid, decision)
            if decision.step is not None:
                first_of_step[decision.uid] = firsts.setdefault(decision.step, decision.uid)
    decisions |= {each.uid: each for version in versions for each in version.decisions}
    when = max(flight.searched for flight in whole.flights)
    for each in merged:
        contact_id = each.contact.contact_id
        for version in each.versions:
            decisions |= {made.uid: replace(made, contact_id=contact_id) for made in version.decisions}
            old_id = version.contact.contact_id
            if old_id != contact_id and not contact_id.startswith(f"{old_id}-"):
                uid = uid_for(old_id, contact_id)
                decisions.setdefault(uid, Decision(old_id, "absorbed", BY_MERGE, when, other_id=contact_id, uid=uid))
    in_order = sorted(decisions.values(), key=lambda each: (each.when or "", len(each.after), each.uid))
    numbers = {each.uid: number for number, each in enumerate(in_order, 1)}
    return [replace(each, step=numbers[first_of_step.get(each.uid, each.uid)]) for each in in_order]
