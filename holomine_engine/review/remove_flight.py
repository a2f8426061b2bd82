"""The remove-flight job."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import shapely

from ..errors import InputError
from ..language import noted, tr
from ..results.survey import SurveyResult
from ..survey.carry import with_sightings
from ..survey.editor import SurveyEditor, editing
from ..survey.file import SurveyFile
from ..survey.finish import gap_warning, survey_result
from ..survey.naming import unused_name
from ..survey.opening import reading
from ..survey.places import with_moves_noticed
from ..survey.records import Contact, Flight
from ..survey.schema import Row
from ..survey.store import log_run
from ..survey.store_contacts import marks_for
from ..survey.task import boundary_rows, coverage_of, ground_of, own_values, update_ground
from ..work.progress import Progress

_TOOK = noted(
    "Took out the flight {flight}, from {folder}: the coverage of {images:# image|# images}, and "
    "{contacts:# unreviewed contact|# unreviewed contacts} that only it saw."
)
_WOULD_TAKE = noted(
    "This would take out the flight {flight}, from {folder}: the coverage of {images:# image|# images}, and "
    "{contacts:# unreviewed contact|# unreviewed contacts} that only it saw."
)


@dataclass(frozen=True)
class _Removal:
    """What taking a flight out does."""

    flight: Flight
    images: set[str]
    stored: list[Contact]  # Every contact that the flight saw.
    decided: list[Contact]  # They stay whole, as people decided on them or wrote on them.
    seen_elsewhere: list[Contact]  # They stay, without this flight's sightings.
    boundaries: list[Row]  # Those that stay part of the task.
    withdrawn: int  # The boundaries that go with it.

    def summary(self, opening: str) -> list[str]:
        staying = len(self.decided) + len(self.seen_elsewhere)
        lines = [
            tr(
                opening,
                flight=self.flight.name,
                folder=self.flight.folder,
                images=len(self.images),
                contacts=len(self.stored) - staying,
            ),
            tr(
                "Staying: {contacts:# contact|# contacts} that people decided on or wrote on, and {seen_elsewhere:,} "
                "more that other flights saw too. No image file is deleted.",
                contacts=len(self.decided),
                seen_elsewhere=len(self.seen_elsewhere),
            ),
        ]
        if self.withdrawn:
            lines.append(tr("Its boundary goes with it, as no other flight lies within that."))
        if any(row["flight"] == self.flight.name for row in self.boundaries):
            lines.append(
                tr(
                    "Its boundary stays part of the task, as it has another flight or your own notes. To withdraw it, "
                    "delete it in the layer survey_boundary."
                )
            )
        return lines


def remove_flight(*, survey: Path, flight: str, dry_run: bool, progress: Progress) -> SurveyResult:
    """Take a flight out of a survey, but for the contacts that people decided on."""
    if dry_run:
        with reading(survey) as file:
            removal = _removal(file, flight)
            summary = [*removal.summary(_WOULD_TAKE), tr("Nothing was changed.")]
            return survey_result(file, ground_of(file), summary, [], removal.flight.name)
    with editing(survey) as editor:
        removal = _removal(editor, flight)
        _take_out(editor, removal)
        ground = update_ground(editor, [], removal.boundaries)
        summary = removal.summary(_TOOK)
        log_run(editor, "remove-flight", ground, summary, {"flight": removal.flight.name})
        return survey_result(editor, ground, summary, gap_warning(ground), removal.flight.name)


def _removal(survey: SurveyFile, name: str) -> _Removal:
    flight = survey.flight(name)
    if flight.removed:
        raise InputError(tr("The flight {flight} has been taken out already.", flight=flight.name))
    stored = survey.contacts_of(flight.name)
    marks = marks_for(survey, stored)
    images = {image.source for image in survey.coverage(flight.name)}
    boundaries = boundary_rows(survey)
    needed = [row for row in boundaries if _is_needed(survey, row, flight)]
    removal = _Removal(flight, images, stored, [], [], needed, len(boundaries) - len(needed))
    for contact in with_moves_noticed(stored, survey.epsg):
        if marks.are_on(contact):
            removal.decided.append(contact)
        elif rest := [seen for seen in contact.sightings if seen.flight != flight.name]:
            removal.seen_elsewhere.append(with_sightings(contact, rest, survey.epsg))
    return removal


def _is_needed(survey: SurveyFile, boundary: Row, leaving: Flight) -> bool:
    """A task's boundary is often given with its first flight alone. The other flights need it to show their gaps."""
    staying = [flight for flight in survey.flights() if flight.name != leaving.name]
    if not boundary["flight"] or boundary["flight"] in {flight.name for flight in staying}:
        return True
    given = leaving.settings.get("boundary")
    if given and any(flight.settings.get("boundary") == given for flight in staying):
        return True
    shape = shapely.make_valid(boundary["geometry"])
    gaps = [row for row in survey.shapes("gaps", shapely.from_wkb) if _overlap(shape, row["geometry"])]
    if own_values(boundary, "survey_boundary") or any(own_values(row, "gaps") for row in gaps):
        return True
    return any(_overlap(shape, image.footprint) for each in staying for image in coverage_of(survey, each.name))


def _overlap(one: Any, other: Any) -> bool:
    return bool(shapely.relate_pattern(one, other, "T********"))


def _take_out(survey: SurveyEditor, removal: _Removal) -> None:
    """The flight's row stays under another name, as the sightings that are kept refer to it."""
    flight = removal.flight
    survey.replace_contacts(removal.stored, [*removal.decided, *removal.seen_elsewhere])
    survey.drop_orphans(flight.name)
    survey.drop_sources(flight.name, removal.images)
    name = unused_name(f"{flight.name} (removed)", [each.name for each in survey.flights(removed=True)])
    survey.rename_flight(flight.name, name)
    survey.put_flight(replace(flight, name=name, removed=True, imaged_m2=None))
