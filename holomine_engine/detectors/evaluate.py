"""The evaluate-detector job."""

from dataclasses import replace
from pathlib import Path

from ..detection.datasets import read_dataset
from ..detection.evaluation.page import report_page
from ..detection.evaluation.trial import GOOD_PRECISION, Trial, run_trial
from ..detection.labels import split_names
from ..files.disk import write_whole
from ..language import tr
from ..photos.sensor import PHOTOS
from ..results.detectors import EvaluationResult
from ..work.progress import Progress
from .sensors import choose_sensor


def evaluate_detector(
    *,
    data: Path,
    classes: str | None,
    sensor: str | None,
    model: Path | None,
    min_score: float | None,
    gsd: float | None,
    out: Path,
    progress: Progress,
) -> EvaluationResult:
    """Test a model on labelled images, and write the report."""
    dataset = read_dataset(data, split_names(classes), progress)
    dataset = replace(dataset, samples=[replace(sample, gsd_cm=gsd or sample.gsd_cm) for sample in dataset.samples])
    chosen = choose_sensor(sensor or dataset.sensor, model, [dataset])
    detector = chosen.detector(model)
    if detector.card.sensor is None:
        chosen = PHOTOS  # A model from elsewhere was trained on the pictures as they are.
    trial = run_trial(chosen, detector, dataset, min_score or detector.card.threshold, progress.part(0, 0.95))
    settings = tr(
        "ground resolution {gsd}; classes {classes}",
        gsd=gsd or tr("not given"),
        classes=classes or tr("from the data set"),
    )
    write_whole(out, report_page(trial, data.name, settings))
    return _result(trial)


def _result(trial: Trial) -> EvaluationResult:
    hits, false = trial.tally.counts(trial.threshold)
    curve = [(rate, share) for rate, share, _ in trial.operating_points()]
    points = ", ".join((tr("{share:.2f} at {rate:,g}", share=share, rate=rate) for rate, share in curve))
    summary = [
        trial.found_line(),
        *(f"{name} {value} ({interval})" for name, value, interval in trial.table()),
        trial.reach_line(),
        tr("PD against false alarms {unit}: {points}.", unit=tr(trial.unit), points=points),
    ]
    overlap = trial.overlap
    return EvaluationResult(
        summary=[overlap.verdict, *summary] if overlap.out_of_sample else summary,
        warnings=[] if overlap.out_of_sample else [overlap.verdict],
        **trial.figures,
        objects=trial.tally.objects,
        found=hits,
        false_alarms=false,
        threshold=trial.threshold,
        intervals=trial.intervals,
        out_of_sample=overlap.out_of_sample,
        recall_at_precision_85=trial.tally.recall_at(GOOD_PRECISION),
        false_per_ha=false / trial.hectares if trial.hectares else None,
        pd={"false_alarms": trial.unit, "curve": curve},
    )
