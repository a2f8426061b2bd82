"""Making a buried scene: alpha times an object's scan in air, plus (1 - alpha) times a scan of soil."""

import numpy as np

from .record import SPACING_M

MAX_GAIN = 1.25  # As far as the radar's gain drifted, either way, while the published scans were made.
MARGIN_M = 0.06  # A moved object's centre stays this far inside the scan.
FADE_PX = 4


def alpha_for(permittivity: float) -> float:
    """From alpha / (1 - alpha) = 1 / permittivity."""
    return 1 / (1 + permittivity)


def fused(in_air: np.ndarray, soil: np.ndarray, alpha: float) -> np.ndarray:
    """The scene, from two fields of one shape."""
    return np.asarray(alpha * in_air + (1 - alpha) * soil, np.complex64)


def random_gains(count: int, rng: np.random.Generator) -> np.ndarray:
    """Gains and phases (count, 1, 1). The recorded ones follow the hour, and so give the object away."""
    gains = MAX_GAIN ** rng.uniform(-1, 1, count) * np.exp(2j * np.pi * rng.random(count))
    return np.asarray(gains, np.complex64)[:, None, None]


def random_shifts(count: int, place_px: np.ndarray, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Rows of whole pixels in x and y that take an object from its place to anywhere in the scan."""
    margin = np.minimum(MARGIN_M / SPACING_M, np.array(shape[::-1]) / 2)
    return np.asarray(rng.uniform(margin, shape[::-1] - margin, (count, 2)) - place_px).round().astype(int)


def moved(in_air: np.ndarray, room: np.ndarray, shifts_px: np.ndarray) -> np.ndarray:
    """Fields (scans, rows, columns) without the room's echo, and with each object's shifted by its x and y.

    Beyond what was scanned, the echo fades.
    """
    direct = in_air.mean(axis=(1, 2), keepdims=True)
    echoes = in_air - direct * (1 + room)
    echoes -= np.median(echoes.real, (1, 2), keepdims=True) + 1j * np.median(echoes.imag, (1, 2), keepdims=True)
    rows = np.arange(room.shape[0]) - shifts_px[:, [1]]
    columns = np.arange(room.shape[1]) - shifts_px[:, [0]]
    nearest_rows = rows.clip(0, room.shape[0] - 1)
    nearest_columns = columns.clip(0, room.shape[1] - 1)
    outside_squared = (rows - nearest_rows)[:, :, None] ** 2 + (columns - nearest_columns)[:, None] ** 2
    shifted = echoes[np.arange(len(echoes))[:, None, None], nearest_rows[:, :, None], nearest_columns[:, None]]
    return np.asarray(direct + np.exp(-outside_squared / (2 * FADE_PX**2)) * shifted, np.complex64)
