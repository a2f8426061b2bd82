"""Labelled images on disk, in the layouts that YOLO and Pascal VOC tools write, grouped by site."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags

from ..errors import InputError
from ..files import images
from ..files.disk import read_text, walk
from ..files.formats import check_format
from ..language import tr
from ..work.progress import Progress
from .card import ClassSize
from .labels import class_names, name_of, read_boxes

MANIFEST = "holomine.json"
MANIFEST_FORMAT = 1
ANY_OBJECT = "object"  # The one class of a model that finds man-made objects of any kind.
_LABEL_FOLDERS = {"images": ("labels", "annotations", "Annotations"), "jpegimages": ("Annotations", "labels")}
# Folder names that say nothing of where a picture was taken. Ready-made splits are usually random ones.
_NOT_SITES = {*_LABEL_FOLDERS, "train", "val", "valid", "validation", "test"}


@dataclass(frozen=True)
class Sample:
    """One labelled image."""

    path: Path
    name: str
    site: str
    size: tuple[int, int]
    boxes: np.ndarray
    classes: list[str]
    gsd_cm: float | None = None
    cover: list[float] | None = None  # The hidden share of each object, where it is known.
    simulated: bool = False
    facts: dict[str, Any] = field(default_factory=dict)  # All that a manifest says of this image, for its Sensor.


@dataclass(frozen=True)
class Dataset:
    """The labelled images of one or more sites."""

    samples: list[Sample]
    ground: dict[str, list[str]]  # For each simulated site, fingerprints of the photos that it was rendered on.
    sizes: dict[str, ClassSize]  # Of the classes whose size a manifest states.
    sensor: str | None = None  # Where a manifest names it.


def label_path(image: Path) -> Path | None:
    """The image's label file: beside it, or in the folder that mirrors its `images` folder."""
    places = [image]
    for depth, part in reversed(list(enumerate(image.parts[:-1]))):
        for folder in _LABEL_FOLDERS.get(part.lower(), ()):
            places.append(Path(*image.parts[:depth], folder, *image.parts[depth + 1 :]))
    candidates = (place.with_suffix(suffix) for place in places for suffix in (".txt", ".xml", ".TXT", ".XML"))
    return next((path for path in candidates if path.is_file()), None)


def _manifest(site_folder: Path) -> dict[str, Any]:
    path = site_folder / MANIFEST
    if not path.is_file():
        return {}
    try:
        manifest: dict[str, Any] = json.loads(read_text(path))
        check_format(manifest["format"], MANIFEST_FORMAT, str(path))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(tr("{path} is damaged: {error}.", path=path, error=error)) from None
    return manifest


def _sizes_in(manifest: dict[str, Any], classes: list[str]) -> dict[str, ClassSize]:
    if length_m := manifest.get("object_m"):  # Before there were several classes to a data set.
        return dict.fromkeys(classes, ClassSize(length_m, length_m))
    return {name: ClassSize(**size) for name, size in manifest.get("sizes", {}).items()}


def read_dataset(folder: Path, names: list[str] | None, progress: Progress) -> Dataset:
    """Every image under `folder`. `names` names the YOLO classes of parts that do not name their own.

    A site is a sub-folder. Images that lie in none are grouped by the day on which they were taken.
    """
    folder = folder.absolute()
    manifest_in = cache(_manifest)
    names_in = cache(class_names)
    samples = []
    ground = {}
    sizes: dict[str, ClassSize] = {}
    unlabelled = 0
    sensor = None
    for path in walk(folder):
        if path.suffix.lower() not in images.SUFFIXES:
            continue
        with images.opened(path) as image:
            size = images.upright_size(image)
            orientation = images.orientation(image)
            taken = str(image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, ""))[:10]
        parts = [part for part in path.relative_to(folder).parts[:-1] if part.lower() not in _NOT_SITES]
        site = "/".join(parts) or f"{folder.name} {taken.replace(':', '-')}".strip()
        boxes = np.empty((0, 4))
        classes = []
        if labels := label_path(path):
            boxes, kinds, _ = read_boxes(labels, *size, orientation)
            classes = [name_of(kind, names_in(labels.parent, folder) or names, labels) for kind in kinds]
        else:
            unlabelled += 1
        manifest = manifest_in(path.parent.parent)
        facts = manifest.get("images", {}).get(path.name, {})
        if manifest:
            ground[site] = manifest.get("ground", [])
            sizes |= _sizes_in(manifest, classes)
            sensor = manifest.get("sensor", sensor)
        cover = facts["cover"] if len(facts.get("cover", ())) == len(boxes) > 0 else None
        name = path.relative_to(folder).as_posix()
        samples.append(
            Sample(
                path,
                name,
                site,
                size,
                boxes,
                classes,
                facts.get("gsd_cm"),
                cover,
                manifest.get("simulated", False),
                facts,
            )
        )
    if not samples:
        raise InputError(tr("{folder} holds no images.", folder=folder))
    if unlabelled == len(samples):
        raise InputError(
            tr(
                "No image in {folder} has a label file. Put NAME.txt (YOLO) or NAME.xml (Pascal VOC) beside each "
                "image, or in a 'labels' folder beside the 'images' folder.",
                folder=folder,
            )
        )
    if unlabelled:
        progress.warn(
            tr(
                "{unlabelled} of {samples} images have no label file, and count as showing no object.",
                unlabelled=unlabelled,
                samples=len(samples),
            )
        )
    return Dataset(samples, ground, sizes, sensor)


def as_one_class(samples: list[Sample], name: str) -> list[Sample]:
    return [replace(sample, classes=[name] * len(sample.classes)) for sample in samples]
