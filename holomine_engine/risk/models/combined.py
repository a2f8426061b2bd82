"""The mean of two models that err in different ways."""

from functools import cached_property
from typing import Self

import numpy as np

from ...language import noted
from ..inputs import Columns
from ..labelled import Labelled
from .base import Model, State
from .learned_kernel import LearnedKernel
from .trees import Trees

PARTS: tuple[type[Model], ...] = (LearnedKernel, Trees)


class Combined(Model):
    """The learned kernel is smooth and holds up in new districts. The trees add what other features say."""

    key = "combined"
    title = noted("Learned kernel with trees")
    needs_events = True

    @cached_property
    def _parts(self) -> list[Model]:
        return [kind(self.state[kind.key]) for kind in PARTS]

    @classmethod
    def of(cls, parts: list[Model]) -> Self:
        """From a fitted model of each kind in PARTS."""
        features = list(dict.fromkeys(name for part in parts for name in part.features))
        return cls({"features": features} | {part.key: part.state for part in parts})

    @classmethod
    def fit(cls, cells: Labelled, start: State | None = None, invariance: float = 1.0) -> Self:
        return cls.of([kind.fit(cells, start and start[kind.key]) for kind in PARTS])

    def score(self, columns: Columns) -> np.ndarray:
        return np.asarray(np.mean([part.score(columns) for part in self._parts], axis=0))

    def contributions(self, columns: Columns) -> Columns:
        total: Columns = {}
        for part in self._parts:
            for group, values in part.contributions(columns).items():
                total[group] = total.get(group, 0) + values / len(PARTS)
        return total
