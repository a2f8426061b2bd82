"""Evening out exposure: gains that make photos agree on the colour of the ground that they share.

In logarithms, what a photo shows of a spot is the spot's own colour, plus the photo's gain, plus a shading that all
of a flight's photos share: the lens darkens the corners, and ground looks brighter with the sun behind the camera.
Gains and shading are fitted together by robust least squares, with the spots' colours eliminated.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.linalg import cg

from ...survey.pixel_map import PixelMap

SPOTS_A_SIDE = 12  # About this many spots are compared across one photo.
# How many spots' worth of evidence says that a gain is 1. Without it, small errors add up along a long flight.
PRIOR_SPOTS = 0.5
USABLE_LEVELS = (8, 247)  # Outside these, a channel is black or burnt out, and does not follow the gain.
# The robust loss's scale in each round. A tree stands over different ground in each photo, and must not count.
LOSS_SCALES = (0.3, 0.15, 0.08, 0.05, 0.05)
HUE_WEIGHT = 4  # Exposure hardly changes the hue, so another hue is a sure sign of another thing.


@dataclass(frozen=True)
class Samples:
    """One photo's view of the spots of a lattice on the ground."""

    spots: np.ndarray  # (N,) complex: the lattice's column and row.
    log_colours: np.ndarray  # (N, 3)
    shading_terms: np.ndarray  # (N, 3)


@dataclass(frozen=True)
class Exposure:
    """How much brighter than the mosaic a photo is, in natural logarithms."""

    gains: np.ndarray  # (3,): red, green and blue.
    shading: np.ndarray  # (3,): a factor for each shading term.

    def correction(self, pixel_map: PixelMap, ground: np.ndarray) -> np.ndarray:
        """What to multiply the photo's colours by, of shape (N, 3), at places of shape (N, 2)."""
        return np.exp(-self.log_brightness(_shading_terms(pixel_map, ground)), dtype=np.float32)

    def log_brightness(self, shading_terms: np.ndarray) -> np.ndarray:
        """Of each channel, (N, 3), at places with these shading terms, (N, 3)."""
        return np.asarray(self.gains + (shading_terms @ self.shading)[:, None])


def _shading_terms(pixel_map: PixelMap, ground: np.ndarray) -> np.ndarray:
    """East and north of the photo's middle, and that distance squared, each with a mean of about 0 over the photo."""
    offsets = ((ground - pixel_map.centre) / np.sqrt(pixel_map.outline.area)).clip(-1, 1)
    return np.asarray(np.c_[offsets, (offsets**2).sum(axis=1) - 1 / 6])


def lattice_spacing_m(pixel_maps: Sequence[PixelMap]) -> float:
    """The distance between the spots at which photos are compared."""
    return float(np.sqrt(np.median([pixel_map.outline.area for pixel_map in pixel_maps])) / SPOTS_A_SIDE)


def sample(picture: np.ndarray, photo_size: tuple[int, int], pixel_map: PixelMap, spacing_m: float) -> Samples:
    """The mean colour round each spot that the photo shows. `picture` is the photo at any scale."""
    # A photo from much higher than the rest is compared at fewer of the spots.
    stride = max(1, int(np.sqrt(pixel_map.outline.area) / spacing_m / SPOTS_A_SIDE / 2))
    west, south, east, north = np.ceil(np.divide(pixel_map.outline.bounds, spacing_m * stride))
    cells = stride * np.mgrid[west:east, south:north].reshape(2, -1).T
    cells = cells[shapely.contains_xy(pixel_map.outline, *(cells * spacing_m).T)]
    size = np.array(picture.shape[1::-1])
    pixels = pixel_map.to_pixels(cells * spacing_m) * size / photo_size
    columns, rows = pixels.astype(int).clip(0, size - 1).T
    spot_px = max(1, round(spacing_m / pixel_map.pixel_m * size[0] / photo_size[0] / 3))
    colours = cv2.blur(picture, (spot_px, spot_px))[rows, columns]
    usable = ((colours > USABLE_LEVELS[0]) & (colours < USABLE_LEVELS[1])).all(axis=1)
    terms = _shading_terms(pixel_map, cells[usable] * spacing_m)
    return Samples(cells[usable] @ (1, 1j), np.log(colours[usable], dtype=np.float32), terms.astype(np.float32))


def even_out(samples: Sequence[Samples], flights: Sequence[int], held: Sequence[Exposure | None]) -> list[Exposure]:
    """Each photo's exposure. `flights` numbers each photo's flight, from 0. An exposure in `held` stays as it is."""
    photos = np.repeat(np.arange(len(samples)), [len(each.spots) for each in samples])
    lattice, spots = np.unique(np.concatenate([each.spots for each in samples]), return_inverse=True)
    observed = np.vstack([
        each.log_colours - (known.log_brightness(each.shading_terms) if known else 0)
        for each, known in zip(samples, held, strict=True)
    ])  # fmt: skip
    in_flight = _indicator(np.array(flights)[photos], max(flights) + 1)
    shading = [sparse.diags_array(term) @ in_flight for term in np.vstack([each.shading_terms for each in samples]).T]
    is_free = np.array([known is None for known in held], float)[photos]
    design = (sparse.diags_array(is_free) @ sparse.hstack([_indicator(photos, len(samples)), *shading])).tocsr()
    at_spot = _indicator(spots, len(lattice))

    fitted = np.zeros((design.shape[1], 3))
    weights = np.ones(len(spots))
    for scale in LOSS_SCALES:
        evened = observed - design @ fitted
        residuals = evened - at_spot @ (_spot_means(at_spot, weights) @ evened)
        brightness = residuals.mean(axis=1)
        misfit = brightness**2 + HUE_WEIGHT**2 * residuals.var(axis=1)
        weights = 1 / (1 + misfit / scale**2) ** 2
        fitted = _fit(design, at_spot, observed, weights, fitted)
    shadings = fitted[len(samples) :].mean(axis=1).reshape(3, -1).T
    return [held[photo] or Exposure(fitted[photo], shadings[flight]) for photo, flight in enumerate(flights)]


def _spot_means(at_spot: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """The matrix that takes the weighted mean of each spot's observations."""
    return sparse.diags_array(1 / (at_spot.T @ weights)) @ at_spot.T @ sparse.diags_array(weights)


def _fit(
    design: sparse.csr_array, at_spot: sparse.csr_array, observed: np.ndarray, weights: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """The unknowns of each channel, of shape (columns of the design, 3)."""
    weighted = design.T @ sparse.diags_array(weights)
    summed = weighted @ at_spot
    means = _spot_means(at_spot, weights)
    normal = weighted @ design - summed @ (means @ design) + PRIOR_SPOTS * sparse.eye_array(design.shape[1])
    differences = weighted @ observed - summed @ (means @ observed)
    scaling = sparse.diags_array(1 / normal.diagonal())
    return np.column_stack([cg(normal, differences[:, each], start[:, each], M=scaling)[0] for each in range(3)])


def _indicator(columns: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix with a single 1 in each row."""
    return sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)), shape=(len(columns), width))
