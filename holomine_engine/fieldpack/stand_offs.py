"""How far people must keep from each hazard, and the one check of points and legs against that."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..files.notations import split_length
from ..geometry.geodesy import WGS84, in_space
from ..language import tr
from ..survey.classes import class_key, letters_of
from .classes import KNOWN_CLASSES
from .records import Hazard, Inputs, places_of

DEFAULT_STAND_OFF_M = 25
LIMITS_M = (1, 5000)
ROUNDING_M = 0.01  # Files give positions and distances to a centimetre or better.
_PIECE_M = 50  # Legs are looked up in pieces no longer than this.
_HAZARDS_AT_ONCE = 2000  # Bounds the memory for pairs of a hazard and a piece.
_KEYS = (class_key, letters_of)  # A family may be a part of a translated name, as "mina" is of "mina antitanque".
_NO_CLASS = ("", "unknown", "other", "desconocido", "nevidomo", "uxo", "erw")


@dataclass(frozen=True)
class StandOffs:
    """The organisation's distances beyond the error circle, in metres."""

    general_m: float | None  # None until the organisation has set one.
    by_class_m: dict[str, float]

    @classmethod
    def parse(cls, general_m: float | None, rules: Sequence[str]) -> "StandOffs":
        """From rules such as "TM-62=100". One text may hold several, separated by semicolons or commas."""
        by_class_m: dict[str, float] = {}
        for rule in (
            part for text in rules for part in re.split(r";|,(?=[^,;=]*[^\W\d][^,;=]*=)", text) if part.strip()
        ):
            kind, _, length = (part.strip() for part in rule.rpartition("="))
            try:
                number, unit_m = split_length(length)
                metres = float(re.sub(r",(?=\d\d?$)", ".", number)) * (unit_m or 1)
            except ValueError:
                metres = 0
            if not (class_key(kind) and LIMITS_M[0] <= metres <= LIMITS_M[1]):
                raise InputError(
                    tr(
                        "Stand-off by class: write '{rule}' like TM-62=100, with {least} to {most} metres.",
                        rule=rule,
                        least=LIMITS_M[0],
                        most=LIMITS_M[1],
                    )
                )
            by_class_m[kind] = max(metres, by_class_m.get(kind, 0))
        return cls(general_m, by_class_m)

    @property
    def usual_m(self) -> float:
        """For a class that has none of its own."""
        return self.general_m or DEFAULT_STAND_OFF_M

    @property
    def widest_m(self) -> float:
        """For an object that could be anything."""
        return max(self.usual_m, *self.by_class_m.values(), 0)

    def own_m(self, kind: str | None) -> float | None:
        """The stand-off that was set for this very class, however it is spelt."""
        return max(
            (metres for name, metres in self.by_class_m.items() if class_key(name) == class_key(kind)), default=None
        )

    def of_class(self, kind: str | None) -> float:
        """An object of no class has the widest.

        A variant, such as TM-62M, has at least its family's. One known only by its family has at least each variant's.
        """
        if own_m := self.own_m(kind):
            return own_m
        if class_key(kind) in _NO_CLASS:
            return self.widest_m
        return max([self.usual_m, *(metres for name, metres in self.by_class_m.items() if _applies(name, kind))])

    def of(self, hazards: Sequence[Hazard]) -> np.ndarray:
        """Each hazard's stand-off. One that people disagree on could be anything, and has the widest."""
        kinds = [None if hazard.is_disputed else hazard.kind for hazard in hazards]
        by_kind = {kind: self.of_class(kind) for kind in set(kinds)}
        return np.maximum(
            [by_kind[kind] for kind in kinds], [hazard.own_stand_off_m for hazard in hazards], dtype=float
        )

    def are_set_for(self, hazards: Sequence[Hazard]) -> bool:
        """Whether the organisation has said how far to keep from each of these."""
        if self.general_m:
            return True
        return bool(self.by_class_m) and all(self.own_m(kind) for kind in {hazard.kind for hazard in hazards})

    def check_classes(self, inputs: Inputs) -> None:
        """Refuse a class that may be misspelt, as the objects that were meant would get too narrow a stand-off."""
        present = inputs.classes()
        known = {class_key(kind): kind for kind in (*KNOWN_CLASSES, *present)}
        for name in self.by_class_m:
            if class_key(name) in known or any(key(name) in key(kind) for kind in present for key in _KEYS):
                continue
            cause = tr(
                "Stand-off by class: '{name}' is not a known class, and nothing in the layers has it. Correct it or "
                "leave it out.",
                name=name,
            )
            nearest = difflib.get_close_matches(class_key(name), known, n=1)
            raise InputError(" ".join([cause, *(tr("Did you mean {name}?", name=known[key]) for key in nearest)]))

    def warnings(self, hazards: Sequence[Hazard]) -> list[str]:
        """On a stand-off that is only HoloMine's guess, and on a class that no contact has."""
        found = []
        if hazards and not self.are_set_for(hazards):
            found.append(
                tr(
                    "No stand-off was given, so it is {default_stand_off_m} m. Set your organisation's own.",
                    default_stand_off_m=DEFAULT_STAND_OFF_M,
                )
            )
        kinds = sorted({hazard.kind for hazard in hazards if hazard.kind})
        if unused := [name for name in self.by_class_m if kinds and not any(_applies(name, kind) for kind in kinds)]:
            found.append(
                tr(
                    "No contact is of the class {unused}. The classes are: {kinds}.",
                    unused=", ".join(unused),
                    kinds=", ".join(kinds[:20]),
                )
            )
        return found


