"""The camera model: from a pixel to the direction in which it looks.

Camera axes are x right, y down and z forward, on the sensor. World axes are east, north and up.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..files.images import TO_SENSOR

_NED_TO_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_LOOKING_FORWARD = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
_LOOKING_DOWN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
LENS_TERMS = 6


@dataclass(frozen=True)
class Camera:
    """A lens and its sensor."""

    size: tuple[int, int]  # Of the upright picture.
    focal_px: float
    focal_error: float = 0.02  # As a share of it.
    aspect: float = 1.0  # The focal length down the sensor, over that across it.
    offset_px: tuple[float, float] = (0, 0)  # The principal point, from the sensor's centre.
    distortion: tuple[float, ...] = (0, 0, 0, 0, 0)  # Brown's k1, k2, p1, p2, k3, as OpenCV orders them.
    orientation: int = 1
    correction: tuple[float, ...] = ()  # What alignment adds to the tags' lens: the weights of `lens_terms`.

    @property
    def corner_radius(self) -> float:
        """The tangent of the angle between the picture's centre and its corner."""
        return math.hypot(*self.size) / 2 / self.focal_px

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 3) camera-frame directions, with z = 1, of (n, 2) pixels in the upright picture."""
        on_sensor = (np.reshape(pixels, (-1, 2)) - np.divide(self.size, 2)) @ np.transpose(TO_SENSOR[self.orientation])
        rays = (on_sensor - self.offset_px) / (self.focal_px, self.focal_px * self.aspect)
        if any(self.distortion):
            rays = self._undistort(rays)
        if self.correction:
            rays = rays + lens_terms(rays, self.corner_radius) @ self.correction
        return np.column_stack([rays, np.ones(len(rays))])

    def _undistort(self, bent: np.ndarray) -> np.ndarray:
        # The usual fixed-point iteration diverges in the corners of a wide lens. A table of radii cannot.
        k1, k2, p1, p2, k3 = self.distortion
        radii = np.linspace(0, 3, 3000)
        bent_radii = radii * (1 + k1 * radii**2 + k2 * radii**4 + k3 * radii**6)
        rising = np.logical_and.accumulate(np.diff(bent_radii, prepend=-1) > 0)
        radial = bent
        for _ in range(4):
            lengths = np.maximum(np.hypot(*radial.T), 1e-12)
            straight = radial * (np.interp(lengths, bent_radii[rising], radii[rising]) / lengths)[:, None]
            x, y = straight.T
            radial = bent - np.c_[2 * p1 * x * y + p2 * (3 * x * x + y * y), p1 * (x * x + 3 * y * y) + 2 * p2 * x * y]
        return np.asarray(straight)

    def upright_axes(self) -> np.ndarray:
        """The rotation from the sensor's axes to the upright picture's."""
        turn = np.eye(3)
        matrix = np.array(TO_SENSOR[self.orientation])
        if np.linalg.det(matrix) > 0:
            turn[:2, :2] = matrix.T
        return turn


def lens_terms(rays: np.ndarray, corner_radius: float | np.ndarray) -> np.ndarray:
    """How each fault of a lens moves (..., 2) rays, as (..., 2, LENS_TERMS).

    They are two radial terms, two decentring terms, and the stretch and shear of a rolling shutter. A weight is about
    the share by which its term moves the picture's corner.
    """
    x = rays[..., 0]
    y = rays[..., 1]
    squared = np.minimum((x * x + y * y) / corner_radius**2, 2)  # A polynomial is no guide far beyond the corner.
    mixed = 2 * x * y / corner_radius
    zero = np.zeros_like(x)
    across = [x * squared, x * squared**2, mixed, (3 * x * x + y * y) / corner_radius, zero, y]
    down = [y * squared, y * squared**2, (x * x + 3 * y * y) / corner_radius, mixed, y, zero]
    return np.stack(across + down, axis=-1).reshape(*rays.shape, LENS_TERMS)


def attitude(yaw_deg: float, pitch_deg: float, roll_deg: float, *, zero_is_down: bool = False) -> np.ndarray:
    """The rotation from camera to world axes, from aircraft angles applied as yaw, then pitch, then roll.

    A gimbal at zero looks forward. A mapping camera at zero looks down, with the picture's top forward.
    """
    body = Rotation.from_euler("ZYX", [yaw_deg, pitch_deg, roll_deg], degrees=True).as_matrix()
    return np.asarray(_NED_TO_ENU @ body @ (_LOOKING_DOWN if zero_is_down else _LOOKING_FORWARD))


def turned_clockwise(rotation: np.ndarray, degrees: float) -> np.ndarray:
    """A camera's rotation after a turn about the vertical, as seen from above."""
    return np.asarray(Rotation.from_euler("z", -degrees, degrees=True).as_matrix() @ rotation)


def focal_from_35mm(equivalent_mm: float, size: tuple[int, int]) -> float:
    """Focal length in pixels. The equivalent is by the sensor's diagonal; 16:9 is taken as cut from 4:3."""
    short, long = sorted(size)
    diagonal = math.hypot(long, short if long / short < 1.55 else 0.75 * long)
    return equivalent_mm * diagonal / math.hypot(36, 24)
