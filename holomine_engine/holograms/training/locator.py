"""The network that finds the object's mask, and so its box."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..fusion import moved, random_shifts
from ..library import masks_of
from ..model import channels, likeliest_blob
from ..outlines import box_iou, box_of, mask_iou
from .lessons import Lesson, optimise, scenes
from .soil import FEATURES, Soil, varied
from .unet import UNet

WIDTH = 8
GRID = (20, 24)
BATCH = 24
# Of a batch. Every object stood at one place in the scans, so most are moved, or that place is all it would learn.
UNMOVED = 5
IN_AIR = 5


class Locator(nn.Module):
    """A U-Net on the soil model's features."""

    def __init__(self, soil: Soil, shape: tuple[int, int]) -> None:
        super().__init__()
        self.soil = soil
        self.unet = UNet(2, FEATURES, 1, WIDTH)
        self._shape = shape

    def forward(self, echoes: torch.Tensor) -> torch.Tensor:
        """From echoes (scenes, 2, rows, columns) to each pixel's log-odds of lying over the object."""
        features = functional.interpolate(self.soil(echoes)[0], GRID, mode="bilinear")
        logits = self.unet(features.contiguous(memory_format=torch.channels_last))
        return functional.interpolate(logits, self._shape, mode="bilinear")[:, 0]


def train_locator(lesson: Lesson, soil: Soil) -> Locator:
    """On objects at random places, in varied soil and in air."""
    rng = lesson.start()
    library = lesson.library
    locator = Locator(soil, library.shape)
    bare = library.soil[lesson.soil]

    def loss(step: int) -> torch.Tensor:
        scans = lesson.draw(BATCH, rng)
        shifts = random_shifts(BATCH, library.place_px, library.shape, rng)
        shifts[:UNMOVED] = 0
        in_air = library.air[scans]
        in_air[UNMOVED:] = moved(in_air[UNMOVED:], library.room, shifts[UNMOVED:])
        fields = scenes(in_air, varied(bare, soil, BATCH, rng), lesson.alpha, rng)
        lifted = rng.choice(BATCH, IN_AIR, replace=False)
        fields[lifted] = in_air[lifted]
        truth = torch.from_numpy(masks_of(library.ellipses(scans, shifts), library.shape)).float()
        return functional.binary_cross_entropy_with_logits(locator(torch.from_numpy(channels(fields))), truth)

    optimise(locator, loss, lesson.steps, 6e-3)
    return locator


def overlaps(chances: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """For each scene: the IoU of the boxes, that of the masks, and the distance between their centres in pixels."""
    rows = []
    for chance, truth in zip(chances, masks, strict=True):
        mask = likeliest_blob(chance)
        box = box_of(mask)
        true_box = box_of(truth)
        apart_px = np.hypot(*((box - true_box)[:2] + (box - true_box)[2:] / 2))
        rows.append((box_iou(box, true_box), mask_iou(mask, truth), apart_px))
    return np.array(rows)
