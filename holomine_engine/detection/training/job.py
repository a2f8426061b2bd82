"""The train-detector job."""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ... import __version__
from ...errors import InputError
from ...files import images
from ...files.disk import beside, write_whole
from ...results import LooseResult, Result
from ...work.progress import Progress
from ..card import PHOTOS, SONAR, Card
from ..datasets import ANY_OBJECT, Dataset, Sample, as_one_class, read_dataset
from ..evaluation.matching import run_on
from ..evaluation.metrics import Tally
from ..evaluation.overlap import trained_on
from ..fingerprints import fingerprint, found_in
from ..labels import split_names
from ..model import SHIPPED_FOR, Detector
from . import network as networks
from .crops import OBJECT_PX, Crops, make_chips
from .judge import Cases
from .loop import fit
from .model_file import pack
from .sonar_crops import SonarCrops, make_sonar_chips
from .split import held_out_sites

# A small held-out set can put the threshold anywhere. Above this range new ground loses recall; below it, all is noise.
THRESHOLD_RANGE = (0.1, 0.5)
SCOUT_RATE, JUDGE_RATE = 2.5e-3, 1.5e-3


def train_detector(
    *,
    data: Path,
    extra_data: Path | None,
    classes: str | None,
    only: str | None,
    sensor: str | None,
    start: str,
    weights: Path | None,
    object_size: float | None,
    hold_out: str | None,
    steps: int,
    judge_steps: int | None,
    recall: float,
    threshold: float | None,
    credit: str | None,
    seed: int,
    out: Path,
    progress: Progress,
) -> Result:
    sets = [read_dataset(folder, split_names(classes), progress) for folder in (data, extra_data) if folder]
    samples = [sample for dataset in sets for sample in dataset.samples]
    own = Detector(weights, sensor) if weights and weights.suffix.lower() == ".onnx" else None
    sensor = sensor or (own and own.card.sensor) or next((each.sensor for each in sets if each.sensor), PHOTOS)
    if sonar := sensor == SONAR:
        if judge_steps:
            raise InputError("A sonar model has no judge. Leave its training steps empty.")
        samples, judge_steps = samples if only else as_one_class(samples, ANY_OBJECT), 0
    names = _classes_to_learn(samples, split_names(only))
    held_sites = held_out_sites(samples, names, split_names(hold_out))
    held = [sample for sample in samples if sample.site in held_sites]
    rest = [sample for sample in samples if sample.site not in held_sites]

    torch.manual_seed(seed)
    source = weights or (SHIPPED_FOR[sensor] if start == "shipped" else None)
    if judge_steps is None:
        # Weights that come without a judge get none: one trained from nothing in so few steps would do harm.
        judge_steps = 0 if weights and not (own and own.has_judge) else steps
    first = (
        networks.from_file(source, names)
        if source
        else networks.fresh(len(names), start == "backbone", judge_steps > 0, sensor)
    )
    parent = first.card
    lean = first.scout.yaml["backbone"] in (networks.ARCHITECTURE["backbone"], networks.SONAR_ARCHITECTURE["backbone"])

    prepared = (make_sonar_chips if sonar else make_chips)(rest, names, progress.part(0, 0.05))
    held_prints = [fingerprint(images.read_rgb(sample.path, 0.25)) for sample in held]
    copies = found_in([mark for mark, _ in prepared], held_prints)
    kept = [(sample, *made) for sample, made, copy in zip(rest, prepared, copies, strict=True) if not copy]
    chips = [chip for _, _, made in kept for chip in made]
    if not any(len(chip.boxes) for chip in chips):
        raise InputError("No object is left to train on: every such image is a copy of a held-out one.")

    record: dict[str, Any] = {
        "version": __version__,
        "start": source.name if source else start,
        "start_sha256": source and hashlib.sha256(source.read_bytes()).hexdigest(),
        "steps": steps,
        "judge_steps": judge_steps,
        "seed": seed,
        "credit": credit,
        "sites": _site_records([(sample, mark) for sample, mark, _ in kept], sets),
    }
    run = hashlib.sha256(repr((record, names)).encode() + b"".join(chip.boxes.corners.tobytes() for chip in chips))
    checkpoints = [out.with_name(f"{out.stem}.{run.hexdigest()[:8]}.{part}.checkpoint") for part in ("scout", "judge")]
    # Other YOLO networks attend across the whole tile, so they are run on tiles of the size that they learnt on.
    crop_px, batch, tile_px = (128, 32, 640) if lean else (320, 8, 320)
    if sonar:
        batch, tile_px = (24, 1024) if lean else (batch, tile_px)

    inherited = parent.object_m if parent and parent.classes == names else None
    simulated = next((dataset.object_m for dataset in sets if dataset.object_m), None)
    card = Card(
        names,
        object_px=None if sonar else OBJECT_PX,
        object_m=object_size / 100 if object_size else inherited or simulated,
        tile_px=tile_px,
        architecture=first.scout.yaml,
        training=[*(parent.training if parent else []), record],
        sensor=sensor,
    )
    card = replace(card, threshold=threshold or (parent if parent and sonar else card).threshold)
    split = 0.05 + 0.9 * steps / (steps + judge_steps)
    # Renders among the data keep a sonar model from forgetting, so it can learn faster.
    rehearsed = sonar and any(chip.simulated for chip in chips)
    rate = _rate(SCOUT_RATE, steps * (10 if rehearsed else 1), first.trained)
    crops = (SonarCrops if sonar else Crops)(chips, crop_px, batch)
    scout = fit(first.scout, crops.batch, steps, rate, seed, checkpoints[0], progress.part(0.05, split))
    judge = None
    if judge_steps:
        # The starting model's mistakes teach more than the trained scout's, which has learnt this ground by heart.
        fooled = Detector(source) if parent and parent.classes == names else _loaded(pack(scout, None, card), out)
        cases = Cases(fooled, chips, len(names), progress.part(split, split))
        torch.manual_seed(seed)
        judge = first.judge or networks.fresh(len(names), start == "backbone", True).judge
        rate = _rate(JUDGE_RATE, judge_steps, first.trained and first.judge is not None)
        judge = fit(judge, cases.batch, judge_steps, rate, seed, checkpoints[1], progress.part(split, 0.95))

    warnings = []
    summary = [f"Trained on {len(kept)} images from {', '.join(record['sites'])} for {steps} steps."]
    if copies.any():
        summary.append(f"{copies.sum()} training images were copies of held-out ones, and were left out.")
    if held:
        outcomes = run_on(_loaded(pack(scout, judge, card), out), held, progress.part(0.95, 1))
        tally = Tally(outcomes)
        origin = "as given" if threshold else "which was set on them"
        threshold = threshold or float(np.clip(np.floor(100 * tally.threshold_for(recall)) / 100, *THRESHOLD_RANGE))
        figures = tally.figures(threshold)
        overlap = trained_on(card, outcomes)
        facts = {"sites": sorted(held_sites), "images": len(held), "objects": tally.objects, "verdict": overlap.verdict}
        card = replace(card, threshold=threshold, held_out={**facts, **figures})
        summary.append(
            f"Held out {', '.join(sorted(held_sites))} ({tally.objects} objects): recall {figures['recall']:.2f} and "
            f"precision {figures['precision']:.2f} at the threshold {threshold:.2f}, {origin}."
        )
        if figures["recall"] < recall:
            warnings.append(
                f"The model finds {figures['recall']:.0%} of the held-out objects, short of the {recall:.0%} asked for."
            )
        if not overlap.out_of_sample:
            warnings.append(overlap.verdict)
    else:
        warnings.append(
            "The data hold one site, so nothing was held out: the model is untested and its threshold is a guess. "
            "Put each flight or site in its own sub-folder."
        )
    write_whole(out, pack(scout, judge, card))
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    return LooseResult(summary, warnings, {"threshold": card.threshold, **card.held_out})


