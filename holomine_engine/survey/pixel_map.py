"""A surveyed photo's place on the map: from any of its pixels to the ground, and back."""

from functools import cached_property

import cv2
import numpy as np
import scipy
import shapely

from ..geometry.shapes import polygons_of

MIN_ANCHORS = 6
# Towards the horizon, an oblique photo's outline ends where its pixels are this many times as long as its finest.
MAX_STRETCH = 3.0
EDGE_STEP_PX = 250  # A straight edge in the photo is a curve on the ground, so it gets a corner this often.


class _Warp:
    """A perspective view of a plane, and a thin-plate spline for what the lens and the relief add to it."""

    def __init__(self, source: np.ndarray, target: np.ndarray) -> None:
        self._from = source.mean(axis=0)
        self._to = target.mean(axis=0)
        self._scale = float(np.ptp(source, axis=0).max())
        local = (source - self._from) / self._scale
        self._homography = cv2.findHomography(local, target - self._to)[0]
        self._rest = scipy.interpolate.RBFInterpolator(local, target - self._in_perspective(local))

    def _in_perspective(self, local: np.ndarray) -> np.ndarray:
        return np.asarray(cv2.perspectiveTransform(local[None], self._homography)[0] + self._to)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        if not len(points):
            return np.empty((0, 2))
        local = (np.asarray(points, float) - self._from) / self._scale
        return np.asarray(self._in_perspective(local) + self._rest(local))


class PixelMap:
    """A smooth map through a photo's anchors: rows of x and y in pixels, and east and north in metres."""

    def __init__(self, anchors: np.ndarray) -> None:
        self._pixels = np.array(anchors[:, :2], float)
        self._ground = np.array(anchors[:, 2:], float)

    @staticmethod
    def possible(anchors: np.ndarray | None) -> bool:
        """Whether these anchors span enough of a photo to place it."""
        if anchors is None or len(anchors) < MIN_ANCHORS:
            return False
        return bool(np.linalg.matrix_rank(anchors[:, :2] - anchors[0, :2]) == 2)

    @cached_property
    def to_ground(self) -> _Warp:
        """Takes pixels of shape (N, 2), and gives east and north of shape (N, 2)."""
        return _Warp(self._pixels, self._ground)

    @cached_property
    def to_pixels(self) -> _Warp:
        """The reverse of `to_ground`. Far outside the photo its values mean nothing."""
        return _Warp(self._ground, self._pixels)

    @cached_property
    def _pixel_sizes_m(self) -> np.ndarray:
        here, right, down = (self.to_ground(self._pixels + step) for step in ((0, 0), (1, 0), (0, 1)))
        return np.sqrt(abs(np.linalg.det(np.stack([right - here, down - here], axis=1))))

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


def _carried(shape: shapely.Geometry, warp: _Warp) -> shapely.MultiPolygon:
    return polygons_of(shapely.make_valid(shapely.transform(shape, warp)))
