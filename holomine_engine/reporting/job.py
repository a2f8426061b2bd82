"""The report-survey job. QGIS prints the same result as a PDF."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import shapely

from .. import __version__
from ..files.database import now
from ..geometry.shapes import polygons_of
from ..language import noted, tr
from ..results.report import ContactRow, FlightRow, PersonRow, ReportGround, SoughtRow, SurveyReportResult, TaskRow
from ..survey.classes import one_name_each
from ..survey.green import GREEN_DOUBT, green_ground
from ..survey.opening import reading
from ..survey.places import with_moves_noticed
from ..survey.records import Contact, ContactStatus, Coverage, Decision, Flight, Inspection, Status
from ..survey.schema import Row
from ..survey.task import coverage_of, imaged_ground, task_in
from ..work.progress import Progress
from .areas import area_row, contacts_in, corner_rows, place_of, read_areas
from .table import check_replaceable, write_table

MAP_TOLERANCE_M = 0.02


@dataclass(frozen=True)
class _Ground:
    """Shapes in the survey's zone. What was imaged and inspected is cut to the task, if there is one."""

    epsg: int
    task: shapely.Geometry | None
    imaged: shapely.Geometry
    green: shapely.Geometry
    inspected: shapely.Geometry
    inspected_gsd_cm: float | None


def report_survey(
    *, survey: Path, areas: Path | None, title: str | None, approved_by: str | None, out: Path, progress: Progress
) -> SurveyReportResult:
    """Read the survey at one moment, weigh the evidence in each area, and write the table."""
    check_replaceable(out)
    with reading(survey) as file:
        epsg = file.epsg
        survey_id = file.prefix
        flights = file.flights()
        flight_rows = [_flight_row(flight, file.coverage(flight.name)) for flight in flights]
        contacts = _named_alike(with_moves_noticed(file.contacts(), epsg), flights)
        inspections = file.inspections(shapely.from_wkb)
        people = _people(file.decisions(), inspections)
        task = task_in(file)
        imaged = imaged_ground(file)
        coverage = coverage_of(file)
    inspected = shapely.union_all(shapely.make_valid([each.ground for each in inspections]))
    in_task = [shape if task is None else shape & task for shape in (imaged, green_ground(coverage), inspected)]
    eye_gsd_cm = max((each.gsd_cm for each in inspections), default=None)
    ground = _Ground(epsg, task, in_task[0], in_task[1], in_task[2], eye_gsd_cm)
    points = shapely.MultiPoint([contact.position for contact in contacts if contact.position is not None])
    surveyed = shapely.GeometryCollection([imaged if task is None else task, points])

    proposed = read_areas(areas, epsg, surveyed) if areas else []
    inside = [contacts_in(area, contacts) for area in proposed]
    area_of = {contact.contact_id: area.area_id for area, own in zip(proposed, inside, strict=True) for contact in own}
    contacts.sort(key=lambda contact: (contact.standing.rank, -contact.certainty))
    contact_rows = [_contact_row(contact, area_of.get(contact.contact_id)) for contact in contacts]
    names = {"survey_id": survey_id, "title": (title or "").strip() or survey.stem}
    task_row = _task_row(names, (approved_by or "").strip() or None, ground, surveyed, flight_rows, contact_rows)
    report = SurveyReportResult(
        [],
        task=task_row,
        flights=flight_rows,
        sought=[
            SoughtRow(flight=flight.name, kind=each.kind, recall=each.recall)
            for flight in flights
            for each in flight.sought
        ],
        contacts=contact_rows,
        areas=[area_row(area, own, imaged, epsg) for area, own in zip(proposed, inside, strict=True)],
        corners=[corner for area in proposed for corner in corner_rows(area, epsg)],
        people=people,
        ground=_for_maps(ground, [area.shape for area in proposed]),
    )
    write_table(out, report)
    return replace(report, summary=_summary(report), warnings=_warnings(report))


def _named_alike(contacts: Sequence[Contact], flights: Sequence[Flight]) -> list[Contact]:
    """Each class under one name, however people have spelt it."""
    sought = [each.kind for flight in flights for each in flight.sought]
    names = one_name_each((contact.kind for contact in contacts), sought)
    return [replace(contact, kind=names[contact.kind]) for contact in contacts]


def _flight_row(flight: Flight, coverage: Sequence[Coverage]) -> FlightRow:
    days = [str(taken)[:10] for image in coverage if (taken := image.details.get("taken"))]
    imaged = [image for image in coverage if image.status is Status.IMAGED]
    sizes_cm = [image.gsd_cm for image in coverage if image.gsd_cm]
    sources = {image.source for image in coverage}
    return FlightRow(
        flight=flight.name,
        job=flight.job,
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        searched=flight.searched[:10],
        images=len(sources),
        not_imaged=len(sources - {image.source for image in imaged}),
        imaged_m2=round(shapely.union_all(shapely.from_wkb([image.footprint for image in imaged])).area, 1),
        gsd_cm=round(median(sizes_cm), 2) if sizes_cm else None,
        error_m=max((image.error_m for image in imaged if image.error_m), default=None),
        model=flight.parameters.get("model"),
    )


