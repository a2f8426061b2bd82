"""The matrix U for many cells on a raster, where a product with it is a convolution.

Distances are taken with each row's own mean spacing on the ground, so rasters in degrees work too.
"""

import math
from functools import cached_property

import numpy as np
from scipy import fft, sparse

from ..geometry.geodesy import on_sphere
from ..grids.cells import Grid

REACH = 11  # Decay lengths. Pairs farther apart along a row or column are left to `tail`.
MAX_UNEVENNESS = 0.02  # Of the spacing along a row, and of the right angle between rows and columns.
MAX_KERNEL_VALUES = 1e8
MAX_PIXELS_A_CELL = 30  # Sparser cells are faster block by block.


def _row_steps_km(grid: Grid) -> np.ndarray | None:
    """For each row, the step to the next column and the next row: (2, rows). None if they vary along a row."""
    lattice = grid.lattice
    rows, columns = np.meshgrid(np.arange(lattice.shape[0]), np.linspace(0, lattice.shape[1] - 1, 7), indexing="ij")
    centres = lattice.centres(rows.ravel(), columns.ravel())
    across, down = (
        on_sphere(centres + half, grid.crs) - on_sphere(centres - half, grid.crs) for half in np.diag(lattice.size / 2)
    )
    steps = np.linalg.norm([across, down], axis=2)
    skew = abs((across * down).sum(axis=1)) / steps.prod(axis=0)
    steps = steps.reshape(2, *rows.shape)
    is_even = (skew < MAX_UNEVENNESS).all() and (np.ptp(steps, axis=2) < MAX_UNEVENNESS * steps.mean(axis=2)).all()
    return steps.mean(axis=2) if is_even else None


class LatticePairs:
    """It answers as `Pairs` does."""

    def __init__(self, grid: Grid, values: np.ndarray, decay: float, steps_km: np.ndarray) -> None:
        self.values = values
        self.decay = decay
        self.roots = np.sqrt(values)
        self._grid = grid
        self._steps_km = steps_km
        self._shape = grid.lattice.shape
        self._rows, self._columns = grid.pixels
        self._reach = np.ceil(REACH / (decay * steps_km.min(axis=1))).astype(int)  # In columns, and in rows.
        self._width = fft.next_fast_len(self._shape[1] + 2 * int(self._reach[0]), real=True)
        self._pixels = self._rows * self._width + self._columns

    @classmethod
    def if_suited(cls, grid: Grid, values: np.ndarray, decay: float) -> "LatticePairs | None":
        """None unless the cells are the pixels of an even raster, and fill enough of it. `decay` is per km."""
        pixels = math.prod(grid.lattice.shape)
        if not decay or (grid.size != grid.lattice.size).any() or pixels > MAX_PIXELS_A_CELL * len(values):
            return None
        if (steps_km := _row_steps_km(grid)) is None:
            return None
        pairs = cls(grid, values, decay, steps_km)
        rows = grid.lattice.shape[0]
        return pairs if rows * min(pairs._reach[1], rows) * pairs._width / 2 <= MAX_KERNEL_VALUES else None

    @cached_property
    def space(self) -> np.ndarray:
        """Each cell's place on a sphere, in km from its centre."""
        return on_sphere(self._grid.centres, self._grid.crs)

    def _closeness(self, row: np.ndarray, other_row: np.ndarray, columns_apart: np.ndarray) -> np.ndarray:
        across, down = (self._steps_km[:, row] + self._steps_km[:, other_row]) / 2
        return np.asarray(np.exp(-self.decay * np.hypot(across * columns_apart, down * (other_row - row))))

    @cached_property
    def _spectra(self) -> list[np.ndarray]:
        """For rows 0, 1, 2... apart: the spectrum of the kernel between each row and the one that far below it."""
        offsets = np.arange(-self._reach[0], self._reach[0] + 1)
        spectra = []
        for apart in range(min(self._reach[1] + 1, self._shape[0])):
            rows = np.arange(self._shape[0] - apart)[:, None]
            kernels = np.zeros((len(rows), self._width), np.float32)
            kernels[:, offsets] = self._closeness(rows, rows + apart, offsets)
            # Each value twice, for the real and the imaginary part that it multiplies.
            spectra.append(np.repeat(fft.rfft(kernels).real, 2, axis=1))
        return spectra

    def times(self, amounts: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        """U @ amounts, for the `wanted` cells."""
        raster = np.zeros((self._shape[0], self._width), np.float32)
        raster.ravel()[self._pixels] = amounts * self.roots
        source = fft.rfft(raster).view(np.float32)
        total = source * self._spectra[0]
        for apart, spectrum in enumerate(self._spectra[1:], 1):
            total[apart:] += source[:-apart] * spectrum
            total[:-apart] += source[apart:] * spectrum
        product = fft.irfft(total.view(np.complex64), self._width).ravel()[self._pixels] * self.roots
        return np.asarray(product if wanted is None else product * wanted)

    def worth(self, chosen: np.ndarray) -> float:
        """The objective for a mask of cells."""
        return float(self.times(chosen)[chosen].sum())

    def among(self, cells: np.ndarray) -> np.ndarray:
        """U for a few cells."""
        rows = self._rows[cells]
        columns = self._columns[cells]
        closeness = self._closeness(rows[:, None], rows[None], columns[:, None] - columns)
        return np.asarray(closeness * np.outer(self.roots[cells], self.roots[cells]))

    @cached_property
    def tail(self) -> np.ndarray:
        """For each cell, more than all of its row of U that `times` leaves out."""
        rings = np.arange(1, max(self._shape) + 1)  # The square ring k has 8k pixels, each at least k steps away.
        lengths = np.maximum(rings * self.decay * self._steps_km.min(), REACH)
        most = (8 * rings * np.exp(-lengths))[rings > self._reach.min()].sum()
        return np.asarray(self.roots * self.roots.max() * most)

    def nearest(self, cells: np.ndarray, limit: int) -> sparse.csr_array:
        """The upper triangle of U among the cells, for at most about `limit` of the closest pairs."""
        across, down = np.minimum(self._reach, self._shape[::-1])
        downs, acrosses = np.mgrid[: down + 1, -across : across + 1].reshape(2, -1)
        lengths = self.decay * np.hypot(*(self._steps_km.mean(axis=1)[:, None] * (acrosses, downs)))
        ahead = np.flatnonzero(((downs > 0) | (acrosses > 0)) & (lengths < REACH / 2))
        ahead = ahead[np.argsort(lengths[ahead], kind="stable")][: max(limit // len(cells), 2)]
        rows = self._rows[cells]
        columns = self._columns[cells] + across
        numbers = np.full((self._shape[0] + down, self._shape[1] + 2 * across), -1, np.int32)
        numbers[rows, columns] = np.arange(len(cells))
        others = np.empty((len(cells), len(ahead)), np.int32)
        weights = np.empty(others.shape, np.float32)
        all_rows = np.arange(self._shape[0])
        roots = self.roots[cells]
        for index, (below, beside) in enumerate(zip(downs[ahead], acrosses[ahead], strict=True)):
            other = others[:, index] = numbers[rows + below, columns + beside]
            closeness = self._closeness(all_rows, np.minimum(all_rows + below, all_rows[-1]), beside)
            weights[:, index] = closeness[rows] * roots * roots[other]
        present = others >= 0
        starts = np.append(0, np.cumsum(present.sum(axis=1))).astype(np.int32)
        return sparse.csr_array((weights[present], others[present], starts), (len(cells), len(cells)))
