"""The plan-clearance job."""

import time
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.geopackage import check_replaceable, record_of
from ..files.layers import read_layer
from ..files.report import write_report
from ..grids.overlays import cells_met, shapes_on
from ..grids.status import OPEN_HAZARDS, LandStatus, Work
from ..language import language, tr
from ..results.risk import PlanResult
from ..work.progress import Progress
from . import comparison, plan_report
from .land import Land, Sources, read_land
from .plan_file import LAYERS, Blanks, blanks_of, left_out_km2, write_plan
from .planner import Marks, Plan, make_plan
from .problem import ROUNDING
from .routes import find_routes, road_pixels
from .terms import Terms


def _marked(land: Land, paths: list[Path], crs: str | None, is_required: bool, warnings: list[str]) -> np.ndarray:
    """The cells that the layers' shapes meet."""
    grid = land.grid
    marked = np.zeros(len(land.risk), bool)
    margin = 0.51 * grid.size
    extent = shapely.box(*grid.centres.min(axis=0) - margin, *grid.centres.max(axis=0) + margin) if paths else None
    for layer in (read_layer(path, lambda name: False) for path in paths):
        shapes = shapes_on(grid.lattice, layer, warnings, crs=crs)
        shapes = shapes[~shapely.is_missing(shapes)]
        met = grid.sample(cells_met(grid.lattice, shapes))
        if len(shapes) and not met.any():
            if is_required:
                raise InputError(
                    tr("The required area {layer} meets no cell of {grid}.", layer=layer.name, grid=grid.layer.name)
                )
            raise InputError(
                tr("The excluded area {layer} meets no cell of {grid}.", layer=layer.name, grid=grid.layer.name)
            )
        if is_required and not shapely.contains(extent, shapes).all():
            warnings.append(
                tr(
                    "Part of {layer} lies beyond {layer_name}, and is not in the plan.",
                    layer=layer.name,
                    layer_name=grid.layer.name,
                )
            )
        marked |= met
    return marked


def plan_warnings(plan: Plan) -> list[str]:
    """Where the plan could not keep to what was asked."""
    land = plan.land
    warnings = []
    if finished := int((plan.marks.required & (plan.ranks == 0)).sum()):
        warnings.append(
            tr("Left out of the required land, as released or in progress: {cells:# cell|# cells}.", cells=finished)
        )
    if small := int((plan.by_cluster(land.areas_km2) * ROUNDING < (plan.terms.min_task or 0)).sum()):
        warnings.append(
            tr(
                "{small} clusters are under the smallest task: they are required, or whole cells do not allow it.",
                small=small,
            )
        )
    return warnings


def _blank_warnings(land: Land, blanks: Blanks) -> list[str]:
    cells = blanks.gaps.sum() * (land.grid.lattice.size / land.grid.size).prod()
    if cells < 1:
        return []
    return [
        tr(
            "NO DATA: {cells:,.0f} cells within the mapped land have no risk. They are not low risk: the no_data "
            "layer shows them.",
            cells=cells,
        )
    ]


def _spending(plan: Plan) -> list[str]:
    """What the plan pays for, and what it does not."""
    land = plan.land
    lines = []
    for work, what in (
        (Work.SURVEY, tr("Survey of unknown or suspected land")),
        (Work.CLEARANCE, tr("Clearance of confirmed hazards")),
    ):
        if work in plan.parts:
            total = plan.total(work)
            lines.append(
                tr(
                    "{what}: {clusters:# cluster|# clusters}, {area_km2:,.6g} km2, costing {cost}.",
                    what=what,
                    clusters=total.clusters,
                    area_km2=total.area_km2,
                    cost=plan.amount(total.cost),
                )
            )
    spent = sum(plan.total(work).cost for work in Work)
    lines.append(
        tr(
            "In all {chosen:,} cells, costing {spent} of {budget}.",
            chosen=len(plan.chosen),
            spent=plan.amount(spent),
            budget=plan.amount(plan.terms.budget),
        )
    )
    if waiting := int((np.isin(land.status, OPEN_HAZARDS) & (plan.ranks == 0)).sum()):
        lines.append(tr("Recorded hazards that the plan does not reach: {cells:# cell|# cells}.", cells=waiting))
    if finished := int((land.is_released | (land.status == LandStatus.IN_PROGRESS)).sum()):
        lines.append(tr("Never planned, as released or in progress: {cells:# cell|# cells}.", cells=finished))
    if land.is_ranking:
        lines.append(tr("The risk map is only a ranking, so the plan gives no expected finds for survey."))
    return [
        *lines,
        tr("The layer left_out has the hazards and high-risk cells outside the plan, each with the reason."),
    ]


