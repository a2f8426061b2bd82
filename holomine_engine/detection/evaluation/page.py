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
from .trial import Trial

SIZES_PX = (0, 14, 18, 24, 32, 48, 96, np.inf)
COVERS = (0, 0.05, 0.2, 0.4, np.inf)
GALLERY = 60


def report_page(trial: Trial, data_name: str, settings: str) -> str:
    """The whole page. `settings` says what else is needed to repeat the trial."""
    detector = trial.detector
    provenance = f"HoloMine {__version__}. Model SHA-256 {detector.sha256}. Minimum score {trial.threshold:g}"
    parts = [
        *_headline(trial),
        *_other_thresholds(trial),
        *_breakdowns(trial.outcomes, trial.tally.best_scores >= trial.threshold, detector.card.classes),
        *_galleries(trial.outcomes, trial.threshold),
        report.paragraph(f"{provenance}; {settings}.", "note"),
    ]
    return report.page(f"{detector.name} on {data_name}", parts)


def _headline(trial: Trial) -> list[str]:
    slivers = sum(int((~outcome.counted).sum()) for outcome in trial.outcomes)
    method = (
        "A box counts if its centre lies in the true box; mAP50 asks for half their union to overlap. "
        f"{slivers} slivers at image edges are ignored. False alarms are counted in single images, before any fusion. "
        + ("" if trial.hectares else tr("Give the ground resolution to get them by area."))
    )
    return [
        report.paragraph(trial.overlap.verdict, "verdict" if trial.overlap.out_of_sample else "verdict alarm"),
        report.paragraph(trial.found_line()),
        report.table(("", "Value", "95 % interval"), trial.table()),
        report.paragraph(method, "note"),
    ]


def _other_thresholds(trial: Trial) -> list[str]:
    tally = trial.tally
    curve = np.column_stack(tally.curve())
    series: dict[str, Any] = {
        "Every threshold": curve[:: 1 + len(curve) // 2000],
        f"The score {trial.threshold:g}": [(trial.figures["recall"], trial.figures["precision"])],
    }
    counts = {score: tally.counts(score) for score in sorted({0.1, 0.2, 0.3, 0.5, 0.7, trial.threshold})}
    return [
        report.heading(tr("Other thresholds")),
        report.paragraph(trial.reach_line()),
        report.unit_chart(series, "Recall", "Precision"),
        report.table(
            ("Minimum score", "Found", "Missed", "False alarms"),
            [(f"{score:g}", hits, tally.objects - hits, false) for score, (hits, false) in counts.items()],
        ),
        report.heading(tr("Probability of detection (PD) against false alarms {unit}", unit=trial.unit)),
        report.table(
            (f"False alarms {trial.unit}, at most", "PD", "Minimum score"),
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
                report.heading(tr("Recall by {title}", title=title)),
                report.table(("", "Objects", "Recall", "95 % interval"), rows),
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
