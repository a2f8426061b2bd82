"""What is known of each cell before planning: its risk, status, cost and worth."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import RectBivariateSpline

from ..errors import InputError
from ..files.layers import as_text, read_layer
from ..geometry.geodesy import in_space, km_per_unit
from ..grids.cell_layers import read_grid
from ..grids.cells import DISTRICT_FIELD, Grid
from ..grids.land_records import SURVEYED_SHARE, read_records
from ..grids.overlays import cells_within, district_names, raster_values, shapes_on, skipped_shapes
from ..grids.risk_raster import ESTIMATE_FIELD, RISK_FIELD, numbered, read_risk_raster
from ..grids.status import OPEN_FIELD, OPEN_HAZARDS, RELEASED, STATUS_FIELD, LandStatus, Work
from ..language import noted, tr

RASTER_SUFFIXES = (".tif", ".tiff", ".vrt", ".img", ".asc", ".sdat")
MAP_AREA_ERROR = 0.005  # Within this, a cell's area is the one that the map shows.
AREA_SAMPLES = 30  # Along each side of the map.
# A ranking's scores are no chances, so a record comes before any of them. A suspected hazard scores at least 0.5,
# and at the default decay an unknown cell among others adds at most about 3 to the objective.
SUSPECTED_WORTH = 6


@dataclass(frozen=True)
class Sources:
    """The job's parameters that describe the land."""

    risk: Path
    risk_field: str | None = None
    cost: Path | None = None
    cost_field: str | None = None
    weight: Path | None = None
    weight_field: str | None = None
    released: tuple[Path, ...] | list[Path] = ()
    districts: Path | None = None
    district_field: str | None = None
    crs: str | None = None


@dataclass(frozen=True)
class Land:
    """Each array has one entry for each cell of the grid."""

    grid: Grid
    risk: np.ndarray  # From 0 to 1, or NaN where it is not known.
    values: np.ndarray  # What working the cell is worth.
    status: np.ndarray  # LandStatus numbers.
    open_share: np.ndarray  # Of the cell, that is not released.
    areas_km2: np.ndarray
    costs: np.ndarray | None  # If the user gave one for each cell.
    districts: np.ndarray  # An index into `district_names`, or -1.
    district_names: list[str]
    is_weighted: bool

    @property
    def is_ranking(self) -> bool:
        """Whether the risks only order the land, so that their sums mean nothing."""
        return bool(self.grid.layer.record.get("ranking"))

    @cached_property
    def is_released(self) -> np.ndarray:
        """Cancelled or cleared cells."""
        return np.isin(self.status, RELEASED)

    @cached_property
    def is_remnant(self) -> np.ndarray:
        """Cells with no open hazard that are mostly released. A task there would mostly repeat finished work."""
        return np.asarray((self.status == LandStatus.UNKNOWN) & (self.open_share <= 1 - SURVEYED_SHARE))

    def needing(self, work: Work) -> np.ndarray:
        """The cells whose status calls for this work."""
        if work is Work.CLEARANCE:
            return np.asarray(self.status == LandStatus.CONFIRMED)
        return np.isin(self.status, (LandStatus.UNKNOWN, LandStatus.SUSPECTED))

    def district_texts(self, numbers: np.ndarray) -> np.ndarray:
        """The names of the districts with these indices, and None for -1."""
        return np.asarray(np.array([*self.district_names, None], object)[numbers])


