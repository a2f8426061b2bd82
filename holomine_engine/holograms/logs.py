"""The gantry's and the radar's raw logs."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files.disk import read_text
from ..language import tr

NO_SIGNAL = 20  # In the radar's counts. A working one gives over 1,000, and one that is off about 3.
_RADAR_COLUMNS = {"DATE": "S32", "FREQUENCY_TX": "f8", "MOD_I": "f4", "PHASE_I": "f4", "MOD_Q": "f4", "PHASE_Q": "f4"}
_GANTRY_ROW = re.compile(r'^"?\d{13}"?([;,\t ]+"?-?\d+"?){3}[;,\t ]*$', re.MULTILINE)
_SPACED = str.maketrans(';,\t"', "    ")


@dataclass(frozen=True)
class Gantry:
    """Where the antenna was, at each time (readings,)."""

    times_s: np.ndarray
    places_m: np.ndarray  # Rows of x, y, z.


@dataclass(frozen=True)
class Radar:
    """The complex signal in counts, at each time (readings,)."""

    times_s: np.ndarray
    signal: np.ndarray
    frequency_ghz: float


def is_gantry_log(path: Path) -> bool:
    """Whether a CSV file starts like a gantry's, and not like another table."""
    with path.open("rb") as file:
        return bool(_GANTRY_ROW.search(file.read(500).decode("ascii", "ignore").replace("\r", "\n")))


def _rising(times_s: np.ndarray, path: Path) -> np.ndarray:
    if len(times_s) < 2:
        raise InputError(tr("{file} holds no readings.", file=path.name))
    if (back := np.flatnonzero(~(np.diff(times_s) >= 0))).size:
        raise InputError(tr("The time in {file} runs backwards at reading {back}.", file=path.name, back=back[0] + 2))
    return times_s


def read_gantry(path: Path) -> Gantry:
    """Rows of milliseconds since 1970, and x, y and z in micrometres."""
    text = read_text(path)
    if not (first := _GANTRY_ROW.search(text)):
        if not text.strip():
            raise InputError(tr("The gantry file {file} is empty.", file=path.name))
        raise InputError(
            tr("The gantry file {file} has no rows like 1657730468453;10004;127006;60000.", file=path.name)
        )
    try:
        lines = text[first.start() :].translate(_SPACED).split("\n")
        rows = np.loadtxt(lines[:-1] or lines, np.int64, comments=None, ndmin=2)  # The last may be unfinished.
    except ValueError as error:
        raise InputError(
            tr("The gantry file {file} is damaged: {error}", file=path.name, error=str(error).partition(";")[0])
        ) from None
    return Gantry(_rising(rows[:, 0] / 1e3, path), rows[:, 1:] / 1e6)


def _seconds(dates: np.ndarray) -> np.ndarray:
    """Dates like 2022/07/13-16:41:07.169435, which are on the gantry's clock when read as UTC."""
    dates = dates.copy()
    dates.view(np.uint8).reshape(len(dates), -1)[:, [4, 7, 10]] = list(b"--T")
    # Through a list, because NumPy 2.4 crashes when it casts a long array that holds a bad date.
    return np.asarray(np.array(dates.tolist(), "datetime64[us]").astype(np.int64) / 1e6)


def unfolded(size_i: np.ndarray, phase_i: np.ndarray, size_q: np.ndarray, phase_q: np.ndarray) -> np.ndarray:
    """I + jQ. The log holds their sizes, and their two phases tell whether their signs agree.

    That leaves the sign of the whole, which is kept continuous from one reading to the next.
    """
    signal = size_i + 1j * np.copysign(size_q, np.cos(phase_q - phase_i))
    flips = np.cumsum((signal[1:] * signal[:-1].conj()).real < 0)
    return np.asarray(np.where(np.append(0, flips) & 1, -signal, signal))


def read_radar(path: Path) -> Radar:
    """The readings that hold a signal."""
    content = path.read_bytes()
    # A logger that is stopped may leave its last line unfinished.
    if (whole_rows := content.count(b"\n") - 1) < 2:
        raise InputError(tr("The radar log {file} is empty.", file=path.name))
    header = content[: content.index(b"\n")].decode("utf-8-sig", "replace").upper().split()
    if missing := [name for name in _RADAR_COLUMNS if name not in header]:
        raise InputError(
            tr("{file} is not a radar log: its first line lacks {missing}.", file=path.name, missing=", ".join(missing))
        )
    layout: dict[str, Any] = {"usecols": list(map(header.index, _RADAR_COLUMNS)), "skiprows": 1, "comments": None}
    try:
        most = None if content.endswith(b"\n") else whole_rows
        rows = np.loadtxt(path, list(_RADAR_COLUMNS.items()), encoding="latin-1", max_rows=most, ndmin=1, **layout)
        times_s = _rising(_seconds(rows["DATE"]), path)
    except ValueError as error:
        raise InputError(tr("The radar log {file} is damaged: {error}", file=path.name, error=error)) from None
    channels = np.array([rows[name] for name in ("MOD_I", "PHASE_I", "MOD_Q", "PHASE_Q")])
    level = np.sqrt(channels[0] ** 2 + channels[2] ** 2)
    frequency = rows["FREQUENCY_TX"]
    live = (level >= NO_SIGNAL) & np.isfinite(channels).all(axis=0)
    if live.mean() < 0.5:
        raise InputError(tr("The radar recorded no signal: its level is about {level:.0f}.", level=np.median(level)))
    if not 0 < np.ptp(frequency) + 1 < 1e-3 * frequency[0]:
        raise InputError(tr("{file} is not at one frequency. Split it into one log a frequency.", file=path.name))
    return Radar(times_s[live], unfolded(*channels.compress(live, axis=1)), float(frequency[0]) / 1e9)
