"""A scan as the viewer holds it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY

from ...holomine_engine.errors import InputError
from ...holomine_engine.holograms.calibration import DepthCalibration, folder_calibration
from ...holomine_engine.holograms.depth import Sounding, sound
from ...holomine_engine.holograms.record import Record, check_size
from ...holomine_engine.language import tr


@dataclass(frozen=True, eq=False)
class Hologram:
    """A scan, and the permittivity at which it is focused."""

    path: Path
    field: np.ndarray  # Complex (rows, columns).
    record: Record
    wkt: str  # Of its coordinate system. Empty for a scan with no position.
    placing: tuple[float, ...]  # GDAL's geotransform.
    calibration: DepthCalibration | None  # That of its folder.
    permittivity: float

    @cached_property
    def crs(self) -> QgsCoordinateReferenceSystem:
        """Its coordinate system."""
        return QgsCoordinateReferenceSystem.fromWkt(self.wkt)

    @cached_property
    def sounding(self) -> Sounding:
        """Its echoes, and the strongest of them."""
        return sound(self.field, self.record.frequency_ghz, self.permittivity, self.calibration)

    @cached_property
    def stack(self) -> np.ndarray:
        """Complex (depths, rows, columns), in per cent of the direct signal, so that scans can share a colour bar."""
        return 100 * self.sounding.slices()

    @cached_property
    def amplitude(self) -> np.ndarray:
        """Of the stack."""
        return np.asarray(abs(self.stack))

    def corners(self) -> list[QgsPointXY]:
        """Clockwise from the picture's top left, in its coordinate system."""
        rows, columns = self.field.shape
        pixels = ((0, 0), (columns, 0), (columns, rows), (0, rows))
        return [QgsPointXY(*gdal.ApplyGeoTransform(self.placing, x, y)) for x, y in pixels]


def scans_beside(path: Path) -> list[Path]:
    """The rasters in the folder of a scan."""
    return sorted(path.parent.glob("[!.]*.tif"))


def read_hologram(path: Path, permittivity: float) -> Hologram:
    """A file that import-scans wrote. An InputError says why it is none."""
    with gdal.ExceptionMgr(useExceptions=True):
        try:
            file = gdal.OpenEx(str(path), gdal.OF_RASTER, ["GTiff"])
            if file.RasterCount != 1 or not gdal.DataTypeIsComplex(file.GetRasterBand(1).DataType):
                raise InputError(tr("{file} is not a scan from Import radar scans.", file=path.name))
            check_size((file.RasterYSize, file.RasterXSize), path.name)
            values = np.frombuffer(file.ReadRaster(buf_type=gdal.GDT_CFloat32), np.complex64)
        except RuntimeError:
            raise InputError(tr("{path} is missing or damaged.", path=path)) from None
    if not np.isfinite(values).all() or (values == values[0]).all():
        raise InputError(tr("{file} holds no usable signal.", file=path.name))
    return Hologram(
        path=path,
        field=values.reshape(file.RasterYSize, file.RasterXSize),
        record=Record.from_tags(file.GetMetadata(), path.name),
        wkt=file.GetProjection(),
        placing=file.GetGeoTransform(),
        calibration=folder_calibration(path.parent),
        permittivity=permittivity,
    )
