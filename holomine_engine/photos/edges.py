"""Taking the footprints' own position error off the edges of the imaged ground."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import shapely

from ..detection.fusion import NORMAL_95
from ..geometry.shapes import polygons_of
from ..survey.inspected import with_open_ground
from ..survey.records import Coverage, Status
from .footprint import worst_error_m
from .placing import Placement

ONE_SIDED = 1.645 / NORMAL_95  # A straight edge stays within this share of the 95 % radius 19 times in 20.
# A hole in the coverage grows by at most this many times its own width. A small one can hide little, wherever it lies.
HOLE_GROWTH = 1.5


def trim_edges(
    coverage: list[Coverage], in_view: dict[str, shapely.Geometry], placements: dict[str, Placement]
) -> list[Coverage]:
    """The rows, with each imaged footprint cut to the ground that some photo shows wherever the flight truly lies.

    A footprint at the very edge may keep nothing. `in_view` is each photo's open ground. Where a photo is too coarse or
    was not searched, a person can still inspect that, so it is cut likewise and noted beside the whole footprint.
    """
    margins_m = {row.source: row.error_m or 0.0 for row in coverage}
    imaged = {
        row.source: in_view[row.source] for row in coverage if row.status is Status.IMAGED and row.source in in_view
    }
    footprints = _trimmed(imaged, margins_m, placements)
    inspectable = _trimmed(in_view, margins_m, placements) if len(in_view) > len(imaged) else {}

    def cut(row: Coverage) -> Coverage:
        if row.source in footprints:
            return replace(row, footprint=footprints[row.source] or None)
        return with_open_ground(row, inspectable[row.source]) if row.source in inspectable else row

    return [cut(row) for row in coverage]


def without_edges(ground: shapely.Geometry, error_m: float) -> shapely.Geometry:
    """The part of an orthomosaic's ground that it shows wherever it truly lies. `error_m` is its 95 % radius."""
    return _shrunk({"": ground}, {"": error_m})[""]


def _trimmed(
    whole: dict[str, shapely.Geometry], margins_m: dict[str, float], placements: dict[str, Placement]
) -> dict[str, shapely.Geometry]:
    shapes = dict(whole)
    blocks = defaultdict(list)
    for source in shapes:
        block = placements[source].block
        blocks[source if block is None else block].append(source)

    # Photos that are not aligned can slip against each other, and open a gap that their footprints do not show.
    if len(blocks) > 1:
        slips_m = _slips_m(shapes, placements)
        for sources in blocks.values():
            shapes |= _shrunk({source: shapes[source] for source in sources}, slips_m)
        margins_m = {source: max(margins_m[source] - slips_m[source], 0) for source in shapes}
    return _shrunk(shapes, margins_m)


def _slips_m(shapes: dict[str, shapely.Geometry], placements: dict[str, Placement]) -> dict[str, float]:
    """How far each footprint's edge may move against the others. The shift that they all share does not count."""
    views = {source: view for source in shapes if (view := placements[source].view)}
    shared = sum(view.draws[:, :2] for view in views.values()) / len(views)
    return {
        source: ONE_SIDED * worst_error_m(view, shapes[source] if view.has_heading else shapely.Polygon(), shared)
        for source, view in views.items()
    }


def _shrunk(shapes: dict[str, shapely.Geometry], margins_m: dict[str, float]) -> dict[str, shapely.Geometry]:
    """Each shape, less what lies within its margin of the edge of all of them together."""
    parts = polygons_of(shapely.union_all(list(shapes.values())).simplify(0.01)).geoms
    holes = [ring for part in parts for ring in part.interiors]
    rings = np.array([*(part.exterior for part in parts), *holes], object)
    limits_m = [math.inf] * len(parts) + [HOLE_GROWTH * math.sqrt(shapely.Polygon(ring).area) for ring in holes]
    tree = shapely.STRtree(rings)
    shrunk = {}
    for source, shape in shapes.items():
        margin_m = margins_m[source]
        strips = []
        for ring in tree.query(shape, "dwithin", margin_m):
            box = np.add(shape.bounds, (margin_m + 0.1) * np.array([-1, -1, 1, 1]))
            near = shapely.clip_by_rect(shapely.LineString(rings[ring]), *box)
            strips.append(near.buffer(min(margin_m, limits_m[ring]), quad_segs=4))
        shrunk[source] = polygons_of(shape.difference(shapely.union_all(strips))) if strips else shape
    return shrunk
