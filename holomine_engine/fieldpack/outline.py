"""An area as deminers record it: a start point, then turning points clockwise, with intermediate points between."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert, legs
from ..geometry.shapes import polygons_of
from ..language import tr
from .ground import within_world
from .tables import PLACE_FIELDS, REAL, TEXT, WHOLE, Row, leg_fields, place_fields

MAX_LEG_M = 50
MAX_POINTS = 500_000  # In one pack. A spreadsheet holds about twice as many rows.
POINT_FIELDS = {
    "area_id": TEXT, "ring": WHOLE, "edge": TEXT, "point": TEXT, **PLACE_FIELDS, "to": TEXT, "bearing": REAL,
    "distance_m": REAL,
}  # fmt: skip


@dataclass(frozen=True)
class Ring:
    """One closed line of boundary points. The last one leads back to the first."""

    places: np.ndarray  # (points, 2), in degrees.
    names: list[str]
    is_corner: np.ndarray  # (points,)
    is_hole: bool

    @property
    def onward(self) -> np.ndarray:
        """The place to which each point's leg leads."""
        return np.roll(self.places, -1, axis=0)


Outline = list[Ring]  # Each outer ring, followed by its holes.


def outline_of(shape: Any, crs: int | str) -> Outline:
    """The rings of a MultiPolygon in `crs`, each from its first corner."""
    outline: Outline = []
    counts = {"TP": 0, "IP": 0}
    for polygon in shapely.orient_polygons(shapely.remove_repeated_points(shape), exterior_cw=True).geoms:
        for index, ring in enumerate(shapely.get_rings(polygon)):
            places, is_corner = _with_intermediate_points(shapely.get_coordinates(ring), crs)
            names = [f"SP{len(outline) + 1}" if outline else "SP"]
            for kind in np.where(is_corner[1:], "TP", "IP").tolist():
                counts[kind] += 1
                names.append(f"{kind}{counts[kind]}")
            outline.append(Ring(places, names, is_corner, is_hole=index > 0))
    return outline


def point_rows(area_id: str, outline: Outline) -> list[Row]:
    """A row of POINT_FIELDS for each point, with the true bearing and distance to the next."""
    rows = []
    for number, ring in enumerate(outline, 1):
        shared = {"area_id": area_id, "ring": number, "edge": "hole" if ring.is_hole else "outer"}
        bearings, distances_m = legs(ring.places, ring.onward)
        for index, point in enumerate(shapely.points(ring.places)):
            names = {"point": ring.names[index], "to": ring.names[(index + 1) % len(ring.names)]}
            leg = leg_fields(bearings[index], distances_m[index])
            rows.append({**shared, **names, **place_fields(*ring.places[index].tolist()), **leg, "geometry": point})
    return rows


def area_within(outline: Outline) -> Any:
    """The MultiPolygon, in degrees, that the outline bounds."""
    return area_through((ring.places, ring.is_hole) for ring in outline)


def area_through(rings: Iterable[tuple[Any, bool]]) -> Any:
    """The MultiPolygon through rings of (lon, lat) places. Each comes with whether it is a hole in the one before."""
    polygons: list[list[Any]] = []
    for places, is_hole in rings:
        if not is_hole or not polygons:
            polygons.append([])
        polygons[-1].append(places)
    whole = shapely.MultiPolygon([(shell, holes) for shell, *holes in polygons])
    return polygons_of(within_world(np.array([whole]))[0])


def _with_intermediate_points(ring: np.ndarray, crs: int | str) -> tuple[np.ndarray, np.ndarray]:
    """The ring in degrees, not closed, and which of its points are corners. Edges stay straight in `crs`."""
    degrees = convert(ring, crs, WGS84)
    _, lengths_m = legs(degrees[:-1], degrees[1:])
    steps = np.maximum(np.ceil(lengths_m / MAX_LEG_M - 1e-9), 1).astype(int)
    if steps.sum() > MAX_POINTS:
        raise InputError(
            tr("An area is too large for a pack: it needs over {max_points:,} boundary points.", max_points=MAX_POINTS)
        )
    edge = np.repeat(np.arange(len(steps)), steps)
    share = (np.arange(len(edge)) - (np.cumsum(steps) - steps)[edge]) / steps[edge]
    points = convert(ring[edge] + share[:, None] * (ring[edge + 1] - ring[edge]), crs, WGS84)
    points[:, 0] = np.where(abs(points[:, 0]) > 180, (points[:, 0] + 180) % 360 - 180, points[:, 0])
    return points, share == 0
