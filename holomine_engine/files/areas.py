"""Reading a user's polygons, and tidying our own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert, convert_shape, utm_epsg
from ..geometry.shapes import parts_of, polygons_of, repaired
from ..language import tr
from .layers import Layer, read_layer


@dataclass(frozen=True)
class Area:
    """The polygons of a user's layer, in its own coordinate system."""

    name: str
    shapes: np.ndarray
    crs: str
    skipped: int = 0  # Features that were empty.

    @property
    def epsg(self) -> int:
        """Its own UTM zone."""
        return utm_epsg(convert(shapely.get_coordinates(self.shapes)[:1], self.crs, WGS84))

    def in_crs(self, epsg: int) -> shapely.MultiPolygon:
        """All its ground as one shape in another system."""
        moved = convert_shape(self.shapes, self.crs, epsg)
        if not np.isfinite(shapely.get_coordinates(moved)).all():
            raise InputError(tr("{name} lies far from the other data. Check its coordinate system.", name=self.name))
        return polygons_of(shapely.union_all([*map(polygons_of, repaired(moved))]))


def outline_of(cells: np.ndarray, bounds: tuple[int, int, int, int]) -> Any:
    """The marked cells of a grid over a window (left, top, right, bottom), as one shape."""
    left, top, right, bottom = bounds
    x = np.linspace(left, right, cells.shape[1] + 1)
    y = np.linspace(top, bottom, cells.shape[0] + 1)
    edges = np.diff(cells.astype(np.int8), axis=1, prepend=0, append=0)
    rows, starts = np.nonzero(edges > 0)
    _, ends = np.nonzero(edges < 0)
    return shapely.union_all(shapely.box(x[starts], y[rows], x[ends], y[rows + 1])).simplify(0)


def polygons_in(layer: Layer) -> tuple[np.ndarray, str]:
    """Each row's polygons, or None if it is empty, and their coordinate system. Any other shape is an error."""
    if layer.wkb is None or not len(layer.wkb):
        raise InputError(tr("{layer} holds no polygons.", layer=layer.name))
    shapes, crs = layer.shapes()
    if others := int(np.isin(shapely.get_dimensions(shapes), (0, 1)).sum()):
        raise InputError(
            tr(
                "{others} of the {shapes} features in {layer} are not polygons. Remove or redraw them.",
                others=others,
                shapes=len(shapes),
                layer=layer.name,
            )
        )
    for index in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION).tolist():
        parts, _ = parts_of(shapes[index])
        if not shapely.covers(
            shapely.union_all(polygons_of(parts).geoms), parts[shapely.get_dimensions(parts) < 2]
        ).all():
            raise InputError(
                tr(
                    "{where} has a point or line outside its polygons. Remove or redraw that part.",
                    where=layer.row(index),
                )
            )
    return shapes, crs


def read_area(path: Path) -> Area:
    """A layer of polygons, without its fields."""
    layer = read_layer(path, lambda name: False)
    shapes, crs = polygons_in(layer)
    empty = shapely.is_missing(shapes)
    if empty.all():
        raise InputError(tr("{layer} holds no polygons.", layer=layer.name))
    return Area(layer.name, shapes[~empty], crs, int(empty.sum()))
