"""Rows as a pack's files hold them: typed fields, with the user's own columns after ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.geodesy import mgrs_of
from .names import unique

Row = dict[str, Any]  # Values by field, and any shape under "geometry", in degrees.
TEXT = "object"
REAL = "float64"
WHOLE = "int32"
PLACE_FIELDS = {"lon": REAL, "lat": REAL, "mgrs": TEXT}
# The columns that field teams fill in.
RESULT_FIELDS = {
    "found": TEXT, "device": TEXT, "condition": TEXT, "depth_cm": REAL, "date": TEXT, "team": TEXT, "remarks": TEXT,
}  # fmt: skip
AREA_RESULT_FIELDS = RESULT_FIELDS | {"outcome": TEXT}
FORMS = {"contacts": RESULT_FIELDS, "areas": AREA_RESULT_FIELDS}


@dataclass(frozen=True)
class Table:
    """`fields` has each column's NumPy type. A row may lack a field, which is then blank."""

    fields: dict[str, str]
    rows: list[Row]

    def columns(self) -> dict[str, np.ma.MaskedArray]:
        """Each field as an array, masked where it is blank."""
        columns = {}
        for name, dtype in self.fields.items():
            values = [row.get(name) for row in self.rows]
            filler = None if dtype == TEXT else 0
            filled = np.array([filler if value is None else value for value in values], dtype)
            columns[name] = np.ma.array(filled, mask=[value is None for value in values])
        return columns

    def shapes(self) -> np.ndarray:
        """Each row's shape."""
        return np.array([row["geometry"] for row in self.rows], object)


def place_fields(lon: float, lat: float) -> Row:
    """The values of PLACE_FIELDS. Eight decimals are about a millimetre."""
    return {"lon": round(lon, 8), "lat": round(lat, 8), "mgrs": mgrs_of(lon, lat)}


def leg_fields(bearing: float, distance_m: float) -> Row:
    """A leg as teams are given it."""
    return {"bearing": round(float(bearing), 1) % 360, "distance_m": round(float(distance_m), 2)}


def type_of(dtype: Any) -> str:
    """The field type that holds values of a NumPy type."""
    return {"f": REAL, "i": "int64", "u": "int64", "b": WHOLE}.get(np.dtype(dtype).kind, TEXT)


def with_own_columns(table: Table, own: Sequence[Mapping[str, Any]], types: Mapping[str, str]) -> Table:
    """The table with the user's values for each row. A column that has one of our names is renamed."""
    given = list(dict.fromkeys(name for values in own for name in values))
    reserved = [*table.fields, *AREA_RESULT_FIELDS, "approval", "fid", "geom", "geometry"]
    names = dict(zip(given, unique(given, taken=reserved), strict=True))
    for row, values in zip(table.rows, own, strict=True):
        for name, value in values.items():
            if value is not None:
                row[names[name]] = str(value) if types[name] == TEXT else value
    return Table(table.fields | {names[name]: types[name] for name in given}, table.rows)
