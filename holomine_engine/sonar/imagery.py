"""Sonar records that are already pictures: plain waterfalls, and mosaics that lie on the map."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from ..detection.search import Bounds
from ..detection.windows import Patches
from ..errors import InputError
from ..files.images import read_rgb
from ..files.raster_values import blank_margins
from ..files.rasters import anchor_pixels, grid_of, open_raster, to_zone
from ..language import tr
from .coverage import is_even, mosaic_cells, patches_of
from .levelling import level, scale_for, seabed_level, to_grey
from .palettes import palette_of
from .settings import ReadSettings
from .source import Placed, Source
from .swath import Swath

SAMPLE_PX = 1500  # A mosaic's palette and brightness are found from a copy this wide.
MOST_FILL = 0.98  # Of a mosaic.
SEGMENT_PX = 2000  # Coverage follows the bend between two coordinate systems to this fineness.


class Plain(Source):
    """A waterfall, or a cut from one, with no place on the map."""

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self._levelled = level(read_rgb(path), settings.shadows)
        self.size = self._levelled.grey.shape[1::-1]
        self.scale = np.full(2, self._levelled.scale(settings.gsd))
        self.other_shadows = self._levelled.other_shadows
        self.remarks = (tr("The picture has no coordinate system."),)
        if settings.gsd:
            self.resolution_m = settings.gsd / 100
            self.pixel_m = self.sample_m = np.full(2, self.resolution_m)

    def grey(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        return self._levelled.grey[top:bottom, left:right]

    def swath(self, y_px: float) -> Swath | None:
        return self._levelled.swath


def _corner_fills(picture: np.ndarray) -> list[tuple[int, int, int]]:
    """The colours that fill corners of an RGB mosaic. Where hardly any of it has speckle, they may be seabed."""
    even = is_even(picture)
    if even.mean() > MOST_FILL:
        return []
    corners = np.ix_([0, -1], [0, -1])
    return [(red, green, blue) for red, green, blue in picture[corners][even[corners]].tolist()]


class Mosaic(Placed):
    """Grey, coloured or with a colour table; in 8 bits, or as amplitudes or decibels."""

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self._path = path
        with open_raster(path) as dataset:
            self.size = (dataset.width, dataset.height)
            self._grid = grid_of(dataset, path)
            self._table = None
            if dataset.colorinterp[0] == ColorInterp.palette:
                colours = dataset.colormap(1)
                self._table = np.array([colours[index][:3] for index in range(len(colours))], np.uint8)
            self._bands = [1, 2, 3] if dataset.count >= 3 else [1]
            self._bytes = dataset.dtypes[0] == "uint8" or self._table is not None
            self._masked = dataset.mask_flag_enums[0] != [MaskFlags.all_valid]
            shape = [min(side, SAMPLE_PX) for side in dataset.shape]
            self._fills = [(0, 0, 0), (255, 255, 255)]
            values, valid = self._read(dataset, None, shape)
            if self._bytes and not self._masked:
                self._fills += _corner_fills(values)
        if not valid.any():
            raise InputError(tr("{file} holds only no-data.", file=path.name))
        if (echoes := valid & ~is_even(values)).any():
            valid = echoes
        self._palette = palette_of(values, settings.shadows, valid) if self._bytes else None
        self.other_shadows = self._palette.other_shadows if self._palette else None
        self._decibels = not self._bytes and np.median(values[valid]) < 0
        self._usual = seabed_level(self._strength(values)[valid])
        self.epsg = self._grid.epsg
        self.pixel_m = self.sample_m = self._grid.pixel_m
        self.resolution_m = float(self.pixel_m.max())
        self.scale = scale_for(self.resolution_m) * self.pixel_m / self.resolution_m

    def _read(self, dataset: Any, window: Window | None, shape: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """RGB bytes or one band of numbers, and where there is data."""
        try:
            bands = dataset.read(self._bands, window=window, out_shape=(len(self._bands), *shape))
            valid = dataset.read_masks(self._bands, window=window, out_shape=bands.shape).any(axis=0)
        except RasterioError as error:
            raise InputError(
                tr("{path} is damaged or cut short: {cause}", path=self._path.name, cause=error.__cause__ or error)
            ) from None
        if not self._bytes:
            values = bands.mean(axis=0, dtype=np.float32)
            valid &= np.isfinite(values)
            return np.where(valid, values, 0), valid if self._masked else valid & ~blank_margins(values == 0)
        picture = cv2.merge(list(bands) * (3 // len(bands))) if self._table is None else self._table[bands[0]]
        if self._masked:
            return picture, valid
        blank = np.bitwise_or.reduce([cv2.inRange(picture, fill, fill) for fill in set(self._fills)])
        return picture, ~blank_margins(blank)

    def _strength(self, values: np.ndarray) -> np.ndarray:
        if self._palette:
            return self._palette.strength(values)
        return np.asarray(10 ** (values.clip(-200, 200) / 20) if self._decibels else values.clip(0))

    def grey(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        with open_raster(self._path) as dataset:  # GDAL datasets cannot be shared between threads.
            values, valid = self._read(
                dataset, Window(left, top, right - left, bottom - top), [bottom - top, right - left]
            )
        return (
            np.asarray(to_grey(self._strength(values) / self._usual) * valid) if valid.any() else valid.view(np.uint8)
        )

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        return to_zone(pixels, self._grid.placing, self._grid.crs, self._grid.epsg)

    def anchor_pixels(self) -> np.ndarray:
        return anchor_pixels(self.size)

    def shown(self, bounds: Bounds, grey: np.ndarray) -> Patches:
        return patches_of(mosaic_cells(grey, self._grid.pixel_m), bounds, self.to_map, SEGMENT_PX)
