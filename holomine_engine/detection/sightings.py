"""Turning boxes into sightings, each with the picture that a reviewer will judge it by."""

import numpy as np

from ..files.images import cut_out, to_jpeg
from ..scores.review_order import stored_features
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
    features = [None] * len(boxes) if boxes.features is None else map(stored_features, boxes.features)
    places = np.c_[boxes.centres, boxes.sizes].tolist()
    rows = zip(places, boxes.classes, boxes.scores.tolist(), crops, features, strict=True)
    return [
        Sighting(source, x, y, width, height, classes[kind], score, crop, features=stored)
        for (x, y, width, height), kind, score, crop, stored in rows
    ]
