"""The file of results: finds and worked areas, added to with each import, for the risk model to learn from."""

from dataclasses import dataclass

import shapely

from ..files.geopackage import Package
from ..files.spreadsheets import folded
from ..geometry.geodesy import mgrs_of
from ..geometry.shapes import polygons_of
from ..grids.land_records import FieldResult
from ..grids.status import WORK_FIELD, Work
from .reports import Outcome, Report
from .tables import RESULT_FIELDS, TEXT, WHOLE, Row, Table

EVENT_TYPE = "field find"
LAYERS = {"finds": "Point", "hazard_areas": "MultiPolygon", "surveyed": "MultiPolygon"}
# `batch` numbers the imports, so that a later report overrules an earlier one.
_FIELDS = {"id": TEXT, "event_type": TEXT, **RESULT_FIELDS, "outcome": TEXT, WORK_FIELD: TEXT, "batch": WHOLE}
_Rows = dict[tuple[str, str], Row]


@dataclass(frozen=True)
class Evidence:
    """A table for each of LAYERS."""

    tables: dict[str, Table]
    batch: int  # The number of this import.
    first_batch: int  # That of the earliest import which held any of the same areas; or of this one.

    def field_results(self) -> list[FieldResult]:
        """As land records take them."""
        rows = ((name, row) for name, table in self.tables.items() for row in table.rows)
        return [FieldResult.of_row(name, row) for name, row in rows if row["geometry"]]


def evidence_with(package: Package, contacts: list[Report], areas: list[Report]) -> Evidence:
    """These reports, added to those that the file already holds. One that it holds already changes nothing."""
    earlier = {name: _keyed(package.rows(name)) for name in LAYERS}
    batch = 1 + max((row.get("batch") or 0 for rows in earlier.values() for row in rows.values()), default=0)

    finds = earlier["finds"]
    found = [_row(report, report.outcome, batch) for report in contacts if report.is_ordnance and report.shape]
    for key, row in _keyed(found).items():
        is_dealt_with = key in finds and finds[key].get("outcome") in (Outcome.DESTROYED, Outcome.REMOVED)
        if not (is_dealt_with and row["outcome"] == Outcome.FOUND and not _is_later(row, finds[key])):
            _put(finds, key, row | {"event_type": EVENT_TYPE})

    worked = earlier["surveyed"] | earlier["hazard_areas"]
    reported = [
        _row(report, report.land.text if report.land else None, batch)
        for report in areas
        if report.outcome or report.land
    ]
    for key, row in _keyed(reported).items():
        if key in worked and worked[key]["found"] == "yes":
            if not (row["found"] == "yes" or row["outcome"] or row[WORK_FIELD] == Work.CLEARANCE):
                continue  # Finding nothing on a later visit does not undo a find.
            row["found"] = "yes"
        _put(worked, key, row)

    index = shapely.STRtree([row["geometry"] for row in finds.values()])
    layers: dict[str, list[Row]] = {"finds": list(finds.values()), "hazard_areas": [], "surveyed": []}
    for key, row in worked.items():
        is_mined = row["found"] == "yes" or row.get("outcome") in ("confirmed", "suspected")
        is_mined = is_mined or key in earlier["hazard_areas"] or len(index.query(row["geometry"], "intersects")) > 0
        layers["hazard_areas" if is_mined else "surveyed"].append(row)
    first_batch = min((worked[key].get("batch") or 0 for key in _keyed(reported)), default=batch)
    return Evidence({name: Table(_FIELDS, rows) for name, rows in layers.items()}, batch, first_batch)


def _row(report: Report, outcome: str | None, batch: int) -> Row:
    shape = report.shape if report.shape.geom_type == "Point" else polygons_of(report.shape)
    own = {"id": report.name, "outcome": outcome and str(outcome), WORK_FIELD: report.work, "batch": batch}
    return {**report.values(), **own, "geometry": shape}


def _keyed(rows: list[Row]) -> _Rows:
    """By place as well as id, as every plan has an area called P-1. Rows alike in both are numbered."""
    keyed: _Rows = {}
    for row in rows:
        point = row["geometry"] and shapely.point_on_surface(row["geometry"])
        key = (folded(row["id"] or ""), mgrs_of(point.x, point.y) if point else "")
        while key in keyed:
            key = (key[0], key[1] + "+")
        keyed[key] = row
    return keyed


def _is_later(row: Row, other: Row) -> bool:
    return bool(row["date"] and other["date"] and row["date"] > other["date"])


def _put(rows: _Rows, key: tuple[str, str], row: Row) -> None:
    if key not in rows or any(rows[key].get(name) != row.get(name) for name in _FIELDS if name != "batch"):
        rows[key] = row
