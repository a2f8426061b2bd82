"""Learning from the site: what is common among a flight's own weak candidates is unlikely to be ordnance.

For each class, a logistic regression learns to tell the model's training objects from those weak candidates.
A candidate that looks more like the site's clutter than like any class loses some of its score. None gains any.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from ..scores.logistic import regress
from .boxes import Boxes, join
from .card import Card
from .exemplars import PER_CLASS, Exemplars, evenly

CLUTTER_SCORE = 0.15  # Only candidates below this teach what clutter is.
CLEAR_SCORE = 0.9  # Candidates from this up teach what an object looks like here.
FAIR_SCORE = 0.5  # So do those from this up, for their own class, if it is known only from renders.
NEIGHBOURS = 12
KIN_SCORE = 0.35  # A weak candidate is no clutter if those most like it have this mean score.
MAX_CANDIDATES = 6000
MAX_CLUTTER = 2000
MIN_CLUTTER = 20
PENALTY = 0.5
GROUND_SHIFT = 0.5  # The share of the site's own look that an object lying there takes on.
MARGIN = 1.0
GAIN = 1.0
MAX_DROP = 3.0  # In log-odds. However common its look, a clear object stays above the threshold.


def site_scores(
    exemplars: Exemplars, scores: np.ndarray, features: np.ndarray, unproven: np.ndarray | None = None
) -> np.ndarray:
    """New scores (n,) for all the candidates of one site, from their scores (n,) and reduced features (n, k).

    `unproven` (n,) is a candidate's class number if that class is known only from renders, and otherwise -1.
    Real objects of such a class may be unlike all the exemplars, and may never score clearly.
    The result does not depend on the candidates' order, nor so on how the work was shared out.
    """
    ordered = evenly(np.unique(np.c_[scores, features].astype(np.float32), axis=0), MAX_CANDIDATES)
    clutter = _clutter(ordered[:, 0], ordered[:, 1:])
    if len(clutter) < MIN_CLUTTER:
        return scores
    objects = exemplars.objects + GROUND_SHIFT * clutter.mean(axis=0)
    clear = evenly(ordered[ordered[:, 0] >= CLEAR_SCORE, 1:], PER_CLASS)
    teaches = np.where((scores >= FAIR_SCORE) & (scores < CLEAR_SCORE), -1 if unproven is None else unproven, -1)
    by_class = []
    for kind in np.unique(exemplars.kinds):
        fair = evenly(np.unique(features[teaches == kind].astype(np.float32), axis=0), PER_CLASS)
        by_class.append(np.vstack([objects[exemplars.kinds == kind], clear, fair]))
    likeness = np.max([_log_odds(own, clutter, features) for own in by_class], axis=0)
    drop = (GAIN * (MARGIN - likeness)).clip(0, MAX_DROP)
    return np.minimum(scores, expit(logit(scores.clip(1e-6, 1 - 1e-6)) - drop).round(6))


def _clutter(scores: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The features of the weak candidates, less those that look like strong ones: in a minefield, faint mines."""
    weak = evenly(features[scores < CLUTTER_SCORE], MAX_CLUTTER)
    if len(weak) < MIN_CLUTTER:
        return weak
    nearness = 2 * weak @ features.T - (features**2).sum(axis=1)
    neighbours = np.argpartition(-nearness, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return np.asarray(weak[scores[neighbours].mean(axis=1) < KIN_SCORE])


def _log_odds(objects: np.ndarray, clutter: np.ndarray, features: np.ndarray) -> np.ndarray:
    """How much more each row of `features` looks like the objects than like the clutter."""
    labels = np.r_[np.ones(len(objects)), np.zeros(len(clutter))]
    penalties = np.append(np.full(objects.shape[1], PENALTY), 0)
    *slopes, intercept = regress(np.vstack([objects, clutter]), labels, penalties, np.zeros(len(penalties)))
    return np.asarray(features.astype(float) @ slopes + intercept)


def score_to_keep(card: Card, min_score: float) -> float:
    """The score down to which a search must hand on its candidates. Site learning needs all the weak ones."""
    return 0.0 if card.exemplars else min_score


def learn_site(card: Card, found: Sequence[Boxes]) -> list[Boxes]:
    """The boxes of each picture of one site, in the same order, with their `site_scores`."""
    everything = join(found)
    if card.exemplars is None or everything.features is None:
        return list(found)
    rendered = [card.classes.index(name) for name in card.rendered_only]
    unproven = np.where(np.isin(everything.classes, rendered), everything.classes, -1)
    scores = site_scores(card.exemplars, everything.scores, everything.features, unproven)
    parts = np.split(scores, np.cumsum([len(boxes) for boxes in found])[:-1])
    return [replace(boxes, scores=part) for boxes, part in zip(found, parts, strict=True)]
