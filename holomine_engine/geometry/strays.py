"""Positions that lie far from the rest, as typed ones do when they are swapped or lose a sign, digit or letter."""

import numpy as np
import scipy

from ..language import tr
from .geodesy import WGS84, in_space, over_ground

FAR_KM = 50  # Half of what one wrong MGRS letter moves a position.
_CORE_SPREADS = 3


def distances_km(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each (lon, lat) place to the nearest of the others."""
    return over_ground(scipy.spatial.KDTree(in_space(others, WGS84)).query(in_space(places, WGS84))[0])


def strays(places: np.ndarray, anchors: np.ndarray, far_km: float = FAR_KM) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the (lon, lat) places that lie far from every anchor, and how far in kilometres.

    With no anchors, the bulk of the places stands in for them. A list that spans a country allows wider gaps.
    """
    if not len(places):
        return np.zeros(0, int), np.zeros(0)
    if not len(anchors):
        points = in_space(places, WGS84)
        middle = points[np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()]
        from_middle_km = np.linalg.norm(points - middle, axis=1)
        spread_km = np.quantile(from_middle_km, 0.5, method="lower")
        anchors = places[from_middle_km <= max(far_km, _CORE_SPREADS * spread_km)]
        far_km = max(far_km, spread_km)
    apart_km = distances_km(places, anchors)
    far = np.flatnonzero(apart_km > far_km)
    return far, apart_km[far]


def likely_slip(place: np.ndarray, others: np.ndarray) -> str:
    """A sentence on the typing error that would bring the place near the others, or nothing if none would."""
    for question, mended in (
        (tr("Are its longitude and latitude swapped?"), place[::-1]),
        (tr("Has its longitude the wrong sign?"), place * (-1, 1)),
        (tr("Has its latitude the wrong sign?"), place * (1, -1)),
    ):
        if abs(mended[1]) <= 90 and distances_km(mended[None], others)[0] <= FAR_KM:
            return question
    return ""
