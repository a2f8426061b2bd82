"""The add-features job."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files.geopackage import check_replaceable, record_of
from ...files.layers import Layer, blanks, read_layer
from ...files.spreadsheets import folded, listed
from ...grids.cells import read_grid, write_cells
from ...grids.overlays import polygon_values, raster_values
from ...results import LooseResult, Result
from ...work.progress import Progress
from .. import names
from ..make_grid import GRID_JOBS
from .distances import distance_km
from .event_features import event_features
from .events import FAR_KM, Choice, read_events


def _fields(layers: list[Layer], wanted: list[str]) -> list[list[str]]:
    """For each polygon layer, the fields to take: all, or those named."""
    present = {folded(name): name for layer in layers for name in layer.columns}
    asked = {folded(part): part for part in listed(wanted, present)}
    for key in asked.keys() - present.keys():
        raise InputError(f"No polygon layer has the field '{asked[key]}'. They have: {', '.join(present.values())}.")
    return [[name for name in layer.columns if not asked or folded(name) in asked] for layer in layers]


def add_features(
    *,
    grid: Path,
    events: Path | None,
    event_types: list[str],
    skip_types: list[str],
    type_field: str | None,
    last_date: str | None,
    date_field: str | None,
    distance_to: list[Path],
    raster: list[Path],
    category_raster: list[Path],
    polygons: list[Path],
    polygon_fields: list[str],
    crs: str | None,
    out: Path,
    progress: Progress,
) -> Result:
    parameters = dict(locals())
    check_replaceable(out, ["cells"], GRID_JOBS)
    if not events and (event_types or skip_types or last_date):
        raise InputError("Event types and a last date need a layer of events.")
    progress.update(0, "Reading the grid")
    cells, overlays = read_grid(grid, crs), [read_layer(path) for path in polygons]
    fields = _fields(overlays, polygon_fields)
    added: dict[str, np.ndarray] = {}
    notes, warnings = [], []

    def add(features: dict[str, np.ndarray]) -> None:
        for name in {*map(str.lower, features)} & {*map(str.lower, added)}:
            raise InputError(f"Two inputs would both make the feature '{name}'. Rename one of the files or layers.")
        added.update(features)

    if events:
        places = read_events(events, Choice(event_types, skip_types, type_field, last_date, date_field), cells, crs)
        notes, warnings = places.notes, places.warnings
        add(event_features(cells, places, progress.part(0.1, 0.45)))
    for path in distance_to:
        layer = read_layer(path, lambda name: False)
        progress.update(0.45, f"Measuring distances to {layer.title}")
        add({names.DISTANCE_PREFIX + layer.title: (km := distance_km(cells, layer, crs))})
        if km.min() > FAR_KM:
            warnings.append(f"All of {layer.name} lies over {km.min():,.0f} km from the grid. Check its coordinates.")
    progress.update(0.55, "Reading values")
    for path in raster + category_raster:
        add(raster_values(cells, path, path in category_raster))
    for layer, own in zip(overlays, fields, strict=True):
        add(polygon_values(cells, layer, own))
    for name, values in added.items():
        if gaps := int(blanks(values).sum()):
            warnings.append(f"{name} has no value in {gaps:,} of the {len(values):,} cells.")

    # Event features are replaced as a set, so that none is left over from another choice of events.
    made_before = {name.lower() for name in cells.layer.record.get("features", [])}
    kept = {name: values for name, values in cells.layer.columns.items() if not (events and names.is_event(name))}
    for name in [name for name in kept if name.lower() in map(str.lower, added)]:
        if name.lower() not in made_before:
            raise InputError(f"{cells.layer.name} already has a field '{name}'. Rename it, or the layer that adds it.")
        del kept[name]
    progress.update(0.6, "Writing the grid")
    before = cells.layer.record
    record = record_of("add-features", parameters, features=[*before.get("features", []), *added], before=before)
    style = "grid" if "label" in kept else "plain_grid"
    write_cells(out, kept | added, cells.outlines(), cells.crs, style, record)
    summary = f"Added {len(added)} features to {len(cells.centres):,} cells of about {1000 * cells.cell_km:,.0f} m."
    return LooseResult([summary, *notes], warnings, {"cells": len(cells.centres), "features": list(added)})
