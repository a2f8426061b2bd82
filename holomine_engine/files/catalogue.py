"""Making a GeoPackage's tables and layers inside a transaction, as version 1.3 of the standard lays them out.

GDAL cannot join a transaction that Python has begun. Standard library only.
"""

import sqlite3
import struct
from collections.abc import Mapping

from ..styles import is_own, qml_of
from .database import add_columns, now, quoted, tables_of

KEY = "INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL"
_APPLICATION_ID = int.from_bytes(b"GPKG", "big")
_VERSION = 10300
_BRANCH = struct.Struct(">q4f")
_NOW = "(strftime('%Y-%m-%dT%H:%M:%fZ','now'))"
_WGS84 = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]'
)
_SYSTEM_TABLES = {
    "gpkg_spatial_ref_sys": "srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL, "
    "organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT",
    "gpkg_contents": "table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE, "
    f"description TEXT DEFAULT '', last_change DATETIME NOT NULL DEFAULT {_NOW}, min_x DOUBLE, min_y DOUBLE, "
    "max_x DOUBLE, max_y DOUBLE, srs_id INTEGER REFERENCES gpkg_spatial_ref_sys(srs_id)",
    "gpkg_geometry_columns": "table_name TEXT NOT NULL UNIQUE REFERENCES gpkg_contents(table_name), "
    "column_name TEXT NOT NULL, geometry_type_name TEXT NOT NULL, "
    "srs_id INTEGER NOT NULL REFERENCES gpkg_spatial_ref_sys(srs_id), z TINYINT NOT NULL, m TINYINT NOT NULL, "
    "PRIMARY KEY (table_name, column_name)",
    "gpkg_extensions": "table_name TEXT, column_name TEXT, extension_name TEXT NOT NULL, definition TEXT NOT NULL, "
    "scope TEXT NOT NULL, UNIQUE (table_name, column_name, extension_name)",
}
# As QGIS defines it.
_STYLE_COLUMNS = {
    "f_table_catalog": "TEXT(256)",
    "f_table_schema": "TEXT(256)",
    "f_table_name": "TEXT(256)",
    "f_geometry_column": "TEXT(256)",
    "styleName": "TEXT(30)",
    "styleQML": "TEXT",
    "styleSLD": "TEXT",
    "useAsDefault": "BOOLEAN",
    "description": "TEXT",
    "owner": "TEXT(30)",
    "ui": "TEXT(30)",
    "update_time": f"DATETIME DEFAULT {_NOW}",
}


def begin_geopackage(database: sqlite3.Connection) -> None:
    """Add the standard's own tables, where the file lacks them."""
    tables = tables_of(database)
    for name in _SYSTEM_TABLES.keys() - tables:
        database.execute(f"CREATE TABLE {name} ({_SYSTEM_TABLES[name]})")
    if not tables:
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {_VERSION}")
        # English: the GeoPackage standard's names.
        for code, name in ((-1, "Undefined Cartesian SRS"), (0, "Undefined geographic SRS")):
            add_crs(database, code, name, "undefined", "NONE")
        add_crs(database, 4326, "WGS 84 geodetic", _WGS84)


def add_crs(database: sqlite3.Connection, code: int, name: str, wkt: str, authority: str = "EPSG") -> None:
    """List a coordinate system under its `code`, if it is not listed yet."""
    database.execute(
        "INSERT INTO gpkg_spatial_ref_sys (srs_name, srs_id, organization, organization_coordsys_id, definition) "
        "SELECT ?1, ?2, ?3, ?2, ?4 WHERE NOT EXISTS (SELECT 1 FROM gpkg_spatial_ref_sys WHERE srs_id = ?2)",
        (name, code, authority, wkt),
    )


def add_table(database: sqlite3.Connection, name: str, columns: Mapping[str, str], key: str = "fid") -> None:
    """A table without shapes. If it is there already, it gains the `columns` that it lacks."""
    if name not in tables_of(database):
        _create(database, name, {key: KEY, **columns}, "attributes")
    add_columns(database, name, columns)


def add_layer(
    database: sqlite3.Connection,
    name: str,
    columns: Mapping[str, str],
    shape: str,
    srs_id: int,
    key: str = "fid",
    geometry: str = "geom",
) -> None:
    """A layer of one `shape`, such as POINT, with a spatial index. If it is there, it gains the `columns` it lacks."""
    if name not in tables_of(database):
        _create(database, name, {key: KEY, geometry: shape, **columns}, "features", srs_id)
        database.execute("INSERT INTO gpkg_geometry_columns VALUES (?, ?, ?, ?, 0, 0)", (name, geometry, shape, srs_id))
        _add_spatial_index(database, name, key, geometry)
    add_columns(database, name, columns)


