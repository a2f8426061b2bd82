"""Searching a levelled sonar picture: at one scale for small objects, and in ever coarser copies for larger ones."""

import math

import cv2
import numpy as np

from ..detection.boxes import Boxes
from ..detection.model import Detector
from ..detection.search import Sweep, best_first, blind_sweep, candidates, rescored
from ..files.images import cut_out
from .levelling import softened

CANDIDATE_SCORE = 0.08
PYRAMID_STEP = 2.5
LEVEL_PX = (44, 128)  # The lengths of the boxes that a coarser copy is searched for.
LONGEST_PX = 1950  # A wreck of 78 m.
SONAR_OVERLAP = 0.3  # Boxes round an echo and round its shadow overlap less than two round a mine in a photo.
SONAR_LOOKS = ((0.8, 1), (1.0, 0), (1.25, -1))  # Each second look's enlargement, and OpenCV's code for its mirroring.
SONAR_HOPE = 0.3  # Of the least score. A candidate below this gets no second look.


def sweep(size: tuple[int, int]) -> Sweep:
    """The scales and tiles for a picture of this width and height."""
    count = 1 + max(0, math.ceil(math.log(min(0.75 * max(size), LONGEST_PX) / LEVEL_PX[1], PYRAMID_STEP)))
    return Sweep([PYRAMID_STEP**-level for level in range(count)], LEVEL_PX[1] // 2, SONAR_OVERLAP, LEVEL_PX[0])


def search(detector: Detector, picture: np.ndarray, min_score: float) -> Boxes:
    """The objects in a levelled picture (rows, columns, 3), best first."""
    size = (picture.shape[1], picture.shape[0])
    if detector.card.sensor is None:
        return best_first(candidates(detector, picture, blind_sweep(detector.card, size), min_score), min_score)
    boxes = candidates(detector, picture, sweep(size), max(SONAR_HOPE * min_score, CANDIDATE_SCORE))
    return best_first(rescored(boxes, lambda batch: _other_views(detector, picture, batch)), min_score)


def _other_views(detector: Detector, picture: np.ndarray, boxes: Boxes) -> np.ndarray:
    """The mean of each box's score and its scores when centred, resized and mirrored. Speckle does not hold up."""
    size, total = LEVEL_PX[1], boxes.scores.copy()
    for enlargement, mirroring in SONAR_LOOKS:
        lengths = boxes.sizes.max(axis=1)
        zooms = enlargement * np.minimum(1, np.where(lengths > size, 0.55, 0.7) * size / lengths)
        crops = [
            cv2.flip(cut_out(picture, x, y, size / zoom, size), mirroring)
            for (x, y), zoom in zip(boxes.centres, zooms, strict=True)
        ]
        wrecks = lengths > PYRAMID_STEP * size
        output = detector.scout([softened(crop) if wreck else crop for crop, wreck in zip(crops, wrecks, strict=True)])
        reach = np.maximum(boxes.sizes * zooms[:, None] / 2, 8)[..., None]
        central = (abs(output[:, :2] - size / 2) < reach).all(axis=1)
        # A small object inside a large box does not vouch for it.
        alike = output[:, 2:4].max(axis=1) > reach.max(axis=1) / 1.5
        total += (output[np.arange(len(crops)), 4 + boxes.classes] * central * alike).max(axis=1)
    return total / (1 + len(SONAR_LOOKS))
