"""The detect-raster job."""

import math
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from rasterio.errors import RasterioError

from ..detection.search import at_seam, tiles
from ..detection.sightings import crops_of, sightings_of
from ..detection.windows import DAMAGED, WindowResult, anchored, merged_boxes, merged_patches
from ..errors import InputError
from ..files.areas import outline_of, read_area
from ..files.rasters import anchor_pixels, gdal_settings, open_raster
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.records import Batch, Contact, Coverage, Observations, Run, Status
from ..survey.store import check_destination
from ..work.progress import Progress
from ..work.run import work_for
from . import quality
from .look import Searcher
from .orthomosaic import Bounds, Orthomosaic, open_orthomosaic
from .search import ENOUGH_DETAIL, Lengths
from .target import Target

WINDOW_PX = 2700  # After scaling.
OVERLAP_PX = 96
CELL_PX = 64  # Coverage is drawn to this fineness.


@dataclass(frozen=True)
class _Task:
    mosaic: Orthomosaic
    bounds: Bounds
    scale: np.ndarray
    judged_px: float | None  # The target's length, if it is long enough for blur to be judged.
    lengths: Lengths | None
    searcher: Searcher


_OPEN = threading.local()


def _dataset(mosaic: Orthomosaic) -> Any:
    """Each thread keeps its own, as GDAL's cannot be shared, and closing one would drop its cached blocks."""
    state = (mosaic.path, mosaic.path.stat().st_mtime_ns)
    if getattr(_OPEN, "state", None) != state:
        _OPEN.dataset, _OPEN.state = open_raster(mosaic.path), state
    return _OPEN.dataset


def _search_window(task: _Task) -> WindowResult:
    mosaic, bounds = task.mosaic, task.bounds
    try:
        picture, valid = mosaic.read(_dataset(mosaic), bounds, task.scale)
    except RasterioError:
        return WindowResult({DAMAGED: shapely.box(*bounds)})
    if not valid.any():
        return WindowResult({})
    boxes = task.searcher.boxes(picture, task.lengths)
    placed = boxes.moved(np.subtract(bounds[2:], bounds[:2]) / picture.shape[1::-1], bounds[:2])
    shapes = _ground_shown(picture, valid, bounds, task.judged_px)
    return WindowResult(
        shapes, placed, at_seam(placed, bounds, mosaic.size), crops_of(picture, boxes, task.searcher.min_score)
    )


