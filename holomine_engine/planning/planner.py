"""From land and terms to a plan: the budget is divided between survey and clearance, and each part is solved."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..geometry.geodesy import on_sphere
from ..grids.status import Work
from ..language import tr
from ..results.risk import WorkTotal
from ..work.progress import Progress
from .clusters import Ground, Limits, NoTaskFits, tasks, workable
from .exact import Quota
from .land import Land
from .lattice_pairs import LatticePairs
from .pairs import Pairs
from .problem import ROUNDING, Choice, Problem
from .solver import Effort, Solution, solve
from .terms import Terms

THOROUGH_CELLS = 8000  # Up to here it pays to try many starts.
TIE = 0.99  # Cells of one risk differ a little in area, and so in risk for their cost.


@dataclass(frozen=True)
class Marks:
    """The cells that a planner has ruled in and out, as masks. A cell that is both is required."""

    required: np.ndarray
    excluded: np.ndarray


@dataclass(frozen=True)
class Offer:
    """The cells that one kind of work may take. The other arrays have an entry for each of those."""

    work: Work
    cells: np.ndarray
    costs: np.ndarray
    required: np.ndarray
    limits: Limits

    @property
    def least_cost(self) -> float:
        """Of the required cells, with one move."""
        return float(self.costs @ self.required + self.limits.move_cost * self.required.any())


@dataclass(frozen=True)
class WorkPlan:
    """The part of a plan that is for one kind of work. Its arrays are over the offer's cells."""

    offer: Offer
    ground: Ground
    problem: Problem
    solution: Solution
    choice: Choice
    tasks: np.ndarray  # Each cell's cluster, numbered from 1, or 0.

    @property
    def total(self) -> WorkTotal:
        """Its clusters, area and cost."""
        chosen = self.choice.chosen
        clusters = int(self.tasks.max())
        cost = float(self.offer.costs @ chosen + self.offer.limits.move_cost * clusters)
        return WorkTotal(clusters=clusters, area_km2=round(float(self.ground.areas_km2 @ chosen), 9), cost=cost)


@dataclass(frozen=True)
class Plan:
    """Its arrays are over all the land's cells."""

    land: Land
    terms: Terms
    marks: Marks
    parts: dict[Work, WorkPlan]  # Only those that have clusters.
    ranks: np.ndarray  # Each cell's cluster, or 0. Clearance comes first, and then what is worth most for its cost.
    costs: np.ndarray  # Of the work that each cell needs. NaN if that work is not on offer there.

    def total(self, work: Work) -> WorkTotal:
        """All its clusters for this work."""
        return self.parts[work].total if work in self.parts else WorkTotal(clusters=0, area_km2=0, cost=0)

    @cached_property
    def chosen(self) -> np.ndarray:
        """The numbers of the planned cells, by rank."""
        cells = np.flatnonzero(self.ranks)
        return np.asarray(cells[np.argsort(self.ranks[cells], kind="stable")])

    @cached_property
    def is_high_risk(self) -> np.ndarray:
        """Marks the cells to survey that are as risky, for their cost, as those that riskiest-first would take."""
        land = self.land
        if not (part := self.parts.get(Work.SURVEY)):
            return np.zeros(len(land.risk), bool)
        problem = part.problem
        yields = problem.per_cost(problem.pairs.values)
        order = np.argsort(-yields)
        last = order[max(int(np.searchsorted(np.cumsum(problem.costs[order]), problem.budget, "right")) - 1, 0)]
        costs = np.maximum(self.terms.costs(land, Work.SURVEY), 1e-12 * problem.budget)
        return np.asarray(land.needing(Work.SURVEY) & (land.values / costs >= TIE * yields[last]) & (land.values > 0))

    def by_cluster(self, amounts: np.ndarray) -> np.ndarray:
        """The sum of each cluster's cells' amounts, by rank."""
        return np.bincount(self.ranks[self.chosen], amounts[self.chosen])[1:].round(9)

    def amount(self, value: float) -> str:
        """With the budget's unit."""
        number = f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
        return f"{number} {tr(self.terms.unit_name(self.land))}"


def _offers(land: Land, terms: Terms, marks: Marks) -> list[Offer]:
    """Clearance first. A share of 0 rules a work out, unless the land needs no other."""
    usual = np.isfinite(land.risk) & ~land.is_remnant & ~marks.excluded
    shares = {Work.CLEARANCE: 100 - terms.survey_share, Work.SURVEY: terms.survey_share}
    offers = []
    for work, share in shares.items():
        if len(cells := np.flatnonzero(land.needing(work) & (marks.required | (usual & (share > 0))))):
            costs = terms.costs(land, work)[cells]
            offers.append(Offer(work, cells, costs, marks.required[cells], terms.limits(land, work)))
    if not offers:
        raise InputError(
            tr(
                "No land is left to plan with {survey_share:g} % of the budget for survey. The rest is released, in "
                "progress or excluded.",
                survey_share=terms.survey_share,
            )
        )
    return offers


def _district_needs(land: Land, terms: Terms) -> np.ndarray:
    """The least that must be spent in each district."""
    if not terms.district_share:
        return np.zeros(0)
    if not land.district_names:
        raise InputError(
            tr("A share for each district needs districts: give a layer of them, or a field of the cells.")
        )
    return np.full(len(land.district_names), terms.budget * terms.district_share / 100)


def _by_district(land: Land, offer: Offer, amounts: np.ndarray) -> np.ndarray:
    return np.bincount(land.districts[offer.cells] + 1, amounts, len(land.district_names) + 1)[1:]


def _quotas(land: Land, offer: Offer, needs: np.ndarray) -> list[Quota]:
    least = np.minimum(needs, _by_district(land, offer, offer.costs)) if len(needs) else needs
    return [(land.districts[offer.cells] == district, float(least[district])) for district in np.flatnonzero(least > 0)]


