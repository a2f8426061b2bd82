"""The predict-risk job."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.geopackage import check_replaceable, record_of
from ..files.layers import as_text
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, convert
from ..grids.cell_layers import read_grid, write_cells
from ..grids.cells import CELLS_LAYER, DISTRICT_FIELD, Grid
from ..grids.land_records import LandRecords, read_records, status_texts
from ..grids.overlays import skipped_shapes
from ..grids.risk_raster import write_risk_raster
from ..grids.status import OPEN_FIELD, RELEASED, STATUS_FIELD, Band, LandStatus
from ..language import tr
from ..results.risk import RiskMapResult
from ..work.progress import Progress
from ..work.threads import in_parallel
from . import names
from .inputs import Columns, holds_event, is_needed, read_features, take
from .reasons import reasons
from .risk_model import RANKING_NOTE, RiskModel, read_model

PART = 25_000  # Cells at a time.
CELL_SIZE_RATIO = 1.25
LEAST_RISK = 1e-6  # Only released land has a risk of 0, and only a confirmed hazard one of 1.
SUSPECTED_RISK = 0.5  # At least.


@dataclass(frozen=True)
class _Cells:
    """What a prediction is made from."""

    grid: Grid
    columns: Columns
    holding: np.ndarray  # Which cells hold an event.
    records: LandRecords
    districts: np.ndarray | None


def _parts(count: int) -> list[slice]:
    return [np.s_[start : start + PART] for start in range(0, count, PART)]


def _read_cells(path: Path, crs: str | None, label: str | None, model: RiskModel) -> _Cells:
    """The label and district fields are those that the model was trained with, where the grid has them."""
    trained_with = model.record.get("parameters", {})
    label_fields = [label] if label else [trained_with.get("label", "label"), "label"]
    district_fields = [DISTRICT_FIELD, trained_with.get("block", DISTRICT_FIELD)]
    wanted = set(map(folded, (names.INSIDE, STATUS_FIELD, OPEN_FIELD, *label_fields, *district_fields)))
    grid = read_grid(path, crs, lambda name: folded(name) in wanted or is_needed(name, model.forms))
    layer = grid.layer
    records = read_records(grid, layer.named(label) if label else next(filter(layer.has, label_fields), None))
    district = next(filter(layer.has, district_fields), None)
    districts = as_text(layer.columns[layer.named(district)]) if district else None
    return _Cells(grid, read_features(layer, model.forms), holds_event(layer, len(grid.centres)), records, districts)


def _mismatches(grid: Grid, model: RiskModel) -> list[str]:
    """Warnings of how the grid differs from the one that the model learnt on."""
    warnings = []
    kinds = dict.fromkeys(filter(None, map(names.event_type, model.forms)))
    if absent := [kind for kind in kinds if not grid.layer.has(names.of_type(names.NEAREST, kind))]:
        if len(absent) == len(kinds) and not model.whole.model.needs_events:
            raise InputError(
                tr(
                    "{layer} has none of the event types that the model needs: {absent}.",
                    layer=grid.layer.name,
                    absent="; ".join(absent),
                )
            )
        warnings.append(
            tr("The grid has no events of these types, which the model knows: {absent}.", absent="; ".join(absent))
        )
    if not 1 / CELL_SIZE_RATIO < grid.cell_km / model.cell_km < CELL_SIZE_RATIO:
        warnings.append(
            tr(
                "The model learnt on cells of {learnt_m:,.0f} m and these are {own_m:,.0f} m. The order of the risks "
                "holds better than their values.",
                learnt_m=1000 * model.cell_km,
                own_m=1000 * grid.cell_km,
            )
        )
    return warnings


def risk_now(estimate: np.ndarray, records: LandRecords) -> np.ndarray:
    """What is recorded of each cell comes before the model's `estimate`, which fills in the unknown land."""
    estimate = estimate.astype(float).clip(LEAST_RISK, 1 - LEAST_RISK)
    working = records.status == LandStatus.IN_PROGRESS
    return np.select(
        [
            np.isin(records.status, RELEASED),
            (records.status == LandStatus.CONFIRMED) | (working & (records.labels == 1)),
            (records.status == LandStatus.SUSPECTED) | working,
        ],
        [0, 1, SUSPECTED_RISK + (1 - SUSPECTED_RISK) * estimate],
        np.maximum(1 - (1 - estimate) ** records.open_share, LEAST_RISK),
    ).astype(np.float32)


