"""The jobs that regroup sightings as a person says: merging two contacts, splitting one, and sorting look-alikes."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..language import tr
from ..results import Result
from ..results.survey import ContactResult
from ..survey.decisions import joined_texts, step
from ..survey.editor import editing
from ..survey.lookalikes import lookalike_groups
from ..survey.measure import measured
from ..survey.opening import reading
from ..survey.places import distance_m, with_moves_noticed
from ..survey.records import Contact, merge_reach_m
from ..survey.store_contacts import marks_for
from ..work.progress import Progress
from .combining import combined_details, placed_by_people


def merge_contacts(*, survey: Path, contact: str, other: str, who: str, progress: Progress) -> ContactResult:
    """Make two contacts one. The one with the more cautious status keeps its id."""
    if contact == other:
        raise InputError(tr("A contact cannot be merged with itself."))
    with step(survey, who) as made:
        file = made.survey
        stored = sorted(map(file.contact, (contact, other)), key=_most_cautious_first)
        kept, absorbed = pair = with_moves_noticed(stored, file.epsg)
        if (apart_m := distance_m(kept, absorbed) or 0) > merge_reach_m(kept, absorbed):
            raise InputError(
                tr(
                    "{contact} and {other} are {apart_m:.1f} m apart, more than their errors allow. Merging them "
                    "would take one off the map.",
                    contact=contact,
                    other=other,
                    apart_m=apart_m,
                )
            )
        details, remarks = combined_details(pair, marks_for(file, []))
        note = joined_texts([kept.note, absorbed.note, *remarks])
        merged = replace(kept, details=details, note=note, kind=kept.kind or absorbed.kind)
        merged = measured(placed_by_people(merged, pair, file.epsg), kept.sightings + absorbed.sightings, file.epsg)
        file.replace_contacts(stored, [merged])
        made.record("merge", kept, merged, absorbed.contact_id)
        made.record("absorbed", absorbed, absorbed, kept.contact_id)
    return ContactResult(
        [
            tr(
                "Merged {contact_id} into {kept_contact_id}.",
                contact_id=absorbed.contact_id,
                kept_contact_id=kept.contact_id,
            )
        ],
        contact_id=kept.contact_id,
    )


def _most_cautious_first(contact: Contact) -> tuple[int, bool]:
    return contact.status.rank, contact.details.get("found") != "yes"


def split_contact(*, survey: Path, contact: str, sightings: list[int], who: str, progress: Progress) -> ContactResult:
    """Move some of a contact's sightings, named by their feature ids, to a new and unreviewed contact."""
    with step(survey, who) as made:
        file = made.survey
        stored = file.contact(contact)
        (parent,) = with_moves_noticed([stored], file.epsg)
        leaving = [seen for seen in parent.sightings if seen.fid in sightings]
        staying = [seen for seen in parent.sightings if seen.fid not in sightings]
        if len(leaving) < len(set(sightings)) or not leaving or not staying:
            listed = ", ".join(str(seen.fid) for seen in parent.sightings)
            raise InputError(
                tr("Choose some, but not all, of the sightings of {contact}: {listed}.", contact=contact, listed=listed)
            )
        contact_id = made.new_id(contact.partition("-")[0])
        sensor_values = {name: value for name, value in leaving[0].details.items() if name in parent.details}
        new = Contact([], None, 0, None, None, sensor_values, contact_id, leaving[0].kind, lookalike=parent.lookalike)
        new = measured(new, leaving, file.epsg)
        rest = measured(parent, staying, file.epsg)
        file.replace_contacts([stored], [rest, new])
        made.record("split", None, new, contact)
        made.record("split", parent, rest, contact_id)
    return ContactResult(
        [tr("Split {contact_id} from {contact}.", contact_id=contact_id, contact=contact)], contact_id=contact_id
    )


def group_contacts(*, survey: Path, progress: Progress) -> Result:
    """Sort the contacts of all flights into look-alike groups together."""
    with reading(survey) as file:
        contacts = file.contacts(crops=True)
    groups = lookalike_groups(contacts)
    with editing(survey) as editor:
        editor.set_groups({contact.contact_id: group for contact, group in zip(contacts, groups, strict=True)})
    return Result(
        [
            tr(
                "Sorted the contacts into {groups:# look-alike group|# look-alike groups}.",
                groups=len(set(groups) - {None}),
            )
        ]
    )
