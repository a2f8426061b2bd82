"""The judge's batches: objects, their mirror images, and what the scout takes for objects."""

import math
from dataclasses import dataclass

import numpy as np

from ...detection.boxes import Boxes, shared_area
from ...detection.model import Detector
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..measure import direction_of_range
from ..search import Scene, proposals
from ..views import fitting, shrink_of, warped, with_geometry
from .chips import SonarChip, drawn, shared_out, whole_boxes
from .crops import another_sonar, turn, unsteady_track

BATCH = 32
MISTAKE = -1
MISTAKE_SCORE = 0.05
HARDNESS = 1.2  # A mistake is drawn in proportion to this power of the scout's score.
MIRRORED_SHARE = 0.12  # Of the small objects. With its shadow on the sonar's side, an object is a hollow.
ASKEW_SHARE = 0.15  # In a mosaic, the direction of range is known only to 45 degrees.
BLIND_SHARE = 0.25  # Of the views, which are not told the grazing angle.
CERTAIN = 0.98  # The target for an object, which keeps scores from running to 0 and 1.


@dataclass(frozen=True)
class Case:
    """One box that the judge learns from."""

    chip: SonarChip
    corners: np.ndarray
    kind: int  # Its class, or MISTAKE.
    weight: float  # How often it is drawn, beside others of its sort.


def find_cases(scout: Detector, chips: list[SonarChip], progress: Progress) -> list[Case]:
    """The chips' objects, as labelled and as the scout boxes them, and the scout's mistakes."""
    found = in_parallel(lambda chip: _cases_in(scout, chip), chips, progress, tr("Finding look-alikes"))
    return [case for cases in found for case in cases]


def _cases_in(scout: Detector, chip: SonarChip) -> list[Case]:
    grey = chip.grey()
    truth = whole_boxes(chip)
    cases = [Case(chip, corners, kind, 1) for corners, kind in zip(truth.corners, truth.classes, strict=True)]
    found = proposals(scout, Scene(grey, chip.swath), MISTAKE_SCORE)
    for corners, score in zip(found.corners, found.scores, strict=True):
        area = np.prod(corners[2:] - corners[:2])
        shared = shared_area(corners, truth.corners)
        union = area + truth.sizes.prod(axis=1) - shared
        if (shared > 0.35 * union).any():
            cases.append(Case(chip, corners, truth.classes[np.argmax(shared / union)], 1))
        elif shared_area(corners, chip.all_boxes).sum() < 0.2 * area:  # A part of an object is neither.
            cases.append(Case(chip, corners, MISTAKE, score**HARDNESS))
    # One spot at random, so that there is always plain seabed to learn from.
    rng = np.random.default_rng(len(chip.jpeg))
    middle = rng.random(2) * grey.shape[::-1]
    half = rng.uniform(10, 40, 2) * rng.choice([1, 3])
    spot = Boxes(np.r_[middle - half, middle + half][None], np.ones(1), np.zeros(1, int))
    if not shared_area(spot.corners, chip.all_boxes).any():
        cases.append(Case(chip, spot.corners[0], MISTAKE, MISTAKE_SCORE**HARDNESS))
    return cases


class Cases:
    """Draws batches. The more the scout was fooled, the more often a mistake is drawn."""

    def __init__(self, cases: list[Case], class_count: int) -> None:
        self._cases = cases
        self._class_count = class_count
        objects = np.array([case.kind != MISTAKE for case in cases])
        real = np.array([not case.chip.simulated for case in cases])
        large = np.array([case.chip.shrunk > 1 for case in cases])
        small_renders = ~real & ~large
        # Real objects are few and soon learnt by heart; real look-alikes are many, and what renders lack most.
        groups = [
            (objects & real, 0.18),
            (objects & small_renders, 0.2),
            (objects & large, 0.1),
            (~objects & real, 0.32),
            (~objects & small_renders, 0.15),
            (~objects & large, 0.05),
        ]
        self._cumulative = shared_out(np.array([case.weight for case in cases]), groups)

    def batch(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Views, each class's target, and whether each view may hold an object that nobody labelled."""
        cases = [self._cases[drawn(self._cumulative, rng)] for _ in range(BATCH)]
        kinds = np.array([case.kind for case in cases])
        sure_of_range = np.array([case.chip.swath is not None and case.chip.shrunk == 1 for case in cases])
        mirrored = (kinds != MISTAKE) & sure_of_range & (rng.random(BATCH) < MIRRORED_SHARE)
        truth = (kinds[:, None] == np.arange(self._class_count)) & ~mirrored[:, None]
        return {
            "img": np.stack([_view(case, backward, rng) for case, backward in zip(cases, mirrored, strict=True)]),
            "truth": np.where(truth, CERTAIN, (1 - CERTAIN) / 4),
            "unknown": (kinds == MISTAKE) & [case.chip.littered for case in cases],
        }


def _view(case: Case, backward: bool, rng: np.random.Generator) -> np.ndarray:
    """The case as loosely centred and sized as the scout's boxes are, and as another sonar might show it."""
    chip = case.chip
    grey = chip.grey()
    size = case.corners[2:] - case.corners[:2]
    centre = case.corners[:2] + size / 2 + rng.normal(0, 0.07, 2) * size
    away = np.array([1.0, 0.0]) if chip.swath else direction_of_range(grey, case.corners)
    if away is None:
        away = turn(np.pi * rng.integers(2))[0]
    askew = rng.uniform(-np.pi / 4, np.pi / 4) if rng.random() < ASKEW_SHARE * (1 + (chip.shrunk > 1)) else 0
    away = turn(askew + np.pi * backward) @ away
    # The picture's scale is not known well, and neither is the box's.
    scale = math.exp(rng.normal(0, 0.18))
    linear = unsteady_track(rng) @ fitting(scale * size * np.exp(rng.normal(0, 0.1, 2)), away) * scale
    view = another_sonar(warped(grey, centre, linear), rng, chip.shrunk > 1)
    steepness = chip.swath.steepness(centre[0]) if chip.swath and not askew and rng.random() > BLIND_SHARE else None
    shrink = shrink_of(linear) * chip.shrunk * math.exp(rng.normal(0, 0.15))
    return with_geometry(view, steepness and steepness * math.exp(rng.normal(0, 0.1)), shrink)
