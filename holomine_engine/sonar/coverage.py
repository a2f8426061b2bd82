"""Which seabed a sonar record really shows. It is worked out on a grid of small cells."""

import threading
from enum import IntEnum
from typing import Any

import cv2
import numpy as np
import shapely
from rasterio import Affine, features

from ..detection.search import Bounds
from ..detection.windows import Patches
from ..language import tr
from ..survey.records import Status
from .levelling import SEABED
from .line import NADIR, SonarLine
from .recording import PORT, Channel

CELL_M = 0.25
SHADOW = 0.4  # Of plain seabed's amplitude.
CLIPPED_SHARE = 0.5  # Of the samples. Where more are at full scale, no echo can stand out.
ABOVE_NOISE = 2.5  # Times the noise in the water column. A shadow on weaker seabed cannot be seen.
TEXTURE = 0.22  # The spread of the cells' amplitudes, as a share of their mean, above which seabed does show.
WAKE_M = 50  # Water that is noisier for a shorter stretch holds a wake or a shoal of fish.
COHERENT = 0.2  # The correlation between one ping and the next on seabed that has any texture,
INCOHERENT = 0.08  # and the most that noise gives by chance.
STRETCH = (0.2, 2.0)  # In a turn, the seabed's length along the track as a multiple of the picture's.
TURN_M = 3.0  # The length of track over which turning is measured.
STRETCH_CELLS = 128  # Rows that are put on the map at once: so few that they cannot cross themselves.

_TRACING = threading.Lock()  # Rasterio hides a warning of its own in a way that two threads undo.


class Cell(IntEnum):
    """What one cell shows. Where several apply, the later one is reported."""

    NO_DATA = 0
    IMAGED = 1
    SHADOW = 2
    NOISE = 3
    REPEATED = 4
    CLIPPED = 5
    TURN = 6
    GUESSED = 7
    NADIR = 8


REASONS = {
    Cell.SHADOW: tr("In a shadow, or too dark to show an object."),
    Cell.NOISE: tr("The echo is lost in noise."),
    Cell.REPEATED: tr("The same values are repeated, so it shows nothing of the seabed."),
    Cell.CLIPPED: tr("The samples are clipped, so no echo stands out. Lower the sonar's gain."),
    Cell.TURN: tr("In a turn, where the picture is folded or smeared."),
    Cell.GUESSED: tr("Far from any position fix, so its place is a guess."),
    Cell.NADIR: tr("Under the vehicle, where sidescan sees too little."),
}


def state_of(cell: Cell) -> tuple[Status, str]:
    """The coverage's status and reason for such cells."""
    return (Status.IMAGED, "") if cell is Cell.IMAGED else (Status.POOR_IMAGE, REASONS[cell])


def picture_cells(grey: np.ndarray, pixel_m: np.ndarray) -> np.ndarray:
    """What the picture itself tells: a Cell for each CELL_M of a levelled window (rows, columns)."""
    size = (np.array(grey.shape[::-1]) * pixel_m / CELL_M).round().clip(1, grey.shape[::-1]).astype(int).tolist()
    # A single lost ping hides less than the smallest object.
    present = cv2.resize(cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY)[1], size, interpolation=cv2.INTER_AREA) / 255
    mean = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    cells = np.where(present > 0.6, Cell.IMAGED, Cell.NO_DATA).astype(np.uint8)
    _mark(cells, _wide(mean < SHADOW * SEABED * present), Cell.SHADOW)
    return cells


def is_even(picture: np.ndarray) -> np.ndarray:
    """The pixels (rows, columns) that equal all their neighbours. Echoes have speckle, so wide patches are fill."""
    change = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(change == 0 if change.ndim == 2 else ~change.any(axis=2))


