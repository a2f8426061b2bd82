"""Writing pings as XTF."""

import ctypes
from datetime import datetime
from typing import Any

import numpy as np
import pyxtf


def file_header(channels: list[tuple[int, float]], degrees: bool = True) -> Any:
    """For 16-bit channels of these XTF types and frequencies."""
    header = pyxtf.XTFFileHeader()
    header.SonarName, header.NavUnits, header.NumberOfSonarChannels = b"Simulated", 3 * degrees, len(channels)
    for info, (kind, frequency_khz) in zip(header.ChanInfo, channels, strict=False):
        info.TypeOfChannel, info.Frequency = kind, frequency_khz
        info.BytesPerSample, info.SampleFormat, info.UniPolar, info.CorrectionFlags = 2, 3, 1, 1
    return header


def ping_packet(time: datetime, samples: dict[int, np.ndarray], range_m: float, **fields: float) -> bytes:
    """`samples` are by channel slot, in the order in which they are stored. `fields` are the ping header's."""
    ping, body = pyxtf.XTFPingHeader(), b""
    ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second = time.timetuple()[:6]
    ping.HSeconds = time.microsecond // 10_000
    for name, value in fields.items():
        setattr(ping, name, value)
    for slot, values in samples.items():
        channel = pyxtf.XTFPingChanHeader()
        channel.ChannelNumber, channel.SlantRange, channel.NumSamples = slot, range_m, len(values)
        body += bytes(channel) + values.astype("<u2").tobytes()
    ping.HeaderType, ping.NumChansToFollow = pyxtf.XTFHeaderType.sonar.value, len(samples)
    ping.NumBytesThisRecord = ctypes.sizeof(ping) + len(body)
    return bytes(ping) + body
