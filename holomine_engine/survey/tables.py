"""A survey's layers as rows, and reading and writing them with GDAL."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely

from ..geometry.geodesy import WGS84, convert, convert_shape, mgrs_of
from ..geometry.shapes import polygons_of
from .old_writing import write_layer
from .records import Contact, Coverage, Sighting, Status, Survey

Row = dict[str, Any]  # Its shape is under "geometry".
TEXT, REAL, WHOLE = "object", "float64", "int32"

FIELDS = {
    "contacts": {
        "fid": "int64", "contact_id": TEXT, "class": TEXT, "score": REAL, "views": WHOLE, "chances": WHOLE,
        "error_m": REAL, "lon": REAL, "lat": REAL, "mgrs": TEXT, "status": TEXT, "lookalike": WHOLE, "note": TEXT,
        "by_hand": WHOLE,
    },
    "sightings": {
        "fid": "int64", "source": TEXT, "x_px": REAL, "y_px": REAL, "w_px": REAL, "h_px": REAL, "class": TEXT,
        "score": REAL, "contact_id": TEXT, "gsd_cm": REAL,
    },
    "coverage": {"source": TEXT, "status": TEXT, "reason": TEXT, "gsd_cm": REAL, "error_m": REAL},
    "gaps": {"area_m2": REAL},
}  # fmt: skip
GEOMETRY = {"contacts": "Point", "sightings": "Point", "coverage": "MultiPolygon", "gaps": "MultiPolygon"}


@dataclass(frozen=True)
class Table:
    fields: dict[str, str]
    rows: list[Row]


def contact_row(contact: Contact, epsg: int) -> Row:
    row: Row = {
        "class": contact.sightings[0].kind,
        "score": round(contact.score, 4),
        "views": len(contact.sightings),
        "chances": contact.chances,
        "status": "unreviewed",
        **contact.sightings[0].details,
        **contact.details,
    }
    if contact.position is not None and contact.error_m is not None:
        row |= place_fields(contact.position, contact.error_m, epsg)
    return row


def place_fields(position: np.ndarray, error_m: float | None, epsg: int) -> Row:
    """All the fields of a contact that say where it is."""
    named = position_fields(*convert(position, epsg, WGS84).tolist())
    return {**named, "geometry": shapely.Point(position), "error_m": _rounded_up(error_m)}


def position_fields(lon: float, lat: float) -> Row:
    return {"lon": round(lon, 8), "lat": round(lat, 8), "mgrs": mgrs_of(lon, lat)}


def _rounded_up(error_m: float | None) -> float | None:
    return error_m and float(np.ceil(round(100 * error_m, 6)) / 100)


def sighting_row(sighting: Sighting, contact: Contact) -> Row:
    box = {name: round(getattr(sighting, name), 2) for name in ("x_px", "y_px", "w_px", "h_px")}
    position = sighting.fix.position if sighting.fix else contact.position
    point = None if position is None else shapely.Point(position)
    facts = {"source": sighting.source, "class": sighting.kind, "score": round(sighting.score, 4)}
    return {**facts, **box, **sighting.details, "crop": sighting.crop, "geometry": point}


def coverage_table(coverage: list[Coverage]) -> Table:
    details = {
        name: REAL if isinstance(value, float) else WHOLE for item in coverage for name, value in item.details.items()
    }
    rows = [
        {
            "source": item.source,
            "status": item.status.value,
            "reason": item.reason,
            "gsd_cm": item.gsd_cm and round(item.gsd_cm, 3),
            "error_m": _rounded_up(item.error_m),
            "geometry": None if item.footprint is None else polygons_of(item.footprint),
            **item.details,
        }
        for item in coverage
    ]
    return Table(FIELDS["coverage"] | details, rows)


def imaged_ground(survey: Survey) -> Any:
    return shapely.union_all([item.footprint for item in survey.coverage if item.status is Status.IMAGED])


def gap_table(survey: Survey, imaged: Any) -> Table:
    gaps = [] if survey.boundary is None else polygons_of(survey.boundary.difference(imaged)).geoms
    # Anything under a square centimetre is rounding.
    rows = [{"area_m2": round(gap.area, 4), "geometry": polygons_of(gap)} for gap in gaps if gap.area > 1e-4]
    return Table(FIELDS["gaps"], rows)


def columns_in(table: Table) -> dict[str, np.ma.MaskedArray]:
    columns = {}
    for name, dtype in table.fields.items():
        values = [row.get(name) for row in table.rows]
        filler = None if dtype == TEXT else np.zeros((), dtype)
        filled = np.array([filler if value is None else value for value in values], dtype)
        columns[name] = np.ma.array(filled, mask=[value is None for value in values])
    return columns


def write_table(path: Path, layer: str, table: Table, epsg: int, style: str | None = None) -> None:
    """Add the layer to a GeoPackage, or replace it there."""
    shapes = shapely.to_wkb(np.array([row.get("geometry") for row in table.rows], object))
    write_layer(path, layer, columns_in(table), shapes, GEOMETRY[layer], f"EPSG:{epsg}", style or layer)


def read_table(path: Path, layer: str, epsg: int) -> Table:
    meta, fids, wkb, columns = pyogrio.raw.read(str(path), layer, return_fids=True)
    names = ["fid", "geometry", *meta["fields"]]
    shapes = convert_shape(shapely.from_wkb(wkb), meta["crs"], epsg)
    # A null number is read as NaN, which is the one value that differs from itself.
    rows = [
        {name: value if value == value else None for name, value in zip(names, values, strict=True)}
        for values in zip(fids.tolist(), shapes, *(column.tolist() for column in columns), strict=True)
    ]
    return Table(dict(zip(meta["fields"], meta["dtypes"], strict=True)), rows)
