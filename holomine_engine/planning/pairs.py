"""The matrix U of what cells are worth alone and in pairs, applied block by block and never stored.

U[i, j] = sqrt(value[i] * value[j]) * exp(-decay * haversine distance).
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..geometry.geodesy import over_ground
from ..language import tr
from ..work.progress import Progress
from ..work.threads import in_parallel

# Cells lie in cubes this many decay lengths wide. Pairs in cubes that do not touch are left to `tail`.
WIDE = 20
NARROW = 11
MANY_CELLS = 50_000
LEAST_IN_CUBE = 25  # On average. With fewer, the time goes on visiting cubes.
MAX_PAIRS = 2e10
AT_A_TIME = 300_000


class Pairs:
    """For cells that may lie anywhere."""

    def __init__(self, space: np.ndarray, values: np.ndarray, decay: float) -> None:
        """`space` is each cell's place on a sphere, in km from its centre. `decay` is per km."""
        self.space = space
        self.values = values
        self.decay = decay
        self.roots = np.sqrt(values)
        self._lengths, self._precision = (WIDE, "float64") if len(values) < MANY_CELLS else (NARROW, "float32")
        while True:
            self._side_km = self._lengths / max(decay, 1e-9)
            keys = np.floor((space - space.min(axis=0)) / self._side_km).astype(np.int64)
            _, first, self._cube = np.unique(keys @ (1, 2**21, 2**42), return_index=True, return_inverse=True)
            if len(first) < 100 + len(values) / LEAST_IN_CUBE:
                break
            self._lengths *= 2
        self._tree = KDTree(keys[first])
        sizes = np.bincount(self._cube)
        members = np.split(np.argsort(self._cube, kind="stable").astype(np.int32), np.cumsum(sizes)[:-1])
        self._touching = self._within(1)
        if sizes @ (self._touching @ sizes) > MAX_PAIRS:
            raise InputError(
                tr(
                    "With a decay of {decay:g} a km, too many pairs of these {values:,} cells affect each other. Give "
                    "a larger decay, or use larger cells.",
                    decay=decay,
                    values=len(values),
                )
            )
        self._around = [
            np.concatenate([members[other] for other in row])
            for row in np.split(self._touching.indices, self._touching.indptr[1:-1])
        ]

    def _within(self, cubes: int) -> sparse.csr_array:
        found = self._tree.sparse_distance_matrix(self._tree, cubes, np.inf, output_type="ndarray")
        return sparse.csr_array((np.ones(len(found)), (found["i"], found["j"])))

    def _closeness(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        squares = cdist(self.space.take(rows, axis=0), self.space.take(columns, axis=0), "sqeuclidean")
        km = np.sqrt(squares, dtype=self._precision)
        km = over_ground(km) if self._side_km > 30 else km  # Nearer than that, a chord is as long as its arc.
        km *= -self.decay
        return np.asarray(np.exp(km, out=km))

    def among(self, cells: np.ndarray) -> np.ndarray:
        """U for a few cells."""
        return self._closeness(cells, cells) * np.outer(self.roots[cells], self.roots[cells])

    def _blocks(self, sources: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few of the sources at a time, with all cells in and round their cube."""
        sources = sources[np.argsort(self._cube[sources], kind="stable")]
        cubes, starts = np.unique(self._cube[sources], return_index=True)
        for cube, start, end in zip(
            cubes.tolist(), starts.tolist(), [*starts[1:].tolist(), len(sources)], strict=False
        ):
            step = 1 + AT_A_TIME // len(self._around[cube])
            for first in range(start, end, step):
                yield sources[first : min(first + step, end)], self._around[cube]

    def times(self, amounts: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        """U @ amounts, for the `wanted` cells. It takes time only for amounts that are not zero."""
        blocks = list(self._blocks(np.flatnonzero(amounts)))
        total = np.zeros(len(amounts))
        weighted = (amounts * self.roots).astype(self._precision)

        def spread(some: list[tuple[np.ndarray, np.ndarray]]) -> list[tuple[np.ndarray, np.ndarray]]:
            parts = []
            for sources, around in some:
                targets = around if wanted is None else around[wanted.take(around)]
                parts.append((targets, weighted[sources] @ self._closeness(sources, targets)))
            return parts

        batches = [blocks[start : start + 100] for start in range(0, len(blocks), 100)]
        for parts in in_parallel(spread, batches, Progress(), "") if len(batches) > 1 else map(spread, batches):
            for targets, part in parts:
                total[targets] += part
        return np.asarray(total * self.roots)

    def worth(self, chosen: np.ndarray) -> float:
        """The objective for a mask of cells."""
        return float(self.times(chosen, chosen)[chosen].sum())

    @cached_property
    def tail(self) -> np.ndarray:
        """For each cell, more than all of its row of U that `times` leaves out."""
        mass = np.bincount(self._cube, self.roots)
        within_two = self._within(2)
        second = (within_two - self._touching) @ mass
        beyond = mass.sum() - within_two @ mass
        most = second * np.exp(-self._lengths) + beyond.clip(0) * np.exp(-2 * self._lengths)
        return np.asarray(self.roots * most[self._cube])

    def nearest(self, cells: np.ndarray, limit: int) -> sparse.csr_array:
        """The upper triangle of U among the cells, for about `limit` of the closest pairs."""
        space = self.space[cells]
        reach_km = 0.99 * min(self._side_km, 8 / max(self.decay, 1e-9))
        tree = KDTree(space, balanced_tree=False)
        sample = space[:: 1 + len(space) // 500]
        while (tree.query_ball_point(sample, reach_km, return_length=True).mean() - 1) * len(cells) / 2 > limit:
            reach_km *= 0.9
        found = tree.query_pairs(reach_km, output_type="ndarray").astype(np.int32)
        weights = np.empty(len(found), np.float32)
        roots = self.roots[cells]
        for start in range(0, len(found), AT_A_TIME):
            first, second = found[start : start + AT_A_TIME].T
            apart = space.take(first, axis=0) - space.take(second, axis=0)
            km = over_ground(np.sqrt(np.einsum("ij,ij->i", apart, apart)))
            weights[start : start + AT_A_TIME] = roots[first] * roots[second] * np.exp(-self.decay * km)
        return sparse.csr_array((weights, tuple(found.T)), (len(cells), len(cells)))
