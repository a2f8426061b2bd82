"""Writing field results into a survey. Where a report and its contact disagree, the hazard stays on the map."""

import math
from collections import defaultdict
from dataclasses import replace

import shapely

from ..errors import InputError
from ..files.dates import meanings
from ..geometry.geodesy import EARTH, WGS84, convert
from ..language import tr
from ..survey.decisions import Step, is_contradiction, set_status
from ..survey.places import placed_at
from ..survey.records import Contact, ContactStatus
from ..survey.schema import REAL, TEXT
from .records import ASSUMED_ERROR_M
from .reports import Outcome, Report
from .tables import RESULT_FIELDS

SLACK_M = 1.0  # An MGRS square.
SAME_FIND_M = 0.02
_ELSEWHERE = tr("NOT WHERE THE SURVEY HAS THEM, so left as they were; any find is a new contact")
_UNKNOWN = tr("NOT IN THE SURVEY")
_OUTDATED = tr("OLDER THAN WHAT THE SURVEY HOLDS, so left as they were; give a later date if the report is new")
_STATUS_OF = {
    Outcome.FOUND: ContactStatus.CONFIRMED,
    Outcome.DESTROYED: ContactStatus.DESTROYED,
    Outcome.REMOVED: ContactStatus.REMOVED,
    Outcome.NOT_ORDNANCE: ContactStatus.NOT_ORDNANCE,
    Outcome.NOT_FOUND: None,
    None: None,
}


def update_survey(made: Step, reports: list[Report], reject_not_found: bool) -> tuple[list[Report], list[str]]:
    """Returns the reports, with the id and any missing position that the survey has for each; and warnings."""
    survey = made.survey
    survey.add_columns("contacts", {field: REAL if field == "depth_cm" else TEXT for field in RESULT_FIELDS})
    prefixes = tuple(f"{flight.prefix}-" for flight in survey.flights(removed=True))
    odd = defaultdict(list)
    used: set[str] = set()
    completed = []
    listed = {each.contact_id: each for each in survey.contacts_called(report.name or "" for report in reports)}
    made.look_up(listed)
    # The most cautious report comes last, so that it stands if two rows are now one contact.
    for report in sorted(reports, key=lambda report: -(_STATUS_OF[report.outcome] or ContactStatus.REJECTED).rank):
        given = report.name or ""
        contact = listed.get(given) if given not in used else None
        contact = contact or (survey.successor_of(given) if given else None)
        place = contact and _degrees_of(contact, survey.epsg)
        # One of this survey's that is not there was dropped by a later run while it was unreviewed.
        is_ours = bool(contact) or not given or given.upper().startswith(prefixes)
        if contact and _lies_elsewhere(report, place, contact.error_m):
            odd[_ELSEWHERE].append(given)
            contact = None
        elif given and not contact:
            odd[_UNKNOWN].append(given)
        if not contact and is_ours and report.is_ordnance and report.shape:
            contact = _contact_for_find(made, report, used)
        if contact:
            if contact.contact_id not in used and _is_outdated(made, contact, report):
                odd[_OUTDATED].append(contact.contact_id)
            else:
                _record(made, contact, report, reject_not_found)
            used.add(contact.contact_id)
            report = replace(report, name=contact.contact_id, shape=report.shape or place)
        completed.append(report)
    if not used and len(odd.get(_UNKNOWN, ())) == len(reports):
        raise InputError(
            tr(
                "None of the filled-in contacts, such as {contact}, is in {file}. Is it the right survey?",
                contact=reports[0].name,
                file=survey.path.name,
            )
        )
    return completed, [
        tr(
            "{title}: {contacts:# contact|# contacts} ({names}).",
            title=title,
            contacts=len(ids),
            names=", ".join(ids[:10]),
        )
        for title, ids in odd.items()
    ]


def _degrees_of(contact: Contact, epsg: int) -> shapely.Point | None:
    return None if contact.position is None else shapely.Point(convert(contact.position, epsg, WGS84))


def _lies_elsewhere(report: Report, place: shapely.Point | None, error_m: float | None) -> bool:
    """As when a team corrects a position, or a spreadsheet fills in the next id by itself."""
    if not (report.shape and place):
        return bool(report.shape and report.is_ordnance)
    apart_m = EARTH.inv(*report.shape.coords[0], *place.coords[0])[2]
    return bool(apart_m > (error_m or ASSUMED_ERROR_M) + SLACK_M)


def _is_outdated(made: Step, contact: Contact, report: Report) -> bool:
    """Whether the report would undo a later one, as when last week's form is imported again."""
    status = _STATUS_OF[report.outcome]
    if status in (None, contact.status) or not contact.details.get("found"):
        return False
    reported, stored = (set(meanings(str(text or "")).values()) for text in (report.date, contact.details.get("date")))
    if reported and stored and (is_older := max(reported) < min(stored)) | (min(reported) > max(stored)):
        return is_older
    # The dates do not tell. A report is old if the survey has had it before.
    earlier = made.survey.decisions([contact.contact_id])
    undone = {decision.step for decision in earlier if decision.action == "undo"}
    was_reported = any(each.action == "field" and each.status == status and each.step not in undone for each in earlier)
    return was_reported and (contact.status.is_from_field or not (status and status.is_live))


def _contact_for_find(made: Step, report: Report, used: set[str]) -> Contact:
    """The contact for a find that the survey does not list. Importing it twice makes one."""
    survey = made.survey
    east, north = convert(report.shape.coords[0], WGS84, survey.epsg).tolist()
    reach = SAME_FIND_M if survey.epsg != WGS84 else math.degrees(SAME_FIND_M / EARTH.a)
    for contact in survey.contacts_within(east - reach, north - reach, east + reach, north + reach):
        is_here = contact.position is not None and math.dist(contact.position, (east, north)) <= reach
        is_same = is_here and not contact.views and contact.details.get("device") == report.device
        if is_same and contact.contact_id not in used:
            return contact
    contact = Contact([], None, 0, contact_id=made.new_id(survey.prefix), kind=report.device)
    survey.replace_contacts([], [placed_at(contact, (east, north), ASSUMED_ERROR_M, survey.epsg)])
    return survey.contact(contact.contact_id)


def _record(made: Step, contact: Contact, report: Report, reject_not_found: bool) -> None:
    values = {field: value for field, value in report.values().items() if value is not None}
    status = _STATUS_OF[report.outcome]
    if status and is_contradiction(replace(contact, disputed=False), status):
        if not contact.disputed:
            set_status(made, contact, status, report.remarks, "field")
        return
    if not status and contact.details.get("found") == "yes":
        values.pop("found", None)  # Finding nothing on a later visit does not undo a find.
    elif report.outcome is Outcome.NOT_FOUND and reject_not_found and contact.status.is_live:
        status = ContactStatus.REJECTED
    kind = report.device if report.is_ordnance and report.device else contact.kind
    reported = replace(contact, details=contact.details | values, kind=kind)
    if reported == contact and status in (None, contact.status):
        return
    if status:
        reported = replace(made.with_status(reported, status), decided_by=report.team or made.who)
    made.change(
        "field", contact, reported, tr("The team did not find it.") if status is ContactStatus.REJECTED else None
    )
