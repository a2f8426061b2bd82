"""Reading a user's terrain model into the survey's grid."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import rasterio
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from scipy import ndimage

from ..errors import InputError
from ..files.raster_bands import elevation_band
from ..files.raster_values import Band
from ..files.rasters import is_placed, open_raster
from ..geometry.geodesy import convert
from ..language import tr
from .surface import Terrain

BLOCK_M = 200  # Photos in one such square share a piece of the model,
REACH_M = 300  # which reaches this far beyond the square.
FINEST_M = 0.4
ZERO_GAP_M = 8.0  # An elevation of zero is fill, not sea level, if no other comes this near to it.
_METRES_PER = {"m": 1.0, "met": 1.0, "ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us": 1200 / 3937}


def _metres_per_unit(dataset: Any, band: int, name: str) -> float:
    axes = pyproj.CRS(dataset.crs).axis_info
    if unit := (dataset.units[band - 1] or "").lower():
        for start, metres in _METRES_PER.items():
            if unit == start or (len(start) > 1 and unit.startswith(start)):
                return metres
        raise InputError(tr("The elevations in {name} are in '{unit}'. Convert them to metres.", name=name, unit=unit))
    if len(axes) > 2:
        return float(axes[2].unit_conversion_factor)
    if "foot" in axes[0].unit_name:
        raise InputError(
            tr(
                "{name} is mapped in feet but does not say whether its elevations are. Set its band's unit to 'ft' or "
                "'m' (gdal_edit -units).",
                name=name,
            )
        )
    return 1.0


def load_terrains(path: Path, epsg: int, positions: np.ndarray) -> list[Terrain]:
    """The terrain round each of (n, 2) positions in the UTM zone `epsg`."""
    with open_raster(path) as dataset:
        if not is_placed(dataset):
            raise InputError(tr("The terrain model {file} has no coordinate system.", file=path.name))
        if dataset.count >= 3 and dataset.dtypes[0] == "uint8":
            raise InputError(tr("{file} is a colour picture, not a terrain model.", file=path.name))
        blocks = [tuple(block) for block in (positions // BLOCK_M).tolist()]
        try:
            pieces = {block: _piece(dataset, path.name, epsg, np.array(block) * BLOCK_M) for block in set(blocks)}
        except RasterioError as error:
            raise InputError(
                tr("The terrain model {file} cannot be read: {cause}", file=path.name, cause=error.__cause__ or error)
            ) from None
    found = [piece for block in blocks if (piece := pieces[block])]
    if len(found) < len(blocks):
        raise InputError(
            tr(
                "The terrain model {file} has no elevations near {lacking} of the {photos} photos.",
                file=path.name,
                lacking=len(blocks) - len(found),
                photos=len(blocks),
            )
        )
    return found


def _piece(dataset: Any, name: str, epsg: int, south_west: np.ndarray) -> Terrain | None:
    wkt = dataset.crs.to_wkt()
    here = convert(south_west, epsg, wkt)
    if not np.isfinite(here).all():
        return None
    spacing = np.hypot(*(convert(here + np.diag(dataset.res), wkt, epsg) - south_west).T).min()
    # Half the model's own spacing, so that resampling it does not round its edges off.
    cell_m = float(np.clip(spacing / 2, FINEST_M, 10))
    side = math.ceil((BLOCK_M + 2 * REACH_M) / cell_m)
    corner = south_west + np.array([-REACH_M, BLOCK_M + REACH_M])
    placing = rasterio.Affine(cell_m, 0, corner[0], 0, -cell_m, corner[1])
    band = elevation_band(dataset)
    grid = Band(dataset, band, ZERO_GAP_M).resample(f"EPSG:{epsg}", placing, (side, side), Resampling.bilinear)
    grid = (grid * _metres_per_unit(dataset, band, name)).astype(np.float32)
    known = (grid > -500) & (grid < 9000)
    if not known.any():
        return None
    rows, columns = ndimage.find_objects(known.astype(np.uint8))[0]
    distances, nearest = ndimage.distance_transform_edt(~known[rows, columns], return_indices=True)
    grid = grid[rows, columns][tuple(nearest)]
    corner = corner + np.array([columns.start, -rows.start]) * cell_m
    return Terrain(grid, (distances * cell_m).astype(np.float32), corner, cell_m, detail_m=float(spacing))
