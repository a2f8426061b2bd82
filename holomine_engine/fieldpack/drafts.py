"""The draft-hazard-areas job."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import InputError
from ..files.geopackage import check_replaceable, record_in, record_of, writing
from ..files.layers import layer_names
from ..geometry.geodesy import WGS84, convert, convert_shape, ground_area_m2, utm_epsg
from ..results import LooseResult, Result
from ..survey.schema import standing_of
from ..survey.store import read_survey
from ..survey.tables import REAL, TEXT, WHOLE, Row, Table, columns_in
from ..work.progress import Progress, count
from .contents import DRAFT, MAX_BENCHMARK_M, UNSTATED_ERROR_M, places_of, read_control_points, shapes_of
from .outline import POINT_FIELDS, area_through, benchmark_row, outline

JOB = "draft-hazard-areas"
SIDES = 8
GRID_ALLOWANCE = 1.001  # A UTM grid is stretched by up to this much within its zone.
BENCHMARK_GAP_M = 25
PROPOSED = "Proposed from the map. Not checked on the ground."
_FIELDS = {
    "task_id": TEXT, "status": TEXT, "area_m2": REAL, "confirmed": WHOLE, "unresolved": WHOLE, "devices": TEXT,
    "benchmark": TEXT, "bm_source": TEXT,
}  # fmt: skip


def _round(points: np.ndarray, radii_m: np.ndarray) -> Any:
    """The smallest polygon of a few sides that holds every circle, among those turned in steps of 5 degrees."""
    centre, best = points.mean(axis=0), None
    for turn in np.radians(np.arange(0, 360 / SIDES, 5)):
        angles = turn - np.arange(SIDES) * 2 * np.pi / SIDES
        normals = np.c_[np.cos(angles), np.sin(angles)]
        reach = ((points - centre) @ normals.T + radii_m[:, None]).max(axis=0)
        sides = np.stack([normals, np.roll(normals, -1, axis=0)], axis=1)
        polygon = shapely.Polygon(centre + np.linalg.solve(sides, np.c_[reach, np.roll(reach, -1)][..., None])[..., 0])
        best = polygon if best is None or polygon.area < best.area else best
    return best


def _enclose(points: np.ndarray, radii_m: np.ndarray) -> list[tuple[Any, np.ndarray]]:
    """Polygons that do not touch, each with the indices of its contacts."""
    groups = [np.array([index]) for index in range(len(points))]
    shapes = shapely.buffer(shapely.points(points), radii_m)
    enclosed = False
    while True:
        first, second = shapely.STRtree(shapes).query(shapes, "intersects")
        number, owners = connected_components(coo_array((np.ones(len(first)), (first, second))), directed=False)
        if enclosed and number == len(groups):
            return sorted(zip(shapes, groups, strict=True), key=lambda pair: -len(pair[1]))
        joined: list[list[np.ndarray]] = [[] for _ in range(number)]
        for group, owner in zip(groups, owners, strict=True):
            joined[owner].append(group)
        groups = [np.concatenate(parts) for parts in joined]
        shapes, enclosed = np.array([_round(points[group], radii_m[group]) for group in groups], object), True


def _benchmark(polygon: Any, controls: np.ndarray, hazards: Any) -> tuple[np.ndarray, int | None]:
    """The nearest control point outside all hazards or, failing that, a proposed spot; and which control point."""
    points = shapely.points(controls)
    distances_m = np.where(shapely.intersects(hazards, points), np.inf, shapely.distance(polygon, points))
    if len(controls) and distances_m.min() <= MAX_BENCHMARK_M:
        return controls[distances_m.argmin()], int(distances_m.argmin())
    gap_m = BENCHMARK_GAP_M
    while True:
        spots = shapely.get_coordinates(polygon.buffer(gap_m, join_style="mitre"))
        if (free := ~shapely.dwithin(hazards, shapely.points(spots), BENCHMARK_GAP_M - 0.01)).any():
            return spots[free][0], None
        gap_m += BENCHMARK_GAP_M


def _fingerprint(shapes: np.ndarray, statuses: list[str]) -> str:
    return hashlib.sha256(repr((shapely.get_coordinates(shapes).tolist(), statuses)).encode()).hexdigest()


def _check_destination(out: Path) -> None:
    check_replaceable(out, ["areas", "points"], (JOB,))
    if out.exists() and "areas" in layer_names(out):
        _, _, wkb, (statuses,) = pyogrio.raw.read(out, "areas", columns=["status"])
        if (
            _fingerprint(shapely.from_wkb(wkb), statuses.tolist())
            != record_in(pyogrio.read_info(out, "areas"))["drafted"]
        ):
            raise InputError(f"The areas in {out.name} have been redrawn or decided on. Choose another name.")


def draft_hazard_areas(
    *, survey: Path, margin: float, control_points: Path | None, task_prefix: str | None, out: Path, progress: Progress
) -> Result:
    parameters = dict(locals())
    _check_destination(out)
    saved, controls = read_survey(survey), read_control_points(control_points)
    if saved.epsg == WGS84 and (drawn := [row for row in saved.stored.contacts.rows if row["geometry"]]):
        saved = read_survey(survey, utm_epsg((row["lon"], row["lat"]) for row in drawn))
    live: list[Row] = [row | {"status": standing_of(row)} for row in saved.stored.contacts.rows]
    live = [row for row in live if row["status"] != "rejected"]
    placed = [row for row in live if row["geometry"]]
    confirmed = np.array([row["status"] == "confirmed" for row in placed], bool)
    if not confirmed.any():
        raise InputError(f"{survey.name} has no confirmed contact with a position. Review it first.")
    points = shapely.get_coordinates([row["geometry"] for row in placed])
    radii_m = GRID_ALLOWANCE * np.array([(row["error_m"] or UNSTATED_ERROR_M) + margin for row in placed])
    drafted = _enclose(points[confirmed], radii_m[confirmed])
    others = shapely.points(points[~confirmed])
    hazards = shapely.union_all([*(polygon for polygon, _ in drafted), *shapely.buffer(others, radii_m[~confirmed])])
    shapely.prepare(hazards)

    areas, boundary = list[Row](), list[Row]()
    on_grid, unresolved = convert(places_of(controls), WGS84, saved.epsg), shapely.STRtree(others)
    classes = np.array([row["class"] or "unknown" for row in placed])[confirmed]
    for number, (polygon, members) in enumerate(drafted, 1):
        task_id = f"{task_prefix or saved.stored.prefix}-T{number}"
        spot, control = _benchmark(polygon, on_grid, hazards)
        corners = shapely.get_coordinates(polygon)[:-1]
        shape = shapely.MultiPolygon(
            [shapely.Polygon(np.roll(corners, -np.hypot(*(corners - spot).T).argmin(), axis=0))]
        )
        own = outline(task_id, shape, saved.epsg)
        benchmark = benchmark_row(task_id, convert(spot, saved.epsg, WGS84), own[0])
        boundary += [benchmark, *own]
        row = {"task_id": task_id, "status": DRAFT, "confirmed": len(members), "benchmark": benchmark["mgrs"]}
        row |= {"area_m2": round(ground_area_m2(area_through(own)), 1), "geometry": shape}
        row |= {
            "unresolved": len(unresolved.query(polygon, "intersects")),
            "devices": ", ".join(np.unique(classes[members])),
        }
        areas.append(row | {"bm_source": PROPOSED if control is None else f"Control point {controls[control]['name']}"})

    shapes, crs = shapes_of(areas), f"EPSG:{saved.epsg}"
    record = record_of(JOB, parameters, drafted=_fingerprint(shapes, [DRAFT] * len(areas)))
    marks = convert_shape(shapes_of(boundary), WGS84, crs)

    with writing(out) as package:
        columns = columns_in(Table(_FIELDS, areas))
        package.write_layer("areas", columns, shapely.to_wkb(shapes), "MultiPolygon", crs, "draft_areas", record)
        columns = columns_in(Table(POINT_FIELDS, boundary))
        package.write_layer("points", columns, shapely.to_wkb(marks), "Point", crs, "turning_points", record)

    warnings = []
    if outside := len(others) - sum(row["unresolved"] for row in areas):
        warnings.append(f"OUTSIDE THE DRAFTS: {count(outside, 'contact')} that nobody has confirmed or rejected.")
    if unplaced := len(live) - len(placed):
        warnings.append(f"NOT ON THE MAP: {count(unplaced, 'contact')} without a position.")
    if proposed := sum(row["bm_source"] == PROPOSED for row in areas):
        warnings.append(
            f"{count(proposed, 'benchmark')} proposed from the map, on ground that is not known to be safe."
        )
    summary = (
        f"Drafted {count(len(areas), 'area')} round {count(int(confirmed.sum()), 'confirmed contact')}, {margin:g} m "
        "beyond their error circles. They are drafts: an analyst decides what is a hazardous area."
    )
    return LooseResult([summary], warnings, {"layers": ["areas", "points"], "area_count": len(areas)})
