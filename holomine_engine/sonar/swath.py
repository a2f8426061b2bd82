"""Which way the sound travels in a picture, and how steeply it meets the seabed."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Swath:
    """A picture with a row for each ping. Range grows to the left and to the right from the track."""

    track_px: float  # The column under the sonar. It lies outside a picture of one side.
    altitude_px: float | None = None
    slant: bool = False  # Whether columns are slant range, as recorded, and not ground range.

    def moved(self, scale: float = 1.0, left_px: float = 0.0) -> "Swath":
        """The same swath in a picture that is enlarged by `scale`, and then cut at this column."""
        altitude_px = self.altitude_px and self.altitude_px * scale
        return replace(self, track_px=self.track_px * scale - left_px, altitude_px=altitude_px)

    def mirrored(self, width_px: int) -> "Swath":
        """The same swath in the mirror image of a picture this wide."""
        return replace(self, track_px=width_px - self.track_px)

    def away(self, x_px: float) -> np.ndarray:
        """The unit vector (x, y) in which range grows at this column."""
        return np.array([1.0 if x_px >= self.track_px else -1.0, 0.0])

    def steepness(self, x_px: float) -> float | None:
        """The sine of the grazing angle at this column. It is above 1 in the water column, and None if not known."""
        if not self.altitude_px:
            return None
        across = abs(x_px - self.track_px)
        slant = across if self.slant else float(np.hypot(across, self.altitude_px))
        return self.altitude_px / max(slant, 1.0)
