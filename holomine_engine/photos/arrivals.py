"""Photos that arrive in a known flight's folder: when they were taken, and which earlier ones they overlap."""

from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..geometry.geodesy import EARTH, WGS84, in_space
from ..survey.observations import Batch
from ..survey.records import Coverage
from .tags import read_tags

MAX_CORRECTION_M = 100  # Of a photo's position by a geotagging tool.
NEIGHBOURS = 8  # Of each new photo. They tie it to the flight, and let its sightings join the earlier ones.


@lru_cache(2**16)
def _place_and_time(path: Path, changed_ns: int) -> tuple[tuple[float, float] | None, datetime | None]:
    try:
        tags = read_tags(path)
    except InputError:
        return None, None
    return tags.lon_lat, tags.time


def time_of(path: Path) -> float:
    """The second at which the photo was taken or, if it does not say, at which its file was written."""
    state = path.stat()
    taken = _place_and_time(path, state.st_mtime_ns)[1]
    return taken.timestamp() if taken else state.st_mtime


def is_taken_near(path: Path, image: Coverage) -> bool:
    """Whether the photo's tags put it about where the survey has this image's camera, or the survey has it nowhere."""
    before = (image.details.get("cam_lon"), image.details.get("cam_lat"))
    if None in before:
        return True
    place = _place_and_time(path, path.stat().st_mtime_ns)[0]
    return bool(place and EARTH.inv(*before, *place)[2] <= MAX_CORRECTION_M)


def _placed(paths: list[Path]) -> tuple[list[Path], np.ndarray]:
    places = {path: place for path in paths if (place := _place_and_time(path, path.stat().st_mtime_ns)[0])}
    return list(places), in_space(np.reshape(list(places.values()), (-1, 2)), WGS84)


def new_with_neighbours(batch: Batch) -> list[Path]:
    """Of a batch in which some files are `done`."""
    new = [path for path in batch.files or () if path not in batch.done]
    earlier, earlier_places = _placed(sorted(batch.done))
    places = _placed(new)[1]
    if not (earlier and len(places)):
        return new
    nearest = KDTree(earlier_places).query(places, list(range(1, min(NEIGHBOURS, len(earlier)) + 1)))[1]
    return sorted([*new, *(earlier[index] for index in np.unique(nearest))])
