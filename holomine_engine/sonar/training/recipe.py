"""How the scout and the judge for sonar are fed."""

from dataclasses import replace
from typing import cast

import numpy as np
import torch

from ...detection.card import Card
from ...detection.datasets import Sample
from ...detection.exemplars import Exemplars
from ...detection.model import Detector
from ...detection.training.chips import Chip
from ...detection.training.recipe import Draw, Recipe
from ...work.progress import Progress
from .cases import MISTAKE, Cases, find_cases
from .chips import SonarChip, make_chips
from .crops import SonarCrops
from .networks import ARCHITECTURE, Judge

EXEMPLAR_BATCHES = 30


class SonarRecipe(Recipe):
    """The scale is fixed, objects are of any size, and a judge that knows the direction of range checks each."""

    architecture = ARCHITECTURE
    object_px = None
    crop_px = 160
    batch = 18
    tile_px = 1024
    has_judge = True
    eight_bits = True

    def chips(self, samples: list[Sample], classes: list[str], progress: Progress) -> list[tuple[str, list[Chip]]]:
        return make_chips(samples, classes, progress)

    def crops(self, chips: list[Chip], crop_px: int, batch: int) -> SonarCrops:
        return SonarCrops(cast(list[SonarChip], chips), crop_px, batch)

    def judge(self, class_count: int, pretrained: bool) -> Judge:
        return Judge(class_count, pretrained)

    def cases(self, scout: Detector, chips: list[Chip], class_count: int, progress: Progress) -> Draw:
        return Cases(find_cases(scout, cast(list[SonarChip], chips), progress), class_count).batch

    def with_features(self, card: Card, parent: Card | None, judge: Judge, cases: Draw, progress: Progress) -> Card:
        """The exemplars are described by the judge's own last features."""
        run = card.training[-1]
        count = min(EXEMPLAR_BATCHES, max(4, run["judge_steps"]))
        batches = [cases(np.random.default_rng([run["seed"], 1, number])) for number in range(count)]
        judge = judge.cpu().eval()
        with torch.no_grad():
            views = (torch.from_numpy(batch["img"]).permute(0, 3, 1, 2) / 255 for batch in batches)
            features = torch.cat([judge.features(each) for each in views]).numpy()
        truth = np.concatenate([batch["truth"] for batch in batches])
        kinds = np.where(truth.max(axis=1) > 0.5, truth.argmax(axis=1), MISTAKE)
        return replace(card, exemplars=Exemplars.of(features, kinds))

    def first_threshold(self, parent: Card | None) -> float:
        return (parent or Card).threshold

    def rehearses(self, chips: list[Chip]) -> bool:
        return any(chip.simulated for chip in chips)
