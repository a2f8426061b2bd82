"""How well scores rank positives above negatives."""

import numpy as np


def roc_auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive scores above a negative, with ties counted half. Both are 1-D arrays of scores."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives)
    below_or_tied = np.searchsorted(ordered, positives, "right")
    return float((below + below_or_tied).mean() / 2 / len(ordered))
