import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from holomine_engine.risk.metrics import figures, gain_curve


@pytest.mark.parametrize("levels", [1, 3, 10, 10_000])
def test_the_metrics_agree_with_brute_force_ties_included(levels):
    rng = np.random.default_rng(levels)
    labels = (rng.random(200) < 0.3).astype(int)
    scores = np.floor(levels * (0.7 * rng.random(200) + 0.3 * labels))
    positives, negatives = scores[labels == 1], scores[labels == 0]
    assert figures(labels, scores) == pytest.approx(
        {
            "roc_auc": roc_auc_score(labels, scores),
            "pr_auc": average_precision_score(labels, scores),
            "height": np.mean([sum(positive <= negative for positive in positives) for negative in negatives]),
            "rheight": np.mean([sum(negative >= positive for negative in negatives) for positive in positives]),
        }
    )


def test_tied_cells_are_surveyed_in_no_favourable_order():
    curve = gain_curve(np.array([1, 1, 0, 0]), np.array([2, 1, 1, 1]))
    assert np.interp([0.25, 0.5, 1], *curve.T) == pytest.approx([1 / 2, 2 / 3, 1])
