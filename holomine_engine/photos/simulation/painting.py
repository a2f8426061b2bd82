"""Lighting a relief and laying it on the ground. Mines and look-alikes go through the same code."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng, log_uniform, noise
from .shapes import GRID_PX, LENGTH_PX, Relief
from .texture import blend

GAMMA = 1 / 2.2


@dataclass(frozen=True)
class Light:
    """What all objects in one scene share: the sun, and the slant of the view."""

    sun: tuple[float, float, float]  # Towards the sun: right, down the picture, up.
    direct: float  # The share of light that comes straight from it; 0 when overcast.
    gain: float
    squash: float  # The cosine of the angle from straight down.
    squash_angle: float


@dataclass(frozen=True)
class Finish:
    colour: np.ndarray
    accent: np.ndarray
    gloss: float = 0.0


@dataclass(frozen=True)
class Stamp:
    """Where an object was painted: a window of the canvas, its whole shape there, and the part that shows."""

    window: tuple[slice, slice]
    shape: np.ndarray
    showing: np.ndarray


def random_light(rng: Rng, gain: float = 1.0, oblique_share: float = 0.35) -> Light:
    azimuth, elevation = rng.uniform(0, 2 * np.pi), math.radians(rng.uniform(18, 75))
    sun = (math.cos(azimuth) * math.cos(elevation), math.sin(azimuth) * math.cos(elevation), math.sin(elevation))
    direct = rng.uniform(0.45, 0.88) if rng.random() < 0.6 else rng.uniform(0, 0.3)
    squash = rng.uniform(0.5, 1) if rng.random() < oblique_share else 1.0
    return Light(sun, direct, gain, squash, rng.uniform(0, np.pi))


def _turn(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _shift(layer: np.ndarray, right: float, down: float) -> np.ndarray:
    return cv2.warpAffine(layer, np.array([[1.0, 0, right], [0, 1.0, down]]), layer.shape[1::-1])


def _shade(
    height: np.ndarray, light: Light, tilt: np.ndarray, gloss: float, length_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Diffuse light, with the object's shadows on itself, and the highlight."""
    east = cv2.Sobel(height, cv2.CV_32F, 1, 0, scale=-0.125) + float(tilt[0])
    south = cv2.Sobel(height, cv2.CV_32F, 0, 1, scale=-0.125) + float(tilt[1])
    up = 1 / np.sqrt(1 + east * east + south * south)
    x, y, z = light.sun
    reach = 0.05 * length_px
    shadowed = ((_shift(height, -x * reach, -y * reach) - height - z * reach) * (4 / reach)).clip(0, 1)
    facing = ((east * x + south * y + z) * up).clip(0) * (1 - shadowed)
    hollow = ((cv2.GaussianBlur(height, (0, 0), reach) - height) * (0.9 / reach)).clip(0, 0.6)
    diffuse = light.direct * facing / (0.3 + 0.7 * z) + (1 - light.direct) * (0.45 + 0.55 * up) * (1 - hollow)
    half = math.sqrt(x * x + y * y + (z + 1) ** 2)
    glint = cv2.pow(((east * x + south * y + z + 1) * up / half).clip(0), 40)
    return cv2.pow(diffuse, GAMMA), gloss * (0.25 + light.direct) * glint * (1 - shadowed)


