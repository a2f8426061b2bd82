"""The bundle adjustment of one patch of photos: least squares that weighs tags and tie points against each other.

Each photo has a pose and a plane of ground. Each flight, each lens and each block's heights also have errors that
their photos share. Photos of the patch that are already settled are held still, and hand their errors on.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from ...survey.records import DRAWS
from ..camera import LENS_TERMS
from ..heights import Basis, unverified_error_m
from ..priors import COMPASS_BIAS_RAD, UNKNOWN_ANGLE_RAD, Prior
from ..view import ADJUSTABLE, ANGLES, EAST, LEVEL, NORTH, PLANE, POSITION, TILT_EAST, TURN, UP, View
from .matching import Pair
from .start import MAX_SCALE_ERROR, blocks_of, scale_error
from .ties import SIDE, Poses, Sightlines, gather, poses_of

TIES_USED = 36  # Of each pair.
ROUGH_TIES_USED = 14  # Enough for the steps in which ties count as rough, when each stands for several.
ROUGH_LOOSENESS = 6
# Tags are rough, so ties start by counting as this many times less exact than they are.
# Each stage goes on until no photo moves by more than this share of its height, or turns by as many radians.
LOOSENESS = {60: 0.15, 20: 0.08, 6: 0.05, 2: 0.05, 1: 0.05}
MAX_STEPS = 5  # Of each stage.
# Ties to settled photos count as this many times less exact. They then place the patch, but cannot bend it: a bend
# grows from patch to patch, until a flight of some thousand photos falls apart.
SEAM_GIVE = 30.0
BAD_PAIR = 6.0  # A pair whose usual tie misses by this many standard deviations is dropped.
# GPS errors drift, so those of neighbouring photos do not average out as independent ones would.
# Between tied photos, GPS is taken to be this many times worse.
GPS_DRIFT = 3.0
# Standard deviations.
SLOPE = 0.1
ALTITUDE_DATUM_M = 30.0
LENS = (0.04, 0.02, 0.002, 0.002, 0.004, 0.002)
CALIBRATED = 0.1  # The share of LENS that is left where the tags give the distortion.
ANY_GROUND = 0.3  # Of the ground under one photo, as a share of its height, before matches have measured it.
FLIGHT_TERMS = 4  # A flight's shift east, north and up, and its compass bias.


@dataclass
class Shared:
    """The errors that earlier patches have settled. Flights and lenses are numbered as in `Prior`."""

    shifts: dict[int, np.ndarray] = field(default_factory=dict)  # (FLIGHT_TERMS,)
    shift_draws: dict[int, np.ndarray] = field(default_factory=dict)  # (FLIGHT_TERMS, DRAWS)
    lenses: dict[int, np.ndarray] = field(default_factory=dict)  # (LENS_TERMS,)


def standard_draws(count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, DRAWS) normal numbers. Each row's spread is exactly 1."""
    noise = rng.standard_normal((count, DRAWS), np.float32)
    return np.asarray(noise / noise.std(axis=1, keepdims=True))


