"""The plan-flight job: how high and fast a camera can be flown for the detector to work, and along which lines."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring  # nosec B405 # It only writes.

import numpy as np
import shapely
from shapely import affinity

from .. import __version__
from ..errors import InputError
from ..files.areas import read_area
from ..files.disk import write_whole
from ..geometry.geodesy import WGS84, convert
from ..results import LooseResult, Result
from ..work.progress import Progress
from .camera import Camera, focal_from_35mm
from .sensor import PHOTOS
from .tags import read_tags
from .target import Target

# Recall still rises above the size at which a photo stops being too coarse: see the model's card.
PLANNED_SIZE = 1.25  # Times the model's `object_px`.
MAX_BLUR = 1 / 24  # Of the object's length, while the shutter is open.
# Each photo reaches this much farther than the next one needs it to, for wind, GPS and uneven ground.
SPARE = 1.2
CEILING_M, TOP_SPEED_M_S = 120.0, 15.0
MAX_LINES = 20_000


@dataclass(frozen=True)
class Plan:
    height_m: float
    limit_m: float  # Above this, photos are reported as too coarse.
    gsd_cm: float
    speed_m_s: float
    line_spacing_m: float
    photo_spacing_m: float
    side_overlap: float
    forward_overlap: float
    swath_m: float


def plan_for(camera: Camera, target: Target, object_px: float, views: int, shutter: float, interval_s: float) -> Plan:
    """The camera looks straight down, with its long side across the track."""
    height_m = min(CEILING_M, camera.focal_px * target.length_m / (PLANNED_SIZE * object_px))
    pixel_m = height_m / camera.focal_px
    across_m, along_m = max(camera.size) * pixel_m, min(camera.size) * pixel_m
    sideways = 2 if views >= 4 else 1
    # With one view sideways, lines still need enough in common to be aligned with each other.
    line_m = across_m / (SPARE * max(sideways, 1.4))
    photo_m = along_m / (SPARE * math.ceil(views / sideways))
    speed = min(TOP_SPEED_M_S, MAX_BLUR * target.length_m * shutter, photo_m / interval_s)
    limit_m = camera.focal_px * target.coarsest_m
    return Plan(
        height_m, limit_m, 100 * pixel_m, speed, line_m, photo_m, 1 - line_m / across_m, 1 - photo_m / along_m, across_m
    )


def flight_lines(area: shapely.MultiPolygon, plan: Plan) -> list[np.ndarray]:
    """Back-and-forth lines along each polygon's long side, running far enough out to cover its edge as often as
    its middle.
    """
    lines: list[np.ndarray] = []
    along_m = plan.photo_spacing_m / (1 - plan.forward_overlap)
    for polygon in area.geoms:
        sides = np.diff(shapely.get_coordinates(polygon.minimum_rotated_rectangle)[:3], axis=0)
        angle = math.degrees(math.atan2(*sides[np.hypot(*sides.T).argmax()][::-1]))
        origin = polygon.centroid
        level = affinity.rotate(polygon, -angle, origin)
        west, south, east, north = level.bounds
        beyond = max(0, plan.swath_m / SPARE / 2 - plan.line_spacing_m / 2)
        count = math.ceil((north - south + 2 * beyond) / plan.line_spacing_m)
        if len(lines) + count > MAX_LINES:
            raise InputError(f"The area needs more than {MAX_LINES:,} flight lines. Plan it in parts.")
        for number in range(count):
            y = (south + north) / 2 + (number - (count - 1) / 2) * plan.line_spacing_m
            strip = level.intersection(shapely.box(west, y - plan.swath_m / 2, east, y + plan.swath_m / 2))
            if not strip.is_empty:
                ends = [(strip.bounds[0] - along_m / 2, y), (strip.bounds[2] + along_m / 2, y)]
                line = shapely.LineString(ends[:: -1 if number % 2 else 1])
                lines.append(shapely.get_coordinates(affinity.rotate(line, angle, origin)))
    return lines


def _camera(photo: Path | None, text: str | None) -> Camera:
    if bool(photo) == bool(text):
        raise InputError("Give either a photo from the camera, or its width, height and focal length.")
    if photo:
        camera = read_tags(photo).camera
        if camera.focal_error > 0.1:
            raise InputError(
                f"{photo.name} has no focal length, or was taken with digital zoom. Give an unedited, unzoomed photo."
            )
        return camera
    match = re.fullmatch(r"\s*(\d+)[\s,;x*\u00d7]+(\d+)[\s,;]+(\d+(?:[.,]\d+)?)\s*(?:mm)?\s*", text or "")
    width, height, focal_mm = (float(value.replace(",", ".")) for value in match.groups()) if match else (0, 0, 0)
    if min(width, height) < 100 or not 12 <= focal_mm <= 1000:
        raise InputError(
            "The camera must be pixels across, pixels down and the 35 mm equivalent focal length, such as '5280, "
            f"3956, 24', not '{text}'."
        )
    size = (int(width), int(height))
    return Camera(size, focal_from_35mm(focal_mm, size))


def _kml(lines: list[np.ndarray], epsg: int, height_m: float, summary: list[str], facts: dict[str, Any]) -> bytes:
    def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
        child = SubElement(parent, tag, attributes)
        child.text = text
        return child

    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = add(root, "Document")
    add(document, "name", "HoloMine flight lines")
    add(document, "description", "\n".join(summary))
    data = add(document, "ExtendedData")
    for name, value in facts.items():
        add(add(data, "Data", name=name), "value", str(value))
    for number, line in enumerate(lines, 1):
        mark = add(document, "Placemark")
        add(mark, "name", f"Flight line {number}")
        path = add(mark, "LineString")
        add(path, "altitudeMode", "relativeToGround")
        add(
            path,
            "coordinates",
            " ".join(f"{lon:.8f},{lat:.8f},{height_m:.1f}" for lon, lat in convert(line, epsg, WGS84)),
        )
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def plan_flight(
    *,
    area: Path,
    photo: Path | None,
    camera: str | None,
    views: int,
    shutter: float,
    interval: float,
    model: Path | None,
    out: Path,
    progress: Progress,
) -> Result:
    lens, detector, polygons = _camera(photo, camera), PHOTOS.detector(model), read_area(area)
    if out.resolve() == area.resolve():
        raise InputError("The flight lines would replace the area's file. Choose another name.")
    card, target = detector.card, Target.of(detector.card)
    if not card.object_m or not card.object_px:
        raise InputError(
            f"{detector.name} does not record its object's size. Train it with the object's length, "
            "or use the shipped model."
        )
    plan = plan_for(lens, target, card.object_px, views, shutter, interval)
    shape = polygons.in_crs(polygons.epsg)
    lines = flight_lines(shape, plan)
    if not lines:
        raise InputError(f"The polygons in {polygons.name} have no area.")
    lengths = [float(np.hypot(*(line[1] - line[0]))) for line in lines]
    route_m = shapely.LineString(np.vstack(lines)).length
    photos = sum(math.ceil(length / plan.photo_spacing_m) + 1 for length in lengths)
    summary = [
        f"Fly at most {math.floor(10 * plan.height_m) / 10} m above the ground ({plan.gsd_cm:.2f} cm a pixel), "
        f"at up to {math.floor(10 * plan.speed_m_s) / 10} m/s, "
        f"with the camera straight down and its shutter at 1/{shutter:g} s.",
        f"Above {plan.limit_m:.1f} m the photos are too coarse for a {target.name}. Follow the terrain, "
        "and check for trees and wires.",
        f"Overlap {plan.forward_overlap:.0%} forward and {plan.side_overlap:.0%} sideways: "
        f"a photo every {plan.photo_spacing_m:.1f} m, on lines {plan.line_spacing_m:.1f} m apart.",
        f"{shape.area / 10_000:.2f} ha: {len(lines)} lines, {route_m / 1000:.1f} km, {photos:,} photos, "
        f"about {route_m / plan.speed_m_s / 60:.0f} minutes.",
    ]
    figures = {name: round(value, 3) for name, value in vars(plan).items()} | {"lines": len(lines), "photos": photos}
    facts = {
        "format": 1,
        "version": __version__,
        "model_hash": detector.sha256,
        "views": views,
        "shutter": shutter,
        "interval": interval,
    }
    write_whole(out, _kml(lines, polygons.epsg, math.floor(10 * plan.height_m) / 10, summary, facts | figures))
    return LooseResult(summary, figures=figures)
