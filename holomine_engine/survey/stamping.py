"""Making what a detecting job saw ready to store: each record gains its image's digest, its scale and its estimate."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ..geometry.shapes import polygons_of
from ..work.identity import content_digest
from .anchors import on_ground
from .lookalikes import lookalike_groups
from .observations import Observations
from .places import as_point, placed_at, rounded_up
from .records import Contact, Coverage, Estimate, Sighting


def stamped(observed: Observations) -> Observations:
    """The slow part of storing a flight. It needs nothing of the survey, so it is done before that is locked."""
    sources = {each.source for each in observed.coverage}
    sources |= {seen.source for contact in observed.contacts for seen in contact.sightings}
    digests = {source: content_digest(observed.run.folder / source) for source in sources}
    coverage = [
        replace(
            each,
            digest=digests[each.source],
            details=_plain(each.details),
            gsd_cm=each.gsd_cm and round(float(each.gsd_cm), 3),
            error_m=rounded_up(each.error_m),
            footprint=None if each.footprint is None else polygons_of(each.footprint),
        )
        for each in observed.coverage
    ]
    scales = _scales_cm([seen for contact in observed.contacts for seen in contact.sightings], coverage)
    contacts = [_stamped_contact(contact, digests, scales, observed.epsg) for contact in observed.contacts]
    grouped = zip(contacts, lookalike_groups(contacts), strict=True)
    return replace(observed, contacts=[replace(each, lookalike=group) for each, group in grouped], coverage=coverage)


def _scales_cm(sightings: list[Sighting], coverage: list[Coverage]) -> dict[int, float | None]:
    """The size of a pixel at each sighting's own place, which varies across a slanted photo. It goes by `id`."""
    by_source = defaultdict(list)
    for sighting in sightings:
        by_source[sighting.source].append(sighting)
    scales = {}
    for image in sorted(coverage, key=lambda each: each.anchors is None):
        if own := by_source.pop(image.source, None):
            sizes_m = on_ground(image.anchors, np.array([(seen.x_px, seen.y_px) for seen in own]))[1]
            for sighting, size_m in zip(own, sizes_m.tolist(), strict=True):
                scales[id(sighting)] = round(100 * size_m, 3) if size_m > 0 else image.gsd_cm
    return scales


def _stamped_contact(contact: Contact, digests: dict[str, str], scales: dict[int, float | None], epsg: int) -> Contact:
    best = contact.sightings[0]
    position = as_point(contact.position) if contact.error_m is not None else None
    score = round(float(contact.certainty), 4)
    views = len(contact.sightings)
    estimate = Estimate(position, position and rounded_up(contact.error_m), score, views, int(contact.chances))
    sightings = [
        replace(
            seen,
            x_px=round(float(seen.x_px), 2),
            y_px=round(float(seen.y_px), 2),
            w_px=round(float(seen.w_px), 2),
            h_px=round(float(seen.h_px), 2),
            score=round(float(seen.certainty), 4),
            fix=None,
            details=_plain(seen.details),
            digest=digests[seen.source],
            position=as_point(seen.fix.position) if seen.fix else position,
            gsd_cm=scales.get(id(seen)),
            estimate=estimate,
        )
        for seen in contact.sightings
    ]
    details = _plain(best.details | contact.details)
    whole = Contact(sightings, score, estimate.chances, details=details, kind=contact.kind or best.kind, views=views)
    return placed_at(whole, position, estimate.error_m, epsg)


def _plain(details: dict) -> dict:
    """SQLite would store NumPy's numbers as bytes."""
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in details.items()}
