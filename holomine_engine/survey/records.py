"""What a survey holds. Each record has one form, from the detector through the file to the panel.

Positions are (east, north) in metres, in the survey's UTM zone. Standard library only.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    Point = tuple[float, float] | np.ndarray

# The number of random draws that describe a position's error.
DRAWS = 400
# How far apart two contacts may be merged, beyond their error circles.
MERGE_MARGIN_M = 2.0


class _Text(str, Enum):
    """A member equals its text, and prints as it."""

    def __str__(self) -> str:
        return str(self.value)


class Status(_Text):
    """How well an image shows its ground."""

    IMAGED = "imaged"
    TOO_COARSE = "too_coarse"
    POOR_IMAGE = "poor_image"
    NO_POSITION = "no_position"
    UNREADABLE = "unreadable"
    NOT_VERIFIED = "not_verified"  # Nothing bears out its scale.
    HIDDEN = "hidden"  # Trees or crops cover all its ground.
    NOT_SEARCHED = "not_searched"
    DUPLICATE = "duplicate"  # Another file of the same exposure stands for it.

    @classmethod
    def of(cls, text: str | None) -> Status:
        """Whatever else a person typed into the table does not count as imaged."""
        return next((status for status in cls if status == text), cls.POOR_IMAGE)


class ContactStatus(_Text):
    """What people have said of a contact, from the most cautious down."""

    CONFIRMED = "confirmed"
    UNSURE = "unsure"
    UNREVIEWED = "unreviewed"
    DESTROYED = "destroyed"
    REMOVED = "removed"
    NOT_ORDNANCE = "not_ordnance"
    REJECTED = "rejected"

    @classmethod
    def named(cls, text: str | None) -> ContactStatus | None:
        """The status that the text names, in any case and with a space or an underscore."""
        return _CONTACT_STATUSES.get(str(text or "").strip().lower().replace(" ", "_"))

    @property
    def rank(self) -> int:
        """0 for the most cautious."""
        return list(ContactStatus).index(self)

    @property
    def is_live(self) -> bool:
        """Whether it may still be a hazard, and so goes to the field."""
        return self in (ContactStatus.CONFIRMED, ContactStatus.UNSURE, ContactStatus.UNREVIEWED)

    @property
    def is_ordnance(self) -> bool:
        """Whether a person has said that it is, or was, ordnance."""
        return self in (ContactStatus.CONFIRMED, ContactStatus.DESTROYED, ContactStatus.REMOVED)

    @property
    def is_from_field(self) -> bool:
        """Whether only someone on the spot can know it."""
        return self in (ContactStatus.DESTROYED, ContactStatus.REMOVED, ContactStatus.NOT_ORDNANCE)


_CONTACT_STATUSES = {status.value: status for status in ContactStatus}


@dataclass(frozen=True)
class Fix:
    """A position and what is known of its error. It serves fusion, and is not stored.

    `draws` (DRAWS, 2) are likely errors, east and north. Draw k of every fix in a flight belongs to the same
    imagined world, so errors that two fixes share, such as a GPS shift, cancel between them.
    """

    position: np.ndarray
    draws: np.ndarray
    own_m: float  # The spread of the error that it shares with no other image.
    slack_m: float = 0.0  # When only the sensor's place is known: how far from it the object may be.
    length_m: float = 0.0  # Of the object's box. 0 if it is not known, or if the `draws` allow for it.


@dataclass(frozen=True)
class Estimate:
    """What one flight says of one object. Its sightings there share it.

    A contact's place and score follow from its sightings' estimates, however flights and people later group them.
    """

    position: tuple[float, float] | None
    error_m: float | None
    score: float | None
    views: int
    chances: int


@dataclass(frozen=True)
class Sighting:
    """One box in one image. The box is its centre and size, in pixels from the image's top left corner."""

    source: str
    x_px: float
    y_px: float
    w_px: float
    h_px: float
    kind: str
    score: float | None  # None if a person added it.
    crop: bytes | None  # A JPEG, `crop_side_px` of the image's pixels across. None if it was not read.
    fix: Fix | None = None
    details: dict[str, Any] = field(default_factory=dict)  # The sensor's columns, and the user's.
    features: bytes | None = None  # What the detector saw in it. They are read together with the crop.
    # The rest is filled in when it is stored.
    flight: str = ""
    digest: str = ""  # Of its image's content.
    position: tuple[float, float] | None = None
    gsd_cm: float | None = None
    estimate: Estimate | None = None
    fid: int | None = None

    @property
    def certainty(self) -> float:
        """Its score, by which sightings are ordered. One that a person added counts as certain."""
        return 1.0 if self.score is None else self.score


@dataclass(frozen=True)
class Contact:
    """One object on the ground. Its attributes have the names of the contacts layer's fields.

    The field `class` is `kind` here, as Python keeps that word. `contact["class"]` reads any field by its name, and
    so does an attribute. That includes the sensor's columns and the user's, which are in `details`.
    """

    sightings: list[Sighting] = field(repr=False)  # Best first.
    score: float | None  # None if a person added it.
    chances: int  # The images that showed this spot, whether or not the object was seen in them.
    position: Point | None = None
    error_m: float | None = None  # The radius that holds the object 95 times in 100.
    details: dict[str, Any] = field(default_factory=dict)
    # The rest is filled in when it is stored.
    contact_id: str = ""
    kind: str | None = None
    status: ContactStatus = ContactStatus.UNREVIEWED
    views: int = 0
    lon: float | None = None
    lat: float | None = None
    mgrs: str | None = None
    lookalike: int | None = None
    note: str | None = None
    by_hand: bool = False  # Whether a person placed it.
    decided_by: str | None = None
    decided_on: str | None = None
    disputed: bool = False
    typed_status: str | None = None  # What a person typed as its status, if that names none.
    fid: int | None = None

    if not TYPE_CHECKING:  # So that a misspelt attribute in our own code is still found.

        def __getattr__(self, name: str) -> Any:
            if name in ("class", "class_"):
                return self.kind
            try:
                return vars(self)["details"][name]
            except KeyError:
                raise AttributeError(f"A contact has no field '{name}'.") from None  # English: for programmers.

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @property
    def certainty(self) -> float:
        """Its score, by which contacts are ordered. One that a person added counts as certain."""
        return 1.0 if self.score is None else self.score

    @property
    def standing(self) -> ContactStatus:
        """The status by which it goes to the field.

        In a comparison, a match may be another object near by, so rejecting it does not reject the earlier contact.
        """
        was_likely = self.details.get("old_status") in (ContactStatus.CONFIRMED, ContactStatus.UNSURE)
        return ContactStatus.UNSURE if was_likely and self.status is ContactStatus.REJECTED else self.status


