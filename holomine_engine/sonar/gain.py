"""Evening out brightness: the beam's pattern, the loss with range, and changes of gain along the line."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from .bottom import BATCH, sampled
from .xtf import Channel

STEPS = 400  # In the tables by angle and by range.
COLUMNS = 192
CURVE_PINGS = 1500
LEVEL_PINGS = 31  # Of those sampled, about 15 m. A shorter stretch would even out a wreck too.
OUTLIER = 0.4  # In the logarithm of amplitude. Echoes and shadows pull on the curves no more than this.


@dataclass(frozen=True)
class Gain:
    """The logarithm of plain seabed's amplitude is the sum of these three."""

    by_angle: np.ndarray
    by_range: np.ndarray
    by_ping: np.ndarray
    far_m: float

    def factors(self, pings: np.ndarray, ground_m: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
        """What brings plain seabed to 1."""
        angle, distance = _cells(ground_m, altitude_m, self.far_m)
        return np.asarray(np.exp(-(self.by_angle[angle] + self.by_range[distance] + self.by_ping[pings, None])))


def _cells(ground_m: np.ndarray, altitude_m: np.ndarray, far_m: float) -> tuple[np.ndarray, np.ndarray]:
    shares = np.arctan2(ground_m, altitude_m) / (np.pi / 2), np.hypot(ground_m, altitude_m) / far_m
    angle, distance = ((share * STEPS).astype(np.int32).clip(0, STEPS - 1) for share in shares)
    return angle, distance


def slant_ranges(channel: Channel, ground_m: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(ground_m**2 + altitude_m**2 * (not channel.corrected)))


def fit_gain(channel: Channel, pings: np.ndarray, altitudes_m: np.ndarray) -> Gain:
    """From pings spread along the line. `altitudes_m` has an entry for every ping of the line."""
    far_m = float(channel.far_m[pings].max())
    ground = ((np.arange(COLUMNS) + 0.5) * far_m / COLUMNS).astype(np.float32)
    heights = altitudes_m[pings, None].astype(np.float32)
    ranges = slant_ranges(channel, ground, heights)
    parts = (slice(first, first + BATCH) for first in range(0, len(pings), BATCH))
    amplitude = np.vstack([sampled(channel, pings[part], ranges[part], far_m / COLUMNS) for part in parts])
    heard = (amplitude > 0) & (ranges < channel.far_m[pings, None] - far_m / COLUMNS)
    curves = [np.zeros(STEPS, np.float32), np.zeros(STEPS, np.float32)]
    live = heard.mean(axis=1) > 0.1
    if not live.any():
        return Gain(curves[0], curves[1], np.zeros(len(altitudes_m), np.float32), far_m)
    logs, heard = np.log(amplitude[live].clip(1e-20)), heard[live]
    cells = [each[live] for each in _cells(ground, heights, far_m)]

    def left_over(rows: slice) -> np.ndarray:
        return np.asarray(logs[rows] - curves[0][cells[0][rows]] - curves[1][cells[1][rows]])

    def levels(rows: slice) -> np.ndarray:
        ordered = np.sort(np.where(heard[rows], left_over(rows), np.inf), axis=1)
        return np.take_along_axis(ordered, heard[rows].sum(axis=1, keepdims=True) // 2, axis=1)

    some = slice(None, None, 1 + len(logs) // CURVE_PINGS)
    for limit in (np.inf, np.inf, 1, OUTLIER, OUTLIER, OUTLIER, OUTLIER):
        level = levels(some)
        for which, smoothing in ((1, 6), (0, 2.5)):
            cell, error = cells[which][some][heard[some]], (left_over(some) - level)[heard[some]].clip(-limit, limit)
            total, count = (
                gaussian_filter1d(np.bincount(cell, each, STEPS), smoothing) for each in (error, 0 * error + 1)
            )
            curves[which] += np.interp(np.arange(STEPS), np.flatnonzero(count), total[count > 0] / count[count > 0])
    level = median_filter(levels(slice(None))[:, 0], LEVEL_PINGS, mode="mirror")
    return Gain(
        curves[0], curves[1], np.interp(np.arange(len(altitudes_m)), pings[live], level).astype(np.float32), far_m
    )


def evened(channel: Channel, gain: Gain, pings: np.ndarray, ground_m: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
    """Amplitude at evenly spaced ground ranges, as a multiple of plain seabed's. Their number divides by 4."""
    amplitude = sampled(channel, pings, slant_ranges(channel, ground_m, altitude_m), float(ground_m[-1] - ground_m[-2]))
    factors = gain.factors(pings, ground_m.reshape(-1, 4).mean(axis=1), altitude_m)
    return np.asarray(amplitude * cv2.resize(factors, amplitude.shape[::-1]))
