"""The objects that were scanned in air: their names, kinds and sizes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.layers import as_text, read_layer
from ..files.spreadsheets import folded

KINDS = ("mine", "clutter", "pottery")
_SPELLINGS = {**{kind: kind for kind in KINDS}, "archeology": "pottery", "archaeology": "pottery"}
_EMPTY = "empty"


@dataclass(frozen=True)
class Item:
    name: str
    kind: str
    length_mm: float
    width_mm: float
    height_mm: float


# By their numbers in the scans of Vivoli, Capineri and Bertini. None is an empty scene.
PUBLISHED: dict[int, Item | None] = {
    1: Item("pmn4", "mine", 95, 95, 46),
    2: Item("pmn1", "mine", 95, 95, 55),
    3: Item("vs50", "mine", 90, 90, 45),
    4: Item("dm11", "mine", 78, 78, 38),
    5: Item("M14", "mine", 56, 56, 40),
    6: Item("pma2", "mine", 68, 68, 61),
    7: Item("butterfly", "mine", 112, 60, 15),
    8: Item("wood-cylinder", "clutter", 35, 35, 40),
    9: Item("wrapped-can", "clutter", 110, 62, 15),
    10: Item("stone", "clutter", 110, 56, 34),
    11: Item("clay-holes", "pottery", 180, 180, 28),
    12: Item("clay-full", "pottery", 170, 170, 24),
    13: Item("clay-big", "pottery", 120, 265, 135),
    14: None,
    15: None,
}


def read_objects(path: Path) -> dict[int, Item | None]:
    """A table of id, name and class. Objects that are not among the published ones need their sizes too."""
    layer = read_layer(path)
    numbers, names = layer.numbers(layer.named("id")), as_text(layer.columns[layer.named("name")])
    kinds = as_text(layer.columns[layer.guess("class(ification)?|kind") or layer.named("class")])
    sizes = [
        layer.numbers(layer.named(column)) if layer.has(column) else np.full(len(names), np.nan)
        for column in ("length_mm", "width_mm", "height_mm")
    ]
    known = {folded(item.name): (item.length_mm, item.width_mm, item.height_mm) for item in PUBLISHED.values() if item}
    items: dict[int, Item | None] = {}
    for number, name, kind, *size in zip(numbers.tolist(), names, kinds, *map(np.ndarray.tolist, sizes), strict=True):
        where, kind = f"{layer.name}, object {name or number}", folded(kind or "")
        if number % 1 != 0 or number in items or not name or name in (item.name for item in items.values() if item):
            raise InputError(f"{where}: each object needs a whole number and a name of its own.")
        if kind not in (*_SPELLINGS, _EMPTY):
            raise InputError(f"{where}: its class must be {', '.join(KINDS)} or {_EMPTY}, not '{kind}'.")
        size = list(known.get(folded(name), size)) if np.isnan(size).all() else size
        if kind != _EMPTY and not all(1 <= side <= 1000 for side in size):
            raise InputError(f"{where}: it needs a length_mm, width_mm and height_mm from 1 to 1,000.")
        items[int(number)] = None if kind == _EMPTY else Item(name, _SPELLINGS[kind], *size)
    return items