@dataclass(frozen=True)
class ScoredContact:
    """What the order of review needs of a contact that a detector found."""

    contact_id: str
    score: float
    status: ContactStatus
    features: bytes | None  # Those of its best sighting.
    model_hash: str | None  # Of the detector that made them.


@dataclass(frozen=True)
class Coverage:
    """One image, or a part of one, and the ground that it shows."""

    source: str
    status: Status
    reason: str = ""
    gsd_cm: float | None = None
    footprint: Any = None  # A Shapely shape. See `SurveyFile.coverage` for one that is read.
    details: dict[str, Any] = field(default_factory=dict)  # The sensor's columns, and the user's.
    anchors: np.ndarray | None = None  # Rows of x_px, y_px, east, north, by which any pixel can be placed.
    error_m: float | None = None  # The 95 % radius of the position of its worst-placed pixel.
    # The rest is filled in when it is stored.
    flight: str = ""
    digest: str = ""  # Of the image's content. It is empty in a flight that an older HoloMine wrote.
    fid: int | None = None


@dataclass(frozen=True)
class Source:
    """An input file of a flight."""

    flight: str
    name: str  # Its path from the flight's folder.
    digest: str  # Of its content. It is empty in a flight that an older HoloMine wrote.
    is_readable: bool


@dataclass(frozen=True)
class Sought:
    """A class that a flight was searched for."""

    kind: str
    recall: float | None  # On real pictures that the detector had not seen.
    tested_on: str  # "real", "renders" or "nothing".


@dataclass(frozen=True)
class Flight:
    """Images that were searched together: a drone's flight, a set of sonar lines or a folder of scans."""

    name: str
    job: str
    folder: Path  # What its sources' names start from.
    prefix: str  # Of its contacts' ids.
    last_number: int = 0
    settings: dict[str, Any] = field(default_factory=dict)  # What the user chose. The next run starts from these.
    parameters: dict[str, Any] = field(default_factory=dict)  # What the job used. Files are named without folders.
    model_hash: str | None = None
    columns: list[str] = field(default_factory=list)  # Those that its sensor fills in, as against the user's own.
    added: str = ""  # When it was first searched, in UTC.
    searched: str = ""  # When it was last searched.
    removed: bool = False  # Then only the sightings of contacts that people decided on are left of it.
    imaged_m2: float | None = None
    changed: str = ""  # When its settings last changed.
    fid: int | None = None

    @property
    def recency(self) -> tuple[str, str]:
        """Of two copies of a flight, the one with the later settings stands, and then the one that was run later."""
        return self.changed, self.searched

    @property
    def sought(self) -> list[Sought]:
        """What was searched for. It is empty if the boxes came from elsewhere."""
        return [Sought(each["class"], each["recall"], each["tested_on"]) for each in self.parameters.get("sought", ())]


@dataclass(frozen=True)
class Decision:
    """One thing that a person did to one contact, with the contact's status, class and note after it."""

    contact_id: str
    action: str  # status, class, note, field, measure, add, merge, absorbed, split or undo.
    who: str
    when: str  # In UTC.
    status: str | None = None
    kind: str | None = None
    note: str | None = None
    reason: str | None = None
    other_id: str | None = None  # The other contact of a merge or a split.
    source: str | None = None  # With x_px and y_px, the contact's best sighting.
    x_px: float | None = None
    y_px: float | None = None
    uid: str = ""  # The same in every copy of the survey.
    changed: dict[str, Any] = field(default_factory=dict)  # The fields that it set, and their values.
    after: list[str] = field(default_factory=list)  # The uids of the decisions on this contact that came before it.
    step: int | None = None  # Decisions that were made with one key share it.
    fid: int | None = None


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """A part of one photo that a person has searched by eye, at full resolution."""

    uid: str  # The same in every copy of the survey.
    who: str
    when: str  # In UTC.
    flight: str
    source: str
    digest: str
    gsd_cm: float
    pixels: str  # The part as WKT, in the photo's pixels. By this it follows the photo when that is placed again.
    ground: Any  # The part on the map, within the photo's footprint. It may be empty. See `SurveyFile.inspections`.
    new_m2: float  # The ground of the task that it holds and no earlier inspection does.
    details: dict[str, Any] = field(default_factory=dict)  # The user's columns.
    fid: int | None = None


def merge_reach_m(one: Contact, other: Contact) -> float:
    """The greatest distance at which a person may merge these two contacts."""
    return (one.error_m or 0) + (other.error_m or 0) + MERGE_MARGIN_M


def crop_side_px(width_px: float, height_px: float) -> float:
    """A sighting's crop is a square of this many of its image's pixels, centred on its box."""
    return max(3 * max(width_px, height_px), 16)
