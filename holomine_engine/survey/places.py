"""Where a contact is: its degrees and MGRS, moves that people made on the map, and changes of UTM zone."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyproj

from ..errors import InputError
from ..geometry.geodesy import WGS84, central_meridian, convert, convert_shape, mgrs_of, within_reach
from ..language import tr
from .editor import SurveyEditor
from .records import Contact, ContactStatus, Coverage, Sighting

SAME_DEGREES = 5e-7  # About 5 cm.
TOLD_MOVE_M = 0.5
UNSTATED_ERROR_M = 3.2  # For a position that a person gave: a hand-held GPS unit's.


def begin_survey(survey: SurveyEditor, epsg: int, contact_style: str = "contacts") -> None:
    """Make a new survey's tables in the coordinate system `epsg`, or give an existing one that system."""
    crs = pyproj.CRS(epsg)
    survey.begin(epsg, crs.name, crs.to_wkt("WKT1_GDAL"), contact_style)


def as_point(position: Any) -> tuple[float, float] | None:
    """Any pair of numbers as a stored record holds it."""
    return None if position is None else (float(position[0]), float(position[1]))


def distance_m(one: Contact | Sighting, other: Contact | Sighting) -> float | None:
    """None if either has no position."""
    if one.position is None or other.position is None:
        return None
    return math.dist(one.position, other.position)


def rounded_up(error_m: float | None) -> float | None:
    """To a centimetre. An error is never rounded down."""
    return error_m and math.ceil(round(100 * error_m, 6)) / 100


def placed_at(contact: Contact, position: Any, error_m: float | None, epsg: int) -> Contact:
    """The contact with all its fields that say where it is. `position` is in the system `epsg`, or None."""
    if position is None:
        return replace(contact, position=None, error_m=None, lon=None, lat=None, mgrs=None)
    degrees = degree_fields(*convert(position, epsg, WGS84).tolist())
    return replace(contact, position=as_point(position), error_m=rounded_up(error_m), **degrees)


def degree_fields(lon: float, lat: float) -> dict[str, Any]:
    """The fields lon, lat and mgrs."""
    return {"lon": round(lon, 8), "lat": round(lat, 8), "mgrs": mgrs_of(lon, lat)}


def with_moves_noticed(contacts: Sequence[Contact], epsg: int) -> list[Contact]:
    """A contact whose point is not at its lon and lat was placed by a person. Those fields follow the point."""
    noticed = list(contacts)
    placed = [index for index, contact in enumerate(contacts) if contact.position is not None]
    points = convert(np.reshape([contacts[index].position for index in placed], (-1, 2)), epsg, WGS84)
    for index, (lon, lat) in zip(placed, points.tolist(), strict=True):
        contact = contacts[index]
        if contact.lon is None or contact.lat is None or abs(contact.lon - lon) + abs(contact.lat - lat) > SAME_DEGREES:
            noticed[index] = replace(contact, by_hand=True, **degree_fields(lon, lat))
    return noticed


def move_warning(before: Iterable[Contact], after: Iterable[Contact]) -> list[str]:
    """One line if a job moved confirmed contacts, which teams may have been given; or none."""
    confirmed = {each.contact_id: each for each in before if each.status is ContactStatus.CONFIRMED}
    moves_m = [distance_m(confirmed[each.contact_id], each) or 0 for each in after if each.contact_id in confirmed]
    if not (far_m := [move_m for move_m in moves_m if move_m >= TOLD_MOVE_M]):
        return []
    return [
        tr(
            "MOVED: {contacts:# confirmed contact|# confirmed contacts}, by up to {far_m:.1f} m. A field pack that "
            "holds one is out of date.",
            contacts=len(far_m),
            far_m=max(far_m),
        )
    ]


def check_within_reach(source: int, target: int, name: str) -> None:
    """Refuse to bring a flight from the UTM zone `source` into the survey called `name`, if its zone is too far off."""
    if WGS84 not in (source, target) and not within_reach(target, central_meridian(source)):
        raise InputError(tr("A flight lies far from those in {name}. Give it a survey of its own.", name=name))


def contact_in_zone(contact: Contact, source: int, target: int) -> Contact:
    """The contact and its sightings, from the coordinate system `source` to `target`."""
    if source == target:
        return contact

    def moved(record: Any) -> Any:
        if record is None or record.position is None:
            return record
        return replace(record, position=as_point(convert(record.position, source, target)))

    sightings = [replace(moved(seen), estimate=moved(seen.estimate)) for seen in contact.sightings]
    return replace(moved(contact), sightings=sightings)


def coverage_in_zone(coverage: Coverage, source: int, target: int) -> Coverage:
    """Its footprint and anchors, from the coordinate system `source` to `target`."""
    if source == target:
        return coverage
    anchors = coverage.anchors
    if anchors is not None:
        anchors = np.c_[anchors[:, :2], convert(anchors[:, 2:], source, target)]
    return replace(coverage, footprint=convert_shape(coverage.footprint, source, target), anchors=anchors)
