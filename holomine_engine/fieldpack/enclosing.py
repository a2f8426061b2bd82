"""Polygons of few sides round circles, on a plane.

A group of circles is kept as how far it reaches in each of many directions. Joining groups is then a maximum, and no
step looks at every pair of circles.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

SIDES = 8
TURNS = 9  # Of the polygon that are tried, 5 degrees apart.
_ANGLES = -np.arange(SIDES * TURNS) * 2 * np.pi / (SIDES * TURNS)  # Clockwise.
_NORMALS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_SIDE_ANGLE = 2 * np.pi / SIDES


@dataclass(frozen=True)
class Enclosure:
    """A convex polygon, and the circles in it."""

    corners: np.ndarray  # (SIDES, 2), clockwise.
    members: np.ndarray  # Indices.


def enclose(centres: np.ndarray, radii: np.ndarray, is_seed: np.ndarray) -> list[Enclosure]:
    """Polygons round the seed circles, grown until no edge touches any circle or another polygon.

    `centres` are (circles, 2). The polygons with most seeds come first.
    """
    origin = centres.mean(axis=0)
    groups = _overlapping_cells(centres, radii)
    reaches = _joined((centres - origin) @ _NORMALS.T + radii[:, None], groups)
    while True:
        corners = _tightest_polygons(reaches)
        seeds = np.bincount(groups, is_seed)
        joins = _joins(shapely.polygons(corners), seeds > 0)
        if joins.max() + 1 == len(joins):
            break
        groups = joins[groups]
        reaches = _joined(reaches, joins)
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    seeded = sorted(np.flatnonzero(seeds), key=lambda group: (-seeds[group], members[group][0]))
    return [Enclosure(origin + corners[group], members[group]) for group in seeded]


def _overlapping_cells(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """A first group for each circle: those of like size in a square no wider than their radius surely overlap."""
    sides = 2 ** np.floor(np.log2(radii))
    cells = np.c_[sides, np.floor(centres / sides[:, None])]
    return np.unique(cells, axis=0, return_inverse=True)[1].ravel()


def _joined(reaches: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The reaches of the groups, from the (members, directions) reaches of their members."""
    order = np.argsort(groups, kind="stable")
    return np.maximum.reduceat(reaches[order], np.searchsorted(groups[order], np.arange(groups.max() + 1)))


def _tightest_polygons(reaches: np.ndarray) -> np.ndarray:
    """For each group, the corners of its smallest polygon, as (groups, SIDES, 2)."""
    to_sides = reaches.reshape(-1, SIDES, TURNS)
    to_next_sides = np.roll(to_sides, -1, axis=1)
    # Twice a polygon's area, times the sine of the angle between its sides.
    areas = (2 * to_sides * (to_next_sides - to_sides * np.cos(_SIDE_ANGLE))).sum(axis=1)
    turns = areas.argmin(axis=1)
    distances = to_sides[np.arange(len(turns)), :, turns]
    normals = _NORMALS.reshape(SIDES, TURNS, 2)[:, turns].swapaxes(0, 1)
    along = (np.roll(distances, -1, axis=1) - distances * np.cos(_SIDE_ANGLE)) / np.sin(_SIDE_ANGLE)
    tangents = normals[..., ::-1] * (1, -1)
    return np.asarray(distances[..., None] * normals + along[..., None] * tangents)


def _joins(polygons: np.ndarray, is_seeded: np.ndarray) -> np.ndarray:
    """Each polygon's new group. Those that touch are joined, if there is a seed among them."""
    first, second = shapely.STRtree(polygons).query(polygons, "intersects")
    count, chains = connected_components(coo_array((np.ones(len(first), bool), (first, second))), directed=False)
    has_seed = np.bincount(chains, is_seeded) > 0
    return np.unique(np.where(has_seed[chains], chains, count + np.arange(len(chains))), return_inverse=True)[1]
