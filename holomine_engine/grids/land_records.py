"""Each cell's land status and label: read from a grid, and brought up to date with what teams report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.dates import meanings
from ..files.layer_paths import layer_path
from ..files.layers import Layer, as_text, layer_names, read_layer
from ..geometry.geodesy import WGS84, convert_shape
from ..language import tr
from .cells import Grid
from .overlays import cells_within, owners_met, share_covered
from .status import OPEN_FIELD, OPEN_HAZARDS, RELEASED, STATUS_FIELD, WORK_FIELD, LandStatus, Work
from .status_words import status_meant

FINDS_LAYER = "finds"
RESULT_LAYERS = (FINDS_LAYER, "hazard_areas", "surveyed")  # Of the file that import-field-results writes.
SURVEYED_SHARE = 0.5  # Of a cell, for it to count as an example of land without mines.
_TEXTS = np.array([status.text for status in LandStatus], object)


@dataclass(frozen=True)
class LandRecords:
    """One entry for each cell of a grid."""

    status: np.ndarray  # LandStatus numbers.
    labels: np.ndarray  # 1 where mines were ever found, 0 where survey found none, and -1 elsewhere.
    open_share: np.ndarray  # Of the cell, that is not released.

    def columns(self, label: str) -> dict[str, np.ndarray]:
        """As a grid's columns, with the labels in the one called `label`."""
        return {
            label: np.ma.masked_less(self.labels.astype(np.int32), 0),
            STATUS_FIELD: status_texts(self.status),
            OPEN_FIELD: self.open_share.round(2),
        }

    def tally(self) -> str:
        """How many cells have each status, in words."""
        counts = np.bincount(self.status, minlength=len(LandStatus))
        return ", ".join(
            tr("{cells:,} {status}", cells=counts[status], status=tr(status.text))
            for status in LandStatus
            if counts[status]
        )


@dataclass(frozen=True)
class FieldResult:
    """A find, or an area that a team worked."""

    shape: shapely.Geometry  # A point or polygons, in degrees.
    found: bool
    work: Work = Work.SURVEY  # What the area was planned for.
    outcome: LandStatus | None = None  # The area's status, if the team stated it.
    batch: int = 0  # Results that were reported later have a higher number, and overrule earlier ones.
    day: float = -np.inf  # Of the work, from `date.toordinal`. If it is in doubt, the earliest that it can be.

    @classmethod
    def of_row(cls, layer: str, row: Mapping[str, Any]) -> "FieldResult":
        """From a row of one of RESULT_LAYERS, with its shape under "geometry"."""
        is_find = layer == FINDS_LAYER
        return cls(
            row["geometry"],
            found=is_find or row["found"] == "yes",
            work=Work.CLEARANCE if row.get(WORK_FIELD) == Work.CLEARANCE else Work.SURVEY,
            outcome=status_meant(row["outcome"]) if row.get("outcome") and not is_find else None,
            batch=int(row.get("batch") or 0),
            day=min((day.toordinal() for day in meanings(str(row.get("date") or "")).values()), default=-np.inf),
        )


def stored_results(path: Path) -> list[FieldResult]:
    """All that a file from import-field-results holds."""
    if not set(RESULT_LAYERS) <= set(layer_names(path)):
        raise InputError(tr("{file} is not a file of results from import-field-results.", file=path.name))
    results = []
    for name in RESULT_LAYERS:
        layer = read_layer(Path(layer_path(path, name)))
        columns = {field: layer.texts(field) for field in layer.columns}
        columns["geometry"] = convert_shape(*layer.shapes(), WGS84) if len(layer) else []
        rows = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
        results += [FieldResult.of_row(name, row) for row in rows if row["geometry"]]
    return results


def status_texts(status: np.ndarray) -> np.ndarray:
    """LandStatus numbers as the text that layers hold."""
    return np.asarray(_TEXTS[status])


def read_statuses(layer: Layer, field: str) -> np.ndarray:
    """A field of status words as LandStatus numbers. A word of unclear meaning is an error."""
    texts = as_text(layer.columns[layer.named(field)])
    meaning = {text: status_meant(text) for text in dict.fromkeys(texts)}
    if unclear := [text for text, status in meaning.items() if status is None]:
        raise InputError(
            tr(
                "The field '{field}' of {layer} holds '{unclear}', which is not a land status. Use one of: {texts}.",
                field=field,
                layer=layer.name,
                unclear=unclear[0],
                texts=", ".join(_TEXTS),
            )
        )
    return np.fromiter(map(meaning.get, texts), np.int8, len(texts))


def read_records(grid: Grid, label: str | None) -> LandRecords:
    """What the grid says of each cell. Where it states no status, 1 is a confirmed hazard and 0 is cancelled land."""
    layer = grid.layer
    cell_count = len(grid.centres)
    labels = grid.labels(label) if label and layer.has(label) else np.full(cell_count, -1, np.int8)
    status = read_statuses(layer, STATUS_FIELD) if layer.has(STATUS_FIELD) else np.zeros(cell_count, np.int8)
    open_share = np.ones(cell_count)
    if layer.has(OPEN_FIELD):
        open_share = np.nan_to_num(layer.numbers(layer.named(OPEN_FIELD)).astype(float), nan=1).clip(0, 1)
    unstated = status == LandStatus.UNKNOWN
    # A mine that was cleared from part of a cell leaves its label, but no open hazard.
    status[unstated & (labels == 1) & (open_share == 1)] = LandStatus.CONFIRMED
    if not layer.has(STATUS_FIELD):
        status[labels == 0] = LandStatus.CANCELLED
    # Someone who opens a released cell again changes only its status.
    open_share = np.where(np.isin(status, RELEASED), 0, np.where(open_share == 0, 1, open_share))
    return LandRecords(status, labels, open_share)


