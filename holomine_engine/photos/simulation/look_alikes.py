"""The shapes of things that are mistaken for ordnance."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng, noise
from .solids import FITTING, GRID, Solid, X, Y, assemble, drum, fill, lathe, lying, pillow, relief
from .texture import DEAD_LEAF, FOLIAGE, RUST, STONE, STRAW, Palette

_LITTER: Palette = [(235, 235, 235), (40, 40, 42), (190, 50, 45), (50, 90, 180), (225, 195, 60), (60, 140, 80)]
_RUBBER: Palette = [(38, 38, 40), (58, 58, 58), (80, 78, 74)]
_WOOD: Palette = [*DEAD_LEAF, *STONE, *STRAW]


def leaf(rng: Rng) -> Solid:
    """An oval, lobed, toothed or curled leaf, with veins and a stalk."""
    along = np.linspace(0, 1, 48)
    profile = np.sin(np.pi * along ** rng.uniform(0.6, 1.3)).clip(0) ** rng.uniform(0.5, 1.2) * rng.uniform(11, 38)
    waves = 2 * np.pi * rng.uniform(1.5, 6) * along
    depth = rng.choice([0, 0, 0.08, 0.25, 0.45])
    bend = rng.normal(0, 9)
    spine = bend * ((2 * along - 1) ** 2 - 0.5)
    sides = [profile * rng.uniform(0.6, 1.1) * (1 + depth * np.sin(waves + rng.uniform(0, 2))) for _ in range(2)]
    x = along * 96 - 46
    outline = np.vstack([np.c_[x, spine + sides[0]], np.c_[x, spine - sides[1]][::-1]])
    mask = fill(outline + rng.normal(0, rng.uniform(0, 1.2), outline.shape), 0)
    across = Y - bend * ((X / 48) ** 2 - 0.5)
    if rng.random() < 0.5:
        mask |= (abs(across) < 1.2) & (X < -40) & (X > -58)
    veins = np.exp(-((across / 1.5) ** 2)) + 0.5 * (np.sin((X - abs(across)) * rng.uniform(0.3, 0.7)) > 0.9)
    curl = 8 + rng.uniform(-0.2, 0.5) * abs(across) + rng.uniform(0.5, 4) * noise(rng, X.shape, rng.uniform(12, 40))
    tint = 1 + rng.normal(0, 0.14) * veins + rng.uniform(0, 0.1) * noise(rng, X.shape, 9)
    return assemble([relief(mask, curl.clip(1), rng, tint, noise(rng, X.shape, 30) > rng.uniform(0.8, 3))], rng)


def seedling(rng: Rng) -> Solid:
    """Two to six leaves round one stem."""
    count = int(rng.choice([2, 2, 3, 4, 6]))
    blade = leaf(rng)
    few = len(blade.points) // 3
    blade = Solid(blade.points[:few], blade.normals[:few], blade.parts[:few], blade.tints[:few])
    leaves = []
    for index in range(count):
        size = rng.uniform(0.35, 0.55)
        angle = 2 * np.pi * index / count + rng.normal(0, 0.3)
        leaves.append(
            blade.stretched(size, size, size).moved(50 * size).turned(1, -0.4 * rng.random()).turned(2, angle)
        )
    return assemble(leaves, rng)


def stone(rng: Rng) -> Solid:
    """A pebble, a broken stone or a clod."""
    corners = rng.integers(5, 13)
    angles = (np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    outline = np.c_[np.cos(angles), np.sin(angles) * rng.uniform(0.3, 1)] * rng.uniform(38, 56, (corners, 1))
    mask = fill(outline, int(rng.integers(0, 3)))
    height = rng.uniform(8, 36) * pillow(mask, rng.uniform(6, 30)) + rng.uniform(0, 2) * noise(rng, X.shape, 10)
    for _ in range(rng.integers(0, 4)):
        height = np.minimum(height, rng.uniform(14, 32) + rng.normal(0, 0.25) * X + rng.normal(0, 0.3) * Y)
    tint = 1 + rng.uniform(0, 0.1) * noise(rng, X.shape, rng.uniform(2, 14))
    return assemble([relief(mask, height.clip(1), rng, tint, noise(rng, X.shape, 25) > rng.uniform(1, 4))], rng)


def lump(rng: Rng) -> Solid:
    """Two or three smooth lobes joined together: as near to a PFM-1 as a thing can be without being one."""
    height = np.zeros(X.shape, np.float32)
    for centre in np.linspace(-24, 24, rng.integers(2, 4)):
        x = X - centre - rng.normal(0, 4)
        y = Y - rng.normal(0, 11)
        lobe = ((x + y * rng.normal(0, 0.4)) / rng.uniform(15, 30)) ** 2 + (y / rng.uniform(9, 30)) ** 2 < 1
        height = np.maximum(height, rng.uniform(3, 18) * pillow(lobe, rng.uniform(4, 16)))
    return assemble([relief(height > 0, height, rng, 1 + 0.08 * noise(rng, X.shape, 8))], rng)


def wrapper(rng: Rng) -> Solid:
    """A crumpled wrapper, a bag or a piece of board."""
    half = rng.uniform(9, 40)
    mask = fill(np.array([(-45, -half), (45, -half), (45, half), (-45, half)]) + rng.normal(0, 5, (4, 2)), 0)
    height = 4 + rng.uniform(0, 6) * abs(noise(rng, X.shape, 16))
    return assemble([relief(mask, height, rng, parts=noise(rng, X.shape, 20) > rng.uniform(0, 2))], rng)


def log(rng: Rng) -> Solid:
    """A twig, a branch or a log."""
    across = Y - rng.normal(0, 6) * (X / 50) ** 2 + rng.uniform(0, 1.5) * noise(rng, X.shape, 12)
    radius = rng.choice([2, 3, 5, 8, 11, 15]) * (1 + rng.normal(0, 0.15) * X / 50)
    height = np.sqrt(np.maximum(radius**2 - across**2, 0)) * (abs(X) < 50)
    grain = cv2.resize(noise(rng, (GRID, int(rng.integers(10, GRID))), 3), (GRID, GRID))
    return assemble([relief(height > 0, height + radius / 2 + grain.clip(0), rng, 1 + 0.16 * grain)], rng)


def bottle(rng: Rng) -> Solid:
    """A bottle or a can on its side, with its label."""
    if rng.random() < 0.5:
        radius = rng.uniform(22, 30)
        pieces = [drum(radius, -46, 46, rng)]
    else:
        radius = rng.uniform(12, 17)
        shoulder = rng.uniform(8, 26)
        neck = [(0.0, 50.0), (5, 50), (5, shoulder + 15), (radius * 0.8, shoulder + 6), (radius, shoulder)]
        pieces = [lathe([*neck, (radius, -48), (0, -50)], rng)]
    pieces.append(lathe([(radius + 0.5, rng.uniform(-5, 8)), (radius + 0.5, rng.uniform(-40, -18))], rng, FITTING))
    return assemble([lying(piece) for piece in pieces], rng, rolls=True)


def pipe(rng: Rng) -> Solid:
    """A length of open pipe."""
    radius = rng.uniform(2.5, 8)
    wall = [(radius - 1, -50), (radius - 1, 50), (radius, 50), (radius, -50), (radius - 1, -50)]
    return assemble([lying(lathe(wall, rng))], rng, rolls=True)


def tyre(rng: Rng) -> Solid:
    """A tyre on its side, or an open bucket or tin."""
    profile: list[tuple[float, float]]
    if rng.random() < 0.6:
        hole = rng.uniform(24, 33)
        profile = [(hole, 5), (hole, 20), (hole + 7, 26), (45, 26), (50, 20), (50, 4), (45, 0)]
    else:
        depth = rng.uniform(25, 70)
        profile = [(0, 2), (37, 2), (46, depth), (49, depth), (39, 0)]
    return assemble([lathe(profile, rng)], rng)


def lid(rng: Rng) -> Solid:
    """A thin lid, a chequered manhole cover, or a tree stump."""
    from_centre = np.hypot(X, Y)
    kind = rng.integers(3)
    if kind == 0:
        return assemble([relief(from_centre < 48, 4 + 3.0 * (from_centre > 43), rng)], rng)
    if kind == 1:
        pitch = rng.uniform(0.5, 1.1)
        return assemble([relief(from_centre < 49, 2 + 1.5 * (np.sin(pitch * X) * np.sin(pitch * Y) > 0), rng)], rng)
    from_centre += 3.5 * noise(rng, X.shape, 16)
    tint = (1 + 0.08 * np.sin(from_centre) + 0.1 * noise(rng, X.shape, 5)) * np.where(from_centre > 40, 0.55, 1)
    return assemble([relief(from_centre < 45, rng.uniform(10, 35) + noise(rng, X.shape, 8), rng, tint)], rng)


@dataclass(frozen=True)
class LookAlike:
    """One kind of harmless thing."""

    shape: Callable[[Rng], Solid]
    palette: Palette
    share_if_small: float  # Of the look-alikes among hand-sized ordnance.
    share_if_large: float
    gloss: float = 0.15


LOOK_ALIKES = {
    "leaf": LookAlike(leaf, [*DEAD_LEAF, *DEAD_LEAF, *FOLIAGE], 0.27, 0.05, 0.4),
    "seedling": LookAlike(seedling, FOLIAGE, 0.12, 0.08, 0.4),
    "stone": LookAlike(stone, STONE, 0.26, 0.30),
    "lump": LookAlike(lump, [*DEAD_LEAF, *STONE, *FOLIAGE], 0.10, 0.05),
    "wrapper": LookAlike(wrapper, _LITTER, 0.06, 0.07, 0.8),
    "log": LookAlike(log, _WOOD, 0.09, 0.22),
    "bottle": LookAlike(bottle, _LITTER, 0.04, 0.07, 1.0),
    "pipe": LookAlike(pipe, [*_LITTER, *STONE, *RUST], 0.01, 0.04, 0.5),
    "tyre": LookAlike(tyre, [*_RUBBER, *_RUBBER, *_LITTER], 0.02, 0.06, 0.3),
    "lid": LookAlike(lid, [*_LITTER, *_WOOD, *RUST], 0.03, 0.06, 0.3),
}
