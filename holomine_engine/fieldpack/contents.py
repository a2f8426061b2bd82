"""What a pack holds, as tables in degrees. Each kind of file is written from these."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from .. import __version__
from ..errors import InputError
from ..language import tr
from .benchmarks import MAX_BENCHMARK_M
from .checks import (
    Breach,
    check_approval,
    check_control_points,
    crossing_warnings,
    described,
    find_breaches,
    find_crossings,
)
from .keep_out import KeepOut
from .layers import tables_of
from .names import cleaned, plain, unique
from .outline import MAX_POINTS
from .records import Inputs
from .routes import cut_at_hazards
from .searches import Searches, search_lines, searches_of
from .stand_offs import Circles, StandOffs
from .tables import TEXT, Table

DRAFT = "DRAFT"
NOT_KNOWN_SAFE = tr("Unmarked ground is not known to be safe.")
SHAPES = {
    "control_points": "Point", "contacts": "Point", "turning_points": "Point", "breaches": "LineString",
    "error_circles": "MultiPolygon", "stand_off": "MultiPolygon", "areas": "MultiPolygon", "blocks": "MultiPolygon",
    "routes": "MultiPolygon", "coverage": "MultiPolygon", "community": "MultiPolygon",
}  # fmt: skip
LISTS = ("not_on_map", "dealt_with")  # The tables without shapes.


@dataclass(frozen=True, kw_only=True)
class Pack:
    """All that a pack's files say."""

    title: str
    date: str
    approved_by: str | None
    about: list[str]
    tables: dict[str, Table]  # Those of SHAPES and LISTS.
    pictures: dict[str, bytes]  # By the path that a contact's `picture` gives.
    searches: Searches
    breach_count: int  # The legs in a stand-off or in another hazardous area.
    warnings: list[str]

    @property
    def approval(self) -> str:
        """The stamp on every row and page."""
        return _approval(self.approved_by, self.date)


def assemble(inputs: Inputs, stand_offs: StandOffs, title: str, approved_by: str | None) -> Pack:
    """Check the inputs against the stand-offs, and lay them out. Only a pack that passes can be approved."""
    _check_size(inputs)
    stand_offs.check_classes(inputs)
    inputs = _with_unique_names(inputs)
    circles = Circles.round(inputs.hazards, stand_offs)
    keep_out = KeepOut(inputs)
    control_warnings = check_control_points(inputs, circles, keep_out, is_to_approve=bool(approved_by))
    breaches = find_breaches(inputs, circles, stand_offs)
    crossings = find_crossings(inputs, keep_out, breaches)
    if approved_by:
        check_approval(breaches, crossings, stand_offs.are_set_for(inputs.hazards))
    routes, route_warnings = cut_at_hazards(inputs.routes, circles, keep_out)
    inputs = replace(inputs, routes=routes)

    pictures, picture_paths = _pictures(inputs)
    tables = tables_of(inputs, circles, stand_offs, keep_out, breaches + crossings, picture_paths)
    warnings = [
        *_leading_warnings(inputs, breaches),
        *crossing_warnings(crossings),
        *route_warnings,
        *inputs.warnings,
        *stand_offs.warnings(inputs.hazards),
        *control_warnings,
        *_benchmark_warnings(inputs, tables["turning_points"]),
    ]
    today = f"{datetime.now(UTC):%Y-%m-%d}"
    approval = _approval(approved_by, today)
    for table in tables.values():
        table.fields["approval"] = TEXT
        for row in table.rows:
            row["approval"] = approval
    searches = searches_of(inputs)
    about = [
        tr("Approved by {name} on {date}.", name=approved_by, date=today)
        if approved_by
        else tr("DRAFT: nobody has approved this pack for use in the field."),
        NOT_KNOWN_SAFE,
        *warnings,
        *_explanations(inputs, stand_offs),
        *search_lines(searches, inputs),
        *inputs.left_out,
        tr("Coordinates are WGS 84. Bearings are in degrees from true north, not magnetic."),
        tr("Made by HoloMine {version} on {today}.", version=__version__, today=today),
    ]
    return Pack(
        title=cleaned(title),
        date=today,
        approved_by=approved_by,
        about=list(map(cleaned, about)),
        tables=tables,
        pictures=pictures,
        searches=searches,
        breach_count=len(breaches) + len(crossings),
        warnings=warnings,
    )


