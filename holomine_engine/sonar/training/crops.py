"""Training batches for sonar, where the scale is fixed and objects are of any size."""

import math
from itertools import product

import cv2
import numpy as np

from ...detection.boxes import Boxes
from ...detection.datasets import Sample
from ...detection.evaluation.matching import truth_of
from ...detection.fingerprints import fingerprint
from ...detection.search import spans
from ...detection.training.crops import CHIP_PX, Chip, Crops, visible
from ...files import images
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..levelling import PIXEL_M, SEABED, Levelled, as_rgb, level
from ..search import PYRAMID_STEP

CELL_PX = 32
SHRUNK_SHARE = 0.08  # Of the crops, which show the seabed as the search's coarser levels do.
TURNED_SHARE = 0.25  # In a waterfall shadows run along the rows. In a mosaic they run any way.
SMALLEST_PX = 7


def make_sonar_chips(samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
    """Each sample's fingerprint and chips."""

    def cut(sample: Sample) -> tuple[str, list[Chip]]:
        decoded = images.read_rgb(sample.path)
        levelled = Levelled(decoded[..., 0].copy(), None) if sample.simulated else level(decoded)
        # Coarse renders hold wrecks, which the search finds in its coarser levels.
        coarse = sample.simulated and (sample.gsd_cm or 0) > 200 * PIXEL_M
        scale = 1.0 if coarse else levelled.scale(sample.gsd_cm)
        picture, truth = images.rescale(levelled.grey, scale), truth_of(sample, classes)[0]
        chips = []
        for (top, bottom), (left, right) in product(
            *(spans(side, CHIP_PX + CHIP_PX // 8, CHIP_PX // 4) for side in picture.shape)
        ):
            placed = truth.moved(scale, (-left, -top))
            jpeg = images.to_jpeg(as_rgb(picture[top:bottom, left:right]), 95)
            chips.append(Chip(jpeg, visible(placed, right - left, bottom - top), placed.corners, 0, sample.simulated))
        return fingerprint(decoded), chips

    return list(in_parallel(cut, samples, progress, "Reading images"))


def _grey(chip: Chip) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(chip.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))


def _clutter(chip: Chip) -> np.ndarray:
    """For each cell of the chip, how much its most striking blob stands out."""
    small = np.sqrt(images.rescale(_grey(chip), 0.25).astype(np.float32))
    blobs = abs(cv2.blur(small, (2, 2)) - cv2.blur(small, (2, 14)))
    side = CELL_PX // 4
    return np.asarray(cv2.dilate(blobs, np.ones((side, side)), anchor=(0, 0))[::side, ::side] ** 3 + 0.05)


class SonarCrops(Crops):
    """Half the crops are placed on an object. Most seabed is bland, so the rest favour clutter."""

    def __init__(self, chips: list[Chip], crop_px: int, batch: int) -> None:
        super().__init__(chips, crop_px, batch)
        self._clutter = [_clutter(chip) for chip in chips]
        self._objects = _mixed(chips, np.array([len(chip.boxes) for chip in chips], float), 0.45)
        self._seabed = _mixed(chips, np.array([cells.sum() ** 0.7 for cells in self._clutter]), 0.7)

    def _draw(self, rng: np.random.Generator) -> list[tuple[np.ndarray, Boxes]]:
        crops = []
        for number in range(self._batch):
            index = int(np.searchsorted((self._seabed if number % 2 else self._objects)[:-1], rng.random()))
            chip, cells = self._chips[index], self._clutter[index]
            if number % 2:
                cell = np.searchsorted(np.cumsum(cells)[:-1], rng.random() * cells.sum())
                spot = (np.array(np.unravel_index(cell, cells.shape)[::-1]) + 0.5) * CELL_PX
                crops.append(self._around(chip, spot, 0, rng))
            else:
                which = rng.integers(len(chip.boxes))
                crops.append(self._around(chip, chip.boxes.centres[which], chip.boxes.sizes[which].max(), rng))
        return crops

    def _around(
        self, chip: Chip, spot: np.ndarray, length: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, Boxes]:
        picture, size = _grey(chip), self._crop_px
        scale = math.exp(rng.normal(0, 0.18))
        if length * scale > size or (not length and rng.random() < 2 * SHRUNK_SHARE):
            scale /= PYRAMID_STEP
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < TURNED_SHARE else 0.0
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        # Speed stretches a waterfall along the track, and crabbing shears it.
        stretch = np.array([[1, rng.normal(0, 0.04)], [0, math.exp(rng.normal(0, 0.18))]]) * rng.choice([-1, 1], 2)
        linear = scale * turn @ stretch
        extent, reach = np.array(picture.shape[::-1]), size / 2 / scale
        margin = np.minimum(reach * (1 if rng.random() < 0.85 else 0.6), extent / 2)
        centre = (spot + rng.uniform(-0.65, 0.65, 2) * reach).clip(margin, extent - margin)
        crop, boxes = self._warped(
            picture, chip.boxes, linear, centre, int(rng.choice([0, SEABED, images.GREY])), scale
        )
        return as_rgb(another_sonar(crop, rng)), boxes[boxes.sizes.max(axis=1) >= SMALLEST_PX]


def _mixed(chips: list[Chip], weights: np.ndarray, real_share: float) -> np.ndarray:
    """Cumulative chances of drawing each chip, with this share for the real ones if there are both sorts."""
    simulated = np.array([chip.simulated for chip in chips])
    for group, share in ((simulated, 1 - real_share), (~simulated, real_share)):
        weights[group] *= share / max(weights[group].sum(), 1e-9)
    return np.asarray(np.cumsum(weights / weights.sum()))


def another_sonar(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another gain, dynamic range, resolution and noise."""
    size = len(crop)
    curve = (np.arange(256, dtype=np.float32) / SEABED) ** math.exp(rng.normal(-0.05, 0.22))
    floor = rng.uniform(0, 0.35) * (rng.random() < 0.3)
    values: np.ndarray = cv2.LUT(crop, (SEABED * (floor + (1 - floor) * curve)).astype(np.float32))
    gain = np.exp(rng.normal(0, 0.18) + rng.normal(0, 0.12, (3, 3))).astype(np.float32)
    values *= cv2.resize(gain, (size, size))
    if rng.random() < 0.25:
        grains = (size / rng.uniform(1, 2.5, 2)).astype(int)
        values *= 1 + rng.uniform(0.05, 0.3) * cv2.resize(rng.standard_normal(grains, np.float32), (size, size))
    if rng.random() < 0.3:
        coarse = (size / rng.uniform(1.2, 2.8) * np.exp(rng.normal(0, 0.1, 2))).astype(int).tolist()
        way = cv2.INTER_AREA if rng.random() < 0.5 else cv2.INTER_LINEAR
        values = cv2.resize(cv2.resize(values, coarse, interpolation=way), (size, size))
    return np.asarray(values.clip(0, 255 if rng.random() < 0.7 else rng.uniform(170, 255)).astype(np.uint8))
