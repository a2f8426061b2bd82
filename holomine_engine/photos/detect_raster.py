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
from ..geometry.shapes import polygons_of
from ..language import tr
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.green import with_green
from ..survey.observations import Batch, Observations, Run
from ..survey.records import Contact, Coverage, Status
from ..survey.store import check_destination
from ..survey.task import MIN_GAP_M2
from ..work.progress import Progress
from ..work.run import work_for
from . import quality
from .edges import without_edges
from .foliage import leaf_gaps, leafy_cells
from .look import Searcher
from .orthomosaic import Bounds, Orthomosaic, open_orthomosaic
from .search import ENOUGH_DETAIL, Lengths
from .target import Target

WINDOW_PX = 2700  # After scaling.
OVERLAP_PX = 96
CELL_PX = 64  # Coverage is drawn to this fineness,
EDGE_PX = 8  # and its edge against no-data to this.
_GREEN = (Status.IMAGED, "green")  # Among a window's patches: the part of its imaged patch that is green all over.


@dataclass(frozen=True)
class _Task:
    mosaic: Orthomosaic
    bounds: Bounds
    scale: np.ndarray
    judged_px: float | None  # The target's length, if it is long enough for blur to be judged.
    pixel_m: float | None  # After scaling.
    lengths: Lengths | None
    searcher: Searcher


_OPEN = threading.local()


def _dataset(mosaic: Orthomosaic) -> Any:
    """Each thread keeps its own, as GDAL's cannot be shared, and closing one would drop its cached blocks."""
    state = (mosaic.path, mosaic.path.stat().st_mtime_ns)
    if getattr(_OPEN, "state", None) != state:
        _OPEN.dataset = open_raster(mosaic.path)
        _OPEN.state = state
    return _OPEN.dataset


def _is_damaged(part: WindowResult) -> bool:
    return any(status is Status.UNREADABLE for status, _ in part.patches)


def _search_window(task: _Task) -> WindowResult:
    mosaic = task.mosaic
    bounds = task.bounds
    try:
        picture, valid = mosaic.read(_dataset(mosaic), bounds, task.scale)
    except RasterioError:
        return WindowResult({DAMAGED: shapely.box(*bounds)})
    if not valid.any():
        return WindowResult({})
    boxes = task.searcher.boxes(picture, task.lengths)
    placed = boxes.moved(np.subtract(bounds[2:], bounds[:2]) / picture.shape[1::-1], bounds[:2])
    shapes = _ground_shown(picture, valid, bounds, task.judged_px, task.pixel_m)
    return WindowResult(
        shapes, placed, at_seam(placed, bounds, mosaic.size), crops_of(picture, boxes, task.searcher.min_score)
    )


