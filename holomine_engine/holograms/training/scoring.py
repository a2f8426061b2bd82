"""Figures from held-out evidence. Objects count equally, and intervals come from drawing them again."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..library import Library
from ..model import Calibration, by_object, for_group, mine_log_odds
from ..objects import KINDS

DRAWS = 2000
MIN_SLOPE = 0.02  # Keeps the order of the scans where the evidence is worth next to nothing.


@dataclass(frozen=True)
class Outcome:
    """One model's evidence by object for the scenes of one test, and the object that each holds."""

    evidence: np.ndarray
    item: np.ndarray


@dataclass(frozen=True)
class Figure:
    value: float
    draws: np.ndarray
    by_object: np.ndarray

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.draws, (0.025, 0.975))
        return float(low), float(high)

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.draws - other.draws, self.by_object - other.by_object)


def single(evidence: np.ndarray, item: np.ndarray) -> Outcome:
    return Outcome(by_object(evidence.astype(float)), item)


def pooled(evidence: np.ndarray, item: np.ndarray, sites: np.ndarray) -> Outcome:
    """With the evidence of each site's headings added up."""
    _, first, site = np.unique(sites, return_index=True, return_inverse=True)
    total = np.zeros((len(first), *evidence.shape[1:]))
    np.add.at(total, site, evidence)
    return Outcome(by_object(total), item[first])


class Scorer:
    def __init__(self, library: Library) -> None:
        self.kinds = [item.kind for item in library.items]
        self.mines = np.array(self.kinds) == "mine"
        # How often each object comes up in each draw. Mines and the rest are drawn apart, so that both are there.
        rng, self._counts = np.random.default_rng(0), np.zeros((DRAWS, len(self.kinds)))
        for group in (self.mines, ~self.mines):
            self._counts[:, group] = rng.multinomial(group.sum(), np.full(group.sum(), 1 / group.sum()), DRAWS)

    def mean(self, values: np.ndarray, item: np.ndarray) -> Figure:
        means = np.bincount(item, values, len(self.kinds)) / np.maximum(np.bincount(item, None, len(self.kinds)), 1)
        return Figure(float(means.mean()), self._counts @ means / len(means), means)

    def auc(self, outcome: Outcome) -> Figure:
        """An object's own figure is against all objects of the other class."""
        odds = mine_log_odds(outcome.evidence, self.kinds)
        own = [np.sort(odds[outcome.item == index]) for index in range(len(self.kinds))]

        def wins(mine: np.ndarray, other: np.ndarray) -> float:
            return float((np.searchsorted(other, mine) + np.searchsorted(other, mine, "right")).mean() / 2 / len(other))

        mines, others = np.flatnonzero(self.mines), np.flatnonzero(~self.mines)
        pairs = np.array([[wins(own[mine], own[other]) for other in others] for mine in mines])
        each = np.zeros(len(own))
        each[mines], each[others] = pairs.mean(axis=1), pairs.mean(axis=0)
        draws = ((self._counts[:, mines] @ pairs) * self._counts[:, others]).sum(axis=1) / pairs.size
        return Figure(float(pairs.mean()), draws, each)

    def figures(self, whole: Outcome, poses: Outcome) -> dict[str, Figure]:
        """From the models that lacked the whole object, and those that lacked one heading of it."""
        kinds = np.array(self.kinds)
        present = [kind for kind in KINDS if kind in self.kinds]
        for_kinds = [for_group(whole.evidence, kinds == kind) + np.log(self.kinds.count(kind)) for kind in present]
        called_mine = mine_log_odds(whole.evidence, self.kinds) > 0
        return {
            "auc": self.auc(whole),
            "mine": self.mean(called_mine == self.mines[whole.item], whole.item),
            "kind": self.mean(np.array(present)[np.argmax(for_kinds, axis=0)] == kinds[whole.item], whole.item),
            "object": self.mean(poses.evidence.argmax(axis=1) == poses.item, poses.item),
            "auc_known": self.auc(poses),
        }

    def majority(self) -> dict[str, float]:
        mines, commonest = float(self.mines.mean()), max(map(self.kinds.count, self.kinds)) / len(self.kinds)
        return {
            "auc": 0.5,
            "mine": max(mines, 1 - mines),
            "kind": commonest,
            "object": 1 / len(self.kinds),
            "auc_known": 0.5,
        }

    def calibration(self, outcome: Outcome) -> Calibration:
        """Platt's scaling."""
        odds, sign = mine_log_odds(outcome.evidence, self.kinds), np.where(self.mines[outcome.item], -1, 1)
        low, high = np.quantile(odds, (0.002, 0.998)).tolist()
        weights, odds = 1 / np.bincount(outcome.item)[outcome.item], odds.clip(low, high)
        line = minimize(
            lambda line: np.average(np.logaddexp(0, sign * (line[0] * odds + line[1])), weights=weights),
            (0.5, 0),
            bounds=((MIN_SLOPE, 1), (None, None)),
        ).x
        return Calibration(float(line[0]), float(line[1]), low, high)

    def chances_held_out(self, outcome: Outcome) -> np.ndarray:
        """Each scene's chance of a mine, calibrated without its own object or one of the other class.

        Leaving out only its own would tilt the share of mines against it.
        """
        odds, chances = mine_log_odds(outcome.evidence, self.kinds), np.zeros(len(outcome.item))
        for index, is_mine in enumerate(self.mines):
            others = np.flatnonzero(self.mines != is_mine)
            kept = ~np.isin(outcome.item, (index, others[index % len(others)]))
            line = self.calibration(Outcome(outcome.evidence[kept], outcome.item[kept]))
            chances[outcome.item == index] = line.chance(odds[outcome.item == index])
        return chances
