"""The mosaic-photos job."""

import math
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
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
from ...work.cache import Cache, cache_path
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..best_view import BestViews, Candidate
from ..surveyed import PHOTO_JOBS, SurveyedPhoto, surveyed_photos
from ..thumbnail import usual_resolution_cm
from .exposure import Exposure, Samples, even_out, lattice_spacing_m, sample
from .painting import Canvas, Painter, Source
from .seams import Mark, Patch, patches
from .thumbnails import Thumbnails

JOB = "mosaic-photos"
EXPOSURES = "exposures"  # Their key in the cache.
MAX_PIXELS = 4e9
LISTED = 5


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
        with _cache_of(survey) as detected:
            thumbnails = Thumbnails(cache, canvas.transform.a, folder, detected)
            photos, failures = _read_photos(placed, thumbnails, progress.part(0, 0.3))
        sources = _sources(photos, thumbnails, cache, progress.part(0.3, 0.5))
        shares, round_contacts = choose_views(photos, contacts)
        painter = Painter(canvas, shares + round_contacts, sources, cache)
        tags = {"HOLOMINE_JOB": JOB, "HOLOMINE_VERSION": __version__, "SURVEY": survey.name}
        canvas.write(painter.painted(progress.part(0.55, 1)), out, tags)
        cache.keep_only({EXPOSURES, *map(thumbnails.key, placed), *(tile.key for tile in painter.tiles)})

    resolution_cm = round(100 * canvas.transform.a, 3)
    area_m2 = sum(share.ground.area for share in shares)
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
        tiles=len(painter.tiles),
        tiles_painted=painter.changed,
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
        usual_cm = usual_resolution_cm(min(photo.pixel_map.pixel_m for photo in photos))
        resolution_cm = max(usual_cm, math.ceil(finest_cm))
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


@contextmanager
def _cache_of(survey: Path) -> Iterator[Cache | None]:
    """None if the survey has none, or if it cannot be had, as while a flight is being searched."""
    with ExitStack() as stack:
        cache = None
        if os.access(cache_path(survey), os.W_OK):
            with suppress(InputError):
                cache = stack.enter_context(closing(Cache(survey)))
        yield cache


def _read_photos(
    photos: Sequence[SurveyedPhoto], thumbnails: Thumbnails, progress: Progress
) -> tuple[list[SurveyedPhoto], list[str]]:
    """Those that can be read, and why each of the others cannot."""

    def failure_of(photo: SurveyedPhoto) -> str | None:
        try:
            thumbnails.fetch(photo)
        except InputError as error:
            return str(error)
        return None

    outcomes = list(in_parallel(failure_of, photos, progress, tr("Reading photos")))
    failures = [outcome for outcome in outcomes if outcome]
    if len(failures) == len(photos):
        raise InputError(tr("None of the photos can be read. {failures}", failures=failures[0]))
    return [photo for photo, outcome in zip(photos, outcomes, strict=True) if not outcome], failures


def _sources(photos: list[SurveyedPhoto], thumbnails: Thumbnails, cache: Cache, progress: Progress) -> list[Source]:
    """A photo that an earlier run had in the same place keeps its exposure, so that its tiles stay as they are."""
    keys = [f"{thumbnails.key(each)} {zlib.crc32(np.asarray(each.image.anchors).tobytes())}" for each in photos]
    exposures: dict[str, Exposure] = cache.get(EXPOSURES) if EXPOSURES in cache.keys() else {}  # noqa: SIM118
    outlines = np.array([photo.pixel_map.outline for photo in photos], object)
    new = outlines[[key not in exposures for key in keys]]
    if compared := np.unique(shapely.STRtree(outlines).query(new)[1]).tolist():
        spacing_m = lattice_spacing_m([photos[number].pixel_map for number in compared])

        def samples_of(number: int) -> Samples:
            thumbnail = thumbnails.of(photos[number])
            return sample(images.from_jpeg(thumbnail.jpeg), thumbnail.photo_size, photos[number].pixel_map, spacing_m)

        samples = list(in_parallel(samples_of, compared, progress, tr("Evening out the exposure")))
        held = [exposures.get(keys[number]) for number in compared]
        evened = even_out(samples, [photos[number].rank for number in compared], held)
        exposures |= {keys[number]: exposure for number, exposure in zip(compared, evened, strict=True)}
        cache.put(EXPOSURES, {key: exposures[key] for key in keys})
    return [
        Source(key, photo.pixel_map, exposures[key], partial(thumbnails.of, photo))
        for key, photo in zip(keys, photos, strict=True)
    ]


def choose_views(photos: Sequence[SurveyedPhoto], contacts: Sequence[Contact]) -> tuple[list[Patch], list[Patch]]:
    """Each photo's share of the ground, and the patches that keep seams away from the contacts."""
    candidates = [
        Candidate(photo.pixel_map.outline, photo.pixel_map.centre, photo.pixel_map.pixel_m, photo.rank)
        for photo in photos
    ]
    views = BestViews(candidates)
    shares = [Patch(number, share) for number in range(len(photos)) if not (share := views.share_of(number)).is_empty]
    unaligned = {number for number, photo in enumerate(photos) if not photo.is_aligned}
    return shares, patches(_marks(photos, contacts), candidates, views, unaligned)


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
