"""The predict-risk job."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from ..errors import InputError
from ..files.catalogue import STYLES
from ..files.disk import beside, put_in_place, write_whole
from ..files.geopackage import RECORD_KEY, check_replaceable, record_of
from ..geometry.geodesy import WGS84, convert
from ..grids.cells import Grid, read_grid, write_cells
from ..results import LooseResult, Result
from ..work.progress import Progress
from ..work.threads import in_parallel
from . import names
from .inputs import Columns, holds_event, is_needed, read_features, take
from .reasons import reasons
from .risk_model import RiskModel, read_model

BANDS = ("risk", "uncertainty", "unlike the training data")
PART = 25_000  # Cells at a time.
CELL_SIZE_RATIO = 1.25


def _parts(count: int) -> list[slice]:
    return [np.s_[start : start + PART] for start in range(0, count, PART)]


def _write_raster(path: Path, grid: Grid, bands: np.ndarray, record: dict[str, Any]) -> None:
    lattice = grid.lattice
    options = {"nodata": np.nan, "tiled": True, "compress": "DEFLATE", "predictor": 3, "interleave": "band"}
    with beside(path) as draft:
        shape = (lattice.shape[1], lattice.shape[0], len(BANDS))
        with rasterio.open(draft, "w", "GTiff", *shape, lattice.crs, lattice.placing, "float32", **options) as raster:
            for band, values in enumerate(bands, 1):
                raster.write(grid.paint(values), band)
            raster.descriptions = BANDS
            raster.update_tags(**{RECORD_KEY: json.dumps(record)})
        # QGIS would go on showing an earlier raster's overviews and statistics.
        for suffix in (".ovr", ".aux.xml"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        put_in_place(draft, path)
    if not path.with_suffix(".qml").exists():
        write_whole(path.with_suffix(".qml"), (STYLES / "risk_raster.qml").read_bytes())


def _explained(model: RiskModel, columns: Columns, holding: np.ndarray, progress: Progress) -> Columns:
    def explain(part: slice) -> np.ndarray:
        return reasons(model, take(columns, part), holding[part])

    texts = np.vstack(list(in_parallel(explain, _parts(len(holding)), progress, "Finding reasons")))
    unlike = np.full(len(holding), None)
    for name, odd in reversed(model.unlike(columns).items()):
        unlike[odd] = f"Unlike the training data in: {names.in_words(names.group_of(name))}"
    return {**{f"reason_{number}": column.copy() for number, column in enumerate(texts.T, 1)}, "unlike": unlike}


def predict_risk(
    *, grid: Path, model: Path, explain: int, crs: str | None, out: Path, cells: Path | None, progress: Progress
) -> Result:
    parameters = dict(locals())
    cells = cells or out.with_name(f"{out.stem}_cells.gpkg")
    check_replaceable(cells, ["cells"], ("predict-risk",))
    trained = read_model(model)
    progress.update(0, "Reading the grid")
    source = read_grid(grid, crs, lambda name: name in (names.INSIDE, "district") or is_needed(name, trained.forms))
    columns, count = read_features(source.layer, trained.forms), len(source.centres)
    holding, warnings = holds_event(source.layer, count), []
    kinds = dict.fromkeys(filter(None, map(names.event_type, trained.forms)))
    if absent := [kind for kind in kinds if not source.layer.has(names.of_type(names.NEAREST, kind))]:
        if len(absent) == len(kinds) and not trained.whole.model.needs_events:
            raise InputError(
                f"{source.layer.name} has none of the event types that the model needs: {'; '.join(absent)}."
            )
        warnings.append(f"The grid has no events of these types, which the model knows: {'; '.join(absent)}.")
    if not 1 / CELL_SIZE_RATIO < source.cell_km / trained.cell_km < CELL_SIZE_RATIO:
        warnings.append(
            f"The model learnt on cells of {1000 * trained.cell_km:,.0f} m and these are "
            f"{1000 * source.cell_km:,.0f} m. "
            "The order of the risks holds better than their values."
        )

    def predict(part: slice) -> np.ndarray:
        own = take(columns, part)
        unlike = np.any(list(trained.unlike(own).values()), axis=0)
        return np.array([*trained.predict(own, holding[part]), unlike], np.float32)

    bands = np.hstack(list(in_parallel(predict, _parts(count), progress.part(0.2, 0.8), "Predicting")))
    risk, error, unlike = bands
    top = np.argsort(-risk, kind="stable")[:explain]
    lon, lat = convert(source.centres[top], source.crs, WGS84).round(7).T
    table = {"rank": np.arange(1, len(top) + 1, dtype=np.int32), "risk": risk[top], "uncertain": error[top]}
    table |= _explained(trained, take(columns, top), holding[top], progress.part(0.8, 0.95))
    table |= {"lon": lon.copy(), "lat": lat.copy()}
    if "district" in source.layer.columns:
        table["district"] = source.layer.columns["district"][top]
    record = record_of("predict-risk", parameters, model_hash=trained.sha256)
    _write_raster(out, source, bands, record)
    write_cells(cells, table, source.outlines(top), source.crs, "risk_cells", record)

    if unlike.any():
        warnings.append(
            f"{int(unlike.sum()):,} of the {count:,} cells are unlike the training data. Band 3 marks them."
        )
    summary = [
        f"Risk for {count:,} cells, by the model '{trained.whole.model.title}'. A low risk does not make land safe.",
        f"The riskiest {len(top):,} are in {cells}, with reasons.",
    ]
    return LooseResult(summary, warnings, {"count": count, "unlike": int(unlike.sum()), "cells": str(cells)})
