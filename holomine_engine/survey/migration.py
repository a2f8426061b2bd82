"""Bringing a survey of format 1 or 2 up to date. It becomes a survey of one flight. Standard library only."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

from ..files.catalogue import renew_style
from ..files.database import columns_of, insert_row, quoted, tables_of, update_row
from ..files.shape_blobs import point_of
from .naming import flight_name_for, unused_name
from .records import Estimate
from .rows import anchor_row, estimate_text
from .schema import FORMAT, Row, add_tables, is_complete
from .signature import LAYERS

# Drawn or copied in QGIS.
WITHOUT_OWN_ID = (
    "SELECT fid FROM contacts AS one WHERE coalesce(contact_id, '') = '' "
    "OR EXISTS (SELECT 1 FROM contacts WHERE contact_id = one.contact_id AND fid < one.fid)"
)
_NEW_IN_FORMAT_3 = {
    "contacts": ("decided_by", "decided_on", "disputed"),
    "sightings": ("flight", "digest", "estimate"),
    "coverage": ("flight", "digest"),
    "reviews": ("reason", "uid", "changed", "after"),
}
_PHOTO_COLUMNS = ("cam_lon", "cam_lat", "height_m", "yaw_deg", "aligned", "moved_m", "turned")
_SHIPPED_MODELS = {"pfm1.onnx": "PFM-1", "sonar.onnx": "object", "holograms.onnx": "mine"}
_FIELDS_SET_BY = {"status": ["status"], "class": ["class"], "note": ["note"], "field": ["status"]}


def needs_upgrade(database: sqlite3.Connection, run: Row) -> bool:
    """`run` is the survey's latest."""
    return run["format"] < FORMAT or not is_complete(database)


def upgrade(database: sqlite3.Connection, run: Row, epsg: int) -> None:
    """`run` is the survey's latest. Nothing that the file holds is lost."""
    if run["format"] == FORMAT:
        add_tables(database, epsg)
        return
    _make_room(database)
    add_tables(database, epsg)
    for (fid,) in database.execute(WITHOUT_OWN_ID).fetchall():
        update_row(database, "contacts", fid, {"contact_id": f"{run['id_prefix']}-{fid}"})
    name = _add_flight(database, run)
    for table in ("sightings", "coverage", "anchors", "runs"):
        database.execute(f"UPDATE {table} SET flight = ?", (name,))  # nosec B608
    database.execute(
        "UPDATE sightings SET gsd_cm = "
        "(SELECT gsd_cm FROM coverage WHERE flight = sightings.flight AND source = sightings.source) "
        "WHERE gsd_cm ISNULL"
    )
    for fid, points in database.execute("SELECT fid, points FROM anchors").fetchall():
        update_row(database, "anchors", fid, anchor_row(json.loads(points)))
    _add_estimates(database)
    _link_decisions(database)
    _renew_styles(database)
    update_row(database, "runs", run["fid"], {"format": FORMAT})


def _renew_styles(database: sqlite3.Connection) -> None:
    is_comparison = {"change", "old_id", "old_status"} <= set(columns_of(database, "contacts"))
    for layer in LAYERS:
        renew_style(database, layer, "changes" if layer == "contacts" and is_comparison else layer)


def _make_room(database: sqlite3.Connection) -> None:
    """A person's column that has the name of a new one is renamed."""
    for table in tables_of(database).intersection(_NEW_IN_FORMAT_3):
        for column in columns_of(database, table):
            if column.lower() in _NEW_IN_FORMAT_3[table]:
                name = unused_name(f"{column}_own", columns_of(database, table))
                database.execute(f"ALTER TABLE {table} RENAME COLUMN {quoted(column)} TO {quoted(name)}")


def _add_flight(database: sqlite3.Connection, run: Row) -> str:
    parameters = json.loads(run["parameters"])
    folder = Path(PureWindowsPath(run["folder"]).as_posix())
    (highest,) = database.execute("SELECT coalesce(max(fid), 0) FROM contacts").fetchone()
    (first_time,) = database.execute("SELECT min(time) FROM runs").fetchone()
    # A sensor adds each of its columns to both layers.
    shared = columns_of(database, "contacts").keys() & columns_of(database, "sightings").keys()
    sensor_columns = sorted(shared) if run["job"] in ("detect-sonar", "classify-holograms") else []
    flight = {name: run[name] for name in ("job", "folder", "folder_rel", "model_hash")}
    flight |= {
        "name": Path(parameters["raster"]).stem if "raster" in parameters else flight_name_for(folder),
        "prefix": run["id_prefix"],
        "id_last": max(run["id_last"], highest),
        "settings": json.dumps(_settings(parameters)),
        "parameters": json.dumps({"sought": _sought(parameters), **parameters}),
        "columns": json.dumps([*sensor_columns, *_PHOTO_COLUMNS]),
        "added": first_time,
        "searched": run["time"],
        "removed": 0,
    }
    insert_row(database, "survey_flights", flight)
    return str(flight["name"])


def _settings(parameters: Row) -> Row:
    """What the user chose. Older runs also noted the model and the minimum score that they took by default."""
    settings = {name: value for name, value in parameters.items() if value is not None and value is not False}
    if settings.get("model") in _SHIPPED_MODELS:
        del settings["model"]
    tested = settings.pop("held_out", {})
    if settings.get("min_score") == tested.get("threshold", 0.3):
        del settings["min_score"]
    return settings


def _sought(parameters: Row) -> list[Row]:
    if not (model := parameters.get("model")):
        return []
    recall = parameters.get("held_out", {}).get("recall")
    kind = _SHIPPED_MODELS.get(model, f"the classes of {model}")
    return [{"class": kind, "recall": recall, "tested_on": "nothing" if recall is None else "real"}]


def _add_estimates(database: sqlite3.Connection) -> None:
    """In a survey of one flight, each contact is that flight's estimate, unless a person moved it."""
    estimates = []
    for contact in database.execute("SELECT * FROM contacts WHERE views > 0"):
        position = point_of(contact["geom"])
        estimate = Estimate(position, contact["error_m"], contact["score"], contact["views"], contact["chances"] or 0)
        estimates.append((estimate_text(estimate), contact["contact_id"]))
    database.executemany("UPDATE sightings SET estimate = ? WHERE contact_id = ?", estimates)


def _link_decisions(database: sqlite3.Connection) -> None:
    """Give each decision a uid that every copy of the survey arrives at, so that copies can be merged."""
    earlier: dict[str, list[str]] = defaultdict(list)
    for row in database.execute("SELECT * FROM reviews ORDER BY fid").fetchall():
        facts = [row[name] for name in ("fid", "who", "when", "contact_id", "action")]
        uid = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        fields = _FIELDS_SET_BY.get(row["action"], ["status", "class", "note"]) if row["status"] else []
        changed: dict[str, Any] = {name: row[name] for name in fields}
        known = earlier[row["contact_id"]] if row["contact_id"] else []
        links = {"uid": uid, "changed": json.dumps(changed), "after": json.dumps(known)}
        update_row(database, "reviews", row["fid"], links)
        known.append(uid)
        if "status" in changed:
            database.execute(
                "UPDATE contacts SET decided_by = ?, decided_on = ? "
                "WHERE contact_id = ? AND status = ? AND status != 'unreviewed'",
                (row["who"], row["when"], row["contact_id"], row["status"]),
            )
