"""Recognising the images of a flight that an older HoloMine wrote, which noted their names but not their content."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import InputError
from ..files.images import cut_out, from_jpeg, window_round
from ..work.identity import content_digest
from .editor import editing
from .opening import reading
from .records import Flight, Sighting, Source, crop_side_px
from .sources import open_as

IMAGES_TRIED = 4
MIN_CORRELATION = 0.8  # Between a stored crop and the same spot of a file.


def recognise(survey: Path, flights: list[Flight], sources: list[Source], files: list[Path]) -> list[Source]:
    """If these files are the images of such a flight, note their digests in it. A reused card's are not.

    Returns the `sources`, with the digests that were found.
    """
    with reading(survey) as file:
        sightings = file.sample_of_sightings(200, crops=True)
    found: dict[tuple[str, str], str] = {}
    for flight in flights:
        namesakes = _namesakes([each.name for each in sources if each.flight == flight.name and not each.digest], files)
        cropped = {seen.source: seen for seen in sightings if seen.flight == flight.name and seen.crop}
        tried = [seen for seen in cropped.values() if seen.source in namesakes][:IMAGES_TRIED]
        if tried:
            is_same = all(_shows_crop(flight, namesakes[seen.source], seen) for seen in tried)
        else:
            is_same = all(_is_untouched(flight, source, path) for source, path in namesakes.items())
        if is_same and namesakes:
            digests = {source: content_digest(path) for source, path in namesakes.items()}
            with editing(survey) as editor:
                editor.update_sources(flight.name, "digest", digests)
            found |= {(flight.name, source): digest for source, digest in digests.items()}
    return [replace(each, digest=found.get((each.flight, each.name), each.digest)) for each in sources]


def _namesakes(sources: list[str], files: list[Path]) -> dict[str, Path]:
    """For each source, the one file whose path ends as its name does or, failing that, that has its file name."""
    by_name = defaultdict(list)
    for path in files:
        by_name[path.name].append(path)
    found = {}
    for source in sources:
        named = by_name[PurePosixPath(source).name]
        fitting = [path for path in named if path.as_posix().endswith(f"/{source}")] or named
        if len(fitting) == 1:
            found[source] = fitting[0]
    return found


def _shows_crop(flight: Flight, path: Path, sighting: Sighting) -> bool:
    stored = from_jpeg(sighting.crop or b"")
    side_px = crop_side_px(sighting.w_px, sighting.h_px)
    try:
        picture = open_as(flight, path)
        window = window_round(picture, sighting.x_px, sighting.y_px, side_px + 2)
        part = picture.read(*window)
    except InputError:
        return False
    fresh = cut_out(part, sighting.x_px - window[0], sighting.y_px - window[1], side_px, len(stored))
    one, other = (crop.mean(axis=2).ravel() - crop.mean() for crop in (stored, fresh))
    return bool(one @ other > MIN_CORRELATION * np.linalg.norm(one) * np.linalg.norm(other))


def _is_untouched(flight: Flight, source: str, path: Path) -> bool:
    """For a flight without a crop to go by: the file lies where it lay, and is older than the search."""
    searched = datetime.fromisoformat(flight.searched).timestamp()
    return path.resolve() == (flight.folder / source).resolve() and path.stat().st_mtime <= searched
