"""Which of a photo's ground is under trees or crops, by all the evidence that there is.

Parallax shows what stands beside bare ground. A crop that fills the whole flight has no such edge, so it is known by
three signs: it is green, it is rough, and it is higher than the ground should be. Grass, a ploughed field and a hill
each have one of them, so it takes two. Leaves with deep gaps between them need no second sign.
Green ground with no other sign counts as imaged, with a remark: see survey/green.py.
"""

from collections.abc import Callable

import numpy as np
import shapely

from .foliage import TUFTED, leafy_cells
from .placing import Placement


def hidden_ground(
    footprint: shapely.Geometry,
    placement: Placement,
    gaps: np.ndarray,
    outline: Callable[[np.ndarray], shapely.Geometry],
) -> shapely.Geometry:
    """It may reach beyond the footprint. `gaps` are the photo's `leaf_gaps`, and `outline` lays cells on the ground."""
    is_green = gaps >= 0
    is_tufted = gaps > TUFTED
    covered = leafy_cells(gaps)
    if placement.is_raised_off_ground:
        covered |= is_green
    if placement.is_unmatched:
        covered |= is_tufted  # Leaves move in the wind, and look different from each side.
    parts = [outline(covered)] if covered.any() else []
    if ground := placement.ground:
        parts.append(_near(ground.hidden, footprint))
        rough = _near(ground.rough, footprint)
        if placement.is_raised:
            parts.append(rough)
        elif is_green.any() and not rough.is_empty:
            parts.append(rough & outline(is_green))
        if is_tufted.any() and not (untied := _near(ground.unmatched, footprint)).is_empty:
            parts.append(untied & outline(is_tufted))
    return shapely.union_all(parts)


def _near(shape: shapely.Geometry, footprint: shapely.Geometry) -> shapely.Geometry:
    return (
        shape & footprint.envelope.buffer(0.1, join_style="mitre") if shape.intersects(footprint) else shapely.Polygon()
    )
