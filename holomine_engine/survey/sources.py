"""The images that a survey was made from: finding and opening them, and placing their pixels on the ground."""

import importlib
import json
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import Delaunay, QhullError

from ..errors import InputError
from ..files.images import Picture
from .schema import source_folders

# The function that opens each job's inputs. It is named, not imported, as the subjects build on this package.
_OPENERS = {
    "detect-photos": "photos.picture:open_photo",
    "locate-boxes": "photos.picture:open_photo",
    "detect-raster": "photos.picture:open_orthophoto",
    "detect-sonar": "sonar.picture:open_picture",
    "classify-holograms": "holograms.picture:open_picture",
}


def open_source(survey: Path, run: dict[str, Any], source: str, folder: Path | None) -> Picture:
    """`folder` is where the images are now, if they have moved."""
    folders = [folder] if folder else source_folders(survey, run)
    path = next((place / source for place in folders if (place / source).is_file()), None)
    if not path:
        raise InputError(f"{source} is not in {folders[-1]}. If the images have moved, give their folder.")
    module, _, function = _OPENERS[run["job"]].partition(":")
    opener = getattr(importlib.import_module(f"..{module}", __package__), function)
    picture: Picture = opener(path, json.loads(run["parameters"]))
    return picture


def anchors_of(database: sqlite3.Connection, source: str) -> np.ndarray | None:
    found = database.execute("SELECT points FROM anchors WHERE source = ?", (source,)).fetchone()
    return np.array(json.loads(found[0])) if found else None


def on_ground(anchors: np.ndarray | None, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's position and its size in metres, from the three anchors round it. NaN outside the anchors."""
    positions, sizes_m = np.full((len(pixels), 2), np.nan), np.full(len(pixels), np.nan)
    if anchors is None or len(anchors) < 3:
        return positions, sizes_m
    try:
        mesh = Delaunay(anchors[:, :2])
    except QhullError:  # They lie on a line.
        return positions, sizes_m
    triangles = mesh.find_simplex(pixels)
    inside = triangles >= 0
    to_weights, corners = mesh.transform[triangles[inside]], anchors[mesh.simplices[triangles[inside]], 2:]
    slopes = np.swapaxes(corners[:, :2] - corners[:, 2:], 1, 2) @ to_weights[:, :2]
    positions[inside] = corners[:, 2] + (slopes @ (pixels[inside] - to_weights[:, 2])[..., None])[..., 0]
    sizes_m[inside] = np.sqrt(abs(np.linalg.det(slopes)))
    return positions, sizes_m
