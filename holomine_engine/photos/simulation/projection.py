"""Laying a shape on the ground and finding what the camera and the sun see of it.

x runs right in the picture, y down it and z up from the ground. Lengths are in pixels.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng
from .solids import FINEST_PX, LENGTH, Solid, rotation

MAX_SLANT_DEG = 62
_INDEX_RANGE = 2**20  # More than any shape has points.
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Light:
    """What all objects in one scene share: the sun, and the slant of the view."""

    sun: tuple[float, float, float]  # A unit vector towards it.
    direct: float  # The share of light that comes straight from it; 0 when overcast.
    gain: float
    slant: float = 0.0  # The camera's angle from straight down, in radians.
    slant_azimuth: float = 0.0

    @property
    def to_camera(self) -> np.ndarray:
        """The (3, 3) turn from the ground's axes to the camera's. Its last row points at the camera."""
        return rotation(2, self.slant_azimuth) @ rotation(0, self.slant) @ rotation(2, -self.slant_azimuth)


def random_light(rng: Rng, gain: float = 1.0, oblique_share: float = 0.6) -> Light:
    """Sun or cloud, and a view from straight above or, in `oblique_share` of scenes, at a slant."""
    azimuth = rng.uniform(0, 2 * np.pi)
    elevation = math.radians(rng.uniform(24, 75))
    sun = (math.cos(azimuth) * math.cos(elevation), math.sin(azimuth) * math.cos(elevation), math.sin(elevation))
    direct = rng.uniform(0.45, 0.85) if rng.random() < 0.5 else rng.uniform(0, 0.25)
    slant = math.radians(rng.uniform(10, MAX_SLANT_DEG)) if rng.random() < oblique_share else 0.0
    return Light(sun, direct, gain, slant, rng.uniform(0, 2 * np.pi))


@dataclass(frozen=True)
class Posed:
    """A shape at rest on the ground, with as many of its points as its size needs."""

    solid: Solid
    turn: np.ndarray  # (3, 3), from the shape's axes to the ground's
    points: np.ndarray  # (3, n). Those below z = 0 are buried.
    seen_at: np.ndarray  # (3, n): x and y in the picture, and nearness to the camera
    shadow_at: np.ndarray  # (2, n): where in the picture each point's shadow falls


def pose(solid: Solid, length_px: float, light: Light, sunk: float, rng: Rng) -> Posed:
    """The shape at a random heading, either way up and a little tilted, with `sunk` of its height under the ground."""
    roll = rng.uniform(0, 2 * np.pi) if solid.rolls else np.pi * (rng.random() < solid.overturned_share)
    tilt = rng.normal(0, 0.08 if rng.random() < 0.8 else 0.25, 2)
    stretch = np.diag([1, rng.choice([-1, 1]), rng.uniform(0.88, 1.12)]).astype(np.float32)
    turn = rotation(2, rng.uniform(0, 2 * np.pi)) @ rotation(1, tilt[0]) @ rotation(0, roll + tilt[1]) @ stretch
    count = max(200, int(len(solid.points) * (length_px / FINEST_PX) ** 2))
    points = (turn * np.float32(length_px / LENGTH)) @ solid.points[:count].T
    lowest = points[2].min()
    points[2] -= lowest + np.float32(sunk) * (points[2].max() - lowest)

    to_camera = light.to_camera
    seen_at = to_camera @ points
    x, y, z = light.sun
    onto_ground = np.array([[1, 0, -x / z], [0, 1, -y / z]], np.float32)
    shadow_at = (to_camera[:2, :2] @ onto_ground) @ points
    middle = (seen_at[:2].min(axis=1, keepdims=True) + seen_at[:2].max(axis=1, keepdims=True)) / 2
    seen_at[:2] -= middle
    return Posed(solid, turn, points, seen_at, shadow_at - middle)


def cells_of(places: np.ndarray, origin: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The flat index of the pixel that each of the (2, n) places lies in. `origin` is the picture's top left."""
    columns = (places[0] - np.float32(origin[0])).astype(np.int32).clip(0, shape[1] - 1)
    rows = (places[1] - np.float32(origin[1])).astype(np.int32).clip(0, shape[0] - 1)
    return np.asarray(rows * shape[1] + columns)


def nearest_points(posed: Posed, origin: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """For each pixel, the index of the point that the camera sees there, or -1."""
    nearness = np.floor(8 * (posed.seen_at[2] - posed.seen_at[2].min())).astype(float) + 1
    keys = np.zeros(shape[0] * shape[1])
    np.maximum.at(keys, cells_of(posed.seen_at, origin, shape), nearness * _INDEX_RANGE + np.arange(len(nearness)))
    keys = keys.reshape(shape)
    # By chance some pixels get no point of the near side. They take a neighbour's.
    closed = cv2.morphologyEx(keys, cv2.MORPH_CLOSE, _SQUARE)
    keys = np.where((keys == 0) | (closed - keys > 12 * _INDEX_RANGE), closed, keys).astype(np.int64)
    return np.where(keys > 0, keys % _INDEX_RANGE, -1)


def shadow_heights(posed: Posed, origin: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """For each pixel of ground, the height of the highest point that keeps the sun off it, or 0."""
    heights = np.zeros(shape[0] * shape[1], np.float32)
    np.maximum.at(heights, cells_of(posed.shadow_at, origin, shape), posed.points[2])
    return cv2.morphologyEx(heights.reshape(shape), cv2.MORPH_CLOSE, _SQUARE)
