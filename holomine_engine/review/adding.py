"""The add-contact job: an object that the detector missed, in every image that shows it, and only once."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..language import tr
from ..results.survey import ContactResult
from ..survey.anchors import on_ground
from ..survey.carry import Boxes, image_of, same_box, with_sightings
from ..survey.decisions import Step, step
from ..survey.file import SurveyFile
from ..survey.measure import measured
from ..survey.opening import reading
from ..survey.places import distance_m, with_moves_noticed
from ..survey.records import Contact, ContactStatus, Coverage, Estimate, Flight, Sighting
from ..survey.sources import anchors_of, open_source
from ..survey.store_contacts import marks_for
from ..work.progress import Progress
from ..work.threads import in_parallel
from .views import MAX_VIEWS, Spot, boxed, spots_of, view_at

DEFAULT_BOX_PX = 32
SAME_OBJECT_M = 0.15  # A contact this near, which has no box in the image, is the object that was clicked.


def add_contact(
    *,
    survey: Path,
    source: str,
    flight: str | None,
    x: float,
    y: float,
    width: float | None,
    height: float | None,
    class_name: str,
    who: str,
    folder: Path | None,
    progress: Progress,
) -> ContactResult:
    """Add a confirmed contact at a pixel or, if the survey has that object already, confirm it."""
    centre = np.array([x, y], float)
    with reading(survey) as file:
        image = file.image(source, flight)
        flown = file.flight(image.flight)
        anchors = anchors_of(file, image)
        (position,), (pixel_m,) = on_ground(anchors, centre[None])
        usual_px = _usual_length_px(file, class_name, 100 * pixel_m if pixel_m > 0 else image.gsd_cm)
        spots = spots_of(file, flown.name, tuple(position)) if np.isfinite(position).all() else []
        error_m = _error_m(file, image)
    picture = open_source(flown, image, folder)
    if (centre > picture.size).any():
        raise InputError(
            tr(
                "The pixel {x:g}, {y:g} is outside {source}, which is {width} x {height}.",
                x=x,
                y=y,
                source=source,
                width=picture.size[0],
                height=picture.size[1],
            )
        )
    clicked = boxed(picture, image, anchors, centre, np.array([width or usual_px, height or usual_px]), class_name)
    sightings = [clicked, *_in_other_images(clicked, spots, flown, folder, progress)]
    estimate = Estimate(clicked.position, clicked.position and error_m, None, len(sightings), max(len(spots), 1))
    sightings = [replace(seen, estimate=estimate) for seen in sightings]

    with step(survey, who) as made:
        known = _known_contact(made.survey, sightings)
        contact = _confirmed(made, known, sightings) if known else _added(made, flown, sightings)
    facts = {"contact": contact.contact_id, "status": tr(contact.status.value), "images": contact.views}
    if known:
        summary = tr("That is {contact}, {status} and marked in {images:# image|# images}.", **facts)
    else:
        summary = tr("Added {contact}, {status} and marked in {images:# image|# images}.", **facts)
    unplaced = tr("The ground at that pixel of {source} is not known, so the contact is not on the map.", source=source)
    return ContactResult([summary], [unplaced] if contact.position is None else [], contact_id=contact.contact_id)


def _usual_length_px(survey: SurveyFile, kind: str, gsd_cm: float | None) -> float:
    """How long the survey's other boxes, of this class if it has any, would be at this scale."""
    others = survey.sample_of_sightings(1000, kind) or survey.sample_of_sightings(1000)
    lengths = [max(seen.w_px, seen.h_px) * (seen.gsd_cm / gsd_cm if seen.gsd_cm and gsd_cm else 1) for seen in others]
    return float(np.median(lengths)) if any(lengths) else DEFAULT_BOX_PX


def _error_m(survey: SurveyFile, image: Coverage) -> float | None:
    """The image's own position error or, where it records none, the largest of any contact's."""
    errors_m = [part.error_m for part in survey.coverage(image.flight) if part.source == image.source]
    return max(filter(None, errors_m), default=None) or survey.largest_error_m()


def _in_other_images(
    clicked: Sighting, spots: list[Spot], flight: Flight, folder: Path | None, progress: Progress
) -> list[Sighting]:
    """A box in each other image in which the object can be picked out."""
    own = next((spot for spot in spots if spot.image.source == clicked.source), None)

    def look(spot: Spot) -> Sighting | None:
        with suppress(InputError):  # An image that is missing does not stop the object from being added.
            view = view_at(spot, clicked, own, flight, folder)
            return view.sighting if view.is_matched else None
        return None

    others = [spot for spot in spots if spot is not own][:MAX_VIEWS] if own else []
    return list(filter(None, in_parallel(look, others, progress, tr("Looking in the other images"))))


def _known_contact(survey: SurveyFile, sightings: list[Sighting]) -> Contact | None:
    """The contact that has one of these boxes already, or lies at this very spot."""
    clicked = sightings[0]
    in_images = [contact for seen in sightings for contact in survey.contacts_of(seen.flight, seen.source)]
    boxes = Boxes(in_images)
    candidates = [
        contact
        for seen in sightings
        for contact, _ in boxes.holding(seen)
        if any(same_box(seen, other, strictly=True) for other in contact.sightings)
    ]
    if clicked.position:
        east, north = clicked.position
        near = survey.contacts_within(east - 1, north - 1, east + 1, north + 1)
        candidates += [
            contact
            for contact in near
            for seen in contact.sightings
            if seen.flight == clicked.flight and seen.position and (distance_m(seen, clicked) or 0) <= SAME_OBJECT_M
        ]
    for contact in candidates:
        # Two boxes in one image are two objects, however close.
        here = [seen for seen in contact.sightings if image_of(seen) == image_of(clicked)]
        if not here or any(same_box(clicked, seen, strictly=True) for seen in here):
            return contact
    return None


def _added(made: Step, flight: Flight, sightings: list[Sighting]) -> Contact:
    contact = Contact([], None, 0, contact_id=made.new_id(flight.prefix), kind=sightings[0].kind)
    contact = made.with_status(measured(contact, sightings, made.survey.epsg), ContactStatus.CONFIRMED)
    return made.change("add", None, contact)


def _confirmed(made: Step, known: Contact, sightings: list[Sighting]) -> Contact:
    """The known contact, with a box in each image in which it had none."""
    epsg = made.survey.epsg
    boxed_in = {image_of(seen) for seen in known.sightings}
    more = [seen for seen in sightings if image_of(seen) not in boxed_in]
    contact = with_sightings(with_moves_noticed([known], epsg)[0], known.sightings + more, epsg)
    if not marks_for(made.survey, [known]).named_by_person(known):
        contact = replace(contact, kind=sightings[0].kind)
    if not (known.status.is_from_field or known.status.is_ordnance):
        contact = made.with_status(contact, ContactStatus.CONFIRMED)
    return made.change("add", known, contact)
