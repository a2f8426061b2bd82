"""Hazards, areas and control points from any layer or table. What cannot be put on a map is listed, never dropped."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.layers import Layer, blanks
from ..files.notations import half_diagonal_m
from ..files.places import Feature
from ..files.spreadsheets import BLANKS, folded
from ..geometry.geodesy import DEGREES, convert_bending
from ..grids.land_records import status_meant
from ..grids.status import RELEASED, STATUS_FIELD, WORK_FIELD, LandStatus, Work
from ..work.progress import count
from .from_survey import ENDED, standing_of_row
from .ground import within_world
from .names import cleaned, unique
from .outline import area_within, outline_of
from .own_layers import Role
from .records import UNSTATED_ERROR_M, Area, ControlPoint, DealtWith, Ground, Hazard, Inputs, Reason
from .tables import AREA_RESULT_FIELDS, type_of

MAX_AREAS = 20_000
MAX_CONTROL_SQUARE_M = 10
# Column names, folded, from the surest to the least sure.
_NAMES = ("name|nombre|назва|ім.?я", r"code|codigo|код|номер|no\.?|№|label|kml id")
_AREA_IDS = ("area id", "task id", "id", *_NAMES)
_POINT_IDS = ("contact id", "(hazard|haz) ?id", "id", *_NAMES)
_CONTROL_IDS = (_NAMES[0], "point|punto|точка", "id", _NAMES[1])
_CLASSES = ("class|clase|клас", "device|artefacto|пристрій|боєприпас", "type|tipo|тип")
_NOTES = ("note", "notes|nota|notas|примітка|примітки")
_STATUSES = ("status|estado|статус",)
_UNIT = r"( ?[(\[]?(in |en )?(m|м|km|км|cm|см|ft|metres|meters|metros)[)\]]?|, ?[mм])?"
_ERRORS = (
    r"((gps|pos|position|positional|horizontal|h|location) ?)?"
    r"(err|error|acc|accuracy|precision|uncertainty|radius|radio|exactitud|incertidumbre|похибка|точність|радіус)"
    rf"( radius| gps| de posicion| положення)?{_UNIT}"
)
_STAND_OFFS = rf"stand[ -]?off{_UNIT}"
_LAND = rf"{folded(STATUS_FIELD)}|(land |hazard )?(status|type|class)|estado|tipo|статус|тип"
# A pack works these out again, so those of an earlier pack or a survey are not carried along.
_WORKED_OUT = {"lon", "lat", "mgrs", "error_m", "standoff_m", "area_id", "area_m2", "contacts", "contact_id"}
_PACKS_OWN = {"approval", "control", "bearing", "distance_m", "picture", "check", *AREA_RESULT_FIELDS}


@dataclass(frozen=True)
class Source:
    """A layer, taken apart."""

    layer: Layer
    role: Role
    features: list[Feature]
    crs: str  # Of its features' polygons.


def add_source(inputs: Inputs, source: Source) -> None:
    """Add the layer's points as hazards and its polygons as areas. One feature may give both."""
    layer, features = source.layer, source.features
    if with_lines := next((feature for feature in features if feature.has_lines), None):
        raise InputError(
            f"{with_lines.where} is or holds a line, and a pack takes points and polygons. "
            "Buffer the lines or leave them out."
        )
    area_count = sum(feature.polygons is not None for feature in features)
    if area_count > MAX_AREAS:
        raise InputError(
            f"{layer.name} holds {area_count:,} areas, and a pack at most {MAX_AREAS:,}. Export it in parts."
        )
    values = _rows_of(inputs, layer)
    names = _area_names(source) if area_count else _names(layer, _POINT_IDS, "X")
    for name, own, feature in zip(names, values, features, strict=True):
        if feature.fault and not (source.role is Role.CONTACTS and standing_of_row(own) in ("rejected", *ENDED)):
            part = "A part of it is missing. " * bool(len(feature.places))
            inputs.list_apart(layer.title, name, part + feature.fault, own)
    if any(len(feature.points) for feature in features):
        _add_points(inputs, source, values)
    if area_count:
        _add_polygons(inputs, source, names, values)


def control_points_in(source: Source) -> list[ControlPoint]:
    """Every feature must be one exact point, as teams will navigate to it."""
    for feature in source.features:
        if feature.fault or len(feature.points) != 1 or len(feature.places) != 1:
            raise InputError(f"{feature.where}: a control point must be one point. {feature.fault or ''}".strip())
        if feature.square_m > MAX_CONTROL_SQUARE_M:
            raise InputError(f"{feature.where}: it names a square of {feature.square_m:g} m. Give all ten digits.")
    names = unique(_names(source.layer, _CONTROL_IDS, "CP"))
    places = (feature.points[0].tolist() for feature in source.features)
    return [ControlPoint(name=name, lon=lon, lat=lat) for name, (lon, lat) in zip(names, places, strict=True)]


