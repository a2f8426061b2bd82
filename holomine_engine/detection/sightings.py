"""Turning boxes into sightings, each with the picture that a reviewer will judge it by."""

import numpy as np

from ..files.images import cut_out, to_jpeg
from ..survey.records import Sighting, crop_side_px
from .boxes import Boxes

MAX_CROP_PX = 192


def crops_of(picture: np.ndarray, boxes: Boxes, min_score: float = 0) -> list[bytes]:
    """A JPEG of each box with its surroundings. It is empty for a box below `min_score`."""
    sides = [crop_side_px(*size) for size in boxes.sizes]
    return [
        b"" if score < min_score else to_jpeg(cut_out(picture, x, y, side, min(round(side), MAX_CROP_PX)))
        for (x, y), side, score in zip(boxes.centres, sides, boxes.scores, strict=True)
    ]


def sightings_of(source: str, boxes: Boxes, classes: list[str], crops: list[bytes]) -> list[Sighting]:
    """`boxes` are in the source's full-size pixels."""
    rows = zip(boxes.centres.tolist(), boxes.sizes.tolist(), boxes.classes, boxes.scores.tolist(), crops, strict=True)
    return [Sighting(source, x, y, w, h, classes[kind], score, crop) for (x, y), (w, h), kind, score, crop in rows]
