"""Writing GeoPackages.

One that exists is never renamed over, because QGIS may have it open and would corrupt it. It is
copied aside, updated there, and copied back in one SQLite transaction. Its other layers stay.
"""

import json
import shutil
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyogrio.raw

from .. import __version__
from ..errors import InputError
from ..files.catalogue import add_style
from ..files.database import connect, tables_of
from ..files.disk import beside, put_in_place

Outcome = TypeVar("Outcome")

FORMAT = 1  # Of the layers that carry a record: grids, risk cells and plans. Surveys have their own.
RECORD_KEY = "HOLOMINE"
STYLES = Path(__file__).parents[1] / "styles"
# As QGIS defines it.
_STYLE_COLUMNS = (
    "id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), "
    "f_table_schema TEXT(256), f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), "
    "styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), "
    "update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now'))"
)


def record_of(job: str, parameters: Mapping[str, Any], **more: Any) -> dict[str, Any]:
    """What made an output, from the arguments of its job. Files are named without their folders."""
    given = {name: value for name, value in parameters.items() if name != "progress" and value not in (None, [])}
    named = json.loads(json.dumps(given, default=lambda path: Path(path).name))
    return {"format": FORMAT, "version": __version__, "job": job, "parameters": named, **more}


def record_in(info: Mapping[str, Any]) -> dict[str, Any]:
    """The record of a layer that pyogrio has described; empty if HoloMine did not write it."""
    return dict(json.loads((info["layer_metadata"] or {}).get(RECORD_KEY, "{}")))


def check_writable(path: Path) -> set[str]:
    """Fail before the work, not after it, if no GeoPackage can be written here. Returns the tables there now."""
    with beside(path) as probe:
        probe.touch()
    if not path.exists():
        return set()
    with connect(path) as database:
        tables = tables_of(database)
    if tables and "gpkg_contents" not in tables:
        raise InputError(f"{path.name} is not a GeoPackage, and writing one would replace its data.")
    return tables


def check_replaceable(path: Path, layers: list[str], jobs: tuple[str, ...]) -> None:
    """Only layers that one of `jobs` wrote may be written over."""
    for layer in check_writable(path).intersection(layers):
        record = record_in(pyogrio.read_info(path, layer))
        if record.get("job") not in jobs or record["format"] > FORMAT:
            raise InputError(f"{path.name} already has a layer '{layer}' of another kind. Choose another name.")


def update(path: Path, change: Callable[[Path], Outcome]) -> Outcome:
    """Call `change` on a copy of the file, or on a new name, and then put the result in its place."""
    if not path.exists() or not path.stat().st_size:
        with beside(path) as draft:
            outcome = change(draft)
            put_in_place(draft, path)
        return outcome
    with connect(path) as live:
        while True:
            with beside(path) as draft:
                version = live.execute("PRAGMA data_version").fetchone()[0]
                with connect(draft) as copy:
                    live.backup(copy)
                    copy.execute("PRAGMA journal_mode = DELETE")
                outcome = change(draft)
                if live.execute("PRAGMA data_version").fetchone()[0] != version:
                    continue  # Someone saved an edit meanwhile: start again from it.
                _copy_back(draft, live, path)
                return outcome


def _copy_back(draft: Path, live: sqlite3.Connection, path: Path) -> None:
    deadline = time.monotonic() + live.execute("PRAGMA busy_timeout").fetchone()[0] / 1000

    def give_up_if_locked(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and time.monotonic() >= deadline:
            spare = path.with_stem(f"{path.stem}-{datetime.now(UTC):%Y%m%d-%H%M%S}")
            shutil.copy(draft, spare)
            raise InputError(
                f"{path.name} is locked by another program and is unchanged. The result is in {spare.name}."
            )

    with closing(sqlite3.connect(draft)) as source:
        source.backup(live, progress=give_up_if_locked)


def write_layer(
    path: Path,
    layer: str,
    columns: Mapping[str, np.ndarray],
    wkb: np.ndarray,
    kind: str,
    crs: str,
    style: str | None,
    record: dict[str, Any] | None = None,
) -> None:
    """Add the layer to a draft, or replace it there. `style` is its default, unless the user has saved one."""
    names = {name.lower() for name in columns}
    # With a record, the columns are the user's, and any may have a name that GDAL keeps for itself.
    options = {key: f"{name}_" for key, name in (("FID", "fid"), ("GEOMETRY_NAME", "geom")) if record and name in names}
    pyogrio.raw.write(
        str(path), wkb, [np.ma.getdata(column) for column in columns.values()], list(columns),
        [np.ma.getmaskarray(column) if np.ma.is_masked(column) else None for column in columns.values()],
        layer=layer, driver="GPKG", geometry_type=kind, crs=crs, dataset_options={"VERSION": "1.3"},
        layer_options=options, layer_metadata=record and {RECORD_KEY: json.dumps(record)},
    )  # fmt: skip
    if not style:
        return
    with connect(path) as database, database:
        add_style(database, layer, style)
