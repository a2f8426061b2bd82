"""YOLO and Pascal VOC label files. Each is read as what it is, or refused."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from defusedxml import DefusedXmlException, ElementTree

from ..errors import InputError
from ..files.disk import read_text
from ..files.images import TO_SENSOR
from ..language import tr

NAME_LISTS = ("classes.txt", "obj.names", "labels.txt")
SLACK = 0.01  # Tools round, and so write fractions this far beyond 0 and 1.
MAX_OVERHANG = 0.1  # Of the picture. A box that hangs over its edge by more was not written as centre and size.
DESCRIPTION_DEPTH = 3  # A data set's YAML lies up to this many folders above a label file.


@dataclass(frozen=True)
class _Row:
    """One line of a YOLO file."""

    kind: int
    values: np.ndarray  # All numbers after the class.
    where: str
    text: str

    def refused(self, cause: str) -> InputError:
        return InputError(tr("{where}: {cause}, not '{text}'.", where=self.where, cause=cause, text=self.text[:60]))


def read_boxes(
    path: Path, width: int, height: int, orientation: int = 1
) -> tuple[np.ndarray, list[int] | list[str], np.ndarray]:
    """Boxes as (n, 4) left, top, right and bottom in pixels; YOLO class numbers or VOC class names; scores.

    `width` and `height` are the upright picture's, and `orientation` is its EXIF orientation.
    """
    if path.suffix.lower() == ".xml":
        boxes, names = _read_voc(path, width, height, orientation)
        return boxes, names, np.ones(len(boxes))
    rows = [
        _numbers_of(line.strip(), tr("{file}, line {number}", file=path.name, number=number))
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if line.strip() and (not line.lstrip().startswith("#"))
    ]
    long_rows = [row for row in rows if len(row.values) > 5 and not _is_tracked(row)]
    keypoints = _keypoint_numbers(long_rows, path) if long_rows else None
    if not long_rows:
        _refuse_corners(rows)
    table = np.array([_box_and_score(row, keypoints) for row in rows]).reshape(-1, 5)
    return table[:, :4] * (width, height, width, height), [row.kind for row in rows], table[:, 4]


def _numbers_of(line: str, where: str) -> _Row:
    words = line.split()
    # Commas separate the values, unless spaces already do: then they are decimal commas.
    words = [word.rstrip(",").replace(",", ".") for word in words] if len(words) >= 5 else line.split(",")
    try:
        kind, *values = (float(word) for word in words)
    except ValueError:
        values = []
    if len(values) < 4 or not all(map(math.isfinite, [kind, *values])) or kind < 0 or kind % 1:
        raise InputError(tr("{where}: expected 'class x y width height', found '{line}'.", where=where, line=line[:60]))
    return _Row(int(kind), np.array(values), where, line)


def _is_tracked(row: _Row) -> bool:
    """Whether it is a box, a score and a tracker's number for the object, and not a triangle."""
    values = row.values
    if len(values) != 6 or values[5] < 1 or values[5] % 1:
        return False
    return bool(values[5] > 1 or abs(values[3] - values[5]) > 0.25)


def _keypoint_numbers(rows: list[_Row], path: Path) -> int | None:
    """How many numbers of keypoints follow each box, as pose models write them. None if the rows are outlines."""
    places = list(path.absolute().parents)[:DESCRIPTION_DEPTH]
    described = next((content for place in places for _, content in _descriptions(place) if "names" in content), {})
    if isinstance(shape := described.get("kpt_shape"), list) and all(isinstance(side, int) for side in shape):
        return math.prod(shape)
    if len({len(row.values) for row in rows}) > 1:
        return None
    extra = len(rows[0].values) - 4
    for numbers, size in ((extra, 3), (extra, 2), (extra - 1, 3), (extra - 1, 2)):
        if numbers % size or not all(_inside_box(row.values[: 4 + numbers], size) for row in rows):
            continue
        # In an outline, the third and fourth numbers are a corner, which lies near the one before it.
        if any(np.hypot(*(row.values[2:4] - row.values[:2])) > row.values[2:4].max() for row in rows):
            return numbers
        if size == 3 and all(row.values[6] in (1, 2) for row in rows):
            return numbers
        if not described and all(np.ptp(row.values[: 4 + numbers : 2]) > row.values[2] / 2 for row in rows):
            raise InputError(
                tr(
                    "{file} could hold outlines or boxes with keypoints. Put the data set's data.yaml beside it.",
                    file=path.name,
                )
            )
    return None


