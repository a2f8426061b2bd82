"""Solids as arrays of triangles, shaped (count, 3 corners, xyz). Lengths are metres, and z is up."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...detection.simulation import Rng

Mesh = np.ndarray
Point = Sequence[float] | np.ndarray


def skin(rings: np.ndarray) -> Mesh:
    """The surface through closed rings of points, shaped (rings, points, xyz)."""
    turned = np.roll(rings, 1, axis=1)
    halves = (rings[:-1], rings[1:], turned[1:]), (rings[:-1], turned[1:], turned[:-1])
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in halves])


def lathe(profile: Sequence[Point] | np.ndarray, sides: int = 16) -> Mesh:
    """A profile of (radius, z) turned about the z axis."""
    radius, z = np.asarray(profile, float).T[:, :, None]
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return skin(np.stack(np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), z), axis=2))


def drum(radius: float, height: float, top: float | None = None, sides: int = 16) -> Mesh:
    """Upright on the origin. With another radius at its `top`, it is a cut cone."""
    return lathe([(0, 0), (radius, 0), (radius if top is None else top, height), (0, height)], sides)


def box(length: float, width: float, height: float) -> Mesh:
    """Standing on the origin, with its length along x."""
    return drum(0.5**0.5, 1, sides=4) * (length, width, height)


def ball(length: float, width: float, height: float, sides: int = 14) -> Mesh:
    """Centred on the origin."""
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    return lathe(np.c_[np.sin(angles), np.cos(angles)] / 2, sides) * (length, width, height)


def ring(radius: float, thickness: float, height: float) -> Mesh:
    """Lying on z = 0. `radius` is to the middle of its tube."""
    angles = np.linspace(0, 2 * np.pi, 8)
    return lathe(np.c_[radius + thickness / 2 * np.cos(angles), height / 2 * (1 + np.sin(angles))])


def rod(start: Point, end: Point, radius: float, sides: int = 5) -> Mesh:
    """A thin cylinder between two points."""
    axis = np.subtract(end, start, dtype=float)
    length = float(np.linalg.norm(axis))
    upright = turned(drum(radius, length, sides=sides), 1, np.arccos(axis[2] / length))
    return np.asarray(turned(upright, 2, np.arctan2(axis[1], axis[0])) + start)


def cage(length: float, width: float, height: float, radius: float) -> Mesh:
    """The twelve edges of a box."""
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 0.5, 0)) * (length, width, height)
    edges = [(first, first | bit) for first in range(8) for bit in (1, 2, 4) if not first & bit]
    return joined(*(rod(corners[first], corners[second], radius, 4) for first, second in edges))


def joined(*parts: Mesh) -> Mesh:
    """Several meshes as one."""
    return np.concatenate(parts)


def turned(mesh: Mesh, axis: int, angle: float) -> Mesh:
    """By `angle` radians about the x, y or z axis, which are 0, 1 and 2."""
    return np.asarray((mesh.reshape(-1, 3) @ cv2.Rodrigues(np.eye(3)[axis] * angle)[0].T).reshape(mesh.shape))


def lying(mesh: Mesh) -> Mesh:
    """With its z axis along x."""
    return turned(mesh, 1, np.pi / 2)


def extent(mesh: Mesh) -> np.ndarray:
    """Its size along x, y and z."""
    return np.asarray(np.ptp(mesh.reshape(-1, 3), axis=0))


def grounded(mesh: Mesh) -> Mesh:
    """Centred over the origin, with its lowest point at z = 0."""
    return np.asarray(mesh - mesh.reshape(-1, 3).min(axis=0) - extent(mesh) * (0.5, 0.5, 0))


def dented(mesh: Mesh, rng: Rng, depth: float, wavelength: float) -> Mesh:
    """Each corner moves by a smooth function of its place, so the surface stays closed."""
    waves = rng.normal(0, 2 * np.pi / wavelength / 1.7, (3, 6))
    moves = np.sin(mesh.reshape(-1, 3) @ waves + rng.uniform(0, 7, 6)) @ rng.normal(0, depth / 1.7, (6, 3))
    return np.asarray(mesh + moves.reshape(mesh.shape))
