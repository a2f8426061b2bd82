"""The shape of the ground from the parallax of tie points, and where trees, crops or a lack of ties hide it."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from scipy import ndimage

from ..priors import Prior
from ..surface import Relief, Terrain
from ..view import View
from .ground_filter import blurred, general_plane, nearest_known, plateaus, standing_cells, without_pits
from .matching import TIES_KEPT, Pair
from .start import blocks_of
from .ties import Sightlines, gather, poses_of

CELLS_A_PHOTO = 24  # Along its longer side.
TILE_CELLS = 200  # Cameras in one such square share a grid,
MARGIN_CELLS = 48  # which reaches at most this far from each.
MAX_MISS = 4.0  # Standard deviations. A tie whose rays pass farther apart is false.
MAX_HEIGHT_ERROR = 0.025  # Of its range. A tie between photos that are closer together measures no height.
LOWEST_COVER_M = 0.5  # What stands lower than this is not told from the ground.
FARTHEST_FROM_TIE = 9.0  # Cells. Beyond this, ground at the flight's edge is not borne out.
BY_CHANCE = 1e-7  # A patch that several photos show has no ties for a reason, if chance leaves one so seldom.
# Ground is rough where ROUGH_SHARE of its ties lie this far off its smooth surface. Grass is smoother, and most soil.
ROUGH_M = 0.07
VERY_ROUGH_M = 0.22  # Furrows are smoother than this. A dry crop, or scrub with no leaves, is not.
ROUGH_SHARE = 0.25
ROUGH_REACH = 3.0  # Cells.
USUAL_MISS = 0.67  # The median miss of ties that are as exact as expected, in standard deviations.
CURVATURE = 0.05  # The error of a slope that is carried beyond the last tie, over smooth ground.


@dataclass(frozen=True)
class Ground:
    """What the ties show of the ground round some photos. Shapes are in the survey's grid."""

    relief: Relief
    hidden: shapely.Geometry  # Under something that stands on it.
    rough: shapely.Geometry  # Like the top of a crop, or like a deeply ploughed field.
    unmatched: shapely.Geometry  # Far from any tie.


@dataclass(frozen=True)
class _Points:
    origin: np.ndarray
    offsets: np.ndarray  # (n, 3) from it, in single precision to halve a long flight's memory.
    errors_m: np.ndarray  # Of their heights.
    noise: float  # How many times less exact than expected these ties are, by how far their rays miss.


def measure_ground(
    views: dict[int, View], pairs: list[Pair], priors: list[Prior]
) -> tuple[dict[int, View], dict[int, Ground]]:
    """The aligned views, laid on the measured ground and with their `tie_error`; and that ground, for each photo."""
    points, tie_errors = _triangulate(views, pairs)
    indices = np.array(list(views))
    centres = np.array([view.centre[:2] for view in views.values()])
    laid = {}
    grounds = {}
    for block in blocks_of(len(priors), pairs):
        in_block = set(block)
        spans_m = [views[n].height_m * max(views[n].camera.size) / views[n].camera.focal_px for n in block]
        cell_m = max(float(np.median(spans_m)) / CELLS_A_PHOTO, 0.01)
        start = np.min([views[index].centre[:2] for index in block], axis=0)
        tiles = defaultdict(list)
        for index in block:
            square = (views[index].centre[:2] - start) // (TILE_CELLS * cell_m)
            tiles[(*square, id(priors[index].view.terrain))].append(index)
        for members in tiles.values():
            model = priors[members[0]].view.terrain
            tile = _Tile(*_extent([views[index] for index in members], cell_m), cell_m, model)
            flights = {priors[index].flight for index in members}
            near = [n for n in indices[tile.is_near(centres)].tolist() if n in in_block or priors[n].flight in flights]
            own = [index for index in near if index in in_block]
            ground = tile.ground([part for n in own for part in points[n]], [views[n] for n in own])
            # A block that lies wholly on a crop shows it only against the flight's other blocks.
            if (
                ground
                and len(own) < len(near)
                and (whole := tile.ground([part for n in near for part in points[n]], []))
            ):
                ground = replace(ground, hidden=ground.hidden.union(whole.hidden))
            for index in members:
                view = replace(views[index], tie_error=tie_errors[index])
                if ground:
                    grounds[index] = ground
                    view = replace(view, terrain=ground.relief, plane=np.zeros(3))
                elif model:
                    view = replace(view, terrain=model, plane=np.zeros(3)).at_height(view.height_m)
                laid[index] = view
    return laid, grounds


