"""What a sonar makes of the echoes: its beam, speckle, noise, and the sounds that are not from the seabed."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng, log_uniform, noise

FREQUENCY_KHZ = 600
SOUND_M_S = 1480.0
ABSORPTION_DB_M = 0.15  # Of sea water at that frequency.


def transmission_loss_db(range_m: np.ndarray) -> np.ndarray:
    """There and back. Spreading is 40 log r, less the 10 log r by which the patch of seabed grows."""
    return np.asarray(30 * np.log10(np.maximum(range_m, 1)) + 2 * ABSORPTION_DB_M * range_m)


@dataclass(frozen=True)
class Receiver:
    """How one sonar blurs and samples the echoes."""

    blur_px: tuple[float, float]  # Across and along the track.
    grain_px: tuple[float, float]  # The size of one sample and of one ping.
    looks: float  # Independent echoes averaged in a sample. With one, amplitude has Rayleigh's distribution.
    floor: float  # What noise and stray paths leave in a shadow, as a share of the seabed's intensity.

    def blurred(self, intensity: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(intensity, (0, 0), sigmaX=self.blur_px[0], sigmaY=self.blur_px[1])

    def speckled(self, intensity: np.ndarray, rng: Rng) -> np.ndarray:
        """Amplitude."""
        size = intensity.shape[::-1]
        samples = cv2.resize(intensity, (np.array(size) / self.grain_px).astype(int).tolist())
        samples = samples * (rng.standard_gamma(self.looks, samples.shape, np.float32) / self.looks)
        return cv2.resize(np.sqrt(samples.clip(0)), size)


def random_receiver(rng: Rng) -> Receiver:
    """One from the range that real sonars span."""
    across = log_uniform(rng, 1, 1.7)
    along = log_uniform(rng, 1, 2.4)
    blur = (across * rng.uniform(0.3, 0.6), along * rng.uniform(0.3, 0.65))
    return Receiver(blur, (across, along), log_uniform(rng, 1.0, 18), rng.uniform(0.1, 0.8) ** 2)


def stray_echoes(shape: tuple[int, int], rng: Rng) -> np.ndarray:
    """Intensity from the sea's surface, other sonars, wakes and bubbles."""
    stray = np.zeros(shape, np.float32)
    height, width = shape
    if rng.random() < 0.2:  # The surface: a wavering line at the range of the sonar's depth.
        y = np.arange(height)
        x = (
            rng.uniform(0, width)
            + rng.normal(0, 0.1) * y
            + rng.uniform(0, 8) * noise(rng, (height, 1), rng.uniform(8, 90))[:, 0]
        )
        cv2.polylines(stray, [np.c_[x, y].astype(np.int32)], False, log_uniform(rng, 0.5, 8), int(rng.integers(1, 4)))
        stray *= np.exp(rng.uniform(0, 1) * noise(rng, shape, 6))
    if rng.random() < 0.15:  # Another sonar or a modem: dashes within single pings, at a steady beat.
        length = log_uniform(rng, 3, 120)
        drift = rng.normal(0, 40)
        beat = rng.integers(6, 90)
        start = rng.uniform(0, width)
        strength = log_uniform(rng, 2, 20)
        for count, row in enumerate(range(rng.integers(beat), height, beat)):
            left = int((start + count * drift) % width)
            stray[row : row + rng.integers(1, 3), left : left + round(length)] += strength
    if rng.random() < 0.12:  # Clouds that echo and cast no shadow.
        cloud = noise(rng, shape, rng.uniform(15, 60)) + 0.4 * noise(rng, shape, 6) - rng.uniform(1.3, 2.2)
        stray += log_uniform(rng, 1, 8) * cloud.clip(0)
    return stray


def unsteady(amplitude: np.ndarray, rng: Rng) -> np.ndarray:
    """Bands from the vehicle's roll, lost pings, and the shudder of its yaw."""
    height = len(amplitude)
    gain = np.exp(rng.uniform(0, 0.4) ** 2 * 1.5 * noise(rng, (height, 1), log_uniform(rng, 2, 30)))
    if rng.random() < 0.1:
        top = rng.integers(height)
        gain[top : top + round(log_uniform(rng, 1, 25))] = rng.uniform(0, 0.3)
    y, x = np.indices(amplitude.shape, np.float32)
    shudder = [rng.uniform(0, 1) ** 2 * most * noise(rng, (height, 1), rng.uniform(5, 20)) for most in (1.0, 1.8)]
    return cv2.remap(amplitude * gain, x + shudder[0], y + shudder[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
