"""What planning a flight and making its mosaic return."""

from dataclasses import dataclass, field

from . import Result


@dataclass(frozen=True, kw_only=True)
class FlightPlanResult(Result):
    """The settings at which the detector works with the camera, and the files that were written.

    Attributes:
        height_m: The height to fly at, above the ground.
        limit_m: The height above which photos are too coarse.
        gsd_cm: The ground in one pixel.
        speed_m_s: The greatest speed.
        line_spacing_m: The distance between flight lines.
        photo_spacing_m: The distance between photos on a line.
        side_overlap: The share of a photo that the next line shows too.
        forward_overlap: The share of a photo that the next photo shows too.
        swath_m: The width of ground in one photo.
        lines: The number of flight lines.
        photos: The number of photos.
        files: The KML file, or the mission for each battery, in flying order.
        minutes: Each mission's time from take-off to landing. Empty for a KML file.
        return_height_m: The height above the take-off point at which the drone flies home. None for a KML file.
    """

    height_m: float
    limit_m: float
    gsd_cm: float
    speed_m_s: float
    line_spacing_m: float
    photo_spacing_m: float
    side_overlap: float
    forward_overlap: float
    swath_m: float
    lines: int
    photos: int
    files: list[str]
    minutes: list[float] = field(default_factory=list)
    return_height_m: float | None = None
