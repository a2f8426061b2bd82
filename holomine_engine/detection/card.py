"""What a model file says about itself. It is stored as JSON in the ONNX file's metadata."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.formats import check_format
from ..language import tr
from .exemplars import Exemplars, StoredArrays

METADATA_KEY = "holomine"
FORMAT = 3
MIN_PX = 18.0  # The length below which too many objects are missed, unless a class says otherwise.


class TestedOn(StrEnum):
    """What the pictures were on which a model's held-out figures were measured."""

    REAL = "real"
    RENDERS = "renders"
    NOTHING = "nothing"


@dataclass(frozen=True)
class ClassSize:
    """How long the objects of one class are, and the resolution that they need."""

    shortest_m: float
    longest_m: float
    min_px: float = MIN_PX

    @property
    def coarsest_m(self) -> float:
        """The largest pixel with which the shortest of them is still found."""
        return self.shortest_m / self.min_px


@dataclass(frozen=True, eq=False)
class Head(StoredArrays):
    """A logistic regression on d general image features, for each of c classes against the look-alikes."""

    weights: np.ndarray  # (d, c)
    biases: np.ndarray  # (c,)


@dataclass(frozen=True)
class Card:
    """A model's classes, threshold and working scale, what it was trained on, and how it did in its test."""

    classes: list[str]
    threshold: float = 0.25
    object_px: float | None = None  # The object's length at which pictures are searched. None: not trained here.
    sizes: dict[str, ClassSize] = field(default_factory=dict)  # For every class, or empty if they are not known.
    tile_px: int = 640
    architecture: dict[str, Any] = field(default_factory=dict)
    training: list[dict[str, Any]] = field(default_factory=list)  # One record for each run that led to this model.
    held_out: dict[str, Any] = field(default_factory=dict)
    tested_on: TestedOn = TestedOn.NOTHING
    rendered_only: list[str] = field(default_factory=list)  # The classes whose held-out objects were all renders.
    sensor: str | None = None  # The name of its Sensor. None: the model was not trained here.
    exemplars: Exemplars | None = None  # With them, the model learns from each site.
    head: Head | None = None

    def class_tested_on(self, name: str) -> TestedOn:
        """What one class was tested on."""
        if name not in self.held_out.get("class_recall", self.classes):
            return TestedOn.NOTHING
        return TestedOn.RENDERS if name in self.rendered_only else self.tested_on

    def to_json(self) -> str:
        """The card as it is stored."""
        arrays = {"exemplars": self.exemplars, "head": self.head}
        texts = {name: record.to_texts() for name, record in arrays.items() if record}
        return json.dumps({"format": FORMAT, **asdict(self), **texts}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, file_name: str) -> "Card":
        """The card that `to_json` wrote, in this release or an earlier one."""
        try:
            values = json.loads(text)
            version = values.pop("format")
            check_format(version, FORMAT, file_name)
            values = _migrated(values, version)
            values["tested_on"] = TestedOn(values["tested_on"])
            values["sizes"] = {name: ClassSize(**size) for name, size in values["sizes"].items()}
            for name, record in (("exemplars", Exemplars), ("head", Head)):
                values[name] = record.from_texts(values[name]) if values.get(name) else None
            return cls(**values)
        except (ValueError, KeyError, TypeError, EOFError) as error:
            raise InputError(
                tr("The description inside {file_name} is damaged: {error}.", file_name=file_name, error=error)
            ) from None


def _migrated(values: dict[str, Any], version: int) -> dict[str, Any]:
    """A stored card's values with the fields that its format lacked."""
    if version < 2:
        values["sensor"] = "photos"
    if version < 3:
        # These formats said it only in the last words of the verdict.
        held_out = values.get("held_out", {})
        # English: format 1 stored only this sentence.
        on_renders = held_out.get("verdict", "").endswith("say little about real ground.")
        values["tested_on"] = TestedOn.RENDERS if on_renders else TestedOn.REAL if held_out else TestedOn.NOTHING
    if "sizes" not in values:
        # One length stood for all the classes.
        length_m = values.pop("object_m", None)
        size = {"shortest_m": length_m, "longest_m": length_m, "min_px": values.pop("min_px", MIN_PX)}
        values["sizes"] = dict.fromkeys(values["classes"], size) if length_m else {}
    return values
