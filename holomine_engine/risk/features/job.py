"""The add-features job."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files.geopackage import check_replaceable, record_of
from ...files.layers import Layer, blanks, read_layer
from ...files.spreadsheets import folded, listed
from ...grids.cell_layers import read_grid
from ...grids.cells import CELLS_LAYER, Grid
from ...grids.grid_file import EVENTS_TABLE, GRID_JOBS, stored_events, write_grid
from ...grids.overlays import polygon_values, raster_values, skipped_shapes
from ...language import any_of, tr
from ...results.risk import FeaturesResult
from ...work.progress import Progress
from .. import names
from ..inputs import Columns
from .distances import distance_km
from .event_features import event_features
from .event_layers import FAR_KM, EventChoice, events_in_words, pile_warnings, read_events
from .events import Events


def _event_files(record: dict[str, Any]) -> list[str]:
    """The names of the files that a grid's event features were last made from, as far as its record tells."""
    given = record.get("parameters", {}).get("events")
    if given:
        return [given] if isinstance(given, str) else given
    return _event_files(record["before"]) if record.get("before") else []


def _earlier_events(grid: Grid, paths: list[Path], new_ids: set[str]) -> list[Events]:
    """Those that the grid holds, except from a layer that is given again."""
    if (stored := stored_events(grid)) is not None:
        earlier = Events.from_columns(stored)
        return [earlier[~np.isin(earlier.source_id, list(new_ids))]]
    files = _event_files(grid.layer.record)
    if grid.layer.has(names.NEAREST) and not (files and set(files) <= {path.name for path in paths}):
        raise InputError(
            tr(
                "{layer} has event features, but does not hold the events that they were made from, so new events "
                "cannot be added to them. Give all the events{files}, and choose 'Replace earlier events' "
                "(--replace-events).",
                layer=grid.layer.name,
                files="".join(", " + tr("also {name}", name=name) for name in files),
            )
        )
    return []


def _all_events(
    grid: Grid, paths: list[Path], choice: EventChoice, replace: bool, crs: str | None, warnings: list[str]
) -> Events:
    new, new_ids = read_events(paths, choice, grid, crs, warnings)
    events = Events.joined([*([] if replace else _earlier_events(grid, paths, new_ids)), new])
    if not len(events):
        files = any_of(path.name for path in paths)
        raise InputError(tr("No event in {files} has a position and the types and dates asked for.", files=files))
    warnings += pile_warnings(events)
    return events


def _distances(grid: Grid, paths: list[Path], crs: str | None, warnings: list[str]) -> Iterator[Columns]:
    for path in paths:
        layer = read_layer(path, lambda name: False)
        km = distance_km(grid, layer, crs, warnings)
        if km.min() > FAR_KM:
            warnings.append(
                tr(
                    "All of {layer} lies over {km:,.0f} km from the grid. Check its coordinates.",
                    layer=layer.name,
                    km=km.min(),
                )
            )
        yield {names.DISTANCE_PREFIX + layer.title: km}


def _polygon_fields(layers: list[Layer], wanted: list[str]) -> list[list[str]]:
    """For each polygon layer, the fields to take: all, or those named."""
    present = {folded(name): name for layer in layers for name in layer.columns}
    asked = {folded(part): part for part in listed(wanted, present)}
    if unknown := [part for key, part in asked.items() if key not in present]:
        raise InputError(
            tr(
                "No polygon layer has the field '{unknown}'. They have: {present}.",
                unknown=unknown[0],
                present=", ".join(present.values()),
            )
        )
    return [[name for name in layer.columns if not asked or folded(name) in asked] for layer in layers]


def _merged(parts: list[Columns], warnings: list[str]) -> Columns:
    added: Columns = {}
    for name, values in (feature for part in parts for feature in part.items()):
        if name.lower() in map(str.lower, added):
            raise InputError(
                tr("Two inputs would both make the feature '{name}'. Rename one of the files or layers.", name=name)
            )
        if gaps := int(blanks(values).sum()):
            warnings.append(
                tr("{name} has no value in {gaps:,} of the {values:,} cells.", name=name, gaps=gaps, values=len(values))
            )
        added[name] = values
    return added


def _kept(layer: Layer, added: Columns) -> Columns:
    """The grid's columns that stay. Event features are replaced as a set, so that none is left from other events."""
    made_before = {name.lower() for name in layer.record.get("features", [])}
    kept = {
        name: values for name, values in layer.columns.items() if not (names.NEAREST in added and names.is_event(name))
    }
    for name in [name for name in kept if name.lower() in map(str.lower, added)]:
        if name.lower() not in made_before:
            raise InputError(
                tr(
                    "{layer} already has a field '{name}'. Rename it, or the layer that adds it.",
                    layer=layer.name,
                    name=name,
                )
            )
        del kept[name]
    return kept


def add_features(
    *,
    grid: Path,
    events: list[Path],
    event_types: list[str],
    skip_types: list[str],
    type_field: str | None,
    last_date: str | None,
    date_field: str | None,
    replace_events: bool,
    distance_to: list[Path],
    raster: list[Path],
    category_raster: list[Path],
    polygons: list[Path],
    polygon_fields: list[str],
    crs: str | None,
    out: Path,
    progress: Progress,
) -> FeaturesResult:
    """Add features from events and other layers to each cell of the grid."""
    parameters = dict(locals())
    check_replaceable(out, [CELLS_LAYER, EVENTS_TABLE], GRID_JOBS)
    if not events and (event_types or skip_types or last_date or replace_events):
        raise InputError(tr("Event types, a last date and replacing events all need a layer of events."))
    progress.update(0, tr("Reading the grid"))
    cells = read_grid(grid, crs)
    warnings = skipped_shapes(cells.layer.name, cells.skipped)
    overlays = [read_layer(path) for path in polygons]
    fields = _polygon_fields(overlays, polygon_fields)
    parts: list[Columns] = []
    notes: list[str] = []
    if events:
        choice = EventChoice(event_types, skip_types, type_field, last_date, date_field)
        used = _all_events(cells, events, choice, replace_events, crs, warnings)
        parts.append(event_features(cells, used.places(), progress.part(0.1, 0.45)))
        notes = events_in_words(used)
    progress.update(0.45, tr("Reading distances and values"))
    parts += _distances(cells, distance_to, crs, warnings)
    parts += [raster_values(cells, path, path in category_raster) for path in raster + category_raster]
    parts += [polygon_values(cells, layer, own, warnings) for layer, own in zip(overlays, fields, strict=True)]
    added = _merged(parts, warnings)

    progress.update(0.6, tr("Writing the grid"))
    features = list(dict.fromkeys([*cells.layer.record.get("features", []), *added]))
    record = record_of("add-features", parameters, features=features)
    table = used.columns if events else stored_events(cells)
    warnings += write_grid(out, cells, _kept(cells.layer, added) | added, record, table)
    cell_count = len(cells.centres)
    summary = [
        tr(
            "Added {added} features to {cell_count:,} cells of about {cell_m:,.0f} m.",
            added=len(added),
            cell_count=cell_count,
            cell_m=1000 * cells.cell_km,
        ),
        *notes,
    ]
    event_count = len(table["lon"]) if table else 0
    return FeaturesResult(summary, warnings, cells=cell_count, features=list(added), events=event_count)
