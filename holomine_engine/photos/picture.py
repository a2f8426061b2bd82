"""Photos and orthomosaics as pictures that a reviewer can look into."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.errors import RasterioError

from ..errors import InputError
from ..files import images
from ..files.rasters import open_raster
from ..language import tr
from .orthomosaic import Orthomosaic, open_orthomosaic


@dataclass(frozen=True)
class _Orthophoto:
    mosaic: Orthomosaic

    @property
    def size(self) -> tuple[int, int]:
        return self.mosaic.size

    def read(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        try:
            with open_raster(self.mosaic.path) as dataset:
                return self.mosaic.read(dataset, (left, top, right, bottom), np.ones(2))[0]
        except RasterioError:
            raise InputError(tr("This part of {file} is damaged or cut short.", file=self.mosaic.path.name)) from None


def open_photo(path: Path, parameters: dict[str, Any]) -> images.Picture:
    """A photo, upright and whole."""
    return images.ArrayPicture(images.read_rgb(path))


def open_orthophoto(path: Path, parameters: dict[str, Any]) -> images.Picture:
    """An orthomosaic, read a window at a time."""
    return _Orthophoto(open_orthomosaic(path))