def _loaded(model: bytes, out: Path) -> Detector:
    with beside(out) as draft:
        draft.write_bytes(model)
        return Detector(draft, None)


def _rate(full: float, steps: int, continuing: bool) -> float:
    """A short run from trained weights goes gently, so that it does not forget what they knew."""
    return full * min(1, 0.2 + steps / 30_000) if continuing else full


def _classes_to_learn(samples: list[Sample], only: list[str] | None) -> list[str]:
    present = {name.casefold(): name for name in sorted({name for sample in samples for name in sample.classes})}
    if not present:
        raise InputError("The label files hold no boxes.")
    unnamed = [name for name in present if name.removeprefix("class ").isdigit()]
    if unnamed and len(unnamed) < len(present):
        raise InputError("Some of the data name their classes and some only number them. Give the class names.")
    for name in only or []:
        if name.casefold() not in present:
            raise InputError(f"No box is of the class '{name}'. The classes are: {', '.join(present.values())}.")
    return [present[name.casefold()] for name in only] if only else list(present.values())


def _site_records(used: list[tuple[Sample, str]], sets: list[Dataset]) -> dict[str, dict[str, Any]]:
    """What evaluate-detector needs to tell whether a test set is new to the model."""
    ground = {site: marks for dataset in sets for site, marks in dataset.ground.items()}
    counts = Counter(sample.site for sample, _ in used)
    return {
        site: {
            "images": count,
            "simulated": site in ground,
            "fingerprints": [mark for sample, mark in used if sample.site == site],
            "ground": ground.get(site, []),
        }
        for site, count in counts.items()
    }
