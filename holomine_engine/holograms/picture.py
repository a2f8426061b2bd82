"""A scan as a picture: its amplitude, focused on its strongest echo."""

from pathlib import Path
from typing import Any

import numpy as np

from ..files.images import ArrayPicture, Picture
from .calibration import folder_calibration
from .colours import AMPLITUDE, coloured
from .depth import Sounding, sound
from .scans import read_scan


def focused_picture(sounding: Sounding) -> np.ndarray:
    """RGB bytes (rows, columns, 3)."""
    amplitude = abs(sounding.slice_at_echo())
    return coloured(amplitude, 0, amplitude.max(), AMPLITUDE)


def open_picture(path: Path, parameters: dict[str, Any]) -> Picture:
    """`parameters` are those that classify-holograms recorded."""
    scan = read_scan(path)
    sounding = sound(
        scan.values, scan.record.frequency_ghz, parameters["permittivity"], folder_calibration(path.parent)
    )
    return ArrayPicture(focused_picture(sounding))
