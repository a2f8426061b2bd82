"""Aligning a flight whose tilt tags are wrong. If they are trusted, the adjustment shrinks the flight to meet them."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...language import tr
from ...work.progress import Progress
from ..priors import Prior
from ..view import UP
from .matching import Pair
from .patches import Alignment, align
from .start import starting_views

SHRUNK = 0.75  # Of the height that GPS and the matches gave it before the adjustment.
DOUBTED_TILT_RAD = math.radians(30)
WRONG_TILT = 5.0  # Standard deviations.


def align_checking_tilt(
    priors: list[Prior], pairs: list[Pair], rng: np.random.Generator, progress: Progress
) -> tuple[list[Prior], Alignment]:
    """A flight that shrinks is aligned again with its tilt free. That stands if its tilt is far from the tags."""
    alignment = align(priors, pairs, rng, progress.part(0, 0.9))
    heights = {
        index: alignment.views[index].height_m / start.height_m if index in alignment.views else 0
        for index, start in starting_views(priors, pairs)[1].items()
    }
    shrunk = {flight for flight, share in _usual(priors, heights).items() if share < SHRUNK}
    if not shrunk:
        return priors, alignment
    doubting = [_doubted(prior) if prior.flight in shrunk else prior for prior in priors]
    second = align(doubting, pairs, rng, progress.part(0.9, 1))
    misses = {
        index: math.dist(view.rotation[UP], priors[index].view.rotation[UP]) / priors[index].view.tilt_error_rad
        for index, view in second.views.items()
    }
    if any(miss > WRONG_TILT for miss in _usual(priors, misses).values()):
        return doubting, second
    return priors, alignment


def _usual(priors: list[Prior], values: dict[int, float]) -> dict[int, float]:
    """Each flight's median, from values by photo."""
    by_flight = defaultdict(list)
    for index, value in values.items():
        by_flight[priors[index].flight].append(value)
    return {flight: float(np.median(own)) for flight, own in by_flight.items()}


def _doubted(prior: Prior) -> Prior:
    view = replace(prior.view, tilt_error_rad=DOUBTED_TILT_RAD)
    return replace(prior, view=view, remarks=(*prior.remarks, tr("Matches contradict the tilt tags of its flight.")))
