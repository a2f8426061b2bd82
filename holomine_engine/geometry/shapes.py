"""Making users' shapes sound, without losing any ground."""

from typing import Any

import numpy as np
import shapely


def polygons_of(shape: Any) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon([part for part in parts if part.geom_type == "Polygon" and not part.is_empty])


def the_short_way(shapes: np.ndarray) -> np.ndarray:
    """Shapes in degrees that cross the 180th meridian get longitudes beyond 180, so as not to circle the world."""
    shapes, bounds = np.array(shapes, object), shapely.bounds(shapes).reshape(-1, 4)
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
        ways = [polygons_of(shapely.make_valid(shapes[index], method=method)) for method in ("structure", "linework")]
        # One with no area stays as it is, so that it still marks its place.
        shapes[index] = polygons_of(shapely.union_all(ways)) or shapes[index]
    return shapes
