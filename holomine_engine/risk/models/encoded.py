"""Models that take any features, as a matrix in which 0 is the usual value, a gap or a new category."""

from abc import abstractmethod
from collections import Counter
from typing import Self

import numpy as np

from ...files.spreadsheets import folded
from .. import names
from ..inputs import Columns
from ..labelled import Labelled
from .base import Model, State

MAX_LEVELS = 20
MIN_LEVEL_CELLS = 5
LIMIT = 5  # Standard deviations. A wild value cannot run away with the score.


def _describe(name: str, values: np.ndarray) -> State:
    if values.dtype == object:
        common = Counter(value for value in values if value is not None).most_common(MAX_LEVELS)
        return {"shares": {folded(level): times / len(values) for level, times in common if times >= MIN_LEVEL_CELLS}}
    known = values[np.isfinite(values)].astype(float)
    if not len(known) or not np.ptp(known):
        return {"offset": None, "mean": 0.0, "spread": None}
    # Distances, counts and other skewed amounts matter by their ratios.
    skewed = known.min() >= 0 and (names.is_event(name) or known.mean() > 1.25 * np.median(known))
    offset = 0.02 * float(known.mean()) if skewed else None
    known = np.log(known + offset) if offset else known
    return {"offset": offset, "mean": float(known.mean()), "spread": float(known.std())}


def _encode(values: np.ndarray, code: State) -> list[np.ndarray]:
    if "shares" in code:
        number = {level: index for index, level in enumerate(code["shares"])}
        numbers = {value: number.get(folded(value or ""), -1) for value in set(values)}
        index = np.array([numbers[value] for value in values])
        return [2 * ((index == number[level]) - share) * (index >= 0) for level, share in code["shares"].items()]
    if not code["spread"]:
        return [np.zeros(len(values))]
    values = np.log(values.astype(float).clip(0) + code["offset"]) if code["offset"] else values.astype(float)
    return [np.nan_to_num((values - code["mean"]) / code["spread"]).clip(-LIMIT, LIMIT)]


def owners(state: State) -> list[str]:
    """The feature behind each column of the matrix."""
    return [name for name, code in state["features"].items() for _ in code.get("shares", [name])]


def matrix_of(columns: Columns, state: State) -> np.ndarray:
    """The encoded features, as (cells, columns)."""
    parts = [part for name, code in state["features"].items() for part in _encode(columns[name], code)]
    return np.array(parts, np.float32).T.copy()


class EncodedModel(Model):
    """A model that learns from, and scores, the encoded matrix."""

    @classmethod
    def fit(cls, cells: Labelled, start: State | None = None, invariance: float = 1.0) -> Self:
        state = start or {"features": {name: _describe(name, values) for name, values in cells.columns.items()}}
        return cls(state | cls.learn(matrix_of(cells.columns, state), cells, state, invariance))

    @classmethod
    @abstractmethod
    def learn(cls, matrix: np.ndarray, cells: Labelled, state: State, invariance: float) -> State:
        """What was learnt. When fine-tuning, `state` already holds what the start had learnt."""

    @abstractmethod
    def logits(self, matrix: np.ndarray) -> np.ndarray:
        """A score for each row."""

    def score(self, columns: Columns) -> np.ndarray:
        return self.logits(matrix_of(columns, self.state))

    def contributions(self, columns: Columns) -> Columns:
        """How far the score falls when the group takes its usual values."""
        matrix = matrix_of(columns, self.state)
        groups = np.array([names.group_of(name) for name in owners(self.state)])
        whole = self.logits(matrix)
        return {group: whole - self.logits(matrix * (groups != group)) for group in dict.fromkeys(groups.tolist())}
