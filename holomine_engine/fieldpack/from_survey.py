"""What a survey gives to a pack: its live contacts, what it searched for, and how far its coverage can be trusted."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert_shape
from ..geometry.shapes import polygons_of
from ..language import tr
from ..survey.green import green_ground
from ..survey.handle import Survey, open_survey
from ..survey.records import Contact, ContactStatus, Coverage, Flight, Status
from ..survey.signature import LAYERS, holds_survey
from .freshness import state_of_survey
from .ground import within_world
from .names import cleaned
from .records import ASSUMED_ERROR_M, DealtWith, Doubt, Hazard, Inputs, Search, SurveyFacts
from .tables import REAL, TEXT, type_of

_REMARKS = 5  # On imaged ground, that a pack repeats.
_OWN_TYPES = {"views": type_of(int), "decided_by": TEXT, "disputed": type_of(int)}  # Of a contact's further fields.
_TYPE_OF_SQL = {"REAL": REAL, "FLOAT": REAL, "DOUBLE": REAL} | dict.fromkeys(
    ("BOOLEAN", "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER"), type_of(int)
)
# What teams have reported of a contact. The usual names are for the pack's own blank form.
_EARLIER = {
    "found": "last_found", "device": "last_type", "condition": "last_cond", "depth_cm": "last_depth",
    "date": "last_date", "team": "last_team", "remarks": "last_note",
}  # fmt: skip
# Any other failure stands for an image that was not good enough.
_DOUBT_OF = {
    Status.NO_POSITION: Doubt.UNPLACED_IMAGES, Status.UNREADABLE: Doubt.UNPLACED_IMAGES,
    Status.NOT_VERIFIED: Doubt.DOUBTED_IMAGES,
}  # fmt: skip


def layers_of_survey(file: Path) -> tuple[str, ...]:
    """The layers that are a survey's own; none if the file holds no survey."""
    return LAYERS if holds_survey(file) else ()


def standing_of_row(row: Mapping[str, Any]) -> ContactStatus:
    """The status by which a row that was copied from a survey goes to the field."""
    status = ContactStatus.named(row.get("status")) or ContactStatus.UNREVIEWED
    return Contact([], None, 0, details=dict(row), status=status).standing


def dealt_with(
    name: str, status: ContactStatus, kind: str | None, place: tuple[float, float] | None, values: Mapping[str, Any]
) -> DealtWith:
    """The record of a contact that is no hazard any more. Its `values` say who dealt with it, and when."""
    date = values.get("date") or str(values.get("decided_on") or "")[:10]
    team = values.get("team") or values.get("decided_by")
    outcome = status.value.replace("_", " ")
    return DealtWith(
        name=name, outcome=outcome, kind=kind, date=str(date) or None, team=team and str(team), place=place
    )


def add_survey(inputs: Inputs, path: Path, pictures: bool) -> None:
    """Add the whole survey, whatever filter it has in QGIS."""
    survey = open_survey(path)
    with survey.reading() as file:
        prefix = file.prefix
        state = state_of_survey(file)  # Before the rest, so that a change meanwhile makes the pack out of date.
        types = {name: _TYPE_OF_SQL.get(kind.upper(), TEXT) for name, kind in file.detail_columns("contacts").items()}
        deleted = file.deleted_hazards()
    inputs.note_types(_OWN_TYPES | _as_earlier(types))
    for last in deleted:
        reason = tr("The contact was deleted from the survey. If it is no hazard, it should have been rejected.")
        known = {"class": last.kind, "status": last.status, "decided_by": last.who, "note": last.note}
        inputs.list_apart(path.stem, last.contact_id, reason, {name: cleaned(each) for name, each in known.items()})
    contacts = survey.contacts(crops=pictures)
    for contact in contacts:
        own = {"views": contact.views, "decided_by": contact.decided_by, "disputed": int(contact.disputed)}
        own = {name: cleaned(value) for name, value in (own | contact.details).items() if not isinstance(value, bytes)}
        place = _place_of(contact)
        kind = cleaned(contact.kind)
        if contact.standing.is_from_field:
            values = own | {"decided_on": contact.decided_on}
            inputs.dealt_with.append(dealt_with(contact.contact_id, contact.standing, kind, place, values))
        elif contact.standing.is_live and place:
            inputs.hazards.append(_hazard(contact, place, _as_earlier(own)))
        elif contact.standing.is_live:
            values = {"class": kind, "status": contact.standing, "note": cleaned(contact.note), **own}
            inputs.list_apart(path.stem, contact.contact_id, tr("The contact has no position."), values)
    facts = _facts(survey, prefix, state, contacts)
    _check_is_no_copy(facts, inputs.surveys)
    inputs.surveys.append(facts)


def _check_is_no_copy(facts: SurveyFacts, others: list[SurveyFacts]) -> None:
    """Each copy has its own decisions, and only merging weighs those against each other."""
    if copy := next((other for other in others if other.origins & facts.origins), None):
        paths = (copy.path, facts.path)
        one, other = (path.name if copy.path.name != facts.path.name else str(path) for path in paths)
        raise InputError(
            tr(
                "{one} and {other} hold the same contacts, which would be listed twice. Join them with "
                "merge-surveys, and give the merged survey.",
                one=one,
                other=other,
            )
        )


