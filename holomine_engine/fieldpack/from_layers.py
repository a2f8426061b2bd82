"""Hazards, areas and control points from any layer or table. What cannot be put on a map is listed, never dropped."""

from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.spreadsheets import folded
from ..geometry.geodesy import DEGREES, convert_bending
from ..grids.status import OPEN_HAZARDS, RELEASED, STATUS_FIELD, WORK_FIELD, LandStatus, Work
from ..grids.status_words import status_meant
from ..language import tr
from .ground import within_world
from .hazard_points import add_points, standing_in
from .names import unique
from .outline import area_within, outline_of
from .own_layers import Role
from .records import Area, ControlPoint, Ground, Inputs, Reason
from .sources import AREA_IDS, CONTROL_IDS, POINT_IDS, Source, names_in, own_values, rows_of

MAX_AREAS = 20_000
MAX_CONTROL_SQUARE_M = 10
_LAND = rf"{folded(STATUS_FIELD)}|(land |hazard )?(status|type|class)|estado|tipo|статус|тип"
_NOT_SURELY_RELEASED = ("surveyed", "reduced")  # A list of minefields may say this of one that is still there.
_USED_OF_AREAS = ("area_id", "area_m2")


def add_source(inputs: Inputs, source: Source) -> None:
    """Add the layer's points as hazards and its polygons as areas. One feature may give both."""
    layer = source.layer
    features = source.features
    if with_lines := next((feature for feature in features if feature.has_lines), None):
        raise InputError(
            tr(
                "{where} is or holds a line, and a pack takes points and polygons. Buffer the lines or leave them out.",
                where=with_lines.where,
            )
        )
    area_count = sum(feature.polygons is not None for feature in features)
    if area_count > MAX_AREAS:
        raise InputError(
            tr(
                "{layer} holds {area_count:,} areas, and a pack at most {max_areas:,}. Export it in parts.",
                layer=layer.name,
                area_count=area_count,
                max_areas=MAX_AREAS,
            )
        )
    values = rows_of(inputs, layer)
    names = _area_names(source) if area_count else names_in(layer, POINT_IDS, "X")
    for name, own, feature in zip(names, values, features, strict=True):
        if feature.fault and standing_in(source, own).is_live:
            part = tr("A part of it is missing.") + " " if len(feature.places) else ""
            inputs.list_apart(layer.title, name, part + feature.fault, own)
    if any(len(feature.points) for feature in features):
        add_points(inputs, source, values)
    if area_count:
        _add_polygons(inputs, source, names, values)


def control_points_in(source: Source) -> list[ControlPoint]:
    """Every feature must be one exact point, as teams will navigate to it."""
    for feature in source.features:
        if feature.fault or len(feature.points) != 1 or len(feature.places) != 1:
            raise InputError(
                tr(
                    "{where}: a control point must be one point. {fault}",
                    where=feature.where,
                    fault=feature.fault or "",
                ).strip()
            )
        if feature.square_m > MAX_CONTROL_SQUARE_M:
            raise InputError(
                tr(
                    "{where}: it names a square of {square_m:g} m. Give all ten digits.",
                    where=feature.where,
                    square_m=feature.square_m,
                )
            )
    names = unique(names_in(source.layer, CONTROL_IDS, "CP"))
    places = (feature.points[0].tolist() for feature in source.features)
    return [ControlPoint(name=name, lon=lon, lat=lat) for name, (lon, lat) in zip(names, places, strict=True)]


def _area_names(source: Source) -> list[str]:
    if source.role in (Role.CLUSTERS, Role.CELLS):
        return [f"P-{rank}" for rank in source.layer.texts(source.layer.named("rank"))]
    return names_in(source.layer, AREA_IDS, "A")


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
            inputs.left_out.append(
                tr(
                    "The area {name} of {layer} went in once, as another layer has the same.",
                    name=name,
                    layer=layer.name,
                )
            )
            continue
        is_drafted = source.role is Role.DRAFTS
        area = Area(
            name=name,
            outline=outline,
            shape=shape,
            reason=_reason(source, row, [texts[index] for texts in lands]),
            is_drafted=is_drafted,
            drafted_for_m=row.get("standoff_m", layer.record.get("parameters", {}).get("margin"))
            if is_drafted
            else None,
            own=own_values(layer, row, _USED_OF_AREAS),
        )
        inputs.areas.append(area)
    given = shapely.from_wkb(layer.wkb, on_invalid="fix")
    is_placed = np.array([feature.polygons is not None for feature in source.features])
    if mended := int((is_placed & ~shapely.is_valid(given)).sum()):
        inputs.warnings.append(
            tr(
                "Repaired {shapes:# invalid shape|# invalid shapes} of {layer}. Check them in the pack.",
                shapes=mended,
                layer=layer.name,
            )
        )


def _reason(source: Source, row: dict[str, Any], words: list[str | None]) -> Reason:
    """`words` are the area's values in the columns that may give its land status. If they disagree, danger wins."""
    statuses = {status_meant(word) for word in words if word and folded(word) not in _NOT_SURELY_RELEASED}
    is_open = statuses.intersection((*OPEN_HAZARDS, LandStatus.IN_PROGRESS))
    is_cleared = source.role is Role.MINED_AREAS and row.get("outcome") == LandStatus.CLEARED.text
    if is_cleared or (statuses.intersection(RELEASED) and not is_open):
        return Reason.RELEASED
    if source.role is Role.DRAFTS:
        return Reason.OBJECTS_SEEN
    if is_open or source.role is Role.MINED_AREAS or row.get(WORK_FIELD) == Work.CLEARANCE:
        return Reason.RECORDED_HAZARD
    if row.get("reason") in list(Reason):  # From an earlier pack.
        return Reason(row["reason"])
    is_risk_cell = "risk" in row and STATUS_FIELD in row
    return Reason.PREDICTED_RISK if is_risk_cell or source.role in (Role.CLUSTERS, Role.CELLS) else Reason.MARKED
