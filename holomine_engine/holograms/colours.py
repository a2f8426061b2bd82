"""The colours of amplitude and phase, as tables of 256 RGB rows."""

import numpy as np


def _ramp(*stops: int) -> np.ndarray:
    """Evenly spaced colours, each written as 0xRRGGBB, blended into a table."""
    channels = np.array([list(stop.to_bytes(3, "big")) for stop in stops]).T
    places = np.linspace(0, len(stops) - 1, 256)
    blended = np.column_stack([np.interp(places, range(len(stops)), channel) for channel in channels])
    return blended.round().astype(np.uint8)


# Lightness rises evenly, and no colour is a green that could be read as "all is well".
AMPLITUDE = _ramp(0x05051E, 0x42106B, 0x932667, 0xDC5039, 0xFBA40C, 0xFCFCB0)
# Both ends are alike, as -180 and 180 degrees are.
PHASE = _ramp(0xE6DEE6, 0x7FA3C4, 0x5B55AE, 0x2F1638, 0x8E2F50, 0xC98A6E, 0xE6DEE6)


def coloured(values: np.ndarray, low: float, high: float, table: np.ndarray) -> np.ndarray:
    """The values as RGB bytes on a new last axis. `low` and `high` get the table's first and last colours."""
    return np.asarray(table[np.clip((values - low) * (256 / (high - low)), 0, 255).astype(np.uint8)])
