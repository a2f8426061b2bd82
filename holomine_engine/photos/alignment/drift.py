"""Taking the drift out of a block that was adjusted patch by patch.

Each patch takes its scale and turn from those before it, so the first one's errors grow with the distance from it.
The GPS positions of the whole block give both far better.
"""

import cmath
from dataclasses import replace

import numpy as np

from ..priors import Prior
from ..view import ADJUSTABLE, EAST, LEVEL, NORTH, TURN, UP, View
from .adjustment import GPS_DRIFT, standard_draws
from .gps_checks import position_of
from .start import gps_weights


def fitted_to_gps(block: dict[int, View], priors: list[Prior], rng: np.random.Generator) -> dict[int, View]:
    """The views, scaled and turned together, with the errors that are then left. Unchanged if GPS is no better."""
    views = list(block.values())
    own = [priors[index] for index in block]
    weights = gps_weights(own) * [not prior.gps.doubted for prior in own] + 1e-12
    flights = np.unique([prior.flight for prior in own], return_inverse=True)[1]
    places = np.array([complex(*view.centre[:UP]) for view in views])
    # Each flight has a shift of its own, so only distances within a flight count.
    sums = np.bincount(flights, weights * places.real) + 1j * np.bincount(flights, weights * places.imag)
    arms = places - (sums / np.bincount(flights, weights))[flights]
    information = float(weights @ abs(arms) ** 2) + 1e-12
    pulls = weights * arms.conj() / information

    # A change of scale and turn is a complex number: a share, and radians.
    drawn = sum(pull * (view.draws[:, :UP] @ (1, 1j)) for pull, view in zip(pulls, views, strict=True))
    left = GPS_DRIFT / np.sqrt(information) * ((1, 1j) @ standard_draws(2, rng))
    if np.std(left) > np.std(drawn) / 2:
        return block
    change = complex(pulls @ (np.array([position_of(prior) for prior in own]) - places))
    offsets = places - np.average(places, weights=weights)
    middle_m = float(np.mean([view.centre[UP] for view in views]))
    return {
        index: _changed(view, change, left - drawn, offset, middle_m)
        for (index, view), offset in zip(block.items(), offsets, strict=True)
    }


def _changed(view: View, change: complex, errors: np.ndarray, offset: complex, middle_m: float) -> View:
    """`offset` is the camera's from the block's middle, and `middle_m` the elevation of that."""
    growth = abs(1 + change) - 1
    move = np.zeros(ADJUSTABLE)
    move[[EAST, NORTH]] = (change * offset).real, (change * offset).imag
    move[[UP, LEVEL]] = growth * (view.centre[UP] - middle_m), growth * (view.plane[0] - middle_m)
    move[TURN] = cmath.phase(1 + change)
    draws = view.draws.copy()
    draws[:, EAST] += (errors * offset).real
    draws[:, NORTH] += (errors * offset).imag
    draws[:, TURN] += errors.imag
    draws[:, LEVEL] -= errors.real * view.height_m
    return replace(view.adjusted(move), draws=draws)
