"""Each model's scores on cells that it had not seen, and the figures that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..language import tr
from . import metrics
from .labelled import Labelled
from .models.logistic import calibrated, calibration
from .validation import BASELINE, Figures, by_district, folds, values_of

DEFAULT = "default"  # The key of the model that is chosen for each district without sight of it.


@dataclass(frozen=True)
class Trial:
    """Each model's scores for cells that it had not seen."""

    method: str  # In English, with the region as {name}.
    cells: Labelled
    scores: dict[str, np.ndarray]
    titles: dict[str, str]
    choices: dict[str, str] | None = None  # The default's model in each district.
    region: str = ""

    @property
    def title(self) -> str:
        """In the user's language."""
        return tr(self.method, name=self.region)

    def risk(self, key: str) -> np.ndarray:
        """Each fold is calibrated on the others."""
        if key == DEFAULT:
            return self.scores[key]
        scores = self.scores[key]
        risk = np.zeros(len(scores))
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
        titles = self.titles | {DEFAULT: tr("The default choice")}
        return replace(self, scores=self.scores | {DEFAULT: risk}, titles=titles, choices=chosen)

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """By model."""
        return {key: by_district(self.cells, scores) for key, scores in self.scores.items()}

    def means(self) -> dict[str, dict[str, float]]:
        """By model and then by metric, over the districts."""
        return {
            key: {metric: float(values_of(own, metric).mean()) for metric in metrics.NAMES}
            for key, own in self.figures.items()
        }

    def against_baseline(self, key: str) -> str:
        """The change in wasted visits, such as "41% fewer"."""
        means = self.means()
        if key == BASELINE or not means.get(BASELINE, {}).get("rheight"):
            return ""
        change = means[key]["rheight"] / means[BASELINE]["rheight"] - 1
        return tr("{change:.0%} more", change=change) if change > 0 else tr("{change:.0%} fewer", change=abs(change))

    def headline(self, key: str) -> str:
        """One model's result in one sentence."""
        own = self.means()[key]
        saved = self.against_baseline(key)
        versus = ", " + tr("{change} wasted visits than the distance rule", change=saved) if saved else ""
        return f"{self.title}: ROC-AUC {own['roc_auc']:.3f}, PR-AUC {own['pr_auc']:.3f}{versus}."
