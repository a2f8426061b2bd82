"""Sorting a detecting job's files into the survey's flights, by their content. Standard library only."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..work.identity import content_digest, size_in
from .naming import is_telling, unused_name
from .records import Source

# New files go with a known flight only if this share of that flight's images is here too. One photo that was copied
# into every day's folder does not make the days one flight.
MIN_KNOWN_SHARE = 0.5
MAX_PAUSE_S = 1800  # Enough to change a battery. After a longer pause, the GPS has another shift.


@dataclass
class Share:
    """The files of the input that go with one flight, or that make a new one."""

    flight: str | None
    known: dict[Path, str] = field(default_factory=dict)  # With their digests.
    new: list[Path] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        """All of them, sorted."""
        return sorted([*self.known, *self.new])


def share_out(files: list[Path], sources: Mapping[str, list[Source]]) -> tuple[list[Share], list[Share]]:
    """The shares to search, and those of known flights that are left as they are.

    `sources` are those of each flight. A new file goes with the known files that lie in its own folder. The other new
    files come last, as one share.
    """
    listed = {flight: {each.digest for each in own} for flight, own in sources.items()}
    readable = {flight: {each.digest for each in own if each.is_readable} for flight, own in sources.items()}
    owners = {digest: flight for flight, digests in readable.items() for digest in digests}
    sizes = {size_in(digest) for digests in listed.values() for digest in digests if digest}
    shares: dict[str, Share] = {}
    unknown = {}
    for path in files:
        digest = content_digest(path) if path.is_file() and path.stat().st_size in sizes else ""
        if flight := digest and owners.get(digest):
            shares.setdefault(flight, Share(flight)).known[path] = digest
        else:
            unknown[path] = digest
    whole = [
        share
        for flight, share in shares.items()
        if len(set(share.known.values())) >= MIN_KNOWN_SHARE * len(readable[flight])
    ]
    hosts: dict[Path, Counter[int]] = defaultdict(Counter)
    for index, share in enumerate(whole):
        for path in share.known:
            hosts[path.parent][index] += 1
    fresh = Share(None)
    for path, digest in unknown.items():
        # A file that could not be read says nothing of which flight is here, but stays with the one that lists it.
        listing = next((share for share in whole if digest and digest in listed[share.flight or ""]), None)
        if listing:
            listing.known[path] = digest
        elif path.parent in hosts:
            whole[hosts[path.parent].most_common(1)[0][0]].new.append(path)
        else:
            fresh.new.append(path)
    if not fresh.new:
        return list(shares.values()), []
    return [*whole, fresh], [share for share in shares.values() if share not in whole]


def without_later_days(shares: list[Share], time_of: Callable[[Path], float]) -> list[Share]:
    """Move the new files that were not taken together with their flight, as on a card that was not wiped, to the new.

    `time_of` gives the second at which a file was taken.
    """
    fresh = next((share for share in shares if not share.flight), Share(None))
    known = [share for share in shares if share.flight]
    for share in (share for share in known if share.new):
        times = sorted((time_of(path), path) for path in share.files)
        pauses = [later[0] - earlier[0] > MAX_PAUSE_S for earlier, later in itertools.pairwise(times)]
        sorties = dict(zip((path for _, path in times), itertools.accumulate([0, *pauses]), strict=True))
        flown = {sorties[path] for path in share.known}
        fresh.new += [path for path in share.new if sorties[path] not in flown]
        share.new = [path for path in share.new if sorties[path] in flown]
    return [*known, fresh] if fresh.new else shares


def by_sub_folder(files: list[Path], folder: Path) -> dict[str, list[Path]]:
    """The files by the first folder below `folder` that has a telling name. Those in none are under ""."""
    groups = defaultdict(list)
    for path in files:
        groups[next(filter(is_telling, path.relative_to(folder).parent.parts), "")].append(path)
    return groups


def by_pause(files: list[Path], time_of: Callable[[Path], float]) -> list[list[Path]]:
    """The files of each sortie, earliest first. Those of one folder stay together, as a camera's clock may jump."""
    folders = defaultdict(list)
    for path in files:
        folders[path.parent].append(path)
    if len(folders) < 2:
        return [files]
    times = {folder: list(map(time_of, own)) for folder, own in folders.items()}
    sorties: list[list[Path]] = []
    landed = -math.inf
    for folder in sorted(folders, key=lambda folder: min(times[folder])):
        if min(times[folder]) - landed > MAX_PAUSE_S:
            sorties.append([])
        sorties[-1] += folders[folder]
        landed = max(landed, *times[folder])
    return sorties


def new_names(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """The names that a flight's images have now, where those differ. Both mappings go from a name to a digest.

    An image that is gone keeps its name, unless another image has taken that.
    """
    free = defaultdict(list)
    for name, digest in new.items():
        if old.get(name) != digest:
            free[digest].append(name)
    names: dict[str, str] = {}
    for name, digest in old.items():
        if new.get(name) == digest:
            continue
        if digest and free[digest]:
            names[name] = free[digest].pop(0)
        elif name in new:
            names[name] = unused_name(f"{name} (replaced)", [*old, *names.values()])
    return names
