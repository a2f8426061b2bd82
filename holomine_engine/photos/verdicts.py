"""Scoring and naming the scout's candidates. Each stage is dearer than the one before, and sees fewer of them.

1. The scout looks again, with the candidate centred.
2. The judge, a larger network, gives its verdict.
3. The head, where the model has one, scores the features that the describer gives.

Each stage scores all classes, and a candidate's score is their sum: finding an object counts before naming it.
"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from scipy.special import expit, logit

from ..detection.boxes import Boxes
from ..detection.model import Detector
from ..detection.search import BATCH
from ..files.images import cut_out
from .describing import crops_to_describe, describe

CANDIDATE_SCORE = 0.08
JUDGE_PX = 64  # The crop that the judge sees.
JUDGE_OBJECT_PX = 42  # The box's length in it.
LOOKS_PX = (30, 37)  # The box's length in the scout's two second looks.
HOPE = 0.7  # Of the minimum score. A box that the judge's first view leaves below this gets no second.
DESCRIBED_SCORE = 0.16  # With a head, this stands in for the minimum score. Higher, too few would teach the site.
MISFIT = 0.1  # The weight of a class of the wrong size, where another class has the right one.
# The weight of each stage's log-odds in the final score, with a head. They were chosen on sites kept out of training.
LOOK_WEIGHT = 0.25
JUDGE_WEIGHT = 0.35
HEAD_WEIGHT = 0.45
# Added to the log-odds, as real ground has more look-alikes than training shows. Few are round, and many are sticks.
RARITY = -0.5
RARITY_OF = {"AP mine": 0.0, "AT mine": 0.0, "submunition": -1.0, "projectile": -1.0}
SURE = 1 - 1e-4


def verdicts(detector: Detector, picture: np.ndarray, boxes: Boxes, fits: np.ndarray, min_score: float) -> Boxes:
    """The boxes that may reach `min_score`, with their final scores and classes.

    `fits` (boxes, classes) says how well each box's size fits each class, from 0 to 1.
    """
    card = detector.card
    floor = DESCRIBED_SCORE if card.head else min_score
    weights = np.maximum(fits, MISFIT * fits.max(axis=1, keepdims=True))
    # The scout knows no scale, and often calls an AT mine an AP mine. So its name for a box must not lower its score.
    best_fit = fits.max(axis=1)
    alive = np.flatnonzero(boxes.scores * best_fit >= CANDIDATE_SCORE / 2)

    def stage(score: Callable[[Boxes], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """Each class's score, (boxes, classes). It is 0 for all but these rows."""
        scores = np.zeros_like(weights)
        for start in range(0, len(rows), BATCH):
            scores[rows[start : start + BATCH]] = score(boxes[rows[start : start + BATCH]])
        return scores

    looked = best_fit[:, None] * stage(lambda batch: _second_look(detector, picture, batch), alive)
    alive = np.flatnonzero(_total(looked) >= max(CANDIDATE_SCORE, floor**2))
    judged = weights * stage(lambda batch: detector.judge(_centred(picture, batch, JUDGE_OBJECT_PX)), alive)
    alive = alive[np.sqrt(_total(looked) * _total(judged))[alive] >= HOPE * floor]
    if not (card.head and card.exemplars):
        judged = np.sqrt(judged * weights * stage(lambda batch: _turned_verdict(detector, picture, batch), alive))
        scores = np.sqrt(_total(looked) * _total(judged))
        return replace(boxes, scores=scores, classes=((looked + judged) * weights).argmax(axis=1))[alive]

    boxes = boxes[alive]
    features = describe(crops_to_describe(picture, boxes))
    odds = np.exp((features @ card.head.weights + card.head.biases).clip(-30, 30)) * weights[alive]
    log_odds = (
        LOOK_WEIGHT * _log_odds(looked[alive])
        + JUDGE_WEIGHT * _log_odds(judged[alive])
        + HEAD_WEIGHT * np.log(odds.sum(axis=1))
    )
    votes = (looked + judged)[alive] + odds / (1 + odds.sum(axis=1, keepdims=True))
    classes = (votes * weights[alive]).argmax(axis=1)
    rarity = np.array([RARITY_OF.get(name, RARITY) for name in card.classes])[classes]
    return Boxes(boxes.corners, expit(log_odds + rarity), classes, card.exemplars.reduced(features))


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return np.asarray(logit(_total(scores).clip(1 - SURE, SURE)))


def _total(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores.sum(axis=1).clip(0, 1))


def _centred(picture: np.ndarray, boxes: Boxes, length_px: float) -> list[np.ndarray]:
    sides = boxes.sizes.max(axis=1) * JUDGE_PX / length_px
    return [cut_out(picture, x, y, side, JUDGE_PX) for (x, y), side in zip(boxes.centres, sides, strict=True)]


def _second_look(detector: Detector, picture: np.ndarray, boxes: Boxes) -> np.ndarray:
    """The scout's scores, (boxes, classes), with each candidate centred, enlarged and mirrored.

    A mine holds up; a chance pattern does not.
    """
    mirrored = [cv2.transpose(crop) for crop in _centred(picture, boxes, LOOKS_PX[1])]
    output = detector.scout(_centred(picture, boxes, LOOKS_PX[0]) + mirrored)
    central = (abs(output[:, :2] - JUDGE_PX / 2) < LOOKS_PX[0] / 3).all(axis=1)
    scores = output[:, 4:] * central[:, None]
    best = scores[np.arange(len(scores)), :, scores.sum(axis=1).argmax(axis=1)]
    return np.asarray(best.reshape(2, len(boxes), -1).mean(axis=0))


def _turned_verdict(detector: Detector, picture: np.ndarray, boxes: Boxes) -> np.ndarray:
    """The judge's scores, (boxes, classes), with each candidate mirrored and turned."""
    return detector.judge([np.rot90(crop[::-1], 3).copy() for crop in _centred(picture, boxes, JUDGE_OBJECT_PX)])
