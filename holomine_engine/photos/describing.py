"""General image features of candidates, from a network that was never trained on ordnance."""

import cv2
import numpy as np

from ..detection.boxes import Boxes
from ..files.images import cut_out

CROP_PX = 84
OBJECT_PX = 56  # The box's length in the crop: it fills the inner patches.


def crops_to_describe(picture: np.ndarray, boxes: Boxes) -> list[np.ndarray]:
    """Each box of an RGB picture with a margin of ground, as the describer takes it."""
    crops = []
    for (x, y), length in zip(boxes.centres, boxes.sizes.max(axis=1), strict=True):
        side = max(length, 4) * CROP_PX / OBJECT_PX
        square = cut_out(picture, x, y, side, min(round(side), CROP_PX))
        crops.append(cv2.resize(square, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC))
    return crops
