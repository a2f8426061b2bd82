"""Real seabed for hybrid pictures."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...detection.boxes import Boxes
from ...detection.datasets import label_path
from ...detection.fingerprints import fingerprint
from ...detection.labels import read_boxes
from ...detection.simulation import Rng
from ...errors import InputError
from ...files import images
from ...files.disk import walk
from ...language import tr
from ..levelling import PIXEL_M, SEABED, level
from .tracing import SideView

LOWEST_M = 1.5


@dataclass(frozen=True)
class Ground:
    """One side of a waterfall at the working scale, with slant range growing to the right from the track."""

    grey: np.ndarray
    altitude_m: float
    objects: Boxes
    fingerprint: str


def read_ground(folder: Path, size_px: int) -> list[Ground]:
    """Both sides of each whole swath in the folder that shows its altitude, and holds a square of `size_px`."""
    sides = []
    for path in (path for path in walk(folder) if path.suffix.lower() in images.SUFFIXES):
        picture = images.read_rgb(path)
        levelled = level(picture)
        mark = fingerprint(picture)
        scale = levelled.scale(None)
        grey = images.rescale(levelled.grey, scale)
        half = grey.shape[1] // 2
        if not (levelled.swath and levelled.swath.altitude_px):
            continue
        if min(half, len(grey)) < size_px or np.quantile(grey, 0.7) < SEABED / 2:
            continue
        labels = label_path(path)
        corners = read_boxes(labels, *grey.shape[::-1])[0] if labels else np.empty((0, 4))
        altitude_m = max(levelled.swath.altitude_px * scale * PIXEL_M, LOWEST_M)
        for side, outward in (
            (grey[:, half:], corners - (half, 0, half, 0)),
            (grey[:, :half][:, ::-1], corners[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (half, 0, half, 0)),
        ):
            sides.append(
                Ground(side, altitude_m, Boxes(outward, np.ones(len(corners)), np.zeros(len(corners), int)), mark)
            )
    if not sides:
        raise InputError(
            tr(
                "{folder} holds no waterfall picture of a whole swath, with the water column down its middle, that is "
                "at least {size_px} pixels long.",
                folder=folder,
                size_px=size_px,
            )
        )
    return sides


def pick_patch(ground: list[Ground], size_px: int, rng: Rng) -> tuple[np.ndarray, SideView, np.ndarray]:
    """A square of real seabed, how it was seen, and the boxes of the real objects in it."""
    for _ in range(20):
        side = ground[rng.integers(len(ground))]
        top, left = (int(rng.integers(length - size_px + 1)) for length in side.grey.shape)
        patch = side.grey[top : top + size_px, left : left + size_px]
        if np.median(patch) > SEABED / 2:
            break
    view = SideView(side.altitude_m, left * PIXEL_M, PIXEL_M, PIXEL_M, (size_px, size_px), slant=True)
    return patch, view, side.objects.moved(shift=(-left, -top)).clipped(size_px, size_px).corners
