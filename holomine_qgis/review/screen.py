"""What the review panel shows, in each of its modes."""

from enum import Enum

import numpy as np
from qgis.PyQt.QtCore import QObject

from ...holomine_engine.errors import InputError
from ...holomine_engine.language import tr
from ...holomine_engine.survey.anchors import to_pixels
from ...holomine_engine.survey.file import SurveyFile
from ...holomine_engine.survey.handle import Survey
from ...holomine_engine.survey.overview import overview_of
from ...holomine_engine.survey.records import Contact, ContactStatus, Sighting
from ..project_layers import GLANCE_WAIT_S
from .form import Form
from .map_link import MapLink
from .other_views import OtherViews
from .picture import Box, Ring
from .session import Session, neighbours
from .tiles import Tile
from .waterfall import sonar_sightings
from .words import status_name

SAME_FLIGHT_M = 0.3  # How far two images of one flight usually disagree on a position.
OPINIONS_SHOWN = 4


class Mode(Enum):
    """The values are the names of the buttons and keys that lead to them."""

    VIEWS = "views"
    IMAGE = "image"
    GROUP = "group"
    MERGE = "merge"
    OVERVIEW = "overview"
    WATERFALL = "waterfall"


class Screen(QObject):
    """`on_sheet` are the contacts whose tiles are shown, for a group or a merge."""

    def __init__(self, form: Form, map_link: MapLink) -> None:
        super().__init__(form)
        self.form = form
        self.map = map_link
        self.mode = Mode.VIEWS
        self.on_sheet: list[Contact] = []
        self.left_out: set[str] = set()  # The contacts that were spared a decision on their group.
        self._inspected_m2 = 0.0  # As the overview shows it.
        self._other_views = OtherViews(self)
        self._other_views.fetched.connect(form.tiles.add_tiles)
        self._other_views.failed.connect(
            lambda cause: form.say(tr("The other views are missing. {cause}", cause=cause))
        )

    def shut(self) -> None:
        """Stop all work in the background."""
        self._other_views.stop()
        self.form.browser.stop()
        self.form.waterfall.stop()
        self.map.shut()

    def show(self, session: Session | None, message: str = "") -> None:
        """Draw everything afresh."""
        form = self.form
        contact = session.contact if session else None
        if not session or (not contact and self.mode in (Mode.GROUP, Mode.MERGE)):
            self.mode = Mode.VIEWS
        if session and contact and self.mode is Mode.WATERFALL and sonar_sightings(contact):
            form.waterfall.fetch(session.path, contact, form.browser.folder)
        else:
            form.waterfall.stop()
            self.mode = Mode.VIEWS if self.mode is Mode.WATERFALL else self.mode
        self._other_views.stop()
        form.show_page(self.mode.value)
        form.show_contact(contact)
        form.say(message)
        form.show_outlook(session.learning.outlook if session else None)
        if not session:
            form.progress.reset()
            form.tiles.show_tiles([], empty_text=tr("Open a survey, or add one to the project."))
            return
        with session.survey.reading() as file:
            self.show_totals(file)
            if not contact:
                empty = tr("No more contacts in this list. Space shows the images, to look for missed objects.")
                form.tiles.show_tiles([], empty_text=empty)
            elif self.mode is Mode.GROUP:
                form.say(f"{message} {self._show_group(file, contact)}".strip())
            elif self.mode is Mode.MERGE:
                form.say(f"{message} {self._show_neighbours(file, contact)}".strip())
            elif self.mode is Mode.VIEWS:
                self._show_views(file, contact)
        self.show_boxes(session)
        self.map.follow(contact, session.epsg)

    def show_totals(self, file: SurveyFile) -> None:
        """What anyone's decision on any contact changes."""
        self.form.show_progress(file.tally())
        if self.mode is Mode.OVERVIEW:
            self._inspected_m2 = file.inspected_m2()
            self.form.overview.show_overview(overview_of(file))

    def follow_inspections(self, session: Session) -> None:
        """Keep an open overview true while someone searches by eye."""
        if self.mode is Mode.OVERVIEW:
            with Survey(session.path, GLANCE_WAIT_S).reading() as file:
                if file.inspected_m2() != self._inspected_m2:
                    self.show_totals(file)

    def show_boxes(self, session: Session | None) -> None:
        """Mark the contacts on the whole image."""
        browser = self.form.browser
        if not (session and browser.source and self.mode is Mode.IMAGE):
            return
        with session.survey.reading() as file:
            boxes, rings = marks_in(file, browser.flight, browser.source)
        browser.view.show_boxes(boxes, session.contact.contact_id if session.contact else None, rings)

    def targets(self, session: Session) -> list[Contact]:
        """The contacts that a decision is for, as they were shown. All of them are on the screen."""
        if not (contact := session.contact):
            return []
        if self.mode is Mode.GROUP:
            return [each for index, each in enumerate(self.on_sheet) if index not in self.form.tiles.marked]
        in_image = self.mode is Mode.IMAGE and self.form.browser.view.shows(contact.contact_id)
        in_waterfall = self.mode is Mode.WATERFALL and self.form.waterfall.view.shown
        if not (in_image or in_waterfall or self.mode is Mode.VIEWS):
            raise InputError(
                tr("{contact_id} is not on the screen. Press Esc to go back to it.", contact_id=contact.contact_id)
            )
        return [contact]

    def chosen_views(self, session: Session) -> list[Sighting]:
        """The contact's sightings that the reviewer has clicked."""
        sightings = session.contact.sightings if session.contact and self.mode is Mode.VIEWS else []
        return [seen for index, seen in enumerate(sightings) if index in self.form.tiles.marked]

    def _show_views(self, file: SurveyFile, contact: Contact) -> None:
        several_flights = len({seen.flight for seen in contact.sightings}) > 1
        tiles = [
            Tile(seen, f"{seen.flight}/{seen.source}" if several_flights else seen.source) for seen in contact.sightings
        ]
        self.form.tiles.show_tiles(tiles, tr("Chosen"), tr("This contact has no picture."))
        if contact.disputed or contact.status is ContactStatus.REJECTED:
            self.form.show_opinions(_opinions(file, contact))
        self._other_views.fetch(file.path, contact, self.form.browser.folder)

    def _show_group(self, file: SurveyFile, contact: Contact) -> str:
        names = [contact.contact_id, *(name for name in file.group_of(contact) if name not in self.left_out)]
        self.on_sheet = file.contacts_called(names[: self.form.tiles.capacity], crops=True)
        self.form.tiles.show_tiles([_tile_of(each, each.contact_id) for each in self.on_sheet], tr("Left out"))
        return tr(
            "{shown} of {total} look-alikes. Click any to leave out; 1, 2 or 3 decides the rest of those shown.",
            shown=len(self.on_sheet),
            total=len(names),
        )

    def _show_neighbours(self, file: SurveyFile, contact: Contact) -> str:
        apart_m = {other.contact_id: metres for other, metres in neighbours(file, contact)[: self.form.tiles.capacity]}
        self.on_sheet = file.contacts_called(apart_m, crops=True)
        captions = [
            name if metres is None else tr("{name}, {metres:.1f} m", name=name, metres=metres)
            for name, metres in apart_m.items()
        ]
        tiles = list(map(_tile_of, self.on_sheet, captions))
        self.form.tiles.show_tiles(tiles, empty_text=tr("No contact is near enough to be the same object."))
        return tr("Click the contact that is the same object.")


