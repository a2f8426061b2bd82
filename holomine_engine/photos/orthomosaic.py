"""Reading an orthomosaic of any size, CRS and bit depth as 8-bit windows with square pixels."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from rasterio import Affine
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import RasterioError
from rasterio.windows import Window

from ..errors import InputError
from ..files.images import GREY
from ..files.raster_bands import colour_bands
from ..files.raster_values import blank_margins, has_data, undeclared_voids
from ..files.rasters import grid_of, is_placed, misfit_px, open_raster, to_zone
from ..geometry.geodesy import WGS84
from ..language import tr

MAX_PIXELS = 10**11
Bounds = tuple[int, int, int, int]  # Left, top, right and bottom, in the raster's pixels.


@dataclass(frozen=True)
class Orthomosaic:
    """What is known of an orthomosaic without keeping its file open."""

    path: Path
    size: tuple[int, int]
    striped: bool  # Stored in whole rows, so that narrow windows would decode each row many times.
    bands: list[int]  # Red, green and blue, or one grey band.
    white: float | None  # The value shown as white, if the data are not 8-bit already.
    parts: list[Path]  # All its files. A virtual raster changes when any of them does.
    placing: tuple[float, ...]  # The six numbers of its affine transform.
    crs: str | None = None
    epsg: int = WGS84
    pixel_m: np.ndarray | None = None  # Across and down.
    misfit_m: float = 0.0  # How far its control points disagree, if it is placed by them.

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 2) pixels as metres in its UTM zone."""
        return to_zone(pixels, Affine(*self.placing), self.crs or WGS84, self.epsg)

    def shape_to_map(self, shape: Any) -> Any:
        """A shape in pixels, in its UTM zone."""
        return shapely.transform(shapely.segmentize(shape, 2000), self.to_map)

    def read(self, dataset: Any, bounds: Bounds, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The window in RGB, scaled across and down, with no-data in grey; and where it has data."""
        left, top, right, bottom = bounds
        window = Window(left, top, right - left, bottom - top)
        # GDAL shrinks by whole factors, from overviews if it can. OpenCV does the rest.
        step = max(1, int(1 / scale.max()))
        shape = (math.ceil(window.height / step), math.ceil(window.width / step))
        bands, valid = _read_bands(dataset, self.bands, window, shape)
        if self.white:
            bands = (np.nan_to_num(bands.astype(np.float32)).clip(0, self.white) * (255 / self.white)).astype(np.uint8)
        picture = cv2.merge(list(bands) * (3 // len(bands)))
        if not valid.all():
            picture[~valid] = GREY
        size = (max(1, round(window.width * scale[0])), max(1, round(window.height * scale[1])))
        return (picture if size == shape[::-1] else cv2.resize(picture, size)), valid


def _read_bands(
    dataset: Any, bands: list[int], window: Window, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The stored values, (bands, rows, columns), and where they show ground."""
    values = dataset.read(bands, window=window, out_shape=(len(bands), *shape), resampling=Resampling.average)
    valid = has_data(dataset, bands, window, shape)
    if values.dtype.kind != "u":
        valid &= ~undeclared_voids(values).any(axis=0)
    blank = values.max(axis=0) == 0
    if values.dtype.kind != "f":
        blank |= values.min(axis=0) == np.iinfo(values.dtype).max
    return values, valid & ~blank_margins(blank)


def open_orthomosaic(path: Path) -> Orthomosaic:
    """Check that the raster is a picture, and find its colour bands, its brightness and its place."""
    with open_raster(path) as dataset:
        if dataset.width * dataset.height > MAX_PIXELS:
            raise InputError(
                tr(
                    "{file} has more than {max_pixels} gigapixels. Cut it into parts.",
                    file=path.name,
                    max_pixels=MAX_PIXELS // 10**9,
                )
            )
        if dataset.colorinterp[0] == ColorInterp.palette:
            raise InputError(
                tr("{file} has a colour table. Convert it to RGB (Raster > Conversion > PCT to RGB).", file=path.name)
            )
        bands = colour_bands(dataset, path.name)
        if len(bands) == 1 and not dataset.dtypes[0].startswith("uint"):
            raise InputError(
                tr(
                    "{file} has one band of {dtypes}: it looks like a terrain model, not a picture.",
                    file=path.name,
                    dtypes=dataset.dtypes[0],
                )
            )
        try:
            white = None if dataset.dtypes[0] == "uint8" else _white(dataset, bands)
        except RasterioError as error:
            raise InputError(tr("{file} is damaged: {cause}", file=path.name, cause=error.__cause__ or error)) from None
        mosaic = Orthomosaic(
            path,
            size=(dataset.width, dataset.height),
            striped=dataset.block_shapes[0][1] == dataset.width,
            bands=bands,
            white=white,
            parts=[Path(name) for name in dataset.files if not name.startswith("<")],
            placing=dataset.transform[:6],
        )
        if not is_placed(dataset):
            return mosaic
        grid = grid_of(dataset, path)
        misfit_m = misfit_px(dataset) * float(grid.pixel_m.max())
        return replace(mosaic, crs=grid.crs, epsg=grid.epsg, pixel_m=grid.pixel_m, misfit_m=misfit_m)


def _white(dataset: Any, bands: list[int]) -> float:
    """Sixteen-bit files seldom use their whole range, so white is found from rows spread over the raster."""
    samples = []
    for row in np.unique(np.linspace(0, dataset.height - 1, 24).astype(int)):
        stored, valid = _read_bands(dataset, bands, Window(0, row, dataset.width, 1), (1, dataset.width))
        samples.append(stored[:, valid].ravel())
    values = np.concatenate(samples)
    values = values[values > 0]
    if not len(values):
        return float(np.iinfo(np.uint16).max)
    # Ground is darker than white, even where nothing bright is in view.
    return float(max(np.quantile(values, 0.9999), 1.7 * np.median(values)))
