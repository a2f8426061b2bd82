"""What the brief says. The page and the PDF both set these same texts."""

from dataclasses import dataclass

import numpy as np

from ...grids.cells import DISTRICT_FIELD
from ...language import tr
from ...work.progress import count
from ..reasons import LeftOut
from .drawing import LEGEND, Drawing, Picture
from .stored_plan import StoredPlan

MAX_LISTED = 2000  # Clusters. Any more are on the map and in the totals.
NOT_KNOWN = "not known"
EDITED_NOTE = tr(
    "The clusters were changed by hand after planning. The figures by municipality, and of what the plan does not "
    "reach, are for the plan before that change."
)
_LEFT_OUT = {
    LeftOut.HAZARD_WAITS: (
        "Confirmed hazards",
        tr("The budget for clearance does not reach them. They remain dangerous."),
    ),
    LeftOut.SUSPECT_WAITS: (
        "Suspected hazards",
        tr("The budget for survey does not reach them. Treat them as dangerous."),
    ),
    LeftOut.HAZARD_EXCLUDED: ("Excluded hazards", tr("The planner ruled them out. They remain dangerous.")),
    LeftOut.SCATTERED: ("High-risk land", tr("Other risky land lies closer together, so teams can cover more there.")),
    LeftOut.EXCLUDED: ("Excluded land", tr("The planner ruled it out. It may hold hazards.")),
    LeftOut.NO_SURVEY: ("Unknown land", tr("None of the budget is for survey.")),
    LeftOut.LOWER: ("Other unknown land", tr("Its risk is lower for the cost. It has not been surveyed.")),
    LeftOut.REMNANT: ("Land that is mostly released", tr("What remains of each square is too small for a task.")),
    LeftOut.IN_PROGRESS: ("Work in progress", tr("Work there has begun and is not finished.")),
    LeftOut.RELEASED: ("Released land", tr("Records show it as cleared, or as surveyed with nothing found.")),
}


@dataclass(frozen=True)
class Table:
    """A section of the brief. Its cells are text."""

    title: str
    intro: str
    header: list[str]
    rows: list[list[str]]
    words: list[int]  # The columns that hold words, not numbers.


@dataclass(frozen=True)
class People:
    """Who live near the clusters."""

    by_cluster: np.ndarray
    total: float
    near_km: float


@dataclass(frozen=True)
class Contents:
    """The whole brief."""

    title: str
    lead: list[str]
    caution: str
    overview: Picture
    details: list[Picture]
    legend: list[tuple[str, str]]  # Colours and their meanings.
    districts: Table | None
    left_out: Table
    clusters: Table
    listed: list[int]  # The index of the shape of each row of `clusters`.
    notes: list[str]


def _figure(value: float) -> str:
    """To about three digits, as a reader would say it."""
    if np.isnan(value):
        return NOT_KNOWN
    return f"{value:,.0f}" if value >= 100 else np.format_float_positional(value, 3, fractional=False, trim="-")


def _people(value: float) -> str:
    """To two digits: no population layer is better than that."""
    return NOT_KNOWN if np.isnan(value) else f"{float(f'{value:.2g}'):,.0f}"


def _unit(plan: StoredPlan) -> str:
    parameters = plan.record["parameters"]
    usual = "cost units" if "cost" in parameters or "cost_field" in parameters else "km2"
    return str(plan.record.get("unit", usual)).replace("km2", "km²")


def _has_own_costs(plan: StoredPlan) -> bool:
    """Otherwise a cost is just an area."""
    return _unit(plan) != "km²" or bool(plan.record["parameters"].get("move_cost"))


def _lead(plan: StoredPlan, people: People | None) -> list[str]:
    areas, costs, finds, cells = map(plan.clusters.numbers, ("area_km2", "cost", "exp_mined", "cells"))
    unit = _unit(plan)

    def sized(which: np.ndarray) -> str:
        cost = f", for {_figure(costs[which].sum())} {unit}" if _has_own_costs(plan) else ""
        return f"{_figure(areas[which].sum())} km² in {count(int(which.sum()), 'cluster')}{cost}"

    lines = [
        tr(
            "This plan sends teams to {clusters:# cluster|# clusters} of land. A cluster is one task for one team. It "
            "uses {costs} {unit} of a budget of {budget} {unit}.",
            clusters=len(areas),
            costs=_figure(costs.sum()),
            unit=unit,
            budget=_figure(plan.record["parameters"]["budget"]),
        )
    ]
    if plan.is_clearance.any():
        lines.append(tr("Clearance of confirmed hazards: {is_clearance}.", is_clearance=sized(plan.is_clearance)))
    if (survey := ~plan.is_clearance).any():
        lines.append(tr("Survey of unknown or suspected land: {survey}.", survey=sized(survey)))
        if np.isfinite(expected := finds[survey].sum()):
            lines[-1] += f" Mines are expected in about {expected:,.0f} of its {cells[survey].sum():,.0f} squares."
    if people:
        lines.append(
            tr(
                "About {total} people live within {near_km:g} km of the planned land.",
                total=_people(people.total),
                near_km=people.near_km,
            )
        )
    if waiting_km2 := np.nansum(plan.districts.numbers("waits_km2")):
        lines.append(
            tr(
                "The plan does not reach {waiting_km2} km² of land with recorded hazards.",
                waiting_km2=_figure(waiting_km2),
            )
        )
    if plan.is_edited:
        lines.append(EDITED_NOTE)
    return lines


