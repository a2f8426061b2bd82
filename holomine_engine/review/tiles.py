"""Cutting training tiles from a survey's images. Nothing in a tile is labelled unless a person has said what it is."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import shapely

from ..detection.labels import yolo_text
from ..files.images import GREY, Picture, to_jpeg, window_round
from ..survey.anchors import to_pixels
from ..survey.classes import one_name_each
from ..survey.records import Contact, ContactStatus, Coverage, Sighting

TILE_LENGTHS = 10  # Training crops reach this many object lengths across.
MIN_TILE_PX = 160
MARGIN_M = 0.5  # How far two images of one flight may disagree on a position.


class Lesson(Enum):
    """What a contact teaches a detector."""

    OBJECT = auto()
    GROUND = auto()
    NOTHING = auto()  # Nobody has decided, people disagree, or it is scrap, which is neither a mine nor plain ground.

    @classmethod
    def of(cls, contact: Contact) -> "Lesson":
        """By its status."""
        # What a sonar heard in the water is not in its picture of the seabed.
        if contact.disputed or contact.details.get("above_m") is not None:
            return cls.NOTHING
        if contact.status.is_ordnance:
            return cls.OBJECT
        return cls.GROUND if contact.status is ContactStatus.REJECTED else cls.NOTHING


@dataclass(frozen=True)
class Tile:
    """A picture round one sighting, and its YOLO labels."""

    name: str
    jpeg: bytes
    labels: str
    lesson: Lesson
    gsd_cm: float | None


class TileCutter:
    """`decided` counts the sightings that make a tile, by their flight and image. `classes` are the labels' names."""

    def __init__(self, contacts: list[Contact]) -> None:
        detected = sorted({seen.kind for each in contacts for seen in each.sightings if seen.score is not None})
        self._names = one_name_each((each.kind for each in contacts), detected)
        self.classes = sorted({self._class_of(each) for each in contacts if Lesson.of(each) is Lesson.OBJECT})
        self.decided: Counter[tuple[str, str]] = Counter()
        self._boxes: dict[tuple[str, str], list[tuple[Sighting, Contact]]] = defaultdict(list)
        for contact in contacts:
            for seen in contact.sightings:
                self._boxes[seen.flight, seen.source].append((seen, contact))
                if Lesson.of(contact) is not Lesson.NOTHING:
                    self.decided[seen.flight, seen.source] += 1
        self._possible = [each for each in contacts if Lesson.of(each) is not Lesson.GROUND and each.position]
        self._index = shapely.STRtree([shapely.Point(each.position) for each in self._possible])

    def cut(self, image: Coverage, picture: Picture) -> list[Tile | None]:
        """A tile for each decided sighting in the image, or None where one cannot be labelled truly."""
        boxes = self._boxes[image.flight, image.source]
        decided = [(seen, Lesson.of(contact)) for seen, contact in boxes if Lesson.of(contact) is not Lesson.NOTHING]
        return [self._tile(image, picture, seen, lesson) for seen, lesson in decided]

    def _tile(self, image: Coverage, picture: Picture, sighting: Sighting, lesson: Lesson) -> Tile | None:
        side_px = max(TILE_LENGTHS * max(sighting.w_px, sighting.h_px), MIN_TILE_PX)
        unboxed = self._unboxed_near(image, sighting, side_px)
        if unboxed is None or (len(unboxed) and lesson is Lesson.GROUND):
            return None
        boxes = self._boxes[image.flight, image.source]
        window = window_round(picture, sighting.x_px, sighting.y_px, side_px)
        pixels = picture.read(*window).copy()

        def in_tile(corners: np.ndarray) -> np.ndarray:
            return np.asarray((corners - window[:2] * 2).clip(0, pixels.shape[1::-1] * 2))

        corners = in_tile(np.array([_corners(seen) for seen, _ in boxes]))
        lessons = np.array([Lesson.of(contact) for _, contact in boxes])
        labelled = (corners[:, 2:] > corners[:, :2]).all(axis=1) & (lessons == Lesson.OBJECT)
        _paint_out(pixels, np.vstack([corners[lessons == Lesson.NOTHING], in_tile(unboxed)]), corners[labelled])
        kinds = [self.classes.index(self._class_of(boxes[index][1])) for index in np.flatnonzero(labelled)]
        labels = yolo_text(corners[labelled], kinds, pixels.shape[1], pixels.shape[0])
        return Tile(f"{sighting.fid:06}", to_jpeg(pixels, 96), labels, lesson, sighting.gsd_cm)

    def _unboxed_near(self, image: Coverage, sighting: Sighting, side_px: float) -> np.ndarray | None:
        """Corners (n, 4) round where the tile may show an object that was seen only in other images.

        None if there may be one, and it cannot be told where.
        """
        if not (sighting.position and sighting.gsd_cm):
            return np.empty((0, 4))
        pixel_m = sighting.gsd_cm / 100
        near = self._index.query(shapely.Point(sighting.position), "dwithin", side_px * pixel_m / 2**0.5 + MARGIN_M)
        boxed = {contact.contact_id for _, contact in self._boxes[image.flight, image.source]}
        others = [self._possible[index] for index in near if self._possible[index].contact_id not in boxed]
        if not others:
            return np.empty((0, 4))
        if image.anchors is None:
            return None
        pixels = to_pixels(image.anchors, np.array([each.position for each in others]))[0]
        pixels = pixels[np.isfinite(pixels).all(axis=1)]
        return np.c_[pixels - MARGIN_M / pixel_m / 2, pixels + MARGIN_M / pixel_m / 2]

    def _class_of(self, contact: Contact) -> str:
        return self._names[contact.kind] or "object"


def _corners(sighting: Sighting) -> np.ndarray:
    centre = np.array([sighting.x_px, sighting.y_px])
    half = np.array([sighting.w_px, sighting.h_px]) / 2
    return np.r_[centre - half, centre + half]


def _paint_out(pixels: np.ndarray, unknown: np.ndarray, labelled: np.ndarray) -> None:
    """What nobody decided on is neither object nor ground. Both arguments are rows of corners."""
    painted = np.zeros(pixels.shape[:2], bool)
    for corners, value in ((unknown, True), (labelled, False)):
        for left, top, right, bottom in corners.round().astype(int):
            painted[top:bottom, left:right] = value
    pixels[painted] = GREY
