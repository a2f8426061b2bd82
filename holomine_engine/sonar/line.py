"""A recording as a picture with square pixels on the seabed.

Its first ping is at the top and port is on the left. Columns are ground range and rows are distance along the track,
so a pixel's place on the map depends on the navigation alone. Rows are made when they are asked for.
"""

import math
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..language import tr
from .bottom import altitudes, oriented
from .bottom_edits import corrected, read_strokes
from .gain import Gain, evened, fit_gains
from .levelling import MAX_ENLARGEMENT, PIXEL_M, to_grey
from .navigation import axes, interpolated, track_of
from .recording import PORT
from .settings import ReadSettings
from .xtf import read_xtf

STRIP_PX = 512
MAX_WIDTH_PX = 16_000
MAX_STEP_M = 10
SAMPLE_M = 0.5  # Between the pings from which the seabed and the gain are found.
MAX_SAMPLED = 12_000
GAP_M = 1.0  # Pings farther apart than this, or than four usual steps, have unseen seabed between them.
NADIR = math.tan(math.radians(30))  # Of the altitude. Nearer the track, shadows are too short and samples too sparse.


class SonarLine:
    """One file's pings, with their places and altitudes. The arrays have an entry for each ping."""

    def __init__(
        self, path: Path, settings: ReadSettings, epsg: int | None = None, pixel_m: float | None = None
    ) -> None:
        """It is placed in the UTM zone `epsg`, or in its own."""
        self.recording = oriented(read_xtf(path, settings.frequency))
        if len(self.recording) < 2:
            raise InputError(tr("{file} holds only one ping.", file=path.name))
        self.track = track_of(self.recording, settings, epsg)
        sides = self.recording.sides.values()
        self.far_m = max(float(np.quantile(side.far_m, 0.999, method="lower")) for side in sides)
        self.sample_m = max(float(np.median((side.far_m / side.counts.clip(1))[side.counts > 0])) for side in sides)
        self.step_m = max(pixel_m or max(PIXEL_M, self.sample_m / MAX_ENLARGEMENT), 2 * self.far_m / MAX_WIDTH_PX)
        self._lay_out_rows()
        self._find_seabed()

    def _lay_out_rows(self) -> None:
        name = self.recording.path.name
        steps = np.hypot(*np.diff(self.track.positions, axis=0).T)
        self.ping_m = float(np.median(steps))
        if self.ping_m > MAX_STEP_M:
            raise InputError(
                tr(
                    "The pings of {name} lie {ping_m:,.0f} m apart. Check its coordinate system.",
                    name=name,
                    ping_m=self.ping_m,
                )
            )
        self._gap_m = max(GAP_M, 4 * self.ping_m)
        self.along_m = np.r_[0, np.cumsum(np.minimum(steps, 3 * self._gap_m))] + self.step_m / 2
        # Pings closer together than half a pixel add little, and a hovering vehicle makes thousands.
        self.used = self._one_ping_every(self.step_m / 2)
        if len(self.used) < 2:
            raise InputError(tr("The sonar does not move in {name}.", name=name))
        self.size = (8 * math.ceil(self.far_m / self.step_m / 4), int(self.along_m[-1] / self.step_m + 0.5))
        length_m = self.along_m[-1]
        self.sampled = self._one_ping_every(max(SAMPLE_M, length_m / MAX_SAMPLED) if length_m > 10 else self.step_m)

    def _one_ping_every(self, spacing_m: float) -> np.ndarray:
        return np.unique((self.along_m / spacing_m).astype(int), return_index=True)[1]

    def _find_seabed(self) -> None:
        """`altitude_m` is the range of the first echo. It is measured in the plane of the beams, which pitch tilts."""
        heights = altitudes(self.recording, self.sampled)
        self.strokes = read_strokes(self.recording.path)
        self.has_altitude = heights is not None or bool(self.strokes)
        if heights is None:
            guess = np.median(np.vstack(self.strokes)[:, 1]) if self.strokes else 0.1 * self.far_m
            heights = np.full(len(self.sampled), guess)
        self.altitude_m = corrected(np.interp(self.along_m, self.along_m[self.sampled], heights), self.strokes)
        # With the nose up, the beams meet the seabed ahead of the sonar.
        self.lead_m = self.altitude_m * np.sin(self.track.pitches)
        self._abeam = self.track.positions + self.lead_m[:, None] * axes(self.track.headings)[1]

    @property
    def remarks(self) -> list[str]:
        """What the user should know of how it was read."""
        remarks = list(self.track.remarks)
        if self.recording.lost_bytes:
            remarks.append(
                tr(
                    "It is cut short or damaged: {pings:,} whole pings were kept, and {lost_bytes:,} bytes lost.",
                    pings=len(self.recording),
                    lost_bytes=self.recording.lost_bytes,
                )
            )
        if not self.has_altitude:
            remarks.append(
                tr(
                    "It shows no first echo and states no altitude within its range, so the seabed may be out of "
                    "range. The height is taken as a tenth of the range."
                )
            )
        return remarks

    @cached_property
    def gains(self) -> dict[int, Gain]:
        """Each side's brightness of plain seabed."""
        return fit_gains(self.recording, self.sampled, self.altitude_m, self.track.rolls)

    def at(self, y_px: np.ndarray | float, values: np.ndarray) -> np.ndarray:
        """Values that are given for each ping, at these rows."""
        return np.asarray(np.interp(np.multiply(y_px, self.step_m), self.along_m, values))

    def pings_at(self, y_px: np.ndarray | float) -> np.ndarray:
        """The index of the ping nearest to each row."""
        return self.at(y_px, np.arange(len(self.along_m))).round().astype(int)

    def pose(self, y_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the middle of these rows lies on the map (..., 2), and the heading in radians."""
        return interpolated(y_px * self.step_m, self.along_m, self._abeam), self.at(y_px, self.track.headings)

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        """East and north (..., 2) of pixels (..., 2)."""
        x, y = np.moveaxis(pixels, -1, 0)
        position, heading = self.pose(y)
        return np.asarray(position + ((x - self.size[0] / 2) * self.step_m)[..., None] * axes(heading)[0])

    def reach_m(self, side: int, pings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ground ranges between which these pings have samples."""
        channel = self.recording.sides[side]
        down = self.altitude_m[pings] * (not channel.corrected)
        near, far = (np.sqrt((each[pings] ** 2 - down**2).clip(0)) for each in (channel.near_m, channel.far_m))
        return near.astype(np.float32), (far - self.step_m).astype(np.float32)

    def strip(self, number: int, tone: Callable[[np.ndarray], np.ndarray] = to_grey) -> np.ndarray:
        """STRIP_PX rows, or what is left at the end. `tone` makes grey of amplitude as a multiple of the seabed's."""
        rows = np.arange(number * STRIP_PX, min((number + 1) * STRIP_PX, self.size[1]))
        along = self.along_m[self.used]
        half = self.size[0] // 2
        place = np.interp((rows + 0.5) * self.step_m, along, np.arange(len(along)))
        first = max(int(place[0]) - 1, 0)
        pings = self.used[first : int(place[-1]) + 3]
        before = place.astype(int).clip(0, len(along) - 2)
        in_gap = (along[before + 1] - along[before] > self._gap_m) & (place > before)
        nearest = (place - first).round().astype(int)
        columns, lines = np.meshgrid(np.arange(half, dtype=np.float32), (place - first).astype(np.float32))
        middle_m = np.mean([side.mount_m[0] for side in self.recording.sides.values()])
        picture = np.zeros((len(rows), 2 * half), np.uint8)
        for side, channel in self.recording.sides.items():
            outward_m = (channel.mount_m[0] - middle_m) * (-1 if side == PORT else 1)
            ground = ((np.arange(half) + 0.5) * self.step_m - outward_m).astype(np.float32)
            values = evened(channel, self.gains[side], pings, ground, self.altitude_m[pings, None].astype(np.float32))
            live = values.max(axis=1) > 0
            if len(pings) > 1.5 * len(rows):
                values = cv2.GaussianBlur(values, (1, 3), 0)
            grey = tone(cv2.remap(values, columns, lines, cv2.INTER_LINEAR))
            inner, outer = self.reach_m(side, pings[nearest])
            grey[(ground < inner[:, None]) | (ground > outer[:, None]) | (in_gap | ~live[nearest])[:, None]] = 0
            picture[:, slice(half - 1, None, -1) if side == PORT else slice(half, None)] = grey
        return picture
