"""What every risk model can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from ..inputs import Columns
from ..labelled import Labelled

State = dict[str, Any]  # Only what JSON can hold.


class Model(ABC):
    """A fitted model. All that it has learnt is in its `state`."""

    key: ClassVar[str]
    title: ClassVar[str]
    needs_events: ClassVar[bool] = False

    def __init__(self, state: State) -> None:
        self.state = state

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return list(self.state["features"])

    @classmethod
    @abstractmethod
    def fit(cls, cells: Labelled, start: State | None = None, invariance: float = 1.0) -> Self:
        """Learn from the cells. With a `start`, fine-tune it."""

    @abstractmethod
    def score(self, columns: Columns) -> np.ndarray:
        """A score like a logit for each cell, from that cell's features alone."""

    @abstractmethod
    def contributions(self, columns: Columns) -> Columns:
        """How far each group of features raises each cell's score above a usual cell's."""

    def importance(self, columns: Columns) -> dict[str, float]:
        """For each group of features, the mean size of its contributions."""
        return {group: float(abs(values).mean()) for group, values in self.contributions(columns).items()}


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], first: np.ndarray, least: Any = None
) -> np.ndarray:
    """The weights, none below its `least`, at which a loss that also returns its gradient is smallest."""
    bounds = None if least is None else [(value, None) for value in least]
    return np.asarray(scipy.optimize.minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds).x)
