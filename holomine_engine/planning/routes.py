"""Corridors, one cell wide, that join the clusters to each other and to roads through the least risk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from ..errors import InputError
from ..files.layers import read_layer
from ..grids.cells import Lattice
from ..grids.overlays import shapes_on
from ..language import tr
from .land import Land

STEP = 0.002  # What any cell costs, in expected hazards, so that a corridor does not wander to save almost nothing.
CERTAIN = 0.999  # The risk given to a cell that has none recorded.
ROADS = 0  # As the end of a route. Clusters are numbered from 1.


@dataclass(frozen=True)
class Routes:
    """The corridors of a plan."""

    pixels: np.ndarray  # On the lattice: each corridor's number from 1. Shared land goes to the first.
    ends: np.ndarray  # (corridors, 2): the two clusters that each joins, the lower first.


def road_pixels(lattice: Lattice, paths: list[Path], crs: str | None, warnings: list[str]) -> np.ndarray:
    """A mask of the pixels that the roads or bases touch. Adds to the `warnings`."""
    marked = np.zeros(lattice.shape, bool)
    for layer in (read_layer(path, lambda name: False) for path in paths):
        shapes = shapes_on(lattice, layer, warnings, crs=crs)
        own = lattice.burn(shapes, touched=True) > 0
        if not own.any():
            if not len(points := shapely.get_coordinates(shapes)):
                raise InputError(tr("{layer} holds no road or base.", layer=layer.name))
            pixels = np.transpose(lattice.pixels(points))
            inside = pixels.clip(0, np.subtract(lattice.shape, 1))
            own[tuple(inside[np.hypot(*(pixels - inside).T).argmin()])] = True
            warnings.append(
                tr("{layer} lies beyond the risk map. The route to it ends at the map's edge.", layer=layer.name)
            )
        marked |= own
    return marked


def _sides(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of pixels that share a side. Cells that touch at a corner leave no room to pass."""
    numbers = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    first = np.concatenate([numbers[:, :-1].ravel(), numbers[:-1].ravel()])
    second = np.concatenate([numbers[:, 1:].ravel(), numbers[1:].ravel()])
    return first, second


def _best_crossings(terminal: np.ndarray, hazards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The ways of least hazard between neighbouring terminals, which are numbered in a raster that is -1 elsewhere.

    Returns each way's two terminals and the two pixels where their regions meet, both (ways, 2); each way's hazard;
    and for each pixel the next one towards its terminal.
    """
    first, second = _sides(terminal.shape)
    terminal = terminal.ravel()
    steps = (hazards.ravel()[first] + hazards.ravel()[second]) / 2
    network = sparse.csr_array((steps, (first, second)), (terminal.size,) * 2)
    reach, back, source = dijkstra(network, False, np.flatnonzero(terminal >= 0), True, min_only=True)
    nearest = terminal[source]
    border = np.flatnonzero(nearest[first] != nearest[second])
    crossings = np.c_[first[border], second[border]]
    weights = reach[crossings].sum(axis=1) + steps[border]
    order = np.argsort(weights, kind="stable")
    ends = np.sort(nearest[crossings[order]]).astype(np.int64)
    cheapest = np.unique(ends @ (terminal.max() + 1, 1), return_index=True)[1]
    return ends[cheapest], crossings[order[cheapest]], weights[order[cheapest]], back


def find_routes(land: Land, clusters: np.ndarray, roads: np.ndarray) -> Routes:
    """The tree of least hazard between nearest neighbours (Mehlhorn's). `roads` marks pixels of the lattice."""
    risk = np.nan_to_num(land.grid.paint(np.where(land.is_released, 0, land.risk)), nan=CERTAIN).clip(0, CERTAIN)
    terminal = np.append(np.where(clusters, clusters, -1), -1).astype(np.int32)[land.grid.owner]
    on_road = np.unique(terminal[roads & (terminal > 0)]).tolist()
    terminal[roads & (terminal < 0)] = ROADS
    hazards = np.where(terminal >= 0, 1e-9, STEP - np.log1p(-risk.astype(float)))
    ends, crossings, weights, back = _best_crossings(terminal, hazards)
    pairs = list(map(tuple, ends.tolist()))
    crossing_of: dict[tuple, list[int]] = dict(zip(pairs, crossings.tolist(), strict=True))
    crossing_of |= {(ROADS, own): [] for own in on_road}
    links = dict(zip(pairs, weights.tolist(), strict=True)) | {(ROADS, own): 1e-12 for own in on_road}
    if not links:
        return Routes(np.zeros(risk.shape, np.int32), np.empty((0, 2), int))
    graph = sparse.csr_array((list(links.values()), np.array(list(links), np.int32).T), (clusters.max() + 1,) * 2)

    is_free = terminal.ravel() < 0
    pixels = np.zeros(terminal.size, np.int32)
    joined = []
    for pair in sorted(map(tuple, np.sort(np.transpose(minimum_spanning_tree(graph).nonzero())).tolist())):
        path = []
        for pixel in crossing_of[pair]:
            while is_free[pixel]:
                path.append(pixel)
                is_free[pixel] = False
                pixel = back[pixel]
        if path:
            joined.append(pair)
            pixels[path] = len(joined)
    return Routes(pixels.reshape(risk.shape), np.array(joined, int).reshape(-1, 2))
