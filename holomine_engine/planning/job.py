"""The plan-clearance job."""

import math
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.disk import write_whole
from ..files.geopackage import check_replaceable, record_of
from ..files.layers import read_layer
from ..results import LooseResult, Result
from ..work.progress import Progress, count
from . import comparison, plan_report
from .clusters import Limits, tasks, workable
from .exact import Quota
from .land import Land, Sources, read_land
from .pairs import Pairs
from .plan_file import LAYERS, write_plan
from .problem import ROUNDING, Problem
from .routes import find_routes
from .solver import solve


def _quotas(land: Land, budget: float, percent: float | None) -> list[Quota]:
    if not percent:
        return []
    if land.districts is None:
        raise InputError("A share for each district needs districts: give a layer of them, or a field of the cells.")
    names = sorted(set(land.districts[land.allowed]) - {None})
    if percent * len(names) > 100 * ROUNDING:
        raise InputError(f"{len(names)} districts cannot each have {percent:g} % of the budget.")
    members = [land.allowed & (land.districts == name) for name in names]
    return [(own, min(budget * percent / 100, land.costs @ own)) for own in members]


def _check(land: Land, problem: Problem, limits: Limits) -> None:
    if problem.spare < 0:
        raise InputError(
            f"The required areas cost {land.costs @ land.required:,.6g}, which is more than the budget of "
            f"{problem.budget:g}."
        )
    if (cheapest := land.costs[land.allowed].min() + limits.move_cost) > problem.budget * ROUNDING:
        raise InputError(f"The budget of {problem.budget:g} pays for no cell: the cheapest costs {cheapest:,.6g}.")
    if limits.most_km2 * ROUNDING < max(land.areas_km2.max(), 2 * limits.least_km2):
        raise InputError(
            f"The largest task must be at least one cell ({land.areas_km2.max():.4g} km2) and twice the smallest, "
            "so that any cluster can be cut into tasks."
        )


def _roads(land: Land, paths: list[Path], crs: str | None, warnings: list[str]) -> np.ndarray | None:
    lattice, marked = land.grid.lattice, None
    for layer in (read_layer(path, lambda name: False) for path in paths):
        shapes = lattice.own(*layer.shapes(crs))
        own = lattice.burn(shapes, touched=True) > 0
        if not own.any():
            points = shapely.get_coordinates(shapes)
            if not len(points := points[np.isfinite(points).all(axis=1)]):
                raise InputError(f"{layer.name} holds no road or base.")
            pixels = np.transpose(lattice.pixels(points))
            inside = pixels.clip(0, np.subtract(lattice.shape, 1))
            own[tuple(inside[np.hypot(*(pixels - inside).T).argmin()])] = True
            warnings.append(f"{layer.name} lies beyond the risk map. The route to it ends at the map's edge.")
        marked = own if marked is None else marked | own
    return marked


def plan_clearance(
    *,
    budget: float,
    decay: float | None,
    district_share: float | None,
    move_cost: float | None,
    min_task: float | None,
    max_task: float | None,
    roads: list[Path],
    out: Path,
    report: Path | None,
    progress: Progress,
    **sources: Any,
) -> Result:
    parameters = sources | {name: value for name, value in locals().items() if name != "sources"}
    if budget <= 0:
        raise InputError(f"The budget must be more than 0, not {budget:g}.")
    check_replaceable(out, LAYERS, ("plan-clearance",))
    report = report or out.with_name(f"{out.stem}_report.html")
    progress.update(0, "Reading the risk")
    land, warnings = read_land(Sources(**sources))
    decay = 1 / land.grid.cell_km if decay is None else decay
    limits = Limits(move_cost or 0, min_task or 0, max_task or math.inf)
    road_pixels = _roads(land, roads, sources["crs"], warnings)

    started = time.perf_counter()
    problem = Problem(Pairs(land.space, land.values, decay), land.costs, budget, land.required, land.allowed)
    _check(land, problem, limits)
    quotas = _quotas(land, budget, district_share)
    # Any plan moves at least once, so the bound holds for one move's less.
    less_a_move = replace(problem, budget=max(budget - limits.move_cost, land.costs @ land.required, 1e-300))
    solution, held = solve(less_a_move, progress.part(0.05, 0.8), quotas)
    plan = solution.plan
    if limits.move_cost or limits.least_km2:
        progress.update(0.8, "Shaping tasks")
        plan = workable(land, replace(held, budget=budget), plan, limits)
    if not plan.chosen.any():
        raise InputError(f"The budget of {budget:g} pays for no cell that has a risk.")
    seconds = time.perf_counter() - started

    numbers = tasks(land, plan.chosen, limits.most_km2)
    yields = np.bincount(numbers, land.values)[1:] / np.maximum(
        np.bincount(numbers, land.costs)[1:] + limits.move_cost, 1e-300
    )
    ranks = np.append(0, np.argsort(np.argsort(-yields, kind="stable")) + 1)[numbers]
    progress.update(0.85, "Finding routes")
    routes = find_routes(land, ranks, road_pixels)
    outcomes = comparison.compare(land, problem, plan, numbers, limits.move_cost)
    left_out = np.flatnonzero(comparison.high_risk(land, problem) & ~plan.chosen)

    ours, bound = outcomes[comparison.PLAN], max(solution.bound, plan.worth)
    gap = 1 - ours.objective / bound if bound else 0.0
    blank = np.isnan(land.risk).sum() + (land.grid.owner < 0).sum() * (land.grid.lattice.size / land.grid.size).prod()
    if blank >= 1:
        warnings.append(
            f"NO DATA: {blank:,.0f} cells within the map's extent have no risk. They are not low risk: "
            "the no_data layer shows them."
        )
    if small := int((np.bincount(numbers, land.areas_km2)[1:] * ROUNDING < limits.least_km2).sum()):
        warnings.append(
            f"{small} clusters are under the smallest task: they are required, or whole cells do not allow it."
        )
    lines = [
        f"{plan.chosen.sum():,} cells, costing {ours.cost:,.6g} of {budget:,.6g}, with a decay of {decay:.3g} a km.",
        f"Objective {ours.objective:,.6g}. No plan can exceed {bound:,.6g}, so this one is within {gap:.2%} of "
        f"the best.",
        f"{len(left_out):,} high-risk cells are left out, and have a layer of their own.",
        f"{count(len(routes.ends), 'route')}. Routes are land to survey, not safe lanes, and are not paid from "
        f"the budget.",
    ]
    if quotas or limits.move_cost or limits.least_km2:
        lines.insert(2, "The bound leaves out district shares, task sizes and all moves but one, so it is loose here.")
    figures = {**asdict(ours), "bound": bound, "gap": gap, "decay": decay, "solving_s": seconds}
    record = record_of("plan-clearance", parameters, objective=ours.objective, bound=bound, gap=gap, decay=decay)
    progress.update(0.93, "Writing the plan")
    write_plan(out, land, ranks, limits.move_cost, left_out, routes, record)
    write_whole(report, plan_report.page(land, problem, solution.order, outcomes, lines, warnings, record))
    summary = [comparison.price_of_compactness(outcomes), *lines, f"The report is {report}."]
    return LooseResult(summary, warnings, figures | {"layers": LAYERS, "report": str(report)})
