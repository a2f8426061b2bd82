"""A user's layer taken apart: its features, their names, and the columns that a pack carries along."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.layers import Layer, blanks
from ..files.places import Feature
from ..files.spreadsheets import folded
from .names import cleaned
from .own_layers import Role
from .records import Inputs
from .tables import AREA_RESULT_FIELDS, type_of

# Column names, folded, from the surest to the least sure.
_NAMES = ("name|nombre|назва|ім.?я", r"code|codigo|код|номер|no\.?|№|label|kml id")
AREA_IDS = ("area id", "task id", "id", *_NAMES)
POINT_IDS = ("contact id", "(hazard|haz) ?id", "id", *_NAMES)
CONTROL_IDS = (_NAMES[0], "point|punto|точка", "id", _NAMES[1])
# What an earlier pack worked out, and a new one works out again.
_WORKED_OUT = ("approval", "area_id", "contacts", "control", "bearing", "distance_m", "picture", "check")


@dataclass(frozen=True)
class Source:
    """A layer, taken apart."""

    layer: Layer
    role: Role
    features: list[Feature]
    crs: str  # Of its features' polygons.


def first_filled(layer: Layer, patterns: tuple[str, ...]) -> list[str | None]:
    """For each row, its text in the first of these columns in which it has one."""
    columns = [layer.texts(name) for pattern in patterns for name in layer.matching(pattern)]
    return [cleaned(next(filter(None, texts), None)) for texts in zip(*columns, layer.texts(None), strict=True)]


def names_in(layer: Layer, patterns: tuple[str, ...], prefix: str) -> list[str]:
    """Features without a name are numbered."""
    return [
        " ".join((text or f"{prefix}-{number}").split()) for number, text in enumerate(first_filled(layer, patterns), 1)
    ]


def rows_of(inputs: Inputs, layer: Layer) -> list[dict[str, Any]]:
    """Each row's values. A spreadsheet's column stays as it was written, unless all of it is plainly numbers."""
    is_id = re.compile("|".join((*AREA_IDS, *POINT_IDS)))  # 1.1 and 1.10 are two areas.
    columns = {}
    for name, values in layer.columns.items():
        if layer.lines is not None and not is_id.fullmatch(folded(name)) and not _has_leading_zeros(values):
            with suppress(InputError):
                values = layer.numbers(name)
        inputs.note_types({name: type_of(values.dtype)})
        cells = zip(values.tolist(), blanks(values).tolist(), strict=True)
        columns[name] = [None if is_blank else cleaned(value) for value, is_blank in cells]
    return [{name: values[index] for name, values in columns.items()} for index in range(len(layer))]


def _has_leading_zeros(texts: np.ndarray) -> bool:
    return any(re.match(r"0\d|\+", text) for text in texts if text)


def own_values(layer: Layer, values: dict[str, Any], used: tuple[str, ...]) -> dict[str, Any]:
    """The values that the pack has no field for."""
    dropped = {*used, *((*_WORKED_OUT, *AREA_RESULT_FIELDS) if is_of_a_pack(layer) else ())}
    return {name: value for name, value in values.items() if name.lower() not in dropped}


def is_of_a_pack(layer: Layer) -> bool:
    """Whether it holds the contacts or areas of an earlier pack."""
    return {"approval", "area_id"} <= layer.columns.keys()
