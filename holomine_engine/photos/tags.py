"""What a photo's EXIF and XMP say about where it was taken, and how far each tag can be trusted."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import GPS, IFD, Base

from ..files import images
from .camera import Camera, attitude
from .lens import read_lens, usual_lens
from .xmp import flatten, number

# Standard deviations, east and north each: of one photo's own error, and of the error that its flight shares.
DRONE_GPS_M = (0.5, 1.3)
HANDHELD_GPS_M = (2.0, 2.5)
RTK_GPS_M = (0.03, 0.05)
COMPASS_DEG, AIRFRAME_YAW_DEG, PHONE_COMPASS_DEG = 5.0, 12.0, 18.0
GIMBAL_TILT_DEG, FIXED_TILT_DEG, ASSUMED_TILT_DEG, HANDHELD_TILT_DEG = 1.0, 3.0, 10.0, 20.0

_MAKERS = ("drone-dji", "drone", "drone-skydio", "drone-parrot", "camera")
# Yaw, pitch and roll of cameras for which straight down is a pitch of -90.
_GIMBALS = (
    "drone-dji:gimbal{}degree",
    "drone:gimbal{}degree",
    "drone-skydio:cameraorientationned/{}",
    "drone-parrot:camera{}degree",
)


@dataclass(frozen=True)
class Attitude:
    rotation: np.ndarray  # From camera to true east, north and up.
    yaw_error_deg: float | None  # None: there is no heading, and the rotation's is arbitrary.
    tilt_error_deg: float


@dataclass(frozen=True)
class Tags:
    camera: Camera
    device: str
    time: datetime | None
    lon_lat: tuple[float, float] | None
    gps_error_m: tuple[float, float]
    altitude_m: float | None
    above_takeoff_m: float | None
    above_ground_m: float | None
    attitude: Attitude
    thermal: bool
    remarks: tuple[str, ...]


def read_tags(path: Path) -> Tags:
    with images.opened(path) as image:
        size, orientation, single_band = (
            images.upright_size(image),
            images.orientation(image),
            image.mode.startswith("I"),
        )
        main = image.getexif()
        exif, gps = {**main, **main.get_ifd(IFD.Exif)}, main.get_ifd(IFD.GPSInfo)
        packet = image.info.get("xmp") or b""
        xmp = flatten(packet if isinstance(packet, bytes | str) else b"")

    def maker(*names: str) -> float | None:
        keys = (f"{prefix}:{name}" for name in names for prefix in _MAKERS)
        return next((value for key in keys if (value := number(xmp.get(key))) is not None), None)

    remarks = []
    if not (camera := read_lens(exif, xmp, size, orientation)):
        camera = usual_lens(size, orientation)
        remarks.append("No focal length: a usual lens is assumed.")
    device = f"{_text(exif.get(Base.Make))} {_text(exif.get(Base.Model))}".strip()
    flying = any(key.startswith(("drone", "camera:yaw")) for key in xmp) or device.upper().startswith(("DJI", "AUTEL"))
    pointing = _attitude(xmp, gps, camera, device, flying)
    if pointing.tilt_error_deg >= ASSUMED_TILT_DEG:
        remarks.append("No camera tilt: straight down is assumed.")

    gps_error = DRONE_GPS_M if flying else HANDHELD_GPS_M
    stated = maker("gpsxyaccuracy") or number(gps.get(GPS.GPSHPositioningError))
    if maker("rtkflag") == 50:  # A fixed solution.
        gps_error = RTK_GPS_M
    elif stated and stated > 0:
        gps_error = (
            (max(stated, RTK_GPS_M[0]),) * 2
            if stated < 0.2
            else (max(gps_error[0], stated / 3), max(gps_error[1], stated))
        )

    altitude = maker("absolutealtitude")
    if (
        altitude is None
        and (altitude := number(gps.get(GPS.GPSAltitude)))
        and gps.get(GPS.GPSAltitudeRef) in (1, 3, b"\x01", b"\x03")  # Both mean below the reference.
    ):
        altitude = -abs(altitude)
    lon_lat = _position(
        _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
        _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
    )
    # XMP has more digits, but some firmware leaves its sign off. So EXIF, which names the hemisphere, comes first.
    lon_lat = lon_lat or _position(
        maker("gpslongitude", "gpslongtitude", "longitude"), maker("gpslatitude", "latitude")
    )
    lon_lat = lon_lat or _position(
        _xmp_degrees(xmp.get("exif:gpslongitude")), _xmp_degrees(xmp.get("exif:gpslatitude"))
    )
    if _text(gps.get(GPS.GPSStatus)) == "V" and not flying:  # "Void": the receiver had no fix.
        lon_lat = None

    named = f"{xmp.get('drone-dji:imagesource')} {xmp.get('camera:bandname')}".lower()
    small = max(size) <= 1280
    thermal = any(word in named for word in ("infrared", "thermal", "lwir")) or (
        small and (single_band or bool(re.search(r"^IRX?_|_(T|THRM|IR|R)$", path.stem.upper()) and flying))
    )
    return Tags(
        camera, device, _time(exif.get(Base.DateTimeOriginal)), lon_lat, gps_error, altitude,
        maker("relativealtitude"), maker("abovegroundaltitude"), pointing, thermal, tuple(remarks),
    )  # fmt: skip


def _attitude(xmp: dict[str, str], gps: dict[int, Any], camera: Camera, device: str, flying: bool) -> Attitude:
    airframe = number(xmp.get("drone-dji:flightyawdegree") or xmp.get("drone:flightyawdegree"))
    yaw, yaw_error = airframe, AIRFRAME_YAW_DEG
    if airframe is None:
        yaw, yaw_error = number(gps.get(GPS.GPSImgDirection)), PHONE_COMPASS_DEG
    for pattern in (*_GIMBALS, "camera:{}"):
        own_yaw, pitch, roll = (number(xmp.get(pattern.format(axis))) for axis in ("yaw", "pitch", "roll"))
        fixed = pattern == "camera:{}" and "XL715" not in device
        if not fixed and not (own_yaw or pitch or roll):
            continue  # Absent, or all zero, which is how a Mini 2 writes "unknown".
        if own_yaw is not None:
            yaw, yaw_error = own_yaw, COMPASS_DEG
        if pitch is not None:
            rotation = attitude(yaw or 0, pitch, roll or 0, zero_is_down=fixed)
            return Attitude(rotation, None if yaw is None else yaw_error, FIXED_TILT_DEG if fixed else GIMBAL_TILT_DEG)
    # A phone's compass gives the direction of the upright picture's top.
    rotation = attitude(yaw or 0, -90, 0) @ (np.eye(3) if flying else camera.upright_axes())
    return Attitude(rotation, None if yaw is None else yaw_error, ASSUMED_TILT_DEG if flying else HANDHELD_TILT_DEG)


def _text(value: Any) -> str:
    text = value.decode("ascii", "ignore") if isinstance(value, bytes) else str(value or "")
    return text.partition("\0")[0].strip()


def _time(value: Any) -> datetime | None:
    try:
        return datetime.strptime(_text(value), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None


def _degrees(parts: Any, hemisphere: Any) -> float | None:
    """Degrees, minutes and seconds. A minus sign and an S or W together still mean south or west."""
    values = [number(part) for part in (parts if isinstance(parts, tuple | list) else [parts])][:3]
    letter = _text(hemisphere).upper()[:1]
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


def _position(lon: float | None, lat: float | None) -> tuple[float, float] | None:
    # Receivers without a fix write zero for both.
    if lon is None or lat is None or abs(lon) > 180 or abs(lat) >= 89 or max(abs(lon), abs(lat)) < 1e-5:
        return None
    return lon, lat
