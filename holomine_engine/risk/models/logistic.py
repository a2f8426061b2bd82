"""Logistic regression, as a risk model and as the calibration of any model's scores."""

import numpy as np
import scipy

from ...language import noted
from ...scores.logistic import platt_scaling, regress
from .. import names
from ..labelled import Labelled
from .base import State
from .encoded import EncodedModel, owners

# What a feature other than events says in one district often fails in the next, so it is held back harder.
EVENT_PENALTY = 5.0
OTHER_PENALTY = 50.0


def calibration(scores: np.ndarray, labels: np.ndarray, balanced: bool = False) -> list[float]:
    """Platt's slope and intercept. If `balanced`, both labels weigh the same in all, as a ranking needs."""
    weights = (len(labels) / 2 / np.bincount(labels, minlength=2).clip(1))[labels] if balanced else None
    return list(platt_scaling(scores, labels, weights))


def calibrated(scores: np.ndarray, line: list[float]) -> np.ndarray:
    """The scores as risks from 0 to 1."""
    return np.asarray(scipy.special.expit(line[0] * scores + line[1]))


class Logistic(EncodedModel):
    """Logistic regression on all features."""

    key = "logistic"
    title = noted("Logistic regression")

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
