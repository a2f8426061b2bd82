"""A scan as it is stored: one complex GeoTIFF.

Columns run along the gantry's x and rows along its y, 5 mm apart, which is the ground as seen from above.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from rasterio.errors import RasterioError

from ..errors import InputError
from ..files.disk import walk, write_whole
from ..files.rasters import is_placed, open_raster
from ..geometry.geodesy import convert
from ..language import tr
from .record import SPACING_M, Record, check_size

SUFFIXES = (".tif", ".tiff", ".npy")
UNPLACED = rasterio.Affine.scale(SPACING_M, -SPACING_M)


@dataclass(frozen=True)
class Scan:
    """A complex field (rows, columns), and where it lies. `crs` is None if it has no position."""

    values: np.ndarray
    record: Record = field(default_factory=Record)
    crs: str | None = None
    placing: Any = UNPLACED  # From pixels to the coordinate system.

    def on_map(self, pixels: Any, crs: int | str) -> np.ndarray:
        """Rows of x_px and y_px, from the top left corner, in a coordinate system."""
        matrix = np.reshape(self.placing, (3, 3))[:2]
        return convert(np.asarray(pixels) @ matrix[:, :2].T + matrix[:, 2], str(self.crs), crs)

    @property
    def size(self) -> np.ndarray:
        """Width and height."""
        return np.array(self.values.shape[::-1])

    def footprint(self, crs: int | str) -> Any:
        """Its outline as a polygon in a coordinate system, or None if it has no position."""
        return shapely.Polygon(self.on_map(self.size * [(0, 0), (0, 1), (1, 1), (1, 0)], crs)) if self.crs else None


def checked(values: np.ndarray, file_name: str) -> np.ndarray:
    """The values as a field (rows, columns), or an error that says why they are none."""
    if values.ndim != 2 or values.dtype.kind != "c":
        raise InputError(
            tr(
                "{file_name} holds {dtype} of shape {values}, not one plane of complex numbers.",
                file_name=file_name,
                dtype=values.dtype,
                values=values.shape,
            )
        )
    check_size(values.shape, file_name)
    if not np.isfinite(values := np.array(values, np.complex64, order="C")).all():
        raise InputError(tr("{file_name} holds values that are missing or infinite.", file_name=file_name))
    if (values == values.flat[0]).all():
        raise InputError(tr("{file_name} holds no signal: all its values are the same.", file_name=file_name))
    return values


def read_array(path: Path) -> np.ndarray:
    """A .npy file's array, which is not read until it is used."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, "r"))  # Nothing is read or unpickled before it is checked.
    except (ValueError, EOFError) as error:
        raise InputError(
            tr("{file} cannot be read as a NumPy array of numbers: {error}", file=path.name, error=error)
        ) from None


def read_scan(path: Path) -> Scan:
    """A complex GeoTIFF, or a .npy array at 5 mm."""
    if path.suffix.lower() == ".npy":
        return Scan(checked(read_array(path), path.name))
    with open_raster(path) as dataset:
        if dataset.count != 1 or not dataset.dtypes[0].startswith("complex"):
            raise InputError(tr("{file} is not a scan: it does not hold one band of complex numbers.", file=path.name))
        check_size(dataset.shape, path.name)
        record = Record.from_tags(dataset.tags(), path.name)
        try:
            values = checked(dataset.read(1), path.name)
        except RasterioError:
            raise InputError(tr("{file} is damaged or cut short.", file=path.name)) from None
        if not is_placed(dataset):
            return Scan(values, record)
        if not dataset.crs.is_projected or not np.allclose(dataset.res, SPACING_M, rtol=0.2):
            raise InputError(
                tr("{file} does not have pixels of 5 mm. Use the scan as import-scans wrote it.", file=path.name)
            )
        return Scan(values, record, dataset.crs.to_string(), dataset.transform)


def write_scan(path: Path, scan: Scan, descriptions: tuple[str, ...] = ()) -> None:
    """Its values may also be a stack of bands, which `descriptions` name."""
    bands = scan.values.reshape(-1, *scan.values.shape[-2:])
    layout = {"count": len(bands), "height": bands.shape[1], "width": bands.shape[2], "dtype": bands.dtype}
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", crs=scan.crs, transform=scan.placing, **layout) as dataset:
            dataset.write(bands)
            dataset.update_tags(**scan.record.tags())
            if descriptions:
                dataset.descriptions = descriptions
        write_whole(path, memory.read())


def list_scans(folder: Path) -> list[Path]:
    """The files under a folder that may be scans. There must be one."""
    files = walk(folder)
    if scans := [path for path in files if path.suffix.lower() in SUFFIXES]:
        return scans
    if any(path.suffix.lower() == ".log" for path in files):
        raise InputError(
            tr("{folder} holds no scans, only raw logs. Give the folder that import-scans wrote.", folder=folder)
        )
    raise InputError(tr("{folder} holds no scans. Give the folder that import-scans wrote.", folder=folder))
