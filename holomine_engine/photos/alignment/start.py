"""Where the adjustment starts: the tags, with whatever is wrong outright replaced from the matches.

Matches give each photo's heading, height and place relative to its neighbours. GPS then turns and scales each
block of joined photos as a whole, which needs neither a compass nor a height tag.
"""

import cmath
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csgraph

from ..camera import turned_clockwise
from ..priors import Prior
from ..view import View
from .gps_checks import position_of
from .matching import Pair

WRONG_YAW_RAD = math.radians(25)
CHAIN_PHOTOS = 100  # Errors add up along a chain of matches, so a larger block is fitted to GPS in parts.
WRONG_HEIGHT = 1.25  # A factor.
MAX_SCALE_ERROR = 0.2  # GPS must give a block's scale this well, as a share, to bear it out.


def blocks_of(count: int, pairs: list[Pair]) -> list[list[int]]:
    """The groups of two or more photos that the pairs join."""
    ends = np.array([(pair.first, pair.second) for pair in pairs], np.int32).reshape(-1, 2)
    labels = csgraph.connected_components(coo_array((np.ones(len(ends)), tuple(ends.T)), (count, count)), False)[1]
    blocks = defaultdict(list)
    for index in np.unique(ends).tolist():
        blocks[labels[index]].append(index)
    return list(blocks.values())


