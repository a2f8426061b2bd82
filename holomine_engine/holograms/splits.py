"""The benchmark's splits. They follow from the scans' names alone, so every set from the same scans has the same."""

from dataclasses import dataclass

import numpy as np

from .library import Catalogue
from .objects import KINDS

TRAIN = "train"
TEST = "test"
OBJECT_FOLDS = 3
BARE = -1  # In place of the index of a scan in air.


@dataclass(frozen=True)
class Split:
    """What is kept for testing. `air` has an entry for each scan in air, and `soil` for each scan of soil."""

    air: np.ndarray
    soil: np.ndarray
    shares_soil: bool  # As in the paper: an object lies in every soil, whichever part it is in.

    def part(self, scan: int, soil: int) -> str | None:
        """TRAIN or TEST for a scene. None if it mixes the two, so that neither may use it."""
        is_tested = self.soil[soil] if scan == BARE else self.air[scan]
        if not self.shares_soil and is_tested != self.soil[soil]:
            return None
        return TEST if is_tested else TRAIN


def tested_soil(catalogue: Catalogue) -> np.ndarray:
    """Whether each soil scan is kept for testing: those of every third patch."""
    return np.isin(catalogue.patch, np.unique(catalogue.patch)[2::3])


def object_folds(catalogue: Catalogue) -> np.ndarray:
    """The fold of each scan in air. Whole objects are dealt out to the folds, kind by kind."""
    by_kind = np.argsort([KINDS.index(item.kind) for item in catalogue.items], kind="stable")
    return np.asarray((np.argsort(by_kind) % OBJECT_FOLDS)[catalogue.item])


def splits_of(catalogue: Catalogue) -> dict[str, Split]:
    """The paper's three splits, each named for its task, and the strict one."""
    kinds = np.array([item.kind for item in catalogue.items])
    soil = tested_soil(catalogue)
    every_fifth = [*np.flatnonzero(kinds == "mine")[1::5], *np.flatnonzero(kinds != "mine")[1::5]]
    groups = [np.flatnonzero(kinds == kind) for kind in KINDS]
    one_of_each_kind = [group[len(group) // 2] for group in groups if len(group) > 1]
    return {
        "mine": Split(np.isin(catalogue.item, every_fifth), soil, shares_soil=True),
        "kind": Split(np.isin(catalogue.item, one_of_each_kind), soil, shares_soil=True),
        # One heading of each stance, and another for each, so that training still has every heading and stance.
        "object": Split(catalogue.heading == catalogue.stance, soil, shares_soil=True),
        "strict": Split(object_folds(catalogue) == 0, soil, shares_soil=False),
    }
