"""Which contacts of two flights are one object. In doubt they stay two: a duplicate is safer than a hidden mine."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import shapely

from ..work.identity import untagged_in
from .carry import Boxes, may_take_in
from .classes import class_key
from .measure import best_place, estimates_by_flight
from .pairing import Places, candidates, shared_shift
from .records import Contact, Sighting

# Without a GPS shift to go by, two contacts are one only if their circles are this tight, or they lie this close
# with no other near, or `_is_sure` says so.
TIGHT_M = 0.75
SAME_SPOT_M = 0.1
CLEARLY_NEARER = 2  # The next candidate must be this many times as far.
# A new sighting is hidden in a contact that was dismissed only if it is this close.
DISMISSED_WITHIN_M = 0.25
LONE_AGREEMENT_M = 0.5  # Several lone pairs have one GPS shift. Their offsets must be this near to their median.

Placed = tuple[Contact, tuple[float, float], float]  # A contact, and the position and error that a flight gave it.
Seen = list[Placed]


def seen_by_flight(contacts: Sequence[Contact]) -> dict[str, Seen]:
    """Each flight's own positions, in which its GPS shift is the same throughout."""
    by_flight: dict[str, Seen] = defaultdict(list)
    for contact in contacts:
        for flight, estimates in estimates_by_flight(contact.sightings).items():
            position, error_m = best_place(estimates)
            if position and error_m:
                by_flight[flight].append((contact, position, error_m))
    return by_flight


def same_objects(
    earlier: Seen, later: Seen, imaged_by_both: Callable[[], Any]
) -> Iterator[tuple[float, Contact, Contact]]:
    """The pairs of an earlier and a later flight's contacts that are surely one object, each after its distance.

    `imaged_by_both` gives that ground as a Shapely shape. It is called only if it is needed.
    """
    old = _places(earlier)
    new = _places(later)
    pairs = candidates(old, new)
    aligned = shared_shift(old, new, pairs)
    offsets = new.points[pairs[:, 1]] - old.points[pairs[:, 0]]
    if aligned:
        shift, gate_m = aligned
        apart_m = np.hypot(*(offsets - shift).T)
        near = apart_m <= gate_m
    else:
        apart_m = np.hypot(*offsets.T)
        tight = np.hypot(old.errors_m[pairs[:, 0]], new.errors_m[pairs[:, 1]]) <= TIGHT_M
        alone = (np.bincount(pairs[:, 0])[pairs[:, 0]] == 1) & (np.bincount(pairs[:, 1])[pairs[:, 1]] == 1)
        near = tight | (alone & (apart_m <= SAME_SPOT_M))
        imaged = cache(imaged_by_both)
        lone = [row for row in np.flatnonzero(alone) if _is_sure(earlier[pairs[row, 0]], later[pairs[row, 1]], imaged)]
        if lone and np.hypot(*(offsets[lone] - np.median(offsets[lone], axis=0)).T).max() <= LONE_AGREEMENT_M:
            near[lone] = True
    for (one, other), distance_m in _without_rival(pairs[near].tolist(), apart_m[near].tolist()):
        first = earlier[one][0]
        second = later[other][0]
        if _may_join(first, second, distance_m) and _may_join(second, first, distance_m):
            yield distance_m, first, second


def _is_sure(one: Placed, other: Placed, imaged_by_both: Callable[[], Any]) -> bool:
    """For two contacts with no third near. If they were two objects, each flight would have missed the other's.

    That is ruled out where both flights imaged both circles, and each saw its own in most of its views.
    """
    if class_key(one[0].kind) != class_key(other[0].kind):
        return False
    if not all(contact.views >= 2 and 2 * contact.views > contact.chances for contact, _, _ in (one, other)):
        return False
    return all(imaged_by_both().contains(shapely.Point(place).buffer(error_m)) for _, place, error_m in (one, other))


def _places(seen: Seen) -> Places:
    points = np.reshape([position for _, position, _ in seen], (-1, 2))
    return Places(points, np.array([error_m for _, _, error_m in seen]))


def _without_rival(pairs: list[list[int]], distances_m: list[float]) -> Iterator[tuple[list[int], float]]:
    """The pairs in which each contact is clearly the other's nearest."""
    of_contact = defaultdict(list)
    for pair, distance_m in zip(pairs, distances_m, strict=True):
        for end in enumerate(pair):
            of_contact[end].append(distance_m)
    for pair, distance_m in zip(pairs, distances_m, strict=True):
        limit_m = CLEARLY_NEARER * distance_m + SAME_SPOT_M / 2
        rivals = Counter(end for end in enumerate(pair) for other_m in of_contact[end] if other_m <= limit_m)
        if max(rivals.values()) == 1:
            yield pair, distance_m


def _may_join(contact: Contact, other: Contact, distance_m: float) -> bool:
    """Whether the `other` may take on this contact's status."""
    is_near = contact.status.is_live or distance_m <= DISMISSED_WITHIN_M
    return is_near and may_take_in(contact, contact.sightings, other.sightings)


def in_same_pixels(earlier: Sequence[Contact], later: Sequence[Contact]) -> Iterator[tuple[float, Contact, Contact]]:
    """The pairs that have the same box in one picture, whose tags were corrected and which so became another flight."""

    def by_picture(contact: Contact) -> Contact:
        return replace(contact, sightings=[replace(seen, digest=_picture_of(seen)) for seen in contact.sightings])

    originals = {contact.contact_id: contact for contact in earlier}
    boxes = Boxes(map(by_picture, earlier))
    for contact in later:
        for held, _ in (match for seen in by_picture(contact).sightings for match in boxes.holding(seen)):
            yield 0.0, originals[held.contact_id], contact


def _picture_of(sighting: Sighting) -> str:
    return f"{PurePosixPath(sighting.source).name} {untagged_in(sighting.digest)}" if sighting.digest else ""
