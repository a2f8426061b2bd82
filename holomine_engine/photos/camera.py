"""The camera model: from a pixel to the direction in which it looks.

Camera axes are x right, y down and z forward, on the sensor. World axes are east, north and up.
"""

import math
from dataclasses import dataclass

import numpy as np

# For each EXIF orientation, the matrix from upright offsets to offsets on the sensor.
_TO_SENSOR = {
    1: ((1, 0), (0, 1)), 2: ((-1, 0), (0, 1)), 3: ((-1, 0), (0, -1)), 4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)), 6: ((0, 1), (-1, 0)), 7: ((0, -1), (-1, 0)), 8: ((0, -1), (1, 0)),
}  # fmt: skip
_NED_TO_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_LOOKING_FORWARD = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
_LOOKING_DOWN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]  # Of the upright picture.
    focal_px: float
    focal_error: float = 0.02  # As a share of it.
    aspect: float = 1.0  # The focal length down the sensor, over that across it.
    offset_px: tuple[float, float] = (0, 0)  # The principal point, from the sensor's centre.
    distortion: tuple[float, ...] = (0, 0, 0, 0, 0)  # Brown's k1, k2, p1, p2, k3, as OpenCV orders them.
    orientation: int = 1

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Camera-frame directions, with z = 1, of pixels in the upright picture."""
        on_sensor = (np.reshape(pixels, (-1, 2)) - np.divide(self.size, 2)) @ np.transpose(_TO_SENSOR[self.orientation])
        bent = (on_sensor - self.offset_px) / (self.focal_px, self.focal_px * self.aspect)
        return np.c_[self._straighten(bent) if any(self.distortion) else bent, np.ones(len(bent))]

    def _straighten(self, bent: np.ndarray) -> np.ndarray:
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
        matrix = np.array(_TO_SENSOR[self.orientation])
        if np.linalg.det(matrix) > 0:
            turn[:2, :2] = matrix.T
        return turn


def _turn(axis: int, degrees: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], (axis, axis), (0, 1))


def attitude(yaw_deg: float, pitch_deg: float, roll_deg: float, *, zero_is_down: bool = False) -> np.ndarray:
    """The rotation from camera to world axes, from aircraft angles applied as yaw, then pitch, then roll.

    A gimbal at zero looks forward. A mapping camera at zero looks down, with the picture's top forward.
    """
    body = _turn(2, yaw_deg) @ _turn(1, pitch_deg) @ _turn(0, roll_deg)
    return np.asarray(_NED_TO_ENU @ body @ (_LOOKING_DOWN if zero_is_down else _LOOKING_FORWARD))


def turned_clockwise(rotation: np.ndarray, degrees: float) -> np.ndarray:
    return np.asarray(_turn(2, -degrees) @ rotation)


def focal_from_35mm(equivalent_mm: float, size: tuple[int, int]) -> float:
    """Focal length in pixels. The equivalent is by the sensor's diagonal; 16:9 is taken as cut from 4:3."""
    long, short = max(size), min(size)
    diagonal = math.hypot(long, short if long / short < 1.55 else 0.75 * long)
    return equivalent_mm * diagonal / math.hypot(36, 24)
