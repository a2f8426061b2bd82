"""The detect-sonar job."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..detection.fusion import fuse
from ..detection.loaded import Model
from ..errors import InputError
from ..files.areas import read_area
from ..files.rasters import gdal_settings, open_raster
from ..geometry.geodesy import WGS84, convert, convert_shape, within_reach
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.records import Batch, Contact, Coverage, Observations, Run, Sighting, Status
from ..survey.schema import REAL, WHOLE
from ..survey.store import check_destination
from ..work.progress import Progress
from ..work.run import work_for
from .examine import Findings, Task, examine
from .navigation import Settings
from .picture import SUFFIXES, list_records
from .sensor import SONAR
from .waterfall import UNDER_THE_SONAR

SIZES = ("length_m", "width_m", "height_m")
FIELDS = dict.fromkeys((*SIZES, "shadow_m", "range_m"), REAL) | {"ping": WHOLE}
SAME_PASS_PX = 500  # One file can hold several passes, which lie at least this many rows apart.
# An object seen end on looks much shorter, so only lengths that differ by both of these are of two objects.
SIZE_RATIO, SIZE_GAP_M = 3.0, 2.0


def different_objects(one: Sighting, other: Sighting) -> bool:
    if one.source == other.source and ("ping" not in one.details or abs(one.y_px - other.y_px) < SAME_PASS_PX):
        return True
    short, long = sorted(seen.details.get("length_m", np.nan) for seen in (one, other))
    return bool(long > SIZE_RATIO * short and long > short + SIZE_GAP_M)


def _in_zone(found: Findings, epsg: int) -> Findings:
    if not (own := found.epsg) or own == epsg:
        return found
    if not within_reach(epsg, own % 100 * 6 - 183):
        reason = "It lies far from the other files. Give it a survey of its own."
        lost = Coverage(found.coverage[0].source, Status.NO_POSITION, reason, found.coverage[0].gsd_cm)
        return Findings([lost], [replace(seen, fix=None) for seen in found.sightings])
    coverage = [
        replace(
            row,
            footprint=convert_shape(row.footprint, own, epsg),
            anchors=None if row.anchors is None else np.c_[row.anchors[:, :2], convert(row.anchors[:, 2:], own, epsg)],
        )
        for row in found.coverage
    ]
    sightings = [
        replace(seen, fix=seen.fix and replace(seen.fix, position=convert(seen.fix.position, own, epsg)))
        for seen in found.sightings
    ]
    return Findings(coverage, sightings, epsg)


def _less_what_others_saw(coverage: list[Coverage]) -> list[Coverage]:
    """The gap under one line is no gap where another line imaged it."""
    imaged = shapely.union_all([row.footprint for row in coverage if row.status is Status.IMAGED])
    rows = [
        # Opening drops the slivers that are left along the edges of the line's own swath.
        replace(row, footprint=row.footprint.difference(imaged).buffer(-0.05).buffer(0.05, join_style="mitre"))
        if row.reason == UNDER_THE_SONAR
        else row
        for row in coverage
    ]
    return [row for row in rows if row.reason != UNDER_THE_SONAR or not row.footprint.is_empty]


def _measured(contact: Contact) -> Contact:
    """Each size is the median of the passes that could measure it."""
    values = {name: [seen.details[name] for seen in contact.sightings if name in seen.details] for name in SIZES}
    return replace(contact, details={name: round(float(np.median(own)), 2) for name, own in values.items() if own})


def _parts(path: Path) -> list[Path]:
    if path.suffix.lower() != ".xtf":
        with suppress(InputError), open_raster(path) as dataset:  # The search says what is wrong with it.
            return [Path(name) for name in dataset.files]
    return []


def _damaged(found: Findings) -> bool:
    return any(row.status is Status.UNREADABLE for row in found.coverage)


def files_in(records: Path) -> list[Path]:
    """The file itself, or the sonar records in a folder."""
    return list_records(records, SUFFIXES, "XTF file, mosaic or picture")[1]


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
    check_destination(out)
    settings, chosen, area = Settings(**reading), Model.at(model, SONAR), read_area(boundary) if boundary else None
    detector = chosen.detector
    folder = records if records.is_dir() else records.parent
    paths = batch.files or files_in(records)
    threshold = min_score or detector.card.threshold
    progress.info(f"Model {detector.name} on {detector.device}, least score {threshold:g}.")
    tasks = [
        Task(path, path.relative_to(folder).as_posix(), settings, chosen, threshold, position_error, _parts(path))
        for path in paths
    ]
    searching = progress.part(0, 0.97)
    with gdal_settings(), work_for(out, scheduler) as work:
        one_by_one = partial(examine, progress=searching) if len(tasks) == 1 and work.is_local else examine
        findings = [found for _, found in work.map(one_by_one, tasks, _damaged, searching, "Searching files")]
    if all(row.status is Status.UNREADABLE for found in findings for row in found.coverage):
        raise InputError(("" if len(paths) == 1 else "No file can be read. ") + findings[0].coverage[0].reason)

    zones = Counter(found.epsg for found in findings if found.epsg)
    epsg = zones.most_common(1)[0][0] if zones else area.epsg if area else WGS84
    findings = [_in_zone(found, epsg) for found in findings]
    coverage = _less_what_others_saw([row for found in findings for row in found.coverage])
    contacts = fuse([seen for found in findings for seen in found.sightings], coverage, different_objects)
    parameters = {"records": records, "boundary": boundary, **chosen.record(threshold)}
    run = Run(
        "detect-sonar",
        folder,
        parameters | asdict(settings) | {"position_error": position_error},
        detector.sha256,
        batch,
    )
    survey = Observations(epsg, [*map(_measured, contacts)], coverage, run, area and area.in_crs(epsg), FIELDS)
    result = finish(survey, out, "swath part", work.notes())
    remarks = [f"{row.source}: {row.reason}" for row in coverage if row.status is Status.IMAGED and row.reason]
    return replace(result, warnings=result.warnings + remarks[:10])
