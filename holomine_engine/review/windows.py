"""Cutting a window from a source, and the show-source job, which hands one to the review panel."""

from pathlib import Path

import numpy as np
from PIL import Image

from ..files.disk import beside, put_in_place
from ..files.images import Picture
from ..results import LooseResult, Result
from ..survey.schema import open_survey
from ..survey.sources import open_source
from ..work.progress import Progress

WHOLE_PIXELS = 52_000_000  # Drone photos are shown whole.
WINDOW_PX = 4096


def window_round(picture: Picture, x: float, y: float, side: float) -> tuple[int, int, int, int]:
    """A square round the pixel, moved or cut to lie within the picture."""
    size = np.minimum(round(side), picture.size)
    left, top = (np.array([x, y]) - size / 2).round().clip(0, picture.size - size).astype(int).tolist()
    return left, top, left + int(size[0]), top + int(size[1])


def show_source(
    *, survey: Path, source: str, x: float, y: float, folder: Path | None, out: Path, progress: Progress
) -> Result:
    with open_survey(survey) as (_, run):
        picture = open_source(survey, run, source, folder)
    width, height = picture.size
    whole = width * height <= WHOLE_PIXELS and max(width, height) <= 3 * WINDOW_PX
    window = (0, 0, width, height) if whole else window_round(picture, x, y, WINDOW_PX)
    with beside(out) as draft:
        Image.fromarray(picture.read(*window)).save(draft, quality=95, subsampling=0)
        put_in_place(draft, out)
    figures = {"left": window[0], "top": window[1], "width": width, "height": height}
    return LooseResult(
        [f"Cut columns {window[0]} to {window[2]} and rows {window[1]} to {window[3]}."], figures=figures
    )
