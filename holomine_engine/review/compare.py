"""The compare-surveys job."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..geometry.geodesy import WGS84
from ..language import noted, tr
from ..results.survey import ComparisonResult
from ..survey.contents import Contents, contents_of, write_contents
from ..survey.editor import SurveyEditor, change_survey
from ..survey.file import SurveyFile
from ..survey.naming import unused_name
from ..survey.opening import reading
from ..survey.places import contact_in_zone
from ..survey.records import Contact
from ..survey.store import check_destination
from ..work.progress import Progress
from .changes import CHANGE_FIELDS, Changes, changes_between

JOB = "compare-surveys"
_NOT_COMPARED = {
    "not_imaged": noted("NOT COMPARED: {contacts:# contact|# contacts} on ground that was not imaged again."),
    "unplaced": noted("NOT COMPARED: {contacts:# contact|# contacts} without a position."),
}


def compare_surveys(*, old: Path, new: Path, out: Path, progress: Progress) -> ComparisonResult:
    """Write a survey of the later one's contacts and the earlier ones that have no match, each with its change."""
    if old.samefile(new) or (out.exists() and (out.samefile(old) or out.samefile(new))):
        raise InputError(tr("The two surveys and the comparison must be three different files."))
    check_destination(out)
    with reading(new) as survey:
        later = contents_of(survey)
    if later.epsg == WGS84:
        raise InputError(tr("Nothing in {new} has a position, so it cannot be compared.", new=new.name))
    with reading(old) as survey:
        earlier = contents_of(survey, bare=True).in_zone(later.epsg)
        changes = changes_between(earlier, later, survey.classes_seen())
        changes = replace(changes, missing=_with_sightings(changes.missing, survey, later.epsg))
    tally = Counter(each.details["change"] for each in changes.later + changes.missing if each.status.is_live)
    summary = [
        tr(
            "Compared {new} with {old}: {added:,} new, {unchanged:,} unchanged and {not_seen:,} not seen again, "
            "leaving out rejected contacts.",
            new=new.name,
            old=old.name,
            added=tally["new"],
            unchanged=tally["unchanged"],
            not_seen=tally["not_seen"],
        ),
        changes.method,
        tr("A contact that was not seen again may still be there."),
    ]
    warnings = [tr(text, contacts=tally[change]) for change, text in _NOT_COMPARED.items() if tally[change]]

    def write(survey: SurveyEditor) -> None:
        _check_replaceable(survey)
        ground = write_contents(survey, _comparison(earlier, later, changes), "changes")
        parameters = json.dumps({"compared": survey.digest()})
        survey.log_run(JOB, later.prefix, summary + warnings, parameters=parameters, imaged_m2=ground.imaged_m2)

    change_survey(out, write)
    counts = {f"{change}_count": tally[change] for change in ("new", "unchanged", "not_seen", "not_imaged")}
    return ComparisonResult(summary, warnings, layers=["contacts", "coverage"], **counts)


def _with_sightings(contacts: list[Contact], survey: SurveyFile, epsg: int) -> list[Contact]:
    stored = survey.contacts_called((each.contact_id for each in contacts), crops=True)
    sightings = {each.contact_id: contact_in_zone(each, survey.epsg, epsg).sightings for each in stored}
    return [replace(each, sightings=sightings.get(each.contact_id, [])) for each in contacts]


def _check_replaceable(survey: SurveyFile) -> None:
    """Only an earlier comparison may be replaced, and only while nobody has changed it."""
    if survey.is_new:
        return
    name = survey.path.name
    if not (written := json.loads(survey.last_run["parameters"]).get("compared")):
        raise InputError(
            tr("{name} is not a comparison, and writing one would replace it. Choose another name.", name=name)
        )
    if written != survey.digest():
        raise InputError(tr("{name} holds decisions that would be lost. Choose another name.", name=name))


def _comparison(earlier: Contents, later: Contents, changes: Changes) -> Contents:
    """The earlier survey's flights are listed as removed: its sightings need them, but they imaged nothing now."""
    taken = [flight.name for flight in later.flights]
    names = {flight.name: unused_name(f"{flight.name} (earlier survey)", taken) for flight in earlier.flights}
    later_ids = {contact.contact_id for contact in changes.later}

    def carried_over(contact: Contact) -> Contact:
        return replace(
            contact,
            contact_id=contact.contact_id + ("-OLD" if contact.contact_id in later_ids else ""),
            sightings=[replace(seen, flight=names.get(seen.flight, "")) for seen in contact.sightings],
            lookalike=None,
            fid=None,
        )

    columns = {table: earlier.columns[table] | own for table, own in later.columns.items()}
    columns["contacts"] |= CHANGE_FIELDS
    return replace(
        later,
        flights=[*later.flights, *(replace(each, name=names[each.name], removed=True) for each in earlier.flights)],
        contacts=[*changes.later, *map(carried_over, changes.missing)],
        decisions=[],
        boundaries=[],
        columns=columns,
    )
