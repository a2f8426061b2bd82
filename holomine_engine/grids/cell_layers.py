"""Grids as files hold them: read from a layer, a table of centres or a raster, and written as a layer."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import shapely
from rasterio import Affine
from rasterio.errors import RasterioError

from ..errors import InputError
from ..files import geopackage
from ..files.layer_paths import layer_path, split_layer_path
from ..files.layers import Layer, layer_names, read_layer
from ..files.raster_bands import data_bands
from ..files.raster_values import Band
from ..files.rasters import is_placed, open_raster
from ..geometry.geodesy import WGS84, convert, km_per_unit, utm_epsg
from ..language import tr
from .cells import CELLS_LAYER, MAX_CELLS, Grid, Lattice

OFF_LATTICE = 0.12  # Of a cell: how far rounding may have moved a centre.
FINER = 3  # Pixels across a cell that does not lie on a lattice.


def _in_parts(work: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Millions of shapes at once would take gigabytes."""
    return np.concatenate([work(part) for part in np.array_split(values, 1 + len(values) // 100_000)])


def _axis(values: np.ndarray, usual: float) -> tuple[float, float] | None:
    """The first centre and the step along one axis, if the values keep to one."""
    distinct = np.unique(values)
    gaps = np.diff(distinct)
    steps = gaps[gaps > 2 * OFF_LATTICE * usual]
    if not len(steps):
        return (float(distinct.mean()), usual) if np.ptp(distinct) < 2 * OFF_LATTICE * usual else None
    rough = steps[steps < 1.4 * steps.min()].mean()
    index = np.append(0, np.cumsum((gaps / (usual if rough > 1.9 * usual and len(steps) < 3 else rough)).round()))
    step, first = np.polyfit(index, distinct, 1)
    return (float(first), float(step)) if abs(first + step * index - distinct).max() < OFF_LATTICE * step else None


def _spacing(centres: np.ndarray, name: str) -> float:
    """The usual distance between neighbours."""
    near = centres[np.argsort(abs(centres - centres[0]).sum(axis=1), kind="stable")[:20_000]]
    distinct = np.unique(near, axis=0)
    if len(distinct) < 2:
        raise InputError(tr("{name} has one cell centre, which gives no cell size.", name=name))
    return float(np.quantile(scipy.spatial.KDTree(distinct).query(distinct, [2])[0], 0.25))


def _on_lattice(layer: Layer, centres: np.ndarray, crs: str, size: np.ndarray | None) -> Grid | None:
    usual = np.full(2, _spacing(centres, layer.name)) if size is None else size
    across, up = (_axis(centres[:, axis], usual[axis]) for axis in (0, 1))
    if not across or not up:
        return None
    first, step = np.transpose([across, up])
    if size is not None:
        if (abs(step / size - (step / size).round()) > 0.02).any():
            return None
        step = step / (step / size).round()
    columns, rows = ((centres.max(axis=0) - first) / step).round().astype(int) + 1
    placing = Affine(step[0], 0, first[0] - step[0] / 2, 0, -step[1], first[1] + (rows - 0.5) * step[1])
    lattice = Lattice(placing, (int(rows), int(columns)), crs)
    owner = np.full(lattice.shape, -1, np.int32)
    pixels = lattice.pixels(centres)
    owner[pixels] = np.arange(len(centres))
    if len(twice := np.flatnonzero(owner[pixels] != np.arange(len(centres)))):
        x, y = centres[twice[0]]
        raise InputError(
            tr(
                "{layer} has {twice} cells twice, the first at {x:.8g}, {y:.8g}. Keep one of each.",
                layer=layer.name,
                twice=len(twice),
                x=x,
                y=y,
            )
        )
    return Grid(layer, centres, lattice, owner, step)


def _off_lattice(layer: Layer, centres: np.ndarray, crs: str) -> Grid:
    """Hexagons, or squares that were laid out in another system: each pixel goes to the nearest centre."""
    spacing = _spacing(centres, layer.name)
    pixel = spacing / FINER
    west, south = centres.min(axis=0) - spacing
    east, north = centres.max(axis=0) + spacing
    shape = (int((north - south) / pixel) + 1, int((east - west) / pixel) + 1)
    lattice = Lattice(Affine(pixel, 0, west, 0, -pixel, north), shape, crs)
    tree = scipy.spatial.KDTree(centres)
    if tree.query_pairs(spacing / 2):
        raise InputError(
            tr("The rows of {layer} are not evenly spaced cells: some lie far closer than the rest.", layer=layer.name)
        )
    pixels = lattice.centres(*np.indices(shape).reshape(2, -1))
    nearest = tree.query(pixels, p=4, distance_upper_bound=0.62 * spacing, workers=-1)[1].reshape(shape)
    return Grid(layer, centres, lattice, np.where(nearest < len(centres), nearest, -1), np.full(2, spacing))


def _cells_layer(path: Path) -> Path:
    """A GeoPackage stands for its layer of cells, whatever else it holds. A plan's cells are only a few of a grid's."""
    file, chosen = split_layer_path(path)
    names = layer_names(file) if not chosen and file.suffix.lower() == ".gpkg" else []
    return Path(layer_path(file, CELLS_LAYER)) if CELLS_LAYER in names and "clusters" not in names else path


def _centres_of(layer: Layer, crs: str | None) -> tuple[np.ndarray, str, np.ndarray | None]:
    """Each row's centre, or NaN; their system; and the cells' width and height, if they are polygons."""
    if layer.wkb is None:
        return *layer.coordinates(crs), None
    bounds = _in_parts(lambda part: shapely.bounds(shapely.from_wkb(part)), layer.wkb)
    sizes = (bounds[:, 2:] - bounds[:, :2])[np.isfinite(bounds[:, 0])]
    size = np.median(sizes, axis=0) if len(sizes) and (sizes > 0).all() else None
    return (bounds[:, :2] + bounds[:, 2:]) / 2, layer.placed(bounds[:1000, :2]), size


def _laid_out(layer: Layer, centres: np.ndarray, crs: str, size: np.ndarray | None) -> Grid:
    grid = _on_lattice(layer, centres, crs, size)
    if not grid and size is None and km_per_unit(crs) > 1:  # Squares in degrees would be oblong on the ground.
        zone = f"EPSG:{utm_epsg(convert(centres[:: 1 + len(centres) // 1000], crs, WGS84))}"
        return _laid_out(layer, convert(centres, crs, zone), zone, None)
    return grid or _off_lattice(layer, centres, crs)


def _check_count(cells: int, name: str) -> None:
    if not 0 < cells <= MAX_CELLS:
        raise InputError(
            tr(
                "{layer} has {placed:,} cells. A grid has from 1 to {max_cells:,}.",
                layer=name,
                placed=cells,
                max_cells=MAX_CELLS,
            )
        )


def read_grid(path: Path, crs: str | None = None, wanted: Callable[[str], bool] = lambda name: True) -> Grid:
    """Cells as polygons or points, or a table of their centres. `crs` is that of a table's x and y."""
    layer = read_layer(_cells_layer(path), wanted)
    centres, crs, size = _centres_of(layer, crs)
    placed = np.isfinite(centres).all(axis=1)
    _check_count(int(placed.sum()), layer.name)
    if not placed.all():
        layer = replace(
            layer,
            columns={name: values[placed] for name, values in layer.columns.items()},
            wkb=None if layer.wkb is None else layer.wkb[placed],
            lines=None if layer.lines is None else layer.lines[placed],
        )
    grid = _laid_out(layer, centres[placed], crs, size)
    return replace(grid, file=split_layer_path(path)[0], skipped=int((~placed).sum()))


def read_raster_grid(path: Path, field: str, keep_blanks: bool) -> Grid:
    """A raster's pixels as cells, with band 1 as the `field`."""
    with open_raster(path) as dataset:
        placing = dataset.transform
        if not is_placed(dataset):
            raise InputError(tr("{file} has no coordinate system.", file=path.name))
        if placing.b or placing.d or placing.a < 0 or placing.e > 0:
            raise InputError(tr("{file} does not have north at the top. Warp it so that it does.", file=path.name))
        lattice = Lattice(placing, dataset.shape, dataset.crs.to_string())
        try:
            values = Band(dataset, data_bands(dataset)[0]).read().astype(float)
        except RasterioError as error:
            raise InputError(tr("{file} is damaged: {cause}", file=path.name, cause=error.__cause__ or error)) from None
    present = ~np.isnan(values) | keep_blanks
    _check_count(int(present.sum()), path.name)
    owner = np.where(present, np.cumsum(present, dtype=np.int32).reshape(present.shape) - 1, -1)
    layer = Layer(path.name, path.stem, {field: values[present]})
    return Grid(layer, lattice.centres(*np.nonzero(present)), lattice, owner, lattice.size)


def kind_of(outlines: np.ndarray) -> str:
    """The geometry type for a layer of these WKB shapes."""
    return str(shapely.from_wkb(outlines[0]).geom_type) if len(outlines) else "Polygon"


def write_cells(
    path: Path, columns: Mapping[str, np.ndarray], outlines: np.ndarray, crs: str, style: str, record: dict[str, Any]
) -> list[str]:
    """Write a layer of cells. Returns warnings about a person's edits that were kept apart."""
    with geopackage.writing(path) as package:
        package.write_layer(CELLS_LAYER, columns, outlines, kind_of(outlines), crs, style, record)
    return package.notes
