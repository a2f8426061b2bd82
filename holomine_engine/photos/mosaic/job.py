"""The mosaic-photos job."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ... import __version__
from ...errors import InputError
from ...files import images
from ...files.rasters import open_raster
from ...language import tr
from ...results.flights import MosaicResult
from ...survey.opening import reading
from ...survey.records import Contact, ContactStatus
from ...work.cache import Cache
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..best_view import BestViews, Candidate
from ..surveyed import PHOTO_JOBS, SurveyedPhoto, surveyed_photos
from .exposure import Samples, even_out, lattice_spacing_m, sample
from .painting import Canvas, Painter
from .seams import Mark, Patch, patches
from .thumbnails import Thumbnails

JOB = "mosaic-photos"
USUAL_RESOLUTION_CM = (3, 5)  # By default a pixel is three of the photos' pixels wide, within these limits.
MAX_PIXELS = 4e9
LISTED = 5


@dataclass(frozen=True)
class _ReadPhoto:
    photo: SurveyedPhoto
    samples: Samples


def mosaic_photos(
    *, survey: Path, resolution: float | None, folder: Path | None, out: Path, progress: Progress
) -> MosaicResult:
    """Reduce the photos, even out their exposure, choose one for each spot, and paint them."""
    _check_replaceable(out)
    with reading(survey) as file:
        placed = surveyed_photos(file)
        contacts = file.contacts()
        epsg = file.epsg
        listed = sum(len(file.coverage(flight.name)) for flight in file.flights() if flight.job in PHOTO_JOBS)
    canvas = _canvas(placed, resolution, epsg)
    out.parent.mkdir(parents=True, exist_ok=True)
    with closing(Cache(out)) as cache:
        thumbnails = Thumbnails(cache, canvas.transform.a, folder)
        read, failures = _read_photos(placed, thumbnails, progress.part(0, 0.7))
        photos = [each.photo for each in read]
        progress.update(0.7, tr("Evening out the exposure"))
        exposures = even_out([each.samples for each in read], [photo.rank for photo in photos])
        shares, round_contacts = choose_views(photos, contacts)
        pixel_maps = [photo.pixel_map for photo in photos]
        painter = Painter(canvas, shares + round_contacts, pixel_maps, exposures, lambda n: thumbnails.of(photos[n]))
        tags = {"HOLOMINE_JOB": JOB, "HOLOMINE_VERSION": __version__, "SURVEY": survey.name}
        painter.write(out, tags, progress.part(0.75, 1))
        thumbnails.keep_only(placed)

    resolution_cm = round(100 * canvas.transform.a, 3)
    area_m2 = sum(ground.area for _, ground in shares)
    summary = [
        tr(
            "A mosaic of {area_m2:,.0f} m2 at {resolution_cm:g} cm a pixel, from {photos:# photo|# photos} ({made:,} "
            "read now). It is for finding your way: it is too coarse to search for mines, and only the coverage layer "
            "says which ground was imaged well enough.",
            area_m2=area_m2,
            resolution_cm=resolution_cm,
            photos=len(photos),
            made=thumbnails.made,
        )
    ]
    if listed > len(placed):
        summary.append(
            tr(
                "Left out {photos:# photo|# photos}: of poor quality, copies or not on the map.",
                photos=listed - len(placed),
            )
        )
    return MosaicResult(
        summary,
        _warnings(photos, failures),
        resolution_cm=resolution_cm,
        area_m2=round(area_m2, 2),
        photos=len(photos),
        photos_read=thumbnails.made,
        photos_missing=len(failures),
    )


def _check_replaceable(out: Path) -> None:
    if out.exists():
        with open_raster(out) as earlier:
            if earlier.tags().get("HOLOMINE_JOB") != JOB:
                raise InputError(tr("{out} is not a mosaic that HoloMine made. Choose another name.", out=out.name))


def _canvas(photos: Sequence[SurveyedPhoto], resolution_cm: float | None, epsg: int) -> Canvas:
    """By default a few centimetres a pixel, but no finer than the photos, and no larger than MAX_PIXELS."""
    west, south, east, north = bounds = shapely.total_bounds([photo.pixel_map.outline for photo in photos])
    finest_cm = math.ceil(100 * math.sqrt((east - west) * (north - south) / MAX_PIXELS) * 10) / 10
    if resolution_cm is None:
        photos_cm = 100 * min(photo.pixel_map.pixel_m for photo in photos)
        resolution_cm = max(
            int(np.clip(round(3 * photos_cm), *USUAL_RESOLUTION_CM)), math.ceil(finest_cm), round(photos_cm)
        )
    if resolution_cm < finest_cm:
        raise InputError(
            tr(
                "The photos span {east:,.0f} by {north:,.0f} m, which is too much for {resolution_cm:g} cm a pixel. "
                "Choose {finest_cm:g} cm or more.",
                east=east - west,
                north=north - south,
                resolution_cm=resolution_cm,
                finest_cm=finest_cm,
            )
        )
    return Canvas.over(bounds, resolution_cm / 100, epsg)


def _read_photos(
    photos: Sequence[SurveyedPhoto], thumbnails: Thumbnails, progress: Progress
) -> tuple[list[_ReadPhoto], list[str]]:
    """Those that can be read, and why each of the others cannot."""
    spacing_m = lattice_spacing_m([photo.pixel_map for photo in photos])

    def read_one(photo: SurveyedPhoto) -> _ReadPhoto | str:
        try:
            thumbnail = thumbnails.of(photo)
        except InputError as error:
            return str(error)
        picture = images.from_jpeg(thumbnail.jpeg)
        return _ReadPhoto(photo, sample(picture, thumbnail.photo_size, photo.pixel_map, spacing_m))

    outcomes = list(in_parallel(read_one, photos, progress, tr("Reading photos")))
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if len(failures) == len(photos):
        raise InputError(tr("None of the photos can be read. {failures}", failures=failures[0]))
    return [outcome for outcome in outcomes if isinstance(outcome, _ReadPhoto)], failures


def choose_views(photos: Sequence[SurveyedPhoto], contacts: Sequence[Contact]) -> tuple[list[Patch], list[Patch]]:
    """Each photo's share of the ground, and the patches that keep seams away from the contacts."""
    candidates = [
        Candidate(photo.pixel_map.outline, photo.pixel_map.centre, photo.pixel_map.pixel_m, photo.rank)
        for photo in photos
    ]
    views = BestViews(candidates)
    shares = [(number, share) for number in range(len(photos)) if not (share := views.share_of(number)).is_empty]
    return shares, patches(_marks(photos, contacts), candidates, views)


