"""Logistic regression with a prior, and Platt's scaling, which is that regression on one score."""

from collections.abc import Sequence

import numpy as np
import scipy

Bounds = tuple[float | None, float | None]


def regress(
    matrix: np.ndarray,
    labels: np.ndarray,
    penalties: np.ndarray,
    prior: np.ndarray,
    weights: np.ndarray | None = None,
    bounds: Sequence[Bounds] | None = None,
) -> np.ndarray:
    """A coefficient for each column of `matrix` (rows, columns), and then the intercept.

    `labels` (rows,) are 0 or 1, and `weights` (rows,) say how much each row counts. Each coefficient is pulled towards
    its `prior` by its penalty, and kept within its `bounds`. Those three have one entry more than there are columns.
    """
    matrix = np.c_[matrix, np.ones(len(matrix))]
    counts = np.ones(len(matrix)) if weights is None else weights

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = matrix @ coefficients
        moved = coefficients - prior
        value = counts @ (np.logaddexp(0, logits) - labels * logits) + penalties @ moved**2
        gradient = (counts * (scipy.special.expit(logits) - labels)) @ matrix + 2 * penalties * moved
        return value, gradient

    return np.asarray(scipy.optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def platt_scaling(
    scores: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None, slopes: Bounds = (0.01, None)
) -> tuple[float, float]:
    """The slope and intercept that turn `scores` (rows,) into log-odds of the `labels` (rows,).

    The slope stays within `slopes`. It is positive, so that calibration never reverses the order.
    """
    penalties = np.array([0.5, 0.01])
    slope, intercept = regress(scores[:, None], labels, penalties, np.array([1.0, 0]), weights, [slopes, (None, None)])
    return float(slope), float(intercept)
