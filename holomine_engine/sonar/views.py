"""A candidate as the judge sees it: fitted into a small view in which range grows to the right."""

import math

import cv2
import numpy as np

from ..files.images import rescale
from .levelling import SEABED

VIEW_PX = np.array([80, 64])  # Across and along the track.
FITTED_PX = np.array([66, 52])  # A larger box is shrunk to this.
MAX_ZOOM = 1.25
MAX_SQUEEZE = 1.6  # A long shadow is shrunk more than its breadth, but by no more than this.
LARGEST_SHRINK = 8  # The judge is not told one wreck's size from another's.


def fitting(size_px: np.ndarray, away: np.ndarray) -> np.ndarray:
    """The linear map (2, 2) from a picture to the view of a box. `away` is the unit vector in which range grows."""
    turn = np.array([away, (-away[1], away[0])])
    extent = np.sqrt(turn**2 @ size_px**2)
    zoom = np.minimum(MAX_ZOOM, FITTED_PX / extent.clip(1))
    return np.asarray(np.minimum(zoom, MAX_SQUEEZE * zoom.min())[:, None] * turn)


def warped(grey: np.ndarray, centre: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """The view (rows, columns) about `centre` under a linear map. Beyond the picture is plain seabed."""
    reach = abs(np.linalg.inv(linear)) @ VIEW_PX / 2 + 2
    low = np.floor(centre - reach).astype(int).clip(0, np.array(grey.shape[::-1]) - 1)
    high = np.maximum(np.ceil(centre + reach).astype(int), low + 1)
    part = grey[low[1] : high[1], low[0] : high[0]]
    # Shrinking first averages the speckle, which a warp alone would sample.
    small = rescale(part, min(1.0, 1.2 * float(np.linalg.norm(linear, axis=1).max())))
    from_small = linear * np.divide(part.shape, small.shape)[::-1]
    shift = VIEW_PX / 2 - linear @ (centre - low) + from_small.sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(small, np.c_[from_small, shift], VIEW_PX.tolist(), borderValue=(SEABED,))


def with_geometry(view: np.ndarray, steepness: float | None, shrink: float) -> np.ndarray:
    """The judge's input (rows, columns, 3): the view, and two channels that each hold one number.

    These are the sine of the grazing angle, with 0 for unknown, and how much the view was shrunk.
    """
    angle = 0 if steepness is None else 32 + 180 * min(steepness, 1.2)
    size = 20 + 70 * math.log2(np.clip(shrink, 1, LARGEST_SHRINK))
    return cv2.merge([view, np.full_like(view, angle), np.full_like(view, size)])


def shrink_of(linear: np.ndarray) -> float:
    """How many of the picture's pixels lie along one of the view's."""
    return float(abs(np.linalg.det(linear)) ** -0.5)
