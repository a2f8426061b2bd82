"""Making users' shapes sound, without losing any ground."""

from typing import Any

import numpy as np
import shapely


def parts_of(shapes: Any) -> tuple[np.ndarray, np.ndarray]:
    """The single points, lines and polygons in the shapes, however nested, and the index of the shape of each."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inner = shapely.get_parts(parts, return_index=True)
        owners = owners[inner]
    filled = ~shapely.is_empty(parts)
    return parts[filled], owners[filled]


def polygons_of(shape: Any) -> shapely.MultiPolygon:
    """The polygons of a shape, or of several, without any points and lines."""
    if isinstance(shape, shapely.MultiPolygon):
        return shape
    parts, _ = parts_of(shape)
    return shapely.MultiPolygon(parts[shapely.get_dimensions(parts) == 2].tolist())


def the_short_way(shapes: np.ndarray) -> np.ndarray:
    """Shapes in degrees that cross the 180th meridian get longitudes beyond 180, so as not to circle the world."""
    shapes = np.array(shapes, object)
    bounds = shapely.bounds(shapes).reshape(-1, 4)
    for index in np.flatnonzero(bounds[:, 2] - bounds[:, 0] > 180):
        lon = shapely.get_coordinates(shapes[index])[:, 0]
        if (abs(lon) > 90).all() and np.ptp(lon % 360) > 0:
            shapes[index] = shapely.transform(shapes[index], lambda points: np.c_[points[:, 0] % 360, points[:, 1]])
    return shapes


def repaired(shapes: np.ndarray) -> np.ndarray:
    """Invalid polygons made valid. GEOS's usual way alone would make a hole of the ground where two parts overlap."""
    shapes = np.array(shapes, object)
    polygons = np.flatnonzero(shapely.get_dimensions(shapes) == 2)
    for index in polygons[~shapely.is_valid(shapes[polygons])]:
        parts, _ = parts_of(shapes[index])
        whole = polygons_of(parts)
        ways = [polygons_of(shapely.make_valid(whole, method=method)) for method in ("structure", "linework")]
        # One with no area stays as it is, so that it still marks its place.
        mended = polygons_of(shapely.union_all(ways)) or whole
        others = parts[shapely.get_dimensions(parts) < 2]
        shapes[index] = shapely.GeometryCollection([mended, *others]) if len(others) else mended
    return shapes
