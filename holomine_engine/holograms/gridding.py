"""From readings along the gantry's zig-zag to a grid."""

import numpy as np

from ..errors import InputError
from ..language import tr
from .logs import Gantry, Radar
from .record import SPACING_M, check_size

LEVEL_M = 0.001  # Farther than this from its usual height, the gantry is on its way in or out.
MAX_SILENCE_S = 0.5
MAX_STEP_PX = 4  # Between readings that a gap is filled from: an eighth of a wavelength in air.
# The share of a scan's variance that may alternate from line to line. The published scans have under 0.003.
MAX_ROUGHNESS = 0.02
_LAGS_S = np.linspace(-3, 3, 61)


def scan_height_m(gantry: Gantry) -> float:
    """The gantry's usual z."""
    return float(np.median(gantry.places_m[:, 2]))


def _spread(pixels: np.ndarray, signal: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Each reading is shared among the four cells round it. Cells with next to none are NaN."""
    corner = np.minimum(pixels.astype(int), np.array(shape[::-1])[:, None] - 2)
    right, low = pixels - corner
    top_left_cells = corner[1] * shape[1] + corner[0]
    cells = (top_left_cells + np.array([[0], [1], [shape[1]], [shape[1] + 1]])).ravel()
    shares = np.array([(1 - right) * (1 - low), right * (1 - low), (1 - right) * low, right * low])
    weight, real, imaginary = (
        np.bincount(cells, part.ravel(), shape[0] * shape[1]).reshape(shape)
        for part in (shares, shares * signal.real, shares * signal.imag)
    )
    return np.asarray((real + 1j * imaginary) * np.where(weight > 0.2, 1 / np.maximum(weight, 0.2), np.nan))


def _fill_short_gaps(lines: np.ndarray) -> None:
    for index in np.flatnonzero(np.isnan(lines).any(axis=1)):
        line = lines[index]
        known = np.flatnonzero(~np.isnan(line))
        missing = np.flatnonzero(np.isnan(line))
        ends = np.r_[-1, known, len(line)]
        if len(known):
            short = missing[np.diff(ends)[np.searchsorted(known, missing)] <= MAX_STEP_PX]
            line[short] = np.interp(short, known, line[known])


def _grid(gantry: Gantry, level: np.ndarray, radar: Radar, offset_s: float) -> np.ndarray:
    """The field (rows, columns), with NaN where nothing was read. `level` marks the gantry's rows in the scan."""
    path_s = gantry.times_s
    radar_s = radar.times_s + offset_s
    places = np.ascontiguousarray(gantry.places_m[:, :2].T) / SPACING_M
    first, last = np.array([(axis[level].min(), axis[level].max()) for axis in places]).round().T
    columns, rows = (last - first + 1).astype(int).tolist()
    check_size((rows, columns), tr("The gantry's path"))
    # The radar reads unevenly, so its signal is sampled again at even times.
    times = np.linspace(path_s[level][0], path_s[level][-1], max(2 * level.sum(), len(radar_s)))
    silence = np.diff(radar_s, prepend=-np.inf, append=np.inf)[np.searchsorted(radar_s, times)]
    steady = np.append(level[:-1] & level[1:] & (np.diff(path_s) < MAX_SILENCE_S), True)
    times = times[(silence < MAX_SILENCE_S) & steady[np.searchsorted(path_s, times, "right") - 1]]
    pixels = np.array([np.interp(times, path_s, axis) for axis in places]) - first[:, None]
    field = _spread(pixels.clip(0, (last - first)[:, None]), np.interp(times, radar_s, radar.signal), (rows, columns))
    _fill_short_gaps(field.T)
    _fill_short_gaps(field)
    return field


def roughness(field: np.ndarray) -> float:
    """The share of the variance that alternates from line to line. A wrong clock shifts every other line."""
    alternating = max(np.nanmean(abs(np.diff(field, 4, axis=axis) / 16) ** 2) for axis in (0, 1))
    return float(alternating / max(np.nanvar(field), 1e-12))


def _check_clocks(gantry: Gantry, level: np.ndarray, radar: Radar, offset_s: float, field: np.ndarray) -> None:
    if (rough := roughness(field)) > MAX_ROUGHNESS:
        tried = [roughness(_grid(gantry, level, radar, offset_s + lag)) for lag in _LAGS_S]
        # Noise alternates too, but no lag cures it. A lag of a whole line cures it falsely, so the least is taken.
        cures = [lag for lag, left in zip(_LAGS_S, tried, strict=True) if left < min(rough / 3, 2 * min(tried))]
        if cures:
            raise InputError(
                tr(
                    "Its lines do not match, so the radar's clock differs from the gantry's. They match with a clock "
                    "offset of {offset_s:.1f} s.",
                    offset_s=offset_s + min(cures, key=abs),
                )
            )


def on_grid(gantry: Gantry, radar: Radar, offset_s: float = 0.0) -> np.ndarray:
    """The field at 5 mm. `offset_s` is added to the radar's times."""
    level = abs(gantry.places_m[:, 2] - scan_height_m(gantry)) <= LEVEL_M
    if level.mean() < 0.5:
        raise InputError(tr("The gantry did not keep to one height."))
    if level[-1] and not level[0]:
        raise InputError(tr("The gantry file is cut short: it ends before the gantry left the scan."))
    late_s = radar.times_s[0] - gantry.times_s[0]
    if radar.times_s[0] + offset_s > gantry.times_s[-1] or radar.times_s[-1] + offset_s < gantry.times_s[0]:
        if late_s > 0:
            cause = tr(
                "The two files' times do not overlap: the radar log starts {seconds:,.0f} s after the gantry's.",
                seconds=late_s,
            )
        else:
            cause = tr(
                "The two files' times do not overlap: the radar log starts {seconds:,.0f} s before the gantry's.",
                seconds=-late_s,
            )
        raise InputError(cause + " " + tr("If they are of one scan, give a clock offset."))
    field = _grid(gantry, level, radar, offset_s)
    if missing := np.isnan(field).mean():
        raise InputError(
            tr(
                "{missing:.1%} of the scan has no readings. A log is cut short or has gaps, the clocks differ, or the "
                "lines are more than {max_step_mm:.0f} mm apart.",
                missing=missing,
                max_step_mm=1000 * MAX_STEP_PX * SPACING_M,
            )
        )
    _check_clocks(gantry, level, radar, offset_s, field)
    return field
