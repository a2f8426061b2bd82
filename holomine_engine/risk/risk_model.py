"""A trained risk model as users keep it: one JSON file, which can run no code."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.spreadsheets import folded
from . import names
from .inputs import Columns, Form
from .models import KINDS, Model
from .models.logistic import calibrated

FORMAT = 1
MARK = "holomine-risk-model"
MARGIN = 0.1  # Of a feature's range in training: how far past that range a value is unlike it.


@dataclass(frozen=True)
class Calibrated:
    model: Model
    line: list[float]

    def risk(self, columns: Columns) -> np.ndarray:
        return calibrated(self.model.score(columns), self.line)


@dataclass(frozen=True)
class RiskModel:
    whole: Calibrated
    members: list[Calibrated]  # Each learnt without one group of districts.
    forms: dict[str, Form]
    seen: dict[str, dict[str, Any]]  # What each feature was like in training.
    event_cells: list[int]  # Of the labelled cells that hold an event: how many were mined, and how many in all.
    cell_km: float
    record: dict[str, Any]
    sha256: str = ""

    def predict(self, columns: Columns, holding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's risk, and its standard error by the jackknife over groups of districts."""
        risk, others = self.whole.risk(columns), [member.risk(columns) for member in self.members]
        error = np.minimum(np.sqrt(len(others) - 1) * np.std(others, axis=0), 0.5)
        # The model has not learnt from cells that hold an event. They get at least the share that was found mined.
        mined, labelled = self.event_cells
        share = (mined + 1) / (labelled + 2)
        raised = holding & (risk < share) & (labelled > 0)
        return np.where(raised, share, risk), np.where(raised, np.sqrt(share * (1 - share) / (labelled + 3)), error)

    def unlike(self, columns: Columns) -> Columns:
        """For each feature, the cells in which it is unlike anything that the model learnt from."""
        return {name: _unlike(name, values, self.seen[name]) for name, values in columns.items()}

    def to_json(self) -> str:
        models = [{"state": each.model.state, "calibration": each.line} for each in (self.whole, *self.members)]
        facts = {name: getattr(self, name) for name in ("record", "forms", "seen", "event_cells", "cell_km")}
        return json.dumps({"is": MARK, "format": FORMAT, "kind": self.whole.model.key, **facts, "models": models})


def describe(values: np.ndarray) -> dict[str, Any]:
    if values.dtype == object:
        return {"levels": sorted({folded(value or "") for value in set(values)})}
    known = values[np.isfinite(values)]
    low, usual, high = np.quantile(known, [0, 0.5, 1]).tolist() if len(known) else (0, 0, 0)
    return {"low": low, "usual": usual, "high": high, "gaps": len(known) < len(values)}


def _unlike(name: str, values: np.ndarray, seen: dict[str, Any]) -> np.ndarray:
    if "levels" in seen:
        new = {value for value in set(values) if folded(value or "") not in seen["levels"]}
        return np.array([value in new for value in values], bool)
    margin = MARGIN * (seen["high"] - seen["low"])
    # Having no event of some type nearby is never strange. Being far from every event can be.
    if names.is_event(name) and name != names.NEAREST:
        outside = (values > seen["high"] + margin) & (not name.startswith(names.NEAREST))
    else:
        outside = (values < seen["low"] - margin) | (values > seen["high"] + margin)
    return np.asarray(outside | (np.isnan(values) & (not seen["gaps"])))


def read_model(path: Path) -> RiskModel:
    content = path.read_bytes()
    try:
        stored = json.loads(content)
        if stored["is"] == MARK and stored["format"] > FORMAT:
            raise InputError(f"{path.name} was made by a newer HoloMine. Update HoloMine to use it.")
        kind = KINDS[stored["kind"]]
        whole, *members = (Calibrated(kind(each["state"]), each["calibration"]) for each in stored["models"])
        forms = {name: Form(form) for name, form in stored["forms"].items()}
        facts = {name: stored[name] for name in ("seen", "event_cells", "cell_km", "record")}
        return RiskModel(whole, members, forms, **facts, sha256=hashlib.sha256(content).hexdigest())
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path.name} is not a risk model from train-risk, or is damaged.") from None
