"""Drone photos as a Sensor."""

from typing import TYPE_CHECKING

import numpy as np

from ..detection.boxes import Boxes
from ..detection.datasets import Sample
from ..detection.model import MODELS, Detector
from ..detection.sensor import AreaUnit, Sensor
from ..language import noted
from .search import search
from .target import Target

if TYPE_CHECKING:
    from ..detection.training.recipe import Recipe


class _Photos(Sensor):
    def find(self, detector: Detector, picture: np.ndarray, sample: Sample, min_score: float) -> Boxes:
        length = (
            100 * Target.of(detector.card).length_m / sample.gsd_cm if detector.card.sizes and sample.gsd_cm else None
        )
        return search(detector, picture, (length, length) if length else None, min_score)

    def recipe(self) -> "Recipe":
        from .training.recipe import PhotoRecipe

        return PhotoRecipe()


PHOTOS = _Photos("photos", MODELS / "photos.onnx", AreaUnit(noted("a hectare"), 1, (1, 3, 10, 30, 100, 300)))
