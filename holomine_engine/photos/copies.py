"""Files that hold the same exposure: copies of a photo, and a multispectral camera's band files. Each counts once."""

import filecmp
from collections import defaultdict
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..errors import InputError
from ..files import images
from ..geometry.geodesy import EARTH
from ..work.identity import sample_of
from .tags import Tags

SAME_PLACE_M = 0.3
THUMBNAIL_PX = 96
MAX_DIFFERENCE = 0.5  # In any pixel of two thumbnails, as a share of their contrast.
MAX_COMPARED = 20  # Photos with the same time and place that each one is compared with.


def exposures(paths: list[Path], tags: list[Tags]) -> list[list[int]]:
    """The indices of each exposure's files. The one to search comes first: in colour, largest, best tagged."""
    groups = DisjointSet(range(len(paths)))
    for first, second in (*_same_bytes(paths), *_same_picture(paths, tags), *_same_capture(tags)):
        groups.merge(first, second)

    def preference(index: int) -> tuple[object, ...]:
        own = tags[index]
        is_tagged = own.attitude.yaw_error_deg is not None
        band = 0 if not own.band else 1 if own.band.startswith("g") else 2  # Green is the sharpest, and shows most.
        return band, not is_tagged, -max(own.camera.size), len(str(paths[index])), paths[index]

    return sorted(sorted(group, key=preference) for group in groups.subsets())


def _same_bytes(paths: list[Path]) -> list[tuple[int, int]]:
    by_size = defaultdict(list)
    for index, path in enumerate(paths):
        by_size[path.stat().st_size].append(index)
    first_with: dict[str | None, int] = {}
    pairs = []
    for index in (index for alike in by_size.values() if len(alike) > 1 for index in alike):
        first = first_with.setdefault(sample_of(paths[index]), index)
        # Uncompressed pictures can share both their ends and differ between them.
        if first != index and filecmp.cmp(paths[first], paths[index], shallow=False):
            pairs.append((first, index))
    return pairs


def _near(one: Tags, other: Tags) -> bool:
    if not (one.geotag and other.geotag):
        return True
    apart_m = EARTH.inv(*one.geotag.lon_lat, *other.geotag.lon_lat)[2]
    return bool(apart_m < SAME_PLACE_M + 1.5 * max(one.geotag.rounding_m, other.geotag.rounding_m))


def _same_picture(paths: list[Path], tags: list[Tags]) -> list[tuple[int, int]]:
    """Copies that were saved again, resized or brightened. Only photos of one time and place are decoded."""

    @lru_cache(2 * MAX_COMPARED)
    def thumbnail(index: int) -> np.ndarray:
        try:
            picture = images.read_rgb(paths[index], min(1.0, 3 * THUMBNAIL_PX / min(tags[index].camera.size)))
        except InputError:
            return np.full(1, np.nan)  # It is like no other, and the search reports it.
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
        small = cv2.resize(grey, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA)
        return np.asarray((small - small.mean()) / (small.std() or np.nan))

    moments = defaultdict(list)
    for index, own in enumerate(tags):
        if moment := own.time or own.lon_lat:
            moments[moment].append(index)
    return [
        (other, index)
        for members in moments.values()
        for place, index in enumerate(members)
        for other in members[max(place - MAX_COMPARED, 0) : place]
        if not (tags[index].band and tags[other].band and tags[index].band != tags[other].band)
        and _near(tags[index], tags[other])
        and abs(thumbnail(index) - thumbnail(other)).max() < MAX_DIFFERENCE
    ]


def _same_capture(tags: list[Tags]) -> list[tuple[int, int]]:
    """Each band file with the colour photo, or the other bands, that were taken with it."""
    by_capture = defaultdict(list)
    by_time = defaultdict(list)
    for index, own in enumerate(tags):
        if own.capture:
            by_capture[own.capture].append(index)
        if own.geotag:
            by_time[own.time].append(index)
    pairs = []
    for index, own in ((index, own) for index, own in enumerate(tags) if own.band):
        others = by_capture.get(own.capture or "", [])
        if len(others) < 2 and own.geotag:
            times = [own.time + timedelta(seconds=step) for step in (0, -1, 1)] if own.time else [None]
            others = [
                other for time in times for other in by_time.get(time, [])[:MAX_COMPARED] if _near(own, tags[other])
            ]
        others = [other for other in others if tags[other].band != own.band]
        # With several candidates, as in a hover, each band file takes just one, or two exposures would become one.
        if others:
            pairs.append(
                (min(others, key=lambda other: (tags[other].band is not None, tags[other].time != own.time)), index)
            )
    return pairs
