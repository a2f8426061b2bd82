"""The survey file.

A survey that exists is never renamed over, because QGIS may have it open and would corrupt it. It is
copied aside, updated there, and copied back in one SQLite transaction.
"""

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..files import beside
from .carry import Stored, merge
from .records import Survey
from .tables import GEOMETRY, Table, read_table, write_table

FORMAT = 1
LOCK_WAIT_S = 30
STYLES = Path(__file__).with_name("styles")

_KEY = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
_PLAIN_TABLES = {
    "reviews": f'{_KEY}, source TEXT, x_px REAL, y_px REAL, who TEXT, "when" DATETIME, status TEXT, note TEXT',
    "runs": f"{_KEY}, format INTEGER, version TEXT, time DATETIME, job TEXT, parameters TEXT, model_hash TEXT, "
    "folder TEXT, folder_rel TEXT, id_prefix TEXT, id_last INTEGER, summary TEXT",
    "crops": f"{_KEY}, jpeg BLOB",
    "anchors": f"{_KEY}, source TEXT, points TEXT",
    # As QGIS defines it.
    "layer_styles": "id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), "
    "f_table_schema TEXT(256), f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), "
    "styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), "
    "update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now'))",
}


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_S)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path.name} cannot be used as a survey: {error}.") from None


def _tables(database: sqlite3.Connection) -> set[str]:
    return {row[0].lower() for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _last_run(database: sqlite3.Connection, name: str) -> dict[str, Any]:
    """The latest run's record; empty for a GeoPackage that holds no survey yet."""
    tables = _tables(database)
    run = database.execute("SELECT * FROM runs ORDER BY rowid DESC").fetchone() if "runs" in tables else None
    if run and "id_prefix" in dict(run):
        if run["format"] > FORMAT:
            raise InputError(f"{name} was written by a newer HoloMine. Update HoloMine to use it.")
        return dict(run)
    if (tables and "gpkg_contents" not in tables) or tables & {*GEOMETRY, *_PLAIN_TABLES} - {"layer_styles"}:
        raise InputError(
            f"{name} is not a HoloMine survey, and writing one would replace its data. Choose another name."
        )
    return {}


def check_destination(path: Path) -> None:
    """Fail before the work, not after it, if the survey cannot be written here."""
    with beside(path) as probe:
        probe.touch()
    if path.exists():
        with _connect(path) as database:
            _last_run(database, path.name)


def write_survey(path: Path, survey: Survey, layers: dict[str, Table], summary: list[str]) -> Stored:
    """Write the contacts, their sightings and the other `layers`. Returns the rows as stored."""
    if not path.exists() or not path.stat().st_size:
        with beside(path) as draft:
            stored = _update(draft, survey, layers, summary)
            draft.replace(path)
        return stored
    with _connect(path) as live:
        while True:
            with beside(path) as draft:
                version = live.execute("PRAGMA data_version").fetchone()[0]
                with _connect(draft) as copy:
                    live.backup(copy)
                    copy.execute("PRAGMA journal_mode = DELETE")
                stored = _update(draft, survey, layers, summary)
                if live.execute("PRAGMA data_version").fetchone()[0] != version:
                    continue  # Someone saved an edit meanwhile: start again from it.
                _copy_back(draft, live, path)
                return stored


def _copy_back(draft: Path, live: sqlite3.Connection, path: Path) -> None:
    deadline = time.monotonic() + LOCK_WAIT_S

    def give_up_if_locked(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and time.monotonic() >= deadline:
            spare = path.with_stem(f"{path.stem}-{datetime.now(UTC):%Y%m%d-%H%M%S}")
            shutil.copy(draft, spare)
            raise InputError(
                f"{path.name} is locked by another program and is unchanged. The result is in {spare.name}."
            )

    with closing(sqlite3.connect(draft)) as source:
        source.backup(live, progress=give_up_if_locked)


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
    with _connect(path) as database, database:
        for name in _PLAIN_TABLES:
            if name not in existing:
                database.execute(f"CREATE TABLE {name} ({_PLAIN_TABLES[name]})")
                database.execute(
                    "INSERT INTO gpkg_contents (table_name, data_type, identifier) VALUES (?, 'attributes', ?)",
                    (name, name),
                )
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
        _add_styles(database)
    return stored


def _read(path: Path, epsg: int) -> tuple[Stored, set[str]]:
    with _connect(path) as database:
        run, tables = _last_run(database, path.name), _tables(database)
        crops = dict(map(tuple, database.execute("SELECT fid, jpeg FROM crops"))) if "crops" in tables else {}
    contacts, sightings = (
        read_table(path, name, epsg) if name in tables else Table({}, []) for name in ("contacts", "sightings")
    )
    for row in sightings.rows:
        row["crop"] = crops.get(row["fid"])
    return Stored(contacts, sightings, run.get("id_prefix", ""), run.get("id_last", 0)), tables


def _add_styles(database: sqlite3.Connection) -> None:
    """Default styles, for the layers that have none. A style that the user saved stays."""
    styled = {row[0] for row in database.execute("SELECT f_table_name FROM layer_styles")}
    for name in sorted(GEOMETRY.keys() & _tables(database) - styled):
        database.execute(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, "
            "styleQML, styleSLD, useAsDefault) VALUES ('', '', ?, 'geom', 'HoloMine', ?, '', 1)",
            (name, (STYLES / f"{name}.qml").read_text(encoding="utf-8")),
        )


def read_anchors(path: Path, source: str) -> tuple[list[Path], np.ndarray, int]:
    """The folders in which the survey's images may be, the image's anchors, and their EPSG code."""
    with _connect(path) as database:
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
