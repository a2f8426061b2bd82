"""The outlines of groups of pixels."""

import numpy as np
import rasterio.features
import shapely

from .cells import Lattice


def outlines_of(lattice: Lattice, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers above 0 in a raster on the lattice, in order, and a multipolygon for each."""
    if not numbers.any():
        return np.empty(0, int), np.empty(0, object)
    found = rasterio.features.shapes(numbers.astype(np.int32), numbers > 0, transform=lattice.placing)
    pieces = sorted(((int(number), piece["coordinates"]) for piece, number in found), key=lambda piece: piece[0])
    present, piece_counts = np.unique([number for number, _ in pieces], return_counts=True)
    rings = [ring for _, own in pieces for ring in own]
    counts = ([len(ring) for ring in rings], [len(own) for _, own in pieces], piece_counts)
    offsets = [np.cumsum([0, *own]) for own in counts]
    points = np.array([point for ring in rings for point in ring])
    return present, shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points, offsets)
