"""Sharing the ground out between photos, so that each spot belongs to the one photo that shows it best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..geometry.shapes import polygons_of

# A pixel that is 1 mm coarser counts like being this many millimetres farther from the middle of the picture.
COARSENESS_WEIGHT = 2000
SLIVER_M2 = 1e-6


@dataclass(frozen=True)
class Candidate:
    """A photo's claim to the ground. Lengths are metres on the survey's grid."""

    shown: shapely.Geometry
    centre: np.ndarray  # East and north of the middle of the picture.
    pixel_m: float
    # A photo gets only ground that no photo of a lower rank shows. Photos of one rank agree on where things are.
    rank: int = 0

    def cost(self, points: np.ndarray) -> np.ndarray:
        """How badly it shows each of the points, of shape (N, 2), in square metres."""
        return np.asarray(((points - self.centre) ** 2).sum(axis=-1) + (COARSENESS_WEIGHT * self.pixel_m) ** 2)


class BestViews:
    """The candidates' shares. They do not overlap within a rank, and together they are all that the photos show."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._candidates = candidates
        self._tree = shapely.STRtree([candidate.shown for candidate in candidates])

    def showing(self, ground: shapely.Geometry) -> list[int]:
        """The candidates that show any of this ground."""
        return sorted(self._tree.query(ground, "intersects").tolist())

    def share_of(self, index: int) -> shapely.MultiPolygon:
        """The ground that this candidate shows best."""
        own = self._candidates[index]
        share = own.shown
        near = [(number, self._candidates[number]) for number in self._tree.query(share).tolist() if number != index]
        rivals = [(number, other) for number, other in near if other.rank == own.rank]
        corners = shapely.get_coordinates(share)
        # The nearest take the most, after which most of the others have nothing left to take.
        for number, other in sorted(rivals, key=lambda rival: math.dist(rival[1].centre, own.centre)):
            advantage = own.cost(corners) - other.cost(corners)
            if (advantage > 0).any() or (number < index and not advantage.any()):
                taken = other.shown if (advantage >= 0).all() else other.shown & _side_of(other, own, corners)
                share = _without_slivers(share - taken)
                corners = shapely.get_coordinates(share)
        better = [other.shown for _, other in near if other.rank < own.rank]
        return _without_slivers(share - shapely.union_all(better) if better else share)


def _side_of(winner: Candidate, loser: Candidate, corners: np.ndarray) -> shapely.Polygon:
    """The half-plane in which `winner` costs less, as far out as `corners` lie."""
    apart = winner.centre - loser.centre
    distance_m = float(np.hypot(*apart))
    towards = apart / distance_m
    along = np.array([-towards[1], towards[0]])
    # The difference of the two costs is linear, and falls by twice their distance for each metre towards the winner.
    on_border = corners[0] + towards * (winner.cost(corners[0]) - loser.cost(corners[0])) / (2 * distance_m)
    reach_m = float(np.hypot(*(corners - on_border).T).max()) + 1
    return shapely.Polygon(on_border + reach_m * np.array([along, along + towards, towards - along, -along]))


def _without_slivers(shape: shapely.Geometry) -> shapely.MultiPolygon:
    if shape.geom_type == "Polygon" and shape.area > SLIVER_M2:
        return shapely.multipolygons([shape])
    return shapely.MultiPolygon([part for part in polygons_of(shape).geoms if part.area > SLIVER_M2])
