"""Sidescan sonar as a Sensor."""

from typing import TYPE_CHECKING

import numpy as np

from ..detection.boxes import Boxes
from ..detection.datasets import Sample
from ..detection.model import MODELS, Detector
from ..detection.sensor import AreaUnit, Sensor
from ..files.images import rescale
from ..language import noted
from .levelling import about_echoes, level_sample
from .search import Scene, search

if TYPE_CHECKING:
    from ..detection.training.recipe import Recipe


class _Sonar(Sensor):
    def find(self, detector: Detector, picture: np.ndarray, sample: Sample, min_score: float) -> Boxes:
        levelled, swath = level_sample(picture, sample)
        scale = levelled.scale(sample.gsd_cm)
        grey = rescale(levelled.grey, scale)
        found = about_echoes(grey, search(detector, Scene(grey, swath and swath.moved(scale)), min_score))
        return found.moved(np.divide(sample.size, grey.shape[::-1]))

    def recipe(self) -> "Recipe":
        from .training.recipe import SonarRecipe

        return SonarRecipe()


SONAR = _Sonar(
    "sonar", MODELS / "sonar.onnx", AreaUnit(noted("a km2"), 100, (10, 30, 100, 300, 1000, 3000)), one_class=True
)
