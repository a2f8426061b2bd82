"""A model by name, for tasks that may run in another process."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..language import tr
from ..work.progress import Progress
from .card import Card, TestedOn
from .model import Detector
from .sensor import Sensor

_LOADING = threading.Lock()


@dataclass(frozen=True)
class Model:
    """Names a model file. Each process loads it once, and refuses it if it has changed."""

    path: Path | None  # None is the sensor's shipped model.
    sensor: Sensor
    sha256: str

    @classmethod
    def at(cls, path: Path | None, sensor: Sensor) -> "Model":
        return cls(path, sensor, _load(path, sensor).sha256)

    @property
    def detector(self) -> Detector:
        detector = _load(self.path, self.sensor)
        if detector.sha256 != self.sha256:
            raise InputError(tr("{detector} was changed while the job ran.", detector=detector.name))
        return detector

    def min_score(self, asked: float | None, progress: Progress) -> float:
        """The user's minimum score, or else the model's. It says what runs where, and warns of a floor."""
        detector = self.detector
        min_score = asked or detector.card.threshold
        progress.info(
            tr(
                "Model {detector} on {device}, minimum score {min_score:g}.",
                detector=detector.name,
                device=detector.device,
                min_score=min_score,
            )
        )
        if warning := detector.threshold_warning(min_score):
            progress.warn(warning)
        return min_score

    def record(self, min_score: float, classes: list[str] | None = None) -> dict[str, Any]:
        """What a survey notes of its detector. Field packs state its recall from this, so renders do not count.

        `classes` are those that were searched for, if not all.
        """
        card = self.detector.card
        tested = card.held_out if card.tested_on is TestedOn.REAL else {}
        left_out = [name for name in card.classes if classes and name not in classes]
        return {
            "model": self.detector.name,
            "min_score": min_score,
            "held_out": tested | {"threshold": card.threshold},
            "sought": [_sought(card, name) for name in classes or card.classes],
        } | ({"left_out": left_out} if left_out else {})


def _sought(card: Card, name: str) -> dict[str, Any]:
    """A class that a run searched for, and its recall if that was measured on real pictures."""
    tested_on = card.class_tested_on(name)
    pooled = {name: card.held_out.get("recall")} if len(card.classes) == 1 else {}
    recall = card.held_out.get("class_recall", pooled).get(name) if tested_on is TestedOn.REAL else None
    return {"class": name, "recall": recall, "tested_on": tested_on.value}


def _load(path: Path | None, sensor: Sensor) -> Detector:
    with _LOADING:
        return _latest(path, sensor, path and path.stat().st_mtime_ns)


@lru_cache(1)
def _latest(path: Path | None, sensor: Sensor, modified_ns: int | None) -> Detector:
    return sensor.detector(path)
