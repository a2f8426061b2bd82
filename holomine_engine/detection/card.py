"""What a model file says about itself. It is stored as JSON in the ONNX file's metadata."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from ..errors import InputError
from ..files.formats import check_format

METADATA_KEY = "holomine"
FORMAT = 3


class TestedOn(StrEnum):
    """What the pictures were on which a model's held-out figures were measured."""

    REAL = "real"
    RENDERS = "renders"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Card:
    """A model's classes, threshold and working scale, what it was trained on, and how it did in its test."""

    classes: list[str]
    threshold: float = 0.25
    object_px: float | None = None  # The object's length at which pictures are searched. None: not trained here.
    min_px: float = 18.0  # The length below which too many are missed: see models/pfm1.md.
    object_m: float | None = None
    tile_px: int = 640
    architecture: dict[str, Any] = field(default_factory=dict)
    training: list[dict[str, Any]] = field(default_factory=list)  # One record for each run that led to this model.
    held_out: dict[str, Any] = field(default_factory=dict)
    tested_on: TestedOn = TestedOn.NOTHING
    sensor: str | None = None  # The name of its Sensor. None: the model was not trained here.

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, file_name: str) -> "Card":
        try:
            values = json.loads(text)
            version = values.pop("format")
            check_format(version, FORMAT, file_name)
            values = _migrated(values, version)
            return cls(**values | {"tested_on": TestedOn(values["tested_on"])})
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"The description inside {file_name} is damaged: {error}.") from None


def _migrated(values: dict[str, Any], version: int) -> dict[str, Any]:
    """A stored card's values with the fields that its format lacked."""
    if version < 2:
        values["sensor"] = "photos"
    if version < 3:
        # These formats said it only in the last words of the verdict.
        held_out = values.get("held_out", {})
        on_renders = held_out.get("verdict", "").endswith("say little about real ground.")
        values["tested_on"] = TestedOn.RENDERS if on_renders else TestedOn.REAL if held_out else TestedOn.NOTHING
    return values
