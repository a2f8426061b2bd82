"""What a photo's EXIF and XMP say about how it was taken, and how far each tag can be trusted."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import GPS, IFD, Base

from ..files import images
from ..language import tr
from .camera import Camera, attitude
from .geotag import Geotag, read_geotag
from .lens import read_lens, usual_lens
from .xmp import exif_text, flatten, maker_number, number

# Standard deviations of the heading, by where it comes from,
COMPASS_DEG = 5.0
AIRFRAME_YAW_DEG = 12.0
PHONE_COMPASS_DEG = 18.0
# and of the tilt.
GIMBAL_TILT_DEG = 1.0
FIXED_TILT_DEG = 3.0
ASSUMED_TILT_DEG = 10.0
HANDHELD_TILT_DEG = 20.0

LARGEST_THERMAL_PX = 1280
# Yaw, pitch and roll of cameras for which straight down is a pitch of -90.
_GIMBALS = (
    "drone-dji:gimbal{}degree",
    "drone:gimbal{}degree",
    "drone-skydio:cameraorientationned/{}",
    "drone-parrot:camera{}degree",
)
_BAND_IN_NAME = re.compile(r"_MS_(G|R|RE|NIR)$|_(GRE|RED|REG|NIR)$")  # As DJI and Parrot name band files.


@dataclass(frozen=True)
class Attitude:
    """Which way the camera pointed. Errors are standard deviations."""

    rotation: np.ndarray  # From camera to true east, north and up.
    yaw_error_deg: float | None  # None: there is no heading, and the rotation's is arbitrary.
    tilt_error_deg: float


@dataclass(frozen=True)
class Altitudes:
    """Every height that the tags give, in metres."""

    absolute_m: float | None
    on_ellipsoid: bool  # `absolute_m` is above the ellipsoid, which lies up to 100 m from sea level.
    above_takeoff_m: float | None
    above_ground_m: float | None  # By the drone's own reckoning.
    range_m: float | None  # By a laser range finder, along the camera's axis.


@dataclass(frozen=True)
class Tags:
    """All that is known of a photo without decoding it."""

    camera: Camera
    device: str
    time: datetime | None
    geotag: Geotag | None
    altitudes: Altitudes
    attitude: Attitude
    thermal: bool
    band: str | None  # The name of its only band, in lower case, if it is not in colour.
    capture: str | None  # The id that the files of one exposure share.
    remarks: tuple[str, ...]

    @property
    def lon_lat(self) -> tuple[float, float] | None:
        """Its GPS position in WGS 84, if it has one."""
        return self.geotag.lon_lat if self.geotag else None


def read_tags(path: Path) -> Tags:
    """The photo's tags. Raises InputError if it is no readable image."""
    with images.opened(path) as image:
        size = images.upright_size(image)
        orientation = images.orientation(image)
        mode = image.mode
        main = image.getexif()
        exif = {**main, **main.get_ifd(IFD.Exif)}
        gps = main.get_ifd(IFD.GPSInfo)
        packet = image.info.get("xmp") or b""
        xmp = flatten(packet if isinstance(packet, bytes | str) else b"")

    remarks = []
    if not (camera := read_lens(exif, xmp, size, orientation)):
        camera = usual_lens(size, orientation)
        remarks.append(tr("No focal length: a usual lens is assumed."))
    device = f"{exif_text(exif.get(Base.Make))} {exif_text(exif.get(Base.Model))}".strip()
    flying = any(key.startswith(("drone", "camera:yaw")) for key in xmp) or device.upper().startswith(("DJI", "AUTEL"))
    pointing = _attitude(xmp, gps, camera, device, flying)
    if pointing.tilt_error_deg >= ASSUMED_TILT_DEG:
        remarks.append(tr("No camera tilt: straight down is assumed."))

    geotag = read_geotag(gps, xmp, flying)
    band = _named_band(path, xmp)
    looks_thermal = mode.startswith("I") or (flying and bool(re.search(r"^IRX?_|_(T|THRM|IR|R)$", path.stem.upper())))
    thermal = bool(re.search("infraredcamera|thermal|lwir", f"{xmp.get('drone-dji:imagesource')} {band}".lower()))
    return Tags(
        camera=camera,
        device=device,
        time=_time(exif.get(Base.DateTimeOriginal)),
        geotag=geotag,
        altitudes=_altitudes(gps, xmp, device, bool(geotag and geotag.from_base)),
        attitude=pointing,
        thermal=thermal or (looks_thermal and not band and max(size) <= LARGEST_THERMAL_PX),
        band=band or ("grey" if mode.startswith(("L", "I", "F")) else None),
        capture=xmp.get("drone-dji:captureuuid") or xmp.get("micasense:captureid") or xmp.get("camera:captureuuid"),
        remarks=tuple(remarks),
    )


