"""The explore-plans job, which the planning panel keeps running so that each new plan takes only its solving time.

It reads one JSON request a line, and sends one event for each. Shapes are WKT, in the risk map's own system.

    {"ask": "plan", "scenario": S}                   the plan's clusters and totals
    {"ask": "why", "scenario": S, "at": [x, y]}      why that cell is in the plan, or is not
    {"ask": "cells", "shape": WKT}                   the outline of the cells that the shape meets
    {"ask": "compare", "scenarios": [S, S]}          both plans' totals, and the land that they share and do not

A scenario S is {"terms": the fields of Terms, "required": WKT or null, "excluded": WKT or null}.
"""

import json
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ..errors import InputError
from ..grids.outlines import outlines_of
from ..grids.overlays import cells_met
from ..grids.status import OPEN_HAZARDS, Work
from ..language import tr
from ..results import Result
from ..work.progress import Event, Progress
from .comparison import measure
from .job import plan_warnings
from .land import Land, Sources, read_land
from .plan_file import cluster_columns, expected_mined, left_out_cells
from .planner import Marks, Plan, make_plan
from .reasons import Reasons
from .terms import DECAY_A_CELL, Terms

REMEMBERED_PLANS = 3


class Explorer:
    """Answers requests about one land."""

    def __init__(self, land: Land) -> None:
        self._land = land
        self._reasons = Reasons(land)
        self._planned = lru_cache(REMEMBERED_PLANS)(self._make_plan)

    def facts(self) -> Event:
        """What the panel needs to offer sensible choices."""
        land = self._land
        has_risk = np.isfinite(land.risk)
        return {
            "crs": pyproj.CRS(land.grid.crs).to_wkt(),
            "cell_km": land.grid.cell_km,
            "decay_a_cell": DECAY_A_CELL,
            "open_km2": {work.value: float(land.areas_km2 @ (land.needing(work) & has_risk)) for work in Work},
            "ranking": land.is_ranking,
        }

    def answer(self, request: dict[str, Any]) -> Event:
        """The reply to one request, or the reason why there is none."""
        asks: dict[str, Callable[[], Event]] = {
            "plan": lambda: self._shown(self._plan(request["scenario"])),
            "why": lambda: self._why(self._plan(request["scenario"]), request["at"]),
            "cells": lambda: {"shape": self._outline(self._met(request["shape"]))},
            "compare": lambda: self._compared(*map(self._plan, request["scenarios"])),
        }
        try:
            return asks[request["ask"]]()
        except InputError as error:
            return {"refusal": str(error)}

    def _met(self, wkt: str | None) -> np.ndarray:
        grid = self._land.grid
        return grid.sample(cells_met(grid.lattice, np.array([shapely.from_wkt(wkt)])))

    def _make_plan(self, scenario_json: str) -> Plan:
        scenario = json.loads(scenario_json)
        marks = Marks(self._met(scenario.get("required")), self._met(scenario.get("excluded")))
        return make_plan(self._land, Terms(**scenario["terms"]), marks, Progress(), prove=False)

    def _plan(self, scenario: dict[str, Any]) -> Plan:
        return self._planned(json.dumps(scenario, sort_keys=True))

    def _outlines(self, numbers: np.ndarray) -> list[str]:
        grid = self._land.grid
        return shapely.to_wkt(outlines_of(grid.lattice, np.append(numbers, 0)[grid.owner])[1], -1).tolist()

    def _outline(self, cells: np.ndarray) -> str | None:
        return next(iter(self._outlines(cells)), None)

    def _totals(self, plan: Plan) -> Event:
        land = self._land
        surveyed = (plan.ranks > 0) & land.needing(Work.SURVEY)
        found = float(np.nansum(expected_mined(land)[surveyed]))
        return {
            **{work.value: asdict(plan.total(work)) for work in Work},
            **asdict(measure(plan)),
            "unit": plan.terms.unit_name(land),
            "budget": plan.terms.budget,
            "expected_finds": None if land.is_ranking else found,
            "waiting_km2": float(land.areas_km2 @ (np.isin(land.status, OPEN_HAZARDS) & (plan.ranks == 0))),
        }

    def _shown(self, plan: Plan) -> Event:
        columns = {name: values.tolist() for name, values in cluster_columns(plan, self._reasons).items()}
        columns["shape"] = self._outlines(plan.ranks)
        left_out = np.bincount(left_out_cells(plan), minlength=len(plan.ranks))
        return {
            "clusters": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
            "left_out": self._outline(left_out),
            "totals": self._totals(plan),
            "warnings": plan_warnings(plan),
        }

    def _why(self, plan: Plan, at: list[float]) -> Event:
        (cell,) = self._land.grid.cells_at(np.array([at], float))
        if cell < 0:
            return {
                "lines": [
                    tr("Not in the plan."),
                    tr("The risk map has no cell here, so nothing is known of this land."),
                ]
            }
        outline = shapely.from_wkb(self._land.grid.outlines(np.array([cell]))[0])
        return {"lines": self._reasons.of_cell(plan, cell), "rank": int(plan.ranks[cell]), "shape": outline.wkt}

    def _compared(self, first: Plan, second: Plan) -> Event:
        in_first = first.ranks > 0
        in_second = second.ranks > 0
        parts = {"both": in_first & in_second, "first": in_first & ~in_second, "second": in_second & ~in_first}
        return {
            "totals": [self._totals(first), self._totals(second)],
            "shapes": {name: self._outline(cells) for name, cells in parts.items()},
            "areas_km2": {name: float(self._land.areas_km2 @ cells) for name, cells in parts.items()},
        }


def explore_plans(*, requests: Path | None, progress: Progress, **sources: Any) -> Result:
    """Answer each request, until there are no more. `sources` are fields of `Sources`."""
    warnings: list[str] = []
    explorer = Explorer(read_land(Sources(**sources), False, warnings))
    progress.send({"type": "reply", "text": "Ready.", "warnings": warnings, **explorer.facts()})
    answered = 0
    with requests.open("rb") if requests else nullcontext(sys.stdin.buffer) as lines:
        for answered, line in enumerate(lines, 1):
            try:
                request = json.loads(line)
            except ValueError:
                raise InputError(tr("Request {answered} is not a line of JSON.", answered=answered)) from None
            progress.send(
                {
                    "type": "reply",
                    "text": tr("Answered request {answered}.", answered=answered),
                    **explorer.answer(request),
                }
            )
    return Result([tr("Answered {requests:# request|# requests}.", requests=answered)], warnings)