def _triangulate(views: dict[int, View], pairs: list[Pair]) -> tuple[dict[int, list[_Points]], dict[int, float]]:
    """For each photo: the ties of the pairs in which it is first; and how far its ties miss, in radians."""
    points: dict[int, list[_Points]] = defaultdict(list)
    misses = defaultdict(list)
    indices = list(views)
    rows_of = {index: row for row, index in enumerate(indices)}
    renumbered = [replace(pair, first=rows_of[pair.first], second=rows_of[pair.second]) for pair in pairs]
    poses = poses_of(list(views.values()))
    for ties in gather(list(views.values()), renumbered, TIES_KEPT):
        lines = Sightlines(ties, poses)
        places = lines.meet(1, plane_share=1e-4, passes=1)[0]
        lengths = np.sqrt((lines.reproject(places)[0] ** 2).sum(axis=(2, 3)))
        angles = np.linalg.norm(lines.directions[:, :, 0] - lines.directions[:, :, 1], axis=-1)
        shares = np.linalg.norm(ties.errors_rad, axis=-1) / np.maximum(angles, 1e-9)
        ranges_m = (places * lines.directions[:, :, 0]).sum(axis=-1)
        good = ties.present & (lengths < MAX_MISS) & (shares < MAX_HEIGHT_ERROR) & (ranges_m > 0)
        usual_misses = np.median(lengths, axis=1)
        usual = usual_misses * ties.errors_rad[:, 0].max(axis=1)
        for row, (first, second) in enumerate(ties.photos):
            errors_m = (shares[row] * ranges_m[row])[good[row]].astype(np.float32)
            offsets = places[row, good[row]].astype(np.float32)
            noise = max(1.0, usual_misses[row] / USUAL_MISS)
            points[indices[first]].append(_Points(lines.origins[row], offsets, errors_m, noise))
            misses[indices[first]].append(usual[row])
            misses[indices[second]].append(usual[row])
    return points, {index: 3 * float(np.median(own)) for index, own in misses.items()}


def _corners(view: View, inset: float = 0.0) -> np.ndarray:
    pixels = (inset + (1 - 2 * inset) * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])) * view.camera.size
    return view.to_ground(pixels)[:, :2]


def _extent(views: list[View], cell_m: float) -> tuple[np.ndarray, tuple[int, int]]:
    """The north-west corner and the shape of a grid under the views. Grids of one cell size line up."""
    places = []
    for view in views:
        offsets = np.nan_to_num(_corners(view) - view.centre[:2]) / cell_m
        places += [view.centre[:2] / cell_m + np.r_[offsets, [(0, 0)]].clip(-MARGIN_CELLS, MARGIN_CELLS)]
    west, south = np.floor(np.min(places, axis=(0, 1))) - 4
    east, north = np.ceil(np.max(places, axis=(0, 1))) + 4
    return np.array([west, north]) * cell_m, (int(north - south), int(east - west))


