"""What the search needs of a sonar record, whatever its kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..detection.search import Bounds
from ..detection.windows import Patches
from ..survey.records import Status
from .levelling import as_rgb


@dataclass(frozen=True)
class Look:
    """How the sonar saw one row of a picture."""

    track_px: float  # The column under the sonar.
    altitude_m: float | None
    slant: bool  # Whether columns are slant range, and not ground range.
    ping: int | None = None


class Source(ABC):
    size: tuple[int, int]
    pixel_m: np.ndarray | None = None  # Across and down, if the scale is known.
    scale: np.ndarray = np.ones(2)  # What brings it to the size at which it is searched.
    resolution_m: float | None = None  # The coarser of its pixel and the sonar's own samples.
    epsg: int | None = None
    remarks: tuple[str, ...] = ()

    @abstractmethod
    def grey(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """A window as the detector takes it, but for its scale. 0 is where there is no data."""

    def read(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        return as_rgb(self.grey(left, top, right, bottom))

    def look(self, y_px: float) -> Look | None:
        return None

    def is_artefact(self, corners: np.ndarray) -> bool:
        """Whether a box lies on something that making the picture put there."""
        return False

    def shown(self, bounds: Bounds, grey: np.ndarray) -> Patches:
        """The seabed that a window shows. Shapes are None if the source is not placed."""
        return {(Status.IMAGED, ""): None} if (grey > 1).any() else {}


class Placed(Source):
    """A source that can lie on the map. It does if it has an `epsg`."""

    @abstractmethod
    def to_map(self, pixels: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def anchor_pixels(self) -> np.ndarray:
        """Pixels between which the map can be interpolated."""

    def doubt_m(self, x_px: float, y_px: float) -> float:
        """The spread, east and north, that this pixel's place has beyond that of the navigation."""
        return 0.0
