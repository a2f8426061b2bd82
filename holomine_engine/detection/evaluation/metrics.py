"""Precision, recall and average precision, with confidence intervals."""

import numpy as np
from scipy.special import betaincinv

from .matching import HIT, IGNORED, Outcome

RESAMPLES = 500
Interval = tuple[float, float]


class Tally:
    """All outcomes as flat arrays, best score first. `weights` counts each image some number of times."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        self.images = len(outcomes)
        scores = np.concatenate([outcome.found.scores for outcome in outcomes])
        order = np.argsort(-scores, kind="stable")
        self.scores = scores[order]
        self._image = np.repeat(np.arange(self.images), [len(outcome.found) for outcome in outcomes])[order]
        self._class = np.concatenate([outcome.found.classes for outcome in outcomes])[order]
        self._verdicts = np.concatenate([outcome.verdicts for outcome in outcomes])[order]
        self._strict = np.concatenate([outcome.verdicts_iou for outcome in outcomes])[order]
        self._true_image = np.repeat(np.arange(self.images), [outcome.counted.sum() for outcome in outcomes])
        self._true_class = np.concatenate([outcome.truth.classes[outcome.counted] for outcome in outcomes])
        self.best_scores = np.concatenate([outcome.best_scores[outcome.counted] for outcome in outcomes])
        self.objects = len(self.best_scores)

    def counts(self, threshold: float) -> tuple[int, int]:
        """Objects found, and false alarms."""
        verdicts = self._verdicts[(self.scores >= threshold) & (self._verdicts != IGNORED)]
        return int((verdicts == HIT).sum()), int((verdicts != HIT).sum())

    def figures(self, threshold: float, weights: np.ndarray | None = None) -> dict[str, float]:
        weights = np.ones(self.images) if weights is None else weights
        weight = weights[self._image]
        true_weight = weights[self._true_image]
        above = weight * (self.scores >= threshold) * (self._verdicts != IGNORED)
        hits = above[self._verdicts == HIT].sum()
        objects = true_weight.sum()
        precisions = []
        for kind in np.unique(self._true_class[true_weight > 0]):
            own = (self._class == kind) & (self._strict != IGNORED) & (weight > 0)
            precisions.append(
                _average_precision(self._strict[own] == HIT, weight[own], true_weight[self._true_class == kind].sum())
            )
        return {
            "precision": float(hits / max(above.sum(), 1)),
            "recall": float(hits / max(objects, 1)),
            "f1": float(2 * hits / max(above.sum() + objects, 1)),
            "map50": float(np.mean(precisions or [0])),
        }

    def intervals(self, threshold: float) -> dict[str, Interval]:
        """95 % intervals from resampling images, never narrower than the exact binomial ones.

        Resampling alone would give a perfect score on ten objects an interval of no width.
        """
        rng = np.random.default_rng(0)
        draws = [
            self.figures(threshold, rng.multinomial(self.images, np.full(self.images, 1 / self.images)))
            for _ in range(RESAMPLES)
        ]
        hits, false = self.counts(threshold)
        exact = {"recall": binomial(hits, self.objects), "precision": binomial(hits, hits + false)}
        exact["f1"] = binomial(hits, (hits + false + self.objects) / 2)
        exact["map50"] = binomial(self.figures(threshold)["map50"] * self.objects, self.objects)
        spread = {name: np.quantile([draw[name] for draw in draws], [0.025, 0.975]) for name in exact}
        return {
            name: (float(min(spread[name][0], low)), float(max(spread[name][1], high)))
            for name, (low, high) in exact.items()
        }

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Recall and precision as the threshold falls."""
        hits = np.cumsum(self._verdicts[self._verdicts != IGNORED] == HIT)
        return hits / max(self.objects, 1), hits / np.arange(1, len(hits) + 1)

    def recall_at(self, precision: float) -> float:
        recalls, precisions = self.curve()
        return float(recalls[precisions >= precision].max(initial=0))

    def within(self, false_alarms: float) -> tuple[float, float]:
        """The best recall with no more than this many false alarms, and the threshold that gives it."""
        counted = self._verdicts != IGNORED
        hit = self._verdicts[counted] == HIT
        scores = self.scores[counted]
        allowed = np.cumsum(~hit) <= false_alarms
        return float(hit[allowed].sum() / max(self.objects, 1)), float(scores[allowed].min(initial=1))

    def class_recall(self, threshold: float, classes: list[str]) -> dict[str, float]:
        """The recall of each class that has any objects."""
        found = self.best_scores >= threshold
        return {classes[kind]: float(found[self._true_class == kind].mean()) for kind in np.unique(self._true_class)}

    def threshold_for(self, recall: float) -> float:
        """The highest threshold that finds this share of the objects; 0 if none does."""
        return float(np.sort(self.best_scores)[::-1][int(np.ceil(recall * self.objects - 1e-9)) - 1])


def _average_precision(hit: np.ndarray, weight: np.ndarray, objects: float) -> float:
    precision = np.cumsum(weight * hit) / np.cumsum(weight)
    return float((np.maximum.accumulate(precision[::-1])[::-1] * weight * hit).sum() / objects)


def binomial(successes: float, trials: float) -> Interval:
    """The Clopper-Pearson 95 % interval of a share."""
    low = betaincinv(successes, trials - successes + 1, 0.025) if successes > 0 else 0
    high = betaincinv(successes + 1, trials - successes, 0.975) if successes < trials else 1
    return float(low), float(high)
