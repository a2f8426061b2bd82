"""Corridors, one cell wide, that join the clusters to each other and to roads through the least risk."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from .land import Land

STEP = 0.002  # What any cell costs, in expected hazards, so that a corridor does not wander to save almost nothing.
CERTAIN = 0.999  # The risk given to a cell that has none recorded.


@dataclass(frozen=True)
class Routes:
    pixels: np.ndarray  # On the lattice: each corridor's number from 1. Shared land goes to the first.
    ends: np.ndarray  # The two clusters that each joins. 0 is the roads.


def _network(hazards: np.ndarray) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Pixels joined by their sides. Cells that touch at a corner leave no room to pass."""
    numbers, flat = np.arange(hazards.size, dtype=np.int32).reshape(hazards.shape), hazards.ravel()
    first = np.concatenate([numbers[:, :-1].ravel(), numbers[:-1].ravel()])
    second = np.concatenate([numbers[:, 1:].ravel(), numbers[1:].ravel()])
    return sparse.csr_array(((flat[first] + flat[second]) / 2, (first, second)), (flat.size,) * 2), first, second


def find_routes(land: Land, clusters: np.ndarray, roads: np.ndarray | None) -> Routes:
    """The tree of least hazard between nearest neighbours (Mehlhorn's). `roads` marks pixels of the lattice."""
    risk = np.nan_to_num(land.grid.paint(np.where(land.released, 0, land.risk)), nan=CERTAIN).clip(0, CERTAIN)
    terminal = np.nan_to_num(land.grid.paint(np.where(clusters, clusters, -1)), nan=-1).astype(np.int32)
    on_road = np.zeros(risk.shape, bool) if roads is None else roads & (terminal < 0)
    served = np.unique(terminal[roads & (terminal > 0)]) if roads is not None else np.empty(0)
    terminal[on_road] = 0
    hazards = np.where(terminal >= 0, 1e-9, STEP - np.log1p(-risk.astype(float)))
    network, first, second = _network(hazards)
    terminal, hazards = terminal.ravel(), hazards.ravel()
    reach, back, source = dijkstra(network, False, np.flatnonzero(terminal >= 0), True, min_only=True)

    nearest = terminal[source]
    border = np.flatnonzero(nearest[first] != nearest[second])
    first, second = first[border], second[border]
    weights = reach[first] + reach[second] + (hazards[first] + hazards[second]) / 2
    order = np.argsort(weights, kind="stable")
    ends, cheapest = np.unique(np.sort(np.c_[nearest[first], nearest[second]][order]), axis=0, return_index=True)
    crossing = dict(zip(map(tuple, ends.tolist()), order[cheapest].tolist(), strict=True))
    links = {pair: weights[index] for pair, index in crossing.items()} | {(0, int(own)): 1e-12 for own in served}
    if not links:
        return Routes(np.zeros(risk.shape, np.int32), np.empty((0, 2), int))
    graph = sparse.csr_array((list(links.values()), np.array(list(links), np.int32).T), (clusters.max() + 1,) * 2)

    pixels, joined = np.zeros(terminal.size, np.int32), []
    for pair in sorted(map(tuple, np.sort(np.transpose(minimum_spanning_tree(graph).nonzero())).tolist())):
        path = []
        for pixel in () if links[pair] == 1e-12 else (first[crossing[pair]], second[crossing[pair]]):
            while terminal[pixel] < 0 and not pixels[pixel]:
                path.append(pixel)
                pixel = back[pixel]
        if path:
            joined.append(pair)
            pixels[path] = len(joined)
    return Routes(pixels.reshape(risk.shape), np.array(joined, int).reshape(-1, 2))
