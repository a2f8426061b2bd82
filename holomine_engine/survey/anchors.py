"""Between an image's pixels and the ground, by its anchors. It needs only NumPy, so the panels use it too.

Anchors are rows (n, 4) of x_px, y_px, east and north. Their pixels lie on a grid, which lacks those above the horizon.
"""

from itertools import product

import numpy as np

NEWTON_STEPS = 12
SETTLED_PX = 0.01
EDGE_PX = 0.01  # Anchors are stored rounded.


class AnchorGrid:
    """The map through an image's anchors. It goes on beyond them, where its values soon mean nothing."""

    def __init__(self, anchors: np.ndarray) -> None:
        self._anchors = np.asarray(anchors, float)
        self._xs, columns = np.unique(self._anchors[:, 0], return_inverse=True)
        self._ys, rows = np.unique(self._anchors[:, 1], return_inverse=True)
        ground = np.full((len(self._ys), len(self._xs)), complex("nan"))
        ground[rows, columns] = self._anchors[:, 2:] @ (1, 1j)
        known = np.isfinite(ground)
        self._whole_cells = known[1:, 1:] & known[1:, :-1] & known[:-1, 1:] & known[:-1, :-1]
        if self.is_usable:
            self._ground = _with_border(_with_border(_filled(ground)).T).T

    @property
    def is_usable(self) -> bool:
        """Whether the anchors span any ground."""
        return bool(self._whole_cells.any())

    def shows(self, pixels: np.ndarray) -> np.ndarray:
        """Whether each of the `pixels` (n, 2) lies between anchors."""
        shown = np.zeros(len(pixels), bool)
        whole = np.pad(self._whole_cells, 1)
        for shift in product((-EDGE_PX, EDGE_PX), repeat=2):
            x, y = (pixels + shift).T
            shown |= whole[np.searchsorted(self._ys, y), np.searchsorted(self._xs, x)]
        return shown

    def to_ground(self, pixels: np.ndarray) -> np.ndarray:
        """East and north (n, 2) of `pixels` (n, 2)."""
        return _as_rows(self._at(pixels)[0])

    def slopes(self, pixels: np.ndarray) -> np.ndarray:
        """The metres east and north (rows) that a pixel right and down (columns) make, (n, 2, 2)."""
        _, right, down = self._at(pixels)
        return np.stack([_as_rows(right), _as_rows(down)], axis=-1)

    def to_pixels(self, ground: np.ndarray) -> np.ndarray:
        """The reverse of `to_ground`, by Newton's method from the nearest anchor."""
        wanted = np.asarray(ground, float) @ (1, 1j)
        pixels = self._anchors[abs(wanted[:, None] - self._anchors[:, 2:] @ (1, 1j)).argmin(axis=1), :2]
        longest_px = max(np.diff(self._xs).max(), np.diff(self._ys).max())
        moving = np.arange(len(wanted))
        for _ in range(NEWTON_STEPS):
            here, right, down = self._at(pixels[moving])
            miss = wanted[moving] - here
            area = (right.conj() * down).imag
            step = np.c_[(miss.conj() * down).imag, (right.conj() * miss).imag] / np.where(area, area, 1)[:, None]
            length_px = np.hypot(*step.T)
            pixels[moving] += step / np.maximum(length_px / longest_px, 1)[:, None]
            if not len(moving := moving[length_px > SETTLED_PX]):
                break
        return pixels

    def _at(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """East + i north, and its change with a pixel right and with a pixel down."""
        columns, across, by_x = _weights(self._xs, np.asarray(pixels, float)[:, 0])
        rows, down, by_y = _weights(self._ys, np.asarray(pixels, float)[:, 1])
        near = self._ground[rows[:, :, None], columns[:, None]]
        in_rows = (near @ np.stack([across, by_x], axis=-1)).swapaxes(1, 2)
        here, right = (in_rows * down[:, None]).sum(axis=-1).T
        return here, right, (in_rows[:, 0] * by_y).sum(axis=-1)


# From the powers of the share of the way between two anchors, to the weights of the four nearest.
_STRAIGHT = np.array([[0, 1, 0, 0], [0, -1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
_CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def _weights(nodes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Along one axis, each (n, 4): indices into the grid with its border, their weights, and those weights' slopes.

    Evenly spaced anchors sample a smooth map, as of a lens. Uneven ones mark where a sonar's track bends.
    """
    widths = np.diff(nodes)
    basis = _CATMULL_ROM if np.ptp(widths) < 10 * EDGE_PX else _STRAIGHT
    cells = (np.searchsorted(nodes, values, "right") - 1).clip(0, len(widths) - 1)
    shares = (values - nodes[cells]) / widths[cells]
    within = shares.clip(0, 1)
    powers = np.vander(within, 4, increasing=True)
    slopes = (powers[:, :3] * (1, 2, 3)) @ basis[1:]
    weights = powers @ basis + (shares - within)[:, None] * slopes
    return cells[:, None] + np.arange(4), weights, slopes / widths[cells, None]


def _with_border(grid: np.ndarray) -> np.ndarray:
    """With one more row at each end, which goes on bending as the rows before it do."""
    onward = np.array([3, -3, 1] if len(grid) > 2 else [2, -1])
    return np.vstack([onward @ grid[: len(onward)], grid, onward @ grid[::-1][: len(onward)]])


def _filled(grid: np.ndarray) -> np.ndarray:
    """Missing anchors go straight on from their neighbours."""
    for _ in range(0 if np.isfinite(grid).all() else max(grid.shape)):
        for lines in (grid, grid[::-1], grid.T, grid.T[::-1]):
            lines[2:] = np.where(np.isnan(lines[2:]), 2 * lines[1:-1] - lines[:-2], lines[2:])
    return grid


def _as_rows(values: np.ndarray) -> np.ndarray:
    return np.column_stack([values.real, values.imag])


def on_ground(anchors: np.ndarray | None, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position (n, 2) of each of the `pixels` (n, 2), and its size (n,) in metres. NaN outside the anchors."""
    if anchors is None or not (grid := AnchorGrid(anchors)).is_usable:
        return np.full((len(pixels), 2), np.nan), np.full(len(pixels), np.nan)
    shown = np.where(grid.shows(pixels), 1, np.nan)
    return shown[:, None] * grid.to_ground(pixels), shown * np.sqrt(abs(np.linalg.det(grid.slopes(pixels))))


def to_pixels(anchors: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where ground `points` (n, 2) lie in the image (n, 2), and the pixels that a metre east and north make (n, 2, 2).

    A point that the image does not show gets NaN.
    """
    pixels = np.full((len(points), 2), np.nan)
    slopes = np.full((len(points), 2, 2), np.nan)
    if len(points) and (grid := AnchorGrid(anchors)).is_usable:
        found = grid.to_pixels(points)
        by_pixel = grid.slopes(found)
        pixel_m = np.sqrt(abs(np.linalg.det(by_pixel)))
        shown = grid.shows(found) & (np.hypot(*(grid.to_ground(found) - points).T) < pixel_m)
        pixels[shown] = found[shown]
        slopes[shown] = np.linalg.inv(by_pixel[shown])
    return pixels, slopes
