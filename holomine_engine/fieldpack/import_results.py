"""The import-field-results job."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..files.geopackage import Package, check_replaceable, record_of, writing
from ..files.layer_paths import split_layer_path
from ..files.layers import record_of_layers
from ..files.places import check_near
from ..geometry.geodesy import DEGREES, WGS84, convert
from ..grids.cell_layers import read_grid
from ..grids.cells import Grid
from ..grids.grid_file import GRID_JOBS, add_grid, stored_events
from ..grids.land_records import LandRecords, kept_open, read_records, with_results
from ..language import noted, tr
from ..results.fieldpack import FieldResultsResult
from ..survey.decisions import step
from ..work.progress import Progress
from .evidence import LAYERS, Evidence, evidence_with
from .from_survey import places_in_survey
from .into_survey import update_survey
from .own_layers import RESULTS_JOB
from .reports import Outcome, Report
from .results import Results, read_results

MAX_STRAY_KM = 5  # From the ground that a team was sent to. One wrong first digit of MGRS is 10 km or more.


def import_field_results(
    *,
    results: Path,
    survey: Path | None,
    who: str | None,
    reject_not_found: bool,
    grid: Path | None,
    label: str,
    crs: str | None,
    confirm_positions: bool,
    out: Path | None,
    progress: Progress,
) -> FieldResultsResult:
    """Check all that the teams wrote, and only then change the survey and the file of results."""
    record = record_of(RESULTS_JOB, dict(locals()))
    if not (survey or out) or (grid and not out):
        raise InputError(tr("Name a survey to update, or a file for the events and labels, which a grid needs."))
    layers = [*LAYERS, *(["cells"] if grid else [])] if out else []
    if out:
        check_replaceable(out, layers, GRID_JOBS)
    filled = read_results(results, crs, confirm_positions)
    if not (filled.contacts or filled.areas):
        raise InputError(
            tr("Nothing is filled in in {results}. Write yes or no under found, and save it.", results=results.name)
        )
    cells = read_grid(grid) if grid else None
    if cells:
        read_records(cells, cells.layer.named(label))  # A bad grid is refused before the survey is changed.
    if not confirm_positions:
        _check_positions(filled, survey, cells)

    summary = _summary(filled, is_kept=bool(survey and not reject_not_found))
    contacts = filled.contacts
    warnings = filled.warnings
    if survey and contacts:
        # English: it stands for a reviewer's name in the survey.
        with step(survey, who or f"Field results in {split_layer_path(results)[0].name}") as made:
            contacts, odd = update_survey(made, contacts, reject_not_found)
        warnings += odd
    find_count = sum(report.is_ordnance for report in contacts)
    if out:
        warnings += _unplaced_finds(contacts)
        events = stored_events(cells) if cells else None
        grids = record["grids"] = _grids_given(out)
        with writing(out) as package:
            evidence = evidence_with(package, contacts, filled.areas)
            records = cells and _updated(cells, cells.layer.named(label), evidence, grids, warnings)
            _write_evidence(package, evidence, record)
            if cells and records:
                summary += _write_grid(package, out, cells, records, events, cells.layer.named(label), record)
        warnings += package.notes
        find_count = len(evidence.tables["finds"].rows)
    return FieldResultsResult(summary, warnings, layers=layers, find_count=find_count)


def _check_positions(filled: Results, survey: Path | None, grid: Grid | None) -> None:
    """Typed coordinates get swapped, or lose a sign, a digit or a letter."""
    if not filled.typed:
        return
    known = np.concatenate([np.zeros((0, 2)), *filled.printed, *([places_in_survey(survey)] if survey else [])])
    if len(known):
        check_near(filled.typed, known, tr("the survey") if survey else tr("all that the pack lists"), MAX_STRAY_KM)
    else:
        cells = convert(grid.centres[:: 1 + len(grid.centres) // 50_000], grid.crs, WGS84) if grid else known
        check_near(filled.typed, cells, tr("the grid"))


def _summary(filled: Results, is_kept: bool) -> list[str]:
    """`is_kept` says that contacts which were not found keep their status in a survey."""
    tally = Counter(report.outcome for report in filled.contacts)
    finds = sum(report.is_ordnance for report in filled.contacts)
    lines = [
        tr(
            "{finds:# find|# finds}, {contacts:# contact|# contacts} not found, and {areas:# area|# areas}.",
            finds=finds,
            contacts=tally[Outcome.NOT_FOUND],
            areas=len(filled.areas),
        )
    ]
    ended = {
        Outcome.DESTROYED: noted("{number:,} destroyed"),
        Outcome.REMOVED: noted("{number:,} removed"),
        Outcome.NOT_ORDNANCE: noted("{number:,} not ordnance"),
    }
    if parts := [tr(text, number=tally[outcome]) for outcome, text in ended.items() if tally[outcome]]:
        lines.append(tr("On record, but no longer hazards in packs: {parts}.", parts=", ".join(parts)))
    if is_kept and tally[Outcome.NOT_FOUND]:
        lines.append(
            tr("Contacts that were not found keep their status, and stay in packs until someone rejects them.")
        )
    return lines


def _unplaced_finds(contacts: list[Report]) -> list[str]:
    lost = [str(report.name) for report in contacts if report.is_ordnance and not report.shape]
    return [tr("NO POSITION, so no event: {lost}.", lost=", ".join(lost))] if lost else []


def _grids_given(out: Path) -> dict[str, int]:
    """For each grid that was imported into before, by a digest of its land status: the batch that it came with."""
    return dict(record_of_layers(out).get("finds", {}).get("grids", {})) if out.exists() else {}


def _updated(grid: Grid, label: str, evidence: Evidence, grids: dict[str, int], warnings: list[str]) -> LandRecords:
    """The grid's records after all results. Adds the grid to the `grids`, and adds to the `warnings`.

    A grid may hold hazards that are newer than the earlier imports, so those close none of them.
    """
    digest = hashlib.sha256(read_records(grid, label).status.tobytes()).hexdigest()[:16]
    since = grids.setdefault(digest, evidence.batch if grids else evidence.first_batch)
    results = evidence.field_results()
    overruled = with_results(grid, label, results)
    later = [result for result in results if result.batch >= since]
    records = overruled if len(later) == len(results) else kept_open(with_results(grid, label, later), overruled)
    if kept := int((records.status != overruled.status).sum()):
        warnings.append(
            tr(
                "STILL OPEN: {cells:# cell|# cells} that earlier results released. This grid has a hazard there, which "
                "may be newer than that work. If it is not, change the land status in the grid.",
                cells=kept,
            )
        )
    return records


def _write_evidence(package: Package, evidence: Evidence, record: dict[str, Any]) -> None:
    for name, table in evidence.tables.items():
        package.write_layer(name, table.columns(), shapely.to_wkb(table.shapes()), LAYERS[name], DEGREES, name, record)


def _write_grid(
    package: Package,
    out: Path,
    grid: Grid,
    records: LandRecords,
    events: dict[str, np.ndarray] | None,
    label: str,
    record: dict[str, Any],
) -> list[str]:
    """A copy of the grid with new labels and land status. Returns lines for the summary."""
    add_grid(package, out, grid, grid.layer.columns | records.columns(label), record, events)
    before = grid.labels(label)
    mined, empty = (int(((records.labels == value) & (before != value)).sum()) for value in (1, 0))
    return [
        tr(
            "Labelled {cells:# more cell|# more cells} as mined and {empty:,} as surveyed without a find.",
            cells=mined,
            empty=empty,
        ),
        tr("The grid's cells are now: {tally}.", tally=records.tally()),
    ]
