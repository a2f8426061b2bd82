"""Keeping the ground that people inspected by eye with its photos, as flights are run again, renamed and merged."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from ..geometry.shapes import polygons_of
from .editor import SurveyEditor
from .pixel_map import PixelMap
from .records import Coverage, Inspection, Status
from .rows import polygon_blob

# Of any other photo, it is in doubt which ground it shows, or whether it shows the ground at all.
INSPECTABLE = (Status.IMAGED, Status.TOO_COARSE, Status.NOT_SEARCHED)
# For a photo that is too coarse or not searched: the part that would be its footprint otherwise, as WKT in its pixels.
OPEN_PART = "open_px"


def with_open_ground(image: Coverage, ground: shapely.Geometry) -> Coverage:
    """The row of a photo that is not imaged, with a note of the ground in it that a person can inspect."""
    if image.anchors is None or not PixelMap.possible(image.anchors):
        return image
    pixels = PixelMap(image.anchors).shape_in_pixels(ground).simplify(1)
    return replace(image, details=image.details | {OPEN_PART: shapely.to_wkt(pixels, 1)})


def is_inspectable(image: Coverage) -> bool:
    """Whether the photo shows open ground at a verified scale."""
    return image.status is Status.IMAGED or (image.status in INSPECTABLE and bool(image.details.get(OPEN_PART)))


def inspectable_ground(image: Coverage, pixel_map: PixelMap) -> shapely.Geometry:
    """The ground of a photo that can count as inspected: open, verified, and not at the flight's uncertain edge."""
    if not is_inspectable(image):
        return shapely.MultiPolygon()
    if image.status is Status.IMAGED:
        return shapely.make_valid(image.footprint or shapely.MultiPolygon())
    pixels = shapely.from_wkt(image.details[OPEN_PART], on_invalid="ignore")
    return pixel_map.shape_on_ground(pixels or shapely.MultiPolygon())


def counted_ground(pixels: shapely.Geometry, pixel_map: PixelMap | None, image: Coverage) -> shapely.MultiPolygon:
    """The ground that counts as inspected once a person has seen this part of a photo."""
    if not pixel_map:
        return shapely.MultiPolygon()
    return polygons_of(pixel_map.shape_on_ground(pixels) & inspectable_ground(image, pixel_map))


def place_inspections(survey: SurveyEditor, flights: Collection[str], task: Any) -> None:
    """Move what was inspected in these flights' photos to where the photos now lie, and count all its area again.

    What was inspected in a photo that is no longer in the survey stays where it was. `task` is a shape or None.
    """
    before = survey.inspections(shape_from=shapely.from_wkb)
    if not before:
        return
    after = _counted(list(_placed(survey, before, flights)), task)
    for old, new in zip(before, after, strict=True):
        if new != old:
            survey.put_inspection(new, polygon_blob(new.ground, survey.epsg))


def each_once(inspections: Iterable[Inspection]) -> list[Inspection]:
    """Those of several copies of a survey, oldest first. What any copy has in a person's own column is kept."""
    known: dict[Any, Inspection] = {}
    for each in inspections:
        first = known.setdefault(key := (each.uid, each.pixels or each.ground.wkb), each)
        written = {name: value for name, value in first.details.items() if value is not None}
        known[key] = replace(first, details=each.details | written)
    return sorted(known.values(), key=lambda each: (each.when, each.uid))


def _placed(survey: SurveyEditor, inspections: list[Inspection], flights: Collection[str]) -> Iterable[Inspection]:
    images = [image for name in flights for image in survey.coverage(name, shapely.from_wkb)]
    by_content = {image.digest: image for image in images if image.digest}
    by_name = {(image.flight, image.source): image for image in images}
    pixel_maps: dict[tuple[str, str], PixelMap | None] = {}
    for each in inspections:
        image = by_name.get((each.flight, each.source))
        if each.digest and not (image and image.digest == each.digest):
            image = by_content.get(each.digest)
        if not (image and each.pixels):
            yield each
            continue
        if (name := (image.flight, image.source)) not in pixel_maps:
            anchors = np.array(survey.anchors(*name) or [])
            pixel_maps[name] = PixelMap(anchors) if PixelMap.possible(anchors) else None
        pixel_map = pixel_maps[name]
        ground = counted_ground(shapely.from_wkt(each.pixels), pixel_map, image)
        yield replace(each, flight=image.flight, source=image.source, digest=image.digest, ground=ground)


def _counted(inspections: list[Inspection], task: Any) -> list[Inspection]:
    """Each with the area of the task that no earlier one covers."""
    shapes = shapely.make_valid(np.array([each.ground for each in inspections], object))
    tree = shapely.STRtree(shapes)
    counted = []
    for number, each in enumerate(inspections):
        near = tree.query(shapes[number])
        new = shapes[number] - shapely.union_all(shapes[near[near < number]])
        counted.append(replace(each, new_m2=round((new if task is None else new & task).area, 3)))
    return counted
