"""How well scores rank mined cells above the rest. A tie counts against the model, and half in ROC-AUC."""

import numpy as np

from ..language import tr
from ..scores.ranking import roc_auc

NAMES = {"roc_auc": "ROC-AUC", "pr_auc": "PR-AUC", "height": tr("Mean Height"), "rheight": tr("Mean rHeight")}


def figures(labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """PR-AUC is average precision. Mean rHeight is the visits wasted before the average mined cell is reached."""
    positives = np.sort(scores[labels == 1])
    negatives = np.sort(scores[labels == 0])
    wasted = len(negatives) - np.searchsorted(negatives, positives)
    found = len(positives) - np.searchsorted(positives, positives)
    return {
        "roc_auc": roc_auc(positives, negatives),
        "pr_auc": float(np.mean(found / (found + wasted))),
        "height": float(wasted.sum() / len(negatives)),
        "rheight": float(wasted.mean()),
    }


def gain_curve(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rows of the share of cells surveyed, riskiest first, and the share of mined cells found."""
    _, level, cells = np.unique(-scores, return_inverse=True, return_counts=True)
    surveyed, found = (np.append(0, np.cumsum(part)) / part.sum() for part in (cells, np.bincount(level, labels)))
    shares = np.linspace(0, 1, 201)
    return np.c_[shares, np.interp(shares, surveyed, found)]


def standard_error(values: np.ndarray) -> float:
    """Of the values' mean."""
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0
