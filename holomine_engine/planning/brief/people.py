"""How many people live near each cluster."""

from pathlib import Path

import numpy as np
import shapely
from rasterio import Affine
from rasterio.enums import Resampling
from rasterio.errors import RasterioError

from ...errors import InputError
from ...files.layers import read_layer
from ...files.raster_values import Band
from ...files.rasters import is_placed, open_raster
from ...geometry.geodesy import convert_bending
from ...grids.cells import Lattice
from ...grids.overlays import skipped_shapes
from ...language import tr
from ..land import RASTER_SUFFIXES

PIXELS_ACROSS = 10  # The distance that counts as near.
MAX_PIXELS = 16_000_000
_PEOPLE_NAMES = (r"population|pop|people|poblacion|habitantes|населення", r"(population|pop|people|poblacion)[ _]?\w+")


def _from_raster(path: Path, zones: np.ndarray, crs: str, near_m: float) -> np.ndarray:
    west, south, east, north = shapely.total_bounds(zones)
    pixel_m = max(near_m / PIXELS_ACROSS, np.sqrt((east - west) * (north - south) / MAX_PIXELS))
    shape = (int((north - south) / pixel_m) + 1, int((east - west) / pixel_m) + 1)
    lattice = Lattice(Affine(pixel_m, 0, west, 0, -pixel_m, north), shape, crs)
    with open_raster(path) as dataset:
        if not is_placed(dataset):
            raise InputError(tr("{file} has no coordinate system.", file=path.name))
        try:
            people = Band(dataset, 1).resample(crs, lattice.placing, shape, Resampling.sum)
        except RasterioError as error:
            raise InputError(
                tr("{file} cannot be read: {cause}", file=path.name, cause=error.__cause__ or error)
            ) from None
    totals = []
    for zone in zones:
        (bottom, top), (left, right) = lattice.pixels(np.reshape(zone.bounds, (2, 2)))
        rows, columns = np.mgrid[max(top, 0) : min(bottom + 1, shape[0]), max(left, 0) : min(right + 1, shape[1])]
        shapely.prepare(zone)
        own = people[rows, columns].ravel()[shapely.contains_xy(zone, lattice.centres(rows.ravel(), columns.ravel()))]
        totals.append(np.nansum(own) if np.isfinite(own).any() else np.nan)
    return np.array(totals)


def _from_layer(path: Path, field: str | None, zones: np.ndarray, crs: str, warnings: list[str]) -> np.ndarray:
    """A polygon's people are spread evenly over it, and a point's are all at the point."""
    layer = read_layer(path)
    name = layer.named(field) if field else layer.guess(*_PEOPLE_NAMES)
    if not name:
        raise InputError(
            tr(
                "Name the field of {layer} that holds the people: {columns}.",
                layer=layer.name,
                columns=", ".join(layer.columns),
            )
        )
    people = layer.numbers(name)
    shapes = convert_bending(*layer.shapes(), crs)
    warnings += skipped_shapes(layer.name, int(shapely.is_missing(shapes).sum()))
    zone, place = shapely.STRtree(shapely.make_valid(shapes)).query(zones, "intersects")
    if blank := len(np.unique(place[np.isnan(people[place])])):
        warnings.append(
            tr(
                "{blank:,} places of {layer} near the clusters have no number of people, and count as 0.",
                blank=blank,
                layer=layer.name,
            )
        )
    areas = shapely.area(shapes[place])
    within = shapely.area(shapely.intersection(zones[zone], shapely.make_valid(shapes[place])))
    shares = np.divide(within, areas, out=np.ones(len(areas)), where=areas > 0)
    return np.bincount(zone, shares * np.nan_to_num(people[place]), len(zones))


def people_near(
    path: Path, field: str | None, clusters: np.ndarray, crs: str, near_m: float, warnings: list[str]
) -> tuple[np.ndarray, float]:
    """For each cluster, or NaN where the layer does not reach; and for all together, with each person counted once.

    `clusters` are polygons in the system `crs`, in metres. A raster holds the people in each of its pixels.
    """
    zones = shapely.buffer(clusters, near_m)
    zones = np.append(zones, shapely.get_parts(shapely.union_all(zones)))
    if path.suffix.lower() in RASTER_SUFFIXES:
        totals = _from_raster(path, zones, crs, near_m)
    else:
        totals = _from_layer(path, field, zones, crs, warnings)
    if (totals < 0).any():
        raise InputError(tr("{file} holds negative numbers of people.", file=path.name))
    if not np.nansum(totals):
        warnings.append(tr("{file} has nobody near any cluster. Check that it covers the area.", file=path.name))
    return totals[: len(clusters)], float(np.nansum(totals[len(clusters) :]))
