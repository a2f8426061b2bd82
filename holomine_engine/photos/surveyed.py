"""The photos of a survey that have a place on the map, in sets that agree on where things are."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..language import tr
from ..survey.file import SurveyFile
from ..survey.pixel_map import PixelMap
from ..survey.records import Coverage, Flight, Status
from ..survey.task import coverage_of

PHOTO_JOBS = ("detect-photos", "locate-boxes")
_NOT_SHOWN = (Status.POOR_IMAGE, Status.UNREADABLE, Status.NO_POSITION, Status.DUPLICATE)
_LAST_RESORT = (Status.TOO_COARSE, Status.NOT_VERIFIED)
# A flight's photos go before an earlier flight's only if their pixels are about this many times finer.
FINER = 2


@dataclass(frozen=True)
class SurveyedPhoto:
    """A photo's row in the coverage, with its Shapely footprint, and its place on the map."""

    flight: Flight
    image: Coverage
    pixel_map: PixelMap
    rank: int  # The number of its set. Ground is shown from the lowest that has it.

    @property
    def is_aligned(self) -> bool:
        """Whether it agrees with the other photos of its set to a few pixels. If not, it may be metres off."""
        return bool(self.image.details.get("aligned"))


def surveyed_photos(survey: SurveyFile) -> list[SurveyedPhoto]:
    """In the order of their ranks, and then of their names. Blurred and badly exposed photos are left out.

    Each flight has its own GPS shift, so two flights are never mixed where one would do.
    """
    sets: dict[tuple[bool, bool, int], list[Coverage]] = defaultdict(list)
    flights = [flight for flight in survey.flights() if flight.job in PHOTO_JOBS]
    for number, flight in enumerate(flights):
        for image in coverage_of(survey, flight.name, anchors=True):
            if image.status not in _NOT_SHOWN and PixelMap.possible(image.anchors):
                sets[image.status in _LAST_RESORT, not image.details.get("aligned"), number].append(image)
    if not sets:
        raise InputError(
            tr(
                "{file} has no sharp photo with a place on the map. Its coverage layer gives the reasons.",
                file=survey.path.name,
            )
            if flights
            else tr("{file} was not made from drone photos.", file=survey.path.name)
        )
    gsd_cm = {key: float(np.median([image.gsd_cm or math.inf for image in images])) for key, images in sets.items()}
    finest_cm = min(gsd_cm.values())

    def order(key: tuple[bool, bool, int]) -> tuple[bool, float, bool, int]:
        is_last_resort, unaligned, number = key
        return is_last_resort, np.floor(np.log(gsd_cm[key] / finest_cm) / np.log(FINER)), unaligned, number

    return [
        SurveyedPhoto(flights[key[2]], image, PixelMap(np.asarray(image.anchors)), rank)
        for rank, key in enumerate(sorted(sets, key=order))
        for image in sorted(sets[key], key=lambda image: image.source)
    ]
