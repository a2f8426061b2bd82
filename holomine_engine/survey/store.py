"""The survey file."""

import json
import os
import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..geopackage import add_table, check_writable, connect, tables_of, update
from .carry import Stored, merge
from .records import Survey
from .tables import GEOMETRY, Table, read_table, write_table

FORMAT = 1

_KEY = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
_PLAIN_TABLES = {
    "reviews": f'{_KEY}, source TEXT, x_px REAL, y_px REAL, who TEXT, "when" DATETIME, status TEXT, note TEXT',
    "runs": f"{_KEY}, format INTEGER, version TEXT, time DATETIME, job TEXT, parameters TEXT, model_hash TEXT, "
    "folder TEXT, folder_rel TEXT, id_prefix TEXT, id_last INTEGER, summary TEXT",
    "crops": f"{_KEY}, jpeg BLOB",
    "anchors": f"{_KEY}, source TEXT, points TEXT",
}


def _last_run(database: sqlite3.Connection, name: str) -> dict[str, Any]:
    """The latest run's record; empty for a GeoPackage that holds no survey yet."""
    tables = tables_of(database)
    run = database.execute("SELECT * FROM runs ORDER BY rowid DESC").fetchone() if "runs" in tables else None
    if run and "id_prefix" in dict(run):
        if run["format"] > FORMAT:
            raise InputError(f"{name} was written by a newer HoloMine. Update HoloMine to use it.")
        return dict(run)
    if tables & {*GEOMETRY, *_PLAIN_TABLES}:
        raise InputError(
            f"{name} is not a HoloMine survey, and writing one would replace its data. Choose another name."
        )
    return {}


def check_destination(path: Path) -> None:
    """Fail before the work, not after it, if the survey cannot be written here."""
    if check_writable(path):
        with connect(path) as database:
            _last_run(database, path.name)


def write_survey(path: Path, survey: Survey, layers: dict[str, Table], summary: list[str]) -> Stored:
    """Write the contacts, their sightings and the other `layers`. Returns the rows as stored."""
    return update(path, lambda draft: _update(draft, survey, layers, summary))


def _update(path: Path, survey: Survey, layers: dict[str, Table], summary: list[str]) -> Stored:
    old, existing = _read(path, survey.epsg) if path.exists() else (Stored(), set())
    stored = merge(survey, old)
    # Contacts go first: a bare path hands the next Processing step the first layer.
    for name, table in {"contacts": stored.contacts, "sightings": stored.sightings, **layers}.items():
        if name != "gaps" or survey.boundary is not None or name in existing:
            write_table(path, name, table, survey.epsg)

    run = survey.run
    same_drive = run.folder.drive == path.drive
    record = (
        FORMAT, __version__, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.000Z}", run.job,
        json.dumps(run.parameters, default=lambda value: Path(value).name), run.model_sha256, str(run.folder),
        Path(os.path.relpath(run.folder, path.parent)).as_posix() if same_drive else None,
        stored.prefix, stored.last_number, "\n".join(summary),
    )  # fmt: skip
    with connect(path) as database, database:
        for name, columns in _PLAIN_TABLES.items():
            add_table(database, name, columns)
        database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", record)
        database.execute("DELETE FROM crops")
        database.executemany("INSERT INTO crops VALUES (:fid, :crop)", stored.sightings.rows)
        database.execute("DELETE FROM anchors")
        database.executemany(
            "INSERT INTO anchors VALUES (NULL, ?, ?)",
            [
                (item.source, json.dumps(item.anchors.round(3).tolist()))
                for item in survey.coverage
                if item.anchors is not None
            ],
        )
    return stored


def _read(path: Path, epsg: int) -> tuple[Stored, set[str]]:
    with connect(path) as database:
        run, tables = _last_run(database, path.name), tables_of(database)
        crops = dict(map(tuple, database.execute("SELECT fid, jpeg FROM crops"))) if "crops" in tables else {}
    contacts, sightings = (
        read_table(path, name, epsg) if name in tables else Table({}, []) for name in ("contacts", "sightings")
    )
    for row in sightings.rows:
        row["crop"] = crops.get(row["fid"])
    return Stored(contacts, sightings, run.get("id_prefix", ""), run.get("id_last", 0)), tables


def read_anchors(path: Path, source: str) -> tuple[list[Path], np.ndarray, int]:
    """The folders in which the survey's images may be, the image's anchors, and their EPSG code."""
    with connect(path) as database:
        run = _last_run(database, path.name)
        if not run:
            raise InputError(f"{path.name} is not a HoloMine survey.")
        listed = database.execute("SELECT reason FROM coverage WHERE source = ?", (source,)).fetchone()
        found = database.execute("SELECT points FROM anchors WHERE source = ?", (source,)).fetchone()
        epsg = database.execute("SELECT srs_id FROM gpkg_contents WHERE table_name = 'coverage'").fetchone()[0]
    if not listed:
        raise InputError(f"{path.name} lists no image called {source}.")
    if not found:
        raise InputError(f"{source} cannot be draped, as the ground that it shows is not known. {listed[0]}")
    # The relative path comes first, so that a survey moved together with its photos still finds them.
    folders = [path.parent / (run["folder_rel"] or ""), Path(run["folder"])]
    return folders, np.array(json.loads(found[0])), epsg
