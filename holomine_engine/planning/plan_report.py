"""The plan's technical report, for the analyst."""

from typing import Any

import numpy as np

from ..files import report
from ..grids.status import Work
from ..language import tr
from .comparison import PLAN, RISKIEST, Yardsticks
from .planner import Plan, WorkPlan

_METHOD = tr(
    "The objective rewards risk and compactness together. Risk covered is the sum of the cells' risks: the expected "
    "number of mined cells, unless the map is only a ranking. Travel is the shortest tree of straight lines between "
    "the clusters. The two simpler ways ignore move costs, task sizes and district shares. Land outside the plan is "
    "not known to be safe."
)


def _comparison(results: dict[str, Yardsticks], unit: str) -> str:
    header = (
        "",
        tr("Objective"),
        tr("Risk covered"),
        tr("Clusters"),
        tr("Travel (km)"),
        tr("Cost ({unit})", unit=tr(unit)),
        tr("Districts"),
    )
    rows = [
        (tr(name), f"{own.objective:,.1f}", f"{own.risk:,.1f}", f"{own.clusters:,}", f"{own.travel_km:,.0f}",
         f"{own.cost:,.6g}", "" if own.districts is None else own.districts)
        for name, own in results.items()
    ]  # fmt: skip
    return report.table(header, rows)


def _returns(plan: Plan, part: WorkPlan) -> list[str]:
    """How the risk that survey covers grows with its budget."""
    problem = part.problem
    risk = np.nan_to_num(plan.land.risk[part.offer.cells])
    risk = risk / (risk.sum() or 1)
    all_cost = problem.costs.sum() or 1
    shares = np.linspace(0, 1, 401)
    curves = {}
    priorities = {
        tr(RISKIEST): problem.per_cost(problem.pairs.values),
        tr("Compact plans, estimated"): part.solution.order,
    }
    for name, priority in priorities.items():
        order = np.argsort(-priority)
        spent, covered = (np.append(0, np.cumsum(amounts[order])) for amounts in (problem.costs, risk))
        curves[name] = np.c_[shares, np.interp(shares * all_cost, spent, covered)]
    budgets = problem.budget * np.array([0.5, 1, 2, 4])
    rows = [
        (name, *(f"{share:.1%}" for share in np.interp(budgets / all_cost, *curve.T))) for name, curve in curves.items()
    ]
    return [
        report.heading(tr("Risk covered against the budget for survey")),
        report.unit_chart(
            {**curves, tr(PLAN): [(min(part.total.cost / all_cost, 1), risk @ part.choice.chosen)]},
            tr("Share of the cost of surveying everything ({all_cost})", all_cost=plan.amount(all_cost)),
            tr("Share of the risk covered"),
        ),
        report.table((tr("Budget"), *map(plan.amount, budgets)), rows),
    ]


def page(
    plan: Plan, results: dict[str, Yardsticks], summary: list[str], warnings: list[str], record: dict[str, Any]
) -> str:
    """The whole page."""
    parts = [
        report.paragraph(" ".join(summary[: len(plan.parts)]), "verdict"),
        *(report.paragraph(line, "verdict alarm") for line in warnings),
        *map(report.paragraph, summary[len(plan.parts) :]),
        _comparison(results, record["unit"]),
        report.paragraph(_METHOD, "note"),
        *(_returns(plan, plan.parts[Work.SURVEY]) if Work.SURVEY in plan.parts else []),
        report.paragraph(report.made_by(record), "note"),
    ]
    return report.page(tr("Priority clusters for {layer}", layer=plan.land.grid.layer.name), parts)
