"""The two rules that need no training."""

from typing import Self

import numpy as np

from ...language import noted
from .. import names
from ..inputs import Columns
from ..labelled import Labelled
from .base import Model, State


def nearest_km(columns: Columns, state: State) -> np.ndarray:
    """The distance to the nearest event, with the usual one for a gap."""
    return np.nan_to_num(columns[names.NEAREST].astype(float), nan=state["usual_km"]).clip(0)


def event_state(cells: Labelled, features: list[str]) -> State:
    """The counts are there to give reasons with."""
    usual_km = float(np.nanmedian(cells.columns[names.NEAREST]))
    return {"features": [names.NEAREST, names.NEAR, names.AROUND, *features], "usual_km": usual_km}


class DistanceRule(Model):
    """The nearer an event, the higher the risk."""

    key = "distance"
    title = noted("Distance rule")
    needs_events = True
    group = names.NEAREST

    @classmethod
    def fit(cls, cells: Labelled, start: State | None = None, invariance: float = 1.0) -> Self:
        state = event_state(cells, [names.kernel(1000)] if cls.group == names.NEAR else [])
        return cls(state | {"usual": float(np.median(cls(state).score(cells.columns)))})

    def score(self, columns: Columns) -> np.ndarray:
        return -np.log(nearest_km(columns, self.state) + 0.05)

    def contributions(self, columns: Columns) -> Columns:
        return {self.group: self.score(columns) - self.state["usual"]}


class KernelRule(DistanceRule):
    """The sum of exp(-d / 1 km) over places with events. Past the sum's reach, the nearest event stands for it."""

    key = "kernel"
    title = noted("Kernel rule")
    group = names.NEAR

    def score(self, columns: Columns) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            logarithm = np.fmax(np.log(columns[names.kernel(1000)].astype(float)), -nearest_km(columns, self.state))
        return np.asarray(np.where(logarithm > -4, logarithm, -4 - np.log1p(abs(logarithm + 4))))
