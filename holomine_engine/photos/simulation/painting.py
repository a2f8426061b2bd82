"""Lighting a shape and painting it on the ground. Ordnance and look-alikes go through the same code."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...detection.simulation import Rng, log_uniform, noise
from .projection import Light, Posed, cells_of, nearest_points, pose, shadow_heights
from .solids import FINEST_PX, Solid, unit
from .texture import RUST, SOIL, blend, pick_colour

GAMMA = 2.2
MAX_GRAIN = 0.13  # The spread of the factors that roughen a face.
_SKY = np.array([0.92, 1.0, 1.12], np.float32)


@dataclass(frozen=True)
class Finish:
    """An object's surface. Shares run from 0 to 1."""

    colours: np.ndarray  # (4, 3): the RGB of each part
    gloss: float = 0.0
    metal_parts: tuple[int, ...] = ()
    dust: float = 0.0
    rust: float = 0.0


@dataclass(frozen=True)
class Stamp:
    """Where an object was painted: a window of the canvas, its shape above ground there, and the part that shows."""

    window: tuple[slice, slice]
    shape: np.ndarray
    showing: np.ndarray
    buried: float  # The share of its outline that is under the ground.


@dataclass(frozen=True)
class _Surface:
    """What the camera sees of an object, for each of the n pixels that it covers."""

    mask: np.ndarray  # Those pixels, in the object's own small picture.
    normals: np.ndarray  # (n, 3)
    parts: np.ndarray
    tints: np.ndarray  # (n, 3)
    heights: np.ndarray
    sunlit: np.ndarray
    hollow: np.ndarray  # The share of the sky that is hidden.