def _bands(cells: _Cells, model: RiskModel, progress: Progress) -> dict[Band, np.ndarray]:
    def predict(part: slice) -> np.ndarray:
        own = take(cells.columns, part)
        unlike = np.any(list(model.unlike(own).values()), axis=0)
        return np.array([*model.predict(own, cells.holding[part]), unlike], np.float32)

    estimate, error, unlike = np.hstack(
        list(in_parallel(predict, _parts(len(cells.holding)), progress, tr("Predicting")))
    )
    risk = risk_now(estimate, cells.records)
    return {
        Band.RISK: risk,
        Band.UNCERTAINTY: np.where((risk == 0) | (risk == 1), 0, error),
        Band.UNLIKE: unlike,
        Band.STATUS: cells.records.status,
        Band.OPEN_SHARE: cells.records.open_share,
        Band.ESTIMATE: estimate,
    }


def _explained(
    cells: _Cells, top: np.ndarray, bands: dict[Band, np.ndarray], model: RiskModel, progress: Progress
) -> Columns:
    """The columns of the layer of the `top` cells."""

    def explain(part: slice) -> Columns:
        rows = top[part]
        return reasons(model, take(cells.columns, rows), cells.holding[rows], cells.records.status[rows])

    parts = list(in_parallel(explain, _parts(len(top)), progress, tr("Finding reasons")))
    unlike = np.full(len(top), None)
    for name, odd in reversed(model.unlike(take(cells.columns, top)).items()):
        unlike[odd] = tr("Unlike the training data in: {name}", name=names.in_words(names.group_of(name)))
    lon, lat = convert(cells.grid.centres[top], cells.grid.crs, WGS84).round(7).T.copy()
    return {
        "rank": np.arange(1, len(top) + 1, dtype=np.int32),
        "risk": bands[Band.RISK][top],
        "uncertain": bands[Band.UNCERTAINTY][top],
        STATUS_FIELD: status_texts(cells.records.status[top]),
        OPEN_FIELD: cells.records.open_share[top],
        "estimate": bands[Band.ESTIMATE][top],
        **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        "unlike": unlike,
        "lon": lon,
        "lat": lat,
        **({} if cells.districts is None else {DISTRICT_FIELD: cells.districts[top]}),
    }


def predict_risk(
    *,
    grid: Path,
    model: Path,
    label: str | None,
    explain: int,
    crs: str | None,
    out: Path,
    cells: Path | None,
    progress: Progress,
) -> RiskMapResult:
    """Write the risk raster, and the riskiest cells with their reasons."""
    cells = cells or out.with_name(f"{out.stem}_cells.gpkg")
    parameters = dict(locals())
    check_replaceable(cells, [CELLS_LAYER], ("predict-risk",))
    trained = read_model(model)
    progress.update(0, tr("Reading the grid"))
    source = _read_cells(grid, crs, label, trained)
    warnings = skipped_shapes(source.grid.layer.name, source.grid.skipped) + _mismatches(source.grid, trained)
    bands = _bands(source, trained, progress.part(0.2, 0.8))
    top = np.argsort(-bands[Band.RISK], kind="stable")[:explain]
    table = _explained(source, top, bands, trained, progress.part(0.8, 0.95))
    record = record_of(
        "predict-risk",
        parameters,
        model_hash=trained.sha256,
        ranking=trained.is_ranking,
        time_test=trained.record.get("time_test"),
    )
    warnings += write_cells(cells, table, source.grid.outlines(top), source.grid.crs, "risk_cells", record)
    write_risk_raster(out, source.grid, bands, source.districts, record)

    count = len(source.holding)
    if unlike := int(bands[Band.UNLIKE].sum()):
        warnings.append(
            tr(
                "{unlike:,} of the {count:,} cells are unlike the training data. Band 3 marks them.",
                unlike=unlike,
                count=count,
            )
        )
    if disputed := int((source.holding & (source.records.status == LandStatus.CANCELLED)).sum()):
        warnings.append(
            tr(
                "Cancelled cells that hold an event, and have a risk of 0: {disputed:,}. If an event came after the "
                "survey, record its land as suspected.",
                disputed=disputed,
            )
        )
    summary = [
        tr(
            "Risk for {count:,} cells, by the model '{title}'. A low risk does not make land safe.",
            count=count,
            title=tr(trained.whole.model.title),
        ),
        tr("Land status: {tally}.", tally=source.records.tally()),
        tr("The riskiest {top:,} are in {cells}, with reasons.", top=len(top), cells=cells),
    ]
    warnings += [RANKING_NOTE] * trained.is_ranking
    return RiskMapResult(summary, warnings, count=count, unlike=unlike, cells=str(cells), ranking=trained.is_ranking)
