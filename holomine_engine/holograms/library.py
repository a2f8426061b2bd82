"""The scans from which buried scenes are made: objects in air, and bare soil."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..language import tr
from .calibration import common_background
from .focusing import relative
from .objects import PUBLISHED, Item, read_objects
from .record import SPACING_M, in_frame, same_frequency
from .scans import list_scans, read_scan

DEPTHS_M = (0.04, 0.08)  # Of scans named bas and low.
STANCES = 4  # Each depth, level and tilted.
HEADINGS = 4
_IN_AIR = re.compile(r"in_(bas|low)_(\d+)_([a-d])(_20)?", re.IGNORECASE)
_SOIL = re.compile(r"(\d+)_(\d+)")


@dataclass(frozen=True)
class Pose:
    """What the name of a scan in air says."""

    number: int  # The object's.
    stance: int  # Twice the index of its depth, plus 1 if tilted.
    heading: int  # In quarter turns.

    @property
    def depth_m(self) -> float:
        """Of the object's top."""
        return DEPTHS_M[self.stance // 2]


def pose_of(name: str) -> Pose | None:
    """From a name like in_low_01_B_20. None for any other name."""
    if not (found := _IN_AIR.fullmatch(name)):
        return None
    height, number, heading, tilt = found.groups()
    return Pose(int(number), 2 * (height.lower() == "low") + bool(tilt), "abcd".index(heading.lower()))


def patch_of(name: str) -> int:
    """The patch of a soil scan with a name like 12_25."""
    return int(name.partition("_")[0])


@dataclass(frozen=True)
class Catalogue:
    """What each scan of a library shows. Its arrays have one entry for each scan in air, or each scan of soil."""

    items: list[Item]  # In the order of their numbers.
    air_names: list[str]
    soil_names: list[str]

    @cached_property
    def _poses(self) -> list[Pose]:
        return [pose for name in self.air_names if (pose := pose_of(name))]

    @cached_property
    def item(self) -> np.ndarray:
        """For each scan in air, its object's index in `items`."""
        return np.unique([pose.number for pose in self._poses], return_inverse=True)[1]

    @cached_property
    def stance(self) -> np.ndarray:
        """For each scan in air, twice the index of its depth, plus 1 if tilted."""
        return np.array([pose.stance for pose in self._poses])

    @cached_property
    def heading(self) -> np.ndarray:
        """For each scan in air, in quarter turns."""
        return np.array([pose.heading for pose in self._poses])

    @cached_property
    def patch(self) -> np.ndarray:
        """For each scan of soil, its patch's number."""
        return np.array([patch_of(name) for name in self.soil_names])

    @cached_property
    def soil_heading(self) -> np.ndarray:
        """For each scan of soil, in quarter turns."""
        return np.array([int(name.partition("_")[2]) // 90 % HEADINGS for name in self.soil_names])


@dataclass(frozen=True)
class Library(Catalogue):
    """The scans themselves, as complex arrays (scans, rows, columns)."""

    frequency_ghz: float
    air: np.ndarray
    soil: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of every scan."""
        return self.air.shape[1], self.air.shape[2]

    @cached_property
    def room(self) -> np.ndarray:
        """The echoes (rows, columns) of the stand and the room."""
        return common_background(relative(self.air))

    @cached_property
    def place_px(self) -> np.ndarray:
        """The x and y at which the objects stood: the middle of where their scans differ most."""
        spread = relative(self.air).var(axis=0)
        weights = np.maximum(spread - spread.max() / 2, 0) + 1e-20
        return np.asarray((np.indices(self.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum() + 0.5)

    def ellipses(self, scans: np.ndarray, shifts_px: np.ndarray | int = 0) -> np.ndarray:
        """Outlines in pixels, as rows of x, y and the radii along them. At headings A and C the length is along y."""
        sizes_mm = np.array([(item.width_mm, item.length_mm) for item in self.items])
        radii = sizes_mm[self.item[scans]] / 2000 / SPACING_M
        radii = np.where(self.heading[scans, None] % 2, radii[:, ::-1], radii)
        return np.c_[np.broadcast_to(self.place_px + shifts_px, radii.shape), radii]


def masks_of(ellipses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Whether each pixel's centre is inside each of `Library.ellipses`: (ellipses, rows, columns)."""
    x, y, radius_x, radius_y = ellipses.T[..., None, None]
    rows, columns = np.indices(shape) + 0.5
    return np.asarray(((columns - x) / radius_x) ** 2 + ((rows - y) / radius_y) ** 2 <= 1)


def read_alike(paths: Sequence[Path]) -> tuple[np.ndarray, float]:
    """The fields (scans, rows, columns) of scans that share a size and a frequency, and that frequency in GHz."""
    scans = [read_scan(path) for path in paths]
    shape = tuple(np.min([scan.values.shape for scan in scans], axis=0))
    frequency_ghz = scans[0].record.frequency_ghz
    fields = []
    for path, scan in zip(paths, scans, strict=True):
        framed = in_frame(scan.values, shape)
        if framed is None or not same_frequency(scan.record.frequency_ghz, frequency_ghz):
            raise InputError(
                tr("The scans must be alike in size and frequency, but {file} differs from another.", file=path.name)
            )
        fields.append(framed)
    return np.array(fields), frequency_ghz


def read_library(folder: Path, objects: Path | None) -> tuple[Library, list[str]]:
    """The library, and warnings about the scans that are not in it."""
    listed = read_objects(objects) if objects else PUBLISHED
    paths = list_scans(folder)
    numbers = {path: pose.number for path in paths if (pose := pose_of(path.stem))}
    soil = [path for path in paths if _SOIL.fullmatch(path.stem)]
    if unknown := [path.name for path, number in numbers.items() if number not in listed]:
        raise InputError(
            tr("{unknown} shows an object that is not listed. Give a table of objects that has it.", unknown=unknown[0])
        )
    air = [path for path, number in numbers.items() if listed[number]]
    if not air or not soil:
        raise InputError(
            tr(
                "{folder} must hold scans of objects in air, named like in_bas_01_A or in_low_01_B_20, and scans of "
                "bare soil, named like 12_25 for patch 12 at a heading of 25 degrees.",
                folder=folder,
            )
        )
    if twice := [stem for stem, uses in Counter(path.stem for path in (*air, *soil)).items() if uses > 1]:
        raise InputError(tr("{folder} holds two scans called {twice}. Keep one.", folder=folder, twice=twice[0]))

    fields, frequency_ghz = read_alike([*air, *soil])
    library = Library(
        items=[item for number in sorted(set(numbers.values())) if (item := listed[number])],
        air_names=[path.stem for path in air],
        soil_names=[path.stem for path in soil],
        frequency_ghz=frequency_ghz,
        air=fields[: len(air)],
        soil=fields[len(air) :],
    )
    unused = ", ".join([path.name for path in paths if path not in numbers and path not in soil][:10])
    return library, [tr("Not used, as their names give no object or patch: {unused}.", unused=unused)] if unused else []
