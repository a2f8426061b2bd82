"""The detect-raster job."""

import math
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from rasterio.errors import RasterioError

from ..areas import read_area
from ..detection.boxes import Boxes, best_of_each_object, join
from ..detection.model import Detector
from ..detection.search import ENOUGH_DETAIL, Lengths, at_seam, search, spans
from ..detection.sightings import crops_of, sightings_of
from ..errors import InputError
from ..progress import Progress, Result
from ..rasters import open_raster
from ..survey.finish import finish
from ..survey.records import Contact, Coverage, Run, Status, Survey
from ..survey.store import check_destination
from ..threads import in_parallel
from . import quality
from .orthomosaic import Bounds, Orthomosaic, gdal_settings, open_orthomosaic
from .target import Target

WINDOW_PX = 2700  # After scaling.
OVERLAP_PX = 96
ANCHORS_A_SIDE = 17
CELL_PX = 64  # Coverage is drawn to this fineness.


@dataclass(frozen=True)
class _Part:
    """One window's result, in the raster's pixels."""

    shapes: dict[tuple[Status, str], Any]
    boxes: Boxes = field(default_factory=Boxes)
    cut: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    crops: list[bytes] = field(default_factory=list)


def _windows(mosaic: Orthomosaic, scale: np.ndarray) -> list[Bounds]:
    width, height = (WINDOW_PX / scale).round().astype(int).tolist()
    overlap = math.ceil(OVERLAP_PX / scale.min())
    if mosaic.striped and mosaic.size[0] > width:
        # Low enough that a row of windows stays in GDAL's cache.
        width, height = 3 * width, max(4 * overlap, min(height // 3, 30_000_000 // mosaic.size[0]))
    across, down = spans(mosaic.size[0], width, overlap), spans(mosaic.size[1], height, overlap)
    return [(left, top, right, bottom) for (top, bottom), (left, right) in product(down, across)]


def _outline(cells: np.ndarray, bounds: Bounds) -> Any:
    """The marked cells of a grid over the window, as one shape."""
    left, top, right, bottom = bounds
    x, y = np.linspace(left, right, cells.shape[1] + 1), np.linspace(top, bottom, cells.shape[0] + 1)
    edges = np.diff(cells.astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    return shapely.union_all(shapely.box(x[starts], y[rows], x[ends], y[rows + 1])).simplify(0)


def _ground_shown(
    picture: np.ndarray, valid: np.ndarray, bounds: Bounds, length: float | None
) -> dict[tuple[Status, str], Any]:
    rows, columns = (max(1, side // CELL_PX) for side in picture.shape[:2])
    present = cv2.resize(valid.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA) > 0.98
    usable = present & quality.usable_cells(picture, rows, columns)
    if usable.any() and length and quality.sharpness(picture, length) < quality.MIN_SHARPNESS:
        return {(Status.POOR_IMAGE, "Blurred."): _outline(present, bounds)}
    return {
        (Status.IMAGED, ""): _outline(usable, bounds),
        (Status.POOR_IMAGE, "Black, burnt out or blank."): _outline(present & ~usable, bounds),
    }


def _coverage(
    mosaic: Orthomosaic, parts: list[_Part], target: Target, gsd_cm: float | None, boundary: Any, error_m: float
) -> list[Coverage]:
    """One row for each state that some of the raster is in."""
    merged: dict[tuple[Status, str], list[Any]] = {}
    for part in parts:
        for key, shape in part.shapes.items():
            if not shape.is_empty:
                merged.setdefault(key, []).append(shape)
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
            rows.append(Coverage(mosaic.path.name, status, reason, gsd_cm, footprint))
    if mosaic.crs and rows:
        pixels = np.array(list(product(*(np.linspace(0, side, ANCHORS_A_SIDE) for side in mosaic.size))))
        rows = [replace(row, error_m=error_m) for row in rows]
        rows[0] = replace(rows[0], anchors=np.c_[pixels, mosaic.to_map(pixels)])
    return rows


def detect_raster(
    *,
    raster: Path,
    boundary: Path | None,
    model: Path | None,
    min_score: float | None,
    gsd: float | None,
    position_error: float,
    out: Path,
    progress: Progress,
) -> Result:
    if out.resolve() == raster.resolve():
        raise InputError("The survey must be another file than the orthomosaic.")
    check_destination(out)
    detector, mosaic = Detector(model), open_orthomosaic(raster)
    card, target = detector.card, Target.of(detector.card)
    threshold = min_score or card.threshold
    if boundary and not mosaic.crs:
        raise InputError(f"{raster.name} has no coordinate system, so the boundary cannot be laid on it.")
    area = read_area(boundary).in_crs(mosaic.epsg) if boundary else None

    pixel_m = mosaic.pixel_m if mosaic.pixel_m is not None else np.full(2, gsd / 100) if gsd else None
    scale, length = np.ones(2), None
    if pixel_m is not None:
        working_m = max(
            pixel_m.min(), card.object_m / (ENOUGH_DETAIL * card.object_px) if card.object_m and card.object_px else 0
        )
        scale, length = pixel_m / working_m, target.length_m / working_m
    lengths: Lengths | None = (length, length) if length and card.object_m else None
    hopeless = bool(lengths and not target.worth_searching(target.length_m / lengths[0]))

    windows = _windows(mosaic, scale)
    # An object is kept if any part of it can lie within the boundary.
    reach = area.buffer(target.length_m) if area else None
    if reach:
        windows = [bounds for bounds in windows if reach.intersects(mosaic.shape_to_map(shapely.box(*bounds)))]
        if not windows:
            raise InputError(f"The boundary does not touch {raster.name}.")

    local, stack = threading.local(), ExitStack()

    def search_window(bounds: Bounds) -> _Part:
        if not hasattr(local, "dataset"):  # GDAL datasets cannot be shared between threads.
            local.dataset = open_raster(raster)
            stack.callback(local.dataset.close)
        try:
            picture, valid = mosaic.read(local.dataset, bounds, scale)
        except RasterioError:
            return _Part({(Status.UNREADABLE, "This part of the file is damaged or cut short."): shapely.box(*bounds)})
        if not valid.any():
            return _Part({})
        shapes = _ground_shown(picture, valid, bounds, length if length and length >= target.min_px else None)
        boxes = Boxes() if hopeless else search(detector, picture, lengths, threshold)
        placed = boxes.moved(np.subtract(bounds[2:], bounds[:2]) / picture.shape[1::-1], bounds[:2])
        return _Part(shapes, placed, at_seam(placed, bounds, mosaic.size), crops_of(picture, boxes))

    progress.info(f"Model {detector.name} on {detector.device}, least score {threshold:g}.")
    with gdal_settings(), stack:
        parts = list(in_parallel(search_window, windows, progress.part(0, 0.97), "Searching windows"))

    boxes, crops = join([part.boxes for part in parts]), [crop for part in parts for crop in part.crops]
    kept = best_of_each_object(boxes, np.concatenate([part.cut for part in parts]))
    kept = kept[np.argsort(-boxes.scores[kept], kind="stable")]
    sightings = sightings_of(raster.name, boxes[kept], card.classes, [crops[index] for index in kept])
    contacts = [Contact([sighting], sighting.score, 1) for sighting in sightings]
    if mosaic.crs and contacts:
        outlines = shapely.transform(shapely.box(*boxes[kept].corners.T), mosaic.to_map)
        contacts = [
            replace(contact, position=position, error_m=position_error)
            for contact, position, outline in zip(contacts, mosaic.to_map(boxes[kept].centres), outlines, strict=True)
            if not area or area.intersects(outline)
        ]
    gsd_cm = None if pixel_m is None else 100 * float(np.sqrt(pixel_m.prod()))
    parameters = {"raster": raster, "boundary": boundary, "model": detector.name, "min_score": threshold, "gsd": gsd}
    run = Run("detect-raster", raster.parent, parameters | {"position_error": position_error}, detector.sha256)
    coverage = _coverage(mosaic, parts, target, gsd_cm, area, position_error)
    return finish(Survey(mosaic.epsg, contacts, coverage, run, area), out, "raster part", [])
