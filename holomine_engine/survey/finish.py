"""The end of every detecting job: store the flight, and say first what was not seen."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import shapely

from .. import __version__
from ..errors import InputError
from ..files.database import LockedError
from ..files.disk import write_whole
from ..geometry.geodesy import WGS84, convert_shape
from ..language import noted, number_text, tr
from ..results.survey import SurveyResult
from . import schema
from .editor import SurveyEditor, change_survey
from .file import SurveyFile
from .green import GREEN_DOUBT, green_ground
from .observations import Observations
from .opening import reading
from .records import Status
from .rows import contact_row, coverage_row, sighting_row
from .stamping import stamped
from .store import Stored, log_flight, store_flight
from .task import TaskGround, coverage_of, imaged_in

LISTED = 10
_WORDS = {
    Status.TOO_COARSE: noted("{number} too coarse"),
    Status.POOR_IMAGE: noted("{number} of poor quality"),
    Status.NO_POSITION: noted("{number} not placed on the map"),
    Status.UNREADABLE: noted("{number} unreadable"),
    Status.NOT_VERIFIED: noted("{number} not verified"),
    Status.HIDDEN: noted("{number} of hidden ground"),
    Status.NOT_SEARCHED: noted("{number} not searched"),
}
# By what one row of the coverage is.
_NOT_IMAGED = {
    "photo": noted("NOT IMAGED: {failed} of {total:# photo|# photos} ({causes})."),
    "scan": noted("NOT IMAGED: {failed} of {total:# scan|# scans} ({causes})."),
    "raster part": noted("NOT IMAGED: {failed} of {total:# raster part|# raster parts} ({causes})."),
    "swath part": noted("NOT IMAGED: {failed} of {total:# swath part|# swath parts} ({causes})."),
}
_REMARKED = {
    "photo": noted("{number:# imaged photo|# imaged photos} with a remark in the coverage layer's reason field."),
    "scan": noted("{number:# imaged scan|# imaged scans} with a remark in the coverage layer's reason field."),
    "raster part": noted(
        "{number:# imaged raster part|# imaged raster parts} with a remark in the coverage layer's reason field."
    ),
    "swath part": noted(
        "{number:# imaged swath part|# imaged swath parts} with a remark in the coverage layer's reason field."
    ),
}


def finish(
    observed: Observations, out: Path, noun: str, notes: list[str], json_path: Path | None = None
) -> SurveyResult:
    """Store the flight in the survey `out`. `noun` names one row of the coverage; `notes` are for the summary."""
    observed = stamped(observed)
    imaged_m2 = imaged_in(observed.coverage).area
    failed = sum(each.status in _WORDS for each in observed.coverage)

    def store(survey: SurveyEditor) -> SurveyResult:
        stored = store_flight(survey, observed)
        warnings = _warnings(observed, stored, noun)
        summary = [*_summary(observed, imaged_m2, noun), *notes, *_changes(survey, observed, stored)]
        log_flight(survey, stored, warnings + summary)
        return replace(survey_result(survey, stored.ground, summary, warnings, stored.flight.name), not_imaged=failed)

    try:
        result = change_survey(out, store)
    except LockedError as error:
        spare = out.with_stem(f"{out.stem}-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        change_survey(spare, store)
        raise InputError(
            tr("{error} The flight is in {spare}: run the job again, or merge the two.", error=error, spare=spare.name)
        ) from None
    if json_path:
        write_whole(json_path, _as_json(out, observed))
    return result


def survey_result(
    survey: SurveyFile, ground: TaskGround, summary: list[str], warnings: list[str], flight: str | None = None
) -> SurveyResult:
    """A job's result, with the survey's totals."""
    return SurveyResult(
        summary,
        warnings,
        flight=flight,
        contact_count=survey.tally().total(),
        sightings=survey.sighting_count(),
        imaged_m2=ground.imaged_m2,
        gaps_m2=ground.gaps_m2,
        layers=survey.map_layers(),
    )


def _warnings(observed: Observations, stored: Stored, noun: str) -> list[str]:
    warnings = []
    if failed := [each for each in observed.coverage if each.status in _WORDS]:
        statuses = Counter(each.status for each in failed)
        causes = ", ".join(tr(word, number=statuses[status]) for status, word in _WORDS.items() if statuses[status])
        warnings.append(tr(_NOT_IMAGED[noun], failed=len(failed), total=len(observed.coverage), causes=causes))
        warnings += [f"  {each.source}: {each.reason}" for each in failed[:LISTED]]
        if len(failed) > LISTED:
            warnings.append("  " + tr("The coverage layer lists the other {number}.", number=len(failed) - LISTED))
    return warnings + gap_warning(stored.ground) + stored.tally.moves


def gap_warning(ground: TaskGround) -> list[str]:
    """One line if the task has gaps, or none."""
    if not (ground.gaps_m2 and ground.task_m2):
        return []
    share = ground.gaps_m2 / ground.task_m2
    return [
        tr(
            "GAPS: {gaps_m2:,.1f} m2 ({share:.1%}) of the task area was not imaged well enough.",
            gaps_m2=ground.gaps_m2,
            share=share,
        )
    ]


def _summary(observed: Observations, imaged_m2: float, noun: str) -> list[str]:
    sightings = sum(len(contact.sightings) for contact in observed.contacts)
    found = {"contacts": len(observed.contacts), "sightings": sightings}
    if imaged_m2:
        area = number_text(imaged_m2, ",.2f" if imaged_m2 < 10 else ",.0f")
        summary = [
            tr(
                "{contacts:# contact|# contacts} from {sightings:# sighting|# sightings}; {area} m2 imaged. Ground "
                "with no contact is not known to be safe.",
                area=area,
                **found,
            )
        ]
    else:
        summary = [
            tr(
                "No mapped ground was imaged well enough, so the {contacts:# contact|# contacts} from "
                "{sightings:# sighting|# sightings} say nothing of what else lies there.",
                **found,
            )
        ]
    if green_m2 := round(green_ground(observed.coverage).area):
        summary.append(tr(GREEN_DOUBT, amount=green_m2))
    if left_out := observed.run.left_out:
        summary.append(
            tr(
                "Not searched for: {left_out}. The ground counts as imaged only for the others.",
                left_out=", ".join(left_out),
            )
        )
    if unplaced := sum(contact.position is None for contact in observed.contacts):
        summary.append(
            tr(
                "{contacts:# contact|# contacts} without a position: in the contacts table, but not on the map.",
                contacts=unplaced,
            )
        )
    if remarks := sum(bool(each.reason) for each in observed.coverage if each.status is Status.IMAGED):
        summary.append(tr(_REMARKED[noun], number=remarks))
    return summary


def _changes(survey: SurveyEditor, observed: Observations, stored: Stored) -> list[str]:
    """What the flight did to the survey."""
    name = stored.flight.name
    done = tr("Added the flight {name}.", name=name) if stored.is_new else tr("Ran the flight {name} again.", name=name)
    totals = tr(
        "The survey holds {flights:# flight|# flights} and {contacts:# contact|# contacts}.",
        flights=len(survey.flights()),
        contacts=survey.tally().total(),
    )
    lines = [f"{done} {totals}"]
    if stored.tally.joined:
        lines.append(
            tr(
                "{contacts:# contact|# contacts} of other flights seen again, and not counted twice.",
                contacts=stored.tally.joined,
            )
        )
    if stored.absent and not observed.run.batch.done:
        lines.append(
            tr("{images:# image|# images} of the flight not in this run, and left as they were.", images=stored.absent)
        )
    if stored.tally.dropped:
        lines.append(
            tr(
                "Dropped {contacts:# unreviewed contact|# unreviewed contacts} that this run did not find.",
                contacts=stored.tally.dropped,
            )
        )
    if stored.tally.kept:
        kept = stored.tally.kept
        if observed.run.left_out:
            text = tr(
                "Kept {contacts:# earlier contact|# earlier contacts} that this run did not search for, or did not "
                "find but people had recorded on.",
                contacts=kept,
            )
        else:
            text = tr(
                "Kept {contacts:# earlier contact|# earlier contacts} that this run did not find but people had "
                "recorded on.",
                contacts=kept,
            )
        lines.append(text)
    return lines


def _as_json(path: Path, observed: Observations) -> str:
    """Every layer's rows, with GeoJSON geometries in WGS 84."""
    with reading(path) as survey:
        epsg = survey.epsg
        contacts = survey.contacts()
        layers: dict[str, list[tuple[schema.Row, Any]]] = {
            "contacts": [(contact_row(each, epsg), _point(each.position)) for each in contacts],
            "sightings": [
                (sighting_row(seen, each.contact_id, epsg), _point(seen.position))
                for each in contacts
                for seen in each.sightings
            ],
            "coverage": [(coverage_row(each, epsg), each.footprint) for each in coverage_of(survey)],
            "gaps": [(row, row["geometry"]) for row in survey.shapes("gaps", shapely.from_wkb)],
        }
    run = observed.run
    content = {"format": schema.FORMAT, "version": __version__, "job": run.job, "parameters": run.parameters}
    content["model_hash"] = run.model_sha256
    for name, rows in layers.items():
        shapes = shapely.to_geojson(convert_shape([shape for _, shape in rows], epsg, WGS84))
        content[name] = [
            {key: value for key, value in row.items() if key not in ("fid", "geom", "estimate")}
            | {"geometry": json.loads(shape or "null")}
            for (row, _), shape in zip(rows, shapes, strict=True)
        ]
    return json.dumps(content, indent=1, default=lambda value: value.name if isinstance(value, Path) else str(value))


def _point(position: Any) -> Any:
    return None if position is None else shapely.Point(position)
