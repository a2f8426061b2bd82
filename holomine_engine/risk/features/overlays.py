"""Each cell's value in a raster or a polygon layer."""

from pathlib import Path

import numpy as np
import shapely
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import RasterioError
from rasterio.vrt import WarpedVRT

from ...areas import polygons_in
from ...errors import InputError
from ...grids import Grid
from ...layers import Layer, as_numbers, as_text
from ...rasters import is_placed, open_raster

MAX_BANDS = 50
MAX_CATEGORIES = 300


def raster_values(grid: Grid, path: Path, categories: bool) -> dict[str, np.ndarray]:
    """Each band's mean over the cell or, for categories, its commonest value. No-data is left out."""
    lattice, features = grid.lattice, {}
    with open_raster(path) as dataset:
        if not is_placed(dataset):
            raise InputError(f"{path.name} has no coordinate system.")
        bands = [band for band, role in enumerate(dataset.colorinterp, 1) if role != ColorInterp.alpha]
        if len(bands) > MAX_BANDS:
            raise InputError(f"{path.name} has {len(bands)} bands, and the limit is {MAX_BANDS}.")
        categories = categories or dataset.colorinterp[0] == ColorInterp.palette
        target = {
            "crs": lattice.crs,
            "transform": lattice.placing,
            "height": lattice.shape[0],
            "width": lattice.shape[1],
        }
        method = Resampling.mode if categories else Resampling.average
        blank = {"src_nodata": np.nan} if dataset.nodata is None and "float" in dataset.dtypes[0] else {}
        try:
            with WarpedVRT(dataset, **target, **blank, resampling=method, dtype="float64", nodata=np.nan) as warped:
                for band in bands:
                    values = grid.sample(warped.read(band))
                    values = values * dataset.scales[band - 1] + dataset.offsets[band - 1]
                    if np.isnan(values).all():
                        raise InputError(f"{path.name} has no data anywhere on the grid.")
                    if categories and len(np.unique(values)) > MAX_CATEGORIES:
                        raise InputError(f"{path.name} has over {MAX_CATEGORIES} values, so they are not categories.")
                    name = path.stem if len(bands) == 1 else f"{path.stem}_{band}"
                    features[name] = as_text(values) if categories else values.astype(np.float32)
        except RasterioError as error:
            raise InputError(f"{path.name} cannot be read: {error.__cause__ or error}") from None
    return features


def polygon_values(grid: Grid, layer: Layer, fields: list[str]) -> dict[str, np.ndarray]:
    """The fields of the polygon at each cell's centre. Of overlapping polygons, the smallest counts."""
    shapes = grid.lattice.own(*polygons_in(layer))
    order = np.argsort(-shapely.area(shapes), kind="stable")
    numbers = grid.sample(grid.lattice.burn(shapes[order], numbered=True))
    if not numbers.any():
        raise InputError(f"No polygon of {layer.name} holds the centre of a cell. Check its coordinate system.")
    if not layer.columns:
        return {f"in_{layer.title}": (numbers > 0).astype(np.int32)}
    features = {}
    for field in fields:
        values = layer.columns[field][order]
        values = (
            np.append(None, as_text(values)) if values.dtype.kind in "OM" else np.append(np.nan, as_numbers(values))
        )
        features[f"{layer.title}_{field}"] = values[numbers]
    return features
