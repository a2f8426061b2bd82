"""Searching a photo: the scales at which each class has a size that the model knows, and the scout's candidates."""

import math
from dataclasses import replace

import numpy as np

from ..detection.boxes import Boxes, best_of_each_object
from ..detection.card import MIN_PX, Card
from ..detection.model import Detector
from ..detection.search import Sweep, best_first, blind_sweep, candidates
from ..detection.site import CLEAR_SCORE, FAIR_SCORE
from .target import Target
from .verdicts import CANDIDATE_SCORE, verdicts

# The shortest and longest that the Target's own object can be in a picture, in pixels.
Lengths = tuple[float, float]

# A model is trained on objects from 0.55 to 1.9 times its `object_px`, and used inside that.
LEVEL_REACH = (0.8, 1.6)
LARGE_CLASS_REACH = 1.85  # The longest objects of a class are rare, and their boxes are shorter unless they lie square.
ENOUGH_DETAIL = 1.25  # Times `object_px`. The judge gains little from a finer picture.
# A box fits a class from this share of its length, as when half buried, to this share, as with a wrong height.
FITTING = (0.55, 1.6)
FADE = 1.35  # Beyond that, the fit fades to nothing over this factor.


def sweep(card: Card, size: tuple[int, int], lengths: Lengths | None, target: Target | None = None) -> Sweep:
    """The scales and tiles with which every likely size is seen well in a picture of this width and height."""
    if card.object_px is None:
        return blind_sweep(card, size)
    shortest, longest = lengths or (MIN_PX, 0.8 * min(size))
    levels = [min(1.0, card.object_px / math.sqrt(shortest * longest), LEVEL_REACH[1] * card.object_px / shortest)]
    levels[0] = max(levels[0], min(1.0, LEVEL_REACH[0] * card.object_px / shortest))
    largest = longest * target.longest_m / target.length_m if lengths and target else longest
    while max(longest / LEVEL_REACH[1], largest / LARGE_CLASS_REACH) * levels[-1] > card.object_px:
        levels.append(levels[-1] / 2)
    return Sweep(levels, round(1.7 * card.object_px))


def detail_needed(card: Card, lengths: Lengths | None) -> float:
    """The share of a picture's resolution that a search uses, so that the rest need not be decoded."""
    if card.object_px is None or lengths is None:
        return 1.0
    return min(1.0, ENOUGH_DETAIL * card.object_px / lengths[0])


def search(
    detector: Detector, picture: np.ndarray, lengths: Lengths | None, min_score: float, chosen: str | None = None
) -> Boxes:
    """The objects in an RGB picture, best first. With no `lengths`, every scale is searched.

    `chosen` names the classes to search for. An object that is found is reported whatever class it turns out to be.
    """
    card = detector.card
    target = Target.of(card, chosen)
    plan = sweep(card, (picture.shape[1], picture.shape[0]), lengths, target)
    if not detector.has_judge:
        return best_first(candidates(detector, picture, plan, min_score), min_score)
    boxes = candidates(detector, picture, plan, CANDIDATE_SCORE)
    boxes = verdicts(detector, picture, boxes, _fits(boxes, card, lengths, target), min_score)
    if len(card.classes) > 1:
        # A part of an object, such as a fuze, can pass for an object of a smaller class.
        unnamed = replace(boxes, classes=np.zeros_like(boxes.classes))
        boxes = boxes[best_of_each_object(unnamed, np.zeros(len(boxes), bool))]
        boxes = boxes[~_parts_of_clear_objects(boxes)]
    return best_first(boxes, min_score)


def _parts_of_clear_objects(boxes: Boxes) -> np.ndarray:
    """Which boxes are doubtful, and lie wholly on an object that is certain to be reported."""
    clear = boxes.corners[boxes.scores >= CLEAR_SCORE]
    inside = (boxes.corners[:, None, :2] >= clear[:, :2]) & (boxes.corners[:, None, 2:] <= clear[:, 2:])
    return np.asarray(np.any(inside.all(axis=2), axis=1) & (boxes.scores < FAIR_SCORE))


def _fits(boxes: Boxes, card: Card, lengths: Lengths | None, target: Target) -> np.ndarray:
    """How well each box's size fits each class, from 0 to 1, (boxes, classes)."""
    if not (lengths and card.sizes):
        return np.ones((len(boxes), len(card.classes)))
    shortest = np.array([card.sizes[name].shortest_m for name in card.classes]) * lengths[0] / target.length_m
    longest = np.array([card.sizes[name].longest_m for name in card.classes]) * lengths[1] / target.length_m
    seen = boxes.sizes.max(axis=1)[:, None]
    misfit = np.maximum(FITTING[0] * shortest / seen, seen / (FITTING[1] * longest))
    return np.asarray((1 - np.log(misfit) / math.log(FADE)).clip(0, 1))