def _first_filled(layer: Layer, patterns: tuple[str, ...]) -> list[str | None]:
    """For each row, its text in the first of these columns in which it has one."""
    columns = [layer.texts(name) for pattern in patterns for name in layer.matching(pattern)]
    return [cleaned(next(filter(None, texts), None)) for texts in zip(*columns, layer.texts(None), strict=True)]


def _names(layer: Layer, patterns: tuple[str, ...], prefix: str) -> list[str]:
    """Features without a name are numbered."""
    return [
        " ".join((text or f"{prefix}-{number}").split())
        for number, text in enumerate(_first_filled(layer, patterns), 1)
    ]


def _area_names(source: Source) -> list[str]:
    if source.role in (Role.CLUSTERS, Role.CELLS):
        return [f"P-{rank}" for rank in source.layer.texts(source.layer.named("rank"))]
    return _names(source.layer, _AREA_IDS, "A")


def _rows_of(inputs: Inputs, layer: Layer) -> list[dict[str, Any]]:
    """Each row's values. A spreadsheet's column stays as it was written, unless all of it is plainly numbers."""
    is_id = re.compile("|".join((*_AREA_IDS, *_POINT_IDS)))  # 1.1 and 1.10 are two areas.
    columns = {}
    for name, values in layer.columns.items():
        if layer.lines is not None and not is_id.fullmatch(folded(name)) and not _has_leading_zeros(values):
            with suppress(InputError):
                values = layer.numbers(name)
        inputs.note_types({name: type_of(values.dtype)})
        cells = zip(values.tolist(), blanks(values).tolist(), strict=True)
        columns[name] = [None if is_blank else cleaned(value) for value, is_blank in cells]
    return [{name: values[index] for name, values in columns.items()} for index in range(len(layer))]


def _has_leading_zeros(texts: np.ndarray) -> bool:
    return any(re.match(r"0\d|\+", text) for text in texts if text)


def _own(layer: Layer, values: dict[str, Any], used: tuple[str, ...]) -> dict[str, Any]:
    """The values that the pack has no field for."""
    is_from_a_pack = "approval" in layer.columns and ("standoff_m" in layer.columns or "area_id" in layer.columns)
    dropped = _WORKED_OUT | set(used) | (_PACKS_OWN if is_from_a_pack else set())
    return {name: value for name, value in values.items() if name.lower() not in dropped}


def _errors_m(inputs: Inputs, source: Source) -> np.ndarray:
    """Each row's position error. Of several such columns, the largest value counts."""
    layer = source.layer
    stated_m = np.zeros(len(layer))
    is_unclear = np.zeros(len(layer), bool)
    for name in layer.matching(_ERRORS):
        lengths_m = layer.lengths_m(name)
        stated_m = np.fmax(stated_m, lengths_m)
        is_unclear |= np.array([text is not None for text in layer.texts(name)]) & ~(lengths_m > 0)
    if not np.isfinite(stated_m).all():
        raise InputError(f"{layer.row(int(stated_m.argmax()))}: its position error is not a length.")
    is_point = np.array([len(feature.points) > 0 for feature in source.features])
    widest_m = max(UNSTATED_ERROR_M, stated_m.max())
    if unclear := int((is_unclear & is_point).sum()):
        inputs.warnings.append(
            f"{count(unclear, 'contact')} of {layer.name} with a position error that is no length, "
            f"taken as {widest_m:g} m: the widest in the layer, and at least {UNSTATED_ERROR_M:g} m."
        )
    if unstated := int(((stated_m == 0) & ~is_unclear & is_point).sum()):
        inputs.warnings.append(
            f"{count(unstated, 'contact')} of {layer.name} without a position error, taken as {UNSTATED_ERROR_M:g} m."
        )
    errors_m = np.where(is_unclear, widest_m, np.where(stated_m > 0, stated_m, UNSTATED_ERROR_M))
    squares_m = np.array([feature.square_m for feature in source.features])
    return np.where(squares_m > 1, np.ceil(errors_m + half_diagonal_m(1) * squares_m), errors_m)


