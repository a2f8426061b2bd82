"""Learning from a reviewer's decisions which contacts to show next, and how many are likely to be real.

It needs only NumPy, as the review panel runs it inside QGIS. The model is a Bayesian logistic regression on a
contact's score and features. Before any decision it gives the order of the scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# The prior's standard deviations, in log-odds.
OFFSET_SPREAD = 2.0
SLOPE_SPREAD = 0.3
FEATURE_SPREAD = 3.0
MIN_SLOPE = 0.2  # Decisions never reverse the order of the scores.
MAX_LOG_ODDS = 6.0
MAX_STEPS = 30
DRAWS = 100
MAX_DRAWN_CONTACTS = 3000
UNDECIDED = -1
UNSURE = -2  # It teaches nothing, and is not among those left.


def stored_features(features: np.ndarray) -> bytes:
    """One sighting's features (k,) as a survey stores them."""
    return features.astype("<f2").tobytes()


@dataclass(frozen=True)
class Outlook:
    """What the decisions so far say of n contacts."""

    log_odds: np.ndarray  # (n,): that each is real
    likely_left: float  # The expected number of real ones among the undecided.
    left_range: tuple[int, int]  # That number lies in this range 9 times in 10, if the model is right.


class ReviewModel:
    """For a fixed list of n contacts. Those whose features come from different detectors are learnt apart."""

    def __init__(
        self, scores: Sequence[float], features: Sequence[bytes | None], detectors: Sequence[str | None]
    ) -> None:
        """Each has an entry for every contact. `detectors` tells apart the models that made the features."""
        shares = np.array(scores, float).clip(1e-6, 1 - 1e-6)
        self._log_odds = np.log(shares / (1 - shares))
        members: dict[tuple[str | None, int], list[int]] = {}
        stored = [each or b"" for each in features]
        for index, each in enumerate(stored):
            members.setdefault((detectors[index] if each else None, len(each)), []).append(index)
        self._groups = []
        for indices in members.values():
            values = np.frombuffer(b"".join(stored[index] for index in indices), "<f2")
            values = values.reshape(len(indices), len(values) // len(indices)).astype(np.float32)
            own = self._log_odds[indices].clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
            columns = np.c_[
                SLOPE_SPREAD * own, np.full(len(own), OFFSET_SPREAD), FEATURE_SPREAD * (values - values.mean(0))
            ]
            self._groups.append((np.array(indices), columns.astype(np.float32)))

    def outlook(self, verdicts: np.ndarray) -> Outlook:
        """`verdicts` (n,) is 1 for a real contact, 0 for a false one, and otherwise UNDECIDED or UNSURE."""
        rng = np.random.default_rng(0)
        log_odds = self._log_odds.copy()
        means = np.zeros(DRAWS)
        variances = np.zeros(DRAWS)
        for indices, columns in self._groups:
            decided = verdicts[indices] >= 0
            prior = self._log_odds[indices]
            weights, curvature = _fitted(columns[decided].astype(float), prior[decided], verdicts[indices][decided])
            weights[0] = max(weights[0], (MIN_SLOPE - 1) / SLOPE_SPREAD)
            log_odds[indices] += columns @ weights.astype(np.float32)
            doubts = np.linalg.solve(np.linalg.cholesky(curvature).T, rng.standard_normal((len(weights), DRAWS)))
            left = np.flatnonzero(verdicts[indices] == UNDECIDED)
            # Of very many, every few in order of likelihood stand for the rest.
            stride = 1 + len(left) // MAX_DRAWN_CONTACTS
            left = left[np.argsort(log_odds[indices[left]])[stride // 2 :: stride]]
            chances = _chance(columns[left] @ doubts + log_odds[indices[left], None])
            means += stride * chances.sum(axis=0)
            variances += stride * (chances * (1 - chances)).sum(axis=0)
        counts = means + np.sqrt(variances) * rng.standard_normal(DRAWS)
        low, high = np.quantile(counts, [0.05, 0.95]).clip(0, (verdicts == UNDECIDED).sum())
        return Outlook(log_odds, float(np.median(means)), (int(np.floor(low)), int(np.ceil(high))))


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _fitted(columns: np.ndarray, prior: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most likely weights under a standard normal prior, by Newton's method, and the loss's curvature there."""

    def loss(weights: np.ndarray) -> float:
        log_odds = prior + columns @ weights
        return float((np.logaddexp(0, log_odds) - labels * log_odds).sum() + weights @ weights / 2)

    weights = np.zeros(columns.shape[1])
    for _ in range(MAX_STEPS):
        chances = _chance(prior + columns @ weights)
        curvature = np.eye(len(weights)) + (columns.T * chances * (1 - chances)) @ columns
        step = np.linalg.solve(curvature, columns.T @ (labels - chances) - weights)
        if abs(step).max() < 1e-3:
            break
        before = loss(weights)
        while loss(weights + step) > before:
            step /= 2
        weights += step
    return weights, curvature
