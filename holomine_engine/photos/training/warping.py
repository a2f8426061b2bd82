"""Turned, scaled and bent crops of a chip."""

import cv2
import numpy as np

from ...detection.model import PADDING
from ...detection.training.chips import Chip
from ...files import images

HALVED_FROM = 1.55  # A crop that is shrunk by more is cut from a half-size copy, so that it is smooth.


def turns(angles: np.ndarray) -> np.ndarray:
    """The matrices (n, 2, 2) that turn a picture by these angles (n,), in radians."""
    return np.stack([np.c_[np.cos(angles), -np.sin(angles)], np.c_[np.sin(angles), np.cos(angles)]], axis=1)


def cut(chip: Chip, centre: np.ndarray, steps: np.ndarray, size: int, bends: np.ndarray | None = None) -> np.ndarray:
    """A square RGB crop, (size, size, 3), which is grey beyond the chip.

    `centre` (2,) is in the chip's pixels, and `steps` (2, 2) turns a move in the crop into one in the chip.
    `bends` (k, k, 2) is a coarse grid of further shifts in the chip.
    """
    scale = 0.5 if abs(np.linalg.det(steps)) > HALVED_FROM**2 else 1.0
    picture = images.rescale(images.from_jpeg(chip.jpeg), scale)
    offsets = np.dstack(np.meshgrid(*[np.arange(size) - (size - 1) / 2] * 2))
    places: np.ndarray = cv2.transform(offsets, np.c_[steps, centre])
    if bends is not None:
        places += cv2.resize(bends, (size, size))
    x, y = cv2.split((places * scale - 0.5).astype(np.float32))
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderValue=PADDING)
