"""A fused data set: COCO annotations whose images are recipes, and the scans that the recipes name."""

import copy
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError
from ..files.disk import read_text
from ..files.formats import check_format
from ..language import tr
from .focusing import DEPTHS_M, focus, wavenumber, without_background
from .fusion import fused, moved
from .library import Catalogue, masks_of, pose_of
from .objects import Item
from .outlines import run_lengths
from .splits import BARE, TEST, TRAIN, splits_of

FORMAT = 2  # Format 1 has no splits. They are worked out when it is opened.
ANNOTATIONS = "annotations.json"
SOURCES = "sources.npz"


@dataclass(frozen=True)
class Sample:
    """One scene and its labels. For bare soil the mask is empty, and the other labels are None."""

    id: int  # COCO's image_id.
    name: str
    field: np.ndarray  # Complex (rows, columns), 5 mm apart.
    object: str | None
    kind: str | None
    box: list[float] | None  # Left, top, width and height in pixels.
    depth_cm: list[float] | None  # Of the object's top and bottom.
    mask: np.ndarray  # Boolean (rows, columns).
    k: float  # For focusing, in radians a metre.

    def volume(self) -> np.ndarray:
        """41 complex slices, from 0 to 20 cm."""
        return focus(without_background(self.field), self.k)

    def volume_mask(self) -> np.ndarray:
        """Which cells of the volume the object fills."""
        top, bottom = self.depth_cm or (0, 0)
        depths_cm = (100 * DEPTHS_M).round(3)[:, None, None]
        return np.asarray(self.mask & (top <= depths_cm) & (depths_cm <= bottom))

    def prediction(
        self,
        label: str | None = None,
        *,
        p_mine: float | None = None,
        box: Sequence[float] | None = None,
        mask: np.ndarray | None = None,
        score: float = 1.0,
    ) -> dict[str, Any]:
        """A model's answer for this sample, as an entry of the JSON list that score-holograms reads."""
        entry = {
            "image_id": self.id,
            "score": float(score),
            "class": None if label is None else str(label),
            "p_mine": None if p_mine is None else float(p_mine),
            "bbox": None if box is None else [float(side) for side in box],
            "segmentation": None if mask is None else run_lengths(np.asarray(mask) > 0.5),
        }
        return {key: value for key, value in entry.items() if value is not None}


def add_splits(images: list[dict[str, Any]], catalogue: Catalogue) -> None:
    """Give each COCO image its part in every split."""
    splits = splits_of(catalogue)
    scans = {name: index for index, name in enumerate(catalogue.air_names)}
    soils = {name: index for index, name in enumerate(catalogue.soil_names)}
    for image in images:
        scan = scans.get(image["object_scan"], BARE)
        image["splits"] = {name: split.part(scan, soils[image["soil_scan"]]) for name, split in splits.items()}


class FusedSet:
    """The samples of a folder that fuse-holograms wrote. Each is made when it is asked for.

    `info` says how the set was made, and `kinds` gives the kind of each object, in the order of COCO's category ids.
    """

    def __init__(self, folder: Path | str) -> None:
        try:
            self._read(Path(folder))
        except (FileNotFoundError, ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise InputError(
                tr("{folder} is not a data set from fuse-holograms, or is damaged.", folder=folder)
            ) from None

    def _read(self, folder: Path) -> None:
        coco = json.loads(read_text(folder / ANNOTATIONS))
        check_format(coco["info"]["format"], FORMAT, folder)
        self.info: dict[str, Any] = coco["info"]
        self.kinds: dict[str, str] = {each["name"]: each["supercategory"] for each in coco["categories"]}
        self._images = coco["images"]
        self._labels = {label["image_id"]: label for label in coco["annotations"]}
        self._objects = {each["id"]: each["name"] for each in coco["categories"]}
        with np.load(folder / SOURCES) as stored:
            self._scans = dict(zip(stored["names"].tolist(), stored["scans"], strict=True))
            self._room = stored["room"]
        if self.info["format"] == 1:
            items = [Item(name, kind, 0, 0, 0) for name, kind in self.kinds.items()]  # Sizes play no part in splits.
            air = [name for name in self._scans if pose_of(name)]
            add_splits(self._images, Catalogue(items, air, [name for name in self._scans if name not in air]))

    @property
    def ids(self) -> list[int]:
        """Each sample's COCO image_id."""
        return [image["id"] for image in self._images]

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of every sample."""
        return self._room.shape[0], self._room.shape[1]

    def split(self, name: str) -> tuple["FusedSet", "FusedSet"]:
        """The samples for training, and those for testing, of the split "mine", "kind", "object" or "strict"."""
        if self._images and name not in self._images[0]["splits"]:
            raise InputError(
                tr(
                    "There is no split '{name}'. Choose one of {splits}.",
                    name=name,
                    splits=", ".join(self._images[0]["splits"]),
                )
            )
        return self._part(name, TRAIN), self._part(name, TEST)

    def _part(self, split: str, part: str) -> "FusedSet":
        subset = copy.copy(self)
        subset._images = [image for image in self._images if image["splits"][split] == part]
        return subset

    def __len__(self) -> int:
        return len(self._images)

    def __iter__(self) -> Iterator[Sample]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Sample:
        image = self._images[index]
        name = Path(image["file_name"]).stem
        # The objects' echoes were recorded in air, so it is in air that they come into focus.
        k = wavenumber(self.info["frequency_ghz"], 1)
        object_gain, soil_gain = (complex(*gain) for gain in image.get("gains", [(1, 0)] * 2))
        soil = soil_gain * self._scans[image["soil_scan"]]
        if not (label := self._labels.get(image["id"])):
            return Sample(image["id"], name, soil, None, None, None, None, np.zeros(soil.shape, bool), k)
        in_air = self._scans[image["object_scan"]]
        if "shift_px" in image:
            (in_air,) = moved(in_air[None], self._room, np.array([image["shift_px"]]))
        field = fused(object_gain * in_air, soil, self.info["alpha"])
        (mask,) = masks_of(np.array([label["ellipse"]]), field.shape)
        shown = self._objects[label["category_id"]]
        return Sample(image["id"], name, field, shown, self.kinds[shown], label["bbox"], label["depth_cm"], mask, k)
