"""The scout's batches: small crops in which the object has the size at which it will be searched for."""

import numpy as np

from ...detection.training.chips import MIN_VISIBLE, Chip
from .cameras import photographed_again
from .chips import Lottery, site_weights
from .warping import cut, turns

OBJECT_PX = 24
SIZE_RANGE = (0.58, 1.9)  # Times OBJECT_PX.
# Shares of the crops, when there are renders too. With more, a few real objects are learnt by heart.
REAL_OBJECTS_SHARE = 0.04
REAL_GROUND_SHARE = 0.25
LARGER_CLASS = 1.6  # Times the length of the smallest.
WIDEST_BLUR_PX = 0.9


class PhotoCrops:
    """Draws batches of `batch` square crops. Most show an object, and the rest a spot at random."""

    def __init__(self, chips: list[Chip], crop_px: int, batch: int) -> None:
        self._chips = chips
        self._crop_px = crop_px
        self._batch = batch
        self._simulated = np.array([chip.simulated for chip in chips])
        self._extents = np.array([chip.size for chip in chips])
        self._object_px = np.array([chip.object_px for chip in chips])
        self._counts = np.array([len(chip.boxes) for chip in chips])
        self._boxes, self._kinds = _label_table(chips)
        real = ~self._simulated
        shares = [
            (self._simulated, 1 - REAL_OBJECTS_SHARE - REAL_GROUND_SHARE),
            (real & (self._counts > 0), REAL_OBJECTS_SHARE if self._simulated.any() else REAL_GROUND_SHARE),
            (real & (self._counts == 0), REAL_GROUND_SHARE),
        ]
        self._lottery = Lottery(site_weights(chips), shares)

    def batch(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Pictures and labels, both as a plain scout takes them and as Ultralytics' loss does."""
        numbers = self._lottery.draw(self._batch, rng)
        centres, linear = self._views(numbers, rng)
        crops = []
        for number, centre, steps in zip(numbers, centres, np.linalg.inv(linear), strict=True):
            chip = self._chips[number]
            crops.append(
                photographed_again(cut(chip, centre, steps, self._crop_px), chip.simulated, WIDEST_BLUR_PX, rng)
            )

        boxes = self._boxes[numbers]
        middles = (boxes[..., :2] - centres[:, None]) @ linear.mT + self._crop_px / 2
        sizes = np.sqrt(boxes[..., 2:] ** 2 @ linear.mT**2)  # A turned box is sized as the ellipse inside it would be.
        low = (middles - sizes / 2).clip(0, self._crop_px)
        high = (middles + sizes / 2).clip(0, self._crop_px)
        boxes = np.dstack([(low + high) / 2, high - low])
        kinds = np.where((high - low).prod(axis=2) > 1.5 * MIN_VISIBLE * sizes.prod(axis=2), self._kinds[numbers], -1)
        return {
            "img": np.stack(crops),
            "boxes": boxes,
            "kinds": kinds,
            "batch_idx": np.nonzero(kinds >= 0)[0],
            "cls": kinds[kinds >= 0],
            "bboxes": boxes[kinds >= 0] / self._crop_px,
        }

    def _views(self, numbers: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Where in its chip each crop is centred, (n, 2), and the maps (n, 2, 2) from the chips' pixels to theirs."""
        count = len(numbers)
        objects = self._counts[numbers]
        aimed = (objects > 0) & (rng.random(count) < 0.6)
        subjects = self._boxes[numbers, (rng.random(count) * objects).astype(int)]
        own_px = aimed * subjects[:, 2:].max(axis=1)
        # A larger class is searched for in a coarser copy, where it is as long as the smallest is in the finest.
        length_px = np.where(own_px > LARGER_CLASS * self._object_px[numbers], own_px, self._object_px[numbers])
        scales = OBJECT_PX * np.exp(rng.uniform(np.log(SIZE_RANGE[0]), np.log(SIZE_RANGE[1]), count)) / length_px
        # Turning a box loosens it, and renders come at every angle already.
        looseness = np.where(objects == 0, 1, np.where(self._simulated[numbers], 0.05, 0.2))
        angles = rng.integers(4, size=count) * np.pi / 2 + rng.normal(0, looseness)
        stretches = np.exp(rng.normal(0, 0.07, (count, 2))) * np.c_[scales, scales * rng.choice([-1, 1], count)]

        extents = self._extents[numbers]
        reach = self._crop_px / 2 / scales[:, None]
        near_subject = subjects[:, :2] + rng.uniform(-0.8, 0.8, (count, 2)) * reach
        centres = np.where(aimed[:, None], near_subject, rng.random((count, 2)) * extents)
        margins = np.minimum(reach * rng.choice([1, 0.5], (count, 1), p=[0.9, 0.1]), extents / 2)
        return centres.clip(margins, extents - margins), turns(angles) * stretches[:, None]


def _label_table(chips: list[Chip]) -> tuple[np.ndarray, np.ndarray]:
    """Each chip's boxes as x, y, width and height, (n, k, 4), and their class numbers, (n, k).

    Its objects come first. After them come, with the number -1, those that are too hidden or cut off to learn from.
    """
    rows = []
    for chip in chips:
        on_chip = ((chip.all_boxes[:, 2:] > 0) & (chip.all_boxes[:, :2] < chip.size)).all(axis=1)
        learnt = (chip.all_boxes[:, None] == chip.boxes.corners).all(axis=2).any(axis=1)
        rows.append(np.vstack([chip.boxes.corners, chip.all_boxes[on_chip & ~learnt]]))
    boxes = np.zeros((len(chips), max(1, *map(len, rows)), 4))
    kinds = np.full(boxes.shape[:2], -1)
    for number, (chip, corners) in enumerate(zip(chips, rows, strict=True)):
        boxes[number, : len(corners)] = np.c_[(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]]
        kinds[number, : len(chip.boxes)] = chip.boxes.classes
    return boxes, kinds
