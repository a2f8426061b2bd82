"""The ground under a mission, as heights above the take-off point, which is what the drone measures."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import shapely

from ...errors import InputError
from ...language import tr
from ..surface import Terrain

# How far GPS error and wind can put the drone beside its line.
DRIFT_M = 3.0
# The most points at which the ground under the way home is sampled.
MAX_SAMPLES = 250_000
_ROUND = np.array([(math.cos(angle), math.sin(angle)) for angle in np.linspace(0, 2 * math.pi, 8, endpoint=False)])
_DISC = np.vstack([(0, 0), _ROUND / 3, 2 * _ROUND / 3, _ROUND])


class Ground(Protocol):
    """Points are rows of east and north in metres. Heights are metres above the take-off point."""

    def height(self, points: np.ndarray) -> np.ndarray:
        """The ground's height at each point."""

    def highest_near(self, points: np.ndarray) -> np.ndarray:
        """The highest ground that a drone sent to each point may really be over."""

    def highest_in(self, region: shapely.Polygon) -> float:
        """The highest ground in a region."""


@dataclass(frozen=True)
class LevelGround:
    """Ground that the user says is within `relief_m` of the take-off point's level."""

    relief_m: float

    def height(self, points: np.ndarray) -> np.ndarray:
        """See `Ground`."""
        return np.zeros(len(points))

    def highest_near(self, points: np.ndarray) -> np.ndarray:
        """See `Ground`."""
        return np.full(len(points), self.relief_m)

    def highest_in(self, region: shapely.Polygon) -> float:
        """See `Ground`."""
        return self.relief_m


class ModelledGround:
    """Ground from a terrain model, which must cover every point that is asked for. See `Ground`."""

    def __init__(self, path: Path, epsg: int, takeoff: np.ndarray) -> None:
        self._path = path
        self._epsg = epsg
        self._blocks: dict[complex, Terrain] = {}
        self._takeoff_m = float(self._elevation(takeoff[None], tr("the take-off point"))[0])
        self.cell_m = max(terrain.detail_m for terrain in self._blocks.values())
        self._doubt_m = max(DRIFT_M, self.cell_m)  # A coarse model hides what lies between its cells.
        # If the point is on a roof or a tree of the model, and the drone stands beside that, it flies so much lower.
        beside = self._elevation(takeoff + DRIFT_M * _DISC, tr("the take-off point"))
        self._takeoff_doubt_m = self._takeoff_m - float(beside.min())

    def height(self, points: np.ndarray) -> np.ndarray:
        """See `Ground`."""
        return (
            self._elevation(points, tr("all of the flight lines, which run a little beyond the area")) - self._takeoff_m
        )

    def highest_near(self, points: np.ndarray) -> np.ndarray:
        """See `Ground`."""
        around = points[:, None] + self._doubt_m * _DISC
        highest = self.height(around.reshape(-1, 2)).reshape(len(points), -1).max(axis=1)
        return np.asarray(highest + self._takeoff_doubt_m)

    def highest_in(self, region: shapely.Polygon) -> float:
        """See `Ground`."""
        west, south, east, north = region.bounds
        step_m = max(self._doubt_m / 3, math.sqrt((east - west) * (north - south) / MAX_SAMPLES))
        grid = np.mgrid[west:east:step_m, south:north:step_m].reshape(2, -1).T
        rim = shapely.get_coordinates(region.segmentize(step_m))
        points = np.vstack([grid[shapely.contains_xy(region, *grid.T)], rim])
        elevation = self._elevation(points, tr("all the ground between the take-off point and the lines"))
        return float(elevation.max()) - self._takeoff_m

    def _elevation(self, points: np.ndarray, what: str) -> np.ndarray:
        elevation = np.empty(len(points))
        from ..terrain import BLOCK_M, load_terrains  # It loads GDAL, which a flight over level ground does not need.

        blocks, numbers = np.unique((points // BLOCK_M) @ (1, 1j), return_inverse=True)
        for number, block in enumerate(blocks):
            inside = points[numbers == number]
            if block not in self._blocks:
                (self._blocks[block],) = load_terrains(self._path, self._epsg, inside[:1])
            terrain = self._blocks[block]
            if terrain.distance_from_known(inside).max() > terrain.cell_m:
                raise InputError(
                    tr(
                        "The terrain model {path} does not cover {what}, or has holes there. The drone could hit "
                        "ground that it does not show. Give a model that covers it.",
                        path=self._path.name,
                        what=what,
                    )
                )
            elevation[numbers == number] = terrain.elevation(inside)
        return elevation
