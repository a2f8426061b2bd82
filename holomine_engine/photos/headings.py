"""Mending tags that are wrong outright, before the fine adjustment.

Matches give each photo's heading and height relative to its neighbours. GPS then turns and scales each
block of joined photos as a whole, which needs neither a compass nor a height tag.
"""

import cmath
import math
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csgraph

from .camera import turned_clockwise
from .matching import Pair
from .priors import Prior

WRONG_YAW_RAD = math.radians(25)
MAX_SCALE_ERROR = 0.2  # GPS must give a block's scale this well to stand in for its heights.


def mend(priors: list[Prior], pairs: list[Pair]) -> tuple[list[Prior], list[Pair]]:
    """Priors in which a wrong or missing yaw or height is replaced, and the pairs that can be adjusted."""
    if not pairs:
        return priors, pairs
    by_ends = {(pair.first, pair.second): pair for pair in pairs}
    # A false match, as on repeating ground, would turn every photo beyond it. So a pair that contradicts the
    # compasses is chained only where there is no other way.
    costs = [1 + 50 / pair.inliers + len(priors) * (abs(cmath.phase(pair.factor)) > WRONG_YAW_RAD) for pair in pairs]
    graph = coo_array((costs, tuple(np.array(list(by_ends), np.int32).T)), shape=(len(priors),) * 2).tocsr()
    blocks = csgraph.connected_components(graph, directed=False)[1]
    mended, scaleless = list(priors), set()
    for block in np.flatnonzero(np.bincount(blocks) > 1):
        members = np.flatnonzero(blocks == block).tolist()
        distances, parents = csgraph.dijkstra(graph, False, members[len(members) // 2], return_predecessors=True)
        # For each photo: its ground's scale and turn, and its position, in the root photo's terms.
        chained: dict[int, tuple[complex, complex]] = {}
        for index in sorted(members, key=lambda index: distances[index]):
            if (parent := int(parents[index])) < 0:
                chained[index] = (1, 0)
                continue
            pair, (factor, place) = by_ends[min(parent, index), max(parent, index)], chained[parent]
            if pair.first == parent:
                chained[index] = (factor * pair.factor, place + factor * pair.shift)
            else:
                chained[index] = (factor / pair.factor, place - factor / pair.factor * pair.shift)
        factors, places = np.array([chained[index] for index in members]).T
        if fitted := _fit_block([priors[index] for index in members], factors, places):
            for index, prior in zip(members, fitted, strict=True):
                mended[index] = prior
        else:
            scaleless.update(members)
    return mended, [pair for pair in pairs if pair.first not in scaleless]


def _fit_block(priors: list[Prior], factors: np.ndarray, places: np.ndarray) -> list[Prior] | None:
    gps = np.array([complex(*prior.view.centre[:2]) for prior in priors])
    gps, places = gps - gps.mean(), places - places.mean()
    spread = max(float(np.vdot(places, places).real), 1e-12)
    whole = complex(np.vdot(places, gps) / spread)
    misfit_m = math.sqrt(float(np.sum(abs(gps - whole * places) ** 2)) / max(2 * len(priors) - 4, 1))
    # Of the block's turn in radians, and equally of its scale as a share.
    error = max(misfit_m, *(prior.gps_m[0] for prior in priors)) / max(abs(whole) * math.sqrt(spread), 1e-9)

    # The turn that most tags vote for, unless GPS is sure of another.
    votes = np.array([-cmath.phase(factor) for factor, prior in zip(factors, priors, strict=True) if prior.yaw_rad])

    def cost(angle: float) -> float:
        dissent = np.minimum(abs(np.exp(1j * votes) - cmath.exp(1j * angle)) / WRONG_YAW_RAD, 1) ** 2
        return 12 * float(dissent.sum()) / max(len(votes), 1) + abs(
            cmath.exp(1j * (angle - cmath.phase(whole))) - 1
        ) ** 2 / (error**2 + 0.01)

    angle = min([cmath.phase(whole), *votes[:: 1 + len(votes) // 100]], key=cost)

    scales = [
        prior.view.height_m / abs(factor) for factor, prior in zip(factors, priors, strict=True) if prior.height_m
    ]
    by_gps = error < MAX_SCALE_ERROR and (
        not scales or abs(math.log(abs(whole) / np.median(scales))) > 3 * math.hypot(error, 0.08)
    )
    if not scales and not by_gps:
        return None
    scale = abs(whole) if by_gps else float(np.median(scales))

    mended = []
    for prior, factor in zip(priors, factors, strict=True):
        view, off = prior.view, cmath.phase(factor * cmath.exp(1j * angle))
        if not prior.yaw_rad or abs(off) > max(WRONG_YAW_RAD, 3 * prior.yaw_rad):
            view = replace(view, rotation=turned_clockwise(view.rotation, -math.degrees(off)))
            prior = replace(prior, yaw_rad=None)
        if by_gps or not prior.height_m:
            view = replace(view, plane=view.plane + np.array([view.height_m - scale * abs(factor), 0, 0]))
            prior = replace(prior, height_m=None)
        mended.append(replace(prior, view=view))
    return mended
