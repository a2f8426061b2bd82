import numpy as np
import pytest

from holomine_engine.scores.review_order import UNDECIDED, ReviewModel, stored_features


def field(mines, leaves, seed=0):
    """Contacts whose scores say little, and whose features tell mines from leaves."""
    rng = np.random.default_rng(seed)
    truth = np.repeat([1, 0], [mines, leaves])
    features = rng.normal(0, 0.08, (len(truth), 64))
    features[:, :4] += 0.3 * truth[:, None]
    scores = 1 / (1 + np.exp(-rng.normal(truth, 1)))
    return truth, scores, [stored_features(row) for row in features]


def review(model, truth, decisions):
    verdicts = np.full(len(truth), UNDECIDED)
    for _ in range(decisions):
        shown = np.where(verdicts == UNDECIDED, model.outlook(verdicts).log_odds, -np.inf).argmax()
        verdicts[shown] = truth[shown]
    return verdicts


def test_before_any_decision_the_order_is_that_of_the_scores():
    truth, scores, features = field(5, 50)
    order = np.argsort(
        ReviewModel(scores, features, ["a"] * len(truth)).outlook(np.full(len(truth), UNDECIDED)).log_odds
    )
    assert order.tolist() == np.argsort(scores).tolist()


def test_decisions_bring_the_mines_forward():
    truth, scores, features = field(30, 500)
    assert truth[np.argsort(-scores)[:60]].sum() < 15
    assert (review(ReviewModel(scores, features, ["a"] * len(truth)), truth, 60) == 1).sum() >= 29


def test_without_features_the_order_stays_and_the_mines_left_are_counted():
    rng = np.random.default_rng(0)
    scores = np.sort(rng.uniform(0.3, 0.95, 1000))[::-1]
    truth = (rng.random(1000) < scores / (scores + 5 * (1 - scores))).astype(int)  # The odds are five times too high.
    outlook = ReviewModel(scores, [None] * 1000, [None] * 1000).outlook(
        np.where(np.arange(1000) < 400, truth, UNDECIDED)
    )
    assert (np.diff(outlook.log_odds) <= 1e-6).all()
    assert outlook.left_range[0] <= truth[400:].sum() <= outlook.left_range[1]
    assert outlook.likely_left == pytest.approx(truth[400:].sum(), rel=0.3)


def test_features_of_another_detector_teach_nothing():
    truth, scores, features = field(10, 10)
    model = ReviewModel([*scores, 0.5], [*features, features[0]], ["a"] * 20 + ["b"])
    assert model.outlook(np.append(truth, UNDECIDED)).log_odds[-1] == 0
