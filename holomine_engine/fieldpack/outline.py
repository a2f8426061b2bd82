"""An area as deminers record it: a start point, then turning points clockwise, with intermediate points between."""

from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert
from ..geometry.shapes import polygons_of
from ..survey.tables import REAL, TEXT, WHOLE, Row, position_fields
from .ground import legs, within_world

MAX_LEG_M = 50
MAX_POINTS = 500_000  # In one pack. A spreadsheet holds about twice as many rows.
POINT_FIELDS = {
    "area_id": TEXT, "ring": WHOLE, "edge": TEXT, "point": TEXT, "lon": REAL, "lat": REAL, "mgrs": TEXT, "to": TEXT,
    "bearing": REAL, "distance_m": REAL,
}  # fmt: skip


def _with_intermediate_points(ring: np.ndarray, crs: int | str) -> tuple[np.ndarray, np.ndarray]:
    """The ring in degrees, not closed, and which of its points are corners. Edges stay straight in `crs`."""
    degrees = convert(ring, crs, WGS84)
    steps = np.maximum(np.ceil(legs(degrees[:-1], degrees[1:])[1] / MAX_LEG_M - 1e-9), 1).astype(int)
    if steps.sum() > MAX_POINTS:
        raise InputError(f"An area is too large for a pack: it needs over {MAX_POINTS:,} boundary points.")
    edge = np.repeat(np.arange(len(steps)), steps)
    share = (np.arange(len(edge)) - (np.cumsum(steps) - steps)[edge]) / steps[edge]
    points = convert(ring[edge] + share[:, None] * (ring[edge + 1] - ring[edge]), crs, WGS84)
    points[:, 0] = np.where(abs(points[:, 0]) > 180, (points[:, 0] + 180) % 360 - 180, points[:, 0])
    return points, share == 0


def outline(area_id: str, shape: Any, crs: int | str) -> list[Row]:
    """A row for each point of each ring, from its first corner, with the true bearing and distance to the next."""
    rows: list[Row] = []
    counts = {True: 0, False: 0}
    polygons = shapely.orient_polygons(shapely.remove_repeated_points(shape), exterior_cw=True).geoms
    rings = [(ring, index > 0) for polygon in polygons for index, ring in enumerate(shapely.get_rings(polygon))]
    for number, (ring, is_hole) in enumerate(rings, 1):
        points, corners = _with_intermediate_points(shapely.get_coordinates(ring), crs)
        names = ["SP" if number == 1 else f"SP{number}"]
        for corner in corners[1:].tolist():
            counts[corner] += 1
            names.append(f"{'TP' if corner else 'IP'}{counts[corner]}")
        shared = {"area_id": area_id, "ring": number, "edge": "hole" if is_hole else "outer"}
        bearings, distances_m = legs(points, np.roll(points, -1, axis=0))
        for index, (point, name) in enumerate(zip(shapely.points(points), names, strict=True)):
            leg = leg_fields(bearings[index], distances_m[index]) | {"to": names[(index + 1) % len(names)]}
            rows.append({**shared, "point": name, **position_fields(*points[index].tolist()), **leg, "geometry": point})
    return rows


def leg_fields(bearing: float, distance_m: float) -> Row:
    return {"bearing": round(float(bearing), 1) % 360, "distance_m": round(float(distance_m), 2)}


def rings_of(points: list[Row]) -> dict[int, list[Row]]:
    """One area's points by ring. A benchmark is on no ring."""
    rings: dict[int, list[Row]] = {}
    for row in points:
        if row["ring"]:
            rings.setdefault(row["ring"], []).append(row)
    return rings


def area_through(points: list[Row]) -> Any:
    """The area, in degrees, that these rows of `outline` bound."""
    polygons: list[list[list[tuple[float, float]]]] = []
    for ring in rings_of(points).values():
        if ring[0]["edge"] != "hole" or not polygons:
            polygons.append([])
        polygons[-1].append([(row["lon"], row["lat"]) for row in ring])
    whole = shapely.MultiPolygon([(shell, holes) for shell, *holes in polygons])
    return polygons_of(within_world(np.array([whole]))[0])


def benchmark_row(area_id: str, place: np.ndarray, start: Row, name: str = "BM") -> Row:
    """The known point from which the area's start point is measured."""
    (bearing,), (distance_m,) = legs(place[None], np.array([(start["lon"], start["lat"])]))
    leg = leg_fields(bearing, distance_m) | {"to": start["point"], "geometry": shapely.Point(place)}
    return {
        "area_id": area_id,
        "ring": None,
        "edge": "benchmark",
        "point": name,
        **position_fields(*place.tolist()),
        **leg,
    }
