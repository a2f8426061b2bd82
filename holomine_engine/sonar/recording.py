"""One line of sidescan pings as named arrays, whatever file format it came from."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import cv2
import numpy as np

PORT = 0
STARBOARD = 1
BATCH = 512  # Pings that are read at once.
NEAR_BYTES = 2**14


class Coding(Enum):
    """How stored samples stand for amplitude."""

    PLAIN = auto()
    SIGNED = auto()  # They swing about zero, and their size is the amplitude.
    FROM_LOWEST = auto()  # Signed, with the most negative number for no echo.


def _read_stretches(path: Path, starts: np.ndarray, ends: np.ndarray) -> tuple[bytes, np.ndarray]:
    """Bytes that hold these stretches of the file, and where each begins in them. Close ones are read in one go."""
    fresh = np.r_[True, abs(np.diff(starts)) > NEAR_BYTES]
    firsts = np.minimum.reduceat(starts, np.flatnonzero(fresh))
    lengths = np.maximum.reduceat(ends, np.flatnonzero(fresh)) - firsts
    parts = []
    with path.open("rb") as file:
        for first, length in zip(firsts.tolist(), lengths.tolist(), strict=True):
            file.seek(first)
            parts.append(file.read(length))
    return b"".join(parts), starts + (np.cumsum(lengths) - lengths - firsts)[np.cumsum(fresh) - 1]


@dataclass(frozen=True)
class Channel:
    """One side's samples, which stay on disk. The arrays have an entry for each ping."""

    path: Path
    dtype: np.dtype
    at: np.ndarray  # Where its samples start in the file.
    counts: np.ndarray  # 0 where the ping lacks this side.
    near_m: np.ndarray
    far_m: np.ndarray
    weights: np.ndarray  # What its samples are multiplied by.
    mount_m: tuple[float, float]  # To starboard of the ship's reference point, and ahead of it.
    corrected: bool  # The samples are already spaced by ground range.
    far_first: bool = False
    coding: Coding = Coding.PLAIN
    full_scale: float = np.inf  # Before weighting. A sample this strong was clipped.

    def stored(self, pings: np.ndarray, most: int | None = None) -> np.ndarray:
        """The numbers in the file (pings, samples), from near to far, padded with no echo. Only the nearest `most`."""
        silence = np.iinfo(self.dtype).min if self.coding is Coding.FROM_LOWEST else 0
        counts = self.counts[pings].clip(None, most)
        rows = np.full((len(pings), max(1, counts.max())), silence, self.dtype)
        own = np.flatnonzero(counts)
        if not len(own):
            return rows
        size = self.dtype.itemsize
        starts = (self.at[pings] + self.far_first * (self.counts[pings] - counts) * size)[own]
        content, places = _read_stretches(self.path, starts, starts + counts[own] * size)
        for count in np.unique(counts[own]).tolist():
            alike = counts[own] == count
            from_each_byte = np.ndarray((len(content) - count * size + 1, count), self.dtype, content, 0, (1, size))
            rows[own[alike], :count] = from_each_byte[places[alike]][:, :: -1 if self.far_first else 1]
        return rows

    def unweighted(self, pings: np.ndarray, most: int | None = None) -> np.ndarray:
        """Amplitudes (pings, samples) as the converter gave them."""
        values = self.stored(pings, most).astype(np.float32)
        if self.dtype.kind == "f":
            values = np.nan_to_num(values, posinf=0, neginf=0)
        if self.coding is Coding.FROM_LOWEST:
            return values - np.float32(np.iinfo(self.dtype).min)
        return abs(values) if self.coding is Coding.SIGNED else values

    def read(self, pings: np.ndarray, most: int | None = None) -> np.ndarray:
        """Amplitudes (pings, samples), from near to far, padded with zeros."""
        values = self.unweighted(pings, most)
        values *= self.weights[pings, None]
        return values

    def sampled(self, pings: np.ndarray, range_m: np.ndarray, cell_m: float) -> np.ndarray:
        """Mean amplitude in cells of this length, at ranges given for each ping or for all. 0 where there is none."""
        return self.resampled(self.read(pings), pings, range_m, cell_m)

    def resampled(self, values: np.ndarray, pings: np.ndarray, range_m: np.ndarray, cell_m: float) -> np.ndarray:
        """As `sampled`, for any float32 values (pings, samples)."""
        near = self.near_m[pings, None].astype(np.float32)
        per_metre = (np.maximum(self.counts[pings, None], 1) / (self.far_m[pings, None] - near)).astype(np.float32)
        if (width := cell_m * float(np.median(per_metre))) > 1.5:
            values = cv2.blur(values, (round(width) | 1, 1))
        columns = np.asarray(range_m, np.float32) * per_metre
        columns -= near * per_metre + 0.5
        rows = np.broadcast_to(np.arange(len(pings), dtype=np.float32)[:, None], columns.shape)
        return cv2.remap(values, columns, np.ascontiguousarray(rows), cv2.INTER_LINEAR)

    def slant_ranges(self, ground_m: np.ndarray, altitude_m: np.ndarray) -> np.ndarray:
        """The ranges at which its samples show these ground ranges."""
        return np.asarray(np.sqrt(ground_m**2 + altitude_m**2 * (not self.corrected)))


@dataclass(frozen=True)
class Recording:
    """The arrays have an entry for each ping, in the order in which they were sent.

    They hold what was recorded, unscreened. Most writers put 0 for what they do not know.
    """

    path: Path
    numbers: np.ndarray
    seconds: np.ndarray  # Since the first ping. Always rising.
    sonar_xy: np.ndarray  # (pings, 2): longitude and latitude, or metres on some grid.
    ship_xy: np.ndarray
    heading_deg: np.ndarray
    pitch_deg: np.ndarray  # Nose up is positive.
    roll_deg: np.ndarray  # Starboard down is positive.
    altitude_m: np.ndarray
    depth_m: np.ndarray
    speed_m_s: np.ndarray
    layback_m: np.ndarray
    cable_m: np.ndarray
    sides: dict[int, Channel]
    says_degrees: bool  # Whether the file says that its positions are degrees. Many do not say.
    latency_s: float  # By which the positions lag.
    antenna_m: tuple[float, float]  # To starboard of the ship's reference point, and ahead of it.
    frequency_khz: float
    lost_bytes: int

    def __len__(self) -> int:
        return len(self.seconds)


def spread_pings(count: int, most: int) -> np.ndarray:
    """The indices of up to `most` pings, evenly spread over a line of `count`."""
    return np.unique(np.linspace(0, count - 1, most).astype(int))
