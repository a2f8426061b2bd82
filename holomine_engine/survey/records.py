"""What a survey holds, in memory. Positions are metres in the survey's UTM zone."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

# The number of random draws that describe a position's error.
DRAWS = 400


class Status(StrEnum):
    IMAGED = "imaged"
    TOO_COARSE = "too_coarse"
    POOR_IMAGE = "poor_image"
    NO_POSITION = "no_position"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Fix:
    """A position and what is known of its error.

    `draws` are DRAWS likely errors, east and north. Draw k of every fix in a survey belongs to the same
    imagined world, so errors that two fixes share, such as a GPS shift, cancel between them.
    """

    position: np.ndarray
    draws: np.ndarray
    own_m: float  # The spread of the error that it shares with no other image.
    slack_m: float = 0.0  # When only the sensor's place is known: how far from it the object may be.


@dataclass(frozen=True)
class Sighting:
    source: str
    x_px: float
    y_px: float
    w_px: float
    h_px: float
    kind: str
    score: float
    crop: bytes
    fix: Fix | None = None
    details: dict[str, Any] = field(default_factory=dict)  # Values for the survey's `detail_fields`.


@dataclass(frozen=True)
class Contact:
    sightings: list[Sighting]
    score: float
    chances: int  # The images that showed this spot, whether or not the object was seen in them.
    position: np.ndarray | None = None
    error_m: float | None = None
    details: dict[str, Any] = field(default_factory=dict)  # Where they differ from its best sighting's.


@dataclass(frozen=True)
class Coverage:
    source: str
    status: Status
    reason: str = ""
    gsd_cm: float | None = None
    footprint: Any = None
    details: dict[str, Any] = field(default_factory=dict)  # The sensor's own columns.
    anchors: np.ndarray | None = None  # Rows of x_px, y_px, east, north, by which any pixel can be placed.
    error_m: float | None = None  # The 95 % radius of the position of its worst-placed pixel.


@dataclass(frozen=True)
class Run:
    job: str
    folder: Path  # What `source` is relative to.
    parameters: dict[str, Any]
    model_sha256: str | None = None


@dataclass(frozen=True)
class Survey:
    epsg: int
    contacts: list[Contact]
    coverage: list[Coverage]
    run: Run
    boundary: Any = None
    # The sensor's own columns of sightings and contacts, and their types: TEXT, REAL or WHOLE of `tables`.
    detail_fields: dict[str, str] = field(default_factory=dict)
