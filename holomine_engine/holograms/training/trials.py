"""The splits, and the scenes that each model is tested on.

Every third soil patch is kept for testing. Objects are held out in turn in two ways: whole, for the tasks "mine or
not" and "mine, clutter or pottery", and one heading at a time, for naming the object.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...language import tr
from ..fusion import moved, random_shifts
from ..library import HEADINGS, STANCES, Library, masks_of
from ..splits import object_folds, tested_soil
from .lessons import Judge, Lesson, scenes

# The tests.
STRICT = "strict"
SHARED = "shared"
AIR = "air"
MOVED = "moved"
# The ways of holding objects out.
WHOLE = "objects"
POSES = "poses"


@dataclass(frozen=True)
class Scenes:
    """The scenes of one test."""

    scans: np.ndarray  # Each one's scan in air.
    sites: np.ndarray  # Alike for the headings of one object in one stance and patch.
    fields: np.ndarray  # Complex (scenes, rows, columns).
    shifts_px: np.ndarray  # Rows of x and y.

    def masks(self, library: Library) -> np.ndarray:
        """Each scene's true mask: (scenes, rows, columns)."""
        return masks_of(library.ellipses(self.scans, self.shifts_px), library.shape)


def check_enough(library: Library) -> None:
    """Refuse a library that is too small for anything to be held out."""
    mines = sum(item.kind == "mine" for item in library.items)
    if min(mines, len(library.items) - mines) < 2 or len(set(library.patch)) < 3:
        raise InputError(tr("Testing on what was not trained on needs 2 mines, 2 other objects and 3 soil patches."))
    for index, item in enumerate(library.items):
        if len(set(library.heading[library.item == index])) < 3:
            raise InputError(
                tr("{item} needs scans at 3 headings or more, so that one can be held out.", item=item.name)
            )


def _buried(
    library: Library, soils: np.ndarray, turns: int, alpha: float, move: bool, rng: np.random.Generator
) -> Scenes:
    """Every scan in air in every patch, `turns` times. Object and soil keep their bearing as the heading changes."""
    scans = []
    soil = []
    sites = []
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
    """The scenes of each test, by its name."""
    rng = np.random.default_rng([seed, 1])
    scans = np.arange(len(library.air))
    unseen = np.flatnonzero(tested_soil(library))
    seen = np.flatnonzero(~tested_soil(library))
    return {
        STRICT: _buried(library, unseen, 2, alpha, False, rng),
        SHARED: _buried(library, seen, 1, alpha, False, rng),
        MOVED: _buried(library, unseen, 1, alpha, True, rng),
        AIR: Scenes(scans, library.item * STANCES + library.stance, library.air, np.zeros((len(scans), 2), int)),
    }


def lessons(library: Library, way: str, alpha: float, steps: int, seed: int) -> list[tuple[Lesson, np.ndarray]]:
    """For each fold, what is learnt from, and whether each scan in air is held out."""
    fold_of = object_folds(library) if way == WHOLE else library.heading
    soil = np.flatnonzero(~tested_soil(library))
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
