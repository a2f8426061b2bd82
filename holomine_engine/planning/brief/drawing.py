"""The brief's map, as SVG. It has no coordinates, and shows nothing finer than a square of 500 m."""

from dataclasses import dataclass
from html import escape

import numpy as np
import shapely

from ...geometry.rounding import round_down
from ...grids.cells import DISTRICT_FIELD
from ...language import noted, tr
from .stored_plan import StoredPlan

FINEST_M = 500
UNIT_M = 10  # Of the drawing.
OVERVIEW_PX = (900, 640)
DETAIL_PX = (440, 330)
MAX_DETAILS = 8
LEAST_ROOM_PX = 14  # Across a shape, for its label.
NUMBER_PX = 13
# Told apart by colour-blind readers, and in grey.
LEGEND = {
    "clearance": ("#c81e1e", noted("Planned: clearance of a confirmed hazard")),
    "survey": ("#1a6db0", noted("Planned: survey for mines")),
    "hazard": ("#f2b04c", noted("Recorded hazard, not in this plan")),
    "left-out": ("#c9bfe0", noted("High risk, not in this plan")),
    "land": ("#f3f1ea", noted("Other land: not known to be safe")),
}


def generalised(shapes: np.ndarray, cell_m: float) -> np.ndarray:
    """Each shape as the squares of FINEST_M that it meets, if its cells are smaller than those."""
    if cell_m > 0.98 * FINEST_M:
        return shapes

    def squares(shape: shapely.Geometry) -> shapely.Geometry:
        met = [np.empty((0, 2))]
        for part in shapely.get_parts(shape):
            west, south, east, north = np.floor(np.divide(part.bounds, FINEST_M))
            corners = np.mgrid[west : east + 1, south : north + 1].reshape(2, -1).T * FINEST_M
            met.append(corners[shapely.intersects(part, shapely.box(*corners.T, *(corners + FINEST_M).T))])
        corners = np.unique(np.vstack(met), axis=0)
        return shapely.union_all(shapely.box(*corners.T, *(corners + FINEST_M).T))

    return np.array([squares(shape) for shape in shapes], object)


def _path(shapes: np.ndarray, attributes: str) -> str:
    rings = shapely.get_rings(shapely.get_parts(shapely.simplify(shapes, UNIT_M)))
    points = ((shapely.get_coordinates(ring)[:-1] * (1, -1) / UNIT_M).round().astype(int) for ring in rings)
    outline = "".join(f"M{' '.join(map(str, own.ravel()))}z" for own in points)
    return f'<path d="{outline}" fill-rule="evenodd" {attributes}/>' if outline else ""


def _view(bounds: np.ndarray, size_px: tuple[int, int], least_m: float) -> np.ndarray:
    """Left, top, width and height, in the drawing's units, of a view round these bounds that is `least_m` wide."""
    west, south, east, north = bounds
    pixel_m = max(1.15 * (east - west) / size_px[0], 1.15 * (north - south) / size_px[1], least_m / size_px[0])
    size = pixel_m * np.array(size_px)
    return (np.append(np.array([west + east, -north - south]) / 2 - size / 2, size) / UNIT_M).round()


def _bounds(view: np.ndarray) -> np.ndarray:
    left, top, width, height = view * UNIT_M
    return np.array([left, -top - height, left + width, -top])


def _labels(shapes: np.ndarray, texts: list[str], view: np.ndarray, pixel: float, taken: list[np.ndarray]) -> str:
    """One that would hide its shape or an earlier label is itself hidden, until a reader zooms in."""
    labels = []
    for shape, text in zip(shapes, texts, strict=True):
        middle = shapely.get_coordinates(shape.point_on_surface())[0] * (1, -1) / UNIT_M
        half = NUMBER_PX * pixel * np.array([0.3 * len(text), 0.5])
        room = np.sqrt(shape.area) / UNIT_M
        others = np.reshape(taken, (-1, 4))
        is_shown = (
            room >= LEAST_ROOM_PX * pixel
            and (abs(middle - view[:2] - view[2:] / 2) < view[2:] / 2 - half).all()
            and not (abs(others[:, :2] - middle) < others[:, 2:] + half).all(axis=1).any()
        )
        if is_shown:
            taken.append(np.append(middle, half))
        place = f'x="{middle[0]:.0f}" y="{middle[1]:.0f}" dy=".35em" data-room="{room:.0f}"'
        labels.append(f'<text {place} visibility="{"visible" if is_shown else "hidden"}">{escape(text)}</text>')
    return "".join(labels)


@dataclass(frozen=True)
class Picture:
    """One map."""

    svg: str
    scale: str  # The length of its scale bar.


