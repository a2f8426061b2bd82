"""The jobs that turn risk into priorities."""

from dataclasses import replace

from . import risk
from .risk import DISTRICTS, GROUP, TABLE_CRS
from .spec import LANGUAGE, REPORT, Job, Kind, Parameter

_AMOUNT = (0, 1e15)
_LAYERS = ("clusters", "cells", "routes", "left_out", "no_data", "hazards", "districts")


def _taken(job: Job, *names: str, **changes: bool) -> list[Parameter]:
    """These parameters of another job."""
    by_name = {parameter.name: parameter for parameter in job.parameters}
    return [replace(by_name[name], **changes) for name in names]  # type: ignore[arg-type]


# fmt: off
_PLAN = Job(
    "plan-clearance", "Plan priority clusters", GROUP,
    "Picks the land to survey and the hazards to clear first within a budget, as clusters of the size of a team's "
    "task. Released land is never planned. Land outside the plan is not known to be safe.",
    "planning.job:plan_clearance",
    (
        Parameter(
            "risk", Kind.MAP, "Risk", "A raster with risk from 0 to 1 in band 1, or scored cells.", required=True,
            positional=True,
        ),
        Parameter(
            "budget", Kind.NUMBER, "Budget (km2, or the unit below)",
            "With a cost raster or field, it is in the unit of those costs.", required=True, limits=(-1e15, 1e15),
        ),
        Parameter(
            "unit", Kind.CHOICE, "Unit of the budget", "For team-days or money, give the two costs.", default="km2",
            choices=("km2", "team-days", "money"),
        ),
        Parameter(
            "survey_cost", Kind.NUMBER, "Cost of surveying a km2 (team-days or money)",
            "For unknown and suspected land.", limits=_AMOUNT,
        ),
        Parameter(
            "clearance_cost", Kind.NUMBER, "Cost of clearing a km2 (team-days or money)",
            "For a km2 of cells with confirmed hazards.", limits=_AMOUNT,
        ),
        Parameter(
            "survey_share", Kind.NUMBER, "Share of the budget for survey (%)",
            "The rest is for clearance. What one cannot use goes to the other.", default=50, limits=(0, 100),
        ),
        Parameter("currency", Kind.TEXT, "Currency", "Its name, such as EUR, for a budget in money.", advanced=True),
        Parameter(
            "cost", Kind.RASTER, "Cost raster", "What it costs to work one cell, for work that has no cost for a km2.",
        ),
        Parameter("weight", Kind.RASTER, "Weight raster", "People or land use. It multiplies each cell's risk."),
        Parameter(
            "include", Kind.TABLE, "Required areas",
            "Every cell that they meet is in the plan, unless it is released or in progress.", multiple=True,
        ),
        Parameter("exclude", Kind.TABLE, "Excluded areas", "No cell that they meet is planned.", multiple=True),
        Parameter(
            "released", Kind.POLYGONS, "Released land",
            "Cells wholly in it are left out, unless they have an open hazard.", multiple=True,
        ),
        Parameter("roads", Kind.TABLE, "Roads or base", "Routes join the clusters to these.", multiple=True),
        Parameter(
            "decay", Kind.NUMBER, "Decay (per km)",
            "How fast the gain from working two cells together fades with distance. Lower gives a more compact plan. "
            "Default: 2 a cell.",
            advanced=True, limits=(0, 1000),
        ),
        Parameter(
            "move_cost", Kind.NUMBER, "Cost of moving to a cluster", "In the budget's unit.", advanced=True,
            limits=_AMOUNT,
        ),
        Parameter(
            "min_task", Kind.NUMBER, "Smallest task (km2)", "No cluster is smaller.", advanced=True, limits=_AMOUNT,
        ),
        Parameter(
            "max_task", Kind.NUMBER, "Largest task (km2)",
            "Larger clusters are cut up. Default: 4 for survey and 1 for clearance. 0 means no limit.", advanced=True,
            limits=_AMOUNT,
        ),
        Parameter(
            "district_share", Kind.NUMBER, "Minimum share for each district (%)", "Of the budget. 2 means 2 %.",
            advanced=True, limits=(0, 100),
        ),
        replace(DISTRICTS, help="Default: those that the risk map carries."),
        Parameter(
            "district_field", Kind.TEXT, "District name field", "A field of the districts or of the cells.",
            advanced=True,
        ),
        Parameter("risk_field", Kind.TEXT, "Risk field", "For scored cells. Default: risk.", advanced=True),
        Parameter("cost_field", Kind.TEXT, "Cost field", "For scored cells, in place of a raster.", advanced=True),
        Parameter("weight_field", Kind.TEXT, "Weight field", "For scored cells, in place of a raster.", advanced=True),
        TABLE_CRS,
        Parameter(
            "out", Kind.LAYER_OUT, "Plan", "The GeoPackage to write.", required=True, suffixes=(".gpkg",),
            lasting="plan",
            layers=tuple((name, "polygons") for name in _LAYERS),
            counts=(("objective", "Objective"), ("gap", "Proven gap, as a share of the bound")),
        ),
        replace(REPORT, help="Default: beside the plan.", lasting="plan-report"),
    ),
    returns="risk:PlanResult",
)
_BRIEF = Job(
    "write-brief", "Write a brief of a plan", GROUP,
    "Explains a plan to a donor or a mayor: a map, each cluster with its reasons and cost, and what was left out. It "
    "is one web page that needs no network, and a PDF. It gives no device's position.",
    "planning.brief.job:write_brief",
    (
        Parameter("plan", Kind.POLYGONS, "Plan", "A plan's file, or its clusters.", required=True, positional=True),
        Parameter("title", Kind.TEXT, "Title", "At the top of the brief. Default: Mine action priorities."),
        LANGUAGE,
        Parameter(
            "population", Kind.MAP, "Population",
            "A raster of people in each pixel, or points or polygons with a number of people.",
        ),
        Parameter(
            "population_field", Kind.TEXT, "Population field", "Default: the one called population or people.",
            advanced=True,
        ),
        Parameter(
            "near", Kind.NUMBER, "Distance that counts as near (km)", "For the people near a cluster.", default=1,
            advanced=True, limits=(0.5, 50),
        ),
        Parameter(
            "out", Kind.FILE_OUT, "Brief", "The web page to write.", required=True, suffixes=(".html",),
            lasting="brief",
        ),
        Parameter(
            "pdf", Kind.FILE_OUT, "PDF", "Default: beside the web page.", suffixes=(".pdf",), always=True,
            lasting="brief",
        ),
    ),
    returns="risk:BriefResult",
)
JOBS = (
    _PLAN,
    _BRIEF,
    Job(
        "prioritise-land", "Map risk and plan, from raw layers", GROUP,
        "Makes a grid, learns a risk model, maps the risk, plans clusters and writes a brief. It needs only an area "
        "and events. Every other layer that you have makes it better.",
        "workflows.priorities:prioritise_land",
        (
            *_taken(risk.MAKE_GRID, "area"),
            *_taken(risk.ADD_FEATURES, "events", required=True),
            *_taken(risk.ADD_FEATURES, "skip_types"),
            *_taken(risk.MAKE_GRID, "hazard", "surveyed", "cleared", "land_status", "results"),
            *_taken(risk.MAKE_GRID, "districts", "district_field"),
            Parameter(
                "budget", Kind.NUMBER, "Budget (km2, or the unit below)", "Default: 2 % of the area.",
                limits=(1e-9, 1e15),
            ),
            *_taken(_PLAN, "unit", "survey_cost", "clearance_cost", "survey_share"),
            *_taken(_BRIEF, "population"),
            *_taken(
                risk.MAKE_GRID, "cell_size", "suspected", "confirmed", "in_progress", "status_field", advanced=True,
            ),
            *_taken(
                risk.ADD_FEATURES, "event_types", "type_field", "date_field", "distance_to", "raster",
                "category_raster", "crs", advanced=True,
            ),
            *_taken(_PLAN, "currency", "roads", advanced=True),
            *_taken(_BRIEF, "title", "population_field", advanced=True),
            replace(*_taken(_PLAN, "out"), counts=()),
            Parameter(
                "risk", Kind.RASTER_OUT, "Risk", "Default: beside the plan.", suffixes=(".tif", ".tiff"), always=True,
                lasting="risk",
            ),
            Parameter(
                "brief", Kind.FILE_OUT, "Brief", "Default: beside the plan.", suffixes=(".html",), always=True,
                lasting="brief",
            ),
        ),
        returns="risk:PrioritiesResult",
    ),
    Job(
        "explore-plans", "Answer the planning panel", GROUP,
        "Keeps a risk map in memory, and answers requests for plans and reasons. It writes no file.",
        "planning.explore:explore_plans",
        (
            *_taken(_PLAN, "risk", "weight"),
            Parameter("requests", Kind.FILE, "Requests", "One JSON request on each line. Default: standard input."),
        ),
        hidden=True,
    ),
)
