"""What a survey report holds. Each record is a row of one sheet, and its fields are that sheet's columns.

Positions are degrees in WGS 84, dates are written 2026-05-04, and a missing value is None.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import Result


@dataclass(frozen=True, kw_only=True)
class TaskRow:
    """The task as a whole."""

    survey_id: str
    title: str
    date: str  # Of the report.
    approver: str | None  # None in a draft.
    first_day: str | None  # Of flying.
    last_day: str | None
    lon: float | None  # Of its middle.
    lat: float | None
    mgrs: str | None
    task_m2: float | None  # None without a boundary.
    imaged_m2: float  # Within the boundary, if there is one. So are the next four.
    green_m2: float  # At most this much of the imaged ground may be under tall grass or a crop.
    gaps_m2: float | None
    by_eye_m2: float
    no_eye_m2: float | None
    eye_gsd_cm: float | None  # The coarsest pixel in what was inspected.
    contacts: int
    live: int  # Confirmed, unsure or unreviewed.
    unreviewed: int
    disputed: int
    unplaced: int  # Live contacts without a position.
    outside: int  # Live contacts with a position, and in none of the areas.
    version: str  # Of HoloMine.


@dataclass(frozen=True, kw_only=True)
class FlightRow:
    """One flight, set of sonar lines or folder of scans."""

    flight: str
    job: str
    first_day: str | None  # By the camera's clock.
    last_day: str | None
    searched: str
    images: int
    not_imaged: int  # Images that were not good enough.
    imaged_m2: float
    gsd_cm: float | None  # The median of its images.
    error_m: float | None  # The largest position error of the ground that it imaged.
    model: str | None


@dataclass(frozen=True, kw_only=True)
class SoughtRow:
    """A class that a flight was searched for."""

    flight: str
    kind: str
    recall: float | None  # On real pictures that the detector had not seen.


@dataclass(frozen=True, kw_only=True)
class ContactRow:
    """One contact, of any status."""

    contact_id: str
    kind: str | None
    status: str
    area_id: str | None
    lon: float | None
    lat: float | None
    mgrs: str | None
    error_m: float | None
    score: float | None  # None if a person found it.
    views: int
    disputed: bool
    decided_by: str | None
    decided_on: str | None
    note: str | None


@dataclass(frozen=True, kw_only=True)
class AreaRow:
    """A proposed hazardous area, and the evidence that lies in it."""

    area_id: str
    proposed: str  # "confirmed" on direct evidence, and otherwise "suspected".
    basis: str  # "analyst" if the areas' layer says which it is, and otherwise "evidence".
    area_m2: float
    lon: float
    lat: float
    mgrs: str
    ordnance: int  # Contacts that people confirmed, destroyed or removed.
    unresolved: int  # Contacts that are unsure or unreviewed.
    devices: str  # The classes of the ordnance.
    imaged_m2: float


@dataclass(frozen=True, kw_only=True)
class CornerRow:
    """A corner of an area. Ring 1 of a part is its outside, and further rings are holes."""

    area_id: str
    part: int
    ring: int
    corner: int
    lon: float
    lat: float
    mgrs: str


@dataclass(frozen=True, kw_only=True)
class PersonRow:
    """Someone who decided on contacts or searched by eye."""

    who: str
    contacts: int
    by_eye_m2: float
    first_day: str
    last_day: str


@dataclass(frozen=True, kw_only=True)
class ReportGround:
    """The shapes on the report's maps, as WKT in the system `epsg`. `areas` are in the order of their rows."""

    epsg: int
    task: str
    imaged: str
    green: str
    gaps: str
    inspected: str
    areas: list[str]


@dataclass(frozen=True, kw_only=True)
class SurveyReportResult(Result):
    """The rows of the report's sheets, and the ground for its maps. Contacts come with the most dangerous first."""

    task: TaskRow
    flights: list[FlightRow]
    sought: list[SoughtRow]
    contacts: list[ContactRow]
    areas: list[AreaRow]
    corners: list[CornerRow]
    people: list[PersonRow]
    ground: ReportGround

    @classmethod
    def from_figures(cls, figures: Mapping[str, Any]) -> "SurveyReportResult":
        """The result whose `figures` these are, without its summary."""
        rows = {name: [row_type(**row) for row in figures[name]] for name, row_type in LISTS.items()}
        return cls([], task=TaskRow(**figures["task"]), ground=ReportGround(**figures["ground"]), **rows)


# The result's lists, and the type of each one's rows.
LISTS: dict[str, Any] = {
    "flights": FlightRow,
    "sought": SoughtRow,
    "contacts": ContactRow,
    "areas": AreaRow,
    "corners": CornerRow,
    "people": PersonRow,
}
