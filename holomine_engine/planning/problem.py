"""The quadratic knapsack: choose cells z to maximise z'Uz within a budget."""

from dataclasses import dataclass

import numpy as np

from .pairs import Pairs

ROUNDING = 1 + 1e-12  # So that three costs of 0.1 fit a budget of 0.3.


@dataclass(frozen=True)
class Problem:
    pairs: Pairs
    costs: np.ndarray
    budget: float
    required: np.ndarray
    allowed: np.ndarray  # It includes the required cells.

    @property
    def spare(self) -> float:
        """What is left of the budget after the required cells."""
        return float(self.budget * ROUNDING - self.costs[self.required].sum())

    def per_cost(self, amounts: np.ndarray, cells: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        return np.asarray(amounts / np.maximum(self.costs[cells], 1e-12 * self.budget))

    def gains(self, chosen: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """What each cell adds, or would add. `pull` is U @ chosen."""
        return np.asarray(2 * pull + np.where(chosen, -1, 1) * self.pairs.values)

    def yields(self, plan: "Plan") -> np.ndarray:
        """Each cell's gain for its cost."""
        return self.per_cost(self.gains(plan.chosen, plan.pull))

    def fill(self, priority: np.ndarray) -> np.ndarray:
        """The required cells, then the others in order of priority, each if it still fits."""
        free = np.flatnonzero(self.allowed & ~self.required)
        order, chosen, spare = free[np.argsort(-priority[free])], self.required.copy(), self.spare
        while len(order := order[self.costs[order] <= spare]):
            count = np.searchsorted(np.cumsum(self.costs[order]), spare, "right")
            chosen[order[:count]] = True
            order, spare = order[count:], spare - self.costs[order[:count]].sum()
        return chosen


@dataclass(frozen=True)
class Plan:
    chosen: np.ndarray
    pull: np.ndarray  # U @ chosen.

    @classmethod
    def of(cls, pairs: Pairs, chosen: np.ndarray) -> "Plan":
        return cls(chosen, pairs.times(chosen))

    @property
    def worth(self) -> float:
        return float(self.pull[self.chosen].sum())

    def changed(self, pairs: Pairs, chosen: np.ndarray) -> "Plan":
        change = chosen.astype(np.int8) - self.chosen
        if np.count_nonzero(change) > chosen.sum():
            return Plan.of(pairs, chosen)
        return Plan(chosen, self.pull + pairs.times(change))
