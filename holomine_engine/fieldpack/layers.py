"""Each layer and list of a pack, row by row."""

import numpy as np
import shapely

from ..geometry.geodesy import ground_area_m2, legs
from . import ground
from .benchmarks import MAX_BENCHMARK_M, are_clear, first_clear, from_control_points, short_of
from .checks import Breach
from .community import community_table
from .keep_out import KeepOut
from .outline import POINT_FIELDS, point_rows
from .records import Area, Inputs, Reason, places_of, shapes_of
from .stand_offs import Circles, StandOffs
from .tables import PLACE_FIELDS, REAL, TEXT, WHOLE, Row, Table, leg_fields, place_fields, with_own_columns

NO_LEG = "None: this pack gives no leg to the area."  # English: a column's value.
_CONTACT_FIELDS = {
    "contact_id": TEXT, "status": TEXT, "class": TEXT, "score": REAL, **PLACE_FIELDS, "error_m": REAL,
    "standoff_m": REAL, "area_id": TEXT, "control": TEXT, "bearing": REAL, "distance_m": REAL, "note": TEXT,
    "picture": TEXT,
}  # fmt: skip
_AREA_FIELDS = {"area_id": TEXT, "reason": TEXT, "area_m2": REAL, "contacts": WHOLE, "check": TEXT}
_BREACH_FIELDS = {"area_id": TEXT, "point": TEXT, "to": TEXT, "contact_id": TEXT, "radius_m": REAL, "check": TEXT}


def tables_of(
    inputs: Inputs,
    circles: Circles,
    stand_offs: StandOffs,
    keep_out: KeepOut,
    breaches: list[Breach],
    pictures: list[str | None],
) -> dict[str, Table]:
    """By name. `pictures` has the path of each hazard's picture."""
    points = shapely.points(circles.centres)
    area_of, hazard_of = shapely.STRtree(points).query(shapes_of(inputs.areas), "intersects")
    held = np.bincount(area_of, minlength=len(inputs.areas)).tolist()
    turning_points = _turning_points(inputs, circles, breaches)
    areas = _areas(inputs, held, breaches, turning_points)
    contacts = _contacts(inputs, points, circles, stand_offs, keep_out, pictures)
    # Each contact belongs to the smallest area that holds it.
    for area, hazard in sorted(zip(area_of, hazard_of, strict=True), key=lambda pair: -areas.rows[pair[0]]["area_m2"]):
        contacts.rows[hazard]["area_id"] = inputs.areas[area].name
    stand_off = _circles(inputs, circles.radii_m)
    error_circles = _circles(inputs, np.array([hazard.error_m for hazard in inputs.hazards]))
    reasons = [row["reason"] for row in areas.rows]
    routes = Table({}, [{"geometry": route.shape} for route in inputs.routes])
    return {
        "control_points": _control_points(inputs),
        "contacts": contacts,
        "turning_points": turning_points,
        "breaches": Table(dict(_BREACH_FIELDS), list(map(_breach_row, breaches))),
        "error_circles": error_circles,
        "stand_off": stand_off,
        "areas": areas,
        "blocks": _blocks(inputs, circles, error_circles.shapes()),
        "community": community_table(inputs, reasons, held, circles, stand_off.shapes()),
        "routes": with_own_columns(routes, [route.own for route in inputs.routes], inputs.types),
        "coverage": _coverage(inputs),
        "not_on_map": _not_on_map(inputs),
        "dealt_with": _dealt_with(inputs),
    }


def _control_points(inputs: Inputs) -> Table:
    rows = [
        {"name": point.name, **place_fields(point.lon, point.lat), "geometry": shapely.Point(point.lon, point.lat)}
        for point in inputs.controls
    ]
    return Table({"name": TEXT, **PLACE_FIELDS}, rows)


