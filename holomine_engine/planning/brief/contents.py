"""What the brief says. The page and the PDF both set these same texts."""

from dataclasses import dataclass

import numpy as np

from ...grids.cells import DISTRICT_FIELD
from ...language import ENGLISH, language, noted, number_text, tr, translation_notice
from ..reasons import LeftOut
from .drawing import LEGEND, Drawing, Picture
from .stored_plan import StoredPlan

MAX_LISTED = 2000  # Clusters. Any more are on the map and in the totals.
NOT_KNOWN = noted("not known")
_TESTED_ON_ACCIDENTS = noted(
    "The method was tested on the past. Knowing only the events up to {year}, it picked 5 % of the land, and "
    "{share:.0f} % of the later accidents happened there. Picking the land nearest to earlier events would have "
    "covered {distance_share:.0f} %."
)
_TESTED_ON_EVENTS = noted(
    "The method was tested on the past. Knowing only the events up to {year}, it picked 5 % of the land, and "
    "{share:.0f} % of the later events happened there. Picking the land nearest to earlier events would have covered "
    "{distance_share:.0f} %."
)
EDITED_NOTE = noted(
    "The clusters were changed by hand after planning. The figures by municipality, and of what the plan does not "
    "reach, are for the plan before that change."
)
_LEFT_OUT = {
    LeftOut.HAZARD_WAITS: (
        noted("Confirmed hazards"),
        noted("The budget for clearance does not reach them. They remain dangerous."),
    ),
    LeftOut.SUSPECT_WAITS: (
        noted("Suspected hazards"),
        noted("The budget for survey does not reach them. Treat them as dangerous."),
    ),
    LeftOut.HAZARD_EXCLUDED: (noted("Excluded hazards"), noted("The planner ruled them out. They remain dangerous.")),
    LeftOut.SCATTERED: (
        noted("High-risk land"),
        noted("Other risky land lies closer together, so teams can cover more there."),
    ),
    LeftOut.EXCLUDED: (noted("Excluded land"), noted("The planner ruled it out. It may hold hazards.")),
    LeftOut.NO_SURVEY: (noted("Unknown land"), noted("None of the budget is for survey.")),
    LeftOut.LOWER: (noted("Other unknown land"), noted("Its risk is lower for the cost. It has not been surveyed.")),
    LeftOut.REMNANT: (
        noted("Land that is mostly released"),
        noted("What remains of each square is too small for a task."),
    ),
    LeftOut.IN_PROGRESS: (noted("Work in progress"), noted("Work there has begun and is not finished.")),
    LeftOut.RELEASED: (noted("Released land"), noted("Records show it as cleared, or as surveyed with nothing found.")),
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
    labels: dict[str, str]  # The words that the layouts set round the rest.
    language: str
    notice: list[str]  # Of who translated it.


def _figure(value: float) -> str:
    """To about three digits, as a reader would say it."""
    if np.isnan(value):
        return tr(NOT_KNOWN)
    return (
        number_text(value, ",.0f") if value >= 100 else np.format_float_positional(value, 3, fractional=False, trim="-")
    )


def _people(value: float) -> str:
    """To two digits: no population layer is better than that."""
    return tr(NOT_KNOWN) if np.isnan(value) else number_text(float(f"{value:.2g}"), ",.0f")


def _unit(plan: StoredPlan) -> str:
    parameters = plan.record["parameters"]
    usual = noted("cost units") if "cost" in parameters or "cost_field" in parameters else "km2"
    return tr(str(plan.record.get("unit", usual)).replace("km2", "km²"))


def _has_own_costs(plan: StoredPlan) -> bool:
    """Otherwise a cost is just an area."""
    return _unit(plan) != tr("km²") or bool(plan.record["parameters"].get("move_cost"))


def _lead(plan: StoredPlan, people: People | None) -> list[str]:
    areas, costs, finds, cells = map(plan.clusters.numbers, ("area_km2", "cost", "exp_mined", "cells"))
    unit = _unit(plan)

    def sized(which: np.ndarray) -> str:
        size = {"area": _figure(areas[which].sum()), "clusters": int(which.sum())}
        if _has_own_costs(plan):
            return tr(
                "{area} km² in {clusters:# cluster|# clusters}, for {cost} {unit}",
                cost=_figure(costs[which].sum()),
                unit=unit,
                **size,
            )
        return tr("{area} km² in {clusters:# cluster|# clusters}", **size)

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
        lines.append(tr("Clearance of confirmed hazards: {size}.", size=sized(plan.is_clearance)))
    if (survey := ~plan.is_clearance).any():
        lines.append(tr("Survey of unknown or suspected land: {size}.", size=sized(survey)))
        if np.isfinite(expected := finds[survey].sum()):
            lines[-1] += " " + tr(
                "Mines are expected in about {expected:,.0f} of its {cells:,.0f} squares.",
                expected=expected,
                cells=cells[survey].sum(),
            )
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
        lines.append(tr(EDITED_NOTE))
    return lines


def _cluster_table(plan: StoredPlan, listed: np.ndarray, people: People | None) -> Table:
    layer = plan.clusters
    finds = (
        tr("confirmed")
        if is_clearance
        else tr(NOT_KNOWN)
        if np.isnan(mined)
        else tr("{mined:.1f} of {cells:.0f}", mined=mined, cells=cells)
        for is_clearance, mined, cells in zip(
            plan.is_clearance, layer.numbers("exp_mined"), layer.numbers("cells"), strict=True
        )
    )
    columns = {
        tr("No."): [text or "" for text in layer.texts("rank")],
        tr("Work"): np.where(plan.is_clearance, tr("Clearance"), tr("Survey")).tolist(),
        tr("Municipality"): [name or tr("none named") for name in layer.texts(DISTRICT_FIELD)]
        if plan.has_districts
        else [],
        tr("Area (km²)"): list(map(_figure, layer.numbers("area_km2"))),
        tr("Cost ({unit})", unit=_unit(plan)): list(map(_figure, layer.numbers("cost")))
        if _has_own_costs(plan)
        else [],
        tr("People nearby"): list(map(_people, people.by_cluster)) if people else [],
        tr("Expected finds"): list(finds),
        tr("Why"): [text or tr("Its risk is high for its cost.") for text in layer.texts("why")],
    }
    columns = {name: values for name, values in columns.items() if values}
    intro = tr("Within each kind of work, the first cluster does the most for its cost.") + " "
    intro += tr("Expected finds are the squares, of all in the cluster, in which survey is expected to find mines.")
    if len(listed) < len(layer.shapes):
        intro += " " + tr("Only the first {listed:,} are listed.", listed=len(listed))
    words = [index for index, name in enumerate(columns) if name in (tr("Work"), tr("Municipality"), tr("Why"))]
    rows = [[values[index] for values in columns.values()] for index in listed]
    return Table(tr("The clusters"), intro, list(columns), rows, words)


def _district_table(plan: StoredPlan) -> Table:
    layer = plan.districts
    columns = {
        tr("Clearance (km²)"): layer.numbers("clear_km2"),
        tr("Survey (km²)"): layer.numbers("survey_km2"),
        **({tr("Cost ({unit})", unit=_unit(plan)): layer.numbers("cost")} if _has_own_costs(plan) else {}),
        tr("Recorded hazards (km²)"): layer.numbers("hazard_km2"),
        tr("Of those, not reached (km²)"): layer.numbers("waits_km2"),
    }
    names = layer.texts(DISTRICT_FIELD)
    order = np.lexsort((-layer.numbers("hazard_km2"), -layer.numbers("cost")))
    rows = [
        [names[index] or tr("In no municipality"), *(_figure(own[index]) for own in columns.values())]
        for index in order
    ]
    rows.append([tr("Total"), *(_figure(own.sum()) for own in columns.values())])
    intro = tr("A cluster that crosses a border is divided between the municipalities here.")
    return Table(tr("By municipality"), intro, [tr("Municipality"), *columns], rows, [0])


def _left_out_table(plan: StoredPlan) -> Table:
    scattered = {LeftOut.SCATTERED.name: np.nansum(plan.left_out.numbers("area_km2"))}
    areas_km2 = plan.record.get("left_out_km2", scattered)
    rows = [
        [tr(land), _figure(areas_km2[cause.name]), tr(why)]
        for cause, (land, why) in _LEFT_OUT.items()
        if areas_km2.get(cause.name)
    ]
    intro = (
        tr("Being left out does not make land safe.") if rows else tr("The plan takes all the land on the risk map.")
    )
    return Table(tr("What was left out, and why"), intro, [tr("Land"), tr("Area (km²)"), tr("Why")], rows, [0, 2])


def _notes(plan: StoredPlan, people: People | None) -> list[str]:
    notes = [
        tr(
            "The land is divided into squares of about {side:,.0f} m. Areas and costs are those of whole squares, "
            "although a hazard may fill only a part of one.",
            side=float(f"{plan.cell_m:.2g}"),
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
        figures = {"year": test["year"], "share": 100 * test["share"], "distance_share": 100 * test["distance_share"]}
        notes.append(tr(_TESTED_ON_ACCIDENTS if test["types"] else _TESTED_ON_EVENTS, **figures))
    if people:
        notes.append(tr("People near two clusters are counted for both in the table, and once in the total."))
    else:
        notes.append(tr("No population layer was given, so the people nearby are not counted."))
    if plan.record.get("language", ENGLISH) != language():
        notes.append(tr("Each cluster's reason is in the language in which the plan was made."))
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
        legend=[(colour, tr(meaning)) for colour, meaning in LEGEND.values()],
        districts=_district_table(plan) if plan.has_districts else None,
        left_out=_left_out_table(plan),
        clusters=clusters,
        listed=listed.tolist(),
        notes=_notes(plan, people),
        labels={
            "north": tr("North"),
            "closer": tr("Closer views"),
            "notes": tr("How to read the figures"),
            "cluster": tr("Cluster"),
            "km": tr("km"),
        },
        language=language(),
        notice=translation_notice(),
    )
