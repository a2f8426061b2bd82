"""One training run: the scout, then the judge, then the test on the held-out sites."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ... import __version__
from ...files.disk import beside, write_whole
from ...work.progress import Progress
from ..card import Card
from ..evaluation.matching import run_on
from ..evaluation.overlap import Overlap
from ..model import Detector
from ..sensor import Sensor
from . import network as networks
from .loop import fit
from .material import Material
from .model_file import pack, with_card
from .recipe import Draw
from .testing import tested, threshold_for

JUDGE_RATE = 1.5e-3
# Other YOLO networks attend across the whole tile, so they are run on tiles of the size that they learnt on.
FOREIGN_TILE_PX = 320
FOREIGN_BATCH = 8
EIGHT_BIT_EXAMPLES = 64


@dataclass(frozen=True)
class Settings:
    """What the user chose. See the train-detector job."""

    source: Path | None  # The weights to start from.
    start: str  # Without a source: "backbone" or "scratch".
    steps: int
    judge_steps: int
    seed: int
    object_m: float | None
    recall: float
    threshold: float | None
    credit: str | None
    out: Path


class TrainingRun:
    """Trains one model. A stopped run resumes from the checkpoints beside its output."""

    def __init__(self, sensor: Sensor, material: Material, settings: Settings) -> None:
        self._sensor = sensor
        self._recipe = sensor.recipe()
        self._material = material
        self._settings = settings
        torch.manual_seed(settings.seed)
        if settings.source:
            self._first = networks.from_file(self._recipe, settings.source, material.classes)
        else:
            self._first = self._fresh(settings.judge_steps > 0)
        own_backbones = (self._recipe.architecture.get("backbone"), self._recipe.earlier_backbone)
        self._own_network = self._first.scout.yaml.get("backbone") in own_backbones
        parent = self._first.card
        self._same_classes = bool(parent and parent.classes == material.classes)
        self._card = self._untested_card()

    def train(self, progress: Progress) -> tuple[Card, Overlap | None]:
        """Write the model. Returns its card, and whether the held-out images, if any, were new to it."""
        settings = self._settings
        split = 0.85 * settings.steps / (settings.steps + settings.judge_steps)
        scout = self._fit_scout(progress.part(0, split))
        judge = None
        cases = None
        card = self._card
        if settings.judge_steps:
            cases = self._cases(scout, progress.part(split, split))
            judge = self._fit_judge(cases, progress.part(split, 0.85))
            card = self._recipe.with_features(card, self._first.card, judge, cases, progress.part(0.85, 0.95))
        model = self._packed(scout, judge, cases, card)
        card, overlap = self._tested(self._loaded(model), progress.part(0.95, 1))
        write_whole(settings.out, with_card(model, card))
        for part in ("scout", "judge"):
            self._checkpoint(part).unlink(missing_ok=True)
        return card, overlap

    def _fresh(self, with_judge: bool) -> networks.Start:
        pretrained = self._settings.start == "backbone"
        return networks.fresh(self._recipe, len(self._material.classes), pretrained, with_judge)

    def _untested_card(self) -> Card:
        settings = self._settings
        source = settings.source
        parent = self._first.card
        record = {
            "version": __version__,
            "start": source.name if source else settings.start,
            "start_sha256": source and hashlib.sha256(source.read_bytes()).hexdigest(),
            "steps": settings.steps,
            "judge_steps": settings.judge_steps,
            "seed": settings.seed,
            "credit": settings.credit,
            "sites": self._material.sites,
        }
        return Card(
            self._material.classes,
            threshold=settings.threshold or self._recipe.first_threshold(parent),
            object_px=self._recipe.object_px,
            sizes=self._material.sizes(settings.object_m, parent),
            tile_px=self._recipe.tile_px if self._own_network else FOREIGN_TILE_PX,
            architecture=self._first.scout.yaml,
            training=[*(parent.training if parent else []), record],
            sensor=self._sensor.name,
        )

    def _checkpoint(self, part: str) -> Path:
        """Named for the settings and the labels, so that only the same run resumes from it."""
        digest = hashlib.sha256(repr((self._card.training[-1], self._card.classes)).encode())
        for chip in self._material.chips:
            digest.update(chip.boxes.corners.tobytes())
        out = self._settings.out
        return out.with_name(f"{out.stem}.{digest.hexdigest()[:8]}.{part}.checkpoint")

    def _fit_scout(self, progress: Progress) -> Any:
        recipe = self._recipe
        chips = self._material.chips
        steps = self._settings.steps
        shape = (recipe.crop_px, recipe.batch) if self._own_network else (FOREIGN_TILE_PX, FOREIGN_BATCH)
        rate = _rate(recipe.scout_rate, steps * (10 if recipe.rehearses(chips) else 1), self._first.trained)
        draw = recipe.crops(chips, *shape).batch
        return fit(self._first.scout, draw, steps, rate, self._settings.seed, self._checkpoint("scout"), progress)

    def _cases(self, scout: Any, progress: Progress) -> Draw:
        source = self._settings.source
        # The starting model's mistakes teach more than the trained scout's, which has learnt this ground by heart.
        fooled = Detector(source) if source and self._same_classes else self._loaded(pack(scout, None, self._card))
        return self._recipe.cases(fooled, self._material.chips, len(self._material.classes), progress)

    def _fit_judge(self, draw: Draw, progress: Progress) -> Any:
        settings = self._settings
        torch.manual_seed(settings.seed)
        judge = self._first.judge or self._fresh(with_judge=True).judge
        rehearsed = settings.judge_steps * (10 if self._recipe.rehearses(self._material.chips) else 1)
        rate = _rate(JUDGE_RATE, rehearsed, self._first.trained and self._first.judge is not None)
        return fit(judge, draw, settings.judge_steps, rate, settings.seed, self._checkpoint("judge"), progress)

    def _packed(self, scout: Any, judge: Any | None, cases: Draw | None, card: Card) -> bytes:
        rng = np.random.default_rng(self._settings.seed)
        examples = None
        if self._recipe.eight_bits and self._own_network:
            crops = self._recipe.crops(self._material.chips, self._recipe.crop_px, EIGHT_BIT_EXAMPLES)
            examples = crops.batch(rng)["img"]
        judged = cases(rng)["img"] if cases and self._recipe.eight_bit_judge else None
        return pack(scout, judge, card, examples, judged)

    def _loaded(self, model: bytes) -> Detector:
        with beside(self._settings.out) as draft:
            draft.write_bytes(model)
            return Detector(draft)

    def _tested(self, detector: Detector, progress: Progress) -> tuple[Card, Overlap | None]:
        """The card with the threshold and the figures that the images kept back from training give."""
        material = self._material
        settings = self._settings
        card = detector.card
        held = run_on(self._sensor, detector, material.held, progress.part(0, 0.5))
        deciding = run_on(self._sensor, detector, material.aside, progress.part(0.5, 1)) or held
        if deciding and not settings.threshold:
            card = replace(card, threshold=threshold_for(deciding, settings.recall))
        return tested(card, held) if held else (card, None)


def _rate(full: float, steps: int, continuing: bool) -> float:
    """A short run from trained weights goes gently, so that it does not forget what they knew."""
    return full * min(1, 0.2 + steps / 30_000) if continuing else full
