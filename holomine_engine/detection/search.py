"""Searching a whole picture: the scales to work at, overlapping tiles, and a verdict on each candidate."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from ..files.images import cut_out, rescale
from .boxes import SAME_OBJECT_OVERLAP, Boxes, best_of_each_object, join
from .card import SONAR, Card
from .model import Detector
from .sidescan import softened

Lengths = tuple[float, float]  # The shortest and longest that the object can be in a picture, in pixels.

# A model is trained on objects from 0.55 to 1.9 times its `object_px`, and used well inside that.
LEVEL_REACH = (0.8, 1.6)
CANDIDATE_SCORE = 0.08
JUDGE_PX, JUDGE_OBJECT_PX = 64, 42  # The crop that the judge sees, and the box's length in it.
ENOUGH_DETAIL = 1.25  # Times `object_px`. The judge gains little from a finer picture.
LOOKS_PX = (30, 37)  # The box's length in the scout's two second looks.
TURNS = ((0, False), (3, True))  # The judge's views: quarter turns, and whether mirrored.
HOPE = 0.7  # Of the least score. A box that the judge's first view leaves below this gets no second.
BATCH = 16
EDGE_PX = 2

# Sonar is searched at one scale for small objects, and in ever coarser copies for larger ones.
PYRAMID_STEP = 2.5
LEVEL_PX = (44, 128)  # The lengths of the boxes that a coarser copy is searched for.
LONGEST_PX = 1950  # A wreck of 78 m.
SONAR_OVERLAP = 0.3  # Boxes round an echo and round its shadow overlap less than two round a mine in a photo.
SONAR_LOOKS = ((0.8, 1), (1.0, 0), (1.25, -1))  # Each second look's enlargement, and OpenCV's code for its mirroring.
SONAR_HOPE = 0.3  # Of the least score. A candidate below this gets no second look.


def scales(card: Card, size: tuple[int, int], lengths: Lengths | None) -> list[float]:
    """The factors by which to shrink a picture, finest first, so that every likely size is seen well."""
    if card.sensor == SONAR:
        count = 1 + max(0, math.ceil(math.log(min(0.75 * max(size), LONGEST_PX) / LEVEL_PX[1], PYRAMID_STEP)))
        return [PYRAMID_STEP**-level for level in range(count)]
    if card.object_px is None:
        # Nothing says what size it was trained on: from full resolution down to the whole picture in one tile.
        whole = min(1.0, card.tile_px / max(size))
        return np.geomspace(1, whole, 1 + math.ceil(-math.log(whole, 3))).tolist()
    shortest, longest = lengths or (card.min_px, 0.8 * min(size))
    levels = [min(1.0, card.object_px / math.sqrt(shortest * longest), LEVEL_REACH[1] * card.object_px / shortest)]
    levels[0] = max(levels[0], min(1.0, LEVEL_REACH[0] * card.object_px / shortest))
    while longest * levels[-1] > LEVEL_REACH[1] * card.object_px:
        levels.append(levels[-1] / 2)
    return levels


def detail_needed(card: Card, lengths: Lengths | None) -> float:
    """The share of a picture's resolution that a search uses, so that the rest need not be decoded."""
    if card.object_px is None or lengths is None:
        return 1.0
    return min(1.0, ENOUGH_DETAIL * card.object_px / lengths[0])


def spans(length: int, tile: int, overlap: int) -> list[tuple[int, int]]:
    """The fewest equal stretches of at most `tile` that cover `length` and overlap by `overlap`."""
    count = max(1, math.ceil((length - overlap) / (tile - overlap)))
    size = min(length, tile, math.ceil((length + (count - 1) * overlap) / count / 32) * 32)
    return [(start, start + size) for start in np.linspace(0, length - size, count).round().astype(int).tolist()]


def at_seam(boxes: Boxes, window: tuple[int, int, int, int], size: tuple[int, int]) -> np.ndarray:
    """Which boxes touch an edge of the window that is not the picture's own."""
    inner = np.array(window) != (0, 0, *size)
    return np.asarray(((abs(boxes.corners - window) < EDGE_PX) & inner).any(axis=1))


