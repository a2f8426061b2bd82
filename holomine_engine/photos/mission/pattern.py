"""How high and fast a camera can be flown for the detector to work, and along which lines."""

import math

import numpy as np
import shapely
from shapely import affinity

from ...errors import InputError
from ...geometry.shapes import polygons_of
from ...language import tr
from ...results.flights import FlightSettings
from ..camera import Camera
from ..target import Target

# Recall still rises above the size at which a photo stops being too coarse: see the model's card.
PLANNED_SIZE = 1.25  # Times the model's `object_px`.
MAX_BLUR = 1 / 24  # Of the object's length, while the shutter is open.
# Each photo reaches this much farther than the next one needs it to, for wind, GPS and uneven ground.
SPARE = 1.2
# With one view sideways, lines still need this many swaths' worth of overlap to be aligned with each other.
MIN_SIDE_VIEWS = 1.4
CEILING_M = 120.0
TOP_SPEED_M_S = 15.0
MAX_LINES = 20_000
# A line is broken where it would cross this many swaths of ground that need no photo.
SKIPPED_SWATHS = 2
# Imaged ground loses its position error at its edge, about 3.5 m with plain GPS. Photos reach this far beyond the area.
EDGE_M = 4.5
REACH_SWATHS = 0.75  # Just more than half of any photo's diagonal, which the area's edge needs.


class FlightPattern(FlightSettings):
    """The settings, and what follows from them for the lines."""

    @property
    def photo_length_m(self) -> float:
        """The ground that one photo shows along the track."""
        return self.photo_spacing_m / (1 - self.forward_overlap)

    @property
    def widening_m(self) -> float:
        """How much the area must grow for small photos to show EDGE_M beyond it."""
        across_m = (self.swath_m + self.swath_m / SPARE) / 2 - self.line_spacing_m
        return max(0.0, EDGE_M - min(across_m, self.photo_length_m - self.photo_spacing_m))

    @property
    def reach_m(self) -> float:
        """How far outside the task the drone may fly low."""
        return REACH_SWATHS * self.swath_m + self.widening_m

    def photos_on(self, lines: list[np.ndarray]) -> int:
        """How many photos are taken on lines of shape (2, 2)."""
        return sum(math.ceil(math.dist(*line) / self.photo_spacing_m) + 1 for line in lines)


def plan_for(
    camera: Camera, target: Target, object_px: float, views: int, shutter: float, interval_s: float
) -> FlightPattern:
    """The highest and fastest flight that shows each spot in `views` photos. `shutter` is 1000 for 1/1000 s."""
    height_m = min(CEILING_M, camera.focal_px * target.length_m / (PLANNED_SIZE * object_px))
    pixel_m = height_m / camera.focal_px
    across_m = max(camera.size) * pixel_m
    along_m = min(camera.size) * pixel_m
    side_views = 2 if views >= 4 else 1
    line_spacing_m = across_m / (SPARE * max(side_views, MIN_SIDE_VIEWS))
    photo_spacing_m = along_m / (SPARE * math.ceil(views / side_views))
    return FlightPattern(
        height_m=height_m,
        limit_m=camera.focal_px * target.coarsest_m,
        gsd_cm=100 * pixel_m,
        speed_m_s=min(TOP_SPEED_M_S, MAX_BLUR * target.length_m * shutter, photo_spacing_m / interval_s),
        line_spacing_m=line_spacing_m,
        photo_spacing_m=photo_spacing_m,
        side_overlap=1 - line_spacing_m / across_m,
        forward_overlap=1 - photo_spacing_m / along_m,
        swath_m=across_m,
    )


