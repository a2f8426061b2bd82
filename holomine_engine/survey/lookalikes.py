"""Sorting contacts into groups that look alike, so that a field of leaves or ripples can be decided at once."""

import math
from collections import defaultdict

import cv2
import numpy as np

from ..files.images import from_jpeg
from .records import Contact

SIDE_PX = 48  # A crop is three boxes wide, so the object is the middle 16.
RINGS = 6
SPOKES = 32
HARMONICS = 5


def _looks(jpeg: bytes) -> np.ndarray:
    """The object's colour, its contrast with the ground, and a shape that turning it does not change."""
    small = cv2.resize(from_jpeg(jpeg), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2LAB).astype(np.float32)
    polar = cv2.warpPolar(lab, (2 * RINGS, SPOKES), ((SIDE_PX - 1) / 2,) * 2, SIDE_PX / 3, cv2.INTER_LINEAR)
    ground = np.median(lab[::3, ::3].reshape(-1, 3), axis=0)
    contrast = np.linalg.norm(polar[:, 1::2] - ground, axis=2)
    shape = abs(np.fft.rfft(contrast / (contrast.mean() + 4), axis=0))[:HARMONICS] / SPOKES
    middle = polar[:, 1:5].reshape(-1, 3)
    return np.r_[middle.mean(axis=0), middle.mean(axis=0) - ground, middle.std(axis=0), shape.ravel()]


def _clusters(looks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    count = math.isqrt(len(looks))
    # Colour, shape and score weigh alike. The score keeps likely mines out of the groups of leaves.
    blocks = [block - block.mean(axis=0) for block in (looks[:, :9], looks[:, 9:], scores[:, None])]
    points = np.hstack([block / (np.sqrt(block.var(axis=0).sum()) + 1e-6) for block in blocks]).astype(np.float32)
    if count < 2:
        return np.zeros(len(looks), int)
    cv2.setRNGSeed(1)
    stop = (cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    return cv2.kmeans(points, count, np.empty(0, np.int32), stop, 1, cv2.KMEANS_PP_CENTERS)[1].ravel()


def lookalike_groups(contacts: list[Contact]) -> list[int | None]:
    """Each contact's group, by its best crop; None if it has none. Groups hold one class, and count from the best."""
    by_class = defaultdict(list)
    for index in sorted(range(len(contacts)), key=lambda index: -contacts[index].certainty):
        if crop := next((seen.crop for seen in contacts[index].sightings if seen.crop), None):
            by_class[contacts[index].kind].append((index, _looks(crop)))
    numbers: dict[tuple[str | None, int], int] = {}
    groups: list[int | None] = [None] * len(contacts)
    for kind, members in by_class.items():
        looks = np.array([own for _, own in members])
        scores = np.array([contacts[index].certainty for index, _ in members])
        for (index, _), cluster in zip(members, _clusters(looks, scores), strict=True):
            groups[index] = numbers.setdefault((kind, cluster), len(numbers) + 1)
    return groups