def compact_groups(indices: np.ndarray, positions: np.ndarray, most: int) -> list[list[int]]:
    """The indices in groups of about one size, and of at most `most`, by their (n, 2) positions."""
    count = -(-len(indices) // most)
    if count <= 1:
        return [indices.tolist()] * count
    order = np.argsort(positions[:, np.ptp(positions, axis=0).argmax()], kind="stable")
    halves = np.split(order, [len(order) * (count // 2) // count])
    return [group for half in halves for group in compact_groups(indices[half], positions[half], most)]


def gps_weights(priors: list[Prior]) -> np.ndarray:
    """Each position's weight, in 1 / square metres, in a fit of its block's place, turn and scale."""
    return np.array([1 / (prior.gps.own_m**2 * prior.gps.repeats) for prior in priors])


def scale_error(priors: list[Prior], places: np.ndarray) -> float:
    """How well GPS gives the scale (a share) and turn (radians) of a block, whose cameras are at east + i north."""
    weights = gps_weights(priors)
    return 1 / math.sqrt(float(weights @ abs(places - np.average(places, weights=weights)) ** 2) + 1e-12)


def starting_views(priors: list[Prior], pairs: list[Pair]) -> tuple[list[Prior], dict[int, View]]:
    """Priors in which a wrong or missing yaw is replaced, and a first view of each photo that can be adjusted."""
    if not pairs:
        return priors, {}
    by_ends = {(pair.first, pair.second): pair for pair in pairs}
    # A false match, as on repeating ground, would turn every photo beyond it. So a pair that contradicts the
    # compasses is chained only where there is no other way.
    costs = [1 + 50 / pair.inliers + len(priors) * (abs(cmath.phase(pair.factor)) > WRONG_YAW_RAD) for pair in pairs]
    graph = coo_array((costs, tuple(np.array(list(by_ends), np.int32).T)), shape=(len(priors),) * 2).tocsr()
    local_heights = _heights_by_gps(priors, pairs)
    # Ties are laid on planes. A terrain model gives each camera's height, and comes back in with the relief.
    levelled = [
        replace(prior, view=replace(prior.view, terrain=None).at_height(prior.view.height_m)) for prior in priors
    ]
    views: dict[int, View] = {}
    mended = list(levelled)
    blocks = blocks_of(len(priors), pairs)
    for members in blocks + [part for block in blocks for part in _parts_of(block, graph, priors)]:
        within = graph[members][:, members]
        factors, places = _chain(members, within, by_ends)
        block = [priors[index] for index in members]
        if not (whole := _fit_block(block, factors, places)):
            continue
        # A doubted position is replaced by way of the nearest photo whose own is good.
        good = [n for n, prior in enumerate(block) if not prior.gps.doubted] or [int(gps_weights(block).argmax())]
        anchors = csgraph.dijkstra(within, False, good, min_only=True, return_predecessors=True)[2]
        for index, factor, place, anchor in zip(members, factors * whole, places, anchors, strict=True):
            mended[index] = prior = _with_yaw(levelled[index], cmath.phase(factor))
            height_m = local_heights.get(index) or _by_chain(prior, abs(factor))
            position = position_of(block[anchor]) + whole * (place - places[anchor])
            centre = np.array([position.real, position.imag, prior.view.centre[2]])
            views[index] = replace(prior.view, centre=centre).at_height(height_m)
    return mended, views


def _parts_of(block: list[int], graph: coo_array, priors: list[Prior]) -> list[list[int]]:
    """Joined parts of a large block, each of which GPS can scale and turn by itself."""
    if len(block) <= CHAIN_PHOTOS:
        return []
    places = np.array([position_of(priors[index]) for index in block])
    groups = compact_groups(np.arange(len(block)), np.c_[places.real, places.imag], CHAIN_PHOTOS)
    middles = [block[group[abs(places[group] - places[group].mean()).argmin()]] for group in groups]
    nearest = csgraph.dijkstra(graph, False, middles, min_only=True, return_predecessors=True)[2][block]
    parts = []
    for middle in middles:
        rows = np.flatnonzero(nearest == middle)
        if scale_error([priors[block[row]] for row in rows], places[rows]) < MAX_SCALE_ERROR / 2:
            parts.append([block[row] for row in rows])
    return parts


def _by_chain(prior: Prior, height_m: float) -> float:
    is_near = prior.view.has_height and abs(math.log(height_m / prior.height.value_m)) < math.log(WRONG_HEIGHT)
    return prior.height.value_m if is_near else height_m


def _heights_by_gps(priors: list[Prior], pairs: list[Pair]) -> dict[int, float]:
    """Each photo's height from the distances to its own neighbours, where GPS gives them well enough."""
    sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for pair in pairs:
        first = priors[pair.first]
        second = priors[pair.second]
        if not (first.gps.doubted or second.gps.doubted):
            weight = 1 / (first.gps.own_m**2 + second.gps.own_m**2)
            apart_m = abs(position_of(first) - position_of(second))
            for index, shift in ((pair.first, abs(pair.shift)), (pair.second, abs(pair.shift / pair.factor))):
                sums[index] += weight * shift * np.array([apart_m, shift])
    return {index: top / bottom for index, (top, bottom) in sums.items() if top > 15 * math.sqrt(bottom)}


def _chain(members: list[int], graph: coo_array, by_ends: dict[tuple[int, int], Pair]) -> tuple[np.ndarray, np.ndarray]:
    """For each photo of a block: its ground's scale and turn, and its position, in the middle photo's terms."""
    distances, parents = csgraph.dijkstra(graph, False, len(members) // 2, return_predecessors=True)
    factors = np.ones(len(members), complex)
    places = np.zeros(len(members), complex)
    for child in np.argsort(distances)[1:]:
        parent = parents[child]
        pair = by_ends[members[min(parent, child)], members[max(parent, child)]]
        if parent < child:
            factors[child] = factors[parent] * pair.factor
            places[child] = places[parent] + factors[parent] * pair.shift
        else:
            factors[child] = factors[parent] / pair.factor
            places[child] = places[parent] - factors[child] * pair.shift
    return factors, places


def _fit_block(priors: list[Prior], factors: np.ndarray, places: np.ndarray) -> complex | None:
    """The scale and turn that take a chained block to metres east and north. None if nothing gives its scale."""
    weights = gps_weights(priors)
    gps = np.array([position_of(prior) for prior in priors])
    gps = gps - np.average(gps, weights=weights)
    places = places - np.average(places, weights=weights)
    by_gps = complex(np.vdot(places, weights * gps) / (weights @ abs(places) ** 2 + 1e-18))
    misfit = math.sqrt(float(weights @ abs(gps - by_gps * places) ** 2) / max(2 * len(priors) - 4, 1))
    error = max(misfit, 1) * scale_error(priors, by_gps * places)

    # The turn that most compasses vote for, unless GPS is sure of another.
    votes = -np.angle(factors[[prior.yaw_error_rad is not None for prior in priors]])

    def cost(angle: float) -> float:
        dissent = np.minimum(abs(np.exp(1j * votes) - cmath.exp(1j * angle)) / WRONG_YAW_RAD, 1) ** 2
        from_gps = abs(cmath.exp(1j * (angle - cmath.phase(by_gps))) - 1)
        return 12 * float(dissent.sum()) / max(len(votes), 1) + from_gps**2 / (error**2 + 0.01)

    angle = min([cmath.phase(by_gps), *votes[:: 1 + len(votes) // 100]], key=cost)
    if error < MAX_SCALE_ERROR:
        return cmath.rect(abs(by_gps), angle)
    by_tags = [
        prior.height.value_m / abs(own) for prior, own in zip(priors, factors, strict=True) if prior.view.has_height
    ]
    return cmath.rect(float(np.median(by_tags)), angle) if by_tags else None


def _with_yaw(prior: Prior, off_rad: float) -> Prior:
    if prior.yaw_error_rad and abs(off_rad) <= max(WRONG_YAW_RAD, 3 * prior.yaw_error_rad):
        return prior
    rotation = turned_clockwise(prior.view.rotation, -math.degrees(off_rad))
    return replace(prior, view=replace(prior.view, rotation=rotation), yaw_error_rad=None)
