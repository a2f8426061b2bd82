"""Storing one flight in a survey. Other flights are touched only where they saw the same object."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..files.database import connect, now
from ..files.disk import beside, relative_to_folder
from ..geometry.geodesy import WGS84, convert_shape
from .anchors import on_ground
from .batches import MIN_KNOWN_SHARE, new_names
from .carry import Marks, carry, seen_again
from .editor import SurveyEditor
from .file import SurveyFile
from .joining import in_same_pixels, same_objects, seen_by_flight
from .measure import measured
from .naming import flight_name_for, prefix_for, unused_name
from .observations import Observations
from .opening import last_run_of
from .places import (
    UNSTATED_ERROR_M,
    as_point,
    begin_survey,
    check_within_reach,
    contact_in_zone,
    coverage_in_zone,
    move_warning,
    with_moves_noticed,
)
from .records import Contact, Coverage, Estimate, Flight, Sighting, Status
from .rows import as_json
from .schema import Row
from .task import TaskGround, boundary_rows, coverage_of, imaged_by_both, update_ground, with_boundary


@dataclass(frozen=True)
class Tally:
    """What became of the contacts that the survey had."""

    kept: int  # This run did not find them, but people had recorded on them or it left their class out.
    dropped: int  # This run did not find them, and nobody had.
    joined: int  # Other flights had them, and this one saw them too.
    moves: list[str]  # A warning, if confirmed ones have moved.


@dataclass(frozen=True)
class Stored:
    """What storing a flight did to its survey."""

    flight: Flight
    is_new: bool
    ground: TaskGround
    tally: Tally
    absent: int  # Images of this flight that the run did not include. They stay as they were.


def check_destination(path: Path) -> None:
    """Fail before the work, not after it, if the survey cannot be written here."""
    with beside(path) as probe:
        probe.touch()
    if path.exists():
        with connect(path) as database:
            last_run_of(database, path.name)


def marks_for(survey: SurveyFile, contacts: list[Contact], *more_columns: str) -> Marks:
    """What people did to these contacts."""
    columns = {name for flight in survey.flights(removed=True) for name in flight.columns}
    marks = Marks.for_columns(columns.union(more_columns), survey.detail_columns("contacts"))
    return replace(marks, actions=survey.actions_on(contacts))


def store_flight(survey: SurveyEditor, observed: Observations) -> Stored:
    """Add a flight or, if the survey knows its images, run it again. `observed` is `stamped`."""
    observed = _in_common_zone(survey, observed)
    boundaries = boundary_rows(survey)
    known = _known_flight(survey, observed)
    flight = _as_run(known or _new_flight(survey, observed), observed)
    for table in ("contacts", "sightings"):
        survey.add_columns(table, observed.detail_fields)
    fresh = {each.digest for each in observed.coverage} - {each.digest for each in survey.coverage(flight.name)}
    absent = _store_coverage(survey, known or flight, flight, observed)
    flight, tally = _store_contacts(survey, flight, observed, fresh if known else set())
    survey.put_flight(flight)
    if observed.boundary is not None:
        boundaries = with_boundary(boundaries, flight.name, observed.boundary)
    return Stored(flight, not known, update_ground(survey, [flight.name], boundaries), tally, absent)


def log_flight(survey: SurveyEditor, stored: Stored, summary: list[str]) -> None:
    """End the transaction's work with a row in `runs`."""
    flight = stored.flight
    run = {
        "flight": flight.name,
        "parameters": as_json(flight.parameters),
        "model_hash": flight.model_hash,
        "folder": str(flight.folder),
        "folder_rel": relative_to_folder(flight.folder, survey.path.parent),
        "id_last": flight.last_number,
    }
    log_run(survey, flight.job, stored.ground, summary, run)


def log_run(survey: SurveyEditor, job: str, ground: TaskGround, summary: list[str], more: Row | None = None) -> None:
    """A row in `runs`, with the task's areas as they now stand."""
    prefix = survey.prefix or survey.flights(removed=True)[0].prefix
    survey.log_run(job, prefix, summary, imaged_m2=ground.imaged_m2, task_m2=ground.task_m2, **more or {})


