"""What planning a flight, making its mosaic and searching it by eye return."""

from dataclasses import dataclass, field

from . import Result


@dataclass(frozen=True, kw_only=True)
class FlightSettings:
    """The settings of a flight with the camera straight down, and its long side across the track.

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


@dataclass(frozen=True, kw_only=True)
class FlightPlanResult(FlightSettings, Result):
    """The `FlightSettings` at which the detector works with the camera, and the files that were written.

    Attributes:
        lines: The number of flight lines.
        photos: The number of photos.
        files: The KML file, or the mission for each battery, in flying order.
        minutes: Each mission's time from take-off to landing. Empty for a KML file.
        return_height_m: The height above the take-off point at which the drone flies home. None for a KML file.
    """

    lines: int
    photos: int
    files: list[str]
    minutes: list[float] = field(default_factory=list)
    return_height_m: float | None = None


@dataclass(frozen=True, kw_only=True)
class MosaicResult(Result):
    """What went into a mosaic.

    Attributes:
        resolution_cm: The ground in one of its pixels.
        area_m2: The ground that it shows.
        photos: The number of photos that it was made from.
        photos_read: How many of those had to be read. The others were kept from an earlier run.
        photos_missing: The number of photos that could not be read, and are left out.
        tiles: The number of squares that it is painted in.
        tiles_painted: How many of those had to be painted. The others have not changed since an earlier run.
    """

    resolution_cm: float
    area_m2: float
    photos: int
    photos_read: int
    photos_missing: int
    tiles: int
    tiles_painted: int


@dataclass(frozen=True, kw_only=True)
class Screen:
    """A part of one photo that fits on the screen at full resolution. Shapes are WKT.

    Attributes:
        flight: The photo's flight.
        source: The photo's name in that flight.
        digest: The digest of the photo's content.
        gsd_cm: The ground in one of the photo's pixels.
        left: The photo's column at the screen's left edge. It may lie outside the photo.
        top: The photo's row at the screen's top edge.
        east: With `north`, the part's middle on the map.
        area_m2: The part's area, without the margin by which screens overlap.
        lit: The part to look at, in the photo's pixels.
        pixels: The part that is then recorded as seen. It is a little smaller.
        ground: The same part on the map, as far as it lies in the photo's footprint. This counts as inspected.
        in_task: The same again, without what lies outside the task's boundary.
    """

    flight: str
    source: str
    digest: str
    gsd_cm: float
    left: int
    top: int
    east: float
    north: float
    area_m2: float
    lit: str
    pixels: str
    ground: str
    in_task: str


@dataclass(frozen=True, kw_only=True)
class EyeSearchResult(Result):
    """What to look at next.

    Attributes:
        screens: The next screens, in order. Empty when all that photos show has been inspected.
        left_m2: The ground that photos show and that is still to be looked at.
        unshown_m2: Once no screen is left, the ground of the task that no photo lets anyone inspect. Before, 0.
    """

    screens: list[Screen]
    left_m2: float
    unshown_m2: float