def _solve(
    land: Land, terms: Terms, offer: Offer, budget: float, needs: np.ndarray, effort: Effort, progress: Progress
) -> WorkPlan | None:
    """None if the budget pays for no task."""
    limits = offer.limits
    if offer.costs.min() + limits.move_cost > budget * ROUNDING or budget <= 0:
        return None
    ground = Ground(land.grid.part(offer.cells), land.areas_km2[offer.cells])
    values = land.values[offer.cells]
    decay = terms.decay_per_km(land)
    on_lattice = None if effort.is_thorough else LatticePairs.if_suited(ground.grid, values, decay)
    pairs = on_lattice or Pairs(on_sphere(ground.grid.centres, ground.grid.crs), values, decay)
    problem = Problem(pairs, offer.costs, budget, offer.required, np.ones(len(values), bool))
    # Any plan moves at least once, so the bound holds for one move's less.
    less_a_move = replace(problem, budget=max(budget - limits.move_cost, offer.costs @ offer.required, 1e-300))
    solution, held = solve(less_a_move, progress, _quotas(land, offer, needs), effort)
    choice = solution.choice
    if limits.move_cost or limits.least_km2:
        try:
            choice = workable(ground, replace(held, budget=budget), choice, limits)
        except NoTaskFits:
            if held.required.any():
                raise
            return None
    if not choice.chosen.any():
        return None
    return WorkPlan(offer, ground, problem, solution, choice, tasks(ground, choice.chosen, limits))


def _clearance_budget(land: Land, terms: Terms, clearance: Offer, survey: Offer, needs: np.ndarray) -> float:
    """Its share, and what survey cannot use; but survey keeps what its required cells and districts cost."""
    budget = terms.budget
    reserved = survey.least_cost
    if len(needs):
        step = max(survey.costs.max(), 1e-300)
        whole_cells = np.ceil(needs / step / ROUNDING) * step + survey.limits.move_cost
        reserved += np.minimum(whole_cells, _by_district(land, survey, survey.costs)).sum()
    surplus = budget - survey.costs.sum() - survey.limits.move_cost * len(survey.cells)
    return max(min(max(budget * (1 - terms.survey_share / 100), surplus), budget - reserved), clearance.least_cost)


def _work_plans(land: Land, terms: Terms, offers: list[Offer], effort: Effort, progress: Progress) -> list[WorkPlan]:
    needs = _district_needs(land, terms)
    if len(needs):
        served = np.count_nonzero(sum(_by_district(land, offer, np.ones(len(offer.cells))) for offer in offers))
        if served * needs[0] > terms.budget * ROUNDING:
            raise InputError(
                tr(
                    "{served} districts cannot each have {district_share:g} % of the budget.",
                    served=served,
                    district_share=terms.district_share,
                )
            )
    if len(offers) == 1:
        return list(filter(None, [_solve(land, terms, offers[0], terms.budget, needs, effort, progress)]))
    clearance, survey = offers
    budget = _clearance_budget(land, terms, clearance, survey, needs)
    beyond_survey = needs - _by_district(land, survey, survey.costs) if len(needs) else needs
    first = _solve(land, terms, clearance, budget, beyond_survey, effort, progress.part(0, 0.2))
    left = terms.budget - (first.total.cost if first else 0)
    if first and len(needs):
        needs = needs - _by_district(land, clearance, clearance.costs * first.choice.chosen)
    second = _solve(land, terms, survey, left, needs, effort, progress.part(0.2, 1))
    if not second and survey.required.any():
        raise NoTaskFits(terms.budget, has_required=True)
    if not second:
        first = _solve(land, terms, clearance, terms.budget, beyond_survey, effort, progress)
    return list(filter(None, [first, second]))


def _refuse(terms: Terms, offers: list[Offer]) -> InputError:
    cheapest = min(offer.costs.min() + offer.limits.move_cost for offer in offers)
    if cheapest > terms.budget * ROUNDING:
        return InputError(
            tr(
                "The budget of {budget:g} pays for no cell: the cheapest costs {cheapest:,.6g}.",
                budget=terms.budget,
                cheapest=cheapest,
            )
        )
    return NoTaskFits(terms.budget, has_required=False)


def make_plan(land: Land, terms: Terms, marks: Marks, progress: Progress, prove: bool = True) -> Plan:
    """The plan is the same whether or not it is asked to `prove` a bound."""
    offers = _offers(land, terms, marks)
    if (required := sum(offer.least_cost for offer in offers)) > terms.budget * ROUNDING:
        raise InputError(
            tr(
                "The required areas cost {required:,.6g}, which is more than the budget of {budget:g}.",
                required=required,
                budget=terms.budget,
            )
        )
    effort = Effort(is_thorough=np.isfinite(land.risk).sum() <= THOROUGH_CELLS, proves=prove)
    if not (parts := _work_plans(land, terms, offers, effort, progress)):
        raise _refuse(terms, offers)
    ranks = np.zeros(len(land.risk), np.int32)
    for part in parts:
        cells = part.offer.cells
        costs = np.bincount(part.tasks, part.offer.costs)[1:] + part.offer.limits.move_cost
        yields = np.bincount(part.tasks, land.values[cells])[1:] / np.maximum(costs, 1e-300)
        ranks[cells] = np.append(0, np.argsort(np.argsort(-yields, kind="stable")) + 1 + ranks.max())[part.tasks]
    costs = np.full(len(ranks), np.nan)
    for offer in offers:
        costs[offer.cells] = offer.costs
    return Plan(land, terms, marks, {part.offer.work: part for part in parts}, ranks, costs)
