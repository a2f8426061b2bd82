"""Seabeds in layers: swells, long and short ripples, grain, growth, scars, pebbles and rock."""

import cv2
import numpy as np

from ...detection.simulation import Rng, fractal, log_uniform, noise


def _patches(rng: Rng, shape: tuple[int, int], grain_px: float, cover: float) -> np.ndarray:
    """From 0 to 1. `cover` runs from about -2, for almost nowhere, to 2, for everywhere."""
    return np.asarray(
        (rng.uniform(1, 4) * (noise(rng, shape, grain_px) + 0.3 * noise(rng, shape, grain_px / 4) + cover)).clip(0, 1)
    )


def _ripples(rng: Rng, shape: tuple[int, int], wavelength_px: float) -> np.ndarray:
    angle = rng.uniform(0, np.pi)
    y, x = (np.arange(side, dtype=np.float32) * (2 * np.pi / wavelength_px) for side in shape)
    wander = rng.uniform(1, 4) * noise(rng, shape, 6 * wavelength_px) + rng.uniform(0.2, 1.3) * noise(
        rng, shape, 1.5 * wavelength_px
    )
    waves = np.sin(x * np.float32(np.cos(angle)) + y[:, None] * np.float32(np.sin(angle)) + wander)
    return np.asarray(waves * (1 + 0.3 * noise(rng, shape, 2 * wavelength_px)))


def _stones(rng: Rng, shape: tuple[int, int], size_px: float, where: np.ndarray, count: int) -> np.ndarray:
    """Heights of about 1, for stones strewn where `where` is high."""
    rows, columns = (rng.integers(side, size=count) for side in shape)
    seeds = np.zeros(shape, np.float32)
    seeds[rows, columns] = (rng.random(count) < where[rows, columns]) * rng.lognormal(-0.3, 0.45, count)
    sigma = max(0.5, size_px / 3.5)
    return np.asarray(cv2.GaussianBlur(seeds, (0, 0), sigma) * (2 * np.pi * sigma**2))


def _scars(rng: Rng, shape: tuple[int, int], width_px: float) -> np.ndarray:
    """Furrows with raised lips, as trawls and anchors leave."""
    lines = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 5)):
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, rng.uniform(0, 0.15), 40))
        path = np.cumsum(np.c_[np.cos(headings), np.sin(headings)], axis=0) * max(shape) / 25
        path += rng.random(2) * shape[::-1] - path[20]
        cv2.polylines(lines, [path.astype(np.int32)], False, rng.uniform(0.4, 1), max(1, round(width_px)))
    return np.asarray(cv2.GaussianBlur(lines, (0, 0), width_px) - cv2.GaussianBlur(lines, (0, 0), width_px / 2))


def _blobs(rng: Rng, shape: tuple[int, int], count: int, sizes_px: tuple[float, float]) -> np.ndarray:
    """Soft, ragged ellipses, from 0 to about 1."""
    blobs = np.zeros(shape, np.float32)
    for _ in range(count):
        radius = log_uniform(rng, *sizes_px) / 2
        axes = (round(radius), max(1, round(radius * rng.uniform(0.35, 1))))
        middle = (int(rng.integers(shape[1])), int(rng.integers(shape[0])))
        cv2.ellipse(blobs, middle, axes, rng.uniform(0, 180), 0, 360, rng.uniform(0.4, 1), -1)
    y, x = np.indices(shape, np.float32)
    ragged = cv2.remap(blobs, x + 1.5 * noise(rng, shape, 9), y + 1.5 * noise(rng, shape, 9), cv2.INTER_LINEAR)
    return cv2.GaussianBlur(ragged, (0, 0), rng.uniform(1, 3.5))


