"""What differs between sensors in training."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ...work.progress import Progress
from ..card import Card
from ..datasets import Sample
from ..model import Detector
from .chips import Chip

Draw = Callable[[np.random.Generator], dict[str, np.ndarray]]  # Gives one batch.


class Batches(Protocol):
    """What the scout learns from."""

    def batch(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Crops as `img`, (n, rows, columns, 3) in 0..255, with their labels."""


class Recipe(ABC):
    """A sensor's networks, and the batches that they learn from."""

    architecture: dict[str, Any]  # The scout: a `PlainScout`, or as Ultralytics describes a network.
    earlier_backbone: list[Any] | None = None  # Of the scouts that users trained with an earlier release.
    object_px: float | None  # The length to which objects are scaled. None: they are of any size.
    crop_px: int
    batch: int
    tile_px: int
    has_judge: bool
    eight_bits: bool = False  # Whether the scout runs in 8-bit arithmetic.
    eight_bit_judge: bool = False
    scout_rate: float = 2.5e-3  # The highest learning rate.

    @abstractmethod
    def chips(self, samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
        """Each sample's fingerprint and chips."""

    @abstractmethod
    def crops(self, chips: list[Chip], crop_px: int, batch: int) -> Batches:
        """The scout's batches."""

    def judge(self, class_count: int, pretrained: bool) -> Any:
        """A new judge: a torch module with `loss(batch)`, and a last layer `verdict` with a row for each class."""
        raise NotImplementedError

    def cases(self, scout: Detector, chips: list[Chip], class_count: int, progress: Progress) -> Draw:
        """The judge's batches, of objects and of what fools `scout`."""
        raise NotImplementedError

    def with_features(self, card: Card, parent: Card | None, judge: Any, cases: Draw, progress: Progress) -> Card:
        """The card with its exemplars, and whatever else the sensor fits to the features of the judge's `cases`."""
        return card

    def first_threshold(self, parent: Card | None) -> float:
        """The threshold of a model that cannot be tested. `parent` is the card of the model that it started from."""
        return Card.threshold

    def rehearses(self, chips: list[Chip]) -> bool:
        """Whether these chips keep a trained scout from forgetting, so that it can learn faster."""
        return False
