"""Opening a user's raster."""

import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert, utm_epsg

ANCHORS_A_SIDE = 17

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)  # Jobs say so themselves.


def open_raster(path: Path) -> Any:
    try:
        dataset = rasterio.open(path)
    except RasterioError as error:
        raise InputError(f"{path.name} cannot be read as a raster: {error}") from None
    if not dataset.count:
        raise InputError(f"{path.name} holds several rasters or none. Export the one to use as a GeoTIFF.")
    return dataset


def is_placed(dataset: Any) -> bool:
    return bool(
        dataset.crs and (dataset.crs.is_geographic or dataset.crs.is_projected) and not dataset.transform.is_identity
    )


def to_zone(pixels: np.ndarray, placing: Any, crs: int | str, epsg: int) -> np.ndarray:
    return convert(np.transpose(placing @ np.reshape(pixels, (-1, 2)).T), crs, epsg)


@dataclass(frozen=True)
class Grid:
    """Where a raster's pixels lie."""

    placing: Any
    crs: str
    epsg: int  # Its own UTM zone.
    pixel_m: np.ndarray  # Across and down.


def grid_of(dataset: Any, path: Path) -> Grid:
    crs, middle = dataset.crs.to_wkt(), np.array([(0, 0), (1, 0), (0, 1)]) + np.array(dataset.shape[::-1]) / 2
    lon_lat = to_zone(middle[:1], dataset.transform, crs, WGS84)
    if not (abs(lon_lat) <= (360, 90)).all():
        raise InputError(f"The coordinates of {path.name} do not fit its coordinate system.")
    epsg = utm_epsg(lon_lat)
    on_grid = to_zone(middle, dataset.transform, crs, epsg)
    return Grid(dataset.transform, crs, epsg, np.hypot(*(on_grid[1:] - on_grid[0]).T))


def anchor_pixels(size: tuple[int, int]) -> np.ndarray:
    """Pixels spread evenly over a raster, between which its place on the map can be interpolated."""
    return np.array(list(product(*(np.linspace(0, side, ANCHORS_A_SIDE) for side in size))))


def gdal_settings() -> Any:
    """GDAL's block cache is otherwise 5 % of the computer's memory."""
    return rasterio.Env(GDAL_CACHEMAX=192 * 2**20)