def _areas_km2(grid: Grid) -> np.ndarray:
    def on_ground(centres: np.ndarray) -> np.ndarray:
        across, up = (
            in_space(centres + half, grid.crs) - in_space(centres - half, grid.crs) for half in np.diag(grid.size / 2)
        )
        return np.asarray(np.linalg.norm(np.cross(across, up), axis=1))

    on_map = float(grid.size.prod() * km_per_unit(grid.crs) ** 2)
    sample = on_ground(grid.centres[:: 1 + len(grid.centres) // 5000])
    if not np.isfinite(sample).all():
        raise InputError(tr("The coordinates of {layer} do not fit its coordinate system.", layer=grid.layer.name))
    if km_per_unit(grid.crs) < 1 and abs(sample / on_map - 1).max() < MAP_AREA_ERROR:
        return np.full(len(grid.centres), round(on_map, 12))
    if min(grid.lattice.shape) < AREA_SAMPLES:
        return on_ground(grid.centres)
    # A cell's area changes smoothly over the map.
    rows, columns = (np.linspace(0, side - 1, AREA_SAMPLES) for side in grid.lattice.shape)
    known = on_ground(grid.lattice.centres(np.repeat(rows, AREA_SAMPLES), np.tile(columns, AREA_SAMPLES)))
    surface = RectBivariateSpline(rows, columns, known.reshape(AREA_SAMPLES, AREA_SAMPLES))
    return grid.sample(surface(*map(np.arange, grid.lattice.shape)))


class _Faults(NamedTuple):
    """What to say when both a raster and a field are given, when values are negative, and when some are missing."""

    both: str
    negative: str
    gaps: str


_WEIGHT_FAULTS = _Faults(
    noted("Give a weight raster or a weight field, not both."),
    noted("{where} has a negative weight in {cells:,} cells, down to {least:g}."),
    noted("{where} has no weight for {cells:,} cells that have a risk. Fill its gaps."),
)
_COST_FAULTS = _Faults(
    noted("Give a cost raster or a cost field, not both."),
    noted("{where} has a negative cost in {cells:,} cells, down to {least:g}."),
    noted("{where} has no cost for {cells:,} cells that have a risk. Fill its gaps."),
)


def _amounts(
    grid: Grid, raster: Path | None, field: str | None, needed: np.ndarray, words: _Faults
) -> np.ndarray | None:
    if raster and field:
        raise InputError(tr(words.both))
    if raster:
        amounts = next(iter(raster_values(grid, raster, categories=False).values()))
    elif field:
        amounts = grid.layer.numbers(grid.layer.named(field))
    else:
        return None
    where = raster.name if raster else tr("The field '{field}'", field=field)
    if negative := int((amounts < 0).sum()):
        raise InputError(tr(words.negative, where=where, cells=negative, least=np.nanmin(amounts)))
    if gaps := int((needed & ~np.isfinite(amounts)).sum()):
        raise InputError(tr(words.gaps, where=where, cells=gaps))
    # Seven digits, so that a 32-bit 0.1 is not a little more than a tenth.
    amounts = np.where(np.isfinite(amounts), amounts, 0)
    digits = 10.0 ** (6 - np.floor(np.log10(np.maximum(amounts, 1e-30), dtype=float)))
    return np.asarray((amounts * digits).round() / digits if amounts.dtype == np.float32 else amounts)


def _risks(grid: Grid, field: str) -> np.ndarray:
    risk = grid.layer.numbers(grid.layer.named(field)).astype(float)
    if len(odd := risk[(risk < 0) | (risk > 1)]):
        raise InputError(
            tr(
                "Risk must lie in 0..1, but {cells:,} cells of {layer} lie outside, such as {example:g}. Rescale it "
                "or, if that value means 'no data', mark it so.",
                cells=len(odd),
                layer=grid.layer.name,
                example=odd[0],
            )
        )
    if not (risk > 0).any():
        raise InputError(tr("No cell of {layer} has a risk above 0.", layer=grid.layer.name))
    return risk


def _statuses(grid: Grid, is_raster: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's land status, and its share that is not released."""
    columns = grid.layer.columns
    if not (is_raster and STATUS_FIELD in columns):
        records = read_records(grid, "label")
        return records.status, records.open_share
    status = np.nan_to_num(columns[STATUS_FIELD])
    if not np.isin(status, list(LandStatus)).all():
        raise InputError(
            tr(
                "The land status in {layer} has been blurred. Warp the raster with nearest-neighbour resampling.",
                layer=grid.layer.name,
            )
        )
    return status.astype(np.int8), np.nan_to_num(columns.get(OPEN_FIELD, np.ones(len(status))), nan=1)


def _released(grid: Grid, sources: Sources, status: np.ndarray, warnings: list[str]) -> np.ndarray:
    """The cells wholly in the released land. One that is only partly in it, or has an open hazard, may hold mines."""
    layers = (read_layer(path, lambda name: False) for path in sources.released)
    shapes = np.concatenate([shapes_on(grid.lattice, layer, warnings, only_polygons=True) for layer in layers])
    released = grid.sample(cells_within(grid.lattice, shapes))
    if not released.any():
        warnings.append(tr("No cell lies wholly in the released land, so none is left out."))
    is_open = np.isin(status, OPEN_HAZARDS)
    if disputed := int((released & is_open).sum()):
        warnings.append(
            tr(
                "The risk map has an open hazard in {cells:# cell|# cells} of the released land, and it stays open. "
                "If that work is finished, record it in the grid and predict the risk again.",
                cells=disputed,
            )
        )
    return np.asarray(released & ~is_open)


def _districts(grid: Grid, sources: Sources, warnings: list[str]) -> tuple[list[str], np.ndarray]:
    layer = grid.layer
    if sources.districts:
        return numbered(grid.sample(district_names(grid.lattice, sources.districts, sources.district_field, warnings)))
    if sources.district_field or layer.has(DISTRICT_FIELD):
        return numbered(as_text(layer.columns[layer.named(sources.district_field or DISTRICT_FIELD)]))
    return [], np.full(len(grid.centres), -1, np.int32)


def read_land(sources: Sources, keep_blanks: bool, warnings: list[str]) -> Land:
    """Adds to the `warnings`. With `keep_blanks`, a raster's pixels without data are cells too, and can be required."""
    is_raster = sources.risk.suffix.lower() in RASTER_SUFFIXES
    grid = read_risk_raster(sources.risk, keep_blanks) if is_raster else read_grid(sources.risk, sources.crs)
    warnings += skipped_shapes(grid.layer.name, grid.skipped)
    risk = _risks(grid, sources.risk_field or RISK_FIELD)
    status, open_share = _statuses(grid, is_raster)
    if sources.released:
        status[_released(grid, sources, status, warnings)] = LandStatus.CANCELLED
    needed = np.isfinite(risk) & ~np.isin(status, RELEASED)
    if not needed.any():
        raise InputError(tr("All the land that has a risk is released."))

    # Every confirmed hazard is certain. Those with more evidence of danger round them come first.
    confirmed = status == LandStatus.CONFIRMED
    estimate = grid.layer.numbers(grid.layer.named(ESTIMATE_FIELD)) if grid.layer.has(ESTIMATE_FIELD) else risk
    values = np.where(confirmed, (1 + np.nan_to_num(estimate).clip(0, 1)) / 2, np.nan_to_num(risk))
    if grid.layer.record.get("ranking"):
        values[status == LandStatus.SUSPECTED] *= SUSPECTED_WORTH
    weights = _amounts(grid, sources.weight, sources.weight_field, needed, _WEIGHT_FAULTS)
    names, districts = _districts(grid, sources, warnings)
    return Land(
        grid=grid,
        risk=np.where(confirmed, 1, risk),
        values=values if weights is None else values * weights,
        status=status,
        open_share=open_share,
        areas_km2=_areas_km2(grid),
        costs=_amounts(grid, sources.cost, sources.cost_field, needed, _COST_FAULTS),
        districts=districts,
        district_names=names,
        is_weighted=weights is not None,
    )
