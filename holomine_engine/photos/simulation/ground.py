"""Bare ground to put objects on: made up, or cut from real photos."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...detection.datasets import label_path
from ...detection.fingerprints import fingerprint
from ...detection.labels import read_boxes
from ...detection.simulation import Rng, fractal, log_uniform, noise
from ...errors import InputError
from ...files import images
from ...files.disk import walk
from ...language import tr
from .painting import paint_blades
from .projection import Light
from .texture import FOLIAGE, SOIL, STRAW, blend, pick_colour

KINDS = ("grass", "dry grass", "soil", "snow")
MAX_GROUND_PHOTOS = 1000
MAX_GROUND_PX = 1_000_000_000  # 3 GB decoded.


@dataclass(frozen=True)
class GroundPhoto:
    """A photo to render onto."""

    picture: np.ndarray
    objects: np.ndarray  # Labelled boxes, which crops stay clear of.
    fingerprint: str
    weight: float  # How often it is drawn, beside the others.


def read_ground(folder: Path, rng: Rng) -> list[GroundPhoto]:
    """The folder's photos, or a random choice of as many as fit in memory."""
    paths = [path for path in walk(folder) if path.suffix.lower() in images.SUFFIXES]
    if not paths:
        raise InputError(tr("{folder} holds no photos of ground.", folder=folder))
    in_folder = Counter(path.parent for path in paths)
    photos = []
    pixels = 0
    for index in rng.permutation(len(paths))[:MAX_GROUND_PHOTOS]:
        picture = images.read_rgb(paths[index])
        labels = label_path(paths[index])
        objects = read_boxes(labels, picture.shape[1], picture.shape[0])[0] if labels else np.empty((0, 4))
        # Sites differ a hundredfold in size, and a large one must not crowd out the rest.
        weight = picture.size**0.25 / in_folder[paths[index].parent] ** 0.6
        photos.append(GroundPhoto(picture, objects, fingerprint(picture), weight))
        if (pixels := pixels + picture.size // 3) > MAX_GROUND_PX:
            break
    return photos


def real_ground(photos: list[GroundPhoto], size: int, rng: Rng, shrink: float = 1.0) -> np.ndarray:
    """A square of a photo, RGB in 0..1, free of labelled objects and of blank margins.

    It is made about `shrink` times smaller. A photo that is too small for that is repeated in mirror image.
    """
    weights = np.array([photo.weight for photo in photos])
    for attempt in range(500):
        photo = photos[rng.choice(len(photos), p=weights / weights.sum())]
        height, width = photo.picture.shape[:2]
        wanted = round(size * shrink * log_uniform(rng, 0.7, 2))
        # Small tiles with an object in the middle have room only in their corners.
        side = max(1, min(wanted, height, width) >> attempt // 125)
        left = rng.integers(width - side + 1)
        top = rng.integers(height - side + 1)
        touched = (photo.objects[:, :2] < (left + side, top + side)) & (photo.objects[:, 2:] > (left, top))
        crop = photo.picture[top : top + side, left : left + side]
        if not touched.all(axis=1).any() and (crop[::8, ::8].min(axis=2) > 252).mean() < 0.3:
            crop = images.rescale(crop, max(size / wanted, size / side / 3))
            missing = max(0, size - len(crop))
            crop = cv2.copyMakeBorder(crop, 0, missing, 0, missing, cv2.BORDER_REFLECT)[:size, :size]
            return np.ascontiguousarray(np.rot90(crop, int(rng.integers(4)))).astype(np.float32) / 255
    raise InputError(tr("The ground photos have no room clear of labelled objects and blank margins."))


def made_ground(kind: str, shape: tuple[int, int], px_per_m: float, light: Light, rng: Rng) -> np.ndarray:
    """Procedural ground of one of KINDS, RGB in 0..1."""
    palette = [(235, 238, 245), (205, 213, 230)] if kind == "snow" else SOIL
    patches = fractal(rng, shape, px_per_m * log_uniform(rng, 0.15, 1.5))
    canvas = blend(pick_colour(rng, palette, 0.03), pick_colour(rng, palette, 0.03), 0.5 + 0.4 * patches)
    grain_px = px_per_m * log_uniform(rng, 0.03, 0.3)
    bumps = fractal(rng, shape, grain_px, rng.uniform(0.3, 0.65))
    if rng.random() < 0.4:
        bumps = abs(bumps) * rng.choice([-1.5, 1.5]).item()  # Clods, or cracks.
    slope = sum(cv2.Sobel(bumps, cv2.CV_32F, 1 - axis, axis) * light.sun[axis] for axis in (0, 1))
    contrast = rng.uniform(0.02, 0.07 if kind == "snow" else 0.2)
    speckle = rng.uniform(0.01, 0.07) * noise(rng, shape, rng.uniform(1, 2.5))
    canvas *= (1 + contrast * np.tanh(slope / np.std(slope)) + 0.04 * bumps + speckle)[..., None]

    grassy = "grass" in kind
    if grassy:
        canvas *= rng.uniform(0.45, 0.9)
    per_m2 = log_uniform(rng, 2500, 14000) if grassy else log_uniform(rng, 3, 500)
    for layer in range(2 if grassy else 1):
        roots = rng.random((int(per_m2 * shape[0] * shape[1] / px_per_m**2) + 1, 2)) * shape[::-1]
        tufts = fractal(rng, shape, px_per_m * log_uniform(rng, 0.1, 1.5))[
            roots[:, 1].astype(int), roots[:, 0].astype(int)
        ]
        roots = roots[tufts + rng.normal(0, 0.6, len(roots)) > rng.uniform(-1.5, 0.3)]
        dry = (kind != "grass") != (layer == 0 and rng.random() < 0.4)
        colours = pick_colour(rng, STRAW if dry else FOLIAGE) * np.exp(
            rng.normal(0, 0.04, (16, 3)) + np.sort(rng.normal(0, 0.2, (16, 1)), axis=0)
        )
        paint_blades(canvas, roots, px_per_m * log_uniform(rng, 0.03, 0.16), int(rng.integers(1, 3)), colours, rng)
    return canvas * (1 + 0.06 * patches)[..., None]
