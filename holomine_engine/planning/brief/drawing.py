"""The brief's map, as SVG. It has no coordinates, and shows nothing finer than a square of 500 m."""

from html import escape

import numpy as np
import shapely

from ...geometry.rounding import round_down
from ...grids.cells import DISTRICT_FIELD
from .stored_plan import StoredPlan

FINEST_M = 500
UNIT_M = 10  # Of the drawing.
WIDTH_PX = 900
HEIGHT_PX = 640
NUMBER_PX = 13
# Told apart by colour-blind readers, and in grey.
LEGEND = {
    "clearance": ("#c81e1e", "Planned: clear a confirmed hazard"),
    "survey": ("#2b7fc0", "Planned: survey for mines"),
    "hazard": ("#f2b04c", "Recorded hazard, not in this plan"),
    "left-out": ("#c9bfe0", "High risk, not in this plan"),
    "land": ("#f3f1ea", "Other land: not known to be safe"),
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


def _path(shapes: np.ndarray | shapely.Geometry, attributes: str) -> str:
    rings = shapely.get_rings(shapely.get_parts(shapely.simplify(shapes, UNIT_M)))
    points = ((shapely.get_coordinates(ring)[:-1] * (1, -1) / UNIT_M).round().astype(int) for ring in rings)
    outline = "".join(f"M{' '.join(map(str, own.ravel()))}z" for own in points)
    return f'<path d="{outline}" fill-rule="evenodd" {attributes}/>' if outline else ""


def _view(shapes: np.ndarray) -> np.ndarray:
    """Left, top, width and height of a view round the shapes, in the drawing's units."""
    west, south, east, north = shapely.total_bounds(shapes) / UNIT_M
    size = np.array([WIDTH_PX, HEIGHT_PX])
    size = size * max(1.15 * (east - west) / WIDTH_PX, 1.15 * (north - south) / HEIGHT_PX, 8000 / UNIT_M / WIDTH_PX)
    return np.append(np.array([west + east, -north - south]) / 2 - size / 2, size).round()


def _labels(shapes: np.ndarray, texts: list[str], taken: list[np.ndarray], pixel: float, kind: str) -> str:
    """Those that would cover an earlier one are hidden, until a reader zooms in."""
    labels = []
    for point, text in zip(shapely.point_on_surface(shapes), texts, strict=True):
        box = np.array(
            [point.x / UNIT_M, -point.y / UNIT_M, 0.33 * NUMBER_PX * pixel * len(text), 0.55 * NUMBER_PX * pixel]
        )
        others = np.reshape(taken, (-1, 4))
        is_hidden = (abs(others[:, :2] - box[:2]) < others[:, 2:] + box[2:]).all(axis=1).any()
        taken += [] if is_hidden else [box]
        hidden = ' visibility="hidden"' * bool(is_hidden)
        labels.append(
            f'<text class="{kind}" x="{box[0]:.0f}" y="{box[1]:.0f}" dy=".35em"{hidden}>{escape(text)}</text>'
        )
    return "".join(labels)


def map_of(plan: StoredPlan, listed: np.ndarray, numbers: list[str]) -> tuple[str, str]:
    """The SVG, and the length of its scale bar in words. The clusters at the indices `listed` get these `numbers`."""
    clusters, hazards, left_out = (
        generalised(layer.shapes, plan.cell_m) for layer in (plan.clusters, plan.hazards, plan.left_out)
    )
    view = _view(clusters)
    whole = _view(np.concatenate([clusters, plan.districts.shapes]))
    pixel = view[2] / WIDTH_PX
    bar_km = round_down(view[2] * UNIT_M / 1000 / 4)
    kinds = np.where(plan.is_clearance, "clearance", "survey")
    names = plan.districts.texts(DISTRICT_FIELD)
    named = np.flatnonzero(
        [bool(name) and shape is not None for name, shape in zip(names, plan.districts.shapes, strict=True)]
    )
    taken: list[np.ndarray] = []
    parts = [
        f'<svg id="map" xmlns="http://www.w3.org/2000/svg" viewBox="{" ".join(map(str, view))}" width="{WIDTH_PX}" '
        f'height="{HEIGHT_PX}" data-whole="{" ".join(map(str, whole))}" data-unit-m="{UNIT_M}" role="img" '
        f'aria-label="Map of the plan"><g stroke-width="{0.8 * pixel:.2f}" stroke-linejoin="round">',
        *(_path(shape, f'fill="{LEGEND["land"][0]}" stroke="#9a9a94"') for shape in plan.districts.shapes),
        _path(left_out, f'fill="{LEGEND["left-out"][0]}" data-kind="left-out"'),
        *(_path(shape, f'fill="{LEGEND["hazard"][0]}" data-kind="hazard"') for shape in hazards),
        *(
            _path(shape, f'id="shape-{index}" fill="{LEGEND[kind][0]}" stroke="#fff" data-kind="{kind}"')
            for index, (shape, kind) in enumerate(zip(clusters, kinds, strict=True))
        ),
        f'</g><g id="labels" font-size="{NUMBER_PX * pixel:.1f}" stroke-width="{2.6 * pixel:.2f}" stroke="#fff" '
        'paint-order="stroke" text-anchor="middle" stroke-linejoin="round"><g font-weight="bold">',
        _labels(clusters[listed], numbers, taken, pixel, "number"),
        '</g><g fill="#55524a">',
        _labels(plan.districts.shapes[named], [str(names[index]) for index in named], taken, pixel, "name"),
        f'</g></g><path id="bar" d="M{view[0] + 20 * pixel:.0f} {view[1] + view[3] - 16 * pixel:.0f}'
        f'h{bar_km * 1000 / UNIT_M:.0f}" stroke="#000" stroke-width="{3 * pixel:.1f}"/></svg>',
    ]
    return "".join(parts), f"{bar_km:g} km"
