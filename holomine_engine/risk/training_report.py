"""The report of train-risk."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..files import report
from ..language import tr
from ..results.risk import TimeTest
from . import metrics, names
from .time_test import TOP_SHARE
from .trials import DEFAULT, Trial
from .validation import Figures, values_of

BINS = (0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1)
IMPORTANT = 15


@dataclass(frozen=True)
class Findings:
    """All that training found out. An untrained rule has only a summary."""

    summary: list[str]
    trials: list[Trial] = field(default_factory=list)
    time_test: TimeTest | None = None
    importance: dict[str, dict[str, float]] = field(default_factory=dict)  # By model, then by group of features.
    left_out: list[str] = field(default_factory=list)  # Why columns are not features.


def _number(metric: str, value: float) -> str:
    return f"{value:.3f}" if metric.endswith("auc") else f"{value:.1f}"


def _tables(trial: Trial) -> list[str]:
    def mean(figures: Figures, metric: str) -> str:
        values = values_of(figures, metric)
        return f"{_number(metric, values.mean())} ± {_number(metric, metrics.standard_error(values))}"

    rows = [
        (trial.titles[key], *(mean(own, metric) for metric in metrics.NAMES), trial.against_baseline(key))
        for key, own in trial.figures.items()
    ]
    header = ("", *metrics.NAMES.values(), tr("Wasted visits against the distance rule"))
    parts = [report.heading(trial.title), report.table(header, rows)]
    districts = sorted(trial.cells.scored())
    for metric, title in metrics.NAMES.items():
        lines = [(name, *(_number(metric, own[name][metric]) for own in trial.figures.values())) for name in districts]
        table = report.table(("", *(trial.titles[key] for key in trial.figures)), lines)
        parts.append(report.folding(tr("{title} by district", title=title), table, shown=metric == "roc_auc"))
    labels = {name: trial.cells.labels[trial.cells.districts == name] for name in districts}
    sizes = [(name, len(own), own.sum(), (trial.choices or {}).get(name, "")) for name, own in labels.items()]
    header = ("", tr("Cells"), tr("Mined"), tr("The default chose") if trial.choices else "")
    return [*parts, report.folding(tr("The districts"), report.table(header, sizes))]


def _gains(trial: Trial) -> list[str]:
    gains = {trial.titles[key]: metrics.gain_curve(trial.cells.labels, trial.risk(key)) for key in trial.scores}
    shares = (0.05, 0.1, 0.2, 0.3, 0.5)
    found = [(title, *(f"{value:.0%}" for value in np.interp(shares, *curve.T))) for title, curve in gains.items()]
    return [
        report.heading(tr("Mined cells found against land surveyed")),
        report.paragraph(
            tr("All labelled cells together, riskiest first, each scored by a model that had not seen it.")
        ),
        report.unit_chart(gains, tr("Share of land surveyed"), tr("Share of mined cells found")),
        report.table((tr("Land surveyed"), *(f"{share:.0%}" for share in shares)), found),
    ]


def _calibration(trial: Trial) -> list[str]:
    risk = trial.risk(DEFAULT)
    band_of = np.digitize(risk, BINS[1:-1])
    bands = [band_of == band for band in np.unique(band_of)]
    points = np.array([(risk[own].mean(), trial.cells.labels[own].mean()) for own in bands])
    diagonal = np.array([(0, 0), (1, 1)])
    return [
        report.heading(tr("Calibration of the default")),
        report.paragraph(
            tr(
                "The risk is the chance that a cell like the labelled ones is mined. Where surveys went mostly to "
                "suspected land, or mostly to quiet land, it is too high or too low elsewhere; the order holds better."
            )
        ),
        report.unit_chart(
            {tr("Perfect"): diagonal, tr("The default choice"): points}, tr("Predicted risk"), tr("Share found mined")
        ),
        report.table(
            (tr("Cells"), tr("Predicted risk"), tr("Share found mined")),
            [(f"{own.sum():,}", f"{x:.3f}", f"{y:.3f}") for own, (x, y) in zip(bands, points, strict=True)],
        ),
    ]


def _importance(importance: dict[str, dict[str, float]]) -> list[str]:
    shares = {
        title: {group: value / (sum(own.values()) or 1) for group, value in own.items()}
        for title, own in importance.items()
    }
    groups = dict.fromkeys(group for own in shares.values() for group in own)
    ranked = sorted(groups, key=lambda group: -sum(own.get(group, 0) for own in shares.values()))[:IMPORTANT]
    rows = [
        (names.in_words(group), *(f"{own[group]:.0%}" if group in own else "" for own in shares.values()))
        for group in ranked
    ]
    method = tr(
        "Each feature's share of how far a model's scores move when features take their usual values. For RELand and "
        "TabNet it is the share of their masks."
    )
    return [report.heading(tr("Feature importance")), report.paragraph(method), report.table(("", *shares), rows)]


def _time_test(test: TimeTest) -> list[str]:
    method = tr(
        "The model was learnt again with only the events up to {year}. It was then asked where {types} after that "
        "year would be. Each place counts once, and stand-in points do not count. Hazards and surveys have no dates "
        "here, so the model may have learnt from later ones.",
        year=test.year,
        types=tr("the accidents ({types})", types="; ".join(test.types)) if test.types else tr("the events"),
    )
    rows = [
        (tr("This model"), test.share),
        (tr("Distance rule"), test.distance_share),
        (tr("Land picked by chance"), TOP_SHARE),
    ]
    header = (
        "",
        tr(
            "Share of {accidents:,} later places in the top {top_share:.0%} of land",
            accidents=test.accidents,
            top_share=TOP_SHARE,
        ),
    )
    return [
        report.heading(tr("Back in time")),
        report.paragraph(method),
        report.table(header, [(title, f"{share:.0%}") for title, share in rows]),
    ]


def _tests(findings: Findings, is_ranking: bool) -> list[str]:
    method = tr(
        "Figures are means over districts, with their standard errors. PR-AUC is average precision. Mean rHeight is "
        "the visits to unmined cells made before the average mined cell is reached; mean Height is the mined cells "
        "still unvisited at the average unmined one. Lower is better for both. For 'The default choice', the model "
        "was chosen again for each district without sight of it."
    )
    if is_ranking:
        method += " " + tr("Land with no record counts as unmined in these figures, although some of it is mined.")
    return [
        report.paragraph(method, "note"),
        *(part for trial in findings.trials for part in _tables(trial)),
        *(_time_test(findings.time_test) if findings.time_test else []),
        *_gains(findings.trials[0]),
        *([] if is_ranking else _calibration(findings.trials[0])),
        *_importance(findings.importance),
    ]


def page(
    name: str, findings: Findings, is_ranking: bool, warnings: list[str], record: dict[str, Any], model: str
) -> str:
    """The report for the grid called `name`. `model` is the text of the model's file."""
    made_by = tr(
        "{record}. Model SHA-256 {hexdigest}.",
        record=report.made_by(record),
        hexdigest=hashlib.sha256(model.encode()).hexdigest(),
    )
    parts = [
        report.paragraph(findings.summary[0], "verdict"),
        *(report.paragraph(line, "verdict alarm") for line in warnings),
        *map(report.paragraph, findings.summary[1:]),
        report.paragraph(tr("A low risk does not make land safe.")),
        *(_tests(findings, is_ranking) if findings.trials else []),
        report.paragraph(" ".join(findings.left_out), "note"),
        report.paragraph(made_by, "note"),
    ]
    return report.page(tr("Risk model for {name}", name=name), parts)
