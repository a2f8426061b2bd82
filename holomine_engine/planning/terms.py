"""What a planner decides: the budget, its unit and its division, and what a task may be like."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..grids.status import Work
from ..language import noted, tr
from .clusters import Limits
from .land import Land
from .problem import ROUNDING

AREA_UNIT = "km2"
DECAY_A_CELL = 2  # At 1, the pull of neighbours outweighs risk, and any budget goes to one place.
TASK_KM2 = {Work.SURVEY: 4.0, Work.CLEARANCE: 1.0}  # The largest cluster, unless the user says otherwise.


@dataclass(frozen=True)
class Terms:
    """As plan-clearance's parameters of the same names."""

    budget: float
    unit: str = AREA_UNIT
    currency: str | None = None
    survey_cost: float | None = None  # For a km2.
    clearance_cost: float | None = None
    survey_share: float = 50  # In per cent.
    decay: float | None = None  # Per km.
    move_cost: float | None = None
    min_task: float | None = None  # In km2.
    max_task: float | None = None
    district_share: float | None = None  # In per cent.

    def __post_init__(self) -> None:
        if self.budget <= 0:
            raise InputError(tr("The budget must be more than 0, not {budget:g}.", budget=self.budget))
        if self.unit == AREA_UNIT and (self.survey_cost or self.clearance_cost):
            raise InputError(tr("A cost for each km2 needs a budget in team-days or money. Choose that unit."))

    def unit_name(self, land: Land) -> str:
        """As it stands after an amount."""
        if self.unit == AREA_UNIT:
            return AREA_UNIT if land.costs is None else noted("cost units")
        return self.currency or noted("units of money") if self.unit == "money" else self.unit

    def decay_per_km(self, land: Land) -> float:
        """The user's, or the default for cells of this size."""
        return DECAY_A_CELL / land.grid.cell_km if self.decay is None else self.decay

    def costs(self, land: Land, work: Work) -> np.ndarray:
        """What this work would cost in each cell. A cost for each km2 comes before costs by cell."""
        if rate := self.survey_cost if work is Work.SURVEY else self.clearance_cost:
            return rate * land.areas_km2
        if land.costs is not None:
            return land.costs
        if self.unit != AREA_UNIT:
            raise InputError(
                tr("For a budget in {unit}, give the cost of a km2 of survey.", unit=tr(self.unit))
                if work is Work.SURVEY
                else tr("For a budget in {unit}, give the cost of a km2 of clearance.", unit=tr(self.unit))
            )
        return land.areas_km2

    def limits(self, land: Land, work: Work) -> Limits:
        """For this work's tasks. A largest task of 0 means no limit."""
        least_km2 = self.min_task or 0
        smallest_limit = max(land.areas_km2.max(), 2 * least_km2)
        most_km2 = max(TASK_KM2[work], smallest_limit) if self.max_task is None else self.max_task or math.inf
        if most_km2 * ROUNDING < smallest_limit:
            raise InputError(
                tr(
                    "The largest task must be at least one cell ({areas_km2:.4g} km2) and twice the smallest, so that "
                    "any cluster can be cut into tasks.",
                    areas_km2=land.areas_km2.max(),
                )
            )
        return Limits(self.move_cost or 0, least_km2, most_km2)
