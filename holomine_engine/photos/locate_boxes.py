"""The locate-boxes job."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..detection.boxes import Boxes
from ..detection.labels import NAME_LISTS, class_names, name_of, read_boxes, split_names
from ..errors import InputError
from ..files.disk import walk
from ..results.survey import SurveyResult
from ..survey.file import reading
from ..survey.records import Batch, Run, Status
from ..work.progress import Progress, count
from .flight import Finder, Options, recorded, survey_photos
from .folder import Photo, list_photos, no_readable_photo
from .target import Target


def _drawn(photos: list[Photo], files: dict[str, Path], names: list[str] | None) -> tuple[list[str], dict[str, Boxes]]:
    """The classes, and each labelled photo's boxes."""
    classes, by_source = list(names or []), {}
    for photo in (photo for photo in photos if photo.source in files):
        corners, kinds, scores = read_boxes(path := files[photo.source], *photo.tags.camera.size)
        named = [name_of(kind, names, path) for kind in kinds]
        classes += sorted(set(named) - set(classes))
        by_source[photo.source] = Boxes(corners, scores, np.array([classes.index(name) for name in named], int))
    return classes, by_source


def _key(path: str) -> tuple[str, ...]:
    """A photo's or label file's path, without what the two may differ in."""
    parts = PurePosixPath(path.lower()).with_suffix("").parts
    return tuple(part for part in parts if part not in ("images", "labels"))


def _label_files(labels: Path, sources: list[str]) -> dict[str, Path]:
    """Each photo's label file: the one at the same path, or else the only one of that name."""
    by_path, by_name = defaultdict(list), defaultdict(list)
    for source in sources:
        for key in {_key(source), _key(f"{source}.txt")}:
            by_path[key].append(source)
            by_name[key[-1:]].append(source)
    files: dict[str, Path] = {}
    strays = []
    for path in walk(labels):
        if path.suffix.lower() != ".txt" or path.name.lower() in (*NAME_LISTS, "readme.txt", "train.txt", "val.txt"):
            continue
        key = _key(path.relative_to(labels).as_posix())
        owners = by_path.get(key) or by_name.get(key[-1:], [])
        if len(owners) > 1:
            raise InputError(
                f"{path.name} could belong to {' or '.join(owners)}. "
                "Give the labels the same sub-folders as the photos."
            )
        if owners and owners[0] in files:
            raise InputError(f"{owners[0]} has two label files: {files[owners[0]]} and {path}.")
        if owners:
            files[owners[0]] = path
        elif path.stat().st_size:
            strays.append(path.name)
    if strays:
        raise InputError(
            f"No photo matches {count(len(strays), 'label file')} ({', '.join(strays[:5])}), "
            "so their boxes would be lost. "
            "Add the photos or move those files away."
        )
    if not files:
        raise InputError(f"{labels} holds no YOLO label file. Each is named after its photo, ending in .txt.")
    return files


def locate_boxes(*, labels: Path, classes: str | None, batch: Batch, progress: Progress, **shared: Any) -> SurveyResult:
    options = Options(**shared)
    photos, aside = list_photos(options.folder)
    if not photos:
        raise no_readable_photo(options.folder, aside)
    if options.yolo and options.yolo.resolve() == labels.resolve():
        raise InputError("The YOLO output would replace the labels that are read. Choose another folder.")
    files = _label_files(labels, [photo.source for photo in photos] + [item.source for item in aside])
    if batch.files:
        chosen = set(batch.files)
        photos = [photo for photo in photos if photo.path in chosen]
        aside = [item for item in aside if options.folder / item.source in chosen]
    names, by_source = _drawn(photos, files, split_names(classes) or class_names(labels, labels.parent))
    finder = Finder(names, Target(), lambda source: by_source.get(source, Boxes()))
    run = Run("locate-boxes", options.folder, recorded(options, labels=labels, classes=classes), batch=batch)
    result = survey_photos(photos, aside, finder, options, run, progress)

    warnings = list(result.warnings)
    with reading(options.out) as survey:
        unread = {each.source for each in survey.coverage(result.flight) if each.status is Status.UNREADABLE}
    skipped = [item.source for item in aside if item.source in files and files[item.source].stat().st_size]
    if skipped or any(len(by_source.get(source, ())) for source in unread):
        warnings.append("BOXES LEFT OUT: some label files belong to photos that are listed as unreadable or thermal.")
    summary = list(result.summary)
    if bare := sum(photo.source not in files for photo in photos):
        summary.append(f"{count(bare, 'photo')} without a label file, taken to have no boxes.")
    return replace(result, summary=summary, warnings=warnings)
