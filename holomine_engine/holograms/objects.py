"""The objects that were scanned in air: their names, kinds and sizes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.layers import as_text, read_layer
from ..files.spreadsheets import folded
from ..language import tr

KINDS = ("mine", "clutter", "pottery")
_SPELLINGS = {**{kind: kind for kind in KINDS}, "archeology": "pottery", "archaeology": "pottery"}
_EMPTY = "empty"
_SIZES = ("length_mm", "width_mm", "height_mm")


@dataclass(frozen=True)
class Item:
    """An object that was scanned in air. Its kind is one of KINDS."""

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


def _item(name: str, kind: str, size_mm: list[float], where: str) -> Item | None:
    if kind == _EMPTY:
        return None
    if kind not in _SPELLINGS:
        raise InputError(
            tr(
                "{where}: its class must be {kinds} or {empty}, not '{kind}'.",
                where=where,
                kinds=", ".join(KINDS),
                empty=_EMPTY,
                kind=kind,
            )
        )
    published = next((item for item in PUBLISHED.values() if item and folded(item.name) == folded(name)), None)
    if published and np.isnan(size_mm).all():
        size_mm = [published.length_mm, published.width_mm, published.height_mm]
    if not all(1 <= side <= 1000 for side in size_mm):
        raise InputError(tr("{where}: it needs a length_mm, width_mm and height_mm from 1 to 1,000.", where=where))
    return Item(name, _SPELLINGS[kind], *size_mm)


def read_objects(path: Path) -> dict[int, Item | None]:
    """A table of id, name and class. Objects that are not among the published ones need their sizes too."""
    layer = read_layer(path)
    numbers = layer.numbers(layer.named("id")).tolist()
    names = as_text(layer.columns[layer.named("name")])
    kinds = as_text(layer.columns[layer.guess("class(ification)?|kind") or layer.named("class")])
    blank = np.full(len(layer), np.nan)
    sizes_mm = np.column_stack([layer.numbers(layer.named(name)) if layer.has(name) else blank for name in _SIZES])

    items: dict[int, Item | None] = {}
    for number, name, kind, size_mm in zip(numbers, names, kinds, sizes_mm.tolist(), strict=True):
        where = tr("{layer}, object {name}", layer=layer.name, name=name or number)
        if number % 1 != 0 or number in items or not name or name in (item.name for item in items.values() if item):
            raise InputError(tr("{where}: each object needs a whole number and a name of its own.", where=where))
        items[int(number)] = _item(name, folded(kind or ""), size_mm, where)
    return items
