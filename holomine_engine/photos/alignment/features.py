"""Spots of ground that can be recognised in another photo, whichever way it is turned.

They are blobs at four sizes, each described by the waves of brightness on five rings round it. Photos of one flight
differ little in scale and slant, so this matches them as well as SIFT does, in a fraction of its time.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ...files.images import rescale

FEATURE_WIDTH_PX = 640
BLOBS = {1.1: 640, 1.55: 320, 2.2: 160, 3.1: 80}  # Each size, as a blur in pixels, and how many of that size are kept.
RING_RADII = np.array([1.6, 3.2, 4.8, 6.6, 8.5])  # In sizes.
RING_POINTS = 24
WAVE_WEIGHTS = np.array([0.5, 0.6, 1, 1.1, 1.1, 1, 0.8])  # From a ring's mean to six waves round it.
DESCRIPTOR_LENGTH = len(RING_RADII) * (2 * len(WAVE_WEIGHTS) - 1)
MIN_DETAIL = 1.0  # Grey levels. A blob in a plainer part of the picture is noise.


@dataclass(frozen=True)
class Features:
    """One photo's features."""

    pixels: np.ndarray  # (n, 2), in the full-size photo.
    descriptors: np.ndarray  # (n, DESCRIPTOR_LENGTH) signed bytes. Only their direction counts.


NO_FEATURES = Features(np.empty((0, 2)), np.empty((0, DESCRIPTOR_LENGTH), np.int8))


def find_features(picture: np.ndarray, size: tuple[int, int]) -> Features:
    """The features of an RGB picture, which may be a smaller copy of a photo of this `size`."""
    small = rescale(picture, min(1.0, FEATURE_WIDTH_PX / max(picture.shape)))
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # Even out the contrast, or trees would take every feature from the plain ground that matters.
    detail = grey - cv2.blur(grey, (25, 25))
    contrast = np.sqrt(cv2.blur(detail * detail, (41, 41)).clip(0))
    even = detail / (contrast + 2)
    places = []
    descriptors = []
    for blur_px, count in BLOBS.items():
        smooth = cv2.GaussianBlur(even, (0, 0), blur_px)
        if len(blobs := _blobs(smooth, contrast > MIN_DETAIL, int(3 * blur_px) + 1, count)):
            places.append(blobs)
            descriptors.append(_describe(smooth, blobs, blur_px))
    if not places:
        return NO_FEATURES
    blobs = np.concatenate(places)
    pixels = (np.column_stack([blobs.real, blobs.imag]) + 0.5) * np.divide(size, grey.shape[::-1])
    return Features(pixels.astype(np.float32), np.vstack(descriptors))


def _blobs(smooth: np.ndarray, allowed: np.ndarray, border: int, count: int) -> np.ndarray:
    """The strongest peaks of the Hessian's determinant, as x + iy, to a fraction of a pixel."""
    across, down, both = (cv2.Sobel(smooth, -1, *orders) for orders in ((2, 0), (0, 2), (1, 1)))
    strength = across * down - both * both
    peaks = (strength >= cv2.dilate(strength, np.ones((3, 3)))) & (strength > 0) & allowed
    y, x = np.add(np.nonzero(peaks[border:-border, border:-border]), border)
    strongest = np.argsort(-strength[y, x])[:count]
    y = y[strongest]
    x = x[strongest]

    def vertex(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return np.asarray(0.5 * (before - after) / np.minimum(before + after - 2 * strength[y, x], -1e-12))

    right = vertex(strength[y, x - 1], strength[y, x + 1])
    lower = vertex(strength[y - 1, x], strength[y + 1, x])
    return np.asarray(x + right + 1j * (y + lower))


def _describe(smooth: np.ndarray, blobs: np.ndarray, blur_px: float) -> np.ndarray:
    circle = np.exp(2j * np.pi * np.arange(RING_POINTS) / RING_POINTS)
    points = (blobs[:, None] + blur_px * np.outer(RING_RADII, circle).ravel()).astype(np.complex64)
    rings = cv2.remap(smooth, points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR)
    waves = np.fft.rfft(rings.reshape(len(blobs), -1, RING_POINTS))[..., : len(WAVE_WEIGHTS)]
    # Turning the photo only shifts each wave's phase. So they are all turned to face the blob's bright side.
    facing = np.angle(waves[:, :-1, 1].sum(axis=1))
    waves = waves * (WAVE_WEIGHTS * np.exp(-1j * np.outer(facing, np.arange(len(WAVE_WEIGHTS)))))[:, None]
    values = np.dstack([waves.real, waves.imag[..., 1:]]).reshape(len(blobs), -1)
    return np.asarray(np.round(127 * values / (abs(values).max(axis=1, keepdims=True) + 1e-9)), np.int8)
