"""All that search, training and evaluation need to know of a sensor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..language import tr
from .boxes import Boxes
from .datasets import Sample
from .model import Detector

if TYPE_CHECKING:
    from .training.recipe import Recipe


@dataclass(frozen=True)
class AreaUnit:
    """The area in which false alarms are counted."""

    label: str  # It follows "false alarms".
    hectares: float
    rates: tuple[float, ...]  # The numbers of false alarms at which a report gives the probability of detection.


@dataclass(frozen=True)
class Sensor(ABC):
    """One kind of picture. Each subject has one instance of its own subclass."""

    name: str  # As model cards, data sets and the --sensor option spell it.
    shipped: Path  # The model that comes with HoloMine.
    area_unit: AreaUnit
    one_class: bool = False  # Whether it learns all labelled classes as one, unless told otherwise.

    def detector(self, path: Path | None = None) -> Detector:
        """The model at `path`, or the shipped one. Another sensor's is refused: it would run, and find nothing."""
        detector = Detector(path or self.shipped)
        if detector.card.sensor not in (None, self.name):
            raise InputError(
                tr(
                    "{detector} was trained for {sensor}, not for {name}.",
                    detector=detector.name,
                    sensor=detector.card.sensor,
                    name=self.name,
                )
            )
        return detector

    @abstractmethod
    def find(self, detector: Detector, picture: np.ndarray, sample: Sample, min_score: float) -> Boxes:
        """Prepare and search a data set's RGB picture as the sensor's own job would. Boxes are in its pixels."""

    @abstractmethod
    def recipe(self) -> "Recipe":
        """How its models are trained. This imports torch."""
