"""A trial as an HTML report."""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from ... import __version__
from ...files import images, report
from ...language import tr
from ..datasets import Sample
from .matching import FALSE, Outcome, truth_of
from .metrics import binomial
from .trial import Trial, interval_in_words

SIZES_PX = (0, 14, 18, 24, 32, 48, 96, np.inf)
COVERS = (0, 0.05, 0.2, 0.4, np.inf)
GALLERY = 60


def report_page(trial: Trial, data_name: str, settings: str) -> str:
    """The whole page. `settings` says what else is needed to repeat the trial."""
    detector = trial.detector
    provenance = tr(
        "HoloMine {version}. Model SHA-256 {sha256}. Minimum score {threshold:g}",
        version=__version__,
        sha256=detector.sha256,
        threshold=trial.threshold,
    )
    parts = [
        *_headline(trial),
        *_other_thresholds(trial),
        *_breakdowns(trial.outcomes, trial.tally.best_scores >= trial.threshold, detector.card.classes),
        *_galleries(trial.outcomes, trial.threshold),
        report.paragraph(f"{provenance}; {settings}.", "note"),
    ]
    return report.page(tr("{detector} on {data_name}", detector=detector.name, data_name=data_name), parts)


def _headline(trial: Trial) -> list[str]:
    slivers = sum(int((~outcome.counted).sum()) for outcome in trial.outcomes)
    method = (
        tr(
            "A box counts if its centre lies in the true box; mAP50 asks for half their union to overlap. {slivers} "
            "slivers at image edges are ignored. False alarms are counted in single images, before any fusion.",
            slivers=slivers,
        )
        + " "
        + ("" if trial.hectares else tr("Give the ground resolution to get them by area."))
    )
    return [
        report.paragraph(trial.overlap.verdict, "verdict" if trial.overlap.out_of_sample else "verdict alarm"),
        report.paragraph(trial.found_line()),
        report.table(("", tr("Value"), tr("95 % interval")), trial.table()),
        report.paragraph(method, "note"),
    ]


def _other_thresholds(trial: Trial) -> list[str]:
    tally = trial.tally
    curve = np.column_stack(tally.curve())
    series: dict[str, Any] = {
        tr("Every threshold"): curve[:: 1 + len(curve) // 2000],
        tr("The score {threshold:g}", threshold=trial.threshold): [
            (trial.figures["recall"], trial.figures["precision"])
        ],
    }
    counts = {score: tally.counts(score) for score in sorted({0.1, 0.2, 0.3, 0.5, 0.7, trial.threshold})}
    return [
        report.heading(tr("Other thresholds")),
        report.paragraph(trial.reach_line()),
        report.unit_chart(series, tr("Recall"), tr("Precision")),
        report.table(
            (tr("Minimum score"), tr("Found"), tr("Missed"), tr("False alarms")),
            [(f"{score:g}", hits, tally.objects - hits, false) for score, (hits, false) in counts.items()],
        ),
        report.heading(tr("Probability of detection (PD) against false alarms {unit}", unit=tr(trial.unit))),
        report.table(
            (tr("False alarms {unit}, at most", unit=tr(trial.unit)), "PD", tr("Minimum score")),
            [(f"{rate:,g}", f"{found:.2f}", f"{score:.2f}") for rate, found, score in trial.operating_points()],
        ),
    ]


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
            tr("{low:g} to {high:g} {unit}", low=low, high=high, unit=unit)
            if high < np.inf
            else tr("{low:g} {unit} or more", low=low, unit=unit): (values >= low) & (values < high)
            for low, high in pairwise(edges)
        }

    groups = {
        "size": bands(lengths, SIZES_PX, tr("px")),
        "cover": bands(100 * covers, tuple(100 * edge for edge in COVERS), tr("% hidden")),
        "site": {str(site): sites == site for site in np.unique(sites)},
        "class": {name: kinds == kind for kind, name in enumerate(classes) if len(classes) > 1},
    }
    parts = []
    for title, members in groups.items():
        rows = [
            (name, own.sum(), f"{found[own].mean():.2f}", interval_in_words(*binomial(found[own].sum(), own.sum())))
            for name, own in members.items()
            if own.any()
        ]
        if rows:
            headings = {
                "size": tr("Recall by size"),
                "cover": tr("Recall by cover"),
                "site": tr("Recall by site"),
                "class": tr("Recall by class"),
            }
            parts += [
                report.heading(headings[title]),
                report.table(("", tr("Objects"), tr("Recall"), tr("95 % interval")), rows),
            ]
        elif title == "cover":
            parts += [
                report.heading(tr("Recall by cover")),
                report.paragraph(tr("These labels do not record how much of each object is hidden.")),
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
    for title, cases, sign in ((tr("Misses"), misses, 1), (tr("False alarms"), alarms, -1)):
        worst = sorted(cases, key=lambda case: sign * case[0])[:GALLERY]
        heading = tr("{title}: {number}, of which the worst {shown}", title=title, number=len(cases), shown=GALLERY)
        parts.append(report.heading(heading if len(cases) > GALLERY else f"{title}: {len(cases)}"))
        parts.append(
            report.gallery(
                (
                    (_framed(sample, box), tr("{sample}, score {score:.2f}", sample=sample.name, score=score))
                    for score, sample, box in worst
                )
            )
        )
    return parts


def _framed(sample: Sample, box: np.ndarray) -> bytes:
    size = box[2:] - box[:2]
    side = max(2.5 * float(size.max()), 16)
    x, y = box[:2] + size / 2
    crop = images.cut_out(images.read_rgb(sample.path), x, y, side, 144)
    low, high = ((72 + sign * (size * 72 / side + 4)).round().astype(int).tolist() for sign in (-1, 1))
    return images.to_jpeg(cv2.rectangle(crop, low, high, (255, 230, 0)))
