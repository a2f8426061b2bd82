"""The end of every survey job: write the file, and say first what was not seen."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import shapely

from .. import __version__
from ..files.disk import write_whole
from ..geometry.geodesy import WGS84, convert_shape
from ..results import LooseResult, Result
from ..work.progress import count
from .carry import Stored
from .records import Status, Survey
from .schema import FORMAT
from .store import write_survey
from .tables import Table, coverage_table, gap_table, imaged_ground

LISTED = 10
_WORDS = {
    Status.TOO_COARSE: "too coarse",
    Status.POOR_IMAGE: "of poor quality",
    Status.NO_POSITION: "not placed on the map",
    Status.UNREADABLE: "unreadable",
}


def finish(survey: Survey, out: Path, noun: str, notes: list[str], json_path: Path | None = None) -> Result:
    """`noun` names one row of the coverage, and `notes` are the job's own lines for the summary."""
    imaged = imaged_ground(survey)
    layers = {"coverage": coverage_table(survey.coverage), "gaps": gap_table(survey, imaged)}
    gaps_m2 = sum(row["area_m2"] for row in layers["gaps"].rows)
    statuses = Counter(item.status for item in survey.coverage)

    warnings = []
    if failed := [item for item in survey.coverage if item.status is not Status.IMAGED]:
        causes = ", ".join(f"{statuses[status]} {word}" for status, word in _WORDS.items() if statuses[status])
        warnings.append(f"NOT IMAGED: {len(failed)} of {count(len(survey.coverage), noun)} ({causes}).")
        warnings += [f"  {item.source}: {item.reason}" for item in failed[:LISTED]]
        if len(failed) > LISTED:
            warnings.append(f"  The coverage layer lists the other {len(failed) - LISTED}.")
    if gaps_m2:
        share = gaps_m2 / survey.boundary.area
        warnings.append(f"GAPS: {gaps_m2:,.1f} m2 ({share:.1%}) of the task area was not imaged well enough.")

    found = (
        f"{count(len(survey.contacts), 'contact')} from "
        f"{count(sum(len(c.sightings) for c in survey.contacts), 'sighting')}"
    )
    if imaged.is_empty:
        summary = [f"No mapped ground was imaged well enough, so the {found} say nothing of what else lies there."]
    else:
        summary = [
            f"{found}; {imaged.area:,.{2 * (imaged.area < 10)}f} m2 imaged. Ground with no contact is not known to be "
            "safe."
        ]
    if unplaced := sum(contact.position is None for contact in survey.contacts):
        summary.append(f"{count(unplaced, 'contact')} without a position: in the contacts table, but not on the map.")
    if remarks := sum(bool(item.reason) for item in survey.coverage if item.status is Status.IMAGED):
        summary.append(f"{count(remarks, 'imaged ' + noun)} with a remark in the coverage layer's reason field.")
    summary += notes

    stored = write_survey(out, survey, layers, warnings + summary)
    if stored.kept:
        summary.append(
            f"Kept {count(stored.kept, 'earlier contact')} that this run did not find but people had recorded on."
        )
    if json_path:
        write_whole(json_path, _as_json(survey, stored, layers))
    figures: dict[str, Any] = {"contact_count": len(stored.contacts.rows), "imaged_m2": imaged.area}
    figures["sightings"] = len(stored.sightings.rows)
    figures["layers"] = ["contacts", "sightings", "coverage", *([] if survey.boundary is None else ["gaps"])]
    figures |= {"not_imaged": len(failed), "gaps_m2": None if survey.boundary is None else gaps_m2}
    return LooseResult(summary, warnings, figures)


def _as_json(survey: Survey, stored: Stored, layers: dict[str, Table]) -> str:
    """Every layer's rows, with GeoJSON geometries in WGS 84."""
    run = survey.run
    content = {
        "format": FORMAT,
        "version": __version__,
        "job": run.job,
        "parameters": run.parameters,
        "model_hash": run.model_sha256,
    }
    for name, table in {"contacts": stored.contacts, "sightings": stored.sightings, **layers}.items():
        shapes = shapely.to_geojson(convert_shape([row.get("geometry") for row in table.rows], survey.epsg, WGS84))
        content[name] = [
            {**{key: row.get(key) for key in table.fields if key != "fid"}, "geometry": json.loads(shape or "null")}
            for row, shape in zip(table.rows, shapes, strict=True)
        ]
    return json.dumps(content, indent=1, default=lambda value: value.name if isinstance(value, Path) else str(value))
