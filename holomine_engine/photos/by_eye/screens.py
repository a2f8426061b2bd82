"""Cutting a photo's share of the ground into parts that each fit on the screen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ...geometry.shapes import polygons_of

# Each screen shows this much more on every side, so that an object on its edge is seen whole, and the error of
# alignment leaves no strip unseen between two photos. It takes at most MAX_MARGIN_SHARE of the screen's height.
MARGIN_M = 0.2
MAX_MARGIN_SHARE = 0.15


@dataclass(frozen=True)
class Part:
    """What one screen shows of a photo. All is in the photo's pixels."""

    corner: tuple[int, int]  # The screen's top left.
    lit: shapely.MultiPolygon  # The part with its margin. The rest of the screen is dimmed.
    seen: shapely.MultiPolygon  # The part with half its margin. This is what is recorded.
    area_px: float  # Without any margin.


def parts_for_screen(share: shapely.Geometry, pixel_m: float, screen_px: tuple[int, int]) -> Iterator[Part]:
    """Row by row, back and forth. `share` is in the photo's pixels, and `screen_px` is a width and a height."""
    if share.is_empty:
        return
    margin_px = math.ceil(min(MARGIN_M / pixel_m, MAX_MARGIN_SHARE * min(screen_px)))
    width, height = (side - 2 * margin_px for side in screen_px)
    left, top, right, bottom = share.bounds
    for number, (upper, lower) in enumerate(_cuts(top, bottom, height)):
        row = polygons_of(share & shapely.box(left, upper, right, lower))
        columns = _cuts(row.bounds[0], row.bounds[2], width) if row.area else []
        for west, east in reversed(columns) if number % 2 else columns:
            part = polygons_of(row & shapely.box(west, upper, east, lower))
            if part.area:
                x, y = (np.array([west + east, upper + lower]) - screen_px) / 2
                lit, seen = (polygons_of(part.buffer(px, quad_segs=2)) for px in (margin_px, margin_px / 2))
                yield Part((round(x), round(y)), lit, seen, part.area)


def _cuts(start: float, end: float, longest: float) -> list[tuple[float, float]]:
    return list(pairwise(np.linspace(start, end, math.ceil((end - start) / longest) + 1)))
