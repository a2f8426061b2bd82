"""Reading a user's vector layer or table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import pyproj
import shapely

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert
from ..geometry.shapes import repaired, the_short_way
from . import spreadsheets
from .formats import check_format
from .geopackage import FORMAT, record_in
from .layer_paths import split_layer_path
from .spreadsheets import folded

NO_VALUE = np.array(None)
_WORKBOOKS = (".xlsx", ".ods")
# Column names, folded, from the surest to the least sure.
_LON, _LAT = "(lon|lng|long|longitude?|довгота)", "(lat|latitude?|широта)"
X_NAMES = (_LON, rf"(.* )?{_LON}( .*)?", r"(.* )?(x|xcoord|easting)( coord.*| ?\(.*)?")
Y_NAMES = (_LAT, rf"(.* )?{_LAT}( .*)?", r"(.* )?(y|ycoord|northing)( coord.*| ?\(.*)?")


@dataclass(frozen=True)
class Layer:
    """Columns hold numbers (masked or NaN where blank) or text (None where blank)."""

    name: str
    title: str  # The layer's own name, which names what is made from it.
    columns: dict[str, np.ndarray]
    wkb: np.ndarray | None = None
    crs: str | None = None
    record: dict[str, Any] = field(default_factory=dict)  # How HoloMine made it, if it did.

    def has(self, name: str) -> bool:
        return folded(name) in map(folded, self.columns)

    def named(self, wanted: str) -> str:
        """The column that the user means."""
        if found := [name for name in self.columns if name == wanted] or [
            name for name in self.columns if folded(name) == folded(wanted)
        ]:
            return found[0]
        raise InputError(f"{self.name} has no field '{wanted}'. Its fields are: {', '.join(self.columns)}.")

    def guess(self, *patterns: str) -> str | None:
        """The one column that fits the first pattern that any fits."""
        for pattern in patterns:
            found = [name for name in self.columns if re.fullmatch(pattern, folded(name))]
            if len(found) > 1:
                raise InputError(f"{self.name}: either '{found[0]}' or '{found[1]}' could be meant. Rename one.")
            if found:
                return found[0]
        return None

    def numbers(self, name: str) -> np.ndarray:
        values = self.columns[name]
        if values.dtype == object:
            rows = np.arange(1, len(values) + 1)
            values = spreadsheets.typed([text or "" for text in values], f"{self.name}, field '{name}'", rows)
        if values.dtype.kind not in "biuf":
            odd = next(text for text in values.tolist() if text and not re.fullmatch(r"[-+.\d]+", str(text)))
            raise InputError(f"{self.name}: the field '{name}' must hold numbers, but it holds '{odd}'.")
        return as_numbers(values)

    def coordinates(self, crs: str | None = None) -> tuple[np.ndarray, str]:
        """A table's x and y columns, with NaN where blank, and their coordinate system."""
        x, y = self.guess(*X_NAMES), self.guess(*Y_NAMES)
        if not x or not y:
            raise InputError(
                f"{self.name} has no shapes, and no columns called lon and lat, or x and y. "
                f"Its columns are: {', '.join(self.columns)}."
            )
        points = np.c_[self.numbers(x), self.numbers(y)].astype(float)
        if crs and not re.fullmatch(X_NAMES[1], folded(x)):
            return points, checked_crs(crs)
        if (abs(points) > (360, 90)).any(axis=1).mean() > 0.5:
            raise InputError(
                f"The columns {x} and {y} of {self.name} are not longitude and latitude. "
                "Check their order, or call them x and y and give their coordinate system."
            )
        return points, f"EPSG:{WGS84}"

    def shapes(self, crs: str | None = None) -> tuple[np.ndarray, str]:
        """Each row's shape, repaired, or None; and their coordinate system. `crs` is for a table's x and y."""
        if self.wkb is None:
            points, crs = self.coordinates(crs)
            return np.where(np.isfinite(points).all(axis=1), shapely.points(np.nan_to_num(points)), NO_VALUE), crs
        shapes = shapely.from_wkb(self.wkb, on_invalid="fix")
        shapes[shapely.is_empty(shapes)] = None
        crs = self.placed(shapely.bounds(shapes[:: 1 + len(shapes) // 1000])[:, :2])
        return repaired(the_short_way(shapes) if pyproj.CRS(crs).is_geographic else shapes), crs

    def placed(self, points: np.ndarray) -> str:
        """The layer's coordinate system, if most of these points of it can be in that system."""
        if not self.crs:
            raise InputError(f"{self.name} has no coordinate system. Assign one to it, or restore its .prj file.")
        points = points[np.isfinite(points).all(axis=1)]
        if 2 * (abs(convert(points, checked_crs(self.crs), WGS84)) <= (360, 90)).all(axis=1).sum() < len(points):
            raise InputError(f"The coordinates in {self.name} do not fit its coordinate system, {self.crs[:40]}.")
        return self.crs


def as_numbers(values: np.ndarray) -> np.ndarray:
    """A column of numbers as floats, with NaN where blank."""
    return np.ma.filled(values if values.dtype.kind == "f" else values.astype(float), np.nan)


def blanks(values: np.ndarray) -> np.ndarray:
    return np.asarray(values == NO_VALUE if values.dtype == object else np.isnan(as_numbers(values)))


def as_text(values: np.ndarray) -> np.ndarray:
    """Any column as text, with None where blank. A whole number is spelt alike however it is stored."""
    if values.dtype.kind in "OM":
        return spreadsheets.one_spelling([None if value is None else str(value) for value in values.tolist()])
    distinct, which = np.unique(as_numbers(values), return_inverse=True)
    return np.array([f"{value:.15g}" if np.isfinite(value) else None for value in distinct], object)[which]


def checked_crs(text: str) -> str:
    try:
        crs = pyproj.CRS(text)
    except pyproj.exceptions.CRSError:
        raise InputError(f"'{text}' is not a coordinate system. Write it like EPSG:32636.") from None
    if not (crs.is_geographic or crs.is_projected):
        raise InputError(f"The coordinate system '{crs.name}' has no place on the Earth. Assign a real one.")
    return crs.to_string()


def layer_names(file: Path) -> list[str]:
    try:
        return list(pyogrio.list_layers(file)[:, 0])
    except RuntimeError as error:
        raise InputError(f"{file.name} cannot be read as a vector layer: {error}") from None


def read_layer(
    path: Path,
    wanted: Callable[[str], bool] = lambda name: True,
    as_written: Callable[[str], bool] = lambda name: False,
) -> Layer:
    """One layer, with the `wanted` fields. A file of several layers needs `|layername=NAME` after its name.

    A spreadsheet's columns are read as numbers where they can be, but for those that are wanted `as_written`.
    """
    file, layer = split_layer_path(path)
    if file.suffix.lower() in spreadsheets.SUFFIXES:
        return Layer(file.name, file.stem, spreadsheets.columns_of(spreadsheets.read_rows(file), file.name, as_written))
    try:
        listed = pyogrio.list_layers(file)
        layers = [title for title, kind in listed if kind] or [title for title, _ in listed]
        if not layer and len(layers) > 1:
            raise InputError(
                f"{file.name} holds the layers {', '.join(layers)}. Choose one: '{file.name}|layername={layers[0]}'."
            )
        title = layer if layer and len(layers) > 1 else file.stem
        layer = layer or next(iter(layers), "")
        if file.suffix.lower() in _WORKBOOKS:
            cells = pyogrio.raw.read(file, layer, HEADERS="DISABLE", FIELD_TYPES="STRING")[3]
            rows = [[cell or "" for cell in row] for row in zip(*cells, strict=True)]
            return Layer(file.name, title, spreadsheets.columns_of(rows, file.name, as_written))
        info = pyogrio.read_info(file, layer)
        meta, _, wkb, values = pyogrio.raw.read(
            file, layer, columns=list(filter(wanted, info["fields"])), force_2d=True
        )
    except RuntimeError as error:  # The base of all pyogrio's errors.
        raise InputError(f"{file.name} cannot be read as a vector layer: {error}") from None
    record = record_in(info)
    check_format(record.get("format", FORMAT), FORMAT, file.name)
    columns = {
        # pyogrio turns whole numbers into floats if any is blank.
        name: np.ma.array(np.nan_to_num(column).astype(dtype), mask=np.isnan(column))
        if column.dtype.kind == "f" and dtype.startswith(("int", "bool"))
        else column
        for name, dtype, column in zip(meta["fields"], meta["dtypes"], values, strict=True)
    }
    return Layer(file.name, title, columns, wkb, meta["crs"], record)
