"""Objects as reliefs seen from above: the PFM-1, and the things that are mistaken for it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng, noise

GRID_PX = 112
LENGTH_PX = 92  # An object's length on the grid. Heights are in the same pixels.
PFM1_LENGTH_M = 0.12

# Grid coordinates in hundredths of the object's length, from its centre.
Y, X = (np.mgrid[:GRID_PX, :GRID_PX].astype(np.float32) - (GRID_PX - 1) / 2) * (100 / LENGTH_PX)


@dataclass(frozen=True)
class Relief:
    """`layers` holds opacity, height, brightness and the share of the accent colour."""

    layers: np.ndarray
    photo: np.ndarray | None = None  # A cut-out's own colours, RGB in 0..1.


def relief(
    mask: np.ndarray, height: np.ndarray, tone: np.ndarray | float = 1, accent: np.ndarray | float = 0
) -> Relief:
    layers = np.dstack(np.broadcast_arrays(mask, height * mask, tone, accent)).astype(np.float32)
    return Relief(cv2.GaussianBlur(layers, (0, 0), 0.7))


def pillow(mask: np.ndarray, edge_px: float) -> np.ndarray:
    """0 at the outline, rising in a quarter circle to 1 at `edge_px` inside it."""
    inside = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)
    return np.sqrt(1 - (1 - np.minimum(inside / edge_px, 1)) ** 2)


def _fill(outline: np.ndarray, rounding: int = 2) -> np.ndarray:
    """The mask of a closed outline, after cutting its corners `rounding` times."""
    for _ in range(rounding):
        following = np.roll(outline, -1, axis=0)
        outline = np.stack([3 * outline + following, outline + 3 * following], axis=1).reshape(-1, 2) / 4
    mask = np.zeros((GRID_PX, GRID_PX), np.uint8)
    cv2.fillPoly(mask, [np.rint(outline * LENGTH_PX / 100 + GRID_PX / 2).astype(np.int32)], (1,))
    return mask > 0


# Plan view in millimetres. x runs from the thick wing's tip to the thin wing's; the cap points to -y.
_THICK_WING = [(9, -14), (-13, -14), (-32, -19), (-54, -18), (-61, -2), (-52, 17), (-33, 28), (-14, 27), (9, 27)]
_THIN_WING = [(-14, -11), (13, -11), (30, -16), (52, -26), (64, -17), (59, 4), (42, 21), (16, 26), (-14, 26)]


def pfm1(rng: Rng) -> Relief:
    """One PFM-1: a swollen wing, a flat wing and a capped cylinder. Proportions vary as copies and dents do."""
    to_grid = LENGTH_PX / 120
    breadth, waist = rng.uniform(0.88, 1.18), 0.3 * rng.random() ** 2
    x, y = X * 1.2, Y * 1.2 / breadth

    def wing(outline: list[tuple[int, int]]) -> np.ndarray:
        points = np.array(outline, float) + rng.normal(0, 1.8, (len(outline), 2))
        points[:, 1] += rng.uniform(-5, 7) * (points[:, 0] / 60) ** 2
        points[:, 1] *= 1 - waist * (abs(points[:, 0]) < 20)
        return _fill(points * (1, breadth) / 1.2)

    middle, radius = rng.uniform(-7, -1), rng.uniform(8, 10.5)
    thick, thin = wing(_THICK_WING) & (x < middle), wing(_THIN_WING) & (x >= middle)
    barrel = (abs(x - middle) < radius) & (y > -19) & (y < rng.uniform(26, 33) - (x - middle) ** 2 / 25)
    cap_radius = radius * rng.uniform(0.78, 1)
    cap = (abs(x - middle) < cap_radius) & (y <= -15) & (y > -rng.uniform(27, 35) + (x - middle) ** 2 / 30)

    def tube(centre: float, across: float) -> np.ndarray:
        return np.sqrt(np.maximum(across**2 - (x - centre) ** 2, 0))

    crease = 1 - rng.uniform(0, 0.45) * np.exp(-(((x - middle + radius + 1) / 3) ** 2))
    swollen = 10 + rng.uniform(7, 11) * pillow(thick | barrel, rng.uniform(7, 15)) * crease
    rim = rng.uniform(0, 2.5) * (1 - pillow(thin | barrel, 4)) + rng.uniform(0, 4) * np.exp(-(((y + 12) / 5) ** 2))
    flat = 9 + rim + rng.uniform(-0.1, 0.12) * x
    height = np.where(thick, swollen, flat * thin)
    height = np.maximum(height, barrel * (11 + tube(middle, radius)))
    height = np.maximum(height, cap * (11 + tube(middle, cap_radius)))
    rib = middle + radius + rng.uniform(1, 6)
    height += thin * tube(rib, 3) * rng.uniform(0, 2.2)

    tone = 1 + rng.uniform(0, 0.05) * noise(rng, x.shape, 14) + thin * rng.normal(0.03, 0.06)
    tone *= 1 - rng.uniform(0, 0.5) * np.exp(-(((x - rib) / 2.2) ** 2))
    return relief(thick | thin | barrel | cap, height * to_grid, tone, cap & (y < -rng.uniform(15, 20)))


def leaf(rng: Rng) -> Relief:
    """An oval, lobed, toothed or curled leaf, with veins and a stalk."""
    along = np.linspace(0, 1, 48)
    profile = np.sin(np.pi * along ** rng.uniform(0.6, 1.3)).clip(0) ** rng.uniform(0.5, 1.2) * rng.uniform(11, 38)
    lobes, depth = rng.uniform(1.5, 6), rng.choice([0, 0, 0.08, 0.25, 0.45])
    bend = rng.normal(0, 9)
    spine = bend * ((2 * along - 1) ** 2 - 0.5)
    sides = [
        profile * rng.uniform(0.6, 1.1) * (1 + depth * np.sin(2 * np.pi * lobes * along + rng.uniform(0, 2)))
        for _ in range(2)
    ]
    x = along * 96 - 46
    outline = np.vstack([np.c_[x, spine + sides[0]], np.c_[x, spine - sides[1]][::-1]])
    mask = _fill(outline + rng.normal(0, rng.uniform(0, 1.2), outline.shape), 0)
    across = Y - bend * ((X / 48) ** 2 - 0.5)
    if rng.random() < 0.5:
        mask |= (abs(across) < 1.2) & (X < -40) & (X > -58)
    veins = np.exp(-((across / 1.5) ** 2)) + 0.5 * (np.sin((X - abs(across)) * rng.uniform(0.3, 0.7)) > 0.9)
    height = 8 + rng.uniform(-0.2, 0.6) * abs(across) + rng.uniform(0.5, 4) * noise(rng, X.shape, rng.uniform(12, 40))
    tone = 1 + rng.normal(0, 0.14) * veins + rng.uniform(0, 0.1) * noise(rng, X.shape, 9)
    return relief(mask, height.clip(1), tone, (noise(rng, X.shape, 30) - rng.uniform(0, 2)).clip(0, 1))


def stone(rng: Rng) -> Relief:
    """A pebble, a broken stone or a clod."""
    corners = rng.integers(5, 11)
    angles = (np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    outline = np.c_[np.cos(angles), np.sin(angles) * rng.uniform(0.35, 0.95)] * rng.uniform(36, 56, (corners, 1))
    mask = _fill(outline, int(rng.integers(0, 3)))
    height = rng.uniform(6, 24) * pillow(mask, rng.uniform(4, 26)) + rng.uniform(0, 1.5) * noise(rng, X.shape, 10)
    for _ in range(rng.integers(0, 4)):
        height = np.minimum(height, rng.uniform(12, 24) + rng.normal(0, 0.25) * X + rng.normal(0, 0.3) * Y)
    tone = 1 + rng.uniform(0, 0.1) * noise(rng, X.shape, rng.uniform(2, 14))
    return relief(mask, height.clip(1), tone, (noise(rng, X.shape, 25) - rng.uniform(0.5, 2.5)).clip(0, 1))


def litter(rng: Rng) -> Relief:
    """A wrapper, can, bottle, lid or star of plastic."""
    kind, half = rng.integers(5), rng.uniform(9, 28)
    if kind == 0:
        corners = np.array([(-45, -half), (45, -half), (45, half), (-45, half)]) + rng.normal(0, 5, (4, 2))
        mask = _fill(corners, 0)
        height = 6 + rng.uniform(0, 5) * abs(noise(rng, X.shape, 16))
    elif kind <= 2:
        width = np.interp(X, [15, 36], [half, half * (0.4 if kind == 1 else 1)])
        mask = (abs(Y) < width) & (abs(X) < 49)
        height = 4 + np.sqrt(np.maximum(width**2 - Y**2, 0))
    else:
        points = rng.integers(3, 8) * np.arctan2(Y, X)
        mask = np.hypot(X, Y) < (36 + 13 * np.cos(points) if kind == 3 else 42)
        height = 10 * pillow(mask, rng.uniform(2, 15)) + rng.normal(0, 4) * (np.hypot(X, Y) < half)
    label = abs(X - rng.uniform(-50, 50)) < rng.uniform(0, 20) if rng.random() < 0.6 else noise(rng, X.shape, 14) > 0.7
    return relief(mask, height.clip(1), 1, label)


def stick(rng: Rng) -> Relief:
    """A twig, a piece of bark or a cone."""
    across = Y - rng.normal(0, 7) * (X / 50) ** 2 + rng.uniform(0, 2) * noise(rng, X.shape, 12)
    mask = (abs(across) < rng.choice([2, 3, 5, 10, 17])) & (abs(X) < 50)
    grain = cv2.resize(noise(rng, (GRID_PX, int(rng.integers(10, GRID_PX))), 4), (GRID_PX, GRID_PX))
    return relief(mask, 8 * pillow(mask, 7) + grain.clip(0), 1 + 0.13 * grain)


def lump(rng: Rng) -> Relief:
    """Two or three smooth lobes joined together: as near to a PFM-1 as a thing can be without being one."""
    mask = np.zeros(X.shape, bool)
    height = np.zeros(X.shape, np.float32)
    for centre in np.linspace(-24, 24, rng.integers(2, 4)):
        x, y = X - centre - rng.normal(0, 4), Y - rng.normal(0, 11)
        lobe = ((x + y * rng.normal(0, 0.4)) / rng.uniform(15, 30)) ** 2 + (y / rng.uniform(9, 30)) ** 2 < 1
        mask |= lobe
        height = np.maximum(height, rng.uniform(3, 18) * pillow(lobe, rng.uniform(4, 16)))
    return relief(mask, height, 1 + 0.05 * noise(rng, X.shape, 12))
