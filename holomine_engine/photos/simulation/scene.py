"""Scattering targets, look-alikes and cover over ground, and passing the result through a camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng, fractal, log_uniform, noise
from . import shapes
from .painting import Finish, Light, Stamp, paint, paint_blades
from .shapes import Relief
from .texture import DEAD_LEAF, FOLIAGE, STONE, STRAW, Palette, blend, pick_colour

# Green, olive, khaki, brown and sand, as made.
MINE_COLOURS: Palette = [
    (62, 105, 58), (48, 78, 52), (70, 135, 85), (95, 108, 60), (78, 84, 58), (60, 110, 95), (105, 150, 70),
    (145, 132, 88), (120, 88, 58), (88, 62, 46), (140, 85, 55), (200, 172, 128), (190, 150, 115),
]  # fmt: skip
CAP_COLOURS: Palette = [(235, 235, 235), (200, 202, 205), (255, 255, 255), (160, 160, 158)]
LITTER_COLOURS: Palette = [(235, 235, 235), (40, 40, 42), (190, 50, 45), (50, 90, 180), (225, 195, 60), (60, 140, 80)]
_LOOK_ALIKES = {
    "leaf": (shapes.leaf, [*DEAD_LEAF, *DEAD_LEAF, *FOLIAGE], 0.42),
    "stone": (shapes.stone, STONE, 0.26),
    "litter": (shapes.litter, LITTER_COLOURS, 0.12),
    "stick": (shapes.stick, [*DEAD_LEAF, *STONE], 0.08),
    "lump": (shapes.lump, [*DEAD_LEAF, *STONE, *FOLIAGE], 0.12),
}
MIN_CONTRAST = 0.11  # Distance in RGB, from 0 to 1.


@dataclass(frozen=True)
class Props:
    """The shapes that scenes draw from."""

    targets: list[Relief]
    look_alikes: dict[str, list[Relief]]


def make_props(rng: Rng, variety: int, targets: list[Relief] | None = None) -> Props:
    return Props(
        targets or [shapes.pfm1(rng) for _ in range(variety)],
        {kind: [make(rng) for _ in range(variety)] for kind, (make, _, _) in _LOOK_ALIKES.items()},
    )


@dataclass
class Scene:
    """A canvas being filled. `length_px` is the target's length on it."""

    canvas: np.ndarray
    length_px: float
    light: Light
    props: Props
    rng: Rng

    def anywhere(self) -> tuple[float, float]:
        return self.rng.uniform(0, self.canvas.shape[1]), self.rng.uniform(0, self.canvas.shape[0])

    def add_target(self, centre: tuple[float, float], covered: bool) -> Stamp | None:
        rng = self.rng
        shape = self.props.targets[rng.integers(len(self.props.targets))]
        colour = self._mine_colour(centre)
        # The cap is bright metal, unless it is dull with dirt or the mine is a one-colour copy.
        cap = pick_colour(rng, CAP_COLOURS, 0.03) * rng.uniform(0.8, 1.9)
        if rng.random() < 0.3:
            cap = colour * rng.uniform(0.5, 1.2)
        if shape.photo is not None:
            colour = pick_colour(rng, [(255, 255, 255)])
        finish = Finish(colour, cap, rng.uniform(0, 0.7) * rng.random())
        return self._add(shape, centre, self.length_px * rng.uniform(0.92, 1.08), finish, covered)

    def add_look_alike(self, centre: tuple[float, float], covered: bool) -> None:
        rng = self.rng
        kind = str(rng.choice(list(_LOOK_ALIKES), p=[share for _, _, share in _LOOK_ALIKES.values()]))
        palette = _LOOK_ALIKES[kind][1]
        colour = self._mine_colour(centre) if rng.random() < 0.4 else pick_colour(rng, palette)
        accent = pick_colour(rng, CAP_COLOURS if rng.random() < 0.2 else palette)
        length_px = self.length_px * (rng.uniform(0.7, 1.2) if rng.random() < 0.6 else log_uniform(rng, 0.25, 2.2))
        self._add(self._shape(kind), centre, length_px, Finish(colour, accent, 0.6 * rng.random() ** 3), covered)
        if rng.random() < 0.15:
            # A white chip beside it, so that a bright spot alone does not make a mine.
            chip = Finish(pick_colour(rng, CAP_COLOURS, 0.03) * rng.uniform(0.8, 1.9), colour)
            self._add(self._shape("stone"), self._near(centre, 0.3), 0.18 * self.length_px, chip, False)

    def carpet(self, kind: str, count: int) -> None:
        """Fallen leaves, broad-leaved weeds or gravel: many of one kind, alike in size and colour."""
        rng = self.rng
        palette = STONE if kind == "stone" else (DEAD_LEAF, FOLIAGE)[rng.integers(2)]
        base, typical = pick_colour(rng, palette), self.length_px * log_uniform(rng, 0.35, 1.0)
        shape, alike = self._shape(kind), kind == "leaf" and rng.random() < 0.5
        for _ in range(count):
            colour = (base + pick_colour(rng, palette)) / 2
            size = typical * log_uniform(rng, 0.55, 1.5)
            self._add(shape if alike else self._shape(kind), self.anywhere(), size, Finish(colour, base, 0.1), False)

    def _shape(self, kind: str) -> Relief:
        return self.props.look_alikes[kind][self.rng.integers(len(self.props.look_alikes[kind]))]

    def _near(self, centre: tuple[float, float], lengths: float) -> tuple[float, float]:
        angle, reach = self.rng.uniform(0, 2 * np.pi), lengths * self.length_px
        return centre[0] + reach * np.cos(angle), centre[1] + reach * np.sin(angle)

    def _mine_colour(self, centre: tuple[float, float]) -> np.ndarray:
        """Often close to the ground's colour, but never so close that the label would mark nothing."""
        rng = self.rng
        x, y = (max(int(value) - 10, 0) for value in centre)
        ground = self.canvas[y : y + 20, x : x + 20].reshape(-1, 3).mean(axis=0) / self.light.gain
        while True:
            chance, faded = rng.random(), 0.6 * rng.random() ** 2.5
            colour = pick_colour(rng, MINE_COLOURS) * (1 - faded) + faded * 0.88
            if chance < 0.2:
                colour = ground * pick_colour(rng, [(255, 255, 255)], 0.1)
            elif chance > 0.94:
                colour = rng.uniform(0.1, 0.95, 3).astype(np.float32)  # Training copies come in any colour.
            if np.linalg.norm(0.92 * colour - ground) > MIN_CONTRAST:
                return colour

    def _add(
        self, shape: Relief, centre: tuple[float, float], length_px: float, finish: Finish, covered: bool
    ) -> Stamp | None:
        rng = self.rng
        cover = rng.choice(["ground", "grass", "leaf"], p=[0.4, 0.45, 0.15]) if covered else None
        buried = rng.uniform(0.03, 0.35) if cover == "ground" else 0.0
        stamp = paint(self.canvas, shape, centre, length_px, finish, self.light, rng, buried)
        if stamp is None:
            return None
        patch = self.canvas[stamp.window]
        local = (centre[0] - stamp.window[1].start, centre[1] - stamp.window[0].start)
        if cover == "grass":
            rim = np.vstack([patch[0], patch[-1]])
            colours = rim[rng.integers(len(rim), size=4)] * rng.uniform(0.9, 1.4)
            if rng.random() < 0.3:
                colours = np.array([pick_colour(rng, [*FOLIAGE, *STRAW]) * self.light.gain for _ in range(4)])
            roots = rng.normal(local, 0.3 * length_px, (rng.integers(3, 22), 2))
            width_px = max(1, round(length_px * rng.uniform(0.025, 0.07)))
            stamp.showing[:] *= 1 - paint_blades(patch, roots, 0.6 * length_px, width_px, colours, rng)
        elif cover == "leaf":
            colour = pick_colour(rng, [*DEAD_LEAF, *FOLIAGE])
            spot, size = self._near(local, rng.uniform(0.25, 0.45)), length_px * rng.uniform(0.35, 0.65)
            if leaf := paint(patch, self._shape("leaf"), spot, size, Finish(colour, colour), self.light, rng):
                stamp.showing[leaf.window] *= 1 - leaf.shape
        return stamp


