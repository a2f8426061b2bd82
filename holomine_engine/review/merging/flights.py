"""Merging the flights, coverage and boundaries of several surveys."""

import itertools
from collections import defaultdict
from dataclasses import replace

import shapely
from scipy.cluster.hierarchy import DisjointSet

from ...survey.batches import MIN_KNOWN_SHARE
from ...survey.carry import Marks
from ...survey.contents import Contents
from ...survey.inspected import each_once
from ...survey.naming import unused_name
from ...survey.records import Coverage, Flight, Sighting, Status
from ...survey.task import SAME_OUTLINE_M
from ..combining import combined_details

_Version = tuple[int, str]  # A flight as one copy has it: the copy's index, and its name there.


def merged_flights(copies: list[Contents]) -> tuple[Contents, list[Contents]]:
    """All flights, each once and without contacts; and the copies, calling flights and images by the same names."""
    flights = {(index, flight.name): flight for index, copy in enumerate(copies) for flight in copy.flights}
    coverage = defaultdict(list)
    for index, copy in enumerate(copies):
        for each in copy.coverage:
            coverage[index, each.flight].append(each)
    whole = Contents(copies[0].epsg, copies[0].prefix, [], [], [], [], [], _all_columns(copies))
    names: dict[_Version, str] = {}
    for versions in _same_flights(flights, coverage):
        flight = _one_flight([flights[version] for version in versions], [each.name for each in whole.flights])
        whole.flights.append(flight)
        whole.coverage.extend(_one_coverage(flight, [coverage[version] for version in versions]))
        names |= dict.fromkeys(versions, flight.name)
    for index, copy in enumerate(copies):
        for row in copy.boundaries:
            if not any(
                shapely.equals_exact(row["geometry"], had["geometry"], SAME_OUTLINE_M) for had in whole.boundaries
            ):
                whole.boundaries.append(row | {"flight": names.get((index, row["flight"]), row["flight"])})
    inspections = [
        replace(each, flight=names.get((index, each.flight), each.flight))
        for index, copy in enumerate(copies)
        for each in copy.inspections
    ]
    whole.inspections.extend(each_once(inspections))
    return whole, [_renamed(copy, index, names, whole.coverage) for index, copy in enumerate(copies)]


def _all_columns(copies: list[Contents]) -> dict[str, dict[str, str]]:
    """A column that holds numbers in one copy and text in another holds text."""
    columns: dict[str, dict[str, str]] = {table: {} for table in copies[0].columns}
    for copy in copies:
        for table, own in copy.columns.items():
            for name, kind in own.items():
                if columns[table].setdefault(name, kind) != kind and kind.startswith("TEXT"):
                    columns[table][name] = "TEXT"
    return columns


def _same_flights(flights: dict[_Version, Flight], coverage: dict[_Version, list[Coverage]]) -> list[list[_Version]]:
    """The versions of each flight, the latest run first. The flights come in the order in which they were added."""
    digests = {
        version: {each.digest for each in coverage[version] if each.digest and each.status is not Status.UNREADABLE}
        for version in flights
    }
    same = DisjointSet(flights)
    for one, other in itertools.combinations(flights, 2):
        shared = len(digests[one] & digests[other])
        fewest = min(len(digests[one]), len(digests[other]))
        is_same = shared > MIN_KNOWN_SHARE * fewest if fewest else flights[one].prefix == flights[other].prefix
        if is_same and one[0] != other[0] and flights[one].job == flights[other].job:
            same.merge(one, other)

    def recency(version: _Version) -> tuple:
        return not flights[version].removed, flights[version].recency, version

    groups = [sorted(versions, key=recency, reverse=True) for versions in same.subsets()]
    return sorted(groups, key=lambda group: min((flights[each].added, flights[each].prefix) for each in group))


def _one_flight(versions: list[Flight], taken: list[str]) -> Flight:
    """As it was last run. A flight that only some of the copies have taken out stays."""
    latest = versions[0]
    first = min((each for each in versions if each.removed == latest.removed), key=lambda each: (each.added, each.name))
    return replace(
        latest,
        name=unused_name(first.name, taken),
        added=first.added,
        last_number=max(each.last_number for each in versions),
        columns=sorted({name for each in versions for name in each.columns}),
    )


def _one_coverage(flight: Flight, versions: list[list[Coverage]]) -> list[Coverage]:
    """Each image as the latest run that included it left it, with what people wrote on it in any copy."""
    marks = Marks({}, flight.columns)
    images: dict[str, list[Coverage]] = {}  # By their names in the merged flight.
    names: dict[str, str] = {}  # By their digests.
    for version in versions:
        parts_of = defaultdict(list)
        for part in version:
            parts_of[part.source].append(part)
        earlier = dict(names)
        for source, parts in parts_of.items():
            digest = parts[0].digest
            is_namesake = source in images and "" in (digest, images[source][0].digest)
            if name := source if is_namesake else earlier.get(digest):
                first = images[name][0]
                images[name][0] = replace(first, details=combined_details([first, *parts], marks)[0])
            else:
                name = source if source not in images else unused_name(f"{source} (replaced)", images)
                images[name] = [replace(part, flight=flight.name, source=name) for part in parts]
                names |= {digest: name} if digest else {}
    return [part for parts in images.values() for part in parts]


def _renamed(copy: Contents, index: int, names: dict[_Version, str], coverage: list[Coverage]) -> Contents:
    by_name = {(each.flight, each.source): each for each in coverage}
    by_digest = {(each.flight, each.digest): each for each in coverage if each.digest}

    def renamed(sighting: Sighting) -> Sighting:
        flight = names.get((index, sighting.flight), sighting.flight)
        image = by_name.get((flight, sighting.source))
        if not image or "" != image.digest != sighting.digest != "":
            image = by_digest.get((flight, sighting.digest))
        if not image:
            return replace(sighting, flight=flight)
        return replace(sighting, flight=flight, source=image.source, digest=image.digest)

    return replace(
        copy,
        flights=[replace(flight, name=names[index, flight.name]) for flight in copy.flights],
        contacts=[replace(contact, sightings=[*map(renamed, contact.sightings)]) for contact in copy.contacts],
    )