def _proof(plan: Plan, objective: float, bound: float, gap: float) -> list[str]:
    terms = plan.terms
    lines = [
        tr(
            "Objective {objective:,.6g}, with a decay of {decay:.3g} a km. With the budget so divided, no plan can "
            "exceed {bound:,.6g}, so this one is within {gap:.2%} of the best.",
            objective=objective,
            decay=terms.decay_per_km(plan.land),
            bound=bound,
            gap=gap,
        )
    ]
    if terms.district_share or terms.move_cost or terms.min_task:
        lines.append(tr("The bound leaves out district shares, task sizes and all moves but one, so it is loose here."))
    return lines


def plan_clearance(
    *,
    include: list[Path],
    exclude: list[Path],
    roads: list[Path],
    out: Path,
    report: Path | None,
    progress: Progress,
    **options: Any,
) -> PlanResult:
    """Write the plan and its report. `options` are the fields of `Sources` and `Terms`."""
    parameters = options | {"include": include, "exclude": exclude, "roads": roads, "out": out, "report": report}
    sources = Sources(**{each.name: options[each.name] for each in fields(Sources)})
    terms = Terms(**{each.name: options[each.name] for each in fields(Terms)})
    check_replaceable(out, LAYERS, ("plan-clearance",))
    report = report or out.with_name(f"{out.stem}_report.html")
    progress.update(0, tr("Reading the risk"))
    warnings: list[str] = []
    land = read_land(sources, bool(include), warnings)
    marks = Marks(*(_marked(land, paths, sources.crs, paths is include, warnings) for paths in (include, exclude)))
    on_roads = road_pixels(land.grid.lattice, roads, sources.crs, warnings)

    started = time.perf_counter()
    plan = make_plan(land, terms, marks, progress.part(0.05, 0.8))
    solving_s = time.perf_counter() - started
    progress.update(0.8, tr("Finding routes"))
    routes = find_routes(land, plan.ranks, on_roads)
    results = comparison.compare(plan)
    ours = results[comparison.PLAN]
    bound = sum(max(part.solution.bound, part.choice.worth) for part in plan.parts.values())
    gap = 1 - ours.objective / bound if bound else 0.0
    blanks = blanks_of(land)
    warnings += _blank_warnings(land, blanks) + plan_warnings(plan)
    summary = [
        *_spending(plan),
        comparison.price_of_compactness(results, land.is_ranking),
        *_proof(plan, ours.objective, bound, gap),
        tr(
            "{routes:# route|# routes}. Routes are land to survey, not safe lanes, and are not paid from the budget.",
            routes=len(routes.ends),
        ),
    ]

    progress.update(0.9, tr("Writing the plan"))
    facts: dict[str, Any] = {
        "bound": bound,
        "gap": gap,
        "decay": terms.decay_per_km(land),
        "unit": terms.unit_name(land),
    }
    for_brief = {
        "ranking": land.is_ranking,
        "time_test": land.grid.layer.record.get("time_test"),
        "cell_km": land.grid.cell_km,
        "left_out_km2": left_out_km2(plan),
        "language": language(),  # Of the clusters' reasons.
    }
    record = record_of("plan-clearance", parameters, objective=ours.objective, **facts, **for_brief)
    warnings += write_plan(out, plan, routes, blanks, record)
    warnings += write_report(report, plan_report.page(plan, results, summary, warnings, record))
    return PlanResult(
        [*summary, tr("The report is {report}.", report=report)],
        warnings,
        **asdict(ours),
        **facts,
        survey=plan.total(Work.SURVEY),
        clearance=plan.total(Work.CLEARANCE),
        solving_s=solving_s,
        layers=LAYERS,
        report=str(report),
    )
