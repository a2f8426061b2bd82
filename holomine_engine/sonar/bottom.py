"""Reading the echoes themselves for which way the samples run, and for the sonar's height above the seabed."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from .recording import BATCH, PORT, STARBOARD, Recording, spread_pings

MAX_BINS = 1024
EDGE_M = 0.3  # The first echo is a step between stretches this long.
NEAREST_M = 0.5  # It is looked for from here,
FARTHEST = 0.75  # to this share of the range.
LEAST_STEP = 0.45  # In the logarithm of amplitude. Speckle on plain seabed gives less.
ALTIMETER_TRUST = 0.4  # Added to a step that lies where the altimeter says.


def _logs(amplitude: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(amplitude + 0.03 * amplitude.mean(axis=1, keepdims=True) + 1e-20))


def _steps(logs: np.ndarray, width: int, start: int) -> np.ndarray:
    """For each cell, how much brighter it is from there on than just before, and than all the way before."""
    total = np.cumsum(np.pad(logs, ((0, 0), (1, 0))), axis=1)
    cells = np.arange(start + 1, round(FARTHEST * logs.shape[1]))

    def mean(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        first = first.clip(start)
        last = last.clip(None, logs.shape[1])
        return np.asarray((total[:, last] - total[:, first]) / (last - first).astype(np.float32))

    sharp = mean(cells, cells + width) - mean(cells - width, cells)
    lasting = mean(cells, cells + 5 * width) - mean(0 * cells, cells)
    return np.pad((2 * sharp + lasting) / 3, ((0, 0), (start + 1, 0)))


def oriented(recording: Recording) -> Recording:
    """Starboard samples run from near to far. Port ones usually run the other way, but writers differ."""
    if PORT not in recording.sides:
        return recording
    pings = spread_pings(len(recording), 200)
    logs = {}
    for side, channel in recording.sides.items():
        shares = (np.arange(256) + 0.5) / 256
        ranges = channel.near_m[pings, None] + (channel.far_m - channel.near_m)[pings, None] * shares
        logs[side] = _logs(channel.sampled(pings, ranges, float(np.median(channel.far_m)) / 256))
    if STARBOARD in logs:
        other = logs[STARBOARD] - logs[STARBOARD].mean(axis=1, keepdims=True)
        as_stored, turned = (float((logs[PORT][:, ::way] * other).mean()) for way in (1, -1))
        near_first = as_stored > turned + 0.01
    else:
        as_stored, turned = (np.median(_steps(logs[PORT][:, ::way], 4, 4).max(axis=1)) for way in (1, -1))
        near_first = as_stored > max(turned, LEAST_STEP)
    return replace(recording, sides=recording.sides | {PORT: replace(recording.sides[PORT], far_first=not near_first)})


def altitudes(recording: Recording, pings: np.ndarray) -> np.ndarray | None:
    """The height at each of these pings, which are spread along the line. None if nothing shows it.

    The echo is preferred to the altimeter: it is the range that the picture must be corrected by.
    """
    sides = list(recording.sides.values())
    far_m = max(float(side.far_m[pings].max()) for side in sides)
    stated = recording.altitude_m[pings]
    stated[~((stated > 0.01) & (stated < far_m))] = np.nan
    picked = np.full(len(pings), np.nan)
    if not sides[0].corrected:
        bins = int(np.clip(sides[0].counts.max(), 32, MAX_BINS))
        cell_m = far_m / bins
        ranges = ((np.arange(bins) + 0.5) * cell_m).astype(np.float32)
        start = min(round((NEAREST_M + sides[0].near_m.max()) / cell_m), bins // 2)
        for first in range(0, len(pings), BATCH):
            part = slice(first, first + BATCH)
            logs = np.mean([_logs(side.sampled(pings[part], ranges, cell_m)) for side in sides], axis=0)
            steps = _steps(logs, max(3, round(EDGE_M / cell_m)), start)
            near_stated = np.exp(
                -((np.log(ranges[: steps.shape[1]] / stated[part, None].astype(np.float32)) / 0.25) ** 2)
            )
            best = np.argmax(steps + ALTIMETER_TRUST * np.nan_to_num(near_stated), axis=1)
            picked[part] = np.where(steps[np.arange(len(best)), best] > LEAST_STEP, best * cell_m, np.nan)
    heights = np.where(np.isfinite(picked), picked, stated) if np.isfinite(picked).mean() > 0.3 else stated
    known = np.flatnonzero(np.isfinite(heights))
    if not len(known):
        return None
    # Fish, and objects under the track, give an early echo for a few pings.
    return np.interp(np.arange(len(pings)), known, median_filter(heights[known], 9, mode="mirror"))
