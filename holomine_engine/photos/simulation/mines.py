"""The shapes of mines. Proportions and fittings vary from draw to draw, as makes, copies and dents do."""

import numpy as np

from ...detection.simulation import Rng, noise
from .solids import BODY, DETAIL, FITTING, TRIM, Solid, X, Y, assemble, block, drum, fill, lathe, lying, pillow, relief

# Plan view. x runs from the thick wing's tip to the thin wing's; the cap points to -y.
_THICK_WING = [(8, -12), (-11, -12), (-27, -15), (-45, -15), (-52, -3), (-44, 13), (-28, 22), (-12, 23), (8, 23)]
_CURVED_BLADE = [(-12, -9), (11, -9), (25, -13), (43, -21), (53, -14), (49, 3), (35, 17), (13, 22), (-12, 22)]
_STEPPED_BLADE = [
    (-12, -9), (13, -9), (15, -15), (30, -17), (45, -19), (50, -14), (49, -3), (41, 11), (29, 19), (12, 22), (-12, 22),
]  # fmt: skip


def pfm1(rng: Rng) -> Solid:
    """A PFM-1: a tapering bulge, a flat blade, and a capped cylinder between them. One face is nearly flat."""
    sweep = rng.uniform(-8, 8)
    waist = 0.3 * rng.random() ** 2

    def wing(outline: list[tuple[int, int]], rounding: int) -> np.ndarray:
        points = np.array(outline, float) + rng.normal(0, 1.8, (len(outline), 2))
        points[:, 1] += sweep * (points[:, 0] / 50) ** 2
        points[:, 1] *= 1 - waist * (abs(points[:, 0]) < 17)
        return fill(points, rounding)

    middle = rng.uniform(-5, 1)
    radius = rng.uniform(6.8, 8.8)
    thick = wing(_THICK_WING, 2) & (middle > X)
    blade = wing(_STEPPED_BLADE, int(rng.integers(2))) if rng.random() < 0.65 else wing(_CURVED_BLADE, 1)
    blade &= middle <= X
    barrel = (abs(X - middle) < radius) & (Y > -15) & (rng.uniform(21, 27) - (X - middle) ** 2 / 20 > Y)
    tube = barrel * np.sqrt(np.maximum(radius**2 - (X - middle) ** 2, 0))

    taper = np.interp(X, [-52, -20], [rng.uniform(0.4, 0.9), 1])
    crease = 1 - rng.uniform(0, 0.5) * np.exp(-(((X - middle + radius + 1) / 2.5) ** 2))
    bulge = pillow(thick | barrel, rng.uniform(6, 15)) * taper * crease
    bulge *= 1 + rng.uniform(0, 0.1) * noise(rng, X.shape, 18)
    rim = rng.uniform(0, 2) * (1 - pillow(blade | barrel, 4)) + rng.uniform(0, 3) * np.exp(-(((Y + 10) / 4) ** 2))
    rib = np.exp(-(((X - middle - radius - rng.uniform(1, 5)) / 1.8) ** 2))
    tint = 1 + blade * rng.normal(0.03, 0.05) - rng.uniform(0, 0.3) * rib

    def face(swelling: float, ridge: float) -> Solid:
        height = np.where(thick, 0.8 + swelling * bulge, 0.8 + ridge * (rim + 3 * rib * rng.random()))
        return relief(thick | blade | barrel, np.maximum(height, ridge * tube), rng, tint)

    ridged = face(rng.uniform(7, 11), 1)
    flat = face(rng.uniform(2, 7), rng.uniform(0.1, 0.7)).stretched(1, 1, -1)
    neck = drum(radius * 0.95, 10, 17, rng)
    cap = drum(radius * rng.uniform(0.75, 1), 15, rng.uniform(19, 30), rng, FITTING)
    fuze = [piece.turned(0, np.pi / 2).moved(middle, 0, 1.5) for piece in (neck, cap)]
    return assemble([ridged, flat, *fuze], rng, overturned_share=0.45).stretched(1, rng.uniform(0.88, 1.18), 1)


def ap_mine(rng: Rng) -> Solid:
    """A PMN-2 with its black cross, or a PMN or PMN-4 with a plain top. Each has fittings on its side."""
    radius = rng.uniform(45, 49)
    height = rng.uniform(30, 48)
    shoulder = rng.uniform(2, 7)
    wall = [(radius - shoulder, height), (radius, height - shoulder), (radius, 2), (radius - 2, 0)]
    pieces = [lathe([(0, height), *wall, (radius - 8, 0), (radius - 9, 2), (0, 2)], rng)]
    if rng.random() < 0.7:
        pieces += _cross(radius - rng.uniform(0, 11), height, rng)
    else:
        top = radius - rng.uniform(0, 7)
        dome = rng.uniform(2, 6)
        profile = [(0, height + dome), (top * 0.7, height + dome * 0.9), (top, height + 1), (top + 1, height - 9)]
        pieces.append(lathe(profile, rng, FITTING))
        pieces.append(lathe([(radius + 1, height - 7), (radius + 1, height - 12)], rng, DETAIL))
    for angle in rng.uniform(0, 2 * np.pi) + np.array([0, rng.choice([1.6, 2.2, np.pi])])[: rng.integers(1, 3)]:
        plug = drum(rng.uniform(6, 12), radius - 6, radius + rng.uniform(3, 13), rng, rng.choice([BODY, BODY, DETAIL]))
        pieces.append(lying(plug).moved(z=height * 0.45).turned(2, angle))
    return assemble(pieces, rng, overturned_share=0.04)


