"""The work on one photo: its boxes and crops, its quality, and the features that tie it to its neighbours."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..detection.boxes import Boxes
from ..detection.loaded import Model
from ..detection.sightings import crops_of
from ..detection.site import learn_site, score_to_keep
from ..errors import InputError
from ..files import images
from ..work.progress import Progress
from . import quality
from .alignment.features import FEATURE_WIDTH_PX, NO_FEATURES, Features, find_features
from .foliage import leaf_gaps
from .footprint import COLUMNS, NO_FOLIAGE, ROWS
from .search import Lengths, detail_needed, search
from .sensor import PHOTOS
from .target import Target, chosen_classes
from .thumbnail import Thumbnail, usual_scale


@dataclass(frozen=True)
class Searcher:
    """A model, and what the user asks of it."""

    model: Model
    min_score: float
    classes: str | None = None  # Those to search for, separated by commas. None stands for all.

    @classmethod
    def of(cls, path: Path | None, min_score: float | None, classes: str | None, progress: Progress) -> "Searcher":
        """From a job's options."""
        model = Model.at(path, PHOTOS)
        return cls(model, model.min_score(min_score, progress), classes)

    @property
    def target(self) -> Target:
        """What is searched for. All `lengths` are of its own object."""
        return Target.of(self.model.detector.card, self.classes)

    def record(self) -> dict[str, Any]:
        """What a survey notes of the search."""
        return self.model.record(self.min_score, chosen_classes(self.model.detector.card, self.classes))

    def _hopeless(self, lengths: Lengths | None) -> bool:
        known = self._known(lengths)
        return bool(known and not self.target.worth_searching(self.target.length_m / known[1]))

    def _known(self, lengths: Lengths | None) -> Lengths | None:
        """The lengths are a PFM-1's, and of no use, if the model does not know its own objects' sizes."""
        return lengths if self.model.detector.card.sizes else None

    def detail(self, lengths: Lengths | None) -> float:
        """The share of a photo's resolution that `boxes` needs."""
        return 0.0 if self._hopeless(lengths) else detail_needed(self.model.detector.card, self._known(lengths))

    def boxes(self, picture: np.ndarray, lengths: Lengths | None) -> Boxes:
        """The candidates, with the weak ones that `settled` learns from and then drops.

        The picture may be smaller than the photo; `lengths` and the boxes are in its pixels.
        """
        if self._hopeless(lengths):
            return Boxes()
        detector = self.model.detector
        return search(
            detector, picture, self._known(lengths), score_to_keep(detector.card, self.min_score), self.classes
        )

    def settled(self, found: list[tuple[Boxes, list[bytes]]]) -> list[tuple[Boxes, list[bytes]]]:
        """From the candidates and crops of each picture of a site, those that stand once the site is learnt."""
        learnt = learn_site(self.model.detector.card, [boxes for boxes, _ in found])
        settled = []
        for boxes, (_, crops) in zip(learnt, found, strict=True):
            kept = np.argsort(-boxes.scores, kind="stable")[: (boxes.scores >= self.min_score).sum()]
            settled.append((boxes[kept], [crops[index] for index in kept]))
        return settled


@dataclass(frozen=True)
class Task:
    """One photo to look at."""

    path: Path
    size: tuple[int, int]
    lengths: Lengths | None  # Of the target, across the photo.
    target: Target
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
    gaps: np.ndarray = field(default_factory=lambda: NO_FOLIAGE)  # Between leaves.
    thumbnail: Thumbnail | None = None  # For the mosaic.


def look_at(task: Task) -> Look:
    """Decode the photo once, as coarsely as will do, and take all that is needed from it."""
    finder = task.finder
    lengths = task.lengths
    detail = 1.0 if isinstance(finder, Boxes) else finder.detail(lengths)
    object_px = float(np.sqrt(np.prod(lengths))) if lengths else None
    pixel_m = task.target.length_m / object_px if object_px else None
    overview_scale = max(FEATURE_WIDTH_PX / max(task.size), usual_scale(pixel_m) if pixel_m else 0)
    try:
        picture = images.read_rgb(task.path, min(1.0, max(detail, overview_scale)))
    except InputError as error:
        return Look(lengths, str(error))
    scale = picture.shape[1] / task.size[0]
    if isinstance(finder, Boxes):
        boxes = finder
        crops = crops_of(picture, boxes)
    else:
        boxes = finder.boxes(picture, lengths and (lengths[0] * scale, lengths[1] * scale))
        crops = crops_of(picture, boxes, finder.min_score)
    usable = quality.usable_cells(picture, ROWS, COLUMNS)
    judgeable = lengths and lengths[1] >= task.target.min_px
    fault = quality.fault(picture, usable, scale * object_px if object_px and judgeable else None)
    placed = boxes.moved(np.divide(task.size, picture.shape[1::-1]))
    look = Look(lengths, None, placed, crops, usable=usable, fault=fault)

    overview = images.halved(picture, overview_scale / scale)
    if pixel_m:
        gaps = leaf_gaps(overview, pixel_m * task.size[0] / overview.shape[1], ROWS, COLUMNS)
        look = replace(look, gaps=gaps, thumbnail=Thumbnail.of(overview, task.size, usual_scale(pixel_m)))
    return replace(look, features=find_features(overview, task.size)) if task.align else look


def settled(looks: dict[str, Look], finder: Searcher | Boxes) -> dict[str, Look]:
    """A flight's looks, by source, once its site is learnt. Boxes that another tool drew stay as they are."""
    if isinstance(finder, Boxes):
        return looks
    found = finder.settled([(look.boxes, look.crops) for look in looks.values()])
    return {
        source: replace(look, boxes=boxes, crops=crops)
        for (source, look), (boxes, crops) in zip(looks.items(), found, strict=True)
    }
