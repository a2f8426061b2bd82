"""What goes into a pack or a draft. Every position is a longitude and a latitude in WGS 84."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from .outline import Outline
from .tables import REAL, TEXT

ASSUMED_ERROR_M = 10.0  # For a point that does not say: a hand-held GPS unit under trees.


class Reason(StrEnum):
    """Why an area is in a pack."""

    OBJECTS_SEEN = "objects_seen"
    RECORDED_HAZARD = "recorded_hazard"
    PREDICTED_RISK = "predicted_risk"
    RELEASED = "released"
    MARKED = "marked"  # Someone drew it, and did not say why.


class Doubt(StrEnum):
    """A way in which a survey may have seen less than its map suggests. Each comes with a number."""

    GAPS_M2 = "gaps_m2"
    GREEN_M2 = "green_m2"
    POOR_IMAGES = "poor_images"
    UNPLACED_IMAGES = "unplaced_images"
    DOUBTED_IMAGES = "doubted_images"
    REMARKED_IMAGES = "remarked_images"
    EDGE_ERROR_M = "edge_error_m"


@dataclass(frozen=True, kw_only=True)
class Hazard:
    """A live contact, or a point from a user's list of hazards."""

    name: str
    lon: float
    lat: float
    error_m: float  # The 95 % radius.
    is_confirmed: bool
    status: str | None = None
    kind: str | None = None  # Its class.
    score: float | None = None
    note: str | None = None
    own_stand_off_m: float = 0  # If its layer states one. It can only widen the pack's.
    jpeg: bytes | None = None
    own: dict[str, Any] = field(default_factory=dict)  # Its layer's other columns.
    is_disputed: bool = False


@dataclass(frozen=True, kw_only=True)
class ControlPoint:
    """A place that the user knows to be usable."""

    name: str
    lon: float
    lat: float


@dataclass(frozen=True, kw_only=True)
class Area:
    """A polygon that teams are to work in or to mark."""

    name: str
    outline: Outline
    shape: Any  # The MultiPolygon through the outline's points.
    reason: Reason
    is_drafted: bool = False  # Round contacts, so that its shape gives their positions away.
    drafted_for_m: float | None = None  # The stand-off that a draft allows for.
    own: dict[str, Any] = field(default_factory=dict)

    @property
    def devices(self) -> list[str]:
        """The classes of the confirmed contacts that it was drafted round. It is [""] if it lists none."""
        return str(self.own.get("devices") or "").split(", ")


@dataclass(frozen=True, kw_only=True)
class Ground:
    """Land that is shown on maps, but has no boundary points."""

    shape: Any
    own: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Unplaced:
    """A row or a part of a shape that cannot be put on a map."""

    layer: str
    name: str
    reason: str
    details: str


@dataclass(frozen=True, kw_only=True)
class DealtWith:
    """A contact that a team destroyed, removed or found to be no ordnance. It is on record, but is no hazard."""

    name: str
    outcome: str
    kind: str | None = None
    date: str | None = None
    team: str | None = None
    place: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Search:
    """One class that one flight was searched for."""

    kind: str
    recall: float | None  # On real pictures, and only if the flight was searched as that test was.
    on_renders: bool  # The detector was tested for it on computer-made pictures alone.
    everywhere: bool  # All of its good images were fine enough for this class.


@dataclass(frozen=True, kw_only=True)
class SurveyFacts:
    """What a survey looked for, and how well."""

    path: Path
    state: str  # See `state_of_survey`.
    prefix: str  # Of its ids.
    searches: list[list[Search]]  # For each flight.
    imaged: Any
    green: Any  # The part of the imaged ground that may be under tall grass or a crop.
    not_green: Any  # The rest of it.
    not_imaged: Any
    rejected: int
    contact_ids: frozenset[str]  # Of all its contacts, live or not.
    origins: frozenset[Any]  # Two surveys that share one of these hold the same contact.
    doubts: dict[Doubt, float]
    doubts_in_words: list[str]

    @property
    def name(self) -> str:
        """What the pack calls it."""
        return self.path.stem


@dataclass
class Inputs:
    """All that the user's layers hold."""

    hazards: list[Hazard] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    routes: list[Ground] = field(default_factory=list)
    recorded_hazards: list[Ground] = field(default_factory=list)  # A plan's, which go on the community map alone.
    controls: list[ControlPoint] = field(default_factory=list)
    surveys: list[SurveyFacts] = field(default_factory=list)
    dealt_with: list[DealtWith] = field(default_factory=list)
    unplaced: list[Unplaced] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # Of the columns under `own`.
    left_out: list[str] = field(default_factory=list)  # A sentence on each layer or row that was not needed.
    warnings: list[str] = field(default_factory=list)

    def list_apart(self, layer: str, name: str, reason: str, values: dict[str, Any]) -> None:
        """Keep what cannot be mapped, with all that is known of it."""
        details = "; ".join(f"{key}: {value}" for key, value in values.items() if value is not None)
        self.unplaced.append(Unplaced(layer=layer, name=name, reason=reason, details=details))

    def classes(self) -> list[str]:
        """Every class that a contact has or had, that a draft lists or that a flight was searched for."""
        sought = [search for facts in self.surveys for searches in facts.searches for search in searches]
        listed = {kind for area in self.areas for kind in area.devices} | {search.kind for search in sought}
        listed |= {each.kind or "" for each in self.hazards} | {each.kind or "" for each in self.dealt_with}
        return sorted(filter(None, listed))

    def note_types(self, types: dict[str, str]) -> None:
        """A column that is of two kinds in two layers becomes the more general kind."""
        for name, kind in types.items():
            earlier = self.types.setdefault(name, kind)
            if kind != earlier:
                self.types[name] = TEXT if TEXT in (kind, earlier) else REAL


def places_of(points: Sequence[Hazard | ControlPoint]) -> np.ndarray:
    """As (points, 2), longitude first."""
    return np.array([(point.lon, point.lat) for point in points]).reshape(-1, 2)


def shapes_of(areas: Sequence[Area | Ground]) -> np.ndarray:
    """As an array that Shapely's functions take."""
    return np.array([area.shape for area in areas], object)