def _inside_box(values: np.ndarray, size: int) -> bool:
    """Whether the first four numbers can be a box, and the rest its keypoints of `size` numbers. 0, 0 is unseen."""
    centre = values[:2]
    half = values[2:4] / 2
    points = values[4:].reshape(-1, size)[:, :2]
    within = (abs(points - centre) <= 1.5 * half + SLACK).all(axis=1) | ~points.any(axis=1)
    return bool(within.all() and (abs(centre - 0.5) + half <= 0.5 + SLACK).all())


def _refuse_corners(rows: list[_Row]) -> None:
    """Corners of small boxes, read as centre and size, make huge boxes whose size follows their place."""
    boxes = np.array([row.values[:4] for row in rows]).reshape(-1, 4)
    sides = boxes[:, 2:] - boxes[:, :2]
    limit = 0.25 if len(rows) > 2 else 0.05
    if rows and ((sides > 0) & (sides < limit)).all() and 0.2 < boxes[:, 2:].max() <= 1 + SLACK:
        raise rows[0].refused(tr("these look like two corners, and YOLO boxes are a centre and a size"))


def _box_and_score(row: _Row, keypoints: int | None) -> list[float]:
    """From `x y w h`, with or without keypoints, or from an outline. A score and a tracker's number may follow."""
    values = row.values
    if keypoints is not None and len(values) > 5:
        if len(values) - 4 - keypoints not in (0, 1, 2):
            raise row.refused(
                tr(
                    "expected a box and {keypoints} numbers of keypoints, as the data set's YAML says",
                    keypoints=keypoints,
                )
            )
        values = np.r_[values[:4], values[4 + keypoints :][:1]]
    elif _is_tracked(row):
        values = values[:5]
    score = 1.0
    if len(values) % 2:
        is_track_number = values[-1] > 1 and not values[-1] % 1
        score = 1.0 if is_track_number else values[-1]
        values = values[:-1]
    if not all(-SLACK <= value <= 1 + SLACK for value in [*values, score]):
        raise row.refused(tr("YOLO positions, sizes and scores are fractions from 0 to 1"))
    if len(values) > 4:
        corners = values.reshape(-1, 2)
        return [*corners.min(axis=0), *corners.max(axis=0), score]
    centre = values[:2]
    half = values[2:] / 2
    if half.min() < 0:
        raise row.refused(tr("a box's width and height cannot be negative"))
    if (abs(centre - 0.5) + half).max() > 0.5 + MAX_OVERHANG:
        raise row.refused(tr("the box lies far outside the picture. Expected 'class x y width height score'"))
    return [*(centre - half), *(centre + half), score]


