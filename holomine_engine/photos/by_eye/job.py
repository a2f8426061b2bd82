"""The plan-eye-search job, which the search-by-eye window runs."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import shapely

from ...errors import InputError
from ...files.disk import write_whole
from ...geometry.shapes import polygons_of
from ...results.flights import EyeSearchResult, Screen
from ...survey.file import reading
from ...survey.places import UNSTATED_ERROR_M
from ...survey.records import Inspection
from ...survey.task import task_in
from ...work.progress import Progress, count
from ..best_view import BestViews, Candidate
from ..surveyed import SurveyedPhoto, surveyed_photos
from .screens import parts_for_screen

SCREENS_A_PLAN = 400
_COUNTED = ("imaged", "too_coarse", "not_searched")  # Of any other photo, it is in doubt which ground it shows.
SLIVER_M = 0.01  # Ground narrower than twice this is rounding, and lies in the margin of a screen that was seen.


@dataclass(frozen=True)
class _PhotoSet:
    """Photos of one rank, and the ground on which they are still to be inspected."""

    photos: list[SurveyedPhoto]
    wanted: shapely.Geometry


def plan_eye_search(
    *, survey: Path, width: int, height: int, east: float | None, north: float | None, out: Path, progress: Progress
) -> EyeSearchResult:
    """The next screens, from the photo nearest to (`east`, `north`) on, in the order of flying. `out` is JSON."""
    with reading(survey) as file:
        photos = [photo for photo in surveyed_photos(file) if photo.image.footprint and photo.image.status in _COUNTED]
        inspections = file.inspections(shapely.from_wkb)
        task = task_in(file)
    if not photos:
        raise InputError(
            f"No photo of {survey.name} shows open ground at a verified place, so none can be recorded as inspected. "
            "The review panel shows whole images."
        )
    screens: list[Screen] = []
    for share, photo in _shares(photos, inspections, task, None if east is None or north is None else (east, north)):
        screens += _screens_of(photo, share, task, (width, height))
        if len(screens) >= SCREENS_A_PLAN:
            break
    shown = shapely.union_all([photo.image.footprint for photo in photos])
    left = (shown if task is None else shown & task) - shapely.union_all([each.ground for each in inspections])
    summary = f"{left.area:,.0f} m2 left to inspect. The next {count(len(screens), 'screen')} are planned."
    result = EyeSearchResult([summary], screens=screens, left_m2=round(left.area, 2))
    write_whole(out, json.dumps(result.figures))
    return result


def _shares(
    photos: Sequence[SurveyedPhoto],
    inspections: Sequence[Inspection],
    task: shapely.Geometry | None,
    start: tuple[float, float] | None,
) -> Iterator[tuple[shapely.Geometry, SurveyedPhoto]]:
    """The ground to show from each photo."""
    for each in _photo_sets(photos, inspections, task):
        views = BestViews([_candidate(photo) for photo in each.photos])
        numbers = views.showing(each.wanted)
        if start and numbers:
            distances_m = shapely.distance(
                shapely.Point(start), [each.photos[n].image.footprint.centroid for n in numbers]
            )
            numbers = np.roll(numbers, -distances_m.argmin()).tolist()
        for number in numbers:
            photo = each.photos[number]
            if photo.is_aligned:
                share = views.share_of(number)
            else:  # Nobody knows where it meets its neighbours, so all of it is shown.
                seen = [one.ground for one in inspections if (one.flight, one.source) == _name_of(photo)]
                share = photo.image.footprint - shapely.union_all(seen)
            if not (share := _without_slivers(share & each.wanted)).is_empty:
                yield share, photo


def _photo_sets(
    photos: Sequence[SurveyedPhoto], inspections: Sequence[Inspection], task: shapely.Geometry | None
) -> Iterator[_PhotoSet]:
    """Two sets may be shifted against each other by their position errors, and so they overlap by that much."""
    better: list[shapely.Geometry] = []
    for _, ranked in groupby(photos, lambda photo: photo.rank):
        own = list(ranked)
        error_m = float(np.median([photo.image.error_m or UNSTATED_ERROR_M for photo in own]))
        names = {_name_of(photo) for photo in own}
        shown = shapely.union_all([photo.image.footprint for photo in own])
        wanted = shown if task is None else shown & task.buffer(error_m)
        elsewhere = [each.ground for each in inspections if (each.flight, each.source) not in names]
        wanted -= shapely.union_all([*better, *elsewhere]).buffer(-np.sqrt(2) * error_m)
        if own[0].is_aligned:
            wanted -= shapely.union_all([each.ground for each in inspections if (each.flight, each.source) in names])
        yield _PhotoSet(own, _without_slivers(wanted))
        better.append(shown)


def _name_of(photo: SurveyedPhoto) -> tuple[str, str]:
    return photo.image.flight, photo.image.source


def _candidate(photo: SurveyedPhoto) -> Candidate:
    """From its anchors alone: fitting every photo's pixel_map would take long, and few are shown."""
    centre = np.asarray(photo.image.anchors)[:, 2:].mean(axis=0)
    return Candidate(photo.image.footprint, centre, (photo.image.gsd_cm or 0) / 100 or photo.pixel_map.pixel_m)


def _without_slivers(ground: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(polygons_of(ground))
    return shapely.MultiPolygon(list(parts[~shapely.is_empty(shapely.buffer(parts, -SLIVER_M))]))


def _screens_of(
    photo: SurveyedPhoto, share: shapely.Geometry, task: shapely.Geometry | None, screen_px: tuple[int, int]
) -> Iterator[Screen]:
    pixel_map = photo.pixel_map
    usable = pixel_map.shape_in_pixels(photo.image.footprint)
    for part in parts_for_screen(pixel_map.shape_in_pixels(share), pixel_map.pixel_m, screen_px):
        pixels = polygons_of(part.counted & usable)
        ground = pixel_map.shape_on_ground(pixels)
        yield Screen(
            flight=photo.image.flight,
            source=photo.image.source,
            digest=photo.image.digest,
            gsd_cm=round(100 * pixel_map.pixel_m, 3),
            left=part.corner[0],
            top=part.corner[1],
            lit=shapely.to_wkt(part.lit, 1),
            pixels=shapely.to_wkt(pixels, 2),
            ground=shapely.to_wkt(ground, 4),
            in_task=shapely.to_wkt(ground if task is None else polygons_of(ground & task), 4),
        )
