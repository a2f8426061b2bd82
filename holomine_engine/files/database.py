"""A GeoPackage as an SQLite database. Standard library only, so that the review panel can use it inside QGIS.

Do not open a file with GDAL while a transaction on it is open. GDAL has its own copy of SQLite, and when that closes
the file, the system drops this process's locks.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..language import tr
from .shape_blobs import bounds_of

LOCK_WAIT_S = 30


class LockedError(InputError):
    """Another program held the file for longer than we waited."""


@contextmanager
def connect(path: Path, wait_s: float | None = None) -> Iterator[sqlite3.Connection]:
    """A connection whose rows have names. It waits `wait_s` seconds for another program's lock."""
    try:
        with closing(sqlite3.connect(path, timeout=wait_s or LOCK_WAIT_S)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.DatabaseError as error:
        # Python 3.10 gives SQLite's message, but not its code.
        if "locked" in str(error):
            raise LockedError(tr("{file} is locked by another program, and is unchanged.", file=path.name)) from None
        if "disk is full" in str(error):
            raise InputError(tr("The disk is full, so {file} is unchanged. Free some space.", file=path.name)) from None
        raise InputError(tr("{file} cannot be used as a GeoPackage: {error}.", file=path.name, error=error)) from None


@contextmanager
def transaction(path: Path, wait_s: float | None = None) -> Iterator[sqlite3.Connection]:
    """One change to the live file: all of it is saved, or none. Nobody else can write until it ends."""
    with connect(path, wait_s) as database:
        allow_shape_edits(database)
        database.execute("PRAGMA synchronous = FULL")
        # Readers are then shut out only while the change is committed, not while it is made.
        database.execute("PRAGMA cache_size = -262144")
        with database:
            database.execute("BEGIN IMMEDIATE")
            yield database
        checkpoint(database)


def checkpoint(database: sqlite3.Connection) -> None:
    """While QGIS edits a file, saved changes wait in NAME-wal, and a copy of the file lacks them. Move them in."""
    # They are saved already, so a file that is busy now is no failure.
    with suppress(sqlite3.OperationalError):
        database.execute("PRAGMA wal_checkpoint(PASSIVE)")


def allow_shape_edits(database: sqlite3.Connection) -> None:
    """The triggers that keep a layer's spatial index call these functions, which plain SQLite lacks."""
    database.create_function("ST_IsEmpty", 1, lambda blob: bounds_of(blob) is None)
    for side, name in enumerate(("ST_MinX", "ST_MinY", "ST_MaxX", "ST_MaxY")):
        database.create_function(name, 1, lambda blob, side=side: (bounds_of(blob) or [None] * 4)[side])


def tables_of(database: sqlite3.Connection) -> set[str]:
    """The names of all tables, in lower case."""
    return {row[0].lower() for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns_of(database: sqlite3.Connection, table: str, schema: str = "main") -> dict[str, str]:
    """Each column's name and declared type, in the table's order."""
    return dict(map(tuple, database.execute("SELECT name, type FROM pragma_table_info(?, ?)", (table, schema))))


def add_columns(database: sqlite3.Connection, table: str, columns: Mapping[str, str]) -> None:
    """Add those of the `columns`, given as names and types, that the table lacks."""
    present = {name.lower() for name in columns_of(database, table)}
    for name, kind in columns.items():
        if name.lower() not in present:
            database.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(name)} {kind}")


def insert_row(database: sqlite3.Connection, table: str, values: Mapping[str, Any]) -> int:
    """Add a row, and return its id."""
    return database.execute(_insertion(table, tuple(values)), tuple(values.values())).lastrowid or 0


@lru_cache(64)
def _insertion(table: str, names: tuple[str, ...]) -> str:
    marks = ", ".join("?" * len(names))
    return f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, names))}) VALUES ({marks})"  # nosec B608


def update_row(database: sqlite3.Connection, table: str, row_id: int, values: Mapping[str, Any]) -> None:
    """Set some columns of one row."""
    changes = ", ".join(f"{quoted(name)} = ?" for name in values)
    database.execute(f"UPDATE {quoted(table)} SET {changes} WHERE rowid = ?", [*values.values(), row_id])  # nosec B608


def delete_row(database: sqlite3.Connection, table: str, row_id: int) -> None:
    """Remove one row."""
    database.execute(f"DELETE FROM {quoted(table)} WHERE rowid = ?", (row_id,))  # nosec B608


def quoted(name: str) -> str:
    """A table's or column's name, which may be the user's, for use in a statement."""
    return '"' + name.replace('"', '""') + '"'


def now() -> str:
    """The time in UTC, as a GeoPackage writes it."""
    return f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"
