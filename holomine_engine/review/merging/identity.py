"""Which contacts of several copies of a survey are the same contact, and which sightings each of those has."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from ...survey.carry import image_of, same_box
from ...survey.places import distance_m
from ...survey.records import Contact, Decision, Flight, Sighting

SAME_PLACE_M = 0.05


@dataclass(eq=False)
class Version:
    """A contact as one copy has it."""

    copy: int
    contact: Contact
    decisions: list[Decision]
    boxes: list["Box"] = field(default_factory=list)

    @property
    def regrouped_on(self) -> str:
        """When a person last merged or split it, or undid that. Empty if nobody has."""
        steps = {each.step for each in self.decisions if each.action in ("merge", "absorbed", "split")}
        return max((each.when for each in self.decisions if each.step in steps), default="")


@dataclass(eq=False)
class Box:
    """One sighting, as each copy has it and with the contact that it belongs to there."""

    held: list[tuple[Sighting, Version]] = field(default_factory=list)


def same_boxes(versions: list[Version], flights: Mapping[str, Flight]) -> list[Box]:
    """Every sighting once. Each version's `boxes` are filled in. `flights` are the merged ones, by name."""
    by_image: dict[object, list[tuple[Sighting, Version]]] = defaultdict(list)
    for version in versions:
        for seen in version.contact.sightings:
            job = flights[seen.flight].job if seen.flight in flights else ""
            by_image[image_of(seen), job].append((seen, version))
    boxes = [box for held in by_image.values() for box in _boxes_in_image(held)]
    for box in boxes:
        for _, version in box.held:
            version.boxes.append(box)
    return boxes


def _boxes_in_image(held: list[tuple[Sighting, Version]]) -> list[Box]:
    boxes: list[Box] = []
    for _, of_copy in itertools.groupby(held, key=lambda pair: pair[1].copy):
        free = defaultdict(list)
        for box in boxes:
            free[box.held[0][0].x_px, box.held[0][0].y_px].append(box)
        moved = []
        for seen, version in of_copy:
            if same := free.get((seen.x_px, seen.y_px)):
                same.pop(0).held.append((seen, version))
            else:
                moved.append((seen, version))
        left = [box for same in free.values() for box in same]
        # Another run puts the same box a pixel or two away.
        for seen, version in moved:
            box = next((box for box in left if same_box(seen, box.held[0][0], strictly=True)), None) or Box()
            left.remove(box) if box.held else boxes.append(box)
            box.held.append((seen, version))
    return boxes


def same_contacts(versions: list[Version], boxes: list[Box]) -> list[list[Version]]:
    """The versions of each contact. Two contacts that one copy keeps apart stay apart."""
    same = DisjointSet(versions)

    def join(one: Version, other: Version) -> None:
        if not {each.copy for each in same.subset(one)} & {each.copy for each in same.subset(other)}:
            same.merge(one, other)

    by_id = defaultdict(list)
    for version in versions:
        by_id[version.contact.contact_id].append(version)
    for namesakes in by_id.values():
        for one, other in itertools.combinations(namesakes, 2):
            if _have_common_past(one, other):
                join(one, other)
    # One find that was imported into two copies has an id from each.
    finds = defaultdict(list)
    for version in (each for each in versions if not each.boxes and each.contact.position is not None):
        finds[version.contact.lon, version.contact.lat, version.contact.kind].append(version)
    for one, other in (pair for alike in finds.values() for pair in itertools.combinations(alike, 2)):
        join(one, other)
    for box in boxes:
        for (_, one), (_, other) in itertools.combinations(box.held, 2):
            join(one, other)
    place = {version: index for index, version in enumerate(versions)}
    return sorted((sorted(group, key=place.__getitem__) for group in same.subsets()), key=lambda group: place[group[0]])


def _have_common_past(one: Version, other: Version) -> bool:
    """Two copies can each give the same new id to another object."""
    if set(one.boxes) & set(other.boxes) or {each.uid for each in one.decisions} & {
        each.uid for each in other.decisions
    }:
        return True
    apart_m = distance_m(one.contact, other.contact)
    if apart_m is None:
        return not (one.boxes or other.boxes)
    return apart_m <= SAME_PLACE_M


def share_boxes(
    groups: list[list[Version]], boxes: list[Box], known: list[set[str]]
) -> list[tuple[list[Version], list[Box]]]:
    """Each contact that is left, with its sightings. The latest merge or split of any copy stands.

    A contact that another copy merged away is left out, unless people did something to it that this copy did not know
    of. `known` holds the uids of each copy's decisions.
    """
    group_of = {version: index for index, group in enumerate(groups) for version in group}
    owners = {box: _owner(box, groups, group_of) for box in boxes}
    holding = set(owners.values())
    gone = set()
    for index, group in enumerate(groups):
        own = [box for version in group for box in version.boxes]
        if index in holding or not own:
            continue
        uids = {each.uid for version in group for each in version.decisions}
        lacking = set(range(len(known))) - {version.copy for version in group}
        if any(uids <= known[copy] for copy in lacking) and not any(version.contact.by_hand for version in group):
            gone.add(index)
        else:
            owners |= dict.fromkeys(own, index)
    shares = defaultdict(list)
    for box, index in owners.items():
        shares[index].append(box)
    return [(group, shares[index]) for index, group in enumerate(groups) if index not in gone]


def _owner(box: Box, groups: list[list[Version]], group_of: Mapping[Version, int]) -> int:
    """A contact that someone dismissed does not gain a sighting that was another contact's in that person's copy."""
    holders = {version.copy: version for _, version in box.held}
    owner = group_of[max(holders.values(), key=_claim)]
    dismissed = [version for version in groups[owner] if not version.contact.status.is_live]
    if any(holders.get(version.copy) is version for version in dismissed):
        return owner
    return next((group_of[holders[version.copy]] for version in dismissed if version.copy in holders), owner)


def _claim(version: Version) -> tuple[str, int]:
    return version.regrouped_on, -version.copy
