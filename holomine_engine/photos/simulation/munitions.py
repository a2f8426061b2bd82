"""The shapes of submunitions, mortar bombs and artillery shells. Each is turned about z, nose up, then laid down."""

import numpy as np

from ...detection.simulation import Rng
from .solids import BODY, DETAIL, FITTING, TRIM, Solid, assemble, block, drum, lathe, lying


def submunition(rng: Rng) -> Solid:
    """A 9N210 or 9N235: a metal cylinder with a crown of six fins, which may be folded, spread or torn off."""
    radius = rng.uniform(10.5, 13.5)
    tail = rng.uniform(-32, -20)
    nose = rng.uniform(40, 46)
    pieces = [
        drum(radius, tail, nose, rng),
        drum(radius * rng.uniform(0.5, 1.02), nose - 2, 50, rng, rng.choice([BODY, FITTING])),
        drum(radius * rng.uniform(0.55, 0.95), tail - rng.uniform(6, 16), tail, rng, FITTING),
    ]
    for z in rng.uniform(tail + 3, nose - 5, rng.integers(3)):
        pieces.append(lathe([(radius + 0.3, z + rng.uniform(1, 4)), (radius + 0.3, z)], rng, DETAIL))
    spread = rng.uniform(0, 1.4) if rng.random() < 0.75 else 0.05
    length = rng.uniform(18, 27)
    for index in range(6):
        if rng.random() < 0.88:
            fin = block((0.8, rng.uniform(6, 9), length), rng, FITTING).moved(z=-length / 2)
            fin = fin.turned(1, -spread - rng.normal(0, 0.12)).moved(radius - 1, 0, tail - 1)
            pieces.append(fin.turned(2, index * np.pi / 3))
    return assemble([lying(piece) for piece in pieces], rng, rolls=True)


def projectile(rng: Rng) -> Solid:
    """A mortar bomb or an artillery shell."""
    pieces = _mortar_bomb(rng) if rng.random() < 0.5 else _shell(rng)
    return assemble([lying(piece) for piece in pieces], rng, rolls=True)


def _ogive(tip: tuple[float, float], base: tuple[float, float], fullness: float) -> list[tuple[float, float]]:
    """A curved profile of (radius, z) from a narrow tip to the full radius."""
    along = np.linspace(0, 1, 10)
    radii = tip[0] + (base[0] - tip[0]) * (1 - (1 - along) ** fullness)
    return list(zip(radii.tolist(), (tip[1] + (base[1] - tip[1]) * along).tolist(), strict=True))


def _mortar_bomb(rng: Rng) -> list[Solid]:
    """A teardrop on a tail boom with fins."""
    radius = rng.uniform(8.5, 13)
    widest = rng.uniform(14, 25)
    boom = rng.uniform(2.8, 4.2)
    waist = rng.uniform(-28, -15)
    front = _ogive((4, 42), (radius, widest), rng.uniform(1.8, 2.8))
    back = _ogive((boom, waist), (radius, widest - rng.uniform(4, 12)), rng.uniform(1.3, 2))[::-1]
    body = lathe([(0, 42), *front, *back, (boom, -50), (0, -50)], rng)
    z = body.points[:, 2]
    grooves = (abs(z - widest + 3) < 4) & (np.sin(2.6 * z) > 0.3)
    pieces = [body.tinted(1 - 0.35 * rng.random() * grooves)]
    pieces.append(lathe([(0, 50), (rng.uniform(1.2, 3), 50), (4.2, 42)], rng, rng.choice([FITTING, TRIM])))
    fins = int(rng.choice([6, 8, 10, 12]))
    span = radius * rng.uniform(0.8, 1)
    chord = rng.uniform(9, 17)
    fin = block((span, 0.7, chord), rng, rng.choice([BODY, BODY, FITTING])).moved(span / 2, 0, chord / 2 - 50)
    return pieces + [fin.turned(2, 2 * np.pi * index / fins) for index in range(fins)]


def _shell(rng: Rng) -> list[Solid]:
    """A pointed cylinder with a copper band near its base. The fuze may be missing."""
    radius = rng.uniform(8.5, 12.5)
    fuzed = rng.random() < 0.7
    nose = 41 if fuzed else 50
    front = _ogive((3.6, nose), (radius, rng.uniform(-8, 12)), rng.uniform(1.6, 2.3))
    base = radius * rng.uniform(0.8, 1)
    pieces = [lathe([(0, nose), *front, (radius, -38), (base, -50), (0, -50)], rng)]
    for z in (rng.uniform(-37, -31) + np.array([0, 5]))[: rng.integers(1, 3)]:
        pieces.append(drum(radius + 0.6, z, z + rng.uniform(2, 4), rng, DETAIL))
    if fuzed:
        pieces.append(lathe([(0, 50), (1.2, 50), (3.7, 41)], rng, rng.choice([FITTING, TRIM])))
    return pieces
