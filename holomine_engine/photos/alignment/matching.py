"""Finding the same ground in overlapping photos."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np
from scipy.spatial import KDTree

from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..camera import Camera
from ..priors import Prior
from .features import FEATURE_WIDTH_PX, Features

MIN_TIES = 14
TIES_KEPT = 160
RANSAC_PX = 4.0  # At FEATURE_WIDTH_PX.
RATIO = 0.8  # Lowe's test: a match must be this much nearer than the next best.
SECTORS = 6
NEAREST_IN_SECTOR = 2
NEXT_PHOTO_S = 30  # Photos taken within this time of each other are matched wherever GPS puts them.

Ends = tuple[int, int]  # Two photos' indices, the lower first.


@dataclass(frozen=True)
class Pair:
    """Tie points of two photos.

    Take each photo's ground as its tags place it, with the camera at the origin and at unit height, as
    complex numbers. Then a point at z in the second is at `factor * z + shift` in the first.
    """

    first: int
    second: int
    rays: np.ndarray  # (ties, 2 photos, x and y) by the tags' lenses. Any first few are spread over the overlap.
    inliers: int
    factor: complex
    shift: complex


@dataclass(frozen=True)
class _Prepared:
    """A photo's features, ready to be matched."""

    rays: np.ndarray  # (n, 2)
    places: np.ndarray  # (n,) on level ground: see `_levelled`.
    descriptors: np.ndarray  # Of unit length.


def feature_pixel_rad(camera: Camera) -> float:
    """The angle across one pixel of the copy in which features are found."""
    return max(max(camera.size) / FEATURE_WIDTH_PX, 1) / camera.focal_px


def neighbours(priors: list[Prior], positions: np.ndarray, chosen: np.ndarray) -> set[Ends]:
    """Pairs worth matching: the nearest in each direction to the `chosen` photos, so that flight lines are tied.

    `positions` are every photo's, (n, 2), and `chosen` are indices.
    """
    tree = KDTree(positions)
    pairs: set[Ends] = set()
    for index in chosen.tolist():
        prior = priors[index]
        apart, others = tree.query(positions[index], list(range(1, min(len(priors), 60) + 1)))
        # The ground may be much farther down than the take-off point.
        reach_m = 4 * prior.height.value_m + 5 + prior.gps.rounding_m if prior.view.has_height else 200
        others = others[(others != index) & (apart < reach_m)]
        bearings = np.arctan2(*(positions[others] - positions[index]).T)
        sectors = np.floor(bearings / (2 * np.pi) * SECTORS + 0.4) % SECTORS
        for sector in range(SECTORS):
            nearest = others[sectors == sector][:NEAREST_IN_SECTOR].tolist()
            pairs |= {(min(index, other), max(index, other)) for other in nearest}
    return pairs


def in_sequence(priors: list[Prior]) -> list[tuple[int, int]]:
    """Each photo with the next one of its flight. Without times, that is the next by name."""
    order = sorted(range(len(priors)), key=lambda index: (priors[index].flight, priors[index].time_s or 0))
    return [
        (earlier, later)
        for earlier, later in pairwise(order)
        if priors[earlier].flight == priors[later].flight
        and (priors[later].time_s or 0) - (priors[earlier].time_s or 0) <= NEXT_PHOTO_S
    ]


def match_pairs(
    priors: list[Prior], ends: set[Ends], features_of: Callable[[int], Features], progress: Progress
) -> list[Pair]:
    """Those of the pairs that match. Features are fetched as they are needed: a long flight's would fill the memory."""

    @lru_cache(32)
    def prepared(index: int) -> _Prepared:
        features = features_of(index)
        descriptors = features.descriptors.astype(np.float32)
        descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-9
        rays = priors[index].view.camera.rays(features.pixels)
        return _Prepared(rays[:, :2].astype(np.float32), _levelled(priors[index], rays), descriptors)

    def match(both: Ends) -> Pair | None:
        one, other = map(prepared, both)
        if min(len(one.rays), len(other.rays)) < MIN_TIES:
            return None
        first, second = _alike(one.descriptors, other.descriptors)
        rays = np.stack([one.rays[first], other.rays[second]], axis=1)
        pixel_rad = feature_pixel_rad(priors[both[0]].view.camera)
        return _verified(both, rays, one.places[first], other.places[second], pixel_rad)

    return [pair for pair in in_parallel(match, sorted(ends), progress, tr("Matching photos")) if pair]


