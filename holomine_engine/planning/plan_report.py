"""The plan's HTML report."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..files import report
from .comparison import PLAN, RISKIEST, Outcome, price_of_compactness
from .land import Land
from .problem import Problem


def page(
    land: Land, problem: Problem, compact: np.ndarray, outcomes: dict[str, Outcome], lines: list[str],
    warnings: list[str], record: dict[str, Any],
) -> str:  # fmt: skip
    """`compact` is a priority that gives a compact plan for any budget."""
    risk, all_cost = np.nan_to_num(land.risk) * land.allowed, land.costs @ land.allowed
    free, curves = replace(problem, required=np.zeros_like(land.required)), {}
    shares = np.linspace(0, 1, 401)
    for name, priority in ((RISKIEST, free.per_cost(land.values)), ("Compact plans, estimated", compact)):
        order = np.argsort(-priority)
        order = order[land.allowed[order]]
        spent, covered = (np.append(0, np.cumsum(amounts[order])) for amounts in (land.costs, risk))
        curves[name] = np.c_[shares, np.interp(shares * all_cost, spent, covered) / (risk.sum() or 1)]
    ours = outcomes[PLAN]
    budgets = [problem.budget * times for times in (0.5, 1, 2, 4)]
    rows = [
        (name, f"{own.objective:,.1f}", f"{own.risk:,.1f} ({own.risk / (risk.sum() or 1):.1%})", f"{own.clusters:,}",
         f"{own.travel_km:,.0f}", f"{own.cost:,.6g}", "" if own.districts is None else own.districts)
        for name, own in outcomes.items()
    ]  # fmt: skip
    method = (
        "The objective rewards risk and compactness together. Risk covered is the expected number of mined cells. "
        "Travel is the shortest tree of straight lines between the clusters. The two simpler ways ignore move costs, "
        "task sizes and district shares. Land outside the plan is not known to be safe."
    )
    parts = [
        report.paragraph(price_of_compactness(outcomes), "verdict"),
        *(report.paragraph(line, "verdict alarm") for line in warnings),
        *map(report.paragraph, lines),
        report.table(("", "Objective", "Risk covered", "Clusters", "Travel (km)", "Cost", "Districts"), rows),
        report.paragraph(method, "note"),
        report.heading("Risk covered against budget"),
        report.unit_chart(
            {**curves, PLAN: [(min(ours.cost / (all_cost or 1), 1), ours.risk / (risk.sum() or 1))]},
            f"Budget, as a share of the cost of all the land ({all_cost:,.6g})",
            "Share of the risk covered",
        ),
        report.table(
            ("Budget", *(f"{budget:,.6g}" for budget in budgets)),
            [
                (name, *(f"{np.interp(budget / (all_cost or 1), *curve.T):.1%}" for budget in budgets))
                for name, curve in curves.items()
            ],
        ),
        report.paragraph(report.made_by(record), "note"),
    ]
    return report.page(f"Priority clusters for {land.grid.layer.name}", parts)
