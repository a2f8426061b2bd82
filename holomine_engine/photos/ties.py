"""What tie points ask of the adjustment. They are taken a few pairs at a time, to keep memory small."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .matching import Pair
from .view import ADJUSTABLE, ROUGHNESS, Sight, View

PAIRS_AT_ONCE = 400


@dataclass(frozen=True)
class Ties:
    """Some pairs' weighted equations, padded with zeros to one length."""

    photos: np.ndarray  # (pairs, 2)
    slopes: np.ndarray  # (pairs, equations, 2 * ADJUSTABLE)
    misses: np.ndarray  # (pairs, equations)
    lengths: list[np.ndarray]  # For each pair, how far its ties miss, in standard deviations.


def _sights(views: list[View], owners: np.ndarray, pixels: np.ndarray) -> Sight:
    order = np.argsort(owners, kind="stable")
    photos, starts = np.unique(owners[order], return_index=True)
    parts = [views[photo].sight(own) for photo, own in zip(photos, np.split(pixels[order], starts[1:]), strict=True)]
    names, back = ("directions", "pose", "base", "stretch"), np.argsort(order)
    return Sight(*(np.concatenate([getattr(part, name) for part in parts])[back] for name in names))


def _linearised(first: Sight, second: Sight) -> tuple[np.ndarray, np.ndarray]:
    """The Jacobian, and each tie's miss in standard deviations, east, north and up."""
    reaches = [sight.reach(np.zeros(ADJUSTABLE)) for sight in (first, second)]
    baseline = first.pose[:, :3] - second.pose[:, :3]

    def misses(one: np.ndarray, other: np.ndarray, moved: np.ndarray | float) -> np.ndarray:
        # Measured against range. In metres, the adjustment would gain by lowering every camera.
        ranges = (np.linalg.norm(one, axis=1) + np.linalg.norm(other, axis=1)) / 2
        return np.asarray((baseline + moved + one - other) / (ROUGHNESS * ranges[:, None]))

    now, steps = misses(reaches[0], reaches[1], 0), 1e-5 * np.eye(ADJUSTABLE)
    after = [misses(first.reach(step), reaches[1], step[:3]) for step in steps]
    after += [misses(reaches[0], second.reach(step), -step[:3]) for step in steps]
    return np.nan_to_num((np.stack(after, axis=2) - now[..., None]) / 1e-5), np.nan_to_num(now, nan=1e3)


def ties_of(views: list[View], pairs: list[Pair], forgiveness: float) -> Iterator[Ties]:
    """A tie counts half when it misses by `forgiveness` standard deviations."""
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        some = pairs[start : start + PAIRS_AT_ONCE]
        photos, counts = np.array([(pair.first, pair.second) for pair in some]), [len(pair.first_px) for pair in some]
        first = _sights(views, photos[:, 0].repeat(counts), np.vstack([pair.first_px for pair in some]))
        second = _sights(views, photos[:, 1].repeat(counts), np.vstack([pair.second_px for pair in some]))
        slopes, misses = _linearised(first, second)
        lengths = np.linalg.norm(misses, axis=1)
        present = np.arange(max(counts)) < np.array(counts)[:, None]
        padded = np.zeros((*present.shape, 3, 2 * ADJUSTABLE + 1))
        padded[present] = np.dstack([slopes, misses]) * ((1 + (lengths / forgiveness) ** 2) ** -0.5)[:, None, None]
        padded = padded.reshape(len(some), -1, 2 * ADJUSTABLE + 1)
        yield Ties(photos, padded[..., :-1], padded[..., -1], np.split(lengths, np.cumsum(counts)[:-1]))


def add_by_photo(total: np.ndarray, photos: np.ndarray, values: np.ndarray) -> None:
    """Add each pair's (2 * ADJUSTABLE, ...) values to the rows of its two photos."""
    own, which = np.unique(photos.ravel(), return_inverse=True)
    summing = sparse.csr_array((np.ones(photos.size, values.dtype), (which, np.arange(photos.size))))
    total[own] += (summing @ values.reshape(photos.size, -1)).reshape(len(own), *total.shape[1:])


def normal_equations(views: list[View], pairs: list[Pair], forgiveness: float, columns: int) -> tuple[Any, np.ndarray]:
    """J'J and J'r of all the ties."""
    count, own, other = len(views), np.s_[:ADJUSTABLE], np.s_[ADJUSTABLE:]
    blocks, gradient = np.zeros((count + 2 * len(pairs), ADJUSTABLE, ADJUSTABLE)), np.zeros(columns)
    places, done = [np.arange(count).repeat(2).reshape(-1, 2)], count
    for ties in ties_of(views, pairs, forgiveness):
        transposed = np.swapaxes(ties.slopes, 1, 2)
        products, size = transposed @ ties.slopes, len(ties.photos)
        add_by_photo(blocks[:count], ties.photos, np.stack([products[:, own, own], products[:, other, other]], axis=1))
        add_by_photo(
            gradient[: count * ADJUSTABLE].reshape(count, -1), ties.photos, transposed @ ties.misses[..., None]
        )
        blocks[done : done + 2 * size] = np.vstack([products[:, own, other], products[:, other, own]])
        places += [ties.photos, ties.photos[:, ::-1]]
        done += 2 * size
    rows, across = np.vstack(places).T
    order = np.lexsort((across, rows))
    blocks = blocks[order]
    starts = np.r_[0, np.cumsum(np.bincount(rows))]
    matrix = sparse.bsr_array((blocks, across[order].astype(np.int32), starts.astype(np.int32))).tocsr()
    matrix.resize(columns, columns)
    return matrix, gradient
