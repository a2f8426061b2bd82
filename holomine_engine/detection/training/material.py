"""What a training run learns from, and what it holds out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ...files import images
from ...work.progress import Progress
from ..datasets import ANY_OBJECT, Dataset, Sample, as_one_class
from ..fingerprints import fingerprint, found_in
from ..sensor import Sensor
from .crops import Chip
from .split import held_out_sites


@dataclass(frozen=True)
class Material:
    """The labelled images of one run."""

    classes: list[str]
    chips: list[Chip]
    held: list[Sample]  # Never trained on.
    sites: dict[str, dict[str, Any]]  # The sites that are trained on, as the card records them.
    copies: int  # Training images that were left out, as they repeat held-out ones.
    object_m: float | None  # The object's length, if a simulator stated it.


def gather(
    sensor: Sensor, sets: list[Dataset], only: list[str] | None, hold_out: list[str] | None, progress: Progress
) -> Material:
    """Choose the classes and the held-out sites, and cut the other images into chips."""
    samples = [sample for dataset in sets for sample in dataset.samples]
    if sensor.one_class and not only:
        samples = as_one_class(samples, ANY_OBJECT)
    classes = _classes_to_learn(samples, only)
    held_sites = held_out_sites(samples, classes, hold_out)
    held = [sample for sample in samples if sample.site in held_sites]
    rest = [sample for sample in samples if sample.site not in held_sites]

    prepared = sensor.recipe().chips(rest, classes, progress)
    held_prints = [fingerprint(images.read_rgb(sample.path, 0.25)) for sample in held]
    copies = found_in([mark for mark, _ in prepared], held_prints)
    kept = [(sample, *made) for sample, made, copy in zip(rest, prepared, copies, strict=True) if not copy]
    chips = [chip for _, _, made in kept for chip in made]
    if not any(len(chip.boxes) for chip in chips):
        raise InputError("No object is left to train on: every such image is a copy of a held-out one.")
    sites = _site_records([(sample, mark) for sample, mark, _ in kept], sets)
    object_m = next((dataset.object_m for dataset in sets if dataset.object_m), None)
    return Material(classes, chips, held, sites, int(copies.sum()), object_m)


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
