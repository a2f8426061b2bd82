"""What the jobs of risk and planning return."""

from dataclasses import dataclass

from . import Result


@dataclass(frozen=True, kw_only=True)
class GridResult(Result):
    """From make-grid."""

    cells: int
    positive: int  # Cells with the label 1.
    negative: int  # Cells with the label 0.
    statuses: dict[str, int]  # Cells by land status.


@dataclass(frozen=True, kw_only=True)
class FeaturesResult(Result):
    """From add-features."""

    cells: int
    features: list[str]  # The columns that this run wrote.
    events: int  # All that the grid now holds, from this run and earlier ones.


@dataclass(frozen=True, kw_only=True)
class TimeTest:
    """How well a model that knew only the events up to a year ranked the accidents after it."""

    year: int
    accidents: int  # Distinct places, after that year.
    types: list[str]  # The event types that count as accidents. Empty if all events do.
    share: float  # Of those places, in the 5 % of land that the model ranked highest.
    distance_share: float  # The same for the distance rule.


@dataclass(frozen=True, kw_only=True)
class RiskModelResult(Result):
    """From train-risk."""

    model: str  # The key of the model that was saved.
    report: str
    features: list[str]
    trials: list[dict[str, dict[str, float]]]  # For each test: by model, then by metric, the mean over districts.
    learnt_from: str  # "surveys", "hazards" or "events".
    ranking: bool  # Its scores only order the land. They are not chances.
    time_test: TimeTest | None

    @property
    def figures(self) -> dict:
        """`--json-lines` calls the trials "figures"."""
        return {"figures" if name == "trials" else name: value for name, value in super().figures.items()}


@dataclass(frozen=True, kw_only=True)
class RiskMapResult(Result):
    """From predict-risk."""

    count: int  # Of cells.
    unlike: int  # Cells that are unlike the training data.
    cells: str  # The GeoPackage of the riskiest cells.
    ranking: bool  # The map only orders the land.


@dataclass(frozen=True, kw_only=True)
class WorkTotal:
    """All of a plan's clusters for survey, or all for clearance."""

    clusters: int
    area_km2: float
    cost: float  # In the budget's unit.


@dataclass(frozen=True, kw_only=True)
class PlanResult(Result):
    """From plan-clearance."""

    objective: float
    bound: float  # No plan that spends as much on each kind of work has a higher objective.
    gap: float  # The share of the bound that the plan may be missing.
    risk: float  # The sum over the planned cells: the expected mined cells, unless the map is only a ranking.
    cost: float
    unit: str  # Of the budget and all costs.
    clusters: int
    survey: WorkTotal
    clearance: WorkTotal
    travel_km: float
    districts: int | None  # How many have planned land.
    decay: float  # Per km.
    solving_s: float
    layers: list[str]
    report: str


@dataclass(frozen=True, kw_only=True)
class BriefResult(Result):
    """From write-brief."""

    clusters: int
    people: int | None  # Who live near any cluster. Each counts once.
    pdf: str


@dataclass(frozen=True, kw_only=True)
class PrioritiesResult(Result):
    """From prioritise-land: the files that it wrote, and the plan's size."""

    risk: str
    brief: str
    layers: list[str]  # Of the plan.
    clusters: int
    ranking: bool  # The risk map only orders the land.
