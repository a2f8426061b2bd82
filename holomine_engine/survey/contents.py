"""All of a survey in memory, for the jobs that make one survey out of several."""

from dataclasses import dataclass, field, replace

import shapely

from ..geometry.geodesy import convert_shape
from .editor import SurveyEditor
from .file import SurveyFile
from .places import begin_survey, contact_in_zone, coverage_in_zone, with_moves_noticed
from .records import Contact, Coverage, Decision, Flight, Inspection
from .rows import polygon_blob
from .schema import Row
from .task import TaskGround, boundary_rows, coverage_of, update_ground

_WITH_DETAILS = ("contacts", "sightings", "coverage")


@dataclass(frozen=True)
class Contents:
    """Sightings hold their crops, and coverage its anchors."""

    epsg: int
    prefix: str
    flights: list[Flight]
    coverage: list[Coverage]
    contacts: list[Contact]
    decisions: list[Decision]
    boundaries: list[Row]
    columns: dict[str, dict[str, str]]  # For each layer, the SQL types of the sensors' and the users' columns.
    inspections: list[Inspection] = field(default_factory=list)

    def in_zone(self, epsg: int) -> "Contents":
        """The same, in another coordinate system."""
        return replace(
            self,
            epsg=epsg,
            coverage=[coverage_in_zone(each, self.epsg, epsg) for each in self.coverage],
            contacts=[contact_in_zone(each, self.epsg, epsg) for each in self.contacts],
            boundaries=[row | {"geometry": convert_shape(row["geometry"], self.epsg, epsg)} for row in self.boundaries],
            inspections=[
                replace(each, ground=convert_shape(each.ground, self.epsg, epsg)) for each in self.inspections
            ],
        )


def contents_of(survey: SurveyFile, bare: bool = False) -> Contents:
    """Read everything or, if `bare`, all but the sightings."""
    return Contents(
        survey.epsg,
        survey.prefix,
        survey.flights(removed=True),
        coverage_of(survey, anchors=True),
        with_moves_noticed(survey.contacts(crops=True, bare=bare), survey.epsg),
        survey.decisions(),
        boundary_rows(survey),
        {table: survey.detail_columns(table) for table in _WITH_DETAILS},
        survey.inspections(shapely.from_wkb),
    )


def write_contents(survey: SurveyEditor, contents: Contents, contact_style: str = "contacts") -> TaskGround:
    """Make these the survey's contents, in place of any that it has. A contact's `fid` is kept, if it has one."""
    begin_survey(survey, contents.epsg, contact_style)
    survey.clear()
    for table, columns in contents.columns.items():
        survey.add_columns(table, columns)
    for flight in contents.flights:
        survey.put_flight(replace(flight, fid=None))
    survey.add_coverage(contents.coverage)
    numbered_first = sorted(contents.contacts, key=lambda contact: contact.fid is None)
    survey.replace_contacts(
        [], [replace(each, sightings=[replace(seen, fid=None) for seen in each.sightings]) for each in numbered_first]
    )
    survey.add_decisions(contents.decisions)
    for inspection in contents.inspections:
        survey.put_inspection(replace(inspection, fid=None), polygon_blob(inspection.ground, survey.epsg))
    standard = [{"flight": row["flight"], "geometry": row["geometry"]} for row in contents.boundaries]
    return update_ground(survey, [], standard)
