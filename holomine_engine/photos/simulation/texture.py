"""The colours that the renderer builds everything from."""

from collections.abc import Sequence

import numpy as np

from ...detection.simulation import Rng

Palette = Sequence[tuple[int, int, int]]

FOLIAGE: Palette = [(70, 110, 45), (105, 140, 60), (50, 80, 40), (135, 160, 80), (90, 120, 85), (150, 175, 110)]
DEAD_LEAF: Palette = [(150, 105, 60), (190, 150, 100), (110, 75, 50), (205, 170, 70), (175, 90, 50), (215, 185, 160)]
STRAW: Palette = [(195, 175, 125), (170, 150, 110), (215, 205, 170), (140, 120, 85)]
STONE: Palette = [(150, 148, 142), (105, 103, 100), (200, 196, 188), (165, 145, 120), (70, 70, 72), (150, 115, 95)]
RUST: Palette = [(125, 72, 42), (95, 60, 42), (155, 95, 52), (78, 58, 48)]
SOIL: Palette = [(125, 100, 75), (70, 58, 48), (175, 150, 115), (160, 100, 65), (205, 190, 160), (120, 118, 112)]


def pick_colour(rng: Rng, palette: Palette, spread: float = 0.07) -> np.ndarray:
    """A blend of two of the palette's colours, with its own tint and brightness. RGB in 0..1."""
    first, second = (np.array(palette[index], np.float32) for index in rng.integers(len(palette), size=2))
    colour = first + (second - first) * rng.random() ** 2 / 2
    return (colour / 255 * np.exp(rng.normal(0, spread, 3) + rng.normal(0, 2 * spread))).astype(np.float32)


def blend(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Colours `over` laid on colours `under`. `share` has their shape, less the last axis."""
    return under + (over - under) * np.clip(share, 0, 1)[..., None]
