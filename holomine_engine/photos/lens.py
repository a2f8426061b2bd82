"""Working out the lens from a photo's tags, which describe the full sensor even when the photo is resized or cut."""

from dataclasses import replace
from typing import Any

from PIL.ExifTags import Base

from .camera import Camera, focal_from_35mm
from .xmp import number, numbers

_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1, 5: 0.001}
_USUAL_35MM = 25
_MAIN_35MM = (19, 29)  # Drones' and phones' main cameras lie between these.
_LONGEST_MAIN_MM = 14  # Their true focal length is below this.
_TELEPHOTO_35MM = (70, 161, 162, 166, 168)  # Of the second and third cameras on drones.


def read_lens(exif: dict[int, Any], xmp: dict[str, str], size: tuple[int, int], orientation: int) -> Camera | None:
    """The best camera that the tags describe, or None if they give no focal length. `size` is the upright picture's."""
    zoom = max(_positive(exif.get(Base.DigitalZoomRatio)) or 1, 1)
    camera = _calibrated(exif, xmp, size, zoom)
    if equivalent_mm := _positive(exif.get(Base.FocalLengthIn35mmFilm)):
        focal_px = focal_from_35mm(equivalent_mm * (1 if _includes_zoom(exif, equivalent_mm, zoom) else zoom), size)
        if not camera:
            camera = Camera(size, focal_px)
        elif abs(camera.focal_px / focal_px - 1) > 0.2:
            # This tag alone survives any resizing, so it overrules a calibration that is far from it.
            camera = Camera(size, focal_px, distortion=camera.distortion)
    return camera and replace(camera, orientation=orientation, focal_error=camera.focal_error if zoom == 1 else 0.15)


def usual_lens(size: tuple[int, int], orientation: int) -> Camera:
    """A guess, for a photo whose tags give no focal length."""
    return Camera(size, focal_from_35mm(_USUAL_35MM, size), 0.2, orientation=orientation)


def _positive(value: Any) -> float | None:
    return result if (result := number(value)) and result > 0 else None


def _from_maker(xmp: dict[str, str], *names: str) -> float | None:
    keys = (f"{prefix}:{name}" for name in names for prefix in ("drone-dji", "drone-skydio", "drone"))
    return next((value for key in keys if (value := _positive(xmp.get(key)))), None)


def _includes_zoom(exif: dict[int, Any], equivalent_mm: float, zoom: float) -> bool:
    """Phones multiply the 35 mm equivalent by the digital zoom, and most drones do not. The lens shows which."""
    if "apple" in str(exif.get(Base.Make)).lower():
        return True
    if equivalent_mm in _TELEPHOTO_35MM:
        return False
    unzoomed_mm = equivalent_mm / zoom
    if any(abs(unzoomed_mm - lens_mm) < 1 for lens_mm in _TELEPHOTO_35MM):
        return True
    is_main_camera = (_positive(exif.get(Base.FocalLength)) or 0) < _LONGEST_MAIN_MM
    return is_main_camera and _MAIN_35MM[0] <= unzoomed_mm <= _MAIN_35MM[1] < equivalent_mm


def _calibrated(exif: dict[int, Any], xmp: dict[str, str], size: tuple[int, int], zoom: float) -> Camera | None:
    """The camera from its maker's calibration or its sensor's pixel pitch, scaled to this picture."""
    full = (
        _positive(exif.get(Base.ExifImageWidth)) or size[0],
        _positive(exif.get(Base.ExifImageHeight)) or size[1],
    )
    centre_x = _from_maker(xmp, "calibratedopticalcenterx", "calibratedopticalcenter/x")
    centre_y = _from_maker(xmp, "calibratedopticalcentery", "calibratedopticalcenter/y")
    # Editors rewrite the EXIF size and leave the calibration, whose centre then gives the true size away.
    if centre_x and centre_y and abs(2 * centre_x / max(full) - 1) > 0.05:
        full = (2 * centre_x, 2 * centre_y)
    scale = zoom * max(max(size) / max(full), min(size) / min(full))

    def offset_of(x_px: float, y_px: float) -> tuple[float, float]:
        return (x_px - max(full) / 2) * scale, (y_px - min(full) / 2) * scale

    dewarp = numbers(xmp.get("drone-dji:dewarpdata", "").rpartition(";")[2], 9)
    if dewarp and min(dewarp[:2]) > 0 and number(xmp.get("drone-dji:dewarpflag")) in (0, None):
        across, down, x, y, *distortion = dewarp
        return Camera(size, across * scale, 0.005, down / across, (x * scale, y * scale), tuple(distortion))
    if focal := _from_maker(xmp, "calibratedfocallength", "calibratedfocallength/x", "calibratedfocallengthx"):
        x, y = offset_of(centre_x, centre_y) if centre_x and centre_y else (0, 0)
        if abs(y) > 0.05 * min(size):  # The stated size is that of a 16:9 cut.
            y = 0
        return Camera(
            size, focal * scale, 0.015, (_from_maker(xmp, "calibratedfocallength/y") or focal) / focal, (x, y)
        )

    unit_mm = _MM_PER_UNIT.get(exif.get(Base.FocalPlaneResolutionUnit, 2), 25.4)
    per_mm = (_positive(exif.get(Base.FocalPlaneXResolution)) or 0) / unit_mm
    if per_mm and (focal_mm := _positive(xmp.get("camera:perspectivefocallength"))):
        centre_mm = numbers(xmp.get("camera:principalpoint"), 2)
        offset = offset_of(centre_mm[0] * per_mm, centre_mm[1] * per_mm) if centre_mm else (0, 0)
        k1, k2, k3, p1, p2 = numbers(xmp.get("camera:perspectivedistortion"), 5) or [0.0] * 5
        return Camera(size, focal_mm * per_mm * scale, 0.01, 1, offset, (k1, k2, p1, p2, k3))
    if per_mm and (focal_mm := _positive(exif.get(Base.FocalLength))):
        return Camera(size, focal_mm * per_mm * scale, 0.02)
    return None
