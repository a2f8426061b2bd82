"""Fitting one reflector to a scan's echoes.

The brightest slice lies too shallow, and a matched filter is biased by the antenna's beam and the object's size.
So both are fitted along with the place: the beam as a power of the distance, and the size as an imaginary part of
the distance, which makes the point a Gaussian spot.
"""

from dataclasses import dataclass

import numpy as np

from .focusing import focus, phasor, without_background
from .record import SPACING_M

NEAREST_M = 0.01
IDEAL_BEAM = 2.0  # The echo of a point weakens as the square of its distance.
ANY_BEAM = (0.0, 12.0)
MAX_RADIUS_M = 0.05  # Of the Gaussian spot.
STARTS = 12  # Distances from which a fit may start.
MAX_STEPS = 25
_NUDGES = np.diag([1e-4, 1e-4, 1e-4, 0.02, 2e-4])  # For the slopes by x, y, distance, beam and spread.
_LEAST_GAIN = 2e-5


@dataclass(frozen=True)
class PointFit:
    """The reflector that best explains a scan."""

    x_m: float  # From the centre of the first pixel, along a row.
    y_m: float
    distance_m: float  # Below the plane of the scan, as the curve of its wavefront shows.
    beam: float  # The echo weakens as (distance below / distance in all) to this power.
    spread_m: float  # K times the squared radius of the Gaussian spot.
    explained: float  # Its share of the scan's variance.
    at_limit: bool  # The best fit may lie outside the distances searched.

    def radius_m(self, k: float) -> float:
        """Of the Gaussian spot, given the K with which it was fitted."""
        return float(np.sqrt(self.spread_m / k))


def point_echoes(points: np.ndarray, shape: tuple[int, ...], k: float) -> np.ndarray:
    """The echoes (points, rows, columns) of rows of x_m, y_m, distance_m, beam and spread_m. Their peak is 1."""
    x, y, below, beam, spread = points.T.astype(np.float32)[..., None, None]
    down, along = (np.arange(side, dtype=np.float32) * np.float32(SPACING_M) for side in shape)
    squared = (along - x) ** 2 + (down[:, None] - y) ** 2 + below**2
    # The real part of the complex distance. Its imaginary part is below * spread over that.
    real = squared - spread**2
    distance = np.sqrt((np.sqrt(real**2 + (2 * below * spread) ** 2) + real) / 2)
    size = np.exp(k * spread * (below / distance - 1) + beam / 2 * np.log(below**2 / squared))
    return np.asarray(phasor(-k * distance) * size)


def _residuals(points: np.ndarray, unit: np.ndarray, k: float) -> np.ndarray:
    """What each point leaves unexplained of echoes with mean 0 and norm 1, as rows of real numbers."""
    echoes = without_background(point_echoes(points, unit.shape, k)).reshape(len(points), -1)
    power = (echoes.view(np.float32) ** 2).sum(axis=1)
    strengths = echoes.conj() @ unit.ravel() / power
    return np.asarray(unit.ravel() - echoes * strengths[:, None]).view(np.float32)


def remainder(echoes: np.ndarray, point: PointFit, k: float) -> np.ndarray:
    """What the point leaves unexplained of the echoes (rows, columns)."""
    values = np.array([[point.x_m, point.y_m, point.distance_m, point.beam, point.spread_m]])
    left = _residuals(values, without_background(echoes.astype(complex)).astype(np.complex64), k)
    return np.asarray(left.view(np.complex64).reshape(echoes.shape))


def _best(points: np.ndarray, unit: np.ndarray, k: float) -> tuple[float, np.ndarray]:
    """The least share that one of the points leaves unexplained, and that point."""
    misfits = (_residuals(points, unit, k) ** 2).sum(axis=1)
    return float(misfits.min()), points[misfits.argmin()]


def _starts(unit: np.ndarray, k: float, farthest_m: float) -> np.ndarray:
    """Ideal points at the brightest spots of some slices."""
    distances = np.linspace(np.sqrt(1.5 * NEAREST_M), np.sqrt(farthest_m), STARTS) ** 2
    peaks = abs(focus(unit, k, distances)).reshape(STARTS, -1).argmax(axis=1)
    rows, columns = np.unravel_index(peaks, unit.shape)
    return np.c_[columns * SPACING_M, rows * SPACING_M, distances, np.full(STARTS, IDEAL_BEAM), np.zeros(STARTS)]


def fit_point(echoes: np.ndarray, k: float, farthest_m: float, beams: tuple[float, float] = ANY_BEAM) -> PointFit:
    """Gauss-Newton steps, each shortened until it helps. SciPy would do, but QGIS may lack it.

    `echoes` (rows, columns) must vary. The beam's power is kept within `beams`.
    """
    unit = without_background(echoes.astype(complex))
    unit = (unit / np.linalg.norm(unit)).astype(np.complex64)
    height_m, width_m = SPACING_M * (np.array(unit.shape) - 1)
    low = np.array([0, 0, NEAREST_M, beams[0], 0])
    high = np.array([width_m, height_m, farthest_m, beams[1], k * MAX_RADIUS_M**2])

    misfit, point = _best(_starts(unit, k, farthest_m), unit, k)
    for _ in range(MAX_STEPS):
        here, *nudged = _residuals(np.vstack([point, point + _NUDGES]), unit, k)
        slopes = np.array(nudged, float) - here
        # A value that is pressed against its limit stays there.
        pull = -slopes @ here
        slopes[((point <= low) & (pull < 0)) | ((point >= high) & (pull > 0))] = 0
        step = np.linalg.lstsq(slopes @ slopes.T, -slopes @ here, rcond=None)[0] @ _NUDGES
        new_misfit, new_point = _best(np.clip(point + np.outer([1, 0.5, 0.15], step), low, high), unit, k)
        if not new_misfit < misfit - _LEAST_GAIN:
            break
        misfit = new_misfit
        point = new_point

    x_m, y_m, distance_m, beam, spread_m = point.tolist()
    at_limit = not NEAREST_M + 1e-4 < distance_m < farthest_m - 1e-4
    return PointFit(x_m, y_m, distance_m, beam, spread_m, 1 - misfit, at_limit)
