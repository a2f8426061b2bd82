"""UTM zones, and moving coordinates and shapes between systems."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import mgrs
import numpy as np
import pyproj
import shapely

WGS84 = 4326
DEGREES = f"EPSG:{WGS84}"
EARTH_KM = 6371.0088
_MGRS = mgrs.MGRS()
EARTH = pyproj.Geod(ellps="WGS84")
# This far from a zone's central meridian, its grid is stretched by a fifth and soon stops working.
MAX_DEGREES_FROM_MERIDIAN = 35

pyproj.network.set_network_enabled(False)


def utm_epsg(places: Iterable[tuple[float, float]]) -> int:
    """The UTM zone that holds most of the (lon, lat) places."""
    zones = Counter((32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60 for lon, lat in places)
    return zones.most_common(1)[0][0]


def mgrs_of(lon: float, lat: float) -> str:
    """The square metre that holds the point. MGRS cuts digits off; it does not round."""
    return str(_MGRS.toMGRS(lat, (lon + 180) % 360 - 180))


def ground_area_m2(shape: Any) -> float:
    """Of polygons in degrees, on the ellipsoid."""
    return float(abs(EARTH.geometry_area_perimeter(shapely.orient_polygons(shape))[0]))


def legs(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The true bearing in degrees and the distance in metres from each (lon, lat) start to its end."""
    bearings, _, distances_m = EARTH.inv(*starts.T.tolist(), *ends.T.tolist())
    return np.array(bearings) % 360, np.array(distances_m)


def central_meridian(epsg: int) -> int:
    """The longitude of the middle of a UTM zone, in degrees."""
    zone = epsg % 100
    return 6 * zone - 183


def within_reach(epsg: int, lon: float) -> bool:
    """Whether the grid of a UTM zone can still be used at this longitude."""
    return abs((lon - central_meridian(epsg) + 180) % 360 - 180) < MAX_DEGREES_FROM_MERIDIAN


@cache
def _transformer(source: Any, target: Any) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def convert(points: Any, source: int | str, target: int | str) -> np.ndarray:
    """Points as rows of x, y (longitude first), between EPSG codes or WKT."""
    points = np.asarray(points, float)
    rows = points.reshape(-1, 2).T
    # pyproj would try an array of one as a number, which NumPy deprecates.
    x, y = _transformer(source, target).transform(*(rows.tolist() if points.size == 2 else rows))
    return np.column_stack([x, y]).reshape(points.shape)


def convert_shape(shape: Any, source: int | str, target: int | str) -> Any:
    """A shape, or an array of them, with each vertex moved from one system to the other."""
    return shapely.transform(shape, lambda points: convert(points, source, target))


def convert_bending(shapes: np.ndarray, source: str, target: str) -> np.ndarray:
    """Long edges are cut first, so that they bend as they should."""
    return np.asarray(convert_shape(shapely.segmentize(shapes, 2 / km_per_unit(source)), source, target))


def in_space(points: np.ndarray, crs: int | str) -> np.ndarray:
    """Points as Earth-centred x, y and z in kilometres, in which distances are right whatever their system."""
    lon, lat = np.radians(convert(points, crs, WGS84)).T
    across = EARTH.a / 1000 / np.sqrt(1 - EARTH.es * np.sin(lat) ** 2)
    ring = across * np.cos(lat)
    return np.c_[ring * np.cos(lon), ring * np.sin(lon), across * (1 - EARTH.es) * np.sin(lat)]


def on_sphere(points: np.ndarray, crs: int | str) -> np.ndarray:
    """As `in_space`, but on the sphere of the haversine formula."""
    lon, lat = np.radians(convert(points, crs, WGS84)).T
    return EARTH_KM * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]


def over_ground(chords_km: np.ndarray) -> np.ndarray:
    """Straight distances through the Earth as distances over it."""
    return np.asarray(2 * EARTH_KM * np.arcsin(np.minimum(chords_km / (2 * EARTH_KM), 1)))


def km_per_unit(crs: str) -> float:
    """Roughly: for degrees, it holds only from north to south."""
    system = pyproj.CRS(crs)
    return float(system.axis_info[0].unit_conversion_factor * (EARTH_KM if system.is_geographic else 0.001))


def grid_factors(epsg: int, lon: float, lat: float) -> tuple[float, float]:
    """The grid bearing of true north in degrees, and grid metres for each metre on the ground."""
    north = EARTH.fwd(lon, lat, 0, 1)[:2]
    x, y = np.diff(convert([(lon, lat), north], WGS84, epsg), axis=0)[0]
    return float(np.degrees(np.arctan2(x, y))), float(np.hypot(x, y))
