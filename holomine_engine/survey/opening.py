"""Telling a survey from other files, and opening one to read it. Standard library only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import InputError
from ..files.database import allow_shape_edits, columns_of, connect, tables_of
from ..files.formats import check_format
from ..language import tr
from .file import SurveyFile, epsg_of
from .migration import needs_upgrade, upgrade
from .schema import COLUMNS, FORMAT, Row


def _is_survey(database: sqlite3.Connection) -> bool:
    return "id_prefix" in columns_of(database, "runs") and "contacts" in tables_of(database)


def last_run_of(database: sqlite3.Connection, name: str) -> Row:
    """The latest run of the survey called `name`. It is empty for a GeoPackage in which a survey can be begun."""
    tables = tables_of(database)
    if _is_survey(database) and (run := database.execute("SELECT * FROM runs ORDER BY fid DESC").fetchone()):
        check_format(run["format"], FORMAT, name)
        return dict(run)
    if tables & COLUMNS.keys() or (tables and "gpkg_contents" not in tables):
        raise InputError(
            tr(
                "{name} is not a HoloMine survey, and writing one would replace its data. Choose another name.",
                name=name,
            )
        )
    return {}


def holds_survey(path: Path, wait_s: float | None = None) -> bool:
    """Whether the file is a survey, in any format."""
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return False
    with connect(path, wait_s) as database:
        return _is_survey(database)


def check_survey(path: Path, database: sqlite3.Connection | None = None) -> None:
    """Refuse a file that is missing, or is no survey."""
    if not path.is_file():
        raise InputError(tr("{path} does not exist.", path=path))
    if database and not _is_survey(database):
        raise InputError(tr("{file} is not a HoloMine survey.", file=path.name))


@contextmanager
def reading(path: Path, wait_s: float | None = None) -> Iterator[SurveyFile]:
    """Open a survey to read it. One in an older format is read from an upgraded copy, and is itself left as it is."""
    check_survey(path)
    with connect(path, wait_s) as database:
        database.execute("BEGIN")
        check_survey(path, database)
        run = last_run_of(database, path.name)
        if not needs_upgrade(database, run):
            yield SurveyFile(path, database)
            return
        with closing(sqlite3.connect("")) as copy:
            database.backup(copy)
            database.rollback()
            copy.row_factory = sqlite3.Row
            allow_shape_edits(copy)
            upgrade(copy, run, epsg_of(copy))
            yield SurveyFile(path, copy)
