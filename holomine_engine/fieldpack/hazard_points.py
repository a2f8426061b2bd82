"""The points of any layer or table as hazards. A value that cannot be read never makes a circle smaller."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.coordinates import METRES_PER_DEGREE
from ..files.notations import half_diagonal_m
from ..files.spreadsheets import BLANKS, folded
from ..geometry.geodesy import EARTH
from ..language import tr
from ..survey.classes import class_key
from ..survey.records import ContactStatus
from .from_survey import dealt_with, standing_of_row
from .own_layers import Role
from .records import ASSUMED_ERROR_M, Hazard, Inputs
from .sources import POINT_IDS, Source, first_filled, is_of_a_pack, names_in, own_values
from .stand_offs import ROUNDING_M

# Column names, folded, from the surest to the least sure.
_CLASSES = ("class|clase|клас", "device|artefacto|пристрій|боєприпас", "type|tipo|тип")
_NOTES = ("note", "notes|nota|notas|примітка|примітки")
_STATUSES = ("status|estado|статус",)
_UNIT = r"( ?[(\[]?(in |en )?(m|м|km|км|cm|см|ft|metres|meters|metros)[)\]]?|, ?[mм])?"
_ERRORS = (
    r"((gps|pos|position|positional|horizontal|h|location) ?)?"
    r"(err|error|acc|accuracy|precision|uncertainty|radius|radio|exactitud|incertidumbre|похибка|точність|радіус)"
    rf"( radius| gps| de posicion| положення)?{_UNIT}"
)
_POSITION_ERROR = rf"(pos(ition)? )?error{_UNIT}"  # Only such a column can make a circle smaller than the default.
_STAND_OFFS = rf"stand[ -]?off{_UNIT}"
_FEW_DECIMALS = (2, 3)  # Of a degree. With four, the rounding is less than the assumed error.
# The columns that a pack has fields of its own for.
_USED_OF_POINTS = ("contact_id", "status", "class", "note", "lon", "lat", "mgrs", "error_m", "standoff_m")


def add_points(inputs: Inputs, source: Source, values: list[dict[str, Any]]) -> None:
    """Add those that are live and not there yet. `values` are the layer's rows."""
    is_known = _known_hazards(inputs, source)
    repeated = 0
    rejected = 0
    for hazard, row in _hazards_in(inputs, source, values):
        standing = standing_in(source, row)
        if is_known(hazard):
            repeated += 1
        elif standing.is_live:
            inputs.hazards.append(hazard)
        elif standing.is_from_field:
            inputs.dealt_with.append(dealt_with(hazard.name, standing, hazard.kind, (hazard.lon, hazard.lat), row))
        else:
            rejected += 1
    name = source.layer.name
    if repeated:
        inputs.left_out.append(
            tr("Left out {points:# point|# points} of {name} that another layer has too.", points=repeated, name=name)
        )
    if rejected:
        inputs.left_out.append(
            tr("Left out {contacts:# rejected contact|# rejected contacts} of {name}.", contacts=rejected, name=name)
        )


def standing_in(source: Source, row: dict[str, Any]) -> ContactStatus:
    """In a table from elsewhere, a status may mean anything. Only HoloMine's own can leave a point out."""
    if source.role is Role.CONTACTS:
        return standing_of_row(row)
    return (source.role is Role.FINDS and ContactStatus.named(row.get("outcome"))) or ContactStatus.CONFIRMED


def _hazards_in(
    inputs: Inputs, source: Source, values: list[dict[str, Any]]
) -> Iterator[tuple[Hazard, dict[str, Any]]]:
    """A hazard for each point, with all the values of its row."""
    layer = source.layer
    names = names_in(layer, POINT_IDS, "X")
    kinds, notes, statuses = (first_filled(layer, patterns) for patterns in (_CLASSES, _NOTES, _STATUSES))
    errors_m = _errors_m(inputs, source).tolist()
    stand_offs_m = np.fmax.reduce([np.zeros(len(layer)), *map(layer.lengths_m, layer.matching(_STAND_OFFS))]).tolist()
    for index, (row, feature) in enumerate(zip(values, source.features, strict=True)):
        has_score = isinstance(row.get("score"), int | float)
        for lon, lat in feature.points.tolist():
            hazard = Hazard(
                name=names[index],
                lon=lon,
                lat=lat,
                error_m=errors_m[index],
                is_confirmed=folded(statuses[index] or "") not in ("unsure", "unreviewed", "rejected"),
                status="confirmed" if source.role is Role.FINDS else statuses[index],
                kind=None if (kinds[index] or "").lower() in BLANKS else kinds[index],
                score=float(row["score"]) if has_score else None,
                note=notes[index],
                own_stand_off_m=stand_offs_m[index],
                own=own_values(layer, row, (*_USED_OF_POINTS, "score") if has_score else _USED_OF_POINTS),
            )
            yield hazard, row


