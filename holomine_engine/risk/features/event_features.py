"""Distances to events, counts of them and kernel sums, for every cell."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...geometry.geodesy import WGS84, convert, over_ground
from ...grids.cells import Grid
from ...language import tr
from ...work.progress import Progress
from ...work.threads import CORES, in_parallel
from .. import names
from .events import Places

BLOCK_KM = 14
PAIRS = 200_000  # Of a cell and an event, at a time, so that they stay in the processor's cache.
KERNEL_REACH = 16  # Bandwidths. Beyond it an event would add a ten-millionth.


def _blocks(space: np.ndarray) -> list[np.ndarray]:
    """The cells' numbers, in groups that lie together."""
    keys = np.floor(space / BLOCK_KM).astype(np.int64) @ (1, 2**12, 2**24)
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _sums(space: np.ndarray, places: Places, progress: Progress) -> dict[str, np.ndarray]:
    """Neighbouring cells share nearly all their events, so each block's distances are one dense matrix."""
    tree = KDTree(places.space)
    kinds = [None, *places.of_type]
    weights = np.column_stack([np.ones(len(places.space)), *places.of_type.values()]).astype(np.float32)
    counts = np.zeros((len(names.RADII_M), len(space)), np.int32)
    kernels = np.zeros((len(names.BANDWIDTHS_M), len(kinds), len(space)), np.float32)

    def fill(block: np.ndarray) -> None:
        middle = space[block].mean(axis=0)
        margin = np.linalg.norm(space[block] - middle, axis=1).max() + 0.001
        near = np.array(tree.query_ball_point(middle, names.REACH_KM + margin, return_sorted=False), int)
        if not len(near):
            return
        # Sorted by distance, the events that can lie within any radius come first.
        least = np.linalg.norm(places.space[near] - middle, axis=1) - margin
        near = near[np.argsort(least)]
        least = np.sort(least)
        points = places.space[near]
        own = weights[near]
        for cells in np.array_split(block, min(len(block), 1 + len(block) * len(near) // PAIRS)):
            km = cdist(points, space[cells]).astype(np.float32)
            for index, radius_m in enumerate(names.RADII_M):
                within = km[: np.searchsorted(least, radius_m / 1000)] <= radius_m / 1000
                counts[index, cells] = within.sum(axis=0, dtype=np.int32)
            for index, bandwidth_m in enumerate(names.BANDWIDTHS_M):
                scaled = km[: np.searchsorted(least, KERNEL_REACH * bandwidth_m / 1000)] * (-1000 / bandwidth_m)
                terms = np.exp(np.maximum(scaled, -KERNEL_REACH)) * (scaled > -KERNEL_REACH)
                kernels[index][:, cells] = own[: len(terms)].T @ terms

    list(in_parallel(fill, _blocks(space), progress, tr("Summing events")))
    features = {names.count(radius_m): values for radius_m, values in zip(names.RADII_M, counts, strict=True)}
    for number, kind in enumerate(kinds):
        features |= {
            names.kernel(width, kind): kernels[index, number] for index, width in enumerate(names.BANDWIDTHS_M)
        }
    return features


def event_features(grid: Grid, places: Places, progress: Progress) -> dict[str, np.ndarray]:
    """Every event feature by name, each with one value for each cell."""
    holders = grid.cells_at(convert(places.lon_lat, WGS84, grid.crs))
    features = {
        names.INSIDE: np.bincount(holders[holders >= 0], minlength=len(grid.centres)).astype(np.int32),
        names.NEAREST: over_ground(KDTree(places.space).query(grid.space, workers=CORES)[0]).astype(np.float32),
    }
    for kind, has in places.of_type.items():
        km = KDTree(places.space[has]).query(grid.space, distance_upper_bound=names.REACH_KM, workers=CORES)[0]
        features[names.of_type(names.NEAREST, kind)] = np.minimum(km, names.REACH_KM).astype(np.float32)
    return features | _sums(grid.space, places, progress)
