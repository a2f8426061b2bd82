"""What the search needs of a sonar record, whatever its kind."""

from abc import ABC, abstractmethod

import numpy as np

from ..detection.search import Bounds
from ..detection.windows import Patches
from ..survey.records import Status
from .levelling import as_rgb
from .swath import Swath


class Source(ABC):
    """A record as one picture, which is read a window at a time."""

    size: tuple[int, int]
    pixel_m: np.ndarray | None = None  # Across and down, if the scale is known.
    scale: np.ndarray = np.ones(2)  # What brings it to the size at which it is searched.
    resolution_m: float | None = None  # The coarser of its pixel and the sonar's own samples.
    sample_m: np.ndarray | None = None  # Across and down, the least that can be measured in it.
    epsg: int | None = None
    remarks: tuple[str, ...] = ()
    other_shadows: str | None = None  # For a picture that may be a negative or not: the other way to read it.

    @abstractmethod
    def grey(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """A window as the detector takes it, but for its scale. 0 is where there is no data."""

    def read(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """The same window in RGB."""
        return as_rgb(self.grey(left, top, right, bottom))

    def swath(self, y_px: float) -> Swath | None:
        """How the sonar saw this row, if that is known."""
        return None

    def ping(self, y_px: float) -> int | None:
        """The number of the ping at this row, if it has pings."""
        return None

    def uprightness(self, y_px: float) -> float:
        """The cosine of the sonar's pitch at this row. Heights in the plane of its beams are too large by this."""
        return 1.0

    def is_artefact(self, corners: np.ndarray) -> bool:
        """Whether a box lies on something that making the picture put there."""
        return False

    def shown(self, bounds: Bounds, grey: np.ndarray) -> Patches:
        """The seabed that a window shows. Shapes are None if the source is not placed."""
        return {(Status.IMAGED, ""): None} if (grey > 1).any() else {}


class Placed(Source):
    """A source that can lie on the map. It does if it has an `epsg`."""

    @abstractmethod
    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        """East and north (n, 2) of pixels (n, 2)."""

    @abstractmethod
    def anchor_pixels(self) -> np.ndarray:
        """Pixels between which the map can be interpolated."""

    def doubt_m(self, x_px: float, y_px: float) -> float:
        """The spread, east and north, that this pixel's place has beyond that of the navigation."""
        return 0.0
