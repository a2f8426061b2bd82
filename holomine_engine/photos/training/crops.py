"""Training batches: small crops in which the object has the size at which it will be searched for."""

import math
from itertools import product

import cv2
import numpy as np

from ...detection.boxes import Boxes
from ...detection.datasets import Sample
from ...detection.evaluation.matching import on_edge, truth_of
from ...detection.fingerprints import fingerprint
from ...detection.model import PADDING
from ...detection.search import spans
from ...detection.training.crops import CHIP_PX, MIN_VISIBLE, Chip, Crops, visible
from ...files import images
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel

OBJECT_PX = 24
SIZE_RANGE = (0.55, 1.9)  # Times OBJECT_PX.
# Shares of the crops, when there are renders too. With more, a few real objects are learnt by heart.
REAL_OBJECTS_SHARE = 0.08
REAL_GROUND_SHARE = 0.14
LARGER_CLASS = 1.6  # Times the length of the smallest.


def object_lengths(samples: list[Sample], classes: list[str]) -> list[float]:
    """For each image, how many pixels long an object of the smallest class is, or would be, in it."""
    truths = [truth_of(sample, classes)[0] for sample in samples]
    whole = [truth[~on_edge(truth, sample.size)] for truth, sample in zip(truths, samples, strict=True)]
    whole = whole if any(map(len, whole)) else truths
    lengths = np.concatenate([boxes.sizes.max(axis=1) for boxes in whole])
    kinds = np.concatenate([boxes.classes for boxes in whole])
    typical = min(float(np.median(lengths[kinds == kind])) for kind in np.unique(kinds))
    relative = np.array(
        [np.median(lengths[kinds == kind]) / typical if kind in kinds else 1 for kind in range(len(classes))]
    )
    own = [
        float(np.median(boxes.sizes.max(axis=1) / relative[boxes.classes])) if len(boxes) else None for boxes in whole
    ]
    by_site: dict[str, list[float]] = {}
    for sample, length in zip(samples, own, strict=True):
        by_site.setdefault(sample.site, []).extend([length] if length else [])
    usual = {site: float(np.median(values or [typical])) for site, values in by_site.items()}
    return [max(length or usual[sample.site], 4) for sample, length in zip(samples, own, strict=True)]


def make_chips(samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
    """Each sample's fingerprint and chips."""

    def cut(item: tuple[Sample, float]) -> tuple[str, list[Chip]]:
        sample, length = item
        scale = min(1.0, 1.1 * SIZE_RANGE[1] * OBJECT_PX / length)
        decoded = images.read_rgb(sample.path, scale)
        picture = images.rescale(decoded, scale * sample.size[0] / decoded.shape[1])
        truth, wanted = truth_of(sample, classes)
        showing = 1 - np.array(sample.cover or np.zeros(len(wanted)))[wanted] >= MIN_VISIBLE
        chips = []
        for (top, bottom), (left, right) in product(
            *(spans(side, CHIP_PX, CHIP_PX // 4) for side in picture.shape[:2])
        ):
            placed = truth.moved(scale, (-left, -top))
            jpeg = images.to_jpeg(picture[top:bottom, left:right], 94)
            boxes = visible(placed[showing], right - left, bottom - top)
            chips.append(Chip(jpeg, boxes, placed.corners, length * scale, sample.simulated))
        return fingerprint(decoded), chips

    work = list(zip(samples, object_lengths(samples, classes), strict=True))
    return list(in_parallel(cut, work, progress, tr("Reading images")))


class PhotoCrops(Crops):
    """Draws batches. Chips with objects and chips without are drawn about equally often."""

    def __init__(self, chips: list[Chip], crop_px: int, batch: int) -> None:
        super().__init__(chips, crop_px, batch)
        simulated = np.array([chip.simulated for chip in chips])
        occupied = np.array([len(chip.boxes) > 0 for chip in chips])
        weights = np.zeros(len(chips))
        for group, share in (
            (simulated, 1 - REAL_OBJECTS_SHARE - REAL_GROUND_SHARE),
            (~simulated & occupied, REAL_OBJECTS_SHARE),
            (~simulated & ~occupied, REAL_GROUND_SHARE),
        ):
            weights[group] = share / max(group.sum(), 1)
        self._cumulative = np.cumsum(weights / weights.sum())

    def _draw(self, rng: np.random.Generator) -> list[tuple[np.ndarray, Boxes]]:
        chosen = np.searchsorted(self._cumulative[:-1], rng.random(self._batch))
        return [self._crop(self._chips[index], rng) for index in chosen]

    def _crop(self, chip: Chip, rng: np.random.Generator) -> tuple[np.ndarray, Boxes]:
        picture = images.from_jpeg(chip.jpeg)
        size = self._crop_px
        extent = np.array(picture.shape[1::-1])
        subject = rng.integers(len(chip.boxes)) if len(chip.boxes) and rng.random() < 0.6 else None
        own_px = 0 if subject is None else chip.boxes.sizes[subject].max()
        # A larger class is searched for in a coarser copy, where it is as long as the smallest is in the finest.
        length_px = own_px if own_px > LARGER_CLASS * chip.object_px else chip.object_px
        scale = OBJECT_PX * math.exp(rng.uniform(*np.log(SIZE_RANGE))) / length_px
        # Renders come at every angle already, and turning a box loosens it.
        angle = rng.integers(4) * np.pi / 2 + (0 if chip.simulated else rng.normal(0, 0.2))
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        linear = scale * turn * np.exp(rng.normal(0, 0.06, 2)) * (1, rng.choice([-1, 1]))
        reach = size / 2 / scale
        centre = rng.uniform(0, 1, 2) * extent
        if subject is not None:
            centre = chip.boxes.centres[subject] + rng.uniform(-0.8, 0.8, 2) * reach
        margin = np.minimum(reach * (1 if rng.random() < 0.9 else 0.5), extent / 2)
        crop, boxes = self._warped(picture, chip.boxes, linear, centre.clip(margin, extent - margin), PADDING[0], scale)
        return recolour(crop, rng, 0.5 if chip.simulated else 1.0), boxes


def recolour(crop: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Another hue, saturation, exposure and sharpness, so that shape is learnt and not one site's colours."""
    hue = rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 * strength else rng.normal(0, 0.2 * strength)
    grey = np.full((3, 3), 1 / 3)
    turn = cv2.Rodrigues(np.full(3, hue / math.sqrt(3)))[0]
    mix = (grey + math.exp(rng.normal(0, 0.4 * strength)) * (turn - grey)) * math.exp(rng.normal(0, 0.25 * strength))
    crop = cv2.transform(crop, np.c_[mix, np.full(3, rng.normal(0, 12 * strength))])
    curve = (np.arange(256) / 255) ** math.exp(rng.normal(0, 0.3 * strength)) * 255
    crop = cv2.LUT(crop, curve.round().astype(np.uint8))
    return cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.4, 0.9)) if rng.random() < 0.15 * strength else crop
