"""Searching a photo: the scales at which the object has a size that the model knows, and a verdict on each find."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ..detection.boxes import Boxes
from ..detection.card import Card
from ..detection.model import Detector
from ..detection.search import Sweep, best_first, blind_sweep, candidates, rescored
from ..files.images import cut_out

Lengths = tuple[float, float]  # The shortest and longest that the object can be in a picture, in pixels.

# A model is trained on objects from 0.55 to 1.9 times its `object_px`, and used well inside that.
LEVEL_REACH = (0.8, 1.6)
CANDIDATE_SCORE = 0.08
JUDGE_PX, JUDGE_OBJECT_PX = 64, 42  # The crop that the judge sees, and the box's length in it.
ENOUGH_DETAIL = 1.25  # Times `object_px`. The judge gains little from a finer picture.
LOOKS_PX = (30, 37)  # The box's length in the scout's two second looks.
TURNS = ((0, False), (3, True))  # The judge's views: quarter turns, and whether mirrored.
HOPE = 0.7  # Of the least score. A box that the judge's first view leaves below this gets no second.


def sweep(card: Card, size: tuple[int, int], lengths: Lengths | None) -> Sweep:
    """The scales and tiles with which every likely size is seen well in a picture of this width and height."""
    if card.object_px is None:
        return blind_sweep(card, size)
    shortest, longest = lengths or (card.min_px, 0.8 * min(size))
    levels = [min(1.0, card.object_px / math.sqrt(shortest * longest), LEVEL_REACH[1] * card.object_px / shortest)]
    levels[0] = max(levels[0], min(1.0, LEVEL_REACH[0] * card.object_px / shortest))
    while longest * levels[-1] > LEVEL_REACH[1] * card.object_px:
        levels.append(levels[-1] / 2)
    return Sweep(levels, round(1.7 * card.object_px))


def detail_needed(card: Card, lengths: Lengths | None) -> float:
    """The share of a picture's resolution that a search uses, so that the rest need not be decoded."""
    if card.object_px is None or lengths is None:
        return 1.0
    return min(1.0, ENOUGH_DETAIL * card.object_px / lengths[0])


def search(detector: Detector, picture: np.ndarray, lengths: Lengths | None, min_score: float) -> Boxes:
    """The objects in an RGB picture, best first. With no `lengths`, every scale is searched.

    With a judge, each stage is dearer and sees fewer boxes than the one before. The score is the geometric
    mean of the scout's second look and the judge's verdict, itself that of two views.
    """
    plan = sweep(detector.card, (picture.shape[1], picture.shape[0]), lengths)
    if not detector.has_judge:
        return best_first(candidates(detector, picture, plan, min_score), min_score)
    boxes = candidates(detector, picture, plan, CANDIDATE_SCORE)
    boxes = rescored(boxes, lambda batch: _second_look(detector, picture, batch))
    boxes = boxes[boxes.scores >= max(CANDIDATE_SCORE, min_score**2)]
    first = rescored(boxes, lambda batch: _verdicts(detector, picture, batch, TURNS[:1])).scores
    hopeful = np.sqrt(boxes.scores * first) >= HOPE * min_score
    rest = rescored(boxes[hopeful], lambda batch: _verdicts(detector, picture, batch, TURNS[1:]))
    verdicts = (first[hopeful] * rest.scores) ** (1 / len(TURNS))
    return best_first(replace(rest, scores=np.sqrt(boxes.scores[hopeful] * verdicts)), min_score)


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


def _verdicts(detector: Detector, picture: np.ndarray, boxes: Boxes, turns: tuple[tuple[int, bool], ...]) -> np.ndarray:
    """The product of the judge's verdicts on each box, seen in each of these ways."""
    crops = _centred(picture, boxes, JUDGE_OBJECT_PX)
    views = [
        np.rot90(crop[::-1] if mirrored else crop, quarters).copy() for quarters, mirrored in turns for crop in crops
    ]
    verdicts = detector.judge(views).astype(float).reshape(len(turns), len(boxes), -1)
    return np.asarray(verdicts[:, np.arange(len(boxes)), boxes.classes].prod(axis=0))
