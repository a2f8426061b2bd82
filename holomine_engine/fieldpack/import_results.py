"""The import-field-results job."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.geopackage import Package, check_replaceable, record_of, writing
from ..files.spreadsheets import folded
from ..geometry.geodesy import WGS84, mgrs_of
from ..geometry.shapes import polygons_of
from ..grids.cells import Grid, kind_of, read_grid
from ..grids.overlays import cells_met, share_covered
from ..results import LooseResult, Result
from ..survey.decisions import step
from ..work.progress import Progress, count
from .into_survey import update_survey
from .results import Results, read_results
from .tables import RESULT_FIELDS, TEXT, Row, Table

JOB = "import-field-results"
EVENT_TYPE = "field find"
LAYERS = {"finds": "Point", "hazard_areas": "MultiPolygon", "surveyed": "MultiPolygon"}
SURVEYED_SHARE = 0.5  # As make-grid's default.
_FIELDS = {"id": TEXT, "event_type": TEXT, **RESULT_FIELDS}


def shapes_of(rows: list[Row]) -> np.ndarray:
    return np.array([row["geometry"] for row in rows], object)


def _evidence(results: Results, package: Package) -> dict[str, list[Row]]:
    """These results, added to those that the file already holds."""
    earlier = {name: package.rows(name) for name in LAYERS}

    def keyed(rows: list[Row]) -> dict[tuple[str, str], Row]:
        # By place too, as every plan has an area called P-1.
        places = (shapely.point_on_surface(row["geometry"]) for row in rows)
        return {
            (folded(row["id"] or ""), mgrs_of(point.x, point.y)): row for row, point in zip(rows, places, strict=True)
        }

    found = [row | {"event_type": EVENT_TYPE} for row in results.contacts if row["found"] == "yes" and row["geometry"]]
    finds = list((keyed(earlier["finds"]) | keyed(found)).values())
    worked = [row | {"geometry": polygons_of(row["geometry"])} for row in results.areas if row["found"]]
    areas = list((keyed(earlier["surveyed"]) | keyed(worked)).values())
    index = shapely.STRtree(shapes_of(finds))
    mined = [row for row in areas if row["found"] == "yes" or len(index.query(row["geometry"], "intersects"))]
    hazards = keyed(earlier["hazard_areas"]) | keyed(mined)
    return {
        "finds": finds,
        "hazard_areas": list(hazards.values()),
        "surveyed": [row for key, row in keyed(areas).items() if key not in hazards],
    }


def _relabelled(grid: Grid, label: str, evidence: dict[str, list[Row]]) -> tuple[dict[str, np.ndarray], str]:
    """The grid's columns with new labels. A cell that was ever found mined stays so."""
    name, crs = grid.layer.named(label), f"EPSG:{WGS84}"
    before = grid.labels(name)
    labels = before.astype(np.int32)
    if evidence["surveyed"]:
        covered = share_covered(grid.lattice, grid.lattice.own(shapes_of(evidence["surveyed"]), crs))
        labels[(grid.sample(covered) >= SURVEYED_SHARE) & (labels < 0)] = 0
    if hazards := evidence["finds"] + evidence["hazard_areas"]:
        owners = grid.owner[cells_met(grid.lattice, shapes_of(hazards), crs)]
        labels[owners[owners >= 0]] = 1
    mined, empty = (int(((labels == value) & (before != value)).sum()) for value in (1, 0))
    text = f"Labelled {count(mined, 'more cell')} as mined and {empty:,} as surveyed without a find."
    return grid.layer.columns | {name: np.ma.masked_less(labels, 0)}, text


def import_field_results(
    *,
    results: Path,
    survey: Path | None,
    who: str | None,
    reject_not_found: bool,
    grid: Path | None,
    label: str,
    out: Path | None,
    progress: Progress,
) -> Result:
    record: dict[str, Any] = record_of(JOB, dict(locals()))
    if not (survey or out) or (grid and not out):
        raise InputError("Name a survey to update, or a file for the events and labels, which a grid needs.")
    if out:
        check_replaceable(out, [*LAYERS, *(["cells"] if grid else [])], (JOB,))
    filled, cells = read_results(results), read_grid(grid) if grid else None
    if not (filled.contacts or filled.areas):
        raise InputError(f"Nothing is filled in in {results.name}. Write yes or no under found, and save it.")
    if cells:
        cells.labels(label)  # A bad grid is refused before the survey is changed.
    finds, empty = (sum(row["found"] == answer for row in filled.contacts) for answer in ("yes", "no"))
    summary = [f"{count(finds, 'find')}, {count(empty, 'contact')} not found, and {count(len(filled.areas), 'area')}."]
    warnings = []
    if survey and filled.contacts:
        with step(survey, who or f"Field results in {Path(str(results).partition('|')[0]).name}") as made:
            warnings = update_survey(made, filled.contacts, reject_not_found, survey.name)
        if empty and not reject_not_found:
            summary.append(
                "Contacts that were not found keep their status, and stay in packs until someone rejects them."
            )
    if not out:
        return LooseResult(summary, warnings)

    if lost := [row["id"] for row in filled.contacts if row["found"] == "yes" and not row["geometry"]]:
        warnings.append(f"NO POSITION, so no event: {', '.join(lost)}.")
    with writing(out) as package:
        evidence = _evidence(filled, package)
        columns, text = _relabelled(cells, label, evidence) if cells else ({}, "")
        for name, rows in evidence.items():
            shapes = shapely.to_wkb(shapes_of(rows))
            package.write_layer(
                name, Table(_FIELDS, rows).columns(), shapes, LAYERS[name], f"EPSG:{WGS84}", name, record
            )
        if cells:
            made_by = record | {"features": cells.layer.record.get("features", []), "before": cells.layer.record}
            outlines = cells.outlines()
            package.write_layer("cells", columns, outlines, kind_of(outlines), cells.crs, "grid", made_by)

    figures = {"layers": [*LAYERS, *(["cells"] if cells else [])], "find_count": len(evidence["finds"])}
    return LooseResult([*summary, *filter(None, [text]), *package.notes], warnings, figures)
