"""Opening a user's raster."""

import warnings
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from .errors import InputError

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
