"""A trained risk model as users keep it: one JSON file, which can run no code."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.formats import check_format
from ..files.spreadsheets import folded
from ..language import tr
from . import names
from .event_cells import scaled_risks, types_held
from .inputs import Columns, Form
from .models import KINDS, Model
from .models.learned_kernel import LearnedKernel
from .models.logistic import calibrated

FORMAT = 2
MARK = "holomine-risk-model"
MARGIN = 0.1  # Of a feature's range in training: how far past that range a value is unlike it.
RANKING_NOTE = tr(
    "RANKING ONLY: the records hold too little land where survey found nothing. The scores say which land comes "
    "first. They are not the chance that it is mined."
)


@dataclass(frozen=True)
class Calibrated:
    """A model, with the slope and intercept that turn its scores into risks."""

    model: Model
    line: list[float]

    def risk(self, columns: Columns) -> np.ndarray:
        """From 0 to 1, for each cell."""
        return calibrated(self.model.score(columns), self.line)


@dataclass(frozen=True)
class RiskModel:
    """All that a model's file holds."""

    whole: Calibrated
    members: list[Calibrated]  # Each learnt without one group of districts.
    forms: dict[str, Form]
    seen: dict[str, dict[str, Any]]  # What each feature was like in training.
    event_risks: dict[str, float]  # By type: the risk that an event adds to its own cell.
    cell_km: float
    is_ranking: bool  # Its scores only order the land.
    record: dict[str, Any] = field(default_factory=dict)
    sha256: str = ""

    def predict(self, columns: Columns, holding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's risk, and its standard error by the jackknife over groups of districts.

        `holding` marks the cells that hold an event. An untrained rule has no error, which is then NaN.
        """
        risk = self.whole.risk(columns)
        error = np.full(len(risk), np.nan)
        if others := [member.risk(columns) for member in self.members]:
            error = np.minimum(np.sqrt(len(others) - 1) * np.std(others, axis=0), 0.5)
        if self.event_risks:
            held = types_held(columns, list(self.event_risks), self.cell_km)
            added = np.max([self.event_risks[kind] * (own & holding) for kind, own in held.items()], axis=0)
            risk = added + (1 - added) * risk
        return risk, error

    def unlike(self, columns: Columns) -> Columns:
        """For each feature, the cells in which it is unlike anything that the model learnt from."""
        return {name: _unlike(name, values, self.seen[name]) for name, values in columns.items()}

    def to_json(self) -> str:
        """The text of its file."""
        models = [{"state": each.model.state, "calibration": each.line} for each in (self.whole, *self.members)]
        facts = {
            name: getattr(self, name) for name in ("record", "forms", "seen", "event_risks", "cell_km", "is_ranking")
        }
        return json.dumps({"is": MARK, "format": FORMAT, "kind": self.whole.model.key, **facts, "models": models})


def describe(values: np.ndarray) -> dict[str, Any]:
    """A feature's levels, or its range and usual value."""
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


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 gave every event one risk. Its learned kernel can tell the types apart; its other models cannot."""
    mined, labelled = stored["event_cells"]
    risks = {}
    if labelled and stored["kind"] == LearnedKernel.key:
        strengths = LearnedKernel(stored["models"][0]["state"]).strengths(stored["cell_km"])
        risks = scaled_risks(strengths, strengths[None], (mined + 1) / (labelled + 2))
    return stored | {"event_risks": risks, "is_ranking": False}


def read_model(path: Path) -> RiskModel:
    """A model's file, of any format up to ours."""
    content = path.read_bytes()
    try:
        stored = json.loads(content)
        check_format(stored["format"] if stored["is"] == MARK else 0, FORMAT, path.name)
        stored = _upgraded(stored) if stored["format"] == 1 else stored
        kind = KINDS[stored["kind"]]
        whole, *members = (Calibrated(kind(each["state"]), each["calibration"]) for each in stored["models"])
        forms = {name: Form(form) for name, form in stored["forms"].items()}
        facts = {name: stored[name] for name in ("seen", "event_risks", "cell_km", "is_ranking", "record")}
        return RiskModel(whole, members, forms, **facts, sha256=hashlib.sha256(content).hexdigest())
    except (ValueError, KeyError, TypeError):
        raise InputError(tr("{file} is not a risk model from train-risk, or is damaged.", file=path.name)) from None
