"""The train-detector job."""

from pathlib import Path

from ..detection.card import Card
from ..detection.datasets import read_dataset
from ..detection.evaluation.overlap import Overlap
from ..detection.labels import split_names
from ..detection.model import Detector
from ..detection.sensor import Sensor
from ..detection.training.material import Material, gather
from ..detection.training.run import Settings, TrainingRun
from ..errors import InputError
from ..language import tr
from ..results.detectors import TrainingResult
from ..survey.classes import class_key
from ..work.progress import Progress
from .sensors import choose_sensor


def train_detector(
    *,
    data: Path,
    extra_data: Path | None,
    classes: str | None,
    only: str | None,
    sensor: str | None,
    start: str,
    weights: Path | None,
    object_size: float | None,
    hold_out: str | None,
    steps: int,
    judge_steps: int | None,
    recall: float,
    threshold: float | None,
    credit: str | None,
    seed: int,
    out: Path,
    progress: Progress,
) -> TrainingResult:
    """Train a model on all sites but the held-out ones, test it on those, and write it."""
    sets = [read_dataset(folder, split_names(classes), progress) for folder in (data, extra_data) if folder]
    own_model = weights if weights and weights.suffix.lower() == ".onnx" else None
    chosen = choose_sensor(sensor, own_model, sets)
    own = chosen.detector(own_model) if own_model else None
    settings = Settings(
        source=weights or (chosen.shipped if start == "shipped" else None),
        start=start,
        steps=steps,
        judge_steps=_judge_steps(chosen, judge_steps, steps, weights, own),
        seed=seed,
        object_m=object_size / 100 if object_size else None,
        recall=recall,
        threshold=threshold,
        credit=credit,
        out=out,
    )
    material = gather(chosen, sets, split_names(only), split_names(hold_out), progress.part(0, 0.05))
    card, overlap = TrainingRun(chosen, material, settings).train(progress.part(0.05, 1))
    return TrainingResult(
        summary=_summary(card, material, settings),
        warnings=_warnings(card, overlap, material, recall) + _forgotten(settings.source, card),
        threshold=card.threshold,
        **card.held_out,
    )


def _judge_steps(sensor: Sensor, given: int | None, steps: int, weights: Path | None, own: Detector | None) -> int:
    if not sensor.recipe().has_judge:
        if given:
            raise InputError(tr("A {sensor} model has no judge. Leave its training steps empty.", sensor=sensor.name))
        return 0
    if given is not None:
        return given
    # Weights that come without a judge get none: one trained from nothing in so few steps would do harm.
    return 0 if weights and not (own and own.has_judge) else steps


def _summary(card: Card, material: Material, settings: Settings) -> list[str]:
    images = sum(site["images"] for site in material.sites.values())
    summary = [
        tr(
            "Trained on {images} images from {sites} for {steps} steps.",
            images=images,
            sites=", ".join(material.sites),
            steps=settings.steps,
        )
    ]
    if material.copies:
        summary.append(
            tr("{copies} training images were copies of held-out ones, and were left out.", copies=material.copies)
        )
    if material.aside and not settings.threshold:
        summary.append(
            tr(
                "The threshold {threshold:.2f} was set on the last {aside} images of {site}, which were not trained "
                "on.",
                threshold=card.threshold,
                aside=len(material.aside),
                site=material.aside[0].site,
            )
        )
    if test := card.held_out:
        origin = (
            tr("as given")
            if settings.threshold
            else tr("set as above")
            if material.aside
            else tr("which was set on them")
        )
        summary.append(
            tr(
                "Held out {sites} ({objects} objects): recall {recall:.2f} and precision {precision:.2f} at the "
                "threshold {threshold:.2f}, {origin}.",
                sites=", ".join(test["sites"]),
                objects=test["objects"],
                recall=test["recall"],
                precision=test["precision"],
                threshold=card.threshold,
                origin=origin,
            )
        )
    return summary


def _warnings(card: Card, overlap: Overlap | None, material: Material, wanted_recall: float) -> list[str]:
    if overlap is None:
        advice = tr("Put each flight or site in its own sub-folder.")
        if material.aside:
            cause = tr(
                "The data hold one site, so nothing was held out: the model is untested and its threshold holds only "
                "for this site."
            )
        else:
            cause = tr(
                "The data hold one site, so nothing was held out: the model is untested and its threshold is a guess."
            )
        return [f"{cause} {advice}"]
    warnings = []
    if (recall := card.held_out["recall"]) < wanted_recall:
        warnings.append(
            tr(
                "The model finds {recall:.0%} of the held-out objects, short of the {wanted_recall:.0%} asked for.",
                recall=recall,
                wanted_recall=wanted_recall,
            )
        )
    if not overlap.out_of_sample:
        warnings.append(overlap.verdict)
    return warnings


def _forgotten(source: Path | None, card: Card) -> list[str]:
    """A warning if the model that training started from knew classes that the data do not have."""
    known = Detector(source).card.classes if source and source.suffix.lower() == ".onnx" else []
    learnt = set(map(class_key, card.classes))
    lost = [name for name in known if class_key(name) not in learnt]
    if not lost or len(lost) == len(known):
        return []
    return [
        tr(
            "The new model no longer finds {lost}. To keep them, add renders as more labelled images.",
            lost=", ".join(lost),
        )
    ]
