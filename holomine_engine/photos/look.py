"""The work on one photo: its boxes and crops, its quality, and the features that tie it to its neighbours."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..detection.boxes import Boxes
from ..detection.loaded import Model
from ..detection.sightings import crops_of
from ..errors import InputError
from ..files import images
from . import quality
from .footprint import COLUMNS, ROWS
from .matching import FEATURE_WIDTH_PX, NO_FEATURES, Features, find_features
from .search import Lengths, detail_needed, search
from .target import Target


@dataclass(frozen=True)
class Searcher:
    model: Model
    min_score: float

    def _hopeless(self, lengths: Lengths | None) -> bool:
        card = self.model.detector.card
        target = Target.of(card)
        return bool(card.object_m and lengths and not target.worth_searching(target.length_m / lengths[1]))

    def _known(self, lengths: Lengths | None) -> Lengths | None:
        """The lengths are a PFM-1's, and of no use, if the model does not know its own object's size."""
        return lengths if self.model.detector.card.object_m else None

    def detail(self, lengths: Lengths | None) -> float:
        """The share of a photo's resolution that `boxes` needs."""
        return 0.0 if self._hopeless(lengths) else detail_needed(self.model.detector.card, self._known(lengths))

    def boxes(self, picture: np.ndarray, lengths: Lengths | None) -> Boxes:
        """The picture may be smaller than the photo; `lengths` and the boxes are in its pixels."""
        if self._hopeless(lengths):
            return Boxes()
        return search(self.model.detector, picture, self._known(lengths), self.min_score)


@dataclass(frozen=True)
class Task:
    path: Path
    size: tuple[int, int]
    lengths: Lengths | None  # Of the target, across the photo.
    min_px: float
    finder: Searcher | Boxes  # Or the boxes that another tool drew.
    align: bool


@dataclass(frozen=True)
class Look:
    """All that is kept of a photo's pixels."""

    lengths: Lengths | None
    error: str | None = None
    boxes: Boxes = field(default_factory=Boxes)
    crops: list[bytes] = field(default_factory=list)
    features: Features = NO_FEATURES
    usable: np.ndarray = field(default_factory=lambda: np.zeros((ROWS, COLUMNS), bool))
    fault: str | None = None


def look_at(task: Task) -> Look:
    size, lengths, finder = task.size, task.lengths, task.finder
    detail = 1.0 if isinstance(finder, Boxes) else finder.detail(lengths)
    try:
        picture = images.read_rgb(task.path, min(1.0, max(detail, FEATURE_WIDTH_PX / max(size))))
    except InputError as error:
        return Look(lengths, str(error))
    scale = picture.shape[1] / size[0]
    boxes = (
        finder
        if isinstance(finder, Boxes)
        else finder.boxes(picture, lengths and (lengths[0] * scale, lengths[1] * scale))
    )
    usable = quality.usable_cells(picture, ROWS, COLUMNS)
    judgeable = lengths and lengths[1] >= task.min_px
    fault = quality.fault(picture, usable, scale * float(np.sqrt(np.prod(lengths))) if lengths and judgeable else None)
    placed = boxes.moved(np.divide(size, picture.shape[1::-1]))
    look = Look(lengths, None, placed, crops_of(picture, boxes), usable=usable, fault=fault)
    return replace(look, features=find_features(picture, size)) if task.align else look
