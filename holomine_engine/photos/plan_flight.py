"""The plan-flight job: flight lines as KML, or a DJI mission for each battery."""

import math
import re
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import shapely
from PIL import ExifTags

from .. import __version__
from ..detection.card import MIN_PX
from ..detection.sensor import Description
from ..errors import InputError
from ..files import images
from ..files.areas import read_area
from ..files.disk import write_whole
from ..geometry.geodesy import WGS84, convert, convert_shape
from ..geometry.shapes import polygons_of
from ..language import tr
from ..results.flights import FlightPlanResult
from ..survey.opening import reading
from ..survey.task import MIN_GAP_M2, imaged_ground
from ..work.progress import Progress
from .camera import Camera, focal_from_35mm
from .mission.ground import Ground, LevelGround, ModelledGround
from .mission.kml import lines_kml
from .mission.pattern import SPARE, FlightPattern, flight_lines, plan_for
from .mission.route import plan_route
from .mission.summary import doubts, lines_result, tenths, with_missions
from .mission.wpml import AIRCRAFT, write_missions
from .sensor import PHOTOS
from .tags import read_tags
from .target import Target

# A mission below this height is refused if nothing is known of the ground.
LOW_FLIGHT_M = 60.0
MAX_CELL_M = 40.0  # Of a terrain model for such a flight. The worldwide models of 30 m pass, and those of 90 m do not.
MAX_TAKEOFF_DISTANCE_M = 10_000
NEAR_TAKEOFF_M = 300
GPS_SHIFT_M = 3.0
USUAL_AIRCRAFT = "M3E"


def plan_flight(
    *,
    area: Path,
    photo: Path | None,
    camera: str | None,
    gaps_of: Path | None,
    dem: Path | None,
    takeoff: str | None,
    relief: float | None,
    drone: str | None,
    battery: float,
    return_height: float,
    views: int,
    shutter: float,
    interval: float,
    model: Path | None,
    classes: str | None,
    out: Path,
    progress: Progress,
) -> FlightPlanResult:
    """Work out the pattern for the camera and the detector, lay it over the area, and write it."""
    lens = _camera(photo, camera)
    detector = PHOTOS.described(model)
    target, pattern = _pattern_for(detector, classes, lens, views, shutter, interval)
    polygons = read_area(area)
    if out.resolve() == area.resolve():
        raise InputError(tr("The flight lines would replace the area's file. Choose another name."))
    task = polygons.in_crs(polygons.epsg)
    wanted = _not_imaged(task, polygons.epsg, gaps_of) if gaps_of else task
    low_ground = task.buffer(pattern.reach_m)
    shapely.prepare(low_ground)
    lines = flight_lines(wanted, low_ground, pattern)
    if not lines:
        raise InputError(tr("The polygons in {polygons} have no area.", polygons=polygons.name))
    result = lines_result(pattern, lines, target, shutter, wanted.area, out)

    if out.suffix.lower() == ".kml":
        settings = {"views": views, "shutter": shutter, "interval": interval}
        facts = {"format": 1, "version": __version__, "model_hash": detector.sha256, **settings}
        figures = {name: result.figures[name] for name in (*asdict(pattern), "lines", "photos")}
        write_whole(out, lines_kml(lines, polygons.epsg, tenths(pattern.height_m), result.summary, facts | figures))
        return result

    home = _takeoff_point(takeoff, task, polygons.epsg) if takeoff else None
    ground = _ground(dem, relief, home, polygons.epsg, pattern.height_m)
    progress.update(0.3, tr("Following the ground"))
    route = plan_route(lines, low_ground, pattern, ground, home, 60 * battery, return_height)
    taken_with = _model_of(photo) if photo else None
    aircraft = drone or (taken_with if taken_with in AIRCRAFT else None) or USUAL_AIRCRAFT
    paths = write_missions(out, route.missions, polygons.epsg, AIRCRAFT[aircraft], pattern.photo_spacing_m)
    place = tr("beside the area, at the level of its ground")
    if takeoff:
        place = tr(
            "at {takeoff} ({home:,.0f} m from the area), and nowhere else",
            takeoff=takeoff.strip(),
            home=task.distance(shapely.Point(home)),
        )
    result = with_missions(result, route, paths, aircraft, shutter, place)
    return replace(result, warnings=doubts(ground, pattern, taken_with, aircraft) + result.warnings)


def _camera(photo: Path | None, text: str | None) -> Camera:
    if bool(photo) == bool(text):
        raise InputError(tr("Give either a photo from the camera, or its width, height and focal length."))
    if photo:
        camera = read_tags(photo).camera
        if camera.focal_error > 0.1:
            raise InputError(
                tr(
                    "{photo} has no focal length, or was taken with digital zoom. Give an unedited, unzoomed photo.",
                    photo=photo.name,
                )
            )
        return camera
    match = re.fullmatch(r"\s*(\d+)[\s,;x*\u00d7]+(\d+)[\s,;]+(\d+(?:[.,]\d+)?)\s*(?:mm)?\s*", text or "")
    width, height, focal_mm = (float(value.replace(",", ".")) for value in match.groups()) if match else (0, 0, 0)
    if min(width, height) < 100 or not 12 <= focal_mm <= 1000:
        raise InputError(
            tr(
                "The camera must be pixels across, pixels down and the 35 mm equivalent focal length, such as '5280, "
                "3956, 24', not '{text}'.",
                text=text,
            )
        )
    size = (int(width), int(height))
    return Camera(size, focal_from_35mm(focal_mm, size))


