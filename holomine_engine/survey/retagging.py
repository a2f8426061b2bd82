"""Recognising a flight's photos after a geotagging tool has rewritten their tags. Standard library only."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..work.identity import content_digest, picture_in
from .records import Source


@dataclass(frozen=True)
class Retagged:
    """What the input's files are to the known photos."""

    digests: dict[str, str]  # Each retagged photo's present digest, by the one that the survey has.
    outdated: set[Path]  # Files whose photo is in the input with newer tags too.


def retagged(files: list[Path], sources: list[Source], is_near: Callable[[Path, Source], bool]) -> Retagged:
    """A file is a known photo if it holds the same picture, under the same name or that name with an addition.

    A picture that several known photos have, as when the lens was covered, tells nothing. Nor does a file that
    its new tags put far away, which `is_near` tells: the contacts stay in both places, for a person to judge.
    """
    distinct = {source.digest: source for source in sources if source.is_readable and picture_in(source.digest)}
    counts = Counter(map(picture_in, distinct))
    known = {picture_in(digest): source for digest, source in distinct.items() if counts[picture_in(digest)] == 1}
    versions = defaultdict(list)
    for path in files if known else ():
        source = known.get(picture_in(content_digest(path)))
        if not (source and _are_alike(path.stem, PurePosixPath(source.name).stem)):
            continue
        if content_digest(path) == source.digest or is_near(path, source):
            versions[source.digest].append(path)
    found = Retagged({}, set())
    for digest, paths in versions.items():
        latest = content_digest(max(paths, key=lambda path: path.stat().st_mtime_ns))
        found.outdated.update(path for path in paths if content_digest(path) != latest)
        if latest != digest:
            found.digests[digest] = latest
    return found


def _are_alike(one: str, other: str) -> bool:
    """Such as DJI_0001 and DJI_0001_geotag."""
    shorter, longer = sorted((one, other), key=len)
    return bool(re.search(rf"(^|[\W_]){re.escape(shorter)}($|[\W_])", longer, re.IGNORECASE))
