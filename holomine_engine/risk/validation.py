"""Testing models on districts that they have not seen, and choosing one without sight of the test."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..work.progress import Progress
from ..work.threads import WORKERS, in_parallel
from . import metrics
from .labelled import Labelled
from .models import Model

MAX_FOLDS = 20
GROUPS = 5
MAX_TRAINING_CELLS = 100_000
Figures = dict[str, dict[str, float]]  # By district, then by metric.


@dataclass(frozen=True)
class Candidate:
    title: str
    learn: Callable[[Labelled], Model]
    threads: bool = True  # False where fits share a random generator, and must run in turn to be repeatable.

    def fit(self, cells: Labelled) -> Model:
        """A random sample is learnt from if there are more cells than any of the models gains from."""
        count = len(cells.labels)
        if count > MAX_TRAINING_CELLS:
            cells = cells[np.sort(np.random.default_rng(0).choice(count, MAX_TRAINING_CELLS, replace=False))]
        return self.learn(cells)

    def without(self, cells: Labelled, parts: Sequence[np.ndarray], progress: Progress) -> list[Model]:
        """For each part, a model that has not seen it."""
        doing, workers = f"Validating {self.title}", WORKERS if self.threads else 1
        return list(in_parallel(lambda part: self.fit(cells[~part]), parts, progress, doing, workers))


def dealt(cells: Labelled, districts: list[str], hands: int) -> list[np.ndarray]:
    """The districts dealt round like cards, as masks of cells."""
    return [np.isin(cells.districts, districts[hand::hands]) for hand in range(min(hands, len(districts)))]


def folds(cells: Labelled) -> list[np.ndarray]:
    """One for each scored district. The others count only in the curves, and share three."""
    scored = cells.scored()
    return dealt(cells, scored, MAX_FOLDS) + dealt(cells, sorted({*cells.districts.tolist()} - {*scored}), 3)


def out_of_fold(candidate: Candidate, cells: Labelled, progress: Progress) -> np.ndarray:
    parts, scores = folds(cells), np.zeros(len(cells.labels))
    for part, model in zip(parts, candidate.without(cells, parts, progress), strict=True):
        scores[part] = model.score(cells[part].columns)
    return scores


def by_district(cells: Labelled, scores: np.ndarray) -> Figures:
    """The figures of each scored district that has scores."""
    members = {name: cells.districts == name for name in cells.scored()}
    return {
        name: metrics.figures(cells.labels[own], scores[own])
        for name, own in members.items()
        if not np.isnan(scores[own]).any()
    }


def values_of(figures: Figures, metric: str) -> np.ndarray:
    return np.array([own[metric] for own in figures.values()])


def simplest_good(results: Mapping[str, Figures]) -> str:
    """The first model whose ROC-AUC is within one standard error of the best.

    The error is that of the difference, district by district. Districts differ far more than models do,
    and the error of either mean would hide every real gain.
    """
    aucs = {key: values_of(figures, "roc_auc") for key, figures in results.items()}
    best = max(aucs.values(), key=np.mean)
    return next(key for key, own in aucs.items() if np.mean(best - own) <= metrics.standard_error(best - own))


def choices_in_the_dark(
    candidates: Mapping[str, Candidate], cells: Labelled, progress: Progress
) -> list[tuple[np.ndarray, str]]:
    """Groups of districts, each with the model that is chosen when none of its cells is trained or tested on."""
    groups = dealt(cells, cells.scored(), GROUPS)
    if len(candidates) == 1:
        return [(group, next(iter(candidates))) for group in groups]
    pairs = list(combinations(range(len(groups)), 2))
    inner = {key: np.full((len(groups), len(cells.labels)), np.nan) for key in candidates}
    for number, (key, candidate) in enumerate(candidates.items()):
        own = progress.part(number / len(candidates), (number + 1) / len(candidates))
        models = candidate.without(cells, [groups[first] | groups[second] for first, second in pairs], own)
        # A model that saw neither group serves both: tested on one, it helps to choose for the other.
        for pair, model in zip(pairs, models, strict=True):
            for hidden, tested in (pair, pair[::-1]):
                inner[key][hidden, groups[tested]] = model.score(cells[groups[tested]].columns)
    return [
        (group, simplest_good({key: by_district(cells, scores[hidden]) for key, scores in inner.items()}))
        for hidden, group in enumerate(groups)
    ]
