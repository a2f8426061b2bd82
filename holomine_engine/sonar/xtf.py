"""Finding the sidescan pings in an XTF file, and reading their samples a few at a time.

The layouts are pyxtf's, but not its file reader: that holds every ping in memory, fails on a file cut short, and
unpickles any index file that lies beside the data.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyxtf
from scipy.ndimage import median_filter

from ..errors import InputError
from ..language import tr
from .recording import PORT, STARBOARD, Channel, Coding, Recording, spread_pings

SOUND_M_S = 1500.0
MAX_SAMPLES = 32_000  # In one ping, to one side.
MAX_RANGE_M = 1000
KNOT_M_S = 0.5144
_DEGREES = 3  # Of the header's units of navigation.
_FILE_MARK = 0x7B
_PACKET_MARK = b"\xce\xfa"
_HEADER_BYTES = 1024
_INFO_AT = 256
_INFO_BYTES = 128
_PACKET = struct.Struct("<2sBxH4xI")  # Its mark, type, channels and length.
_PING = np.dtype([*pyxtf.XTFPacketStart._fields_, *pyxtf.XTFPingHeader._fields_])  # NumPy ignores inherited fields.
_CHANNEL = np.dtype(pyxtf.XTFPingChanHeader)
_NUMBER_AND_COUNT = struct.Struct(f"<H{pyxtf.XTFPingChanHeader.NumSamples.offset - 2}xI")
_SIDES = {pyxtf.XTFChannelType.port.value: PORT, pyxtf.XTFChannelType.stbd.value: STARBOARD}
_SONAR_PACKET = pyxtf.XTFHeaderType.sonar.value
_IBM_FLOAT = 1
_IEEE_FLOAT = 5
_GROUND_RANGE = 2


def _packets(file: BinaryIO, at: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """Each whole packet's place, type, channel count and length. After damage it picks up at the next packet."""
    searching = False
    while at + _PACKET.size <= size:
        file.seek(at)
        mark, kind, channels, length = _PACKET.unpack(file.read(_PACKET.size))
        whole = mark == _PACKET_MARK and _PACKET.size <= length <= size - at
        if whole and searching:  # Samples can look like a mark, but hardly like two that are a length apart.
            file.seek(at + length)
            whole = file.read(2) in (_PACKET_MARK, b"")
        searching = not whole
        if whole:
            yield at, kind, channels, length
            at += length
        else:
            file.seek(at + 1)
            ahead = file.read(2**16)
            at += 1 + ahead.find(_PACKET_MARK) if _PACKET_MARK in ahead else 2**16