def _alike(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices into two sets of unit descriptors, of those that are clearly each other's match."""
    likeness = first @ second.T
    rows = np.arange(len(likeness))
    best = likeness.argmax(axis=1)
    top = likeness[rows, best]
    likeness[rows, best] = -1
    clear = np.flatnonzero(1 - top < RATIO**2 * (1 - likeness.max(axis=1)))
    clear = clear[np.argsort(-top[clear], kind="stable")]
    clear = clear[np.unique(best[clear], return_index=True)[1]]
    return clear, best[clear]


def _levelled(prior: Prior, rays: np.ndarray) -> np.ndarray:
    """Where (n, 3) rays meet level ground one unit below the camera, as east + i north. NaN if they are too flat."""
    east, north, up = prior.view.rotation @ rays.T
    steep = -up > 0.25 * np.linalg.norm(rays, axis=1)
    return np.where(steep, (east + 1j * north) / np.where(steep, -up, 1), np.nan)


def _as_points(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values).view(float).reshape(-1, 2)


def _verified(ends: Ends, rays: np.ndarray, here: np.ndarray, there: np.ndarray, pixel_rad: float) -> Pair | None:
    """The pair, if enough of the (n, 2, 2) matched rays lie on one plane. Ties off that plane are kept too.

    `here` and `there` are their places in the two photos.
    """
    usable = np.flatnonzero(np.isfinite(here + there))
    # One spot can be a blob at two sizes.
    usable = usable[np.unique(np.round(here[usable] / (2 * pixel_rad)), return_index=True)[1]]
    if len(usable) < MIN_TIES:
        return None
    rays, here, there = (values[usable] for values in (rays, here, there))
    tolerance = RANSAC_PX * pixel_rad
    plane, inlying = cv2.findHomography(_as_points(there), _as_points(here), cv2.RANSAC, tolerance, maxIters=500)
    if plane is None or (on_plane := inlying.ravel() > 0).sum() < MIN_TIES:
        return None
    (factor, shift), *_ = np.linalg.lstsq(np.column_stack([there, np.ones(len(there))])[on_plane], here[on_plane])
    misfit = np.std((factor * there + shift - here)[on_plane])
    if not 0.3 < abs(factor) < 3 or misfit > 0.4 * np.std(here[on_plane]):
        return None
    parallax = cv2.perspectiveTransform(_as_points(there)[None], plane)[0] @ (1, 1j) - here
    is_tie = on_plane.copy()
    if not on_plane.all():
        is_tie[~on_plane] = _moves_with_neighbours(here, parallax, ~on_plane, tolerance)
    ties = np.flatnonzero(is_tie)
    kept = ties[_spread_out(here[ties])[:TIES_KEPT]]
    return Pair(*ends, rays[kept], int(on_plane.sum()), complex(factor), complex(shift))


def _moves_with_neighbours(places: np.ndarray, parallax: np.ndarray, asked: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether each `asked` match has the parallax of two of its six nearest, as on a bush. False ones lack it."""
    apart = abs(places[asked, None] - places)
    is_near = (apart > 0) & (apart <= np.partition(apart, 6)[:, 6:7])
    return np.asarray((is_near & (abs(parallax[asked, None] - parallax) < tolerance + 0.2 * apart)).sum(axis=1) >= 2)


def _spread_out(places: np.ndarray) -> np.ndarray:
    """An order that takes one point from each part of the overlap, then a second from each, and so on."""
    points = _as_points(places)
    parts = (5.999 * (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-9)).astype(int) @ (1, 6)
    shuffled = np.argsort(np.arange(len(parts)) * 0.618 % 1)
    by_part = shuffled[np.argsort(parts[shuffled], kind="stable")]
    ranks = np.arange(len(parts)) - np.searchsorted(parts[by_part], parts[by_part])
    return np.asarray(by_part[np.argsort(ranks + parts[by_part] * 0.618 % 1)])
