"""What tie points ask of the adjustment.

Each tie is a point in space that both photos must see where they did. It should also lie near each photo's plane of
ground, but that is asked so gently that a tie on a tree or in a ditch still counts by its rays.
Arrays run over pairs, then ties, then a pair's two photos.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..camera import LENS_TERMS, lens_terms
from ..view import ADJUSTABLE, ANGLES, LEVEL, POSITION, SLOPE_EAST, View
from .matching import Pair, feature_pixel_rad

TIE_ERROR_PX = 0.4  # Of a feature's place, at FEATURE_WIDTH_PX.
OFF_PLANE = 0.02  # How far ground usually lies from a photo's plane, as a share of its range.
PAIRS_AT_ONCE = 48  # Few enough for the arrays to stay in the processor's cache.
SIDE = ADJUSTABLE + LENS_TERMS  # The unknowns of one photo of a pair.


@dataclass(frozen=True)
class Poses:
    """Many views as arrays, with a row for each."""

    centres: np.ndarray  # (n, 3)
    rotations: np.ndarray  # (n, 3, 3)
    planes: np.ndarray  # (n, 3)
    corrections: np.ndarray  # (n, LENS_TERMS)


@dataclass(frozen=True)
class Ties:
    """Some pairs' ties, padded to one number by repeating them."""

    photos: np.ndarray  # (pairs, 2)
    rays: np.ndarray  # (pairs, ties, 2, 2)
    present: np.ndarray  # (pairs, ties): not padding.
    terms: np.ndarray  # (pairs, ties, 2, 2, LENS_TERMS)
    errors_rad: np.ndarray  # (pairs, 1, 2)
    stretch: np.ndarray  # (pairs, 1, 2, 3)


@dataclass(frozen=True)
class Equations:
    """The pairs' normal equations, with the ties' own positions eliminated."""

    normal: np.ndarray  # (pairs, 2 * SIDE, 2 * SIDE)
    gradient: np.ndarray  # (pairs, 2 * SIDE)
    misses: np.ndarray  # (pairs,) how far a pair's usual tie misses its rays, in standard deviations.


def poses_of(views: list[View]) -> Poses:
    """The views as arrays."""
    return Poses(
        np.array([view.centre for view in views]),
        np.array([view.rotation for view in views]),
        np.array([view.plane for view in views]),
        np.array([view.camera.correction or (0,) * LENS_TERMS for view in views], float),
    )


def gather(views: list[View], pairs: list[Pair], most: int) -> Iterator[Ties]:
    """Up to `most` ties of each pair, a few pairs at a time."""
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        some = pairs[start : start + PAIRS_AT_ONCE]
        photos = np.array([(pair.first, pair.second) for pair in some])
        counts = np.array([len(pair.rays) for pair in some])
        slots = np.arange(min(most, counts.max()))
        rays = np.array([pair.rays[slots % len(pair.rays)] for pair in some], float)
        sides = [views[index] for index in photos.ravel()]
        facts = np.array([(view.camera.corner_radius, feature_pixel_rad(view.camera), view.stretch) for view in sides])
        radii, pixel_rad, stretch = facts.T.reshape(3, -1, 1, 2)
        yield Ties(
            photos=photos,
            rays=rays,
            present=slots < counts[:, None],
            terms=lens_terms(rays, radii),
            errors_rad=TIE_ERROR_PX * pixel_rad,
            stretch=stretch[..., None] ** np.array([1, 1, 0]),
        )


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...i,...i->...", one, other))


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """Of many symmetric 3 by 3 matrices, several times faster than LAPACK does them one by one."""
    xx, xy, xz, _, yy, yz, _, _, zz = matrices.reshape(-1, 9).T
    first = (yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy)
    mixed = xy * xz - xx * yz
    adjugate = np.array([*first, first[1], xx * zz - xz * xz, mixed, first[2], mixed, xx * yy - xy * xy])
    return np.ascontiguousarray((adjugate / (xx * first[0] + xy * first[1] + xz * first[2])).T).reshape(matrices.shape)


