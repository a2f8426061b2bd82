"""The work on one file: searching it window by window, and then as a whole for wrecks."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from ..detection.boxes import Boxes, join
from ..detection.fusion import NORMAL_95
from ..detection.loaded import Model
from ..detection.search import Bounds, at_seam, tiles
from ..detection.sightings import crops_of, sightings_of
from ..detection.site import score_to_keep
from ..detection.windows import DAMAGED, WindowResult, anchored, merged_boxes, merged_patches
from ..errors import InputError
from ..files.images import rescale
from ..language import tr
from ..survey.records import Coverage, Sighting, Status
from ..work.progress import Progress
from ..work.threads import WORKERS, in_parallel
from .coverage import Cell, state_of
from .describing import described, spread_m, water_sighting
from .levelling import about_echoes, as_rgb
from .measure import outline, parts_of_wrecks, tails
from .picture import open_source
from .search import LONGEST_PX, PYRAMID_STEP, SONAR_OVERLAP, WRECK_PX, Scene, levels_for, search, wholes_first
from .settings import ReadSettings
from .source import Placed, Source
from .water_column import water_echoes
from .waterfall import Waterfall

# After scaling.
WINDOW_PIXELS = 9_000_000
WINDOW_WIDTH_PX = 4096
OVERLAP_PX = 384
MAX_READ_PIXELS = 30_000_000
WINDOW_LEVELS = 2  # What the coarser levels find is too long for the windows' overlap, and is sought in an overview.
OVERVIEW_SHRINK = PYRAMID_STEP**WINDOW_LEVELS
COARSEST_M = 0.15  # Above this, half a metre is three pixels.

# Files run side by side, and so do their windows. This keeps the memory in use to that of one window a worker.
_SEARCHING = threading.BoundedSemaphore(WORKERS)


@dataclass(frozen=True)
class FileTask:
    """All that one file's findings depend on."""

    path: Path
    source: str
    settings: ReadSettings
    model: Model
    min_score: float
    position_error_m: float
    parts: list[Path]  # Other files that it depends on, such as a mosaic's world file.


@dataclass(frozen=True)
class Findings:
    """What one file shows, in the UTM zone `epsg`."""

    coverage: list[Coverage]
    sightings: list[Sighting] = field(default_factory=list)
    epsg: int | None = None
    # For learning from the site. Wrecks, and what is in the water, keep their scores and come last in `sightings`.
    small: Boxes = field(default_factory=Boxes)  # The boxes of the first sightings.
    weak: Boxes = field(default_factory=Boxes)  # The candidates below the minimum score.


def examine(task: FileTask, progress: Progress | None = None) -> Findings:
    """A file that cannot be read gives one row of coverage that says why."""
    try:
        with _SEARCHING:
            source = open_source(task.path, task.settings)
    except (InputError, OSError) as error:
        return Findings([Coverage(task.source, Status.UNREADABLE, getattr(error, "strerror", None) or str(error))])
    if not source.other_shadows:
        return _findings(source, task, progress)
    with _SEARCHING:
        other = open_source(task.path, replace(task.settings, shadows=source.other_shadows))
    for each in (source, other):
        each.remarks += (tr("It is pale and may be a negative, so it was searched both ways. --shadows chooses one."),)
    return _both_ways(_findings(source, task, progress), _findings(other, task, None))


def _findings(source: Source, task: FileTask, progress: Progress | None) -> Findings:
    searching = _FileSearch(source, task)
    with ThreadPoolExecutor(1) as beside:
        listening = beside.submit(water_echoes, source.line) if isinstance(source, Waterfall) else None
        results = searching.results(progress or Progress())
    sightings, small = _sightings(source, results, task)
    if isinstance(source, Waterfall) and listening:
        heard = listening.result()
        echoes = [echo for echo in heard if echo.score >= task.min_score]
        if weaker := sum(task.min_score / 2 <= echo.score < task.min_score for echo in heard):
            source.remarks += (
                tr(
                    "The water column has {returns:# weak return|# weak returns} below the minimum score.",
                    returns=weaker,
                ),
            )
        sightings += [water_sighting(echo, task.source, source, task.position_error_m) for echo in echoes]
    return Findings(_coverage(source, results, task), sightings, source.epsg, small, join(searching.weak))


