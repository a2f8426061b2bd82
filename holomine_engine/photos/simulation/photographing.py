"""What a season, the weather and a camera do to a scene. Canvases are RGB in 0..1."""

import cv2
import numpy as np

from ...detection.simulation import Rng, fractal, log_uniform, noise
from .texture import blend

BRIGHTEST_MEAN = 0.72  # A camera shortens its exposure for a brighter scene.


def recolour(canvas: np.ndarray, rng: Rng) -> np.ndarray:
    """The same ground in another soil or season."""
    hsv = cv2.cvtColor(canvas, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.normal(0, 14)) % 360
    hsv[..., 1] = np.minimum(hsv[..., 1] * log_uniform(rng, 0.4, 1.6), 1)
    hsv[..., 2] *= (rng.uniform(0.3, 0.7) / max(float(hsv[..., 2].mean()), 0.05)) ** 0.7
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


def photograph(canvas: np.ndarray, length_px: float, rng: Rng) -> np.ndarray:
    """Add tree shadows, then a camera's exposure, blur, noise and sharpening. Returns 8-bit RGB."""
    if rng.random() < 0.18:
        field = fractal(rng, canvas.shape, length_px * log_uniform(rng, 0.8, 8), 0.45)
        shade = np.array([0.9, 1, 1.15], np.float32) * rng.uniform(0.3, 0.7)
        canvas = blend(canvas, canvas * shade, (field - rng.uniform(-0.3, 1)) * log_uniform(rng, 1.5, 8))
    exposure = np.exp(rng.normal(0.03, 0.2) + rng.normal(0, 0.04, 3)).astype(np.float32)
    haze = 0.25 * rng.random() ** 4
    exposure /= max(1, float((canvas[::4, ::4] * exposure).mean()) / BRIGHTEST_MEAN)
    canvas = canvas * (exposure * (1 - haze)) + haze * 0.8
    canvas = cv2.GaussianBlur(canvas, (0, 0), max(0.3, length_px * log_uniform(rng, 0.004, 0.03)))
    if rng.random() < 0.15:
        streak = np.zeros((15, 15), np.float32)
        x, y = np.clip(rng.normal(0, 0.035 * length_px, 2), -7, 7).round().astype(int).tolist()
        cv2.line(streak, (7 - x, 7 - y), (7 + x, 7 + y), (1,))
        canvas = cv2.filter2D(canvas, -1, streak / streak.sum())
    canvas += (log_uniform(rng, 0.002, 0.03) * noise(rng, canvas.shape, rng.uniform(1, 1.8)))[..., None]
    if rng.random() < 0.4:
        canvas += rng.uniform(0.3, 1.5) * (canvas - cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.8, 1.8)))
    return to_bytes(canvas)


def to_bytes(canvas: np.ndarray) -> np.ndarray:
    """The canvas as 8-bit RGB."""
    return (canvas.clip(0, 1) * 255 + 0.5).astype(np.uint8)
