"""Reading an orthomosaic of any size, CRS and bit depth as 8-bit windows with square pixels."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from rasterio import Affine
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import RasterioError
from rasterio.windows import Window

from ..detection.model import PADDING
from ..errors import InputError
from ..files.rasters import grid_of, is_placed, open_raster, to_zone
from ..geometry.geodesy import WGS84

MAX_PIXELS = 10**11
Bounds = tuple[int, int, int, int]  # Left, top, right and bottom, in the raster's pixels.


@dataclass(frozen=True)
class Orthomosaic:
    path: Path
    size: tuple[int, int]
    striped: bool  # Stored in whole rows, so that narrow windows would decode each row many times.
    bands: list[int]
    white: float | None  # The value shown as white, if the data are not 8-bit already.
    parts: list[Path]  # All its files. A virtual raster changes when any of them does.
    placing: tuple[float, ...]  # The six numbers of its affine transform.
    crs: str | None
    epsg: int
    pixel_m: np.ndarray | None  # Across and down.

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        return to_zone(pixels, Affine(*self.placing), self.crs or WGS84, self.epsg)

    def shape_to_map(self, shape: Any) -> Any:
        return shapely.transform(shapely.segmentize(shape, 2000), self.to_map)

    def read(self, dataset: Any, bounds: Bounds, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The window in RGB, scaled across and down, with no-data in grey; and where it has data."""
        left, top, right, bottom = bounds
        window = Window(left, top, right - left, bottom - top)
        step = max(
            1, int(1 / scale.max())
        )  # GDAL shrinks by whole factors, from overviews if it can; OpenCV does the rest.
        shape = (math.ceil(window.height / step), math.ceil(window.width / step))
        bands = dataset.read(
            self.bands, window=window, out_shape=(len(self.bands), *shape), resampling=Resampling.average
        )
        valid = np.ones(shape, bool)
        if dataset.mask_flag_enums[0] != [MaskFlags.all_valid]:
            masks = dataset.read_masks(
                self.bands if MaskFlags.nodata in dataset.mask_flag_enums[0] else [1], window=window, out_shape=shape
            )
            valid = masks.any(axis=0)
        if self.white:
            bands = (np.nan_to_num(bands.astype(np.float32)) * (255 / self.white)).clip(0, 255).astype(np.uint8)
        picture = cv2.merge(list(bands) * (3 // len(bands)))
        if not valid.all():
            picture[~valid] = PADDING
        size = (max(1, round(window.width * scale[0])), max(1, round(window.height * scale[1])))
        return (picture if size == shape[::-1] else cv2.resize(picture, size)), valid


def open_orthomosaic(path: Path) -> Orthomosaic:
    with open_raster(path) as dataset:
        width, height = dataset.width, dataset.height
        if width * height > MAX_PIXELS:
            raise InputError(f"{path.name} has more than {MAX_PIXELS // 10**9} gigapixels. Cut it into parts.")
        roles = dataset.colorinterp
        if roles[0] == ColorInterp.palette:
            raise InputError(f"{path.name} has a colour table. Convert it to RGB (Raster > Conversion > PCT to RGB).")
        colours = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
        bands = (
            [roles.index(role) + 1 for role in colours]
            if set(colours) <= set(roles)
            else [1, 2, 3]
            if dataset.count >= 3
            else [1]
        )
        if len(bands) == 1 and not dataset.dtypes[0].startswith("uint"):
            raise InputError(
                f"{path.name} has one band of {dataset.dtypes[0]}: it looks like a terrain model, not a picture."
            )
        grid = grid_of(dataset, path) if is_placed(dataset) else None
        try:
            white = None if dataset.dtypes[0] == "uint8" else _white(dataset, bands)
        except RasterioError as error:
            raise InputError(f"{path.name} is damaged: {error.__cause__ or error}") from None
        striped = dataset.block_shapes[0][1] == width
        placing = (grid.crs, grid.epsg, grid.pixel_m) if grid else (None, WGS84, None)
        parts = [Path(name) for name in dataset.files]
        return Orthomosaic(path, (width, height), striped, bands, white, parts, dataset.transform[:6], *placing)


def _white(dataset: Any, bands: list[int]) -> float:
    """Sixteen-bit files seldom use their whole range, so white is found from rows spread over the raster."""
    rows = np.unique(np.linspace(0, dataset.height - 1, 24).astype(int))
    values = np.concatenate(
        [dataset.read(bands, window=Window(0, row, dataset.width, 1), masked=True).compressed() for row in rows]
    )
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values):
        return float(np.iinfo(np.uint16).max)
    # Ground is darker than white, even where nothing bright is in view.
    return float(max(np.quantile(values, 0.9999), 1.7 * np.median(values)))
