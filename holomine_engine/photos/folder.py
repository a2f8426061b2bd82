"""Listing a folder's photos. Whatever looks like imagery but cannot be searched is listed with its reason."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..files import images
from ..files.disk import walk
from ..language import tr
from ..survey.records import Coverage, Status
from .copies import exposures
from .tags import Tags, read_tags

_RAW = {
    ".dng", ".raw", ".arw", ".cr2", ".cr3", ".nef", ".orf", ".rw2", ".raf", ".iiq", ".gpr", ".avif", ".jp2", ".jxl",
    ".gif",
}  # fmt: skip
_VIDEO = {".mp4", ".mov", ".avi", ".mkv"}
SUFFIXES = images.SUFFIXES | _RAW | _VIDEO
MAX_PHOTOS = 50_000


@dataclass(frozen=True)
class Photo:
    """One exposure, by the file that shows it best."""

    path: Path
    source: str  # Its path within the folder, as the survey names it.
    tags: Tags
    twins: tuple["Photo", ...] = ()  # Its copies and its band files.


def files_in(folder: Path) -> list[Path]:
    """Every file that looks like imagery."""
    return [path for path in walk(folder) if path.suffix.lower() in SUFFIXES]


def list_photos(folder: Path, files: list[Path] | None = None) -> tuple[list[Photo], list[Coverage]]:
    """The photos to search, and the files that are set aside. `files` narrows the folder down."""
    paths = files or walk(folder)
    pictures = {path.with_suffix("") for path in paths if path.suffix.lower() in images.SUFFIXES}
    if len(pictures) > MAX_PHOTOS:
        raise InputError(
            tr(
                "{folder} holds {pictures:,} photos, and a survey at most {max_photos:,}. Run it in parts.",
                folder=folder,
                pictures=len(pictures),
                max_photos=MAX_PHOTOS,
            )
        )
    photos = []
    aside = []
    for path in paths:
        source = path.relative_to(folder).as_posix()
        suffix = path.suffix.lower()
        if suffix in images.SUFFIXES:
            found = _read_photo(path, source)
            if isinstance(found, Photo):
                photos.append(found)
            else:
                aside.append(found)
        elif suffix in _RAW | _VIDEO and path.with_suffix("") not in pictures:
            advice = (
                tr("Convert it to JPEG or TIFF.")
                if suffix in _RAW
                else tr("Videos are not searched. Save its frames as photos.")
            )
            aside.append(
                Coverage(source, Status.UNREADABLE, tr("A {suffix} file. {advice}", suffix=suffix, advice=advice))
            )
    groups = exposures([photo.path for photo in photos], [photo.tags for photo in photos])
    return [replace(photos[best], twins=tuple(photos[index] for index in rest)) for best, *rest in groups], aside


def _read_photo(path: Path, source: str) -> Photo | Coverage:
    try:
        tags = read_tags(path)
    except InputError as error:
        return Coverage(source, Status.UNREADABLE, str(error))
    if tags.thermal:
        return Coverage(source, Status.POOR_IMAGE, tr("A thermal image: skipped, as the search needs colour."))
    return Photo(path, source, tags)


def no_readable_photo(folder: Path, aside: list[Coverage]) -> InputError:
    """The error for a folder in which every file was set aside."""
    causes = "".join(f" {item.source}: {item.reason}" for item in aside[:3])
    return InputError(tr("{folder} holds no readable photo (JPEG, TIFF, PNG or HEIC).", folder=folder) + causes)