def mosaic_cells(grey: np.ndarray, pixel_m: np.ndarray) -> np.ndarray:
    """A Cell for each CELL_M of a window of a mosaic, which may be filled in where it has no data."""
    cells = picture_cells(grey, pixel_m)
    even = cv2.resize(is_even(grey) * np.uint8(255), cells.shape[::-1], interpolation=cv2.INTER_AREA) == 255
    # The cells at a patch's edge are only partly even.
    filled = cv2.dilate(_wide(even).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    _mark(cells, filled & (cells != Cell.SHADOW), Cell.REPEATED)
    return cells


def line_cells(line: SonarLine, bounds: Bounds, grey: np.ndarray) -> np.ndarray:
    """A Cell for each CELL_M of a window of a line."""
    cells = picture_cells(grey, np.full(2, line.step_m))
    left, top, right, bottom = bounds
    rows = top + (np.arange(len(cells)) + 0.5) * (bottom - top) / len(cells)
    columns = left + (np.arange(cells.shape[1]) + 0.5) * (right - left) / cells.shape[1]
    across_m = (columns - line.size[0] / 2) * line.step_m
    pings = line.pings_at(rows)
    for side in line.recording.sides:
        own = np.flatnonzero(across_m < 0)[::-1] if side == PORT else np.flatnonzero(across_m >= 0)
        if len(own):
            cells[:, own] = _with_echo_faults(cells[:, own], line, side, pings, abs(across_m[own]))

    reach_px = TURN_M / 2 / line.step_m
    turn = (line.at(rows + reach_px, line.track.headings) - line.at(rows - reach_px, line.track.headings)) / TURN_M
    stretch = 1 - turn[:, None] * across_m
    _mark(cells, (stretch < STRETCH[0]) | (stretch > STRETCH[1]), Cell.TURN)
    _mark(cells, ~line.track.sure[pings, None], Cell.GUESSED)
    # A sonar that records nothing close to itself still has a gap under it.
    under = abs(across_m) < NADIR * line.altitude_m[pings, None]
    cells[under & cells.any(axis=1, keepdims=True)] = Cell.NADIR
    return cells


def _mark(cells: np.ndarray, where: np.ndarray, cell: Cell) -> None:
    cells[where & (cells != Cell.NO_DATA)] = cell


def _wide(mask: np.ndarray, narrowest: int = 3, widest_hole: int = 3) -> np.ndarray:
    """The parts of the mask that could hide an object, with their small holes filled. Sizes are in cells."""
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((narrowest, narrowest)))
    return np.asarray(cv2.morphologyEx(opened, cv2.MORPH_CLOSE, np.ones((widest_hole, widest_hole))) > 0)


def _with_echo_faults(
    cells: np.ndarray, line: SonarLine, side: int, pings: np.ndarray, ground_m: np.ndarray
) -> np.ndarray:
    """One side's cells (pings, ground ranges), marked where the samples themselves are clipped, repeated or noise."""
    channel = line.recording.sides[side]
    altitude_m = line.altitude_m[pings, None]
    ranges = channel.slant_ranges(ground_m, altitude_m)
    samples = channel.unweighted(pings)
    clipped = channel.resampled((samples >= channel.full_scale).astype(np.float32), pings, ranges, CELL_M)
    amplitude = channel.resampled(samples, pings, ranges, CELL_M)

    lost = np.zeros(cells.shape, bool)
    if not channel.corrected:
        # With no first echo the seabed may be out of range, and then all of the ping is noise.
        noise = _water_noise(channel, samples, pings, altitude_m) if line.has_altitude else np.inf
        mean = cv2.blur(amplitude, (7, 7))
        smooth = cv2.blur(amplitude, (1, 3))
        texture = np.sqrt(cv2.blur((smooth - mean) ** 2, (9, 9)))
        lost = (mean < ABOVE_NOISE * noise) & (texture < TEXTURE * mean)
    following = channel.unweighted(np.minimum(pings + 1, len(line.recording) - 1))
    lost |= _incoherent(*(channel.resampled(each, pings, ranges, CELL_M / 2) for each in (samples, following)))
    _mark(cells, _wide(lost, 5, 15) & (cells != Cell.SHADOW), Cell.NOISE)
    # A logger that loses the sonar may go on writing its last ping.
    frozen = (samples == following).all(axis=1) & np.r_[(samples[1:] == samples[:-1]).all(axis=1), True]
    _mark(cells, _wide(np.broadcast_to(frozen[:, None], cells.shape)), Cell.REPEATED)
    _mark(cells, _wide(cv2.blur(clipped, (3, 5)) > CLIPPED_SHARE), Cell.CLIPPED)
    return cells


