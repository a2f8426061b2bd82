"""Each camera's height above the ground, from whichever source is best borne out. Errors are standard deviations."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from .surface import Terrain
from .tags import Tags

MIN_HEIGHT_M = 0.2
STAND_IN_HEIGHT_M = 10.0  # Holds the place of an unknown height. Nothing is ever placed by it.
TAKEOFF_LEVEL_M = 0.5  # How far level ground lies above or below the take-off point, with the barometer's drift.
MAX_TERRAIN_ERROR = 0.15  # As a share of the height. A terrain model that leaves more doubt bears nothing out.
SAME_LEVEL_M = 1.5
# The chance that an altitude in another datum, anywhere within 100 m, comes within SAME_LEVEL_M of a given elevation.
BY_CHANCE = SAME_LEVEL_M / 100


class Basis(Enum):
    """What a height rests on."""

    USER = auto()
    RANGE_FINDER = auto()
    TERRAIN = auto()
    LEVEL_GROUND = auto()  # It holds only if the ground is as high as the take-off point.
    SAME_DATUM = auto()  # It holds only if the altitude and the terrain model count from the same zero.
    NOTHING = auto()

    @property
    def is_evidence(self) -> bool:
        """Whether it bears out a photo's scale with no help from other photos."""
        return self in (Basis.USER, Basis.RANGE_FINDER, Basis.TERRAIN)


@dataclass(frozen=True)
class Height:
    """A camera's height above the ground."""

    value_m: float
    basis: Basis
    shared_error_m: float  # That its flight shares, if the basis holds.


UNKNOWN_HEIGHT = Height(STAND_IN_HEIGHT_M, Basis.NOTHING, 10 * STAND_IN_HEIGHT_M)


def unverified_error_m(height: Height) -> float:
    """The error of a height that no match has checked."""
    share = {Basis.LEVEL_GROUND: 0.25, Basis.SAME_DATUM: 0.45}.get(height.basis, 0)
    return max(height.shared_error_m, share * height.value_m)


@dataclass(frozen=True)
class _Takeoff:
    """The take-off point's elevation in the terrain model's datum."""

    elevation_m: float
    error_m: float


def flight_heights(
    photos: list[Tags], positions: np.ndarray, terrains: list[Terrain], given_m: float | None, takeoff_m: float | None
) -> list[Height]:
    """One flight's heights. Its photos and their (n, 2) positions are in order of time; `terrains` may be empty.

    `given_m` is the user's height above ground, and `takeoff_m` the user's elevation of the take-off point.
    """
    if given_m:
        return [Height(given_m, Basis.USER, 0.08 * given_m)] * len(photos)
    if terrains:
        takeoff = _takeoff(photos, positions[0], terrains[0], takeoff_m)
        places = zip(photos, positions, terrains, strict=True)
        heights = [_over_terrain(photo, place, terrain, takeoff, takeoff_m) for photo, place, terrain in places]
    else:
        heights = [_over_level_ground(photo, takeoff_m) for photo in photos]
    heights = [_by_range_finder(photo) or height for photo, height in zip(photos, heights, strict=True)]
    return [height if height.value_m >= MIN_HEIGHT_M else UNKNOWN_HEIGHT for height in heights]


def _by_range_finder(photo: Tags) -> Height | None:
    dip = -float(photo.attitude.rotation[2, 2])
    if not photo.altitudes.range_m or dip < 0.5:  # At a low angle it measures ground far from the camera.
        return None
    height_m = photo.altitudes.range_m * dip
    return Height(height_m, Basis.RANGE_FINDER, 0.2 + 0.02 * height_m)


def _above_takeoff(photo: Tags, takeoff_m: float | None) -> float | None:
    """Where a photo has only an altitude, the user's take-off elevation is in that altitude's datum."""
    altitudes = photo.altitudes
    if altitudes.above_takeoff_m is None and altitudes.absolute_m is not None and takeoff_m is not None:
        return altitudes.absolute_m - takeoff_m
    return altitudes.above_takeoff_m


