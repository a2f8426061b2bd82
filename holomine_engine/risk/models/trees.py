"""Boosted trees, stored in LightGBM's text format."""

from functools import cached_property
from typing import Any

import numpy as np

from ...language import noted
from .. import names
from ..labelled import Labelled
from .base import State
from .encoded import EncodedModel, owners

TREES = 100
TUNING_TREES = 25
_SETTINGS = {
    "objective": "binary", "learning_rate": 0.06, "num_leaves": 6, "min_data_in_leaf": 30, "feature_fraction": 0.5,
    "max_bin": 63, "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1,
}  # fmt: skip


def _direction(name: str) -> int:
    """An event that lies nearer may never lower the risk."""
    return -1 if name.startswith(names.NEAREST) else int(name.startswith("ev_k") and names.is_event(name))


class Trees(EncodedModel):
    """LightGBM, kept monotone in the features of events."""

    key = "trees"
    title = noted("Boosted trees")

    @cached_property
    def _booster(self) -> Any:
        import lightgbm  # It takes a second to load.

        return lightgbm.Booster(model_str=self.state["trees"])

    @classmethod
    def learn(cls, matrix: np.ndarray, cells: Labelled, state: State, invariance: float) -> State:
        import lightgbm

        start = cls(state)._booster if "trees" in state else None
        settings = _SETTINGS | {"monotone_constraints": [_direction(name) for name in owners(state)]}
        data = lightgbm.Dataset(matrix, cells.labels, free_raw_data=False)
        booster = lightgbm.train(settings, data, TUNING_TREES if start else TREES, init_model=start)
        return {"trees": booster.model_to_string()}

    def logits(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(self._booster.predict(matrix, raw_score=True, num_threads=1))
