"""Whether a picture is sharp and well enough exposed for a small object to show in it."""

import cv2
import numpy as np

from ..files.images import cut_out
from ..language import tr

# Judged on a copy in which the object is this long.
OBJECT_PX = 24
PATCH_PX = 96
# Below this the detector has lost most of its recall: see models/photos.md.
MIN_SHARPNESS = 0.42
DARK = 14
BURNT = 252
MIN_USABLE_SHARE = 0.5


def usable_cells(picture: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """For a grid over the picture, whether each cell holds detail: it is not black, burnt out or blank."""
    sample = cv2.resize(picture, (columns * 12, rows * 12), interpolation=cv2.INTER_NEAREST)
    cells = sample.reshape(rows, 12, columns, 12, 3).transpose(4, 0, 2, 1, 3).reshape(3, rows, columns, -1)
    brightest = cells.max(axis=0)
    dimmest = cells.min(axis=0)
    clipped = ((brightest < DARK) | (dimmest > BURNT)).mean(axis=-1)
    return np.asarray((clipped < 0.6) & (np.ptp(brightest, axis=-1) > 0))


def _changes(grey: np.ndarray, lag: int) -> np.ndarray:
    """How much the patch differs from itself moved by `lag` pixels, in each of four directions."""
    end = len(grey) - 8
    starts = ((8 - lag * down, 8 - lag * right) for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)))
    moved = (grey[top : top + end - 8, left : left + end - 8] for top, left in starts)
    return np.array([cv2.norm(grey[8:end, 8:end], other, cv2.NORM_L1) for other in moved])


def sharpness(picture: np.ndarray, object_px: float) -> float:
    """Fine detail over coarse, in the direction that has least of it. Near 0.25 when smeared; up to 1 when crisp."""
    height, width = picture.shape[:2]
    side = min(PATCH_PX * max(object_px / OBJECT_PX, 1), height, width)
    ratios = []
    for y in np.linspace(side / 2, height - side / 2, 4):
        for x in np.linspace(side / 2, width - side / 2, 5):
            patch = cv2.cvtColor(cut_out(picture, x, y, side - 1, PATCH_PX), cv2.COLOR_RGB2GRAY)
            grey = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 0.7)  # Or sensor noise would pass for detail.
            fine, coarse = (_changes(grey, lag) for lag in (2, 8))
            if coarse.min() > 0:
                ratios.append((fine / coarse).min())
    return float(np.median(ratios)) if ratios else 0.0


def fault(picture: np.ndarray, usable: np.ndarray, object_px: float | None) -> str | None:
    """Why the picture cannot be relied on, if it cannot. Blur can be judged only where the scale is known."""
    if usable.mean() < MIN_USABLE_SHARE:
        return tr("Badly exposed: {share:.0%} of it is black, burnt out or blank.", share=1 - usable.mean())
    if object_px and (value := sharpness(picture, object_px)) < MIN_SHARPNESS:
        return tr(
            "Blurred: its sharpness is {sharpness:.2f}, and {min_sharpness} is needed.",
            sharpness=value,
            min_sharpness=MIN_SHARPNESS,
        )
    return None
