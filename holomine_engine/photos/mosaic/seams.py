"""Which photo shows which ground in the mosaic, with every seam kept away from the contacts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from shapely.affinity import translate

from ..best_view import BestViews, Candidate

CLEAR_M = 0.3  # Round a contact's object, no seam comes nearer than this.
# A photo that puts the object 1 cm farther from its contact counts like one that sees it 1 m farther from its middle.
MISS_WEIGHT = 100


@dataclass(frozen=True)
class Patch:
    """Ground that one photo shows in the mosaic."""

    photo: int
    ground: shapely.Geometry
    shift_m: tuple[float, float] = (0.0, 0.0)  # East and north, from where the survey puts the photo.


@dataclass(frozen=True)
class Mark:
    """A contact that no seam may cross. Places are east and north, in metres."""

    position: np.ndarray
    length_m: float  # Of its object.
    seen_at: dict[int, np.ndarray]  # Where each photo that saw the object puts it, by the photo's number.

    @property
    def surroundings(self) -> shapely.Polygon:
        """The ground that must come from one photo."""
        return shapely.Point(self.position).buffer(self.length_m / 2 + CLEAR_M, quad_segs=4)


def patches(
    marks: Sequence[Mark], candidates: Sequence[Candidate], views: BestViews, unaligned: Collection[int] = ()
) -> list[Patch]:
    """The ground round contacts, which one photo must show whole. Later patches lie over earlier ones.

    Contacts that nearly touch share a photo. If no photo shows all of such a group, each gets its own.
    A contact lies between the places that `unaligned` photos give its object, so such a photo is moved to meet it.
    """
    surroundings: list[Patch] = []
    objects: list[Patch] = []
    for group in _touching(marks):
        shared = _best_for(group, candidates, views, whole=True)
        for mark in group:
            number = _best_for([mark], candidates, views, whole=False) if shared is None else shared
            if number is not None:
                seen_at = mark.seen_at.get(number, mark.position)
                shift_m = (mark.position - seen_at) * (number in unaligned)
                shown = translate(candidates[number].shown, *shift_m)
                around = (mark.surroundings | shapely.Point(seen_at).buffer(mark.length_m)).convex_hull
                on_object = shapely.Point(seen_at + shift_m).buffer(0.75 * mark.length_m)
                surroundings.append(Patch(number, around & shown, tuple(shift_m)))
                objects.append(Patch(number, on_object & shown, tuple(shift_m)))
    return surroundings + objects


def _touching(marks: Sequence[Mark]) -> list[list[Mark]]:
    discs = np.array([mark.surroundings for mark in marks], object)
    groups = DisjointSet(range(len(marks)))
    for first, second in shapely.STRtree(discs).query(discs, "intersects").T.tolist():
        groups.merge(first, second)
    return [[marks[number] for number in sorted(group)] for group in groups.subsets()]


def _best_for(group: list[Mark], candidates: Sequence[Candidate], views: BestViews, whole: bool) -> int | None:
    """The photo that shows all the ground round the contacts, saw the most of them, and agrees best with them."""
    ground = shapely.union_all([mark.surroundings for mark in group])

    def faults(number: int) -> tuple[bool, int, float]:
        candidate = candidates[number]
        misses_m = [np.hypot(*(mark.seen_at[number] - mark.position)) for mark in group if number in mark.seen_at]
        cost = float(candidate.cost(group[0].position)) + (MISS_WEIGHT * max(misses_m, default=0)) ** 2
        return not candidate.shown.covers(ground), -len(misses_m), cost

    numbers = views.showing(ground)
    best = min(numbers, key=faults, default=None)
    return None if best is None or (whole and faults(best)[0]) else best
