"""A photo's pose over the ground: where each pixel lands, how large it is there, and how sure that is."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ..survey.records import DRAWS, Fix
from .camera import Camera

if TYPE_CHECKING:
    from .terrain import Terrain

# The nine numbers by which a view can be adjusted: the camera's position, its tilt about east and north and
# its turn about up (radians), and the level and slope of the ground under it.
EAST, NORTH, UP, TILT_EAST, TILT_NORTH, TURN, LEVEL, SLOPE_EAST, SLOPE_NORTH = range(9)
ADJUSTABLE = 9

MIN_DIP = 0.07  # Rays that fall by less than this, about 4 degrees, are too flat to place.
LOOSE_TURN_RAD, LOOSE_HEIGHT_SHARE = math.radians(25), 0.3
# With no height at all, the camera is taken to be no higher than drones may usually fly.
CEILING_M = 120.0
ROUGHNESS = 0.003  # Ground that is not flat, and lenses that are not perfect, move a point by this share of its range.
UNKNOWN_SLOPE = 0.15  # Of ground that the terrain model does not cover.


@dataclass(frozen=True)
class View:
    camera: Camera
    centre: np.ndarray  # East, north and up.
    rotation: np.ndarray  # From camera axes to the grid's.
    plane: np.ndarray  # The ground's level below the camera and its two slopes, added to the terrain if there is one.
    terrain: "Terrain | None" = None
    stretch: float = 1.0  # Grid metres for each metre on the ground.
    # DRAWS likely errors of the nine numbers.
    draws: np.ndarray = field(default_factory=lambda: np.zeros((DRAWS, ADJUSTABLE), np.float32))
    tie_error: float | None = None  # How far its tie points miss, as a share of their range. None: not aligned.

    @property
    def height_m(self) -> float:
        base = float(self.terrain.elevation(self.centre[None])[0]) if self.terrain else 0.0
        return float(self.centre[2] - self.plane[0] - base)

    @property
    def has_height(self) -> bool:
        return bool(np.std(self.draws[:, UP] - self.draws[:, LEVEL]) < LOOSE_HEIGHT_SHARE * self.height_m + 0.5)

    @property
    def has_heading(self) -> bool:
        return bool(np.std(self.draws[:, TURN]) < LOOSE_TURN_RAD)

    @property
    def tilt_error_rad(self) -> float:
        return float(np.std(self.draws[:, TILT_EAST]))

    def directions(self, pixels: np.ndarray) -> np.ndarray:
        return np.asarray(self.camera.rays(pixels) @ self.rotation.T)

    def to_ground(self, pixels: np.ndarray) -> np.ndarray:
        """East, north and up of each pixel's ground. NaN for pixels near or above the horizon."""
        directions = self.directions(pixels) * (self.stretch, self.stretch, 1)
        # Subtracting the plane from the rays leaves them to meet the bare terrain, or level zero.
        sheared = directions - np.outer(directions[:, :2] @ self.plane[1:], (0, 0, 1))
        falling = -sheared[:, 2] > MIN_DIP * np.linalg.norm(sheared, axis=1)
        origin = self.centre - (0, 0, self.plane[0])
        lengths = np.full(len(directions), np.nan)
        lengths[falling] = (
            self.terrain.cast(origin, sheared[falling]) if self.terrain else origin[2] / -sheared[falling, 2]
        )
        return np.asarray(self.centre + lengths[:, None] * directions)

    def pixel_m(self, pixels: np.ndarray) -> np.ndarray:
        """Metres of ground in a pixel: the geometric mean of its two sides. Infinite above the horizon."""
        pixels = np.reshape(pixels, (-1, 2))
        rays = [self.directions(pixels + step) for step in ((0, 0), (1, 0), (0, 1))]
        here, right, down = (ray / np.linalg.norm(ray, axis=1, keepdims=True) for ray in rays)
        solid_angle = np.linalg.norm(np.cross(right - here, down - here), axis=1)
        ranges = np.linalg.norm(self.to_ground(pixels) - self.centre, axis=1)
        sizes = ranges * np.sqrt(solid_angle / np.maximum(-here[:, 2], MIN_DIP))
        return np.where(sizes > 0, sizes, np.inf)

    def adjusted(self, change: np.ndarray) -> "View":
        rotation = turn(self.rotation.T, np.tile(change, (3, 1))).T
        return replace(self, centre=self.centre + change[:3], rotation=rotation, plane=self.plane + change[LEVEL:])

    def sight(self, pixels: np.ndarray) -> "Sight":
        ground, count = self.to_ground(pixels), len(pixels)
        base = ground[:, 2] - self.plane[0] - (ground[:, :2] - self.centre[:2]) @ self.plane[1:]
        pose = np.tile([*self.centre, 0, 0, 0, *self.plane], (count, 1))
        return Sight(self.directions(pixels), pose, base, np.full(count, self.stretch))

    def fixes(self, pixels: np.ndarray, ranges_m: np.ndarray, rng: np.random.Generator) -> list[Fix]:
        """A fix for each pixel. `ranges_m` is the farthest that each object can be, judged by its size."""
        ground, sight = self.to_ground(pixels), self.sight(pixels)
        offsets = np.hypot(*(ground - self.centre)[:, :2].T)
        ranges = np.linalg.norm(ground - self.centre, axis=1)
        steps = 1e-4 * np.eye(ADJUSTABLE)
        slopes = np.stack([(sight.land(step) - sight.land(0 * step))[:, :2] / 1e-4 for step in steps], axis=1)
        unknown = self.terrain.distance_from_known(np.nan_to_num(ground)) if self.terrain else np.zeros(len(pixels))
        has_height, has_heading = self.has_height, self.has_heading
        tilt = 2 * self.tilt_error_rad

        fixes = []
        for index, direction in enumerate(sight.directions):
            slant = math.atan2(math.hypot(*direction[:2]), -direction[2])
            if has_height and has_heading and np.isfinite(ranges[index]):
                own_m = ranges[index] * max(ROUGHNESS, self.tie_error or 0) / max(math.cos(slant), 0.2)
                own_m = math.hypot(own_m, UNKNOWN_SLOPE * unknown[index] * math.tan(slant))
                draws = self.draws @ slopes[index] + rng.normal(0, own_m, (DRAWS, 2))
                if self.tie_error is None:
                    own_m = math.hypot(own_m, 0.05 * ranges[index])
                fixes.append(Fix(ground[index, :2], draws.astype(np.float32), own_m))
                continue
            # The direction or the distance is unknown, so the fix is the camera's, with room for the rest.
            widest = min(slant + tilt, math.acos(MIN_DIP))
            if has_height and np.isfinite(offsets[index]):
                slack_m = 1.2 * max(offsets[index], self.height_m * math.tan(widest))
            else:
                slack_m = min(
                    ranges_m[index] * math.sin(widest), (self.height_m if has_height else CEILING_M) * math.tan(widest)
                )
            fixes.append(Fix(self.centre[:2], self.draws[:, :2], 1.0, slack_m + 0.01))
        return fixes