def _named_band(path: Path, xmp: dict[str, str]) -> str | None:
    """A multispectral camera names each file's band. Its colour photo has three names, or none."""
    if name := (xmp.get("camera:bandname") or xmp.get("drone-dji:bandname") or "").lower():
        return None if "," in name or name == "rgb" else name
    match = _BAND_IN_NAME.search(path.stem.upper())
    return (match[1] or match[2]).lower() if match and path.suffix.lower().startswith(".tif") else None


def _altitudes(gps: dict[int, Any], xmp: dict[str, str], device: str, from_base: bool) -> Altitudes:
    reference = gps.get(GPS.GPSAltitudeRef)
    absolute_m = maker_number(xmp, "absolutealtitude")
    if absolute_m is None:
        absolute_m = number(gps.get(GPS.GPSAltitude))
        if absolute_m and reference in (1, 3, b"\x01", b"\x03"):  # Both mean below the reference.
            absolute_m = -abs(absolute_m)
    range_m = maker_number(xmp, "lrftargetdistance")
    is_ranged = range_m and range_m > 0 and xmp.get("drone-dji:lrfstatus", "normal").lower() == "normal"
    return Altitudes(
        absolute_m=absolute_m,
        on_ellipsoid=from_base or xmp.get("drone-dji:altitudetype") == "RtkAlt" or "AUTEL" in device.upper(),
        above_takeoff_m=maker_number(xmp, "relativealtitude"),
        above_ground_m=maker_number(xmp, "abovegroundaltitude"),
        range_m=range_m if is_ranged else None,
    )


def _attitude(xmp: dict[str, str], gps: dict[int, Any], camera: Camera, device: str, flying: bool) -> Attitude:
    airframe = number(xmp.get("drone-dji:flightyawdegree") or xmp.get("drone:flightyawdegree"))
    yaw = number(gps.get(GPS.GPSImgDirection)) if airframe is None else airframe
    yaw_error = PHONE_COMPASS_DEG if airframe is None else AIRFRAME_YAW_DEG
    for pattern in (*_GIMBALS, "camera:{}"):
        own_yaw, pitch, roll = (number(xmp.get(pattern.format(axis))) for axis in ("yaw", "pitch", "roll"))
        fixed = pattern == "camera:{}" and "XL715" not in device
        if not fixed and not (own_yaw or pitch or roll):
            continue  # Absent, or all zero, which is how a Mini 2 writes "unknown".
        if own_yaw is not None:
            yaw = own_yaw
            yaw_error = COMPASS_DEG
        if pitch is not None:
            rotation = attitude(yaw or 0, pitch, roll or 0, zero_is_down=fixed)
            return Attitude(rotation, None if yaw is None else yaw_error, FIXED_TILT_DEG if fixed else GIMBAL_TILT_DEG)
    # A phone's compass gives the direction of the upright picture's top.
    rotation = attitude(yaw or 0, -90, 0) @ (np.eye(3) if flying else camera.upright_axes())
    return Attitude(rotation, None if yaw is None else yaw_error, ASSUMED_TILT_DEG if flying else HANDHELD_TILT_DEG)


def _time(value: Any) -> datetime | None:
    try:
        return datetime.strptime(exif_text(value), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None
