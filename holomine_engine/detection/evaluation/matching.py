"""Running a detector on labelled images, and pairing what it finds with the truth."""

from dataclasses import dataclass

import numpy as np

from ...files import images
from ...language import tr
from ...survey.classes import class_key
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..boxes import Boxes, shared_area
from ..datasets import Sample
from ..fingerprints import fingerprint
from ..model import Detector
from ..sensor import Sensor
from ..site import learn_site, score_to_keep

LOWEST_SCORE = 0.02
# A box on the image's edge is a sliver if it has less than this share of the usual box's area.
SLIVER_AREA = 0.5
HIT = 1
FALSE = 0
IGNORED = -1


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
    """Give each true box to its best-scoring match. Returns the verdicts and each true box's score.

    By the centre rule an object is found whatever it is called. The overlap rule also asks for the right class.
    """
    shared = shared_area(found.corners[:, None], truth.corners[None])
    iou = shared / (found.sizes.prod(axis=1)[:, None] + truth.sizes.prod(axis=1) - shared)
    inside = (abs(found.centres[:, None] - truth.centres) <= truth.sizes / 2).all(axis=2)
    same_class = found.classes[:, None] == truth.classes
    fits = (inside if by_centre else (iou >= 0.5) & same_class) & counted
    on_sliver = ((shared > 0) & ~counted).any(axis=1)
    verdicts = np.where(on_sliver, IGNORED, FALSE)
    best = np.zeros(len(truth))
    for index in np.argsort(-found.scores, kind="stable"):
        if (free := fits[index] & (best == 0)).any():
            verdicts[index] = HIT
            best[np.argmax(np.where(free, iou[index], -1))] = found.scores[index]
    return verdicts, best


def truth_of(sample: Sample, classes: list[str]) -> tuple[Boxes, np.ndarray]:
    """The sample's boxes of the given classes, and which of its boxes those are."""
    keys = list(map(class_key, classes))
    numbers = np.array([keys.index(key) if key in keys else -1 for key in map(class_key, sample.classes)], int)
    return Boxes(sample.boxes, np.ones(len(numbers)), numbers)[numbers >= 0], numbers >= 0


def on_edge(boxes: Boxes, size: tuple[int, int]) -> np.ndarray:
    """Which boxes touch the edge of a picture of this width and height."""
    return np.asarray((abs(boxes.corners - (0, 0, *size)) < 2).any(axis=1))


def run_on(sensor: Sensor, detector: Detector, samples: list[Sample], progress: Progress) -> list[Outcome]:
    """Search each labelled image, learn from each site as a flight would, and pair what is found with the labels."""
    card = detector.card

    def search(sample: Sample) -> tuple[Boxes, str]:
        picture = images.read_rgb(sample.path)
        return sensor.find(detector, picture, sample, score_to_keep(card, LOWEST_SCORE)), fingerprint(picture)

    searched = list(in_parallel(search, samples, progress, tr("Testing")))
    outcomes = {}
    for site in dict.fromkeys(sample.site for sample in samples):
        members = [index for index, sample in enumerate(samples) if sample.site == site]
        truths = [truth_of(samples[index], card.classes)[0] for index in members]
        counted = _counted([samples[index] for index in members], truths)
        learnt = learn_site(card, [searched[index][0] for index in members])
        for index, truth, whole, boxes in zip(members, truths, counted, learnt, strict=True):
            found = boxes[boxes.scores >= LOWEST_SCORE]
            verdicts, best = judge(found, truth, whole, by_centre=True)
            strict = judge(found, truth, whole, by_centre=False)[0]
            outcomes[index] = Outcome(samples[index], truth, whole, found, verdicts, strict, best, searched[index][1])
    return [outcomes[index] for index in range(len(samples))]


def _counted(samples: list[Sample], truths: list[Boxes]) -> list[np.ndarray]:
    """For each image of one site, which of its true boxes are not slivers."""
    pairs = list(zip(samples, truths, strict=True))
    areas = np.concatenate([truth.sizes.prod(axis=1) * (sample.gsd_cm or 1) ** 2 for sample, truth in pairs])
    at_edge = np.concatenate([on_edge(truth, sample.size) for sample, truth in pairs])
    kinds = np.concatenate([truth.classes for truth in truths])
    sliver = np.zeros(len(areas), bool)
    for kind in np.unique(kinds[~at_edge]):
        usual = np.median(areas[(kinds == kind) & ~at_edge])
        sliver |= (kinds == kind) & at_edge & (areas < SLIVER_AREA * usual)
    return np.split(~sliver, np.cumsum([len(truth) for truth in truths])[:-1])
