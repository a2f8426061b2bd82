"""Evening out brightness: the beam's pattern, the loss with range, and changes of gain along the line."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.ndimage import maximum_filter1d, median_filter

from .recording import BATCH, PORT, Channel, Recording

STEPS = 400  # In the tables by angle and by range.
COLUMNS = 192
CURVE_PINGS = 1500
LEVEL_PINGS = 31  # Of those sampled, about 15 m.
OUTLIER = 0.4  # In the logarithm of amplitude. Echoes and shadows pull on the curves no more than this.
SMOOTHING = (1.5, 3.0)  # Of the tables by angle and by range, in their steps.
PLAINEST = 0.25  # The share of the pings that the curves are first fitted to.
DISTRUSTED = 0.03  # The weight of the others, which settle the angles and ranges that only they show.
DISTURBED = 1.6  # Times the spread of a calm ping's amplitudes. A wreck or a large shadow gives more.


@dataclass(frozen=True)
class Gain:
    """The logarithm of plain seabed's amplitude is the sum of the three tables."""

    by_angle: np.ndarray  # From the sonar's own downward axis, as its beam turns with it.
    by_range: np.ndarray
    by_ping: np.ndarray
    tilts: np.ndarray  # For each ping, the radians by which roll has turned this side's beam downward.
    far_m: float

    def factors(self, pings: np.ndarray, ground_m: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
        """What brings plain seabed to 1, for each ping and ground range. `altitude_m` is (pings, 1)."""
        angle, distance = _cells(ground_m, altitude_m, self.tilts[pings, None], self.far_m)
        return np.asarray(np.exp(-(self.by_angle[angle] + self.by_range[distance] + self.by_ping[pings, None])))


def _cells(ground_m: np.ndarray, altitude_m: np.ndarray, tilts: np.ndarray, far_m: float) -> tuple[np.ndarray, ...]:
    """The places in the tables by angle, which has room for some roll at each end, and by range."""
    angle = (np.arctan2(ground_m, altitude_m) + tilts + 0.15) / (np.pi / 2 + 0.3)
    distance = np.hypot(ground_m, altitude_m) / far_m
    return tuple((share * STEPS).astype(np.int32).clip(0, STEPS - 1) for share in (angle, distance))


class _SideFit:
    """One side's curves by angle and by range, fitted to pings that are spread along the line."""

    def __init__(self, channel: Channel, pings: np.ndarray, altitudes_m: np.ndarray, tilts: np.ndarray) -> None:
        self.far_m = float(channel.far_m[pings].max())
        self.tilts = tilts.astype(np.float32)
        cell_m = self.far_m / COLUMNS
        ground = ((np.arange(COLUMNS) + 0.5) * cell_m).astype(np.float32)
        heights = altitudes_m[pings, None].astype(np.float32)
        ranges = channel.slant_ranges(ground, heights)
        parts = (slice(first, first + BATCH) for first in range(0, len(pings), BATCH))
        amplitude = np.vstack([channel.sampled(pings[part], ranges[part], cell_m) for part in parts])
        self._heard = (amplitude > 0) & (ranges < channel.far_m[pings, None] - cell_m)
        self._logs = np.log(amplitude.clip(1e-20))
        self._cells = _cells(ground, heights, self.tilts[pings, None], self.far_m)
        self.curves = np.zeros((2, STEPS), np.float32)
        self.levels = np.full(len(pings), np.nan)  # Each ping's brightness.
        self.calm_levels = self.levels.copy()  # The same, for the pings that show mostly plain seabed.
        live = np.flatnonzero(self._heard.mean(axis=1) > 0.1)
        if len(live):
            self._fit(live, self._plainest(live), (np.inf, np.inf, OUTLIER))
            self._fit(live, self._calm(live), (1, OUTLIER, OUTLIER, OUTLIER))
            calm = self._calm(live)
            self.levels[live] = self._quantiles(live, [0.5])[:, 0]
            self.calm_levels[calm] = self.levels[calm]

    def _left_over(self, rows: np.ndarray) -> np.ndarray:
        by_angle, by_range = (curve[cells[rows]] for curve, cells in zip(self.curves, self._cells, strict=True))
        return np.asarray(self._logs[rows] - by_angle - by_range)

    def _quantiles(self, rows: np.ndarray, shares: list[float]) -> np.ndarray:
        ordered = np.sort(np.where(self._heard[rows], self._left_over(rows), np.inf), axis=1)
        return np.take_along_axis(ordered, (self._heard[rows].sum(axis=1, keepdims=True) * shares).astype(int), axis=1)

    def _calm(self, rows: np.ndarray) -> np.ndarray:
        spread = np.diff(self._quantiles(rows, [0.1, 0.9]))[:, 0]
        disturbed = median_filter(spread, 5, mode="nearest") > DISTURBED * np.quantile(spread, 0.2) + 0.1
        calm = rows[~maximum_filter1d(disturbed, 3)]
        return calm if len(calm) else rows

    def _plainest(self, rows: np.ndarray) -> np.ndarray:
        """The pings whose brightness rises and falls least with range. That can be told before any curve is known."""
        changes = abs(np.diff(cv2.blur(self._logs[rows], (7, 3)), axis=1))
        inside = cv2.erode(self._heard[rows].view(np.uint8), np.ones((3, 9)))[:, 1:]
        variation = (changes * inside).sum(axis=1) / inside.sum(axis=1).clip(1)
        return np.asarray(rows[variation <= np.quantile(variation, PLAINEST)])

    def _fit(self, rows: np.ndarray, trusted: np.ndarray, limits: tuple[float, ...]) -> None:
        """Both curves at once, by least squares: only changes of altitude and roll tell angle from range."""
        rows = rows[:: 1 + len(rows) // CURVE_PINGS]
        heard = self._heard[rows]
        angle, distance = (cells[rows][heard] for cells in self._cells)
        weights = np.repeat(np.where(np.isin(rows, trusted), 1, DISTRUSTED), heard.sum(axis=1))
        pairs = np.bincount(angle * STEPS + distance, weights, STEPS**2).reshape(STEPS, STEPS)
        normal = np.block([[np.diag(pairs.sum(axis=1)), pairs], [pairs.T, np.diag(pairs.sum(axis=0))]])
        penalty = weights.sum() / STEPS * _roughness()
        factor = cho_factor(normal + penalty, check_finite=False)
        for limit in limits:
            error = weights * (self._left_over(rows) - self._quantiles(rows, [0.5]))[heard].clip(-limit, limit)
            pull = np.r_[np.bincount(angle, error, STEPS), np.bincount(distance, error, STEPS)]
            self.curves += cho_solve(factor, pull - penalty @ self.curves.ravel(), check_finite=False).reshape(2, -1)


@cache
def _roughness() -> np.ndarray:
    """The penalty on both curves' bends. A slight one on their slopes and values settles what no ping shows."""
    bends, slopes = (np.diff(np.eye(STEPS), order, axis=0) for order in (2, 1))
    slight = 0.3 * slopes.T @ slopes + 1e-6 * np.eye(STEPS)
    return np.asarray(block_diag(*(cells**4 * bends.T @ bends + slight for cells in SMOOTHING)))


def fit_gains(recording: Recording, pings: np.ndarray, altitudes_m: np.ndarray, rolls: np.ndarray) -> dict[int, Gain]:
    """Each side's gain, from these pings. `altitudes_m` and `rolls` (radians) have an entry for every ping."""
    fits = {
        side: _SideFit(channel, pings, altitudes_m, -rolls if side == PORT else rolls)
        for side, channel in recording.sides.items()
    }
    gains = {}
    for side, fit in fits.items():
        levels = fit.calm_levels
        # Beside a wreck, its shadow would pass for a fall in gain. The other side shows the true gain there.
        for other in (other.calm_levels for other in fits.values() if other is not fit):
            if len(both := np.flatnonzero(np.isfinite(levels - other))):
                offset = median_filter((levels - other)[both], LEVEL_PINGS, mode="mirror")
                levels = np.where(np.isnan(levels), other + np.interp(pings, pings[both], offset), levels)
        by_ping = np.zeros(len(recording))
        if (known := np.isfinite(levels)).any():
            smooth = median_filter(levels[known], LEVEL_PINGS, mode="mirror")
            # A guess may darken a ping but not brighten it, which could burn it out.
            own = median_filter(np.nan_to_num(fit.levels, nan=-np.inf), LEVEL_PINGS, mode="mirror")
            guessed = np.interp(pings, pings[known], smooth)
            by_ping = np.interp(
                np.arange(len(recording)), pings, np.where(np.isnan(fit.calm_levels), np.maximum(own, guessed), guessed)
            )
        gains[side] = Gain(fit.curves[0], fit.curves[1], by_ping.astype(np.float32), fit.tilts, fit.far_m)
    return gains


def evened(channel: Channel, gain: Gain, pings: np.ndarray, ground_m: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
    """Amplitude at evenly spaced ground ranges, as a multiple of plain seabed's. Their number divides by 4."""
    amplitude = channel.sampled(pings, channel.slant_ranges(ground_m, altitude_m), float(ground_m[-1] - ground_m[-2]))
    factors = gain.factors(pings, ground_m.reshape(-1, 4).mean(axis=1), altitude_m)
    return np.asarray(amplitude * cv2.resize(factors, amplitude.shape[::-1]))