class Drawing:
    """The plan's shapes. The clusters at the indices `listed` get these `numbers`."""

    def __init__(self, plan: StoredPlan, listed: np.ndarray, numbers: list[str]) -> None:
        self._plan = plan
        self._listed = listed
        self._numbers = numbers
        self._clusters = generalised(plan.clusters.shapes, plan.cell_m)
        self._hazards = generalised(plan.hazards.shapes, plan.cell_m)
        self._left_out = generalised(plan.left_out.shapes, plan.cell_m)
        self._square_m = max(plan.cell_m, FINEST_M)
        self._view = _view(shapely.total_bounds(self._clusters), OVERVIEW_PX, 16 * self._square_m)

    def overview(self) -> Picture:
        """All the land, with the view on the clusters."""
        return self._picture(self._view, OVERVIEW_PX, shapely.box(-1e8, -1e8, 1e8, 1e8))

    def details(self) -> list[Picture]:
        """For paper: closer views of the places with most clusters that are too small for a number in the overview."""
        shapes = self._clusters[self._listed]
        is_small = np.sqrt(shapely.area(shapes)) < LEAST_ROOM_PX * self._view[2] * UNIT_M / OVERVIEW_PX[0]
        points = shapely.get_coordinates(shapely.point_on_surface(shapes[is_small]))
        size_m = np.array(DETAIL_PX) * self._square_m / (1.4 * LEAST_ROOM_PX)
        pictures: list[Picture] = []
        while len(points) and len(pictures) < MAX_DETAILS:
            together = (abs(points[:, None] - points) < 0.42 * size_m).all(axis=2)
            own = together[together.sum(axis=1).argmax()]
            view = _view(np.append(points[own].min(axis=0), points[own].max(axis=0)), DETAIL_PX, size_m[0])
            pictures.append(self._picture(view, DETAIL_PX, shapely.box(*_bounds(view))))
            points = points[~own]
        return pictures

    def _shapes(self, within: shapely.Geometry) -> list[str]:
        def path(shapes: np.ndarray, kind: str, attributes: str = "") -> str:
            return _path(shapes[shapely.intersects(within, shapes)], f'fill="{LEGEND[kind][0]}" {attributes}')

        districts = self._plan.districts.shapes
        kinds = np.where(self._plan.is_clearance, "clearance", "survey")
        return [
            *(path(shape, "land") for shape in districts[:, None]),
            path(self._left_out, "left-out"),
            *(path(shape, "hazard") for shape in self._hazards[:, None]),
            _path(districts[shapely.intersects(within, districts)], 'fill="none" stroke="#6e6c64"'),
            *(
                path(shape, kinds[index], f'id="shape-{index}" stroke="#fff"')
                for index, shape in enumerate(self._clusters[:, None])
            ),
        ]

    def _picture(self, view: np.ndarray, size_px: tuple[int, int], within: shapely.Geometry) -> Picture:
        districts = self._plan.districts
        whole = _view(shapely.total_bounds(np.append(self._clusters, districts.shapes)), size_px, view[2] * UNIT_M)
        pixel = view[2] / size_px[0]
        bar_km = round_down(view[2] * UNIT_M / 1000 / 4)
        names = np.array(districts.texts(DISTRICT_FIELD), object)
        named = names.astype(bool) & ~shapely.is_missing(districts.shapes)
        taken: list[np.ndarray] = []
        parts = [
            f'<svg id="map" xmlns="http://www.w3.org/2000/svg" viewBox="{" ".join(map(str, view))}" '
            f'width="{size_px[0]}" height="{size_px[1]}" data-whole="{" ".join(map(str, whole))}" '
            f'data-unit-m="{UNIT_M}" role="img" aria-label="Map of the plan">',
            f'<g stroke-width="{0.6 * pixel:.2f}" stroke-linejoin="round">',
            *self._shapes(within),
            f'</g><g id="labels" font-size="{NUMBER_PX * pixel:.1f}" text-anchor="middle">',
            '<g font-weight="bold" fill="#fff">',
            _labels(self._clusters[self._listed], self._numbers, view, pixel, taken),
            '</g><g fill="#3d3a34">',
            _labels(districts.shapes[named], names[named].tolist(), view, pixel, taken),
            f'</g></g><path id="bar" d="M{view[0] + 20 * pixel:.0f} {view[1] + view[3] - 16 * pixel:.0f}'
            f'h{bar_km * 1000 / UNIT_M:.0f}" stroke="#000" stroke-width="{3 * pixel:.1f}"/></svg>',
        ]
        return Picture("".join(parts), tr("{length:g} km", length=bar_km))
