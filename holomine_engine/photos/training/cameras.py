"""Crops as other cameras, in other light, would show them. So shape is learnt, and not one site's colours."""

import cv2
import numpy as np

from ..simulation.photographing import BRIGHTEST_MEAN, to_bytes

RENDER_STRENGTH = 0.7  # Renders vary already, so they are changed less than real photos.
_GREY = np.full((3, 3), 1 / 3)


def photographed_again(
    crop: np.ndarray, simulated: bool, widest_blur_px: float, rng: np.random.Generator
) -> np.ndarray:
    """An RGB crop, (rows, columns, 3) in 8 bits, with other colours, exposure, sharpness and noise."""
    strength = RENDER_STRENGTH if simulated else 1.0
    picture: np.ndarray = cv2.transform(crop.astype(np.float32), _colour_mix(strength, rng) / 255)
    if rng.random() < 0.4:
        shading = np.exp(rng.normal(0, rng.uniform(0, 0.3), (3, 3))).astype(np.float32)
        picture *= cv2.resize(shading, crop.shape[1::-1])[..., None]
    picture /= max(1, picture.mean() / BRIGHTEST_MEAN)
    gamma, contrast = np.exp(rng.normal(0, 0.25 * strength, 2)).tolist()
    picture = picture.clip(1e-3, 1) ** gamma
    picture += (contrast - 1) * (picture - picture.mean())
    picture = _refocused(picture, rng.uniform(0.4, 1) * widest_blur_px, rng)
    if rng.random() < 0.5:
        picture += 0.03 * rng.random() ** 2 * rng.standard_normal(crop.shape[:2], np.float32)[..., None]
    return to_bytes(picture)


def _colour_mix(strength: float, rng: np.random.Generator) -> np.ndarray:
    """A matrix (3, 3) that changes hue, saturation, white balance and exposure."""
    hue = rng.uniform(-np.pi, np.pi) if rng.random() < 0.25 * strength else rng.normal(0, 0.25 * strength)
    turn = cv2.Rodrigues(np.full(3, hue / 3**0.5))[0]
    saturation = np.exp(rng.normal(-0.05, 0.4 * strength))
    gains = np.exp(strength * (rng.normal(0, 0.05, 3) + rng.normal(0, 0.25)))
    return np.asarray(gains[:, None] * (_GREY + saturation * (turn - _GREY)))


def _refocused(picture: np.ndarray, blur_px: float, rng: np.random.Generator) -> np.ndarray:
    """Sometimes blurred, and sometimes sharpened. Colour is often softer than brightness, as in a JPEG file."""
    softening = rng.choice([0, 1, -rng.uniform(0.3, 1.2)], p=[0.5, 0.3, 0.2])
    bleeding = 1 if rng.random() < 0.5 else max(softening, 0)
    change = cv2.GaussianBlur(picture, (0, 0), blur_px) - picture
    return picture + cv2.transform(change, softening * _GREY + bleeding * (np.eye(3) - _GREY))
