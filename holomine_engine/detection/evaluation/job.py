"""The evaluate-detector job and its report."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import gammaincinv

from ... import __version__
from ...errors import InputError
from ...files import images, report
from ...files.disk import write_whole
from ...results import LooseResult, Result
from ...work.progress import Progress
from ..card import SONAR
from ..datasets import ANY_OBJECT, Sample, as_one_class, read_dataset
from ..labels import split_names
from ..model import Detector
from .matching import FALSE, Outcome, run_on, truth_of
from .metrics import Tally, binomial
from .overlap import trained_on

SIZES_PX = (0, 14, 18, 24, 32, 48, 96, np.inf)
COVERS = (0, 0.05, 0.2, 0.4, np.inf)
GALLERY = 60
FALSE_ALARM_RATES = {
    "an image": (0.1, 0.25, 0.5, 1, 2, 4),
    "a hectare": (1, 3, 10, 30, 100, 300),
    "a km2": (10, 30, 100, 300, 1000, 3000),
}
_NAMES = {"recall": "Recall", "precision": "Precision", "f1": "F1", "map50": "mAP50"}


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
) -> Result:
    dataset = read_dataset(data, split_names(classes), progress)
    detector = Detector(model, sensor or dataset.sensor)
    card = detector.card
    samples = _in_models_terms(
        [replace(sample, gsd_cm=gsd or sample.gsd_cm) for sample in dataset.samples], card.classes
    )
    threshold = min_score or card.threshold
    outcomes = run_on(detector, samples, progress.part(0, 0.95))
    tally = Tally(outcomes)
    overlap = trained_on(card, outcomes, [mark for marks in dataset.ground.values() for mark in marks])
    figures: dict[str, Any] = tally.figures(threshold)
    intervals = tally.intervals(threshold)
    hits, false = tally.counts(threshold)

    rows = [(_NAMES[name], f"{figures[name]:.2f}", "{:.2f} to {:.2f}".format(*intervals[name])) for name in _NAMES]
    hectares = sum(np.prod(sample.size) * (sample.gsd_cm or np.nan) ** 2 for sample in samples) / 1e8
    low, high = gammaincinv(false, 0.025) if false else 0, gammaincinv(false + 1, 0.975)
    area = ("a km2", hectares / 100) if card.sensor == SONAR else ("a hectare", hectares)
    for name, amount in (area, ("an image", len(samples))):
        if np.isfinite(amount):
            rows.append(
                (f"False alarms {name}", f"{false / amount:,.2f}", f"{low / amount:,.2f} to {high / amount:,.2f}")
            )
    slivers = sum(int((~outcome.counted).sum()) for outcome in outcomes)
    found = (
        f"Found {hits} of {tally.objects} objects in {len(samples)} images, with {false} false alarms, "
        f"at the score {threshold:g}."
    )
    reach = f"The best threshold with a precision of 0.85 or more gives a recall of {tally.recall_at(0.85):.2f}."
    method = (
        "A box counts if its centre lies in the true box; mAP50 asks for half their union to overlap. "
        f"{slivers} slivers at "
        "image edges are ignored. False alarms are counted in single images, before any fusion. "
        + ("" if np.isfinite(hectares) else "Give the ground resolution to get them by area.")
    )
    unit, amount = area if np.isfinite(hectares) else ("an image", len(samples))
    trade = [(rate, *tally.within(rate * amount)) for rate in FALSE_ALARM_RATES[unit]]
    recalls, precisions = tally.curve()
    every = 1 + len(recalls) // 2000
    parts = [
        report.paragraph(overlap.verdict, "verdict" if overlap.out_of_sample else "verdict alarm"),
        report.paragraph(found),
        report.table(("", "Value", "95 % interval"), rows),
        report.paragraph(method, "note"),
        report.heading("Other thresholds"),
        report.paragraph(reach),
        report.unit_chart(
            {
                "Every threshold": np.c_[recalls, precisions][::every],
                f"The score {threshold:g}": [(figures["recall"], figures["precision"])],
            },
            "Recall",
            "Precision",
        ),
        report.table(
            ("Least score", "Found", "Missed", "False alarms"),
            [
                (f"{score:g}", (pair := tally.counts(score))[0], tally.objects - pair[0], pair[1])
                for score in sorted({0.1, 0.2, 0.3, 0.5, 0.7, threshold})
            ],
        ),
        report.heading(f"Probability of detection (PD) against false alarms {unit}"),
        report.table(
            (f"False alarms {unit}, at most", "PD", "Least score"),
            [(f"{rate:,g}", f"{found:.2f}", f"{score:.2f}") for rate, found, score in trade],
        ),
        *_breakdowns(outcomes, tally.best_scores >= threshold, card.classes),
        *_galleries(outcomes, threshold),
        report.paragraph(
            f"HoloMine {__version__}. Model SHA-256 {detector.sha256}. Least score {threshold:g}; "
            f"ground resolution {gsd or 'not given'}; classes {classes or 'from the data set'}.",
            "note",
        ),
    ]
    write_whole(out, report.page(f"{detector.name} on {data.name}", parts))
    figures |= {
        "objects": tally.objects,
        "found": hits,
        "false_alarms": false,
        "threshold": threshold,
        "intervals": intervals,
    }
    figures |= {"out_of_sample": overlap.out_of_sample, "recall_at_precision_85": tally.recall_at(0.85)}
    figures["false_per_ha"] = false / hectares if np.isfinite(hectares) else None
    figures["pd"] = {"false_alarms": unit, "curve": [(rate, share) for rate, share, _ in trade]}
    summary = [found, *(f"{name} {value} ({interval})" for name, value, interval in rows), reach]
    if card.sensor == SONAR:
        points = ", ".join(f"{share:.2f} at {rate:,g}" for rate, share, _ in trade)
        summary.append(f"PD against false alarms {unit}: {points}.")
    return (
        LooseResult([overlap.verdict, *summary], figures=figures)
        if overlap.out_of_sample
        else LooseResult(summary, [overlap.verdict], figures)
    )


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
            f"The model finds {', '.join(classes)}, but the labels are {', '.join(present)}. "
            "Give the labels' class names in order (--classes), spelt as the model's."
        )
    return samples


def _breakdowns(outcomes: list[Outcome], found: np.ndarray, classes: list[str]) -> list[str]:
    """Recall by size, cover, site and class. `found` has one entry for each counted object."""
    objects = [(outcome, index) for outcome in outcomes for index in np.flatnonzero(outcome.counted)]
    lengths = np.array([outcome.truth.sizes[index].max() for outcome, index in objects])
    covers = np.array([
        np.array(outcome.sample.cover)[truth_of(outcome.sample, classes)[1]][index] if outcome.sample.cover else np.nan
        for outcome, index in objects
    ])  # fmt: skip
    sites = np.array([outcome.sample.site for outcome, _ in objects])
    kinds = np.array([outcome.truth.classes[index] for outcome, index in objects])

    def bands(values: np.ndarray, edges: tuple[float, ...], unit: str) -> dict[str, np.ndarray]:
        return {
            (f"{low:g} to {high:g} {unit}" if high < np.inf else f"{low:g} {unit} or more"): (values >= low)
            & (values < high)
            for low, high in pairwise(edges)
        }

    groups = {
        "size": bands(lengths, SIZES_PX, "px"),
        "cover": bands(100 * covers, tuple(100 * edge for edge in COVERS), "% hidden"),
        "site": {str(site): sites == site for site in np.unique(sites)},
        "class": {name: kinds == kind for kind, name in enumerate(classes) if len(classes) > 1},
    }
    parts = []
    for title, members in groups.items():
        rows = [
            (
                name,
                own.sum(),
                f"{found[own].mean():.2f}",
                "{:.2f} to {:.2f}".format(*binomial(found[own].sum(), own.sum())),
            )
            for name, own in members.items()
            if own.any()
        ]
        if rows:
            parts += [
                report.heading(f"Recall by {title}"),
                report.table(("", "Objects", "Recall", "95 % interval"), rows),
            ]
        elif title == "cover":
            parts += [
                report.heading("Recall by cover"),
                report.paragraph("These labels do not record how much of each object is hidden."),
            ]
    return parts


def _galleries(outcomes: list[Outcome], threshold: float) -> list[str]:
    misses = [
        (outcome.best_scores[index], outcome.sample, outcome.truth.corners[index])
        for outcome in outcomes
        for index in np.flatnonzero(outcome.counted & (outcome.best_scores < threshold))
    ]
    alarms = [
        (outcome.found.scores[index], outcome.sample, outcome.found.corners[index])
        for outcome in outcomes
        for index in np.flatnonzero((outcome.verdicts == FALSE) & (outcome.found.scores >= threshold))
    ]
    parts = []
    for title, cases, sign in (("Misses", misses, 1), ("False alarms", alarms, -1)):
        worst = sorted(cases, key=lambda case: sign * case[0])[:GALLERY]
        parts.append(
            report.heading(
                f"{title}: {len(cases)}" + (f", of which the worst {GALLERY}" if len(cases) > GALLERY else "")
            )
        )
        parts.append(
            report.gallery((_framed(sample, box), f"{sample.name}, score {score:.2f}") for score, sample, box in worst)
        )
    return parts


def _framed(sample: Sample, box: np.ndarray) -> bytes:
    size = box[2:] - box[:2]
    side = max(2.5 * float(size.max()), 16)
    x, y = box[:2] + size / 2
    crop = images.cut_out(images.read_rgb(sample.path), x, y, side, 144)
    low, high = ((72 + sign * (size * 72 / side + 4)).round().astype(int).tolist() for sign in (-1, 1))
    return images.to_jpeg(cv2.rectangle(crop, low, high, (255, 230, 0)))
