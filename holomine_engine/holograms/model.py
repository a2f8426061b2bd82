"""A trained hologram model: one ONNX file, whose metadata is its card."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from scipy import ndimage
from scipy.special import expit, logsumexp

from ..errors import InputError
from .focusing import relative

FORMAT = 1
METADATA_KEY = "holomine-holograms"
SHIPPED = Path(__file__).parents[1] / "models" / "holograms.onnx"


@dataclass(frozen=True)
class Calibration:
    """From the model's log-odds to the chance of a mine. It is held to the log-odds that were seen in testing."""

    slope: float
    intercept: float
    low: float
    high: float

    def chance(self, log_odds: Any) -> Any:
        return expit(self.slope * np.clip(log_odds, self.low, self.high) + self.intercept)


@dataclass(frozen=True)
class Card:
    objects: list[str]
    kinds: list[str]
    shape: list[int]
    frequency_ghz: float
    variation: list[float]  # The least and most that a scan may vary, as a share of its direct signal.
    one_heading: Calibration
    more_headings: Calibration
    beats_chance: bool  # On objects and soil that it had not seen. Without that it gives no verdict.
    beats_chance_anywhere: bool  # Also when they were moved about the scan.
    record: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":"))


def channels(fields: np.ndarray) -> np.ndarray:
    """What the networks take: the real and imaginary parts of the echoes, relative to the direct signal."""
    echoes = relative(fields)
    return np.stack([echoes.real, echoes.imag], axis=1)


def by_object(evidence: np.ndarray) -> np.ndarray:
    """Evidence is a log-likelihood for each object and stance, and -inf for objects that the model lacks."""
    return np.asarray(logsumexp(evidence, axis=-1))


def for_group(evidence: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The mean likelihood of some objects, as a log, from evidence by object."""
    chosen = evidence[..., members]
    return np.asarray(logsumexp(chosen, axis=-1) - np.log(np.maximum(np.isfinite(chosen).sum(axis=-1), 1)))


def mine_log_odds(evidence: np.ndarray, kinds: list[str]) -> np.ndarray:
    """From evidence by object. Bare soil is no alternative: see models/holograms.md."""
    mines = np.array(kinds) == "mine"
    return np.asarray(for_group(evidence, mines) - for_group(evidence, ~mines) + np.log(mines.sum() / (~mines).sum()))


def located(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest blob of the locator's output, and its box: left, top, right, bottom."""
    blobs, _ = ndimage.label(chances >= chances.max() / 2)
    mask = blobs == blobs.flat[chances.argmax()]
    rows, columns = np.nonzero(mask)
    return mask, np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], float)


class Classifier:
    def __init__(self, path: Path | None) -> None:
        path = path or SHIPPED
        content = path.read_bytes()
        self.name, self.sha256 = path.name, hashlib.sha256(content).hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        try:
            # From bytes, so that a model cannot name other files to be read.
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            values = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
            newer = values.pop("format") > FORMAT
            if not newer:
                lines = {name: Calibration(**values[name]) for name in ("one_heading", "more_headings")}
                self.card = Card(**values | lines)
        except Exception:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{path.name} is not a model from train-holograms, or is damaged.") from None
        if newer:
            raise InputError(f"{path.name} was made by a newer HoloMine. Update HoloMine to use it.")

    def run(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The evidence, and each pixel's chance of lying over the object."""
        evidence, chances = self._session.run(None, {"echoes": channels(field[None])})
        return np.asarray(evidence, float)[0], np.asarray(chances)[0]
