"""The kernel rule with its weights learnt: how far each type of event reaches, and how much it counts.

Every event adds an expected number of hazards to the cells round it, and a cell is mined if it has any.
Weights cannot be negative, so no event ever lowers a risk, and there is little to overfit.
"""

from typing import Self

import numpy as np

from ...language import noted
from .. import names
from ..inputs import Columns
from ..labelled import Labelled
from .base import Model, State, minimise
from .rules import event_state, nearest_km

POOLING = 10.0  # Pulls each type's weights towards those that all types share, so a rare type counts as usual.
MEMORY = 100.0  # When fine-tuning, pulls the weights towards the start's.
FLOOR = 1e-4


def _terms(columns: Columns, state: State) -> tuple[np.ndarray, np.ndarray]:
    """Kernel sums by type, bandwidth and cell; and two terms for ground far from any event.

    The first type stands for all events of no type that the model knows.
    """
    sums = np.array([[columns[names.kernel(width, kind)] for width in names.BANDWIDTHS_M] for kind in state["types"]])
    sums = np.nan_to_num(sums.astype(float)).clip(0)
    sums[0] = (sums[0] - sums[1:].sum(axis=0)).clip(0)
    km = nearest_km(columns, state)
    return sums / np.array(state["scales"])[:, None], np.array([1 / (1 + km), np.ones(len(km))])


class LearnedKernel(Model):
    """A weight for each type of event and each bandwidth."""

    key = "learned-kernel"
    title = noted("Learned kernel")
    needs_events = True

    @classmethod
    def fit(cls, cells: Labelled, start: State | None = None, invariance: float = 1.0) -> Self:
        state = start or cls._blank(cells)
        sums, far = _terms(cells.columns, state)
        terms = np.vstack([sums.reshape(-1, sums.shape[2]), far])
        labels = cells.labels
        first = np.array(start["weights"]) if start else np.full(len(terms), 0.01)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            hazards = weights @ terms
            chance = -np.expm1(-hazards)
            by_type = weights[:-2].reshape(sums.shape[:2])
            apart = by_type[1:] - by_type[0]
            moved = (weights - first) * bool(start)
            pulls = POOLING * np.concatenate([-apart.sum(axis=0), apart.ravel(), [0, 0]]) + MEMORY * moved
            value = (
                np.where(labels, -np.log(chance), hazards).sum() + POOLING * (apart**2).sum() + MEMORY * moved @ moved
            )
            return value, terms @ np.where(labels, 1 - 1 / chance, 1) + 2 * pulls

        weights = minimise(loss, first, [0] * (len(terms) - 2) + [FLOOR, FLOOR])
        state = state | {"weights": weights.tolist()}
        usual = {group: float(np.median(values)) for group, values in cls(state)._hazards(cells.columns).items()}
        return cls(state | {"usual": usual})

    @staticmethod
    def _blank(cells: Labelled) -> State:
        kinds = [None, *dict.fromkeys(filter(None, map(names.event_type, cells.columns)))]
        kernels = {kind: [names.kernel(width, kind) for width in names.BANDWIDTHS_M] for kind in kinds}
        kernels = {kind: [*own, names.of_type(names.NEAREST, kind)] for kind, own in kernels.items()}
        kernels = {kind: own for kind, own in kernels.items() if set(own) <= set(cells.columns)}
        scales = [float(np.sqrt(np.nanmean(cells.columns[name] ** 2)) + 1e-3) for name in kernels[None][:-1]]
        features = [name for own in kernels.values() for name in own if name != names.NEAREST]
        return event_state(cells, features) | {"types": list(kernels), "scales": scales}

    def _hazards(self, columns: Columns) -> Columns:
        sums, far = _terms(columns, self.state)
        weights = np.array(self.state["weights"])
        by_type = (sums * weights[:-2].reshape(*sums.shape[:2], 1)).sum(axis=1)
        groups = [names.group_of(names.kernel(1000, kind)) for kind in self.state["types"]]
        return {**dict(zip(groups, by_type, strict=True)), names.NEAREST: weights[-2] * far[0] + weights[-1]}

    def strengths(self, km: float) -> dict[str | None, float]:
        """For each type, the expected hazards that one event adds to a cell this far away. None is any other type."""
        weights = np.reshape(self.state["weights"][:-2], (-1, len(names.BANDWIDTHS_M))) / self.state["scales"]
        strengths = weights @ np.exp(-1000 * km / np.array(names.BANDWIDTHS_M))
        return dict(zip(self.state["types"], strengths.tolist(), strict=True))

    def score(self, columns: Columns) -> np.ndarray:
        return np.asarray(np.log(sum(self._hazards(columns).values())))

    def contributions(self, columns: Columns) -> Columns:
        hazards = self._hazards(columns)
        usual = self.state["usual"]
        total = sum(hazards.values()) + sum(usual.values())
        return {group: (values - usual[group]) / total for group, values in hazards.items()}
