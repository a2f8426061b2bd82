"""The ground's shape in the survey's grid, and where rays meet it."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy

UNKNOWN_SLOPE = 0.15  # A standard deviation, of ground whose elevation nothing gives.


@dataclass(frozen=True)
class Terrain:
    """A grid of elevations. Holes, and ground beyond it, take the nearest known one.

    Points are (..., 2) or (..., 3) metres east and north, and any third number is ignored.
    """

    grid: np.ndarray
    unknown_m: np.ndarray  # The distance to the nearest known cell.
    corner: np.ndarray  # North-west.
    cell_m: float
    detail_m: float = field(default=0.0, kw_only=True)  # The cell of the model that it was resampled from, if any.

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Its lowest and highest elevations."""
        return float(self.grid.min()), float(self.grid.max())

    def _cells(self, points: np.ndarray) -> np.ndarray:
        return np.array([self.corner[1] - points[..., 1], points[..., 0] - self.corner[0]]) / self.cell_m - 0.5

    def _sample(self, grid: np.ndarray, points: np.ndarray, order: int = 1) -> np.ndarray:
        return np.asarray(scipy.ndimage.map_coordinates(grid, self._cells(points), float, order=order, mode="nearest"))

    def _beyond_m(self, points: np.ndarray) -> np.ndarray:
        cells = self._cells(points)
        return np.asarray(np.hypot(*(cells - cells.clip(0, np.array(self.grid.shape)[:, None] - 1))) * self.cell_m)

    def elevation(self, points: np.ndarray) -> np.ndarray:
        """Metres, at each point."""
        return self._sample(self.grid, points)

    def distance_from_known(self, points: np.ndarray) -> np.ndarray:
        """Metres from each of (n, 2) points to the nearest cell with an elevation of its own."""
        return np.asarray(self._sample(self.unknown_m, points, 0) + self._beyond_m(points))

    def elevation_error(self, points: np.ndarray) -> np.ndarray:
        """The standard deviation of the elevation at (n, 2) points, against the ground round them, in metres."""
        return UNKNOWN_SLOPE * self.distance_from_known(points)

    def cast(self, origin: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """How many direction-lengths along each of (n, 3) falling rays it first meets the ground."""
        low, high = self.limits
        near, far = (np.maximum(origin[2] - level, 0) / -directions[:, 2] for level in (high + 0.01, low - 0.01))
        travel_m = float(((far - near) * np.hypot(*directions[:, :2].T)).max(initial=0))
        rows = np.arange(len(directions))
        # One pass at the grid's spacing finds the first crossing, and a second narrows it.
        for count in (min(math.ceil(travel_m / self.cell_m) + 2, 600), 6):
            steps = near[:, None] + (far - near)[:, None] * np.linspace(0, 1, count)
            points = origin + steps[..., None] * directions[:, None]
            clearance = points[..., 2] - self.elevation(points)
            below = (clearance <= 0).argmax(axis=1)
            above = np.maximum(below - 1, 0)
            near = steps[rows, above]
            far = steps[rows, below] + 1e-9
        drop = np.maximum(clearance[rows, above] - clearance[rows, below], 1e-9)
        return np.asarray(near + (far - near) * (clearance[rows, above] / drop).clip(0, 1))


@dataclass(frozen=True)
class Relief(Terrain):
    """The ground as overlapping photos measure it. Its grid is added to the user's terrain model, if there is one."""

    error_m: np.ndarray  # Of each cell.
    model: Terrain | None

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Bounds on its lowest and highest elevations."""
        low, high = self.model.limits if self.model else (0, 0)
        return low + float(self.grid.min()), high + float(self.grid.max())

    def elevation(self, points: np.ndarray) -> np.ndarray:
        """Metres, at each point."""
        return np.asarray(self._sample(self.grid, points) + (self.model.elevation(points) if self.model else 0))

    def elevation_error(self, points: np.ndarray) -> np.ndarray:
        """The standard deviation of the elevation at (n, 2) points, against the ground round them, in metres."""
        beyond_m = self._beyond_m(points)
        if self.model:
            beyond_m = np.minimum(beyond_m, self.model.distance_from_known(points))
        return np.asarray(self._sample(self.error_m, points) + UNKNOWN_SLOPE * beyond_m)
