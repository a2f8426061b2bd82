"""Fitting the head, and choosing the exemplars, on the general image features of the judge's cases."""

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ...detection.card import Card, Head
from ...detection.training.recipe import Draw
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..describing import CROP_PX, FEATURES, describe

PENALTY = 30.0


def described_cases(draw: Draw, batches: int, seed: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The features (n, FEATURES) and class numbers (n,) of some batches of cases. A look-alike's number is -1."""

    def one_batch(number: int) -> tuple[np.ndarray, np.ndarray]:
        batch = draw(np.random.default_rng([seed, 1, number]))
        crops = [cv2.resize(crop, (CROP_PX, CROP_PX), interpolation=cv2.INTER_CUBIC) for crop in batch["img"]]
        return describe(crops), batch["kinds"]

    features, kinds = zip(*in_parallel(one_batch, range(batches), progress, tr("Describing cases")), strict=True)
    return np.concatenate(features), np.concatenate(kinds)


def fit_head(features: np.ndarray, kinds: np.ndarray, classes: list[str], parent: Card | None) -> Head:
    """A softmax regression whose weights are pulled towards the `parent` model's, for the classes that it knew."""
    centre = features.mean(axis=0)
    spread = features.std(axis=0) + 1e-3
    rows = np.c_[(features - centre) / spread, np.ones(len(features), np.float32)]
    prior = np.zeros((FEATURES + 1, len(classes)))
    for column, name in enumerate(classes):
        if parent and parent.head and name in parent.classes:
            prior[:-1, column] = parent.head.weights[:, parent.classes.index(name)] * spread
    penalties = np.append(np.full(FEATURES, PENALTY), 0.01)[:, None]
    truth = kinds[:, None] == np.arange(-1, len(classes))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(prior.shape)
        logs = log_softmax(np.c_[np.zeros(len(rows)), rows @ weights.astype(np.float32)], axis=1)
        gradient = rows.T @ (np.exp(logs) - truth)[:, 1:].astype(np.float32) + 2 * penalties * (weights - prior)
        return -logs[truth].sum() + (penalties * (weights - prior) ** 2).sum(), gradient.ravel()

    fitted = minimize(loss, prior.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200}).x.reshape(prior.shape)
    weights = fitted[:-1] / spread[:, None]
    return Head(weights, fitted[-1] - centre @ weights)