class Sightlines:
    """Ties as rays in space, at given poses. Points are metres from each pair's first camera."""

    def __init__(self, ties: Ties, poses: Poses) -> None:
        self._ties = ties
        self.origins = poses.centres[ties.photos[:, 0]][:, None]
        self.centres = poses.centres[ties.photos][:, None] - self.origins[:, None]
        self._rotations = poses.rotations[ties.photos][:, None]
        planes = poses.planes[ties.photos][:, None]
        self._normals = np.concatenate([-planes[..., 1:], np.ones_like(planes[..., :1])], axis=-1)
        # Each photo's plane is where `normal . point = floor`.
        self._floors = planes[..., 0] - self.origins[..., 2:] + _dot(self._normals[..., :2], self.centres[..., :2])
        self._rays = ties.rays + _dot(ties.terms, poses.corrections[ties.photos][:, None, :, None])
        directions = _dot(self._rotations[..., :2], self._rays[..., None, :]) + self._rotations[..., 2]
        directions *= ties.stretch
        self.directions = directions / np.sqrt(_dot(directions, directions))[..., None]

    def meet(self, looseness: float, plane_share: float = 1.0, passes: int = 2) -> tuple[np.ndarray, np.ndarray]:
        """Where each tie lies, and the weights, from 0 to 1, that those planes keep.

        The rays' errors are taken as `looseness` times their usual size, and the planes count by `plane_share`.
        """
        across = np.eye(3) - self.directions[..., :, None] * self.directions[..., None, :]
        across /= (looseness * self._ties.errors_rad[..., None, None]) ** 2
        from_rays = across.sum(axis=2)
        pull = _dot(across[:, :, 1], self.centres[:, :, 1, None])
        kept = np.ones(self.directions.shape[:3])
        for _ in range(passes):
            weighted = np.swapaxes(self._normals * (plane_share * kept / OFF_PLANE**2)[..., None], 2, 3)
            from_planes = _dot(weighted, self._floors[:, :, None])
            points = _dot(_inverse(from_rays + weighted @ self._normals), (pull + from_planes)[:, :, None])
            reach = points[:, :, None] - self.centres
            off_plane = (_dot(self._normals, points[:, :, None]) - self._floors) / np.sqrt(_dot(reach, reach))
            kept = 1 / (1 + (off_plane / (OFF_PLANE * max(1.5, looseness / 2))) ** 2) + 1e-6
        return points, kept

    def reproject(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far the points miss their rays, in standard deviations; and its derivative by the point."""
        reach = (points[:, :, None] - self.centres) / self._ties.stretch
        axes = np.swapaxes(self._rotations, -1, -2)
        in_camera = _dot(axes, reach[..., None, :])
        depth = np.maximum(in_camera[..., 2:], 0.05 * np.sqrt(_dot(reach, reach))[..., None])
        seen = in_camera[..., :2] / depth
        errors = self._ties.errors_rad[..., None]
        by_point = (axes[..., :2, :] - seen[..., None] * axes[..., 2:, :]) / (depth * errors)[..., None]
        return (seen - self._rays) / errors, by_point / self._ties.stretch[..., None, :]

    def equations(self, looseness: float) -> Equations:
        """One step's equations. Wild ties count for little, by Cauchy's loss."""
        points, kept = self.meet(looseness)
        misses, by_point = self.reproject(points)
        reach = points[:, :, None] - self.centres
        ranges = np.sqrt(_dot(reach, reach))[..., None]
        off_plane = (_dot(self._normals, points[:, :, None]) - self._floors)[..., None] / ranges
        # Heights are measured against range. In metres, the adjustment would gain by shrinking the whole flight.
        by_range = off_plane * reach / ranges

        # For each photo: two rows for its ray, and one for its plane. The last column holds the misses.
        rows = np.zeros((*kept.shape, 3, SIDE + 1))
        rows[..., :2, POSITION] = -by_point
        rows[..., :2, ANGLES] = np.cross(by_point, reach[..., None, :])
        rows[..., :2, ADJUSTABLE:SIDE] = -self._ties.terms / self._ties.errors_rad[..., None, None]
        rows[..., :2, SIDE] = misses
        rows[..., 2, POSITION] = (by_range - self._normals * (1, 1, 0)) / ranges
        rows[..., 2, LEVEL : LEVEL + 1] = -1 / ranges
        rows[..., 2, SLOPE_EAST:ADJUSTABLE] = -reach[..., :2] / ranges
        rows[..., 2, SIDE:] = off_plane
        by_point = np.concatenate([by_point, ((self._normals - by_range) / ranges)[..., None, :]], axis=-2)

        lengths = np.sqrt((misses**2).sum(axis=(2, 3)))
        trust = (1 + (lengths / (2.5 * looseness)) ** 2) ** -0.5
        weights = np.stack([np.full(kept.shape, 1 / looseness)] * 2 + [np.sqrt(kept) / OFF_PLANE], axis=-1)
        weights *= trust[..., None, None]
        by_point = (by_point * weights[..., None]).reshape(*trust.shape, 6, 3)
        rows *= (weights * self._ties.present[..., None, None])[..., None]

        # What a move of the tie itself could explain is taken out (the Schur complement).
        transposed = np.ascontiguousarray(np.swapaxes(by_point, -1, -2))
        rest = np.eye(6) - by_point @ (_inverse(transposed @ by_point) @ transposed)
        both = np.empty((*trust.shape, 6, 2 * SIDE + 1))
        np.matmul(rest[..., :3], rows[:, :, 0, :, :SIDE], out=both[..., :SIDE])
        np.matmul(rest[..., 3:], rows[:, :, 1, :, :SIDE], out=both[..., SIDE:-1])
        both[..., -1] = _dot(rest, rows[..., SIDE].reshape(*trust.shape, 1, 6))
        both[~np.isfinite(both[..., -1]).all(axis=-1)] = 0
        both = both.reshape(len(both), -1, 2 * SIDE + 1)
        products = np.swapaxes(both, 1, 2) @ both
        return Equations(products[:, :-1, :-1], products[:, :-1, -1], np.median(lengths, axis=1))
