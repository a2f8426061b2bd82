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
from .ties import add_by_photo, normal_equations, ties_of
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
BAD_PAIR = 6.0  # A pair whose usual tie misses by this many standard deviations is dropped, and the rest tried again.
ATTEMPTS = 3
ROWS_AT_ONCE, DRAWS_AT_ONCE = 4096, 25


@dataclass(frozen=True)
class Control:
    photo: int
    pixel: np.ndarray
    position: np.ndarray


def adjust(priors: list[Prior], pairs: list[Pair], control: Control | None = None) -> list[View]:
    """The best view of each photo, with draws of its error. With no pairs, that is the tags' own."""
    for _ in range(ATTEMPTS):
        factors = None  # The last attempt's are the largest thing in memory.
        mended, used = mend(priors, pairs)
        views, tags, factors = _solve(mended, used, control)
        lengths = [own for ties in ties_of(views, used, FORGIVENESS[-1]) for own in ties.lengths]
        pairs = [pair for pair, own in zip(used, lengths, strict=True) if np.median(own) < BAD_PAIR]
        if len(pairs) == len(used):
            break
    by_photo: dict[int, list[np.ndarray]] = {}
    for pair, own in zip(used, lengths, strict=True):
        for photo in (pair.first, pair.second):
            by_photo.setdefault(photo, []).append(own)
    errors = {photo: ROUGHNESS * float(np.median(np.concatenate(own))) for photo, own in by_photo.items()}
    draws = _draws(views, used, tags, factors)
    return [replace(view, draws=draws[index].T, tie_error=errors.get(index)) for index, view in enumerate(views)]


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


def _control_rows(view: View, control: Control, columns: int) -> tuple[Any, np.ndarray]:
    sight = view.sight(control.pixel[None])
    now = sight.land(np.zeros(ADJUSTABLE))[0, :2]
    slopes = np.zeros((2, columns))
    for axis, step in enumerate(1e-4 * np.eye(ADJUSTABLE)):
        slopes[:, ADJUSTABLE * control.photo + axis] = (sight.land(step)[0, :2] - now) / 1e-4
    error_m = math.hypot(CONTROL_M, ROUGHNESS * view.height_m)
    return sparse.csr_array(slopes / error_m), (now - control.position) / error_m


def _solve(priors: list[Prior], pairs: list[Pair], control: Control | None) -> tuple[list[View], Any, Any]:
    """The views; and from the last step, the weighted rows of the tags and the factors of the normal matrix."""
    from_tags = _prior_rows(priors)
    columns, own_columns = from_tags.shape[1], ADJUSTABLE * len(priors)
    tied = np.isin(np.arange(len(priors)), [(pair.first, pair.second) for pair in pairs])

    views, change, gps_scatter = [prior.view for prior in priors], np.zeros(columns), GPS_DRIFT
    for forgiveness in FORGIVENESS if pairs or control else FORGIVENESS[-1:]:
        off = from_tags @ change
        gps = off[: 2 * len(priors)]
        if tied.sum() > 3:
            # Where GPS scatters more than expected, it is trusted that much less.
            gps_scatter = max(GPS_DRIFT, 1.48 * float(np.median(abs(gps[tied.repeat(2)]))))
        trust = np.ones(len(off))
        trust[: len(gps)][tied.repeat(2)] = 1 / gps_scatter
        trust /= np.sqrt(np.maximum(abs(off) * trust / 3, 1))  # Huber: a wild tag pulls no harder than a poor one.
        tags, misses = sparse.diags_array(trust) @ from_tags, off * trust
        if control:
            slopes, miss = _control_rows(views[control.photo], control, columns)
            tags, misses = sparse.vstack([tags, slopes], "csr"), np.r_[misses, miss]
        factors = None  # The last step's are freed first.
        normal, gradient = normal_equations(views, pairs, forgiveness, columns)
        normal = (normal + (tags.T @ tags).tocsr()).T  # It is symmetric, so this gives its columns without a copy.
        factors = splu(normal, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        del normal
        step = -factors.solve(gradient + tags.T @ misses)
        own = step[:own_columns].reshape(-1, ADJUSTABLE)
        sinking = (own[:, LEVEL] - own[:, UP]) / np.array([view.height_m for view in views])
        change += step / max(1, 2 * sinking.max(), 3 * abs(own[:, TILT_EAST : TURN + 1]).max())
        views = [
            prior.view.adjusted(own)
            for prior, own in zip(priors, change[:own_columns].reshape(-1, ADJUSTABLE), strict=True)
        ]
    return views, tags, factors


def _draws(views: list[View], pairs: list[Pair], tags: Any, factors: Any) -> np.ndarray:
    """For each photo, the adjustment's answers to random errors in every tag and tie: (photos, ADJUSTABLE, DRAWS)."""
    rng, draws = np.random.default_rng(0), np.zeros((tags.shape[1], DRAWS), np.float32)
    by_photo = draws[: ADJUSTABLE * len(views)].reshape(len(views), ADJUSTABLE, DRAWS)
    for start in range(0, tags.shape[0], ROWS_AT_ONCE):
        rows = tags[start : start + ROWS_AT_ONCE]
        noise, touched = rng.standard_normal((rows.shape[0], DRAWS)), np.unique(rows.indices)
        draws[touched] += rows[:, touched].T @ (noise / noise.std(axis=1, keepdims=True))
    for ties in ties_of(views, pairs, FORGIVENESS[-1]):
        # A pair's many equations act as the few of its triangular factor do.
        few = np.swapaxes(np.linalg.qr(ties.slopes, "r"), 1, 2).astype(np.float32)
        add_by_photo(by_photo, ties.photos, few @ rng.standard_normal((len(few), few.shape[2], DRAWS), np.float32))
    for start in range(0, DRAWS, DRAWS_AT_ONCE):
        part = np.s_[:, start : start + DRAWS_AT_ONCE]
        draws[part] = factors.solve(draws[part].astype(float))
    return by_photo