def _pattern_for(
    detector: Description, classes: str | None, camera: Camera, views: int, shutter: float, interval_s: float
) -> tuple[Target, FlightPattern]:
    card = detector.card
    if not (card and card.sizes and card.object_px):
        raise InputError(
            tr(
                "{detector} does not record its object's size. Train it with the object's length, or use the shipped "
                "model.",
                detector=detector.name,
            )
        )
    target = Target.of(card, classes)
    # A class with a higher limit than the usual gets as much to spare.
    object_px = card.object_px * target.min_px / MIN_PX
    return target, plan_for(camera, target, object_px, views, shutter, interval_s)


def _not_imaged(task: shapely.MultiPolygon, epsg: int, survey: Path) -> shapely.MultiPolygon:
    """The parts of the task that the survey has not imaged, widened by as much as two flights' GPS can differ."""
    with reading(survey) as file:
        imaged = convert_shape(imaged_ground(file), file.epsg, epsg)
    gaps = [gap for gap in polygons_of(task - shapely.make_valid(imaged)).geoms if gap.area > MIN_GAP_M2]
    if not gaps:
        raise InputError(tr("{survey} has imaged all of the area, so there is no gap to fly.", survey=survey.name))
    return polygons_of(shapely.MultiPolygon(gaps).buffer(GPS_SHIFT_M, quad_segs=2) & task)


def _takeoff_point(text: str, task: shapely.Geometry, epsg: int) -> np.ndarray:
    """East and north of a point that was typed as longitude and latitude."""
    match = re.fullmatch(r"\s*([-+]?\d+(?:[.,]\d+)?)(?:\s*[,;]\s*|\s+)([-+]?\d+(?:[.,]\d+)?)\s*", text)
    if not match:
        raise InputError(
            tr(
                "The take-off point must be longitude and latitude, such as '36.230112, 49.990321', not '{text}'.",
                text=text,
            )
        )
    typed = [float(value.replace(",", ".")) for value in match.groups()]
    point, swapped = convert([typed, typed[::-1]], WGS84, epsg)
    distance_m, swapped_m = (
        task.distance(shapely.Point(each)) if np.isfinite(each).all() else math.inf for each in (point, swapped)
    )
    if distance_m > MAX_TAKEOFF_DISTANCE_M:
        raise InputError(
            tr(
                "The take-off point is more than {max_takeoff_distance_km} km from the area. Give its longitude "
                "first, and then its latitude.",
                max_takeoff_distance_km=MAX_TAKEOFF_DISTANCE_M // 1000,
            )
        )
    # Where longitude and latitude are nearly equal, as in the north of Syria, a swap moves the point only a little.
    if distance_m > max(NEAR_TAKEOFF_M, 2 * swapped_m):
        raise InputError(
            tr(
                "The take-off point is {distance_m:,.0f} m from the area, but {swapped_m:,.0f} m with its numbers "
                "swapped. Give its longitude first, and then its latitude.",
                distance_m=distance_m,
                swapped_m=swapped_m,
            )
        )
    if distance_m == 0:
        raise InputError(
            tr("The take-off point is inside the area. The drone lands there too: choose ground outside it.")
        )
    return point


def _ground(dem: Path | None, relief_m: float | None, takeoff: np.ndarray | None, epsg: int, height_m: float) -> Ground:
    """What is known of the ground. A drone that comes down in a minefield is lost, so too little is refused."""
    if dem:
        if takeoff is None:
            raise InputError(tr("Give the take-off point. The drone measures its height above the terrain from there."))
        ground = ModelledGround(dem, epsg, takeoff)
        if ground.cell_m > MAX_CELL_M and height_m < LOW_FLIGHT_M:
            raise InputError(
                tr(
                    "The cells of {dem} are {cell_m:,.0f} m wide, and can hide ground that a drone at {height_m:.0f} "
                    "m would hit. Give a terrain model with cells of at most {max_cell_m:g} m.",
                    dem=dem.name,
                    cell_m=ground.cell_m,
                    height_m=height_m,
                    max_cell_m=MAX_CELL_M,
                )
            )
        return ground
    # Over higher ground than this, the photos lose their spare overlap.
    level_m = tenths(height_m * (1 - 1 / SPARE))
    if relief_m is None and height_m < LOW_FLIGHT_M:
        raise InputError(
            tr(
                "The drone would fly only {height_m:.0f} m above its take-off point, and could hit rising ground. "
                "Give a terrain model and the take-off point. Or, if all the ground is within {level_m:g} m of the "
                "take-off point's level, give that difference as the relief.",
                height_m=height_m,
                level_m=level_m,
            )
        )
    if relief_m is not None and relief_m > level_m:
        raise InputError(
            tr(
                "At {height_m:.0f} m the drone can fly level over {level_m:g} m of relief, but not over {relief_m:g} "
                "m. Give a terrain model and the take-off point.",
                height_m=height_m,
                level_m=level_m,
                relief_m=relief_m,
            )
        )
    return LevelGround(level_m if relief_m is None else relief_m)


def _model_of(photo: Path) -> str:
    with images.opened(photo) as image:
        return str(image.getexif().get(ExifTags.Base.Model, "")).strip("\0 ")
