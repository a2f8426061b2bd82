"""The splits, and the scenes that each model is tested on.

Every third soil patch is kept for testing. Objects are held out in turn in two ways: whole, for the tasks "mine or
not" and "mine, clutter or pottery", and one heading at a time, for naming the object.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ..fusion import moved, random_shifts
from ..library import HEADINGS, STANCES, Library, masks_of
from ..objects import KINDS
from .lessons import Judge, Lesson, scenes

OBJECT_FOLDS = 3
STRICT, SHARED, AIR, MOVED = "strict", "shared", "air", "moved"
WHOLE, POSES = "objects", "poses"


@dataclass(frozen=True)
class Scenes:
    scans: np.ndarray  # Each one's scan in air.
    sites: np.ndarray  # Alike for the headings of one object in one stance and patch.
    fields: np.ndarray
    shifts_px: np.ndarray

    def masks(self, library: Library) -> np.ndarray:
        return masks_of(library.ellipses(self.scans, self.shifts_px), library.shape)


def check_enough(library: Library) -> None:
    mines = sum(item.kind == "mine" for item in library.items)
    if min(mines, len(library.items) - mines) < 2 or len(set(library.patch)) < 3:
        raise InputError("Testing on what was not trained on needs 2 mines, 2 other objects and 3 soil patches.")
    for index, item in enumerate(library.items):
        if len(set(library.heading[library.item == index])) < 3:
            raise InputError(f"{item.name} needs scans at 3 headings or more, so that one can be held out.")


def tested_soil(library: Library) -> np.ndarray:
    """Whether each soil scan is kept for testing."""
    return np.isin(library.patch, np.unique(library.patch)[2::3])


def folds(library: Library) -> dict[str, np.ndarray]:
    """For each way of holding out, the fold of each scan in air. Objects are dealt out kind by kind."""
    by_kind = np.argsort([KINDS.index(item.kind) for item in library.items], kind="stable")
    return {WHOLE: (np.argsort(by_kind) % OBJECT_FOLDS)[library.item], POSES: library.heading}


def _buried(
    library: Library, soils: np.ndarray, turns: int, alpha: float, move: bool, rng: np.random.Generator
) -> Scenes:
    """Every scan in air in every patch, `turns` times. Object and soil keep their bearing as the heading changes."""
    scans, soil, sites = [], [], []
    stances = library.item * STANCES + library.stance
    for number, patch in enumerate(np.unique(library.patch[soils])):
        own = {library.soil_heading[index]: index for index in soils[library.patch[soils] == patch]}
        for turn in range(turns):
            for scan, heading in enumerate((library.heading + stances + number + turn) % HEADINGS):
                if heading in own:
                    scans.append(scan)
                    soil.append(own[heading])
                    sites.append((number * turns + turn) * (stances.max() + 1) + stances[scan])
    shifts = move * random_shifts(len(scans), library.place_px, library.shape, rng)
    in_air = moved(library.air[scans], library.room, shifts) if move else library.air[scans]
    return Scenes(np.array(scans), np.array(sites), scenes(in_air, library.soil[soil], alpha, rng), shifts)


def scenes_to_test(library: Library, alpha: float, seed: int) -> dict[str, Scenes]:
    rng, tested, scans = np.random.default_rng([seed, 1]), tested_soil(library), np.arange(len(library.air))
    unseen, seen = np.flatnonzero(tested), np.flatnonzero(~tested)
    return {
        STRICT: _buried(library, unseen, 2, alpha, False, rng),
        SHARED: _buried(library, seen, 1, alpha, False, rng),
        MOVED: _buried(library, unseen, 1, alpha, True, rng),
        AIR: Scenes(scans, library.item * STANCES + library.stance, library.air, np.zeros((len(scans), 2), int)),
    }


def lessons(library: Library, way: str, alpha: float, steps: int, seed: int) -> list[tuple[Lesson, np.ndarray]]:
    """For each fold, what is learnt from, and whether each scan in air is held out."""
    fold_of, soil = folds(library)[way], np.flatnonzero(~tested_soil(library))
    return [
        (Lesson(library, np.flatnonzero(fold_of != fold), soil, alpha, steps, seed), fold_of == fold)
        for fold in np.unique(fold_of)
    ]


def held_out_evidence(
    learn: Callable[[Lesson], Judge], rounds: list[tuple[Lesson, np.ndarray]], tests: dict[str, Scenes]
) -> dict[str, np.ndarray]:
    """Each scene's evidence, from the model that never saw its scan in air."""
    items = len(rounds[0][0].library.items)
    evidence = {name: np.zeros((len(test.scans), items, STANCES), np.float32) for name, test in tests.items()}
    for lesson, held in rounds:
        judge = learn(lesson)
        for name, test in tests.items():
            chosen = held[test.scans]
            evidence[name][chosen] = np.where(lesson.known[:, None], judge(test.fields[chosen]), -np.inf)
    return evidence
