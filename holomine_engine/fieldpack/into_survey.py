"""Writing field results into a survey. Where a row and its contact disagree, both places stay on the map."""

import math
from collections import defaultdict
from dataclasses import replace

import shapely

from ..errors import InputError
from ..geometry.geodesy import EARTH, WGS84, convert
from ..survey.decisions import Step
from ..survey.places import UNSTATED_ERROR_M, placed_at
from ..survey.records import Contact, ContactStatus
from ..survey.schema import REAL, TEXT, Row
from ..work.progress import count
from .tables import RESULT_FIELDS

SLACK_M = 1.0  # An MGRS square.
SAME_FIND_M = 0.02
_ELSEWHERE = "NOT WHERE THE SURVEY HAS THEM, so left as they were; any find is a new contact"
_UNKNOWN = "NOT IN THE SURVEY"


def update_survey(made: Step, rows: list[Row], reject_not_found: bool, name: str) -> list[str]:
    """Returns warnings. Rows get the id, and if they lack one the position, that the survey called `name` has."""
    survey = made.survey
    survey.add_columns("contacts", {field: REAL if field == "depth_cm" else TEXT for field in RESULT_FIELDS})
    prefixes = tuple(f"{flight.prefix}-" for flight in survey.flights(removed=True))
    odd = defaultdict(list)
    used: set[str] = set()
    # The most cautious report comes last, so that it stands if two rows are now one contact.
    for row in sorted(rows, key=lambda row: -(_reported_status(row) or ContactStatus.REJECTED).rank):
        given = row["id"] or ""
        contact = survey.successor_of(given) if given else None
        # One of this survey's that is not there was dropped by a later run while it was unreviewed.
        is_ours = bool(contact) or not given or given.upper().startswith(prefixes)
        if contact and _lies_elsewhere(row, _degrees_of(contact, survey.epsg), contact.error_m):
            odd[_ELSEWHERE].append(given)
            contact = None
        elif given and not contact:
            odd[_UNKNOWN].append(given)
        if not contact and is_ours and _is_ordnance(row) and row["geometry"]:
            contact = _contact_for_find(made, row, used)
            row["id"] = contact.contact_id
        if contact:
            _record(made, contact, row, reject_not_found, contact.contact_id in used)
            used.add(contact.contact_id)
            row["geometry"] = row["geometry"] or _degrees_of(contact, survey.epsg)
    if not used and len(odd.get(_UNKNOWN, ())) == len(rows):
        raise InputError(
            f"None of the filled-in contacts, such as {rows[0]['id']}, is in {name}. Is it the right survey?"
        )
    return [f"{title}: {count(len(ids), 'contact')} ({', '.join(ids[:10])})." for title, ids in odd.items()]


def _reported_status(row: Row) -> ContactStatus | None:
    """None if the team did not find it, or did not say."""
    outcome = ContactStatus.named(row.get("outcome"))
    if outcome and outcome.is_from_field:
        return outcome
    return ContactStatus.CONFIRMED if row["found"] == "yes" else None


def _is_ordnance(row: Row) -> bool:
    status = _reported_status(row)
    return bool(status and status.is_ordnance)


def _degrees_of(contact: Contact, epsg: int) -> shapely.Point | None:
    return None if contact.position is None else shapely.Point(convert(contact.position, epsg, WGS84))


def _lies_elsewhere(row: Row, place: shapely.Point | None, error_m: float | None) -> bool:
    """As when a team corrects a position, or a spreadsheet fills in the next id by itself."""
    if not (row["geometry"] and place):
        return bool(row["geometry"] and _is_ordnance(row))
    apart_m = EARTH.inv(*row["geometry"].coords[0], *place.coords[0])[2]
    return bool(apart_m > (error_m or UNSTATED_ERROR_M) + SLACK_M)


def _contact_for_find(made: Step, row: Row, used: set[str]) -> Contact:
    """The contact for a find that the survey does not list. Importing it twice makes one."""
    survey = made.survey
    east, north = convert(row["geometry"].coords[0], WGS84, survey.epsg).tolist()
    reach = SAME_FIND_M if survey.epsg != WGS84 else math.degrees(SAME_FIND_M / EARTH.a)
    for contact in survey.contacts_within(east - reach, north - reach, east + reach, north + reach):
        is_here = contact.position is not None and math.dist(contact.position, (east, north)) <= reach
        is_same = is_here and not contact.views and contact.details.get("device") == row["device"]
        if is_same and contact.contact_id not in used:
            return contact
    contact = Contact([], None, 0, contact_id=made.new_id(survey.prefix), kind=row["device"])
    survey.replace_contacts([], [placed_at(contact, (east, north), UNSTATED_ERROR_M, survey.epsg)])
    return survey.contact(contact.contact_id)


def _record(made: Step, contact: Contact, row: Row, reject_not_found: bool, is_repeated: bool) -> None:
    """`is_repeated` says that another row of these results was about the same contact."""
    values = {field: row[field] for field in RESULT_FIELDS if row.get(field) is not None}
    was_found = contact.details.get("found") == "yes"
    status = _reported_status(row)
    # Finding nothing on a later visit does not undo a find, and importing an older form does not undo a destruction.
    is_stale = status is ContactStatus.CONFIRMED and was_found and contact.status.is_from_field and not is_repeated
    if (was_found and not status) or is_stale:
        values = {field: value for field, value in values.items() if field not in ("found", "outcome")}
        status = None
    elif row["found"] == "no" and not status and reject_not_found and contact.status.is_live:
        status = ContactStatus.REJECTED
    kind = row["device"] if status and status.is_ordnance and row["device"] else contact.kind
    reported = replace(contact, details=contact.details | values, kind=kind)
    if reported == contact and status in (None, contact.status):
        return
    if status:
        reported = replace(made.with_status(reported, status), decided_by=row.get("team") or made.who)
    made.change("field", contact, reported, "The team did not find it." if status is ContactStatus.REJECTED else None)
