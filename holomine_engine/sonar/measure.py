"""An object's place and size, from its echo and its shadow."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.ndimage import median_filter

from ..detection.boxes import Boxes
from .levelling import ECHO, SEABED
from .search import LIKELY_WRECK, WRECK_PX

LONGEST_PX = 110  # A larger object is measured in a shrunk copy, in which its parts run together.
MARGIN_PX = 12
SURE_WRECK = 0.8  # The score from which a wreck takes in the small objects on it too.
WRECK_SLACK = 0.06  # Of a wreck's size: by this much it may reach past its box, and its debris past its outline.
SHADOW_REACH_PX = 250  # Beyond the box, which often holds only the start of a shadow.
DARK = 0.8  # Times the seabed around it.


@dataclass(frozen=True)
class Outline:
    """In the picture's pixels."""

    centre: np.ndarray
    rectangle: np.ndarray | None = None  # The corners (4, 2), in order, round the echo and the start of the shadow.
    shadow: np.ndarray | None = None  # (2, 2): where its longest stretch begins and ends, if both are in view.

    def moved(self, scale: np.ndarray, shift: tuple[float, float]) -> "Outline":
        """Scaled by x and y, and then shifted."""
        rectangle, shadow = (None if each is None else each * scale + shift for each in (self.rectangle, self.shadow))
        return Outline(self.centre * scale + shift, rectangle, shadow)


@dataclass(frozen=True)
class _Patch:
    """A box and its surroundings, turned so that range grows to the right."""

    smooth: np.ndarray
    has_data: np.ndarray
    box: np.ndarray  # Marks the box.
    origin: np.ndarray
    frame: np.ndarray  # (2, 2): from the patch to the picture.

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self.origin + points @ self.frame.T)


def _main_parts(mask: np.ndarray, weight: np.ndarray, share: float = 0.3) -> np.ndarray:
    """The connected parts of the mask that have this share of the heaviest one's weight."""
    parts = cv2.connectedComponents(mask.astype(np.uint8))[1]
    weights = np.bincount(parts.ravel(), (weight * mask).ravel())
    return np.asarray((weights > share * weights.max())[parts])


def direction_of_range(grey: np.ndarray, corners: np.ndarray) -> np.ndarray | None:
    """The unit vector from the echo to the shadow, for a mosaic, which does not say where the sonar was."""
    left, top, right, bottom = corners.round().astype(int).clip(0)
    if not (box := grey[top:bottom, left:right]).size:
        return None
    smooth = cv2.GaussianBlur(box, (0, 0), 1.5).astype(np.float32) / max(float(np.median(box)), SEABED / 2)
    moments = [cv2.moments(each.clip(0) ** 2) for each in (smooth - ECHO, (DARK - smooth) * (box > 0))]
    if min(each["m00"] for each in moments) <= 0:
        return None
    way = np.subtract(*(np.array([each["m10"], each["m01"]]) / each["m00"] for each in moments[::-1]))
    return np.asarray(way / np.hypot(*way)) if np.hypot(*way) > 1 else None


def _patch(grey: np.ndarray, corners: np.ndarray, away: np.ndarray) -> _Patch:
    size = corners[2:] - corners[:2]
    shrink = max(1, size.max() / LONGEST_PX)
    frame = np.array([away, (-away[1], away[0])]).T * shrink
    half = np.sqrt(size**2 @ frame**2) / shrink**2 / 2
    width, height = (2 * (half + MARGIN_PX)).astype(int) + np.array([SHADOW_REACH_PX, 0])
    origin = corners[:2] + size / 2 - frame @ (half + MARGIN_PX)
    fine = math.ceil(shrink)
    placing = np.c_[frame / fine, origin + frame.sum(axis=1) / fine / 2 - 0.5]
    patch = cv2.warpAffine(grey, placing, (fine * width, fine * height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
    box = np.zeros(patch.shape, bool)
    box[MARGIN_PX - 1 : 1 - MARGIN_PX, MARGIN_PX - 2 : 2 - MARGIN_PX - SHADOW_REACH_PX] = True
    smooth = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), sigmaX=1.2, sigmaY=0.9)
    return _Patch(smooth, patch > 0, box, origin, frame)


