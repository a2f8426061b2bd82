"""Running a detector on labelled images, and pairing what it finds with the truth."""

from dataclasses import dataclass

import numpy as np

from ...files import images
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..boxes import Boxes, shared_area
from ..datasets import Sample
from ..fingerprints import fingerprint
from ..model import Detector
from ..sensor import Sensor

LOWEST_SCORE = 0.02
# A box on the image's edge is a sliver if it has less than this share of the usual box's area.
SLIVER_AREA = 0.5
HIT, FALSE, IGNORED = 1, 0, -1


@dataclass(frozen=True)
class Outcome:
    """One image's result. Every box down to LOWEST_SCORE is here, so any threshold can be applied later."""

    sample: Sample
    truth: Boxes
    counted: np.ndarray  # False for slivers, which are neither missed nor found.
    found: Boxes
    verdicts: np.ndarray  # HIT, FALSE or IGNORED for each found box, by the centre rule.
    verdicts_iou: np.ndarray  # The same, asking for half the union to overlap.
    best_scores: np.ndarray  # For each true box, the score of the box that found it, or 0.
    fingerprint: str


def judge(found: Boxes, truth: Boxes, counted: np.ndarray, by_centre: bool) -> tuple[np.ndarray, np.ndarray]:
    """Give each true box to its best-scoring match. Returns the verdicts and each true box's score."""
    shared = shared_area(found.corners[:, None], truth.corners[None])
    iou = shared / (found.sizes.prod(axis=1)[:, None] + truth.sizes.prod(axis=1) - shared)
    inside = (abs(found.centres[:, None] - truth.centres) <= truth.sizes / 2).all(axis=2)
    same_class = found.classes[:, None] == truth.classes
    fits = (inside if by_centre else iou >= 0.5) & same_class & counted
    on_sliver = ((shared > 0) & same_class & ~counted).any(axis=1)
    verdicts, best = np.where(on_sliver, IGNORED, FALSE), np.zeros(len(truth))
    for index in np.argsort(-found.scores, kind="stable"):
        if (free := fits[index] & (best == 0)).any():
            verdicts[index] = HIT
            best[np.argmax(np.where(free, iou[index], -1))] = found.scores[index]
    return verdicts, best


def truth_of(sample: Sample, classes: list[str]) -> tuple[Boxes, np.ndarray]:
    """The sample's boxes of the given classes, and which of its boxes those are."""
    folded = [name.casefold() for name in classes]
    numbers = np.array(
        [folded.index(name.casefold()) if name.casefold() in folded else -1 for name in sample.classes], int
    )
    return Boxes(sample.boxes, np.ones(len(numbers)), numbers)[numbers >= 0], numbers >= 0


def on_edge(boxes: Boxes, size: tuple[int, int]) -> np.ndarray:
    return np.asarray((abs(boxes.corners - (0, 0, *size)) < 2).any(axis=1))


def run_on(sensor: Sensor, detector: Detector, samples: list[Sample], progress: Progress) -> list[Outcome]:
    """Search each labelled image, and pair what is found with its labels."""
    card = detector.card
    truths = [truth_of(sample, card.classes)[0] for sample in samples]

    def areas(index: int) -> np.ndarray:
        return np.asarray(truths[index].sizes.prod(axis=1) * (samples[index].gsd_cm or 1) ** 2)

    whole: dict[tuple[str, int], list[float]] = {}
    for index, (sample, truth) in enumerate(zip(samples, truths, strict=True)):
        inner = ~on_edge(truth, sample.size)
        for kind, area in zip(truth.classes[inner], areas(index)[inner], strict=True):
            whole.setdefault((sample.site, kind), []).append(area)
    usual = {key: np.median(values) for key, values in whole.items()}

    def run(index: int) -> Outcome:
        sample, truth = samples[index], truths[index]
        picture = images.read_rgb(sample.path)
        found = sensor.find(detector, picture, sample, LOWEST_SCORE)
        small = areas(index) < SLIVER_AREA * np.array([usual.get((sample.site, kind), 0) for kind in truth.classes])
        counted = ~(on_edge(truth, sample.size) & small)
        verdicts, best = judge(found, truth, counted, by_centre=True)
        strict = judge(found, truth, counted, by_centre=False)[0]
        return Outcome(sample, truth, counted, found, verdicts, strict, best, fingerprint(picture))

    return list(in_parallel(run, range(len(samples)), progress, "Testing"))
