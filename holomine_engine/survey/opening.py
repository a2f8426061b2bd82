"""Opening a survey's file, whatever its format. Standard library only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import InputError
from ..files.database import allow_shape_edits, connect, tables_of
from ..files.formats import check_format
from ..language import tr
from .file import SurveyFile, epsg_of
from .migration import needs_upgrade, upgrade
from .schema import COLUMNS, FORMAT, Row
from .signature import is_survey


def last_run_of(database: sqlite3.Connection, name: str) -> Row:
    """The latest run of the survey called `name`. It is empty for a GeoPackage in which a survey can be begun."""
    tables = tables_of(database)
    if is_survey(database) and (run := database.execute("SELECT * FROM runs ORDER BY fid DESC").fetchone()):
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


def check_survey(path: Path, database: sqlite3.Connection | None = None) -> None:
    """Refuse a file that is missing, or is no survey."""
    if not path.is_file():
        raise InputError(tr("{path} does not exist.", path=path))
    if database and not is_survey(database):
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