def _both_ways(usual: Findings, other: Findings) -> Findings:
    """Of two readings of one picture, the one with the best sighting, and what only the second one shows."""
    first, second = sorted(
        (usual, other), key=lambda found: -max((seen.certainty for seen in found.sightings), default=0)
    )
    more = [seen for seen in second.sightings if not any(_same_box(seen, known) for known in first.sightings)]
    return replace(first, sightings=first.sightings + more)


def _same_box(one: Sighting, other: Sighting) -> bool:
    """Whether they lie on the same echo and shadow. A wreck's box is never that of a small object on it."""
    reach_px = min(max(seen.w_px, seen.h_px) for seen in (one, other))
    longest_px = max(max(seen.w_px, seen.h_px) for seen in (one, other))
    return longest_px < 3 * reach_px and math.hypot(one.x_px - other.x_px, one.y_px - other.y_px) < reach_px


class _FileSearch:
    """Each window is searched for small objects, and leaves a shrunk copy of itself in the overview."""

    def __init__(self, source: Source, task: FileTask) -> None:
        self._source = source
        self._task = task
        self._windows = _windows(source)
        self._to_overview = source.scale / OVERVIEW_SHRINK
        width, height = np.ceil(source.size * self._to_overview).astype(int)
        self._overview = np.zeros((height, width), np.uint8)
        self.weak: list[Boxes] = []
        self._drawing = threading.Lock()
        self._in_parts = len(self._windows) > 1 and task.model.detector.card.sensor is not None

    def results(self, progress: Progress) -> list[WindowResult]:
        results = list(
            in_parallel(self._window, self._windows, progress, tr("Searching {source}", source=self._task.source))
        )
        if self._in_parts:
            height, width = self._overview.shape
            overlap = round(LONGEST_PX / OVERVIEW_SHRINK)
            results += map(self._overview_part, tiles((width, height), (4 * overlap, 4 * overlap), overlap))
        return results

    def _window(self, bounds: Bounds) -> WindowResult:
        source = self._source
        with _SEARCHING:
            try:
                grey = source.grey(*bounds)
            except InputError:
                lost = shapely.transform(shapely.box(*bounds), source.to_map) if isinstance(source, Placed) else None
                return WindowResult({DAMAGED: lost})
            if not grey.any():
                return WindowResult({})
            scaled = _resized(grey, np.round(grey.shape[::-1] * source.scale))
            levels = levels_for((scaled.shape[1], scaled.shape[0]))
            if self._in_parts:
                levels = levels[:WINDOW_LEVELS]
                self._keep_in_overview(scaled, bounds)
            return replace(self._searched(scaled, bounds, levels, 1.0), patches=source.shown(bounds, grey))

    def _keep_in_overview(self, scaled: np.ndarray, bounds: Bounds) -> None:
        left, top, right, bottom = np.round(bounds * np.tile(self._to_overview, 2)).astype(int)
        part = self._overview[top:bottom, left:right]
        if part.size:
            small = _resized(scaled, np.array(part.shape[::-1]))
            with self._drawing:  # The greater of two copies is the same whichever window is done first.
                np.maximum(part, small, out=part)

    def _overview_part(self, part: Bounds) -> WindowResult:
        left, top, right, bottom = part
        grey = self._overview[top:bottom, left:right]
        if not grey.any():
            return WindowResult({})
        corners = np.minimum(part / np.tile(self._to_overview, 2), 2 * self._source.size).round().astype(int).tolist()
        levels = levels_for((right - left, bottom - top), LONGEST_PX / OVERVIEW_SHRINK)
        with _SEARCHING:
            return self._searched(grey, (corners[0], corners[1], corners[2], corners[3]), levels, OVERVIEW_SHRINK)

    def _searched(self, grey: np.ndarray, bounds: Bounds, levels: range, shrunk: float) -> WindowResult:
        """What a picture of these bounds shows, in the source's pixels. Its notes are the outlines."""
        source = self._source
        origin = bounds[:2]
        back = np.subtract(bounds[2:], origin) / grey.shape[::-1]
        swath = source.swath((bounds[1] + bounds[3]) / 2)
        swath = swath and swath.moved(left_px=origin[0]).moved(1 / back[0])
        detector = self._task.model.detector
        min_score = self._task.min_score
        boxes = search(detector, Scene(grey, swath, levels, shrunk), score_to_keep(detector.card, min_score))
        self.weak.append(boxes[boxes.scores < min_score])
        boxes = boxes[boxes.scores >= min_score]
        boxes = boxes[np.array([not source.is_artefact(each) for each in boxes.moved(back, origin).corners], bool)]
        outlines = [
            outline(grey, corners, swath.away(x) if swath else None, shrunk).moved(back, origin)
            for corners, x in zip(boxes.corners, boxes.centres[:, 0], strict=True)
        ]
        cut = at_seam(boxes.moved(back, origin), bounds, source.size)
        boxes = about_echoes(grey, boxes) if shrunk == 1 else boxes
        return WindowResult({}, boxes.moved(back, origin), cut, crops_of(as_rgb(grey), boxes), outlines)