def _windows(mosaic: Orthomosaic, scale: np.ndarray, longest_px: float) -> list[Bounds]:
    width, height = (WINDOW_PX / scale).round().astype(int).tolist()
    overlap = math.ceil(max(OVERLAP_PX, longest_px) / scale.min())
    if mosaic.striped and mosaic.size[0] > width:
        # Low enough that a row of windows stays in GDAL's cache.
        width *= 3
        height = max(4 * overlap, min(height // 3, 30_000_000 // mosaic.size[0]))
    return tiles(mosaic.size, (width, height), overlap)


def _ground_shown(
    picture: np.ndarray, valid: np.ndarray, bounds: Bounds, length: float | None, pixel_m: float | None
) -> dict[tuple[Status, str], Any]:
    rows, columns = (max(1, side // CELL_PX) for side in picture.shape[:2])
    present = cv2.resize(valid.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    usable = (present > 0) & quality.usable_cells(picture, rows, columns)
    with_data = shapely.box(*bounds)
    if not valid.all():
        fine_size = [max(1, side // EDGE_PX) for side in picture.shape[1::-1]]
        with_data = outline_of(
            cv2.resize(valid.astype(np.float32), fine_size, interpolation=cv2.INTER_AREA) > 0.98, bounds
        )
    if usable.any() and length and quality.sharpness(picture, length) < quality.MIN_SHARPNESS:
        return {(Status.POOR_IMAGE, tr("Blurred.")): with_data}
    gaps = leaf_gaps(picture, pixel_m, rows, columns) if pixel_m else np.full(usable.shape, np.nan)
    leafy = usable & leafy_cells(gaps)
    return {
        (Status.IMAGED, ""): polygons_of(outline_of(usable & ~leafy, bounds).intersection(with_data)),
        _GREEN: outline_of(usable & ~leafy & (gaps >= 0), bounds),
        (Status.HIDDEN, tr("Under leaves.")): polygons_of(outline_of(leafy, bounds).intersection(with_data)),
        (Status.POOR_IMAGE, tr("Black, burnt out or blank.")): outline_of((present > 0.98) & ~usable, bounds),
    }


def _coverage(
    mosaic: Orthomosaic, parts: list[WindowResult], target: Target, gsd_cm: float | None, boundary: Any, error_m: float
) -> list[Coverage]:
    """One row for each state that some of the raster is in."""
    merged = merged_patches(parts)
    green = shapely.union_all(merged.pop(_GREEN, []))
    if not merged:
        if boundary:
            raise InputError(tr("{file} holds only no-data within the boundary.", file=mosaic.path.name))
        raise InputError(tr("{file} holds only no-data.", file=mosaic.path.name))
    if all(status is Status.UNREADABLE for status, _ in merged):
        raise InputError(tr("{file} is damaged or cut short: no part of it can be read.", file=mosaic.path.name))
    rows = []
    for (status, reason), shapes in merged.items():
        footprint = shapely.make_valid(mosaic.shape_to_map(shapely.union_all(shapes))) if mosaic.crs else None
        row = Coverage(mosaic.path.name, status, reason, gsd_cm, footprint)
        if status is Status.IMAGED:
            row = _judged(row, target)
        if footprint is None:
            rows.append(row)
        elif row.status is Status.IMAGED:
            rows += _imaged_rows(row, shapely.make_valid(mosaic.shape_to_map(green)), boundary, error_m)
        elif within := _within(footprint, boundary):
            rows.append(replace(row, footprint=within))
    if mosaic.crs and rows:
        pixels = anchor_pixels(mosaic.size)
        rows = anchored(rows, pixels, mosaic.to_map(pixels), error_m)
    return rows


def _judged(row: Coverage, target: Target) -> Coverage:
    """The row of sharp and open ground, which is imaged if it has a place and is fine enough."""
    if row.footprint is None:
        return replace(row, status=Status.NO_POSITION, reason=tr("The raster has no coordinate system."))
    if not row.gsd_cm:
        return row
    pixel_m = row.gsd_cm / 100
    row = replace(row, details=target.coverage_details(pixel_m))
    if pixel_m > target.coarsest_m:
        return replace(row, status=Status.TOO_COARSE, reason=target.too_coarse(pixel_m))
    return row


def _imaged_rows(row: Coverage, green: shapely.Geometry, boundary: Any, error_m: float) -> list[Coverage]:
    """The imaged ground, less its position error at its edges and holes. What is green all over has its own row."""
    footprint = _within(without_edges(row.footprint, error_m), boundary)
    if footprint.is_empty:
        reason = tr(
            "No ground is farther than the position error of {error_m:.1f} m from an edge or a hole, so none counts. "
            "If the orthomosaic is placed better than that, give its position error.",
            error_m=error_m,
        )
        return [replace(row, reason=reason, footprint=None)]
    rows = [
        replace(row, footprint=polygons_of(footprint - green)),
        with_green(replace(row, footprint=polygons_of(footprint & green)), 1),
    ]
    return [each for each in rows if each.footprint.area > MIN_GAP_M2] or [replace(row, footprint=footprint)]


def _within(ground: shapely.Geometry, boundary: Any) -> shapely.MultiPolygon:
    return polygons_of(ground if boundary is None else ground & boundary)


def _tasks(mosaic: Orthomosaic, pixel_m: np.ndarray | None, searcher: Searcher, area: Any) -> list[_Task]:
    """The windows that touch the area, if there is one, at no more detail than the model needs."""
    card = searcher.model.detector.card
    target = searcher.target
    scale = np.ones(2)
    length = working_m = None
    if pixel_m is not None:
        enough_m = target.length_m / (ENOUGH_DETAIL * card.object_px) if card.sizes and card.object_px else 0
        working_m = max(pixel_m.min(), enough_m)
        scale = pixel_m / working_m
        length = target.length_m / working_m
    windows = _windows(mosaic, scale, length * target.longest_m / target.length_m if length else 0)
    if area:
        reach = area.buffer(target.longest_m)  # An object is kept if any part of it can lie within the boundary.
        windows = [bounds for bounds in windows if reach.intersects(mosaic.shape_to_map(shapely.box(*bounds)))]
        if not windows:
            raise InputError(tr("The boundary does not touch {file}.", file=mosaic.path.name))
    lengths = (length, length) if length and card.sizes else None
    judged_px = length if length and length >= target.min_px else None
    return [_Task(mosaic, bounds, scale, judged_px, working_m, lengths, searcher) for bounds in windows]


def _contacts(
    mosaic: Orthomosaic, parts: list[WindowResult], searcher: Searcher, area: Any, error_m: float
) -> list[Contact]:
    """One for each object that reaches into the area, if there is one."""
    [(boxes, crops)] = searcher.settled([merged_boxes(parts)[:2]])
    sightings = sightings_of(mosaic.path.name, boxes, searcher.model.detector.card.classes, crops)
    contacts = [Contact([sighting], sighting.score, 1) for sighting in sightings]
    if not (mosaic.crs and contacts):
        return contacts
    outlines = shapely.transform(shapely.box(*boxes.corners.T), mosaic.to_map)
    return [
        replace(contact, position=position, error_m=error_m)
        for contact, position, outline in zip(contacts, mosaic.to_map(boxes.centres), outlines, strict=True)
        if not area or area.intersects(outline)
    ]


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
    """Search an orthomosaic window by window, and store what is found in the survey."""
    if out.resolve() == raster.resolve():
        raise InputError(tr("The survey must be another file than the orthomosaic."))
    check_destination(out)
    searcher = Searcher.of(model, min_score, classes, progress)
    mosaic = open_orthomosaic(raster)
    if boundary and not mosaic.crs:
        raise InputError(
            tr("{raster} has no coordinate system, so the boundary cannot be laid on it.", raster=raster.name)
        )
    area = read_area(boundary).in_crs(mosaic.epsg) if boundary else None
    pixel_m = np.full(2, gsd / 100) if gsd and mosaic.pixel_m is None else mosaic.pixel_m
    error_m = math.hypot(position_error, mosaic.misfit_m)
    # What lies within the boundary may be drawn this far outside it.
    searched = area and area.buffer(error_m)

    tasks = _tasks(mosaic, pixel_m, searcher, searched)
    with gdal_settings(), work_for(out, scheduler) as work:
        found = work.map(_search_window, tasks, _is_damaged, progress.part(0, 0.97), tr("Searching windows"))
        parts = [part for _, part in found]

    contacts = _contacts(mosaic, parts, searcher, searched, error_m)
    gsd_cm = None if pixel_m is None else 100 * float(np.sqrt(pixel_m.prod()))
    parameters = {"raster": raster, "boundary": boundary, "gsd": gsd, "position_error": position_error}
    run = Run("detect-raster", raster.parent, parameters | searcher.record(), searcher.model.sha256, batch)
    coverage = _coverage(mosaic, parts, searcher.target, gsd_cm, area, error_m)
    return finish(Observations(mosaic.epsg, contacts, coverage, run, area), out, "raster part", work.notes())