def _applies(name: str, kind: str | None) -> bool:
    """Whether the stand-off of the class `name` is for an object of this `kind` too."""
    return any(key(name) in key(kind) or key(name).startswith(key(kind)) for key in _KEYS)


class Circles:
    """The ground that nobody may enter: each hazard's error circle, widened by its stand-off.

    Distances are measured between points in space, so no map projection, zone edge or meridian bends them.
    """

    def __init__(self, centres: np.ndarray, radii_m: np.ndarray) -> None:
        self.centres = centres
        self.radii_m = radii_m
        self._points = _in_metres(centres)
        self._tree = KDTree(self._points)

    @classmethod
    def round(cls, hazards: Sequence[Hazard], stand_offs: StandOffs) -> "Circles":
        """The circles of these hazards, in their order."""
        return cls(places_of(hazards), np.array([hazard.error_m for hazard in hazards]) + stand_offs.of(hazards))

    def holding(self, places: np.ndarray) -> np.ndarray:
        """For each (lon, lat) place, the index of a circle that it lies in, or -1."""
        return self.met_by(places, places)

    def met_by(self, starts: np.ndarray, ends: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """For each straight leg between (lon, lat) places, the index of a circle that it enters, or -1.

        `scale` widens every circle.
        """
        met = np.full(len(starts), -1)
        if not (len(starts) and len(self.centres)):
            return met
        begins = _in_metres(starts)
        steps = _in_metres(ends) - begins
        reach_m = scale * self.radii_m + ROUNDING_M

        def mark(legs: np.ndarray, circles: np.ndarray) -> None:
            inside = _distances_m(self._points[circles], begins[legs], steps[legs]) < reach_m[circles]
            met[legs[inside]] = circles[inside]

        # In a dense field, the nearest hazards settle most legs, and spare us millions of pairs.
        neighbours = list(range(1, 1 + min(3, len(self.centres))))
        for circles in self._tree.query(begins + steps, neighbours)[1].T[::-1]:
            mark(np.arange(len(starts)), circles)
        if len(undecided := np.flatnonzero(met < 0)):
            middles, owners = _pieces(begins[undecided], steps[undecided])
            pieces = KDTree(middles)
            for first in range(0, len(self.centres), _HAZARDS_AT_ONCE):
                some = slice(first, first + _HAZARDS_AT_ONCE)
                near = pieces.query_ball_point(self._points[some], reach_m[some] + _PIECE_M / 2)
                circles = first + np.repeat(np.arange(len(near)), list(map(len, near)))
                mark(undecided[owners[np.concatenate(near).astype(int)]], circles)
        return met


def _in_metres(places: np.ndarray) -> np.ndarray:
    return 1000 * in_space(places, WGS84)


def _pieces(begins: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each short piece of the legs, and the index of its leg."""
    counts = 1 + (np.linalg.norm(steps, axis=1) // _PIECE_M).astype(int)
    owners = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
    return begins[owners] + shares[:, None] * steps[owners], owners


def _distances_m(points: np.ndarray, begins: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """From each point to the nearest point of its leg. All are (pairs, 3)."""
    offsets = points - begins
    shares = (offsets * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-12)
    return np.asarray(np.linalg.norm(offsets - shares.clip(0, 1)[:, None] * steps, axis=1))
