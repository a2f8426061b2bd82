"""What the judge, the describer and the head learn from: the objects, and what the scout mistakes for them."""

import numpy as np

from ...detection.boxes import Boxes, join, shared_area
from ...detection.model import Detector
from ...detection.search import candidates
from ...detection.training.chips import Chip
from ...files import images
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..search import sweep
from ..verdicts import JUDGE_OBJECT_PX, JUDGE_PX
from .cameras import photographed_again
from .chips import Lottery, site_weights
from .warping import cut, turns

MISTAKE_SCORE = 0.03
OBJECT_SHARE = 0.4
# Beside renders. Real objects are few and soon learnt by heart; real look-alikes are what renders lack most.
REAL_SHARE_OF_OBJECTS = 0.06
REAL_SHARE_OF_MISTAKES = 0.35
WIDEST_BLUR = 0.027  # Of the crop's side. It is about that of an object of 18 px.
MISTAKE = -1  # In place of a class number.


def find_cases(scout: Detector, chips: list[Chip], progress: Progress) -> list[Boxes]:
    """For each chip its objects, what the scout takes for objects, and one spot at random."""

    def of_chip(number: int) -> Boxes:
        chip = chips[number]
        lengths = (chip.object_px, chip.object_px) if chip.simulated else None
        found = candidates(scout, images.from_jpeg(chip.jpeg), sweep(scout.card, chip.size, lengths), MISTAKE_SCORE)
        spot = np.random.default_rng(number).random(2) * chip.size + np.array([[-0.5], [0.5]]) * chip.object_px
        found = join([found, Boxes(spot.reshape(1, 4), np.array([MISTAKE_SCORE]), np.array([0]))])
        # A box that lies mostly on an object, even a hidden one, is neither right nor a mistake.
        shared = shared_area(found.corners[:, None], chip.all_boxes[None]).sum(axis=1)
        wrong = found[shared <= 0.25 * found.sizes.prod(axis=1)]
        return join([chip.boxes, Boxes(wrong.corners, wrong.scores, np.full(len(wrong), MISTAKE))])

    return list(in_parallel(of_chip, range(len(chips)), progress, tr("Finding look-alikes")))


class Cases:
    """Draws batches of objects and mistakes. The more the scout was fooled, the more often a mistake is drawn."""

    def __init__(self, chips: list[Chip], cases: list[Boxes], batch: int) -> None:
        self._chips = chips
        self._batch = batch
        self._chip_numbers = np.repeat(np.arange(len(chips)), [len(boxes) for boxes in cases])
        simulated = np.array([chip.simulated for chip in chips])[self._chip_numbers]
        self._cases = join(cases)
        objects = self._cases.classes != MISTAKE
        real_objects = REAL_SHARE_OF_OBJECTS if (objects & simulated).any() else 1
        real_mistakes = REAL_SHARE_OF_MISTAKES if simulated.any() else 1
        shares = [
            (objects & simulated, OBJECT_SHARE * (1 - real_objects)),
            (objects & ~simulated, OBJECT_SHARE * real_objects),
            (~objects & simulated, (1 - OBJECT_SHARE) * (1 - real_mistakes)),
            (~objects & ~simulated, (1 - OBJECT_SHARE) * real_mistakes),
        ]
        self._lottery = Lottery(self._cases.scores * site_weights(chips)[self._chip_numbers], shares)

    def batch(self, rng: np.random.Generator, size: int = JUDGE_PX) -> dict[str, np.ndarray]:
        """Crops of `size` pixels as `img`, and their `kinds`. They are as loosely centred as the scout's boxes are."""
        count = self._batch
        chosen = self._lottery.draw(count, rng)
        cases = self._cases[chosen]
        lengths = cases.sizes.max(axis=1).clip(8)[:, None]
        centres = cases.centres + rng.normal(0, 0.06, (count, 2)) * lengths
        chip_px = lengths * JUDGE_PX / JUDGE_OBJECT_PX / size * np.exp(rng.normal(0, 0.13, (count, 1)))
        angles = np.where(rng.random(count) < 0.6, rng.uniform(0, 4, count), rng.integers(4, size=count)) * np.pi / 2
        mirrors = np.c_[np.ones(count), rng.choice([-1, 1], count)]
        steps = (turns(angles) + rng.normal(0, 0.06, (count, 2, 2))) * (chip_px * mirrors)[:, None]
        # A gentle warp, so that the exact outline of a rendered shape is not learnt.
        bends = rng.normal(0, 1, (count, 5, 5, 2)) * (rng.uniform(0, 0.05, (count, 1)) * lengths)[..., None, None]
        crops = []
        for number, centre, step, bend in zip(self._chip_numbers[chosen], centres, steps, bends, strict=True):
            chip = self._chips[number]
            crop = cut(chip, centre, step, size, bend)
            crops.append(photographed_again(crop, chip.simulated, WIDEST_BLUR * size, rng))
        return {"img": np.stack(crops), "kinds": cases.classes}
