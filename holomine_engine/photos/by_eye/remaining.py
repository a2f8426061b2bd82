"""The ground that is still to be looked at, and the photo to show each piece of it from."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import shapely

from ...geometry.shapes import polygons_of
from ...survey.places import UNSTATED_ERROR_M
from ...survey.records import Coverage, Inspection
from ..best_view import BestViews, Candidate
from ..surveyed import FINER, SurveyedPhoto

SLIVER_M = 0.01  # Ground narrower than twice this is rounding, and lies in the margin of a screen that was seen.
RIM_ERRORS = 1.5  # The width of the rim that footprints lack, at most, in position errors.


@dataclass(frozen=True)
class PhotoSet:
    """Photos of one rank. For each: the ground that it offers, and the ground that people have seen in it."""

    photos: list[SurveyedPhoto]
    offered: list[shapely.Geometry]
    seen: list[shapely.Geometry]
    wanted: shapely.Geometry  # The ground to show from these photos.

    @property
    def left_m2(self) -> float:
        """How much is still to be shown."""
        if self.photos[0].is_aligned:
            return float(self.wanted.area)
        return sum(share.area for _, share in self.shares(None))

    def shares(self, start: shapely.Point | None) -> Iterator[tuple[SurveyedPhoto, shapely.Geometry]]:
        """Each photo with the ground to show from it, from the one nearest to `start` on."""
        candidates = [_candidate(photo, shown) for photo, shown in zip(self.photos, self.offered, strict=True)]
        views = BestViews(candidates)
        numbers = views.showing(self.wanted)
        if start and numbers:
            distances_m = shapely.distance(start, shapely.points([candidates[number].centre for number in numbers]))
            numbers = np.roll(numbers, -distances_m.argmin()).tolist()
        for number in numbers:
            photo = self.photos[number]
            # Nobody knows where a photo that is not aligned meets its neighbours, so all of it is shown.
            share = views.share_of(number) if photo.is_aligned else self.offered[number] - self.seen[number]
            if not (share := _without_slivers(share & self.wanted)).is_empty:
                yield photo, share


def photo_sets(
    photos: Sequence[SurveyedPhoto], inspections: Sequence[Inspection], task: shapely.Geometry | None
) -> list[PhotoSet]:
    """Two sets may be shifted against each other, and against the task's boundary, so they overlap by that much.

    Ground that was inspected in much coarser photos is shown again, as small objects could not be seen there.
    """
    by_photo = defaultdict(list)
    for inspection in inspections:
        by_photo[_name_of(inspection)].append(inspection)
    sets = []
    better: list[shapely.Geometry] = []
    for _, ranked in groupby(photos, lambda photo: photo.rank):
        own = list(ranked)
        names = [_name_of(photo.image) for photo in own]
        error_m = float(np.median([photo.image.error_m or UNSTATED_ERROR_M for photo in own]))
        offered = _offered(own, error_m)
        seen = list(map(_seen, own, offered, [by_photo.get(name, []) for name in names]))
        shown = shapely.union_all(offered)
        wanted = shown if task is None else shown & task.buffer(error_m)
        coarsest_cm = FINER * np.median([photo.image.gsd_cm or math.inf for photo in own])
        in_others = [each for name in by_photo.keys() - set(names) for each in by_photo[name]]
        elsewhere = [each.ground for each in in_others if each.gsd_cm < coarsest_cm]
        wanted -= shapely.union_all([*better, *elsewhere]).buffer(-math.sqrt(2) * error_m)
        if own[0].is_aligned:
            wanted -= shapely.union_all(seen)
        sets.append(PhotoSet(own, offered, seen, _without_slivers(wanted)))
        better += [photo.image.footprint for photo in own]
    return sets


def _name_of(photo: Coverage | Inspection) -> tuple[str, str, str]:
    """Cameras use their file names again, so another photo may have taken the place of an inspected one."""
    return photo.flight, photo.source, photo.digest or ""


def _offered(photos: Sequence[SurveyedPhoto], error_m: float) -> list[shapely.Geometry]:
    """Each photo's footprint, and its part of the flight's outer rim.

    Footprints leave the rim out, as its place is not sure. It never counts as inspected, but objects lie there too.
    """
    footprints = [photo.image.footprint or shapely.Polygon() for photo in photos]
    outlines = [shapely.multipoints(np.asarray(photo.image.anchors)[:, 2:]).convex_hull for photo in photos]
    whole = shapely.union_all(outlines)
    rim = _without_slivers(whole - whole.buffer(-RIM_ERRORS * error_m) - shapely.union_all(footprints))
    shapely.prepare(rim)
    return [
        polygons_of(footprint | (outline & rim)) if rim.intersects(outline) else footprint
        for footprint, outline in zip(footprints, outlines, strict=True)
    ]


def _seen(photo: SurveyedPhoto, offered: shapely.Geometry, inspections: list[Inspection]) -> shapely.Geometry:
    """Within the footprint it is stored as ground. On the rim it has to be placed from its pixels."""
    if offered is photo.image.footprint or not inspections:
        return shapely.union_all([each.ground for each in inspections])
    pixels = shapely.union_all(shapely.make_valid(shapely.from_wkt([each.pixels or None for each in inspections])))
    return photo.pixel_map.shape_on_ground(pixels) & offered


def _candidate(photo: SurveyedPhoto, shown: shapely.Geometry) -> Candidate:
    """From its anchors alone: fitting every photo's pixel map would take long, and few are shown at a time."""
    centre = np.asarray(photo.image.anchors)[:, 2:].mean(axis=0)
    return Candidate(shown, centre, (photo.image.gsd_cm or 0) / 100 or photo.pixel_map.pixel_m)


def _without_slivers(ground: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(polygons_of(ground))
    return shapely.MultiPolygon(list(parts[~shapely.is_empty(shapely.buffer(parts, -SLIVER_M))]))
