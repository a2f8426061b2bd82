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
from ..card import Card, TestedOn
from ..evaluation.matching import run_on
from ..evaluation.metrics import Tally
from ..evaluation.overlap import Overlap, trained_on
from ..model import Detector
from ..sensor import Sensor
from . import network as networks
from .loop import fit
from .material import Material
from .model_file import pack

# A small held-out set can put the threshold anywhere. Above this range new ground loses recall; below it, all is noise.
THRESHOLD_RANGE = (0.1, 0.5)
JUDGE_RATE = 1.5e-3
# Other YOLO networks attend across the whole tile, so they are run on tiles of the size that they learnt on.
FOREIGN_TILE_PX = 320
FOREIGN_BATCH = 8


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
        self._own_network = self._first.scout.yaml["backbone"] == self._recipe.architecture["backbone"]
        parent = self._first.card
        self._same_classes = bool(parent and parent.classes == material.classes)
        self._card = self._untested_card()

    def train(self, progress: Progress) -> tuple[Card, Overlap | None]:
        """Write the model. Returns its card, and whether the held-out images, if any, were new to it."""
        settings = self._settings
        split = 0.95 * settings.steps / (settings.steps + settings.judge_steps)
        scout = self._fit_scout(progress.part(0, split))
        judge = self._fit_judge(scout, progress.part(split, 0.95)) if settings.judge_steps else None
        card = self._card
        overlap = None
        if self._material.held:
            card, overlap = self._tested(self._loaded(scout, judge), progress.part(0.95, 1))
        write_whole(settings.out, pack(scout, judge, card))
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
        inherited_m = parent.object_m if parent and self._same_classes else None
        return Card(
            self._material.classes,
            threshold=settings.threshold or self._recipe.first_threshold(parent),
            object_px=self._recipe.object_px,
            object_m=settings.object_m or inherited_m or self._material.object_m,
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

    def _fit_judge(self, scout: Any, progress: Progress) -> Any:
        settings = self._settings
        # The starting model's mistakes teach more than the trained scout's, which has learnt this ground by heart.
        fooled = Detector(settings.source) if settings.source and self._same_classes else self._loaded(scout, None)
        draw = self._recipe.cases(fooled, self._material.chips, len(self._material.classes), progress.part(0, 0))
        torch.manual_seed(settings.seed)
        judge = self._first.judge or self._fresh(with_judge=True).judge
        rehearsed = settings.judge_steps * (10 if self._recipe.rehearses(self._material.chips) else 1)
        rate = _rate(JUDGE_RATE, rehearsed, self._first.trained and self._first.judge is not None)
        return fit(judge, draw, settings.judge_steps, rate, settings.seed, self._checkpoint("judge"), progress)

    def _loaded(self, scout: Any, judge: Any | None) -> Detector:
        with beside(self._settings.out) as draft:
            draft.write_bytes(pack(scout, judge, self._card))
            return Detector(draft)

    def _tested(self, detector: Detector, progress: Progress) -> tuple[Card, Overlap]:
        """The card with the threshold and the figures that the held-out sites give."""
        held = self._material.held
        outcomes = run_on(self._sensor, detector, held, progress)
        tally = Tally(outcomes)
        needed = np.floor(100 * tally.threshold_for(self._settings.recall)) / 100
        threshold = self._settings.threshold or float(np.clip(needed, *THRESHOLD_RANGE))
        overlap = trained_on(self._card, outcomes)
        held_out = {
            "sites": sorted({sample.site for sample in held}),
            "images": len(held),
            "objects": tally.objects,
            "verdict": overlap.verdict,
            **tally.figures(threshold),
            "class_recall": tally.class_recall(threshold, self._card.classes),
        }
        tested_on = TestedOn.RENDERS if any(sample.simulated for sample in held) else TestedOn.REAL
        return replace(self._card, threshold=threshold, held_out=held_out, tested_on=tested_on), overlap


def _rate(full: float, steps: int, continuing: bool) -> float:
    """A short run from trained weights goes gently, so that it does not forget what they knew."""
    return full * min(1, 0.2 + steps / 30_000) if continuing else full