def _shadow(patch: _Patch, dark: np.ndarray, box: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """The ends (2, 2) of the shadow's longest stretch if both are in view, and points (n, 2) on its near edge."""
    rows = np.flatnonzero(dark.any(axis=1))
    if not len(rows):
        return None, np.empty((0, 2))
    # A hollow object has shadows within it. Its own is the longest unbroken stretch of each row.
    counts = np.cumsum(dark[rows], axis=1)
    runs = counts - np.maximum.accumulate(np.where(dark[rows], 0, counts), axis=1)
    lengths = runs.max(axis=1)
    ends = runs.argmax(axis=1) + 1
    starts = ends - lengths
    chosen = np.argsort(lengths)[int(0.85 * (len(rows) - 1) + 0.5)]
    in_view = ends[chosen] + 3 < dark.shape[1] and patch.has_data[rows[chosen], ends[chosen] + 3]
    stretch = np.array([(x, rows[chosen] + 0.5) for x in (starts[chosen], ends[chosen])])
    solid = (lengths >= 0.5 * lengths[chosen]) & box[rows, starts]
    # In the rows that only graze a shadow, it seems to begin late.
    edge = np.minimum(starts[solid], median_filter(starts[solid], 7, mode="mirror") + 2)
    return stretch if in_view else None, np.c_[edge, rows[solid] + 0.5]


def _hull(patch: _Patch, seabed: float, spread: float, dark: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Points (n, 2) on a wreck: its echoes, and the hollows in it. The shadow that it casts is left out."""
    fine = cv2.GaussianBlur(abs(patch.smooth - cv2.blur(patch.smooth, (5, 5))), (0, 0), 1.5)
    busy = fine > max(2.5 * float(np.median(fine[patch.has_data & ~box])), 0.03 * seabed)
    bright = busy & (patch.smooth > seabed + max(2 * spread, 0.15 * seabed))
    edges = dark & ~np.roll(dark, 1, axis=1)
    parts = (bright | edges) & box
    # What stands proud casts a shadow. Bright seabed beyond the shadow, or past its ends, is no part of the wreck.
    before_shadow = np.logical_or.accumulate(dark[:, ::-1], axis=1)[:, ::-1]
    if before_shadow.any(axis=1).sum() > 0.4 * box.any(axis=1).sum():
        parts &= cv2.dilate(before_shadow.view(np.uint8), np.ones((5, 1))) > 0
    joined = cv2.dilate(parts.view(np.uint8), np.ones((5, 5))) > 0
    return np.argwhere(parts & _main_parts(joined, parts, 0.15))[:, ::-1] + 0.5


def outline(grey: np.ndarray, corners: np.ndarray, away: np.ndarray | None, shrunk: float = 1.0) -> Outline:
    """What lies in a box of a levelled picture, which is `shrunk` times coarser than the working scale.

    `away` is the unit vector in which range grows, if it is known.
    """
    unmeasured = Outline((corners[:2] + corners[2:]) / 2)
    if (away := direction_of_range(grey, corners) if away is None else away) is None:
        return unmeasured
    is_wreck = shrunk * (corners[2:] - corners[:2]).max() > WRECK_PX
    loose = WRECK_SLACK * is_wreck * (corners[2:] - corners[:2])
    patch = _patch(grey, corners + np.r_[-loose, loose], away)
    smooth = patch.smooth
    around = smooth[:, :-SHADOW_REACH_PX][(patch.has_data & ~patch.box)[:, :-SHADOW_REACH_PX]]
    box = patch.box & patch.has_data
    if not len(around) or not box.any():
        return unmeasured
    low, seabed, high = np.quantile(around, (0.25, 0.5, 0.75))

    darkest = np.quantile(smooth[box], 0.06)
    dark = (smooth < min(DARK * seabed, 0.55 * seabed + 0.45 * darkest)) & patch.has_data
    dark &= box.any(axis=1, keepdims=True)
    dark = _main_parts(cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))), box)
    shadow, edge = _shadow(patch, dark, box)
    if is_wreck:
        points = _hull(patch, seabed, high - low, dark, box)
    else:
        least = max(ECHO * seabed, seabed + 2 * (high - low), seabed + 0.3 * (smooth[box].max() - seabed))
        bright = box & (smooth > least)
        if dark.any():
            shaded = dark[dark.any(axis=1), ::-1]
            bright[:, int(np.median(dark.shape[1] - shaded.argmax(axis=1))) :] = False
        # The object reaches to where its shadow begins.
        points = np.vstack([np.argwhere(_main_parts(bright, smooth - seabed))[:, ::-1] + 0.5, edge])
    if len(points) < 3:
        return unmeasured
    rectangle = patch.in_picture(cv2.boxPoints(cv2.minAreaRect(points.astype(np.float32))))
    return Outline(rectangle.mean(axis=0), rectangle, None if shadow is None else patch.in_picture(shadow))


def parts_of_wrecks(outlines: list[Outline], boxes: Boxes, scale: float) -> np.ndarray:
    """Which of these lie on a likely wreck that is much larger. `scale` brings the boxes to the working scale.

    What lies clear of a wreck stays a contact of its own.
    """
    lengths = boxes.sizes.max(axis=1)
    centres = shapely.points(np.reshape([each.centre for each in outlines], (-1, 2)))
    parts = np.zeros(len(boxes), bool)
    for index in np.flatnonzero((scale * lengths > WRECK_PX) & (boxes.scores >= LIKELY_WRECK)):
        if (rectangle := outlines[index].rectangle) is not None:
            on_it = shapely.dwithin(shapely.Polygon(rectangle), centres, WRECK_SLACK * lengths[index])
            # A shoal that only looks like a wreck must not hide the small objects that lie on it.
            taken_in = (scale * lengths > WRECK_PX) | (boxes.scores[index] >= SURE_WRECK)
            parts |= on_it & taken_in & (lengths < 0.75 * lengths[index])
    return parts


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
