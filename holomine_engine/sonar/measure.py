"""An object's place and size, from its echo and its shadow."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import median_filter

from .levelling import ECHO, SEABED

LONGEST_PX = 110  # A larger object is measured in a shrunk copy, in which its parts run together.
MARGIN_PX = 12
SHADOW_REACH_PX = 250  # Beyond the box, which often holds only the start of a shadow.
DARK = 0.8  # Times the seabed around it.


@dataclass(frozen=True)
class Outline:
    """In the picture's pixels."""

    centre: np.ndarray
    length: float | None = None
    width: float | None = None
    shadow: np.ndarray | None = None  # Where its longest stretch begins and ends, if both are in view.


def _main_parts(mask: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The connected parts of the mask that have a fair share of the heaviest one's weight."""
    parts = cv2.connectedComponents(mask.astype(np.uint8))[1]
    weights = np.bincount(parts.ravel(), (weight * mask).ravel())
    return np.asarray((weights > 0.3 * weights.max())[parts])


def _direction(grey: np.ndarray, corners: np.ndarray) -> np.ndarray | None:
    """From the echo to the shadow, for a mosaic, which does not say where the sonar was."""
    left, top, right, bottom = corners.round().astype(int).clip(0)
    if not (box := grey[top:bottom, left:right]).size:
        return None
    smooth = cv2.GaussianBlur(box, (0, 0), 1.5).astype(np.float32) / max(float(np.median(box)), SEABED / 2)
    moments = [cv2.moments(each.clip(0) ** 2) for each in (smooth - ECHO, (DARK - smooth) * (box > 0))]
    if min(each["m00"] for each in moments) <= 0:
        return None
    way = np.subtract(*(np.array([each["m10"], each["m01"]]) / each["m00"] for each in moments[::-1]))
    return np.asarray(way / np.hypot(*way)) if np.hypot(*way) > 1 else None


def outline(grey: np.ndarray, corners: np.ndarray, away: np.ndarray | None) -> Outline:
    """`away` is the unit vector in which range grows, if it is known."""
    middle, size = (corners[:2] + corners[2:]) / 2, corners[2:] - corners[:2]
    if (away := _direction(grey, corners) if away is None else away) is None:
        return Outline(middle)
    shrink = max(1, size.max() / LONGEST_PX)
    frame = np.array([away, (-away[1], away[0])]).T * shrink  # From the patch, with range to the right, to the picture.
    half = np.sqrt(size**2 @ frame**2) / shrink**2 / 2
    width, height = (2 * (half + MARGIN_PX)).astype(int) + np.array([SHADOW_REACH_PX, 0])
    origin = middle - frame @ (half + MARGIN_PX)
    fine = math.ceil(shrink)
    placing = np.c_[frame / fine, origin + frame.sum(axis=1) / fine / 2 - 0.5]
    patch = cv2.warpAffine(grey, placing, (fine * width, fine * height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
    smooth, has_data = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), sigmaX=1.2, sigmaY=0.9), patch > 0
    box = np.zeros(patch.shape, bool)
    box[MARGIN_PX - 1 : 1 - MARGIN_PX, MARGIN_PX - 2 : 2 - MARGIN_PX - SHADOW_REACH_PX] = True
    around = smooth[:, :-SHADOW_REACH_PX][(has_data & ~box)[:, :-SHADOW_REACH_PX]]
    if not len(around) or not (box := box & has_data).any():
        return Outline(middle)
    low, seabed, high = np.quantile(around, (0.25, 0.5, 0.75))
    darkest, brightest = np.quantile(smooth[box], 0.06), smooth[box].max()

    dark = (smooth < min(DARK * seabed, 0.55 * seabed + 0.45 * darkest)) & has_data & box.any(axis=1, keepdims=True)
    dark = _main_parts(cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))), box)
    rows = np.flatnonzero(dark.any(axis=1))
    starts, ends = dark[rows].argmax(axis=1), width - dark[rows, ::-1].argmax(axis=1)
    bright = box & (smooth > max(ECHO * seabed, seabed + 2 * (high - low), seabed + 0.3 * (brightest - seabed)))
    bright[:, int(np.median(ends)) if len(rows) else width :] = False
    echo = np.argwhere(_main_parts(bright, smooth - seabed))[:, ::-1] + 0.5

    shadow, points = None, echo
    if len(rows):
        # A hollow object has shadows within it. Its own is the longest unbroken stretch of each row.
        counts = np.cumsum(dark[rows], axis=1)
        runs = counts - np.maximum.accumulate(np.where(dark[rows], 0, counts), axis=1)
        lengths, ends = runs.max(axis=1), runs.argmax(axis=1) + 1
        starts = ends - lengths
        chosen = np.argsort(lengths)[int(0.85 * (len(rows) - 1) + 0.5)]
        if ends[chosen] + 3 < width and has_data[rows[chosen], ends[chosen] + 3]:
            shadow = origin + np.array([(x, rows[chosen] + 0.5) for x in (starts[chosen], ends[chosen])]) @ frame.T
        # The object reaches to where its shadow begins.
        solid = (lengths >= 0.5 * lengths[chosen]) & box[rows, starts]
        # In the rows that only graze a shadow, it seems to begin late.
        edge = np.minimum(starts[solid], median_filter(starts[solid], 7, mode="mirror") + 2)
        points = np.vstack([echo, np.c_[edge, rows[solid] + 0.5]])
    if len(points) < 3:
        return Outline(middle)
    centre, sides, _ = cv2.minAreaRect(points.astype(np.float32))
    return Outline(origin + frame @ centre, shrink * max(*sides, 1), shrink * max(min(sides), 1), shadow)


def tails(outlines: list[Outline], breadths: np.ndarray) -> np.ndarray:
    """Which of these, best first, are only the far end of a better one's shadow. `breadths` are their boxes'."""
    shadows = np.array([np.full((2, 2), np.nan) if one.shadow is None else one.shadow for one in outlines])
    starts, ends = shadows.reshape(-1, 2, 2).transpose(1, 0, 2)
    lengths = np.hypot(*(ends - starts).T)
    return np.array(
        [
            ((np.hypot(*(ends[:at] - ends[at]).T) < 0.7 * breadths[:at]) & (lengths[:at] > lengths[at] + 15)).any()
            for at in range(len(outlines))
        ],
        bool,
    )


def height_from_shadow(altitude_m: float, start_m: float, end_m: float) -> float:
    """The object's top and its shadow's end lie on one ray, at these slant ranges."""
    return altitude_m * (1 - start_m / end_m)
