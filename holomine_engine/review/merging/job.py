"""The merge-surveys job."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...geometry.geodesy import WGS84
from ...language import tr
from ...results.survey import MergeResult
from ...survey.contents import Contents, contents_of, write_contents
from ...survey.editor import SurveyEditor, change_survey
from ...survey.finish import gap_warning, survey_result
from ...survey.opening import reading
from ...survey.places import check_within_reach, move_warning
from ...survey.store import check_destination
from ...work.progress import Progress
from .contacts import merged_contacts
from .flights import merged_flights

LISTED = 10


def merge_surveys(*, surveys: list[Path], out: Path, progress: Progress) -> MergeResult:
    """Join the surveys in `out`. If that is a survey already, it is one of those that are joined."""
    check_destination(out)
    others = [path for path in dict.fromkeys(surveys) if not (out.exists() and path.samefile(out))]
    if not others:
        raise InputError(tr("Name another survey to merge into {out}.", out=out.name))
    copies = []
    for index, path in enumerate(others):
        progress.update(0.4 * index / len(others), tr("Reading surveys: {file}", file=path.name))
        with reading(path) as survey:
            copies.append(_without_fids(contents_of(survey)))
    progress.update(0.4, tr("Merging"))

    def merge(survey: SurveyEditor) -> MergeResult:
        own = [] if survey.is_new else [contents_of(survey)]
        whole = merged([*own, *copies], out.name)
        ground = write_contents(survey, whole)
        disputed = [contact.contact_id for contact in whole.contacts if contact.disputed]
        flights = len(survey.flights())
        summary = [
            tr(
                "{out} holds {flights:# flight|# flights} and {contacts:# contact|# contacts}, with every decision.",
                out=out.name,
                flights=flights,
                contacts=len(whole.contacts),
            )
        ]
        warnings = gap_warning(ground)
        for copy in [*own, *copies]:
            moves = move_warning(copy.in_zone(whole.epsg).contacts, whole.contacts)
            warnings += [line for line in moves if line not in warnings]
        if disputed:
            warnings.append(
                tr(
                    "DISPUTED: people disagree on {contacts:# contact|# contacts} ({disputed}). The more cautious "
                    "status stands. The review panel lists them.",
                    contacts=len(disputed),
                    disputed=", ".join(disputed[:LISTED]),
                )
            )
        survey.log_run(
            "merge-surveys", whole.prefix, warnings + summary, imaged_m2=ground.imaged_m2, task_m2=ground.task_m2
        )
        result = survey_result(survey, ground, summary, warnings)
        return MergeResult(**vars(result), disputed_count=len(disputed))

    return change_survey(out, merge)


def _without_fids(contents: Contents) -> Contents:
    return replace(contents, contacts=[replace(contact, fid=None) for contact in contents.contacts])


def merged(copies: list[Contents], name: str) -> Contents:
    """One survey, called `name` in messages. The result does not depend on the order of the copies."""
    zones = [copy.epsg for copy in copies if any(contact.fid for contact in copy.contacts)]
    copies = sorted(copies, key=_order_of)
    epsg = next((zone for zone in (*zones, *(copy.epsg for copy in copies)) if zone != WGS84), WGS84)
    for copy in copies:
        check_within_reach(copy.epsg, epsg, name)
    whole, copies = merged_flights([copy.in_zone(epsg) for copy in copies])
    contacts, decisions = merged_contacts(copies, whole)
    return replace(whole, contacts=contacts, decisions=decisions)


def _order_of(copy: Contents) -> tuple:
    """An order that comes from the copies' content, oldest flight first."""
    flights = sorted((flight.added, flight.prefix, flight.searched) for flight in copy.flights)
    contacts = sorted((each.contact_id, each.lon or 0, each.lat or 0, repr(each.details)) for each in copy.contacts)
    return flights, sorted(decision.uid for decision in copy.decisions), contacts