def _index(file: BinaryIO, start: int, size: int, infos: list[Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Ping headers; channel headers; for each of those its packet, slot, place and count; and the bytes lost."""
    pings = bytearray()
    headers = bytearray()
    places = []
    kept = start
    sonar = [slot for slot, info in enumerate(infos) if info.TypeOfChannel in _SIDES]
    sample_bytes = [info.BytesPerSample for info in infos]
    for packet_at, kind, count, length in _packets(file, start, size):
        if kind != _SONAR_PACKET:
            kept += length
            continue
        file.seek(packet_at)
        ping = file.read(_PING.itemsize)
        at = packet_at + _PING.itemsize
        end = packet_at + length
        found: dict[int, tuple[bytes, int, int]] = {}
        for position in range(count):
            if at + _CHANNEL.itemsize > end:
                break
            file.seek(at)
            header = file.read(_CHANNEL.itemsize)
            slot, samples = _NUMBER_AND_COUNT.unpack_from(header)
            if slot in found or slot >= len(infos) or not sample_bytes[slot]:  # Not every writer numbers them.
                slot = sonar[position % len(sonar)]
            samples = samples or infos[slot].Reserved  # Old files give it once, in the file's header.
            found[slot] = header, at + _CHANNEL.itemsize, samples
            at += _CHANNEL.itemsize + samples * sample_bytes[slot]
        if at <= end and len(found) == count:
            kept += length
            for slot, (header, samples_at, samples) in found.items():
                headers += header
                places.append((len(pings) // _PING.itemsize, slot, samples_at, samples))
            pings += ping
    table = np.array(places, np.int64).reshape(-1, 4)
    return np.frombuffer(pings, _PING), np.frombuffer(headers, _CHANNEL), table, size - kept


def _clock(pings: np.ndarray) -> np.ndarray:
    """Seconds of the day."""
    parts = np.stack([pings[name] for name in ("Hour", "Minute", "Second", "HSeconds")], axis=1)
    return np.asarray(parts @ np.array([3600, 60, 1, 0.01]))


def _steps(clock: np.ndarray) -> np.ndarray:
    return np.asarray((np.diff(clock) + 43_200) % 86_400 - 43_200)


def _seconds(clock: np.ndarray) -> np.ndarray:
    """Clocks pass midnight, jump, tick in whole seconds or stand still."""
    steps = _steps(median_filter(clock, 3, mode="nearest"))
    ticks = np.flatnonzero(steps > 0) + 1
    if len(ticks) < 2:
        return 0.1 * np.arange(len(clock))
    usual = np.median(steps[ticks[1:] - 1] / np.diff(ticks))
    elapsed = np.cumsum(np.r_[0, np.where(steps < 0, usual, np.minimum(steps, 600))])[ticks]
    index = np.arange(len(clock))
    beyond = np.minimum(index - ticks[0], 0) + np.maximum(index - ticks[-1], 0)
    seconds = np.interp(index, ticks, elapsed) + usual * beyond
    return np.asarray(seconds - seconds[0])


def _channel(path: Path, info: Any, pings: np.ndarray, records: np.ndarray, places: np.ndarray) -> Channel:
    if info.SampleFormat == _IBM_FLOAT or info.BytesPerSample not in (1, 2, 4):
        raise InputError(
            tr(
                "{file} stores its samples in a form that cannot be read. Export it with 16-bit samples.",
                file=path.name,
            )
        )
    if places[:, 1].max() > MAX_SAMPLES:
        raise InputError(
            tr(
                "{file} has more than {max_samples:,} samples a ping. Export it with fewer.",
                file=path.name,
                max_samples=MAX_SAMPLES,
            )
        )
    floating = info.SampleFormat == _IEEE_FLOAT and info.BytesPerSample == 4
    # The field holds the speed of sound, or half of it, or nothing.
    stated = pings["SoundVelocity"].astype(float)
    stated = np.where(stated < 1000, 2 * stated, stated)
    one_way = np.where((stated > 1350) & (stated < 1650), stated, SOUND_M_S) / 2
    corrected = info.CorrectionFlags == _GROUND_RANGE and bool((records["GroundRange"] > 0).any())
    near_m = np.nan_to_num(records["TimeDelay"] * one_way).clip(0)
    timed_m = near_m + records["TimeDuration"] * one_way
    far_m = records["GroundRange" if corrected else "SlantRange"]
    far_m = np.where((far_m > 0) & ~((near_m > 0) & (timed_m > near_m)), far_m, timed_m)
    usable = (far_m > near_m) & (far_m <= MAX_RANGE_M) & (places[:, 1] > 1)
    if not usable.any():
        raise InputError(
            tr(
                "The pings of {file} state no range, or one above {max_range_m} m.",
                file=path.name,
                max_range_m=MAX_RANGE_M,
            )
        )
    channel = Channel(
        path,
        np.dtype("<f4" if floating else f"<u{info.BytesPerSample}"),
        places[:, 0],
        places[:, 1] * usable,
        np.where(usable, near_m, 0),
        np.where(usable, far_m, np.median(far_m[usable])),
        2 ** -records["Weight"].clip(-30, 30).astype(np.float32),
        _offset(path, info.OffsetX, info.OffsetY),
        corrected,
    )
    return _with_full_scale(_with_coding(channel, polar=not info.UniPolar))


def _offset(path: Path, starboard_m: float, ahead_m: float) -> tuple[float, float]:
    if not (abs(starboard_m) < MAX_RANGE_M and abs(ahead_m) < MAX_RANGE_M):
        farthest = np.abs([starboard_m, ahead_m]).max()
        raise InputError(
            tr(
                "The header of {file} is damaged: it puts the sonar {farthest:.3g} m off the ship.",
                file=path.name,
                farthest=farthest,
            )
        )
    return starboard_m, ahead_m


def _with_coding(channel: Channel, polar: bool) -> Channel:
    """Polar samples are signed. Many writers say "polar" by mistake, so the samples must confirm it."""
    if channel.dtype.kind == "f":
        return replace(channel, coding=Coding.SIGNED)
    if not polar:
        return channel
    values = channel.stored(spread_pings(len(channel.at), 200)).ravel()
    # How many lie in each sixteenth of the unsigned range. The very top may be clipping, and so says nothing.
    counts = np.bincount(values[values < np.iinfo(values.dtype).max] >> (8 * values.itemsize - 4), minlength=16)
    signed = np.dtype(f"<i{values.itemsize}")
    if counts[8] > 20 * counts[7] + 0.01 * len(values):
        return replace(channel, dtype=signed, coding=Coding.FROM_LOWEST)
    if counts[15] > 3 * counts[8]:
        return replace(channel, dtype=signed, coding=Coding.SIGNED)
    return channel


def _with_full_scale(channel: Channel) -> Channel:
    """Converters clip at many levels. Clipping shows as a heap of samples at the very top."""
    values = channel.unweighted(spread_pings(len(channel.at), 400))
    top = 0.995 * float(values.max())
    heaped = (values >= top).sum() > 2 * ((values >= 0.98 * top) & (values < top)).sum() + 10
    return replace(channel, full_scale=top) if top and heaped else channel


def _read_header(file: BinaryIO, path: Path) -> tuple[Any, list[Any]]:
    """The file's header, and the description of each channel slot. The file is left at its first packet."""
    start = file.read(_HEADER_BYTES)
    if len(start) < _HEADER_BYTES or start[0] != _FILE_MARK:
        raise InputError(
            tr("{file} is not an XTF file.", file=path.name) if start else tr("{file} is empty.", file=path.name)
        )
    header = pyxtf.XTFFileHeader.from_buffer_copy(start)
    # Past six channels, the header grows by a block for each eight.
    start += file.read(_HEADER_BYTES * ((header.NumberOfSonarChannels + header.NumberOfBathymetryChannels + 1) // 8))
    slots = range(_INFO_AT, len(start) - _INFO_BYTES + 1, _INFO_BYTES)
    infos = [pyxtf.XTFChanInfo.from_buffer_copy(start, at) for at in slots]
    if not any(info.TypeOfChannel in _SIDES for info in infos):
        raise InputError(tr("{file} holds no sidescan data: it has no port or starboard channel.", file=path.name))
    return header, infos


def _frequencies(infos: list[Any], records: np.ndarray, slots: np.ndarray) -> dict[int, float]:
    """The frequency in kHz of each sidescan slot that has pings. Some writers state it in Hz."""
    stated = {
        slot: float(infos[slot].Frequency or np.median(records["Frequency"][slots == slot]))
        for slot in np.unique(slots).tolist()
        if infos[slot].TypeOfChannel in _SIDES
    }
    return {slot: value / 1000 if value > 10_000 else value for slot, value in stated.items()}


def _paired(pings: np.ndarray, packets: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One header for each ping in order of time, and the ping that each of these channel records belongs to.

    The two sides of a ping may share a packet, or have one each.
    """
    stamps = (pings["PingNumber"] + _clock(pings) / 1e5)[packets].tolist()
    starts = []
    seen = set[int]()
    for index, slot in enumerate(slots.tolist()):
        fresh = not index or slot in seen or (slot == slots[0] and stamps[index] != stamps[index - 1])
        seen = {slot} if fresh else seen | {slot}
        starts.append(fresh)
    owners = np.cumsum(starts) - 1
    headers = pings[packets[starts]]
    if np.sign(_steps(_clock(headers))).sum() < 0:  # Written from last to first.
        return headers[::-1], owners[-1] - owners
    return headers, owners


def read_xtf(path: Path, frequency_khz: float | None = None) -> Recording:
    """The pings at the frequency nearest to this one, or at the highest."""
    with path.open("rb", buffering=2**18) as file:
        header, infos = _read_header(file, path)
        pings, records, places, lost = _index(file, file.tell(), path.stat().st_size, infos)
    frequencies = _frequencies(infos, records, places[:, 1])
    if not frequencies:
        raise InputError(tr("{file} holds no sidescan data: it has no whole sidescan ping.", file=path.name))
    ranked = sorted(frequencies, key=lambda slot: abs(frequencies[slot] - (frequency_khz or 1e9)))
    slot_of = {_SIDES[infos[slot].TypeOfChannel]: slot for slot in reversed(ranked)}
    chosen = np.flatnonzero(np.isin(places[:, 1], list(slot_of.values())))
    pings, owners = _paired(pings, places[chosen, 0], places[chosen, 1])

    sides = {}
    for side, slot in sorted(slot_of.items()):
        own = places[chosen, 1] == slot
        own_records = np.zeros(len(pings), _CHANNEL)
        own_places = np.zeros((len(pings), 2), np.int64)
        own_records[owners[own]] = records[chosen[own]]
        own_places[owners[own]] = places[chosen[own], 2:]
        sides[side] = _channel(path, infos[slot], pings, own_records, own_places)
    return _recording(path, header, pings, sides, frequencies[ranked[0]], lost)


def _recording(
    path: Path, header: Any, pings: np.ndarray, sides: dict[int, Channel], frequency_khz: float, lost: int
) -> Recording:
    def column(name: str) -> np.ndarray:
        return pings[name].astype(float)

    return Recording(
        path=path,
        numbers=pings["PingNumber"].astype(np.int64),
        seconds=_seconds(_clock(pings)),
        sonar_xy=np.c_[column("SensorXcoordinate"), column("SensorYcoordinate")],
        ship_xy=np.c_[column("ShipXcoordinate"), column("ShipYcoordinate")],
        heading_deg=column("SensorHeading"),
        pitch_deg=column("SensorPitch"),
        roll_deg=column("SensorRoll"),
        altitude_m=column("SensorPrimaryAltitude"),
        depth_m=column("SensorDepth"),
        speed_m_s=column("SensorSpeed") * KNOT_M_S,
        layback_m=column("Layback"),
        cable_m=column("CableOut") + column("CableOutHundredths") / 100,
        sides=sides,
        says_degrees=header.NavUnits == _DEGREES,
        latency_s=header.NavigationLatency / 1000,
        antenna_m=_offset(path, header.NavOffsetX, header.NavOffsetY),
        frequency_khz=frequency_khz,
        lost_bytes=lost,
    )
