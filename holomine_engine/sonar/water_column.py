"""Finding what is nearer to the sonar than the seabed is, such as a moored mine. The seabed's picture lacks it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from ..files.images import rescale, to_jpeg
from .levelling import as_rgb, to_soft_grey
from .line import SonarLine
from .recording import BATCH, PORT

BIN_M = 0.1
MAX_BINS = 400
RINGING_M = 0.6  # Nearer than this, the sonar hears its own pulse.
ABOVE_WATER = 4.0  # An echo is this many times as strong as the water usually is at its range,
OF_SEABED = 0.2  # and has this share of the strength of the seabed's first metres.
SURFACE_M = 0.6  # The sea's surface echoes at the range of the sonar's depth, give or take this.
SURFACE_LENGTH_M = 10  # Where the depth is not recorded, a thin, unbroken echo this long is likely the surface,
SURFACE_DOUBT = 0.4  # and keeps this share of its score.
JOIN_M = (2.0, 0.6)  # Echoes this close, along the track and in range, are parts of one thing.
STRUCTURE_M = 3.0  # An echo this long is no mine. It is joined to another such,
STRUCTURE_GAP = 0.4  # across a gap of this share of the longer one.
SHORTEST_M = 0.3  # Along the track. Single fish are shorter.
LIKELY_M2 = 0.08  # The area of an echo, as strong as the seabed, that scores one half.
BEST_SCORE = 0.9
CROP_PX = 192


@dataclass(frozen=True)
class WaterEcho:
    """One thing in the water column."""

    along_m: tuple[float, float]  # Its ends, as distances along the line.
    range_m: tuple[float, float]  # Its nearest and farthest slant range.
    side: int  # -1 for port, 1 for starboard, and 0 if both sides hear it alike, so that it is under the track.
    score: float


def water_echoes(line: SonarLine) -> list[WaterEcho]:
    """Every echo that is long enough and has open water between it and the seabed."""
    if not line.has_altitude or any(channel.corrected for channel in line.recording.sides.values()):
        return []
    bin_m = max(BIN_M, line.sample_m, float(line.altitude_m.max()) / MAX_BINS)
    ranges = (np.arange(int(line.altitude_m.max() / bin_m) + 2, dtype=np.float32) + 0.5) * np.float32(bin_m)
    pings = line.used
    strengths = {side: _strengths(line, side, ranges, bin_m) for side in line.recording.sides}
    strongest = np.maximum.reduce(list(strengths.values()))
    spacing_m = max(float(np.median(np.diff(line.along_m[pings]))), 1e-3)
    reach = np.ones((round(JOIN_M[0] / spacing_m) | 1, round(JOIN_M[1] / bin_m) | 1), np.uint8)
    # A click from another sonar lasts for one ping.
    heard = cv2.morphologyEx(np.minimum(strongest, 1), cv2.MORPH_OPEN, np.ones((2, 1), np.uint8), anchor=(0, 0))
    labels = ndimage.label(cv2.dilate(heard, reach))[0]
    labels *= heard
    labels = _with_structures_joined(labels, spacing_m)

    echoes = []
    for number, where in enumerate(ndimage.find_objects(labels), 1):
        if where is None:
            continue
        own = labels[where] == number
        rows, bins = where
        if own.any(axis=1).sum() * spacing_m < SHORTEST_M:
            continue
        energies = {side: float(values[where][own].sum()) / 255 for side, values in strengths.items()}
        port = energies.get(PORT, 0) / max(sum(energies.values()), 1e-9)
        area_m2 = max(energies.values()) * spacing_m * bin_m
        along_m = (line.along_m[pings[rows.start]] - spacing_m / 2, line.along_m[pings[rows.stop - 1]] + spacing_m / 2)
        range_m = (bins.start * bin_m, bins.stop * bin_m)
        side = -1 if port > 0.7 else 1 if port < 0.3 else 0
        score = BEST_SCORE * area_m2 / (area_m2 + LIKELY_M2)
        thickness_m = own.sum() / own.any(axis=1).sum() * bin_m
        if np.ptp(along_m) > SURFACE_LENGTH_M and thickness_m < SURFACE_M / 2 and own.any(axis=1).mean() > 0.8:
            score *= SURFACE_DOUBT
        echoes.append(WaterEcho(along_m, range_m, side, score))
    return echoes


def _with_structures_joined(labels: np.ndarray, spacing_m: float) -> np.ndarray:
    """Long echoes that lie near each other along the track get one label: a structure does not echo everywhere."""
    places = {number: where for number, where in enumerate(ndimage.find_objects(labels), 1) if where}
    spans = {number: where[0] for number, where in places.items()}
    long = [number for number, span in spans.items() if (span.stop - span.start) * spacing_m > STRUCTURE_M]
    renamed = np.arange(labels.max() + 1, dtype=labels.dtype)
    first = start = stop = 0
    for number in sorted(long, key=lambda number: spans[number].start):
        span = spans[number]
        if first and span.start - stop < STRUCTURE_GAP * max(stop - start, span.stop - span.start):
            renamed[number] = first
            stop = max(stop, span.stop)
        else:
            first = number
            start = span.start
            stop = span.stop
        # What lies within a structure's length, and as far from the sonar, is part of it.
        renamed[np.setdiff1d(labels[start:stop, places[number][1]], 0)] = first
    return np.asarray(renamed[labels])


def _strengths(line: SonarLine, side: int, ranges: np.ndarray, bin_m: float) -> np.ndarray:
    """(used pings, ranges): each echo's strength, up to 255 for the seabed's. It is 0 where there is no echo."""
    channel = line.recording.sides[side]

    def relative(pings: np.ndarray) -> np.ndarray:
        first_metres = line.altitude_m[pings, None] * np.linspace(1.1, 1.8, 8)
        needed = (first_metres[:, -1] + 1) / channel.far_m[pings] * channel.counts[pings]
        samples = channel.read(pings, int(needed.max()) + 2)
        seabed = np.median(channel.resampled(samples, pings, first_metres, 0.3), axis=1)
        seabed = ndimage.median_filter(seabed, 51, mode="nearest")
        return np.asarray(
            channel.resampled(samples, pings, ranges, bin_m) / np.where(seabed > 0, seabed, np.inf)[:, None]
        )

    some = line.sampled[:: 1 + len(line.sampled) // BATCH]
    in_water = np.ma.masked_where(ranges > 0.9 * line.altitude_m[some, None], relative(some))
    usual = np.ma.median(in_water, axis=0)
    least = np.maximum(OF_SEABED, np.minimum(ABOVE_WATER * usual, usual + 0.7).filled(0))

    strengths = np.zeros((len(line.used), len(ranges)), np.uint8)
    for first in range(0, len(line.used), BATCH):
        pings = line.used[first : first + BATCH]
        values = relative(pings)
        # The seabed is all that joins up with the bottom track, as on a slope it begins earlier on one side.
        below = ranges > 0.95 * line.altitude_m[pings, None] - 2 * bin_m
        solid = below | (cv2.blur(values, (3, 3)) > OF_SEABED)
        seabed = np.logical_and.accumulate(solid[:, ::-1], axis=1)[:, ::-1]
        depth_m = line.recording.depth_m[pings, None]
        surface = (depth_m > 0) & (abs(ranges - depth_m) < SURFACE_M)
        echo = (values > least) & ~seabed & ~surface & (ranges > RINGING_M)
        strengths[first : first + BATCH] = echo * (255 * values.clip(0, 1))
    return strengths


def slant_picture(line: SonarLine, pings: np.ndarray, far_m: float, half_px: int) -> np.ndarray:
    """The pings as recorded, a row each (pings, 2 * half_px), out to this slant range. Port is on the left."""
    cell_m = far_m / half_px
    ranges = (np.arange(half_px, dtype=np.float32) + 0.5) * np.float32(cell_m)
    altitude_m = line.altitude_m[pings, None].astype(np.float32)
    picture = np.zeros((len(pings), 2 * half_px), np.uint8)
    for side, channel in line.recording.sides.items():
        # The water column gets the gain of the nearest seabed, and so looks as dark as it is.
        ground_m = np.maximum(np.sqrt((ranges**2 - altitude_m**2 * (not channel.corrected)).clip(0)), 0.6 * altitude_m)
        values = channel.sampled(pings, ranges, cell_m) * line.gains[side].factors(pings, ground_m, altitude_m)
        picture[:, slice(half_px - 1, None, -1) if side == PORT else slice(half_px, None)] = to_soft_grey(values)
    return picture


def water_crop(line: SonarLine, along_m: tuple[float, float]) -> bytes:
    """Both sides of the water column about an echo. A long one is squeezed along the track."""
    middle_m = np.mean(along_m)
    far_m = 1.3 * float(line.at(middle_m / line.step_m, line.altitude_m))
    reach_m = max(far_m, 0.6 * (along_m[1] - along_m[0]))
    pings = line.pings_at((middle_m + np.linspace(-reach_m, reach_m, 2 * CROP_PX)) / line.step_m)
    return to_jpeg(as_rgb(rescale(slant_picture(line, pings, far_m, CROP_PX), 0.5)))
