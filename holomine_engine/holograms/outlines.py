"""Boxes and masks as COCO writes them, and how well two agree."""

from typing import Any

import numpy as np
import shapely

from ..language import tr


def box_of(mask: np.ndarray) -> np.ndarray:
    """Left, top, width and height in pixels, round a mask (rows, columns) that is not empty."""
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1], float)


def box_iou(one: np.ndarray, other: np.ndarray) -> float:
    """The intersection over union of two boxes of left, top, width and height."""
    sides = np.minimum(one[:2] + one[2:], other[:2] + other[2:]) - np.maximum(one[:2], other[:2])
    shared = np.maximum(sides, 0).prod()
    return float(shared / (one[2:].prod() + other[2:].prod() - shared))


def mask_iou(one: np.ndarray, other: np.ndarray) -> float:
    """The intersection over union of two masks (rows, columns)."""
    return int((one & other).sum()) / max(int((one | other).sum()), 1)


def run_lengths(mask: np.ndarray) -> dict[str, list[int]]:
    """COCO's uncompressed form of a mask (rows, columns): runs down the columns, the first of them outside it."""
    pixels = mask.ravel(order="F")
    changes = np.flatnonzero(np.diff(pixels, prepend=False))
    return {"size": list(mask.shape), "counts": np.diff([0, *changes, pixels.size]).tolist()}


def _unpacked(text: str) -> list[int]:
    """COCO's compressed runs. A letter holds 5 bits and a flag for more. From the fourth, a run is a difference."""
    runs: list[int] = []
    value = 0
    bits = 0
    for letter in text:
        code = ord(letter) - 48
        value |= (code & 0b11111) << bits
        bits += 5
        if code & 0b100000:
            continue
        if code & 0b10000:
            value -= 1 << bits
        runs.append(value + runs[-2] if len(runs) > 2 else value)
        value = 0
        bits = 0
    return runs


def mask_of(segmentation: Any, shape: tuple[int, int]) -> np.ndarray:
    """From COCO's polygons, or its runs, compressed or not. A ValueError says what is wrong with them."""
    if isinstance(segmentation, dict):
        counts = segmentation["counts"]
        runs = _unpacked(counts) if isinstance(counts, str) else counts
        if tuple(segmentation["size"]) != shape or sum(runs) != shape[0] * shape[1]:
            raise ValueError(
                tr("its mask must have {rows} rows and {columns} columns", rows=shape[0], columns=shape[1])
            )
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape, order="F")
    rows, columns = np.indices(shape) + 0.5
    mask = np.zeros(shape, bool)
    for ring in segmentation:
        mask |= shapely.contains_xy(shapely.Polygon(np.reshape(ring, (-1, 2))), columns, rows)
    return mask
