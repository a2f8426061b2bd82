"""Chips: the pieces of the training images from which crops are cut."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from ..boxes import Boxes

CHIP_PX = 512
MIN_VISIBLE = 0.35


@dataclass(frozen=True)
class Chip:
    """A piece of a training image, kept compressed so that large data sets fit in memory."""

    jpeg: bytes
    boxes: Boxes
    all_boxes: np.ndarray  # Also those too hidden or cut off to learn from.
    object_px: float
    simulated: bool
    site: str = ""

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return Image.open(io.BytesIO(self.jpeg)).size


def visible(boxes: Boxes, width: int, height: int) -> Boxes:
    inside = Boxes(boxes.corners.clip(0, (width, height, width, height)), boxes.scores, boxes.classes)
    return inside[
        (inside.sizes.prod(axis=1) >= MIN_VISIBLE * boxes.sizes.prod(axis=1)) & (inside.sizes.min(axis=1) > 2)
    ]
