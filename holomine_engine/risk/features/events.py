"""Reading recorded events: which of them count, and what is odd about their positions."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...errors import InputError
from ...files.layers import NO_VALUE, Layer, as_text, blanks, read_layer
from ...files.spreadsheets import folded, listed
from ...geometry.geodesy import WGS84, convert, in_space
from ...grids.cells import Grid
from .dates import happened_by, read_last_date

PILE = 10  # Events at one point that mark it as a stand-in, such as a town's centre.
FAR_KM = 100
MAX_TYPES, MIN_PLACES = 6, 20  # The types that get features of their own.
MAX_EVENTS = 2_000_000
_TYPE_NAMES = (r"(event ?type|type of event|tipo (de )?evento)", r"type|tipo|тип|category|evento")
_DATE_NAMES = (r"event ?date|date of event", r"date|fecha|дата", r"year|ano|рік")


@dataclass(frozen=True)
class Choice:
    """Which events the user wants."""

    types: list[str]
    skip_types: list[str]
    type_field: str | None
    last_date: str | None
    date_field: str | None


@dataclass(frozen=True)
class Places:
    """Distinct places with events."""

    lon_lat: np.ndarray
    space: np.ndarray
    of_type: dict[str, np.ndarray]  # Which places have an event of each common type.
    notes: list[str]
    warnings: list[str]


def _of_types(kinds: np.ndarray, wanted: list[str], name: str) -> np.ndarray:
    known = {folded(kind): kind for kind in set(kinds) if kind}
    asked = listed(wanted, known)
    for kind in asked:
        if folded(kind) not in known:
            raise InputError(f"{name} has no event of the type '{kind}'. It has: {'; '.join(sorted(known.values()))}.")
    chosen = {known[folded(kind)] for kind in asked}
    return np.array([kind in chosen for kind in kinds], bool)


def _chosen(layer: Layer, choice: Choice, count: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each event's type, whether it is used, and warnings."""
    field = layer.named(choice.type_field) if choice.type_field else layer.guess(*_TYPE_NAMES)
    if not field and (choice.types or choice.skip_types):
        raise InputError(f"Name the field of {layer.name} that holds the event's type: {', '.join(layer.columns)}.")
    kinds = as_text(layer.columns[field]) if field else np.full(count, None)
    used, warnings = ~_of_types(kinds, choice.skip_types, layer.name), []
    if choice.types:
        used &= _of_types(kinds, choice.types, layer.name)
    if choice.last_date:
        field = layer.named(choice.date_field) if choice.date_field else layer.guess(*_DATE_NAMES)
        if not field:
            raise InputError(f"Name the field of {layer.name} that holds the event's date: {', '.join(layer.columns)}.")
        dates = as_text(layer.columns[field])
        if undated := int((used & blanks(dates)).sum()):
            warnings.append(f"{undated:,} events have no date, and are left out.")
        used &= happened_by(dates, read_last_date(choice.last_date), f"{layer.name}, field '{field}'")
    return kinds, used, warnings


def _far_away(lon_lat: np.ndarray, grid: Grid, name: str) -> list[str]:
    some_cells = KDTree(grid.space[:: 1 + len(grid.space) // 20_000])

    def near(points: np.ndarray) -> np.ndarray:
        points = np.where(abs(points[:, 1:]) <= 90, points, 0)
        return np.asarray(np.isfinite(some_cells.query(in_space(points, WGS84), distance_upper_bound=FAR_KM)[0]))

    far = lon_lat[~near(lon_lat)]
    if not len(far):
        return []
    text = f"{len(far):,} of the {len(lon_lat):,} events in {name} lie more than {FAR_KM} km from the grid."
    for cause, mended in (
        ("the other sign of longitude", far * (-1, 1)),
        ("the other sign of latitude", far * (1, -1)),
        ("longitude and latitude swapped", far[:, ::-1]),
    ):
        if len(suspects := far[near(mended)]):
            lon, lat = suspects[0]
            text += f" {len(suspects):,} would lie near it with {cause}, such as {lon:.6g}, {lat:.6g}."
    if len(far) == len(lon_lat):
        raise InputError(f"{text} Check their coordinates.")
    return [text]


def read_events(path: Path, choice: Choice, grid: Grid, crs: str | None) -> Places:
    layer = read_layer(path)
    shapes, crs = layer.shapes(crs)
    if len(shapes) > MAX_EVENTS:
        raise InputError(f"{layer.name} holds {len(shapes):,} events, and the limit is {MAX_EVENTS:,}.")
    kinds, used, warnings = _chosen(layer, choice, len(shapes))
    parts, rows = shapely.get_parts(np.where(used, shapes, NO_VALUE), return_index=True)
    lon_lat = convert(shapely.get_coordinates(shapely.centroid(parts)), crs, WGS84)
    placed = (abs(lon_lat) <= (360, 90)).all(axis=1)
    lon_lat, rows = lon_lat[placed], rows[placed]
    if len(lost := np.setdiff1d(np.flatnonzero(used), rows)):
        warnings.append(
            f"{len(lost):,} events have no usable position, and are left out. The first is event {lost[0] + 1}."
        )
    if not len(rows):
        raise InputError(f"No event in {layer.name} has a position and the types and dates asked for.")
    warnings += _far_away(lon_lat, grid, layer.name)

    places, place_of, piled = np.unique(lon_lat.round(6), axis=0, return_inverse=True, return_counts=True)
    if len(piles := np.flatnonzero(piled >= PILE)):
        lon, lat = places[piled.argmax()]
        warnings.append(
            f"{piled[piles].sum():,} events are piled on {len(piles):,} points, {PILE} or more on each, which may be "
            f"stand-ins such as a town's centre. Each point counts once. The largest pile has {piled.max():,} events "
            f"at {lon:.6f}, {lat:.6f}."
        )
    tally = Counter(kinds[rows]).most_common()
    types = "; ".join(f"{kind or 'no type'} ({times:,})" for kind, times in tally[:30])
    notes = [f"Used {len(rows):,} of {len(shapes):,} events, at {len(places):,} places. Types used: {types}."]
    of_type = {}
    for kind in [kind for kind, _ in tally if kind][:MAX_TYPES]:
        has = np.bincount(place_of[kinds[rows] == kind], minlength=len(places)) > 0
        if has.sum() >= MIN_PLACES:
            of_type[kind] = has
    return Places(places, in_space(places, WGS84), of_type, notes, warnings)
