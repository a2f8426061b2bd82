"""An XTF line as a picture with square pixels on the seabed.

Its first ping is at the top and port is on the left. Columns are ground range and rows are distance along the track,
so a pixel's place on the map depends on the navigation alone. Rows are made when they are asked for.
"""

import math
from functools import cached_property
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import shapely

from ..errors import InputError
from ..survey.records import Status
from .bottom import altitudes, oriented
from .gain import Gain, evened, fit_gain
from .levelling import MAX_ENLARGEMENT, PIXEL_M, to_grey
from .navigation import Settings, axes, interpolated, track_of
from .source import Bounds, Look, Patches, Placed
from .xtf import PORT, read_xtf

STRIP_PX = 512
MAX_WIDTH_PX, MAX_STEP_M = 16_000, 10
SAMPLE_M, MAX_SAMPLED = 0.5, 12_000  # The pings from which the seabed and the gain are found.
GAP_M = 1.0  # Pings farther apart than this, or than four usual steps, have unseen seabed between them.
NADIR = math.tan(math.radians(30))  # Of the altitude. Nearer the track, shadows are too short and samples too sparse.
PATCH_M = 0.5  # Coverage is drawn to this fineness along the track.
ANCHOR_M, ANCHOR_COLUMNS = 0.06, 9
COMPASS_DEG, LAYBACK_SHARE, GUESSED_M = 1.5, 0.03, 10.0  # Spreads of error.

UNDER_THE_SONAR = "Under the vehicle, where sidescan sees too little."
_FAULTS = ("", "In a turn, where the picture is smeared.", "Far from any position fix, so its place is a guess.")


