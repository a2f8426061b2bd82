"""The best plan that can be found quickly, and how much better any plan could be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..language import tr
from ..work.progress import Progress
from . import search
from .bound import SLACK, bounds
from .exact import Quota, optimum
from .problem import ROUNDING, Choice, Problem

EXACT_CELLS = 24
EXACT_NODES = 20_000
SEEDS = 10
GOOD_ENOUGH = 0.005  # In a large case, the gap at which the bound is left alone.
BOUND_WORK = 3e8  # Visits to a pair, at most.


@dataclass(frozen=True)
class Effort:
    """How hard to search."""

    is_thorough: bool = True  # For few cells: many starts, and the bound's own hints.
    proves: bool = True  # Whether a bound is wanted. It never changes the choice.


@dataclass(frozen=True)
class Solution:
    """The best choice found, and how much any could be worth."""

    choice: Choice
    bound: float  # Infinite if none was proven.
    order: np.ndarray  # A priority for each cell that gives a compact plan for any budget.


def _round_seeds(problem: Problem) -> list[np.ndarray]:
    """Priorities that each gather the budget round one promising place."""
    pairs = problem.pairs
    priorities = []
    promise = problem.per_cost(pairs.times(problem.allowed)) * problem.allowed
    left = promise.copy()
    for _ in range(SEEDS):
        km = np.linalg.norm(pairs.space - pairs.space[left.argmax()], axis=1)
        nearest = km[problem.fill(-km)]
        radius = np.quantile(nearest, 0.9) if len(nearest) else 0
        priorities.append(promise / (1 + (km / (radius + 1e-9)) ** 2))
        left[km <= radius] = 0
    return priorities


def _heuristic(problem: Problem, progress: Progress, effort: Effort) -> Solution:
    pairs = problem.pairs
    least_gain = 1e-9 if effort.is_thorough else 5e-4
    work = min(BOUND_WORK, 20 * int(problem.allowed.sum()) ** 2)

    def climbed(priority: np.ndarray) -> Choice:
        return search.climb(problem, Choice.of(pairs, problem.fill(priority)), least_gain)

    progress.update(0, tr("Dropping the weakest cells"))
    peeling = search.peel(problem, effort.is_thorough)
    progress.update(0.35, tr("Improving the plan"))
    starts = [peeling.rounds, *([problem.per_cost(pairs.values), *_round_seeds(problem)] if effort.is_thorough else [])]
    plan = max(map(climbed, starts), key=lambda each: each.worth)
    bound = np.inf
    progress.update(0.5, tr("Proving a bound"))
    for tighter, favour in bounds(problem, peeling, plan, work) if effort.proves or effort.is_thorough else ():
        bound = min(bound, tighter)
        if effort.is_thorough:
            plan = max(plan, climbed(favour), key=lambda each: each.worth)
        elif bound <= plan.worth * (1 + GOOD_ENOUGH):
            break
    for _ in range(4 if effort.is_thorough else 1):
        before = plan.worth
        plan = search.polish(problem, plan, 600 if effort.is_thorough else 200)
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
            plan = _heuristic(own, Progress(), Effort(is_thorough=False, proves=False)).choice
            others = np.flatnonzero(own.allowed & ~plan.chosen)
            others = others[np.argsort(-own.yields(plan)[others])]
            short = least / ROUNDING - problem.costs @ plan.chosen
            required |= plan.chosen
            required[others[: (short > 0) + np.searchsorted(np.cumsum(problem.costs[others]), short)]] = True
    return required


def _with_quotas(problem: Problem, quotas: Sequence[Quota]) -> Problem:
    met = replace(problem, required=_meeting(problem, quotas))
    if met.spare < 0:
        raise InputError(
            tr(
                "The districts' shares, in whole cells and with the required areas, cost {costs:g}, which is more "
                "than the budget of {budget:g}. Lower the share.",
                costs=problem.costs @ met.required,
                budget=problem.budget,
            )
        )
    return met


def solve(problem: Problem, progress: Progress, quotas: Sequence[Quota], effort: Effort) -> tuple[Solution, Problem]:
    """Also returns the problem with the cells that meet the quotas required, for later steps to keep them."""
    pairs = problem.pairs
    cells = np.flatnonzero(problem.allowed)
    if len(cells) <= EXACT_CELLS and effort.is_thorough:
        matrix = pairs.among(cells)
        shares = [(members[cells], least) for members, least in quotas]
        budget = problem.budget * ROUNDING
        found = optimum(
            matrix, problem.costs[cells], budget, problem.required[cells], shares, mip_max_nodes=EXACT_NODES
        )
        if found and found[1]:
            chosen = np.zeros(len(problem.costs), bool)
            chosen[cells] = found[0]
            plan = Choice.of(pairs, chosen)
            kept = replace(problem, required=chosen) if quotas else problem
            return Solution(plan, SLACK * float(found[0] @ matrix @ found[0]), chosen + np.tanh(plan.pull)), kept
    if not quotas:
        return _heuristic(problem, progress, effort), problem
    # No plan with quotas beats the best without them.
    met = _with_quotas(problem, quotas)
    free = _heuristic(problem, progress.part(0, 0.5), effort)
    return replace(free, choice=_heuristic(met, progress.part(0.5, 1), replace(effort, proves=False)).choice), met
