"""The leg from a known point to an area's boundary. One that cannot be clear is not given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geometry.geodesy import EARTH, WGS84, in_space, legs
from .ground import DRAWN_SCALE
from .stand_offs import Circles
from .tables import Row, leg_fields, place_fields

MAX_BENCHMARK_M = 2000  # A control point farther off than this is of no use for measuring from.
NEAREST_CONTROLS = 6  # That are tried for each area.
NEAREST_CORNERS = 8  # That are tried from each control point.
_STOP_SHORT_M = 0.1  # Of the boundary, so that a leg that only ends there does not count as entering the area.


@dataclass(frozen=True)
class Benchmark:
    """A leg that may lead from a known `place` to the `corner` of an area with this index. Both ends are in degrees."""

    place: np.ndarray
    corner: int
    end: np.ndarray
    control: int | None = None  # The index of its control point. None for a spot that HoloMine proposes.

    def row(self, area_id: str, name: str, to: str) -> Row:
        """As a row among the area's boundary points."""
        (bearing,), (distance_m,) = legs(self.place[None], self.end[None])
        names = {"area_id": area_id, "edge": "benchmark", "point": name, "to": to}
        leg = leg_fields(bearing, distance_m)
        return {**names, **place_fields(*self.place.tolist()), **leg, "geometry": shapely.Point(self.place)}


def from_control_points(
    corners: Sequence[np.ndarray], controls: np.ndarray, usable: np.ndarray
) -> list[list[Benchmark]]:
    """For each area's (corners, 2), the legs to try from the `usable` control points, the shortest first."""
    indices = np.flatnonzero(usable)
    if not len(indices):
        return [[] for _ in corners]
    known = 1000 * in_space(controls[indices], WGS84)
    tree = KDTree(known)
    choices = []
    for own in corners:
        points = 1000 * in_space(own, WGS84)
        _, nearest = tree.query(points.mean(axis=0), range(1, 1 + min(NEAREST_CONTROLS, len(known))))
        lengths_m = np.linalg.norm(known[nearest, None] - points, axis=2)
        tried = sorted(
            (lengths_m[rank, corner], int(indices[control]), corner)
            for rank, control in enumerate(nearest)
            for corner in {0, *lengths_m[rank].argsort()[:NEAREST_CORNERS].tolist()}
            if lengths_m[rank, corner] <= MAX_BENCHMARK_M
        )
        choices.append([Benchmark(controls[control], corner, own[corner], control) for _, control, corner in tried])
    return choices


def first_clear(choices: list[list[Benchmark]], circles: Circles, areas: np.ndarray) -> list[Benchmark | None]:
    """For each area, the first of its choices that enters no stand-off and none of the `areas`, or None."""
    index = shapely.STRtree(areas)
    chosen: list[Benchmark | None] = [None] * len(choices)
    for rank in range(max(map(len, choices), default=0)):
        waiting = [area for area, own in enumerate(choices) if not chosen[area] and rank < len(own)]
        starts = np.array([choices[area][rank].place for area in waiting]).reshape(-1, 2)
        ends = np.array([choices[area][rank].end for area in waiting]).reshape(-1, 2)
        if not waiting:
            break
        is_clear = are_clear(starts, ends, circles) & ~_enter_an_area(starts, ends, index)
        for area in np.array(waiting)[is_clear]:
            chosen[area] = choices[area][rank]
    return chosen


def are_clear(starts: np.ndarray, ends: np.ndarray, circles: Circles) -> np.ndarray:
    """Which legs keep out of every drawn stand-off, both as they are and as walked by their rounded bearing."""
    bearings, distances_m = legs(starts, ends)
    walked = _reached(starts, bearings.round(1), distances_m)
    return np.asarray(
        (circles.met_by(starts, ends, DRAWN_SCALE) < 0) & (circles.met_by(starts, walked, DRAWN_SCALE) < 0)
    )


def short_of(starts: np.ndarray, ends: np.ndarray, by_m: np.ndarray | float) -> np.ndarray:
    """Where each leg is, this far before its end."""
    bearings, distances_m = legs(starts, ends)
    return _reached(starts, bearings, np.maximum(distances_m - by_m, 0))


def _reached(starts: np.ndarray, bearings: np.ndarray, distances_m: np.ndarray) -> np.ndarray:
    lon, lat, _ = EARTH.fwd(starts[:, 0].tolist(), starts[:, 1].tolist(), bearings.tolist(), distances_m.tolist())
    return np.c_[lon, lat]


def _enter_an_area(starts: np.ndarray, ends: np.ndarray, index: shapely.STRtree) -> np.ndarray:
    """An area that the user's control point lies in does not count."""
    lines = shapely.linestrings(np.stack([starts, short_of(starts, ends, _STOP_SHORT_M)], axis=1))
    leg, area = index.query(lines, "intersects")
    entered = leg[~shapely.intersects(index.geometries[area], shapely.points(starts[leg]))]
    crosses_the_180th_meridian = abs(starts[:, 0] - ends[:, 0]) > 180  # Where areas are cut, and cannot be checked.
    return np.asarray(np.isin(np.arange(len(starts)), entered) | crosses_the_180th_meridian)
