"""Writing a run into the survey file, and reading a whole survey back."""

import json
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..files.database import columns_of, connect, now, tables_of
from .by_hand import give_ids, notice_moves
from .carry import Stored, merge
from .journal import STANDING
from .lookalikes import lookalike_groups
from .old_writing import check_writable, update
from .records import Coverage, Survey
from .schema import FORMAT, complete, epsg_of, last_run, open_survey
from .sources import on_ground
from .tables import Row, Table, read_table, write_table


@dataclass(frozen=True)
class Saved:
    """A survey as its file holds it. Each sighting's row has its picture under "crop"."""

    path: Path
    epsg: int
    run: dict[str, Any]
    stored: Stored
    coverage: Table

    def sightings_by_contact(self) -> dict[str, list[Row]]:
        """Best first."""
        grouped = defaultdict(list)
        for row in sorted(self.stored.sightings.rows, key=lambda row: -(row["score"] or 1)):
            grouped[row["contact_id"]].append(row)
        return grouped


def read_survey(path: Path, epsg: int | None = None) -> Saved:
    """Its shapes are in its own coordinate system, unless `epsg` names another."""
    with open_survey(path) as (database, run):
        epsg = epsg or epsg_of(database)
    return Saved(path, epsg, run, _read(path, epsg)[0], read_table(path, "coverage", epsg))


def check_destination(path: Path) -> None:
    """Fail before the work, not after it, if the survey cannot be written here."""
    if check_writable(path):
        with connect(path) as database:
            last_run(database, path.name)


def write_survey(path: Path, survey: Survey, layers: dict[str, Table], summary: list[str]) -> Stored:
    """Write the contacts, their sightings and the other `layers`. Returns the rows as stored."""
    return update(path, lambda draft: _update(draft, survey, layers, summary))


def _update(path: Path, survey: Survey, layers: dict[str, Table], summary: list[str]) -> Stored:
    old, existing = _read(path, survey.epsg) if path.exists() else (Stored(), set())
    stored = merge(survey, old)
    _add_scales(stored.sightings.rows, survey.coverage)
    contacts = stored.contacts.rows
    for row, group in zip(contacts, lookalike_groups(contacts, stored.sightings.rows), strict=True):
        row["lookalike"] = group
    # Contacts go first: a bare path hands the next Processing step the first layer.
    for name, table in {"contacts": stored.contacts, "sightings": stored.sightings, **layers}.items():
        if name != "gaps" or survey.boundary is not None or name in existing:
            write_table(path, name, table, survey.epsg)

    run = survey.run
    record = {"job": run.job, "parameters": json.dumps(run.parameters, default=lambda value: Path(value).name)}
    anchors = {
        item.source: json.dumps(item.anchors.round(3).tolist()) for item in survey.coverage if item.anchors is not None
    }
    write_run(path, stored, run.folder, {**record, "model_hash": run.model_sha256}, anchors, summary)
    return stored


def write_run(
    path: Path, stored: Stored, folder: Path, record: Row, anchors: dict[str, str], summary: list[str]
) -> None:
    """Finish a draft whose layers are written. `record` holds the run's job, parameters and model hash."""
    relative = Path(os.path.relpath(folder, path.parent)).as_posix() if folder.drive == path.drive else None
    values = (
        FORMAT, __version__, now(), record["job"], record["parameters"], record["model_hash"], str(folder), relative,
        stored.prefix, stored.last_number, "\n".join(summary),
    )  # fmt: skip
    with connect(path) as database, database:
        complete(database)
        database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        # So that a contact that someone draws does not get the number of one that was dropped.
        database.execute("DELETE FROM sqlite_sequence WHERE name = 'contacts'")
        database.execute("INSERT INTO sqlite_sequence VALUES ('contacts', ?)", (stored.last_number,))
        database.execute("DELETE FROM crops")
        database.executemany("INSERT INTO crops VALUES (:fid, :crop)", stored.sightings.rows)
        database.execute("DELETE FROM anchors")
        database.executemany(
            "INSERT INTO anchors VALUES (?, ?, ?)", [(fid, *row) for fid, row in enumerate(anchors.items(), 1)]
        )


def _add_scales(sightings: list[Row], coverage: list[Coverage]) -> None:
    """Give new sightings the size of a pixel at their own place, which varies across a slanted photo."""
    by_source = defaultdict(list)
    for row in sightings:
        if row.get("gsd_cm") is None and row["x_px"] is not None:
            by_source[row["source"]].append(row)
    for item in sorted(coverage, key=lambda item: item.anchors is None):
        if rows := by_source.pop(item.source, None):
            sizes_m = on_ground(item.anchors, np.array([(row["x_px"], row["y_px"]) for row in rows]))[1]
            for row, size_m in zip(rows, sizes_m.tolist(), strict=True):
                row["gsd_cm"] = round(100 * size_m, 3) if size_m > 0 else item.gsd_cm


def _read(path: Path, epsg: int) -> tuple[Stored, set[str]]:
    actions = defaultdict(set)
    with connect(path) as database:
        run, tables = last_run(database, path.name), tables_of(database)
        crops = dict(map(tuple, database.execute("SELECT fid, jpeg FROM crops"))) if "crops" in tables else {}
        if "action" in columns_of(database, "reviews"):
            for row in database.execute(STANDING):
                actions[row["contact_id"]].add(row["action"])
    contacts, sightings = (
        read_table(path, name, epsg) if name in tables else Table({}, []) for name in ("contacts", "sightings")
    )
    give_ids(contacts.rows, run.get("id_prefix", ""))
    notice_moves(contacts.rows, epsg)
    for row in sightings.rows:
        row["crop"] = crops.get(row["fid"])
    return Stored(contacts, sightings, run.get("id_prefix", ""), run.get("id_last", 0), dict(actions)), tables
