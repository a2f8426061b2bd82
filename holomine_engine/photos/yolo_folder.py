"""The folder of YOLO label files that a detecting job writes if it is asked to."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..detection.boxes import Boxes
from ..detection.labels import yolo_text
from ..errors import InputError
from ..files.disk import read_text, write_whole
from ..files.own_files import not_ours, note_written
from ..language import tr
from ..work.identity import content_digest
from .folder import Photo

CLASSES = "classes.txt"


def _label_name(photo: Photo) -> str:
    return str(PurePosixPath(photo.source).with_suffix(".txt"))


def _origins(photos: Sequence[Photo]) -> dict[str, str]:
    return {_label_name(photo): content_digest(photo.path) for photo in photos}


def check_yolo_folder(folder: Path, photos: Sequence[Photo], classes: list[str]) -> None:
    """Refuse, before the work, to replace labels that a person made or corrected, or that are another photo's."""
    taken = not_ours(folder, _origins(photos))
    if not_ours(folder, [CLASSES]) and read_text(folder / CLASSES).splitlines() != classes:
        taken.append(CLASSES)
    if taken:
        raise InputError(
            tr(
                "{folder} holds {files:# label file|# label files} that would be lost, such as {taken}: made or "
                "changed by someone else, or for another photo of that name. Choose another folder.",
                folder=folder,
                files=len(taken),
                taken=taken[0],
            )
        )


def write_yolo_folder(folder: Path, found: Sequence[tuple[Photo, Boxes]], classes: list[str]) -> None:
    """One text file for each photo, and the list of classes."""
    photos = [photo for photo, _ in found]
    check_yolo_folder(folder, photos, classes)  # Someone may have saved a label during the search.
    write_whole(folder / CLASSES, "".join(f"{name}\n" for name in classes))
    for photo, boxes in found:
        write_whole(folder / _label_name(photo), yolo_text(boxes.corners, boxes.classes, *photo.tags.camera.size))
    note_written(folder, _origins(photos) | {CLASSES: ""})
