"""The detect-sonar job."""

from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..detection.boxes import join
from ..detection.card import Card
from ..detection.fusion import fuse
from ..detection.loaded import Model
from ..detection.site import learn_site
from ..errors import InputError
from ..files.areas import read_area
from ..files.rasters import gdal_settings
from ..geometry.geodesy import WGS84, central_meridian, convert, within_reach
from ..language import tr
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.observations import Batch, Observations, Run
from ..survey.places import coverage_in_zone
from ..survey.records import Contact, Coverage, Sighting, Status
from ..survey.schema import REAL, WHOLE
from ..survey.store import check_destination
from ..work.progress import Progress
from ..work.run import work_for
from .coverage import REASONS
from .describing import IN_WATER
from .examine import FileTask, Findings, examine
from .picture import SUFFIXES, Listing, list_records, parts_of
from .sensor import SONAR
from .settings import ReadSettings

RECORDS = tr("XTF file, mosaic or picture")
SIZES = ("length_m", "width_m", "height_m")
FIELDS = dict.fromkeys((*SIZES, "shadow_m", "range_m", "above_m"), REAL) | {"ping": WHOLE}
SAME_PASS_PX = 500  # One file can hold several passes, which lie at least this many rows apart.
# An object seen end on looks much shorter, so only lengths that differ by both of these are of two objects.
SIZE_RATIO = 3.0
SIZE_GAP_M = 2.0
REMARKS_SHOWN = 10


def files_in(records: Path) -> list[Path]:
    """The file itself, or the sonar records in a folder."""
    return list_records(records, SUFFIXES, RECORDS).paths


def detect_sonar(
    *,
    records: Path,
    boundary: Path | None,
    model: Path | None,
    min_score: float | None,
    position_error: float,
    scheduler: str | None,
    out: Path,
    batch: Batch,
    progress: Progress,
    **reading: Any,
) -> SurveyResult:
    """Search the records, fuse the passes over each object, and store them as one flight of the survey."""
    check_destination(out)
    settings = ReadSettings(**reading)
    chosen = Model.at(model, SONAR)
    area = read_area(boundary) if boundary else None
    listing = list_records(records, SUFFIXES, RECORDS, out)
    detector = chosen.detector
    threshold = chosen.min_score(min_score, progress)
    tasks = [
        FileTask(path, listing.name(path), settings, chosen, threshold, position_error, parts_of(path))
        for path in batch.files or listing.paths
    ]
    findings, notes = _searched(tasks, out, scheduler, progress.part(0, 0.97))
    findings = _after_site_learning(findings, detector.card, threshold)

    zones = Counter(found.epsg for found in findings if found.epsg)
    epsg = zones.most_common(1)[0][0] if zones else area.epsg if area else WGS84
    findings = [_in_zone(found, epsg) for found in findings]
    coverage = _less_what_others_saw([row for found in findings for row in found.coverage])
    contacts = fuse([seen for found in findings for seen in found.sightings], coverage, different_objects)
    parameters = {"records": records, "boundary": boundary, **chosen.record(threshold), **asdict(settings)}
    run = Run("detect-sonar", listing.folder, parameters | {"position_error": position_error}, detector.sha256, batch)
    observed = Observations(epsg, [*map(_measured, contacts)], coverage, run, area and area.in_crs(epsg), FIELDS)
    result = finish(observed, out, "swath part", notes)
    return replace(result, warnings=result.warnings + _remarks(coverage, listing))


def _searched(
    tasks: list[FileTask], out: Path, scheduler: str | None, progress: Progress
) -> tuple[list[Findings], list[str]]:
    """Each file's findings, and lines for the summary."""
    with gdal_settings(), work_for(out, scheduler) as work:
        one_by_one = partial(examine, progress=progress) if len(tasks) == 1 and work.is_local else examine
        findings = [found for _, found in work.map(one_by_one, tasks, _damaged, progress, tr("Searching files"))]
    if all(row.status is Status.UNREADABLE for found in findings for row in found.coverage):
        raise InputError(("" if len(tasks) == 1 else tr("No file can be read.") + " ") + findings[0].coverage[0].reason)
    return findings, work.notes()


def _damaged(found: Findings) -> bool:
    return any(row.status is Status.UNREADABLE for row in found.coverage)


def _after_site_learning(findings: list[Findings], card: Card, threshold: float) -> list[Findings]:
    """With lower scores for what looks like the site's own clutter."""
    *learnt, _ = learn_site(card, [*(found.small for found in findings), join([found.weak for found in findings])])
    kept = []
    for found, boxes in zip(findings, learnt, strict=True):
        small = [
            replace(seen, score=score) for seen, score in zip(found.sightings, boxes.scores.tolist(), strict=False)
        ]
        small = [seen for seen in small if seen.certainty >= threshold]
        kept.append(replace(found, sightings=small + found.sightings[len(boxes) :]))
    return kept


def different_objects(one: Sighting, other: Sighting) -> bool:
    """Whether two sightings cannot be of one object, however close they lie."""
    if (one.kind == IN_WATER) != (other.kind == IN_WATER):
        return True
    if one.source == other.source and ("ping" not in one.details or abs(one.y_px - other.y_px) < SAME_PASS_PX):
        return True
    short, long = sorted(seen.details.get("length_m", np.nan) for seen in (one, other))
    return bool(long > SIZE_RATIO * short and long > short + SIZE_GAP_M)


def _in_zone(found: Findings, epsg: int) -> Findings:
    if not (own := found.epsg) or own == epsg:
        return found
    if not within_reach(epsg, central_meridian(own)):
        reason = tr("It lies far from the other files. Give it a survey of its own.")
        lost = Coverage(found.coverage[0].source, Status.NO_POSITION, reason, found.coverage[0].gsd_cm)
        return Findings([lost], [replace(seen, fix=None) for seen in found.sightings])
    sightings = [
        replace(seen, fix=seen.fix and replace(seen.fix, position=convert(seen.fix.position, own, epsg)))
        for seen in found.sightings
    ]
    return Findings([coverage_in_zone(row, own, epsg) for row in found.coverage], sightings, epsg)


def _less_what_others_saw(coverage: list[Coverage]) -> list[Coverage]:
    """What one pass saw poorly, such as the gap under it or a shadow, is no gap where another imaged it."""
    imaged = np.array([row.footprint for row in coverage if row.status is Status.IMAGED], object)
    index = shapely.STRtree(imaged)
    rows = []
    for row in coverage:
        if row.reason in REASONS.values() and row.anchors is None:
            rest = row.footprint.difference(shapely.union_all(imaged[index.query(row.footprint)]))
            # Opening drops the slivers that are left along the edges of the line's own swath.
            row = replace(row, footprint=rest.buffer(-0.05, join_style="mitre").buffer(0.05, join_style="mitre"))
            if row.footprint.is_empty:
                continue
        rows.append(row)
    return rows


def _measured(contact: Contact) -> Contact:
    """Each size is the median of the passes that could measure it."""
    values = {name: [seen.details[name] for seen in contact.sightings if name in seen.details] for name in SIZES}
    return replace(contact, details={name: round(float(np.median(own)), 2) for name, own in values.items() if own})


def _remarks(coverage: list[Coverage], listing: Listing) -> list[str]:
    remarks = [f"{row.source}: {row.reason}" for row in coverage if row.status is Status.IMAGED and row.reason]
    return remarks[:REMARKS_SHOWN] + listing.warnings(tr("XTF files, mosaics and pictures"))
