"""A fused data set: COCO annotations whose images are recipes, and the scans that the recipes name."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..files.disk import read_text
from ..files.formats import check_format
from .focusing import DEPTHS_M, focus, wavenumber, without_background
from .fusion import fused, moved
from .library import masks_of

FORMAT = 1
ANNOTATIONS, SOURCES = "annotations.json", "sources.npz"


@dataclass(frozen=True)
class Sample:
    name: str
    field: np.ndarray
    object: str | None  # None for bare soil, as are the rest but the mask.
    kind: str | None
    box: list[float] | None  # Left, top, width and height in pixels.
    depth_cm: list[float] | None  # Of the object's top and bottom.
    mask: np.ndarray
    k: float

    def volume(self) -> np.ndarray:
        """41 complex slices, from 0 to 20 cm."""
        return focus(without_background(self.field), self.k)

    def volume_mask(self) -> np.ndarray:
        top, bottom = self.depth_cm or (0, 0)
        depths_cm = (100 * DEPTHS_M).round(3)[:, None, None]
        return np.asarray(self.mask & (top <= depths_cm) & (depths_cm <= bottom))


class FusedSet:
    """The samples of a folder that fuse-holograms wrote. Each is made when it is asked for."""

    def __init__(self, folder: Path | str) -> None:
        coco = json.loads(read_text(Path(folder, ANNOTATIONS)))
        check_format(coco["info"]["format"], FORMAT, folder)
        self.info: dict[str, Any] = coco["info"]
        self._images = coco["images"]
        self._labels = {label["image_id"]: label for label in coco["annotations"]}
        self._categories = {category["id"]: category for category in coco["categories"]}
        with np.load(Path(folder, SOURCES)) as stored:
            self._scans, self._room = dict(zip(stored["names"], stored["scans"], strict=True)), stored["room"]

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, index: int) -> Sample:
        image = self._images[index]
        # The objects' echoes were recorded in air, so it is in air that they come into focus.
        name, k = Path(image["file_name"]).stem, wavenumber(self.info["frequency_ghz"], 1)
        object_gain, soil_gain = (complex(*gain) for gain in image.get("gains", [(1, 0)] * 2))
        soil = soil_gain * self._scans[image["soil_scan"]]
        if not (label := self._labels.get(image["id"])):
            return Sample(name, soil, None, None, None, None, np.zeros(soil.shape, bool), k)
        in_air, category = self._scans[image["object_scan"]], self._categories[label["category_id"]]
        if "shift_px" in image:
            (in_air,) = moved(in_air[None], self._room, np.array([image["shift_px"]]))
        field = fused(object_gain * in_air, soil, self.info["alpha"])
        (mask,) = masks_of(np.array([label["ellipse"]]), field.shape)
        return Sample(
            name, field, category["name"], category["supercategory"], label["bbox"], label["depth_cm"], mask, k
        )
