"""The scout's batches. The scale is fixed, and objects are of any size."""

import math

import cv2
import numpy as np

from ...detection.boxes import Boxes
from ...detection.training.chips import visible
from ...files import images
from ..levelling import SEABED, as_rgb
from ..search import PYRAMID_STEP
from .chips import SMALLEST_PX, SonarChip, drawn, shared_out

CELL_PX = 32
SEABED_EVERY = 3  # One crop in this many is placed on seabed, and the rest on objects.
SHRUNK_SHARE = 0.16  # Of the crops of seabed, which show it as the search's coarser levels do.
TURNED_SHARE = 0.35  # In a waterfall range grows to the right. In a mosaic or a cut it may grow any way.
# The shares of real images, where there are renders too.
REAL_OBJECTS = 0.35
REAL_SEABED = 0.7


def turn(angle: float) -> np.ndarray:
    """The matrix (2, 2) of a rotation by this many radians."""
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def unsteady_track(rng: np.random.Generator) -> np.ndarray:
    """A linear map (2, 2). Speed stretches a waterfall along the track, crabbing shears it, and it may run backward."""
    return np.array([[1, rng.normal(0, 0.04)], [0, math.exp(rng.normal(0, 0.18)) * rng.choice([-1, 1])]])


def _clutter(chip: SonarChip) -> np.ndarray:
    """For each cell of the chip, how much its most striking blob stands out."""
    small = np.sqrt(images.rescale(chip.grey(), 0.25).astype(np.float32))
    blobs = abs(cv2.blur(small, (2, 2)) - cv2.blur(small, (2, 14)))
    side = CELL_PX // 4
    return np.asarray(cv2.dilate(blobs, np.ones((side, side)), anchor=(0, 0))[::side, ::side] ** 3 + 0.05)


