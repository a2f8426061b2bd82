"""Making a buried scene: alpha times an object's scan in air, plus (1 - alpha) times a scan of soil."""

from itertools import product

import numpy as np

from .focusing import without_background
from .record import SPACING_M

MAX_GAIN = 1.25  # As far as the radar's gain drifted, either way, while the published scans were made.
MARGIN_M = 0.06  # A moved object's centre stays this far inside the scan.
FADE_PX = 4
MAX_MISALIGNMENT_PX = 6


def alpha_for(permittivity: float) -> float:
    """From alpha / (1 - alpha) = 1 / permittivity."""
    return 1 / (1 + permittivity)


def fused(in_air: np.ndarray, soil: np.ndarray, alpha: float) -> np.ndarray:
    return np.asarray(alpha * in_air + (1 - alpha) * soil, np.complex64)


def random_gains(count: int, rng: np.random.Generator) -> np.ndarray:
    """A gain and a phase for each scan. The recorded ones follow the hour, and so give the object away."""
    gains = MAX_GAIN ** rng.uniform(-1, 1, count) * np.exp(2j * np.pi * rng.random(count))
    return np.asarray(gains, np.complex64)[:, None, None]


def random_shifts(count: int, place_px: np.ndarray, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Rows of whole pixels in x and y that take an object from its place to anywhere in the scan."""
    margin = np.minimum(MARGIN_M / SPACING_M, np.array(shape[::-1]) / 2)
    return np.asarray(rng.uniform(margin, shape[::-1] - margin, (count, 2)) - place_px).round().astype(int)


def moved(in_air: np.ndarray, room: np.ndarray, shifts_px: np.ndarray) -> np.ndarray:
    """The scans without the room's echo, and with the object's shifted. Beyond what was scanned, it fades."""
    direct = in_air.mean(axis=(1, 2), keepdims=True)
    echoes = in_air - direct * (1 + room)
    echoes -= np.median(echoes.real, (1, 2), keepdims=True) + 1j * np.median(echoes.imag, (1, 2), keepdims=True)
    rows, columns = (np.arange(side) - shifts_px[:, [axis]] for side, axis in zip(room.shape, (1, 0), strict=True))
    down, along = rows.clip(0, room.shape[0] - 1), columns.clip(0, room.shape[1] - 1)
    fade = np.exp(-((rows - down)[:, :, None] ** 2 + (columns - along)[:, None] ** 2) / (2 * FADE_PX**2))
    shifted = echoes[np.arange(len(echoes))[:, None, None], down[:, :, None], along[:, None]]
    return np.asarray(direct + fade * shifted, np.complex64)


def fitted_alpha(buried: np.ndarray, in_air: np.ndarray, soil: np.ndarray) -> tuple[float, float]:
    """The alpha whose scene correlates best with a really buried scan, and that score, from 0 to 1.

    The score is the peak of the normalised cross-correlation. Each scan has its own phase, and the object and the
    soil may each be out of line, so those are fitted too. For given shifts, least squares gives the best mixture.
    """
    reach = min(MAX_MISALIGNMENT_PX, min(buried.shape) // 4)
    rows, columns = np.subtract(buried.shape, 2 * reach)

    def windows(values: np.ndarray) -> np.ndarray:
        corners = product(range(2 * reach + 1), repeat=2)
        cut = without_background(np.array([values[y : y + rows, x : x + columns] for y, x in corners], complex))
        return cut.reshape(len(cut), -1)

    objects, soils, target = windows(in_air), windows(soil), windows(buried)[2 * reach * (reach + 1)]
    object_power, soil_power = (abs(objects) ** 2).sum(axis=1)[:, None], (abs(soils) ** 2).sum(axis=1)
    overlap, on_object, on_soil = objects.conj() @ soils.T, (objects.conj() @ target)[:, None], soils.conj() @ target
    determinant = object_power * soil_power - abs(overlap) ** 2 + 1e-12 * object_power * soil_power
    of_object = (soil_power * on_object - overlap * on_soil) / determinant
    of_soil = (object_power * on_soil - overlap.conj() * on_object) / determinant
    explained = (of_object * on_object.conj() + of_soil * on_soil.conj()).real / (abs(target) ** 2).sum()
    best = np.unravel_index(explained.argmax(), explained.shape)
    return float(abs(of_object[best]) / (abs(of_object[best]) + abs(of_soil[best]))), float(np.sqrt(explained[best]))