def flight_lines(area: shapely.MultiPolygon, low_ground: shapely.Geometry, pattern: FlightPattern) -> list[np.ndarray]:
    """Lines in flying order, each its start and end in metres, of shape (2, 2).

    They run far enough out to cover the area's edge as often as its middle. Polygons that lie close share their lines.
    No line leaves `low_ground`: what was cut out of a task may be a wood or a mast.
    """
    if pattern.widening_m:
        area = polygons_of(area.buffer(pattern.widening_m))
    lines: list[np.ndarray] = []
    polygons = shapely.STRtree(area.geoms)
    for neighbourhood in shapely.get_parts(area.buffer(pattern.swath_m / 2, quad_segs=2)):
        block = shapely.MultiPolygon(list(polygons.geometries[polygons.query(neighbourhood, "intersects")]))
        lines += _lines_over(block, low_ground, pattern, MAX_LINES - len(lines))
    return _nearest_first(lines)


def _lines_over(
    block: shapely.MultiPolygon, low_ground: shapely.Geometry, pattern: FlightPattern, most: int
) -> list[np.ndarray]:
    """Parallel lines along the block's long side."""
    sides = np.diff(shapely.get_coordinates(block.minimum_rotated_rectangle)[:3], axis=0)
    long_side = sides[np.hypot(*sides.T).argmax()]
    angle_deg = math.degrees(math.atan2(long_side[1], long_side[0]))
    origin = block.centroid
    level = affinity.rotate(block, -angle_deg, origin)
    west, south, east, north = level.bounds
    beyond_m = max(0, pattern.swath_m / SPARE / 2 - pattern.line_spacing_m / 2)
    count = math.ceil((north - south + 2 * beyond_m) / pattern.line_spacing_m)
    lines: list[np.ndarray] = []
    for number in range(count):
        if max(count, len(lines)) > most:
            raise InputError(
                tr("The area needs more than {max_lines:,} flight lines. Plan it in parts.", max_lines=MAX_LINES)
            )
        y = (south + north) / 2 + (number - (count - 1) / 2) * pattern.line_spacing_m
        strip = level.intersection(shapely.box(west, y - pattern.swath_m / 2, east, y + pattern.swath_m / 2))
        stretches = [shapely.LineString([(start, y), (end, y)]) for start, end in _stretches(strip, pattern)]
        placed = [shapely.get_coordinates(affinity.rotate(stretch, angle_deg, origin)) for stretch in stretches]
        lines += _joined(placed, low_ground, SKIPPED_SWATHS * pattern.swath_m)
    return lines


def _stretches(strip: shapely.Geometry, pattern: FlightPattern) -> list[list[float]]:
    """From which x to which x photos must be taken, to show a strip of ground that runs along x."""
    run_in_m = pattern.photo_length_m / 2
    stretches: list[list[float]] = []
    for west, _, east, _ in sorted(part.bounds for part in shapely.get_parts(strip) if not part.is_empty):
        if stretches and west - run_in_m <= stretches[-1][1]:
            stretches[-1][1] = max(stretches[-1][1], east + run_in_m)
        else:
            stretches.append([west - run_in_m, east + run_in_m])
    return stretches


def _joined(stretches: list[np.ndarray], low_ground: shapely.Geometry, longest_m: float) -> list[np.ndarray]:
    """The stretches of one line, in order, with the short breaks closed that the drone may fly low over."""
    lines = stretches[:1]
    for start, end in stretches[1:]:
        between = shapely.LineString([lines[-1][1], start])
        if between.length < longest_m and low_ground.covers(between):
            lines[-1] = np.array([lines[-1][0], end])
        else:
            lines.append(np.array([start, end]))
    return lines


def _nearest_first(lines: list[np.ndarray]) -> list[np.ndarray]:
    """From the end of each line to the nearest end of one that is not yet flown."""
    ends = np.array(lines).reshape(-1, 2) @ (1, 1j)
    ordered = []
    entry = 0
    for _ in lines:
        number, backwards = divmod(entry, 2)
        ordered.append(lines[number][::-1] if backwards else lines[number])
        here = ends[entry ^ 1]
        ends[2 * number : 2 * number + 2] = np.inf
        entry = int(abs(ends - here).argmin())
    return ordered