class SonarCrops:
    """Most crops are placed on an object. Most seabed is bland, so the rest favour clutter."""

    def __init__(self, chips: list[SonarChip], crop_px: int, batch: int) -> None:
        self._crop_px = crop_px
        self._batch = batch
        self._chips = chips
        self._clutter = [_clutter(chip) for chip in chips]
        real = np.array([not chip.simulated for chip in chips])
        objects = np.array([len(chip.boxes) for chip in chips], float)
        self._objects = shared_out(objects, [(real, REAL_OBJECTS), (~real, 1 - REAL_OBJECTS)])
        # The clutter of a littered site is often an object with no label.
        unknown = np.array([chip.littered for chip in chips])
        clutter = np.array([cells.sum() ** 0.7 for cells in self._clutter]) * np.where(unknown, 1e-6, 1)
        self._seabed = shared_out(clutter, [(real, REAL_SEABED), (~real, 1 - REAL_SEABED)])

    def batch(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Pictures and labels as Ultralytics' loss takes them."""
        crops = [
            self._on_object(rng) if (number + 1) % SEABED_EVERY else self._on_seabed(rng)
            for number in range(self._batch)
        ]
        return {
            "img": np.stack([picture for picture, _ in crops]),
            "batch_idx": np.repeat(np.arange(self._batch), [len(boxes) for _, boxes in crops]),
            "cls": np.concatenate([boxes.classes for _, boxes in crops]),
            "bboxes": np.concatenate([np.c_[boxes.centres, boxes.sizes] for _, boxes in crops]) / self._crop_px,
        }

    def _on_object(self, rng: np.random.Generator) -> tuple[np.ndarray, Boxes]:
        chip = self._chips[drawn(self._objects, rng)]
        which = rng.integers(len(chip.boxes))
        return self._around(chip, chip.boxes.centres[which], chip.boxes.sizes[which].max() > self._crop_px, rng)

    def _on_seabed(self, rng: np.random.Generator) -> tuple[np.ndarray, Boxes]:
        index = drawn(self._seabed, rng)
        cells = self._clutter[index]
        cell = np.unravel_index(drawn(np.cumsum(cells) / cells.sum(), rng), cells.shape)
        spot = (np.array(cell[::-1]) + 0.5) * CELL_PX
        return self._around(self._chips[index], spot, rng.random() < SHRUNK_SHARE, rng)

    def _around(
        self, chip: SonarChip, spot: np.ndarray, shrunk: bool, rng: np.random.Generator
    ) -> tuple[np.ndarray, Boxes]:
        picture = chip.grey()
        scale = math.exp(rng.normal(0, 0.18)) / (PYRAMID_STEP if shrunk else 1)
        # The search does not turn its coarser levels, as a wreck may lie on both sides of the track.
        any_way = chip.shrunk > 1 or rng.random() < TURNED_SHARE
        angle = rng.choice([np.pi * rng.integers(2), rng.uniform(0, 2 * np.pi)]) if any_way else 0.0
        linear = scale * turn(angle) @ unsteady_track(rng)
        extent = np.array(picture.shape[::-1])
        reach = self._crop_px / 2 / scale
        margin = np.minimum(reach * (1 if rng.random() < 0.85 else 0.6), extent / 2)
        centre = (spot + rng.uniform(-0.6, 0.6, 2) * reach).clip(margin, extent - margin)
        padding = int(rng.choice([0, SEABED, images.GREY]))
        crop, boxes = self._warped(picture, chip.boxes, linear, centre, padding, scale)
        return as_rgb(another_sonar(crop, rng, chip.shrunk > 1)), boxes[boxes.sizes.max(axis=1) >= SMALLEST_PX]

    def _warped(
        self, picture: np.ndarray, boxes: Boxes, linear: np.ndarray, centre: np.ndarray, padding: int, scale: float
    ) -> tuple[np.ndarray, Boxes]:
        """The crop about `centre` and its boxes, under a linear map that enlarges by about `scale`."""
        size = self._crop_px
        shift = size / 2 - linear @ centre
        source = 0.5 if scale < 0.5 else 1.0
        placing = np.c_[linear / source, shift + linear.sum(axis=1) / source / 2 - 0.5]
        crop = cv2.warpAffine(images.rescale(picture, source), placing, (size, size), borderValue=(padding,) * 3)
        # A turned box is sized as the ellipse inside it would be.
        centres = boxes.centres @ linear.T + shift
        halves = np.sqrt(boxes.sizes**2 @ (linear**2).T) / 2
        return crop, visible(Boxes(np.c_[centres - halves, centres + halves], boxes.scores, boxes.classes), size, size)


def another_sonar(crop: np.ndarray, rng: np.random.Generator, harsh: bool = False) -> np.ndarray:
    """A grey crop with another gain, dynamic range, resolution and noise. Real wrecks are `harsh` beside renders."""
    size = np.array(crop.shape[::-1])
    contrast = rng.normal(0.1, 0.35) if harsh else rng.normal(-0.05, 0.22)
    curve = (np.arange(256, dtype=np.float32) / SEABED) ** math.exp(contrast)
    floor = rng.uniform(0, 0.35) * (rng.random() < 0.3)
    values: np.ndarray = cv2.LUT(crop, (SEABED * (floor + (1 - floor) * curve)).astype(np.float32))
    gain = np.exp(rng.normal(0, 0.18) + rng.normal(0, 0.12, (3, 3))).astype(np.float32)
    values *= cv2.resize(gain, size.tolist())
    if harsh and rng.random() < 0.6:
        # What echoes strongly on a real wreck is broken up into fine detail.
        detail = cv2.resize(rng.standard_normal((size / rng.uniform(1, 3)).astype(int), np.float32), size.tolist())
        standing_out = cv2.blur((abs(values / SEABED - 1) - 0.25).clip(0, 0.6), (3, 3))
        values *= np.exp(rng.uniform(0.3, 1.2) * standing_out * detail)
    if rng.random() < 0.25:
        grains = (size / rng.uniform(1, 2.5, 2)).astype(int)
        values *= 1 + rng.uniform(0.05, 0.3) * cv2.resize(rng.standard_normal(grains, np.float32), size.tolist())
    if not harsh and rng.random() < 0.3:
        coarse = (size / rng.uniform(1.2, 2.8) * np.exp(rng.normal(0, 0.1, 2))).astype(int).tolist()
        way = cv2.INTER_AREA if rng.random() < 0.5 else cv2.INTER_LINEAR
        values = cv2.resize(cv2.resize(values, coarse, interpolation=way), size.tolist())
    return np.asarray(values.clip(0, 255 if rng.random() < 0.7 else rng.uniform(170, 255)).astype(np.uint8))
