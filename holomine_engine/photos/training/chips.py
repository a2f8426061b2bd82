"""Cutting labelled photos into chips, and deciding how often each is drawn."""

from collections import Counter

import numpy as np

from ...detection.datasets import Sample
from ...detection.evaluation.matching import on_edge, truth_of
from ...detection.fingerprints import fingerprint
from ...detection.search import tiles
from ...detection.training.chips import MIN_VISIBLE, Chip, visible
from ...files import images
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel

CHIP_PX = 384
OVERLAP_PX = 128
FINEST_OBJECT_PX = 60  # No network sees an object larger, so finer photos are shrunk.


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
        scale = min(1.0, FINEST_OBJECT_PX / length)
        decoded = images.read_rgb(sample.path, scale)
        picture = images.rescale(decoded, scale * sample.size[0] / decoded.shape[1])
        truth, wanted = truth_of(sample, classes)
        showing = 1 - np.array(sample.cover or np.zeros(len(wanted)))[wanted] >= MIN_VISIBLE
        chips = []
        for left, top, right, bottom in tiles((picture.shape[1], picture.shape[0]), (CHIP_PX, CHIP_PX), OVERLAP_PX):
            placed = truth.moved(scale, (-left, -top))
            jpeg = images.to_jpeg(picture[top:bottom, left:right], 94)
            boxes = visible(placed[showing], right - left, bottom - top)
            chips.append(Chip(jpeg, boxes, placed.corners, length * scale, sample.simulated, sample.site))
        return fingerprint(decoded), chips

    work = list(zip(samples, object_lengths(samples, classes), strict=True))
    return list(in_parallel(cut, work, progress, tr("Reading images")))


def site_weights(chips: list[Chip]) -> np.ndarray:
    """A weight for each chip, (n,). Sites differ a hundredfold in size, and a large one must not crowd out the rest."""
    sizes = Counter(chip.site for chip in chips)
    return np.array([1 if chip.simulated else sizes[chip.site] ** -0.5 for chip in chips], float)


class Lottery:
    """Draws the numbers of items, so that each group of them gets its share."""

    def __init__(self, weights: np.ndarray, shares: list[tuple[np.ndarray, float]]) -> None:
        """A group is a mask (n,), within which items are drawn by `weights`. Empty groups give up their share."""
        chances = np.sum([share * weights * group / max(weights[group].sum(), 1e-9) for group, share in shares], axis=0)
        self._limits = np.cumsum(chances / chances.sum())[:-1]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """That many numbers, which may repeat."""
        return np.searchsorted(self._limits, rng.random(count), side="right")
