"""A plan's routes in a pack. The plan may not have known the pack's other hazards."""

from dataclasses import replace

import numpy as np
import shapely

from ..geometry.shapes import polygons_of
from ..language import tr
from . import ground
from .keep_out import KeepOut
from .records import Ground
from .stand_offs import Circles


def cut_at_hazards(routes: list[Ground], circles: Circles, keep_out: KeepOut) -> tuple[list[Ground], list[str]]:
    """The routes without their ground in stand-offs and hazardous areas; and a warning, if they had any."""
    if not routes:
        return [], []
    stand_offs = shapely.STRtree(ground.circles(circles.centres, circles.radii_m))
    kept = []
    cut = 0
    for route in routes:
        near = stand_offs.geometries[stand_offs.query(route.shape, "intersects")]
        hazards = np.concatenate([near, keep_out.under(route.shape)])
        if len(hazards):
            cut += 1
            route = replace(route, shape=polygons_of(route.shape.difference(shapely.union_all(hazards))))
        if not route.shape.is_empty:
            kept.append(route)
    warning = tr(
        "Stand-offs and hazardous areas were cut out of {routes:# route|# routes}. Do not cross the gaps.", routes=cut
    )
    return kept, [warning] if cut else []
