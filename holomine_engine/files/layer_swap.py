"""Putting a newly written layer in the place of a live one, without losing what a person did to that.

The new layer is in a second file, attached to the transaction as `draft`. Names are quoted and values are bound.
"""

import itertools
import json
import sqlite3
from dataclasses import dataclass

from .catalogue import add_layer, add_table
from .database import add_columns, columns_of, insert_row, quoted, tables_of

# For each layer that HoloMine wrote: its columns, and whether anyone has changed them since. Triggers set that.
_WRITTEN = "holomine_layers"
_DESCRIBING = ("gpkg_contents", "gpkg_geometry_columns", "gpkg_extensions", "gpkg_ogr_contents")
_METADATA = ("gpkg_metadata", "gpkg_metadata_reference")


@dataclass(frozen=True)
class Layout:
    """The columns that hold a layer's feature ids and shapes, and the kind and coordinate system of those."""

    key: str
    geometry: str | None = None
    shape: str = ""
    srs_id: int = 0


def layout_of(database: sqlite3.Connection, layer: str, schema: str = "main") -> Layout:
    """Of a layer or a plain table."""
    key = database.execute("SELECT name FROM pragma_table_info(?, ?) WHERE pk", (layer, schema)).fetchone()
    query = f"SELECT column_name, geometry_type_name, srs_id FROM {schema}.gpkg_geometry_columns WHERE table_name = ?"  # nosec B608
    return Layout(key[0] if key else "rowid", *database.execute(query, (layer,)).fetchone() or ())


def watch_for_edits(database: sqlite3.Connection, layer: str, columns: list[str]) -> None:
    """From now on, note any change to the layer's rows or to these of its columns."""
    database.execute(f"CREATE TABLE IF NOT EXISTS {_WRITTEN} (layer TEXT PRIMARY KEY, columns TEXT, edited BOOLEAN)")
    database.execute(f"INSERT OR REPLACE INTO {_WRITTEN} VALUES (?, ?, 0)", (layer, json.dumps(columns)))  # nosec B608
    (name,) = database.execute("SELECT quote(?)", (layer,)).fetchone()
    for event in ("INSERT", "DELETE", f"UPDATE OF {', '.join(map(quoted, columns))}"):
        database.execute(
            f"CREATE TRIGGER {quoted(f'holomine_{layer}_{event[:6].lower()}')} AFTER {event} ON {quoted(layer)} "  # nosec B608
            f"BEGIN UPDATE {_WRITTEN} SET edited = 1 WHERE layer = {name}; END"
        )


def swap_in(database: sqlite3.Connection, layer: str, holds_edits: bool) -> str | None:
    """Replace the live layer with the draft's. Returns the name under which the old one was kept, if it was.

    A person's own columns pass to the new layer, and their values to the features that have the same shape. If any
    value finds no such feature, or the layer was edited in another way, it is kept whole. `holds_edits` says that the
    new layer was made from the live rows, so that other edits are in it.
    """
    written = list(columns_of(database, layer, "draft"))
    kept = None
    if layer.lower() in tables_of(database):
        ours, edited = _as_written(database, layer) or (written, True)
        known = {name.lower() for name in (*ours, *written)}
        own = {name: kind for name, kind in columns_of(database, layer).items() if name.lower() not in known}
        all_carried = _carry_own_columns(database, layer, own)
        if not all_carried or (edited and not holds_edits):
            kept = _keep_copy(database, layer)
        _drop(database, layer)
    _copy_from_draft(database, layer)
    watch_for_edits(database, layer, written)
    return kept


def is_watched(database: sqlite3.Connection, layer: str) -> bool:
    """Whether the file can tell if this layer was edited."""
    return _as_written(database, layer) is not None


def _as_written(database: sqlite3.Connection, layer: str) -> tuple[list[str], bool] | None:
    """The columns that HoloMine wrote, and whether they were edited. None if that is not known."""
    triggers = "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? AND name LIKE 'holomine%'"
    if _WRITTEN not in tables_of(database) or database.execute(triggers, (layer,)).fetchone()[0] < 3:
        return None
    row = database.execute(f"SELECT columns, edited FROM {_WRITTEN} WHERE layer = ?", (layer,)).fetchone()  # nosec B608
    return row and (json.loads(row["columns"]), bool(row["edited"]))


def _carry_own_columns(database: sqlite3.Connection, layer: str, own: dict[str, str]) -> bool:
    """Add them to the draft's layer. Returns whether every value found its feature."""
    if not own:
        return True
    table = quoted(layer)
    names = ", ".join(map(quoted, own))
    for name, kind in own.items():
        database.execute(f"ALTER TABLE draft.{table} ADD COLUMN {quoted(name)} {kind}")
    filled = f"FROM main.{table} WHERE coalesce({names}, NULL) NOTNULL"
    (wanted,) = database.execute(f"SELECT count(*) {filled}").fetchone()
    old_shape = layout_of(database, layer).geometry
    new_shape = layout_of(database, layer, "draft").geometry
    if not (wanted and old_shape and new_shape):
        return not wanted
    values = {row[0]: tuple(row[1:]) for row in database.execute(f"SELECT {quoted(old_shape)}, {names} {filled}")}
    carried = []
    for row_id, shape in database.execute(f"SELECT rowid, {quoted(new_shape)} FROM draft.{table}"):  # nosec B608
        if shape and shape in values:
            carried.append((*values.pop(shape), row_id))
    changes = ", ".join(f"{quoted(name)} = ?" for name in own)
    database.executemany(f"UPDATE draft.{table} SET {changes} WHERE rowid = ?", carried)  # nosec B608
    return len(carried) == wanted