def _errors_m(inputs: Inputs, source: Source) -> np.ndarray:
    """Each row's position error. Of several such columns, the largest value counts."""
    layer = source.layer
    stated_m = np.zeros(len(layer))
    is_unclear = np.zeros(len(layer), bool)
    for name in layer.matching(_ERRORS):
        lengths_m = layer.lengths_m(name)
        # An accuracy or a radius may be a code, or hold the object less often than 19 times in 20.
        least_m = 0 if name in layer.matching(_POSITION_ERROR) else ASSUMED_ERROR_M
        stated_m = np.fmax(stated_m, np.where(lengths_m > 0, np.maximum(lengths_m, least_m), 0))
        is_unclear |= np.array([text is not None for text in layer.texts(name)]) & ~(lengths_m > 0)
    if not np.isfinite(stated_m).all():
        raise InputError(tr("{where}: its position error is not a length.", where=layer.row(int(stated_m.argmax()))))
    is_point = np.array([len(feature.points) > 0 for feature in source.features])
    rounding_m = _rounding_m(source)
    assumed_m = ASSUMED_ERROR_M + rounding_m
    widest_m = max(assumed_m, stated_m.max())
    if unclear := int((is_unclear & is_point).sum()):
        inputs.warnings.append(
            tr(
                "{contacts:# contact|# contacts} of {layer} with a position error that is no length, taken as "
                "{widest_m:g} m: the widest in the layer, and at least {assumed_error_m:g} m.",
                contacts=unclear,
                layer=layer.name,
                widest_m=widest_m,
                assumed_error_m=ASSUMED_ERROR_M,
            )
        )
    if unstated := int(((stated_m == 0) & ~is_unclear & is_point).sum()):
        advice = tr(
            "{contacts:# contact|# contacts} of {layer} without a position error, taken as {assumed_m:g} m, as the "
            "degrees have so few decimals. Give more, or a column error_m.",
            contacts=unstated,
            layer=layer.name,
            assumed_m=assumed_m,
        )
        plain = tr(
            "{contacts:# contact|# contacts} of {layer} without a position error, taken as {assumed_m:g} m.",
            contacts=unstated,
            layer=layer.name,
            assumed_m=assumed_m,
        )
        inputs.warnings.append(advice if rounding_m else plain)
    errors_m = np.where(is_unclear, widest_m, np.where(stated_m > 0, stated_m, assumed_m))
    squares_m = np.array([feature.square_m for feature in source.features])
    return np.where(squares_m > 1, np.ceil(errors_m + half_diagonal_m(1) * squares_m), errors_m)


def _rounding_m(source: Source) -> float:
    """How far off a table's points can be if all have few decimals, as when Excel saves only those that it shows."""
    points = np.concatenate([feature.points for feature in source.features])
    if source.layer.wkb is None:
        for decimals in _FEW_DECIMALS:
            if np.allclose(points, points.round(decimals), rtol=0, atol=1e-10):
                return float(np.ceil(half_diagonal_m(METRES_PER_DEGREE * 10.0**-decimals)))
    return 0.0


def _known_hazards(inputs: Inputs, source: Source) -> Callable[[Hazard], bool]:
    """A test of whether the inputs so far already account for a hazard of this layer."""
    live = {hazard.name: hazard for hazard in inputs.hazards}
    settled: set[str] = set()
    # An earlier pack gives way to its survey, and a find to what became of it. A user's own list never does.
    if is_of_a_pack(source.layer):
        settled = settled.union(*(facts.contact_ids for facts in inputs.surveys))
    elif source.role is Role.FINDS:
        settled = {each.name for each in inputs.dealt_with}

    def is_known(hazard: Hazard) -> bool:
        if hazard.name in settled or hazard.name not in live:
            return hazard.name in settled
        other = live[hazard.name]
        apart_m = EARTH.inv(hazard.lon, hazard.lat, other.lon, other.lat)[2]
        is_same_class = class_key(hazard.kind) == class_key(other.kind)
        if source.role is Role.FINDS:
            return bool(apart_m <= other.error_m and (hazard.kind is None or is_same_class))
        is_alike = is_same_class and hazard.own_stand_off_m == other.own_stand_off_m
        return is_alike and apart_m + hazard.error_m <= other.error_m + ROUNDING_M

    return is_known
