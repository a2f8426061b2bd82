"""Writing pings as XTF."""

import ctypes
from datetime import datetime
from typing import Any

import numpy as np
import pyxtf


def file_header(channels: list[tuple[int, float]], degrees: bool = True) -> Any:
    """For 16-bit channels of these XTF types and frequencies."""
    header = pyxtf.XTFFileHeader()
    header.SonarName = b"Simulated"
    header.NavUnits = 3 * degrees
    header.NumberOfSonarChannels = len(channels)
    for info, (kind, frequency_khz) in zip(header.ChanInfo, channels, strict=False):
        info.TypeOfChannel = kind
        info.Frequency = frequency_khz
        info.BytesPerSample = 2
        info.SampleFormat = 3
        info.UniPolar = 1
        info.CorrectionFlags = 1
    return header


def ping_packet(time: datetime, samples: dict[int, np.ndarray], range_m: float, **fields: float) -> bytes:
    """`samples` are by channel slot, in the order in which they are stored. `fields` are the ping header's."""
    ping = pyxtf.XTFPingHeader()
    body = b""
    ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second = time.timetuple()[:6]
    ping.HSeconds = time.microsecond // 10_000
    for name, value in fields.items():
        setattr(ping, name, value)
    for slot, values in samples.items():
        channel = pyxtf.XTFPingChanHeader()
        channel.ChannelNumber = slot
        channel.SlantRange = range_m
        channel.NumSamples = len(values)
        body += bytes(channel) + values.astype("<u2").tobytes()
    ping.HeaderType = pyxtf.XTFHeaderType.sonar.value
    ping.NumChansToFollow = len(samples)
    ping.NumBytesThisRecord = ctypes.sizeof(ping) + len(body)
    return bytes(ping) + body
