"""The best plan that can be found quickly, and how much better any plan could be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..work.progress import Progress
from . import search
from .bound import SLACK, bounds
from .exact import Quota, optimum
from .problem import ROUNDING, Plan, Problem

EXACT_CELLS, EXACT_NODES = 24, 20_000
SMALL = 20_000  # Cells. Up to here it pays to try many starts.
SEEDS = 10
GOOD_ENOUGH = 0.005  # In a large case, the gap at which the bound is left alone.


@dataclass(frozen=True)
class Solution:
    plan: Plan
    bound: float
    order: np.ndarray  # A priority for each cell that gives a compact plan for any budget.


def _round_seeds(problem: Problem) -> list[np.ndarray]:
    """Priorities that each gather the budget round one promising place."""
    pairs, priorities = problem.pairs, []
    promise = problem.per_cost(pairs.times(problem.allowed)) * problem.allowed
    left = promise.copy()
    for _ in range(SEEDS):
        km = np.linalg.norm(pairs.space - pairs.space[left.argmax()], axis=1)
        nearest = km[problem.fill(-km)]
        radius = np.quantile(nearest, 0.9) if len(nearest) else 0
        priorities.append(promise / (1 + (km / (radius + 1e-9)) ** 2))
        left[km <= radius] = 0
    return priorities


def _heuristic(problem: Problem, progress: Progress, prove: bool = True) -> Solution:
    pairs, count = problem.pairs, int(problem.allowed.sum())
    least_gain = 1e-9 if count <= SMALL else 5e-4

    def climbed(priority: np.ndarray) -> Plan:
        return search.climb(problem, Plan.of(pairs, problem.fill(priority)), least_gain)

    progress.update(0, "Dropping the weakest cells")
    peeling = search.peel(problem)
    progress.update(0.35, "Improving the plan")
    starts = [peeling.rounds, *([problem.per_cost(pairs.values), *_round_seeds(problem)] if count <= SMALL else [])]
    plan, bound = max(map(climbed, starts), key=lambda each: each.worth), np.inf
    progress.update(0.5, "Proving a bound")
    for tighter, favour in bounds(problem, peeling, plan, min(2e9, 20 * count**2)) if prove else ():
        bound = min(bound, tighter)
        if count > SMALL and bound <= plan.worth * (1 + GOOD_ENOUGH):
            break
        tried = search.climb(problem, plan.changed(pairs, problem.fill(favour)), least_gain)
        plan = max(plan, tried, key=lambda each: each.worth)
    for _ in range(4 if prove else 1):
        before, plan = plan.worth, search.polish(problem, plan, 600)
        if plan.worth <= before * (1 + least_gain):
            break
    last = np.tanh(problem.per_cost(plan.pull) / (peeling.price + 1e-300) / 10)
    return Solution(plan, bound, np.where(plan.chosen, peeling.rounds.max() + 1, peeling.rounds) + 0.99 * last)


def _meeting(problem: Problem, quotas: Sequence[Quota]) -> np.ndarray:
    """The required cells, and in each district the best that make up its share."""
    required = problem.required.copy()
    for members, least in quotas:
        own = replace(problem, budget=least, required=required & members, allowed=problem.allowed & members)
        if own.spare > 0:
            plan = _heuristic(own, Progress(), prove=False).plan
            others = np.flatnonzero(own.allowed & ~plan.chosen)
            others = others[np.argsort(-own.yields(plan)[others])]
            short = least / ROUNDING - problem.costs @ plan.chosen
            required |= plan.chosen
            required[others[: (short > 0) + np.searchsorted(np.cumsum(problem.costs[others]), short)]] = True
    return required


def with_quotas(problem: Problem, quotas: Sequence[Quota]) -> Problem:
    met = replace(problem, required=_meeting(problem, quotas))
    if met.spare < 0:
        raise InputError(
            f"The districts' shares, in whole cells and with the required areas, cost "
            f"{problem.costs @ met.required:g}, "
            f"which is more than the budget of {problem.budget:g}. Lower the share."
        )
    return met


def solve(problem: Problem, progress: Progress, quotas: Sequence[Quota] = ()) -> tuple[Solution, Problem]:
    """Also returns the problem with the cells that meet the quotas required, for later steps to keep them."""
    pairs, cells = problem.pairs, np.flatnonzero(problem.allowed)
    if len(cells) <= EXACT_CELLS:
        matrix, shares = pairs.among(cells), [(members[cells], least) for members, least in quotas]
        budget = problem.budget * ROUNDING
        found = optimum(
            matrix, problem.costs[cells], budget, problem.required[cells], shares, mip_max_nodes=EXACT_NODES
        )
        if found and found[1]:
            chosen = np.zeros(len(problem.costs), bool)
            chosen[cells] = found[0]
            plan = Plan.of(pairs, chosen)
            kept = replace(problem, required=chosen) if quotas else problem
            return Solution(plan, SLACK * float(found[0] @ matrix @ found[0]), chosen + np.tanh(plan.pull)), kept
    if not quotas:
        return _heuristic(problem, progress), problem
    # No plan with quotas beats the best without them.
    met, free = with_quotas(problem, quotas), _heuristic(problem, progress.part(0, 0.5))
    return replace(free, plan=_heuristic(met, progress.part(0.5, 1), prove=False).plan), met