def _keep_copy(database: sqlite3.Connection, layer: str) -> str:
    tables = tables_of(database)
    name = next(each for number in itertools.count(1) if (each := f"{layer}_edited_{number}").lower() not in tables)
    layout = layout_of(database, layer)
    columns = columns_of(database, layer)
    fields = {column: kind for column, kind in columns.items() if column not in (layout.key, layout.geometry)}
    if layout.geometry:
        add_layer(database, name, fields, layout.shape, layout.srs_id, layout.key, layout.geometry)
    else:
        add_table(database, name, fields, layout.key)
    names = ", ".join(map(quoted, columns))
    database.execute(f"INSERT INTO {quoted(name)} ({names}) SELECT {names} FROM main.{quoted(layer)}")  # nosec B608
    return name


def _drop(database: sqlite3.Connection, layer: str) -> None:
    if geometry := layout_of(database, layer).geometry:
        database.execute(f"DROP TABLE IF EXISTS main.{quoted(f'rtree_{layer}_{geometry}')}")
    database.execute(f"DROP TABLE main.{quoted(layer)}")
    tables = tables_of(database)
    if "gpkg_metadata" in tables:
        database.execute(
            "DELETE FROM main.gpkg_metadata WHERE id IN "
            "(SELECT md_file_id FROM main.gpkg_metadata_reference WHERE table_name = ?)",
            (layer,),
        )
    for table in tables.intersection((*_DESCRIBING, "gpkg_metadata_reference", "gpkg_data_columns")):
        database.execute(f"DELETE FROM main.{table} WHERE table_name = ?", (layer,))  # nosec B608


def _copy_from_draft(database: sqlite3.Connection, layer: str) -> None:
    layout = layout_of(database, layer, "draft")
    index = f"rtree_{layer}_{layout.geometry}"
    definitions = dict(map(tuple, database.execute("SELECT name, sql FROM draft.sqlite_master WHERE type = 'table'")))
    for name in definitions.keys() & {layer, index, *_DESCRIBING, *_METADATA}:
        if name.lower() not in tables_of(database):
            database.execute(definitions[name])
    # An index is copied node by node, which is many times faster than building it again.
    for name in definitions.keys() & {layer, f"{index}_node", f"{index}_rowid", f"{index}_parent"}:
        database.execute(f"DELETE FROM main.{quoted(name)}")  # nosec B608
        database.execute(f"INSERT INTO main.{quoted(name)} SELECT * FROM draft.{quoted(name)}")  # nosec B608
    triggers = (
        "SELECT sql FROM draft.sqlite_master WHERE type = 'trigger' AND tbl_name = ? AND name NOT LIKE 'holomine%'"
    )
    for (definition,) in database.execute(triggers, (layer,)).fetchall():
        database.execute(definition)
    for table in (name for name in _DESCRIBING if name in definitions):
        for row in database.execute(f"SELECT * FROM draft.{table} WHERE table_name = ?", (layer,)).fetchall():  # nosec B608
            values = dict(row)
            if values.get("srs_id") is not None:
                values["srs_id"] = _copy_crs(database, values["srs_id"])
            insert_row(database, table, values)
    if "gpkg_metadata" in definitions:
        _copy_metadata(database, layer)


def _copy_crs(database: sqlite3.Connection, srs_id: int) -> int:
    """The id that the draft's coordinate system has in the live file. One without a code may need another."""
    crs = dict(database.execute("SELECT * FROM draft.gpkg_spatial_ref_sys WHERE srs_id = ?", (srs_id,)).fetchone())
    listed = {row["srs_id"]: dict(row) for row in database.execute("SELECT * FROM main.gpkg_spatial_ref_sys")}
    same_by = ("organization", "organization_coordsys_id") if crs["organization"] == "EPSG" else ("definition",)
    for known in listed.values():
        if all(known[name] == crs[name] for name in same_by):
            return int(known["srs_id"])
    add_columns(database, "gpkg_spatial_ref_sys", columns_of(database, "gpkg_spatial_ref_sys", "draft"))
    crs = dict.fromkeys(columns_of(database, "gpkg_spatial_ref_sys"), "undefined") | crs
    crs["srs_id"] = max(listed) + 1 if srs_id in listed else srs_id
    return insert_row(database, "gpkg_spatial_ref_sys", crs)


def _copy_metadata(database: sqlite3.Connection, layer: str) -> None:
    query = "SELECT * FROM draft.gpkg_metadata_reference WHERE table_name = ?"
    for reference in database.execute(query, (layer,)).fetchall():
        item = database.execute("SELECT * FROM draft.gpkg_metadata WHERE id = ?", (reference["md_file_id"],)).fetchone()
        copied = insert_row(database, "gpkg_metadata", {**item, "id": None})
        insert_row(database, "gpkg_metadata_reference", {**reference, "md_file_id": copied})
    database.execute(
        "INSERT INTO main.gpkg_extensions SELECT * FROM draft.gpkg_extensions WHERE extension_name = 'gpkg_metadata' "
        "AND table_name NOT IN (SELECT table_name FROM main.gpkg_extensions WHERE extension_name = 'gpkg_metadata')"
    )
