"""One depth of a scan, or of a scan and its neighbours, as a layer on the map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateTransform, QgsProcessingUtils, QgsProject, QgsRasterLayer

from ...holomine_engine.errors import InputError
from ...holomine_engine.holograms.record import SPACING_M
from .drawing import Scale
from .hologram import Hologram, read_hologram, scans_beside

NEIGHBOURHOOD_M = 3.0  # Between centres.
FINEST_M = SPACING_M / 4  # So that the pixels of a turned scan keep their places.
MAX_SIDE_PX = 2000


@dataclass(frozen=True)
class Mosaic:
    """Amplitudes on a north-up grid."""

    amplitude: np.ndarray  # (rows, columns), with NaN where nothing was scanned.
    placing: tuple[float, ...]  # GDAL's geotransform.
    wkt: str


def _corners(hologram: Hologram, frame: Hologram) -> np.ndarray:
    """Its four corners, as rows of east and north in the coordinate system of `frame`."""
    corners = hologram.corners()
    if hologram.wkt != frame.wkt:
        corners = list(map(QgsCoordinateTransform(hologram.crs, frame.crs, QgsProject.instance()).transform, corners))
    return np.array([(corner.x(), corner.y()) for corner in corners])


def neighbours_of(hologram: Hologram) -> tuple[list[Hologram], list[str]]:
    """The scan and those near it in its folder, and why each file there that cannot be read was left out."""
    centre = _corners(hologram, hologram).mean(axis=0)
    near = [hologram]
    unread = []
    for path in scans_beside(hologram.path):
        try:
            other = read_hologram(path, hologram.permittivity)
        except InputError as error:
            unread.append(str(error))
            continue
        is_other = other.wkt and path != hologram.path
        if is_other and np.hypot(*(_corners(other, hologram).mean(axis=0) - centre)) <= NEIGHBOURHOOD_M:
            near.append(other)
    return near, unread


def _lay(values: np.ndarray, corners_px: np.ndarray, grid: np.ndarray) -> None:
    """Put a scan's values on the grid, between corners given as rows of the grid's x and y."""
    left, top = np.floor(corners_px.min(axis=0)).astype(int).clip(0)
    right, bottom = np.ceil(corners_px.max(axis=0)).astype(int)
    window = grid[top:bottom, left:right]
    centres = np.moveaxis(np.indices(window.shape)[::-1], 0, -1) + np.array([left, top]) + 0.5
    sides = corners_px[[1, 3]] - corners_px[0]
    shares = (centres - corners_px[0]) @ np.linalg.inv(sides)
    inside = ((shares >= 0) & (shares < 1)).all(axis=-1)
    columns, rows = (shares[inside] * values.shape[::-1]).astype(int).T
    window[inside] = np.fmax(window[inside], values[rows, columns])


def mosaic_of(holograms: Sequence[Hologram], depth_m: float) -> Mosaic:
    """Where scans overlap, the stronger echo shows, so that none is hidden."""
    corners = np.array([_corners(each, holograms[0]) for each in holograms])
    west, south = corners.min(axis=(0, 1))
    east, north = corners.max(axis=(0, 1))
    cell_m = max(FINEST_M, max(east - west, north - south) / MAX_SIDE_PX)
    grid = np.full(np.ceil(np.array([north - south, east - west]) / cell_m).astype(int), np.nan, np.float32)
    for hologram, own in zip(holograms, corners, strict=True):
        (field,) = hologram.sounding.slices(np.array([depth_m]))
        _lay(100 * abs(field), (own - (west, north)) / (cell_m, -cell_m), grid)
    return Mosaic(grid, (west, cell_m, 0, north, 0, -cell_m), holograms[0].wkt)


def as_layer(mosaic: Mosaic, scale: Scale, title: str) -> QgsRasterLayer:
    """A temporary layer, which is transparent between the scans."""
    path = QgsProcessingUtils.generateTempFilename("slice.tif")
    rows, columns = mosaic.amplitude.shape
    opacity = np.where(np.isnan(mosaic.amplitude), 0, 255).astype(np.uint8)
    rgba = np.dstack([scale.rgb(np.nan_to_num(mosaic.amplitude)), opacity])
    file = gdal.GetDriverByName("GTiff").Create(path, columns, rows, 4, gdal.GDT_Byte, ["ALPHA=YES"])
    file.SetGeoTransform(mosaic.placing)
    file.SetProjection(mosaic.wkt)
    file.WriteRaster(0, 0, columns, rows, rgba.transpose(2, 0, 1).tobytes())
    del file  # This closes it.
    return QgsRasterLayer(path, title)