def with_results(grid: Grid, label: str, results: Sequence[FieldResult]) -> LandRecords:
    """The grid's records after these results. Giving the same results again changes nothing.

    - A find labels and confirms the one cell that it lies in, unless its area is reported as cleared with it.
    - Survey that found nothing cancels the cells wholly in its area, but never a confirmed hazard.
    - Where survey found something, the area is confirmed. If the finds have positions, only their cells are. The
      others stay in progress until a result says what they are.
    - Clearance clears the cells wholly in its area.
    """
    records = read_records(grid, label)
    for _, group in groupby(sorted(results, key=lambda result: result.batch), lambda result: result.batch):
        batch = list(group)
        shapes = grid.lattice.own(np.array([result.shape for result in batch], object), f"EPSG:{WGS84}")
        is_area = shapely.get_dimensions(shapes) == 2
        finds = shapes[~is_area & np.array([result.found for result in batch])]
        areas = [result for result, area in zip(batch, is_area, strict=True) if area]
        _apply(grid, records, finds, areas, shapes[is_area])
    return records


def kept_open(before: LandRecords, after: LandRecords, cells: np.ndarray | bool = True) -> LandRecords:
    """The records `after` some results, but with the hazards that those closed or lowered in the marked `cells`."""
    is_lowered = (before.status == LandStatus.CONFIRMED) & (after.status == LandStatus.SUSPECTED)
    kept = cells & np.isin(before.status, OPEN_HAZARDS) & (np.isin(after.status, RELEASED) | is_lowered)
    return LandRecords(
        np.where(kept, before.status, after.status),
        np.where(kept & (after.labels == 0), before.labels, after.labels),
        np.where(kept, before.open_share, after.open_share),
    )


def _outcome(area: FieldResult, holds_finds: bool) -> LandStatus:
    found = area.found or holds_finds
    if area.outcome is not None and not (found and area.outcome is LandStatus.CANCELLED):
        return area.outcome
    if area.work is Work.CLEARANCE:
        return LandStatus.CLEARED
    if not found:
        return LandStatus.CANCELLED
    return LandStatus.IN_PROGRESS if holds_finds else LandStatus.CONFIRMED


def _apply(grid: Grid, records: LandRecords, finds: np.ndarray, areas: list[FieldResult], shapes: np.ndarray) -> None:
    """Change the records for one batch. `finds` and the areas' `shapes` are in the grid's system."""
    holds_finds = np.isin(np.arange(len(areas)), shapely.STRtree(shapes).query(finds, "intersects")[1])
    outcomes = np.array([_outcome(area, holds) for area, holds in zip(areas, holds_finds, strict=True)], int)
    status = records.status
    # As in read_records: the mine that gave such a cell its label was cleared from a part of it.
    was_demined = (records.labels == 1) & (records.open_share < 1) & (status == LandStatus.SUSPECTED)

    def within(*wanted: LandStatus) -> np.ndarray:
        return grid.sample(cells_within(grid.lattice, shapes[np.isin(outcomes, wanted)]))

    if (released := np.isin(outcomes, RELEASED)).any():
        covered = grid.sample(share_covered(grid.lattice, shapes[released]))
        np.minimum(records.open_share, 1 - covered, out=records.open_share)
        surveyed = grid.sample(share_covered(grid.lattice, shapes[outcomes == LandStatus.CANCELLED]))
        records.labels[(surveyed >= SURVEYED_SHARE) & (records.labels < 0) & (status != LandStatus.CONFIRMED)] = 0
    undecided = np.isin(status, (LandStatus.UNKNOWN, LandStatus.SUSPECTED, LandStatus.IN_PROGRESS))
    stated = np.array([area.outcome is LandStatus.IN_PROGRESS for area in areas], bool)
    status[within(LandStatus.IN_PROGRESS) & undecided] = LandStatus.IN_PROGRESS
    # Only clearance settles a cell in which a mine was found.
    is_released = within(*RELEASED)
    status[is_released & undecided & (records.labels != 1)] = LandStatus.CANCELLED
    status[within(LandStatus.CLEARED) | (is_released & was_demined)] = LandStatus.CLEARED

    suspected = owners_met(grid, shapes[outcomes == LandStatus.SUSPECTED])
    # Work that stops in a mined cell leaves the hazard confirmed.
    is_mined = (status == LandStatus.CONFIRMED) | ((status == LandStatus.IN_PROGRESS) & (records.labels == 1))
    status[suspected] = np.where(is_mined[suspected], LandStatus.CONFIRMED, LandStatus.SUSPECTED)
    status[owners_met(grid, shapes[outcomes == LandStatus.CONFIRMED])] = LandStatus.CONFIRMED
    removed = shapely.STRtree(shapes[outcomes == LandStatus.CLEARED]).query(finds, "intersects")[0]
    status[owners_met(grid, np.delete(finds, removed))] = LandStatus.CONFIRMED
    status[grid.sample(cells_within(grid.lattice, shapes[stated]))] = LandStatus.IN_PROGRESS

    records.labels[owners_met(grid, finds)] = 1
    for area, shape, holds in zip(areas, shapes, holds_finds, strict=True):
        # A find with no position of its own tells which cell is mined only if the area has one cell.
        if area.found and not holds and len(cells := owners_met(grid, np.array([shape]))) == 1:
            records.labels[cells] = 1
    records.open_share[:] = np.where(np.isin(status, RELEASED), 0, records.open_share.clip(0.01))
