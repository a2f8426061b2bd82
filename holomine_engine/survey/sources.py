"""The images that a survey was made from: finding and opening them."""

import importlib
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import InputError
from ..files.disk import walk
from ..files.images import Picture
from ..language import tr
from ..work.identity import content_digest, picture_in, size_in
from .file import SurveyFile
from .records import Coverage, Flight, Sighting

# The function that opens each job's inputs. It is named, not imported, as the subjects build on this package.
_OPENERS = {
    "detect-photos": "photos.picture:open_photo",
    "locate-boxes": "photos.picture:open_photo",
    "detect-raster": "photos.picture:open_orthophoto",
    "detect-sonar": "sonar.picture:open_picture",
    "classify-holograms": "holograms.picture:open_picture",
}


def find_source(flight: Flight, image: Coverage | Sighting, folder: Path | None = None) -> Path:
    """The image's file. It is known by its content, so it may have been renamed, and a namesake is not taken for it.

    `folder` is where the images are now, if they have moved.
    """
    places = [folder, flight.folder] if folder else [flight.folder]
    for path in (place / image.source for place in places):
        if path.is_file() and (not image.digest or _shows_the_same(content_digest(path), image.digest)):
            return path
    others = [path for place in places if image.digest and place.is_dir() for path in walk(place)]
    for path in sorted(others, key=lambda path: path.name != PurePosixPath(image.source).name):
        if path.is_file() and path.stat().st_size == size_in(image.digest) and content_digest(path) == image.digest:
            return path
    namesake = " " + tr("The file of that name there is another image.") if (places[0] / image.source).is_file() else ""
    raise InputError(
        tr(
            "{source} of the flight {flight} is not in {folder}.{namesake} If the images have moved, give their "
            "folder.",
            source=image.source,
            flight=flight.name,
            folder=places[0],
            namesake=namesake,
        )
    )


def _shows_the_same(digest: str, other: str) -> bool:
    return (picture_in(digest) or digest) == (picture_in(other) or other)


def open_source(flight: Flight, image: Coverage | Sighting, folder: Path | None = None) -> Picture:
    """One of the flight's images, as the detector saw it. `folder` is where the images are, if they have moved."""
    return open_as(flight, find_source(flight, image, folder))


def open_as(flight: Flight, path: Path) -> Picture:
    """Read a file in the way that the flight's job did."""
    module, _, function = _OPENERS[flight.job].partition(":")
    opener = getattr(importlib.import_module(f"..{module}", __package__), function)
    picture: Picture = opener(path, flight.parameters)
    return picture


def anchors_of(survey: SurveyFile, image: Coverage | Sighting) -> np.ndarray | None:
    """Rows (n, 4) of x_px, y_px, east and north. None if the image is not placed."""
    points = survey.anchors(image.flight, image.source)
    return np.array(points) if points else None
