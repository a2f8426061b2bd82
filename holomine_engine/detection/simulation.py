"""What the simulators of every sensor share: random fields, users' meshes, and the data set's files."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .. import __version__
from ..errors import InputError
from ..files.disk import write_whole
from ..language import tr
from .datasets import MANIFEST, MANIFEST_FORMAT
from .labels import yolo_text

Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float) -> float:
    """A random number between the two limits, as likely in each factor of ten."""
    return float(low * (high / low) ** rng.random())


def noise(rng: Rng, shape: tuple[int, ...], grain_px: float) -> np.ndarray:
    """A smooth field of about unit spread, with features `grain_px` across."""
    height, width = shape[:2]
    grain_px = max(grain_px, 1.0)
    coarse = rng.standard_normal((int(height / grain_px) + 2, int(width / grain_px) + 2), dtype=np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def fractal(rng: Rng, shape: tuple[int, ...], grain_px: float, roughness: float = 0.6) -> np.ndarray:
    """Noise with detail at every scale below `grain_px`."""
    field = noise(rng, shape, grain_px)
    weight = 1.0
    while (grain_px := grain_px / 2.3) >= 1:
        weight *= roughness
        field += weight * noise(rng, shape, grain_px)
    return field / max(float(field[::4, ::4].std()), 1e-6)


def read_mesh(path: Path) -> Any:
    """A user's 3D model."""
    import trimesh

    try:
        mesh = trimesh.load_mesh(path)
    except Exception as error:  # Each of trimesh's parsers fails in its own way.
        raise InputError(
            tr("{file} cannot be read as an STL, OBJ, PLY or GLB mesh: {error}", file=path.name, error=error)
        ) from None
    if not len(mesh.faces) or not mesh.area > 0:
        raise InputError(tr("{file} holds no surface.", file=path.name))
    return mesh


def write_image(out: Path, name: str, jpeg: bytes, boxes: np.ndarray, size_px: int, kind: int = 0) -> str:
    """One square image of a data set, and its labels, all of class number `kind`. Returns its file's name."""
    write_whole(out / "labels" / f"{name}.txt", yolo_text(boxes, [kind] * len(boxes), size_px, size_px))
    write_whole(out / "images" / f"{name}.jpg", jpeg)
    return f"{name}.jpg"


def write_manifest(out: Path, **facts: Any) -> None:
    """Note how a rendered data set was made."""
    write_whole(
        out / MANIFEST, json.dumps({"format": MANIFEST_FORMAT, "version": __version__, "simulated": True, **facts})
    )
