"""Made ground with slopes, steps, trees and crops, and what a camera sees of it: pixels, or only features.

Places are metres east and north of the middle of the flight, and heights are metres above the take-off point.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from holomine_engine.photos.alignment.features import DESCRIPTOR_LENGTH, Features

HALF_M = 40  # The ground reaches this far each way.
CELL_M = 0.1
EAST, NORTH = np.meshgrid(*[np.arange(-HALF_M, HALF_M, CELL_M, dtype=np.float32)] * 2)
FEATURES_A_PHOTO = 450
FEATURE_ERROR_PX = 0.3


@dataclass(frozen=True)
class Pose:
    """A true camera. Its lens moves a ray at the picture's corner inwards by the share `barrel`."""

    centre: np.ndarray
    rotation: np.ndarray
    size: tuple[int, int]
    focal_px: float
    barrel: float = 0.0

    def _bent(self, radii_squared: np.ndarray) -> np.ndarray:
        return 1 - self.barrel * radii_squared * (2 * self.focal_px / np.hypot(*self.size)) ** 2

    def pixels_of(self, points: np.ndarray) -> np.ndarray:
        """NaN for points outside the picture."""
        in_camera = (points - self.centre) @ self.rotation
        rays = in_camera[:, :2] / in_camera[:, 2:]
        squared = (rays**2).sum(axis=1, keepdims=True)
        pixels = rays * self._bent(squared) * self.focal_px + np.divide(self.size, 2)
        inside = ((pixels >= 0) & (pixels <= self.size)).all(axis=1) & (in_camera[:, 2] > 0.3) & (squared[:, 0] < 1.3)
        return np.where(inside[:, None], pixels, np.nan)

    def directions_of(self, pixels: np.ndarray) -> np.ndarray:
        rays = bent = (pixels - np.divide(self.size, 2)) / self.focal_px
        for _ in range(5):
            rays = bent / self._bent((rays**2).sum(axis=-1, keepdims=True))
        return rays @ self.rotation[:, :2].T + self.rotation[:, 2]


def sample(grid: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A grid like EAST, at points of any shape."""
    cells = ((points[..., :2] + HALF_M) / CELL_M + 0.5).astype(int).clip(0, len(grid) - 1)
    return grid[cells[..., 1], cells[..., 0]]


def bumps(rng: np.random.Generator, width_m: float) -> np.ndarray:
    """Smooth noise with a spread of about 1."""
    cells = round(2 * HALF_M / width_m)
    return cv2.resize(rng.normal(0, 1.15, (cells, cells)).astype(np.float32), EAST.shape, interpolation=cv2.INTER_CUBIC)


@dataclass(frozen=True)
class World:
    """`cover` is the height of what stands on the `ground`, and hides it."""

    ground: np.ndarray
    cover: np.ndarray

    def seen_at(self, pose: Pose, points: np.ndarray) -> np.ndarray:
        """The pixels of (n, 3) points, NaN where they are outside the picture or behind something."""
        pixels = pose.pixels_of(points)
        inside = np.flatnonzero(np.isfinite(pixels[:, 0]))
        path = points[inside] + np.geomspace(0.02, 0.8, 14)[:, None, None] * (pose.centre - points[inside])
        blocked = (sample(self.ground, path) + sample(self.cover, path) > path[..., 2] + 0.05).any(axis=0)
        pixels[inside[blocked]] = np.nan
        return pixels

    def on_top(self, places: np.ndarray) -> np.ndarray:
        return np.c_[places, sample(self.ground, places) + sample(self.cover, places)]

    def features(self, poses: list[Pose], height_m: float, rng: np.random.Generator) -> list[Features]:
        """Made features: each photo finds four in five of the spots in view, and a fifth as many that are false.

        Leaves are harder to recognise, and a spot that is seen from ever more different angles looks ever less alike.
        """
        centres = np.array([pose.centre[:2] for pose in poses])
        low, high = centres.min(axis=0) - 1.3 * height_m, centres.max(axis=0) + 1.3 * height_m
        photo_m2 = np.prod(poses[0].size) * (height_m / poses[0].focal_px) ** 2
        spots = self.on_top(rng.uniform(low, high, (int(FEATURES_A_PHOTO * np.prod(high - low) / photo_m2), 2)))
        looks = rng.standard_normal((3, len(spots), DESCRIPTOR_LENGTH), np.float32)
        changeable = np.where(sample(self.cover, spots) > 0, 2.5, 0.8)
        found = []
        for pose in poses:
            pixels = self.seen_at(pose, spots)
            seen = np.flatnonzero(np.isfinite(pixels[:, 0]) & (rng.random(len(spots)) < 0.8))
            reach = spots[seen] - pose.centre
            slant = changeable[seen, None] * reach[:, :2] / reach[:, 2:]
            descriptors = looks[0, seen] + slant[:, :1] * looks[1, seen] + slant[:, 1:] * looks[2, seen]
            pixels = pixels[seen] + rng.normal(0, FEATURE_ERROR_PX, (len(seen), 2))
            false = rng.random(len(seen)) < 0.15
            pixels[false] = rng.uniform(0, pose.size, (false.sum(), 2))
            found.append(Features(pixels, (20 * descriptors).clip(-127, 127).astype(np.int8)))
        return found

    def render(self, pose: Pose, texture: np.ndarray, texture_m: float) -> np.ndarray:
        """The photo, with an RGB `texture` of `texture_m` a pixel draped over everything."""
        pixels = np.dstack(np.meshgrid(*(np.arange(side) + 0.5 for side in pose.size)))
        directions = pose.directions_of(pixels)
        east, north = (np.float32(directions[..., axis] / -directions[..., 2]) for axis in (0, 1))
        x, y, z = pose.centre.tolist()
        top = self.ground + self.cover

        def clearance(drop: np.ndarray) -> np.ndarray:
            columns, rows = ((start + HALF_M + drop * way) / CELL_M for start, way in ((x, east), (y, north)))
            return z - drop - cv2.remap(top, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        near = np.full(east.shape, max(z - float(top.max()), 0.3), np.float32)
        step = (z - float(top.min()) - float(near[0, 0])) / 16 + 0.01
        clear = np.ones(east.shape, bool)
        for _ in range(16):
            clear &= clearance(near + step) > 0
            near += clear * np.float32(step)
        for _ in range(8):
            step /= 2
            near += (clearance(near + step) > 0) * np.float32(step)
        columns = (x + near * east) / texture_m + texture.shape[1] / 2
        rows = texture.shape[0] / 2 - (y + near * north) / texture_m
        return cv2.remap(texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