class Adjustment:
    """The unknowns are each photo's ADJUSTABLE changes from its tags, then those of flights, lenses and heights."""

    def __init__(self, priors: list[Prior], views: list[View], pairs: list[Pair], settled: int, shared: Shared) -> None:
        """`views` are where to start. The first `settled` of them are final."""
        self._priors = priors
        self._views = views
        self._pairs = pairs
        self._settled = settled
        self._shared = shared
        self._tagged = poses_of([prior.view for prior in priors])
        self._ties = list(gather(views, pairs, TIES_USED))
        self._rough_ties = list(gather(views, pairs, ROUGH_TIES_USED))
        self._blocks = blocks_of(len(priors), pairs)
        block_of = {index: number for number, members in enumerate(self._blocks) for index in members}

        self._size = ADJUSTABLE * len(priors)
        self._own = np.arange(self._size).reshape(-1, ADJUSTABLE)
        self._flight = self._new_columns([prior.flight for prior in priors], FLIGHT_TERMS)
        self._lens = self._new_columns([prior.lens for prior in priors], LENS_TERMS)
        self._bias = self._new_columns([(prior.flight, block_of[n]) for n, prior in enumerate(priors)], 1)[:, 0]

        start = poses_of(views)
        turns = Rotation.from_matrix(start.rotations @ np.swapaxes(self._tagged.rotations, 1, 2)).as_rotvec()
        self._values = np.zeros(self._size)
        self._values[self._own] = np.hstack(
            [start.centres - self._tagged.centres, turns, start.planes - self._tagged.planes]
        )
        self._values[self._bias] = np.median(self._values[self._own[:, UP]] - self._values[self._own[:, LEVEL]])
        self._free = np.arange(self._size) >= ADJUSTABLE * settled
        for index, prior in enumerate(priors):
            if prior.flight in shared.shifts:
                self._hold(self._flight[index], shared.shifts[prior.flight])
            if prior.lens in shared.lenses:
                self._hold(self._lens[index], shared.lenses[prior.lens])

        self._heights_m = np.array([view.height_m for view in views])
        self._own_height_errors = ANY_GROUND * self._heights_m
        # A tag that the start already contradicts must not pull the block back to its own scale.
        off_m = abs(self._heights_m - [prior.height.value_m for prior in priors])
        stated_m = [prior.height.shared_error_m for prior in priors]
        self._bias_errors = np.max([stated_m, self._heights_m / 2, off_m], axis=0)
        self._kept = np.ones(len(pairs), bool)
        self._misses = np.zeros(len(pairs))
        self._give = np.array([SEAM_GIVE if min(pair.first, pair.second) < settled else 1 for pair in pairs])

    def _new_columns(self, keys: list[Any], width: int) -> np.ndarray:
        """(photos, width) columns, the same for photos with the same key."""
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        columns = self._size + width * np.array([numbers[key] for key in keys])[:, None] + np.arange(width)
        self._size += width * len(numbers)
        return columns

    def _hold(self, columns: np.ndarray, values: np.ndarray) -> None:
        self._values[columns] = values
        self._free[columns] = False

    def solve(self, rng: np.random.Generator) -> tuple[list[View], list[Pair]]:
        """The adjusted views, with draws of their errors, and the pairs that fit. New shared errors are recorded."""
        for looseness, settled_step in LOOSENESS.items():
            for _ in range(MAX_STEPS):
                if self._step(looseness)[0] < settled_step:
                    break
        self._kept = self._misses < BAD_PAIR * np.sqrt(self._give)
        self._weigh_height_tags()
        self._step(1)
        self._free[self._lens] = False  # A lens's errors and the poses' all but cancel, so both are left out.
        _, normal, factors = self._step(1)
        draws = self._draws(normal, factors, rng)

        changes = self._values[self._own]
        views = self._views[: self._settled]
        for index, prior in list(enumerate(self._priors))[self._settled :]:
            self._shared.shifts.setdefault(prior.flight, self._values[self._flight[index]])
            self._shared.shift_draws.setdefault(prior.flight, draws[self._flight[index]])
            correction = self._shared.lenses.setdefault(prior.lens, self._values[self._lens[index]])
            view = replace(prior.view, camera=replace(prior.view.camera, correction=tuple(correction.tolist())))
            views.append(view.adjusted(changes[index]).with_errors(draws[self._own[index]].T))
        return views, [pair for pair, kept in zip(self._pairs, self._kept, strict=True) if kept]

    def _poses(self) -> Poses:
        changes = self._values[self._own]
        return Poses(
            self._tagged.centres + changes[:, POSITION],
            Rotation.from_rotvec(changes[:, ANGLES]).as_matrix() @ self._tagged.rotations,
            self._tagged.planes + changes[:, PLANE],
            self._values[self._lens],
        )

    def _step(self, looseness: float) -> tuple[float, Any, Any]:
        """One Gauss-Newton step. Returns its size, as a share of the height; the normal matrix; and its factors."""
        normal, gradient = self._from_ties(looseness)
        rows = self._from_tags()
        normal = (normal + rows.T @ rows).tocsc()
        gradient += rows.T @ (rows @ self._values)
        factors = splu(normal[self._free][:, self._free], "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        step = np.zeros(self._size)
        step[self._free] = -factors.solve(gradient[self._free])

        own = step[self._own]
        rise = (own[:, UP] - own[:, LEVEL]) / self._heights_m
        size = max(abs(rise).max(), abs(own[:, ANGLES]).max())
        damping = max(1, -2 * rise.min(), 3 * abs(own[:, ANGLES]).max())
        turns = Rotation.from_rotvec(own[:, ANGLES] / damping) * Rotation.from_rotvec(
            self._values[self._own[:, ANGLES]]
        )
        self._values += step / damping
        self._values[self._own[:, ANGLES]] = turns.as_rotvec()
        self._heights_m *= 1 + rise / damping
        return size, normal, factors

    def _from_ties(self, looseness: float) -> tuple[Any, np.ndarray]:
        poses = self._poses()
        used = self._rough_ties if looseness >= ROUGH_LOOSENESS else self._ties
        parts = [Sightlines(ties, poses).equations(looseness) for ties in used]
        all_ties, used_ties = (
            np.concatenate([ties.present.sum(axis=1) for ties in each]) for each in (self._ties, used)
        )
        weights = (all_ties / used_ties / self._give**2)[self._kept, None]
        self._misses = np.concatenate([part.misses for part in parts])
        photos = np.vstack([ties.photos for ties in self._ties])[self._kept]
        columns = np.hstack([self._own, self._lens]).astype(np.int32)[photos].reshape(-1, 2 * SIDE)
        blocks = np.concatenate([part.normal for part in parts])[self._kept] * weights[..., None]
        gradients = np.concatenate([part.gradient for part in parts])[self._kept] * weights
        places = (columns.repeat(2 * SIDE, axis=1).ravel(), np.tile(columns, 2 * SIDE).ravel())
        normal = sparse.csc_array((blocks.ravel(), places), (self._size, self._size))
        return normal, np.bincount(columns.ravel(), gradients.ravel(), self._size).astype(float)

    def _from_tags(self) -> Any:
        """A matrix that turns the unknowns into standard deviations from the tags."""
        priors = self._priors
        own = self._own
        gps_m = np.array([prior.gps.own_m * math.sqrt(prior.gps.repeats) for prior in priors])
        off = (self._values[own[:, :UP]] - self._values[self._flight[:, :UP]]) / gps_m[:, None]
        good = [not prior.gps.doubted for prior in priors]
        # Where GPS scatters more than expected, it is trusted that much less. A wild position counts for little.
        scatter = max(GPS_DRIFT, 1.48 * float(np.median(abs(off[good])))) if sum(good) > 3 else GPS_DRIFT
        gps_m *= np.where(good, scatter * np.hypot(1, np.hypot(*off.T) / (3 * scatter)), 1)
        tilt_rad = [prior.view.tilt_error_rad for prior in priors]

        # Each term is a standard deviation, the unknown that it is of, and those that are subtracted from it.
        terms: list[tuple[Any, ...]] = [
            *((gps_m, own[:, axis], self._flight[:, axis]) for axis in (EAST, NORTH)),
            ([prior.altitude_error_m for prior in priors], own[:, UP], self._flight[:, UP]),
            ([prior.yaw_error_rad or UNKNOWN_ANGLE_RAD for prior in priors], own[:, TURN], self._flight[:, 3]),
            (self._own_height_errors, own[:, UP], own[:, LEVEL], self._bias),
            *((tilt_rad, own[:, axis]) for axis in (TILT_EAST, TILT_EAST + 1)),
            *((SLOPE, own[:, axis]) for axis in (LEVEL + 1, LEVEL + 2)),
        ]
        parts = [self._rows(*term)[self._settled :] for term in terms]
        rows = sparse.vstack(parts, "csr")
        huber = 1 / np.sqrt(np.maximum(abs(rows @ self._values) / 3, 1))  # A wild tag pulls no harder than a poor one.

        errors = np.zeros(self._size)
        for axis in (EAST, NORTH):
            np.maximum.at(errors, self._flight[:, axis], [prior.gps.shared_m for prior in priors])
        errors[self._flight[:, UP:]] = ALTITUDE_DATUM_M, COMPASS_BIAS_RAD
        errors[self._lens] = np.outer(
            [CALIBRATED if any(prior.view.camera.distortion) else 1 for prior in priors], LENS
        )
        np.maximum.at(errors, self._bias, self._bias_errors)
        shared = np.flatnonzero(errors)
        return sparse.vstack([sparse.diags_array(huber) @ rows, self._rows(errors[shared], shared)], "csr")

    def _rows(self, errors: Any, plus: np.ndarray, *minus: np.ndarray) -> Any:
        signs = np.array([1] + [-1] * len(minus))
        values = signs / np.broadcast_to(errors, plus.shape)[:, None]
        starts = np.arange(0, values.size + 1, len(signs))
        return sparse.csr_array(
            (values.ravel(), np.column_stack([plus, *minus]).ravel(), starts), (len(plus), self._size)
        )

    def _weigh_height_tags(self) -> None:
        """So far the matches have measured the ground almost freely. Trust the heights as far as they bear them out."""
        changes = self._values[self._own]
        places = (self._tagged.centres + changes[:, POSITION])[:, :2] @ (1, 1j)
        for block in self._blocks:
            by_gps = scale_error([self._priors[index] for index in block], places[block])
            for column in np.unique(self._bias[block]):
                members = np.flatnonzero(self._bias == column)
                off_m = changes[members, UP] - changes[members, LEVEL]
                bias_m = float(np.median(off_m))
                # Neighbours stand on the same slope, so their errors do not average out.
                usual_m = [self._priors[index].own_height_error_m for index in members]
                self._own_height_errors[members] = np.maximum(usual_m, 2.5 * np.std(off_m))
                for index in members.tolist():
                    self._bias_errors[index] = self._bias_error_m(index, abs(bias_m), by_gps)

    def _bias_error_m(self, index: int, bias_m: float, by_gps: float) -> float:
        prior = self._priors[index]
        height = prior.height
        # For a camera that looks down, a wrong focal length acts as a wrong height.
        stated_m = math.hypot(height.shared_error_m, height.value_m * prior.view.camera.focal_error)
        checked_m = by_gps * self._heights_m[index]
        if height.basis is Basis.NOTHING or bias_m > 2.5 * math.hypot(stated_m, checked_m):
            return max(float(self._bias_errors[index]), 2 * bias_m)
        if height.basis.is_evidence:
            return stated_m
        if by_gps > MAX_SCALE_ERROR:
            return max(stated_m, unverified_error_m(height))
        return max(stated_m, checked_m, 1.5 * bias_m)

    def _draws(self, normal: Any, factors: Any, rng: np.random.Generator) -> np.ndarray:
        """(unknowns, DRAWS) likely errors, given those of the settled photos and flights."""
        draws = np.zeros((self._size, DRAWS), np.float32)
        for index, prior in enumerate(self._priors):
            draws[self._own[index]] = self._views[index].draws.T * (index < self._settled)
            draws[self._flight[index]] = self._shared.shift_draws.get(prior.flight, 0)
        # The factors are L D L', so this noise has the normal matrix as its covariance.
        noise = np.sqrt(abs(factors.U.diagonal()))[:, None] * standard_draws(self._free.sum(), rng)
        pulls = (factors.L @ noise)[factors.perm_r] - (normal @ draws)[self._free]
        draws[self._free] = factors.solve(pulls)
        return draws
