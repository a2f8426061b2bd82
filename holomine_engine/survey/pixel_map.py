"""A surveyed photo's place on the map: from any of its pixels to the ground, and back."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import shapely

from ..geometry.shapes import polygons_of
from .anchors import AnchorGrid

MIN_ANCHORS = 6
# Towards the horizon, an oblique photo's outline ends where its pixels are this many times as long as its finest.
MAX_STRETCH = 3.0
EDGE_STEP_PX = 250  # A straight edge in the photo is a curve on the ground, so it gets a corner this often.


class PixelMap(AnchorGrid):
    """With the shapes of what a photo shows. Its anchors must be `possible`."""

    @staticmethod
    def possible(anchors: np.ndarray | None) -> bool:
        """Whether these anchors span enough of a photo to place it."""
        return anchors is not None and len(anchors) >= MIN_ANCHORS and AnchorGrid(anchors).is_usable

    @property
    def _pixels(self) -> np.ndarray:
        return self._anchors[:, :2]

    @cached_property
    def _pixel_sizes_m(self) -> np.ndarray:
        return np.sqrt(abs(np.linalg.det(self.slopes(self._pixels))))

    @cached_property
    def _shown_pixels(self) -> shapely.Polygon:
        near = self._pixel_sizes_m <= MAX_STRETCH * self._pixel_sizes_m.min()
        hull = shapely.multipoints(self._pixels[near]).convex_hull
        return hull if hull.area else shapely.multipoints(self._pixels).convex_hull

    @cached_property
    def outline(self) -> shapely.MultiPolygon:
        """The ground that the photo shows."""
        return self.shape_on_ground(self._shown_pixels)

    @cached_property
    def centre(self) -> np.ndarray:
        """East and north of the middle of the picture, where it is seen best."""
        return self.to_ground(shapely.get_coordinates(self._shown_pixels.centroid))[0]

    @cached_property
    def pixel_m(self) -> float:
        """The ground in a typical pixel."""
        return float(np.median(self._pixel_sizes_m))

    def shape_on_ground(self, pixels: shapely.Geometry) -> shapely.MultiPolygon:
        """A part of the photo, on the map."""
        return _carried(pixels.segmentize(EDGE_STEP_PX), self.to_ground)

    def shape_in_pixels(self, ground: shapely.Geometry) -> shapely.MultiPolygon:
        """Ground that the photo shows, in its pixels."""
        return _carried(ground.segmentize(EDGE_STEP_PX * self.pixel_m), self.to_pixels)


def _carried(shape: shapely.Geometry, warp: Callable[[np.ndarray], np.ndarray]) -> shapely.MultiPolygon:
    return polygons_of(shapely.make_valid(shapely.transform(shape, warp)))
