"""The work on one file: searching it window by window, and measuring and placing what is found."""

import math
import threading
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely

from ..detection.fusion import NORMAL_95
from ..detection.loaded import Model
from ..detection.search import at_seam, tiles
from ..detection.sightings import crops_of, sightings_of
from ..detection.windows import DAMAGED, WindowResult, anchored, merged_boxes, merged_patches
from ..errors import InputError
from ..files.images import rescale
from ..survey.records import DRAWS, Coverage, Fix, Sighting, Status
from ..work.progress import Progress
from ..work.threads import WORKERS, in_parallel
from .levelling import about_echoes, as_rgb
from .measure import Outline, height_from_shadow, outline, tails
from .navigation import Settings
from .picture import open_source
from .search import SONAR_OVERLAP, search
from .source import Bounds, Placed, Source

WINDOW_PIXELS, WINDOW_WIDTH_PX, OVERLAP_PX = 9_000_000, 4096, 384  # After scaling.
MAX_READ_PIXELS = 30_000_000
COARSEST_M = 0.15  # Above this, half a metre is three pixels.
CENTRE_M, CENTRE_SHARE = 0.15, 0.15  # The spread of a measured centre, and what each metre of length adds to it.

# Files run side by side, and so do their windows. This keeps the memory in use to that of one window a worker.
_SEARCHING = threading.BoundedSemaphore(WORKERS)


@dataclass(frozen=True)
class Task:
    path: Path
    source: str
    settings: Settings
    model: Model
    min_score: float
    position_error_m: float
    parts: list[Path]  # Other files that it depends on, such as a mosaic's world file.


@dataclass(frozen=True)
class Findings:
    coverage: list[Coverage]
    sightings: list[Sighting] = field(default_factory=list)
    epsg: int | None = None


def _windows(source: Source) -> list[Bounds]:
    overlap = math.ceil(OVERLAP_PX / source.scale.min())
    pixels = min(WINDOW_PIXELS / source.scale.prod(), MAX_READ_PIXELS)
    width = min(source.size[0], max(3 * overlap, int(WINDOW_WIDTH_PX * math.sqrt(pixels / WINDOW_PIXELS))))
    return tiles(source.size, (max(width, 3 * overlap), max(3 * overlap, int(pixels / width))), overlap)


def _search_window(source: Source, bounds: Bounds, task: Task) -> WindowResult:
    grey = source.grey(*bounds)
    if not grey.any():
        return WindowResult({})
    size = np.maximum(np.round(grey.shape[::-1] * source.scale), 1).astype(int)
    scaled = rescale(grey, float(source.scale.max()))
    scaled = scaled if scaled.shape[::-1] == tuple(size) else cv2.resize(scaled, size.tolist())
    picture, back = as_rgb(scaled), grey.shape[::-1] / size
    boxes = search(task.model.detector, picture, task.min_score)
    placed = boxes.moved(back, bounds[:2])
    real = np.array([not source.is_artefact(corners) for corners in placed.corners], bool)
    boxes, placed = boxes[real], placed[real]
    outlines = []
    for corners, (x, y) in zip(boxes.corners, placed.centres, strict=True):
        look = source.look(y)
        found = outline(scaled, corners, np.array([math.copysign(1, x - look.track_px), 0]) if look else None)
        length, width = (
            None if side is None or source.pixel_m is None else side * float(source.pixel_m[0] * back[0])
            for side in (found.length, found.width)
        )
        shadow = None if found.shadow is None else found.shadow * back + bounds[:2]
        outlines.append(Outline(found.centre * back + bounds[:2], length, width, shadow))
    cut, boxes = at_seam(placed, bounds, source.size), about_echoes(scaled, boxes)
    return WindowResult(
        source.shown(bounds, grey), boxes.moved(back, bounds[:2]), cut, crops_of(picture, boxes), outlines
    )