def _water_noise(channel: Channel, samples: np.ndarray, pings: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
    """(pings, 1): the quietest water nearby. Fish, wakes and the sonar's own ringing only add to the noise."""
    water_m = altitude_m * np.linspace(0.3, 0.85, 12)
    water = channel.resampled(samples, pings, water_m, float(np.median(altitude_m)) / 20)
    noise = np.quantile(cv2.blur(water, (1, 21)), 0.25, axis=1, keepdims=True).astype(np.float32)
    return cv2.morphologyEx(noise, cv2.MORPH_OPEN, np.ones((round(WAKE_M / CELL_M) | 1, 1), np.uint8))


def _incoherent(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where the far range is noise that the sonar's gain has lifted. Both arrays are (pings, ranges), near to far.

    The beam widens with range, so seabed looks ever more alike from one ping to the next. Noise does not.
    """
    first, second = (each / (cv2.blur(each, (9, 1)) + 1e-20) - 1 for each in (first, second))
    first, second = ((each - cv2.blur(each, (1, 41))).clip(-0.7, 0.7) for each in (first, second))
    shared, *own = (cv2.blur(each, (15, 161)) for each in (first * second, first**2, second**2))
    correlation = shared / np.sqrt(own[0] * own[1] + 1e-12)
    farther = np.maximum.accumulate(correlation[:, ::-1], axis=1)[:, ::-1]
    coherent = np.quantile(correlation, 0.75, axis=1, keepdims=True) > COHERENT
    return np.asarray(coherent & (farther < 1.5 * INCOHERENT) & (correlation < INCOHERENT))


def patches_of(cells: np.ndarray, bounds: Bounds, to_map: Any, segment_px: float) -> Patches:
    """The cells of a window as shapes on the map. Edges follow `to_map` at points `segment_px` apart."""
    left, top, right, bottom = bounds
    placing = Affine((right - left) / cells.shape[1], 0, left, 0, (bottom - top) / len(cells), top)
    shapes: dict[Cell, list[Any]] = {}
    for first in range(0, len(cells), STRETCH_CELLS):
        part = np.ascontiguousarray(cells[first : first + STRETCH_CELLS])
        placed = placing @ Affine.translation(0, first)
        with _TRACING:
            outlines = list(features.shapes(part, (part > 0) & (part != Cell.TURN), transform=placed))
        for outline, value in outlines:
            shape = shapely.transform(shapely.geometry.shape(outline).segmentize(segment_px), to_map)
            shapes.setdefault(Cell(int(value)), []).append(shape if shape.is_valid else shape.buffer(0))
    if (cells == Cell.TURN).any():
        shapes[Cell.TURN] = list(_folded(cells == Cell.TURN, placing, to_map))
    return {state_of(cell): shapely.union_all(own) for cell, own in shapes.items()}


def _folded(mask: np.ndarray, placing: Affine, to_map: Any) -> np.ndarray:
    """A shape for each run of cells in a row. Their common outline would cross itself on the map."""
    edges = np.diff(mask.astype(np.int8), axis=1, prepend=0, append=0)
    rows, starts = np.nonzero(edges > 0)
    ends = np.nonzero(edges < 0)[1]
    x = np.c_[starts, ends, ends, starts] * placing.a + placing.c
    y = np.c_[rows, rows, rows + 1, rows + 1] * placing.e + placing.f
    return np.asarray(shapely.convex_hull(shapely.multipoints(to_map(np.dstack([x, y])))))
