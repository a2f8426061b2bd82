"""From a programme's layers of hazards and finished work to each cell's land status and label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..errors import InputError
from ..files.layers import read_layer
from ..grids.cells import Lattice
from ..grids.land_records import LandRecords, read_statuses
from ..grids.overlays import cells_met, cells_within, shapes_on, share_covered, sliver_width
from ..grids.status import OPEN_HAZARDS, STATUS_FIELD, LandStatus
from ..language import tr

_STATUS_NAMES = (STATUS_FIELD.replace("_", "[ _]"), "land[ _]status", "status|estado|статус|стан")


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


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    shapes = np.concatenate([np.empty(0, object), *parts])
    return np.asarray(shapes[~shapely.is_missing(shapes)])


def read_shapes(layers: LandLayers, lattice: Lattice, inside: np.ndarray, warnings: list[str]) -> LandShapes:
    """`inside` marks the pixels of the area. Adds to the `warnings`."""

    def read(path: Path, only_polygons: bool) -> np.ndarray:
        layer = read_layer(path, lambda name: False)
        shapes = shapes_on(lattice, layer, warnings, only_polygons)
        if len(shapes) and not lattice.burn(shapes, touched=True)[inside].any():
            warnings.append(tr("Nothing in {layer} meets the area. Check its coordinate system.", layer=layer.name))
        return shapes

    parts = {
        status: [read(path, status not in OPEN_HAZARDS) for path in layers.by_status.get(status, ())]
        for status in LandStatus
    }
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
        for status, own in parts.items():
            own.append(shapes[statuses == status])
    hazards = _joined([read(path, False) for path in layers.hazard])
    return LandShapes(hazards, {status: _joined(own) for status, own in parts.items()})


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
