"""Fitting alpha to a scan of a really buried object, and telling whether the object is in that scan at all."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from .focusing import without_background

MAX_MISALIGNMENT_PX = 6
MAX_DECOYS = 40
MIN_IMPROVEMENT = 0.01  # Of the scan's variance. Less is lost in what differs between two scans of one patch.


@dataclass(frozen=True)
class AlphaFit:
    """Scores are peaks of the normalised cross-correlation with the buried scan, from 0 to 1."""

    alpha: float
    score: float  # Of the best mixture.
    soil_score: float  # Of the soil alone.
    decoy_score: float  # Of the best mixture with an unrelated scan in the object's place.
    other_soil_score: float  # Of the best mixture with an unrelated scan in the soil's place.

    @property
    def is_its_soil(self) -> bool:
        """Whether the soil explains the scan better than any other soil does."""
        return self.score > self.other_soil_score

    @property
    def beats_soil(self) -> bool:
        """Any smooth pattern improves a fit, so the object must improve it more than every decoy does."""
        return self.score > self.decoy_score and self.score**2 - self.soil_score**2 >= MIN_IMPROVEMENT


def _windows(field: np.ndarray) -> np.ndarray:
    """The field's middle at every shift, as rows with mean 0."""
    reach = min(MAX_MISALIGNMENT_PX, min(field.shape) // 4)
    rows, columns = np.subtract(field.shape, 2 * reach)
    corners = product(range(2 * reach + 1), repeat=2)
    cuts = without_background(np.array([field[y : y + rows, x : x + columns] for y, x in corners], np.complex64))
    return cuts.reshape(len(cuts), -1)


def _best_mixture(target: np.ndarray, objects: np.ndarray, soils: np.ndarray) -> tuple[float, float]:
    """Alpha and the score, by least squares for every pair of an object's window and a soil's."""
    object_power = (abs(objects) ** 2).sum(axis=1)[:, None]
    soil_power = (abs(soils) ** 2).sum(axis=1)
    overlap = objects.conj() @ soils.T
    on_object = (objects.conj() @ target)[:, None]
    on_soil = soils.conj() @ target
    determinant = object_power * soil_power * (1 + 1e-5) - abs(overlap) ** 2
    of_object = (soil_power * on_object - overlap * on_soil) / determinant
    of_soil = (object_power * on_soil - overlap.conj() * on_object) / determinant
    explained = (of_object * on_object.conj() + of_soil * on_soil.conj()).real / (abs(target) ** 2).sum()
    best = np.unravel_index(explained.argmax(), explained.shape)
    alpha = abs(of_object[best]) / (abs(of_object[best]) + abs(of_soil[best]))
    return float(alpha), float(np.sqrt(explained[best]))


def fit_alpha(buried: np.ndarray, in_air: np.ndarray, soil: np.ndarray, decoys: np.ndarray) -> AlphaFit:
    """The mixture of two fields (rows, columns) that is most like the buried one. `decoys` are unrelated fields.

    Each scan has its own phase, and the object and the soil may each be out of line, so those are fitted too.
    """
    shifted = _windows(buried)
    target = shifted[len(shifted) // 2]
    soils = _windows(soil)
    objects = _windows(in_air)
    alpha, score = _best_mixture(target, objects, soils)
    soil_score = float((abs(soils.conj() @ target) / np.linalg.norm(soils, axis=1)).max() / np.linalg.norm(target))
    chosen = decoys[np.linspace(0, len(decoys) - 1, min(len(decoys), MAX_DECOYS)).astype(int)]
    decoy_score = soil_score
    other_soil_score = 0.0
    for decoy in map(_windows, chosen):
        decoy_score = max(decoy_score, _best_mixture(target, decoy, soils)[1])
        other_soil_score = max(other_soil_score, _best_mixture(target, objects, decoy)[1])
    return AlphaFit(alpha, score, soil_score, decoy_score, other_soil_score)
