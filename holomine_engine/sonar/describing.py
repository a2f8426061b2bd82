"""From a box and its outline to a sighting, with its sizes and its place on the map."""

import math
import zlib
from dataclasses import replace

import numpy as np

from ..detection.fusion import NORMAL_95
from ..survey.records import DRAWS, Fix, Sighting
from .measure import Outline, height_from_shadow
from .source import Placed, Source
from .swath import Swath
from .water_column import WaterEcho, water_crop
from .waterfall import Waterfall

CENTRE_M = 0.15  # The spread of a measured centre,
CENTRE_SHARE = 0.15  # and what each metre of length adds to it.
USUAL_LENGTH_M = 2.0  # Of an object that cannot be measured.
ECHO_HEIGHT = 0.7  # Of an object's height: where the middle of its echo lies.
IN_WATER = "in the water"  # The class of what is found in the water column.


def spread_m(source: Placed, position_error_m: float, x_px: float, y_px: float) -> float:
    """The standard deviation, east and north, of a pixel's place. `position_error_m` is a 95 % radius."""
    return math.hypot(position_error_m / NORMAL_95, source.doubt_m(x_px, y_px))


def described(sighting: Sighting, outline: Outline, source: Source, position_error_m: float) -> Sighting:
    """The sighting with its measurements and its fix. The outline is in the source's pixels."""
    centre = outline.centre.copy()
    sizes = _sizes(outline, source)
    swath = source.swath(centre[1])
    if source.pixel_m is not None and source.sample_m is not None and swath and swath.altitude_px:
        pixel_m = float(source.pixel_m[0])
        height_m = 0.0
        if outline.shadow is not None and "shadow_m" in sizes:
            start_m, end_m = sorted(_slant_px(swath, x) * pixel_m for x in outline.shadow[:, 0])
            shadow_m, height_m = shadow_and_height(
                swath.altitude_px * pixel_m, start_m, end_m, float(source.sample_m[0])
            )
            sizes |= {"shadow_m": shadow_m, "height_m": height_m * source.uprightness(centre[1])}
        # What stands proud of the seabed is nearer the sonar, and so is drawn nearer the track than it is.
        below_px = swath.altitude_px - ECHO_HEIGHT * height_m / pixel_m
        ground_px = math.sqrt(_slant_px(swath, centre[0]) ** 2 - below_px**2)
        sizes["range_m"] = ground_px * pixel_m
        centre[0] = swath.track_px + ground_px * swath.away(centre[0])[0]
    return _placed(sighting, sizes, centre, 0.0, source, position_error_m)


def shadow_and_height(altitude_m: float, start_m: float, end_m: float, sample_m: float) -> tuple[float, float]:
    """A shadow's length over the ground and its object's height, from the slant ranges of the shadow's ends.

    The shadow is taken as a whole number of samples.
    """
    end_m = max(end_m, altitude_m)
    height_m = height_from_shadow(altitude_m, end_m - min(in_samples(end_m - start_m, sample_m), end_m), end_m)
    return in_samples(math.sqrt(end_m**2 - altitude_m**2) * height_m / altitude_m, sample_m), height_m


def in_samples(length_m: float, sample_m: float) -> float:
    """A length as a whole number of samples, and at least one."""
    return max(1, round(length_m / sample_m)) * sample_m


def _slant_px(swath: Swath, x_px: float) -> float:
    altitude_px = swath.altitude_px or 0
    return max(altitude_px, math.hypot(x_px - swath.track_px, 0 if swath.slant else altitude_px))


def _sizes(outline: Outline, source: Source) -> dict[str, float]:
    """What can be measured without the altitude. Each length is as coarse as the samples are in its direction."""
    if source.pixel_m is None or source.sample_m is None:
        return {}

    finest_m = source.sample_m.min()

    def measured(ends: np.ndarray) -> float:
        extent = (ends[1] - ends[0]) * source.pixel_m
        length = float(np.hypot(*extent))
        sample_m = np.hypot(*extent * source.sample_m) / length if length else finest_m
        return in_samples(length, float(sample_m))

    sizes = {}
    if outline.rectangle is not None:
        sides = sorted(measured(outline.rectangle[at : at + 2]) for at in (0, 1))
        sizes = {"length_m": sides[1], "width_m": sides[0]}
    if outline.shadow is not None and (shadow_m := measured(outline.shadow)) >= 2 * source.sample_m[0]:
        sizes["shadow_m"] = shadow_m
    return sizes


def water_sighting(echo: WaterEcho, name: str, source: Waterfall, position_error_m: float) -> Sighting:
    """An echo gives a range and no angle, so the object lies anywhere from under the track to that far to its side."""
    line = source.line
    near_m, far_m = echo.range_m
    centre = np.array([source.size[0] / 2 + echo.side * far_m / 2 / line.step_m, np.mean(echo.along_m) / line.step_m])
    length_m = echo.along_m[1] - echo.along_m[0]
    altitude_m = float(line.at(centre[1], line.altitude_m))
    sighting = Sighting(
        name,
        float(centre[0]),
        float(centre[1]),
        far_m / line.step_m,
        length_m / line.step_m,
        IN_WATER,
        echo.score,
        water_crop(source.line, echo.along_m),
    )
    sizes = {"range_m": abs(echo.side) * far_m / 2, "above_m": in_samples(altitude_m - near_m, line.sample_m)}
    if source.pixel_m is not None:
        sizes["length_m"] = in_samples(length_m, max(line.ping_m, line.step_m))
    return _placed(sighting, sizes, centre, far_m / 2 / NORMAL_95 * math.sqrt(2), source, position_error_m)


def _placed(
    sighting: Sighting,
    sizes: dict[str, float],
    centre: np.ndarray,
    doubt_m: float,
    source: Source,
    position_error_m: float,
) -> Sighting:
    details: dict[str, float] = {name: round(float(value), 2) for name, value in sizes.items()}
    if (ping := source.ping(centre[1])) is not None:
        details["ping"] = ping % 2**31
    if not (isinstance(source, Placed) and source.epsg):
        return replace(sighting, details=details)
    # Lines are run minutes apart, so their errors are taken to be unrelated.
    size_m = sizes.get("length_m", USUAL_LENGTH_M)
    own_m = math.hypot(spread_m(source, position_error_m, *centre), doubt_m, CENTRE_M, CENTRE_SHARE * size_m)
    rng = np.random.default_rng([zlib.crc32(sighting.source.encode()), int(sighting.y_px)])
    fix = Fix(source.to_map(centre[None])[0], rng.normal(0, own_m, (DRAWS, 2)).astype(np.float32), own_m)
    return replace(sighting, fix=fix, details=details)
