"""Training batches: small crops from pieces of the training images."""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from ...files import images
from ..boxes import Boxes

CHIP_PX = 512
MIN_VISIBLE = 0.35


@dataclass(frozen=True)
class Chip:
    """A piece of a training image, kept compressed so that large data sets fit in memory."""

    jpeg: bytes
    boxes: Boxes
    all_boxes: np.ndarray  # Also those too hidden or cut off to learn from.
    object_px: float
    simulated: bool
    site: str = ""

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return Image.open(io.BytesIO(self.jpeg)).size


def visible(boxes: Boxes, width: int, height: int) -> Boxes:
    inside = Boxes(boxes.corners.clip(0, (width, height, width, height)), boxes.scores, boxes.classes)
    return inside[
        (inside.sizes.prod(axis=1) >= MIN_VISIBLE * boxes.sizes.prod(axis=1)) & (inside.sizes.min(axis=1) > 2)
    ]


class Crops(ABC):
    """Draws batches for the scout. Each sensor chooses and varies the crops in its own way."""

    def __init__(self, chips: list[Chip], crop_px: int, batch: int) -> None:
        self._chips = chips
        self._crop_px = crop_px
        self._batch = batch

    def batch(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Pictures and labels as Ultralytics' loss takes them."""
        crops = self._draw(rng)
        return {
            "img": np.stack([picture for picture, _ in crops]),
            "batch_idx": np.repeat(np.arange(self._batch), [len(boxes) for _, boxes in crops]),
            "cls": np.concatenate([boxes.classes for _, boxes in crops]),
            "bboxes": np.concatenate([np.c_[boxes.centres, boxes.sizes] for _, boxes in crops]) / self._crop_px,
        }

    @abstractmethod
    def _draw(self, rng: np.random.Generator) -> list[tuple[np.ndarray, Boxes]]:
        """One batch of RGB crops, each with its boxes."""

    def _warped(
        self, picture: np.ndarray, boxes: Boxes, linear: np.ndarray, centre: np.ndarray, padding: int, scale: float
    ) -> tuple[np.ndarray, Boxes]:
        """The crop about `centre` and its boxes, under a linear map that enlarges by about `scale`."""
        size = self._crop_px
        shift = size / 2 - linear @ centre
        source = 0.5 if scale < 0.5 else 1.0
        placing = np.c_[linear / source, shift + linear.sum(axis=1) / source / 2 - 0.5]
        crop = cv2.warpAffine(images.rescale(picture, source), placing, (size, size), borderValue=(padding,) * 3)
        # A turned box is sized as the ellipse inside it would be.
        centres = boxes.centres @ linear.T + shift
        halves = np.sqrt(boxes.sizes**2 @ (linear**2).T) / 2
        return crop, visible(Boxes(np.c_[centres - halves, centres + halves], boxes.scores, boxes.classes), size, size)
