"""Ray tracing one side of a straight track.

x is ground range, y runs along the track and z is up. Each ping is a fan of rays in one plane of constant y. A ray
is named by its reach: the range at which it would meet a flat seabed. So a point hides all that lies farther out
with less reach, and meshes need only be cut by each ping's plane. That is exact, and needs no ray-tracing library.
"""

from dataclasses import dataclass

import numpy as np

from .meshes import Mesh

RAYS_A_PIXEL = 2
LEAD_M = 1.5  # Seabed is traced this far beyond both ends of the picture, for the shadows and echoes that enter it.


@dataclass(frozen=True)
class SideView:
    """A picture with one row for each ping, and range growing to the right."""

    altitude_m: float
    near_m: float
    pixel_m: float
    ping_m: float
    shape: tuple[int, int]
    slant: bool = False  # Whether its columns are slant range, as recorded, or corrected to ground range.

    @property
    def ground_m(self) -> np.ndarray:
        """The ranges at which the seabed is traced."""
        ends = self.near_m + np.array([0, self.shape[1] * self.pixel_m])
        near, far = np.sqrt((ends**2 - self.altitude_m**2).clip(0)) if self.slant else ends
        step = self.pixel_m / RAYS_A_PIXEL
        return np.arange(max(step / 2, near - LEAD_M), far + LEAD_M, step).astype(np.float32)

    def column(self, slant_m: np.ndarray) -> np.ndarray:
        shown = slant_m if self.slant else np.sqrt((slant_m**2 - self.altitude_m**2).clip(0))
        return np.asarray((shown - self.near_m) / self.pixel_m)

    def gather(self, rows: np.ndarray, slant_m: np.ndarray, energies: list[np.ndarray]) -> list[np.ndarray]:
        """Pictures of energy that comes back from these ranges, shared between the two nearest columns."""
        height = self.shape[0]
        width = self.shape[1] + 4
        place = (self.column(slant_m) + 1.5).clip(0, width - 1.5)
        left = place.astype(np.int32)
        share = (place - left).astype(np.float32)
        cell = (rows * width + left).ravel()
        pictures = []
        for energy in energies:
            whole, right = (np.bincount(cell, part.ravel(), height * width) for part in (energy, energy * share))
            whole = (whole - right + np.roll(right, 1)).astype(np.float32)
            pictures.append(whole.reshape(height, width)[:, 2:-2])
        return pictures


@dataclass(frozen=True)
class Body:
    """A mesh, and how its surface returns sound."""

    mesh: Mesh
    diffuse: float  # Its Lambert coefficient, as a multiple of the seabed's.
    glint: float = 0.0  # What it adds where it faces the sonar squarely.
    patchy: float = 0.0  # The spread of the logarithm of its echo from place to place, as growth and rust give.
    smooth: float = 1.0  # The power of the cosine in its echo: 1 by Lambert's law, and more for a smoother surface.


@dataclass(frozen=True)
class Echoes:
    """Intensities, as multiples of a flat seabed's at the same range."""

    bare: np.ndarray  # The seabed, were there no bodies.
    seabed: np.ndarray  # What the bodies leave of that.
    bodies: np.ndarray
    boxes: np.ndarray  # Each body's echo and shadow: left, top, right, bottom. Not finite if no ray met it.
    far_sides: np.ndarray  # The column of each body's last echo.


