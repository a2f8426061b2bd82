"""Imaged ground that is green all over. It may be short grass or an even crop, so every output names it."""

from collections.abc import Sequence
from dataclasses import replace

import shapely

from ..geometry.shapes import polygons_of
from ..language import noted, tr
from .records import Coverage, Status

GREEN_PCT = "green_pct"  # The coverage layer's column: how much of an imaged footprint is green all over.
GREEN_DOUBT = noted(
    "Up to {amount:,.0f} m2 of the imaged ground is green all over. Photos cannot tell short grass from a crop that "
    "hides the ground. Check what grows there."
)


def with_green(image: Coverage, share: float) -> Coverage:
    """The row of an imaged footprint of which this share, from 0 to 1, is green all over."""
    if not (percent := round(100 * share)):
        return image
    remark = tr("Green all over, in part or whole. Tall grass or a crop may hide the ground there.")
    return replace(image, reason=f"{image.reason} {remark}".strip(), details=image.details | {GREEN_PCT: percent})


def green_ground(coverage: Sequence[Coverage]) -> shapely.MultiPolygon:
    """The imaged ground that may be under plants: every image that shows it has green ground in it."""
    imaged = [image for image in coverage if image.status is Status.IMAGED]
    green = [image.footprint for image in imaged if image.details.get(GREEN_PCT)]
    bare = [image.footprint for image in imaged if not image.details.get(GREEN_PCT)] if green else []
    return polygons_of(shapely.union_all(green) - shapely.union_all(bare))
