"""Scattering ordnance, look-alikes and cover over ground."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ...detection.simulation import Rng, log_uniform
from .look_alikes import LOOK_ALIKES
from .ordnance import METAL, PFM1, Ordnance
from .painting import Finish, Stamp, paint, paint_blades
from .projection import Light
from .solids import BODY, FITTING, Solid
from .texture import DEAD_LEAF, FOLIAGE, STONE, STRAW, pick_colour
from .user_shapes import cutout

MIN_CONTRAST = 0.11  # Distance in RGB, from 0 to 1.
HAND_SIZED_M = 0.2
REAL_PLANT_SHARE = 0.25  # Of the look-alikes, where the ground photos show plants.
# Practice blue, warning yellow and orange, winter white, and black. With them, colour alone rules nothing out.
_ODD_PAINTS = [(45, 85, 190), (230, 210, 50), (225, 115, 40), (235, 235, 235), (38, 38, 40)]
_WHITE = [(255, 255, 255)]

Point = tuple[float, float]


@dataclass(frozen=True)
class Props:
    """The shapes that scenes draw from. Each is built when it is first wanted, the same in any order."""

    seed: int
    variety: int  # How many shapes there are of each kind.
    plants: Sequence[tuple[np.ndarray, np.ndarray]] = ()  # As `plants_in` gives them.
    _built: dict[tuple[str, int], Solid] = field(default_factory=dict)

    def shape(self, kind: str, build: Callable[[Rng], Solid], rng: Rng) -> Solid:
        """One of the shapes of this kind."""
        return self._numbered(kind, int(rng.integers(self.variety)), build)

    def plant(self, rng: Rng) -> Solid:
        """One of the real plants."""
        number = int(rng.integers(len(self.plants)))
        return self._numbered("real plant", number, lambda own: cutout(*self.plants[number], own))

    def _numbered(self, kind: str, number: int, build: Callable[[Rng], Solid]) -> Solid:
        if (kind, number) not in self._built:
            self._built[kind, number] = build(np.random.default_rng([self.seed, zlib.crc32(kind.encode()), number]))
        return self._built[kind, number]


@dataclass
class Scene:
    """An RGB canvas in 0..1 that is being filled. `length_px` is the length on it of typical `ordnance`."""

    canvas: np.ndarray
    length_px: float
    light: Light
    props: Props
    rng: Rng
    ordnance: Ordnance = PFM1

    def anywhere(self) -> Point:
        """A random place on the canvas."""
        return self.rng.uniform(0, self.canvas.shape[1]), self.rng.uniform(0, self.canvas.shape[0])

    def add_target(self, centre: Point, covered: bool) -> Stamp | None:
        """Paint one piece of ordnance. If `covered`, it is half buried, or under plants."""
        rng = self.rng
        ordnance = self.ordnance
        finish = Finish(
            self._paintwork(centre),
            gloss=rng.random() ** 1.5,
            metal_parts=ordnance.metal_parts,
            dust=0.75 * rng.random() ** 2 if rng.random() < 0.5 else 0.0,
            rust=rng.random() ** 1.5 if rng.random() < ordnance.rusty_share else 0.0,
        )
        solid = self.props.shape(f"{ordnance.name} {ordnance.repainted}", ordnance.shape, rng)
        return self._add(solid, centre, self.length_px * rng.uniform(0.92, 1.08), finish, covered)

    def add_look_alike(self, centre: Point, covered: bool) -> None:
        """Paint something harmless, often in the ordnance's own size and colour."""
        rng = self.rng
        length_px = self.length_px * (rng.uniform(0.7, 1.2) if rng.random() < 0.6 else log_uniform(rng, 0.25, 2.2))
        if self.props.plants and rng.random() < REAL_PLANT_SHARE:
            self._add_plant(centre, length_px)
            return
        small = self.ordnance.length_m < HAND_SIZED_M
        shares = [kind.share_if_small if small else kind.share_if_large for kind in LOOK_ALIKES.values()]
        name = str(rng.choice(list(LOOK_ALIKES), p=shares))
        kind = LOOK_ALIKES[name]
        colours = np.array([pick_colour(rng, kind.palette) for _ in range(4)])
        if rng.random() < 0.3:
            colours[BODY] = self._body_colour(centre)
        finish = Finish(colours, kind.gloss * rng.random(), dust=0.75 * rng.random() ** 3)
        self._add(self._look_alike(name), centre, length_px, finish, covered)
        if rng.random() < 0.12:
            # A white chip beside it, so that a bright spot alone does not make a mine.
            chip = _plain(pick_colour(rng, METAL, 0.03) * rng.uniform(0.8, 1.6))
            self._add(self._look_alike("stone"), self._near(centre, 0.3), 0.18 * self.length_px, chip, False)

    def carpet(self, kind: str, count: int) -> None:
        """Fallen leaves, broad-leaved weeds or gravel: many of one kind, alike in size and colour."""
        rng = self.rng
        palette = STONE if kind == "stone" else (DEAD_LEAF, FOLIAGE)[rng.integers(2)]
        base = pick_colour(rng, palette)
        typical_px = self.length_px * log_uniform(rng, 0.35, 1.0)
        for _ in range(count):
            finish = _plain((base + pick_colour(rng, palette)) / 2)
            self._add(self._look_alike(kind), self.anywhere(), typical_px * log_uniform(rng, 0.55, 1.5), finish, False)

    def _look_alike(self, name: str) -> Solid:
        return self.props.shape(name, LOOK_ALIKES[name].shape, self.rng)

    def _add_plant(self, centre: Point, length_px: float) -> None:
        finish = _plain(pick_colour(self.rng, _WHITE) / self.light.gain)
        self._add(self.props.plant(self.rng), centre, length_px, finish, False)

    def _near(self, centre: Point, lengths: float) -> Point:
        angle = self.rng.uniform(0, 2 * np.pi)
        reach = lengths * self.length_px
        return centre[0] + reach * np.cos(angle), centre[1] + reach * np.sin(angle)

    def _paintwork(self, centre: Point) -> np.ndarray:
        """The colours of a piece of ordnance's parts, (4, 3)."""
        rng = self.rng
        if not self.ordnance.repainted:
            return np.tile(pick_colour(rng, _WHITE), (4, 1))
        colours = np.array([pick_colour(rng, palette, 0.04) for palette in self.ordnance.palettes])
        colours[BODY] = self._body_colour(centre)
        if FITTING in self.ordnance.metal_parts:
            colours[FITTING] *= rng.uniform(0.7, 1.4)
        if rng.random() < self.ordnance.plain_share:
            # The fitting is dull with dirt, or painted like the rest.
            colours[FITTING] = colours[BODY] * rng.uniform(0.55, 1.15)
        return colours

    def _body_colour(self, centre: Point) -> np.ndarray:
        """Often close to the ground's colour, but never so close that the label would mark nothing."""
        rng = self.rng
        x, y = (max(int(value) - 10, 0) for value in centre)
        ground = self.canvas[y : y + 20, x : x + 20].reshape(-1, 3).mean(axis=0) / self.light.gain
        while True:
            faded = 0.55 * rng.random() ** 3
            paints = _ODD_PAINTS if rng.random() < self.ordnance.odd_paint_share else self.ordnance.palettes[BODY]
            colour = pick_colour(rng, paints, 0.055) * (1 - faded) + faded * 0.88
            if rng.random() < 0.12:
                colour = ground * pick_colour(rng, _WHITE, 0.1)
            if np.linalg.norm(0.92 * colour - ground) > MIN_CONTRAST:
                return colour

    def _add(self, solid: Solid, centre: Point, length_px: float, finish: Finish, covered: bool) -> Stamp | None:
        rng = self.rng
        cover = rng.choice(["ground", "growth", "grass", "leaf"], p=[0.35, 0.3, 0.25, 0.1]) if covered else None
        sunk = rng.uniform(0.15, 0.65) if cover == "ground" else 0.0
        overgrown = rng.uniform(0.5, 1) if cover == "growth" else max(0.0, rng.uniform(-0.5, 0.5))
        stamp = paint(self.canvas, solid, centre, length_px, finish, self.light, rng, sunk, overgrown)
        if stamp is None:
            return None
        local = (centre[0] - stamp.window[1].start, centre[1] - stamp.window[0].start)
        if cover == "grass":
            self._grow_grass(stamp, local, length_px)
        elif cover == "leaf":
            self._drop_leaf(stamp, local, length_px)
        return stamp

    def _grow_grass(self, stamp: Stamp, centre: Point, length_px: float) -> None:
        rng = self.rng
        patch = self.canvas[stamp.window]
        rim = np.vstack([patch[0], patch[-1]])
        colours = rim[rng.integers(len(rim), size=4)] * rng.uniform(0.9, 1.4)
        if rng.random() < 0.3:
            colours = np.array([pick_colour(rng, [*FOLIAGE, *STRAW]) * self.light.gain for _ in range(4)])
        fineness = min(1.0, HAND_SIZED_M / self.ordnance.length_m)
        roots = rng.normal(centre, 0.33 * length_px, (int(rng.integers(3, 22) / fineness), 2))
        width_px = max(1, round(fineness * length_px * rng.uniform(0.025, 0.07)))
        stamp.showing[:] *= 1 - paint_blades(patch, roots, 0.6 * fineness * length_px, width_px, colours, rng)

    def _drop_leaf(self, stamp: Stamp, centre: Point, length_px: float) -> None:
        rng = self.rng
        finish = _plain(pick_colour(rng, [*DEAD_LEAF, *FOLIAGE]))
        solid = self._look_alike(str(rng.choice(["leaf", "seedling"])))
        spot = self._near(centre, rng.uniform(0.25, 0.45))
        size_px = length_px * rng.uniform(0.35, 0.65)
        if leaf := paint(self.canvas[stamp.window], solid, spot, size_px, finish, self.light, rng):
            stamp.showing[leaf.window] *= 1 - leaf.shape


def _plain(colour: np.ndarray) -> Finish:
    return Finish(np.tile(colour, (4, 1)), gloss=0.1)


def box_and_cover(stamp: Stamp) -> tuple[list[float], float] | None:
    """The box round a painted object and the share of it that is hidden, or None if it is off the canvas."""
    x, y, width, height = cv2.boundingRect((stamp.shape > 0.3).astype(np.uint8))
    if not width:
        return None
    x += stamp.window[1].start
    y += stamp.window[0].start
    showing = (1 - stamp.buried) * float(stamp.showing.sum() / stamp.shape.sum())
    return [x - 0.5, y - 0.5, x + width + 0.5, y + height + 0.5], 1 - showing
