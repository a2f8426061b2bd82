"""Opening a user's raster, and where its pixels lie."""

import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import MemoryFile
from rasterio.vrt import WarpedVRT

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert, utm_epsg
from ..language import tr

ANCHORS_A_SIDE = 17
# Of the raster's side. A control point farther than this from where the others put it is a mistake.
MAX_MISFIT_SHARE = 0.1
MISFIT_TAG = "HOLOMINE_MISFIT_PX"

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)  # Jobs say so themselves.


def open_raster(path: Path) -> Any:
    """The rasterio dataset. One that is placed by control points comes back with a transform, like any other.

    Read its numbers through `raster_values`, which knows what is a void.
    """
    try:
        dataset = rasterio.open(path)
    except RasterioError as error:
        raise InputError(tr("{file} cannot be read as a raster: {error}", file=path.name, error=error)) from None
    if not dataset.count:
        raise InputError(
            tr("{file} holds several rasters or none. Export the one to use as a GeoTIFF.", file=path.name)
        )
    if dataset.transform.is_identity and dataset.gcps[0]:
        with dataset:
            return _placed_by_points(dataset, path.name)
    return dataset


def _placed_by_points(dataset: Any, name: str) -> Any:
    """A virtual raster: the same pixels if one affine transform meets the points, or else bent through them."""
    points, crs = dataset.gcps
    crs = crs or dataset.crs
    pixels = np.array([(point.col, point.row, 1) for point in points])
    places = np.array([(point.x, point.y) for point in points])
    if not crs:
        raise InputError(tr("The control points of {name} have no coordinate system. Assign one.", name=name))
    terms, _, rank, _ = np.linalg.lstsq(pixels, places, rcond=1e-9)
    placing = rasterio.Affine(*terms.T.ravel())
    if rank < 3 or placing.is_degenerate:
        raise InputError(tr("{name} needs at least three control points that are not on one line.", name=name))
    misses_px = np.linalg.norm(np.transpose(~placing @ places.T) - pixels[:, :2], axis=1)
    if misses_px.max() > MAX_MISFIT_SHARE * max(dataset.shape):
        raise InputError(
            tr(
                "The control points of {name} disagree by {misses_px:,.0f} pixels. Check them.",
                name=name,
                misses_px=misses_px.max(),
            )
        )

    with MemoryFile(ext=".vrt") as memory:
        if misses_px.max() <= 1:
            rasterio.shutil.copy(dataset, memory.name, driver="VRT")
            with rasterio.open(memory.name, "r+") as virtual:
                virtual.gcps = ([], crs)
                virtual.transform = placing
                virtual.crs = crs
        else:
            masked = dataset.nodata is not None or ColorInterp.alpha in dataset.colorinterp
            with WarpedVRT(dataset, src_crs=crs, crs=crs, add_alpha=not masked, SRC_METHOD="GCP_TPS") as bent:
                rasterio.shutil.copy(bent, memory.name, driver="VRT")
            with rasterio.open(memory.name, "r+") as virtual:
                virtual.update_tags(**{MISFIT_TAG: misses_px.max()})
                for band, description in enumerate(dataset.descriptions, 1):
                    virtual.set_band_description(band, description or "")
        return rasterio.open(memory.read().decode())


def misfit_px(dataset: Any) -> float:
    """How far the raster was bent to meet its control points, which is how far it may be off between them."""
    return float(dataset.tags().get(MISFIT_TAG, 0))


def is_placed(dataset: Any) -> bool:
    """Whether the raster has a place on the Earth."""
    return bool(
        dataset.crs and (dataset.crs.is_geographic or dataset.crs.is_projected) and not dataset.transform.is_identity
    )


def to_zone(pixels: np.ndarray, placing: Any, crs: int | str, epsg: int) -> np.ndarray:
    """Pixels, as (n, 2) columns and rows, in the coordinates of `epsg`."""
    return convert(np.transpose(placing @ np.reshape(pixels, (-1, 2)).T), crs, epsg)


@dataclass(frozen=True)
class Grid:
    """Where a raster's pixels lie."""

    placing: Any
    crs: str
    epsg: int  # Its own UTM zone.
    pixel_m: np.ndarray  # Across and down.


def grid_of(dataset: Any, path: Path) -> Grid:
    """The place of a raster that `is_placed`."""
    crs = dataset.crs.to_wkt()
    middle = np.array([(0, 0), (1, 0), (0, 1)]) + np.array(dataset.shape[::-1]) / 2
    lon_lat = to_zone(middle[:1], dataset.transform, crs, WGS84)
    if not (abs(lon_lat) <= (360, 90)).all():
        raise InputError(tr("The coordinates of {file} do not fit its coordinate system.", file=path.name))
    epsg = utm_epsg(lon_lat)
    on_grid = to_zone(middle, dataset.transform, crs, epsg)
    return Grid(dataset.transform, crs, epsg, np.hypot(*(on_grid[1:] - on_grid[0]).T))


def anchor_pixels(size: tuple[int, int]) -> np.ndarray:
    """Pixels spread evenly over a raster, between which its place on the map can be interpolated."""
    return np.array(list(product(*(np.linspace(0, side, ANCHORS_A_SIDE) for side in size))))


def gdal_settings() -> Any:
    """GDAL's block cache is otherwise 5 % of the computer's memory."""
    return rasterio.Env(GDAL_CACHEMAX=192 * 2**20)
