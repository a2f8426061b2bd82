"""The job that turns risk into priorities."""

from .risk import DISTRICTS, TABLE_CRS
from .spec import Job, Kind, Parameter

_AMOUNT = (0, 1e15)

# fmt: off
JOBS = (
    Job(
        "plan-clearance", "Plan priority clusters", "Risk",
        "Picks the compact, high-risk areas to work first within a budget, and proves how near the best possible "
        "plan it is. Land outside the plan is not known to be safe.",
        "planning.job:plan_clearance",
        (
            Parameter(
                "risk", Kind.MAP, "Risk", "A raster with risk from 0 to 1 in band 1, or scored cells.", required=True,
                positional=True,
            ),
            Parameter(
                "budget", Kind.NUMBER, "Budget", "In km2, unless costs are given.", required=True, limits=(-1e15, 1e15),
            ),
            Parameter("cost", Kind.RASTER, "Cost raster", "What it costs to work one cell of the risk map."),
            Parameter("weight", Kind.RASTER, "Weight raster", "People or land use. It multiplies each cell's risk."),
            Parameter(
                "include", Kind.TABLE, "Required areas", "Every cell that they meet is in the plan.", multiple=True,
            ),
            Parameter("released", Kind.POLYGONS, "Released land", "Cells wholly in it are left out.", multiple=True),
            Parameter("roads", Kind.TABLE, "Roads or base", "Routes join the clusters to these.", multiple=True),
            Parameter(
                "decay", Kind.NUMBER, "Decay (per km)",
                "How fast the gain from working two cells together fades with distance. Lower gives larger clusters. "
                "Default: 1 a cell.",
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
                "max_task", Kind.NUMBER, "Largest task (km2)", "Larger clusters are cut up.", advanced=True,
                limits=_AMOUNT,
            ),
            Parameter(
                "district_share", Kind.NUMBER, "Least share for each district (%)", "Of the budget. 2 means 2 %.",
                advanced=True, limits=(0, 100),
            ),
            DISTRICTS,
            Parameter(
                "district_field", Kind.TEXT, "District name field", "A field of the districts or of the cells.",
                advanced=True,
            ),
            Parameter("risk_field", Kind.TEXT, "Risk field", "For scored cells. Default: risk.", advanced=True),
            Parameter("cost_field", Kind.TEXT, "Cost field", "For scored cells, in place of a raster.", advanced=True),
            Parameter(
                "weight_field", Kind.TEXT, "Weight field", "For scored cells, in place of a raster.", advanced=True,
            ),
            TABLE_CRS,
            Parameter(
                "out", Kind.LAYER_OUT, "Plan", "The GeoPackage to write.", required=True, suffixes=(".gpkg",),
                layers=tuple((name, "polygons") for name in ("clusters", "cells", "routes", "left_out", "no_data")),
                counts=(("objective", "Objective"), ("gap", "Proven gap, as a share of the bound")),
            ),
            Parameter("report", Kind.FILE_OUT, "Report", "Default: beside the plan.", suffixes=(".html",), always=True),
        ),
    ),
)
