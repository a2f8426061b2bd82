"""From a programme's layers of hazards and finished work to each cell's land status and label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..errors import InputError
from ..files.dates import meanings
from ..files.layers import Layer, read_layer
from ..files.spreadsheets import folded
from ..geometry.geodesy import DEGREES
from ..grids.cells import Lattice
from ..grids.land_records import FieldResult, LandRecords, read_statuses
from ..grids.overlays import cells_met, cells_within, shapes_on, share_covered, sliver_width
from ..grids.status import OPEN_HAZARDS, STATUS_FIELD, LandStatus
from ..language import tr

_STATUS_NAMES = (STATUS_FIELD.replace("_", "[ _]"), "land[ _]status", "status|estado|статус|стан")
_DATE_NAME = r"(.*\W)?(date|fecha|дата|year|ano|рік)(\W.*)?"


@dataclass(frozen=True)
class LandLayers:
    """The layers that the user gave."""

    hazard: Sequence[Path]  # Where mines were ever recorded. They are open unless they lie in cleared land.
    by_status: Mapping[LandStatus, Sequence[Path]]  # Each holds land of one status.
    mixed: Sequence[Path]  # Each gives every feature's status in a field.
    status_field: str | None


@dataclass(frozen=True)
class LandShapes:
    """Those layers' shapes, in a lattice's system."""

    hazards: np.ndarray
    by_status: Mapping[LandStatus, np.ndarray]
    lasting: np.ndarray  # The hazards that only later work can close.
    recorded: np.ndarray  # The last day on which each of those can have been recorded. Infinite if it has no date.


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    shapes = np.concatenate([np.empty(0, object), *parts])
    return np.asarray(shapes[~shapely.is_missing(shapes)])


def read_shapes(layers: LandLayers, lattice: Lattice, inside: np.ndarray, warnings: list[str]) -> LandShapes:
    """`inside` marks the pixels of the area. Adds to the `warnings`."""

    lasting = []
    recorded = []

    def note(shapes: np.ndarray, days: np.ndarray, is_lasting: np.ndarray | bool) -> None:
        chosen = is_lasting & ~shapely.is_missing(shapes)
        lasting.append(shapes[chosen])
        recorded.extend(days[chosen])

    def read(path: Path, status: LandStatus | None) -> np.ndarray:
        """Without a status, the layer holds hazards past or present."""
        is_hazard = status is None or status in OPEN_HAZARDS
        layer = read_layer(path, lambda name: is_hazard and bool(re.fullmatch(_DATE_NAME, folded(name))))
        shapes = shapes_on(lattice, layer, warnings, only_polygons=not is_hazard)
        if is_hazard:
            days = _last_days(layer)
            note(shapes, days, status is not None or np.isfinite(days))
        if len(shapes) and not lattice.burn(shapes, touched=True)[inside].any():
            warnings.append(tr("Nothing in {layer} meets the area. Check its coordinate system.", layer=layer.name))
        return shapes

    parts = {status: [read(path, status) for path in layers.by_status.get(status, ())] for status in LandStatus}
    for layer in map(read_layer, layers.mixed):
        field = layers.status_field or layer.guess(*_STATUS_NAMES)
        if not field:
            raise InputError(
                tr(
                    "Name the field of {layer} that holds the land status: {columns}.",
                    layer=layer.name,
                    columns=", ".join(layer.columns),
                )
            )
        statuses = read_statuses(layer, field)
        if unstated := int((statuses == LandStatus.UNKNOWN).sum()):
            warnings.append(
                tr(
                    "{unstated:,} features of {layer} have no known status, and count as suspected.",
                    unstated=unstated,
                    layer=layer.name,
                )
            )
            statuses[statuses == LandStatus.UNKNOWN] = LandStatus.SUSPECTED
        shapes = shapes_on(lattice, layer, warnings)
        note(shapes, _last_days(layer), np.isin(statuses, OPEN_HAZARDS))
        for status, own in parts.items():
            own.append(shapes[statuses == status])
    hazards = _joined([read(path, None) for path in layers.hazard])
    by_status = {status: _joined(own) for status, own in parts.items()}
    return LandShapes(hazards, by_status, _joined(lasting), np.array(recorded, float))


def _last_days(layer: Layer) -> np.ndarray:
    """For each row, the latest day that any of its dates can mean, from `date.toordinal`. Infinite if it has none."""
    days = np.full(len(layer), np.nan)
    for texts in map(layer.texts, layer.matching(_DATE_NAME)):
        meant = {text: [day.toordinal() for day in meanings(text or "").values()] for text in set(texts)}
        days = np.fmax(days, [max(meant[text], default=np.nan) for text in texts])
    return np.nan_to_num(days, nan=np.inf)


def unanswered(shapes: LandShapes, results: Sequence[FieldResult], lattice: Lattice) -> np.ndarray:
    """Marks the pixels that meet a hazard where no work is known to have been done since it was recorded."""
    work = lattice.own(np.array([result.shape for result in results], object), DEGREES)
    days = np.where(shapely.get_dimensions(work) == 2, [result.day for result in results], -np.inf)
    # Hazards that were recorded between the same two days of work are answered by the same areas.
    work_days = np.append(np.unique(days), np.inf)
    answered_from = work_days[np.searchsorted(work_days, shapes.recorded)]
    left = [_outside(lattice, shapes.lasting[answered_from == day], work[days >= day]) for day in set(answered_from)]
    return cells_met(lattice, _joined(left))


def _outside(lattice: Lattice, shapes: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """What is left of each shape outside the `cover`, but for slivers."""
    cover = shapely.buffer(cover, sliver_width(lattice), join_style="mitre")
    met, covering = shapely.STRtree(cover).query(shapes, "intersects")
    left = shapely.make_valid(shapes)
    for index, own in zip(np.unique(met), np.split(covering, np.flatnonzero(np.diff(met)) + 1), strict=False):
        left[index] = shapely.difference(left[index], shapely.union_all(cover[own]))
    return np.asarray(left[~shapely.is_empty(left)])


def records_of(shapes: LandShapes, lattice: Lattice, inside: np.ndarray, surveyed_share: float) -> LandRecords:
    """The records of the pixels marked `inside`. Where records disagree, the more dangerous status stands."""

    def met(own: np.ndarray) -> np.ndarray:
        return np.asarray(cells_met(lattice, own)[inside])

    cancelled = shapes.by_status[LandStatus.CANCELLED]
    cleared = shapes.by_status[LandStatus.CLEARED]
    working = shapes.by_status[LandStatus.IN_PROGRESS]
    suspected = shapes.by_status[LandStatus.SUSPECTED]
    confirmed = np.append(shapes.by_status[LandStatus.CONFIRMED], _outside(lattice, shapes.hazards, cleared))
    released = np.append(cancelled, cleared)
    has_confirmed = met(confirmed)
    has_suspected = met(suspected)
    has_cleared = met(cleared)
    is_released = cells_within(lattice, released)[inside]

    status = np.zeros(inside.sum(), np.int8)
    status[is_released] = np.where(has_cleared, LandStatus.CLEARED, LandStatus.CANCELLED)[is_released]
    status[has_suspected] = LandStatus.SUSPECTED
    status[has_confirmed] = LandStatus.CONFIRMED
    if len(working):
        # A cell in which some hazard has no team yet must still be planned.
        waiting = met(_outside(lattice, np.append(confirmed, suspected), working))
        status[met(working) & ~waiting] = LandStatus.IN_PROGRESS

    surveyed = share_covered(lattice, cancelled)[inside]
    labels = np.full(len(status), -1, np.int8)
    labels[(surveyed >= surveyed_share) & ~has_suspected & (status != LandStatus.IN_PROGRESS)] = 0
    labels[has_confirmed | met(shapes.hazards) if len(cleared) else has_confirmed] = 1
    open_share = 1 - (share_covered(lattice, released)[inside] if len(cleared) else surveyed)
    open_share = np.minimum(open_share, np.where(has_cleared, 0.99, 1)).clip(0.01)
    open_share[np.isin(status, (LandStatus.CANCELLED, LandStatus.CLEARED))] = 0
    return LandRecords(status, labels, open_share)
