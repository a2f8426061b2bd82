"""Finding good plans: peeling from all cells, climbing in large steps, and tabu search at the margin."""

from dataclasses import dataclass

import numpy as np

from .problem import Plan, Problem

ONE_BY_ONE = 3000  # Up to this many cells, peeling takes one at a time.
CORE = 70  # Cells on each side of the margin.


@dataclass(frozen=True)
class Peeling:
    rounds: np.ndarray  # When each cell was dropped. Those that stayed have the highest number.
    loads: np.ndarray  # A dropped cell's own worth, its pairs with later cells, and half of those in its round.
    price: float  # The worth for its cost of what was dropped last.


def peel(problem: Problem) -> Peeling:
    """Drop the weakest cells again and again until the rest fit the budget."""
    pairs, costs, alive = problem.pairs, problem.costs, problem.allowed.copy()
    pull, count = pairs.times(alive, alive), int(alive.sum())
    share = 0 if count <= ONE_BY_ONE else min(0.4, count**0.5 / 3000)
    rounds, loads, prices = np.zeros(len(alive), np.int32), np.zeros(len(alive)), [0.0]
    while (excess := costs @ alive - problem.budget) > 0 and len(free := np.flatnonzero(alive & ~problem.required)):
        density = problem.per_cost(2 * pull[free] - pairs.values[free], free)
        weakest = np.argpartition(density, most := int(share * len(free)))[: most + 1]
        weakest = weakest[np.argsort(density[weakest])]
        dropped = free[weakest[: 1 + np.searchsorted(np.cumsum(costs[free[weakest]]), excess)]]
        gone = np.zeros(len(alive), bool)
        gone[dropped] = True
        lost = pairs.times(gone, alive)
        rounds[dropped], loads[dropped] = len(prices), 2 * pull[dropped] - lost[dropped]
        prices.append(float(problem.per_cost(loads[dropped], dropped).mean()))
        pull -= lost
        alive[dropped] = False
    rounds[alive] = len(prices)
    return Peeling(rounds, loads, max(prices))


def climb(problem: Problem, plan: Plan, least_gain: float = 1e-9) -> Plan:
    """Choose afresh by each cell's gain, for as long as that helps."""
    for loyalty in (0, 1):  # Favouring the chosen cells stops neighbours from trading places for ever.
        while True:
            gains = problem.gains(plan.chosen, plan.pull) + loyalty * 2 * plan.chosen * problem.pairs.values
            tried = plan.changed(problem.pairs, problem.fill(problem.per_cost(gains)))
            before, plan = plan.worth, max(plan, tried, key=lambda each: each.worth)
            if plan.worth <= before * (1 + least_gain):
                break
    return plan


def tabu(matrix: np.ndarray, costs: np.ndarray, budget: float, chosen: np.ndarray, steps: int) -> np.ndarray:
    """The best z found for z'Mz with a small dense matrix, from a start that fits.

    It walks by swaps along the edge of the budget, on either side, and notes the best neighbour that fits.
    """
    # Two items of no worth or cost, one in and one out, make adding and dropping into swaps.
    matrix, costs, chosen = np.pad(matrix, (0, 2)), np.append(costs, [0, 0]), np.append(chosen, [True, False])
    rng, alone = np.random.default_rng(0), np.diag(matrix)
    pull, spare = matrix @ chosen, budget - costs @ chosen
    worth = best_worth = float(pull @ chosen)
    best, barred_until = chosen.copy(), np.zeros(len(costs))
    price = worth / max(budget, 1e-12) + 1e-12
    stiffness = 1.0
    for step in range(1, steps + 1):
        inside, outside = np.flatnonzero(chosen), np.flatnonzero(~chosen)
        change = (2 * pull + alone)[outside] - (2 * pull - alone)[inside, None] - 2 * matrix[inside][:, outside]
        over = costs[outside] - costs[inside, None] - spare
        fitting = np.where(over <= 0, change, -np.inf)
        if worth + fitting.max() > best_worth * (1 + 1e-12):
            score = fitting
        else:
            score = change - stiffness * price * np.maximum(over, 0)
            score[barred_until[inside] > step] = score[:, barred_until[outside] > step] = score[-1, -1] = -np.inf
        row, column = divmod(int(score.argmax()), len(outside))
        leaving, coming = inside[row], outside[column]
        if score[row, column] == -np.inf:
            barred_until[:] = 0
            continue
        chosen[[leaving, coming]], barred_until[[leaving, coming]] = (False, True), step + rng.integers(2, 12, 2)
        chosen[-2:], barred_until[-2:] = (True, False), 0
        pull += matrix[coming] - matrix[leaving]
        worth, spare = worth + change[row, column], -over[row, column]
        stiffness = min(max(stiffness * (1.08 if spare < 0 else 0.93), 0.01), 100)
        if spare >= 0 and worth > best_worth * (1 + 1e-12):
            best, best_worth = chosen.copy(), worth
    return best[:-2]


def polish(problem: Problem, plan: Plan, steps: int) -> Plan:
    """Tabu search among the weakest chosen cells and the strongest others, with the rest held still."""
    density, free = problem.yields(plan), problem.allowed & ~problem.required
    inside, outside = np.flatnonzero(free & plan.chosen), np.flatnonzero(free & ~plan.chosen)
    core = np.append(inside[np.argsort(density[inside])[:CORE]], outside[np.argsort(-density[outside])[:CORE]])
    matrix, chosen = problem.pairs.among(core), plan.chosen.copy()
    matrix += np.diag(2 * (plan.pull[core] - matrix @ chosen[core]))
    chosen[core] = False
    budget = problem.spare - problem.costs[chosen & free].sum()
    chosen[core] = tabu(matrix, problem.costs[core], budget, plan.chosen[core], steps)
    return plan.changed(problem.pairs, chosen)
