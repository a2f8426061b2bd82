"""The distance from each cell's centre to the nearest feature of a layer."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...errors import InputError
from ...files.layers import Layer
from ...geometry.geodesy import in_space, km_per_unit, over_ground
from ...grids.cells import Grid
from ...grids.overlays import skipped_shapes
from ...language import tr
from ...work.threads import CORES

VERTICES_A_CELL = 5
MAX_ADDED_VERTICES = 5_000_000


def distance_km(grid: Grid, layer: Layer, crs: str | None, warnings: list[str]) -> np.ndarray:
    """Zero inside a polygon. Lines are cut into short pieces, and the two at the nearest vertex are measured."""
    shapes, crs = layer.shapes(crs)
    warnings += skipped_shapes(layer.name, int(shapely.is_missing(shapes).sum()))
    parts = shapely.get_parts(shapely.get_parts(shapes))
    solid = shapely.get_dimensions(parts) == 2
    lines = np.concatenate([parts[~solid], shapely.get_rings(parts[solid])])
    step = max(grid.cell_km / VERTICES_A_CELL / km_per_unit(crs), shapely.length(lines).sum() / MAX_ADDED_VERTICES)
    points, owner = shapely.get_coordinates(shapely.segmentize(lines, step), return_index=True)
    vertices = in_space(points, crs)
    placed = np.isfinite(vertices).all(axis=1)
    vertices = vertices[placed]
    owner = owner[placed]
    if not len(vertices):
        raise InputError(tr("{layer} holds nothing to measure a distance to.", layer=layer.name))

    tree = KDTree(vertices, leafsize=32, balanced_tree=False, compact_nodes=False)
    km, nearest = tree.query(grid.space, workers=CORES)
    offsets = grid.space - vertices[nearest]
    for side in (-1, 1) if len(vertices) > len(lines) else ():
        other = (nearest + side).clip(0, len(vertices) - 1)
        along = (vertices[other] - vertices[nearest]) * (owner[other] == owner[nearest])[:, None]
        share = ((offsets * along).sum(axis=1) / np.maximum((along * along).sum(axis=1), 1e-18)).clip(0, 1)
        km = np.minimum(km, np.linalg.norm(offsets - share[:, None] * along, axis=1))
    if solid.any():
        km[grid.sample(grid.lattice.burn(grid.lattice.own(parts[solid], crs))) > 0] = 0
    return over_ground(km).astype(np.float32)
