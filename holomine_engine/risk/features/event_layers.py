"""Reading users' layers of events: which of them count, and what is odd about their positions."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...errors import InputError
from ...files.layer_paths import split_layer_path
from ...files.layers import NO_VALUE, Layer, as_text, blanks, read_layer
from ...files.spreadsheets import folded, listed
from ...geometry.geodesy import WGS84, convert, in_space
from ...grids.cells import Grid
from ...grids.overlays import skipped_shapes
from ...grids.status import EVENT_TYPE_NAMES
from ...language import any_of, tr
from .dates import happened_by, read_last_date, years_of
from .events import PILE, Events

FAR_KM = 100
MAX_EVENTS = 2_000_000
_DATE_NAMES = (r"event ?date|date of event", r"date|fecha|дата", r"year|ano|рік")


@dataclass(frozen=True)
class EventChoice:
    """Which events the user wants."""

    types: list[str]
    skip_types: list[str]
    type_field: str | None
    last_date: str | None
    date_field: str | None


def source_id(path: Path, layer: Layer) -> str:
    """The same for one layer of one file, however its path is written. It does not give the path away."""
    return hashlib.sha256(f"{split_layer_path(path)[0].resolve()}\n{layer.title}".encode()).hexdigest()[:16]


def _field(layer: Layer, named: str | None, patterns: tuple[str, ...], is_needed: bool) -> str | None:
    """The field that the user named, or else the one that is usually meant. Layers need not share their fields."""
    if named and layer.has(named):
        return layer.named(named)
    if is_needed:
        return layer.guess(*patterns)
    return next((found[0] for found in map(layer.matching, patterns) if len(found) == 1), None)


def _types_of(layer: Layer, choice: EventChoice) -> np.ndarray:
    field = _field(layer, choice.type_field, EVENT_TYPE_NAMES, is_needed=True)
    return as_text(layer.columns[field]) if field else np.full(len(layer), None)


def _folded_types(wanted: list[str], layers: list[Layer], kinds: list[np.ndarray]) -> set[str]:
    """The types that the user listed, each of which some layer must have."""
    known = {folded(kind): kind for own in kinds for kind in set(own) if kind}
    name = any_of(layer.name for layer in layers)
    if wanted and not known:
        raise InputError(
            tr(
                "Name the field of {name} that holds the event's type: {columns}.",
                name=name,
                columns=", ".join(layers[0].columns),
            )
        )
    asked = listed(wanted, known)
    if unknown := [kind for kind in asked if folded(kind) not in known]:
        raise InputError(
            tr(
                "{name} has no event of the type '{unknown}'. It has: {known}.",
                name=name,
                unknown=unknown[0],
                known="; ".join(sorted(known.values())),
            )
        )
    return set(map(folded, asked))


def _dated(layer: Layer, choice: EventChoice, used: np.ndarray, warnings: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each event's year or NaN, and which of the `used` events happened by the last date."""
    field = _field(layer, choice.date_field, _DATE_NAMES, is_needed=bool(choice.last_date))
    if choice.last_date and not field:
        raise InputError(
            tr(
                "Name the field of {layer} that holds the event's date: {columns}.",
                layer=layer.name,
                columns=", ".join(layer.columns),
            )
        )
    dates = as_text(layer.columns[field]) if field else np.full(len(layer), None)
    if choice.last_date:
        if undated := int((used & blanks(dates)).sum()):
            warnings.append(tr("{undated:,} events have no date, and are left out.", undated=undated))
        used = used & happened_by(
            dates, read_last_date(choice.last_date), tr("{layer}, field '{field}'", layer=layer.name, field=field)
        )
    return years_of(dates), used


