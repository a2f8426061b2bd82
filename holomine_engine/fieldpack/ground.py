"""Shapes in longitude and latitude, measured on the ellipsoid, so that no map projection or zone edge bends them."""

import math
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geometry.geodesy import EARTH, WGS84, convert, convert_shape, in_space, utm_epsg
from ..geometry.shapes import polygons_of, repaired, the_short_way

CIRCLE_SIDES = 24
DRAWN_SCALE = 1 / math.cos(math.pi / CIRCLE_SIDES)  # How far the corners of a drawn circle reach beyond the true one.
BLOCK_M = 100
MAX_SQUARES = 10_000  # An area wider than this many hides its contacts by its size.


def circles(centres: np.ndarray, radii_m: np.ndarray) -> np.ndarray:
    """Polygons that hold the whole of each circle."""
    bearings = np.tile(np.linspace(0, 360, CIRCLE_SIDES, endpoint=False), len(centres))
    lon, lat = np.repeat(centres, CIRCLE_SIDES, axis=0).T
    rim_lon, rim_lat, _ = EARTH.fwd(lon, lat, bearings, DRAWN_SCALE * np.repeat(radii_m, CIRCLE_SIDES))
    return within_world(shapely.polygons(np.c_[rim_lon, rim_lat].reshape(-1, CIRCLE_SIDES, 2)))


def within_world(shapes: np.ndarray) -> np.ndarray:
    """Polygons that cross the 180th meridian, cut there. Otherwise they would be drawn the long way round."""
    shapes = repaired(the_short_way(shapes))
    for index in np.flatnonzero(shapely.bounds(shapes).reshape(-1, 4)[:, 2] > 180):
        west, east = (shapes[index].intersection(shapely.box(edge, -90, edge + 180, 90)) for edge in (0, 180))
        shapes[index] = polygons_of([west, shapely.transform(east, lambda points: points - (360, 0))])
    return shapes


def nearest(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each place, the index of the nearest of the others."""
    return np.asarray(KDTree(in_space(others, WGS84)).query(in_space(places, WGS84))[1])


def coarsened(shape: Any) -> Any:
    """The map squares that an area touches. Its own outline, if drawn round a contact, would show where that lies."""
    epsg = utm_epsg(shapely.get_coordinates(shape)[:1])
    on_grid = convert_shape(shape, WGS84, epsg)
    west, south, east, north = np.floor(np.array(on_grid.bounds) / BLOCK_M)
    if (east - west) * (north - south) > MAX_SQUARES:
        return shape
    corners = BLOCK_M * np.mgrid[west : east + 1, south : north + 1].reshape(2, -1)
    squares = shapely.box(*corners, *(corners + BLOCK_M))
    joined = shapely.union_all(squares[shapely.intersects(on_grid, squares)])
    return within_world(np.array([convert_shape(joined, epsg, WGS84)]))[0]


def blocks(centres: np.ndarray, radii_m: np.ndarray) -> list[Any]:
    """The map squares that the circles touch, joined. They show where objects are, but not where any one lies."""
    zones = np.array([utm_epsg([centre]) for centre in centres])
    found = []
    for epsg in np.unique(zones).tolist():
        points = convert(centres[zones == epsg], WGS84, epsg)
        reach_m = radii_m[zones == epsg, None]
        squares = np.unique(
            np.c_[np.floor((points - reach_m) / BLOCK_M), np.ceil((points + reach_m) / BLOCK_M)], axis=0
        )
        joined = shapely.get_parts(shapely.union_all(shapely.box(*(BLOCK_M * squares).T)))
        found += within_world(convert_shape(shapely.segmentize(joined, BLOCK_M), epsg, WGS84)).tolist()
    return found
