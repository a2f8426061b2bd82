"""The plan beside simpler ways to spend the same budget."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from ..geometry.geodesy import over_ground
from ..work.progress import count
from .clusters import touching
from .land import Land
from .problem import Plan, Problem

PLAN, RISKIEST, MORAN = "This plan", "Riskiest cells first", "Local Moran's I"
TIE = 0.99  # Cells of one risk differ a little in area, and so in risk for their cost.


@dataclass(frozen=True)
class Outcome:
    objective: float
    risk: float  # Expected mined cells.
    cost: float
    clusters: int
    travel_km: float
    districts: int | None


def _moran_priority(land: Land, problem: Problem) -> np.ndarray:
    """High cells among high neighbours come first, by their local Moran's I; then the rest by value."""
    grid, scores = land.grid, problem.per_cost(land.values)
    scores = (scores - scores[land.allowed].mean()) / (scores[land.allowed].std() or 1) * land.allowed
    width = 3 * round(grid.size[0] / grid.lattice.size[0])
    total, neighbours = (
        9 * grid.sample(ndimage.uniform_filter(np.nan_to_num(grid.paint(own)), width, mode="constant")) - own
        for own in (scores, land.allowed)
    )
    around = total / np.maximum(neighbours, 1)
    return np.where((scores > 0) & (around > 0), scores.max() + scores * around, scores)


def _travel_km(land: Land, numbers: np.ndarray) -> float:
    """The shortest tree of straight lines between the clusters' centres."""
    sizes = np.bincount(numbers)[1:]
    if len(sizes) < 2:
        return 0.0
    centres = np.transpose([np.bincount(numbers, axis)[1:] / sizes for axis in land.space.T])
    if len(centres) < 50:
        first, second = np.triu_indices(len(centres), 1)
    else:
        flat = (centres - centres.mean(axis=0)) @ np.linalg.svd(centres.mean(axis=0)[None])[2][1:].T
        starts, second = Delaunay(flat, qhull_options="QJ").vertex_neighbor_vertices
        first = np.repeat(np.arange(len(centres)), np.diff(starts))
    km = over_ground(np.linalg.norm(centres[first] - centres[second], axis=1)) + 1e-9
    return float(
        minimum_spanning_tree(sparse.csr_array((km, np.array([first, second], np.int32)), (len(centres),) * 2)).sum()
    )


def _outcome(land: Land, chosen: np.ndarray, worth: float, move_cost: float, numbers: np.ndarray) -> Outcome:
    served = None if land.districts is None else len(set(land.districts[chosen]) - {None})
    cost = float(land.costs @ chosen + move_cost * numbers.max())
    return Outcome(
        worth, float(np.nansum(land.risk[chosen])), cost, int(numbers.max()), _travel_km(land, numbers), served
    )


def compare(land: Land, problem: Problem, plan: Plan, numbers: np.ndarray, move_cost: float) -> dict[str, Outcome]:
    """Each way's outcome. The simpler ways ignore moves and limits."""
    riskiest = problem.fill(problem.per_cost(land.values))
    outcomes = {PLAN: _outcome(land, plan.chosen, plan.worth, move_cost, numbers)}
    for name, chosen in ((RISKIEST, riskiest), (MORAN, problem.fill(_moran_priority(land, problem)))):
        outcomes[name] = _outcome(land, chosen, problem.pairs.worth(chosen), move_cost, touching(land, chosen))
    return outcomes


def high_risk(land: Land, problem: Problem) -> np.ndarray:
    """The cells that riskiest-first takes, and all that tie with the last of them."""
    yields = problem.per_cost(land.values) * land.allowed
    order = np.argsort(-yields)
    last = order[max(int(np.searchsorted(np.cumsum(land.costs[order]), problem.budget, "right")) - 1, 0)]
    return np.asarray((yields >= TIE * yields[last]) & (yields > 0))


def price_of_compactness(outcomes: dict[str, Outcome]) -> str:
    ours, theirs = outcomes[PLAN], outcomes[RISKIEST]
    change = ours.risk / theirs.risk - 1 if theirs.risk else 0
    return (
        f"The plan covers {ours.risk:,.1f} expected mined cells in {count(ours.clusters, 'cluster')}. That is "
        f"{abs(change):.1%} "
        f"{'more' if change > 0 else 'less'} risk than taking the riskiest cells first, which covers "
        f"{theirs.risk:,.1f} in {theirs.clusters:,}."
    )
