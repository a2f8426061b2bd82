"""Putting examined photos on the map: their sightings as contacts, and their footprints as coverage."""

from dataclasses import dataclass, replace

import numpy as np

from ..detection.fusion import fuse
from ..survey.records import Contact, Coverage, Sighting
from .edges import trim_edges
from .folder import Photo
from .footprint import Condition, describe, describe_unplaced, mesh_of
from .placing import Placement
from .target import Target
from .view import View

LOOSE_BOX = 2.5  # A box can be this many times the size of its object.
LONGEST_M = 1.0  # Of an object whose class has no known size.


@dataclass(frozen=True)
class Examined:
    """A photo, where it lies, and what was seen in it."""

    photo: Photo
    placement: Placement | None  # None: it has no position in the survey's zone.
    condition: Condition
    sightings: list[Sighting]


def map_photos(
    photos: list[Examined], target: Target, epsg: int, gsd_cm: float | None
) -> tuple[list[Contact], list[Coverage]]:
    """The contacts, best first, and each photo's coverage. `gsd_cm` is the user's, for photos with no scale."""
    rng = np.random.default_rng(1)
    coverage = []
    in_view = {}
    sightings = []
    for own in photos:
        photo = own.photo
        view = own.placement.view if own.placement else None
        if own.placement and view and (mesh := mesh_of(view)):
            row, open_ground = describe(photo.source, own.placement, view, mesh, own.condition, target, epsg)
            if open_ground:
                in_view[photo.source] = open_ground
        else:
            row = describe_unplaced(photo.source, photo.tags, own.placement, own.condition.fault, target, gsd_cm)
        if photo.tags.time:
            row.details["taken"] = photo.tags.time.isoformat()
        coverage.append(replace(row, reason=" ".join(filter(None, [row.reason, *photo.tags.remarks]))))
        sightings += _placed(own.sightings, view, target, rng) if view and own.sightings else own.sightings
    # A photo that showed a spot and saw nothing there counts against a contact, even at the coverage's edge.
    contacts = fuse(sightings, coverage)
    return contacts, trim_edges(coverage, in_view, {own.photo.source: own.placement for own in photos if own.placement})


def _placed(sightings: list[Sighting], view: View, target: Target, rng: np.random.Generator) -> list[Sighting]:
    # An object cannot be farther than its size in the picture allows.
    ranges_m = [
        LOOSE_BOX * size.longest_m * view.camera.focal_px / max(seen.w_px, seen.h_px, 1)
        if (size := target.sizes.get(seen.kind))
        else np.inf
        for seen in sightings
    ]
    pixels = np.array([(seen.x_px, seen.y_px) for seen in sightings])
    fixes = view.fixes(pixels, np.array(ranges_m), rng)
    pixels_m = view.pixel_m(pixels, view.to_ground(pixels)).tolist()
    return [
        replace(seen, fix=replace(fix, length_m=_length_m(seen, pixel_m, target)))
        for seen, fix, pixel_m in zip(sightings, fixes, pixels_m, strict=True)
    ]


def _length_m(seen: Sighting, pixel_m: float, target: Target) -> float:
    """Of its box on the ground, but no more than its class can have: a loose box makes no mine larger."""
    size = target.sizes.get(seen.kind)
    return min(max(seen.w_px, seen.h_px, 1) * pixel_m, size.longest_m if size else LONGEST_M)
