"""Anyone's predictions for a fused set: a JSON list in the form of COCO's results."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.spreadsheets import folded
from ..language import tr
from .dataset import FusedSet
from .outlines import mask_of

OTHER = "other"  # Not a mine, with no more said.
_ANSWERS = ("class", "category_id", "p_mine", "bbox", "segmentation")
_MISTAKEN = {"box": "bbox", "mask": "segmentation"}  # As `Sample.prediction` calls them.


@dataclass(frozen=True)
class Label:
    """A class, in as much detail as it was given."""

    is_mine: bool
    kind: str | None = None
    object: str | None = None


@dataclass(frozen=True)
class Prediction:
    """One answer for a sample. What the model did not give is None."""

    score: float
    label: Label | None = None
    p_mine: float | None = None
    box: np.ndarray | None = None  # Left, top, width and height in pixels.
    mask: np.ndarray | None = None  # Boolean (rows, columns).


def _labels(samples: FusedSet) -> dict[str | int, Label]:
    """By every folded name that a class may have, and by COCO's category id."""
    labels: dict[str | int, Label] = {OTHER: Label(False)}
    for kind in samples.kinds.values():
        labels[kind] = Label(kind == "mine", kind)
    for category_id, (name, kind) in enumerate(samples.kinds.items(), 1):
        labels[folded(name)] = labels[category_id] = Label(kind == "mine", kind, name)
    return labels


def _number(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(tr("its {name} must be a number, not {text}", name=name, text=json.dumps(value)[:40]))
    return float(value)


def _prediction(entry: dict[str, Any], labels: dict[str | int, Label], shape: tuple[int, int]) -> Prediction:
    given = {key: value for key, value in entry.items() if value is not None}
    if not given.keys() & set(_ANSWERS):
        raise ValueError(tr("it has none of {keys}", keys=", ".join(_ANSWERS)))

    for wrong, right in _MISTAKEN.items():
        if wrong in given and right not in given:
            raise ValueError(tr("its {wrong} must be called {right}", wrong=wrong, right=right))

    name = folded(str(given["class"])) if "class" in given else given.get("category_id")
    if name is not None and name not in labels:
        known = ", ".join(each for each in labels if isinstance(each, str))
        raise ValueError(
            tr("its class {name} is none of {known}, nor a category_id of the set", name=name, known=known)
        )
    label = None if name is None else labels[name]

    p_mine = _number(given["p_mine"], "p_mine") if "p_mine" in given else None
    if p_mine is not None and not 0 <= p_mine <= 1:
        raise ValueError(tr("its p_mine must be from 0 to 1"))
    if p_mine is not None and label is None:
        label = Label(p_mine >= 0.5)

    box = np.array([_number(side, "bbox") for side in given["bbox"]]) if "bbox" in given else None
    if box is not None and (len(box) != 4 or (box[2:] < 0).any()):
        raise ValueError(tr("its bbox must be left, top, width and height"))
    mask = mask_of(given["segmentation"], shape) if "segmentation" in given else None
    return Prediction(_number(given.get("score", 1), "score"), label, p_mine, box, mask)


def read_predictions(path: Path, samples: FusedSet) -> dict[int, list[Prediction]]:
    """By the sample's id, each with its highest score first."""
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(tr("{file} is not JSON: {error}", file=path.name, error=error)) from None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(
            tr('{file} must hold a list of entries like {{"image_id": 1, "class": "mine"}}.', file=path.name)
        )

    labels = _labels(samples)
    ids = set(samples.ids)
    predictions = defaultdict(list)
    for number, entry in enumerate(entries, 1):
        try:
            if entry.get("image_id") not in ids:
                raise ValueError(
                    tr(
                        "the data set has no sample with the image_id {number}",
                        number=json.dumps(entry.get("image_id")),
                    )
                )
            predictions[entry["image_id"]].append(_prediction(entry, labels, samples.shape))
        except ValueError as cause:
            raise InputError(
                tr("{file}, entry {number}: {cause}.", file=path.name, number=number, cause=cause)
            ) from None
        except (TypeError, KeyError):
            raise InputError(
                tr("{file}, entry {number}: it is not in the form of COCO's results.", file=path.name, number=number)
            ) from None
    return {sample: sorted(own, key=lambda each: -each.score) for sample, own in predictions.items()}