def _approval(approved_by: str | None, date: str) -> str:
    return f"Approved by {approved_by} on {date}" if approved_by else DRAFT  # English: a column's value.


def _check_size(inputs: Inputs) -> None:
    grounds = (inputs.areas, inputs.routes, inputs.recorded_hazards)
    if not (inputs.hazards or inputs.surveys or inputs.unplaced or inputs.dealt_with or any(grounds)):
        raise InputError(" ".join([tr("The layers hold nothing to put in a pack."), *inputs.left_out]))
    points = sum(len(ring.places) for area in inputs.areas for ring in area.outline)
    if points > MAX_POINTS:
        raise InputError(
            tr(
                "The areas have {points:,} boundary points, and a pack at most {max_points:,}.",
                points=points,
                max_points=MAX_POINTS,
            )
        )


def _with_unique_names(inputs: Inputs) -> Inputs:
    renamed: dict[str, Any] = {}
    for kind in ("hazards", "areas", "controls"):
        items = getattr(inputs, kind)
        names = unique(item.name for item in items)
        renamed[kind] = [
            item if item.name == name else replace(item, name=name) for item, name in zip(items, names, strict=True)
        ]
    return replace(inputs, **renamed)


def _pictures(inputs: Inputs) -> tuple[dict[str, bytes], list[str | None]]:
    """The pictures by their paths in the pack, and each hazard's path."""
    stems = unique(plain(hazard.name).replace(" ", "-")[:40] or "contact" for hazard in inputs.hazards)
    paths = [
        f"pictures/{stem}.jpg" if hazard.jpeg else None for hazard, stem in zip(inputs.hazards, stems, strict=True)
    ]
    return {
        path: hazard.jpeg for hazard, path in zip(inputs.hazards, paths, strict=True) if path and hazard.jpeg
    }, paths


def _leading_warnings(inputs: Inputs, breaches: list[Breach]) -> list[str]:
    warnings = []
    if breaches:
        warnings.append(
            tr(
                "FAILS THE STAND-OFF CHECK, and cannot be approved. {breaches} Do not walk or mark these legs. The "
                "layer breaches shows them.",
                breaches=described(breaches),
            )
        )
    if inputs.unplaced:
        listed = ", ".join(each.name for each in inputs.unplaced[:10])
        warnings.append(
            tr(
                "NOT ON THE MAP: {features:# feature|# features} ({listed}). The spreadsheet lists them.",
                features=len(inputs.unplaced),
                listed=listed,
            )
        )
    return warnings


def _benchmark_warnings(inputs: Inputs, points: Table) -> list[str]:
    reached = {row["area_id"] for row in points.rows if row["edge"] == "benchmark"}
    lacking = [area.name for area in inputs.areas if area.name not in reached]
    if not (lacking and inputs.controls):
        return []
    return [
        tr(
            "No leg is given to {areas:# area|# areas} ({lacking}), as none from a control point within "
            "{max_benchmark_m:,} m keeps out of the stand-offs and the areas.",
            areas=len(lacking),
            lacking=", ".join(lacking[:10]),
            max_benchmark_m=MAX_BENCHMARK_M,
        )
    ]


def _explanations(inputs: Inputs, stand_offs: StandOffs) -> list[str]:
    by_class = "".join(
        " " + tr("For {kind} it is {metres:g} m.", kind=kind, metres=metres)
        for kind, metres in stand_offs.by_class_m.items()
    )
    lines = [
        tr(
            "{contacts:# contact|# contacts}, {areas:# area|# areas} and {points:# control point|# control points}.",
            contacts=len(inputs.hazards),
            areas=len(inputs.areas),
            points=len(inputs.controls),
        ),
        tr("A contact is a hazard, not a destination. Navigate only to control points."),
        tr("A contact's bearing and distance say where it lies. They are not a path."),
        tr(
            "An object lies within its error circle 19 times in 20. The stand-off is {usual_m:g} m beyond that "
            "circle.{class_stand_offs} Each contact's own is under standoff_m.",
            usual_m=stand_offs.usual_m,
            class_stand_offs=by_class,
        ),
    ]
    if inputs.routes:
        lines.append(tr("Routes are land to survey, not safe lanes."))
    if inputs.dealt_with:
        lines.append(
            tr(
                "Teams have destroyed, removed or found harmless {contacts:# other contact|# other contacts}. They "
                "are listed under dealt_with, and are not on the maps.",
                contacts=len(inputs.dealt_with),
            )
        )
    return lines
