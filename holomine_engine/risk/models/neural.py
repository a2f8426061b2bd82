"""RELand and TabNet as users' computers run them: from ONNX, without torch."""

import base64
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from .. import names
from ..inputs import Columns
from ..labelled import Labelled
from .base import State
from .encoded import EncodedModel, owners


class Neural(EncodedModel):
    """A network that is stored as ONNX."""

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(base64.b64decode(self.state["onnx"]), options, ["CPUExecutionProvider"])

    def logits(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"features": matrix})[0], float)

    def importance(self, columns: Columns) -> dict[str, float]:
        """The network's own: its masks, weighted by how active their blocks are."""
        shares: Counter[str] = Counter()
        for name, share in zip(owners(self.state), self.state["importance"], strict=True):
            shares[names.group_of(name)] += share
        return dict(shares)


class Reland(Neural):
    """Sparse feature masks, with invariant risk minimisation."""

    key = "reland"
    title = "RELand"

    @classmethod
    def learn(cls, matrix: np.ndarray, cells: Labelled, state: State, invariance: float) -> State:
        from .networks import train_reland

        # A cell is hard if the events within 0.5 km, or the lack of any, point the wrong way.
        hard = np.zeros(len(matrix), bool)
        if names.NEAREST in cells.columns:
            hard = (cells.columns[names.NEAREST] <= 0.5) != cells.labels
        return train_reland(matrix, cells.labels, hard, invariance, state.get("weights"))


class TabNet(Neural):
    """From pytorch-tabnet."""

    key = "tabnet"
    title = "TabNet"

    @classmethod
    def learn(cls, matrix: np.ndarray, cells: Labelled, state: State, invariance: float) -> State:
        from .networks import train_tabnet

        return train_tabnet(matrix, cells.labels, state.get("weights"))
