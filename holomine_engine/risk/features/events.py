"""Recorded events: as a grid keeps them, and as the distinct places that features are made from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from ...files.layers import as_numbers, as_text
from ...geometry.geodesy import WGS84, in_space

PILE = 10  # Events at one point that mark it as a stand-in, such as a town's centre.
MAX_TYPES = 6  # That get features of their own,
MIN_PLACES = 20  # if they were recorded at this many places.


@dataclass(frozen=True)
class Places:
    """Distinct places with events."""

    lon_lat: np.ndarray  # (places, 2)
    of_type: dict[str, np.ndarray]  # For each common type, which places have an event of it.

    @cached_property
    def space(self) -> np.ndarray:
        """Earth-centred x, y and z in km: (places, 3)."""
        return in_space(self.lon_lat, WGS84)


@dataclass(frozen=True)
class Events:
    """One entry for each event."""

    lon: np.ndarray
    lat: np.ndarray
    event_type: np.ndarray  # Text, or None.
    year: np.ndarray  # NaN where it is not known.
    source: np.ndarray  # The name of the layer that it came from.
    source_id: np.ndarray  # Tells two layers of one name apart.

    def __len__(self) -> int:
        return len(self.lon)

    def __getitem__(self, which: np.ndarray) -> Self:
        return type(self)(**{name: values[which] for name, values in self.columns.items()})

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """As the columns of a table."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_columns(cls, columns: dict[str, np.ndarray]) -> Self:
        """From a table that was written with `columns`."""
        numbers = {name: as_numbers(columns[name]) for name in ("lon", "lat", "year")}
        return cls(**numbers, **{name: columns[name] for name in ("event_type", "source", "source_id")})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """All the parts' events, with each type spelt in one way."""
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        return cls(**columns | {"event_type": as_text(columns["event_type"])})

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.lon.round(6) + 1j * self.lat.round(6), return_inverse=True)

    @property
    def place(self) -> np.ndarray:
        """For each event, the number of its place. Events within about 0.1 m share one."""
        return self._distinct[1]

    @property
    def piled(self) -> np.ndarray:
        """Which events lie on a point that is probably a stand-in."""
        return np.asarray(np.bincount(self.place)[self.place] >= PILE)

    def places(self, types: Sequence[str] | None = None) -> Places:
        """The distinct places, with these `types` told apart or else the commonest."""
        points = self._distinct[0]
        common = [kind for kind, _ in Counter(self.event_type).most_common() if kind][:MAX_TYPES]
        of_type = {
            kind: np.bincount(self.place[self.event_type == kind], minlength=len(points)) > 0
            for kind in (common if types is None else types)
        }
        if types is None:
            of_type = {kind: has for kind, has in of_type.items() if has.sum() >= MIN_PLACES}
        return Places(np.c_[points.real, points.imag], of_type)