def _cluster_table(plan: StoredPlan, listed: np.ndarray, people: People | None) -> Table:
    layer = plan.clusters
    finds = (
        "confirmed" if is_clearance else NOT_KNOWN if np.isnan(mined) else f"{mined:.1f} of {cells:.0f}"
        for is_clearance, mined, cells in zip(
            plan.is_clearance, layer.numbers("exp_mined"), layer.numbers("cells"), strict=True
        )
    )
    columns = {
        "No.": [text or "" for text in layer.texts("rank")],
        "Work": np.where(plan.is_clearance, "Clearance", "Survey").tolist(),
        "Municipality": [name or "none named" for name in layer.texts(DISTRICT_FIELD)] if plan.has_districts else [],
        "Area (km²)": list(map(_figure, layer.numbers("area_km2"))),
        f"Cost ({_unit(plan)})": list(map(_figure, layer.numbers("cost"))) if _has_own_costs(plan) else [],
        "People nearby": list(map(_people, people.by_cluster)) if people else [],
        "Expected finds": list(finds),
        "Why": [text or tr("Its risk is high for its cost.") for text in layer.texts("why")],
    }
    columns = {name: values for name, values in columns.items() if values}
    intro = "Within each kind of work, the first cluster does the most for its cost. "
    intro += tr("Expected finds are the squares, of all in the cluster, in which survey is expected to find mines.")
    if len(listed) < len(layer.shapes):
        intro += f" Only the first {len(listed):,} are listed."
    words = [index for index, name in enumerate(columns) if name in ("Work", "Municipality", "Why")]
    rows = [[values[index] for values in columns.values()] for index in listed]
    return Table("The clusters", intro, list(columns), rows, words)


def _district_table(plan: StoredPlan) -> Table:
    layer = plan.districts
    columns = {
        "Clearance (km²)": layer.numbers("clear_km2"),
        "Survey (km²)": layer.numbers("survey_km2"),
        **({f"Cost ({_unit(plan)})": layer.numbers("cost")} if _has_own_costs(plan) else {}),
        "Recorded hazards (km²)": layer.numbers("hazard_km2"),
        "Of those, not reached (km²)": layer.numbers("waits_km2"),
    }
    names = layer.texts(DISTRICT_FIELD)
    order = np.lexsort((-layer.numbers("hazard_km2"), -layer.numbers("cost")))
    rows = [
        [names[index] or "In no municipality", *(_figure(own[index]) for own in columns.values())] for index in order
    ]
    rows.append(["Total", *(_figure(own.sum()) for own in columns.values())])
    intro = tr("A cluster that crosses a border is divided between the municipalities here.")
    return Table("By municipality", intro, ["Municipality", *columns], rows, [0])


def _left_out_table(plan: StoredPlan) -> Table:
    scattered = {LeftOut.SCATTERED.name: np.nansum(plan.left_out.numbers("area_km2"))}
    areas_km2 = plan.record.get("left_out_km2", scattered)
    rows = [
        [land, _figure(areas_km2[cause.name]), why]
        for cause, (land, why) in _LEFT_OUT.items()
        if areas_km2.get(cause.name)
    ]
    intro = (
        tr("Being left out does not make land safe.") if rows else tr("The plan takes all the land on the risk map.")
    )
    return Table("What was left out, and why", intro, ["Land", "Area (km²)", "Why"], rows, [0, 2])


def _notes(plan: StoredPlan, people: People | None) -> list[str]:
    notes = [
        tr(
            "The land is divided into squares of about {float:,.0f} m. Areas and costs are those of whole squares, "
            "although a hazard may fill only a part of one.",
            float=float(f"{plan.cell_m:.2g}"),
        )
    ]
    if plan.record.get("ranking"):
        notes.append(
            tr(
                "The records hold too little land where survey found nothing, so the risk is only a ranking. It says "
                "which land comes first, not how many mines will be found."
            )
        )
    else:
        notes.append(
            tr(
                "The risk of unknown land is an estimate. If earlier surveys went mostly to suspected land, fewer "
                "mines will be found than it says."
            )
        )
    if test := plan.record.get("time_test"):
        notes.append(
            tr(
                "The method was tested on the past. Knowing only the events up to {year}, it picked 5 % of the land, "
                "and {share:.0f} % of the later {value} happened there. Picking the land nearest to earlier events "
                "would have covered {distance_share:.0f} %.",
                year=test["year"],
                share=100 * test["share"],
                value="accidents" if test["types"] else "events",
                distance_share=100 * test["distance_share"],
            )
        )
    if people:
        notes.append(tr("People near two clusters are counted for both in the table, and once in the total."))
    else:
        notes.append(tr("No population layer was given, so the people nearby are not counted."))
    return [*notes, tr("Planned with HoloMine {version}.", version=plan.record["version"])]


def contents_of(plan: StoredPlan, title: str, people: People | None) -> Contents:
    """Every text of the brief, and its map."""
    listed = np.argsort(plan.clusters.numbers("rank"), kind="stable")[:MAX_LISTED]
    clusters = _cluster_table(plan, listed, people)
    drawing = Drawing(plan, listed, [row[0] for row in clusters.rows])
    return Contents(
        title=title,
        lead=_lead(plan, people),
        caution=tr(
            "This brief shows where work should start. It does not show where it is safe to walk, and it gives the "
            "position of no device."
        ),
        overview=drawing.overview(),
        details=drawing.details(),
        legend=list(LEGEND.values()),
        districts=_district_table(plan) if plan.has_districts else None,
        left_out=_left_out_table(plan),
        clusters=clusters,
        listed=listed.tolist(),
        notes=_notes(plan, people),
    )
