"""Reading a raster's numbers, with NaN for every kind of void: declared or not, masked, or transparent."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio import Affine
from rasterio.enums import MaskFlags, Resampling
from rasterio.warp import reproject
from rasterio.windows import Window

from ..geometry.geodesy import convert
from .raster_bands import alpha_bands

# What programs write for "no data". No measurement is one of these, or is as large as HUGE.
_VOIDS = (-32768, -32767, -9999, -9999.9, -9999.99, -99999, -999999, -(2**31), 1 - 2**31, 2**31 - 1, 2**32 - 1)
HUGE = 1e19
# These can be measurements too. They are voids where they stand apart from all other values, or are alone.
_LIKELY_VOIDS = (-999, -999.9, -99.9, 9999, 32767, 65535, 99999)
# These are voids only where they stand apart from this many other values: in a mask of 0 and 255, both are data.
_POSSIBLE_VOIDS = {255: 2, -128: 2, -99: 2, 0: 16}
MAX_WINDOW_PX = 8_000_000


def has_data(dataset: Any, bands: list[int], window: Window | None, shape: tuple[int, int]) -> np.ndarray:
    """Where any of the bands has data by the file's own word: its no-data value, mask or alpha. `shape` is numpy's."""
    valid = np.ones(shape, bool)
    flags = dataset.mask_flag_enums[bands[0] - 1]
    if MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags:
        masked = bands[:1] if MaskFlags.per_dataset in flags else bands
        valid = dataset.read_masks(masked, window=window, out_shape=(len(masked), *shape)).any(axis=0)
    for band in alpha_bands(dataset):
        valid &= dataset.read(band, window=window, out_shape=shape) > 0
    return valid


def undeclared_voids(values: np.ndarray) -> np.ndarray:
    """Where the values are NaN, infinite, or a number that only ever means "no data"."""
    voids = ~(abs(values) < HUGE) if values.dtype.kind == "f" else np.zeros(values.shape, bool)
    for void in _VOIDS:
        voids |= values == void
    return np.asarray(voids)


def blank_margins(blank: np.ndarray) -> np.ndarray:
    """Of a window's pure black or white pixels, those that are fill: wide patches that reach its edge.

    Many mosaics do not declare their no-data. A shadow can be as black, but it ends within the window.
    """
    import cv2  # Jobs that read only numbers need not load it.

    if not (blank[[0, -1]].any() or blank[:, [0, -1]].any()):
        return np.zeros(blank.shape, bool)
    wide = cv2.morphologyEx((blank > 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9)))
    parts = np.asarray(cv2.connectedComponents(wide)[1], np.int32)
    outer = np.zeros(parts.max() + 1, bool)
    outer[np.r_[parts[0], parts[-1], parts[:, 0], parts[:, -1]]] = True
    outer[0] = False
    return np.asarray(outer[parts])


def _blank_fill(values: np.ndarray, zero_gap: float | None) -> None:
    """Set to NaN a highest or lowest value that is a usual fill, and is farther from the rest than they spread."""
    for extreme in (np.fmax, np.fmin, np.fmin):  # Twice, as a raster can be filled with both -999 and 0.
        fill = extreme.reduce(values, axis=None)
        number = round(float(fill), 2)
        if number not in _LIKELY_VOIDS and number not in _POSSIBLE_VOIDS:
            continue
        filled = values == fill
        rest = values[~filled & ~np.isnan(values)]
        gap = abs(rest - fill).min(initial=np.inf)
        if number == 0 and zero_gap is not None:
            # Where most of it is zero, it may well be a plain at sea level with something on it.
            is_void = zero_gap * (4 if filled.mean() > 0.5 else 1) < gap < np.inf
        else:
            apart = not len(rest) or gap > np.ptp(rest)
            is_void = apart and len(np.unique(rest[:: 1 + len(rest) // 100_000])) >= _POSSIBLE_VOIDS.get(int(number), 0)
        if is_void:
            values[filled] = np.nan


@dataclass(frozen=True)
class Band:
    """One band of an open raster. Its methods raise RasterioError if the file is damaged."""

    dataset: Any
    number: int
    # For elevations: zero is fill if no other value is this near to it.
    zero_gap: float | None = None

    def read(self, window: Window | None = None, step: int = 1) -> np.ndarray:
        """(rows, columns) floats in the band's own unit, from every `step`-th pixel. Voids are NaN."""
        dataset = self.dataset
        height, width = (window.height, window.width) if window else dataset.shape
        shape = (math.ceil(height / step), math.ceil(width / step))
        stored = dataset.read(self.number, window=window, out_shape=shape)
        valid = has_data(dataset, [self.number], window, shape) & ~undeclared_voids(stored)
        values = stored.astype(np.promote_types(stored.dtype, np.float32))
        values[~valid] = np.nan
        # A file that declares its no-data value can still hold another, from one of the tiles it was joined from.
        _blank_fill(values, self.zero_gap)
        scale = dataset.scales[self.number - 1]
        offset = dataset.offsets[self.number - 1]
        return np.asarray(values if (scale, offset) == (1, 0) else values.astype(float) * scale + offset)

    def resample(self, crs: str, placing: Affine, shape: tuple[int, int], method: Resampling) -> np.ndarray:
        """The band on another grid, as (rows, columns) floats. Voids are left out before any value is mixed."""
        result = np.full(shape, np.nan)
        window, source_placing = self._window_under(crs, placing, shape)
        if window is None:
            return result
        area_px = window.width * window.height
        if area_px > MAX_WINDOW_PX and max(shape) > 1:
            axis = int(shape[1] > shape[0])
            half = shape[axis] // 2
            first, second = np.split(result, [half], axis)
            moved = Affine.translation(half, 0) if axis else Affine.translation(0, half)
            first[:] = self.resample(crs, placing, first.shape, method)
            second[:] = self.resample(crs, placing @ moved, second.shape, method)
            return result
        values = self._read_round_the_world(window, math.ceil(math.sqrt(area_px / MAX_WINDOW_PX)))
        stretch = Affine.scale(window.width / values.shape[1], window.height / values.shape[0])
        reproject(
            values,
            result,
            src_transform=source_placing @ Affine.translation(window.col_off, window.row_off) @ stretch,
            src_crs=self.dataset.crs,
            src_nodata=np.nan,
            dst_transform=placing,
            dst_crs=crs,
            dst_nodata=np.nan,
            resampling=method,
        )
        return result

    @property
    def _world_px(self) -> int:
        """The columns in 360 degrees, if the raster goes all the way round. Otherwise 0."""
        dataset = self.dataset
        columns = round(360 / abs(dataset.transform.a)) if dataset.crs.is_geographic and not dataset.transform.b else 0
        return columns if columns <= dataset.width else 0

    def _window_under(self, crs: str, placing: Affine, shape: tuple[int, int]) -> tuple[Window | None, Affine]:
        """The pixels under a grid, and the raster's transform with its longitudes counted as the grid's are."""
        dataset = self.dataset
        source_placing = dataset.transform
        lattice = np.reshape(np.meshgrid(np.linspace(0, shape[1], 21), np.linspace(0, shape[0], 21)), (2, -1))
        points = convert(np.transpose(placing @ lattice), crs, dataset.crs.to_wkt())
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return None, source_placing
        if dataset.crs.is_geographic:
            middle = points[len(points) // 2, 0]
            points[:, 0] += 360 * np.round((middle - points[:, 0]) / 360)
            own_middle = (source_placing @ (dataset.width / 2, dataset.height / 2))[0]
            source_placing = Affine.translation(360 * round((middle - own_middle) / 360), 0) @ source_placing
        pixels = np.transpose(~source_placing @ points.T)
        beyond = self._world_px // 2
        limits = (-beyond, 0), (dataset.width + beyond, dataset.height)
        left, top = np.clip(np.floor(pixels.min(axis=0)) - 2, *limits).astype(int).tolist()
        right, bottom = np.clip(np.ceil(pixels.max(axis=0)) + 2, *limits).astype(int).tolist()
        return Window(left, top, right - left, bottom - top) if left < right and top < bottom else None, source_placing

    def _read_round_the_world(self, window: Window, step: int) -> np.ndarray:
        """Columns beyond one side of a world map come from its other side."""
        parts = []
        world_px = self._world_px
        for shift in (world_px, 0, -world_px) if world_px else (0,):
            left = max(window.col_off + shift, 0)
            right = min(window.col_off + window.width + shift, world_px or self.dataset.width)
            if left < right:
                parts.append(self.read(Window(left, window.row_off, right - left, window.height), step))
        return parts[0] if len(parts) == 1 else np.hstack(parts)
