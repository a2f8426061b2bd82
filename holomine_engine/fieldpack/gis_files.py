"""A pack's shapefiles, and its GeoPackage for QField."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ..errors import InputError
from ..files.database import columns_of, connect, tables_of, transaction
from ..files.geopackage import writing
from ..files.layer_swap import is_watched, watch_for_edits
from ..files.layers import as_text, read_layer
from ..files.vector_library import pyogrio
from ..geometry.geodesy import WGS84, convert, convert_shape, legs
from ..geometry.shapes import polygons_of
from ..geometry.systems import has_datum_shift, within_area_of_use
from ..language import tr
from ..styles import qml_of
from ..styles.pack import style_in_pack
from .contents import LISTS, SHAPES, Pack
from .names import clipped, unique
from .tables import FORMS, TEXT, Table

# What a shapefile's table holds.
NAME_BYTES = 10
TEXT_BYTES = 254
MAX_ROUND_TRIP_M = 0.005
Mapping = list[tuple[str | None, str, str | None]]  # Our field or None, their name, and a fixed value or None.


def shapes_in(pack: Pack, crs: str, confirmed: bool) -> dict[str, np.ndarray]:
    """Each layer's shapes in the chosen system, as WKB. With `confirmed`, that system may lack a datum shift."""
    shapes = {name: pack.tables[name].shapes() for name in SHAPES}
    for name in (name for name, kind in SHAPES.items() if kind == "MultiPolygon"):
        is_single = shapely.get_type_id(shapes[name]) == shapely.GeometryType.POLYGON
        shapes[name][is_single] = shapely.multipolygons(shapes[name][is_single, None])
        shapes[name][~is_single] = list(map(polygons_of, shapes[name][~is_single]))
    places = shapely.get_coordinates(np.concatenate(list(shapes.values())))
    if len(places):
        _check_system(crs, places[:: 1 + len(places) // 5000], confirmed)
    return {name: shapely.to_wkb(convert_shape(own, WGS84, crs)) for name, own in shapes.items()}


def _check_system(crs: str, places: np.ndarray, confirmed: bool) -> None:
    system = pyproj.CRS(crs)
    _, slips_m = legs(places, convert(convert(places, WGS84, crs), crs, WGS84))
    if not (within_area_of_use(crs, places).all() and (slips_m < MAX_ROUND_TRIP_M).all()):
        raise InputError(
            tr("The pack lies outside the area for which {system} is made. Choose another system.", system=system.name)
        )
    # A shapefile's .prj file names the datum, but drops a shift that was written out.
    as_saved = system.source_crs.to_wkt() if system.is_bound and system.source_crs else crs
    if not (confirmed or has_datum_shift(as_saved, places)):
        raise InputError(
            tr(
                "Whoever opens shapefiles in the system '{system}' will know no datum shift for them, so positions "
                "may be hundreds of metres off. Choose a system with an EPSG code, or tick 'Confirm unusual "
                "positions' (--confirm-positions).",
                system=system.name,
            )
        )


def read_mapping(path: Path | None, pack: Pack) -> Mapping:
    """A table with the columns `field` and `name`, and perhaps `value`."""
    if not path:
        return []
    layer = read_layer(path)
    fields, names = (as_text(layer.columns[layer.named(column)]) for column in ("field", "name"))
    values = as_text(layer.columns[layer.named("value")]) if layer.has("value") else [None] * len(names)
    known = {field.casefold(): field for name in SHAPES for field in pack.tables[name].fields}
    for field, name, value in zip(fields, names, values, strict=True):
        if not name or len(name.encode()) > NAME_BYTES or bool(field) == bool(value):
            raise InputError(
                tr(
                    "{layer}, '{name}': each row needs a name of at most {name_bytes} bytes, which is all that a "
                    "shapefile holds, and either a field or a value.",
                    layer=layer.name,
                    name=name or field,
                    name_bytes=NAME_BYTES,
                )
            )
        if field and field.casefold() not in known:
            raise InputError(
                tr(
                    "{layer} names the field '{field}', but the pack has: {known}.",
                    layer=layer.name,
                    field=field,
                    known=", ".join(known.values()),
                )
            )
    return [
        (field and known[field.casefold()], name, value)
        for field, name, value in zip(fields, names, values, strict=True)
    ]


def _mapped(table: Table, mapping: Mapping, layer: str, notes: list[str]) -> dict[str, Any]:
    """The table's columns as a shapefile can hold them. What had to be cut is added to `notes`."""
    columns = table.columns()
    wanted = {name: columns[field] for field, name, _ in mapping if field in columns}
    wanted |= {name: np.ma.array([value] * len(table.rows), object) for _, name, value in mapping if value}
    if len({name.casefold() for name in wanted}) < sum(field in (None, *columns) for field, _, _ in mapping):
        raise InputError(tr("The field mapping gives two columns of {layer} the same name.", layer=layer))
    rest = [name for name in columns if name not in {field for field, _, _ in mapping}]
    # Names that fit go first, so that only a name that is too long is changed.
    order = sorted(rest, key=lambda name: len(name.encode()) > NAME_BYTES)
    short = dict(zip(order, unique(order, NAME_BYTES, wanted), strict=True))
    if renamed := [tr("{name} is {short}", name=name, short=short[name]) for name in rest if name != short[name]]:
        notes.append(tr("In the {layer} shapefile, {renamed}.", layer=layer, renamed=", ".join(renamed)))
    mapped = wanted | {short[name]: columns[name] for name in rest}
    for name, column in mapped.items():
        if column.dtype == TEXT and (
            long := [i for i, text in enumerate(column.data) if text and len(text.encode()) > TEXT_BYTES]
        ):
            column.data[long] = [clipped(text, TEXT_BYTES - 3) + "..." for text in column.data[long]]
            notes.append(
                tr(
                    "In the {layer} shapefile, {name} is cut short in {rows:# row|# rows}. The other files have it "
                    "whole.",
                    layer=layer,
                    name=name,
                    rows=len(long),
                )
            )
    return mapped


def write_shapefiles(folder: Path, pack: Pack, shapes: dict[str, np.ndarray], crs: str, mapping: Mapping) -> list[str]:
    """One zip a layer, as national databases import them. Returns what had to be shortened."""
    notes: list[str] = []
    folder.mkdir()
    for name in (name for name in SHAPES if pack.tables[name].rows):
        columns = _mapped(pack.tables[name], mapping, name, notes)
        pyogrio.raw.write(
            str(folder / f"{name}.shp"), shapes[name], [column.data for column in columns.values()], list(columns),
            [np.ma.getmaskarray(column) for column in columns.values()], geometry_type=SHAPES[name], crs=crs,
            encoding="UTF-8", layer_options={"RESIZE": "YES"},
        )  # fmt: skip
        style = qml_of(style_in_pack(name), {field: theirs for field, theirs, _ in mapping if field})
        parts = sorted(folder.glob(f"{name}.*"))
        with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            archive.writestr(f"{name}.qml", style)
            for part in parts:
                archive.write(part, part.name)
                part.unlink()
    return notes


def start_from(earlier: Path, path: Path, pack: Pack) -> None:
    """Copy an earlier pack's GeoPackage to `path`, so that a person's layers, columns and styles pass into the new."""
    with connect(earlier) as source, connect(path) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
    # A file of format 1 does not know whether it was edited, and is kept whole. Only its own columns need to pass.
    with transaction(path) as copy:
        for name, table in _with_forms(pack).items():
            if name in tables_of(copy) and not is_watched(copy, name):
                watch_for_edits(copy, name, [column for column in columns_of(copy, name) if column in table.fields])


def write_geopackage(
    path: Path, pack: Pack, shapes: dict[str, np.ndarray], crs: str, record: dict[str, Any]
) -> list[str]:
    """Every layer is written, even if empty. Returns a note on each edited layer of an earlier pack that was kept."""
    is_copy = path.exists()
    with writing(path) as package:
        for name, table in _with_forms(pack).items():
            if name in SHAPES:
                style = style_in_pack(name)
                package.write_layer(name, table.columns(), shapes[name], SHAPES[name], crs, style, record)
            else:
                package.write_table(name, table.columns())
    if is_copy:
        with connect(path) as database:
            database.execute("VACUUM")  # Or the earlier pack's rows would still be in the file's free pages.
    return package.notes


def _with_forms(pack: Pack) -> dict[str, Table]:
    """The GeoPackage's tables, with the columns that teams fill in. Contacts come first, as QGIS opens that layer."""
    names = sorted((*SHAPES, *LISTS), key=lambda name: name != "contacts")
    tables = {name: Table(pack.tables[name].fields | FORMS.get(name, {}), pack.tables[name].rows) for name in names}
    return tables | {"about": Table({"text": TEXT}, [{"text": line} for line in (pack.title, *pack.about)])}
