"""The plan-eye-search job, which the search-by-eye window runs."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import shapely

from ...errors import InputError
from ...files.disk import write_whole
from ...geometry.shapes import polygons_of
from ...language import tr
from ...results.flights import EyeSearchResult, Screen
from ...survey.inspected import counted_ground, inspectable_ground, is_inspectable
from ...survey.opening import reading
from ...survey.task import task_in
from ...work.progress import Progress
from ..surveyed import SurveyedPhoto, surveyed_photos
from .remaining import photo_sets
from .screens import parts_for_screen

SCREENS_A_PLAN = 400


def plan_eye_search(
    *, survey: Path, width: int, height: int, east: float | None, north: float | None, out: Path, progress: Progress
) -> EyeSearchResult:
    """The next screens, from the photo nearest to (`east`, `north`) on, in the order of flying. `out` is JSON."""
    with reading(survey) as file:
        photos = [_open_part(photo) for photo in surveyed_photos(file) if is_inspectable(photo.image)]
        inspections = file.inspections(shapely.from_wkb)
        task = task_in(file)
    if not photos:
        raise InputError(
            tr(
                "No photo of {survey} shows open ground at a verified place, so none can be recorded as inspected. "
                "The review panel shows whole images.",
                survey=survey.name,
            )
        )
    sets = photo_sets(photos, inspections, task)
    start = None if east is None or north is None else shapely.Point(east, north)
    screens: list[Screen] = []
    for photo, share in (each for photo_set in sets for each in photo_set.shares(start)):
        screens += _screens_of(photo, share, task, (width, height))
        if len(screens) >= SCREENS_A_PLAN:
            break
    left_m2 = sum(photo_set.left_m2 for photo_set in sets)
    summary = tr(
        "{left_m2:,.0f} m2 left to look at. Planned the next {screens:# screen|# screens}.",
        left_m2=left_m2,
        screens=len(screens),
    )
    unshown_m2 = 0.0
    if task is not None and not screens:
        shown = [*(photo.image.footprint for photo in photos), *(each.ground for each in inspections)]
        unshown_m2 = round((task - shapely.union_all(shapely.make_valid(shown))).area, 1)
    warnings = (
        [tr("NOT INSPECTED: {unshown_m2:,.1f} m2 of the task is in no usable photo.", unshown_m2=unshown_m2)]
        if unshown_m2
        else []
    )
    result = EyeSearchResult([summary], warnings, screens=screens, left_m2=round(left_m2, 2), unshown_m2=unshown_m2)
    write_whole(out, json.dumps(result.figures))
    return result


def _open_part(photo: SurveyedPhoto) -> SurveyedPhoto:
    """With only the ground that can be inspected as its footprint."""
    return replace(photo, image=replace(photo.image, footprint=inspectable_ground(photo.image, photo.pixel_map)))


def _screens_of(
    photo: SurveyedPhoto, share: shapely.Geometry, task: shapely.Geometry | None, screen_px: tuple[int, int]
) -> Iterator[Screen]:
    pixel_map = photo.pixel_map
    in_pixels = pixel_map.shape_in_pixels(share)
    for part in parts_for_screen(in_pixels, pixel_map.pixel_m, screen_px):
        ground = counted_ground(part.seen, pixel_map, photo.image)
        east, north = pixel_map.to_ground(shapely.get_coordinates(part.seen.centroid))[0].round(2).tolist()
        yield Screen(
            flight=photo.image.flight,
            source=photo.image.source,
            digest=photo.image.digest,
            gsd_cm=round(100 * pixel_map.pixel_m, 3),
            left=part.corner[0],
            top=part.corner[1],
            east=east,
            north=north,
            area_m2=round(share.area * part.area_px / in_pixels.area, 3),
            lit=shapely.to_wkt(part.lit, 1),
            pixels=shapely.to_wkt(part.seen, 2),
            ground=shapely.to_wkt(ground, 4),
            in_task=shapely.to_wkt(ground if task is None else polygons_of(ground & task), 4),
        )