def _marks(photos: Sequence[SurveyedPhoto], contacts: Sequence[Contact]) -> list[Mark]:
    """Of the contacts that these photos saw. Rejected ones come first, so that the others lie over them."""
    numbers = {(photo.image.flight, photo.image.source): number for number, photo in enumerate(photos)}
    marks = []
    for contact in sorted(contacts, key=lambda contact: contact.status is not ContactStatus.REJECTED):
        boxes = {numbers[key]: seen for seen in contact.sightings if (key := (seen.flight, seen.source)) in numbers}
        if boxes and contact.position is not None:
            pixel_maps = {number: photos[number].pixel_map for number in boxes}
            seen_at = {n: pixel_maps[n].to_ground(np.array([(box.x_px, box.y_px)]))[0] for n, box in boxes.items()}
            length_m = max(max(box.w_px, box.h_px) * pixel_maps[n].pixel_m for n, box in boxes.items())
            marks.append(Mark(np.array(contact.position), length_m, seen_at))
    return marks


def _warnings(photos: Sequence[SurveyedPhoto], failures: list[str]) -> list[str]:
    warnings = []
    if failures:
        warnings.append(tr("NOT IN THE MOSAIC: {photos:# photo|# photos} that cannot be read.", photos=len(failures)))
        warnings += [f"  {cause}" for cause in failures[:LISTED]]
    unaligned = sum(not photo.is_aligned for photo in photos)
    if unaligned and len(photos) > 1:
        warnings.append(
            tr(
                "{photos:# photo|# photos} not aligned: ground at their edges may be missing or doubled.",
                photos=unaligned,
            )
        )
    return warnings
