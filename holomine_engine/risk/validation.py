"""Testing models on districts that they have not seen, and choosing one without sight of the test."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ..language import tr
from ..work.progress import Progress
from ..work.threads import WORKERS, in_parallel
from . import metrics
from .candidates import Candidate
from .labelled import Labelled
from .models import Model

BASELINE = "distance"  # The key of the model that any other must beat.
MAX_FOLDS = 20
GROUPS = 5
Figures = dict[str, dict[str, float]]  # By district, then by metric.


def fits_without(candidate: Candidate, cells: Labelled, parts: Sequence[np.ndarray], progress: Progress) -> list[Model]:
    """For each part, which is a mask of the cells, a model that has not seen it."""
    workers = WORKERS if candidate.threads else 1
    doing = tr("Validating {title}", title=candidate.title)
    return list(in_parallel(lambda part: candidate.fit(cells[~part]), parts, progress, doing, workers))


def dealt(cells: Labelled, districts: list[str], hands: int) -> list[np.ndarray]:
    """The districts dealt round like cards, as masks of cells."""
    return [np.isin(cells.districts, districts[hand::hands]) for hand in range(min(hands, len(districts)))]


def folds(cells: Labelled) -> list[np.ndarray]:
    """One for each scored district. The others count only in the curves, and share three."""
    scored = cells.scored()
    return dealt(cells, scored, MAX_FOLDS) + dealt(cells, sorted({*cells.districts.tolist()} - {*scored}), 3)


def out_of_fold(candidate: Candidate, cells: Labelled, progress: Progress) -> np.ndarray:
    """Each cell's score from a model that has not seen its district."""
    parts = folds(cells)
    scores = np.zeros(len(cells.labels))
    for part, model in zip(parts, fits_without(candidate, cells, parts, progress), strict=True):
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
    """One metric, for each district."""
    return np.array([own[metric] for own in figures.values()])


def simplest_good(results: Mapping[str, Figures]) -> str:
    """The first model whose ROC-AUC is within one standard error of the best, and not below the baseline's.

    The error is that of the difference, district by district. Districts differ far more than models do,
    and the error of either mean would hide every real gain.
    """
    aucs = {key: values_of(figures, "roc_auc") for key, figures in results.items()}
    best = max(aucs.values(), key=np.mean)
    least = np.mean(aucs.get(BASELINE, 0))
    good = (key for key, own in aucs.items() if np.mean(best - own) <= metrics.standard_error(best - own))
    return next(key for key in good if np.mean(aucs[key]) >= least)


def nested_choices(
    candidates: Mapping[str, Candidate], cells: Labelled, progress: Progress
) -> list[tuple[np.ndarray, str]]:
    """Nested cross-validation: groups of districts, each with the model that is chosen without sight of it."""
    groups = dealt(cells, cells.scored(), GROUPS)
    if len(candidates) == 1:
        return [(group, next(iter(candidates))) for group in groups]
    pairs = list(combinations(range(len(groups)), 2))
    inner = {key: np.full((len(groups), len(cells.labels)), np.nan) for key in candidates}
    for number, (key, candidate) in enumerate(candidates.items()):
        own = progress.part(number / len(candidates), (number + 1) / len(candidates))
        models = fits_without(candidate, cells, [groups[first] | groups[second] for first, second in pairs], own)
        # A model that saw neither group serves both: tested on one, it helps to choose for the other.
        for pair, model in zip(pairs, models, strict=True):
            for hidden, tested in (pair, pair[::-1]):
                inner[key][hidden, groups[tested]] = model.score(cells[groups[tested]].columns)
    return [
        (group, simplest_good({key: by_district(cells, scores[hidden]) for key, scores in inner.items()}))
        for hidden, group in enumerate(groups)
    ]
