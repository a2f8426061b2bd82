"""The judge: a larger network that sees only the candidates, and learns from the scout's mistakes."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import timm
import torch

from ...detection.boxes import Boxes, shared_area
from ...detection.model import PADDING, Detector
from ...detection.search import candidates
from ...detection.training.crops import Chip
from ...detection.training.loop import half_precision
from ...files import images
from ...language import tr
from ...work.progress import Progress
from ...work.threads import in_parallel
from ..search import sweep
from ..verdicts import JUDGE_OBJECT_PX, JUDGE_PX
from .crops import OBJECT_PX, recolour

BACKBONE = "resnet18.a1_in1k"
MISTAKE_SCORE = 0.04
BATCH = 64
OBJECT_SHARE = 0.4
REAL_SHARE = 0.3  # Of the look-alikes, when there are renders too.
_OFFSETS = np.dstack(np.meshgrid(*[np.arange(JUDGE_PX) - (JUDGE_PX - 1) / 2] * 2))


class Judge(torch.nn.Module):
    """ResNet18 without its last stage. It scores each class for the object in the middle of a crop."""

    def __init__(self, class_count: int, pretrained: bool = False) -> None:
        super().__init__()
        whole = timm.create_model(BACKBONE, pretrained=pretrained)
        self.trunk = torch.nn.Sequential(*list(whole.children())[:7])
        self.verdict = torch.nn.Linear(256, class_count)

    def logits(self, crops: torch.Tensor) -> torch.Tensor:
        return self.verdict(self.trunk(crops)[:, :, 1:3, 1:3].mean(dim=(2, 3)))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        return self.logits(crops).sigmoid()

    def loss(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        with half_precision(batch["img"].device.type):
            logits = self.logits(batch["img"])
        return torch.nn.functional.binary_cross_entropy_with_logits(logits.float(), batch["truth"])


@dataclass(frozen=True)
class _Case:
    chip: Chip
    box: np.ndarray
    kind: int  # -1 for a mistake.
    weight: float


def _cases(scout: Detector, chip: Chip, rng: np.random.Generator) -> list[_Case]:
    """The chip's objects, what the scout takes for objects, and one spot at random."""
    picture = images.from_jpeg(chip.jpeg)
    lengths = (chip.object_px, chip.object_px) if chip.simulated else None
    found = candidates(scout, picture, sweep(scout.card, (picture.shape[1], picture.shape[0]), lengths), MISTAKE_SCORE)
    spot = np.tile(rng.random(2) * picture.shape[1::-1], 2) + np.array([-0.5, -0.5, 0.5, 0.5]) * chip.object_px
    found = Boxes(np.vstack([found.corners, spot]), np.append(found.scores, 0.02), np.append(found.classes, 0))
    # A box that lies mostly on an object, even a hidden one, is neither right nor a mistake.
    touching = shared_area(found.corners[:, None], chip.all_boxes[None]).sum(axis=1) > 0.25 * found.sizes.prod(axis=1)
    wrong = found[~touching]
    cases = [_Case(chip, box, -1, score) for box, score in zip(wrong.corners, wrong.scores, strict=True)]
    return cases + [_Case(chip, box, kind, 1) for box, kind in zip(chip.boxes.corners, chip.boxes.classes, strict=True)]


class Cases:
    """Draws batches of objects and mistakes. The more the scout was fooled, the more often a mistake is drawn."""

    def __init__(self, scout: Detector, chips: list[Chip], class_count: int, progress: Progress) -> None:
        found = in_parallel(
            lambda index: _cases(scout, chips[index], np.random.default_rng(index)),
            range(len(chips)),
            progress,
            tr("Finding look-alikes"),
        )
        self._cases = [case for cases in found for case in cases]
        self._class_count = class_count
        weights = np.array([case.weight for case in self._cases])
        simulated = np.array([case.chip.simulated for case in self._cases])
        objects = np.array([case.kind >= 0 for case in self._cases])
        # Real objects are few and soon learnt by heart; real look-alikes are many, and what renders lack most.
        for group, share in (
            (objects & simulated, OBJECT_SHARE * (1 - REAL_SHARE / 2)),
            (objects & ~simulated, OBJECT_SHARE * REAL_SHARE / 2),
            (~objects & simulated, (1 - OBJECT_SHARE) * (1 - REAL_SHARE)),
            (~objects & ~simulated, (1 - OBJECT_SHARE) * REAL_SHARE),
        ):
            weights[group] *= share / max(weights[group].sum(), 1e-9)
        self._cumulative = np.cumsum(weights / weights.sum())

    def batch(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        cases = [self._cases[index] for index in np.searchsorted(self._cumulative[:-1], rng.random(BATCH))]
        truth = np.array([case.kind for case in cases])[:, None] == np.arange(self._class_count)
        return {"img": np.stack([_crop(case, rng) for case in cases]), "truth": truth}


def _crop(case: _Case, rng: np.random.Generator) -> np.ndarray:
    """The case at any angle, as loosely centred and sized as the scout's boxes are."""
    length = max(float((case.box[2:] - case.box[:2]).max()), 8)
    centre = (case.box[:2] + case.box[2:]) / 2 + rng.normal(0, 0.05 * length, 2)
    wide = JUDGE_PX * 3 // 2
    side = wide * length / JUDGE_OBJECT_PX * math.exp(rng.normal(0, 0.12))
    # Sometimes by way of a coarser picture, as a higher flight would give.
    coarse = round(wide / JUDGE_OBJECT_PX * OBJECT_PX * rng.uniform(0.6, 1.2)) if rng.random() < 0.25 else wide
    patch = images.rescale(
        images.cut_out(images.from_jpeg(case.chip.jpeg), centre[0], centre[1], side, coarse), wide / coarse
    )
    angle = rng.uniform(0, 360) if rng.random() < 0.7 else 90.0 * int(rng.integers(4))
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] + rng.normal(0, 0.05, (2, 2))
    # A gentle warp, so that it does not learn the exact outline of the rendered shape.
    bends = cv2.resize(
        rng.normal(0, rng.uniform(0, 2.2), (5, 5, 2)), (JUDGE_PX, JUDGE_PX), interpolation=cv2.INTER_CUBIC
    )
    warp = (cv2.transform(_OFFSETS, turn) + bends + (wide - 1) / 2).astype(np.float32)
    crop = cv2.remap(patch, warp[..., 0], warp[..., 1], cv2.INTER_LINEAR, borderValue=PADDING)
    return recolour(cv2.flip(crop, 1) if rng.random() < 0.5 else crop, rng, 0.6 if case.chip.simulated else 1.0)
