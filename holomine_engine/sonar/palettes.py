"""Reading echo strength back out of a sonar picture that was saved in any palette."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy.spatial import KDTree

# In these, a lighter colour is not always a stronger echo.
RAINBOWS = (cv2.COLORMAP_JET, cv2.COLORMAP_TURBO, cv2.COLORMAP_RAINBOW, cv2.COLORMAP_HSV)
SAMPLE_PX = 256
PALE = 150  # Of 255. Seabed is seldom lighter, unless the picture is a negative.
WATER_CONTRAST = 0.6  # The water column is at most this bright, as a share of the seabed.


@dataclass(frozen=True)
class Palette:
    """How a picture's colours stand for echo strength."""

    rainbow: int | None = None
    inverted: bool = False  # Shadows are light, as on paper records.
    black: float = 0.0  # The lightness that stands for no echo.
    doubtful: bool = False  # It is pale, as both negatives and pictures in decibels are, and nothing says which.

    @property
    def other_shadows(self) -> str | None:
        """What the shadows are if this palette is the wrong way round. None if it cannot be."""
        if not self.doubtful:
            return None
        return "dark" if self.inverted else "light"

    def strength(self, picture: np.ndarray) -> np.ndarray:
        """An RGB picture as echo strength, from 0 to 255."""
        if self.rainbow is None:
            light = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        else:
            light = _nearest(self.rainbow)[0][tuple(np.moveaxis(picture >> 3, -1, 0))]
        values = light.astype(np.float32)
        return np.asarray(np.maximum((255 - values if self.inverted else values) - self.black, 0))


@cache
def _nearest(rainbow: int) -> tuple[np.ndarray, np.ndarray]:
    """For every colour of 5 bits a channel, the nearest step of the palette and how far off it is."""
    steps = cv2.applyColorMap(np.arange(256, dtype=np.uint8), rainbow).reshape(256, 3)[:, ::-1]
    distance, step = KDTree(steps).query(np.moveaxis(np.indices((32, 32, 32)), 0, -1) * 8 + 4)
    return step.astype(np.uint8), distance


def _rainbow(colours: np.ndarray) -> int | None:
    """The rainbow that explains the colours better than their lightness does."""
    shade = cv2.cvtColor(colours[None], cv2.COLOR_RGB2GRAY)[0] // 4
    usual = np.stack([np.bincount(shade, channel) for channel in colours.T], 1) / np.bincount(shade).clip(1)[:, None]
    misfit: dict[int | None, float] = {None: np.linalg.norm(colours - usual[shade], axis=1).mean()}
    if np.ptp(colours, axis=1).mean() > 120:
        # Where few colours are used, lightness explains them too. So a rainbow that fits closely wins outright.
        misfit |= {name: _nearest(name)[1][tuple(colours.T >> 3)].mean() - 14 for name in RAINBOWS}
    return min(misfit, key=lambda name: misfit[name])


def water_column(strength: np.ndarray) -> float | None:
    """Half the width in pixels of the dark band down the middle of a whole swath. None if there is no such band."""
    rows = strength[:: max(1, len(strength) // SAMPLE_PX)]
    lit = rows[rows.mean(axis=1) >= 0.5 * rows.mean()]
    half = strength.shape[1] // 2
    if half < 32:
        return None
    profile = np.median(lit, axis=0)
    # The brighter of the two sides at each range: the band must be dark on both.
    outward = np.maximum(profile[:half][::-1], profile[-half:])
    # Many sonars draw their own pulse as a bright line, which marks a swath whose water column is hard to see.
    pulse = float(half // 50) if outward[0] > 3 * outward[half // 25] + 30 else None
    dark = outward < WATER_CONTRAST * np.quantile(outward, 0.6)
    first = int(np.argmax(dark))
    if not dark.any() or first > 0.1 * half:
        return pulse
    # A thin line in the water, such as the surface's echo, does not end the band.
    run = max(2, half // 50)
    seabed = np.convolve(~dark[first:], np.ones(run), "valid") == run
    edge = first + int(np.argmax(seabed))
    return float(edge) if seabed.any() and edge - first >= max(2, 0.015 * half) else pulse


def palette_of(picture: np.ndarray, shadows: str = "auto", valid: np.ndarray | None = None) -> Palette:
    """`shadows` is dark, light or auto. `valid` marks the pixels that hold data."""
    pixels = picture.reshape(-1, 3) if valid is None else picture[valid]
    colours = np.ascontiguousarray(pixels[:: 1 + len(pixels) // SAMPLE_PX**2])
    rainbow = _rainbow(colours)
    light = Palette(rainbow).strength(colours[None])[0]
    inverted = shadows == "light"
    doubtful = False
    if shadows == "auto":
        whole = Palette(rainbow).strength(picture[:: 1 + len(picture) // SAMPLE_PX])
        if valid is not None or not water_column(whole):
            # Seabed lies much nearer to no echo than to the strongest.
            low, middle, high = np.quantile(light, (0.002, 0.5, 0.998))
            light_water = bool(valid is None and middle > 100 and water_column(whole.max() - whole))
            doubtful = bool(middle > PALE) and not light_water
            inverted = light_water or bool(doubtful and middle - low > 1.8 * (high - middle))
    black = np.quantile(255 - light if inverted else light, 0.001)
    return Palette(rainbow, inverted, float(min(black, 50)), doubtful)