def _spread(first: np.ndarray, last: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number from 0 to below `limit` in each interval, and the index of its interval."""
    start, stop = (np.ceil(end).clip(0, limit).astype(int) for end in (first, last))
    owner = np.repeat(np.arange(len(start)), stop - start)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(stop - start))[owner]


def _hits(view: SideView, triangles: np.ndarray, reaches: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each ray that meets a triangle: its row and index, the first triangle, and the depth below the sonar."""
    corners = np.take_along_axis(triangles, np.argsort(triangles[..., 1], axis=1)[..., None], axis=1)
    face, row = _spread(corners[:, 0, 1] / view.ping_m - 0.5, corners[:, 2, 1] / view.ping_m - 0.5, view.shape[0])
    y = ((row + 0.5) * view.ping_m)[:, None]
    low, middle, high = corners[face].transpose(1, 0, 2)
    other = np.where(y < middle[:, 1:2], low, high)
    cuts = [a + (b - a) * (y - a[:, 1:2]) / (b[:, 1:2] - a[:, 1:2] + 1e-12) for a, b in ((low, high), (middle, other))]
    (x0, x1) = (cut[:, 0] for cut in cuts)
    (down0, down1) = ((view.altitude_m - cut[:, 2]).clip(0.05) for cut in cuts)
    ends = (view.altitude_m * np.stack([x0 / down0, x1 / down1]) - reaches[0]) * RAYS_A_PIXEL / view.pixel_m
    cut, ray = _spread(ends.min(axis=0), ends.max(axis=0), len(reaches))
    slope = reaches[ray] / view.altitude_m
    along = (slope * down0[cut] - x0[cut]) / ((x1 - x0)[cut] - slope * (down1 - down0)[cut] + 1e-12)
    down = down0[cut] + along.clip(0, 1) * (down1 - down0)[cut]
    key = row[cut] * len(reaches) + ray
    order = np.argsort(key + down / (down.max(initial=0) + 1))
    first = order[np.diff(key[order], prepend=-1) > 0]
    return row[cut[first]], ray[first], face[cut[first]], down[first]


def trace(view: SideView, relief: np.ndarray, backscatter: np.ndarray, bodies: list[Body]) -> Echoes:
    """`relief` (metres) and `backscatter` have a row for each ping, and a column for each of `view.ground_m`."""
    x = view.ground_m
    altitude = np.float32(view.altitude_m)
    step = view.pixel_m / RAYS_A_PIXEL
    rows = np.arange(view.shape[0], dtype=np.int32)[:, None]
    down = np.maximum(altitude - relief, 0.05)
    horizon = np.maximum.accumulate(x * altitude / down, axis=1)
    slant = np.sqrt(x**2 + down**2)
    slope = np.gradient(relief, step, axis=1)
    facing = ((slope * x + down) / (slant * np.sqrt(1 + slope**2))).clip(0)
    # Lambert's law: a patch returns the sound that it catches, times the cosine of the angle of incidence.
    caught = np.diff(horizon, axis=1, prepend=horizon[:, :1]) / (step * (altitude**2 + horizon**2))
    energy = caught * facing * backscatter

    # Rays reach well past the picture, as those that pass over its far end can still meet a tall body within it.
    reaches = x[0] + step * np.arange(3 * len(x) + round(x[0] / step))
    triangles = np.concatenate([np.empty((0, 3, 3)), *(body.mesh for body in bodies)])
    row, ray, face, depth = _hits(view, triangles, reaches)
    hit_x = reaches[ray] * depth / altitude
    above = reaches[ray] >= horizon[row, ((hit_x - x[0]) / step).astype(int).clip(0, len(x) - 1)] - step / 2
    row, ray, face, depth, hit_x = (values[above] for values in (row, ray, face, depth, hit_x))
    stopped = np.zeros((len(rows), len(reaches)), bool)
    stopped[row, ray] = True
    lit = ~np.take_along_axis(stopped, ((horizon - x[0]) / step + 0.5).astype(np.int32).clip(0, len(reaches) - 1), 1)
    bare, seabed = view.gather(rows, slant, [energy, energy * lit])

    owner = np.repeat(np.arange(len(bodies)), [len(body.mesh) for body in bodies]).astype(int)[face]
    surfaces = np.array([(body.diffuse, body.glint, body.patchy, body.smooth) for body in bodies]).reshape(-1, 4)
    diffuse, glint, patchy, smooth = surfaces[owner].T
    normal = np.cross(*(triangles[:, 1:] - triangles[:, :1]).transpose(1, 0, 2))
    normal = (normal / np.linalg.norm(normal, axis=1, keepdims=True).clip(1e-12))[face]
    hit_slant = np.hypot(hit_x, depth)
    hit_y = row * view.ping_m
    cosine = abs(normal[:, 0] * hit_x - normal[:, 2] * depth) / hit_slant
    patches = np.sin(9 * hit_x + 3 * np.sin(7 * hit_y)) * np.sin(11 * hit_y + 13 * depth + 2 * np.sin(5 * hit_x))
    # Edges and growth scatter sound even from a surface that is turned away.
    returned = (diffuse * (cosine**smooth + 0.03) + glint * cosine**24) * np.exp(2 * patchy * patches)
    (echo,) = view.gather(row, hit_slant, [returned / (altitude**2 + reaches[ray] ** 2)])

    level_slant = np.hypot(x, altitude)
    flat = view.gather(np.zeros(len(x), int), level_slant, [altitude / level_slant**3])[0][0]
    if view.slant:  # The water column has no seabed to compare with.
        flat = np.where(np.arange(len(flat)) < np.argmax(flat), flat.max(), flat)
    flat = np.maximum(flat, 1e-12)

    low = np.full((len(bodies), 3), np.inf)
    high = np.full((len(bodies), 3), -np.inf)
    marks = np.c_[view.column(hit_slant), row, view.column(np.hypot(reaches[ray], altitude))]
    np.minimum.at(low, owner, marks)
    np.maximum.at(high, owner, marks)
    return Echoes(bare / flat, seabed / flat, echo / flat, np.c_[low[:, :2], high[:, 2], high[:, 1] + 1], high[:, 0])
