"""A GeoPackage as an SQLite database. Standard library only, so that the review panel can use it inside QGIS."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path

from ..errors import InputError

LOCK_WAIT_S = 30
KEY = "fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"  # The first column of a table without shapes.
_EMPTY_FLAG = 0x10
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)


@contextmanager
def connect(path: Path, wait_s: float | None = None) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=wait_s or LOCK_WAIT_S)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path.name} cannot be used as a GeoPackage: {error}.") from None


def tables_of(database: sqlite3.Connection) -> set[str]:
    return {row[0].lower() for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns_of(database: sqlite3.Connection, table: str) -> list[str]:
    return [row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def add_table(database: sqlite3.Connection, name: str, columns: str) -> None:
    """A table without shapes, if it is not there yet."""
    if name not in tables_of(database):
        database.execute(f"CREATE TABLE {name} ({columns})")
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type, identifier) VALUES (?, 'attributes', ?)", (name, name)
        )


def quoted(name: str) -> str:
    """A column's name, which may be the user's, for use in a statement."""
    return '"' + name.replace('"', '""') + '"'


def now() -> str:
    return f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"


def point_of(blob: bytes | None) -> tuple[float, float] | None:
    """The x and y of a point as a GeoPackage stores it: a header, an optional envelope and WKB."""
    if not blob or blob[3] & _EMPTY_FLAG:
        return None
    start = 8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7]
    return struct.unpack_from("><"[blob[start]] + "2d", blob, start + 5)


def point_blob(x: float, y: float, srs_id: int) -> bytes:
    return struct.pack("<2sBBiBI2d", b"GP", 0, 1, srs_id, 1, 1, x, y)


def allow_point_edits(database: sqlite3.Connection) -> None:
    """The triggers that keep a layer's spatial index call these, which plain SQLite lacks."""
    database.create_function("ST_IsEmpty", 1, lambda blob: point_of(blob) is None)
    for name, axis in (("ST_MinX", 0), ("ST_MaxX", 0), ("ST_MinY", 1), ("ST_MaxY", 1)):
        database.create_function(name, 1, lambda blob, axis=axis: (point_of(blob) or (None, None))[axis])
