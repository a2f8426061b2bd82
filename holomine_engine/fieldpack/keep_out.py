"""The ground that the community map closes. A pack gives a team no way across it either."""

import numpy as np
import shapely

from ..language import tr
from .records import Inputs, Reason, shapes_of

# About half a metre. A line or a point this near to an edge is on that edge, and areas this near to each other meet.
EDGE_DEG = 5e-6
_OPEN = (Reason.PREDICTED_RISK, Reason.RELEASED)


class KeepOut:
    """Each polygon of the pack's hazardous areas, and of a plan's recorded hazards, in degrees."""

    def __init__(self, inputs: Inputs) -> None:
        closed = [index for index, area in enumerate(inputs.areas) if area.reason not in _OPEN]
        areas = [inputs.areas[index] for index in closed]
        recorded = len(inputs.recorded_hazards)
        self._parts, owners = shapely.get_parts(shapes_of([*areas, *inputs.recorded_hazards]), return_index=True)
        self._area_of = np.array(closed + [-1] * recorded, int)[owners]
        self._tree = shapely.STRtree(self._parts)
        names = [tr("the area {area}", area=area.name) for area in areas] + [tr("a recorded hazard")] * recorded
        is_recorded = [area.reason is Reason.RECORDED_HAZARD for area in areas] + [True] * recorded
        self.names = [names[owner] for owner in owners]
        self.is_recorded = np.array(is_recorded, bool)[owners]

    def entered_by_boundary(self, area: int, lines: np.ndarray) -> dict[int, str]:
        """By their index, those legs of the area with this index that enter other closed ground, with its name.

        An edge that two hazardous areas share has hazards on both sides, and so counts.
        """
        legs, parts = self._tree.query(lines, "dwithin", 2 * EDGE_DEG)
        is_other = self._area_of[parts] != area
        if not is_other.any():
            return {}
        inside = _inside(self._around(lines, np.unique(parts)))
        found = is_other & shapely.intersects(inside, lines[legs])
        return {leg: self.names[part] for leg, part in zip(legs[found].tolist(), parts[found], strict=True)}

    def holding(self, points: np.ndarray) -> list[tuple[int, int]]:
        """The index of each point that lies inside a polygon, clear of its edge, with that polygon's."""
        own, parts = self._tree.query(points, "intersects")
        is_inside = ~shapely.dwithin(points[own], shapely.boundary(self._parts[parts]), EDGE_DEG)
        return list(zip(own[is_inside].tolist(), parts[is_inside].tolist(), strict=True))

    def are_crossed_by(self, lines: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Which lines cross closed ground in which their target point does not lie."""
        own, parts = self._tree.query(lines, "intersects")
        shapely.prepare(self._parts[parts])
        return np.isin(np.arange(len(lines)), own[~shapely.intersects(self._parts[parts], targets[own])])

    def under(self, shape: shapely.Geometry) -> np.ndarray:
        """The polygons that overlap the shape, and do not just touch it."""
        return np.asarray(self._parts[self._tree.query(shape.buffer(-EDGE_DEG), "intersects")])

    def _around(self, lines: np.ndarray, parts: np.ndarray) -> shapely.Geometry:
        """These polygons as one, but only near the lines, as a recorded hazard may be huge."""
        frame = shapely.box(*(shapely.total_bounds(lines) + 10 * EDGE_DEG * np.array([-1, -1, 1, 1])))
        return shapely.union_all(shapely.intersection(self._parts[parts], frame))


def _inside(ground: shapely.Geometry) -> shapely.Geometry:
    """Without its edge, and without the slivers between polygons that meet."""
    inside = ground.buffer(EDGE_DEG, join_style="mitre").buffer(-2 * EDGE_DEG, join_style="mitre")
    shapely.prepare(inside)
    return inside