def add_style(database: sqlite3.Connection, layer: str, style: str, geometry: str = "geom") -> None:
    """Make one of HoloMine's styles the layer's default, unless the file holds a style for it already."""
    add_table(database, "layer_styles", _STYLE_COLUMNS, "id")
    if not database.execute("SELECT 1 FROM layer_styles WHERE f_table_name = ?", (layer,)).fetchone():
        database.execute(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, "
            "styleName, styleQML, styleSLD, useAsDefault) VALUES ('', '', ?, ?, 'HoloMine', ?, '', 1)",
            (layer, geometry, qml_of(style)),
        )


def renew_style(database: sqlite3.Connection, layer: str, style: str) -> None:
    """Replace the style that HoloMine gave the layer earlier. One that a person has saved stays."""
    query = "SELECT id, styleQML FROM layer_styles WHERE f_table_name = ? AND styleName = 'HoloMine'"
    for key, stored in database.execute(query, (layer,)).fetchall():
        if is_own(stored):
            database.execute("UPDATE layer_styles SET styleQML = ? WHERE id = ?", (qml_of(style), key))


def note_extent(database: sqlite3.Connection, layer: str) -> None:
    """Record the extent of a changed layer, which QGIS zooms to. Its shapes are in the column `geom`."""
    index = f"rtree_{layer}_geom"
    extent: list[float | None] = [None] * 4
    if index in tables_of(database):
        # The index's root holds a box round each branch, so no more of it need be read. SQLite's rtree.c lays it out.
        (root,) = database.execute(f"SELECT data FROM {quoted(index + '_node')} WHERE nodeno = 1").fetchone()  # nosec B608
        branches = int.from_bytes(root[2:4], "big")
        if boxes := [_BRANCH.unpack_from(root, 4 + _BRANCH.size * number) for number in range(branches)]:
            _, wests, easts, souths, norths = zip(*boxes, strict=True)
            extent = [min(wests), min(souths), max(easts), max(norths)]
    database.execute(
        "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ?, last_change = ? WHERE table_name = ?",
        (*extent, now(), layer),
    )


def _create(
    database: sqlite3.Connection, name: str, columns: Mapping[str, str], data_type: str, srs_id: int | None = None
) -> None:
    declared = ", ".join(f"{quoted(column)} {kind}" for column, kind in columns.items())
    database.execute(f"CREATE TABLE {quoted(name)} ({declared})")
    database.execute(
        "INSERT INTO gpkg_contents (table_name, data_type, identifier, srs_id) VALUES (?1, ?2, ?1, ?3)",
        (name, data_type, srs_id),
    )


def _add_spatial_index(database: sqlite3.Connection, layer: str, key: str, geometry: str) -> None:
    """The R-tree extension: the index, and the triggers under the names that the standard gives them."""
    name = f"rtree_{layer}_{geometry}"
    index = quoted(name)
    table = quoted(layer)
    new_key = f"NEW.{quoted(key)}"
    old_key = f"OLD.{quoted(key)}"
    shape = f"NEW.{quoted(geometry)}"
    has_shape = f"({shape} NOTNULL AND NOT ST_IsEmpty({shape}))"
    bounds = ", ".join(f"ST_{side}({shape})" for side in ("MinX", "MaxX", "MinY", "MaxY"))
    enter = f"INSERT OR REPLACE INTO {index} VALUES ({new_key}, {bounds});"  # nosec B608
    leave = f"DELETE FROM {index} WHERE id = {old_key};"  # nosec B608
    reshaped = f"UPDATE OF {quoted(geometry)} ON {table} WHEN {old_key} = {new_key}"
    renumbered = f"UPDATE ON {table} WHEN {old_key} != {new_key}"
    triggers = {
        "insert": f"INSERT ON {table} WHEN {has_shape} BEGIN {enter}",
        "update1": f"{reshaped} AND {has_shape} BEGIN {enter}",
        "update2": f"{reshaped} AND NOT {has_shape} BEGIN {leave}",
        "update3": f"{renumbered} AND {has_shape} BEGIN {leave} {enter}",
        "update4": f"{renumbered} AND NOT {has_shape} BEGIN {leave}",
        "delete": f"DELETE ON {table} BEGIN {leave}",
    }
    database.execute(f"CREATE VIRTUAL TABLE {index} USING rtree(id, minx, maxx, miny, maxy)")
    for ending, trigger in triggers.items():
        database.execute(f"CREATE TRIGGER {quoted(f'{name}_{ending}')} AFTER {trigger} END")
    database.execute(
        "INSERT INTO gpkg_extensions VALUES (?, ?, 'gpkg_rtree_index', ?, 'write-only')",
        (layer, geometry, "http://www.geopackage.org/spec120/#extension_rtree"),
    )
