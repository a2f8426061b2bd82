"""Scored boxes in one image."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

# Two boxes are one object if this share of the smaller lies in the larger, and their sizes are alike.
SAME_OBJECT_OVERLAP = 0.55
SAME_OBJECT_SIZE_RATIO = 3.0
CUT_SHARE = 0.75  # Of that overlap, for a box that is cut off beside a whole one.
RENAMED_OVERLAP = 0.5  # Boxes of two classes are one object only if this share of the larger is common to both.


@dataclass(frozen=True)
class Boxes:
    """n boxes, in pixels."""

    corners: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # (n, 4): left, top, right, bottom
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))  # (n,)
    classes: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # (n,): numbers in the card's classes
    features: np.ndarray | None = None  # (n, k), as `Exemplars.reduced` gives them

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: np.ndarray | slice) -> "Boxes":
        features = None if self.features is None else self.features[which]
        return Boxes(self.corners[which], self.scores[which], self.classes[which], features)

    @property
    def centres(self) -> np.ndarray:
        """x and y, (n, 2)."""
        return (self.corners[:, :2] + self.corners[:, 2:]) / 2

    @property
    def sizes(self) -> np.ndarray:
        """Width and height, (n, 2)."""
        return self.corners[:, 2:] - self.corners[:, :2]

    def moved(self, scale: float | np.ndarray = 1.0, shift: Sequence[float] = (0, 0)) -> "Boxes":
        """Scaled (by one factor, or by x and y), then shifted."""
        corners = self.corners.reshape(-1, 2, 2) * scale + np.asarray(shift)
        return replace(self, corners=corners.reshape(-1, 4))

    def clipped(self, width: float, height: float) -> "Boxes":
        """The parts that lie in a picture of this size."""
        inside = replace(self, corners=self.corners.clip(0, (width, height, width, height)))
        return inside[inside.sizes.min(axis=1) > 0]


def join(parts: Sequence[Boxes]) -> Boxes:
    """All the parts' boxes, in order."""
    parts = [Boxes(), *parts]
    features = [part.features for part in parts if part.features is not None]
    return Boxes(
        np.concatenate([part.corners for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.concatenate([part.classes for part in parts]),
        np.concatenate(features) if features else None,
    )


def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area common to boxes given as corners. The two arrays broadcast."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return np.asarray(sides.clip(0).prod(axis=-1))


def best_of_each_object(boxes: Boxes, cut: np.ndarray, least_overlap: float = SAME_OBJECT_OVERLAP) -> np.ndarray:
    """The index of each object's best box. A box `cut` by a tile's edge gives way to a whole one."""
    order = np.lexsort((-boxes.scores, cut))
    boxes = boxes[order]
    cut = cut[order]
    outlines = shapely.box(*boxes.corners.T)
    better, worse = shapely.STRtree(outlines).query(outlines)
    areas = boxes.sizes.prod(axis=1)
    lengths = boxes.sizes.max(axis=1)
    overlap = shared_area(boxes.corners[better], boxes.corners[worse])
    ratio = lengths[better] / lengths[worse]
    renamed = overlap > RENAMED_OVERLAP * np.maximum(areas[better], areas[worse])
    # What a tile's edge leaves of an object is boxed loosely.
    needed = least_overlap * np.where(cut[worse] & ~cut[better], CUT_SHARE, 1)
    same = (
        (better < worse)
        & ((boxes.classes[better] == boxes.classes[worse]) | renamed)
        & (overlap > needed * np.minimum(areas[better], areas[worse]))
        & ((np.maximum(ratio, 1 / ratio) < SAME_OBJECT_SIZE_RATIO) | (cut[worse] & (ratio > 1)))
    )
    keep = np.ones(len(boxes), bool)
    for winner, loser in sorted(zip(better[same].tolist(), worse[same].tolist(), strict=True)):
        if keep[winner]:
            keep[loser] = False
    return np.asarray(order[keep])
