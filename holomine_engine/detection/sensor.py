"""All that search, training and evaluation need to know of a sensor."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..language import tr
from .boxes import Boxes
from .card import METADATA_KEY, Card
from .datasets import Sample
from .metadata import read_metadata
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
class Description:
    """A model's file, and its card if HoloMine made it."""

    name: str
    sha256: str
    card: Card | None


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
        self._check_own(detector.card, detector.name)
        return detector

    def described(self, path: Path | None = None) -> Description:
        """What the model at `path`, or the shipped one, says of itself. It is not made ready to run."""
        path = path or self.shipped
        content = path.read_bytes()
        try:
            text = read_metadata(content).get(METADATA_KEY)
        except ValueError as error:
            raise InputError(tr("{file} is not a usable ONNX model: {error}", file=path.name, error=error)) from None
        card = Card.from_json(text, path.name) if text else None
        if card:
            self._check_own(card, path.name)
        return Description(path.name, hashlib.sha256(content).hexdigest(), card)

    def _check_own(self, card: Card, file_name: str) -> None:
        if card.sensor not in (None, self.name):
            raise InputError(
                tr(
                    "{detector} was trained for {sensor}, not for {name}.",
                    detector=file_name,
                    sensor=card.sensor,
                    name=self.name,
                )
            )

    @abstractmethod
    def find(self, detector: Detector, picture: np.ndarray, sample: Sample, min_score: float) -> Boxes:
        """Prepare and search a data set's RGB picture as the sensor's own job would. Boxes are in its pixels."""

    @abstractmethod
    def recipe(self) -> "Recipe":
        """How its models are trained. This imports torch."""
