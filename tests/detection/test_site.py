from dataclasses import replace

import numpy as np
import pytest

from holomine_engine.detection.boxes import Boxes
from holomine_engine.detection.card import Card
from holomine_engine.detection.exemplars import Exemplars
from holomine_engine.detection.site import learn_site, site_scores

WIDTH = 40
MINE, RARE_KIND, SEEDLING = 5 * np.eye(WIDTH)[:3]


def around(centre, count, seed):
    return centre + np.random.default_rng(seed).normal(0, 1, (count, WIDTH))


@pytest.fixture(scope="module")
def exemplars():
    features = np.vstack([around(MINE, 300, 1), around(RARE_KIND, 300, 2), around(0, 600, 3)])
    return Exemplars.of(features, np.repeat([0, 1, -1], [300, 300, 600]))


def site(exemplars, *groups):
    """Groups of (centre, count, lowest score, highest score)."""
    features = np.vstack([around(centre, count, 10 + n) for n, (centre, count, _, _) in enumerate(groups)])
    scores = np.concatenate([np.linspace(low, high, count) for _, count, low, high in groups])
    return scores, exemplars.reduced(features)


def test_a_common_look_alike_is_learnt_and_a_rare_kind_is_kept(exemplars):
    scores, features = site(exemplars, (SEEDLING, 600, 0.01, 0.6), (MINE, 5, 0.6, 0.6), (RARE_KIND, 1, 0.6, 0.6))
    learnt = site_scores(exemplars, scores, features)
    assert (learnt[:600] > 0.3).sum() < (scores[:600] > 0.3).sum() / 10
    assert learnt[600:].min() > 0.5
    assert (learnt <= scores).all()


def test_a_dense_minefield_is_not_learnt_away(exemplars):
    scores, features = site(exemplars, (MINE, 1000, 0.05, 1), (SEEDLING, 30, 0.01, 0.2))
    learnt = site_scores(exemplars, scores, features)
    assert (learnt[:1000] > 0.3).sum() > 0.97 * (scores[:1000] > 0.3).sum()


def test_the_result_does_not_depend_on_how_the_work_was_shared(exemplars):
    scores, features = site(exemplars, (SEEDLING, 200, 0.01, 0.6), (MINE, 5, 0.6, 0.9))
    boxes = Boxes(np.zeros((205, 4)), scores, np.zeros(205, int), features)
    card = Card(["a", "b"], exemplars=exemplars)
    [whole] = learn_site(card, [boxes])
    last, nothing, first = learn_site(card, [boxes[70:], Boxes(), boxes[:70]])
    assert np.r_[first.scores, nothing.scores, last.scores].tolist() == whole.scores.tolist() != scores.tolist()
    assert learn_site(replace(card, exemplars=None), [boxes])[0].scores.tolist() == scores.tolist()


def test_exemplars_are_the_same_after_a_card_is_stored(exemplars):
    stored = Card.from_json(Card(["a", "b"], exemplars=exemplars).to_json(), "a.onnx").exemplars
    features = around(MINE, 3, 0)
    assert stored.reduced(features).tolist() == exemplars.reduced(features).tolist()


def test_fair_scores_of_a_class_known_only_from_renders_keep_its_unfamiliar_kind(exemplars):
    unfamiliar = 5 * np.eye(WIDTH)[3]
    scores, features = site(exemplars, (unfamiliar, 150, 0.02, 0.8), (SEEDLING, 300, 0.01, 0.4))
    boxes = Boxes(np.zeros((450, 4)), scores, np.repeat([1, 0], [150, 300]), features)
    card = Card(["a", "b"], exemplars=exemplars, rendered_only=["b"])
    [learnt] = learn_site(card, [boxes])
    [without] = learn_site(replace(card, rendered_only=[]), [boxes])
    kept, kept_without, found = ((each[:150] > 0.25).sum() for each in (learnt.scores, without.scores, scores))
    assert kept > 0.9 * found > kept_without
    assert (learnt.scores[150:] > 0.25).sum() < (scores[150:] > 0.25).sum() / 10
    assert learn_site(card, [boxes[::-1]])[0].scores[::-1] == pytest.approx(learnt.scores, abs=1e-6)
