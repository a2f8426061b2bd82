"""A sheet of real crops above rendered ones, to judge the renders by eye.

python tools/render_sheet.py DATA/pfm1/2019-11-05 RENDERS sheet.jpg
"""

import sys
from pathlib import Path

import numpy as np

from holomine_engine.detection.datasets import Sample, read_dataset
from holomine_engine.detection.evaluation.matching import on_edge, truth_of
from holomine_engine.files import images
from holomine_engine.photos.describing import crops_to_describe
from holomine_engine.work.progress import Progress

ACROSS = 16


def row_of(samples: list[Sample], name: str) -> np.ndarray:
    """One whole object of this class from each of the first few images that show any."""
    crops: list[np.ndarray] = []
    for sample in samples:
        boxes = truth_of(sample, [name])[0]
        whole = boxes[~on_edge(boxes, sample.size)]
        if len(whole) and len(crops) < ACROSS:
            crops += crops_to_describe(images.read_rgb(sample.path), whole[:1])
    return np.hstack(crops + [np.zeros_like(crops[0])] * (ACROSS - len(crops)))


def main(real: Path, renders: Path, out: Path) -> None:
    rows = [row_of(read_dataset(real, ["KSF-1", "PFM-1"], Progress()).samples, "PFM-1")]
    rendered = read_dataset(renders, None, Progress())
    rows += [row_of(rendered.samples, name) for name in rendered.sizes]
    out.write_bytes(images.to_jpeg(np.vstack(rows)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