def _over_level_ground(photo: Tags, takeoff_m: float | None) -> Height:
    height_m = photo.altitudes.above_ground_m or _above_takeoff(photo, takeoff_m)
    return Height(height_m, Basis.LEVEL_GROUND, TAKEOFF_LEVEL_M) if height_m else UNKNOWN_HEIGHT


def _over_terrain(
    photo: Tags, place: np.ndarray, terrain: Terrain, takeoff: _Takeoff, takeoff_m: float | None
) -> Height:
    altitudes = photo.altitudes
    floor_m = float(terrain.elevation(place[None])[0])
    if (above_takeoff_m := _above_takeoff(photo, takeoff_m)) is not None:
        height_m = takeoff.elevation_m + above_takeoff_m - floor_m
        error_m = math.hypot(takeoff.error_m, float(terrain.elevation_error(place[None])[0]))
        if altitudes.above_takeoff_m is None and abs(takeoff.elevation_m - (takeoff_m or 0)) < SAME_LEVEL_M:
            # The user may have read the elevation off the model, which then says nothing of the altitude's datum.
            return UNKNOWN_HEIGHT if altitudes.on_ellipsoid and height_m > 25 else Height(height_m, Basis.SAME_DATUM, 1)
        is_sure = error_m <= max(MAX_TERRAIN_ERROR * height_m, TAKEOFF_LEVEL_M + 0.1)
        return Height(height_m, Basis.TERRAIN if is_sure else Basis.LEVEL_GROUND, min(error_m, height_m / 2))
    if altitudes.above_ground_m:
        return _over_level_ground(photo, None)
    if altitudes.absolute_m is None or altitudes.on_ellipsoid:  # Published models count from sea level.
        return UNKNOWN_HEIGHT
    return Height(altitudes.absolute_m - floor_m, Basis.SAME_DATUM, 2.5)


def _takeoff(photos: list[Tags], start: np.ndarray, terrain: Terrain, takeoff_m: float | None) -> _Takeoff:
    """Either the drone's altitude is in the model's datum, and gives the take-off; or the first photo's ground does.

    The first is the likelier, the more of the ground round the flight's start lies at the elevation that it gives.
    """
    first = photos[0].altitudes
    if takeoff_m is not None and first.above_takeoff_m is not None:
        return _Takeoff(takeoff_m, 0.3)
    implied_m = takeoff_m
    if first.absolute_m is not None and first.above_takeoff_m is not None:
        implied_m = first.absolute_m - first.above_takeoff_m

    # Pilots stand near the task, and nearer for a low flight.
    usual_distance_m = 40 + 2 * max(first.above_takeoff_m or 0, 0)
    offsets = usual_distance_m * np.reshape(np.meshgrid(*[np.linspace(-4, 4, 81)] * 2), (2, -1)).T
    weights = np.exp(-np.hypot(*offsets.T) / usual_distance_m) * (terrain.distance_from_known(start + offsets) == 0)
    weights = weights + 1e-12
    nearby_m = terrain.elevation(start + offsets)
    elevation_m = float(terrain.elevation(start[None])[0])

    same_datum = 0.0
    if implied_m is not None:
        share = float(np.average(abs(nearby_m - implied_m) < SAME_LEVEL_M, weights=weights))
        same_datum = share / (share + BY_CHANCE)
    if implied_m is None or same_datum < 0.2:
        return _Takeoff(elevation_m, 0.3 + math.sqrt(np.average((nearby_m - elevation_m) ** 2, weights=weights)))
    if same_datum > 0.5:
        elevation_m = implied_m
    otherwise = float(np.average((nearby_m - elevation_m) ** 2, weights=weights))
    variance = same_datum * (implied_m - elevation_m) ** 2 + (1 - same_datum) * otherwise
    return _Takeoff(elevation_m, math.sqrt(TAKEOFF_LEVEL_M**2 + variance))
