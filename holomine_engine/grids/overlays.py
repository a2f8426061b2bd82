"""Laying rasters and shapes over a grid's cells."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from rasterio import Affine
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import RasterioError

from ..errors import InputError
from ..files.areas import polygons_in
from ..files.layers import NO_VALUE, Layer, as_numbers, as_text, read_layer
from ..files.raster_bands import data_bands
from ..files.raster_values import Band
from ..files.rasters import is_placed, open_raster
from ..geometry.geodesy import km_per_unit
from ..language import tr
from .cells import Grid, Lattice

MAX_BANDS = 50
MAX_CATEGORIES = 300
SUBCELLS = 5  # Across a cell, to measure its surveyed share.
EDGE = 1e-4  # Of a cell. A shape that only shares an edge with a cell does not meet it.
SLIVER_KM = 0.001


def raster_values(grid: Grid, path: Path, categories: bool) -> dict[str, np.ndarray]:
    """Each band's mean over the cell or, for categories, its commonest value. No-data is left out."""
    lattice = grid.lattice
    features = {}
    with open_raster(path) as dataset:
        if not is_placed(dataset):
            raise InputError(tr("{file} has no coordinate system.", file=path.name))
        bands = data_bands(dataset)
        if len(bands) > MAX_BANDS:
            raise InputError(
                tr(
                    "{file} has {bands} bands, and the limit is {max_bands}.",
                    file=path.name,
                    bands=len(bands),
                    max_bands=MAX_BANDS,
                )
            )
        categories = categories or dataset.colorinterp[0] == ColorInterp.palette
        method = Resampling.mode if categories else Resampling.average
        for band in bands:
            try:
                values = grid.sample(Band(dataset, band).resample(lattice.crs, lattice.placing, lattice.shape, method))
            except RasterioError as error:
                raise InputError(
                    tr("{file} cannot be read: {cause}", file=path.name, cause=error.__cause__ or error)
                ) from None
            if np.isnan(values).all():
                raise InputError(tr("{file} has no data anywhere on the grid.", file=path.name))
            if categories and len(np.unique(values)) > MAX_CATEGORIES:
                raise InputError(
                    tr(
                        "{file} has over {max_categories} values, so they are not categories.",
                        file=path.name,
                        max_categories=MAX_CATEGORIES,
                    )
                )
            name = path.stem if len(bands) == 1 else f"{path.stem}_{band}"
            features[name] = as_text(values) if categories else values.astype(np.float32)
    return features


def polygon_values(grid: Grid, layer: Layer, fields: list[str], warnings: list[str]) -> dict[str, np.ndarray]:
    """The fields of the polygon at each cell's centre. Of overlapping polygons, the smallest counts."""
    shapes = shapes_on(grid.lattice, layer, warnings, only_polygons=True)
    order = np.argsort(-shapely.area(shapes), kind="stable")
    numbers = grid.sample(grid.lattice.burn(shapes[order], numbered=True))
    if not numbers.any():
        raise InputError(
            tr("No polygon of {layer} holds the centre of a cell. Check its coordinate system.", layer=layer.name)
        )
    if not layer.columns:
        return {f"in_{layer.title}": (numbers > 0).astype(np.int32)}
    features = {}
    for field in fields:
        values = layer.columns[field][order]
        values = (
            np.append(NO_VALUE, as_text(values)) if values.dtype.kind in "OM" else np.append(np.nan, as_numbers(values))
        )
        features[f"{layer.title}_{field}"] = values[numbers]
    return features


def sliver_width(lattice: Lattice) -> float:
    """In the lattice's unit: how far two outlines of the same land may differ after rounding and projecting."""
    return min(SLIVER_KM / km_per_unit(lattice.crs), float(lattice.size[0]) / 20)


