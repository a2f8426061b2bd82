"""From chosen cells to tasks that a team can take on: touching, large enough, not too large, and worth the move."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from ..errors import InputError
from ..grids.cells import Grid
from ..language import tr
from . import search
from .problem import ROUNDING, Choice, Problem

TOUCHING = np.ones((3, 3), bool)  # By a side or a corner.


class NoTaskFits(InputError):
    """The budget pays for cells, but not for a task within the limits."""

    def __init__(self, budget: float, has_required: bool) -> None:
        if has_required:
            text = tr(
                "A budget of {budget:g} cannot pay for the required areas and shares, given the move cost and "
                "smallest task.",
                budget=budget,
            )
        else:
            text = tr(
                "A budget of {budget:g} cannot pay for one task, given the move cost and smallest task.", budget=budget
            )
        super().__init__(text)


@dataclass(frozen=True)
class Limits:
    """What each task costs on top of its cells, and its smallest and largest area."""

    move_cost: float
    least_km2: float
    most_km2: float


@dataclass(frozen=True)
class Ground:
    """The cells of a problem, on the map."""

    grid: Grid
    areas_km2: np.ndarray

    def raster(self, values: np.ndarray) -> np.ndarray:
        """The cells' values on the lattice, with 0 where there is no cell."""
        return np.asarray(np.append(values, 0).astype(values.dtype)[self.grid.owner])


def touching(ground: Ground, chosen: np.ndarray) -> np.ndarray:
    """Each cell's group of touching chosen cells, numbered from 1; 0 for the rest."""
    return ground.grid.sample(ndimage.label(ground.raster(chosen), TOUCHING)[0])


