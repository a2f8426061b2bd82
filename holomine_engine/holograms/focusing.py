"""Focusing a hologram by its angular spectrum.

The radar records an echo from a distance r with the phase exp(-j K r). K is twice the wavenumber in the
ground, because the wave travels there and back.
"""

import math

import numpy as np

from .record import SPACING_M

LIGHT_M_PER_NS = 0.299792458
DEPTHS_M = np.linspace(0, 0.2, 41)
PADDING_M = 1.0
FADED = 5.0  # An evanescent wave that has decayed by exp(-FADED) is left out.


def wavenumber(frequency_ghz: float, permittivity: float) -> float:
    """K, in radians a metre."""
    return 4 * math.pi * frequency_ghz * math.sqrt(permittivity) / LIGHT_M_PER_NS


def without_background(field: np.ndarray) -> np.ndarray:
    """Less the signal that is the same everywhere: the antennas' coupling, and the echo of level ground."""
    return np.asarray(field - field.mean(axis=(-2, -1), keepdims=True))


def relative(field: np.ndarray) -> np.ndarray:
    """The echoes as a share of the direct signal, which frees them of the scan's overall gain and phase."""
    direct = np.exp(1j * np.angle(field.mean(axis=(-2, -1), keepdims=True))) * abs(field).mean((-2, -1), keepdims=True)
    return np.asarray(without_background(field) / direct, np.complex64)


def turned(phase: np.ndarray) -> np.ndarray:
    """exp(j phase) in single precision, ten times as fast as NumPy's complex exp."""
    phase = phase.astype(np.float32, copy=False)
    result = np.empty(phase.shape, np.complex64)
    result.real, result.imag = np.cos(phase), np.sin(phase)
    return result


def _waves(pixels: int, spacing_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The wavenumbers along one side of the padded scan, slowest first, and its Fourier matrix."""
    padded = pixels + round(PADDING_M / spacing_m)
    cycles = np.fft.fftfreq(padded)
    cycles = cycles[np.argsort(abs(cycles), kind="stable")]
    matrix = turned(-2 * np.pi * (np.outer(cycles, np.arange(pixels)) % 1)) / np.float32(math.sqrt(padded))
    return (2 * np.pi * abs(cycles) / spacing_m).astype(np.float32), matrix


def focus(field: np.ndarray, k: float, depths_m: np.ndarray = DEPTHS_M, spacing_m: float = SPACING_M) -> np.ndarray:
    """The complex slices at the depths, on a new axis before the rows. `field` may be a batch.

    Evanescent waves decay with depth, where reversing them would blow up the noise. So few waves reach most
    depths that Fourier matrices cut to those are several times as fast as FFTs of the padded scan.
    """
    (ky, down), (kx, across) = (_waves(side, spacing_m) for side in field.shape[-2:])
    spectrum = down @ field.astype(np.complex64) @ across.T
    kz_squared = np.float32(k**2) - ky[:, None] ** 2 - kx**2
    advance, decay = np.sqrt(np.maximum(kz_squared, 0)), -np.sqrt(np.maximum(-kz_squared, 0))
    up, back = down.conj().T, across.conj()
    slices = np.empty((*field.shape[:-2], len(depths_m), *field.shape[-2:]), np.complex64)
    for index, depth in enumerate(map(float, depths_m)):
        if not depth:
            slices[..., index, :, :] = field
            continue
        rows, columns = (int(np.searchsorted(side, math.hypot(k, FADED / depth))) for side in (ky, kx))
        transfer = turned(depth * advance[:rows, :columns]) * np.exp(depth * decay[:rows, :columns])
        slices[..., index, :, :] = up[:, :rows] @ (spectrum[..., :rows, :columns] * transfer) @ back[:columns]
    return slices


def depth_resolution_m(shape: tuple[int, ...], k: float, depth_m: float) -> float:
    """How far apart in depth two echoes under the middle of the scan must be to be told apart."""
    half_width = SPACING_M * math.sqrt(shape[0] * shape[1]) / 2
    return 2 * math.pi / (k * (1 - depth_m / math.hypot(depth_m, half_width)))