def _positions(layer: Layer, used: np.ndarray, crs: str | None, warnings: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of each part of the `used` rows, and the row of each."""
    shapes, crs = layer.shapes(crs)
    parts, rows = shapely.get_parts(np.where(used, shapes, NO_VALUE), return_index=True)
    filled = ~shapely.is_empty(parts)
    lon_lat = convert(shapely.get_coordinates(shapely.centroid(parts[filled])), crs, WGS84)
    placed = (abs(lon_lat) <= (360, 90)).all(axis=1)
    rows = rows[filled][placed]
    warnings += skipped_shapes(layer.name, int(used.sum()) - len(np.unique(rows)))
    return lon_lat[placed], rows


def _check_near(lon_lat: np.ndarray, grid: Grid, name: str) -> list[str]:
    """A country's events may be given for one province. Far ones are a fault only if a slip would explain them."""
    some_cells = KDTree(grid.space[:: 1 + len(grid.space) // 20_000])

    def near(points: np.ndarray) -> np.ndarray:
        points = np.where(abs(points[:, 1:]) <= 90, points, 0)
        return np.asarray(np.isfinite(some_cells.query(in_space(points, WGS84), distance_upper_bound=FAR_KM)[0]))

    far = lon_lat[~near(lon_lat)]
    slips = []
    for cause, mended in (
        (tr("the other sign of longitude"), far * (-1, 1)),
        (tr("the other sign of latitude"), far * (1, -1)),
        (tr("longitude and latitude swapped"), far[:, ::-1]),
    ):
        if len(suspects := far[near(mended)]):
            lon, lat = suspects[0]
            slips.append(
                tr(
                    "{suspects:,} would lie near it with {cause}, such as {lon:.6g}, {lat:.6g}.",
                    suspects=len(suspects),
                    cause=cause,
                    lon=lon,
                    lat=lat,
                )
            )
    text = " ".join(
        [
            tr(
                "{far:,} of the {total:,} events in {name} lie more than {far_km} km from the grid.",
                far=len(far),
                total=len(lon_lat),
                name=name,
                far_km=FAR_KM,
            ),
            *slips,
        ]
    )
    if 0 < len(far) == len(lon_lat):
        raise InputError(tr("{text} Check their coordinates.", text=text))
    return [text] if slips else []


def read_events(
    paths: list[Path], choice: EventChoice, grid: Grid, crs: str | None, warnings: list[str]
) -> tuple[Events, set[str]]:
    """The chosen events of all the layers, and the layers' ids. `crs` is for x and y. Adds to the `warnings`."""
    layers = [read_layer(path) for path in paths]
    if (total := sum(map(len, layers))) > MAX_EVENTS:
        raise InputError(
            tr("The layers hold {total:,} events, and the limit is {max_events:,}.", total=total, max_events=MAX_EVENTS)
        )
    for named in filter(None, (choice.type_field, choice.date_field)):
        if not any(layer.has(named) for layer in layers):
            layers[0].named(named)
    kinds = [_types_of(layer, choice) for layer in layers]
    wanted = _folded_types(choice.types, layers, kinds)
    unwanted = _folded_types(choice.skip_types, layers, kinds)
    ids = [source_id(path, layer) for path, layer in zip(paths, layers, strict=True)]
    parts = []
    for layer, own, own_id in zip(layers, kinds, ids, strict=True):
        keys = {kind: folded(kind or "") for kind in set(own)}
        chosen = {kind for kind, key in keys.items() if key not in unwanted and (key in wanted or not wanted)}
        years, used = _dated(layer, choice, np.array([kind in chosen for kind in own], bool), warnings)
        lon_lat, rows = _positions(layer, used, crs, warnings)
        warnings += _check_near(lon_lat, grid, layer.name)
        names = (np.full(len(rows), text, object) for text in (layer.name, own_id))
        parts.append(Events(lon_lat[:, 0].copy(), lon_lat[:, 1].copy(), own[rows], years[rows], *names))
    return Events.joined(parts), set(ids)


def pile_warnings(events: Events) -> list[str]:
    """The warning, if any is due, about events on stand-in points."""
    piled = events.piled
    if not piled.any():
        return []
    sizes = np.bincount(events.place)
    largest = np.argmax(events.place == sizes.argmax())
    return [
        tr(
            "{piled:,} events are piled on {points:,} points, {pile} or more on each, which may be stand-ins such as "
            "a town's centre. Each point counts once. The largest pile has {sizes:,} events at {lon:.6f}, {lat:.6f}.",
            piled=piled.sum(),
            points=(sizes >= PILE).sum(),
            pile=PILE,
            sizes=sizes.max(),
            lon=events.lon[largest],
            lat=events.lat[largest],
        )
    ]


def events_in_words(events: Events) -> list[str]:
    """Where the events came from, and their types."""
    sources = "; ".join(f"{name} ({times:,})" for name, times in Counter(events.source).items())
    kinds = Counter(events.event_type).most_common(30)
    types = "; ".join(tr("{kind} ({times:,})", kind=kind or tr("no type"), times=times) for kind, times in kinds)
    return [
        tr(
            "Used {events:,} events at {place:,} places, from: {sources}.",
            events=len(events),
            place=events.place.max() + 1,
            sources=sources,
        ),
        tr("Types used: {types}.", types=types),
    ]