def _add_points(inputs: Inputs, source: Source, values: list[dict[str, Any]]) -> None:
    layer = source.layer
    names = _names(layer, _POINT_IDS, "X")
    kinds, notes, statuses = (_first_filled(layer, patterns) for patterns in (_CLASSES, _NOTES, _STATUSES))
    errors_m = _errors_m(inputs, source).tolist()
    stand_offs_m = np.fmax.reduce([np.zeros(len(layer)), *map(layer.lengths_m, layer.matching(_STAND_OFFS))]).tolist()
    of_surveys = frozenset().union(*(facts.contact_ids for facts in inputs.surveys))
    known = {(hazard.name, round(hazard.lon, 6), round(hazard.lat, 6), hazard.error_m) for hazard in inputs.hazards}
    repeated = rejected = 0
    for index, (name, row, feature) in enumerate(zip(names, values, source.features, strict=True)):
        # In a table from elsewhere, a status may mean anything. Only HoloMine's own can leave a point out.
        standing = {Role.CONTACTS: standing_of_row(row), Role.FINDS: row.get("outcome")}.get(source.role)
        kind = None if (kinds[index] or "").lower() in BLANKS else kinds[index]
        for lon, lat in feature.points.tolist():
            is_copy = source.role in (Role.CONTACTS, Role.FINDS) and name in of_surveys and _is_older(source)
            if is_copy or (name, round(lon, 6), round(lat, 6), errors_m[index]) in known:
                repeated += 1
            elif standing == "rejected":
                rejected += 1
            elif standing in ENDED:
                facts = {key: row.get(key) and str(row[key]) for key in ("date", "team")}
                inputs.dealt_with.append(DealtWith(name=name, outcome=standing, kind=kind, place=(lon, lat), **facts))
            else:
                score = row.get("score")
                hazard = Hazard(
                    name=name,
                    lon=lon,
                    lat=lat,
                    error_m=errors_m[index],
                    is_confirmed=folded(statuses[index] or "") not in ("unsure", "unreviewed", "rejected"),
                    status="confirmed" if source.role is Role.FINDS else statuses[index],
                    kind=kind,
                    score=float(score) if isinstance(score, int | float) else None,
                    note=notes[index],
                    own_stand_off_m=stand_offs_m[index],
                    own=_own(layer, row, ("status", "class", "note", *["score"] * isinstance(score, int | float))),
                )
                inputs.hazards.append(hazard)
    if repeated:
        inputs.left_out.append(
            f"{count(repeated, 'point')} of {layer.name} went in once, as another layer has the same."
        )
    if rejected:
        inputs.left_out.append(f"{count(rejected, 'rejected contact')} of {layer.name} left out.")


def _is_older(source: Source) -> bool:
    """An earlier pack's contacts give way to the survey that they came from. A user's own list never does."""
    return source.layer.has("approval") and source.layer.has("standoff_m")


def _add_polygons(inputs: Inputs, source: Source, names: list[str], values: list[dict[str, Any]]) -> None:
    layer = source.layer
    lands = [layer.texts(name) for name in layer.matching(_LAND)]
    known = {(area.name, *np.round(area.shape.bounds, 6), round(area.shape.area, 10)) for area in inputs.areas}
    for index, (name, row, feature) in enumerate(zip(names, values, source.features, strict=True)):
        if feature.polygons is None:
            continue
        if source.role in (Role.ROUTES, Role.RECORDED_HAZARDS):
            (shape,) = within_world(convert_bending(np.array([feature.polygons]), source.crs, DEGREES))
            grounds = inputs.routes if source.role is Role.ROUTES else inputs.recorded_hazards
            grounds.append(Ground(shape=shape, own={key: row[key] for key in row if key != "approval"}))
            continue
        outline = outline_of(feature.polygons, source.crs)
        shape = area_within(outline)
        if (name, *np.round(shape.bounds, 6), round(shape.area, 10)) in known:
            inputs.left_out.append(f"The area {name} of {layer.name} went in once, as another layer has the same.")
            continue
        is_drafted = source.role is Role.DRAFTS
        area = Area(
            name=name,
            outline=outline,
            shape=shape,
            reason=_reason(source, row, {status_meant(texts[index]) for texts in lands if texts[index]}),
            is_drafted=is_drafted,
            drafted_for_m=row.get("standoff_m", layer.record.get("parameters", {}).get("margin"))
            if is_drafted
            else None,
            own=_own(layer, row, ()),
        )
        inputs.areas.append(area)
    given = shapely.from_wkb(layer.wkb, on_invalid="fix")
    is_placed = np.array([feature.polygons is not None for feature in source.features])
    if mended := int((is_placed & ~shapely.is_valid(given)).sum()):
        inputs.warnings.append(f"Repaired {count(mended, 'invalid shape')} of {layer.name}. Check them in the pack.")


def _reason(source: Source, row: dict[str, Any], statuses: set[LandStatus | None]) -> Reason:
    """Where its columns disagree, an area is the more dangerous thing."""
    is_open = statuses & {LandStatus.SUSPECTED, LandStatus.CONFIRMED, LandStatus.IN_PROGRESS}
    if source.role is Role.DRAFTS:
        return Reason.OBJECTS_SEEN
    if is_open or source.role is Role.MINED_AREAS or row.get(WORK_FIELD) == Work.CLEARANCE:
        return Reason.RELEASED if row.get("outcome") == LandStatus.CLEARED.text else Reason.RECORDED_HAZARD
    if statuses.intersection(RELEASED):
        return Reason.RELEASED
    if row.get("reason") in list(Reason):  # From an earlier pack.
        return Reason(row["reason"])
    is_predicted = source.role in (Role.CLUSTERS, Role.CELLS) or (
        isinstance(row.get("risk"), float) and STATUS_FIELD in row
    )
    return Reason.PREDICTED_RISK if is_predicted else Reason.MARKED