def _in_common_zone(survey: SurveyEditor, observed: Observations) -> Observations:
    """The first flight with a position sets the survey's zone. Later ones are brought into it."""
    if survey.is_new:
        begin_survey(survey, observed.epsg)
    elif survey.epsg == WGS84 and observed.epsg != WGS84:
        drawn = [contact for contact in survey.contacts() if contact.position is not None]
        begin_survey(survey, observed.epsg)
        moved = [contact_in_zone(contact, WGS84, observed.epsg) for contact in with_moves_noticed(drawn, WGS84)]
        survey.replace_contacts(drawn, moved)
    source = observed.epsg
    if source in (survey.epsg, WGS84):
        return replace(observed, epsg=survey.epsg)
    check_within_reach(source, survey.epsg, survey.path.name)
    return replace(
        observed,
        epsg=survey.epsg,
        contacts=[contact_in_zone(contact, source, survey.epsg) for contact in observed.contacts],
        coverage=[coverage_in_zone(each, source, survey.epsg) for each in observed.coverage],
        boundary=convert_shape(observed.boundary, source, survey.epsg),
    )


def _known_flight(survey: SurveyFile, observed: Observations) -> Flight | None:
    """The flight that the job set out to run again, or one that another job has made of these images meanwhile."""
    flights = {flight.name: flight for flight in survey.flights() if flight.job == observed.run.job}
    if observed.run.batch.flight in flights:
        return flights[observed.run.batch.flight]
    digests = {each.digest for each in observed.coverage if each.status is not Status.UNREADABLE}
    shared = Counter(name for name in survey.flights_with(digests) if name in flights).most_common(1)
    return flights[shared[0][0]] if shared and shared[0][1] > MIN_KNOWN_SHARE * len(digests) else None


def _new_flight(survey: SurveyFile, observed: Observations) -> Flight:
    run = observed.run
    others = survey.flights(removed=True)
    name = unused_name(run.batch.name or flight_name_for(run.folder), [flight.name for flight in others])
    prefix = prefix_for(run.job, {each.digest for each in observed.coverage}, {flight.prefix for flight in others})
    return Flight(name, run.job, run.folder, prefix, added=now())


def _as_run(flight: Flight, observed: Observations) -> Flight:
    run = observed.run
    columns = {*flight.columns, *observed.detail_fields, *(name for each in observed.coverage for name in each.details)}
    return replace(
        flight,
        folder=run.folder,
        settings=dict(run.batch.settings),
        parameters=run.parameters,
        model_hash=run.model_sha256,
        columns=sorted(columns),
        searched=now(),
        changed=flight.changed if flight.changed and dict(run.batch.settings) == flight.settings else now(),
    )


def _store_coverage(survey: SurveyEditor, before: Flight, flight: Flight, observed: Observations) -> int:
    """Replace the rows of the images that were searched. Returns the number of the flight's other images."""
    earlier = survey.coverage(flight.name)
    searched = {each.source: each.digest for each in observed.coverage}
    names = new_names({each.source: each.digest for each in earlier}, searched)
    readable = {each.source for each in earlier if each.status is not Status.UNREADABLE}
    absent = {each.source for each in earlier if names.get(each.source, each.source) not in searched}
    # A file that could not be read, and has since been mended or taken away, is not worth listing.
    stale = {source for source in absent - readable if source in names or not (before.folder / source).exists()}
    for source in absent - stale - names.keys():
        if before.folder != flight.folder and (before.folder / source).is_file():
            names[source] = Path(os.path.relpath(before.folder / source, flight.folder)).as_posix()
    marks = marks_for(survey, [], *flight.columns)
    own = {names.get(each.source, each.source): values for each in earlier if (values := marks.own_values(each))}
    survey.drop_sources(flight.name, stale)
    survey.update_sources(flight.name, "source", {old: new for old, new in names.items() if old != new})
    survey.drop_sources(flight.name, searched)
    survey.add_coverage(
        [
            replace(each, flight=flight.name, details=own.get(each.source, {}) | each.details)
            for each in observed.coverage
        ]
    )
    return len(absent - stale)


def _store_contacts(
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
