"""A model by name, for tasks that may run in another process."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from .card import ON_RENDERS
from .model import Detector

_LOADING = threading.Lock()


@dataclass(frozen=True)
class Model:
    path: Path | None  # None is the sensor's shipped model.
    sensor: str
    sha256: str

    @classmethod
    def at(cls, path: Path | None, sensor: str) -> "Model":
        return cls(path, sensor, _load(path, sensor).sha256)

    @property
    def detector(self) -> Detector:
        detector = _load(self.path, self.sensor)
        if detector.sha256 != self.sha256:
            raise InputError(f"{detector.name} was changed while the job ran.")
        return detector

    def record(self, min_score: float) -> dict[str, Any]:
        """What a survey notes of its detector. Field packs state its recall from this, so renders do not count."""
        card = self.detector.card
        tested = {} if card.held_out.get("verdict", "").endswith(ON_RENDERS) else card.held_out
        return {
            "model": self.detector.name,
            "min_score": min_score,
            "held_out": tested | {"threshold": card.threshold},
        }


def _load(path: Path | None, sensor: str) -> Detector:
    with _LOADING:
        return _latest(path, sensor, path and path.stat().st_mtime_ns)


@lru_cache(1)
def _latest(path: Path | None, sensor: str, modified_ns: int | None) -> Detector:
    return Detector(path, sensor)
