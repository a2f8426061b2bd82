"""The survey's format version, its plain tables, and bringing an older file up to date. Standard library only."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.catalogue import add_table
from ..files.database import columns_of, connect, tables_of
from ..files.formats import check_format

FORMAT = 2
STATUSES = ("confirmed", "unsure", "unreviewed", "rejected")  # From the most cautious down.
LAYERS = ("contacts", "sightings", "coverage", "gaps")

_PLAIN_TABLES = {
    "reviews": 'source TEXT, x_px REAL, y_px REAL, who TEXT, "when" DATETIME, status TEXT, note TEXT',
    "runs": "format INTEGER, version TEXT, time DATETIME, job TEXT, parameters TEXT, model_hash TEXT, "
    "folder TEXT, folder_rel TEXT, id_prefix TEXT, id_last INTEGER, summary TEXT",
    "crops": "jpeg BLOB",
    "anchors": "source TEXT, points TEXT",
}
_SINCE_FORMAT_2 = {
    "contacts": ("lookalike MEDIUMINT", "note TEXT", "by_hand MEDIUMINT"),
    "sightings": ("gsd_cm REAL",),
    "coverage": ("error_m REAL",),
    "reviews": (
        "contact_id TEXT", "class TEXT", "action TEXT", "other_id TEXT", "step INTEGER", "run INTEGER", "undo TEXT",
    ),
}  # fmt: skip


def last_run(database: sqlite3.Connection, name: str) -> dict[str, Any]:
    """The latest run's record; empty for a GeoPackage that holds no survey yet."""
    tables = tables_of(database)
    run = database.execute("SELECT * FROM runs ORDER BY rowid DESC").fetchone() if "runs" in tables else None
    if run and "id_prefix" in dict(run):
        check_format(run["format"], FORMAT, name)
        return dict(run)
    if tables & {*LAYERS, *_PLAIN_TABLES}:
        raise InputError(
            f"{name} is not a HoloMine survey, and writing one would replace its data. Choose another name."
        )
    return {}


def is_survey(database: sqlite3.Connection) -> bool:
    return "id_prefix" in columns_of(database, "runs") and "contacts" in tables_of(database)


@contextmanager
def open_survey(path: Path, wait_s: float | None = None) -> Iterator[tuple[sqlite3.Connection, dict[str, Any]]]:
    """An existing survey, and its latest run."""
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    with connect(path, wait_s) as database:
        if not is_survey(database):
            raise InputError(f"{path.name} is not a HoloMine survey.")
        yield database, last_run(database, path.name)


def source_folders(survey: Path, run: Mapping[str, Any]) -> list[Path]:
    """The relative path comes first, so that a survey moved together with its images still finds them."""
    return [survey.parent / (run["folder_rel"] or ""), Path(run["folder"])]


def epsg_of(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT srs_id FROM gpkg_contents WHERE table_name = 'contacts'").fetchone()[0])


def complete(database: sqlite3.Connection) -> None:
    """Add what a new file, or one in an older format, lacks. Nothing that it holds is changed."""
    for name, columns in _PLAIN_TABLES.items():
        add_table(database, name, dict(column.replace('"', "").split() for column in columns.split(", ")))
    for table, added in _SINCE_FORMAT_2.items():
        present = {name.lower() for name in columns_of(database, table)}
        for column in (column for column in added if column.split()[0] not in present):
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    for table in ("contacts", "sightings"):
        database.execute(f"CREATE INDEX IF NOT EXISTS {table}_by_id ON {table} (contact_id)")
    database.execute("CREATE INDEX IF NOT EXISTS sightings_by_source ON sightings (source)")
    database.execute("CREATE INDEX IF NOT EXISTS contacts_by_status ON contacts (status)")


def id_for(prefix: str, number: int) -> str:
    """A contact's number is its feature id, so one that a person drew has an id before anything stores it."""
    return f"{prefix}-{number}"


def crop_side_px(width_px: float, height_px: float) -> float:
    """A sighting's crop is a square of this many of its image's pixels, centred on its box."""
    return max(3 * max(width_px, height_px), 16)


def standing_of(contact: Mapping[str, Any]) -> str:
    """The status by which a contact goes to the field.

    In a comparison, a match may be another object near by, so rejecting it does not reject the earlier contact.
    """
    status = status_of(contact["status"])
    return "unsure" if status == "rejected" and contact.get("old_status") in ("confirmed", "unsure") else status


def status_of(text: str | None) -> str:
    """Whatever else a person typed into the table leaves the contact unreviewed, and so on the map."""
    status = (text or "").strip().lower()
    return status if status in STATUSES else "unreviewed"
