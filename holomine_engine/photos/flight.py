"""From a folder to a survey: what detect-photos and locate-boxes share. They differ in where boxes come from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..detection.boxes import Boxes
from ..detection.sightings import sightings_of
from ..files.areas import read_area
from ..geometry.geodesy import WGS84, utm_epsg, within_reach
from ..language import tr
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.observations import Observations, Run
from ..survey.records import Coverage, Status
from ..survey.store import check_destination
from ..work.identity import content_digest
from ..work.progress import Progress
from ..work.run import Work, work_for
from .alignment.features import NO_FEATURES, Features
from .control import read_control
from .folder import Photo, no_readable_photo
from .footprint import Condition, mesh_of
from .look import Look, Searcher, Task, look_at, settled
from .mapping import Examined, map_photos
from .placing import Placement, Placing, place_photos
from .priors import Known, make_priors
from .search import Lengths
from .target import SEARCHED_SHARE, Target
from .view import View
from .yolo_folder import check_yolo_folder, write_yolo_folder

RESCALED = 1.25  # A photo is searched again if alignment changes its scale by more than this factor.
NEARER = 3.0  # Where the ground seems nearer than the tags say, objects up to this many times larger are searched for.


@dataclass(frozen=True)
class Finder:
    """Where a job's boxes come from."""

    classes: list[str]
    target: Target
    boxes_in: Callable[[str], Searcher | Boxes]  # What searches a photo, or the boxes already drawn on it.
    unlabelled: frozenset[str] = frozenset()  # Photos that the tool which drew the boxes may never have seen.


@dataclass(frozen=True)
class Options:
    """The parameters that the two jobs share."""

    folder: Path
    out: Path
    height: float | None
    dem: Path | None
    boundary: Path | None
    control: list[str]
    takeoff_elevation: float | None
    surveyed_base: bool
    no_align: bool
    yolo: Path | None
    json: Path | None
    gsd: float | None = None
    scheduler: str | None = None


def recorded(options: Options, **more: Any) -> dict[str, Any]:
    """The parameters as the survey records them."""
    parameters = vars(options) | {"control": "\n".join(options.control) or None, "scheduler": None} | more
    return {name: value for name, value in parameters.items() if value is not None}


def survey_photos(
    photos: list[Photo], aside: list[Coverage], finder: Finder, options: Options, run: Run, progress: Progress
) -> SurveyResult:
    """Search and place the photos, and store the flight. `aside` are the rows of files that cannot be searched."""
    check_destination(options.out)
    if options.yolo:
        check_yolo_folder(options.yolo, photos, finder.classes)
    area = read_area(options.boundary) if options.boundary else None
    places = [photo.tags.lon_lat for photo in photos if photo.tags.lon_lat]
    epsg = utm_epsg(places) if places else area.epsg if area else WGS84
    boundary = area.in_crs(epsg) if area else None
    with work_for(options.out, options.scheduler, is_part=bool(run.batch.done)) as work:
        search = _Search(finder, options.gsd, work)
        placements, placing = _search_and_place(photos, search, options, epsg, progress)

        looks = search.looks
        aside = aside + [Coverage(name, Status.UNREADABLE, look.error) for name, look in looks.items() if look.error]
        twins = [_twin_row(twin, photo) for photo in photos for twin in photo.twins]
        if not (photos := [photo for photo in photos if not looks[photo.source].error]):
            raise no_readable_photo(options.folder, aside)
        progress.update(0.97, tr("Fusing sightings"))
        looks = settled(looks, finder.boxes_in(photos[0].source))
        examined = [_examined(photo, looks[photo.source], placements.get(photo.source), finder) for photo in photos]
        contacts, coverage = map_photos(examined, finder.target, epsg, options.gsd)

        observed = Observations(
            epsg, contacts, sorted(coverage + aside + twins, key=lambda row: row.source), run, boundary
        )
        notes = work.notes() + placing.notes
        if twins:
            notes.append(
                tr(
                    "{files:# file|# files} with the same exposure as another. Each exposure counts once.",
                    files=len(twins),
                )
            )
        result = finish(observed, options.out, "photo", notes, options.json)
        if options.yolo:
            write_yolo_folder(options.yolo, [(photo, looks[photo.source].boxes) for photo in photos], finder.classes)
        return replace(result, warnings=result.warnings + placing.warnings)


