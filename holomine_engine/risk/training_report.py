"""What validation found, in a line and as a page."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..files import report
from . import metrics, names
from .labelled import Labelled
from .models.logistic import calibrated, calibration
from .validation import Figures, by_district, folds, values_of

DEFAULT, BASELINE = "default", "distance"
BINS = (0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1)
IMPORTANT = 15


@dataclass(frozen=True)
class Trial:
    """Each model's scores for cells that it had not seen."""

    title: str
    cells: Labelled
    scores: dict[str, np.ndarray]
    titles: dict[str, str]
    choices: dict[str, str] | None = None  # The default's model in each district.

    def risk(self, key: str) -> np.ndarray:
        """Each fold is calibrated on the others."""
        if key == DEFAULT:
            return self.scores[key]
        scores, risk = self.scores[key], np.zeros(len(self.cells.labels))
        for part in folds(self.cells):
            risk[part] = calibrated(scores[part], calibration(scores[~part], self.cells.labels[~part]))
        return risk

    def with_default(self, choices: list[tuple[np.ndarray, str]], otherwise: str) -> "Trial":
        """Add what choosing a model gives when the choice, too, has not seen the district."""
        risk = self.risk(otherwise)
        chosen: dict[str, str] = {}
        for group, key in choices:
            risk[group] = self.risk(key)[group]
            chosen |= dict.fromkeys(self.cells.districts[group].tolist(), self.titles[key])
        titles = self.titles | {DEFAULT: "The default choice"}
        return replace(self, scores=self.scores | {DEFAULT: risk}, titles=titles, choices=chosen)

    @cached_property
    def figures(self) -> dict[str, Figures]:
        return {key: by_district(self.cells, scores) for key, scores in self.scores.items()}

    def means(self) -> dict[str, dict[str, float]]:
        return {
            key: {metric: float(values_of(own, metric).mean()) for metric in metrics.NAMES}
            for key, own in self.figures.items()
        }

    def against_baseline(self, key: str) -> str:
        means = self.means()
        if key == BASELINE or not means.get(BASELINE, {}).get("rheight"):
            return ""
        change = means[key]["rheight"] / means[BASELINE]["rheight"] - 1
        return f"{abs(change):.0%} {'more' if change > 0 else 'fewer'}"

    def headline(self, key: str) -> str:
        own, saved = self.means()[key], self.against_baseline(key)
        versus = f", {saved} wasted visits than the distance rule" if saved else ""
        return f"{self.title}: ROC-AUC {own['roc_auc']:.3f}, PR-AUC {own['pr_auc']:.3f}{versus}."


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
    header = ("", *metrics.NAMES.values(), "Wasted visits against the distance rule")
    parts, districts = [report.heading(trial.title), report.table(header, rows)], sorted(trial.cells.scored())
    for metric, title in metrics.NAMES.items():
        lines = [(name, *(_number(metric, own[name][metric]) for own in trial.figures.values())) for name in districts]
        table = report.table(("", *(trial.titles[key] for key in trial.figures)), lines)
        parts.append(report.folding(f"{title} by district", table, shown=metric == "roc_auc"))
    labels = {name: trial.cells.labels[trial.cells.districts == name] for name in districts}
    sizes = [(name, len(own), own.sum(), (trial.choices or {}).get(name, "")) for name, own in labels.items()]
    header = ("", "Cells", "Mined", "The default chose" if trial.choices else "")
    return [*parts, report.folding("The districts", report.table(header, sizes))]


def _curves(trial: Trial) -> list[str]:
    labels, risks = trial.cells.labels, {trial.titles[key]: trial.risk(key) for key in trial.scores}
    gains = {title: metrics.gain_curve(labels, risk) for title, risk in risks.items()}
    shares = (0.05, 0.1, 0.2, 0.3, 0.5)
    found = [(title, *(f"{value:.0%}" for value in np.interp(shares, *curve.T))) for title, curve in gains.items()]
    risk = risks[trial.titles[DEFAULT]]
    bands = [own for own in (np.digitize(risk, BINS[1:-1]) == band for band in range(len(BINS) - 1)) if own.any()]
    points = np.array([(risk[own].mean(), labels[own].mean()) for own in bands])
    diagonal = np.array([(0, 0), (1, 1)])
    return [
        report.heading("Mined cells found against land surveyed"),
        report.paragraph("All labelled cells together, riskiest first, each scored by a model that had not seen it."),
        report.unit_chart(gains, "Share of land surveyed", "Share of mined cells found"),
        report.table(("Land surveyed", *(f"{share:.0%}" for share in shares)), found),
        report.heading("Calibration of the default"),
        report.paragraph(
            "The risk is the chance that a cell like the labelled ones is mined. Where surveys went mostly to "
            "suspected land, or mostly to quiet land, it is too high or too low elsewhere; the order holds better."
        ),
        report.unit_chart({"Perfect": diagonal, "The default choice": points}, "Predicted risk", "Share found mined"),
        report.table(
            ("Cells", "Predicted risk", "Share found mined"),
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
    method = (
        "Each feature's share of how far a model's scores move when features take their usual values. "
        "For RELand and TabNet it is the share of their masks."
    )
    return [report.heading("Feature importance"), report.paragraph(method), report.table(("", *shares), rows)]


def page(
    name: str,
    summary: list[str],
    warnings: list[str],
    left_out: list[str],
    trials: list[Trial],
    importance: dict[str, dict[str, float]],
    record: dict[str, Any],
    model: str,
) -> str:
    method = (
        "Figures are means over districts, with their standard errors. PR-AUC is average precision. Mean rHeight is "
        "the visits to unmined cells made before the average mined cell is reached; mean Height is the mined cells "
        "still unvisited at the average unmined one. Lower is better for both. For 'The default choice', the model "
        "was chosen again for each district without sight of it. A low risk does not make land safe."
    )
    made_by = f"{report.made_by(record)}. Model SHA-256 {hashlib.sha256(model.encode()).hexdigest()}."
    parts = [
        report.paragraph(summary[0], "verdict"),
        *(report.paragraph(line, "verdict alarm") for line in warnings),
        *map(report.paragraph, summary[1:]),
        report.paragraph(method, "note"),
        *(part for trial in trials for part in _tables(trial)),
        *_curves(trials[0]),
        *_importance(importance),
        report.paragraph(" ".join(left_out), "note"),
        report.paragraph(made_by, "note"),
    ]
    return report.page(f"Risk model for {name}", parts)
