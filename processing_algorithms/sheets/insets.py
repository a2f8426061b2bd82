"""Where a map's labels would pile up, and the enlargements that show them apart."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

from qgis import core

from .items import MAP, Box, framed
from .pack import Row, bounds_of

PILE_MM = 9  # Points nearer than this on paper have no room for their labels.
SYMBOL_GAP_MM = 3
MAX_INSETS = 2
MIN_ENLARGEMENT = 1.5
_MIN_ACROSS_M = 3
_ROOM_FOR_LABELS = 1.35
_ROOM_FOR_COLUMNS = 1.7  # Of labels, at the left and right of an inset that is still crowded.
_EDGE_MM = 1
_ROW_MM = 7  # Between labels in a column.
_CAPTION_MM = 7
_NARROW_MAP = MAP._replace(width=104)  # Insets stand beside the map, as on it they would hide ground.


@dataclass(frozen=True)
class View:
    """A map's place on the page, its ground, and the indices of the points that it names."""

    box: Box
    extent: core.QgsRectangle
    named: list[int]
    is_crowded: bool = False


def views_of(bounds: core.QgsRectangle, points: list[core.QgsGeometry]) -> list[View]:
    """The main map of these bounds, and then any insets. All is in metres on one grid."""
    everything = list(range(len(points)))
    whole = View(MAP, framed(bounds, MAP), everything)
    if not _piles(points, whole):
        return [whole]
    main = View(_NARROW_MAP, framed(bounds, _NARROW_MAP), everything)
    piles = _piles(points, main)[:MAX_INSETS]
    insets: list[View] = []
    height = (MAP.height + 2) / MAX_INSETS if len(piles) > 1 else 0.75 * MAP.height
    for pile in piles:
        x = main.box.x + main.box.width + 3
        box = Box(x, MAP.y + len(insets) * height, MAP.x + MAP.width - x, height - _CAPTION_MM)
        ground = bounds_of([points[index] for index in pile])
        ground.scale(_ROOM_FOR_LABELS)
        inset = View(box, framed(ground, box, _MIN_ACROSS_M), pile)
        if _piles([points[index] for index in pile], inset):
            ground.scale(_ROOM_FOR_COLUMNS / _ROOM_FOR_LABELS)
            inset = View(box, framed(ground, box, _MIN_ACROSS_M), pile, is_crowded=True)
        if _mm_per_m(main) * MIN_ENLARGEMENT <= _mm_per_m(inset):
            insets.append(inset)
    if not insets:
        return [_checked(whole, points)]
    enlarged = {index for inset in insets for index in inset.named}
    return [
        _checked(View(main.box, main.extent, [index for index in everything if index not in enlarged]), points),
        *insets,
    ]


def label_columns(view: View, points: list[core.QgsGeometry]) -> dict[int, Row]:
    """Where each label of a crowded view goes: in a column at the left or right edge, so that none can overlap."""
    from_west = sorted(view.named, key=lambda index: points[index].asPoint().x())
    half = len(from_west) // 2
    m_per_mm = 1 / _mm_per_m(view)
    sides = (
        (from_west[:half], view.extent.xMinimum() + _EDGE_MM * m_per_mm, "Left"),
        (from_west[half:], view.extent.xMaximum() - _EDGE_MM * m_per_mm, "Right"),
    )
    places = {}
    for indices, x, side in sides:
        step_m = m_per_mm * min(2 * _ROW_MM, (view.box.height - _ROW_MM) / max(len(indices), 1))
        for rank, index in enumerate(sorted(indices, key=lambda index: points[index].asPoint().y())):
            y = view.extent.center().y() + (rank - (len(indices) - 1) / 2) * step_m
            places[index] = {"label_x": x, "label_y": y, "label_side": side}
    return places


def _checked(view: View, points: list[core.QgsGeometry]) -> View:
    """The view, marked as crowded if piles are left on it."""
    return replace(view, is_crowded=bool(_piles([points[index] for index in view.named], view)))


def _mm_per_m(view: View) -> float:
    return float(view.box.width / view.extent.width())


def _piles(points: list[core.QgsGeometry], view: View) -> list[list[int]]:
    """Groups of three or more points that crowd each other, or of two whose symbols overlap; the largest first."""
    places = [(point.asPoint().x(), point.asPoint().y()) for point in points]
    group_of = [{index} for index in range(len(points))]
    overlapping = set()
    for first, second in combinations(range(len(points)), 2):
        apart_mm = math.dist(places[first], places[second]) * _mm_per_m(view)
        if apart_mm < PILE_MM:
            joined = group_of[first] | group_of[second]
            for index in joined:
                group_of[index] = joined
        if apart_mm < SYMBOL_GAP_MM:
            overlapping.add(first)
    groups = {tuple(sorted(group)) for group in group_of if len(group) > 2 or group & overlapping}
    return [list(group) for group in sorted(groups, key=lambda group: (-len(group), group))]
