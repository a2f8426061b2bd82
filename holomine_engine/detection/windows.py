"""Searching a source that is too large for memory window by window, and merging what the windows give."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..language import tr
from ..survey.records import Coverage, Status
from .boxes import SAME_OBJECT_OVERLAP, Boxes, best_of_each_object, join

# The shape that has each status and reason. A shape is None where the source has no place on the map.
Patches = dict[tuple[Status, str], Any]

DAMAGED = (Status.UNREADABLE, tr("This part of the file is damaged or cut short."))


@dataclass(frozen=True)
class WindowResult:
    """What one window showed. Boxes are in the source's pixels; `cut`, `crops` and `notes` have an entry for each."""

    patches: Patches
    boxes: Boxes = field(default_factory=Boxes)
    cut: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # Whether it touches a seam between windows.
    crops: list[bytes] = field(default_factory=list)
    notes: list[Any] = field(default_factory=list)  # Whatever else the sensor measures. It may be left empty.


def merged_boxes(
    results: Sequence[WindowResult], same_object_overlap: float = SAME_OBJECT_OVERLAP
) -> tuple[Boxes, list[bytes], list[Any]]:
    """One box for each object, best first, with its crop and its note."""
    boxes = join([result.boxes for result in results])
    crops = [crop for result in results for crop in result.crops]
    notes = [note for result in results for note in result.notes]
    kept = best_of_each_object(boxes, np.concatenate([result.cut for result in results]), same_object_overlap)
    kept = kept[np.argsort(-boxes.scores[kept], kind="stable")]
    return boxes[kept], [crops[index] for index in kept], [notes[index] for index in kept if notes]


def merged_patches(results: Sequence[WindowResult]) -> dict[tuple[Status, str], list[Any]]:
    """The shapes of all windows for each status and reason, less the empty ones."""
    merged: dict[tuple[Status, str], list[Any]] = {}
    for result in results:
        for state, shape in result.patches.items():
            if shape is None or not shape.is_empty:
                merged.setdefault(state, []).append(shape)
    return merged


def anchored(rows: list[Coverage], pixels: np.ndarray, positions: np.ndarray, error_m: float) -> list[Coverage]:
    """One source's coverage with its position error. The first row holds the anchors: pixels (n, 2) and positions."""
    rows = [replace(row, error_m=error_m) for row in rows]
    return [replace(rows[0], anchors=np.c_[pixels, positions]), *rows[1:]]
