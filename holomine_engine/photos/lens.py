"""Working out the lens from a photo's tags, which describe the full sensor even when the photo is resized or cut."""

from dataclasses import replace
from typing import Any

from PIL.ExifTags import Base

from .camera import Camera, focal_from_35mm
from .xmp import number, numbers

_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1, 5: 0.001}
_USUAL_35MM = 25  # Drones' and phones' main cameras lie between 20 and 28 mm.


def read_lens(exif: dict[int, Any], xmp: dict[str, str], size: tuple[int, int], orientation: int) -> Camera | None:
    """The best camera that the tags describe, or None if they give no focal length."""

    def positive(value: Any) -> float | None:
        return result if (result := number(value)) and result > 0 else None

    def maker(*names: str) -> float | None:
        keys = (f"{prefix}:{name}" for name in names for prefix in ("drone-dji", "drone-skydio", "drone"))
        return next((value for key in keys if (value := positive(xmp.get(key)))), None)

    zoom = max(positive(exif.get(Base.DigitalZoomRatio)) or 1, 1)
    stated = (positive(exif.get(Base.ExifImageWidth)) or size[0], positive(exif.get(Base.ExifImageHeight)) or size[1])
    centre_x = maker("calibratedopticalcenterx", "calibratedopticalcenter/x")
    centre_y = maker("calibratedopticalcentery", "calibratedopticalcenter/y")
    # Editors rewrite the EXIF size and leave the calibration, whose centre then gives the true size away.
    full = stated
    if centre_x and centre_y and abs(2 * centre_x / max(stated) - 1) > 0.05:
        full = (2 * centre_x, 2 * centre_y)
    scale = zoom * max(max(size) / max(full), min(size) / min(full))

    per_mm = (positive(exif.get(Base.FocalPlaneXResolution)) or 0) / _MM_PER_UNIT.get(
        exif.get(Base.FocalPlaneResolutionUnit, 2), 25.4
    )
    dewarp = numbers(xmp.get("drone-dji:dewarpdata", "").rpartition(";")[2], 9)
    camera = None
    if dewarp and min(dewarp[:2]) > 0 and number(xmp.get("drone-dji:dewarpflag")) in (0, None):
        across, down, x, y, *distortion = dewarp
        camera = Camera(size, across * scale, 0.005, down / across, (x * scale, y * scale), tuple(distortion))
    elif focal := maker("calibratedfocallength", "calibratedfocallength/x", "calibratedfocallengthx"):
        camera = Camera(size, focal * scale, 0.015, (maker("calibratedfocallength/y") or focal) / focal)
        if centre_x and centre_y:
            camera = replace(camera, offset_px=((centre_x - max(full) / 2) * scale, (centre_y - min(full) / 2) * scale))
            if abs(camera.offset_px[1]) > 0.05 * min(size):  # The stated size is that of a 16:9 cut.
                camera = replace(camera, offset_px=(camera.offset_px[0], 0))
    elif per_mm and (focal_mm := positive(xmp.get("camera:perspectivefocallength"))):
        x, y = numbers(xmp.get("camera:principalpoint"), 2) or (max(full) / 2 / per_mm, min(full) / 2 / per_mm)
        k1, k2, k3, p1, p2 = numbers(xmp.get("camera:perspectivedistortion"), 5) or [0.0] * 5
        offset = ((x * per_mm - max(full) / 2) * scale, (y * per_mm - min(full) / 2) * scale)
        camera = Camera(size, focal_mm * per_mm * scale, 0.01, 1, offset, (k1, k2, p1, p2, k3))
    elif per_mm and (focal_mm := positive(exif.get(Base.FocalLength))):
        camera = Camera(size, focal_mm * per_mm * scale, 0.02)

    if equivalent_mm := positive(exif.get(Base.FocalLengthIn35mmFilm)):
        # Phones fold digital zoom into this tag and drones do not. Folded in, it is too long for a main camera.
        folded = "apple" in str(exif.get(Base.Make)).lower() or (
            equivalent_mm > 29 and 19 <= equivalent_mm / zoom <= 29
        )
        focal_px = focal_from_35mm(equivalent_mm * (1 if folded else zoom), size)
        if not camera or abs(camera.focal_px / focal_px - 1) > 0.2:
            # This tag alone survives any resizing, so it overrules a calibration that is far from it.
            camera = Camera(size, focal_px, distortion=camera.distortion if camera else (0, 0, 0, 0, 0))
    return camera and replace(camera, orientation=orientation, focal_error=camera.focal_error if zoom == 1 else 0.15)


def usual_lens(size: tuple[int, int], orientation: int) -> Camera:
    return Camera(size, focal_from_35mm(_USUAL_35MM, size), 0.2, orientation=orientation)
