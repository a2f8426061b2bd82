"""Logistic regression, as a risk model and as the calibration of any model's scores."""

import numpy as np
from scipy.special import expit

from .. import names
from ..labelled import Labelled
from .base import State, minimise
from .encoded import EncodedModel, owners

# What a feature other than events says in one district often fails in the next, so it is held back harder.
EVENT_PENALTY, OTHER_PENALTY = 5.0, 50.0


def regress(
    matrix: np.ndarray, labels: np.ndarray, penalties: np.ndarray, prior: np.ndarray, least: list | None = None
) -> np.ndarray:
    """A weight for each column and then the intercept, each pulled towards its `prior` by its penalty."""
    matrix = np.c_[matrix, np.ones(len(matrix))]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, moved = matrix @ weights, weights - prior
        value = (np.logaddexp(0, logits) - labels * logits).sum() + penalties @ moved**2
        return value, (expit(logits) - labels) @ matrix + 2 * penalties * moved

    return minimise(loss, prior, least)


def calibration(scores: np.ndarray, labels: np.ndarray) -> list[float]:
    """Platt's slope and intercept. The slope is positive, so that calibration never reverses the order."""
    return list(regress(scores[:, None], labels, np.array([0.5, 0.01]), np.array([1.0, 0]), [0.01, None]).tolist())


def calibrated(scores: np.ndarray, line: list[float]) -> np.ndarray:
    return np.asarray(expit(line[0] * scores + line[1]))


class Logistic(EncodedModel):
    key, title = "logistic", "Logistic regression"

    @classmethod
    def learn(cls, matrix: np.ndarray, cells: Labelled, state: State, invariance: float) -> State:
        events = np.array([names.is_event(name) for name in owners(state)])
        gentle = (events | ~events.any()) & ("weights" not in state)
        penalties = np.append(np.where(gentle, EVENT_PENALTY, OTHER_PENALTY), 0.01)
        prior = np.array(state.get("weights", 0 * penalties))
        return {"weights": regress(matrix, cells.labels, penalties, prior).tolist()}

    def logits(self, matrix: np.ndarray) -> np.ndarray:
        *weights, intercept = self.state["weights"]
        return np.asarray((matrix * np.array(weights)).sum(axis=1) + intercept)
