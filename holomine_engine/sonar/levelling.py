"""Sonar pictures as the detector takes them: grey, at one scale, with plain seabed at one level."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detection.boxes import Boxes
from ..detection.datasets import Sample
from .palettes import palette_of, water_column
from .swath import Swath

PIXEL_M = 0.04
SEABED = 80  # The grey of plain seabed. Echoes up to three times as strong keep their shape.
SWATH_PX = (1024, 2048)  # A whole swath of unknown scale is brought to a width in this range.
MAX_ENLARGEMENT = 2.5
ECHO = 1.35  # Times the seabed around it.
TRIMMED_PX = 160  # The longest box that is trimmed to its echo.
OFF_ECHO = 0.3  # The share of a trimmed box's offset from the echo that stays.
DARKEST_SEABED = 12  # Of 255. A darker picture shows no seabed, and brightening it would only show its noise.
MAX_GAIN = 2.0  # More would lift the noise in the water column, and in a wreck's shadow, to look like seabed.

# In a mosaic, greys above KNEE rise as a logarithm, to 255 at 30 times seabed.
KNEE = 2 * SEABED
KNEE_WIDTH = 20

_LINEAR = np.arange(32 * SEABED)
_SOFT = np.minimum(_LINEAR, KNEE) + KNEE_WIDTH * np.log1p((_LINEAR - KNEE).clip(0) / KNEE_WIDTH)
_SOFT_GREYS = _SOFT.round().clip(1, 255).astype(np.uint8)


@dataclass(frozen=True)
class Levelled:
    """A picture (rows, columns) in which plain seabed has the grey SEABED."""

    grey: np.ndarray
    water_px: float | None  # For a whole swath: from its middle to the first echo of the seabed.
    other_shadows: str | None = None  # As a Palette's.

    @property
    def swath(self) -> Swath | None:
        """Where the track and the seabed's first echo are, if this is a whole swath."""
        if not self.water_px:
            return None
        width = self.grey.shape[1]
        # A narrower band is the sonar's own pulse, which says nothing of the altitude.
        return Swath(width / 2, self.water_px if self.water_px > width / 100 else None, slant=True)

    def scale(self, gsd_cm: float | None) -> float:
        """The factor that brings it to the size at which it is searched."""
        if gsd_cm:
            return scale_for(gsd_cm / 100)
        width = self.grey.shape[1]
        return min(MAX_ENLARGEMENT, float(np.clip(width, *SWATH_PX)) / width) if self.water_px else 1.0


def scale_for(pixel_m: float) -> float:
    """The factor that brings pixels of this size to the working scale."""
    return min(MAX_ENLARGEMENT, pixel_m / PIXEL_M)


def seabed_level(strength: np.ndarray) -> float:
    """The strength of plain seabed, among values that may include blank margins."""
    values = strength.ravel()[:: 1 + strength.size // 100_000]
    return max(float(np.median(values[values >= 0.25 * values.mean()])), 1e-6)


def to_grey(relative: np.ndarray) -> np.ndarray:
    """From strength as a multiple of plain seabed's. It is never 0, which stands for no data."""
    return np.maximum(cv2.convertScaleAbs(relative, alpha=SEABED), 1)


def to_soft_grey(relative: np.ndarray) -> np.ndarray:
    """As `to_grey`, for people to look at: strong echoes are compressed, so that a wreck keeps its detail."""
    return np.asarray(_SOFT_GREYS[(relative * SEABED).clip(0, len(_SOFT_GREYS) - 1).astype(np.uint16)])


def level(picture: np.ndarray, shadows: str = "auto") -> Levelled:
    """An RGB picture in any palette. A whole swath also has its fall in brightness with range taken out."""
    palette = palette_of(picture, shadows)
    strength = palette.strength(picture)
    water_px = water_column(strength)
    usual = max(seabed_level(strength), DARKEST_SEABED)
    if not water_px:
        return Levelled(to_grey(strength / usual), None, palette.other_shadows)
    rows = strength[:: 1 + len(strength) // 512]
    profile = np.median(rows[rows.mean(axis=1) >= 0.5 * rows.mean()], axis=0)
    half = len(profile) // 2
    edge = round(1.1 * water_px)
    profile[half - edge : half + edge] = usual
    profile = cv2.GaussianBlur(profile[None], (0, 0), len(profile) / 100)
    return Levelled(to_grey(strength / np.maximum(profile, usual / MAX_GAIN)), water_px, palette.other_shadows)


def level_sample(picture: np.ndarray, sample: Sample) -> tuple[Levelled, Swath | None]:
    """A data set's RGB picture, and its swath if that is known. Renders are level already."""
    levelled = Levelled(picture[..., 0].copy(), None) if sample.simulated else level(picture)
    stated = sample.facts.get("swath")
    return levelled, Swath(**stated) if stated else levelled.swath


def about_echoes(grey: np.ndarray, boxes: Boxes) -> Boxes:
    """The boxes with most of their shadows trimmed off, so that their middles lie on the objects."""
    corners = boxes.corners.copy()
    for box in corners:
        left, top, right, bottom = box.round().astype(int)
        if not 4 < min(right - left, bottom - top) <= max(right - left, bottom - top) <= TRIMMED_PX:
            continue
        seabed = np.median(grey[max(top - 12, 0) : bottom + 12, max(left - 12, 0) : right + 12])
        smooth = cv2.GaussianBlur(grey[top:bottom, left:right].astype(np.float32), (0, 0), 1.5)
        echo = cv2.moments((smooth - ECHO * float(seabed)).clip(0) ** 2)
        if echo["m00"] > 0:
            middle = np.array([left + echo["m10"] / echo["m00"], top + echo["m01"] / echo["m00"]]) + 0.5
            middle += OFF_ECHO * ((box[:2] + box[2:]) / 2 - middle)
            # Only along its length, where the shadow is.
            axis = int(bottom - top > right - left)
            half = min(middle[axis] - box[axis], box[axis + 2] - middle[axis])
            box[axis::2] = middle[axis] - half, middle[axis] + half
    return replace(boxes, corners=corners)


def softened(picture: np.ndarray) -> np.ndarray:
    """Much shrunk, a real wreck has sharper and harsher detail than a rendered one, and is taken for rock."""
    curve = SEABED * (np.arange(256) / SEABED) ** 0.7
    return cv2.GaussianBlur(cv2.LUT(picture, curve.round().astype(np.uint8)), (0, 0), 0.7)


def as_rgb(grey: np.ndarray) -> np.ndarray:
    """A grey picture (rows, columns) as (rows, columns, 3)."""
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