def _contacts(
    inputs: Inputs,
    points: np.ndarray,
    circles: Circles,
    stand_offs: StandOffs,
    keep_out: KeepOut,
    pictures: list[str | None],
) -> Table:
    rows: list[Row] = [
        {
            "contact_id": hazard.name,
            "status": hazard.status,
            "class": hazard.kind,
            "score": hazard.score,
            **place_fields(hazard.lon, hazard.lat),
            "error_m": hazard.error_m,
            "standoff_m": stand_off_m,
            "note": hazard.note,
            "picture": picture,
            "geometry": point,
        }
        for hazard, stand_off_m, picture, point in zip(
            inputs.hazards, stand_offs.of(inputs.hazards).tolist(), pictures, points, strict=True
        )
    ]
    for hazard, fields in _lines_of_sight(inputs, circles, keep_out).items():
        rows[hazard] |= fields
    return with_own_columns(Table(_CONTACT_FIELDS, rows), [hazard.own for hazard in inputs.hazards], inputs.types)


def _lines_of_sight(inputs: Inputs, circles: Circles, keep_out: KeepOut) -> dict[int, Row]:
    """By a hazard's index, where it lies from the nearest control point.

    This is left out where someone who followed the bearing would meet another stand-off or hazardous area before the
    hazard's own.
    """
    if not (inputs.controls and inputs.hazards):
        return {}
    controls = places_of(inputs.controls)
    nearest = ground.nearest(circles.centres, controls)
    bearings, distances_m = legs(controls[nearest], circles.centres)
    near = np.flatnonzero(distances_m <= MAX_BENCHMARK_M)
    if not len(near):
        return {}
    starts = controls[nearest[near]]
    edges = short_of(starts, circles.centres[near], ground.DRAWN_SCALE * circles.radii_m[near] + 0.1)
    lines = shapely.linestrings(np.stack([starts, edges], axis=1))
    is_clear = are_clear(starts, edges, circles) & ~keep_out.are_crossed_by(
        lines, shapely.points(circles.centres[near])
    )
    return {
        hazard: {"control": inputs.controls[nearest[hazard]].name, **leg_fields(bearings[hazard], distances_m[hazard])}
        for hazard in near[is_clear].tolist()
    }


def _circles(inputs: Inputs, radii_m: np.ndarray) -> Table:
    shapes = ground.circles(places_of(inputs.hazards), radii_m)
    rows = [
        {"contact_id": hazard.name, "status": hazard.status, "radius_m": round(radius_m, 2), "geometry": shape}
        for hazard, radius_m, shape in zip(inputs.hazards, radii_m.tolist(), shapes, strict=True)
    ]
    return Table({"contact_id": TEXT, "status": TEXT, "radius_m": REAL}, rows)


def _areas(inputs: Inputs, held: list[int], breaches: list[Breach], points: Table) -> Table:
    checks = {breach.area: breach.check for breach in reversed(breaches)}  # Those in a stand-off come first.
    benchmarks = {row["area_id"]: row for row in points.rows if row["edge"] == "benchmark"}
    rows = [
        {
            "area_id": area.name,
            "reason": _reason(area, contacts),
            "area_m2": round(ground_area_m2(area.shape), 1),
            "contacts": contacts,
            "check": checks.get(area.name),
            "geometry": area.shape,
        }
        for area, contacts in zip(inputs.areas, held, strict=True)
    ]
    own = [_own_values(area, benchmarks.get(area.name)) for area in inputs.areas]
    return with_own_columns(Table(_AREA_FIELDS, rows), own, inputs.types)


def _own_values(area: Area, benchmark: Row | None) -> Row:
    """A draft's benchmark was chosen without the pack's other hazards, so the pack's own takes its place."""
    own = {name: value for name, value in area.own.items() if name != "reason"}
    if "bm_source" in own and "benchmark" in own:
        own["benchmark"] = benchmark["mgrs"] if benchmark else None
        own["bm_source"] = f"Control point {benchmark['point']}" if benchmark else NO_LEG  # English: a column's value.
    return own


def _reason(area: Area, contacts: int) -> str:
    """The user's own words, if the area has any."""
    return str(
        area.own.get("reason") or (Reason.OBJECTS_SEEN if contacts and area.reason is Reason.MARKED else area.reason)
    )