def marks(rng: Rng, shape: tuple[int, int], cell_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Hollows, scours and dark patches: what they add to the relief (metres), and their factor of backscatter.

    Each has a dark part, as an object has. But a hollow's lies on the sonar's side of its echo, and a patch has none.
    """
    relief = -rng.uniform(1, 6) * cell_m * _blobs(rng, shape, rng.poisson(6), (8, 45))
    if rng.random() < 0.25:
        relief += rng.uniform(1, 5) * cell_m * _scars(rng, shape, rng.uniform(2.5, 9))
    return relief, np.exp(-rng.uniform(0.7, 2.5) * _blobs(rng, shape, rng.poisson(2), (8, 60)))


def made_seabed(rng: Rng, shape: tuple[int, int], cell_m: float, rough: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Relief in metres and relative backscatter, on square cells. With less `rough`, more seabeds are plain."""
    metre = 1 / cell_m
    relief = log_uniform(rng, 0.005, 0.06) * fractal(rng, shape, rng.uniform(2, 6) * metre, rng.uniform(0.3, 0.5))
    relief += log_uniform(rng, 0.0005, 0.007) * noise(rng, shape, rng.uniform(1, 3.5))
    tone = rng.uniform(0.03, 0.4) * fractal(rng, shape, rng.uniform(1, 6) * metre, rng.uniform(0.5, 0.85))

    def somewhere(low: float, high: float) -> np.ndarray:
        return _patches(rng, shape, max(rng.uniform(2, 7) * metre, 40), rng.uniform(low, high))

    for chance, shortest, longest in ((0.25, 0.18, 0.5), (0.15, 0.5, 2)):
        wavelength = log_uniform(rng, shortest, longest) * max(1, cell_m / 0.08)
        if rng.random() < chance * rough:
            relief += (
                wavelength
                * log_uniform(rng, 0.008, 0.06)
                * _ripples(rng, shape, wavelength * metre)
                * somewhere(-0.3, 3)
            )
    if rng.random() < 0.3:  # Another sediment.
        tone += rng.normal(0, 0.7) * somewhere(-1.5, 0.5)
    if rng.random() < 0.25 * rough:  # Weed and mussel beds.
        growth = somewhere(-1.3, 1.5) * noise(rng, shape, rng.uniform(1.5, 5)).clip(0)
        relief += log_uniform(rng, 0.008, 0.06) * growth
        tone += rng.uniform(-0.2, 0.8) * growth
    if rng.random() < 0.15 * rough:
        relief += rng.uniform(0.03, 0.2) * _scars(rng, shape, max(1.5, rng.uniform(0.1, 0.4) * metre))
    if rng.random() < 0.3 * rough:
        dips, darkening = marks(rng, shape, cell_m)
        relief += dips
        tone += np.log(darkening)
    for chance, size_m, most in ((0.65, rng.uniform(0.05, 0.12), 0.01), (0.4, rng.uniform(0.12, 0.25), 0.002)):
        if rng.random() < chance * rough:
            count = round(relief.size * most * log_uniform(rng, 0.02, 1))
            stones = _stones(rng, shape, size_m * metre, somewhere(-0.8, 2) + 0.05, count)
            relief += size_m * rng.uniform(0.2, 0.6) * stones
            tone += rng.uniform(0, 1.3) * stones.clip(0, 1)
    if rng.random() < 0.17 * rough:  # Outcrops.
        scale = max(1, cell_m / 0.06)
        crags = fractal(rng, shape, rng.uniform(0.4, 1.5) * metre * scale, rng.uniform(0.45, 0.65))
        outcrop = (somewhere(-1.4, 0.2) * (crags + rng.uniform(0, 1.5)) - 0.2).clip(0)
        relief += rng.uniform(0.04, 0.2) * scale * outcrop
        tone += rng.uniform(0, 1) * (3 * outcrop).clip(0, 1)
    return relief - relief.mean(), np.exp(tone)


def relief_of(amplitude: np.ndarray, grazing: np.ndarray, pixel_m: float) -> np.ndarray:
    """The local relief that would shade a real picture so, with range to the right. `grazing` is in radians.

    By Lambert's law, amplitude is in proportion to the grazing angle plus the slope. Sediment changes it too,
    so only relief up to about a metre long is kept.
    """
    shading = cv2.GaussianBlur(amplitude, (0, 0), 1.5) / cv2.blur(amplitude, (41, 15)).clip(0.05)
    heights = np.cumsum((shading - 1).clip(-1, 2) * (np.tan(grazing.clip(0, 0.6)) * pixel_m), axis=1, dtype=np.float32)
    return np.asarray(heights - cv2.blur(heights, (31, 1)))
