"""Storing one flight in a survey. Other flights are touched only where they saw the same object."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from ..files.database import connect, now
from ..files.disk import beside, relative_to_folder
from ..geometry.geodesy import WGS84, convert_shape
from .batches import MIN_KNOWN_SHARE, new_names
from .editor import SurveyEditor
from .file import SurveyFile
from .naming import flight_name_for, prefix_for, unused_name
from .observations import Observations
from .opening import last_run_of
from .places import (
    begin_survey,
    check_within_reach,
    contact_in_zone,
    coverage_in_zone,
    with_moves_noticed,
)
from .records import Flight, Status
from .rows import as_json
from .schema import Row
from .store_contacts import Tally, marks_for, store_contacts
from .task import TaskGround, boundary_rows, update_ground, with_boundary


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
    flight, tally = store_contacts(survey, flight, observed, fresh if known else set())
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
            path = before.folder / source
            names[source] = relative_to_folder(path, flight.folder) or path.as_posix()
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