def _turning_points(inputs: Inputs, circles: Circles, breaches: list[Breach]) -> Table:
    """Each area's benchmark, if it can have one, and its boundary. A leg that fails has no bearing or distance."""
    corners = [np.concatenate([ring.places[ring.is_corner] for ring in area.outline]) for area in inputs.areas]
    controls = places_of(inputs.controls)
    shapes = shapes_of(inputs.areas)
    is_hazardous = np.array(
        [area.reason in (Reason.OBJECTS_SEEN, Reason.RECORDED_HAZARD) for area in inputs.areas], bool
    )
    recorded = shapely.get_parts(shapes_of(inputs.recorded_hazards))
    hazardous = np.concatenate([shapes[is_hazardous], recorded])
    enclosed, _ = shapely.STRtree(hazardous).query(shapely.points(controls), "intersects")
    choices = from_control_points(corners, controls, ~np.isin(np.arange(len(controls)), enclosed))
    start_first = [sorted(own, key=lambda benchmark: benchmark.corner > 0) for own in choices]
    rows = []
    for area, benchmark in zip(
        inputs.areas, first_clear(start_first, circles, np.concatenate([shapes, recorded])), strict=True
    ):
        if benchmark and benchmark.control is not None:
            names = np.concatenate([np.array(ring.names)[ring.is_corner] for ring in area.outline])
            rows.append(benchmark.row(area.name, inputs.controls[benchmark.control].name, str(names[benchmark.corner])))
        rows += point_rows(area.name, area.outline)
    checks = {(breach.area, breach.point): breach.check for breach in breaches}
    for row in rows:
        if row.get("ring") and (check := checks.get((row["area_id"], row["point"]))):
            row |= {"check": check, "bearing": None, "distance_m": None}
    return Table(POINT_FIELDS | {"check": TEXT}, rows)


def _breach_row(breach: Breach) -> Row:
    return {
        "area_id": breach.area,
        "point": breach.point,
        "to": breach.to,
        "contact_id": breach.hazard,
        "radius_m": breach.radius_m and round(breach.radius_m, 2),
        "check": breach.check,
        "geometry": breach.line,
    }


def _blocks(inputs: Inputs, circles: Circles, error_circles: np.ndarray) -> Table:
    """The map squares round contacts that no area covers."""
    is_loose = np.ones(len(error_circles), bool)
    is_loose[shapely.STRtree(error_circles).query(shapes_of(inputs.areas), "covers")[1]] = False
    squares = ground.blocks(circles.centres[is_loose], circles.radii_m[is_loose])
    return Table({"block_id": TEXT}, [{"block_id": f"B-{n}", "geometry": shape} for n, shape in enumerate(squares, 1)])


def _coverage(inputs: Inputs) -> Table:
    rows = [
        {"survey": facts.name, "status": status, "green": is_green, "geometry": shape}
        for facts in inputs.surveys
        for status, is_green, shape in (
            ("imaged", 0, facts.not_green),
            ("imaged", 1, facts.green),
            ("not_imaged", 0, facts.not_imaged),
        )
        if not shape.is_empty
    ]
    return Table({"survey": TEXT, "status": TEXT, "green": WHOLE}, rows)


def _not_on_map(inputs: Inputs) -> Table:
    rows = [
        {"layer": each.layer, "id": each.name, "reason": each.reason, "details": each.details}
        for each in inputs.unplaced
    ]
    return Table(dict.fromkeys(("layer", "id", "reason", "details"), TEXT), rows)


def _dealt_with(inputs: Inputs) -> Table:
    """Its columns have other names than the results form's, so that nobody imports this list as new results."""
    rows = [
        {
            "id": each.name,
            "outcome": each.outcome,
            "class": each.kind,
            "date": each.date,
            "team": each.team,
            "was_at": each.place and place_fields(*each.place)["mgrs"],
        }
        for each in inputs.dealt_with
    ]
    return Table(dict.fromkeys(("id", "outcome", "class", "date", "team", "was_at"), TEXT), rows)
