"""A made-up province in which mines lie near reports and along a former front line."""

from pathlib import Path

import numpy as np
import shapely

from ..files.geopackage import writing
from ..geometry.geodesy import WGS84, convert, utm_epsg
from ..language import tr

SIDE_M = 20_000


def write_province(path: Path, centre: tuple[float, float], rng: np.random.Generator) -> None:
    """Layers called districts, front, events, surveyed and finds."""
    epsg = utm_epsg([centre])
    corner = (convert(centre, WGS84, epsg) - SIDE_M / 2).round(-3)
    along = np.linspace(0, 1, 30)
    front = shapely.LineString(corner + SIDE_M * np.c_[along, 0.5 + 0.22 * np.sin(7 * along - 3.5)])
    on_front = shapely.get_coordinates(front.interpolate(rng.random(40), normalized=True)) + rng.normal(0, 900, (40, 2))
    fields = np.vstack([on_front, corner + SIDE_M * rng.random((25, 2))])
    events, mines = (np.repeat(fields, each, axis=0) for each in (2, 4))
    events, mines = (shapely.points(points + rng.normal(0, 450, points.shape)) for points in (events, mines))
    plots = corner + 1000 * rng.integers(0, SIDE_M // 1000, (330, 2))
    surveyed = shapely.box(*plots.T, *(plots + 1000).T)
    origins = corner + SIDE_M / 3 * np.indices((3, 3)).reshape(2, -1).T
    districts = shapely.box(*origins.T, *(origins + SIDE_M / 3).T)
    names = [tr("District {number}", number=number) for number in range(1, 10)]
    layers = {
        "districts": (districts, {"name": np.array(names, object)}),
        "front": (np.array([front]), {}),
        "events": (events, {"event_type": np.full(len(events), "report", object)}),
        "surveyed": (surveyed, {}),
        "finds": (mines[shapely.intersects(shapely.union_all(surveyed), mines)], {}),
    }
    for name, (shapes, columns) in layers.items():
        with writing(path) as package:
            package.write_layer(name, columns, shapely.to_wkb(shapes), shapes[0].geom_type, f"EPSG:{epsg}", None)
