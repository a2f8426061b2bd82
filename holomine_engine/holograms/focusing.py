"""Focusing a hologram by its angular spectrum.

The radar records an echo from a distance r with the phase exp(-j K r). K is twice the wavenumber in the
ground, because the wave travels there and back.
"""

import math
from functools import lru_cache

import numpy as np

from .record import SPACING_M

LIGHT_M_PER_NS = 0.299792458
DEPTHS_M = np.linspace(0, 0.2, 41)
PADDING_M = 1.0
FADED = 5.0  # An evanescent wave that has decayed by exp(-FADED) is left out.
_PLANE = (-2, -1)


def wavenumber(frequency_ghz: float, permittivity: float) -> float:
    """K, in radians a metre."""
    return 4 * math.pi * frequency_ghz * math.sqrt(permittivity) / LIGHT_M_PER_NS


def without_background(field: np.ndarray) -> np.ndarray:
    """Less the signal that is the same everywhere: the antennas' coupling, and the echo of level ground."""
    return np.asarray(field - field.mean(axis=_PLANE, keepdims=True))


def direct_signal(field: np.ndarray) -> np.ndarray:
    """The overall gain and phase of a field (..., rows, columns), as a complex array (..., 1, 1)."""
    phase = np.angle(field.mean(axis=_PLANE, keepdims=True))
    return np.asarray(np.exp(1j * phase) * abs(field).mean(axis=_PLANE, keepdims=True))


def relative(field: np.ndarray) -> np.ndarray:
    """The echoes as a share of the direct signal, which frees them of the scan's overall gain and phase."""
    return np.asarray(without_background(field) / direct_signal(field), np.complex64)


def phasor(phase: np.ndarray) -> np.ndarray:
    """exp(j phase) in single precision, ten times as fast as NumPy's complex exp."""
    phase = phase.astype(np.float32, copy=False)
    result = np.empty(phase.shape, np.complex64)
    result.real = np.cos(phase)
    result.imag = np.sin(phase)
    return result


@lru_cache(8)
def _waves(pixels: int, spacing_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The wavenumbers along one side of the padded scan, slowest first, and its Fourier matrix."""
    padded = pixels + round(PADDING_M / spacing_m)
    cycles = np.fft.fftfreq(padded)
    cycles = cycles[np.argsort(abs(cycles), kind="stable")]
    matrix = phasor(-2 * np.pi * (np.outer(cycles, np.arange(pixels)) % 1)) / np.float32(math.sqrt(padded))
    return (2 * np.pi * abs(cycles) / spacing_m).astype(np.float32), matrix


@lru_cache(128)  # The scans of a folder have one size, and are focused at the same depths.
def _transfer(shape: tuple[int, ...], k: float, depth_m: float, spacing_m: float) -> np.ndarray:
    """What the way down to this depth does to each wave that reaches it: complex (slow rows, slow columns)."""
    fastest = math.hypot(k, FADED / depth_m)
    every = (_waves(pixels, spacing_m)[0] for pixels in shape)
    ky, kx = (waves[: np.searchsorted(waves, fastest)] for waves in every)
    kz_squared = np.float32(k**2) - ky[:, None] ** 2 - kx**2
    advance = np.sqrt(np.maximum(kz_squared, 0))
    decay = np.sqrt(np.maximum(-kz_squared, 0))
    return np.asarray(phasor(depth_m * advance) * np.exp(-depth_m * decay))


def focus(field: np.ndarray, k: float, depths_m: np.ndarray = DEPTHS_M, spacing_m: float = SPACING_M) -> np.ndarray:
    """The complex slices (..., depths, rows, columns) of a field (..., rows, columns).

    Evanescent waves decay with depth, where reversing them would blow up the noise. So few waves reach most
    depths that Fourier matrices cut to those are several times as fast as FFTs of the padded scan.
    """
    _, forward_y = _waves(field.shape[-2], spacing_m)
    _, forward_x = _waves(field.shape[-1], spacing_m)
    inverse_y = forward_y.conj().T
    inverse_x = forward_x.conj()
    spectrum = forward_y @ field.astype(np.complex64) @ forward_x.T

    slices = np.empty((*field.shape[:-2], len(depths_m), *field.shape[-2:]), np.complex64)
    for index, depth_m in enumerate(map(float, depths_m)):
        if not depth_m:
            slices[..., index, :, :] = field
            continue
        transfer = _transfer(field.shape[-2:], float(k), depth_m, spacing_m)
        rows, columns = transfer.shape
        focused = spectrum[..., :rows, :columns] * transfer
        slices[..., index, :, :] = inverse_y[:, :rows] @ focused @ inverse_x[:columns]
    return slices


def depth_resolution_m(shape: tuple[int, ...], k: float, depth_m: float) -> float:
    """How far apart in depth two echoes under the middle of the scan must be to be told apart."""
    half_width = SPACING_M * math.sqrt(shape[0] * shape[1]) / 2
    return 2 * math.pi / (k * (1 - depth_m / math.hypot(depth_m, half_width)))