def _described(sighting: Sighting, found: Outline, source: Source, task: Task) -> Sighting:
    """With its measurements and its fix."""
    centre, look = found.centre.copy(), source.look(found.centre[1])
    sizes = {"length_m": found.length, "width_m": found.width}
    if source.pixel_m is not None and found.shadow is not None:
        sizes["shadow_m"] = float(np.hypot(*(found.shadow[1] - found.shadow[0]) * source.pixel_m))
    if source.pixel_m is not None and look and look.altitude_m:
        altitude, pixel_m = look.altitude_m, float(source.pixel_m[0])

        def slant_m(x_px: float) -> float:
            return max(altitude, math.hypot((x_px - look.track_px) * pixel_m, 0 if look.slant else altitude))

        height = 0.0
        if found.shadow is not None:
            start, end = (slant_m(x) for x in found.shadow[:, 0])
            sizes["height_m"] = height = max(0, height_from_shadow(altitude, start, end))
            sizes["shadow_m"] = math.sqrt(end**2 - altitude**2) * height / altitude
        # What stands proud of the seabed is nearer the sonar, and so is drawn nearer the track than it is.
        sizes["range_m"] = ground = math.sqrt(slant_m(centre[0]) ** 2 - (altitude - 0.7 * height) ** 2)
        centre[0] = look.track_px + math.copysign(ground / pixel_m, centre[0] - look.track_px)
    details: dict[str, Any] = {name: round(value, 2) for name, value in sizes.items() if value is not None}
    if look and look.ping is not None:
        details["ping"] = look.ping % 2**31
    if not (isinstance(source, Placed) and source.epsg):
        return replace(sighting, details=details)
    # Lines are run minutes apart, so their errors are taken to be unrelated.
    own_m = math.hypot(_spread_m(source, task, *centre), CENTRE_M, CENTRE_SHARE * (found.length or 2))
    draws = np.random.default_rng([zlib.crc32(task.source.encode()), int(sighting.y_px)])
    fix = Fix(source.to_map(centre[None])[0], draws.normal(0, own_m, (DRAWS, 2)).astype(np.float32), own_m)
    return replace(sighting, fix=fix, details=details)


def _spread_m(source: Placed, task: Task, x_px: float, y_px: float) -> float:
    return math.hypot(task.position_error_m / NORMAL_95, source.doubt_m(x_px, y_px))


def _coverage(source: Source, parts: list[WindowResult], task: Task) -> list[Coverage]:
    """One row for each state that some of the source is in. The first has its remarks and anchors."""
    gsd_cm = None if source.pixel_m is None else 100 * float(np.sqrt(source.pixel_m.prod()))
    rows = []
    for (status, reason), shapes in sorted(merged_patches(parts).items()):
        if status is Status.IMAGED and not source.epsg:
            status = Status.NO_POSITION
        elif status is Status.IMAGED and source.resolution_m and source.resolution_m > COARSEST_M:
            status = Status.TOO_COARSE
            reason = (
                f"It resolves {100 * source.resolution_m:.0f} cm, and small objects need {100 * COARSEST_M:.0f} cm."
            )
        footprint = shapely.union_all(shapes).simplify(0.03) if source.epsg else None
        rows.append(Coverage(task.source, status, reason, gsd_cm, footprint))
    rows = rows or [Coverage(task.source, Status.POOR_IMAGE, "It shows no echoes.", gsd_cm)]
    rows[0] = replace(rows[0], reason=" ".join([rows[0].reason, *source.remarks]).strip())
    if isinstance(source, Placed) and source.epsg:
        pixels, error_m = source.anchor_pixels(), NORMAL_95 * _spread_m(source, task, 0, source.size[1] / 2)
        rows = anchored(rows, pixels, source.to_map(pixels), error_m)
    return rows


def examine(task: Task, progress: Progress | None = None) -> Findings:
    """A file that cannot be read gives one row of coverage that says why."""
    try:
        with _SEARCHING:
            source = open_source(task.path, task.settings)
    except (InputError, OSError) as error:
        return Findings([Coverage(task.source, Status.UNREADABLE, getattr(error, "strerror", None) or str(error))])

    def work(bounds: Bounds) -> WindowResult:
        with _SEARCHING:
            try:
                return _search_window(source, bounds, task)
            except InputError:
                lost = isinstance(source, Placed) and shapely.transform(shapely.box(*bounds), source.to_map)
                return WindowResult({DAMAGED: lost or None})

    parts = list(in_parallel(work, _windows(source), progress or Progress(), f"Searching {task.source}"))
    boxes, crops, outlines = merged_boxes(parts, SONAR_OVERLAP)
    seen = sightings_of(task.source, boxes, task.model.detector.card.classes, crops)
    is_tail = tails(outlines, boxes.sizes.min(axis=1))
    sightings = [_described(seen[index], outlines[index], source, task) for index in np.flatnonzero(~is_tail)]
    return Findings(_coverage(source, parts, task), sightings, source.epsg)
