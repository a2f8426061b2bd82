"""Sweeping a whole picture for candidates, in overlapping tiles and at several scales."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..files.images import rescale
from .boxes import SAME_OBJECT_OVERLAP, Boxes, best_of_each_object, join
from .card import Card
from .model import Detector

Bounds = tuple[int, int, int, int]  # Left, top, right and bottom, in pixels.

BATCH = 16
EDGE_PX = 2


@dataclass(frozen=True)
class Sweep:
    """How the scout goes over one picture."""

    scales: list[float]  # The factors by which the picture is shrunk, finest first.
    overlap_px: int  # Of neighbouring tiles.
    same_object_overlap: float = SAME_OBJECT_OVERLAP
    shortest_shrunk_px: float = 0  # A shrunk copy keeps no shorter box: a finer copy shows such objects better.


def blind_sweep(card: Card, size: tuple[int, int]) -> Sweep:
    """For a model that does not say what size it was trained on: from full resolution down to one tile."""
    whole = min(1.0, card.tile_px / max(size))
    return Sweep(np.geomspace(1, whole, 1 + math.ceil(-math.log(whole, 3))).tolist(), card.tile_px // 5)


def spans(length: int, tile: int, overlap: int) -> list[tuple[int, int]]:
    """The fewest equal stretches of at most `tile` that cover `length` and overlap by `overlap`."""
    count = max(1, math.ceil((length - overlap) / (tile - overlap)))
    size = min(length, tile, math.ceil((length + (count - 1) * overlap) / count / 32) * 32)
    return [(start, start + size) for start in np.linspace(0, length - size, count).round().astype(int).tolist()]


def at_seam(boxes: Boxes, window: Bounds, size: tuple[int, int]) -> np.ndarray:
    """Which boxes touch an edge of the window that is not the picture's own."""
    inner = np.array(window) != (0, 0, *size)
    return np.asarray(((abs(boxes.corners - window) < EDGE_PX) & inner).any(axis=1))


def tiles(size: tuple[int, int], tile_size: tuple[int, int], overlap: int) -> list[Bounds]:
    """Overlapping rectangles that cover a picture, row by row. Sizes are width and height."""
    across = spans(size[0], tile_size[0], overlap)
    down = spans(size[1], tile_size[1], overlap)
    return [(left, top, right, bottom) for (top, bottom), (left, right) in product(down, across)]


def candidates(detector: Detector, picture: np.ndarray, sweep: Sweep, min_score: float) -> Boxes:
    """One box for each object that the scout finds in an RGB picture (rows, columns, 3) of any size."""
    size = (picture.shape[1], picture.shape[0])
    tile_px = detector.card.tile_px
    found = []
    cut = []
    level = picture
    for scale in sweep.scales:
        level = rescale(level, scale * size[0] / level.shape[1])
        level_size = (level.shape[1], level.shape[0])
        for bounds in tiles(level_size, (tile_px, tile_px), sweep.overlap_px):
            left, top, right, bottom = bounds
            boxes = detector.detect(level[top:bottom, left:right], min_score).moved(shift=(left, top))
            if scale < 1:
                boxes = boxes[boxes.sizes.max(axis=1) >= sweep.shortest_shrunk_px]
            cut.append(at_seam(boxes, bounds, level_size))
            found.append(boxes.moved(np.divide(size, level_size)))
    boxes = join(found)
    return boxes[best_of_each_object(boxes, np.concatenate(cut), sweep.same_object_overlap)]


def rescored(boxes: Boxes, score: Callable[[Boxes], np.ndarray]) -> Boxes:
    """The boxes with the scores that `score` gives them, a batch at a time."""
    scores = [score(boxes[start : start + BATCH]) for start in range(0, len(boxes), BATCH)]
    return replace(boxes, scores=np.concatenate([np.empty(0), *scores]))


def best_first(boxes: Boxes, min_score: float) -> Boxes:
    """The boxes that reach `min_score`, in falling order of score."""
    boxes = boxes[boxes.scores >= min_score]
    return boxes[np.argsort(-boxes.scores, kind="stable")]