def _windows(mosaic: Orthomosaic, scale: np.ndarray, longest_px: float) -> list[Bounds]:
    width, height = (WINDOW_PX / scale).round().astype(int).tolist()
    overlap = math.ceil(max(OVERLAP_PX, longest_px) / scale.min())
    if mosaic.striped and mosaic.size[0] > width:
        # Low enough that a row of windows stays in GDAL's cache.
        width, height = 3 * width, max(4 * overlap, min(height // 3, 30_000_000 // mosaic.size[0]))
    return tiles(mosaic.size, (width, height), overlap)


def _ground_shown(
    picture: np.ndarray, valid: np.ndarray, bounds: Bounds, length: float | None
) -> dict[tuple[Status, str], Any]:
    rows, columns = (max(1, side // CELL_PX) for side in picture.shape[:2])
    present = cv2.resize(valid.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA) > 0.98
    usable = present & quality.usable_cells(picture, rows, columns)
    if usable.any() and length and quality.sharpness(picture, length) < quality.MIN_SHARPNESS:
        return {(Status.POOR_IMAGE, "Blurred."): outline_of(present, bounds)}
    return {
        (Status.IMAGED, ""): outline_of(usable, bounds),
        (Status.POOR_IMAGE, "Black, burnt out or blank."): outline_of(present & ~usable, bounds),
    }


def _coverage(
    mosaic: Orthomosaic, parts: list[WindowResult], target: Target, gsd_cm: float | None, boundary: Any, error_m: float
) -> list[Coverage]:
    """One row for each state that some of the raster is in."""
    merged = merged_patches(parts)
    if not merged:
        raise InputError(f"{mosaic.path.name} holds only no-data{' within the boundary' if boundary else ''}.")
    if all(status is Status.UNREADABLE for status, _ in merged):
        raise InputError(f"{mosaic.path.name} is damaged or cut short: no part of it can be read.")
    rows = []
    for (status, reason), shapes in merged.items():
        footprint = mosaic.shape_to_map(shapely.union_all(shapes)) if mosaic.crs else None
        if footprint is not None and boundary is not None:
            footprint = shapely.make_valid(footprint).intersection(boundary)
        if status is Status.IMAGED and not mosaic.crs:
            status, reason = Status.NO_POSITION, "The raster has no coordinate system."
        elif status is Status.IMAGED and gsd_cm and gsd_cm / 100 > target.coarsest_m:
            status, reason = Status.TOO_COARSE, target.too_coarse(gsd_cm / 100)
        if footprint is None or not footprint.is_empty:
            clear = status in (Status.IMAGED, Status.TOO_COARSE)
            details = target.coverage_details(gsd_cm / 100) if gsd_cm and clear else {}
            rows.append(Coverage(mosaic.path.name, status, reason, gsd_cm, footprint, details))
    if mosaic.crs and rows:
        pixels = anchor_pixels(mosaic.size)
        rows = anchored(rows, pixels, mosaic.to_map(pixels), error_m)
    return rows


def detect_raster(
    *,
    raster: Path,
    boundary: Path | None,
    model: Path | None,
    classes: str | None,
    min_score: float | None,
    gsd: float | None,
    position_error: float,
    scheduler: str | None,
    out: Path,
    batch: Batch,
    progress: Progress,
) -> SurveyResult:
    if out.resolve() == raster.resolve():
        raise InputError("The survey must be another file than the orthomosaic.")
    check_destination(out)
    searcher = Searcher.of(model, min_score, classes, progress)
    card = searcher.model.detector.card
    target = searcher.target
    mosaic = open_orthomosaic(raster)
    position_error = math.hypot(position_error, mosaic.misfit_m)
    if boundary and not mosaic.crs:
        raise InputError(f"{raster.name} has no coordinate system, so the boundary cannot be laid on it.")
    area = read_area(boundary).in_crs(mosaic.epsg) if boundary else None

    pixel_m = mosaic.pixel_m if mosaic.pixel_m is not None else np.full(2, gsd / 100) if gsd else None
    scale, length = np.ones(2), None
    if pixel_m is not None:
        working_m = max(
            pixel_m.min(), target.length_m / (ENOUGH_DETAIL * card.object_px) if card.sizes and card.object_px else 0
        )
        scale, length = pixel_m / working_m, target.length_m / working_m
    lengths: Lengths | None = (length, length) if length and card.sizes else None

    windows = _windows(mosaic, scale, length * target.longest_m / target.length_m if length else 0)
    # An object is kept if any part of it can lie within the boundary.
    reach = area.buffer(target.longest_m) if area else None
    if reach:
        windows = [bounds for bounds in windows if reach.intersects(mosaic.shape_to_map(shapely.box(*bounds)))]
        if not windows:
            raise InputError(f"The boundary does not touch {raster.name}.")

    judged_px = length if length and length >= target.min_px else None
    tasks = [_Task(mosaic, bounds, scale, judged_px, lengths, searcher) for bounds in windows]
    with gdal_settings(), work_for(out, scheduler) as work:
        found = work.map(
            _search_window, tasks, lambda part: DAMAGED in part.patches, progress.part(0, 0.97), "Searching windows"
        )
        parts = [part for _, part in found]

    [(boxes, crops)] = searcher.settled([merged_boxes(parts)[:2]])
    sightings = sightings_of(raster.name, boxes, card.classes, crops)
    contacts = [Contact([sighting], sighting.score, 1) for sighting in sightings]
    if mosaic.crs and contacts:
        outlines = shapely.transform(shapely.box(*boxes.corners.T), mosaic.to_map)
        contacts = [
            replace(contact, position=position, error_m=position_error)
            for contact, position, outline in zip(contacts, mosaic.to_map(boxes.centres), outlines, strict=True)
            if not area or area.intersects(outline)
        ]
    gsd_cm = None if pixel_m is None else 100 * float(np.sqrt(pixel_m.prod()))
    parameters = {"raster": raster, "boundary": boundary, "gsd": gsd, "position_error": position_error}
    run = Run("detect-raster", raster.parent, parameters | searcher.record(), searcher.model.sha256, batch)
    coverage = _coverage(mosaic, parts, target, gsd_cm, area, position_error)
    return finish(Observations(mosaic.epsg, contacts, coverage, run, area), out, "raster part", work.notes())
