"""What one photo shows of plants: where it is green all over, and how deep the gaps between the leaves are.

Short grass is even at the size of a mine. Leaves that stand above the ground have dark gaps of that size between them.
docs/figures/positions.md gives the depths of real lawns and woods.
"""

import cv2
import numpy as np

from ..files.images import rescale

PIXEL_M = 0.04  # Blades of grass vanish at this size, and leaves do not.
WIDEST_GAP_PX = 9
WINDOW_PX = 41
MIN_EXCESS_GREEN = 0.06  # Twice the green less the red and the blue, over their sum.
MIN_GREEN_SHARE = 0.8
BLACK_GAP = 0.9  # A gap as deep as this has no colour to judge by.
DARK_LEVELS = 8  # Added to each channel, or the noise of dark pixels would count as colour and as gaps.
# Mean depths of the gaps, as natural logarithms of brightness.
TUFTED = 0.15  # More than a lawn has.
LEAFY = 0.24  # More than rough grass has.


def leaf_gaps(picture: np.ndarray, pixel_m: float, rows: int, columns: int) -> np.ndarray:
    """For a grid over an RGB picture, the mean depth of the gaps in each cell. NaN where it is not green all over."""
    halved = rescale(picture, min(1.0, 2 * pixel_m / PIXEL_M))
    size = np.maximum(np.multiply(picture.shape[1::-1], min(1.0, pixel_m / PIXEL_M)).round(), 1).astype(int)
    small = cv2.resize(halved, size.tolist(), interpolation=cv2.INTER_AREA)
    red, green, blue = (channel.astype(np.float32) + DARK_LEVELS for channel in cv2.split(small))
    brightness = np.log(green)
    depth = cv2.morphologyEx(brightness, cv2.MORPH_BLACKHAT, np.ones((WIDEST_GAP_PX, WIDEST_GAP_PX), np.uint8))
    is_green = (2 * green - red - blue > MIN_EXCESS_GREEN * (red + green + blue)) & (green > np.maximum(red, blue))

    def in_cells(values: np.ndarray) -> np.ndarray:
        around = cv2.blur(values.astype(np.float32), (WINDOW_PX, WINDOW_PX))
        return np.asarray(cv2.resize(around, (columns, rows), interpolation=cv2.INTER_AREA))

    is_bare = ~is_green & (depth < BLACK_GAP)  # Dark soil between tufts of grass is in plain view, and is no gap.
    is_closed = in_cells(is_green) > MIN_GREEN_SHARE * in_cells(is_green | is_bare)
    return np.where(is_closed, in_cells(depth * ~is_bare), np.float32("nan"))


def leafy_cells(gaps: np.ndarray) -> np.ndarray:
    """The cells of `leaf_gaps` whose ground is under leaves, with the single cells between them."""
    return np.asarray(cv2.morphologyEx((gaps > LEAFY).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0)
