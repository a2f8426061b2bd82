"""Each photo's pose from its tags alone, with the errors that those tags usually have."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from ..geometry.geodesy import WGS84, convert, grid_factors
from .camera import turned_clockwise
from .geotag import Geotag
from .heights import Basis, Height, flight_heights
from .surface import Terrain
from .tags import Tags
from .view import View

FLIGHT_BREAK = timedelta(minutes=10)
# A base station that found its own position can be 1.5 m off, with the same "fixed" flag. This puts that in the circle.
UNSURVEYED_BASE_M = 0.7
COMPASS_BIAS_RAD = math.radians(3)
UNKNOWN_ANGLE_RAD = 10.0


@dataclass(frozen=True)
class Known:
    """What the user knows of the flight. It overrules the tags."""

    height_m: float | None = None
    dem: Path | None = None
    takeoff_m: float | None = None
    surveyed_base: bool = False


@dataclass(frozen=True)
class Gps:
    """How far a photo's position can be trusted: standard deviations in metres, east and north each."""

    own_m: float
    shared_m: float  # With its flight.
    rounding_m: float = 0.0
    other: np.ndarray | None = None  # A second position in the tags that contradicts the first.
    repeats: int = 1  # This many photos have the same own error, which therefore does not average out.
    doubted: bool = False  # Other sources contradict it, so matches say more of where the photo is.


@dataclass(frozen=True)
class Prior:
    """A photo's pose before alignment. Errors are standard deviations."""

    view: View
    flight: int
    time_s: float | None  # Since its flight began.
    lens: int  # Photos with the same number share a lens.
    gps: Gps
    altitude_error_m: float
    height: Height
    own_height_error_m: float
    yaw_error_rad: float | None  # None: unknown.
    remarks: tuple[str, ...] = ()


def flights_of(photos: list[Tags]) -> list[list[int]]:
    """The indices, in order of time, of each flight: a run of photos from one device with no long break."""
    flights: list[list[int]] = []
    last = None
    for device, time, index in sorted((tags.device, tags.time or datetime.min, n) for n, tags in enumerate(photos)):
        if last is None or device != last[0] or time - last[1] > FLIGHT_BREAK:
            flights.append([])
        flights[-1].append(index)
        last = (device, time)
    return flights


def make_priors(photos: list[Tags], epsg: int, known: Known) -> list[Prior]:
    """A prior for each photo, in the UTM zone `epsg`. `photos` all have a position."""
    positions = convert([photo.lon_lat for photo in photos], WGS84, epsg)
    terrains: list[Terrain] = []
    if known.dem:
        from .terrain import load_terrains  # Loading rasterio takes a quarter of a second.

        terrains = load_terrains(known.dem, epsg, positions)
    lenses: dict[object, int] = {}
    priors = {}
    for flight, members in enumerate(flights_of(photos)):
        flown = [photos[index] for index in members]
        under = [terrains[index] for index in members if terrains]
        heights = flight_heights(flown, positions[members], under, known.height_m, known.takeoff_m)
        floors = np.array([terrains[n].elevation(positions[n][None])[0] if terrains else 0 for n in members])
        ups, by_barometer = _camera_elevations(flown, floors + [height.value_m for height in heights])
        rounding_m = float(np.median([photo.geotag.rounding_m for photo in flown if photo.geotag]))
        for index, photo, height, up, floor in zip(members, flown, heights, ups, floors, strict=True):
            geotag = photo.geotag or Geotag((0, 0), (0, 0))
            terrain = terrains[index] if terrains else None
            yaw_error_deg = photo.attitude.yaw_error_deg
            north_deg, stretch = grid_factors(epsg, *geotag.lon_lat)
            view = View(
                camera=photo.camera,
                centre=np.array([*positions[index], up]),
                rotation=turned_clockwise(photo.attitude.rotation, north_deg),
                plane=np.array([up - floor - height.value_m, 0, 0]),
                terrain=terrain,
                stretch=stretch,
                has_height=height.basis is not Basis.NOTHING,
                has_heading=yaw_error_deg is not None,
                tilt_error_rad=math.radians(photo.attitude.tilt_error_deg),
            )
            priors[index] = Prior(
                view=view,
                flight=flight,
                time_s=(photo.time - flown[0].time).total_seconds() if photo.time and flown[0].time else None,
                lens=lenses.setdefault((photo.device, *sorted(photo.camera.size), photo.camera.focal_px), len(lenses)),
                gps=_gps(geotag, rounding_m, epsg, known.surveyed_base),
                altitude_error_m=0.3 if by_barometer else 1 + 0.03 * height.value_m,
                height=height,
                own_height_error_m=_own_height_error(height, terrain),
                yaw_error_rad=None if yaw_error_deg is None else math.radians(yaw_error_deg),
            )
    return [priors[index] for index in range(len(photos))]


def _camera_elevations(photos: list[Tags], by_height: np.ndarray) -> tuple[np.ndarray, bool]:
    """One flight's cameras, level with `by_height` on the whole; and whether a barometer measured them."""
    relative = np.array([photo.altitudes.above_takeoff_m for photo in photos], float)
    absolute = np.array([photo.altitudes.absolute_m for photo in photos], float)
    for altitudes in (relative, absolute):
        if np.isfinite(altitudes).all():
            return altitudes + np.median(by_height - altitudes), altitudes is relative
    return by_height, False


def _own_height_error(height: Height, terrain: Terrain | None) -> float:
    if terrain and height.basis is Basis.TERRAIN:
        return (
            0.3 + 0.005 * height.value_m + 0.05 * terrain.cell_m
        )  # A coarse model misses what lies between its cells.
    return 0.3 + 0.02 * height.value_m


def _gps(geotag: Geotag, flight_rounding_m: float, epsg: int, surveyed_base: bool) -> Gps:
    own_m, shared_m = geotag.error_m
    if geotag.from_base and not surveyed_base:
        shared_m = math.hypot(shared_m, UNSURVEYED_BASE_M)
    # One photo of a flight can lie on a fine step by chance, but not on a coarse one.
    rounding_m = geotag.rounding_m if geotag.rounding_m > 10 else flight_rounding_m
    other = convert(geotag.other_lon_lat, WGS84, epsg) if geotag.other_lon_lat else None
    # Digits may have been cut off rather than rounded, which moves the whole flight by half a step.
    return Gps(math.hypot(own_m, 0.3 * rounding_m), math.hypot(shared_m, 0.4 * rounding_m), rounding_m, other)
