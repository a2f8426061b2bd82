"""YOLO and Pascal VOC label files."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import yaml
from defusedxml import DefusedXmlException, ElementTree

from ..errors import InputError
from ..files.disk import read_text

NAME_LISTS = ("classes.txt", "obj.names", "labels.txt")


def read_boxes(path: Path, width: int, height: int) -> tuple[np.ndarray, list[int] | list[str], np.ndarray]:
    """Boxes as (left, top, right, bottom) in pixels; YOLO class numbers or VOC class names; scores."""
    if path.suffix.lower() == ".xml":
        boxes, names = _read_voc(path, width, height)
        return boxes, names, np.ones(len(boxes))
    rows = [
        _yolo_row(line, f"{path.name}, line {number}")
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    table = np.array(rows).reshape(-1, 6)
    return table[:, 1:5] * (width, height, width, height), table[:, 0].astype(int).tolist(), table[:, 5]


def _yolo_row(line: str, where: str) -> list[float]:
    """`class x y w h [score]`, or a class and an outline, as segmentation and rotated-box tools write."""
    words = line.split()
    # Commas part the values, unless spaces already do: then they are decimal commas.
    words = [word.rstrip(",").replace(",", ".") for word in words] if len(words) >= 5 else line.split(",")
    try:
        kind, *values = (float(word) for word in words)
    except ValueError:
        values = []
    if len(values) < 4 or not all(map(math.isfinite, [kind, *values])) or kind < 0 or kind % 1:
        raise InputError(f"{where}: expected 'class x y width height', found '{line.strip()[:60]}'.")
    score = values.pop() if len(values) % 2 else 1.0
    if score > 1 and not score % 1:  # Not a score: trackers put the object's number there.
        score = 1.0
    if len(values) == 4:
        x, y, width, height = values
        corners = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    else:
        corners = [min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])]
    if not all(-0.01 <= value <= 1.01 for value in [*values, score]):
        raise InputError(
            f"{where}: YOLO positions, sizes and scores are fractions from 0 to 1, not '{line.strip()[:60]}'."
        )
    return [kind, *corners, score]


def _read_voc(path: Path, width: int, height: int) -> tuple[np.ndarray, list[str]]:
    try:
        root = ElementTree.fromstring(path.read_bytes())
        objects = root.findall("object")
        corners = [
            [float(item.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")] for item in objects
        ]
        stated = tuple(float(root.findtext(f"size/{key}") or 0) for key in ("width", "height"))
    except (ElementTree.ParseError, DefusedXmlException, ValueError) as error:
        raise InputError(f"{path.name} is not a valid Pascal VOC file: {error}.") from None
    boxes = np.array(corners).reshape(-1, 4)
    if all(stated):
        if abs(stated[0] / stated[1] * height / width - 1) > 0.02:
            raise InputError(
                f"{path.name} was drawn on a {stated[0]:g} x {stated[1]:g} image, but the image is {width} x {height}."
            )
        boxes *= width / stated[0]
    return boxes, [item.findtext("name", "").strip() for item in objects]


def yolo_text(boxes: np.ndarray, classes: Iterable[int], width: int, height: int) -> str:
    fractions = np.c_[(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]] / (width, height, width, height)
    return "".join(
        f"{kind} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for kind, (x, y, w, h) in zip(classes, fractions, strict=True)
    )


def class_names(folder: Path, top: Path) -> list[str] | None:
    """The names in the nearest classes.txt or data set YAML, looking from `folder` up to `top`."""
    for place in (folder, *folder.parents):
        for name in NAME_LISTS:
            if (place / name).is_file():
                return [line.strip() for line in read_text(place / name).strip().splitlines()]
        for path in sorted(place.glob("*.y*ml")):
            try:
                content = yaml.safe_load(read_text(path))
            except yaml.YAMLError as error:
                raise InputError(f"{path} is not valid YAML: {error}") from None
            names = content.get("names") if isinstance(content, dict) else None
            if isinstance(names, dict):
                by_number = {str(number): name for number, name in names.items()}
                names = [by_number.get(str(number), f"class {number}") for number in range(len(names))]
            if isinstance(names, list):
                return [str(name) for name in names]
        if place == top:
            break
    return None


def name_of(kind: int | str, names: list[str] | None, path: Path) -> str:
    if isinstance(kind, str):
        return kind
    if names is None:
        return f"class {kind}"
    if kind >= len(names):
        raise InputError(f"{path.name} uses class {kind}, but only {len(names)} classes are named: {', '.join(names)}.")
    return names[kind]


def split_names(text: str | None) -> list[str] | None:
    """A comma-separated list as the user typed it."""
    return [name.strip() for name in text.split(",")] if text else None
