"""Shapes from pictures and files: a user's mesh or cut-outs, and plants cut out of photos of ground."""

from pathlib import Path

import cv2
import numpy as np

from ...detection.simulation import Rng, read_mesh
from ...errors import InputError
from ...files import images
from ...files.disk import walk
from ...language import tr
from .solids import GRID, LENGTH, POINTS_PER_UNIT2, Solid, assemble, pillow, relief, surface

MAX_MESH_POINTS = 200_000
ROUND_RATIO = 0.8  # A long mesh that is at least this thick for its breadth can lie at any angle.
PLANT_PX = (16, 170)  # The lengths of the plants that are cut out.
PLANTS_A_PHOTO = 6


def from_mesh(path: Path, rng: Rng) -> Solid:
    """The mesh lying on its broad side, either way up. Its units and axes do not matter."""
    import trimesh

    mesh = read_mesh(path)
    points, faces = trimesh.sample.sample_surface(mesh, MAX_MESH_POINTS, seed=int(rng.integers(2**31)))[:2]
    axes = np.linalg.eigh(np.cov(points.T))[1][:, ::-1]
    points = points @ axes
    length, breadth, thickness = np.ptp(points, axis=0)
    scale = LENGTH / max(length, breadth)
    points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) * scale
    count = int(mesh.area * scale**2 * POINTS_PER_UNIT2) + 1
    skin = surface(points[:count], mesh.face_normals[faces[:count]] @ axes, 0)
    return assemble([skin], rng, overturned_share=0.5, rolls=bool(thickness > ROUND_RATIO * breadth))


def from_cutouts(folder: Path, rng: Rng) -> list[Solid]:
    """Pictures of the object with a transparent background. They keep their own colours."""
    paths = [path for path in walk(folder) if path.suffix.lower() in images.SUFFIXES]
    if not paths:
        raise InputError(
            tr("{folder} holds no cut-outs. Give PNG pictures with a transparent background.", folder=folder)
        )
    solids = []
    for path in paths:
        with images.opened(path) as image:
            rgba = np.asarray(image.convert("RGBA"))
        opaque = rgba[..., 3] > 127
        if opaque.all() or not opaque.any():
            raise InputError(
                tr("{file} is not a cut-out: it needs an object on a transparent background.", file=path.name)
            )
        solids.append(cutout(rgba[..., :3], opaque, rng))
    return solids


def cutout(picture: np.ndarray, mask: np.ndarray, rng: Rng) -> Solid:
    """The masked part of an 8-bit RGB picture, as a thin cushion in the picture's colours."""
    rgba = np.dstack([picture.astype(np.float32) / 255, mask.astype(np.float32)])
    mean = rgba[mask, :3].mean(axis=0)
    rgba[~mask, :3] = mean  # Or the old background would bleed in as a fringe.
    (x, y), radius = cv2.minEnclosingCircle(np.argwhere(mask)[:, ::-1].astype(np.float32))
    scale = LENGTH / (2 * radius + 1)
    shift = np.array([[1, 0, GRID / 2 - x * scale], [0, 1, GRID / 2 - y * scale]])
    placed = cv2.warpAffine(images.rescale(rgba, scale), shift, (GRID, GRID), borderValue=(*mean.tolist(), 0))
    inside = placed[..., 3] > 0.5 * placed[..., 3].max()
    return assemble([relief(inside, 7 * pillow(inside, 4), rng, placed[..., :3])], rng)


def plants_in(picture: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Green plants that stand alone on bare ground in an 8-bit RGB picture: each one's pixels and mask."""
    red, green, blue = cv2.split(cv2.blur(picture, (3, 3)).astype(np.float32))
    leafy = (2 * green - red - blue > 0.12 * (red + green + blue) + 6) & (green > red)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(leafy.astype(np.uint8))
    plants = []
    for label, (left, top, width, height, area) in enumerate(stats.tolist()[1:], 1):
        whole = left > 0 and top > 0 and left + width < picture.shape[1] and top + height < picture.shape[0]
        if whole and PLANT_PX[0] <= max(width, height) <= PLANT_PX[1] and area > 0.3 * width * height:
            window = np.s_[top : top + height, left : left + width]
            plants.append((picture[window], labels[window] == label))
    # On a lawn the patches are not plants.
    return plants[:PLANTS_A_PHOTO] if leafy.mean() < 0.35 else []
