"""Whether a coordinate system can be trusted to put a place where it is."""

import numpy as np
import pyproj
from pyproj.transformer import AreaOfInterest

from ..errors import InputError
from ..language import tr
from .geodesy import EARTH, WGS84

MAX_DEGREES_OUTSIDE = 6  # Of a coordinate system's area of use: the next UTM zone is allowed.


def checked_crs(text: str) -> str:
    """The usual spelling of the coordinate system that the user named."""
    try:
        crs = pyproj.CRS(text)
    except pyproj.exceptions.CRSError:
        raise InputError(tr("'{text}' is not a coordinate system. Write it like EPSG:32636.", text=text)) from None
    if not (crs.is_geographic or crs.is_projected):
        raise InputError(
            tr("The coordinate system '{crs}' has no place on the Earth. Assign a real one.", crs=crs.name)
        )
    return crs.to_string()


def within_area_of_use(crs: str, places: np.ndarray) -> np.ndarray:
    """Which of the (lon, lat) places lie in or near the region for which the system is made."""
    region = pyproj.CRS(crs).area_of_use
    west, south, east, north = region.bounds if region else (-180, -90, 180, 90)
    width = (east - west if east > west else east - west + 360) + 2 * MAX_DEGREES_OUTSIDE
    lon, lat = places.T
    near_in_longitude = (lon - west + MAX_DEGREES_OUTSIDE) % 360 <= width
    return np.asarray(near_in_longitude & (abs(lat - lat.clip(south, north)) <= MAX_DEGREES_OUTSIDE))


def has_datum_shift(crs: str, places: np.ndarray) -> bool:
    """Whether PROJ knows how the system's datum lies against WGS 84 at these (lon, lat) places.

    Where it does not, it takes the two as the same, which is often wrong by 100 m or more.
    """
    system = pyproj.CRS(crs)
    if system.ellipsoid and abs(system.ellipsoid.semi_major_metre - EARTH.a) < 0.5:
        return True  # Datums on WGS 84's ellipsoid, or on GRS 80, come from satellites and agree to about a metre.
    lon, lat = places[np.argsort(places[:, 0])[len(places) // 2]]
    lon = (lon + 180) % 360 - 180
    try:
        pyproj.Transformer.from_crs(
            system, WGS84, allow_ballpark=False, area_of_interest=AreaOfInterest(lon, lat, lon, lat)
        )
    except pyproj.exceptions.ProjError:
        return False
    return True


def check_datum(crs: str, places: np.ndarray, name: str) -> None:
    """Refuse the layer called `name` if its places would be moved to WGS 84 by a guess."""
    if not has_datum_shift(crs, places):
        raise InputError(
            tr(
                "No datum shift to WGS 84 is known for the coordinate system of {name}, so its positions may be "
                "hundreds of metres off. Assign it its real system, by EPSG code, or save it in WGS 84. To use it as "
                "it is in a field pack, tick 'Confirm unusual positions' (--confirm-positions).",
                name=name,
            )
        )
