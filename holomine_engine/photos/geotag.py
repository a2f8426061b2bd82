"""Where a photo's tags say that it was taken. EXIF's position and XMP's are checked against each other."""

import math
from dataclasses import dataclass
from typing import Any

from PIL.ExifTags import GPS

from ..geometry.geodesy import EARTH
from .xmp import exif_text, maker_number, number

LonLat = tuple[float, float]

# Standard deviations, east and north each: of one photo's own error, and of the error that its flight shares.
DRONE_GPS_M = (0.5, 1.3)
HANDHELD_GPS_M = (2.0, 2.5)
RTK_GPS_M = (0.03, 0.05)  # From the base station, whose own error is not in this.
RTK_FIXED = 50  # DJI's RtkFlag. From 32 to 49 the solution is a float one, and 16 is plain GPS.
METRES_A_DEGREE = 111_200
# The steps, in degrees, to which programs round a position: decimal degrees, minutes and seconds. Coarsest first.
_ROUNDINGS = (1e-2, 0.1 / 60, 1e-3, 1 / 3600, 0.01 / 60, 1e-4, 0.1 / 3600, 0.001 / 60, 1e-5)
AGREEMENT_M = 0.3


@dataclass(frozen=True)
class Geotag:
    """A photo's GPS position, and how far it can be trusted."""

    lon_lat: LonLat
    error_m: tuple[float, float]  # As DRONE_GPS_M.
    rounding_m: float = 0.0  # The step to which it was rounded, if that is a metre or more.
    other_lon_lat: LonLat | None = None  # XMP's position, where it contradicts EXIF's.
    from_base: bool = False  # Measured from an RTK base station.


def read_geotag(gps: dict[int, Any], xmp: dict[str, str], flying: bool) -> Geotag | None:
    """None if there is no position. `gps` is EXIF's GPS directory."""
    if exif_text(gps.get(GPS.GPSStatus)) == "V" and not flying:  # "Void": the receiver had no fix.
        return None
    in_exif = _position(
        _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
        _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
    )
    in_xmp = _position(
        maker_number(xmp, "gpslongitude", "gpslongtitude", "longitude"), maker_number(xmp, "gpslatitude", "latitude")
    ) or _position(_xmp_degrees(xmp.get("exif:gpslongitude")), _xmp_degrees(xmp.get("exif:gpslatitude")))
    lon_lat, other = _reconciled(in_exif, in_xmp) if in_exif and in_xmp else (in_exif or in_xmp, None)
    if not lon_lat:
        return None
    error_m, from_base = _errors(gps, xmp, flying)
    return Geotag(lon_lat, error_m, _rounding_m(lon_lat), other, from_base)


def _reconciled(in_exif: LonLat, in_xmp: LonLat) -> tuple[LonLat, LonLat | None]:
    """The finer of two positions that agree but for rounding. If they do not agree, both."""
    for axis in range(2):
        # Firmware loses signs, in either place, but never makes one up.
        if in_exif[axis] * in_xmp[axis] < 0 and abs(in_exif[axis] + in_xmp[axis]) < 0.02:
            in_exif, in_xmp = (_made_negative(position, axis) for position in (in_exif, in_xmp))
    finer, coarser = sorted((in_exif, in_xmp), key=_rounding_m)
    if EARTH.inv(*in_exif, *in_xmp)[2] <= AGREEMENT_M + math.sqrt(2) * _rounding_m(coarser):
        return finer, None
    return in_exif, in_xmp


def _made_negative(position: LonLat, axis: int) -> LonLat:
    lon, lat = position
    return (-abs(lon), lat) if axis == 0 else (lon, -abs(lat))


def _rounding_m(lon_lat: LonLat) -> float:
    """The coarsest usual step on which both numbers lie. Whole minutes in both are a round place that was typed."""

    def lies_on(step: float) -> bool:
        return all(abs(value - step * round(value / step)) < 2e-9 for value in lon_lat)

    return 0.0 if lies_on(1 / 60) else METRES_A_DEGREE * next(filter(lies_on, _ROUNDINGS), 0)


def _errors(gps: dict[int, Any], xmp: dict[str, str], flying: bool) -> tuple[tuple[float, float], bool]:
    """The photo's own error and its flight's, and whether they are counted from a base station."""
    own_m, shared_m = DRONE_GPS_M if flying else HANDHELD_GPS_M
    flag = maker_number(xmp, "rtkflag")
    stated_m = max(maker_number(xmp, "rtkstdlon") or 0, maker_number(xmp, "rtkstdlat") or 0)
    stated_m = stated_m or maker_number(xmp, "gpsxyaccuracy") or number(gps.get(GPS.GPSHPositioningError)) or 0
    if flag == RTK_FIXED or (flag is None and 0 < stated_m < 0.2):
        return (max(stated_m, RTK_GPS_M[0]), max(stated_m, RTK_GPS_M[1])), True
    # Without a fixed solution, a receiver's own figure is too hopeful to narrow the usual one.
    return (max(own_m, stated_m / 3), max(shared_m, stated_m)), False


def _degrees(parts: Any, hemisphere: Any) -> float | None:
    """Degrees, minutes and seconds. A minus sign and an S or W together still mean south or west."""
    values = [number(part) for part in (parts if isinstance(parts, tuple | list) else [parts])][:3]
    letter = exif_text(hemisphere).upper()[:1]
    if not values or values[0] is None:
        return None
    negative = any(value < 0 for value in values if value)
    if not letter and not negative:
        return None  # Guessing the hemisphere could put the contact on another continent.
    size = sum(abs(value or 0) / 60**place for place, value in enumerate(values))
    return -size if letter in ("S", "W") or negative else size


def _xmp_degrees(text: str | None) -> float | None:
    """XMP's own form, such as '46,50.57N'."""
    return _degrees(text[:-1].split(","), text[-1]) if text and text[-1] in "NSEW" else None


def _position(lon: float | None, lat: float | None) -> LonLat | None:
    # Receivers without a fix write zero for both.
    if lon is None or lat is None or abs(lon) > 180 or abs(lat) >= 89 or max(abs(lon), abs(lat)) < 1e-5:
        return None
    return lon, lat