def _cross(reach: float, height: float, rng: Rng) -> list[Solid]:
    """A PMN-2's rubber pressure cross, on a top at `height`."""
    from_centre = np.hypot(X, Y)
    half_width = rng.uniform(7, 16) + rng.uniform(-0.1, 0.14) * (from_centre - 20)
    arms = (np.minimum(abs(X), abs(Y)) < half_width) & (from_centre < reach)
    mask = arms | (from_centre < rng.uniform(8, 22))
    pieces = [relief(mask, rng.uniform(3, 8) * pillow(mask, rng.uniform(2, 5)), rng, parts=FITTING).moved(z=height)]
    if rng.random() < 0.6:
        ring = [(reach - 2, height), (reach - 1, height + 2.5), (reach + 2, height + 2.5), (reach + 3, height - 1)]
        pieces.append(lathe(ring, rng, FITTING if rng.random() < 0.25 else BODY))
    return pieces


def at_mine(rng: Rng) -> Solid:
    """A TM-62 with its central fuze, or a TM-57 or TM-46 with a wide pressure plate. Some have a strap or handle."""
    height = rng.uniform(25, 37)
    plate = rng.random() < 0.2
    boss = rng.uniform(28, 36) if plate else rng.uniform(15, 24)
    top, z = _stepped_top(boss, height, rng)
    shoulder = rng.uniform(1.5, 5)
    seam = rng.uniform(0, 1.5)
    wall = [(49 - shoulder, z), (49, z - shoulder), (49, 3), (49 + seam, 2.5), (49 + seam, 0)]
    body = lathe([(0, height), *top, *wall, (45, 0), (44, 1.5), (28, 1.5), (26, 0), (12, 0), (11, 1.5), (0, 1.5)], rng)
    pieces = [_stencilled(body, rng), *_fuze(boss, height, plate, rng)]
    if rng.random() < 0.2:
        ribs = int(rng.choice([4, 6, 8, 12]))
        rib = block((44 - boss, 2.5, 4), rng).moved((44 + boss) / 2, 0, (height + z) / 2)
        pieces += [rib.turned(2, 2 * np.pi * index / ribs) for index in range(ribs)]
    if rng.random() < 0.3:
        pieces.append(drum(rng.uniform(3, 5), z - 2, height + 1.5, rng, rng.choice([BODY, DETAIL])).moved(36))
    if rng.random() < 0.45:
        pieces += _handle(z, rng)
    return assemble(pieces, rng, overturned_share=0.05)


def _stepped_top(boss: float, height: float, rng: Rng) -> tuple[list[tuple[float, float]], float]:
    """The profile of concentric steps and grooves from the boss outwards, and the height at which it ends."""
    profile = []
    z = height
    for radius in np.linspace(boss + 3, 43, rng.integers(3, 6))[1:-1] + rng.normal(0, 1.5):
        run = rng.uniform(0.8, 2.5)
        if rng.random() < 0.4:
            profile += [(radius - run, z), (radius, z + rng.choice([-2, 1.5])), (radius + run, z)]
        else:
            drop = rng.uniform(1, 4)
            profile += [(radius - run / 2, z), (radius + run / 2, z - drop)]
            z -= drop
    return profile, z


def _fuze(boss: float, height: float, plate: bool, rng: Rng) -> list[Solid]:
    """The boss in the middle of an anti-tank mine, with its cap."""
    top = height + rng.uniform(3, 12)
    inner = boss * rng.uniform(0.55, 0.8)
    ledge = height + rng.uniform(1, 3)
    profile = [(0, top), (inner - 1.5, top), (inner, top - 1.5), (inner + 2, ledge), (boss, ledge), (boss + 1, height)]
    pieces = [lathe(profile, rng, BODY if plate else FITTING)]
    if rng.random() < 0.5:
        pieces.append(lathe([(boss + 0.5, height + 0.6), (boss + rng.uniform(1.5, 3), height + 0.6)], rng, DETAIL))
    if rng.random() < 0.8:
        lobes = np.cos(rng.choice([2, 3, 4, 6]) * np.arctan2(Y, X)) * rng.uniform(0, 0.3)
        cap = np.hypot(X, Y) < rng.uniform(4, 12) * (1 + lobes)
        pieces.append(relief(cap, rng.uniform(2, 5) * pillow(cap, 2), rng, parts=DETAIL).moved(z=top))
    return pieces


def _handle(height: float, rng: Rng) -> list[Solid]:
    """A loop of webbing or wire at the side, and sometimes a strap across the top."""
    reach = rng.uniform(5, 16)
    width = rng.uniform(1.5, 7)
    loop = np.hypot((X - 10) / reach, Y / rng.uniform(14, 24))
    mask = (loop < 1) & (loop > 1 - width / 14) & (X > 4)
    pieces = [
        relief(mask, 2 + abs(noise(rng, X.shape, 12)), rng, parts=TRIM).moved(37, 0, height * rng.uniform(0.2, 1))
    ]
    if rng.random() < 0.25:
        pieces.append(block((80, 7, 1), rng, TRIM).moved(0, rng.uniform(22, 30), height + 3))
    return pieces


def _stencilled(body: Solid, rng: Rng) -> Solid:
    """The body with, sometimes, a few lines of dark lettering on it."""
    x, y, _ = body.points.T
    letters = (abs(x) < 16) & (abs(y + 35) < 7) & (np.sin(1.3 * y) > 0) & (np.sin(1.9 * x) > -0.4)
    return body.tinted(1 - letters * rng.choice([0, 0.3, 0.6]))
