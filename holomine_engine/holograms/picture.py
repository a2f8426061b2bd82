"""A scan as a picture: its amplitude, focused on its strongest echo."""

from pathlib import Path
from typing import Any

import numpy as np

from ..files.images import ArrayPicture, Picture
from .colours import AMPLITUDE, coloured
from .depth import Echo, strongest_echo
from .focusing import focus, relative, wavenumber
from .scans import Scan, read_scan


def focused_picture(scan: Scan, permittivity: float) -> tuple[np.ndarray, Echo]:
    k = wavenumber(scan.record.frequency_ghz, permittivity)
    echo = strongest_echo(scan.values, k)
    (amplitude,) = abs(focus(echo.facing(relative(scan.values)), k, np.array([echo.depth_m])))
    return coloured(amplitude, 0, amplitude.max(), AMPLITUDE), echo


def open_picture(path: Path, parameters: dict[str, Any]) -> Picture:
    """`parameters` are those that classify-holograms recorded."""
    return ArrayPicture(focused_picture(read_scan(path), parameters["permittivity"])[0])
