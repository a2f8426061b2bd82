"""What a training run learns from, and what it holds out."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...files import images
from ...language import tr
from ...survey.classes import class_key
from ...work.progress import Progress
from ..boxes import join
from ..card import Card, ClassSize
from ..datasets import ANY_OBJECT, Dataset, Sample, as_one_class
from ..evaluation.matching import truth_of
from ..fingerprints import fingerprint, found_in
from ..sensor import Sensor
from .chips import Chip
from .split import held_out_sites, set_aside


@dataclass(frozen=True)
class Material:
    """The labelled images of one run."""

    classes: list[str]
    chips: list[Chip]
    held: list[Sample]  # Never trained on.
    sites: dict[str, dict[str, Any]]  # The sites that are trained on, as the card records them.
    copies: int  # Training images that were left out, as they repeat held-out ones.
    aside: list[Sample]  # With one real site: those of its images that set the threshold, and are not trained on.
    stated_sizes: dict[str, ClassSize]  # What a simulator stated.
    relative_lengths: dict[str, float]  # Each class's usual box, beside the usual box of all classes.

    def sizes(self, typical_m: float | None, parent: Card | None) -> dict[str, ClassSize]:
        """Each class's size: from the typical object's length if that is given. Empty if any is not known."""
        if typical_m:
            lengths_m = {name: typical_m * share for name, share in self.relative_lengths.items()}
            return {name: ClassSize(length_m, length_m) for name, length_m in lengths_m.items()}
        known = self.stated_sizes | (parent.sizes if parent else {})
        known = {class_key(name): size for name, size in known.items()}
        sizes = {name: known[class_key(name)] for name in self.classes if class_key(name) in known}
        return sizes if len(sizes) == len(self.classes) else {}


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
    aside = [] if hold_out or not all(sample.simulated for sample in held) else set_aside(samples, classes)
    kept_back = {sample.path for sample in held + aside}
    rest = [sample for sample in samples if sample.path not in kept_back]

    prepared = sensor.recipe().chips(rest, classes, progress)
    held_prints = [fingerprint(images.read_rgb(sample.path, 0.25)) for sample in held + aside]
    copies = found_in([mark for mark, _ in prepared], held_prints)
    kept = [(sample, *made) for sample, made, copy in zip(rest, prepared, copies, strict=True) if not copy]
    chips = [chip for _, _, made in kept for chip in made]
    if not any(len(chip.boxes) for chip in chips):
        raise InputError(tr("No object is left to train on: every such image is a copy of a held-out one."))
    sites = _site_records([(sample, mark) for sample, mark, _ in kept], sets)
    stated = {name: size for dataset in sets for name, size in dataset.sizes.items()}
    return Material(classes, chips, held, sites, int(copies.sum()), aside, stated, _relative_lengths(samples, classes))


def _relative_lengths(samples: list[Sample], classes: list[str]) -> dict[str, float]:
    """In centimetres where the scale of every image is known, and otherwise in pixels."""
    scaled = all(sample.gsd_cm for sample in samples)
    boxes = join([truth_of(sample, classes)[0].moved((sample.gsd_cm or 1) if scaled else 1) for sample in samples])
    lengths = boxes.sizes.max(axis=1)
    return {
        name: float(np.median(lengths[boxes.classes == kind]) / np.median(lengths)) for kind, name in enumerate(classes)
    }


def _classes_to_learn(samples: list[Sample], only: list[str] | None) -> list[str]:
    present = {class_key(name): name for name in sorted({name for sample in samples for name in sample.classes})}
    if not present:
        raise InputError(tr("The label files hold no boxes."))
    unnamed = [name for name in present if name.removeprefix("class").isdigit()]
    if unnamed and len(unnamed) < len(present):
        raise InputError(tr("Some of the data name their classes and some only number them. Give the class names."))
    for name in only or []:
        if class_key(name) not in present:
            raise InputError(
                tr(
                    "No box is of the class '{name}'. The classes are: {classes}.",
                    name=name,
                    classes=", ".join(present.values()),
                )
            )
    return [present[class_key(name)] for name in only] if only else list(present.values())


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