def box_and_cover(stamp: Stamp) -> tuple[list[float], float] | None:
    """The box round a painted object and the share of it that is hidden, or None if it is off the canvas."""
    x, y, width, height = cv2.boundingRect((stamp.shape > 0.3).astype(np.uint8))
    if not width:
        return None
    x, y = x + stamp.window[1].start, y + stamp.window[0].start
    return [x - 0.5, y - 0.5, x + width + 0.5, y + height + 0.5], 1 - float(stamp.showing.sum() / stamp.shape.sum())


def recolour(canvas: np.ndarray, rng: Rng) -> np.ndarray:
    """The same ground in another soil or season."""
    hsv = cv2.cvtColor(canvas, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.normal(0, 22)) % 360
    hsv[..., 1] = np.minimum(hsv[..., 1] * log_uniform(rng, 0.4, 1.6), 1)
    hsv[..., 2] *= (rng.uniform(0.3, 0.7) / max(float(hsv[..., 2].mean()), 0.05)) ** 0.7
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


def photograph(canvas: np.ndarray, length_px: float, rng: Rng) -> np.ndarray:
    """Add tree shadows, then a camera's exposure, blur, noise and sharpening. Returns 8-bit RGB."""
    if rng.random() < 0.25:
        field = fractal(rng, canvas.shape, length_px * log_uniform(rng, 0.8, 8), 0.45)
        shade = np.array([0.9, 1, 1.15], np.float32) * rng.uniform(0.3, 0.7)
        canvas = blend(canvas, canvas * shade, (field - rng.uniform(-0.3, 1)) * log_uniform(rng, 1.5, 8))
    exposure = np.exp(rng.normal(0.03, 0.2) + rng.normal(0, 0.05, 3)).astype(np.float32)
    haze = 0.3 * rng.random() ** 3
    canvas = canvas * (exposure * (1 - haze)) + haze * 0.8
    canvas = cv2.GaussianBlur(canvas, (0, 0), max(0.3, length_px * log_uniform(rng, 0.006, 0.033)))
    if rng.random() < 0.15:
        streak = np.zeros((15, 15), np.float32)
        x, y = np.clip(rng.normal(0, 0.035 * length_px, 2), -7, 7).round().astype(int).tolist()
        cv2.line(streak, (7 - x, 7 - y), (7 + x, 7 + y), (1,))
        canvas = cv2.filter2D(canvas, -1, streak / streak.sum())
    canvas += (log_uniform(rng, 0.002, 0.03) * noise(rng, canvas.shape, rng.uniform(1, 1.8)))[..., None]
    if rng.random() < 0.4:
        canvas += rng.uniform(0.3, 1.5) * (canvas - cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.8, 1.8)))
    return to_bytes(canvas)


def to_bytes(canvas: np.ndarray) -> np.ndarray:
    return (canvas.clip(0, 1) * 255 + 0.5).astype(np.uint8)
