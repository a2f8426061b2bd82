"""Reading what teams wrote into a pack's spreadsheet or GeoPackage."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import mgrs
import numpy as np
import pyogrio
import shapely

from ..errors import InputError
from ..files.layer_paths import layer_path, split_layer_path
from ..files.layers import Layer, as_text, layer_names, read_layer
from ..files.sheets import TEXT_SUFFIXES as SUFFIXES
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, convert_shape, legs
from .ground import nearest
from .outline import area_through
from .tables import RESULT_FIELDS, Row

_YES = ("yes", "y", "true", "1", "found", "si", "s", "так", "да", "نعم")
_NO = ("no", "n", "false", "0", "not found", "nothing", "ні", "нет", "لا")
_ANSWERS = {folded(word): answer for answer, words in (("yes", _YES), ("no", _NO)) for word in words}
MAX_DEPTH_CM = 2000
MAX_STRAY_KM = 50
MAX_DISAGREEMENT_M = 3  # Between a row's degrees and its MGRS.


@dataclass(frozen=True)
class Results:
    """The rows that were filled in, with RESULT_FIELDS, an `id`, and a shape in degrees if they have one."""

    contacts: list[Row]
    areas: list[Row]


def _is_text(field: str) -> bool:
    return folded(field) not in ("lon", "lat", "ring", "depth cm")


def _sheets(path: Path) -> dict[str, Layer]:
    """The sheets or layers of contacts and areas. A table on its own is known by its id column."""
    text = str(split_layer_path(path)[0])
    names = [] if Path(text).suffix.lower() in SUFFIXES else layer_names(Path(text))
    wanted = {folded(name): name for name in names if folded(name) in ("contacts", "areas", "turning points")}
    if not wanted:
        layer = read_layer(path, as_written=_is_text)
        return {"contacts" if layer.has("contact_id") else "areas": layer}
    # A sheet with a header alone has one row, and is no table to read.
    filled = {key: name for key, name in wanted.items() if _size(text, name) > (not text.lower().endswith(".gpkg"))}
    return {key: read_layer(Path(layer_path(text, name)), as_written=_is_text) for key, name in filled.items()}


def _size(file: str, layer: str) -> int:
    options = {} if file.lower().endswith(".gpkg") else {"HEADERS": "DISABLE"}
    return int(pyogrio.read_info(file, layer, force_feature_count=True, **options)["features"])


def _texts(layer: Layer, name: str) -> list[str | None]:
    size = len(next(iter(layer.columns.values())))
    values = layer.columns[layer.named(name)] if layer.has(name) else np.full(size, None)
    return [(text and text.strip()) or None for text in (values if values.dtype == object else as_text(values))]


def _numbers(layer: Layer, name: str) -> list[float | None]:
    if not layer.has(name):
        return [None] * len(_texts(layer, name))
    return [value if value == value else None for value in layer.numbers(layer.named(name)).tolist()]


def _point(layer: Layer, lon: float | None, lat: float | None, square: str | None) -> shapely.Point | None:
    if lon is not None and lat is not None:
        if abs(lon) > 180 or abs(lat) > 90:
            raise InputError(f"{layer.name}: {lon:g}, {lat:g} is not a longitude and a latitude.")
        by_square = _point(layer, None, None, square)
        if by_square and legs(np.array([(lon, lat)]), np.array(by_square.coords))[1][0] > MAX_DISAGREEMENT_M:
            raise InputError(f"{layer.name}: {square} is not at {lon:.6f}, {lat:.6f}. Empty whichever is wrong.")
        return shapely.Point(lon, lat)
    if not square:
        return None
    bare = "".join(square.split()).upper()
    try:
        if not bare[-10:].isdigit():
            raise ValueError
        return shapely.Point(mgrs.MGRS().toLatLon(bare)[::-1])
    except (ValueError, mgrs.core.MGRSError):
        raise InputError(
            f"{layer.name}: '{square}' is not a ten-digit MGRS position, such as 36UXV6291085473."
        ) from None


def _filled(layer: Layer, id_field: str) -> list[Row]:
    for needed in (id_field, "found"):
        layer.named(needed)
    columns = {name: (_numbers if name == "depth_cm" else _texts)(layer, name) for name in RESULT_FIELDS}
    places = list(zip(_numbers(layer, "lon"), _numbers(layer, "lat"), _texts(layer, "mgrs"), strict=True))
    shapes = None if layer.wkb is None else convert_shape(*layer.shapes(), WGS84)
    rows: dict[object, Row] = {}
    for index, name in enumerate(_texts(layer, id_field)):
        row: Row = {field: values[index] for field, values in columns.items()}
        where = f"{layer.name}, {name or f'row {index + 1} under the header'}"
        # A new row is a find by being there. In a listed one, `found` must say what the other columns mean.
        is_new = (
            not name and id_field == "contact_id" and (any(places[index]) or (shapes is not None and shapes[index]))
        )
        if not is_new and all(value is None for value in row.values()):
            continue
        answer = _ANSWERS.get(folded(row["found"] or ""))
        if not answer and (
            row["found"] or is_new or any(row[field] is not None for field in ("device", "condition", "depth_cm"))
        ):
            raise InputError(f"{where}: write yes or no under found, not '{row['found'] or ''}'.")
        if not 0 <= (row["depth_cm"] or 0) <= MAX_DEPTH_CM:
            raise InputError(f"{where}: a depth of {row['depth_cm']:g} cm is not between 0 and {MAX_DEPTH_CM}.")
        shape = (
            shapes[index] if shapes is not None else _point(layer, *places[index]) if id_field == "contact_id" else None
        )
        if not name and not shape:
            raise InputError(f"{where}: a row without an id needs a position.")
        row |= {"found": answer, "id": name, "geometry": shape}
        if rows.setdefault(name.casefold() if name else index, row) != row:
            raise InputError(f"{where} is filled in twice, in two ways. Give a second object a row with no id.")
    _check_new_places(
        layer, [row for row in rows.values() if not row["id"] and row["geometry"]], _texts(layer, id_field), places
    )
    return list(rows.values())


def _check_new_places(layer: Layer, new: list[Row], names: list[str | None], places: list[Any]) -> None:
    """Typed coordinates get swapped, or lose a sign or a digit. Those of the pack's own rows show that."""
    listed = np.array([place[:2] for name, place in zip(names, places, strict=True) if name and None not in place[:2]])
    for row in new if len(listed) else ():
        point = shapely.get_coordinates(row["geometry"])[:1]
        if (apart_km := legs(point, listed[nearest(point, listed)])[1][0] / 1000) > MAX_STRAY_KM:
            raise InputError(
                f"{layer.name}: the new row at {point[0, 0]:g}, {point[0, 1]:g} is {apart_km:,.0f} km from every "
                "listed contact. Check its longitude and latitude."
            )


