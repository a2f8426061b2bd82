"""A sonar line as a source for the search."""

import math
from itertools import product
from pathlib import Path

import numpy as np

from ..detection.search import Bounds
from ..detection.windows import Patches
from .coverage import line_cells, patches_of
from .line import NADIR, STRIP_PX, SonarLine
from .navigation import interpolated
from .settings import ReadSettings
from .source import Placed
from .swath import Swath

SEGMENT_M = 1.0  # Coverage follows the track's bends to this fineness.
ANCHOR_M = 0.06
ANCHOR_COLUMNS = 9
# Spreads of error: of the heading, of the layback, of the shift that pitch gives, and of a position between far fixes.
COMPASS_DEG = 1.5
LAYBACK_SHARE = 0.03
LEAD_SHARE = 0.2
GUESSED_M = 10.0


class Waterfall(Placed):
    """The picture of a SonarLine."""

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self.line = line = SonarLine(path, settings)
        self.size = line.size
        self.epsg = line.track.epsg
        self.pixel_m = np.full(2, line.step_m) if line.track.scaled else None
        self.resolution_m = max(line.sample_m, line.ping_m / 2)
        self.sample_m = np.maximum([line.sample_m, line.ping_m], line.step_m)
        self.remarks = tuple(line.remarks)

    def grey(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        numbers = range(top // STRIP_PX, -(-bottom // STRIP_PX))
        return np.vstack([self.line.strip(number)[:, left:right] for number in numbers])[top % STRIP_PX :][
            : bottom - top
        ]

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        return self.line.to_map(pixels)

    def swath(self, y_px: float) -> Swath:
        line = self.line
        return Swath(
            self.size[0] / 2, float(line.at(y_px, line.altitude_m)) / line.step_m if line.has_altitude else None
        )

    def ping(self, y_px: float) -> int:
        return int(self.line.recording.numbers[self.line.pings_at(y_px)])

    def uprightness(self, y_px: float) -> float:
        return math.cos(float(self.line.at(y_px, self.line.track.pitches)))

    def is_artefact(self, corners: np.ndarray) -> bool:
        """Right under the vehicle a few samples are stretched over metres, and their speckle looks like objects."""
        gap_px = NADIR * float(self.line.at(corners[1], self.line.altitude_m)) / self.line.step_m
        left, right = corners[::2] - self.size[0] / 2
        return bool(abs(left + right) < gap_px and right - left < 2 * gap_px)

    def doubt_m(self, x_px: float, y_px: float) -> float:
        line = self.line
        track = line.track
        lever_m = math.hypot((x_px - self.size[0] / 2) * line.step_m, track.layback_m)
        ping = line.pings_at(y_px)
        swing = math.hypot(math.radians(COMPASS_DEG), track.crabs[ping] / 2)
        guessed_m = max(track.jumps_m[ping] / 2, 0 if track.sure[ping] else GUESSED_M)
        return math.hypot(lever_m * swing, LAYBACK_SHARE * track.layback_m, LEAD_SHARE * line.lead_m[ping], guessed_m)

    def anchor_pixels(self) -> np.ndarray:
        """Rows are halved until the swath's edges run straight between them, and it hardly twists."""
        every = np.arange(self.size[1] + 1.0)
        edges = np.hstack([self.to_map(np.c_[np.full(len(every), x), every]) for x in (0, self.size[0])])
        twist = (
            self.line.at(every, self.line.track.headings) * self.size[0] * self.line.step_m / (ANCHOR_COLUMNS - 1) / 4
        )
        rows = np.unique(np.r_[np.arange(0, self.size[1], STRIP_PX), self.size[1]])
        while True:
            error = abs(interpolated(every, rows, edges[rows]) - edges).max(axis=1)
            bent = (np.maximum.reduceat(error, rows[:-1]) > ANCHOR_M) | (abs(np.diff(twist[rows])) > ANCHOR_M)
            if not (bent := bent & (np.diff(rows) > 1)).any():
                return np.array(list(product(np.linspace(0, self.size[0], ANCHOR_COLUMNS), rows)))
            rows = np.union1d(rows, (rows[:-1] + rows[1:])[bent] // 2)

    def shown(self, bounds: Bounds, grey: np.ndarray) -> Patches:
        if not self.epsg:
            return super().shown(bounds, grey)
        return patches_of(line_cells(self.line, bounds, grey), bounds, self.to_map, SEGMENT_M / self.line.step_m)
