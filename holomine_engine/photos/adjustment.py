"""The least-squares adjustment that weighs tags, tie points and a control point against each other.

There is no 3D reconstruction. Each photo has a pose and a plane of ground, and a tie point asks that two
photos put it in the same place. Each flight also has errors that all its photos share.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..survey.records import DRAWS
from .headings import mend
from .matching import Pair
from .priors import Prior
from .view import (
    ADJUSTABLE,
    EAST,
    LEVEL,
    NORTH,
    ROUGHNESS,
    SLOPE_EAST,
    SLOPE_NORTH,
    TILT_EAST,
    TILT_NORTH,
    TURN,
    UP,
    Sight,
    View,
)

SHARED = 5  # A flight's shift east, north and up, its compass bias and its height bias.
COMPASS_BIAS_RAD = math.radians(3)
SLOPE, SLOPE_ON_TERRAIN = 0.08, 0.03
UNKNOWN = 10.0  # Radians, or heights: wide enough to say nothing.
CONTROL_M = 0.05
# GPS errors drift, so those of neighbouring photos do not average out as independent ones would.
# Between tied photos, GPS is taken to be this many times worse.
GPS_DRIFT = 3.0
# A tie counts half when it misses by this many standard deviations. The start is forgiving, as tags are rough.
FORGIVENESS = (100, 30, 10, 5, 3, 2, 2, 2, 2, 2)
BAD_PAIR = 6.0  # A pair whose usual tie misses by this many standard deviations is dropped.


@dataclass(frozen=True)
class Control:
    photo: int
    pixel: np.ndarray
    position: np.ndarray


def adjust(priors: list[Prior], pairs: list[Pair], control: Control | None = None) -> list[View]:
    """The best view of each photo, with draws of its error. With no pairs, that is the tags' own."""
    for _ in range(3):
        views, used, misses = _solve(*mend(priors, pairs), control)
        pairs = [pair for pair, miss in zip(used, misses, strict=True) if miss < BAD_PAIR]
        if len(pairs) == len(used):
            break
    return views


def _prior_rows(priors: list[Prior]) -> Any:
    """A matrix that turns all the changes into standard deviations from the tags. GPS rows come first."""
    first_shared = ADJUSTABLE * len(priors)
    gps: list[tuple[float, dict[int, int]]] = []
    rows: list[tuple[float, dict[int, int]]] = []
    shared_errors = np.full((max(prior.flight for prior in priors) + 1, SHARED), 1e-3)
    for index, prior in enumerate(priors):
        own, shared = ADJUSTABLE * index, first_shared + SHARED * prior.flight
        height_m = prior.height_m or (UNKNOWN * prior.view.height_m, 0)
        slope = SLOPE_ON_TERRAIN if prior.view.terrain else SLOPE
        gps += [(prior.gps_m[0], {own + axis: 1, shared + axis: -1}) for axis in (EAST, NORTH)]
        rows += [
            (prior.altitude_m, {own + UP: 1, shared + 2: -1}),
            (prior.yaw_rad or UNKNOWN, {own + TURN: 1, shared + 3: -1}),
            (height_m[0], {own + UP: 1, own + LEVEL: -1, shared + 4: -1}),
            *((prior.tilt_rad, {own + axis: 1}) for axis in (TILT_EAST, TILT_NORTH)),
            *((slope, {own + axis: 1}) for axis in (SLOPE_EAST, SLOPE_NORTH)),
        ]
        errors = (prior.gps_m[1], prior.gps_m[1], 30, COMPASS_BIAS_RAD, height_m[1])
        shared_errors[prior.flight] = np.maximum(shared_errors[prior.flight], errors)
    rows = gps + rows + [(error, {first_shared + index: 1}) for index, error in enumerate(shared_errors.ravel())]
    row, column, value = zip(
        *((row, column, sign / error) for row, (error, terms) in enumerate(rows) for column, sign in terms.items()),
        strict=True,
    )
    return sparse.csr_array((value, (row, column)))


def _sights(views: list[View], owners: np.ndarray, pixels: np.ndarray) -> Sight:
    order = np.argsort(owners, kind="stable")
    photos, starts = np.unique(owners[order], return_index=True)
    parts = [views[photo].sight(own) for photo, own in zip(photos, np.split(pixels[order], starts[1:]), strict=True)]
    names = ("directions", "pose", "base", "stretch")
    return Sight(*(np.concatenate([getattr(part, name) for part in parts])[np.argsort(order)] for name in names))