def _read_voc(path: Path, width: int, height: int, orientation: int) -> tuple[np.ndarray, list[str]]:
    try:
        root = ElementTree.fromstring(path.read_bytes())
        objects = root.findall("object")
        numbers = [
            [float(item.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")] for item in objects
        ]
        stated = np.array([float(root.findtext(f"size/{key}") or 0) for key in ("width", "height")])
    except (ElementTree.ParseError, DefusedXmlException, ValueError) as error:
        raise InputError(tr("{file} is not a valid Pascal VOC file: {error}.", file=path.name, error=error)) from None
    if root.tag != "annotation":
        raise InputError(
            tr(
                "{file} is not a Pascal VOC file: it starts with <{tag}>, not <annotation>.",
                file=path.name,
                tag=root.tag,
            )
        )
    size = np.array([width, height])
    stated = stated if stated.all() else size
    corners = np.array(numbers).reshape(-1, 2, 2) / stated
    upright_misfit, sideways_misfit = (
        abs(math.log(across / down * height / width)) for across, down in (stated, stated[::-1])
    )
    sideways = sideways_misfit < upright_misfit
    if min(upright_misfit, sideways_misfit) > 0.02 or (sideways and orientation <= 4):
        raise InputError(
            tr(
                "{file} was drawn on a {drawn_width:g} x {drawn_height:g} image, but the image is {width} x {height}.",
                file=path.name,
                drawn_width=stated[0],
                drawn_height=stated[1],
                width=width,
                height=height,
            )
        )
    if sideways:  # The tool showed the picture as it is stored, without its EXIF rotation.
        corners = (corners - 0.5) @ np.array(TO_SENSOR[orientation]) + 0.5
    if not (abs(corners - 0.5) <= 0.5 + MAX_OVERHANG).all():
        raise InputError(tr("{file} has a box outside its picture.", file=path.name))
    # A box that was dragged leftwards or upwards has its corners the other way round.
    boxes = (np.sort(corners, axis=1) * size).reshape(-1, 4)
    return boxes, [item.findtext("name", "").strip() for item in objects]


def yolo_text(boxes: np.ndarray, classes: Iterable[int], width: int, height: int) -> str:
    """A YOLO file for (n, 4) corners in pixels."""
    fractions = np.c_[(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]] / (width, height, width, height)
    return "".join(
        f"{kind} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for kind, (x, y, w, h) in zip(classes, fractions, strict=True)
    )


@lru_cache(64)
def _yaml_files(folder: Path, changed_ns: int) -> list[Path]:
    """Kept until the folder changes, as it may hold 50,000 label files that each ask."""
    return sorted(folder.glob("*.y*ml"))


def _descriptions(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The folder's YAML files that hold a mapping, as an Ultralytics data set's does."""
    for path in _yaml_files(folder, folder.stat().st_mtime_ns):
        try:
            content = yaml.safe_load(read_text(path))
        except yaml.YAMLError as error:
            raise InputError(tr("{path} is not valid YAML: {error}", path=path, error=error)) from None
        if isinstance(content, dict):
            yield path, content


def _in_order(by_number: dict[Any, Any]) -> list[str]:
    names = {str(number): str(name) for number, name in by_number.items()}
    highest = max((int(number) for number in names if number.isdigit() and len(number) < 6), default=-1)
    return [names.get(str(number), f"class {number}") for number in range(highest + 1)]


def _label_studio_names(path: Path) -> list[str] | None:
    """Label Studio's notes.json gives the numbers that its label files use. Its classes.txt may be sorted by name."""
    try:
        return _in_order({category["id"]: category["name"] for category in json.loads(read_text(path))["categories"]})
    except (KeyError, TypeError):
        return None  # Someone's own notes.
    except ValueError as error:
        raise InputError(tr("{path} is not valid JSON: {error}", path=path, error=error)) from None


def _names_in(folder: Path) -> list[str] | None:
    if (notes := folder / "notes.json").is_file() and (names := _label_studio_names(notes)):
        return names
    lists = {
        name: [line.strip() for line in read_text(folder / name).strip().splitlines()]
        for name in NAME_LISTS
        if (folder / name).is_file()
    }
    for path, content in _descriptions(folder):
        if isinstance(listed := content.get("names"), list | dict):
            lists[path.name] = _in_order(listed if isinstance(listed, dict) else dict(enumerate(listed)))
    if not lists:
        return None
    (first, chosen), *others = lists.items()
    for other, own in others:
        if any(name in chosen and chosen.index(name) != own.index(name) for name in own):
            raise InputError(
                tr(
                    "{first} and {other} in {folder} number the classes differently. Remove the wrong one.",
                    first=first,
                    other=other,
                    folder=folder,
                )
            )
    return chosen


def class_names(folder: Path, top: Path) -> list[str] | None:
    """The names in the nearest notes.json, classes.txt or data set YAML, looking from `folder` up to `top`."""
    for place in (folder, *folder.parents):
        if (names := _names_in(place)) is not None:
            return names
        if place == top:
            break
    return None


def name_of(kind: int | str, names: list[str] | None, path: Path) -> str:
    """The name of a class that the label file at `path` uses."""
    if isinstance(kind, str):
        return kind
    if names is None:
        return f"class {kind}"
    if kind >= len(names):
        raise InputError(
            tr(
                "{file} uses class {kind}, but only {number} classes are named: {names}.",
                file=path.name,
                kind=kind,
                number=len(names),
                names=", ".join(names),
            )
        )
    return names[kind]


def split_names(text: str | None) -> list[str] | None:
    """A comma-separated list as the user typed it."""
    return [name.strip() for name in text.split(",")] if text else None
