"""A contact's place, score and views, from its sightings: of one flight or several, or as people grouped them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .places import as_point, placed_at
from .records import Contact, Estimate, Sighting

# A contact stays with the estimate that it lies at, unless another's circle is smaller by more than this factor.
ALIKE = 1.25


def measured(contact: Contact, sightings: Iterable[Sighting], epsg: int) -> Contact:
    """The contact with these sightings. A person's placing of it stands."""
    best_first = sorted(sightings, key=lambda seen: -seen.certainty)
    if not best_first:
        return replace(contact, sightings=[], views=0)
    by_flight = estimates_by_flight(best_first)
    estimates = [estimate for own in by_flight.values() for estimate in own]
    scores = [estimate.score for estimate in estimates if estimate.score is not None]
    chances = sum(max(estimate.chances for estimate in own) for own in by_flight.values())
    contact = replace(
        contact,
        sightings=best_first,
        score=max(scores, default=None),
        views=len(best_first),
        chances=max(chances, len(best_first)),
    )
    return contact if contact.by_hand else placed_at(contact, *best_place(estimates, contact.position), epsg)


def estimates_by_flight(sightings: Iterable[Sighting]) -> dict[str, list[Estimate]]:
    """What each flight says of the object that these sightings show."""
    members: dict[tuple[str, Estimate | None], list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        members[sighting.flight, sighting.estimate].append(sighting)
    by_flight = defaultdict(list)
    for (flight, estimate), own in members.items():
        is_whole = estimate and len(own) >= estimate.views
        by_flight[flight].append(estimate if estimate and is_whole else _of_some(own, estimate))
    return by_flight


def _of_some(sightings: list[Sighting], whole: Estimate | None) -> Estimate:
    """For some of the sightings that the `whole` estimate came from. The circle holds that one's, and each of them."""
    scores = [seen.score for seen in sightings if seen.score is not None]
    points = [seen.position for seen in sightings if seen.position]
    position = as_point(np.mean(points, axis=0)) if points else None
    error_m = None
    if position and whole and whole.position and whole.error_m:
        farthest_m = max(math.dist(point, position) for point in points)
        error_m = max(whole.error_m + math.dist(position, whole.position), farthest_m)
    return Estimate(position, error_m, max(scores, default=None), len(sightings), whole.chances if whole else 0)


def best_place(estimates: list[Estimate], present: object = None) -> tuple[tuple[float, float] | None, float | None]:
    """The position with the tightest circle, and its error in metres. `present` is where the contact lies now.

    The circle grows to take in any other position that disagrees, in case they are two objects after all.
    """
    placed = [(estimate.position, estimate.error_m or math.inf) for estimate in estimates if estimate.position]
    if not placed:
        return None, None
    tightest_m = min(error_m for _, error_m in placed)
    here = as_point(present)
    position, error_m = min(
        (place for place in placed if place[1] <= ALIKE * tightest_m),
        key=lambda place: (round(math.dist(place[0], here), 3) if here else 0, place[1], place[0]),
    )
    for other, other_error_m in placed:
        if (apart_m := math.dist(other, position)) > other_error_m:
            error_m = max(error_m, apart_m + other_error_m)
    return position, error_m if math.isfinite(error_m) else None
