"""A trained hologram model: one ONNX file, whose metadata is its card."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from scipy import ndimage
from scipy.special import expit, logit, logsumexp, softmax

from ..errors import InputError
from ..files.formats import check_format
from ..language import tr
from .fingerprints import is_among
from .focusing import relative

FORMAT = 2  # Format 1 was calibrated on objects that lay where those of training did, and has no fingerprints.
METADATA_KEY = "holomine-holograms"
SHIPPED = Path(__file__).parents[1] / "models" / "holograms.onnx"
MIN_SLOPE = 0.02  # Keeps the order of the scans where the evidence is worth next to nothing.
UNSKILLED_REACH = 3.0  # In log-odds. With MIN_SLOPE, it holds a chance within 0.015 of the share of mines.


@dataclass(frozen=True)
class Calibration:
    """From the model's log-odds to a chance. It is held to the log-odds that were seen in testing."""

    slope: float
    intercept: float
    low: float
    high: float

    def chance(self, log_odds: Any) -> Any:
        """For a number or an array."""
        return expit(self.slope * np.clip(log_odds, self.low, self.high) + self.intercept)


def unskilled(kinds: list[str]) -> Calibration:
    """For a model that did not beat chance. It gives every scan about the share of mines among its objects."""
    prior = float(logit(kinds.count("mine") / len(kinds)))
    return Calibration(MIN_SLOPE, prior * (1 - MIN_SLOPE), prior - UNSKILLED_REACH, prior + UNSKILLED_REACH)


@dataclass(frozen=True)
class Card:
    """What a model knows, and what it is worth.

    All calibrations are from unseen scenes: objects anywhere in a scan of unseen soil, without their room's echo.
    """

    objects: list[str]
    kinds: list[str]
    shape: list[int]  # Rows and columns of its scans.
    frequency_ghz: float
    variation: list[float]  # The least and most that a scan may vary, as a share of its direct signal.
    one_heading: Calibration  # For the chance of a mine, as is the next.
    more_headings: Calibration
    naming: list[Calibration]  # For the chance that a name is right, at one heading and more. Empty if it is guessing.
    auc: list[float]  # ROC-AUC for mine or not in those scenes, and the two ends of its 95 % interval.
    fingerprints: str  # Of the scans that it learnt from.
    record: dict[str, Any]

    @property
    def beats_chance(self) -> bool:
        """Without that, it gives no verdict."""
        return self.auc[1] > 0.5

    def learnt_from(self, field: np.ndarray, name: str) -> bool:
        """For a field of the model's shape. A model without fingerprints can only go by the scan's name."""
        return is_among(field, self.fingerprints) if self.fingerprints else name in self.record["scans"]

    def to_json(self) -> str:
        """As the model's file stores it."""
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":"))


def _from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    auc = values["record"]["held_out"]["moved"]["HoloMine"]["auc"]
    kept = {name: value for name, value in values.items() if not name.startswith("beats_chance")}
    if not values["beats_chance_anywhere"]:
        kept |= dict.fromkeys(("one_heading", "more_headings"), asdict(unskilled(values["kinds"])))
    return kept | {"naming": [], "auc": auc, "fingerprints": ""}


def read_card(text: str, file_name: str) -> Card:
    """From `Card.to_json`, of any format so far."""
    values = json.loads(text)
    found = values.pop("format")
    check_format(found, FORMAT, file_name)
    if found == 1:
        values = _from_format_1(values)
    lines = {name: Calibration(**values[name]) for name in ("one_heading", "more_headings")}
    return Card(**values | lines | {"naming": [Calibration(**line) for line in values["naming"]]})


def channels(fields: np.ndarray) -> np.ndarray:
    """What the networks take: the real and imaginary parts of the echoes, as (scans, 2, rows, columns)."""
    echoes = relative(fields)
    return np.stack([echoes.real, echoes.imag], axis=1)


def by_object(evidence: np.ndarray) -> np.ndarray:
    """From log-likelihoods (..., objects, stances) to (..., objects). Objects that the model lacks have -inf."""
    return np.asarray(logsumexp(evidence, axis=-1))


def for_group(evidence: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The mean likelihood of some objects, as a log, from evidence (..., objects)."""
    chosen = evidence[..., members]
    return np.asarray(logsumexp(chosen, axis=-1) - np.log(np.maximum(np.isfinite(chosen).sum(axis=-1), 1)))


def mine_log_odds(evidence: np.ndarray, kinds: list[str]) -> np.ndarray:
    """From evidence (..., objects). Bare soil is no alternative: see models/holograms.md."""
    mines = np.array(kinds) == "mine"
    return np.asarray(for_group(evidence, mines) - for_group(evidence, ~mines) + np.log(mines.sum() / (~mines).sum()))


def name_log_odds(evidence: np.ndarray) -> np.ndarray:
    """Of the likeliest object against all the others, from evidence (..., objects)."""
    return np.asarray(logit(softmax(evidence, axis=-1).max(axis=-1).clip(max=1 - 1e-9)))


def likeliest_blob(chances: np.ndarray) -> np.ndarray:
    """The object's mask (rows, columns), from the locator's chance for each pixel."""
    blobs, _ = ndimage.label(chances >= chances.max() / 2)
    return np.asarray(blobs == blobs.flat[chances.argmax()])


class Classifier:
    """A model that is ready to run. With no path, it is the shipped one."""

    def __init__(self, path: Path | None) -> None:
        path = path or SHIPPED
        content = path.read_bytes()
        self.name = path.name
        self.sha256 = hashlib.sha256(content).hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            # From bytes, so that a model cannot name other files to be read.
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            self.card = read_card(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY], path.name)
        except InputError:
            raise
        except Exception:  # ONNX Runtime's errors share no base class.
            raise InputError(tr("{file} is not a model from train-holograms, or is damaged.", file=path.name)) from None

    def run(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The evidence (objects, stances), and each pixel's chance (rows, columns) of lying over the object."""
        evidence, chances = self._session.run(None, {"echoes": channels(field[None])})
        return np.asarray(evidence, float)[0], np.asarray(chances)[0]
