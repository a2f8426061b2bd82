"""The locate-boxes job."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..detection.boxes import Boxes, join
from ..detection.labels import NAME_LISTS, class_names, name_of, read_boxes, split_names
from ..errors import InputError
from ..files.disk import walk
from ..language import any_of, tr
from ..results.survey import SurveyResult
from ..survey.observations import Batch, Run
from ..survey.opening import reading
from ..survey.records import Status
from ..work.progress import Progress
from .flight import Finder, Options, recorded, survey_photos
from .folder import Photo, list_photos, no_readable_photo
from .target import Target

_LABEL_SUFFIXES = (".txt", ".xml")
_NOT_LABELS = (*NAME_LISTS, "readme.txt", "train.txt", "val.txt", "test.txt")
SAME_BOX = 2.0  # In two files of one exposure, boxes whose centres are this many of their lengths apart are one object.
LabelFiles = dict[str, list[Path]]  # By photo: its YOLO file, its VOC file or both.


def _drawn(photos: list[Photo], files: LabelFiles, names: list[str] | None) -> tuple[list[str], dict[str, Boxes]]:
    """The classes, and the boxes of each photo that has a label file, or whose copy or band file has one."""
    classes = list(names or [])
    by_source: dict[str, Boxes] = {}
    for photo in photos:
        for file, path in ((own, path) for own in (photo, *photo.twins) for path in files.get(own.source, [])):
            camera = file.tags.camera
            corners, kinds, scores = read_boxes(path, *camera.size, camera.orientation)
            named = [name_of(kind, names, path) for kind in kinds]
            classes += sorted(set(named) - set(classes))
            boxes = Boxes(corners, scores, np.array([classes.index(name) for name in named], int))
            if file is not photo:
                boxes = _in_frame_of(photo, file, boxes)
            if photo.source in by_source:
                boxes = _with_twins(by_source[photo.source], boxes)
            by_source[photo.source] = boxes
    return classes, by_source


def _in_frame_of(photo: Photo, twin: Photo, boxes: Boxes) -> Boxes:
    """A copy may have been resized, and a band has a lens of its own that looks the same way."""
    size, twin_size = (np.array(file.tags.camera.size) for file in (photo, twin))
    is_band = twin.tags.band != photo.tags.band
    scale = photo.tags.camera.focal_px / twin.tags.camera.focal_px if is_band else size / twin_size
    return boxes.moved(scale, size / 2 - scale * twin_size / 2)


def _with_twins(own: Boxes, twins: Boxes) -> Boxes:
    """Each of a photo's own boxes stands for at most one of its twin's. The rest are added."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and seldom needed.

    apart = np.linalg.norm(twins.centres[:, None] - own.centres, axis=2) / twins.sizes.max(axis=1, keepdims=True).clip(
        1
    )
    rows, columns = linear_sum_assignment(np.minimum(apart, SAME_BOX))
    matched = rows[apart[rows, columns] < SAME_BOX]
    return join([own, twins[np.setdiff1d(np.arange(len(twins)), matched)]])


def _key(path: str) -> tuple[str, ...]:
    """A photo's or label file's path, without what the two may differ in."""
    parts = PurePosixPath(path.lower()).with_suffix("").parts
    return tuple(part for part in parts if part not in ("images", "labels"))


def _is_label_file(path: Path) -> bool:
    """Whether it is a YOLO or VOC file. Other XML, as GIS programs leave, is no label."""
    if path.suffix.lower() not in _LABEL_SUFFIXES or path.name.lower() in _NOT_LABELS:
        return False
    return path.suffix.lower() == ".txt" or b"<annotation" in path.read_bytes()


def _label_files(labels: Path, sources: list[str]) -> LabelFiles:
    """Each photo's label files, YOLO first: those at the same path, or else the only ones of that name."""
    by_path = defaultdict(list)
    by_name = defaultdict(list)
    for source in sources:
        for key in {_key(source), _key(f"{source}.txt")}:
            by_path[key].append(source)
            by_name[key[-1:]].append(source)
    files: LabelFiles = {}
    strays = []
    for path in walk(labels):
        if not _is_label_file(path):
            continue
        key = _key(path.relative_to(labels).as_posix())
        owners = by_path.get(key) or by_name.get(key[-1:], [])
        if len(owners) > 1:
            raise InputError(
                tr(
                    "{file} could belong to {owners}. Give the labels the same sub-folders as the photos.",
                    file=path.name,
                    owners=any_of(owners),
                )
            )
        if owners:
            own = files.get(owners[0], [])
            if alike := [other for other in own if other.suffix.lower() == path.suffix.lower()]:
                raise InputError(
                    tr("{owners} has two label files: {alike} and {path}.", owners=owners[0], alike=alike[0], path=path)
                )
            files[owners[0]] = sorted([*own, path], key=lambda file: file.suffix.lower())
        elif path.stat().st_size:
            strays.append(path.name)
    if strays:
        raise InputError(
            tr(
                "No photo matches {files:# label file|# label files} ({strays}), so their boxes would be lost. Add "
                "the photos or move those files away.",
                files=len(strays),
                strays=", ".join(strays[:5]),
            )
        )
    if not files:
        raise InputError(
            tr(
                "{labels} holds no label file. Each is named after its photo, ending in .txt (YOLO) or .xml (Pascal "
                "VOC).",
                labels=labels,
            )
        )
    return files


def locate_boxes(*, labels: Path, classes: str | None, batch: Batch, progress: Progress, **shared: Any) -> SurveyResult:
    """Place the boxes that another tool drew on one flight's photos, and store them in the survey."""
    options = Options(**shared)
    photos, aside = list_photos(options.folder)
    if not photos:
        raise no_readable_photo(options.folder, aside)
    if options.yolo and options.yolo.resolve() == labels.resolve():
        raise InputError(tr("The YOLO output would replace the labels that are read. Choose another folder."))
    sources = [file.source for photo in photos for file in (photo, *photo.twins)]
    files = _label_files(labels, sources + [item.source for item in aside])
    if batch.files:
        chosen = set(batch.files)
        photos = [photo for photo in photos if chosen & {file.path for file in (photo, *photo.twins)}]
        aside = [item for item in aside if options.folder / item.source in chosen]
    names, by_source = _drawn(photos, files, split_names(classes) or class_names(labels, labels.parent))
    unlabelled = frozenset(photo.source for photo in photos if photo.source not in by_source)
    finder = Finder(names, Target(), lambda source: by_source.get(source, Boxes()), unlabelled)
    run = Run("locate-boxes", options.folder, recorded(options, labels=labels, classes=classes), batch=batch)
    result = survey_photos(photos, aside, finder, options, run, progress)

    warnings = list(result.warnings)
    with reading(options.out) as survey:
        unread = {each.source for each in survey.coverage(result.flight) if each.status is Status.UNREADABLE}
    skipped = [item.source for item in aside for path in files.get(item.source, []) if path.stat().st_size]
    if skipped or any(len(by_source.get(source, ())) for source in unread):
        warnings.append(
            tr("BOXES LEFT OUT: some label files belong to photos that are listed as unreadable or thermal.")
        )
    return replace(result, warnings=warnings)
