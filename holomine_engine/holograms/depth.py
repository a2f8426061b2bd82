"""The place and depth of a scan's strongest echo, by fitting a point to it.

The brightest slice lies too shallow, and a matched filter is biased by the antenna's beam and the object's size.
So both are fitted along with the point: the beam as a power of the distance, and the size as an imaginary part of
the depth, which makes the point a Gaussian spot.
"""

from dataclasses import dataclass

import numpy as np

from .focusing import DEPTHS_M, depth_resolution_m, focus, turned, without_background
from .record import SPACING_M

SHALLOWEST_M = 0.01
BEAMS = (0.0, 12.0)  # The echo weakens as (depth / distance) to a power in this range. An ideal point's is 2.
MAX_SPREAD_M = 0.2
STARTS = 12  # Depths from which a fit may start.
MIN_FIT = 0.5  # Where a point explains less of the scan than this, its depth means little.
_STEPS = np.diag([1e-4, 1e-4, 1e-4, 0.02, 2e-4])


@dataclass(frozen=True)
class Echo:
    x_m: float  # From the centre of the first pixel, along a row.
    y_m: float
    depth_m: float
    resolution_m: float
    fit: float  # The share of the scan's variance that the point explains.
    at_limit: bool  # The best fit may lie outside the depths searched.
    conjugate: bool  # The scan's phase runs the other way, as some programs write it.

    @property
    def is_distinct(self) -> bool:
        return self.fit >= MIN_FIT and not self.at_limit

    def facing(self, field: np.ndarray) -> np.ndarray:
        """The field with its phase running as `focus` expects."""
        return field.conj() if self.conjugate else field


def _misfits(points: np.ndarray, unit: np.ndarray, k: float) -> np.ndarray:
    """What each point (x, y, depth, beam, spread) leaves unexplained of a field of mean 0 and norm 1."""
    x, y, depth, beam, spread = points.T.astype(np.float32)[..., None, None]
    down, along = (np.arange(side, dtype=np.float32) * np.float32(SPACING_M) for side in unit.shape)
    squared = (along - x) ** 2 + (down[:, None] - y) ** 2 + depth**2
    # The real part of the complex distance. Its imaginary part is depth * spread over that.
    real = squared - spread**2
    distance = np.sqrt((np.sqrt(real**2 + (2 * depth * spread) ** 2) + real) / 2)
    size = np.exp(k * spread * (depth / distance - 1) + beam / 2 * np.log(depth**2 / squared))
    echoes = without_background(turned(-k * distance) * size)
    echoes = echoes.reshape(len(points), -1)
    power = (echoes.view(np.float32) ** 2).sum(axis=1)
    return np.asarray(unit.ravel() - echoes * (echoes.conj() @ unit.ravel() / power)[:, None]).view(np.float32)


def _start(unit: np.ndarray, k: float, deepest_m: float) -> tuple[float, np.ndarray]:
    """The best of the brightest spots of some slices, and its misfit."""
    depths = np.linspace(np.sqrt(1.5 * SHALLOWEST_M), np.sqrt(deepest_m), STARTS) ** 2
    peaks = abs(focus(unit, k, depths)).reshape(STARTS, -1).argmax(axis=1)
    rows, columns = np.unravel_index(peaks, unit.shape)
    points = np.c_[columns * SPACING_M, rows * SPACING_M, depths, np.full(STARTS, 2.0), np.zeros(STARTS)]
    misfits = (_misfits(points, unit, k) ** 2).sum(axis=1)
    return float(misfits.min()), points[misfits.argmin()]


def _fit(unit: np.ndarray, k: float, deepest_m: float) -> tuple[float, np.ndarray]:
    """Gauss-Newton steps, each halved until it helps. SciPy would do, but QGIS may lack it."""
    misfit, point = _start(unit, k, deepest_m)
    low = np.array([0, 0, SHALLOWEST_M, BEAMS[0], 0])
    high = np.array(
        [(unit.shape[1] - 1) * SPACING_M, (unit.shape[0] - 1) * SPACING_M, deepest_m, BEAMS[1], MAX_SPREAD_M]
    )
    for _ in range(25):
        here, *nudged = _misfits(np.vstack([point, point + _STEPS]), unit, k)
        slopes = np.array(nudged, float) - here
        # A value that is pressed against its limit stays there.
        pull = -slopes @ here
        slopes[((point <= low) & (pull < 0)) | ((point >= high) & (pull > 0))] = 0
        step = np.linalg.lstsq(slopes @ slopes.T, -slopes @ here, rcond=None)[0] @ _STEPS
        trials = np.clip(point + np.outer([1, 0.5, 0.15], step), low, high)
        misfits = (_misfits(trials, unit, k) ** 2).sum(axis=1)
        if not misfits.min() < misfit - 2e-5:
            break
        misfit, point = float(misfits.min()), trials[misfits.argmin()]
    return misfit, point


def strongest_echo(field: np.ndarray, k: float, deepest_m: float = float(DEPTHS_M[-1])) -> Echo:
    """`field` must vary. It is taken as conjugate only where that fits far better, which soil alone never does."""
    unit = without_background(field.astype(complex))
    unit = (unit / np.linalg.norm(unit)).astype(np.complex64)
    (misfit, point), conjugate = _fit(unit, k, deepest_m), False
    mirrored, other = _fit(unit.conj(), k, deepest_m)
    if mirrored < min(1 - MIN_FIT, misfit / 3):
        misfit, point, conjugate = mirrored, other, True
    x, y, depth = point[:3].tolist()
    at_limit = not SHALLOWEST_M + 1e-4 < depth < deepest_m - 1e-4
    return Echo(x, y, depth, depth_resolution_m(field.shape, k, depth), 1 - misfit, at_limit, conjugate)
