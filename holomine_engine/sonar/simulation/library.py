"""Man-made objects, and the natural things that look like them. No two of a kind are the same."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ...detection.simulation import Rng, log_uniform
from .meshes import Mesh, ball, box, cage, dented, drum, grounded, joined, lathe, lying, ring, rod, skin, turned

Maker = Callable[[Rng], Mesh]


def _cone(rng: Rng) -> Mesh:
    radius = rng.uniform(0.25, 0.6)
    return drum(radius, radius * rng.uniform(0.5, 1.1), radius * rng.uniform(0.1, 0.65))


def _wedge(rng: Rng) -> Mesh:
    length = rng.uniform(0.6, 1.3)
    mesh = drum(0.7, 1, rng.uniform(0.3, 0.7), 4) * (length, length * rng.uniform(0.6, 0.9), rng.uniform(0.25, 0.5))
    mesh[..., 1:] *= 1 - rng.uniform((0, 0.3), (0.6, 0.9)) * (mesh[..., :1] / length + 0.5)
    return mesh


def _cylinder(rng: Rng) -> Mesh:
    radius = rng.uniform(0.1, 0.3)
    return lying(drum(radius, min(3, radius * rng.uniform(4, 13))))


def _box(rng: Rng) -> Mesh:
    length = log_uniform(rng, 0.45, 2)
    return box(length, length * rng.uniform(0.35, 1), min(1, length * rng.uniform(0.15, 0.7)))


def _hemisphere(rng: Rng) -> Mesh:
    mesh = ball(1, 1, 1) * rng.uniform(0.45, 1.2)
    mesh[..., 2] = mesh[..., 2].clip(0)
    return mesh


def _upright_cylinder(rng: Rng) -> Mesh:
    return drum(rng.uniform(0.18, 0.55), rng.uniform(0.2, 0.9))


def _ground_mine(rng: Rng) -> Mesh:
    radius = rng.uniform(0.16, 0.3)
    length = rng.uniform(1.2, 2.8)
    nose = [(radius * np.cos(angle), length + radius * np.sin(angle)) for angle in (0, 0.6, 1.1, np.pi / 2)]
    bands = [ring(radius, 0.06, 0.08) + np.array([0, 0, z]) for z in rng.uniform(0, length, rng.integers(3))]
    return lying(joined(lathe([(0, 0), (radius, 0), *nose]), *bands))


def _moored_mine(rng: Rng) -> Mesh:
    """Sunk, on its sinker, or still riding just above it."""
    size = rng.uniform(0.55, 1.05)
    horns = [rod((0, 0, 0), 0.64 * size * way / np.linalg.norm(way), 0.03) for way in rng.normal((0, 0, 1), 1, (5, 3))]
    mine = grounded(joined(ball(size, size, size * rng.uniform(1, 1.25)), *horns))
    if rng.random() < 0.55:
        return mine
    rise = rng.uniform(0.2, 0.9)
    return joined(box(0.9 * size, 0.7 * size, 0.3), rod((0, 0, 0), (0, 0, rise), 0.02), mine + np.array([0, 0, rise]))


def _shell(rng: Rng) -> Mesh:
    length = log_uniform(rng, 0.45, 1.3)
    shape = np.array([(0, 0), (0.8, 0), (1, 0.12), (1, 0.55), (0.7, 0.8), (0.1, 1), (0, 1)])
    return lying(lathe(shape * (length * rng.uniform(0.1, 0.16), length), 12))


def _bomb(rng: Rng) -> Mesh:
    length = rng.uniform(1, 3.2)
    radius = min(0.28, length * rng.uniform(0.08, 0.14))
    shape = np.array([(0, 0), (0.3, 0), (1, 0.35), (1, 0.8), (0.6, 0.95), (0, 1)]) * (radius, length)
    fins = [turned(box(2.6 * radius, 0.02, 0.2 * length), 2, angle) for angle in (0.8, -0.8)]
    return lying(joined(lathe(shape, 12), *fins))


def _tyre(rng: Rng) -> Mesh:
    size = log_uniform(rng, 0.55, 1.4)
    return ring(0.39 * size, size * rng.uniform(0.14, 0.26), size * rng.uniform(0.2, 0.4))


def _drum(rng: Rng) -> Mesh:
    lid = [(0.27, 0.88), (0.27, rng.choice([0.1, 0.84])), (0, 0.84)]
    mesh = joined(lathe([(0, 0), (0.29, 0), (0.29, 0.88), *lid]), ring(0.29, 0.04, 0.04) + np.array([0, 0, 0.3]))
    return (lying(mesh) if rng.random() < 0.7 else mesh) * rng.uniform(0.65, 1.2)


def _trap(rng: Rng) -> Mesh:
    length, width, height = rng.uniform((0.6, 0.45, 0.25), (1.5, 1, 0.6))
    if rng.random() < 0.35:
        hoops = [ring(width * (0.7 - 0.2 * up), 0.05, 0.05) + np.array([0, 0, up * height]) for up in (0, 0.5, 1)]
        return joined(*hoops, drum(0.3 * width, height))
    ribs = [cage(length * share, width, height, 0.02) for share in np.linspace(1, 0.2, rng.integers(2, 5))]
    return joined(*ribs, box(length, width, height * rng.uniform(0.1, 0.6)))


def _anchor(rng: Rng) -> Mesh:
    arms = [rod((0, 0, 0.06), (0.3, side, 0.1), 0.05) for side in (-0.35, 0.35)]
    flukes = [box(0.25, 0.14, 0.12) + np.array([0.3, side, 0.03]) for side in (-0.33, 0.33)]
    stock = rod((0.9, -0.3, 0), (0.9, 0.3, rng.uniform(0, 0.45)), 0.03)
    return joined(rod((0, 0, 0.06), (1, 0, 0.15), 0.05), stock, *arms, *flukes) * rng.uniform(1, 2.4)


def _frame(rng: Rng) -> Mesh:
    length, width, height = rng.uniform((0.9, 0.5, 0.3), (2.8, 1.6, 1.1))
    if rng.random() < 0.5:
        return cage(length, width, height, rng.uniform(0.03, 0.07))
    rungs = [cage(length * share, 0.5 * width, 0.1, 0.04) for share in np.linspace(1, 0.15, 4)]
    return turned(joined(*rungs), 1, rng.uniform(0, 0.2))


def _pipe(rng: Rng) -> Mesh:
    return lying(drum(rng.uniform(0.05, 0.16), rng.uniform(1.2, 4.5), sides=10))


def _chair(rng: Rng) -> Mesh:
    seat = box(0.5, 0.5, 0.06) + np.array([0, 0, 0.42])
    back = box(0.06, 0.5, 0.5) + np.array([0.22, 0, 0.45])
    return turned(joined(cage(0.45, 0.45, 0.45, 0.025), seat, back), int(rng.integers(2)), rng.integers(4) * np.pi / 2)


def _bicycle(rng: Rng) -> Mesh:
    wheels = [ring(0.32, 0.06, 0.08) + np.array([x, 0, 0]) for x in (-0.55, 0.55)]
    joints = [(-0.55, 0, 0.05), (-0.2, 0.55, 0.1), (0.4, 0.55, 0.12), (-0.05, 0, 0.1), (-0.2, 0.55, 0.1)]
    tubes = [rod(start, end, 0.03) for start, end in pairwise(joints)]
    return turned(joined(*wheels, *tubes, rod((0.4, 0.65, 0), (0.4, 0.65, 0.45), 0.03)), 0, rng.uniform(0.1, 0.5))


def _body(rng: Rng) -> Mesh:
    parts = [ball(0.75, 0.45, 0.28) + np.array([0.25, 0, 0.14]), ball(0.24, 0.2, 0.22) + np.array([0.75, 0, 0.14])]
    for side in (-1, 1):
        for x, y, reach, radius, spread in ((0.5, 0.2, 0.33, 0.055, 2.4), (-0.05, 0.1, 0.45, 0.085, 0.5)):
            joint = np.array([x, side * y, 0.12])
            angle = rng.uniform(0, spread)
            for _ in range(2):
                end = joint + reach * np.array([-np.cos(angle), side * np.sin(angle), rng.uniform(-0.1, 0.4)])
                parts.append(rod(joint, end, radius, 6))
                joint = end
                angle = angle + rng.normal(0, 0.5)
    return joined(*parts) * rng.uniform(0.9, 1.35)


def _scrap(rng: Rng) -> Mesh:
    makers = (_box, _cylinder, _pipe, _upright_cylinder, _tyre)
    pieces = [grounded(makers[index](rng)) * 0.65 for index in rng.integers(len(makers), size=rng.integers(2, 5))]
    tumbled = (turned(turned(piece, 1, rng.normal(0, 0.25)), 2, rng.uniform(0, 7)) for piece in pieces)
    return joined(*(piece + rng.normal(0, (0.3, 0.3, 0.02)) for piece in tumbled))


def _wreck(rng: Rng) -> Mesh:
    """A hull, decked or fallen in, with ribs, deckhouses and spars."""
    length = log_uniform(rng, 6, 30)
    beam = length * rng.uniform(0.13, 0.42)
    depth = min(3, beam * rng.uniform(0.15, 0.5))
    deck = rng.choice([0.05, 0.2, 0.5, 0.95])
    bow = rng.choice([2.5, 14], p=[0.8, 0.2])  # A barge has a square one.
    x = np.linspace(-0.5, 0.5, 15)
    half = beam / 2 * (1 - abs(2 * x) ** np.where(x > 0, bow, rng.uniform(2.5, 14))).clip(0.01)
    across, up = np.array([(-0.6, 0), (-1, 1), (-0.87, 1), (-0.8, deck), (0.8, deck), (0.87, 1), (1, 1), (0.6, 0)]).T
    standing = np.exp(rng.normal(0, rng.uniform(0, 0.4), (len(x), 2))).repeat(4, axis=1)
    parts = [skin(np.dstack(np.broadcast_arrays(length * x[:, None], half[:, None] * across, depth * up * standing)))]
    for index in np.flatnonzero(rng.random(len(x)) < rng.uniform(-0.3, 1)):
        ends = [(length * x[index], side * half[index], depth * rng.uniform(0.7, 1)) for side in (-1, 1)]
        parts.append(rod(ends[0], ends[1], length / 120))
    for _ in range(rng.integers(1, 14)):
        place = rng.uniform((-0.38, -0.3, deck), (0.3, 0.3, deck)) * (length, beam, depth)
        block = box(*rng.uniform(0.1, 0.6) * rng.uniform(0.4, 1, 3) * (1.5 * beam, beam, 2 * depth)) + place
        spar = rod(place, place + rng.normal((0, 0, 0.2), 0.4) * (beam, beam, depth), length / 150)
        parts.append(turned(block - place, 2, rng.normal(0, 0.8 - 0.8 * deck)) + place if rng.random() < 0.7 else spar)
    for _ in range(rng.choice([0, 25, 70])):  # Cargo, plates and machinery, which break up the deck's echo.
        index = rng.integers(1, len(x) - 1)
        place = np.array(
            [length * (x[index] + rng.uniform(-0.03, 0.03)), half[index] * rng.uniform(-1, 1), depth * deck]
        )
        parts.append(turned(box(*length * rng.uniform(0.01, 0.05, 3) * (1.5, 1, 0.7)), 2, rng.normal(0, 0.4)) + place)
    for _ in range(rng.integers(25)):  # What has fallen in and around it, and the masts.
        place = rng.normal((rng.uniform(-0.4, 0.2), 0, 0), (0.12, 0.35, 0)) * (length, beam, 0)
        lump = rock(rng, length * rng.uniform(0.02, 0.07))
        reach = rng.normal(0, 0.25 * beam, 2)
        parts.append(lump + place if rng.random() < 0.6 else rod(place, place + np.r_[reach, depth], length / 130))
    return turned(dented(joined(*parts), rng, beam * rng.uniform(0, 0.05), beam), 0, rng.normal(0, 0.15))


def _aircraft(rng: Rng) -> Mesh:
    parts = [ball(1, 0.12, 0.12), box(0.12, 0.012, 0.14) + np.array([-0.42, 0, 0])]
    for x, span, chord in ((0.12, rng.uniform(0.45, 0.7), 0.2), (-0.42, 0.2, 0.1)):
        for side in (-1, 1):
            wing = turned(
                drum(0.7, 1, 0.35, 4) * (chord, 0.025, span * (1 if rng.random() < 0.85 else 0.4)), 0, side * 1.5
            )
            parts.append(turned(wing, 2, -side * rng.uniform(0, 0.25)) + np.array([x, 0, 0]))
    engines = [ball(0.2, 0.06, 0.06) + np.array([0.2, side, 0]) for side in (-0.18, 0.18) * rng.integers(2)]
    return joined(*parts, *engines) * rng.uniform(8, 22)


def _container(rng: Rng) -> Mesh:
    return box(rng.choice([6.1, 12.2]), 2.44, rng.uniform(1.2, 2.6))


def _car(rng: Rng) -> Mesh:
    cabin = drum(0.7, 1, 0.5, 4) * (2.6, 1.7, 0.55) + np.array([-0.3, 0, 0.8])
    return joined(box(4.3, 1.75, 0.8), cabin) * rng.uniform(0.9, 1.4)


def rock(rng: Rng, size: float) -> Mesh:
    """An uneven lump, `size` metres long."""
    lump = ball(1, rng.uniform(0.55, 1), rng.uniform(0.35, 0.9), int(rng.integers(5, 11)))
    mesh = dented(dented(lump, rng, 0.11, 0.9), rng, 0.06, 0.3) * size
    return turned(mesh, 2, rng.uniform(0, 7))


def coral(rng: Rng, size: float) -> Mesh:
    """A cluster of lumps, about `size` metres across."""
    return joined(*(rock(rng, 0.4 * size) + rng.normal(0, (0.3, 0.3, 0.1)) * size for _ in range(7)))


def school(rng: Rng) -> Mesh:
    """Fish, well clear of the seabed, so that their shadows lie apart from their echoes."""
    fish = turned(ball(1, 0.2, 0.3, 5), 2, rng.uniform(0, 7)) * rng.uniform(0.12, 0.45)
    count = round(log_uniform(rng, 1, 50))
    places = rng.normal((0, 0, rng.uniform(0.8, 1.6)), np.array([0.25, 0.25, 0.08]) * count**0.35, (count, 3))
    return np.asarray((fish + places[:, None, None]).reshape(-1, 3, 3))


# Each kind's maker, and how often it is drawn.
SMALL: dict[str, tuple[Maker, float]] = {
    "cone": (_cone, 3), "wedge": (_wedge, 2), "cylinder": (_cylinder, 4), "box": (_box, 2),
    "hemisphere": (_hemisphere, 1), "upright-cylinder": (_upright_cylinder, 1.5), "ground-mine": (_ground_mine, 2),
    "moored-mine": (_moored_mine, 1.5), "shell": (_shell, 1.5), "bomb": (_bomb, 1), "tyre": (_tyre, 2.5),
    "drum": (_drum, 1), "trap": (_trap, 1), "anchor": (_anchor, 1), "frame": (_frame, 1), "pipe": (_pipe, 1.5),
    "chair": (_chair, 0.5), "bicycle": (_bicycle, 0.5), "body": (_body, 1.5), "scrap": (_scrap, 1.5),
}  # fmt: skip
LARGE: dict[str, tuple[Maker, float]] = {
    "wreck": (_wreck, 6), "aircraft": (_aircraft, 2), "container": (_container, 0.7), "car": (_car, 0.7),
}  # fmt: skip