def turn(directions: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Each direction, tilted about east, then about north, then turned about up."""
    vectors = list(directions.T)
    for axis in range(3):
        angle = change[..., TILT_EAST + axis]
        first, second = (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angle), np.sin(angle)
        vectors[first], vectors[second] = (
            cos * vectors[first] - sin * vectors[second],
            sin * vectors[first] + cos * vectors[second],
        )
    return np.stack(vectors, axis=1)


@dataclass(frozen=True)
class Sight:
    """Rays, from one view or many, that can be landed again quickly after a small adjustment.

    The terrain under each is held at `base`, where the ray last met it.
    """

    directions: np.ndarray
    pose: np.ndarray
    base: np.ndarray
    stretch: np.ndarray

    def reach(self, change: np.ndarray) -> np.ndarray:
        """From each camera to its ground point."""
        pose, rays = self.pose + change, turn(self.directions, change)
        rays[:, :2] *= self.stretch[:, None]
        fall = (rays[:, :2] * pose[:, SLOPE_EAST:]).sum(axis=1) - rays[:, 2]
        return np.asarray(rays * ((pose[:, UP] - pose[:, LEVEL] - self.base) / fall)[:, None])

    def land(self, change: np.ndarray) -> np.ndarray:
        return np.asarray(self.pose[:, :3] + change[..., :3] + self.reach(change))
