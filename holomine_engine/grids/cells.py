"""Grids of cells: read from a layer or a table of centres, laid on a raster, and written."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rasterio.features
import scipy
import shapely
from rasterio import Affine
from rasterio.errors import RasterioError

from ..errors import InputError
from ..files import geopackage
from ..files.layer_paths import layer_path, split_layer_path
from ..files.layers import Layer, as_text, layer_names, read_layer
from ..files.raster_bands import data_bands
from ..files.raster_values import Band
from ..files.rasters import is_placed, open_raster
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, convert, convert_bending, in_space, km_per_unit, utm_epsg
from ..language import tr

CELLS_LAYER = "cells"
DISTRICT_FIELD = "district"
MAX_CELLS = 10_000_000
MAX_PIXELS = 100_000_000
OFF_LATTICE = 0.12  # Of a cell: how far rounding may have moved a centre.
FINER = 3  # Pixels across a cell that does not lie on a lattice.
_LABELS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0, "-1": -1, "unknown": -1, "": -1}


@dataclass(frozen=True)
class Lattice:
    """A north-up raster."""

    placing: Affine
    shape: tuple[int, int]
    crs: str

    def __post_init__(self) -> None:
        if self.shape[0] * self.shape[1] > MAX_PIXELS:
            raise InputError(
                tr(
                    "The cells span {value:,} by {value2:,}, and the limit is {max_pixels:,} in all. Look for a stray "
                    "position, use larger cells, or take distant areas apart.",
                    value=self.shape[1],
                    value2=self.shape[0],
                    max_pixels=MAX_PIXELS,
                )
            )

    @property
    def size(self) -> np.ndarray:
        """A pixel's width and height, in the unit of `crs`."""
        return np.array([self.placing.a, -self.placing.e])

    def pixels(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of each point, which may lie outside."""
        columns, rows = np.floor((points - (self.placing.c, self.placing.f)) / self.size * (1, -1)).astype(int).T
        return rows, columns

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The x and y of these pixels' centres, as (pixels, 2)."""
        return np.asarray((np.c_[columns, rows] + 0.5) * self.size * (1, -1) + (self.placing.c, self.placing.f))

    def own(self, shapes: np.ndarray, crs: str) -> np.ndarray:
        """The shapes in this system."""
        return convert_bending(shapes, crs, self.crs)

    def burn(self, shapes: np.ndarray, touched: bool = False, numbered: bool = False) -> np.ndarray:
        """1, or the last shape's number from 1, where a shape holds the pixel's centre or has `touched` the pixel."""
        usable = np.flatnonzero(np.isfinite(shapely.bounds(shapes)).all(axis=1))
        burnt = np.zeros(self.shape, np.int32 if numbered else np.uint8)
        if len(usable):
            values = ((shapes[index], index + 1 if numbered else 1) for index in usable)
            rasterio.features.rasterize(values, out=burnt, transform=self.placing, all_touched=touched)
        return burnt


@dataclass(frozen=True)
class Grid:
    """Cells with their fields, and the raster that they lie on."""

    layer: Layer
    centres: np.ndarray  # (cells, 2), in the lattice's system.
    lattice: Lattice
    owner: np.ndarray  # For each pixel of the lattice, its cell's number, or -1.
    size: np.ndarray  # A cell's width and height.
    file: Path | None = None  # That it was read from.
    skipped: int = 0  # Rows of that file that had no shape or position.

    @property
    def crs(self) -> str:
        """The coordinate system of the centres and the lattice."""
        return self.lattice.crs

    @cached_property
    def space(self) -> np.ndarray:
        """The centres as Earth-centred x, y and z in km: (cells, 3)."""
        return in_space(self.centres, self.crs)

    @cached_property
    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each centre."""
        return self.lattice.pixels(self.centres)

    @property
    def cell_km(self) -> float:
        """The side of a cell on the ground, in the middle of the grid."""
        corners = in_space(self.centres[len(self.centres) // 2] + np.vstack([[0, 0], np.diag(self.size)]), self.crs)
        return float(np.sqrt(np.linalg.norm(corners[1:] - corners[0], axis=1).prod()))

    def labels(self, label: str) -> np.ndarray:
        """1, 0, or -1 for unknown."""
        texts = as_text(self.layer.columns[self.layer.named(label)])
        meaning = {text: _LABELS.get(folded(text or "")) for text in dict.fromkeys(texts)}
        for text in (text for text, value in meaning.items() if value is None):
            raise InputError(
                tr(
                    "The field '{label}' of {layer} holds '{text}'. A label is 1 (mined), 0 (surveyed, nothing "
                    "found), or -1 or empty (unknown).",
                    label=label,
                    layer=self.layer.name,
                    text=text,
                )
            )
        return np.array([meaning[text] for text in texts], np.int8)

    def sample(self, raster: np.ndarray) -> np.ndarray:
        """Each cell's value in a raster on the lattice."""
        return np.asanyarray(raster[self.pixels])

    def paint(self, values: np.ndarray) -> np.ndarray:
        """A raster on the lattice, with NaN where there is no cell."""
        return np.asarray(np.append(values, np.nan).astype(np.float32)[self.owner])

    def cells_at(self, points: np.ndarray) -> np.ndarray:
        """The number of the cell that holds each point, or -1."""
        rows, columns = self.lattice.pixels(np.nan_to_num(points, posinf=1e9, neginf=-1e9))
        inside = (rows >= 0) & (columns >= 0) & (rows < self.owner.shape[0]) & (columns < self.owner.shape[1])
        return np.where(inside, self.owner[rows * inside, columns * inside], -1)

    def part(self, cells: np.ndarray) -> "Grid":
        """These cells alone, without fields, on the same lattice."""
        numbers = np.full(len(self.centres) + 1, -1, np.int32)
        numbers[cells] = np.arange(len(cells))
        layer = Layer(self.layer.name, self.layer.title, {})
        return Grid(layer, self.centres[cells], self.lattice, numbers[self.owner], self.size)

    def outlines(self, which: np.ndarray | slice = np.s_[:]) -> np.ndarray:
        """The cells as WKB polygons."""
        wkb = self.layer.wkb
        if wkb is not None and shapely.get_dimensions(shapely.from_wkb(wkb[0])) == 2:
            return wkb[which]
        return squares(self.centres[which], self.size)


def _in_parts(work: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """Millions of shapes at once would take gigabytes."""
    return np.concatenate([work(part) for part in np.array_split(values, 1 + len(values) // 100_000)])


def squares(centres: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Rectangles of this width and height round (cells, 2) centres, as WKB."""
    # Packed here, which is much faster than making each a Shapely polygon first.
    packed = np.zeros(len(centres), [("head", "V13"), ("ring", "<f8", (5, 2))])
    packed["head"] = struct.pack("<BIII", 1, 3, 1, 5)  # Little-endian; a polygon of one ring, with five points.
    packed["ring"] = centres[:, None] + size / 2 * np.array([(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
    return packed.view(f"V{packed.itemsize}").astype(object)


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


def read_grid(path: Path, crs: str | None = None, wanted: Callable[[str], bool] = lambda name: True) -> Grid:
    """Cells as polygons or points, or a table of their centres. `crs` is that of a table's x and y."""
    layer = read_layer(_cells_layer(path), wanted)
    centres, crs, size = _centres_of(layer, crs)
    placed = np.isfinite(centres).all(axis=1)
    if not 0 < placed.sum() <= MAX_CELLS:
        raise InputError(
            tr(
                "{layer} has {placed:,} cells. A grid has from 1 to {max_cells:,}.",
                layer=layer.name,
                placed=placed.sum(),
                max_cells=MAX_CELLS,
            )
        )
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
    if not 0 < present.sum() <= MAX_CELLS:
        raise InputError(
            tr(
                "{file} has {present:,} cells with data. A grid has from 1 to {max_cells:,}.",
                file=path.name,
                present=present.sum(),
                max_cells=MAX_CELLS,
            )
        )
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