def _origins_of(contacts: list[Contact]) -> frozenset[Any]:
    """The images that they were seen in; and each id with its place, as older surveys do not know their images."""
    images = {seen.digest for contact in contacts for seen in contact.sightings if seen.digest}
    return frozenset(images | {(contact.contact_id, _place_of(contact)) for contact in contacts})


def _as_earlier(values: Mapping[str, Any]) -> dict[str, Any]:
    return {_EARLIER.get(name, name): value for name, value in values.items()}


def places_in_survey(path: Path) -> np.ndarray:
    """Where its contacts and images lie, as (places, 2) in degrees."""
    survey = open_survey(path)
    contacts = np.array(list(filter(None, map(_place_of, survey.contacts())))).reshape(-1, 2)
    grounds = np.array([*(each.footprint for each in survey.coverage()), *survey.gaps()], object)
    return np.concatenate(
        [contacts, shapely.get_coordinates(convert_shape(shapely.envelope(grounds), survey.epsg, WGS84))]
    )


def _place_of(contact: Contact) -> tuple[float, float] | None:
    if contact.position is None or contact.lon is None or contact.lat is None:
        return None
    return (contact.lon, contact.lat) if math.isfinite(contact.lon + contact.lat) else None


def _hazard(contact: Contact, place: tuple[float, float], own: dict[str, Any]) -> Hazard:
    is_stated = isinstance(contact.error_m, int | float) and 0 < contact.error_m < math.inf
    return Hazard(
        name=cleaned(contact.contact_id),
        lon=place[0],
        lat=place[1],
        error_m=contact.error_m if contact.error_m and is_stated else ASSUMED_ERROR_M,
        is_confirmed=contact.standing is ContactStatus.CONFIRMED,
        status=contact.standing.value,
        kind=cleaned(contact.kind),
        score=contact.score,
        note=cleaned(contact.note),
        jpeg=next((seen.crop for seen in contact.sightings if seen.crop), None),
        own=own,
        is_disputed=bool(contact.disputed),
    )


def _facts(survey: Survey, prefix: str, state: str, contacts: list[Contact]) -> SurveyFacts:
    coverage = survey.coverage()
    gaps = survey.gaps()
    good = [each for each in coverage if each.status is Status.IMAGED]
    poor = [each for each in coverage if each.status not in (Status.IMAGED, Status.DUPLICATE)]
    imaged = shapely.union_all([each.footprint for each in good])
    not_imaged = shapely.union_all([*(each.footprint for each in poor), *gaps]).difference(imaged)
    green = green_ground(coverage)
    green_m2 = round(green.area)
    shapes = np.array([polygons_of(shape) for shape in (imaged, green, imaged - green, not_imaged)], object)
    imaged, green, not_green, not_imaged = within_world(convert_shape(shapes, survey.epsg, WGS84))

    images = {(_DOUBT_OF.get(each.status, Doubt.POOR_IMAGES), each.flight, each.source) for each in poor}
    doubts: dict[Doubt, float] = dict(Counter(doubt for doubt, *_ in images))
    doubts[Doubt.GAPS_M2] = math.ceil(sum(gap.area for gap in gaps))
    doubts[Doubt.GREEN_M2] = green_m2
    doubts[Doubt.EDGE_ERROR_M] = math.ceil(max((each.error_m or 0 for each in good), default=0))
    doubts[Doubt.REMARKED_IMAGES] = len({(each.flight, each.source) for each in good if each.reason})
    remarks = Counter(each.reason for each in (*poor, *good) if each.reason).most_common(_REMARKS)
    return SurveyFacts(
        path=survey.path,
        state=state,
        prefix=prefix,
        searches=[_searches(flight, good) for flight in survey.flights()],
        imaged=imaged,
        green=green,
        not_green=not_green,
        not_imaged=not_imaged,
        rejected=sum(contact.standing is ContactStatus.REJECTED for contact in contacts),
        contact_ids=frozenset(contact.contact_id for contact in contacts),
        origins=_origins_of(contacts),
        doubts=doubts,
        doubts_in_words=[
            tr("{images:# image|# images}: {reason}", images=times, reason=reason) for reason, times in remarks
        ],
    )


def _searches(flight: Flight, imaged: list[Coverage]) -> list[Search]:
    """A flight that kept only higher scores than the detector's test did finds fewer objects than that test."""
    threshold = (flight.parameters.get("held_out") or {}).get("threshold")
    is_stricter = threshold is not None and (flight.parameters.get("min_score") or 0) > threshold
    # A photo may be fine enough for a large class and too coarse for a small one.
    resolved = {
        each.details["classes"] for each in imaged if each.flight == flight.name and each.details.get("classes")
    }
    return [
        Search(
            kind=sought.kind,
            recall=None if is_stricter else sought.recall,
            on_renders=sought.tested_on == "renders",
            everywhere=all(sought.kind in str(classes).split(", ") for classes in resolved),
        )
        for sought in flight.sought
    ]
