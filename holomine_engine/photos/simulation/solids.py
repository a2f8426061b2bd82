"""Three-dimensional shapes, as clouds of points on their surface, and the ways to build them.

A shape is about 100 units long. Its length lies along x, and z points up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...detection.simulation import Rng

LENGTH = 100.0
POINTS_PER_UNIT2 = 2.6  # Enough to leave few holes when the shape is drawn FINEST_PX long.
FINEST_PX = 76

# The grid on which reliefs are drawn: one cell is one unit.
GRID = 124
Y, X = np.mgrid[:GRID, :GRID].astype(np.float32) - (GRID - 1) / 2

# The parts of a shape. Each has its own colour.
BODY, FITTING, DETAIL, TRIM = range(4)


@dataclass(frozen=True)
class Solid:
    """Points spread evenly over a surface."""

    points: np.ndarray  # (n, 3)
    normals: np.ndarray  # (n, 3), of unit length and pointing out
    parts: np.ndarray  # (n,), BODY, FITTING, DETAIL or TRIM
    tints: np.ndarray  # (n, 3), RGB factors on the part's colour
    overturned_share: float = 0.0  # How often it lies upside down.
    rolls: bool = False  # It can lie at any angle about its length.

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> "Solid":
        """The same shape in another place."""
        return replace(self, points=self.points + np.array([x, y, z], np.float32))

    def turned(self, axis: int, angle: float) -> "Solid":
        """The shape turned about the x (0), y (1) or z (2) axis, by `angle` in radians."""
        matrix = rotation(axis, angle).T
        return replace(self, points=self.points @ matrix, normals=self.normals @ matrix)

    def stretched(self, x: float, y: float, z: float) -> "Solid":
        """The shape scaled by a factor along each axis."""
        factors = np.array([x, y, z], np.float32)
        return replace(self, points=self.points * factors, normals=unit(self.normals / factors))

    def tinted(self, factors: np.ndarray) -> "Solid":
        """The shape with each point made lighter or darker. `factors` has shape (n,)."""
        return replace(self, tints=self.tints * factors[:, None].astype(np.float32))


def rotation(axis: int, angle: float) -> np.ndarray:
    """The (3, 3) matrix of a turn about the x (0), y (1) or z (2) axis."""
    return np.asarray(cv2.Rodrigues(np.eye(3)[axis] * angle)[0], np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors of shape (n, 3), scaled to length 1."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-9)[:, None], np.float32)


def surface(points: np.ndarray, normals: np.ndarray, parts: np.ndarray | int) -> Solid:
    """An untinted shape from its points and their normals, both (n, 3)."""
    all_parts = np.broadcast_to(parts, len(points)).astype(np.uint8)
    return Solid(points.astype(np.float32), unit(normals), all_parts, np.ones((len(points), 3), np.float32))


def assemble(pieces: Sequence[Solid], rng: Rng, overturned_share: float = 0.0, rolls: bool = False) -> Solid:
    """One shape from its pieces. The points are shuffled, so that the first few are a fair sample of them all."""
    order = rng.permutation(sum(len(piece.points) for piece in pieces))
    points, normals, parts, tints = (
        np.concatenate([getattr(piece, name) for piece in pieces]).take(order, axis=0)
        for name in ("points", "normals", "parts", "tints")
    )
    return Solid(points, normals, parts, tints, overturned_share, rolls)


def _spread(areas: np.ndarray, rng: Rng) -> np.ndarray:
    """For each point, the index of the patch that it lies on."""
    counts = (areas * POINTS_PER_UNIT2 + rng.random(len(areas))).astype(int)
    return np.repeat(np.arange(len(areas)), counts)


def lathe(profile: Sequence[tuple[float, float]], rng: Rng, part: int = BODY) -> Solid:
    """A surface turned about the z axis. `profile` holds (radius, z), from the top down the outside."""
    corners = np.array(profile, np.float32)
    steps = np.diff(corners, axis=0)
    segment = _spread(np.pi * (corners[1:, 0] + corners[:-1, 0]) * np.hypot(*steps.T), rng)
    first = corners[segment, 0] + 1e-3
    last = corners[segment + 1, 0] + 1e-3
    # More points lie towards the wider end of a segment.
    share = rng.random(len(segment), np.float32)
    along = share * (first + last) / (first + np.sqrt(first**2 + share * (last**2 - first**2)))
    radius, z = (corners[segment] + along[:, None] * steps[segment]).T
    angle = rng.random(len(segment), np.float32) * np.float32(2 * np.pi)
    outward, downward = steps[segment].T
    normals = np.c_[-downward * np.cos(angle), -downward * np.sin(angle), outward]
    return surface(np.c_[radius * np.cos(angle), radius * np.sin(angle), z], normals, part)


def drum(radius: float, bottom: float, top: float, rng: Rng, part: int = BODY) -> Solid:
    """An upright cylinder with bevelled edges."""
    bevel = 0.15 * min(radius, top - bottom)
    side = [(radius - bevel, top), (radius, top - bevel), (radius, bottom + bevel), (radius - bevel, bottom)]
    return lathe([(0, top), *side, (0, bottom)], rng, part)


def lying(solid: Solid) -> Solid:
    """A turned shape laid on its side, with its top towards +x."""
    return solid.turned(1, np.pi / 2)


def block(size: tuple[float, float, float], rng: Rng, part: int = BODY) -> Solid:
    """A box with these sides, centred on the origin."""
    sides = np.array(size, np.float32)
    face = _spread(np.tile(sides.prod() / sides, 2), rng)
    normals = np.vstack([np.eye(3), -np.eye(3)])[face]
    inside = rng.random((len(face), 3)) - 0.5
    return surface(np.where(normals, normals / 2, inside) * sides, normals, part)


def relief(
    mask: np.ndarray, height: np.ndarray, rng: Rng, tint: np.ndarray | float = 1.0, parts: np.ndarray | int = BODY
) -> Solid:
    """A surface over the cells of `mask`, with walls down to z = 0.

    `height`, `tint` and `parts` are given on the grid. `tint` may be grey or RGB.
    """
    heights = cv2.GaussianBlur((height * mask).astype(np.float32), (0, 0), 0.6)
    slope_x = cv2.Sobel(heights, cv2.CV_32F, 1, 0, scale=0.125)[mask]
    slope_y = cv2.Sobel(heights, cv2.CV_32F, 0, 1, scale=0.125)[mask]
    edge = ~cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)[mask]
    own_height = np.broadcast_to(height, mask.shape)[mask]
    cell = _spread(np.sqrt(1 + slope_x**2 + slope_y**2) + 0.5 * edge * own_height, rng)

    offsets = rng.random((len(cell), 3), np.float32) - 0.5
    on_slope = heights[mask][cell] + slope_x[cell] * offsets[:, 0] + slope_y[cell] * offsets[:, 1]
    z = np.where(edge[cell], own_height[cell] * (0.5 + offsets[:, 2]), on_slope)
    points = np.c_[X[mask][cell] + offsets[:, 0], Y[mask][cell] + offsets[:, 1], z]
    normals = np.c_[-slope_x[cell], -slope_y[cell], np.ones(len(cell))]
    tints = np.broadcast_to(np.atleast_3d(tint), (*mask.shape, 3))[mask][cell].astype(np.float32)
    return replace(surface(points, normals, np.broadcast_to(parts, mask.shape)[mask][cell]), tints=tints)


def pillow(mask: np.ndarray, edge: float) -> np.ndarray:
    """0 at the mask's outline, rising in a quarter circle to 1 at `edge` units inside it."""
    inside = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)
    return np.sqrt(1 - (1 - np.minimum(inside / edge, 1)) ** 2)


def fill(outline: np.ndarray, rounding: int = 2) -> np.ndarray:
    """The grid's cells inside a closed outline (n, 2), after cutting its corners `rounding` times."""
    for _ in range(rounding):
        following = np.roll(outline, -1, axis=0)
        outline = np.stack([3 * outline + following, outline + 3 * following], axis=1).reshape(-1, 2) / 4
    mask = np.zeros((GRID, GRID), np.uint8)
    cv2.fillPoly(mask, [np.rint(outline + GRID / 2).astype(np.int32)], (1,))
    return mask > 0