class Waterfall(Placed):
    def __init__(self, path: Path, settings: Settings, epsg: int | None = None, pixel_m: float | None = None) -> None:
        self.recording = recording = oriented(read_xtf(path, settings.frequency))
        if len(recording.pings) < 2:
            raise InputError(f"{path.name} holds only one ping.")
        self.track = track = track_of(recording, settings, epsg)
        sides = recording.sides.values()
        far_m = max(float(np.quantile(side.far_m, 0.999, method="lower")) for side in sides)
        sample_m = max(float(np.median((side.far_m / side.counts.clip(1))[side.counts > 0])) for side in sides)
        self.step_m = max(pixel_m or max(PIXEL_M, sample_m / MAX_ENLARGEMENT), 2 * far_m / MAX_WIDTH_PX)

        steps = np.hypot(*np.diff(track.positions, axis=0).T)
        if np.median(steps) > MAX_STEP_M:
            raise InputError(
                f"The pings of {path.name} lie {np.median(steps):,.0f} m apart. Check its coordinate system."
            )
        self._gap_m = max(GAP_M, 4 * float(np.median(steps)))
        self._along_m = np.r_[0, np.cumsum(np.minimum(steps, 3 * self._gap_m))] + self.step_m / 2
        # Pings closer together than half a pixel add little, and a hovering vehicle makes thousands.
        self._used = np.unique((self._along_m * 2 / self.step_m).astype(int), return_index=True)[1]
        if len(self._used) < 2:
            raise InputError(f"The sonar does not move in {path.name}.")
        self.size = (8 * math.ceil(far_m / self.step_m / 4), int(self._along_m[-1] / self.step_m + 0.5))
        self.epsg, self.pixel_m = track.epsg, np.full(2, self.step_m) if track.scaled else None
        self.resolution_m = max(sample_m, float(np.median(steps)) / 2)

        spacing_m = max(SAMPLE_M, self._along_m[-1] / MAX_SAMPLED) if self._along_m[-1] > 10 else self.step_m
        self._sampled = np.unique((self._along_m / spacing_m).astype(int), return_index=True)[1]
        heights = altitudes(recording, self._sampled)
        self._has_altitude = heights is not None
        heights = np.full(len(self._sampled), 0.1 * far_m) if heights is None else heights
        self._altitude_m = np.interp(self._along_m, self._along_m[self._sampled], heights)
        remarks = list(track.remarks)
        if recording.lost_bytes:
            remarks.append(
                f"It is cut short or damaged: {len(recording.pings):,} whole pings were kept, "
                f"and {recording.lost_bytes:,} bytes lost."
            )
        if not self._has_altitude:
            remarks.append(
                "It has no altitude and shows no first echo, so the height is taken as a tenth of the range."
            )
        self.remarks = tuple(remarks)

    @cached_property
    def _gains(self) -> dict[int, Gain]:
        return {side: fit_gain(each, self._sampled, self._altitude_m) for side, each in self.recording.sides.items()}

    def _at(self, y_px: np.ndarray | float, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(np.multiply(y_px, self.step_m), self._along_m, values))

    def strip(self, number: int) -> np.ndarray:
        """STRIP_PX rows, or what is left at the end."""
        rows = np.arange(number * STRIP_PX, min((number + 1) * STRIP_PX, self.size[1]))
        along, half = self._along_m[self._used], self.size[0] // 2
        place = np.interp((rows + 0.5) * self.step_m, along, np.arange(len(along)))
        first, last = max(int(place[0]) - 1, 0), min(int(place[-1]) + 3, len(along))
        pings, before = self._used[first:last], place.astype(int).clip(0, len(along) - 2)
        between = (np.diff(along)[before] > self._gap_m) & (place > before)
        altitude = self._altitude_m[pings, None].astype(np.float32)
        columns, lines = np.meshgrid(np.arange(half, dtype=np.float32), (place - first).astype(np.float32))
        middle_m = np.mean([side.mount_m[0] for side in self.recording.sides.values()])
        picture = np.zeros((len(rows), 2 * half), np.uint8)
        for side, channel in self.recording.sides.items():
            outward_m = (channel.mount_m[0] - middle_m) * (-1 if side == PORT else 1)
            ground = ((np.arange(half) + 0.5) * self.step_m - outward_m).astype(np.float32)
            values = evened(channel, self._gains[side], pings, ground, altitude)
            live = values.max(axis=1) > 0
            if len(pings) > 1.5 * len(rows):
                values = cv2.GaussianBlur(values, (1, 3), 0)
            grey = to_grey(cv2.remap(values, columns, lines, cv2.INTER_LINEAR))
            nearest = (place - first).round().astype(int)
            inner, outer = self._reach_m(side, pings[nearest])
            grey[(ground < inner[:, None]) | (ground > outer[:, None]) | (between | ~live[nearest])[:, None]] = 0
            picture[:, slice(half - 1, None, -1) if side == PORT else slice(half, None)] = grey
        return picture

    def _reach_m(self, side: int, pings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ground ranges between which these pings have samples."""
        channel = self.recording.sides[side]
        down = self._altitude_m[pings] * (not channel.corrected)
        near, far = (np.sqrt((each[pings] ** 2 - down**2).clip(0)) for each in (channel.near_m, channel.far_m))
        return near.astype(np.float32), (far - self.step_m).astype(np.float32)

    def grey(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        strips = [self.strip(number)[:, left:right] for number in range(top // STRIP_PX, -(-bottom // STRIP_PX))]
        return np.vstack(strips)[top % STRIP_PX :][: bottom - top]

    def pose(self, y_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sonar's position and heading at these rows."""
        return interpolated(y_px * self.step_m, self._along_m, self.track.positions), self._at(
            y_px, self.track.headings
        )

    def to_map(self, pixels: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis(pixels, -1, 0)
        position, heading = self.pose(y)
        return np.asarray(position + ((x - self.size[0] / 2) * self.step_m)[..., None] * axes(heading)[0])

    def look(self, y_px: float) -> Look:
        ping = round(float(self._at(y_px, np.arange(len(self._along_m)))))
        altitude = float(self._altitude_m[ping]) if self._has_altitude else None
        return Look(self.size[0] / 2, altitude, False, int(self.recording.pings["PingNumber"][ping]))

    def is_artefact(self, corners: np.ndarray) -> bool:
        """Right under the vehicle a few samples are stretched over metres, and their speckle looks like objects."""
        gap_px = NADIR * float(self._at(corners[1], self._altitude_m)) / self.step_m
        left, right = corners[::2] - self.size[0] / 2
        return bool(abs(left + right) < gap_px and right - left < 2 * gap_px)

    def doubt_m(self, x_px: float, y_px: float) -> float:
        lever_m = math.hypot((x_px - self.size[0] / 2) * self.step_m, self.track.layback_m)
        swing = math.hypot(math.radians(COMPASS_DEG), self.track.crab / 2)
        guessed = GUESSED_M * float(self._at(y_px, ~self.track.sure))
        return math.hypot(lever_m * swing, LAYBACK_SHARE * self.track.layback_m, guessed)

    def anchor_pixels(self) -> np.ndarray:
        """Rows are halved until the swath's edges run straight between them, and it hardly twists."""
        every = np.arange(self.size[1] + 1.0)
        edges = np.hstack([self.to_map(np.c_[np.full(len(every), x), every]) for x in (0, self.size[0])])
        twist = self._at(every, self.track.headings) * self.size[0] * self.step_m / (ANCHOR_COLUMNS - 1) / 4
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
        left, top, right, bottom = bounds
        half, metre = self.size[0] // 2, 1 / self.step_m
        rows = np.unique(np.r_[np.arange(top, bottom, max(1, round(PATCH_M * metre))), bottom])
        middle = (rows[:-1] + rows[1:]) / 2
        pings = self._at(middle, np.arange(len(self._along_m))).round().astype(int)
        nadir = NADIR * self._altitude_m[pings] * metre
        # The inside of a turn folds over where its radius is less than the range.
        turn = abs(np.subtract(*(self._at(middle + way * 5 * metre, self.track.headings) for way in (1, -1)))) / 10
        fault = np.where(self.track.sure[pings], turn * half * self.step_m > 1, 2)

        def band(inner: np.ndarray, outer: np.ndarray, which: np.ndarray) -> object:
            x = np.c_[inner, outer, outer, inner].clip(left, right)
            corners = self.to_map(np.dstack([x, np.c_[rows[:-1], rows[:-1], rows[1:], rows[1:]]])[which])
            return shapely.union_all(shapely.convex_hull(shapely.multipoints(corners)))

        parts: dict[tuple[Status, str], list[object]] = {}
        for side in self.recording.sides:
            own = grey[:, : max(half - left, 0)] if side == PORT else grey[:, max(half - left, 0) :]
            # A single lost ping hides less than the smallest object.
            live = np.add.reduceat((own > 1).any(axis=1), rows[:-1] - top) >= 0.7 * np.diff(rows)
            way, (near, far) = -1 if side == PORT else 1, (each * metre for each in self._reach_m(side, pings))
            inner, outer = half + way * np.minimum(np.maximum(nadir, near), far), half + way * far
            parts.setdefault((Status.POOR_IMAGE, UNDER_THE_SONAR), []).append(band(0 * inner + half, inner, live))
            for number, reason in enumerate(_FAULTS):
                status = Status.POOR_IMAGE if reason else Status.IMAGED
                parts.setdefault((status, reason), []).append(band(inner, outer, live & (fault == number)))
        return {key: shapely.union_all(shapes) for key, shapes in parts.items()}
