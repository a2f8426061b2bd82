"""An upper bound on every plan.

Share each pair's worth between its two cells in any way, and call a cell's total its load. No plan is worth
more than its cells' loads, so the best fractional knapsack of loads is a bound. It is tightest when
the shares solve the minimum cut that pricing the budget gives. A primal-dual iteration (Chambolle and Pock)
approaches those shares, and the bound holds wherever it stops.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .problem import Choice, Problem
from .search import Peeling

MAX_EDGES = 8_000_000
SLACK = 1 + 1e-5  # For sums of 32-bit numbers.
STEP = 0.3  # The size of the steps in cells, against those in shares.


def knapsack(loads: np.ndarray, costs: np.ndarray, budget: float) -> float:
    """The most load that fits if cells can be cut."""
    density = loads / np.maximum(costs, 1e-300)
    most = int(min(budget / max(costs.min(initial=np.inf), 1e-300) + 1, len(costs) - 1))  # No more cells can fit.
    order = np.argpartition(-density, most)[: most + 1] if len(costs) else np.empty(0, int)
    order = order[np.argsort(-density[order])]
    cut = np.searchsorted(np.cumsum(costs[order]), budget, "right")
    price = float(density[order[cut]]) if cut < len(order) else 0.0
    return float(np.maximum(loads - price * costs, 0).sum() + price * budget)


def bounds(problem: Problem, peeling: Peeling, plan: Choice, work: float) -> Iterator[tuple[float, np.ndarray]]:
    """Ever tighter bounds, each with how strongly it favours each cell. `work` is in visits to a pair."""
    pairs = problem.pairs
    costs = problem.costs
    # Cells that were dropped early, far below the price, keep the loads that peeling gave them.
    contending = problem.allowed & (problem.per_cost(peeling.loads) > 0.9 * peeling.price)
    live = problem.allowed & (peeling.rounds >= peeling.rounds[contending].min(initial=peeling.rounds.max()))
    cells = np.flatnonzero(live)
    near = pairs.nearest(cells, MAX_EDGES)
    ones = np.ones(len(cells), np.float32)
    own = pairs.values[cells]
    free = problem.allowed & ~problem.required

    def near_times(amounts: np.ndarray) -> np.ndarray:
        return np.asarray(near @ amounts + amounts @ near)

    degree = near_times(ones)
    level = plan.chosen[cells].astype(np.float32)
    far = pairs.times(live, live)[cells] - own - degree
    rows = np.diff(near.indptr)
    own_costs = costs[cells]
    fixed = problem.required[cells]
    steps = STEP / (degree + 0.1 * own + 1e-12 * own.max() + 1e-300)
    flows = np.repeat(level, rows) - level.take(near.indices)
    moved = sparse.csr_array((near.data * flows, near.indices, near.indptr), near.shape)
    price = peeling.price
    sweeps = int(np.clip(work / (near.nnz + 10 * len(cells)) / 3, 10, 300))
    loads = peeling.loads + pairs.tail
    favour = np.zeros(len(costs), np.float32)
    for _ in range(3):
        # A distant pair is shared equally, or goes to the less favoured cell.
        favour[cells] = level
        far_pull = pairs.times(favour, live)[cells] - own * level - near_times(level)
        base = own + degree + far * (1 - level) + far_pull
        for _ in range(sweeps):
            shared = base - moved @ ones + ones @ moved
            for _ in range(3):  # Newton's steps to the price at which the favoured cells fill the budget.
                raw = np.where(fixed, 1, level + steps * (shared - price * own_costs))
                slope = (
                    (steps * own_costs**2) @ ((raw > 0) & (raw < 1)) + 0.02 * (steps * own_costs**2) @ level + 1e-300
                )
                price = max(price + (own_costs @ raw.clip(0, 1) - problem.budget) / slope, price / 2)
            before = level
            level = raw.clip(0, 1).astype(np.float32)
            ahead = (2 * level - before) / np.float32(2 * STEP)
            flows += np.repeat(ahead, rows)
            flows -= ahead.take(near.indices)
            np.multiply(near.data, flows.clip(-1, 1, out=flows), out=moved.data)
        loads[cells] = base - moved @ ones + ones @ moved + pairs.tail[cells]
        favour[cells] = level
        bound = knapsack(loads[free], costs[free], problem.spare) + loads[problem.required].sum()
        yield SLACK * bound, favour + 1e-3 * np.tanh(problem.per_cost(loads) / (price + 1e-300) / 2)
