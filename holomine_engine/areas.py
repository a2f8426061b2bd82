"""Reading a user's polygons, and tidying our own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import shapely

from .errors import InputError
from .geodesy import WGS84, convert, convert_shape, utm_epsg


@dataclass(frozen=True)
class Area:
    name: str
    shapes: np.ndarray
    crs: str

    @property
    def epsg(self) -> int:
        """Its own UTM zone."""
        return utm_epsg(convert(shapely.get_coordinates(self.shapes)[:1], self.crs, WGS84))

    def in_crs(self, epsg: int) -> shapely.MultiPolygon:
        moved = convert_shape(self.shapes, self.crs, epsg)
        if not np.isfinite(shapely.get_coordinates(moved)).all():
            raise InputError(f"{self.name} lies far from the imagery. Check its coordinate system.")
        return polygons_of(shapely.union_all(shapely.make_valid(moved)))


def polygons_of(shape: Any) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon([part for part in parts if part.geom_type == "Polygon" and not part.is_empty])


def read_area(path: Path) -> Area:
    """All polygons of one layer. A file of several layers needs `|layername=NAME` after its name."""
    file, _, layer = str(path).partition("|layername=")
    name = Path(file).name
    try:
        layers = [title for title, kind in pyogrio.list_layers(file) if kind]
        if not layer and len(layers) > 1:
            raise InputError(
                f"{name} holds the layers {', '.join(layers)}. Choose one: '{name}|layername={layers[0]}'."
            )
        meta, _, wkb, _ = pyogrio.raw.read(file, layer or next(iter(layers), None), columns=[], force_2d=True)
    except RuntimeError as error:  # The base of all pyogrio's errors.
        raise InputError(f"{name} cannot be read as a vector layer: {error}") from None
    shapes = shapely.from_wkb([] if wkb is None else wkb, on_invalid="fix")
    if not len(shapes):
        raise InputError(f"{name} holds no polygons.")
    if others := int((shapely.get_dimensions(shapes) < 2).sum()):
        raise InputError(f"{others} of the {len(shapes)} features in {name} are not polygons. Remove or redraw them.")
    if not meta["crs"]:
        raise InputError(f"{name} has no coordinate system. Assign one to it, or restore its .prj file.")
    lon_lat = convert(shapely.get_coordinates(shapes), meta["crs"], WGS84)
    if not len(lon_lat) or not (abs(lon_lat) <= (360, 90)).all():
        raise InputError(f"The coordinates in {name} do not fit its coordinate system, {meta['crs'][:40]}.")
    return Area(name, shapes, meta["crs"])
