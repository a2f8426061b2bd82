"""Finding the same ground in overlapping photos."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..files.images import rescale
from ..work.progress import Progress
from ..work.threads import in_parallel
from .priors import Prior
from .view import View

FEATURE_WIDTH_PX = 640
FEATURES = 1200
MIN_TIES = 14
TIES_KEPT = 24
RANSAC_PX = 2.5
SECTORS, NEAREST_IN_SECTOR = 6, 2


@dataclass(frozen=True)
class Features:
    pixels: np.ndarray  # In the full-size photo.
    descriptors: np.ndarray


NO_FEATURES = Features(np.empty((0, 2)), np.empty((0, 128), np.uint8))


@dataclass(frozen=True)
class Pair:
    """Tie points of two photos.

    Take each photo's ground as its tags place it, with the camera at the origin and at unit height, as
    complex numbers. Then a point at z in the second is at `factor * z + shift` in the first.
    """

    first: int
    second: int
    first_px: np.ndarray
    second_px: np.ndarray
    inliers: int
    factor: complex
    shift: complex


def find_features(picture: np.ndarray, size: tuple[int, int]) -> Features:
    small = rescale(picture, min(1.0, FEATURE_WIDTH_PX / max(picture.shape)))
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # Even out the contrast, or trees would take every feature from the plain ground that matters.
    detail = grey - cv2.blur(grey, (25, 25))
    even = (
        (128 + 45 * detail / (np.sqrt(cv2.blur(detail * detail, (41, 41)).clip(0)) + 2)).clip(0, 255).astype(np.uint8)
    )
    points, descriptors = cv2.SIFT.create(FEATURES, enable_precise_upscale=True).detectAndCompute(even, None)
    if not points:
        return NO_FEATURES
    pixels = (np.array([point.pt for point in points]) + 0.5) * np.divide(size, grey.shape[::-1])
    return Features(pixels, descriptors.astype(np.uint8))


def _levelled(view: View, pixels: np.ndarray) -> np.ndarray:
    directions = view.directions(pixels)
    steep = -directions[:, 2] > 0.25 * np.linalg.norm(directions, axis=1)
    return np.where(steep, (directions[:, 0] + 1j * directions[:, 1]) / np.where(steep, -directions[:, 2], 1), np.nan)


def neighbours(priors: list[Prior]) -> list[tuple[int, int]]:
    """Pairs worth matching: the nearest photos in each direction, so that flight lines are tied to each other."""
    positions = np.array([prior.view.centre[:2] for prior in priors])
    reach = np.array([3 * prior.view.height_m + 5 if prior.height_m else 200 for prior in priors])
    distances, nearest = KDTree(positions).query(positions, list(range(1, min(len(priors), 60) + 1)))
    pairs = set()
    for index, (others, apart) in enumerate(zip(nearest, distances, strict=True)):
        others = others[(others != index) & (apart < reach[index])]
        bearings = np.arctan2(*(positions[others] - positions[index]).T)
        sectors = np.floor(bearings / (2 * np.pi) * SECTORS + 0.4) % SECTORS
        for sector in range(SECTORS):
            pairs |= {
                (min(index, other), max(index, other))
                for other in others[sectors == sector][:NEAREST_IN_SECTOR].tolist()
            }
    return sorted(pairs)


def _unit(descriptors: np.ndarray) -> np.ndarray:
    """RootSIFT: a dot product of these is a better likeness than one of the raw descriptors."""
    values = descriptors.astype(np.float32)
    return np.asarray(np.sqrt(values / np.maximum(values.sum(axis=1, keepdims=True), 1)))


def _match(indices: tuple[int, int], priors: list[Prior], features_of: Callable[[int], Features]) -> Pair | None:
    first, second = map(features_of, indices)
    if min(len(first.pixels), len(second.pixels)) < MIN_TIES:
        return None
    likeness = _unit(first.descriptors) @ _unit(second.descriptors).T
    rows, best = np.arange(len(likeness)), likeness.argmax(axis=1)
    top = likeness[rows, best]
    likeness[rows, best] = 0
    clear = np.flatnonzero(1 - top < 0.8**2 * (1 - likeness.max(axis=1)))
    clear = clear[np.unique(second.pixels[best[clear]].round(), axis=0, return_index=True)[1]]
    pixels = first.pixels[clear], second.pixels[best[clear]]
    views = [priors[index].view for index in indices]
    here, there = (_levelled(view, own) for view, own in zip(views, pixels, strict=True))
    usable = np.flatnonzero(np.isfinite(here + there))
    if len(usable) < MIN_TIES:
        return None

    # A homography keeps the points of one plane: the ground, and not what stands on it.
    camera = views[0].camera
    tolerance = RANSAC_PX * max(camera.size) / FEATURE_WIDTH_PX / camera.focal_px
    source, target = (np.c_[points.real, points.imag][usable] for points in (there, here))
    inlying = cv2.findHomography(source, target, cv2.RANSAC, tolerance, maxIters=1000)[1]
    ties = usable[inlying.ravel() > 0]
    if len(ties) < MIN_TIES:
        return None
    (factor, shift), *_ = np.linalg.lstsq(np.c_[there[ties], np.ones(len(ties))], here[ties])
    misfit = np.std(factor * there[ties] + shift - here[ties])
    if (
        not 0.3 < abs(factor) < 3
        or misfit > 0.4 * np.std(here[ties])
        or _contradicts_gps([priors[index] for index in indices], shift)
    ):
        return None
    kept = ties[_spread_out(here[ties])]
    return Pair(*indices, pixels[0][kept], pixels[1][kept], len(ties), complex(factor), complex(shift))


def _contradicts_gps(priors: list[Prior], shift: complex) -> bool:
    """Repeating ground, such as crop rows, can match between photos that GPS puts far from where the match does."""
    first, second = priors
    if not first.height_m:
        return False
    by_gps = float(np.hypot(*(first.view.centre - second.view.centre)[:2]))
    by_match = abs(shift) * first.view.height_m
    slack = 4 * np.hypot(first.gps_m[0], second.gps_m[0]) + 6 * first.gps_m[1] * (first.flight != second.flight)
    slack += 3 * first.tilt_rad * first.view.height_m
    return bool(by_gps > 4 * by_match + slack or by_match > 4 * by_gps + slack)


def _spread_out(points: np.ndarray) -> list[int]:
    """Indices of up to TIES_KEPT points, each the farthest from those before it."""
    chosen, gaps = [0], abs(points - points[0])
    while len(chosen) < min(TIES_KEPT, len(points)):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, abs(points - points[chosen[-1]]))
    return chosen


def match_photos(priors: list[Prior], features_of: Callable[[int], Features], progress: Progress) -> list[Pair]:
    """Features are fetched as they are needed: those of a long flight would fill the memory."""
    matches = in_parallel(
        lambda indices: _match(indices, priors, features_of), neighbours(priors), progress, "Matching photos"
    )
    return [pair for pair in matches if pair]
