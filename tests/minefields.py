"""A made-up province in which hazards lie near reports and on low ground."""

import csv
import sqlite3
from contextlib import closing

import numpy as np
import pyogrio.raw
import shapely

from holomine_engine.jobs.api import run_job

STEP = 0.008
ORIGIN = np.array([36.0, 49.0])


def table(path, **columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def vector(path, shapes, crs="EPSG:32636", **columns):
    values = [np.array(column, object if isinstance(column[0], str) else None) for column in columns.values()]
    pyogrio.raw.write(path, shapely.to_wkb(shapes), values, list(columns), geometry_type=shapes[0].geom_type, crs=crs)
    return path


def person_sets(path, layer, change, where):
    """Edit a layer's fields in place, as QGIS would."""
    with closing(sqlite3.connect(path)) as database, database:
        for name in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):  # Triggers name them.
            database.create_function(name, 1, lambda shape: None)
        database.execute(f"UPDATE {layer} SET {change} WHERE {where}")


def cells_of(path):
    meta, _, wkb, values = pyogrio.raw.read(path, "cells")
    return dict(zip(meta["fields"], values, strict=True)) | {"shape": shapely.from_wkb(wkb)}


def province(folder, seed=0, side=40, lowland=0.0, **changed):
    """Writes a table of cells and one of events. `changed` columns are functions of the others, or None to drop."""
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(seed)
    column, row = np.indices((side, side)).reshape(2, -1)
    events, kinds = rng.random((side * 3, 2)) * side, rng.choice(["report", "seizure"], side * 3)
    apart = np.hypot(*(np.c_[column, row][:, None] - events).T) * 0.7
    height = rng.normal(300, 50, len(row))
    hazards = 1.5 * np.exp(-apart[kinds == "report"] / 0.7).sum(axis=0) + 0.01 + lowland * (height < 270)
    label = np.where(rng.random(len(row)) < 0.15, -1, rng.random(len(row)) < 1 - np.exp(-hazards))
    columns = {
        "lon": ORIGIN[0] + STEP * column,
        "lat": ORIGIN[1] + STEP * row,
        "label": label,
        "district": [f"D{x * 3 // side}{y * 2 // side}" for x, y in zip(column, row, strict=True)],
        "height": height,
        "soil": rng.choice(["clay", "sand", "peat"], len(row)),
    }
    columns |= {name: make and make(columns) for name, make in changed.items()}
    lon, lat = (ORIGIN + STEP * events).T
    return (
        table(folder / "cells.csv", **{name: values for name, values in columns.items() if values is not None}),
        table(folder / "events.csv", lon=lon, lat=lat, event_type=kinds),
    )


def featured(folder, **options):
    grid, events = province(folder, **options)
    run_job("add-features", {"grid": grid, "events": events, "out": folder / "grid.gpkg"})
    return folder / "grid.gpkg"


def train(grid, **options):
    model = options.setdefault("out", grid.with_name("model.json"))
    return model, run_job("train-risk", {"grid": grid, **options})
