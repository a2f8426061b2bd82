"""From a folder to a survey: what detect-photos and locate-boxes share. They differ in where boxes come from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..detection.boxes import Boxes
from ..detection.fusion import fuse
from ..detection.sightings import sightings_of
from ..errors import InputError
from ..files.areas import read_area
from ..geometry.geodesy import WGS84, utm_epsg, within_reach
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.records import Coverage, Observations, Run, Sighting, Status
from ..survey.store import check_destination
from ..work.progress import Progress, count
from ..work.run import Work, work_for
from .adjustment import Control, adjust
from .control import MAX_SHIFT_M, read_control
from .folder import Photo, no_readable_photo
from .footprint import describe, mesh_of
from .look import Look, Searcher, Task, look_at, settled
from .matching import NO_FEATURES, Features, Pair, match_photos
from .priors import Prior, make_priors
from .search import Lengths
from .target import SEARCHED_SHARE, Target
from .view import View
from .yolo_folder import check_yolo_folder, write_yolo_folder

# A photo is searched again if alignment changes its scale by more than this factor.
RESCALED = 1.25


@dataclass(frozen=True)
class Finder:
    classes: list[str]
    target: Target
    boxes_in: Callable[[str], Searcher | Boxes]  # What searches a photo, or the boxes already drawn on it.


@dataclass(frozen=True)
class Options:
    """The parameters that the two jobs share."""

    folder: Path
    out: Path
    height: float | None
    dem: Path | None
    boundary: Path | None
    control: str | None
    takeoff_elevation: float | None
    no_align: bool
    yolo: Path | None
    json: Path | None
    gsd: float | None = None
    scheduler: str | None = None


def _lengths(view: View | None, target: Target, gsd_cm: float | None) -> Lengths | None:
    """How long the target is across the photo, leaving out parts far too coarse to search."""
    mesh = mesh_of(view)
    if not (view and mesh):
        return (100 * target.length_m / gsd_cm,) * 2 if gsd_cm else None
    lengths = target.length_m / mesh.pixel_m
    searched = lengths[lengths >= min(SEARCHED_SHARE * target.min_px, lengths.max())]
    # A guess at the lens or the tilt is a guess at the scale.
    doubt = 1.5 if view.camera.focal_error > 0.1 or view.tilt_error_rad > 0.1 else 1.0
    return max(float(searched.min()) / doubt, 1e-3), max(float(searched.max()) * doubt, 1e-3)


def _rescaled(before: Lengths | None, after: Lengths | None) -> bool:
    if not before or not after:
        return before != after
    return after[0] < before[0] / RESCALED or after[1] > before[1] * RESCALED


def _with_control(
    priors: list[Prior], pairs: list[Pair], views: list[View], control: Control
) -> tuple[list[View], str]:
    view = views[control.photo]
    landed = view.to_ground(control.pixel)[0, :2]
    if not (view.has_height and view.has_heading and np.isfinite(landed).all()):
        raise InputError("The control point cannot be used: the height or heading of its photo is not known.")
    shift = control.position - landed
    if (shift_m := float(np.hypot(*shift))) > MAX_SHIFT_M:
        raise InputError(
            f"The control point is {shift_m:.0f} m from where its pixel lands. Check the pixel and the coordinates."
        )
    return adjust(
        priors, pairs, control
    ), f"The control point moved its flight {shift[0]:+.2f} m east and {shift[1]:+.2f} m north."


def survey_photos(
    photos: list[Photo], aside: list[Coverage], finder: Finder, options: Options, run: Run, progress: Progress
) -> SurveyResult:
    check_destination(options.out)
    if options.yolo:
        check_yolo_folder(options.yolo, photos, finder.classes)
    with work_for(options.out, options.scheduler, is_part=bool(run.batch.done)) as work:
        return _survey(photos, aside, finder, options, run, work, progress)


def _survey(
    photos: list[Photo],
    aside: list[Coverage],
    finder: Finder,
    options: Options,
    run: Run,
    work: Work,
    progress: Progress,
) -> SurveyResult:
    area = read_area(options.boundary) if options.boundary else None
    places = {photo.source: photo.tags.lon_lat for photo in photos if photo.tags.lon_lat}
    epsg = utm_epsg(places.values()) if places else area.epsg if area else WGS84
    placed = [photo for photo in photos if photo.source in places and within_reach(epsg, places[photo.source][0])]
    sources = [photo.source for photo in placed]
    boundary = area.in_crs(epsg) if area else None
    priors = (
        make_priors([photo.tags for photo in placed], epsg, options.height, options.dem, options.takeoff_elevation)
        if placed
        else []
    )
    control = read_control(options.control, placed, priors, epsg) if options.control else None
    align = len(placed) > 1 and not options.no_align
    adjusted = adjust(priors, []) if placed else []
    views = dict(zip(sources, adjusted, strict=True))

    keys: dict[str, str | None] = {}

    def look_through(chosen: list[Photo], align: bool, stage: Progress, doing: str) -> dict[str, Look]:
        """The features stay on disk."""
        tasks = [
            Task(
                photo.path, photo.tags.camera.size, _lengths(views.get(photo.source), finder.target, options.gsd),
                finder.target.min_px, finder.boxes_in(photo.source), align and photo.source in views,
            )
            for photo in chosen
        ]  # fmt: skip
        found = {}
        for photo, (key, look) in zip(
            chosen, work.map(look_at, tasks, lambda look: look.error, stage, doing), strict=True
        ):
            keys[photo.source], found[photo.source] = key, replace(look, features=NO_FEATURES)
        return found

    def features_of(index: int) -> Features:
        return work.recall(key).features if (key := keys[sources[index]]) else NO_FEATURES

    looks = look_through(photos, align, progress.part(0, 0.85), "Searching photos")
    aside = aside + [Coverage(source, Status.UNREADABLE, look.error) for source, look in looks.items() if look.error]
    photos = [photo for photo in photos if not looks[photo.source].error]
    if not photos:
        raise no_readable_photo(options.folder, aside)

    notes, pairs = work.notes(), []
    if align:
        pairs = match_photos(priors, features_of, progress.part(0.85, 0.92))
        progress.update(0.92, "Aligning photos")
        adjusted = adjust(priors, pairs) if pairs else adjusted
        tied = sum(view.tie_error is not None for view in adjusted)
        rest = " The rest are placed by their tags alone." if tied < len(placed) else ""
        notes.append(f"Aligned {tied} of {count(len(placed), 'photo')}.{rest}")
    if control:
        adjusted, note = _with_control(priors, pairs, adjusted, control)
        notes.append(note)
    views.update(zip(sources, adjusted, strict=True))
    again = [
        photo
        for photo in photos
        if pairs
        and _rescaled(looks[photo.source].lengths, _lengths(views.get(photo.source), finder.target, options.gsd))
    ]
    for source, look in look_through(
        again, False, progress.part(0.93, 0.97), "Searching at the corrected scale"
    ).items():
        looks[source] = look if not look.error else replace(looks[source], fault=look.error)

    progress.update(0.97, "Fusing sightings")
    looks = settled(looks, finder.boxes_in(photos[0].source))
    by_source = dict(zip(sources, priors, strict=True))
    coverage, sightings, rng = list(aside), [], np.random.default_rng(1)
    for photo in photos:
        look, view = looks[photo.source], views.get(photo.source)
        coverage.append(
            describe(
                photo, by_source.get(photo.source), view, epsg, look.usable, look.fault, finder.target, options.gsd
            )
        )
        sightings += _sightings(photo, look, view, finder, rng)
    coverage.sort(key=lambda item: item.source)
    survey = Observations(epsg, fuse(sightings, coverage), coverage, run, boundary)
    result = finish(survey, options.out, "photo", notes, options.json)
    if options.yolo:
        write_yolo_folder(options.yolo, [(photo, looks[photo.source].boxes) for photo in photos], finder.classes)
    return result


def _sightings(photo: Photo, look: Look, view: View | None, finder: Finder, rng: np.random.Generator) -> list[Sighting]:
    sightings = sightings_of(photo.source, look.boxes, finder.classes, look.crops)
    if not view or not sightings:
        return sightings
    # The target cannot be farther than its size in the picture allows, with a margin for a loose box.
    known = np.array([sighting.kind == finder.target.name for sighting in sightings])
    ranges_m = np.where(
        known, 2.5 * finder.target.length_m * view.camera.focal_px / np.maximum(look.boxes.sizes.max(axis=1), 1), np.inf
    )
    return [
        replace(sighting, fix=fix)
        for sighting, fix in zip(sightings, view.fixes(look.boxes.centres, ranges_m, rng), strict=True)
    ]


def recorded(options: Options, **more: Any) -> dict[str, Any]:
    """The parameters as the survey records them."""
    return {name: value for name, value in (vars(options) | more).items() if value is not None and name != "scheduler"}