def _untied_patches(distances: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """The empty circles, with their centres in the overlap, that are too wide for ties as dense as the flight's."""
    empty_shares = blurred(distances > 0, overlap & (distances < 2), 4, 0.8).clip(0.2, 0.8)
    radii = np.sqrt(math.log(BY_CHANCE) / np.log(empty_shares) / math.pi)
    centres = overlap & (distances > radii)
    if not centres.any():
        return centres
    from_centre, nearest = nearest_known(centres)
    return np.asarray(from_centre < radii[nearest])


@dataclass(frozen=True)
class _Tile:
    """A grid to be filled. Heights within it are counted in cells, so that a slope is a difference."""

    corner: np.ndarray
    shape: tuple[int, int]
    cell_m: float
    model: Terrain | None

    def _cells(self, places: np.ndarray) -> np.ndarray:
        """Columns and rows, as fractions."""
        return np.asarray((places[..., :2] - self.corner) * (1, -1) / self.cell_m)

    def is_near(self, centres: np.ndarray) -> np.ndarray:
        """Whether each of (n, 2) cameras may have ties in the grid."""
        half = np.array(self.shape[::-1]) / 2
        return np.asarray((abs(self._cells(centres) - half) < half + CELLS_A_PHOTO).all(axis=1))

    def ground(self, parts: list[_Points], views: list[View]) -> Ground | None:
        """None if too few ties measure a height, as in a hover."""
        places = np.vstack([np.empty((0, 3)), *(part.origin + part.offsets for part in parts)])
        columns, rows = np.floor(self._cells(places)).astype(int).T
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
        if inside.sum() < 12:
            return None
        cells = (rows * self.shape[1] + columns)[inside]
        places = places[inside]
        errors = np.concatenate([part.errors_m for part in parts])[inside] / self.cell_m
        tolerance = max(LOWEST_COVER_M / self.cell_m, 4 * float(np.median(errors)))

        # The grid holds heights above the user's model, which keeps whatever that shows between the ties.
        floors = self._model_heights()
        heights = (places[:, 2] - (self.model.elevation(places) if self.model else 0)) / self.cell_m
        counts = self._sum(cells, None)
        medians = np.full(self.shape, np.nan)
        order = np.lexsort((heights, cells))
        filled, starts = np.unique(cells[order], return_index=True)
        medians.flat[filled] = heights[order][starts + (counts.flat[filled].astype(int) - 1) // 2]
        medians = without_pits(medians, counts, tolerance)

        known = np.isfinite(medians)
        distances, nearest = nearest_known(known)
        standing = standing_cells(medians + floors, tolerance)
        top = medians[nearest]
        raised = plateaus(medians, distances, tolerance)  # A step that the user's model has too is ground.

        on_ground = (known & ~standing).flat[cells] & (abs(heights - top.flat[cells]) < tolerance)
        weights = on_ground / (1 + (errors / np.median(errors)) ** 2)
        level, error = self._surface(self._sum(cells, weights * heights), self._sum(cells, weights))
        error = np.hypot(error, np.clip((top - level) / 2, 0, 2) * standing[nearest])
        # In a tall crop, or at the edge of a bush, ties of both kinds share a cell.
        is_high = heights - ndimage.maximum_filter(level, 3).flat[cells] > np.maximum(tolerance, 3 * errors)
        mixed = blurred(self._sum(cells, is_high) / np.maximum(counts, 1), counts, 0.8, 0) > 0.3
        pairs = np.repeat(np.arange(len(parts)), [len(part.errors_m) for part in parts])[inside]
        noise = errors * np.array([part.noise for part in parts])[pairs]
        rough, very_rough = self._roughness(places, cells, pairs, heights, noise, level, ~(standing | mixed))
        hidden = ((standing | mixed | very_rough)[nearest] | raised) & (distances < FARTHEST_FROM_TIE)
        # Leaves look different from each side, so much of a tree has no ties at all.
        untied = _untied_patches(distances, self._views_of_each_cell(views) >= 3)
        hidden = ndimage.binary_propagation(hidden, mask=hidden | untied)
        unmatched = untied | (distances > FARTHEST_FROM_TIE)

        level_m, distances_m, error_m = ((grid * self.cell_m).astype(np.float32) for grid in (level, distances, error))
        relief = Relief(level_m, distances_m, self.corner, self.cell_m, error_m, self.model)
        return Ground(relief, self._outline(hidden), self._outline(rough[nearest]), self._outline(unmatched))

    def _roughness(
        self,
        places: np.ndarray,
        cells: np.ndarray,
        pairs: np.ndarray,
        heights: np.ndarray,
        errors: np.ndarray,
        level: np.ndarray,
        is_open: np.ndarray,
    ) -> tuple[np.ndarray, ...]:
        """The cells that are rough, and those that are very rough. All but `level` and `is_open` have a row a tie."""
        off = heights - ndimage.map_coordinates(level, self._cells(places).T[::-1] - 0.5, order=1, mode="nearest")
        counted = is_open.flat[cells]
        # What a pair's ties share is an error of its alignment.
        limit = VERY_ROUGH_M / self.cell_m
        off -= (np.bincount(pairs, off.clip(-limit, limit) * counted) / (np.bincount(pairs, counted) + 1))[pairs]
        counts = self._sum(cells, counted)
        marks = (abs(off) > np.maximum(off_m / self.cell_m, 2.5 * errors) for off_m in (ROUGH_M, VERY_ROUGH_M))
        shares = (self._sum(cells, is_off & counted) / np.maximum(counts, 1) for is_off in marks)
        return tuple(blurred(share, np.minimum(counts, 4), ROUGH_REACH, 0) > ROUGH_SHARE for share in shares)

    def _sum(self, cells: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(cells, values, self.shape[0] * self.shape[1]).reshape(self.shape).astype(float)

    def _model_heights(self) -> np.ndarray:
        if not self.model:
            return np.zeros(self.shape)
        centres = (np.moveaxis(np.indices(self.shape)[::-1], 0, -1) + 0.5) * (1, -1) * self.cell_m + self.corner
        return self.model.elevation(centres) / self.cell_m

    def _surface(self, totals: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ground's height in every cell, and its error. It follows the ties closely where there are any."""
        known = weights > 0
        means = np.where(known, totals / np.maximum(weights, 1e-12), np.nan)
        distances, nearest = nearest_known(known)
        # Far from the ties the user's model is the best guide, at the level that they give it.
        plane = np.nanmedian(means) if self.model else general_plane(means)
        bumps = means - plane
        broad = blurred(bumps, known, 3, blurred(bumps, known, 8, 0))
        fine = broad + blurred(bumps - broad, np.minimum(weights, 3), 0.9, 0)
        # Across a step the ground is at either height, and beyond the ties it bends as it does among them.
        rest = (bumps - broad)[nearest]
        step = (ndimage.maximum_filter(rest, 5) - ndimage.minimum_filter(rest, 5)) / 4
        bending = np.sqrt(blurred(np.hypot(*np.gradient(fine)) ** 2, known, 5, 0))
        return plane + fine, np.hypot(step, np.hypot(CURVATURE, bending) * distances)

    def _views_of_each_cell(self, views: list[View]) -> np.ndarray:
        total = np.zeros(self.shape, np.uint16)
        for corners in (self._cells(_corners(view, 0.05)) for view in views):
            if (abs(corners) < 1e4).all():
                total += cv2.fillConvexPoly(np.zeros(self.shape, np.uint8), corners.astype(np.int32), 1) > 0
        return total

    def _outline(self, marked: np.ndarray) -> shapely.Geometry:
        edges = np.diff(np.pad(marked, ((0, 0), (1, 1))).astype(int), axis=1)
        rows, starts = np.nonzero(edges > 0)
        runs = shapely.union_all(shapely.box(starts, rows, np.nonzero(edges < 0)[1], rows + 1))
        return shapely.transform(runs, lambda cells: cells * (1, -1) * self.cell_m + self.corner)
