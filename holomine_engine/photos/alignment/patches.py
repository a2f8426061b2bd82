"""Adjusting a flight of any size, patch by patch, so that time and memory grow only in step with it.

Each patch is tied to the settled photos round it and looks ahead to its other neighbours, so that no seam shows.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ...language import tr
from ...survey.records import DRAWS
from ...work.progress import Progress
from ..priors import Prior
from ..view import ADJUSTABLE, UP, View
from .adjustment import Adjustment, Shared, standard_draws
from .drift import fitted_to_gps
from .matching import Pair
from .start import blocks_of, compact_groups, starting_views

PATCH_PHOTOS = 200
UNEVEN = 0.06  # Heights that differ from their tags by this share, on the whole, are not those of level ground.


@dataclass(frozen=True)
class Alignment:
    """The photos that matches tie together."""

    views: dict[int, View]  # By the photo's index.
    pairs: list[Pair]  # Those that fit.
    shared: Shared


def align(priors: list[Prior], pairs: list[Pair], rng: np.random.Generator, progress: Progress) -> Alignment:
    """Adjust every photo that the pairs join, where something gives its block a scale."""
    priors, views = starting_views(priors, pairs)
    pairs_of = defaultdict(list)
    for pair in (pair for pair in pairs if pair.first in views):
        pairs_of[pair.first].append(pair)
        pairs_of[pair.second].append(pair)
    tied = np.array(sorted(views), int)
    patches = compact_groups(tied, np.array([views[index].centre[:2] for index in tied]), PATCH_PHOTOS)
    patch_of = {index: number for number, patch in enumerate(patches) for index in patch}
    # The best-tied patch settles the lens. Each next one is that with most ties to those before it.
    order = {number: sum(len(pairs_of[index]) for index in patch) / 1e6 for number, patch in enumerate(patches)}

    shared = Shared()
    settled: set[int] = set()
    fitting: dict[tuple[int, int], Pair] = {}
    while order:
        progress.update(1 - len(order) / len(patches), tr("Aligning photos"))
        del order[number := max(order, key=order.__getitem__)]
        patch = set(patches[number])
        active = patch | {end for index in patch for pair in pairs_of[index] for end in _ends(pair)} - settled
        used = {
            _ends(pair): pair
            for index in sorted(active)
            for pair in pairs_of[index]
            if all(end in active or end in settled for end in _ends(pair))
        }
        held = sorted({end for ends in used for end in ends} - active)
        members = held + sorted(active)
        local = {index: place for place, index in enumerate(members)}
        adjusted, kept = Adjustment(
            [priors[index] for index in members],
            [views[index] for index in members],
            [replace(pair, first=local[pair.first], second=local[pair.second]) for pair in used.values()],
            len(held),
            shared,
        ).solve(rng)
        views |= {index: adjusted[local[index]] for index in patch}
        settled |= patch
        for ends in ((members[pair.first], members[pair.second]) for pair in kept):
            if settled.issuperset(ends):
                fitting[ends] = used[ends]
        for index in active - patch:
            order[patch_of[index]] += 1

    pairs = list(fitting.values())
    final: dict[int, View] = {}
    for block in blocks_of(len(priors), pairs):
        own = {index: views.pop(index) for index in block}
        if len(block) > PATCH_PHOTOS:
            own = fitted_to_gps(own, priors, rng)
        final |= _widened(own, priors, shared, rng)
    return Alignment(final, pairs, shared)


def _ends(pair: Pair) -> tuple[int, int]:
    return pair.first, pair.second


def _widened(block: dict[int, View], priors: list[Prior], shared: Shared, rng: np.random.Generator) -> dict[int, View]:
    """The block's views, with room for two errors that least squares does not see.

    If GPS puts a good part of the block elsewhere than the rest does, either may be right. And ground that is not where
    the tags put it may have steps, across which the block's scale can slip.
    """
    doubt_m = 0.0
    if good := [index for index in block if not priors[index].gps.doubted]:
        moves = [(block[n].centre - priors[n].view.centre)[:UP] - shared.shifts[priors[n].flight][:UP] for n in good]
        misfit_m = float(np.quantile(np.linalg.norm(moves, axis=1), 0.85))
        if misfit_m > 4 * np.median([priors[index].gps.own_m for index in good]):
            doubt_m = misfit_m / 2
    ratios = [view.height_m / priors[index].height.value_m for index, view in block.items()]
    if np.sqrt(np.mean(np.log(np.maximum(ratios, 0.01)) ** 2)) > UNEVEN:
        doubt_m = math.hypot(doubt_m, float(np.median([priors[index].gps.own_m for index in good] or [0])))
    if not doubt_m:
        return block
    shift = np.zeros((DRAWS, ADJUSTABLE), np.float32)
    shift[:, :UP] = doubt_m * standard_draws(2, rng).T
    return {index: replace(view, draws=view.draws + shift) for index, view in block.items()}
