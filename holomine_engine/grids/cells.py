"""A grid of cells, and the raster that it lies on."""

import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio.features
import shapely
from rasterio import Affine

from ..errors import InputError
from ..files.layers import Layer, as_text
from ..files.spreadsheets import folded
from ..geometry.geodesy import convert_bending, in_space
from ..language import tr

CELLS_LAYER = "cells"
DISTRICT_FIELD = "district"
MAX_CELLS = 10_000_000
MAX_PIXELS = 100_000_000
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
                    "The cells span {columns:,} by {rows:,}, and the limit is {max_pixels:,} in all. Look for a stray "
                    "position, use larger cells, or take distant areas apart.",
                    columns=self.shape[1],
                    rows=self.shape[0],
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


def squares(centres: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Rectangles of this width and height round (cells, 2) centres, as WKB."""
    # Packed here, which is much faster than making each a Shapely polygon first.
    packed = np.zeros(len(centres), [("head", "V13"), ("ring", "<f8", (5, 2))])
    packed["head"] = struct.pack("<BIII", 1, 3, 1, 5)  # Little-endian; a polygon of one ring, with five points.
    packed["ring"] = centres[:, None] + size / 2 * np.array([(1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
    return packed.view(f"V{packed.itemsize}").astype(object)
