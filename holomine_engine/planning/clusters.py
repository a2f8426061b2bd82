"""From chosen cells to tasks that a team can take on: touching, large enough, not too large, and worth the move."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..errors import InputError
from . import search
from .land import Land
from .problem import ROUNDING, Plan, Problem

TOUCHING = np.ones((3, 3), bool)  # By a side or a corner.


@dataclass(frozen=True)
class Limits:
    move_cost: float
    least_km2: float
    most_km2: float


def touching(land: Land, chosen: np.ndarray) -> np.ndarray:
    """Each cell's group of touching chosen cells, numbered from 1; 0 for the rest."""
    return land.grid.sample(ndimage.label(land.grid.paint(chosen) > 0, TOUCHING)[0])


def _parts(land: Land, cells: np.ndarray, most_km2: float) -> list[np.ndarray]:
    """A group cut across its length, again and again, into the fewest equal parts that are small enough."""
    count = -(-len(cells) // int(most_km2 * ROUNDING / land.areas_km2[cells].max()))
    if count == 1:
        return [cells]
    centres = land.grid.centres[cells] / land.grid.size
    order = cells[np.lexsort(centres.T[np.argsort(np.ptp(centres, axis=0))])]
    cut = len(cells) * (count // 2) // count
    return [*_parts(land, order[:cut], most_km2), *_parts(land, order[cut:], most_km2)]


def tasks(land: Land, chosen: np.ndarray, most_km2: float) -> np.ndarray:
    """As `touching`, with groups that are too large cut up."""
    numbers = touching(land, chosen)
    last, cells = numbers.max(), np.flatnonzero(chosen)
    for large in np.flatnonzero(np.bincount(numbers, land.areas_km2 * chosen) > most_km2 * ROUNDING):
        for part in _parts(land, cells[numbers[cells] == large], most_km2)[1:]:
            numbers[part] = last = last + 1
    return numbers


def _edge(land: Land, cells: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each cell, the number of a group among `cells` that it touches, or 0."""
    raster = np.nan_to_num(land.grid.paint(numbers * cells)).astype(np.int32)
    reach = round(land.grid.size[0] / land.grid.lattice.size[0])
    return land.grid.sample(ndimage.maximum_filter(raster, 2 * (reach // 2) + 3))


def _spent(land: Land, chosen: np.ndarray, limits: Limits) -> float:
    return float(land.costs @ chosen + limits.move_cost * tasks(land, chosen, limits.most_km2).max())


def _enlarged(land: Land, problem: Problem, plan: Plan, limits: Limits) -> Plan:
    """Each group that is too small takes its best neighbour, until none that can grow is too small."""
    while True:
        numbers = touching(land, plan.chosen)
        small = np.bincount(numbers, land.areas_km2) * ROUNDING < limits.least_km2
        beside = _edge(land, small[numbers], numbers) * (problem.allowed & ~plan.chosen)
        if not len(cells := np.flatnonzero(beside)):
            return plan
        cells = cells[np.argsort(-problem.yields(plan)[cells])]
        chosen = plan.chosen.copy()
        chosen[cells[np.unique(beside[cells], return_index=True)[1]]] = True
        plan = plan.changed(problem.pairs, chosen)


def _affordable(land: Land, problem: Problem, plan: Plan, limits: Limits) -> Plan:
    """Drop groups that are too small, then those worth least for their cost and moves, until the rest fit."""
    numbers, parts = touching(land, plan.chosen), tasks(land, plan.chosen, limits.most_km2)
    moves = np.bincount(numbers[np.unique(parts, return_index=True)[1]], minlength=numbers.max() + 1)
    costs = np.bincount(numbers, land.costs) + limits.move_cost * moves
    required = np.bincount(numbers, problem.required) > 0
    fit = np.bincount(numbers, land.areas_km2) * ROUNDING >= limits.least_km2
    keep, spare = required.copy(), problem.budget * ROUNDING - costs[required].sum()
    for group in np.argsort(-np.bincount(numbers, plan.pull) / np.maximum(costs, 1e-300)):
        if group and fit[group] and not required[group] and costs[group] <= spare:
            keep[group], spare = True, spare - costs[group]
    return plan.changed(problem.pairs, keep[numbers])


def _topped_up(land: Land, problem: Problem, plan: Plan, limits: Limits) -> Plan:
    """Spend what is left on the edges of the groups that there are."""
    spent, most = _spent(land, plan.chosen, limits), len(land.costs)
    while most:
        edge = (_edge(land, plan.chosen, plan.chosen) > 0) & problem.allowed & ~plan.chosen
        spare = problem.budget * ROUNDING - spent
        cells = np.flatnonzero(edge & (land.costs <= spare))
        cells = cells[np.argsort(-problem.yields(plan)[cells])][: 1 + len(cells) // 3]
        cells = cells[np.cumsum(land.costs[cells]) <= spare][:most]
        if not len(cells):
            break
        chosen = plan.chosen.copy()
        chosen[cells] = True
        if (tried := _spent(land, chosen, limits)) <= problem.budget * ROUNDING:
            plan, spent = plan.changed(problem.pairs, chosen), tried
        else:  # They made a group large enough to need another move.
            most = len(cells) // 2
    return plan


def workable(land: Land, problem: Problem, plan: Plan, limits: Limits) -> Plan:
    """The best found of: the plan, and plans for less that leave room for moves, each made to fit the limits."""
    found: list[Plan] = []
    for share in (1, 0.8, 0.5, 0.2, 0) if len(land.costs) < 100_000 else (1, 0.6, 0):
        own = replace(problem, budget=max(share * (problem.budget - limits.move_cost), land.costs @ problem.required))
        start = plan.changed(problem.pairs, own.fill(problem.yields(plan)))
        start = search.climb(own, start, 0.01)
        if not start.chosen.any():  # The best single cell, to grow from.
            seed = np.argmax(problem.per_cost(plan.pull + problem.pairs.values) * problem.allowed)
            start = Plan.of(problem.pairs, np.arange(len(land.costs)) == seed)
        start = _affordable(land, problem, _enlarged(land, problem, start, limits), limits)
        if start.chosen.any() and _spent(land, start.chosen, limits) <= problem.budget * ROUNDING:
            found.append(start if found and not share else _topped_up(land, problem, start, limits))
    if not found:
        what = "the required areas and shares" if problem.required.any() else "one task"
        raise InputError(
            f"A budget of {problem.budget:g} cannot pay for {what}, given the move cost and smallest task."
        )
    return max(found, key=lambda each: each.worth)