class _Search:
    """Each photo's latest look, by its source. The features and thumbnails stay on disk."""

    def __init__(self, finder: Finder, gsd_cm: float | None, work: Work) -> None:
        self.looks: dict[str, Look] = {}
        self._finder = finder
        self._gsd_cm = gsd_cm
        self._work = work
        self._keys: dict[str, str | None] = {}

    def lengths(self, view: View | None, may_be_nearer: bool = False) -> Lengths | None:
        """How long the target is across the photo, leaving out parts far too coarse to search."""
        target = self._finder.target
        if not (view and (mesh := mesh_of(view))):
            return (100 * target.length_m / self._gsd_cm,) * 2 if self._gsd_cm else None
        lengths = target.length_m / mesh.pixel_m
        searched = lengths[lengths >= min(SEARCHED_SHARE * target.min_px, lengths.max())]
        # A guess at the lens or the tilt is a guess at the scale.
        doubt = 1.5 if view.camera.focal_error > 0.1 or view.tilt_error_rad > 0.1 else 1.0
        longest = float(searched.max()) * (NEARER if may_be_nearer else doubt)
        return max(float(searched.min()) / doubt, 1e-3), max(longest, 1e-3)

    def look(self, photos: list[tuple[Photo, Lengths | None, bool]], progress: Progress, doing: str) -> None:
        """Search each photo for targets of its lengths, and find its features if it is to be aligned."""
        finder = self._finder
        tasks = [
            Task(photo.path, photo.tags.camera.size, lengths, finder.target, finder.boxes_in(photo.source), align)
            for photo, lengths, align in photos
        ]
        found = self._work.map(
            look_at, tasks, lambda look: look.error, progress, doing, lambda look: replace(look, thumbnail=None)
        )
        for (photo, _, _), (key, look) in zip(photos, found, strict=True):
            self._keys.setdefault(photo.source, key)
            if look.thumbnail:
                self._work.leave(content_digest(photo.path), look.thumbnail)
            if look.error and photo.source in self.looks:  # What the first look found stays.
                look = replace(self.looks[photo.source], fault=look.error)
            self.looks[photo.source] = replace(look, features=NO_FEATURES, thumbnail=None)

    def features(self, photo: Photo) -> Features:
        """From the photo's first look."""
        features: Features = self._work.recall(key).features if (key := self._keys[photo.source]) else NO_FEATURES
        return features


def _search_and_place(
    photos: list[Photo], search: _Search, options: Options, epsg: int, progress: Progress
) -> tuple[dict[str, Placement], Placing]:
    """Search at the tags' scale, place the photos, and search again those whose scale has changed."""
    placed = [photo for photo in photos if photo.tags.lon_lat and within_reach(epsg, photo.tags.lon_lat[0])]
    known = Known(options.height, options.dem, options.takeoff_elevation, options.surveyed_base)
    priors = make_priors([photo.tags for photo in placed], epsg, known) if placed else []
    control = read_control(options.control, placed, priors, epsg)
    align = len(placed) > 1 and not options.no_align
    views = {photo.source: prior.view for photo, prior in zip(placed, priors, strict=True)}
    first = [(photo, search.lengths(views.get(photo.source)), align and photo.source in views) for photo in photos]
    search.look(first, progress.part(0, 0.85), tr("Searching photos"))

    features_of = (lambda index: search.features(placed[index])) if align else None
    placing = place_photos(priors, features_of, control, progress.part(0.85, 0.93))
    again = []
    for photo, placement in zip(placed, placing.placements, strict=True):
        look = search.looks[photo.source]
        if align and not look.error and placement.view:
            lengths = search.lengths(placement.view, placement.may_be_nearer)
            if _is_rescaled(look.lengths, lengths):
                again.append((photo, lengths, False))
    search.look(again, progress.part(0.93, 0.97), tr("Searching at the corrected scale"))
    return dict(zip(views, placing.placements, strict=True)), placing


def _is_rescaled(before: Lengths | None, after: Lengths | None) -> bool:
    if not before or not after:
        return before != after
    return after[0] < before[0] / RESCALED or after[1] > before[1] * RESCALED


def _examined(photo: Photo, look: Look, placement: Placement | None, finder: Finder) -> Examined:
    fault = look.fault
    if photo.tags.band not in (None, "grey") and isinstance(finder.boxes_in(photo.source), Searcher):
        fault = tr("One band of a multispectral camera, with no colour photo. The search needs colour.")
    unsearched = tr("No label file. If it was searched and shows nothing, give it an empty one.")
    condition = Condition(look.usable, fault, unsearched if photo.source in finder.unlabelled else None, look.gaps)
    return Examined(photo, placement, condition, sightings_of(photo.source, look.boxes, finder.classes, look.crops))


def _twin_row(twin: Photo, photo: Photo) -> Coverage:
    if twin.tags.band != photo.tags.band:
        return Coverage(
            twin.source, Status.DUPLICATE, tr("A band file of {source}, which counts once.", source=photo.source)
        )
    return Coverage(twin.source, Status.DUPLICATE, tr("A copy of {source}, which counts once.", source=photo.source))
