"""A grid's GeoPackage: its cells, and the events that its features were made from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..files.geopackage import Package, writing
from ..files.layer_paths import layer_path
from ..files.layers import layer_names, read_layer
from .cell_layers import kind_of
from .cells import CELLS_LAYER, Grid
from .status import STATUS_FIELD

EVENTS_TABLE = "grid_events"
GRID_JOBS = ("make-grid", "add-features", "import-field-results")  # Each may write over the others' cells.


def stored_events(grid: Grid) -> dict[str, np.ndarray] | None:
    """The columns of the grid's table of events. None if it has no events, or was exported without them."""
    if grid.file and grid.layer.record.get("has_events") and EVENTS_TABLE in layer_names(grid.file):
        return read_layer(Path(layer_path(grid.file, EVENTS_TABLE))).columns
    return None


def add_grid(
    package: Package,
    out: Path,
    grid: Grid,
    columns: Mapping[str, np.ndarray],
    record: dict[str, Any],
    events: Mapping[str, np.ndarray] | None,
) -> None:
    """Add the grid to the `package` that is being written to `out`, with these columns and events."""
    before = grid.layer.record
    if "columns" in before and grid.file and out.exists() and out.samefile(grid.file):
        # The package carries a person's own columns over. If they were written here, a later job would replace them.
        columns = {
            name: values
            for name, values in columns.items()
            if name in before["columns"] or values is not grid.layer.columns.get(name)
        }
    record = {"features": before.get("features", []), **record}
    record |= {"before": before, "columns": list(columns), "has_events": events is not None}
    style = "land_status" if STATUS_FIELD in columns else "grid" if "label" in columns else "plain_grid"
    outlines = grid.outlines()
    package.write_layer(CELLS_LAYER, columns, outlines, kind_of(outlines), grid.crs, style, record)
    if events is not None:
        package.write_layer(EVENTS_TABLE, events, None, None, None, None, {**record, "before": None})


def write_grid(
    out: Path,
    grid: Grid,
    columns: Mapping[str, np.ndarray],
    record: dict[str, Any],
    events: Mapping[str, np.ndarray] | None,
) -> list[str]:
    """Write the grid by itself. Returns warnings about a person's edits that were kept apart."""
    with writing(out) as package:
        add_grid(package, out, grid, columns, record, events)
    return package.notes
