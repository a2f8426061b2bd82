"""Reliefs from a user's mesh or cut-outs, for ordnance other than the PFM-1."""

from pathlib import Path

import cv2
import numpy as np

from ...detection.simulation import Rng, read_mesh
from ...errors import InputError
from ...files import images
from ...files.disk import walk
from .shapes import GRID_PX, LENGTH_PX, Relief, pillow, relief

SURFACE_SAMPLES = 200_000  # Enough that every grid cell under the mesh is hit.


def from_mesh(path: Path, rng: Rng, poses: int = 64) -> list[Relief]:
    """The mesh lying on its broad side, either way up and rolled a little. Its units do not matter."""
    import trimesh

    points = trimesh.sample.sample_surface(read_mesh(path), SURFACE_SAMPLES, seed=int(rng.integers(2**31)))[0]
    points = points - points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    reliefs = []
    for pose in range(poses):
        roll = np.pi * pose + rng.normal(0, 0.3)
        posed = points @ cv2.Rodrigues(np.array([roll, 0.0, 0.0]))[0]
        posed -= (posed.min(axis=0) + posed.max(axis=0)) / 2
        posed *= LENGTH_PX / np.ptp(posed[:, :2], axis=0).max()
        column, row = (posed[:, :2] + GRID_PX / 2).astype(int).T
        height = np.zeros((GRID_PX, GRID_PX), np.float32)
        np.maximum.at(height, (row, column), posed[:, 2] - posed[:, 2].min() + 1)
        reliefs.append(relief(height > 0, height))
    return reliefs


def from_cutouts(folder: Path) -> list[Relief]:
    """Pictures of the object with a transparent background. They keep their own colours."""
    paths = [path for path in walk(folder) if path.suffix.lower() in images.SUFFIXES]
    if not paths:
        raise InputError(f"{folder} holds no cut-outs. Give PNG pictures with a transparent background.")
    return [_cutout(path) for path in paths]


def _cutout(path: Path) -> Relief:
    with images.opened(path) as image:
        rgba = np.asarray(image.convert("RGBA"), np.float32) / 255
    solid = rgba[..., 3] > 0.5
    if solid.all() or not solid.any():
        raise InputError(f"{path.name} is not a cut-out: it needs an object on a transparent background.")
    (x, y), radius = cv2.minEnclosingCircle(np.argwhere(solid)[:, ::-1].astype(np.float32))
    scale = LENGTH_PX / (2 * radius + 1)
    rgba[~solid, :3] = rgba[solid, :3].mean(axis=0)  # Or the old background would bleed in as a fringe.
    shift = np.array([[1, 0, GRID_PX / 2 - x * scale], [0, 1, GRID_PX / 2 - y * scale]])
    border = tuple(float(value) for value in (*rgba[solid, :3].mean(axis=0), 0))
    placed = cv2.warpAffine(images.rescale(rgba, scale), shift, (GRID_PX, GRID_PX), borderValue=border)
    mask = placed[..., 3] > 0.5
    return Relief(relief(mask, 8 * pillow(mask, 8)).layers, np.ascontiguousarray(placed[..., :3]))
