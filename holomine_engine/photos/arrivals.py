"""Which photos of a watched folder to work on: the new ones, and the few earlier ones that they overlap."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..geometry.geodesy import WGS84, in_space
from ..survey.records import Batch
from .tags import read_tags

NEIGHBOURS = 8  # Of each new photo. They tie it to the flight, and let its sightings join the earlier ones.


@lru_cache(2**16)
def _place_of(path: Path, changed_ns: int) -> tuple[float, float] | None:
    try:
        return read_tags(path).lon_lat
    except InputError:
        return None


def _placed(paths: list[Path]) -> tuple[list[Path], np.ndarray]:
    places = {path: place for path in paths if (place := _place_of(path, path.stat().st_mtime_ns))}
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