def _cut(places: np.ndarray, groups: np.ndarray, most_cells: int) -> np.ndarray:
    """Groups cut across their length, again and again, into the fewest equal parts that are small enough.

    `places` (cells, 2) are whole columns and rows. Returns each cell's part.
    """
    groups = groups.astype(np.int64)
    side = int(places.max()) + 1
    while len(cells := np.flatnonzero((sizes := np.bincount(groups))[groups] > most_cells)):
        own = groups[cells]
        low = np.full((2, len(sizes)), side)
        high = np.zeros_like(low)
        for axis in (0, 1):
            np.minimum.at(low[axis], own, places[cells, axis])
            np.maximum.at(high[axis], own, places[cells, axis])
        long_axis = np.argmax(high - low, axis=0)[own]
        cells = cells[np.argsort((own * side + places[cells, long_axis]) * side + places[cells, 1 - long_axis])]
        own = groups[cells]
        parts = -(-sizes[own] // most_cells)
        is_beyond = np.arange(len(own)) - np.searchsorted(own, own) >= sizes[own] * (parts // 2) // parts
        groups[cells[is_beyond]] = len(sizes) + np.unique(own[is_beyond], return_inverse=True)[1]
    return groups


def _pieces(ground: Ground, numbers: np.ndarray) -> np.ndarray:
    """For each cell, a number that only the cells share that have its `numbers` and are joined to it by such cells."""
    raster = np.pad(ground.raster(numbers), 1).ravel()
    owners = np.pad(ground.grid.owner, 1).ravel()
    width = ground.grid.owner.shape[1] + 2
    pixels = np.flatnonzero(raster)
    others = pixels[:, None] + (1, width - 1, width, width + 1)
    first, side = np.nonzero(raster[others] == raster[pixels, None])
    links = (np.ones(len(first), bool), (owners[pixels[first]], owners[others[first, side]]))
    return np.asarray(connected_components(sparse.coo_array(links, (len(numbers),) * 2), directed=False)[1])


def tasks(ground: Ground, chosen: np.ndarray, limits: Limits) -> np.ndarray:
    """As `touching`, with groups that are too large cut up."""
    numbers = touching(ground, chosen)
    cells = np.flatnonzero(chosen)
    if not len(cells) or np.bincount(numbers[cells], ground.areas_km2[cells]).max() <= limits.most_km2 * ROUNDING:
        return numbers
    most_cells = int(limits.most_km2 * ROUNDING / ground.areas_km2[cells].max())
    rows, columns = ground.grid.pixels
    numbers[cells] = _cut(np.c_[columns[cells], rows[cells]], numbers[cells], most_cells)
    if not limits.least_km2:  # A cut can leave a part in pieces. They stay one task only so as not to be too small.
        numbers[cells] = np.unique(_pieces(ground, numbers)[cells], return_inverse=True)[1] + 1
    return numbers


def _edge(ground: Ground, numbers: np.ndarray) -> np.ndarray:
    """For each cell, the highest of the `numbers` among the cells that it touches."""
    grid = ground.grid
    reach = round(grid.size[0] / grid.lattice.size[0])
    return grid.sample(ndimage.maximum_filter(ground.raster(numbers.astype(np.int32)), 2 * (reach // 2) + 3))


def _spent(ground: Ground, problem: Problem, chosen: np.ndarray, limits: Limits) -> float:
    moves = limits.move_cost and limits.move_cost * tasks(ground, chosen, limits).max()
    return float(problem.costs @ chosen + moves)


def _enlarged(ground: Ground, problem: Problem, choice: Choice, limits: Limits) -> Choice:
    """Each group that is too small takes its best neighbour, until none that can grow is too small."""
    while True:
        numbers = touching(ground, choice.chosen)
        small = np.bincount(numbers, ground.areas_km2) * ROUNDING < limits.least_km2
        beside = _edge(ground, numbers * small[numbers]) * (problem.allowed & ~choice.chosen)
        if not len(cells := np.flatnonzero(beside)):
            return choice
        cells = cells[np.argsort(-problem.yields(choice)[cells])]
        chosen = choice.chosen.copy()
        chosen[cells[np.unique(beside[cells], return_index=True)[1]]] = True
        choice = choice.changed(problem.pairs, chosen)


def _affordable(ground: Ground, problem: Problem, choice: Choice, limits: Limits) -> Choice:
    """Drop tasks that are too small, then those worth least for their cost and move, until the rest fit."""
    numbers = tasks(ground, choice.chosen, limits)
    groups = touching(ground, choice.chosen)
    costs = np.bincount(numbers, problem.costs) + limits.move_cost
    required = np.bincount(numbers, problem.required) > 0
    is_large = np.bincount(groups, ground.areas_km2) * ROUNDING >= limits.least_km2
    fits = np.bincount(numbers, is_large[groups]) > 0
    keep = required.copy()
    spare = problem.budget * ROUNDING - costs[required].sum()
    for task in np.argsort(-np.bincount(numbers, choice.pull) / np.maximum(costs, 1e-300)):
        if task and fits[task] and not required[task] and costs[task] <= spare:
            keep[task] = True
            spare -= costs[task]
    return choice.changed(problem.pairs, keep[numbers])


def _topped_up(ground: Ground, problem: Problem, choice: Choice, limits: Limits) -> Choice:
    """Spend what is left on the edges of the groups that there are."""
    spent = _spent(ground, problem, choice.chosen, limits)
    most = len(problem.costs)
    while most:
        edge = (_edge(ground, choice.chosen) > 0) & problem.allowed & ~choice.chosen
        spare = problem.budget * ROUNDING - spent
        cells = np.flatnonzero(edge & (problem.costs <= spare))
        cells = cells[np.argsort(-problem.yields(choice)[cells])][: 1 + len(cells) // 3]
        cells = cells[np.cumsum(problem.costs[cells]) <= spare][:most]
        if not len(cells):
            break
        chosen = choice.chosen.copy()
        chosen[cells] = True
        if (tried := _spent(ground, problem, chosen, limits)) <= problem.budget * ROUNDING:
            choice = choice.changed(problem.pairs, chosen)
            spent = tried
        else:  # They made a group large enough to need another move.
            most = len(cells) // 2
    return choice


def workable(ground: Ground, problem: Problem, choice: Choice, limits: Limits) -> Choice:
    """The best found of: the choice, and choices for less that leave room for moves, each made to fit the limits."""
    found: list[Choice] = []
    cell_count = len(problem.costs)
    for share in (1, 0.8, 0.5, 0.2, 0) if cell_count < 100_000 else (1, 0.6, 0):
        budget = max(share * (problem.budget - limits.move_cost), problem.costs @ problem.required)
        own = replace(problem, budget=budget)
        start = search.climb(own, choice.changed(problem.pairs, own.fill(problem.yields(choice))), 0.01)
        if not start.chosen.any():  # The best single cell, to grow from.
            seed = np.argmax(problem.per_cost(choice.pull + problem.pairs.values) * problem.allowed)
            start = Choice.of(problem.pairs, np.arange(cell_count) == seed)
        start = _affordable(ground, problem, _enlarged(ground, problem, start, limits), limits)
        if start.chosen.any() and _spent(ground, problem, start.chosen, limits) <= problem.budget * ROUNDING:
            found.append(start if found and not share else _topped_up(ground, problem, start, limits))
    if not found:
        raise NoTaskFits(problem.budget, bool(problem.required.any()))
    return max(found, key=lambda each: each.worth)
