"""A photo's pose over the ground: where each pixel lands, how large it is there, and how sure that is."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..survey.records import DRAWS, Fix
from .camera import Camera
from .surface import Terrain

# The nine numbers by which a view can be adjusted: the camera's position, its tilt about east and north and
# its turn about up (radians), and the level and slope of the ground under it.
EAST, NORTH, UP, TILT_EAST, TILT_NORTH, TURN, LEVEL, SLOPE_EAST, SLOPE_NORTH = range(9)
ADJUSTABLE = 9
POSITION = slice(EAST, UP + 1)
ANGLES = slice(TILT_EAST, TURN + 1)
PLANE = slice(LEVEL, SLOPE_NORTH + 1)

MIN_DIP = 0.07  # Rays that fall by less than this, about 4 degrees, are too flat to place.
# With a standard deviation above these, the heading or the height counts as unknown.
LOOSE_TURN_RAD = math.radians(25)
LOOSE_HEIGHT_SHARE = 0.6
# With no height at all, the camera is taken to be no higher than drones may usually fly.
CEILING_M = 120.0
ROUGHNESS = (
    0.003  # Ground that is not smooth, and lenses that are not perfect, move a point by this share of its range.
)
_NO_ERRORS = np.zeros((DRAWS, ADJUSTABLE), np.float32)


@dataclass(frozen=True)
class View:
    """A camera and the ground under it. Pixels are (n, 2), in the upright picture."""

    camera: Camera
    centre: np.ndarray  # East, north and up.
    rotation: np.ndarray  # From camera axes to the grid's.
    plane: np.ndarray  # The ground's level below the camera and its two slopes, added to the terrain if there is one.
    terrain: Terrain | None = None
    stretch: float = 1.0  # Grid metres for each metre on the ground.
    has_height: bool = True
    has_heading: bool = True
    is_adrift: bool = False  # Its place against other photos is too rough to tell which sightings are one object.
    tilt_error_rad: float = 0.0
    draws: np.ndarray = field(default_factory=lambda: _NO_ERRORS)  # (DRAWS, ADJUSTABLE) likely errors.
    tie_error: float | None = None  # How far its tie points miss, as a share of their range. None: not aligned.

    @property
    def height_m(self) -> float:
        """Of the camera, above the ground straight below it."""
        base = float(self.terrain.elevation(self.centre[None])[0]) if self.terrain else 0.0
        return float(self.centre[2] - self.plane[0] - base)

    def at_height(self, height_m: float) -> "View":
        """The same camera, with the ground moved to this far below it."""
        return replace(self, plane=self.plane + np.array([self.height_m - height_m, 0, 0]))

    def with_errors(self, draws: np.ndarray) -> "View":
        """With these (DRAWS, ADJUSTABLE) errors, and what follows from their spread."""
        return replace(
            self,
            draws=np.ascontiguousarray(draws, np.float32),
            has_height=bool(np.std(draws[:, UP] - draws[:, LEVEL]) < LOOSE_HEIGHT_SHARE * self.height_m + 0.5),
            has_heading=bool(np.std(draws[:, TURN]) < LOOSE_TURN_RAD),
            tilt_error_rad=float(np.std(draws[:, TILT_EAST])),
        )

    def adjusted(self, change: np.ndarray) -> "View":
        """Changed by the ADJUSTABLE numbers."""
        rotation = Rotation.from_rotvec(change[ANGLES]).as_matrix() @ self.rotation
        return replace(self, centre=self.centre + change[POSITION], rotation=rotation, plane=self.plane + change[PLANE])

    def directions(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 3) east, north and up along each pixel's ray. They are not of unit length."""
        return np.asarray(self.camera.rays(pixels) @ self.rotation.T)

    def to_ground(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 3) east, north and up of each pixel's ground. NaN for pixels near or above the horizon."""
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

    def pixel_m(self, pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
        """Metres of their `ground` in each pixel: the geometric mean of its two sides. Infinite above the horizon."""
        steps = np.array([(0, 0), (1, 0), (0, 1)])[:, None]
        rays = self.directions(np.reshape(pixels, (-1, 2)) + steps)
        here, right, down = (rays / np.linalg.norm(rays, axis=1, keepdims=True)).reshape(3, -1, 3)
        solid_angle = np.linalg.norm(np.cross(right - here, down - here), axis=1)
        sizes = np.linalg.norm(ground - self.centre, axis=1) * np.sqrt(solid_angle / np.maximum(-here[:, 2], MIN_DIP))
        return np.where(sizes > 0, sizes, np.inf)

    def ground_errors(self, ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors, east and north, of (n, 3) points that pixels landed on.

        They are (n, DRAWS, 2) draws of those that come from the pose, and the standard deviation of each point's own.
        """
        reach = ground - self.centre
        normal = np.array([*-self.plane[1:], 1])
        # How far the point slides along its ray when the ground under it sinks by a metre.
        slide = reach[:, :2] / np.maximum(-reach @ normal, 1e-6)[:, None]
        swings = np.cross(np.eye(3)[:, None], reach)
        jacobian = np.zeros((ADJUSTABLE, len(ground), 2))
        jacobian[[EAST, NORTH]] = np.eye(2)[:, None]
        jacobian[UP] = slide
        jacobian[ANGLES] = swings[..., :2] + (swings @ normal)[..., None] * slide
        jacobian[LEVEL] = -slide
        jacobian[[SLOPE_EAST, SLOPE_NORTH]] = -reach.T[:2, :, None] * slide

        ranges_m = np.linalg.norm(reach, axis=1)
        own_m = ranges_m * max(ROUGHNESS, self.tie_error or 0) / np.maximum(-reach[:, 2] / ranges_m, 0.2)
        if self.terrain:
            own_m = np.hypot(own_m, self.terrain.elevation_error(np.nan_to_num(ground)) * np.hypot(*slide.T))
        return self.draws @ jacobian.swapaxes(0, 1), own_m

    def fixes(self, pixels: np.ndarray, ranges_m: np.ndarray, rng: np.random.Generator) -> list[Fix]:
        """A fix for each pixel. `ranges_m` is the farthest that each object can be, judged by its size."""
        ground = self.to_ground(pixels)
        shared, own_m = self.ground_errors(ground)
        fixes = []
        for index, point in enumerate(ground):
            if not (self.has_height and self.has_heading and np.isfinite(point).all()):
                fixes.append(self._fix_at_camera(pixels[index], point, ranges_m[index]))
                continue
            draws = shared[index] + rng.normal(0, own_m[index], (DRAWS, 2))
            untied_m = 0.05 * math.dist(point, self.centre) if self.tie_error is None else 0
            slack_m = 0.01 if self.is_adrift else 0.0  # A fix with slack is fused with no other.
            fixes.append(Fix(point[:2], draws.astype(np.float32), math.hypot(own_m[index], untied_m), slack_m))
        return fixes

    def _fix_at_camera(self, pixel: np.ndarray, point: np.ndarray, range_m: float) -> Fix:
        """The direction or the distance is unknown, so the fix is the camera's, with room for the rest."""
        east, north, up = self.directions(pixel)[0]
        widest = min(math.atan2(math.hypot(east, north), -up) + 2 * self.tilt_error_rad, math.acos(MIN_DIP))
        slack_m = min(range_m * math.sin(widest), CEILING_M * math.tan(widest))
        if self.has_height:
            spread_m = float(np.std(self.draws[:, UP] - self.draws[:, LEVEL]))
            stretched = max(1.2, 1 + 2 * spread_m / self.height_m)
            by_height_m = stretched * self.height_m * math.tan(widest)
            if np.isfinite(point).all():
                slack_m = max(by_height_m, stretched * math.dist(point[:2], self.centre[:2]))
            else:
                slack_m = min(range_m * math.sin(widest), by_height_m)
        return Fix(self.centre[:2], self.draws[:, :2], 1.0, slack_m + 0.01)
