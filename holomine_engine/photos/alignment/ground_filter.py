"""Telling the ground from what stands on it, in a grid of measured heights. Lengths are in cells, heights too.

Parallax cannot tell the flat top of a crop from a terrace. So whatever rises abruptly counts as standing.
"""

import cv2
import numpy as np
from scipy import ndimage

STEEPEST_SLOPE = 0.8  # Beyond the general slope of the whole grid,
STEEPEST_LOCAL_SLOPE = 0.3  # and beyond that of the ground within a few cells.
REACH = 12  # How far from ground a standing cell can be told by its height alone.
MAX_LEVELS = 24
WALL_SHARE = 0.4
NARROWEST_GROUND = 5  # Lower ground that is narrower than this is a ditch or a crater, and raises nothing round it.


def blurred(values: np.ndarray, weights: np.ndarray, width: float, otherwise: np.ndarray | float) -> np.ndarray:
    """The weighted Gaussian mean round each cell. It fades to `otherwise` where there is next to no weight."""
    total, weight = (
        cv2.GaussianBlur(grid.astype(np.float32), (0, 0), width, borderType=cv2.BORDER_CONSTANT)
        for grid in (np.where(weights > 0, values, 0) * weights, weights)
    )
    floor = 0.1 / (2 * np.pi * width**2)
    return np.asarray((total + floor * otherwise) / (weight + floor))


def nearest_known(known: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Each cell's distance to the nearest known one, and that cell's index."""
    distances, (rows, columns) = ndimage.distance_transform_edt(~known, return_indices=True)
    return distances, (rows, columns)


def general_plane(heights: np.ndarray) -> np.ndarray:
    """The plane of the usual slope between cells, which a step does not tilt. `heights` are NaN where unknown."""
    plane = np.zeros(heights.shape)
    for axis, index in enumerate(np.indices(heights.shape)):
        lines = np.moveaxis(heights, axis, 0)
        rises = (lines[3:] - lines[:-3]).ravel()
        rises = rises[np.isfinite(rises)]
        plane += index * (np.median(rises) / 3 if len(rises) >= 8 else 0)
    return np.asarray(plane + np.nanmedian(heights - plane))


def _rises_steeply(heights: np.ndarray, slope: float, tolerance: float) -> np.ndarray:
    """Whether each cell is higher than a slope from any other cell would bring it (Vosselman's filter)."""
    lowest = np.nan_to_num(heights, nan=1e6)
    cone = -slope * np.hypot(*np.mgrid[-1:2, -1:2])
    for _ in range(REACH):
        lowest = ndimage.grey_erosion(lowest, structure=cone, mode="nearest")
    return np.asarray(heights > lowest + tolerance)


def without_pits(heights: np.ndarray, counts: np.ndarray, tolerance: float) -> np.ndarray:
    """A cell or two of false matches, far below their neighbours, would make all round them seem to stand."""
    filled = heights[nearest_known(np.isfinite(heights))[1]]
    return np.where((counts < 3) & (heights < ndimage.median_filter(filled, 5) - tolerance), np.nan, heights)


def standing_cells(heights: np.ndarray, tolerance: float) -> np.ndarray:
    """The cells that rise above ground near them by more than `tolerance`. `heights` are NaN where unknown."""
    level = heights - general_plane(heights)
    steep = _rises_steeply(level, STEEPEST_SLOPE, tolerance)
    broad = blurred(level, np.isfinite(level) & ~steep, 4, 0)
    return np.asarray(steep | _rises_steeply(level - broad, STEEPEST_LOCAL_SLOPE, tolerance))


def plateaus(heights: np.ndarray, distances: np.ndarray, tolerance: float) -> np.ndarray:
    """The insides of a wood or a crop: regions above some level whose edge is mostly a wall, where a hill's is a slope.

    `heights` are NaN where unknown, and `distances` are to the nearest known cell.
    """
    level = (heights - general_plane(heights))[nearest_known(np.isfinite(heights))[1]]
    closed = ndimage.grey_closing(level, NARROWEST_GROUND)
    level = closed.ravel()
    cells = np.arange(level.size).reshape(heights.shape)
    sides = np.array([np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()], np.r_[cells[1:].ravel(), cells[:, 1:].ravel()]])
    gaps = distances.ravel()[sides].sum(axis=0)
    sides = sides[:, gaps < REACH]
    lower, higher = np.take_along_axis(sides, level[sides].argsort(axis=0), axis=0)
    # A slope goes on rising beyond the edge. A wall has done nearly all its rising within a cell or two.
    near, far = (
        ndimage.maximum_filter(closed, size).ravel()[higher] - ndimage.minimum_filter(closed, size).ravel()[lower]
        for size in (3, 9)
    )
    is_wall = (near > 1.5 * tolerance) & (near > 0.65 * far)

    raised = np.zeros(heights.shape, bool)
    spacing = max(tolerance / 2, float(np.ptp(level)) / MAX_LEVELS)
    for threshold in np.unique(np.round((level[higher] + level[lower])[is_wall] / 2 / spacing)) * spacing:
        regions, count = ndimage.label((level > threshold).reshape(heights.shape))
        on_edge = (level[higher] > threshold) & (level[lower] <= threshold)
        owners = regions.ravel()[higher[on_edge]]
        walls = np.bincount(owners, is_wall[on_edge], count + 1)
        is_walled = walls > 2 + WALL_SHARE * np.bincount(owners, minlength=count + 1)
        # Ground behind a strip of crop can lie just above the threshold, and share the crop's walls.
        feet = np.bincount(owners, (level[lower] * is_wall)[on_edge], count + 1) / np.maximum(walls, 1)
        raised |= is_walled[regions] & (closed > feet[regions] + tolerance)
    return raised
