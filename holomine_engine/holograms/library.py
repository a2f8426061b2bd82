"""The scans from which buried scenes are made: objects in air, and bare soil."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from .focusing import relative
from .objects import PUBLISHED, Item, read_objects
from .record import SPACING_M
from .scans import list_scans, read_scan

DEPTHS_M = (0.04, 0.08)
STANCES = 4  # Each depth, level and tilted.
HEADINGS = 4
SLACK_PX = 3
_IN_AIR = re.compile(r"in_(bas|low)_(\d+)_([a-d])(_20)?", re.IGNORECASE)
_SOIL = re.compile(r"(\d+)_(\d+)")


def in_frame(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """Cut or extended to the shape, if it is nearly that. Scans differ in where they start, not where they end."""
    extra = np.subtract(values.shape, shape)
    if abs(extra).max() > SLACK_PX:
        return None
    return np.pad(values, [(max(-side, 0), 0) for side in extra], "edge")[-shape[0] :, -shape[1] :]


@dataclass(frozen=True)
class Library:
    items: list[Item]
    frequency_ghz: float
    air: np.ndarray
    air_names: list[str]
    item: np.ndarray  # Of each scan in air, as are the next two.
    stance: np.ndarray  # Twice the index of its depth, plus 1 if tilted.
    heading: np.ndarray  # In quarter turns.
    soil: np.ndarray
    soil_names: list[str]
    patch: np.ndarray  # Of each soil scan, as is the next.
    soil_heading: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.air.shape[1], self.air.shape[2]

    @cached_property
    def room(self) -> np.ndarray:
        """The echo of the stand and the room, which is nearly all that the faintest scans show."""
        echoes = relative(self.air)
        faintest = np.argsort(echoes.std(axis=(1, 2)))[: max(1, len(echoes) // 6)]
        return np.asarray(echoes[faintest].mean(axis=0))

    @cached_property
    def place_px(self) -> np.ndarray:
        """The x and y at which the objects stood: the middle of where their scans differ most."""
        spread = relative(self.air).var(axis=0)
        weights = np.maximum(spread - spread.max() / 2, 0) + 1e-20
        return np.asarray((np.indices(self.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum() + 0.5)

    def ellipses(self, scans: np.ndarray, shifts_px: np.ndarray | int = 0) -> np.ndarray:
        """Outlines, as rows of x, y and the radii along them. At headings A and C an object's length is along y."""
        radii = np.array([(item.width_mm, item.length_mm) for item in self.items])[self.item[scans]] / 2000 / SPACING_M
        radii = np.where(self.heading[scans, None] % 2, radii[:, ::-1], radii)
        return np.c_[np.broadcast_to(self.place_px + shifts_px, radii.shape), radii]


def masks_of(ellipses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    x, y, radius_x, radius_y = ellipses.T[..., None, None]
    rows, columns = np.indices(shape) + 0.5
    return np.asarray(((columns - x) / radius_x) ** 2 + ((rows - y) / radius_y) ** 2 <= 1)


def read_library(folder: Path, objects: Path | None) -> tuple[Library, list[str]]:
    """The library, and warnings about the scans that are not in it."""
    listed, paths = read_objects(objects) if objects else PUBLISHED, list_scans(folder)
    air = {path: found for path in paths if (found := _IN_AIR.fullmatch(path.stem))}
    soil = {path: found for path in paths if (found := _SOIL.fullmatch(path.stem))}
    others = [path.name for path in paths if path not in air and path not in soil]
    if unknown := [path.name for path, found in air.items() if int(found[2]) not in listed]:
        raise InputError(f"{unknown[0]} shows an object that is not listed. Give a table of objects that has it.")
    air = {path: found for path, found in air.items() if listed[int(found[2])]}
    if not air or not soil:
        raise InputError(
            f"{folder} must hold scans of objects in air, named like in_bas_01_A or in_low_01_B_20, "
            "and scans of bare soil, named like 12_25 for patch 12 at a heading of 25 degrees."
        )
    if twice := [stem for stem, uses in Counter(path.stem for path in (*air, *soil)).items() if uses > 1]:
        raise InputError(f"{folder} holds two scans called {twice[0]}. Keep one.")

    scans = {path: read_scan(path) for path in (*air, *soil)}
    shape = tuple(np.min([scan.values.shape for scan in scans.values()], axis=0))
    frequency, fields = scans[next(iter(air))].record.frequency_ghz, []
    for path, scan in scans.items():
        if (framed := in_frame(scan.values, shape)) is None or abs(scan.record.frequency_ghz / frequency - 1) > 0.01:
            raise InputError(f"The scans must be alike in size and frequency, but {path.name} differs from another.")
        fields.append(framed)
    numbers = sorted({int(found[2]) for found in air.values()})
    library = Library(
        [item for number in numbers if (item := listed[number])],
        frequency,
        np.array(fields[: len(air)]),
        [path.stem for path in air],
        np.array([numbers.index(int(found[2])) for found in air.values()]),
        np.array([2 * (found[1].lower() == "low") + bool(found[4]) for found in air.values()]),
        np.array(["abcd".index(found[3].lower()) for found in air.values()]),
        np.array(fields[len(air) :]),
        [path.stem for path in soil],
        np.array([int(found[1]) for found in soil.values()]),
        np.array([int(found[2]) // 90 % HEADINGS for found in soil.values()]),
    )
    return library, [f"Not used, as their names give no object or patch: {', '.join(others[:10])}."] * bool(others)
