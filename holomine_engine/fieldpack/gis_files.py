"""A pack's shapefiles, and its GeoPackage for QField."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import pyproj
import shapely

from ..errors import InputError
from ..files.catalogue import STYLES
from ..files.geopackage import writing
from ..files.layers import as_text, read_layer
from ..geometry.geodesy import WGS84, convert, convert_shape
from ..geometry.shapes import polygons_of
from ..survey.tables import TEXT, Table, columns_in
from ..work.progress import count
from .contents import RESULT_FIELDS, SHAPES, Pack
from .ground import legs
from .names import clipped, unique

NAME_BYTES, TEXT_BYTES = 10, 254  # What a shapefile's table holds.
MAX_ROUND_TRIP_M = 0.005
MAX_DEGREES_OUTSIDE = 6  # Of a coordinate system's area of use: the next UTM zone is allowed.
_STYLES = {"contacts": "pack_contacts", "areas": "pack_areas", "coverage": "pack_coverage", "community": "hazard_areas"}
Mapping = list[tuple[str | None, str, str | None]]  # Our field or None, their name, and a fixed value or None.


def shapes_in(pack: Pack, crs: str) -> dict[str, np.ndarray]:
    """Each layer's shapes in the chosen system, as WKB."""
    shapes = {
        name: np.array(
            [row["geometry"] if kind == "Point" else polygons_of(row["geometry"]) for row in pack.tables[name].rows],
            object,
        )
        for name, kind in SHAPES.items()
    }
    degrees = shapely.get_coordinates(np.concatenate(list(shapes.values())))
    sample, system = degrees[:: 1 + len(degrees) // 5000], pyproj.CRS(crs)
    if len(sample):
        west, south, east, north = system.area_of_use.bounds if system.area_of_use else (-180, -90, 180, 90)
        width = (east - west if east > west else east - west + 360) + 2 * MAX_DEGREES_OUTSIDE
        near = ((sample[:, 0] - west + MAX_DEGREES_OUTSIDE) % 360 <= width) & (
            abs(sample[:, 1] - sample[:, 1].clip(south, north)) <= MAX_DEGREES_OUTSIDE
        )
        back = convert(convert(sample, WGS84, crs), crs, WGS84)
        if not (near.all() and (legs(sample, back)[1] < MAX_ROUND_TRIP_M).all()):
            raise InputError(f"The pack lies outside the area for which {system.name} is made. Choose another system.")
    return {name: shapely.to_wkb(convert_shape(own, WGS84, crs)) for name, own in shapes.items()}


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
                f"{layer.name}, '{name or field}': each row needs a name of at most {NAME_BYTES} bytes, which is all "
                "that a shapefile holds, and either a field or a value."
            )
        if field and field.casefold() not in known:
            raise InputError(f"{layer.name} names the field '{field}', but the pack has: {', '.join(known.values())}.")
    return [
        (field and known[field.casefold()], name, value)
        for field, name, value in zip(fields, names, values, strict=True)
    ]


def _mapped(table: Table, mapping: Mapping, layer: str, notes: list[str]) -> dict[str, Any]:
    """The table's columns as a shapefile can hold them. What had to be cut is added to `notes`."""
    columns = columns_in(table)
    wanted = {name: columns[field] for field, name, _ in mapping if field in columns}
    wanted |= {name: np.ma.array([value] * len(table.rows), object) for _, name, value in mapping if value}
    if len({name.casefold() for name in wanted}) < sum(field in (None, *columns) for field, _, _ in mapping):
        raise InputError(f"The field mapping gives two columns of {layer} the same name.")
    rest = [name for name in columns if name not in {field for field, _, _ in mapping}]
    # Names that fit go first, so that only a name that is too long is changed.
    order = sorted(rest, key=lambda name: len(name.encode()) > NAME_BYTES)
    short = dict(zip(order, unique(order, NAME_BYTES, wanted), strict=True))
    if renamed := [f"{name} is {short[name]}" for name in rest if name != short[name]]:
        notes.append(f"In the {layer} shapefile, {', '.join(renamed)}.")
    mapped = wanted | {short[name]: columns[name] for name in rest}
    for name, column in mapped.items():
        if column.dtype == TEXT and (
            long := [i for i, text in enumerate(column.data) if text and len(text.encode()) > TEXT_BYTES]
        ):
            column.data[long] = [clipped(text, TEXT_BYTES - 3) + "..." for text in column.data[long]]
            notes.append(
                f"In the {layer} shapefile, {name} is cut short in {count(len(long), 'row')}. The other files have it "
                "whole."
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
        style = (STYLES / f"{_STYLES.get(name, name)}.qml").read_text(encoding="utf-8")
        for field, theirs, _ in (entry for entry in mapping if entry[0]):
            style = style.replace(f'attr="{field}"', f'attr="{theirs}"').replace(f'Name="{field}"', f'Name="{theirs}"')
        parts = sorted(folder.glob(f"{name}.*"))
        with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            archive.writestr(f"{name}.qml", style)
            for part in parts:
                archive.write(part, part.name)
                part.unlink()
    return notes


def write_geopackage(path: Path, pack: Pack, shapes: dict[str, np.ndarray], crs: str, record: dict[str, Any]) -> None:
    """Every layer is written, even if empty, so that none is left over from an earlier pack."""
    with writing(path) as package:
        for name in sorted(SHAPES, key=lambda name: name != "contacts"):
            table = pack.tables[name]
            fields = table.fields | (RESULT_FIELDS if name in ("contacts", "areas") else {})
            columns = columns_in(Table(fields, table.rows))
            package.write_layer(name, columns, shapes[name], SHAPES[name], crs, _STYLES.get(name, name), record)
        package.write_table("about", {"text": np.array([pack.title, *pack.about], object)})
        package.write_table("not_on_map", columns_in(pack.tables["not_on_map"]))
