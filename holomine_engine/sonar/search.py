"""Searching a levelled sonar picture. A scout proposes boxes, and a judge scores each with range to the right.

Small objects are sought at the working scale, and larger ones in ever coarser copies.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.special import expit, logit

from ..detection.boxes import Boxes, best_of_each_object, join, shared_area
from ..detection.model import Detector
from ..detection.search import BATCH, Sweep, blind_sweep, candidates, rescored
from ..files.images import cut_out, rescale
from .levelling import as_rgb, softened
from .swath import Swath
from .views import fitting, shrink_of, warped, with_geometry

PYRAMID_STEP = 2.5
LEVEL_PX = (44, 128)  # The lengths of the boxes that a coarser copy is searched for.
LONGEST_PX = 4400  # A wreck of 150 m, and the start of its shadow.
WRECK_PX = 150  # A longer box, of 6 m, holds a wreck and no small object.
LIKELY_WRECK = 0.5  # The score from which a wreck takes in its large parts.
SONAR_OVERLAP = 0.3  # Boxes round an echo and round its shadow overlap less than two round a mine in a photo.
CANDIDATE_SCORE = 0.08
HOPE = 0.25  # A candidate whose first look leaves it below this score gets no second.
SCOUT_SHARE = 0.5  # Of the log odds of a score. The rest is the judge's.
WRECK_SCOUT_SHARE = 0.2  # The scout sees a wreck in few pixels, and is never sure of one.
BETWEEN_FROM = 6  # In copies this coarse there is also a search between the levels, as it costs little.
QUARTER_TURNS = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
SECOND_LOOK = np.diag([1.0, -1.0]) * 0.87  # Smaller, and mirrored along the track.

# For a model with no judge: each further look's enlargement, and OpenCV's code for its mirroring.
SCOUT_LOOKS = ((0.8, 1), (1.0, 0), (1.25, -1))
LONE_SCOUT_HOPE = 0.3  # Of the minimum score. A candidate below this gets no further look.


@dataclass(frozen=True)
class Side:
    """A part of a picture in which range grows to the right, or a whole picture in which that is not known."""

    grey: np.ndarray
    swath: Swath | None
    origin_px: int  # The picture's column at its left edge.
    mirrored: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.grey.shape[1], self.grey.shape[0]

    def into(self, boxes: Boxes) -> Boxes:
        """Boxes of the picture, in this side's pixels."""
        return self._mirrored(boxes) if self.mirrored else boxes.moved(shift=(-self.origin_px, 0))

    def out_of(self, boxes: Boxes) -> Boxes:
        """Boxes of this side, in the picture's pixels."""
        return self._mirrored(boxes) if self.mirrored else boxes.moved(shift=(self.origin_px, 0))

    def _mirrored(self, boxes: Boxes) -> Boxes:
        moved = boxes.moved(np.array([-1, 1]), (self.origin_px, 0))
        return replace(moved, corners=moved.corners[:, [2, 1, 0, 3]])


def sides(grey: np.ndarray, swath: Swath | None) -> list[Side]:
    """The picture cut at the track, with the port side mirrored."""
    if swath is None:
        return [Side(grey, None, 0)]
    track = int(np.clip(round(swath.track_px), 0, grey.shape[1]))
    port = [Side(cv2.flip(grey[:, :track], 1), swath.mirrored(track), track, mirrored=True)] if track else []
    starboard = [Side(grey[:, track:], swath.moved(left_px=track), track)] if track < grey.shape[1] else []
    return port + starboard


def levels_for(size: tuple[int, int], longest_px: float = LONGEST_PX) -> range:
    """The levels that a picture of this width and height needs. Level n is shrunk by PYRAMID_STEP to the nth."""
    return range(1 + max(0, math.ceil(math.log(min(max(size), longest_px) / LEVEL_PX[1], PYRAMID_STEP))))


@dataclass(frozen=True)
class Scene:
    """A levelled picture, and how it is to be searched."""

    grey: np.ndarray  # (rows, columns)
    swath: Swath | None
    levels: range | None = None  # None: all that its size needs.
    shrunk: float = 1.0  # How many times coarser than the working scale it is.