def _resized(grey: np.ndarray, size: np.ndarray) -> np.ndarray:
    size = np.maximum(size, 1).astype(int)
    scaled = rescale(grey, float((size / grey.shape[::-1]).max()))
    return scaled if scaled.shape[::-1] == tuple(size) else cv2.resize(scaled, size.tolist())


def _windows(source: Source) -> list[Bounds]:
    overlap = math.ceil(OVERLAP_PX / source.scale.min())
    pixels = min(WINDOW_PIXELS / source.scale.prod(), MAX_READ_PIXELS)
    width = max(3 * overlap, int(WINDOW_WIDTH_PX * math.sqrt(pixels / WINDOW_PIXELS)))
    return tiles(source.size, (width, max(3 * overlap, int(pixels / min(width, source.size[0])))), overlap)


def _sightings(source: Source, results: list[WindowResult], task: FileTask) -> tuple[list[Sighting], Boxes]:
    """One for each object, with wrecks last; and the boxes of those that are no wrecks.

    Repeats from other windows, the tails of shadows and the parts of wrecks are left out.
    """
    scale = float(source.scale.mean())
    together = WindowResult(
        {},
        wholes_first(join([result.boxes for result in results]), scale),
        np.concatenate([result.cut for result in results]),
        [crop for result in results for crop in result.crops],
        [note for result in results for note in result.notes],
    )
    boxes, crops, outlines = merged_boxes([together], SONAR_OVERLAP)
    seen = sightings_of(task.source, boxes, task.model.detector.card.classes, crops)
    parts = parts_of_wrecks(outlines, boxes, scale)
    if parts.any():
        source.remarks += (
            tr(
                "Counted as parts of a wreck, with no contact of their own: {finds:# find|# finds}.",
                finds=int(parts.sum()),
            ),
        )
    kept = ~(tails(outlines, boxes.sizes.min(axis=1)) | parts)
    small = kept & (scale * boxes.sizes.max(axis=1) <= WRECK_PX)
    order = np.r_[np.flatnonzero(small), np.flatnonzero(kept & ~small)]
    return [described(seen[index], outlines[index], source, task.position_error_m) for index in order], boxes[small]


def _coverage(source: Source, results: list[WindowResult], task: FileTask) -> list[Coverage]:
    """One row for each state that some of the source is in. The first has its remarks and anchors."""
    gsd_cm = None if source.pixel_m is None else 100 * float(np.sqrt(source.pixel_m.prod()))
    shapes = {state: shapely.union_all(own) if source.epsg else None for state, own in merged_patches(results).items()}
    imaged = state_of(Cell.IMAGED)
    if (folded := shapes.get(state_of(Cell.TURN))) and (seen := shapes.get(imaged)):
        shapes[imaged] = seen.difference(folded)
    rows = []
    for (status, reason), shape in sorted(shapes.items(), key=lambda item: item[0]):
        if status is Status.IMAGED and not source.epsg:
            status = Status.NO_POSITION
        elif status is Status.IMAGED and source.resolution_m and source.resolution_m > COARSEST_M:
            status = Status.TOO_COARSE
            reason = tr(
                "It resolves {resolution_cm:.0f} cm, and small objects need {coarsest_cm:.0f} cm.",
                resolution_cm=100 * source.resolution_m,
                coarsest_cm=100 * COARSEST_M,
            )
        rows.append(Coverage(task.source, status, reason, gsd_cm, shape and shape.simplify(0.03)))
    rows = rows or [Coverage(task.source, Status.POOR_IMAGE, tr("It shows no echoes."), gsd_cm)]
    rows[0] = replace(rows[0], reason=" ".join([rows[0].reason, *source.remarks]).strip())
    if isinstance(source, Placed) and source.epsg:
        pixels = source.anchor_pixels()
        error_m = NORMAL_95 * spread_m(source, task.position_error_m, 0, source.size[1] / 2)
        rows = anchored(rows, pixels, source.to_map(pixels), error_m)
    return rows
