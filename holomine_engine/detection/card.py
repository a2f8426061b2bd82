"""What a model file says about itself. It is stored as JSON in the ONNX file's metadata."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from ..errors import InputError
from ..files.formats import check_format

METADATA_KEY = "holomine"
FORMAT = 2  # Format 1 has no `sensor`, and is always for photos.
PHOTOS, SONAR = "photos", "sonar"
# Ends the verdict of a test on renders. Stored cards hold these words, so they must stay.
ON_RENDERS = "They are renders, like those that it was trained on, and say little about real ground."


@dataclass(frozen=True)
class Card:
    classes: list[str]
    threshold: float = 0.25
    object_px: float | None = None  # The object's length at which pictures are searched. None: not trained here.
    min_px: float = 18.0  # The length below which too many are missed: see models/pfm1.md.
    object_m: float | None = None
    tile_px: int = 640
    architecture: dict[str, Any] = field(default_factory=dict)
    training: list[dict[str, Any]] = field(default_factory=list)  # One record for each run that led to this model.
    held_out: dict[str, Any] = field(default_factory=dict)
    sensor: str = PHOTOS  # A sonar model takes pictures as `sidescan` makes them, and finds objects of any size.

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, file_name: str) -> "Card":
        try:
            values = json.loads(text)
            check_format(values.pop("format"), FORMAT, file_name)
            return cls(**values)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"The description inside {file_name} is damaged: {error}.") from None
