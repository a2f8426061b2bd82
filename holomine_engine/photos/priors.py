"""Each photo's pose from its tags alone, with the errors that those tags usually have."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.geodesy import WGS84, convert, grid_factors
from .camera import turned_clockwise
from .tags import RTK_GPS_M, Tags
from .view import View

if TYPE_CHECKING:
    from .terrain import Terrain

FLIGHT_BREAK = timedelta(minutes=10)
MIN_HEIGHT_M = 0.2
TAKEOFF_LEVEL_M = 0.5  # How far level ground lies above or below the take-off point, with the barometer's drift.
STAND_IN_HEIGHT_M = 10.0  # Holds the place of an unknown height. Nothing is ever placed by it.


@dataclass(frozen=True)
class Prior:
    """Errors are standard deviations. Pairs are the photo's own error and the one that its flight shares."""

    view: View
    flight: int
    gps_m: tuple[float, float]
    altitude_m: float
    height_m: tuple[float, float] | None  # Of the height above ground. None: unknown.
    yaw_rad: float | None
    tilt_rad: float


def flights_of(photos: list[Tags]) -> list[int]:
    """Number the flights: runs of photos from one device with no long break."""
    numbers, number, last = [0] * len(photos), -1, None
    for index in sorted(
        range(len(photos)), key=lambda index: (photos[index].device, photos[index].time or datetime.min)
    ):
        device, time = photos[index].device, photos[index].time or datetime.min
        number += last is None or device != last[0] or time - last[1] > FLIGHT_BREAK
        numbers[index], last = number, (device, time)
    return numbers


def make_priors(
    photos: list[Tags], epsg: int, height_m: float | None, dem: Path | None, takeoff_m: float | None
) -> list[Prior]:
    """`photos` all have a position. `height_m` and `takeoff_m` are the user's, and overrule the tags."""
    positions = convert([photo.lon_lat for photo in photos], WGS84, epsg)
    terrains: list[Terrain | None] = [None] * len(photos)
    if dem:
        from .terrain import load_terrains  # Loading rasterio and ndimage takes a quarter of a second.

        terrains = list(load_terrains(dem, epsg, positions))
    flights = np.array(flights_of(photos))
    priors = {}
    for flight in np.unique(flights):
        members = sorted(np.flatnonzero(flights == flight), key=lambda index: photos[index].time or datetime.min)
        floors = [
            float(terrain.elevation(positions[index][None])[0]) if (terrain := terrains[index]) else 0.0
            for index in members
        ]
        heights = _heights([photos[index] for index in members], floors, terrains[members[0]], height_m, takeoff_m)
        # Without terrain, altitudes give the cameras' heights relative to each other, and the ground follows.
        altitudes = np.array([photos[index].above_takeoff_m or photos[index].altitude_m for index in members], float)
        level_flight = np.isfinite(altitudes).all() and not dem
        values = np.array([height for height, _ in heights])
        ups = altitudes - np.median(altitudes) + np.median(values) if level_flight else values + floors
        for index, (height, shared), up, floor in zip(members, heights, ups, floors, strict=True):
            photo = photos[index]
            north_deg, stretch = grid_factors(epsg, *photo.lon_lat or ())
            rotation = turned_clockwise(photo.attitude.rotation, north_deg)
            plane = np.array([up - floor - height, 0, 0])
            view = View(photo.camera, np.array([*positions[index], up]), rotation, plane, terrains[index], stretch)
            own = 0.3 + (0.005 if dem else 0.02) * height
            yaw = photo.attitude.yaw_error_deg
            priors[int(index)] = Prior(
                view,
                int(flight),
                photo.gps_error_m,
                0.3 if photo.above_takeoff_m and not (dem and height_m) else 1 + 0.03 * height,
                # For a camera that looks down, a wrong focal length acts as a wrong height.
                None if shared is None else (own, math.hypot(shared, height * photo.camera.focal_error)),
                None if yaw is None else math.radians(yaw),
                math.radians(photo.attitude.tilt_error_deg),
            )
    return [priors[index] for index in range(len(photos))]


def _heights(
    photos: list[Tags], floors: list[float], terrain: "Terrain | None", given_m: float | None, takeoff_m: float | None
) -> list[tuple[float, float | None]]:
    """One flight's heights above the ground, each with the error that the flight shares, or None if unknown."""
    takeoff_error = 0.3
    if terrain and takeoff_m is None:
        takeoff_m, takeoff_error = _takeoff(photos[0], floors, terrain)
    heights: list[tuple[float, float | None]] = []
    for photo, floor in zip(photos, floors, strict=True):
        height, error = None, None
        if given_m:
            height, error = given_m, 0.08 * given_m
        elif terrain and takeoff_m is not None and photo.above_takeoff_m is not None:
            height, error = takeoff_m + photo.above_takeoff_m - floor, takeoff_error
        elif height := photo.above_ground_m or photo.above_takeoff_m:
            error = TAKEOFF_LEVEL_M
        elif terrain and photo.altitude_m is not None:
            height, error = photo.altitude_m - floor, 0.5 if photo.gps_error_m == RTK_GPS_M else 2.5
        heights.append((height, error) if height and height >= MIN_HEIGHT_M else (STAND_IN_HEIGHT_M, None))
    return heights


def _takeoff(first: Tags, floors: list[float], terrain: "Terrain") -> tuple[float, float]:
    """The take-off point's elevation in the terrain model's datum, and its error.

    A drone's absolute altitude can be tens of metres from that datum. It is believed only if it puts the
    take-off on ground that the model has nearby; otherwise the take-off is taken to be under the first photo.
    """
    low, high = terrain.limits
    if first.altitude_m is not None and first.above_takeoff_m is not None:
        implied = first.altitude_m - first.above_takeoff_m
        if low - 1 <= implied <= high + 1:
            return implied, 0.5 if first.gps_error_m == RTK_GPS_M else min(2.0, 0.3 + (high - low) / 4)
    return floors[0], min(2.5, 0.3 + (high - low) / 4)
