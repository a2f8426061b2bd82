"""Figures from held-out evidence. Objects count equally, and intervals come from a bootstrap over them."""

from dataclasses import dataclass

import numpy as np

from ...scores.logistic import platt_scaling
from ...scores.ranking import roc_auc
from ..library import Catalogue
from ..model import MIN_SLOPE, Calibration, by_object, for_group, mine_log_odds, name_log_odds
from ..objects import KINDS

DRAWS = 2000


@dataclass(frozen=True)
class Answers:
    """One model's evidence (scenes, objects) for the scenes of one test, and the object (scenes,) that each holds."""

    evidence: np.ndarray
    item: np.ndarray


@dataclass(frozen=True)
class Figure:
    """A value, its bootstrap draws, and its value for each object."""

    value: float
    draws: np.ndarray
    by_object: np.ndarray

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval."""
        low, high = np.quantile(self.draws, (0.025, 0.975))
        return float(low), float(high)

    def numbers(self) -> list[float]:
        """The value and the two ends of its interval."""
        return [round(value, 4) for value in (self.value, *self.interval)]

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.draws - other.draws, self.by_object - other.by_object)


def single(evidence: np.ndarray, item: np.ndarray) -> Answers:
    """For each scene by itself, from evidence (scenes, objects, stances)."""
    return Answers(by_object(evidence.astype(float)), item)


def pooled(evidence: np.ndarray, item: np.ndarray, sites: np.ndarray) -> Answers:
    """For each site, with the evidence of its headings added up."""
    _, first, site = np.unique(sites, return_index=True, return_inverse=True)
    total = np.zeros((len(first), *evidence.shape[1:]))
    np.add.at(total, site, evidence)
    return Answers(by_object(total), item[first])


def _calibration(log_odds: np.ndarray, truth: np.ndarray, item: np.ndarray) -> Calibration:
    """Platt's scaling. Each argument has one entry for each scene."""
    low, high = np.quantile(log_odds, (0.002, 0.998)).tolist()
    weights = 1 / np.bincount(item)[item]
    slope, intercept = platt_scaling(log_odds.clip(low, high), truth, weights / weights.mean(), (MIN_SLOPE, 1))
    return Calibration(slope, intercept, low, high)


def naming_calibration(answers: Answers) -> Calibration:
    """For the chance that the likeliest object is the right one."""
    return _calibration(name_log_odds(answers.evidence), answers.evidence.argmax(axis=1) == answers.item, answers.item)


class Scorer:
    """Scores models on one catalogue's objects. All share its draws, so that their figures can be subtracted."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.kinds = [item.kind for item in catalogue.items]
        self.mines = np.array(self.kinds) == "mine"
        # How often each object comes up in each draw. Mines and the rest are drawn apart, so that both are there.
        rng = np.random.default_rng(0)
        self._counts = np.zeros((DRAWS, len(self.kinds)))
        for group in (self.mines, ~self.mines):
            self._counts[:, group] = rng.multinomial(group.sum(), np.full(group.sum(), 1 / group.sum()), DRAWS)

    def mean(self, values: np.ndarray, item: np.ndarray) -> Figure:
        """The mean over objects of each one's mean value. Both arrays are (scenes,)."""
        means = np.bincount(item, values, len(self.kinds)) / np.maximum(np.bincount(item, None, len(self.kinds)), 1)
        return Figure(float(means.mean()), self._counts @ means / len(means), means)

    def auc(self, log_odds: np.ndarray, item: np.ndarray) -> Figure:
        """ROC-AUC for mine or not. An object's own figure is against all objects of the other class."""
        mines = np.flatnonzero(self.mines)
        others = np.flatnonzero(~self.mines)
        pairs = np.array(
            [[roc_auc(log_odds[item == mine], log_odds[item == other]) for other in others] for mine in mines]
        )
        each = np.zeros(len(self.kinds))
        each[mines] = pairs.mean(axis=1)
        each[others] = pairs.mean(axis=0)
        draws = ((self._counts[:, mines] @ pairs) * self._counts[:, others]).sum(axis=1) / pairs.size
        return Figure(float(pairs.mean()), draws, each)

    def figures(self, whole: Answers, poses: Answers) -> dict[str, Figure]:
        """From the models that lacked the whole object, and those that lacked one heading of it."""
        kinds = np.array(self.kinds)
        present = [kind for kind in KINDS if kind in self.kinds]
        for_kinds = [for_group(whole.evidence, kinds == kind) + np.log(self.kinds.count(kind)) for kind in present]
        log_odds = mine_log_odds(whole.evidence, self.kinds)
        return {
            "auc": self.auc(log_odds, whole.item),
            "mine": self.mean((log_odds > 0) == self.mines[whole.item], whole.item),
            "kind": self.mean(np.array(present)[np.argmax(for_kinds, axis=0)] == kinds[whole.item], whole.item),
            "object": self.mean(poses.evidence.argmax(axis=1) == poses.item, poses.item),
            "auc_known": self.auc(mine_log_odds(poses.evidence, self.kinds), poses.item),
        }

    def majority(self) -> dict[str, float]:
        """What always giving the commonest answer scores."""
        share_of_mines = float(self.mines.mean())
        return {
            "auc": 0.5,
            "mine": max(share_of_mines, 1 - share_of_mines),
            "kind": max(map(self.kinds.count, self.kinds)) / len(self.kinds),
            "object": 1 / len(self.kinds),
            "auc_known": 0.5,
        }

    def calibration(self, answers: Answers) -> Calibration:
        """For the chance of a mine."""
        return _calibration(mine_log_odds(answers.evidence, self.kinds), self.mines[answers.item], answers.item)

    def chances_held_out(self, answers: Answers) -> np.ndarray:
        """Each scene's chance of a mine, calibrated without its own object or one of the other class.

        Leaving out only its own would tilt the share of mines against it.
        """
        log_odds = mine_log_odds(answers.evidence, self.kinds)
        chances = np.zeros(len(answers.item))
        for index, is_mine in enumerate(self.mines):
            others = np.flatnonzero(self.mines != is_mine)
            kept = ~np.isin(answers.item, (index, others[index % len(others)]))
            line = self.calibration(Answers(answers.evidence[kept], answers.item[kept]))
            chances[answers.item == index] = line.chance(log_odds[answers.item == index])
        return chances
