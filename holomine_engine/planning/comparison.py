"""The plan beside simpler ways to spend the same budget."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from ..geometry.geodesy import on_sphere, over_ground
from ..grids.cells import Grid
from ..language import noted, tr
from .clusters import touching
from .planner import Plan, WorkPlan

PLAN = noted("This plan")
RISKIEST = noted("Riskiest cells first")
MORAN = noted("Local Moran's I")


@dataclass(frozen=True)
class Yardsticks:
    """How well one way spends the budget."""

    objective: float
    risk: float  # The sum over its cells.
    cost: float
    clusters: int
    travel_km: float
    districts: int | None  # How many it serves.


def _moran_priority(part: WorkPlan) -> np.ndarray:
    """High cells among high neighbours come first, by their local Moran's I; then the rest by value."""
    grid = part.ground.grid
    scores = part.problem.per_cost(part.problem.pairs.values)
    scores = (scores - scores.mean()) / (scores.std() or 1)
    width = 3 * round(grid.size[0] / grid.lattice.size[0])
    total, neighbours = (
        9 * grid.sample(ndimage.uniform_filter(part.ground.raster(own), width, mode="constant")) - own
        for own in (scores, np.ones(len(scores)))
    )
    around = total / np.maximum(neighbours, 1)
    return np.where((scores > 0) & (around > 0), scores.max() + scores * around, scores)


def travel_km(grid: Grid, numbers: np.ndarray) -> float:
    """The shortest tree of straight lines between the centres of clusters, which are numbered from 1 by cell."""
    cells = np.flatnonzero(numbers)
    sizes = np.bincount(numbers[cells])[1:]
    if len(sizes) < 2:
        return 0.0
    on_map = np.transpose([np.bincount(numbers[cells], axis)[1:] / sizes for axis in grid.centres[cells].T])
    centres = on_sphere(on_map, grid.crs)
    if len(centres) < 50:
        first, second = np.triu_indices(len(centres), 1)
    else:
        flat = (centres - centres.mean(axis=0)) @ np.linalg.svd(centres.mean(axis=0)[None])[2][1:].T
        starts, second = Delaunay(flat, qhull_options="QJ").vertex_neighbor_vertices
        first = np.repeat(np.arange(len(centres)), np.diff(starts))
    km = over_ground(np.linalg.norm(centres[first] - centres[second], axis=1)) + 1e-9
    links = sparse.csr_array((km, np.array([first, second], np.int32)), (len(centres),) * 2)
    return float(minimum_spanning_tree(links).sum())


def _measured(plan: Plan, numbers: np.ndarray, objective: float) -> Yardsticks:
    land = plan.land
    chosen = numbers > 0
    clusters = int(numbers.max())
    return Yardsticks(
        objective=objective,
        risk=float(np.nansum(land.risk[chosen])),
        cost=float(plan.costs[chosen].sum() + (plan.terms.move_cost or 0) * clusters),
        clusters=clusters,
        travel_km=travel_km(land.grid, numbers),
        districts=len(set(np.unique(land.districts[chosen])) - {-1}) if land.district_names else None,
    )


def measure(plan: Plan) -> Yardsticks:
    """The plan's own figures."""
    return _measured(plan, plan.ranks, sum(part.choice.worth for part in plan.parts.values()))


def compare(plan: Plan) -> dict[str, Yardsticks]:
    """Each way's figures, with the plan's budget for each kind of work. The simpler ways ignore moves and limits."""
    ways = {RISKIEST: lambda part: part.problem.per_cost(part.problem.pairs.values), MORAN: _moran_priority}
    results = {PLAN: measure(plan)}
    for name, priority in ways.items():
        numbers = np.zeros_like(plan.ranks)
        objective = 0.0
        for part in plan.parts.values():
            chosen = part.problem.fill(priority(part))
            numbers[part.offer.cells] = (touching(part.ground, chosen) + numbers.max()) * chosen
            objective += part.problem.pairs.worth(chosen)
        results[name] = _measured(plan, numbers, objective)
    return results


def price_of_compactness(results: dict[str, Yardsticks], is_ranking: bool) -> str:
    """How much risk the plan gives up for lying together."""
    ours = results[PLAN]
    theirs = results[RISKIEST]
    change = ours.risk / theirs.risk - 1 if theirs.risk else 0
    if is_ranking and change > 0:
        gain = tr(
            "The plan covers {change:.1%} more score than taking the riskiest cells first, wherever they lie.",
            change=change,
        )
    elif is_ranking:
        gain = tr(
            "The plan covers {change:.1%} less score than taking the riskiest cells first, wherever they lie.",
            change=abs(change),
        )
    elif change > 0:
        gain = tr(
            "The plan covers {cells:,.1f} expected mined cells. That is {change:.1%} more risk than taking the "
            "riskiest cells first, wherever they lie.",
            cells=ours.risk,
            change=change,
        )
    else:
        gain = tr(
            "The plan covers {cells:,.1f} expected mined cells. That is {change:.1%} less risk than taking the "
            "riskiest cells first, wherever they lie.",
            cells=ours.risk,
            change=abs(change),
        )
    return (
        gain
        + " "
        + tr(
            "Travel between clusters is {travel_km:,.0f} km, against {other_km:,.0f} km.",
            travel_km=ours.travel_km,
            other_km=theirs.travel_km,
        )
    )
