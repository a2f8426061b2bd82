"""One test of a detector on a labelled data set, and its figures."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaincinv

from ...errors import InputError
from ...language import noted, tr
from ...work.progress import Progress
from ..datasets import ANY_OBJECT, Dataset, Sample, as_one_class
from ..model import Detector
from ..sensor import Sensor
from .matching import LOWEST_SCORE, Outcome, run_on, truth_of
from .metrics import Interval, Tally
from .overlap import Overlap, trained_on

PER_IMAGE = noted("an image")
RATES_PER_IMAGE = (0.1, 0.25, 0.5, 1, 2, 4)
GOOD_PRECISION = 0.85
_NAMES = {"recall": noted("Recall"), "precision": noted("Precision"), "f1": "F1", "map50": "mAP50"}


def interval_in_words(low: float, high: float) -> str:
    """Such as "0.71 to 0.84"."""
    return tr("{low:,.2f} to {high:,.2f}", low=low, high=high)


@dataclass(frozen=True)
class Trial:
    """What a detector found in labelled images, judged at one threshold."""

    sensor: Sensor
    detector: Detector
    outcomes: list[Outcome]
    overlap: Overlap
    threshold: float

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.outcomes)

    @cached_property
    def figures(self) -> dict[str, float]:
        """Precision, recall, F1 and mAP50."""
        return self.tally.figures(self.threshold)

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """The 95 % interval of each figure."""
        return self.tally.intervals(self.threshold)

    @cached_property
    def hectares(self) -> float | None:
        """The ground that the images show, if the scale of all is known."""
        samples = [outcome.sample for outcome in self.outcomes]
        square_cm = sum(np.prod(sample.size) * (sample.gsd_cm or np.nan) ** 2 for sample in samples)
        return float(square_cm / 1e8) if np.isfinite(square_cm) else None

    @property
    def unit(self) -> str:
        """What false alarms are counted by: area where it is known, and otherwise images."""
        return self.sensor.area_unit.label if self.hectares else PER_IMAGE

    @property
    def amounts(self) -> dict[str, float]:
        """How much was searched, in each unit that is known."""
        area_unit = self.sensor.area_unit
        by_area = {area_unit.label: self.hectares / area_unit.hectares} if self.hectares else {}
        return by_area | {PER_IMAGE: len(self.outcomes)}

    def operating_points(self) -> list[tuple[float, float, float]]:
        """Rates of false alarms, each with the probability of detection and the minimum score that give it."""
        rates = self.sensor.area_unit.rates if self.hectares else RATES_PER_IMAGE
        return [(rate, *self.tally.within(rate * self.amounts[self.unit])) for rate in rates]

    def table(self) -> list[tuple[str, str, str]]:
        """Each figure's name, value and 95 % interval, as text."""
        rows = [
            (tr(title), f"{self.figures[name]:.2f}", interval_in_words(*self.intervals[name]))
            for name, title in _NAMES.items()
        ]
        false = self.tally.counts(self.threshold)[1]
        low = gammaincinv(false, 0.025) if false else 0
        high = gammaincinv(false + 1, 0.975)
        return rows + [
            (
                tr("False alarms {unit}", unit=tr(unit)),
                f"{false / amount:,.2f}",
                interval_in_words(low / amount, high / amount),
            )
            for unit, amount in self.amounts.items()
        ]

    def found_line(self) -> str:
        hits, false = self.tally.counts(self.threshold)
        return tr(
            "Found {hits} of {objects} objects in {outcomes} images, with {false} false alarms, at the score "
            "{threshold:g}.",
            hits=hits,
            objects=self.tally.objects,
            outcomes=len(self.outcomes),
            false=false,
            threshold=self.threshold,
        )

    def reach_line(self) -> str:
        recall = self.tally.recall_at(GOOD_PRECISION)
        return tr(
            "The best threshold with a precision of {good_precision} or more gives a recall of {recall:.2f}.",
            good_precision=GOOD_PRECISION,
            recall=recall,
        )


def run_trial(sensor: Sensor, detector: Detector, dataset: Dataset, threshold: float, progress: Progress) -> Trial:
    """Search every image of the data set, and check whether the model was trained on any."""
    if warning := detector.threshold_warning(LOWEST_SCORE):
        progress.warn(warning)
    outcomes = run_on(sensor, detector, _in_models_terms(dataset.samples, detector.card.classes), progress)
    ground = [mark for marks in dataset.ground.values() for mark in marks]
    return Trial(sensor, detector, outcomes, trained_on(detector.card, outcomes, ground), threshold)


def _in_models_terms(samples: list[Sample], classes: list[str]) -> list[Sample]:
    """Unnamed class numbers are taken as the model's own, if they can be."""
    if classes == [ANY_OBJECT]:
        return as_one_class(samples, ANY_OBJECT)
    present = sorted({name for sample in samples for name in sample.classes})
    numbered = {f"class {number}": name for number, name in enumerate(classes)}
    if set(present) <= set(numbered) and not set(classes) & set(numbered):
        samples = [replace(sample, classes=[numbered[name] for name in sample.classes]) for sample in samples]
    if present and not any(len(truth_of(sample, classes)[0]) for sample in samples):
        raise InputError(
            tr(
                "The model finds {classes}, but the labels are {present}. Give the labels' class names in order "
                "(--classes), spelt as the model's.",
                classes=", ".join(classes),
                present=", ".join(present),
            )
        )
    return samples
