"""A scan as the viewer holds it, and one of its slices as a map layer."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsProcessingUtils, QgsRasterLayer

from ...holomine_engine.errors import InputError
from ...holomine_engine.holograms.depth import Echo, strongest_echo
from ...holomine_engine.holograms.focusing import focus, relative, wavenumber
from ...holomine_engine.holograms.record import Record, check_size
from ..settings import tr

FINER = 4  # QGIS resamples a turned raster to north-up at its own pixel size, which would shift coarse pixels.


@dataclass(frozen=True)
class Hologram:
    path: Path
    echoes: np.ndarray  # In per cent of the direct signal, so that two scans can share a colour bar.
    record: Record
    crs: str  # Empty for a scan with no position.
    placing: tuple[float, ...]
    permittivity: float

    @property
    def _k(self) -> float:
        return wavenumber(self.record.frequency_ghz, self.permittivity)

    @cached_property
    def echo(self) -> Echo:
        return strongest_echo(self.echoes, self._k)

    @cached_property
    def stack(self) -> np.ndarray:
        return focus(self.echo.facing(self.echoes), self._k)

    @cached_property
    def amplitude(self) -> np.ndarray:
        return np.asarray(abs(self.stack))

    def corners(self) -> list[tuple[float, float]]:
        rows, columns = self.echoes.shape
        pixels = ((0, 0), (columns, 0), (columns, rows), (0, rows))
        return [tuple(gdal.ApplyGeoTransform(self.placing, x, y)) for x, y in pixels]

    def as_layer(self, rgb: np.ndarray, title: str) -> QgsRasterLayer:
        """A picture of the scan's pixels, where the scan lies."""
        path = QgsProcessingUtils.generateTempFilename("slice.tif")
        rgb = rgb.repeat(FINER, axis=0).repeat(FINER, axis=1)
        rows, columns = rgb.shape[:2]
        file = gdal.GetDriverByName("GTiff").Create(path, columns, rows, 4, gdal.GDT_Byte, ["ALPHA=YES"])
        file.SetGeoTransform(np.divide(self.placing, (1, FINER, FINER) * 2).tolist())
        file.SetProjection(self.crs)
        file.WriteRaster(0, 0, columns, rows, np.insert(rgb, 3, 255, axis=2).transpose(2, 0, 1).tobytes())
        del file  # This closes it.
        return QgsRasterLayer(path, title)


def read_hologram(path: Path, permittivity: float) -> Hologram:
    with gdal.ExceptionMgr(useExceptions=True):
        try:
            file = gdal.OpenEx(str(path), gdal.OF_RASTER, ["GTiff"])
            if file.RasterCount != 1 or not gdal.DataTypeIsComplex(file.GetRasterBand(1).DataType):
                raise InputError(tr("{} is not a scan from Import radar scans.").format(path.name))
            check_size((file.RasterYSize, file.RasterXSize), path.name)
            values = np.frombuffer(file.ReadRaster(buf_type=gdal.GDT_CFloat32), np.complex64)
        except RuntimeError:
            raise InputError(tr("{} is missing or damaged.").format(path)) from None
    if not np.isfinite(values).all() or (values == values[0]).all():
        raise InputError(tr("{} holds no usable signal.").format(path.name))
    echoes = 100 * relative(values.reshape(file.RasterYSize, file.RasterXSize))
    record = Record.from_tags(file.GetMetadata(), path.name)
    return Hologram(path, echoes, record, file.GetProjection(), file.GetGeoTransform(), permittivity)
