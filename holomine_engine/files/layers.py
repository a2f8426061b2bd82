"""The one way in for a user's vector layer, table or workbook."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ..errors import InputError
from ..geometry.geodesy import DEGREES, WGS84, convert
from ..geometry.shapes import repaired, the_short_way
from ..geometry.systems import check_datum, checked_crs, within_area_of_use
from ..language import tr
from . import sheets
from .columns import NO_VALUE, Columns, as_numbers, as_text, blanks
from .coordinates import X_NAMES, Y_NAMES, Coordinates, is_coordinate, mostly_beyond_degrees, read_coordinates
from .formats import check_format
from .geopackage import FORMAT, record_in
from .layer_paths import layer_path, split_layer_path
from .spreadsheets import decimal_mark_in, typed
from .vector_library import pyogrio

__all__ = [
    "NO_VALUE", "X_NAMES", "Y_NAMES", "Layer", "as_numbers", "as_text", "blanks", "checked_crs", "layer_names",
    "read_layer", "read_layers", "record_of_layers",
]  # fmt: skip

Chosen = Callable[[str], bool]  # Picks columns by name.
_SAMPLE = 1000  # Rows, from which a table's decimal mark or a layer's place is told.
_KML_DISPLAY_FIELDS = ("altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon", "snippet")
_UNDECLARED = "ISO-8859-1"  # As pyogrio reads a shapefile that names no encoding. Every byte survives that.


@dataclass(frozen=True)
class Layer(Columns):
    """A table, with a shape for each row if it is a vector layer."""

    wkb: np.ndarray | None = None
    crs: str | None = None
    record: dict[str, Any] = field(default_factory=dict)  # How HoloMine made it, if it did.
    confirmed: bool = False  # The user vouches for its positions, even without a known datum shift.

    def __len__(self) -> int:
        return super().__len__() if self.wkb is None else len(self.wkb)

    def coordinates(self, crs: str | None = None) -> tuple[np.ndarray, str]:
        """A table's positions as (rows, 2), with NaN where blank, and their system. `crs` is for x and y."""
        found = read_coordinates(self)
        return found.points, self.system_of(found, crs)

    def system_of(self, found: Coordinates, crs: str | None) -> str:
        """The coordinate system of a table's positions, if most of them can be in it."""
        if crs and not found.are_degrees:
            crs = checked_crs(crs)
            self._check_fit(found.points[:: 1 + len(found.points) // _SAMPLE], crs, strictly=True)
            return crs
        if mostly_beyond_degrees(found.points):
            raise InputError(
                tr(
                    "The coordinates in {name} are not longitude and latitude. Check their order, or call the columns "
                    "x and y and give their coordinate system.",
                    name=self.name,
                )
            )
        return DEGREES

    def shapes(self, crs: str | None = None) -> tuple[np.ndarray, str]:
        """Each row's shape, repaired, or None; and their coordinate system. `crs` is for a table's x and y."""
        if self.wkb is None:
            points, crs = self.coordinates(crs)
            return points_at(points), crs
        shapes = shapely.from_wkb(self.wkb, on_invalid="fix")
        shapes[shapely.is_empty(shapes)] = None
        crs = self.placed(shapely.bounds(shapes[:: 1 + len(shapes) // _SAMPLE])[:, :2])
        return repaired(the_short_way(shapes) if pyproj.CRS(crs).is_geographic else shapes), crs

    def placed(self, points: np.ndarray) -> str:
        """The layer's coordinate system, if most of these points of it can be in that system."""
        if not self.crs:
            raise InputError(
                tr("{name} has no coordinate system. Assign one to it, or restore its .prj file.", name=self.name)
            )
        self._check_fit(points, checked_crs(self.crs), strictly=False)
        return self.crs

    def _check_fit(self, points: np.ndarray, crs: str, strictly: bool) -> None:
        """Typed coordinates are checked `strictly`: they must also lie where their system is meant to be used."""
        degrees = convert(points[np.isfinite(points).all(axis=1)], crs, WGS84)
        fits = np.asarray((abs(degrees) <= (360, 90)).all(axis=1))
        if strictly and not self.confirmed:
            fits[fits] = within_area_of_use(crs, degrees[fits])
        if 2 * fits.sum() < len(degrees):
            advice = " " + tr("Are x and y swapped? The column x must hold eastings.") if strictly else ""
            cause = tr(
                "The coordinates in {name} do not fit its coordinate system, {crs}.", name=self.name, crs=crs[:40]
            )
            raise InputError(cause + advice)
        if fits.any() and not self.confirmed:
            check_datum(crs, degrees[fits], self.name)


def points_at(points: np.ndarray) -> np.ndarray:
    """A point for each row of x and y, and None where one is blank."""
    return np.where(np.isfinite(points).all(axis=1), shapely.points(np.nan_to_num(points)), NO_VALUE)


def layer_names(file: Path) -> list[str]:
    """The layers of a vector file, with or without shapes."""
    return [name for name, _ in _listed_layers(file)]


def record_of_layers(file: Path) -> dict[str, dict[str, Any]]:
    """For each layer with shapes, how HoloMine made it. The record of anyone else's layer is empty."""
    try:
        return {name: record_in(pyogrio.read_info(file, name)) for name, kind in _listed_layers(file) if kind}
    except RuntimeError as error:
        raise InputError(tr("{file} cannot be read as a vector layer: {error}", file=file.name, error=error)) from None


def read_layer(
    path: Path, wanted: Chosen = lambda name: True, as_written: Chosen = lambda name: False, confirmed: bool = False
) -> Layer:
    """One layer or sheet, with the `wanted` fields. A file of several needs `|layername=NAME` after its name.

    A spreadsheet's columns are read as numbers where they can be, but for those that are wanted `as_written`.
    """
    file, chosen = split_layer_path(path)
    if file.suffix.lower() not in sheets.SUFFIXES:
        names = _layers_with_shapes(file)
        name = chosen or _only(file, names)
        return _vector_layer(file, name, name if len(names) > 1 else file.stem, wanted, confirmed)
    tables = _tables(file, chosen)
    # A sheet of one column beside a wider one holds notes.
    filled = {name: sheet for name, sheet in tables.items() if len(sheet.lines)}
    names = [name for name, sheet in filled.items() if len(sheet.columns) > 1] or list(filled)
    if not names:
        raise InputError(tr("{file} holds no rows of data under a header.", file=file.name))
    name = _only(file, names)
    return _sheet_layer(file, name if chosen else "", tables[name], as_written, confirmed)


def read_layers(path: Path, as_written: Chosen = lambda name: False, confirmed: bool = False) -> list[Layer]:
    """The layer or sheet that the path names, or else every one in the file, such as each folder of a KML file."""
    file, chosen = split_layer_path(path)
    if file.suffix.lower() not in sheets.SUFFIXES:
        names = [chosen] if chosen else _layers_with_shapes(file)
        return [read_layer(Path(layer_path(file, name)), confirmed=confirmed) for name in names]
    tables = _tables(file, chosen)
    is_named = bool(chosen) or len(tables) > 1
    return [_sheet_layer(file, name * is_named, sheet, as_written, confirmed) for name, sheet in tables.items()]


def _only(file: Path, names: list[str]) -> str:
    if len(names) > 1:
        example = layer_path(file.name, names[0])
        raise InputError(
            tr(
                "{file} holds the layers {names}. Choose one: '{example}'.",
                file=file.name,
                names=", ".join(names),
                example=example,
            )
        )
    if not names:
        raise InputError(tr("{file} holds no layer.", file=file.name))
    return names[0]


def _tables(file: Path, chosen: str) -> dict[str, sheets.Sheet]:
    """The table of the chosen sheet, or of each sheet that is not empty."""
    rows = sheets.read_sheets(file)
    if chosen and "" not in rows:
        if chosen not in rows:
            raise InputError(
                tr(
                    "{file} has no sheet '{chosen}'. Its sheets are: {sheets}.",
                    file=file.name,
                    chosen=chosen,
                    sheets=", ".join(rows),
                )
            )
        rows = {chosen: rows[chosen]}
    tables = {name: sheets.table_in(own, _sheet_name(file, name)) for name, own in rows.items()}
    return {name: sheet for name, sheet in tables.items() if sheet.columns}


def _sheet_name(file: Path, sheet: str) -> str:
    return tr("{file}, sheet '{sheet}'", file=file.name, sheet=sheet) if sheet else file.name


def _sheet_layer(file: Path, title: str, sheet: sheets.Sheet, as_written: Chosen, confirmed: bool) -> Layer:
    name = _sheet_name(file, title)
    mark = decimal_mark_in(cell for cells in sheet.columns.values() for cell in islice(cells, _SAMPLE))
    columns = {}
    for column, cells in sheet.columns.items():
        try:
            values = (
                None
                if as_written(column)
                else typed(cells, tr("{name}, column '{column}'", name=name, column=column), sheet.lines, mark)
            )
        except InputError:
            if not is_coordinate(column):  # Those may mix decimal degrees with minutes, and are read when needed.
                raise
            values = None
        columns[column] = np.array([cell.strip() or None for cell in cells], object) if values is None else values
    return Layer(name, title or file.stem, columns, confirmed=confirmed, lines=sheet.lines, decimal_mark=mark)


def _listed_layers(file: Path) -> list[tuple[str, str | None]]:
    try:
        return [(name, kind) for name, kind in pyogrio.list_layers(file)]
    except RuntimeError as error:  # The base of all pyogrio's errors.
        if "not recognized as" in str(error):  # GDAL goes on with advice for programmers, in English.
            raise InputError(tr("{file} is not a table or a vector layer, or it is damaged.", file=file.name)) from None
        raise InputError(tr("{file} cannot be read as a vector layer: {error}", file=file.name, error=error)) from None


def _layers_with_shapes(file: Path) -> list[str]:
    """Or, if there is none, the plain tables."""
    listed = _listed_layers(file)
    if file.suffix.lower() == ".gpx":  # GDAL lists five layers, filled or not, and two of them repeat the lines.
        return [name for name in ("waypoints", "routes", "tracks") if len(pyogrio.raw.read(file, name)[2])]
    return [name for name, kind in listed if kind] or [name for name, _ in listed]


def _vector_layer(file: Path, layer: str, title: str, wanted: Chosen, confirmed: bool) -> Layer:
    try:
        info = pyogrio.read_info(file, layer)
        is_kml = "KML" in info["driver"]
        fields = [name for name in info["fields"] if wanted(name) and not (is_kml and name in _KML_DISPLAY_FIELDS)]
        meta, _, wkb, values = pyogrio.raw.read(file, layer, columns=fields, force_2d=True)
    except (RuntimeError, UnicodeDecodeError) as error:
        raise InputError(tr("{file} cannot be read as a vector layer: {error}", file=file.name, error=error)) from None
    record = record_in(info)
    check_format(record.get("format", FORMAT), FORMAT, file.name)
    columns = {
        # pyogrio turns whole numbers into floats if any is blank.
        name: np.ma.array(np.nan_to_num(column).astype(dtype), mask=np.isnan(column))
        if column.dtype.kind == "f" and dtype.startswith(("int", "bool"))
        else column
        for name, dtype, column in zip(meta["fields"], meta["dtypes"], values, strict=True)
    }
    if is_kml:  # GDAL gives every placemark these fields. Its id is for programs; people know it by its name.
        columns = {"kml_id" if name == "id" else name: own for name, own in columns.items() if not blanks(own).all()}
    if info["encoding"] == _UNDECLARED:
        columns = _in_own_encoding(columns)
    return Layer(file.name, title, columns, wkb, meta["crs"], record, confirmed)


def _in_own_encoding(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The names and text of a shapefile that has lost its .cpg file."""
    texts = {*columns, *(text for values in columns.values() if values.dtype == object for text in values if text)}
    saved = {text: text.encode(_UNDECLARED) for text in sorted(texts)}
    encoding = sheets.encoding_of(b"\n".join(saved.values()))
    meant = {text: content.decode(encoding, "replace") for text, content in saved.items()}
    return {
        meant[name]: np.array([meant.get(text) for text in values], object) if values.dtype == object else values
        for name, values in columns.items()
    }
