"""Between an image's pixels and the ground, by its anchors. It needs only NumPy, so the panels use it too.

Anchors are rows (n, 4) of x_px, y_px, east and north. Between them the mapping is smooth.
"""

import numpy as np

NEAREST = 9


def to_pixels(anchors: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where ground `points` (n, 2) lie in the image (n, 2), and the pixels that a metre east and north make (n, 2, 2).

    A point that the image does not show gets NaN. Each is placed by a plane fitted to the anchors nearest to it.
    """
    pixels = np.full((len(points), 2), np.nan)
    slopes = np.full((len(points), 2, 2), np.nan)
    for index, point in enumerate(points):
        offsets = anchors[:, 2:] - point
        distances = np.hypot(*offsets.T)
        near = np.argsort(distances)[:NEAREST]
        weights = 1 / (distances[near, None] + 0.1 * distances[near].max() + 1e-9) ** 2
        terms = np.c_[np.ones(len(near)), offsets[near]]
        plane, _, rank, _ = np.linalg.lstsq(weights * terms, weights * anchors[near, :2], rcond=1e-9)
        inside = (plane[0] >= anchors[:, :2].min(axis=0)) & (plane[0] <= anchors[:, :2].max(axis=0))
        if rank == 3 and inside.all():
            pixels[index] = plane[0]
            slopes[index] = plane[1:].T
    return pixels, slopes