def _contact_row(contact: Contact, area_id: str | None) -> ContactRow:
    same = ("contact_id", "kind", "error_m", "score", "views", "disputed", "decided_by", "note")
    place: Row = {name: None if contact.position is None else contact[name] for name in ("lon", "lat", "mgrs")}
    return ContactRow(
        **{name: contact[name] for name in same},
        **place,
        status=contact.standing.value,
        area_id=area_id,
        decided_on=contact.decided_on and contact.decided_on[:10],
    )


def _people(decisions: Sequence[Decision], inspections: Sequence[Inspection]) -> list[PersonRow]:
    """What was undone does not count."""
    undone = {decision.step for decision in decisions if decision.action == "undo"} - {None}
    days = defaultdict(list)
    contacts = defaultdict(set)
    for decision in decisions:
        if decision.who and decision.step not in undone:
            days[decision.who].append((decision.when or "")[:10])
            contacts[decision.who].add(decision.contact_id)
    by_eye_m2: dict[str, float] = defaultdict(float)
    for inspection in inspections:
        days[inspection.who].append(inspection.when[:10])
        by_eye_m2[inspection.who] += inspection.new_m2
    return [
        PersonRow(
            who=who,
            contacts=len(contacts[who]),
            by_eye_m2=round(by_eye_m2[who], 1),
            first_day=min(days[who]),
            last_day=max(days[who]),
        )
        for who in sorted(days)
    ]


def _task_row(
    names: Row,
    approver: str | None,
    ground: _Ground,
    surveyed: shapely.Geometry,
    flights: Sequence[FlightRow],
    contacts: Sequence[ContactRow],
) -> TaskRow:
    days = [day for flight in flights for day in (flight.first_day, flight.last_day) if day]
    live = [contact for contact in contacts if ContactStatus(contact.status).is_live]
    nowhere = dict.fromkeys(("lon", "lat", "mgrs"))
    task_m2 = None if ground.task is None else ground.task.area
    return TaskRow(
        **names,
        date=now()[:10],
        approver=approver,
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        **(nowhere if surveyed.is_empty else place_of(surveyed.centroid.coords[0], ground.epsg)),
        task_m2=task_m2 and round(task_m2, 1),
        imaged_m2=round(ground.imaged.area, 1),
        green_m2=round(ground.green.area, 1),
        gaps_m2=task_m2 and round(max(0, task_m2 - ground.imaged.area), 1),
        by_eye_m2=round(ground.inspected.area, 1),
        no_eye_m2=task_m2 and round(max(0, task_m2 - ground.inspected.area), 1),
        eye_gsd_cm=ground.inspected_gsd_cm,
        contacts=len(contacts),
        live=len(live),
        unreviewed=sum(contact.status == ContactStatus.UNREVIEWED for contact in contacts),
        disputed=sum(contact.disputed for contact in contacts),
        unplaced=sum(contact.lon is None for contact in live),
        outside=sum(contact.lon is not None and contact.area_id is None for contact in live),
        version=__version__,
    )


def _for_maps(ground: _Ground, areas: Sequence[shapely.Geometry]) -> ReportGround:
    def text(shape: shapely.Geometry) -> str:
        return str(shapely.to_wkt(polygons_of(shape.simplify(MAP_TOLERANCE_M)), 3))

    task = shapely.Polygon() if ground.task is None else ground.task
    return ReportGround(
        epsg=ground.epsg,
        task=text(task),
        imaged=text(ground.imaged),
        green=text(ground.green),
        gaps=text(task - ground.imaged),
        inspected=text(ground.inspected),
        areas=[text(area) for area in areas],
    )


def _summary(report: SurveyReportResult) -> list[str]:
    task = report.task
    return [
        tr(
            "Reported {flights:# flight|# flights}, {contacts:# contact|# contacts} and "
            "{areas:# proposed area|# proposed areas}: {imaged_m2:,.0f} m2 imaged, {by_eye_m2:,.0f} m2 inspected by "
            "eye. Ground with no contact is not known to be safe.",
            flights=len(report.flights),
            contacts=task.contacts,
            areas=len(report.areas),
            imaged_m2=task.imaged_m2,
            by_eye_m2=task.by_eye_m2,
        ),
        tr("Approved by {approver}.", approver=task.approver)
        if task.approver
        else tr("It is a draft, as nobody is named as approving it."),
    ]


def _warnings(report: SurveyReportResult) -> list[str]:
    task = report.task
    numbers = {
        noted("NOT REVIEWED: {contacts:# contact|# contacts}."): task.unreviewed,
        noted("DISPUTED: {contacts:# contact|# contacts}."): task.disputed,
        noted("NOT ON THE MAP: {contacts:# contact|# contacts} without a position."): task.unplaced,
        noted("IN NO PROPOSED AREA: {contacts:# contact|# contacts} that may be a hazard."): task.outside,
    }
    warnings = [tr(text, contacts=number) for text, number in numbers.items() if number]
    if task.task_m2 is None:
        warnings.append(tr("The survey has no boundary, so the report cannot say what was not imaged."))
    elif task.gaps_m2:
        warnings.append(
            tr("GAPS: {gaps_m2:,.1f} m2 of the task area was not imaged well enough.", gaps_m2=task.gaps_m2)
        )
    if round(task.green_m2):
        warnings.append(tr(GREEN_DOUBT, amount=task.green_m2))
    return warnings
