"""The quadratic knapsack: choose cells z to maximise z'Uz within a budget."""

from dataclasses import dataclass

import numpy as np

from .lattice_pairs import LatticePairs
from .pairs import Pairs

ROUNDING = 1 + 1e-12  # So that three costs of 0.1 fit a budget of 0.3.


@dataclass(frozen=True)
class Problem:
    """Each array has one entry for each cell."""

    pairs: Pairs | LatticePairs
    costs: np.ndarray
    budget: float
    required: np.ndarray
    allowed: np.ndarray  # It includes the required cells.

    @property
    def spare(self) -> float:
        """What is left of the budget after the required cells."""
        return float(self.budget * ROUNDING - self.costs[self.required].sum())

    def per_cost(self, amounts: np.ndarray, cells: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """The amounts of these cells, each divided by its cost."""
        return np.asarray(amounts / np.maximum(self.costs[cells], 1e-12 * self.budget))

    def gains(self, chosen: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """What each cell adds, or would add. `pull` is U @ chosen."""
        return np.asarray(2 * pull + np.where(chosen, -1, 1) * self.pairs.values)

    def yields(self, plan: "Choice") -> np.ndarray:
        """Each cell's gain for its cost."""
        return self.per_cost(self.gains(plan.chosen, plan.pull))

    def fill(self, priority: np.ndarray) -> np.ndarray:
        """The required cells, then the others in order of priority, each if it still fits."""
        free = np.flatnonzero(self.allowed & ~self.required)
        chosen = self.required.copy()
        spare = self.spare
        while len(free := free[(self.costs[free] <= spare) & ~chosen[free]]):
            # No more than these can fit, so only these need sorting.
            most = int(min(spare / max(self.costs[free].min(), 1e-300), len(free) - 1))
            order = free[np.argpartition(-priority[free], most)[: most + 1]]
            order = order[np.argsort(-priority[order])]
            order = order[: np.searchsorted(np.cumsum(self.costs[order]), spare, "right")]
            chosen[order] = True
            spare -= self.costs[order].sum()
        return chosen


@dataclass(frozen=True)
class Choice:
    """A mask of chosen cells, with what they add to every cell."""

    chosen: np.ndarray
    pull: np.ndarray  # U @ chosen.

    @classmethod
    def of(cls, pairs: Pairs | LatticePairs, chosen: np.ndarray) -> "Choice":
        """For a mask of cells."""
        return cls(chosen, pairs.times(chosen))

    @property
    def worth(self) -> float:
        """The objective."""
        return float(self.pull[self.chosen].sum())

    def changed(self, pairs: Pairs | LatticePairs, chosen: np.ndarray) -> "Choice":
        """The choice of other cells, worked out from this one where that is faster."""
        change = chosen.astype(np.int8) - self.chosen
        if np.count_nonzero(change) > chosen.sum():
            return Choice.of(pairs, chosen)
        return Choice(chosen, self.pull + pairs.times(change))
