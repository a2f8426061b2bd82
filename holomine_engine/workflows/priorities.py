"""The prioritise-land job: from raw layers to a risk map, a plan and its brief."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.layer_paths import layer_path
from ..files.layers import read_layer
from ..grids.land_records import FINDS_LAYER
from ..jobs import JOBS
from ..jobs.api import run_job
from ..language import tr
from ..planning.terms import AREA_UNIT
from ..results.risk import PrioritiesResult
from ..work.progress import Progress

DEFAULT_SHARE = 0.02  # Of the area: the budget, if none is given.
# Each job, and the stretch of the progress bar that it fills.
_STEPS = {
    "make-grid": (0, 0.1),
    "add-features": (0.1, 0.25),
    "train-risk": (0.25, 0.7),
    "predict-risk": (0.7, 0.8),
    "plan-clearance": (0.8, 0.95),
    "write-brief": (0.95, 1),
}


def _check_budget(options: Mapping[str, Any]) -> None:
    """Before the long steps, not after them."""
    if options["unit"] != AREA_UNIT and not (options["budget"] and options["survey_cost"]):
        raise InputError(
            tr("For a plan in {unit}, give the budget and the cost of a km2 of survey.", unit=tr(options["unit"]))
        )


def _finds(results: Path | None) -> list[str]:
    """The layer of the teams' finds, which are events too, if there are any."""
    finds = layer_path(results, FINDS_LAYER) if results else None
    return [finds] if finds and len(read_layer(Path(finds))) else []


def prioritise_land(
    *, out: Path, risk: Path | None, brief: Path | None, progress: Progress, **options: Any
) -> PrioritiesResult:
    """Each of the `options` goes to the jobs that have a parameter of its name."""
    _check_budget(options)
    grid = out.with_name(f"{out.stem}_grid.gpkg")
    model = out.with_name(f"{out.stem}_model.json")
    risk = risk or out.with_name(f"{out.stem}_risk.tif")
    brief = brief or out.with_name(f"{out.stem}_brief.html")
    summary: list[str] = []
    warnings: list[str] = []

    def run(name: str, **own: Any) -> Any:
        shared = {each.name: options[each.name] for each in JOBS[name].parameters if each.name in options}
        result = run_job(name, shared | own, progress.part(*_STEPS[name]))
        summary.extend(result.summary)
        warnings.extend(result.warnings)
        return result

    cells = run("make-grid", out=grid, crs=None).cells
    run("add-features", grid=grid, events=[*options["events"], *_finds(options["results"])], out=grid)
    run("train-risk", grid=grid, out=model)
    is_ranking = run("predict-risk", grid=grid, model=model, out=risk).ranking
    budget = options["budget"]
    if budget is None:
        budget = max(round(DEFAULT_SHARE * cells), 2) * (options["cell_size"] / 1000) ** 2
        summary.append(
            tr(
                "No budget was given, so the plan is for {budget:,.6g} km2: {default_share:.0%} of the area.",
                budget=budget,
                default_share=DEFAULT_SHARE,
            )
        )
    # The risk raster carries the districts.
    plan = run("plan-clearance", risk=risk, budget=budget, out=out, districts=None, district_field=None)
    run("write-brief", plan=out, out=brief)
    return PrioritiesResult(
        list(dict.fromkeys(summary)),
        list(dict.fromkeys(warnings)),
        risk=str(risk),
        brief=str(brief),
        layers=plan.layers,
        clusters=plan.clusters,
        ranking=is_ranking,
    )
