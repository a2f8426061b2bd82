"""The detect-photos job."""

from pathlib import Path
from typing import Any

import numpy as np

from ..detection.boxes import Boxes
from ..detection.model import Detector
from ..detection.search import Lengths, detail_needed, search
from ..progress import Progress, Result
from ..survey.records import Run
from .flight import Options, recorded, survey_photos
from .folder import Photo, list_photos
from .target import Target


class _Searcher:
    def __init__(self, detector: Detector, min_score: float) -> None:
        self._detector, self._min_score = detector, min_score
        self.classes, self.target = detector.card.classes, Target.of(detector.card)

    def _hopeless(self, lengths: Lengths | None) -> bool:
        return bool(
            self._detector.card.object_m
            and lengths
            and not self.target.worth_searching(self.target.length_m / lengths[1])
        )

    def _known(self, lengths: Lengths | None) -> Lengths | None:
        """The lengths are a PFM-1's, and of no use, if the model does not know its own object's size."""
        return lengths if self._detector.card.object_m else None

    def detail(self, lengths: Lengths | None) -> float:
        return 0.0 if self._hopeless(lengths) else detail_needed(self._detector.card, self._known(lengths))

    def boxes(self, photo: Photo, picture: np.ndarray, lengths: Lengths | None) -> Boxes:
        if self._hopeless(lengths):
            return Boxes()
        return search(self._detector, picture, self._known(lengths), self._min_score)


def detect_photos(*, model: Path | None, min_score: float | None, progress: Progress, **shared: Any) -> Result:
    options, detector = Options(**shared), Detector(model)
    min_score = min_score or detector.card.threshold
    photos, aside = list_photos(options.folder)
    progress.info(f"Model {detector.name} on {detector.device}, least score {min_score:g}.")
    parameters = recorded(
        options,
        model=detector.name,
        min_score=min_score,
        held_out=detector.card.held_out | {"threshold": detector.card.threshold},
    )
    run = Run("detect-photos", options.folder, parameters, detector.sha256)
    return survey_photos(photos, aside, _Searcher(detector, min_score), options, run, progress)