def paint(
    canvas: np.ndarray,
    shape: Relief,
    centre: tuple[float, float],
    length_px: float,
    finish: Finish,
    light: Light,
    rng: Rng,
    buried: float = 0.0,
) -> Stamp | None:
    """Paint an object in a random pose, with its shadow. The ground shows through `buried` of it."""
    half = math.ceil(0.8 * length_px) + 2
    left, top = int(centre[0]) - half, int(centre[1]) - half
    window = np.s_[max(top, 0) : max(top + 2 * half, 0), max(left, 0) : max(left + 2 * half, 0)]
    ground = canvas[window]
    if not ground.size:
        return None
    fine = 2 if length_px < 44 else 1  # Small objects are drawn enlarged, for clean edges.
    size = (ground.shape[1] * fine, ground.shape[0] * fine)
    scale = fine * length_px / LENGTH_PX
    tilt = rng.normal(0, 0.16 if rng.random() < 0.8 else 0.5, 2)
    lean = np.diag(1 / np.sqrt(1 + tilt**2))
    slant = _turn(light.squash_angle) @ np.diag([1, light.squash]) @ _turn(-light.squash_angle)
    pose = scale * slant @ lean @ _turn(rng.uniform(0, 2 * np.pi)) @ np.diag([1, rng.choice([-1, 1])])
    middle = (np.array(centre) - (window[1].start, window[0].start)) * fine - 0.5
    placing = np.c_[pose, middle - pose @ np.full(2, (GRID_PX - 1) / 2)]
    alpha, height, tone, accent = cv2.split(
        cv2.warpAffine(shape.layers, placing, size, borderMode=cv2.BORDER_REPLICATE)
    )
    height = height * scale

    diffuse, glint = _shade(height, light, tilt, finish.gloss, fine * length_px)
    if shape.photo is None:
        albedo = blend(finish.colour, finish.accent, accent)
    else:
        albedo = cv2.warpAffine(shape.photo, placing, size, borderMode=cv2.BORDER_REPLICATE) * finish.colour
    colour = (albedo * (diffuse * tone)[..., None] + glint[..., None]) * light.gain
    if light.squash < 1:
        # Seen at a slant, the object shows its side.
        depth = 0.45 * float(height.max()) * math.sqrt(1 - light.squash**2)
        side = _shift(alpha, -depth * math.sin(light.squash_angle), depth * math.cos(light.squash_angle))
        colour = blend(albedo * (light.gain * rng.uniform(0.55, 0.95)), colour, alpha)
        alpha = np.maximum(alpha, side)
    if fine > 1:
        colour = cv2.resize(colour * alpha[..., None], ground.shape[1::-1])
        alpha = cv2.resize(alpha, ground.shape[1::-1])
        colour /= np.maximum(alpha, 1e-3)[..., None]

    opacity = alpha * _uncovered(alpha, buried, length_px, rng) if buried else alpha
    x, y, z = light.sun
    throw = min(float(height.max()) / fine * rng.uniform(0.3, 1.2) / z, 0.25 * length_px)
    cast = np.maximum(_shift(opacity, -x * throw, -y * throw), _shift(opacity, -x * throw / 2, -y * throw / 2))
    contact = cv2.GaussianBlur(opacity, (0, 0), 0.06 * length_px)
    lit = (1 - light.direct * cv2.GaussianBlur(cast, (0, 0), 0.6)) * (1 - rng.uniform(0, 0.75) * contact)
    dusty = blend(colour, ground, np.full_like(alpha, rng.uniform(0, 0.3) * rng.random() ** 2))
    canvas[window] = blend(ground * cv2.pow(lit.clip(0.02), 1.3 * GAMMA)[..., None], dusty, opacity)
    return Stamp(window, alpha, opacity.copy())


def _uncovered(alpha: np.ndarray, buried: float, length_px: float, rng: Rng) -> np.ndarray:
    """Where soil, snow or turf leaves the object showing. It creeps in from the outline, or from one side."""
    solid = alpha > 0.5
    if not solid.any():
        return np.ones_like(alpha)
    field = noise(rng, alpha.shape, length_px * log_uniform(rng, 0.1, 0.8))
    field += rng.uniform(2, 8) * cv2.GaussianBlur(alpha, (0, 0), 0.1 * length_px)
    return ((field - float(np.quantile(field[solid], buried))) * rng.uniform(3, 8) + 0.5).clip(0, 1)


def paint_blades(
    canvas: np.ndarray, roots: np.ndarray, length_px: float, width_px: int, colours: np.ndarray, rng: Rng
) -> np.ndarray:
    """Draw grass, straw or needles from `roots`, in the given RGB colours. Returns their opacity."""
    count = len(roots)
    angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, rng.choice([0.5, 3, 3]), count)
    steps = [angles, angles + rng.normal(0, 0.4, count)]
    reach = length_px * rng.uniform(0.15, 0.7, (count, 1))
    first, second = (np.c_[np.cos(angle), np.sin(angle)] * reach for angle in steps)
    lines = np.rint(np.stack([roots, roots + first, roots + first + second], axis=1) * 32).astype(np.int32)
    layer = np.zeros((2 * canvas.shape[0], 2 * canvas.shape[1], 4), np.uint8)
    for batch, colour in zip(np.array_split(lines, len(colours)), colours, strict=True):
        cv2.polylines(layer, list(batch), False, (*np.clip(colour * 255, 0, 255).tolist(), 255), width_px, shift=4)
    drawn = cv2.resize(layer, canvas.shape[1::-1]).astype(np.float32) / 255
    opacity = np.ascontiguousarray(drawn[..., 3])
    canvas *= ((1 - rng.uniform(0, 0.45) * _shift(opacity, *rng.normal(0, 1.2, 2))) * (1 - opacity))[..., None]
    canvas += drawn[..., :3]
    return opacity
