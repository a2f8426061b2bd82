"""What a detecting job is given, and what it hands over to be stored. Standard library only."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .records import Contact, Coverage


@dataclass(frozen=True)
class Batch:
    """The share of a detecting job's input that belongs to one flight."""

    name: str = ""  # For the flight, if it is new.
    flight: str | None = None  # The survey's flight that these files belong to.
    files: list[Path] | None = None  # None stands for all of the input.
    settings: Mapping[str, Any] = field(default_factory=dict)
    done: frozenset[Path] = frozenset()  # While a folder is watched: the files that need no more work.


@dataclass(frozen=True)
class Run:
    """How one flight was searched."""

    job: str
    folder: Path  # What `source` is relative to.
    parameters: dict[str, Any]
    model_sha256: str | None = None
    batch: Batch = field(default_factory=Batch)

    @property
    def left_out(self) -> list[str]:
        """The detector's classes that the user chose not to search for."""
        return list(self.parameters.get("left_out", ()))


@dataclass(frozen=True)
class Observations:
    """What a detecting job saw in one flight, before it is stored. Positions are in the system `epsg`."""

    epsg: int
    contacts: list[Contact]
    coverage: list[Coverage]
    run: Run
    boundary: Any = None  # A Shapely shape.
    # The sensor's own columns of sightings and contacts, and their types: TEXT, REAL or WHOLE of `schema`.
    detail_fields: dict[str, str] = field(default_factory=dict)
