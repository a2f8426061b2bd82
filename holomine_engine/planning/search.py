"""Finding good plans: peeling from all cells, climbing in large steps, and tabu search at the margin."""

from dataclasses import dataclass

import numpy as np

from .problem import Choice, Problem

ONE_BY_ONE = 3000  # Up to this many cells, peeling takes one at a time.
CORE = 70  # Cells on each side of the margin.


@dataclass(frozen=True)
class Peeling:
    """The order in which cells were dropped, with what the bound needs of it."""

    rounds: np.ndarray  # When each cell was dropped. Those that stayed have the highest number.
    loads: np.ndarray  # A dropped cell's own worth, its pairs with later cells, and half of those in its round.
    price: float  # The worth for its cost of what was dropped last.


def peel(problem: Problem, is_thorough: bool) -> Peeling:
    """Drop the weakest cells again and again until the rest fit the budget."""
    pairs = problem.pairs
    costs = problem.costs
    alive = problem.allowed.copy()
    pull = pairs.times(alive, alive)
    count = int(alive.sum())
    share = (count > ONE_BY_ONE) * count**0.5 / 3000 if is_thorough else np.clip(count**0.5 / 6000, 0.12, 0.3)
    rounds = np.zeros(len(alive), np.int32)
    loads = np.zeros(len(alive))
    prices = [0.0]
    while (excess := costs @ alive - problem.budget) > 0 and len(free := np.flatnonzero(alive & ~problem.required)):
        density = problem.per_cost(2 * pull[free] - pairs.values[free], free)
        weakest = np.argpartition(density, most := int(share * len(free)))[: most + 1]
        weakest = weakest[np.argsort(density[weakest])]
        dropped = free[weakest[: 1 + np.searchsorted(np.cumsum(costs[free[weakest]]), excess)]]
        gone = np.zeros(len(alive), bool)
        gone[dropped] = True
        lost = pairs.times(gone, alive)
        rounds[dropped] = len(prices)
        loads[dropped] = 2 * pull[dropped] - lost[dropped]
        prices.append(float(problem.per_cost(loads[dropped], dropped).mean()))
        pull -= lost
        alive[dropped] = False
    rounds[alive] = len(prices)
    return Peeling(rounds, loads, max(prices))


def climb(problem: Problem, plan: Choice, least_gain: float = 1e-9) -> Choice:
    """Choose afresh by each cell's gain, for as long as that helps."""
    for loyalty in (0, 1):  # Favouring the chosen cells stops neighbours from trading places for ever.
        while True:
            gains = problem.gains(plan.chosen, plan.pull) + loyalty * 2 * plan.chosen * problem.pairs.values
            tried = plan.changed(problem.pairs, problem.fill(problem.per_cost(gains)))
            before = plan.worth
            plan = max(plan, tried, key=lambda each: each.worth)
            if plan.worth <= before * (1 + least_gain):
                break
    return plan


def tabu(matrix: np.ndarray, costs: np.ndarray, budget: float, chosen: np.ndarray, steps: int) -> np.ndarray:
    """The best z found for z'Mz with a small dense matrix, from a start that fits.

    It walks by swaps along the edge of the budget, on either side, and notes the best neighbour that fits.
    """
    # Two items of no worth or cost, one in and one out, make adding and dropping into swaps.
    matrix = np.pad(matrix, (0, 2))
    costs = np.append(costs, [0, 0])
    chosen = np.append(chosen, [True, False])
    rng = np.random.default_rng(0)
    alone = np.diag(matrix)
    pull = matrix @ chosen
    spare = budget - costs @ chosen
    worth = best_worth = float(pull @ chosen)
    best = chosen.copy()
    barred_until = np.zeros(len(costs))
    price = worth / max(budget, 1e-12) + 1e-12
    stiffness = 1.0
    for step in range(1, steps + 1):
        inside = np.flatnonzero(chosen)
        outside = np.flatnonzero(~chosen)
        change = (2 * pull + alone)[outside] - (2 * pull - alone)[inside, None] - 2 * matrix[inside][:, outside]
        over = costs[outside] - costs[inside, None] - spare
        fitting = np.where(over <= 0, change, -np.inf)
        if worth + fitting.max() > best_worth * (1 + 1e-12):
            score = fitting
        else:
            score = change - stiffness * price * np.maximum(over, 0)
            score[barred_until[inside] > step] = score[:, barred_until[outside] > step] = score[-1, -1] = -np.inf
        row, column = divmod(int(score.argmax()), len(outside))
        leaving = inside[row]
        coming = outside[column]
        if score[row, column] == -np.inf:
            barred_until[:] = 0
            continue
        chosen[[leaving, coming]] = (False, True)
        barred_until[[leaving, coming]] = step + rng.integers(2, 12, 2)
        chosen[-2:] = (True, False)
        barred_until[-2:] = 0
        pull += matrix[coming] - matrix[leaving]
        worth = worth + change[row, column]
        spare = -over[row, column]
        stiffness = min(max(stiffness * (1.08 if spare < 0 else 0.93), 0.01), 100)
        if spare >= 0 and worth > best_worth * (1 + 1e-12):
            best = chosen.copy()
            best_worth = worth
    return best[:-2]


def polish(problem: Problem, plan: Choice, steps: int) -> Choice:
    """Tabu search among the weakest chosen cells and the strongest others, with the rest held still."""
    density = problem.yields(plan)
    free = problem.allowed & ~problem.required
    inside = np.flatnonzero(free & plan.chosen)
    outside = np.flatnonzero(free & ~plan.chosen)
    core = np.append(inside[np.argsort(density[inside])[:CORE]], outside[np.argsort(-density[outside])[:CORE]])
    matrix = problem.pairs.among(core)
    chosen = plan.chosen.copy()
    matrix += np.diag(2 * (plan.pull[core] - matrix @ chosen[core]))
    chosen[core] = False
    budget = problem.spare - problem.costs[chosen & free].sum()
    chosen[core] = tabu(matrix, problem.costs[core], budget, plan.chosen[core], steps)
    return plan.changed(problem.pairs, chosen)