def _tie_rows(
    views: list[View], owners: list[np.ndarray], pixels: list[np.ndarray], columns: int
) -> tuple[Any, np.ndarray]:
    """The Jacobian, and each tie's miss in standard deviations, east, north and up."""
    sights = [_sights(views, own, where) for own, where in zip(owners, pixels, strict=True)]
    still = np.zeros(ADJUSTABLE)
    reaches = [sight.reach(still) for sight in sights]
    baseline = sights[0].pose[:, :3] - sights[1].pose[:, :3]

    def misses(first: np.ndarray, second: np.ndarray, moved: np.ndarray | float) -> np.ndarray:
        # Measured against range. In metres, the adjustment would gain by lowering every camera.
        ranges = (np.linalg.norm(first, axis=1) + np.linalg.norm(second, axis=1)) / 2
        return np.asarray((baseline + moved + first - second) / (ROUGHNESS * ranges[:, None]))

    now, steps = misses(reaches[0], reaches[1], 0), 1e-5 * np.eye(ADJUSTABLE)
    after = [misses(sights[0].reach(step), reaches[1], step[:3]) for step in steps]
    after += [misses(reaches[0], sights[1].reach(step), -step[:3]) for step in steps]
    slopes = np.nan_to_num((np.stack(after, axis=2) - now[..., None]) / 1e-5)
    where = np.hstack([ADJUSTABLE * own[:, None] + np.arange(ADJUSTABLE) for own in owners]).repeat(3, axis=0)
    starts = np.arange(0, slopes.size + 1, 2 * ADJUSTABLE)
    return sparse.csr_array((slopes.ravel(), where.ravel(), starts), (now.size, columns)), np.nan_to_num(now, nan=1e3)


def _control_rows(view: View, control: Control, columns: int) -> tuple[Any, np.ndarray]:
    sight = view.sight(control.pixel[None])
    now = sight.land(np.zeros(ADJUSTABLE))[0, :2]
    slopes = np.zeros((2, columns))
    for axis, step in enumerate(1e-4 * np.eye(ADJUSTABLE)):
        slopes[:, ADJUSTABLE * control.photo + axis] = (sight.land(step)[0, :2] - now) / 1e-4
    error_m = math.hypot(CONTROL_M, ROUGHNESS * view.height_m)
    return sparse.csr_array(slopes / error_m), (now - control.position) / error_m


def _solve(
    priors: list[Prior], pairs: list[Pair], control: Control | None
) -> tuple[list[View], list[Pair], list[float]]:
    from_tags = _prior_rows(priors)
    columns, own_columns = from_tags.shape[1], ADJUSTABLE * len(priors)
    counts = [len(pair.first_px) for pair in pairs]
    owners = [np.repeat([getattr(pair, end) for pair in pairs], counts).astype(int) for end in ("first", "second")]
    pixels = [
        np.vstack([np.empty((0, 2))] + [getattr(pair, end) for pair in pairs]) for end in ("first_px", "second_px")
    ]
    tied = np.isin(np.arange(len(priors)), owners)

    views, change = [prior.view for prior in priors], np.zeros(columns)
    lengths, gps_scatter = np.empty(0), GPS_DRIFT
    for forgiveness in FORGIVENESS if pairs or control else FORGIVENESS[-1:]:
        off = from_tags @ change
        gps = off[: 2 * len(priors)]
        if tied.sum() > 3:
            # Where GPS scatters more than expected, it is trusted that much less.
            gps_scatter = max(GPS_DRIFT, 1.48 * float(np.median(abs(gps[tied.repeat(2)]))))
        trust = np.ones(len(off))
        trust[: len(gps)][tied.repeat(2)] = 1 / gps_scatter
        trust /= np.sqrt(np.maximum(abs(off) * trust / 3, 1))  # Huber: a wild tag pulls no harder than a poor one.
        blocks = [(from_tags, off, trust)]
        if pairs:
            slopes, misses = _tie_rows(views, owners, pixels, columns)
            lengths = np.linalg.norm(misses, axis=1)
            blocks.append((slopes, misses.ravel(), (1 + (lengths / forgiveness) ** 2).repeat(3) ** -0.5))
        if control:
            blocks.append((*_control_rows(views[control.photo], control, columns), np.ones(2)))
        weighted = sparse.vstack([sparse.diags_array(weights) @ slopes for slopes, _, weights in blocks], "csr")
        # Pivoting stays on the diagonal, so that L and U are a Cholesky factor but for scale.
        factors = splu((weighted.T @ weighted).tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        step = -factors.solve(weighted.T @ np.concatenate([misses * weights for _, misses, weights in blocks]))
        own = step[:own_columns].reshape(-1, ADJUSTABLE)
        sinking = (own[:, LEVEL] - own[:, UP]) / np.array([view.height_m for view in views])
        change += step / max(1, 2 * sinking.max(), 3 * abs(own[:, TILT_EAST : TURN + 1]).max())
        views = [
            prior.view.adjusted(own)
            for prior, own in zip(priors, change[:own_columns].reshape(-1, ADJUSTABLE), strict=True)
        ]

    noise = np.random.default_rng(0).standard_normal((columns, DRAWS))
    noise /= noise.std(axis=1, keepdims=True)
    draws = factors.solve((factors.L @ (np.sqrt(factors.U.diagonal())[:, None] * noise))[factors.perm_r])
    by_photo = draws[:own_columns].reshape(len(priors), ADJUSTABLE, DRAWS).astype(np.float32)
    by_pair = np.split(lengths, np.cumsum(counts)[:-1]) if pairs else []
    tie_lengths: dict[int, list[np.ndarray]] = {}
    for pair, own in zip(pairs, by_pair, strict=True):
        for photo in (pair.first, pair.second):
            tie_lengths.setdefault(photo, []).append(own)
    errors = {photo: ROUGHNESS * float(np.median(np.concatenate(own))) for photo, own in tie_lengths.items()}
    views = [replace(view, draws=by_photo[index].T, tie_error=errors.get(index)) for index, view in enumerate(views)]
    return views, pairs, [float(np.median(own)) for own in by_pair]