def candidates(detector: Detector, picture: np.ndarray, lengths: Lengths | None, min_score: float) -> Boxes:
    """One box for each object that the scout finds in an RGB picture of any size."""
    card = detector.card
    size = (picture.shape[1], picture.shape[0])
    overlap = round(1.7 * card.object_px) if card.object_px else card.tile_px // 5
    if sonar := card.sensor == SONAR:
        overlap = LEVEL_PX[1] // 2
    found, cut = [], []
    level = picture
    for scale in scales(card, size, lengths):
        level = rescale(level, scale * size[0] / level.shape[1])
        height, width = level.shape[:2]
        for (top, bottom), (left, right) in product(*(spans(side, card.tile_px, overlap) for side in (height, width))):
            boxes = detector.detect(level[top:bottom, left:right], min_score).moved(shift=(left, top))
            if sonar and scale < 1:
                boxes = boxes[boxes.sizes.max(axis=1) >= LEVEL_PX[0]]
            cut.append(at_seam(boxes, (left, top, right, bottom), (width, height)))
            found.append(boxes.moved(np.divide(size, (width, height))))
    boxes = join(found)
    return boxes[best_of_each_object(boxes, np.concatenate(cut), SONAR_OVERLAP if sonar else SAME_OBJECT_OVERLAP)]


def search(detector: Detector, picture: np.ndarray, lengths: Lengths | None, min_score: float) -> Boxes:
    """The objects in an RGB picture, best first. With no `lengths`, every scale is searched.

    With a judge, each stage is dearer and sees fewer boxes than the one before. The score is the geometric
    mean of the scout's second look and the judge's verdict, itself that of two views.
    """
    if detector.card.sensor == SONAR:
        boxes = candidates(detector, picture, None, max(SONAR_HOPE * min_score, CANDIDATE_SCORE))
        boxes = _rescored(boxes, lambda batch: _other_views(detector, picture, batch))
    elif not detector.has_judge:
        boxes = candidates(detector, picture, lengths, min_score)
    else:
        boxes = candidates(detector, picture, lengths, CANDIDATE_SCORE)
        boxes = _rescored(boxes, lambda batch: _second_look(detector, picture, batch))
        boxes = boxes[boxes.scores >= max(CANDIDATE_SCORE, min_score**2)]
        first = _rescored(boxes, lambda batch: _verdicts(detector, picture, batch, TURNS[:1])).scores
        hopeful = np.sqrt(boxes.scores * first) >= HOPE * min_score
        rest = _rescored(boxes[hopeful], lambda batch: _verdicts(detector, picture, batch, TURNS[1:]))
        boxes = replace(
            rest, scores=np.sqrt(boxes.scores[hopeful] * (first[hopeful] * rest.scores) ** (1 / len(TURNS)))
        )
    boxes = boxes[boxes.scores >= min_score]
    return boxes[np.argsort(-boxes.scores, kind="stable")]


def _rescored(boxes: Boxes, score: Callable[[Boxes], np.ndarray]) -> Boxes:
    scores = [score(boxes[start : start + BATCH]) for start in range(0, len(boxes), BATCH)]
    return replace(boxes, scores=np.concatenate([np.empty(0), *scores]))


def _centred(picture: np.ndarray, boxes: Boxes, length_px: float) -> list[np.ndarray]:
    sides = boxes.sizes.max(axis=1) * JUDGE_PX / length_px
    return [cut_out(picture, x, y, side, JUDGE_PX) for (x, y), side in zip(boxes.centres, sides, strict=True)]


def _second_look(detector: Detector, picture: np.ndarray, boxes: Boxes) -> np.ndarray:
    """The scout's score with each candidate centred, enlarged and mirrored.

    A mine holds up; a chance pattern does not.
    """
    crops = _centred(picture, boxes, LOOKS_PX[0]) + [
        cv2.transpose(crop) for crop in _centred(picture, boxes, LOOKS_PX[1])
    ]
    output = detector.scout(crops)
    central = (abs(output[:, :2] - JUDGE_PX / 2) < LOOKS_PX[0] / 3).all(axis=1)
    own_class = output[np.arange(len(crops)), 4 + np.tile(boxes.classes, 2)]
    return np.asarray((own_class * central).max(axis=1).reshape(2, -1).mean(axis=0))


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


def _verdicts(detector: Detector, picture: np.ndarray, boxes: Boxes, turns: tuple[tuple[int, bool], ...]) -> np.ndarray:
    """The product of the judge's verdicts on each box, seen in each of these ways."""
    crops = _centred(picture, boxes, JUDGE_OBJECT_PX)
    views = [
        np.rot90(crop[::-1] if mirrored else crop, quarters).copy() for quarters, mirrored in turns for crop in crops
    ]
    verdicts = detector.judge(views).astype(float).reshape(len(turns), len(boxes), -1)
    return np.asarray(verdicts[:, np.arange(len(boxes)), boxes.classes].prod(axis=0))
