"""A layer's features where people will walk: every part of every shape is placed, or has a reason why it is not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert
from ..geometry.shapes import parts_of
from ..geometry.strays import FAR_KM, likely_slip, strays
from ..language import tr
from .coordinates import mostly_beyond_degrees, read_coordinates
from .layers import Layer, points_at

NO_SHAPE = tr("It has no shape.")
NO_POSITION = tr("It has no position.")
AT_ZERO = tr("Its position is 0, 0, which stands for none.")
OFF_THE_EARTH = tr("Its coordinates are not on the Earth.")
NO_AREA = tr("Its shape has no area.")


@dataclass(frozen=True)
class Feature:
    """One row of a layer, taken apart."""

    where: str  # Its file and row, for messages.
    points: np.ndarray  # (points, 2), as longitude and latitude.
    polygons: Any  # A MultiPolygon in the layer's own system, in which its edges are straight; or None.
    has_lines: bool
    places: np.ndarray  # (parts, 2): one place in degrees on each part.
    fault: str | None  # Why all or a part of it cannot be put on a map.
    square_m: float  # The side of the square that its grid reference names, or 0.


def features_of(layer: Layer, crs: str | None = None) -> tuple[list[Feature], str]:
    """Each row of the layer, and the system of its polygons. `crs` is for a table whose x and y are not degrees."""
    if layer.wkb is None:
        found = read_coordinates(layer, cross_check=True)
        crs = layer.system_of(found, crs if mostly_beyond_degrees(found.points) else None)
        shapes = points_at(found.points)
        squares_m = found.square_m
    else:
        shapes, crs = layer.shapes()
        squares_m = np.zeros(len(shapes))
    parts, owners = parts_of(shapes)
    coordinates, part_of = shapely.get_coordinates(parts, return_index=True)
    degrees = convert(coordinates, crs, WGS84)
    off_earth = np.bincount(part_of, ~(abs(degrees) <= (360, 90)).all(axis=1), len(parts)) > 0
    firsts = np.searchsorted(part_of, np.arange(len(parts)))
    places = np.where(off_earth[:, None], 0, degrees[firsts])
    places[:, 0] = np.where(abs(places[:, 0]) > 180, (places[:, 0] + 180) % 360 - 180, places[:, 0])
    dimensions = shapely.get_dimensions(parts)
    # A local system has its origin on the site. In any other, 0, 0 is what an empty cell or a GPS without a fix gives.
    at_zero = (dimensions == 0) & ~coordinates[firsts].any(axis=1) & crs.startswith("EPSG:")
    flat = (dimensions == 2) & (shapely.area(parts) == 0)
    faults = np.select([off_earth, at_zero, flat], [OFF_THE_EARTH, AT_ZERO, NO_AREA], "")

    features = []
    starts = np.searchsorted(owners, np.arange(len(shapes) + 1)).tolist()
    for index, square_m in enumerate(squares_m.tolist()):
        own = slice(starts[index], starts[index + 1])
        kinds = np.where(faults[own] == "", dimensions[own], -1)
        polygons = shapely.multipolygons(parts[own][kinds == 2]) if 2 in kinds else None
        fault = max(faults[own].tolist(), default=NO_POSITION if layer.wkb is None else NO_SHAPE) or None
        points = places[own][kinds == 0]
        placed = places[own][kinds >= 0]
        features.append(Feature(layer.row(index), points, polygons, 1 in kinds, placed, fault, square_m))
    return features, crs


def check_near(features: list[Feature], anchors: np.ndarray, anchors_are: str, far_km: float = FAR_KM) -> None:
    """Refuse a feature that lies far from all of the (lon, lat) `anchors` or, if there are none, from the rest."""
    places = np.concatenate([np.zeros((0, 2)), *(feature.places for feature in features)])
    owners = np.repeat(np.arange(len(features)), [len(feature.places) for feature in features])
    far, apart_km = strays(places, anchors, far_km)
    if not len(far):
        return
    lon, lat = places[far[0]]
    others = anchors if len(anchors) else np.delete(places, far, axis=0)
    sentences = [
        tr(
            "{where}: the position {lon:.6f}, {lat:.6f} (longitude, latitude) is {apart_km:,.0f} km from {others}.",
            where=features[owners[far[0]]].where,
            lon=lon,
            lat=lat,
            apart_km=apart_km[0],
            others=anchors_are if len(anchors) else tr("the rest"),
        ),
        likely_slip(places[far[0]], others),
        tr("Another {far:,} lie far away too.", far=len(far) - 1) if len(far) > 1 else "",
        tr("Correct it or, if it is right, tick 'Confirm unusual positions' (--confirm-positions)."),
    ]
    raise InputError(" ".join(filter(None, sentences)))