def paint(
    canvas: np.ndarray,
    solid: Solid,
    centre: tuple[float, float],
    length_px: float,
    finish: Finish,
    light: Light,
    rng: Rng,
    sunk: float = 0.0,
    overgrown: float = 0.0,
) -> Stamp | None:
    """Paint an object in a random pose, with its shadow, on an RGB canvas in 0..1. None if it is off the canvas.

    `sunk` of its height lies under the ground. What grows in the canvas's own picture reaches over its edge if it is a
    little `overgrown`, and over its middle too at 1.
    """
    zoom = min(2.0, FINEST_PX / length_px)  # Objects are drawn enlarged, for clean edges.
    fine_px = zoom * length_px
    posed = pose(solid, fine_px, light, sunk, rng)
    reach = np.hstack([posed.seen_at[:2, :600], posed.shadow_at[:, :600]]) / zoom + np.array(centre)[:, None]
    left, top = np.floor(reach.min(axis=1) - 0.2 * length_px - 1).astype(int).tolist()
    right, bottom = np.ceil(reach.max(axis=1) + 0.2 * length_px + 1).astype(int).tolist()
    window = np.s_[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    ground = canvas[window]
    if not ground.size:
        return None
    shape = (round((bottom - top) * zoom), round((right - left) * zoom))
    origin = (np.array([left, top]) - centre) * zoom

    shadows = shadow_heights(posed, origin, shape)
    seen = _surface(posed, origin, shadows, light, fine_px, rng)
    ground_colour = np.array(cv2.mean(ground)[:3], np.float32)
    layers = np.zeros((*shape, 4), np.float32)
    colours = _lit(seen, _albedo(seen, finish, ground_colour, fine_px, rng), finish, light, ground_colour, rng)
    opacity = _above_ground(seen, fine_px, rng) if sunk else np.ones(len(colours), np.float32)
    layers[seen.mask] = np.c_[colours * opacity[:, None], opacity]

    def on_canvas(layer: np.ndarray) -> np.ndarray:
        whole = cv2.resize(layer, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        return whole[max(-top, 0) :, max(-left, 0) :][: ground.shape[0], : ground.shape[1]]

    daylight = on_canvas(_daylight(shadows, layers[..., 3], light, fine_px, rng))
    layers = on_canvas(layers)
    alpha = layers[..., 3].copy()
    painted = ground * (daylight * (1 - alpha))[..., None] + layers[..., :3] * _grain(ground, length_px, rng)
    growth = _growth(ground, alpha, overgrown, length_px, rng) if overgrown else np.zeros_like(alpha)
    canvas[window] = blend(painted, ground, growth)
    return Stamp(window, alpha, alpha * (1 - growth), 1 - float(opacity.mean()))


def _grain(ground: np.ndarray, length_px: float, rng: Rng) -> np.ndarray:
    """Factors (rows, columns, 3) that give an object the ground's fine detail, or a smooth face would mark a render."""
    elsewhere = np.ascontiguousarray(ground[::-1, ::-1]) + 0.05
    detail = elsewhere / cv2.GaussianBlur(elsewhere, (0, 0), length_px * log_uniform(rng, 0.03, 0.15)) - 1
    return np.asarray(1 + min(1.0, MAX_GRAIN / (float(detail.std()) + 1e-6)) * rng.random() ** 2 * detail)


def _growth(ground: np.ndarray, alpha: np.ndarray, overgrown: float, length_px: float, rng: Rng) -> np.ndarray:
    """How far the ground stays in front of the object at each pixel. What is bright in a picture of it stands tall."""
    brightness = cv2.GaussianBlur(ground.mean(axis=2), (0, 0), 0.012 * length_px + 0.3)
    detail = brightness - cv2.GaussianBlur(brightness, (0, 0), length_px * log_uniform(rng, 0.04, 0.2))
    inside = cv2.GaussianBlur(alpha, (0, 0), 0.06 * length_px)
    needed = 1 - 1.4 * overgrown + (7 - 4.5 * overgrown) * (inside - 0.45).clip(0)
    return np.asarray((2 * (detail / (detail.std() + 0.004) - needed)).clip(0, 1))


def _surface(posed: Posed, origin: np.ndarray, shadows: np.ndarray, light: Light, fine_px: float, rng: Rng) -> _Surface:
    shape = (shadows.shape[0], shadows.shape[1])
    nearest = nearest_points(posed, origin, shape)
    mask = nearest >= 0
    index = nearest[mask]
    normals = posed.solid.normals[index] @ posed.turn.T
    normals *= np.where(normals @ light.to_camera[2] < -0.2, -1, 1)[:, None]  # The inside of a thin wall.
    dents = np.stack([noise(rng, shape, fine_px * log_uniform(rng, 0.04, 0.25))[mask] for _ in range(3)], axis=1)
    normals = unit(normals + rng.uniform(0, 0.08) * dents)

    heights = posed.points[2, index]
    overhead = shadows.ravel()[cells_of(posed.shadow_at[:, index], origin, shape)] - heights
    relief = np.zeros(shape, np.float32)
    relief[mask] = heights.clip(0)
    reach = 0.04 * fine_px
    hollow = ((cv2.GaussianBlur(relief, (0, 0), reach)[mask] - heights) * (0.7 / reach)).clip(0, 0.6)
    hollow = np.maximum(hollow, 0.45 * (1 - heights / (0.12 * fine_px)).clip(0, 1) * (1 - normals[:, 2].clip(0)))
    sunlit = (2 - overhead / 1.5).clip(0, 1)
    return _Surface(mask, normals, posed.solid.parts[index], posed.solid.tints[index], heights, sunlit, hollow)


def _albedo(seen: _Surface, finish: Finish, ground_colour: np.ndarray, fine_px: float, rng: Rng) -> np.ndarray:
    """Each pixel's own colour, (n, 3): paint, then rust, then dust."""

    def blotches() -> np.ndarray:
        coarse = noise(rng, seen.mask.shape, fine_px * log_uniform(rng, 0.12, 0.5))
        return np.asarray((0.85 * coarse + 0.5 * noise(rng, seen.mask.shape, fine_px * 0.04))[seen.mask])

    albedo = finish.colours[seen.parts] * seen.tints * (1 + rng.uniform(0, 0.07) * blotches())[:, None]
    if finish.rust:
        rust = pick_colour(rng, RUST) * (1 + 0.15 * blotches())[:, None]
        albedo = blend(albedo, rust, blotches() + 4 * finish.rust - 1.8)
    if finish.dust:
        soil = ground_colour if ground_colour[0] > ground_colour[1] else pick_colour(rng, SOIL)
        settled = 0.4 + 0.4 * seen.normals[:, 2] + 1.5 * seen.hollow + rng.uniform(0.1, 0.6) * blotches()
        albedo = blend(albedo, soil * rng.uniform(0.9, 1.25), finish.dust * settled)
    return albedo.clip(0.01)


def _lit(
    seen: _Surface, albedo: np.ndarray, finish: Finish, light: Light, ground_colour: np.ndarray, rng: Rng
) -> np.ndarray:
    """Each pixel's colour, (n, 3), under the sun, the sky and the light that the ground throws back."""
    sun = np.array(light.sun, np.float32)
    camera = light.to_camera[2]
    up = seen.normals[:, 2:]
    direct = light.direct * (seen.normals @ sun).clip(0) * seen.sunlit / (0.25 + 0.75 * sun[2])
    from_sky = (1 - light.direct) * (0.55 + 0.45 * up) * _SKY**light.direct
    ambient = (from_sky + (0.5 - 0.5 * up) * ground_colour**GAMMA) * (1 - seen.hollow)[:, None]
    radiance = albedo**GAMMA * (direct[:, None] + ambient)

    metal = np.isin(seen.parts, finish.metal_parts)
    gloss = np.where(metal, max(finish.gloss, 0.5), finish.gloss) * (1 - finish.dust) * (1 - finish.rust)
    sharpness = log_uniform(rng, 8, 90)
    halfway = (sun + camera) / np.linalg.norm(sun + camera)
    glint = (seen.normals @ halfway).clip(0) ** sharpness * math.sqrt(sharpness) / 8
    towards = (seen.normals @ camera).clip(0, 1)
    mirrors_sky = (2 * towards * up[:, 0] - camera[2] + 0.2).clip(0, 1)
    sheen = (0.05 + 0.4 * (1 - towards) ** 3) * mirrors_sky * (1 - seen.hollow)
    shine = gloss * ((0.12 + light.direct) * glint * seen.sunlit * (1 + metal) + sheen)
    return np.asarray((radiance + shine[:, None]).clip(0) ** (1 / GAMMA) * light.gain, np.float32)


def _above_ground(seen: _Surface, fine_px: float, rng: Rng) -> np.ndarray:
    """How far each pixel stands clear of the uneven soil, snow or turf, from 0 to 1."""
    bumps = noise(rng, seen.mask.shape, fine_px * log_uniform(rng, 0.05, 0.4))[seen.mask]
    level = bumps * rng.uniform(0.05, 0.25) * max(float(seen.heights.max()), 0)
    return np.asarray(((seen.heights - level) * rng.uniform(0.5, 1.5) + 0.5).clip(0, 1), np.float32)


def _daylight(shadows: np.ndarray, opacity: np.ndarray, light: Light, fine_px: float, rng: Rng) -> np.ndarray:
    """The factor by which the object darkens each pixel of ground round it."""
    cast = cv2.GaussianBlur((shadows / 1.5).clip(0, 1), (0, 0), rng.uniform(0.7, 1.8))
    tallness = min(1.0, 0.4 + 3 * float(shadows.max()) / fine_px)
    contact = cv2.GaussianBlur(np.ascontiguousarray(opacity), (0, 0), 0.065 * fine_px * tallness)
    lit = (1 - light.direct * cast) * (1 - rng.uniform(0.1, 1.25) * tallness * contact)
    return cv2.pow(lit.clip(0.03), 1.2 / GAMMA)


def _shift(layer: np.ndarray, right: float, down: float) -> np.ndarray:
    return cv2.warpAffine(layer, np.array([[1.0, 0, right], [0, 1.0, down]]), layer.shape[1::-1])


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
