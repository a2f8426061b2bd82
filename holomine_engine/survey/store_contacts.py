"""Laying a flight's contacts over those that the survey has, of this flight and of others."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .anchors import on_ground
from .carry import Marks, carry, seen_again
from .editor import SurveyEditor
from .file import SurveyFile
from .joining import in_same_pixels, same_objects, seen_by_flight
from .measure import measured
from .observations import Observations
from .places import (
    UNSTATED_ERROR_M,
    as_point,
    move_warning,
    with_moves_noticed,
)
from .records import Contact, Coverage, Estimate, Flight, Sighting, Status
from .task import coverage_of, imaged_by_both


@dataclass(frozen=True)
class Tally:
    """What became of the contacts that the survey had."""

    kept: int  # This run did not find them, but people had recorded on them or it left their class out.
    dropped: int  # This run did not find them, and nobody had.
    joined: int  # Other flights had them, and this one saw them too.
    moves: list[str]  # A warning, if confirmed ones have moved.


def marks_for(survey: SurveyFile, contacts: list[Contact], *more_columns: str) -> Marks:
    """What people did to these contacts."""
    columns = {name for flight in survey.flights(removed=True) for name in flight.columns}
    marks = Marks.for_columns(columns.union(more_columns), survey.detail_columns("contacts"))
    return replace(marks, actions=survey.actions_on(contacts))


def store_contacts(
    survey: SurveyEditor, flight: Flight, observed: Observations, fresh: set[str]
) -> tuple[Flight, Tally]:
    """Returns the flight with its last id number. `fresh` are the digests of the images that a known flight gains."""
    epsg = survey.epsg
    first_group = survey.last_group(without=flight.name)
    found = [
        replace(
            contact,
            sightings=[replace(seen, flight=flight.name) for seen in contact.sightings],
            lookalike=contact.lookalike and first_group + contact.lookalike,
        )
        for contact in observed.contacts
    ]
    digests = {seen.digest for contact in found for seen in contact.sightings}
    digests |= {each.digest for each in observed.coverage if each.status is not Status.UNREADABLE}
    same_job = {flight.name, *(other.name for other in survey.flights(removed=True) if other.job == flight.job)}

    def is_replaced(sighting: Sighting) -> bool:
        return sighting.score is not None and sighting.digest in digests and sighting.flight in same_job

    added = {other.name: other.added for other in survey.flights(removed=True)}

    def is_unseen(sighting: Sighting, contact: Contact) -> bool:
        return sighting.digest in fresh or added.get(sighting.flight, "") > (contact.decided_on or flight.searched)

    survey.drop_orphans(flight.name)
    stored = survey.contacts_seen_in(digests)
    marks = marks_for(survey, stored, *flight.columns)
    images = {each.digest: each for each in observed.coverage if each.anchors is not None}
    earlier = [_placed_again(contact, flight, images, epsg) for contact in with_moves_noticed(stored, epsg)]
    carried = carry(found, earlier, is_replaced, is_unseen, marks, epsg, observed.run.left_out)
    neighbours = _neighbours(survey, found, flight)
    joined, new = _joined(survey, carried.again, carried.new, neighbours, flight)
    number = flight.last_number
    new = [replace(contact, contact_id=f"{flight.prefix}-{(number := number + 1)}") for contact in new]
    changed = {contact.contact_id: contact for contact in (*carried.again, *carried.kept, *joined, *new)}
    before = [*stored, *(each for each in neighbours if each.contact_id in changed)]
    survey.replace_contacts(before, changed.values())
    kept = sum(any(map(is_replaced, contact.sightings)) for contact in carried.kept)
    dropped = sum(contact.contact_id not in changed for contact in stored)
    tally = Tally(kept, dropped, len(joined), move_warning(before, changed.values()))
    return replace(flight, last_number=number), tally


def _placed_again(contact: Contact, flight: Flight, images: dict[str, Coverage], epsg: int) -> Contact:
    """A box that a person added moves with its image, as when a control point is given."""
    sightings = list(contact.sightings)
    for index, seen in enumerate(sightings):
        if seen.score is None and (image := images.get(seen.digest)):
            (point,), _ = on_ground(image.anchors, np.array([(seen.x_px, seen.y_px)]))
            if np.isfinite(point).all():
                estimate = Estimate(as_point(point), image.error_m or contact.error_m, None, 1, contact.chances)
                moved = replace(seen, position=estimate.position, estimate=estimate)
                sightings[index] = replace(moved, flight=flight.name, source=image.source)
    return contact if sightings == contact.sightings else measured(contact, sightings, epsg)


def _neighbours(survey: SurveyFile, found: list[Contact], flight: Flight) -> list[Contact]:
    """The contacts of other flights on this one's ground."""
    placed = [contact for contact in found if contact.position is not None]
    if not placed or not any(other.name != flight.name for other in survey.flights(removed=True)):
        return []
    points = np.array([contact.position for contact in placed])
    reach_m = float(np.median([contact.error_m or 0 for contact in placed])) + 2 * UNSTATED_ERROR_M
    near = survey.contacts_within(*points.min(axis=0) - reach_m, *points.max(axis=0) + reach_m)
    return [contact for contact in near if any(seen.flight != flight.name for seen in contact.sightings)]


def _joined(
    survey: SurveyFile, again: list[Contact], new: list[Contact], neighbours: list[Contact], flight: Flight
) -> tuple[list[Contact], list[Contact]]:
    """The neighbours that take in one of the `new` contacts, and the new contacts that are left.

    Those that were found `again` help to show the GPS shift.
    """
    if not (new and neighbours):
        return [], new
    ours = seen_by_flight([*again, *new])[flight.name]
    comparable = {other.name for other in survey.flights(removed=True) if same_sensor(other, flight)} - {flight.name}
    neighbours = with_moves_noticed(neighbours, survey.epsg)
    pairs = list(in_same_pixels(neighbours, new))
    for name, theirs in seen_by_flight(neighbours).items():
        if name in comparable:
            imaged = partial(imaged_by_both, partial(coverage_of, survey), name, flight.name)
            pairs += same_objects(theirs, ours, imaged)
    marks = marks_for(survey, [earlier for _, earlier, _ in pairs], *flight.columns)
    joined: dict[str, Contact] = {}
    left = {id(contact): contact for contact in new}
    for _, earlier, contact in sorted(pairs, key=lambda pair: pair[0]):
        is_free = earlier.contact_id not in joined and all(seen.flight != flight.name for seen in earlier.sightings)
        if is_free and id(contact) in left:
            del left[id(contact)]
            joined[earlier.contact_id] = seen_again(earlier, contact, lambda seen: False, marks, survey.epsg)
    return list(joined.values()), list(left.values())


def same_sensor(one: Flight, other: Flight) -> bool:
    """Whether the two flights can have seen one object in the same way."""
    of_photos = {"detect-photos", "locate-boxes", "detect-raster"}
    return one.job == other.job or {one.job, other.job} <= of_photos
