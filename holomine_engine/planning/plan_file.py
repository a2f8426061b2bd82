"""The plan as a GeoPackage."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy import ndimage, sparse

from ..files import geopackage
from ..geometry.geodesy import WGS84, convert
from ..grids.cell_layers import kind_of
from ..grids.cells import DISTRICT_FIELD
from ..grids.land_records import status_texts
from ..grids.outlines import outlines_of
from ..grids.status import OPEN_HAZARDS, STATUS_FIELD, WORK_FIELD, LandStatus, Work
from ..language import tr
from .land import RASTER_SUFFIXES, Land
from .planner import Plan
from .reasons import LeftOut, Reasons, why_left_out
from .routes import Routes

LAYERS = ["clusters", "cells", "routes", "left_out", "no_data", "hazards", "districts"]
_STYLES = {"cells": "plain_grid", "hazards": "plan_hazards"}
Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Blanks:
    """Masks of the lattice's pixels that have no risk."""

    gaps: np.ndarray  # Within the mapped land.
    margin: np.ndarray  # Between that and the map's edge. It may be outside the area, or may lack data.


def blanks_of(land: Land) -> Blanks:
    """A raster from predict-risk has a risk in all of its area, so its blanks are neither."""
    grid = land.grid
    blank = np.isnan(grid.paint(np.where(land.is_released, 0, land.risk)))
    is_raster = grid.file is not None and grid.file.suffix.lower() in RASTER_SUFFIXES
    if not blank.any() or (is_raster and grid.layer.record.get("job") == "predict-risk"):
        return Blanks(np.zeros_like(blank), np.zeros_like(blank))
    groups = ndimage.label(np.pad(blank & (is_raster | (grid.owner < 0)), 1, constant_values=True))[0]
    margin = (groups == groups[0, 0])[1:-1, 1:-1]
    return Blanks(blank & ~margin, margin)


def _works(land: Land, cells: np.ndarray) -> np.ndarray:
    texts = np.array([Work.SURVEY.value, Work.CLEARANCE.value], object)
    return np.asarray(texts[(land.status[cells] == LandStatus.CONFIRMED).astype(int)])


def expected_mined(land: Land) -> np.ndarray:
    """For each cell, the chance that it is mined. In a mere ranking, only the records tell that."""
    return np.where(land.is_ranking & (land.status != LandStatus.CONFIRMED) & ~land.is_released, np.nan, land.risk)


def cluster_columns(plan: Plan, reasons: Reasons) -> Columns:
    """One row for each cluster, by rank."""
    land = plan.land
    ranks = plan.ranks[plan.chosen]
    sizes = np.bincount(ranks)[1:]
    columns = {
        "rank": np.arange(1, len(sizes) + 1, dtype=np.int32),
        WORK_FIELD: _works(land, plan.chosen[np.cumsum(sizes) - 1]),
        "cells": sizes.astype(np.int32),
        "area_km2": plan.by_cluster(land.areas_km2),
        "cost": plan.by_cluster(plan.costs) + (plan.terms.move_cost or 0),
        "exp_mined": plan.by_cluster(expected_mined(land)),
        "required": plan.by_cluster(plan.marks.required) > 0,
    }
    if land.district_names:  # Each cluster's is the one that holds most of it.
        cells_in = sparse.csr_array((np.ones(len(ranks)), (ranks - 1, land.districts[plan.chosen] + 1)))
        columns[DISTRICT_FIELD] = land.district_texts(cells_in.argmax(axis=1) - 1)
    return columns | {"why": reasons.of_clusters(plan)}


def _cell_layer(plan: Plan, cells: np.ndarray, **first: np.ndarray) -> tuple[Columns, np.ndarray]:
    land = plan.land
    lon, lat = convert(land.grid.centres[cells], land.grid.crs, WGS84).round(7).T.copy()
    columns = first | {WORK_FIELD: _works(land, cells), STATUS_FIELD: status_texts(land.status[cells])}
    columns |= {"risk": land.risk[cells], "cost": plan.costs[cells], "area_km2": land.areas_km2[cells]}
    if land.district_names:
        columns[DISTRICT_FIELD] = land.district_texts(land.districts[cells])
    return columns | {"lon": lon, "lat": lat}, land.grid.outlines(cells)


def left_out_cells(plan: Plan) -> np.ndarray:
    """The open hazards and the high-risk cells that are not planned, the riskiest first."""
    cells = np.flatnonzero((plan.is_high_risk | np.isin(plan.land.status, OPEN_HAZARDS)) & (plan.ranks == 0))
    return np.asarray(cells[np.argsort(-np.nan_to_num(plan.land.risk[cells]), kind="stable")])


