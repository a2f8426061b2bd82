"""The scout for photos, and how it and the judge are fed."""

from dataclasses import replace

import timm
import torch

from ...detection.card import Card
from ...detection.datasets import Sample
from ...detection.exemplars import Exemplars
from ...detection.model import Detector
from ...detection.training.chips import Chip
from ...detection.training.network import register_layer
from ...detection.training.recipe import Draw, Recipe
from ...work.progress import Progress
from .cases import Cases, find_cases
from .chips import make_chips
from .crops import OBJECT_PX, PhotoCrops
from .head import described_cases, fit_head
from .judge import Judge

JUDGE_BATCH = 64
HEAD_BATCHES = 0.2  # For each of the judge's steps.
MAX_HEAD_BATCHES = 400

# Pictures are scaled until the object is about 24 px long, so no layer is spent on large objects.
ARCHITECTURE = {
    "layers": [[32, 4, 4], [64, 3, 2], [64, 3, 1], [64, 3, 1], [128, 3, 2], [128, 3, 1], [128, 3, 1], [128, 1, 1]]
}
MOBILE_NET = [[-1, 1, "MobileNetStages", []], [0, 1, "Index", [64, 0]], [0, 1, "Index", [96, 1]]]


@register_layer
class MobileNetStages(torch.nn.Module):
    """MobileNetV4 as far as stride 16, in models of release 0.2.0. It returns its features at strides 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        whole = timm.create_model("mobilenetv4_conv_small")
        self.fine = torch.nn.Sequential(whole.conv_stem, whole.bn1, *whole.blocks[:2])
        self.coarse = whole.blocks[2]

    def forward(self, pictures: torch.Tensor) -> list[torch.Tensor]:
        fine = self.fine(pictures)
        return [fine, self.coarse(fine)]


class PhotoRecipe(Recipe):
    """Objects are scaled to one length, and a judge checks each candidate."""

    architecture = ARCHITECTURE
    earlier_backbone = MOBILE_NET
    object_px = OBJECT_PX
    crop_px = 128
    batch = 24
    tile_px = 1024
    has_judge = True
    eight_bits = True
    eight_bit_judge = True
    scout_rate = 3e-3

    def chips(self, samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
        return make_chips(samples, classes, progress)

    def crops(self, chips: list[Chip], crop_px: int, batch: int) -> PhotoCrops:
        return PhotoCrops(chips, crop_px, batch)

    def rehearses(self, chips: list[Chip]) -> bool:
        return any(chip.simulated for chip in chips)

    def judge(self, class_count: int, pretrained: bool) -> Judge:
        return Judge(class_count, pretrained)

    def cases(self, scout: Detector, chips: list[Chip], class_count: int, progress: Progress) -> Draw:
        return Cases(chips, find_cases(scout, chips, progress), JUDGE_BATCH).batch

    def with_features(self, card: Card, parent: Card | None, judge: Judge, cases: Draw, progress: Progress) -> Card:
        run = card.training[-1]
        batches = min(MAX_HEAD_BATCHES, 1 + int(HEAD_BATCHES * run["judge_steps"]))
        features, kinds = described_cases(cases, batches, run["seed"], progress)
        head = fit_head(features, kinds, card.classes, parent)
        return replace(card, head=head, exemplars=Exemplars.of(features, kinds))

    def first_threshold(self, parent: Card | None) -> float:
        return parent.threshold if parent else Card.threshold