def proposals(detector: Detector, scene: Scene, min_score: float) -> Boxes:
    """The scout's boxes. An object may have one from each of two levels: it is for the judge to choose."""
    size = (scene.grey.shape[1], scene.grey.shape[0])
    if detector.card.sensor is None:
        return candidates(detector, as_rgb(scene.grey), blind_sweep(detector.card, size), min_score)
    sweep = Sweep([1.0], LEVEL_PX[1] // 2, SONAR_OVERLAP)
    found = []
    copy = scene.grey
    levels = levels_for(size) if scene.levels is None else scene.levels
    between = [level + 0.5 for level in levels if scene.shrunk * PYRAMID_STEP**level >= BETWEEN_FROM]
    for level in sorted([*levels, *between]):
        if level == 0 and scene.shrunk == 1:
            for side in sides(scene.grey, scene.swath):
                found.append(side.out_of(candidates(detector, as_rgb(side.grey), sweep, min_score)))
        else:  # A coarser copy is not cut, as a wreck may lie across the track.
            copy = rescale(copy, size[0] / PYRAMID_STEP**level / copy.shape[1])
            boxes = candidates(detector, as_rgb(copy), sweep, min_score)
            found.append(boxes[boxes.sizes.max(axis=1) >= LEVEL_PX[0]].moved(np.divide(size, copy.shape[::-1])))
    return join(found)


def search(detector: Detector, scene: Scene, min_score: float) -> Boxes:
    """The objects in a scene, best first."""
    if detector.has_judge:
        boxes = _judged(detector, scene, proposals(detector, scene, CANDIDATE_SCORE))
    elif detector.card.sensor is None:
        boxes = proposals(detector, scene, min_score)
    else:
        picture = as_rgb(scene.grey)
        boxes = proposals(detector, scene, max(LONE_SCOUT_HOPE * min_score, CANDIDATE_SCORE))
        boxes = rescored(boxes, lambda batch: _other_views(detector, picture, batch, scene.shrunk))
    boxes = wholes_first(boxes[boxes.scores >= min_score], scene.shrunk)
    return boxes[best_of_each_object(boxes, np.zeros(len(boxes), bool), SONAR_OVERLAP)]


def wholes_first(boxes: Boxes, scale: float) -> Boxes:
    """A likely wreck scores just above the best of its large parts, so that the whole is kept and not a piece.

    `scale` brings the boxes to the working scale.
    """
    lengths = boxes.sizes.max(axis=1)
    scores = boxes.scores.copy()
    for index in np.argsort(lengths):
        if scale * lengths[index] < WRECK_PX or boxes.scores[index] < LIKELY_WRECK:
            continue
        inside = shared_area(boxes.corners, boxes.corners[index]) > 0.7 * boxes.sizes.prod(axis=1)
        parts = (
            inside & (lengths < 0.75 * lengths[index]) & (lengths > 0.3 * lengths[index]) & (scale * lengths > WRECK_PX)
        )
        scores[index] = min(1.0, max(scores[index], scores[parts].max(initial=0) + 1e-4))
    return replace(boxes, scores=scores)


def _judged(detector: Detector, scene: Scene, boxes: Boxes) -> Boxes:
    """Where the direction of range is not known, the judge tries four and the best counts."""
    count = len(detector.card.classes)
    swath = scene.swath
    shrunk = scene.shrunk

    def look(which: np.ndarray, aways: np.ndarray, change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log odds and features."""
        views = []
        for centre, size, away in zip(boxes.centres[which], boxes.sizes[which], aways, strict=True):
            linear = change @ fitting(size, away)
            steepness = swath.steepness(centre[0]) if swath else None
            views.append(with_geometry(warped(scene.grey, centre, linear), steepness, shrunk * shrink_of(linear)))
        output = np.vstack([detector.judge(views[start : start + BATCH]) for start in range(0, len(views), BATCH)])
        return _log_odds(output[np.arange(len(which)), boxes.classes[which]]), output[:, count:]

    if not len(boxes):
        return boxes
    every = np.arange(len(boxes))
    if swath:
        choices = np.array([[swath.away(x) for x in boxes.centres[:, 0]]])
    else:
        choices = np.repeat(QUARTER_TURNS[:, None], len(boxes), axis=1)
    looks = [look(every, aways, np.eye(2)) for aways in choices]
    best = np.argmax([odds for odds, _ in looks], axis=0)
    verdicts, features = (np.array(part)[best, every] for part in zip(*looks, strict=True))

    share = np.interp(shrunk * boxes.sizes.max(axis=1), (WRECK_PX, 2 * WRECK_PX), (SCOUT_SHARE, WRECK_SCOUT_SHARE))

    def scores() -> np.ndarray:
        return np.asarray(expit(share * _log_odds(boxes.scores) + (1 - share) * verdicts))

    if len(hopeful := np.flatnonzero(scores() >= HOPE)):
        verdicts[hopeful] = (verdicts[hopeful] + look(hopeful, choices[best, every][hopeful], SECOND_LOOK)[0]) / 2
    exemplars = detector.card.exemplars
    return replace(boxes, scores=scores(), features=exemplars.reduced(features) if exemplars else None)


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return np.asarray(logit(scores.astype(float).clip(1e-5, 1 - 1e-5)))


def _other_views(detector: Detector, picture: np.ndarray, boxes: Boxes, shrunk: float) -> np.ndarray:
    """The mean of each box's score and its scores when centred, resized and mirrored. Speckle does not hold up."""
    size = LEVEL_PX[1]
    total = boxes.scores.copy()
    for enlargement, mirroring in SCOUT_LOOKS:
        lengths = boxes.sizes.max(axis=1)
        zooms = enlargement * np.minimum(1, np.where(lengths > size, 0.55, 0.7) * size / lengths)
        crops = [
            cv2.flip(cut_out(picture, x, y, size / zoom, size), mirroring)
            for (x, y), zoom in zip(boxes.centres, zooms, strict=True)
        ]
        wrecks = lengths * shrunk > PYRAMID_STEP * size
        output = detector.scout([softened(crop) if wreck else crop for crop, wreck in zip(crops, wrecks, strict=True)])
        reach = np.maximum(boxes.sizes * zooms[:, None] / 2, 8)[..., None]
        central = (abs(output[:, :2] - size / 2) < reach).all(axis=1)
        # A small object inside a large box does not vouch for it.
        alike = output[:, 2:4].max(axis=1) > reach.max(axis=1) / 1.5
        total += (output[np.arange(len(crops)), 4 + boxes.classes] * central * alike).max(axis=1)
    return total / (1 + len(SCOUT_LOOKS))
