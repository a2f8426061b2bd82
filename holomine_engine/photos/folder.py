"""Listing a folder's photos. Whatever looks like imagery but cannot be searched is listed with its reason."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import images
from ..files.disk import walk
from ..survey.records import Coverage, Status
from .tags import Tags, read_tags

_RAW = {
    ".dng",
    ".raw",
    ".arw",
    ".cr2",
    ".cr3",
    ".nef",
    ".orf",
    ".rw2",
    ".raf",
    ".iiq",
    ".gpr",
    ".avif",
    ".jp2",
    ".jxl",
    ".gif",
}
_VIDEO = {".mp4", ".mov", ".avi", ".mkv"}
SUFFIXES = images.SUFFIXES | _RAW | _VIDEO
MAX_PHOTOS = 50_000


@dataclass(frozen=True)
class Photo:
    path: Path
    source: str
    tags: Tags


def files_in(folder: Path) -> list[Path]:
    """Every file that looks like imagery."""
    return [path for path in walk(folder) if path.suffix.lower() in SUFFIXES]


def list_photos(folder: Path, files: list[Path] | None = None) -> tuple[list[Photo], list[Coverage]]:
    """The photos to search, and the files that are set aside. `files` narrows the folder down."""
    paths = files or walk(folder)
    pictures = {path.with_suffix("") for path in paths if path.suffix.lower() in images.SUFFIXES}
    if len(pictures) > MAX_PHOTOS:
        raise InputError(
            f"{folder} holds {len(pictures):,} photos, and a survey at most {MAX_PHOTOS:,}. Run it in parts."
        )
    photos, aside = [], []
    for path in paths:
        source, suffix = path.relative_to(folder).as_posix(), path.suffix.lower()
        if suffix in images.SUFFIXES:
            try:
                tags = read_tags(path)
            except InputError as error:
                aside.append(Coverage(source, Status.UNREADABLE, str(error)))
                continue
            if tags.thermal:
                aside.append(
                    Coverage(source, Status.POOR_IMAGE, "A thermal image: skipped, as the search needs colour.")
                )
            else:
                photos.append(Photo(path, source, tags))
        elif suffix in _RAW | _VIDEO and path.with_suffix("") not in pictures:
            advice = (
                "Videos are not searched. Save its frames as photos."
                if suffix in _VIDEO
                else "Convert it to JPEG or TIFF."
            )
            aside.append(Coverage(source, Status.UNREADABLE, f"A {suffix} file. {advice}"))
    return photos, aside


def no_readable_photo(folder: Path, aside: list[Coverage]) -> InputError:
    causes = "".join(f" {item.source}: {item.reason}" for item in aside[:3])
    return InputError(f"{folder} holds no readable photo (JPEG, TIFF, PNG or HEIC).{causes}")
