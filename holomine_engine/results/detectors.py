"""What the jobs that train and test detectors return."""

from dataclasses import dataclass, field
from typing import Any

from . import Result


@dataclass(frozen=True, kw_only=True)
class TrainingResult(Result):
    """A trained model's test on the held-out sites. If none was held out, only `threshold` is set."""

    threshold: float  # The model's default minimum score. The figures below are at this score.
    sites: list[str] = field(default_factory=list)  # The held-out sites.
    images: int = 0
    objects: int = 0
    verdict: str | None = None  # Whether the held-out images were new to the model, in words.
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    map50: float | None = None
    class_recall: dict[str, float] = field(default_factory=dict)  # For the classes that the held-out sites have.


@dataclass(frozen=True, kw_only=True)
class EvaluationResult(Result):
    """A model's figures on labelled images, at the minimum score `threshold`."""

    precision: float
    recall: float
    f1: float
    map50: float
    objects: int
    found: int
    false_alarms: int
    threshold: float
    intervals: dict[str, tuple[float, float]]  # The 95 % interval of precision, recall, f1 and map50.
    out_of_sample: bool | None  # None: the model does not say what it was trained on.
    recall_at_precision_85: float
    false_per_ha: float | None  # None: the images' scale is not known.
    pd: dict[str, Any]  # "false_alarms" names a unit; "curve" pairs rates in it with the probability of detection.


@dataclass(frozen=True, kw_only=True)
class SimulationResult(Result):
    """A rendered data set."""

    images: int  # How many were rendered.
