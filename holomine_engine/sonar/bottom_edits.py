"""An analyst's corrections to a line's bottom track. They lie beside the line, so that every job reads them."""

import json
from pathlib import Path

import numpy as np

from .. import __version__
from ..errors import InputError
from ..files.disk import read_text, write_whole
from ..files.formats import check_format
from ..language import tr

FORMAT = 1
SUFFIX = ".bottom.json"

Stroke = np.ndarray  # (points, 2): the index of a ping, rising, and the slant range of the seabed in metres.


def edits_path(line: Path) -> Path:
    """Where the corrections to this file are kept."""
    return line.with_name(line.name + SUFFIX)


def read_strokes(line: Path) -> list[Stroke]:
    """The corrections, oldest first."""
    path = edits_path(line)
    if not path.is_file():
        return []
    try:
        content = json.loads(read_text(path))
        check_format(content["format"], FORMAT, path.name)
        return [checked_stroke(points) for points in content["strokes"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            tr("{file} is damaged: {error}. Delete it to use the automatic bottom track.", file=path.name, error=error)
        ) from None


def checked_stroke(points: object) -> Stroke:
    """Pairs of ping and range in any order, as a stroke. Raises ValueError if they are not that."""
    stroke = np.array(points, float)
    if stroke.ndim != 2 or stroke.shape[1] != 2 or len(stroke) < 2 or not np.isfinite(stroke).all():
        raise ValueError(tr("a correction needs two or more points, each a ping and a range"))
    if (stroke[:, 1] <= 0).any():
        raise ValueError(tr("the seabed's range must be more than 0"))
    return stroke[np.argsort(stroke[:, 0], kind="stable")]


def write_strokes(line: Path, strokes: list[Stroke]) -> None:
    """Replace the line's corrections."""
    if not strokes:
        edits_path(line).unlink(missing_ok=True)
        return
    content = {"format": FORMAT, "version": __version__, "strokes": [each.round(3).tolist() for each in strokes]}
    write_whole(edits_path(line), json.dumps(content))


def corrected(altitudes_m: np.ndarray, strokes: list[Stroke]) -> np.ndarray:
    """Each ping's altitude, with the later stroke winning where two overlap."""
    pings = np.arange(len(altitudes_m))
    for stroke in strokes:
        drawn = np.interp(pings, stroke[:, 0], stroke[:, 1], left=np.nan, right=np.nan)
        altitudes_m = np.where(np.isnan(drawn), altitudes_m, drawn)
    return altitudes_m