def read_results(path: Path) -> Results:
    sheets = _sheets(path)
    contacts, areas = (
        _filled(sheets[name], key) if name in sheets else []
        for name, key in (("contacts", "contact_id"), ("areas", "area_id"))
    )
    boundaries = defaultdict(list)
    if points := areas and sheets.get("turning points"):
        columns = {name: _texts(points, name) for name in ("area_id", "edge")} | {
            name: _numbers(points, name) for name in ("ring", "lon", "lat")
        }
        for values in zip(*columns.values(), strict=True):
            boundaries[values[0]].append(dict(zip(columns, values, strict=True)))
    for area in (area for area in areas if not area["geometry"]):
        if area["id"] not in boundaries:
            raise InputError(
                f"The outline of the area {area['id']} is not in {path.name}. Import the pack's whole workbook."
            )
        area["geometry"] = area_through(
            ([(p["lon"], p["lat"]) for p in ring], ring[0]["edge"] == "hole")
            for ring in (list(g) for k, g in groupby(boundaries[area["id"]], lambda p: p["ring"]) if k)
        )
    return Results(contacts, areas)


def holds_results(path: Path) -> bool:
    """Whether anyone has written in a pack's file, rightly or not."""
    try:
        results = read_results(path)
    except InputError:
        return True
    return bool(results.contacts or results.areas)
