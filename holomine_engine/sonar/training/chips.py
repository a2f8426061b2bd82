"""Training images cut into chips, in which range grows to the right wherever its direction is known."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.boxes import Boxes
from ...detection.datasets import Sample
from ...detection.evaluation.matching import truth_of
from ...detection.fingerprints import fingerprint
from ...detection.search import tiles
from ...detection.training.chips import CHIP_PX, Chip, visible
from ...files import images
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..levelling import PIXEL_M, as_rgb, level_sample
from ..search import sides
from ..swath import Swath

# Objects an image. Where a site has more, whoever labelled it has probably passed over some.
LITTERED = 2
SMALLEST_PX = 7


@dataclass(frozen=True, kw_only=True)
class SonarChip(Chip):
    """A levelled chip."""

    swath: Swath | None  # None: the direction of range is not known.
    shrunk: float  # How many times coarser than the working scale it is.
    littered: bool  # What has no label in it is unknown, and not seabed.

    def grey(self) -> np.ndarray:
        """Its pixels (rows, columns)."""
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))


def make_chips(samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
    """Each sample's fingerprint and chips."""
    counts = defaultdict(list)
    for sample in samples:
        counts[sample.site].append(len(sample.boxes))
    littered = {site: bool(np.mean(own) > LITTERED) for site, own in counts.items()}
    return list(
        in_parallel(
            lambda sample: _cut(sample, classes, littered[sample.site]), samples, progress, tr("Reading images")
        )
    )


def _cut(sample: Sample, classes: list[str], littered: bool) -> tuple[str, list[Chip]]:
    decoded = images.read_rgb(sample.path)
    levelled, swath = level_sample(decoded, sample)
    # Coarse renders hold wrecks, which the search finds in its coarser levels.
    coarseness = (sample.gsd_cm or 0) / (100 * PIXEL_M)
    shrunk = coarseness if sample.simulated and coarseness > 2 else 1.0
    scale = levelled.scale(sample.gsd_cm) if shrunk == 1 else 1.0
    truth = truth_of(sample, classes)[0].moved(scale)
    chips: list[Chip] = []
    for side in sides(images.rescale(levelled.grey, scale), swath and swath.moved(scale)):
        for left, top, right, bottom in tiles(side.size, (CHIP_PX + CHIP_PX // 8,) * 2, CHIP_PX // 4):
            placed = side.into(truth).moved(shift=(-left, -top))
            chips.append(
                SonarChip(
                    jpeg=images.to_jpeg(as_rgb(side.grey[top:bottom, left:right]), 95),
                    boxes=visible(placed, right - left, bottom - top),
                    all_boxes=placed.corners,
                    object_px=0,
                    simulated=sample.simulated,
                    swath=side.swath and side.swath.moved(left_px=left),
                    shrunk=shrunk,
                    littered=littered and not sample.simulated,
                )
            )
    return fingerprint(decoded), chips


def shared_out(weights: np.ndarray, groups: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """Cumulative chances of drawing each item, such that each group (a mask) has its share. Empty groups get none."""
    chances = np.zeros(len(weights))
    for members, share in groups:
        chances[members] = weights[members] * share / max(weights[members].sum(), 1e-9)
    return np.asarray(np.cumsum(chances / chances.sum()))


def drawn(cumulative: np.ndarray, rng: np.random.Generator) -> int:
    """The index of one item, by cumulative chances."""
    return int(np.searchsorted(cumulative[:-1], rng.random(), side="right"))


def whole_boxes(chip: Chip) -> Boxes:
    """The chip's objects that are large enough to learn from."""
    return chip.boxes[chip.boxes.sizes.max(axis=1) >= SMALLEST_PX]