def _route_layer(land: Land, routes: Routes) -> tuple[Columns, np.ndarray]:
    grid = land.grid
    on_route = routes.pixels > 0
    owners = grid.owner[on_route]
    pixel_share = float((grid.lattice.size / grid.size).prod())

    def along(amounts: np.ndarray, elsewhere: float) -> np.ndarray:
        own = np.append(amounts, elsewhere)[owners]
        return pixel_share * np.bincount(routes.pixels[on_route], own, len(routes.ends) + 1)[1:]

    columns = {
        "from_rank": routes.ends[:, 1].astype(np.int32),
        "to_rank": np.ma.masked_equal(routes.ends[:, 0].astype(np.int32), 0),
        "area_km2": along(land.areas_km2, land.areas_km2.mean()),
        "exp_mined": along(np.where(land.is_released, 0, expected_mined(land)), np.nan),
        "no_data": along(np.isnan(land.risk) & ~land.is_released, 1).round().astype(np.int32),
        "use": np.full(len(routes.ends), tr("Land to survey. Not a safe lane."), object),
    }
    return columns, outlines_of(grid.lattice, routes.pixels)[1]


def _blank_layer(land: Land, blanks: Blanks) -> tuple[Columns, np.ndarray]:
    numbers, shapes = outlines_of(land.grid.lattice, blanks.gaps + 2 * blanks.margin)
    meanings = np.array([tr("Risk not known."), tr("Beyond the mapped land. Risk not known.")], object)
    return {"meaning": meanings[numbers - 1]}, shapes


def _hazard_layer(land: Land) -> tuple[Columns, np.ndarray]:
    """All recorded hazards that are not finished, whether or not they are planned."""
    is_open = np.isin(land.status, (*OPEN_HAZARDS, LandStatus.IN_PROGRESS))
    numbers, shapes = outlines_of(land.grid.lattice, np.append(land.status * is_open, 0)[land.grid.owner])
    return {STATUS_FIELD: status_texts(numbers)}, shapes


def _district_layer(plan: Plan) -> tuple[Columns, np.ndarray]:
    """Each district's land and its part of the plan, in km2. Land in no named district has a row too."""
    land = plan.land
    numbers = np.where(np.isfinite(land.risk) | (plan.ranks > 0), land.districts + 2, 0)
    present, shapes = outlines_of(land.grid.lattice, np.append(numbers, 0)[land.grid.owner])
    planned = plan.ranks > 0
    moves = (plan.terms.move_cost or 0) / np.bincount(plan.ranks).clip(1)[plan.ranks]

    def total(which: np.ndarray, amounts: np.ndarray = land.areas_km2) -> np.ndarray:
        return np.bincount(numbers[which], amounts[which], numbers.max() + 1)[present].round(9)

    columns = {
        DISTRICT_FIELD: land.district_texts(present - 2),
        "area_km2": total(numbers > 0),
        "hazard_km2": total(np.isin(land.status, OPEN_HAZARDS)),
        "survey_km2": total(planned & land.needing(Work.SURVEY)),
        "clear_km2": total(planned & land.needing(Work.CLEARANCE)),
        "waits_km2": total(~planned & np.isin(land.status, OPEN_HAZARDS)),
        "cost": total(planned, plan.costs + moves),
        "exp_mined": total(planned, expected_mined(land)),
    }
    return columns, shapes


def left_out_km2(plan: Plan) -> dict[str, float]:
    """The area outside the plan, by the name of its LeftOut cause."""
    outside = (plan.ranks == 0) & np.isfinite(plan.land.risk)
    areas = np.bincount(why_left_out(plan)[outside], plan.land.areas_km2[outside], len(LeftOut))
    return {cause.name: float(areas[cause]) for cause in LeftOut if areas[cause]}


def write_plan(path: Path, plan: Plan, routes: Routes, blanks: Blanks, record: dict[str, Any]) -> list[str]:
    """Returns warnings about a person's edits that were kept apart."""
    land = plan.land
    grid = land.grid
    left_out = left_out_cells(plan)
    causes = np.array([cause.text for cause in LeftOut], object)[why_left_out(plan)[left_out]]
    layers = {
        "clusters": (
            cluster_columns(plan, Reasons(land)),
            outlines_of(grid.lattice, np.append(plan.ranks, 0)[grid.owner])[1],
        ),
        "cells": _cell_layer(plan, plan.chosen, rank=plan.ranks[plan.chosen]),
        "routes": _route_layer(land, routes),
        "left_out": _cell_layer(plan, left_out, why=causes),
        "no_data": _blank_layer(land, blanks),
        "hazards": _hazard_layer(land),
        "districts": _district_layer(plan),
    }
    with geopackage.writing(path) as package:
        for name, (columns, shapes) in layers.items():
            is_cells = name in ("cells", "left_out")
            wkb = shapes if is_cells else shapely.to_wkb(shapes)
            kind = kind_of(wkb) if is_cells else "MultiPolygon"
            package.write_layer(name, columns, wkb, kind, grid.crs, _STYLES.get(name, name), record)
    return package.notes