def cells_met(lattice: Lattice, shapes: np.ndarray, margin: float | None = None) -> np.ndarray:
    """The pixels that shapes in the lattice's system reach into by more than the `margin`, as a mask."""
    margin = margin or EDGE * lattice.size[0]
    shapes = shapely.make_valid(shapes)
    inner = shapely.buffer(shapes, -margin, join_style="mitre")
    # A point, a line or a very thin polygon counts as it is. So does a thin arm, which the buffer would cut off.
    lost = shapely.difference(shapes, shapely.buffer(inner, 2 * margin, join_style="mitre"))
    return lattice.burn(np.concatenate([inner, lost]), touched=True) > 0


def owners_met(grid: Grid, shapes: np.ndarray) -> np.ndarray:
    """The numbers of the cells that shapes in the grid's system meet by more than a sliver."""
    owners = grid.owner[cells_met(grid.lattice, shapes, sliver_width(grid.lattice))]
    return np.unique(owners[owners >= 0])


def cells_within(lattice: Lattice, shapes: np.ndarray) -> np.ndarray:
    """The pixels that lie wholly in the polygons, but for slivers. `shapes` are in the lattice's system."""
    if not len(shapes):
        return np.zeros(lattice.shape, bool)
    grown = shapely.buffer(shapely.make_valid(shapes), sliver_width(lattice), join_style="mitre")
    parts = shapely.get_parts(shapely.disjoint_subset_union_all(grown))
    return np.asarray(lattice.burn(parts) > lattice.burn(shapely.get_rings(parts), touched=True))


def skipped_shapes(name: str, empty: int) -> list[str]:
    """The warning, if any is due, that `empty` features of the layer called `name` are not used."""
    return (
        [tr("Skipped {empty:,} of the features in {name}, as they have no shape or position.", empty=empty, name=name)]
        if empty
        else []
    )


def shapes_on(
    lattice: Lattice, layer: Layer, warnings: list[str], only_polygons: bool = False, crs: str | None = None
) -> np.ndarray:
    """Each row's shape in the lattice's system, or None. Adds to the `warnings`. `crs` is for a table's x and y."""
    if not len(layer):
        warnings.append(tr("{layer} is empty.", layer=layer.name))
        return np.empty(0, object)
    shapes, crs = polygons_in(layer) if only_polygons else layer.shapes(crs)
    empty = shapely.is_missing(shapes)
    warnings += skipped_shapes(layer.name, int(empty.sum()))
    shapes = lattice.own(shapes, crs)
    # Land on the far side of the Earth has no coordinates in the lattice's system.
    return np.where(np.isfinite(shapely.bounds(shapes)).all(axis=1), shapes, NO_VALUE)


def share_covered(lattice: Lattice, shapes: np.ndarray) -> np.ndarray:
    """The share of each pixel that lies in the polygons, which are in the lattice's system."""
    if not len(shapes):
        return np.zeros(lattice.shape)
    height, width = lattice.shape
    shares = []
    rows = max(1, 2_000_000 // width)
    for top in range(0, height, rows):
        placing = lattice.placing @ Affine.translation(0, top) @ Affine.scale(1 / SUBCELLS)
        strip = replace(lattice, placing=placing, shape=(min(rows, height - top) * SUBCELLS, width * SUBCELLS))
        shares.append(strip.burn(shapes).reshape(-1, SUBCELLS, width, SUBCELLS).mean(axis=(1, 3)))
    return np.vstack(shares)


def district_names(lattice: Lattice, path: Path, field: str | None, warnings: list[str]) -> np.ndarray:
    """The district at each pixel's centre or, on the outer rim, one that touches it."""
    layer = read_layer(path)
    texts = [name for name, values in layer.columns.items() if values.dtype == object]
    if not field and len(texts) != 1:
        raise InputError(
            tr(
                "Name the field of {layer} that names the districts: {columns}.",
                layer=layer.name,
                columns=", ".join(layer.columns),
            )
        )
    shapes = shapes_on(lattice, layer, warnings, only_polygons=True)
    numbers = lattice.burn(shapes, numbered=True)
    numbers = np.where(numbers, numbers, lattice.burn(shapes, touched=True, numbered=True))
    return np.asarray(np.append(NO_VALUE, as_text(layer.columns[layer.named(field or texts[0])]))[numbers])