def _tile_of(contact: Contact, caption: str) -> Tile:
    return Tile(contact.sightings[0] if contact.sightings else None, caption)


def _opinions(file: SurveyFile, contact: Contact) -> list[str]:
    """What each person last said of it, and why."""
    said = {}
    for decision in file.decisions([contact.contact_id]):
        if status := ContactStatus.named(decision.changed.get("status")):
            reason = f" ({decision.reason})" if decision.reason else ""
            said[decision.who] = f"{decision.who}: {status_name(status)}{reason}"
    return list(said.values())[-OPINIONS_SHOWN:]


def marks_in(file: SurveyFile, flight: str, source: str) -> tuple[list[Box], list[Ring]]:
    """Each sighting's box in an image, and a ring where a contact that was seen elsewhere should lie."""
    seen_here = file.contacts_of(flight, source)
    boxes = [
        Box(seen, contact)
        for contact in seen_here
        for seen in contact.sightings
        if (seen.flight, seen.source) == (flight, source)
    ]
    return boxes, _rings(file, flight, source, {contact.contact_id for contact in seen_here})


def _rings(file: SurveyFile, flight: str, source: str, boxed: set[str]) -> list[Ring]:
    if not (points := file.anchors(flight, source)):
        return []
    anchors = np.array(points)
    near = file.contacts_within(*anchors[:, 2:].min(axis=0), *anchors[:, 2:].max(axis=0))
    rings = []
    for contact in (each for each in near if each.contact_id not in boxed and each.status.is_live):
        # Another flight has another GPS shift.
        own = next((seen.position for seen in contact.sightings if seen.flight == flight and seen.position), None)
        (pixel,), (slopes,) = to_pixels(anchors, np.array([own or contact.position]))
        if np.isfinite(pixel).all():
            radius_m = SAME_FLIGHT_M if own else contact.error_m or SAME_FLIGHT_M
            rings.append(Ring(pixel[0], pixel[1], radius_m * np.sqrt(abs(np.linalg.det(slopes))), contact))
    return rings
