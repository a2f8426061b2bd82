"""What is known of each cell before planning: its risk, cost and worth, and what the user has ruled in or out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..errors import InputError
from ..files.layers import as_text, read_layer
from ..geometry.geodesy import EARTH_KM, WGS84, convert, in_space, km_per_unit
from ..grids.cells import Grid, read_grid, read_raster_grid
from ..grids.overlays import cells_met, district_names, polygons_on, raster_values

RASTER_SUFFIXES = (".tif", ".tiff", ".vrt", ".img", ".asc", ".sdat")
MAP_AREA_ERROR = 0.005  # Within this, a cell's area is the one that the map shows.


@dataclass(frozen=True)
class Sources:
    """The job's parameters that describe the land."""

    risk: Path
    risk_field: str | None
    cost: Path | None
    cost_field: str | None
    weight: Path | None
    weight_field: str | None
    include: list[Path]
    released: list[Path]
    districts: Path | None
    district_field: str | None
    crs: str | None


@dataclass(frozen=True)
class Land:
    grid: Grid
    space: np.ndarray  # On the sphere, in km.
    risk: np.ndarray  # NaN where it is not known.
    values: np.ndarray  # Risk times weight.
    costs: np.ndarray
    areas_km2: np.ndarray
    required: np.ndarray
    released: np.ndarray
    districts: np.ndarray | None

    @property
    def allowed(self) -> np.ndarray:
        return np.asarray(self.required | (np.isfinite(self.risk) & ~self.released))


def _areas_km2(grid: Grid) -> np.ndarray:
    def on_ground(centres: np.ndarray) -> np.ndarray:
        across, up = (
            in_space(centres + half, grid.crs) - in_space(centres - half, grid.crs) for half in np.diag(grid.size / 2)
        )
        return np.asarray(np.linalg.norm(np.cross(across, up), axis=1))

    on_map = float(grid.size.prod() * km_per_unit(grid.crs) ** 2)
    sample = on_ground(grid.centres[:: 1 + len(grid.centres) // 5000])
    if km_per_unit(grid.crs) < 1 and abs(sample / on_map - 1).max() < MAP_AREA_ERROR:
        return np.full(len(grid.centres), round(on_map, 12))
    return on_ground(grid.centres)


def _amounts(grid: Grid, raster: Path | None, field: str | None, needed: np.ndarray, noun: str) -> np.ndarray | None:
    if raster and field:
        raise InputError(f"Give a {noun} raster or a {noun} field, not both.")
    if raster:
        amounts, where = next(iter(raster_values(grid, raster, categories=False).values())), raster.name
    elif field:
        amounts, where = grid.layer.numbers(grid.layer.named(field)), f"The field '{field}'"
    else:
        return None
    if negative := int((amounts < 0).sum()):
        raise InputError(f"{where} has a negative {noun} in {negative:,} cells, down to {np.nanmin(amounts):g}.")
    if gaps := int((needed & ~np.isfinite(amounts)).sum()):
        raise InputError(f"{where} has no {noun} for {gaps:,} cells that have a risk. Fill its gaps.")
    # Seven digits, so that a 32-bit 0.1 is not a little more than a tenth.
    amounts = np.where(np.isfinite(amounts), amounts, 0)
    digits = 10.0 ** (6 - np.floor(np.log10(np.maximum(amounts, 1e-30), dtype=float)))
    return np.asarray((amounts * digits).round() / digits if amounts.dtype == np.float32 else amounts)


def read_land(sources: Sources) -> tuple[Land, list[str]]:
    """The land, and warnings about it."""
    required_shapes = [
        (layer := read_layer(path, lambda name: False), *layer.shapes(sources.crs)) for path in sources.include
    ]
    if sources.risk.suffix.lower() in RASTER_SUFFIXES:
        grid = read_raster_grid(sources.risk, "risk", keep_blanks=bool(required_shapes))
    else:
        grid = read_grid(sources.risk, sources.crs)
    name, lattice, warnings = grid.layer.name, grid.lattice, []
    risk = grid.layer.numbers(grid.layer.named(sources.risk_field or "risk")).astype(float)
    if len(odd := risk[(risk < 0) | (risk > 1)]):
        raise InputError(
            f"Risk must lie in 0..1, but {len(odd):,} cells of {name} lie outside, such as {odd[0]:g}. "
            "Rescale it or, if that value means 'no data', mark it so."
        )
    if not (risk > 0).any():
        raise InputError(f"No cell of {name} has a risk above 0.")

    required, released = np.zeros(len(risk), bool), np.zeros(len(risk), bool)
    extent = shapely.box(*grid.centres.min(axis=0) - grid.size / 2, *grid.centres.max(axis=0) + grid.size / 2)
    for layer, shapes, crs in required_shapes:
        met = grid.sample(cells_met(lattice, shapes, crs))
        if not met.any():
            raise InputError(f"The required area {layer.name} meets no cell of {name}.")
        if not extent.buffer(0.01 * grid.size[0]).contains(lattice.own(shapes, crs)).all():
            warnings.append(f"Part of {layer.name} lies beyond {name}, and is not in the plan.")
        required |= met
    if sources.released:
        # A cell that is only partly released may still hold mines.
        rest = extent.difference(shapely.union_all(shapely.make_valid(polygons_on(lattice, sources.released))))
        released = ~grid.sample(cells_met(lattice, np.array([rest]), grid.crs))
        if not released.any():
            warnings.append("No cell lies wholly in the released land, so none is left out.")
        if both := int((required & released).sum()):
            warnings.append(f"{both:,} cells are both required and released. They stay in the plan.")
    needed = required | (np.isfinite(risk) & ~released)
    if not needed.any():
        raise InputError("All the land that has a risk is released.")

    areas = _areas_km2(grid)
    costs = _amounts(grid, sources.cost, sources.cost_field, needed, "cost")
    weights = _amounts(grid, sources.weight, sources.weight_field, needed, "weight")
    districts = None
    if sources.districts:
        districts = grid.sample(district_names(lattice, sources.districts, sources.district_field))
    elif sources.district_field or grid.layer.has("district"):
        districts = as_text(grid.layer.columns[grid.layer.named(sources.district_field or "district")])
    lon, lat = np.radians(convert(grid.centres, grid.crs, WGS84)).T
    space = EARTH_KM * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    if not np.isfinite(space).all():
        raise InputError(f"The coordinates of {name} do not fit its coordinate system.")
    values = np.nan_to_num(risk) * (1 if weights is None else weights)
    return Land(
        grid, space, risk, values, areas if costs is None else costs, areas, required, released & ~required, districts
    ), warnings
