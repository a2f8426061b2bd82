"""How small and how blurred real mines can be before a model loses them.

    python benchmarks/limits.py DATA/pfm1/2019-11-05 MODEL.onnx

Give a model that was not trained on that date.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.detection.evaluation.matching import judge, on_edge, truth_of
from holomine_engine.files import images
from holomine_engine.photos.quality import sharpness
from holomine_engine.photos.search import search
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.work.progress import Progress

LENGTH_PX = 44


def shrunk(picture: np.ndarray, length_px: int) -> np.ndarray:
    scale = length_px / LENGTH_PX
    return images.from_jpeg(images.to_jpeg(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)))


def main(site: Path, model: Path) -> None:
    detector, tiles = PHOTOS.detector(model), []
    for sample in read_dataset(site, ["KSF-1", "PFM-1"], Progress()).samples:
        truth = truth_of(sample, ["PFM-1"])[0]
        if len(truth := truth[~on_edge(truth, sample.size)]):
            tiles.append((images.read_rgb(sample.path), truth))

    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
    for length_px in (44, 30, 24, 20, 18, 16, 14, 12, 10):
        changes[f"{length_px} px long"] = partial(shrunk, length_px=length_px)
    for share in (0.03, 0.05, 0.07, 0.1, 0.14):
        changes[f"defocus {share:.0%}"] = partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=share * LENGTH_PX)
    for share in (0.1, 0.2, 0.3, 0.5):
        streak = np.ones((1, round(share * LENGTH_PX)))
        changes[f"streak {share:.0%}"] = partial(cv2.filter2D, ddepth=-1, kernel=streak / streak.size)

    print(f"{site.name}: {sum(len(truth) for _, truth in tiles)} mines. Blur is a share of the mine's length.")
    for name, change in changes.items():
        found, sharp = [], []
        for picture, truth in tiles:
            changed = change(picture)
            scale = changed.shape[1] / picture.shape[1]
            boxes = search(detector, changed, (LENGTH_PX * scale,) * 2, detector.card.threshold)
            found += (judge(boxes, truth.moved(scale), np.ones(len(truth), bool), by_centre=True)[1] > 0).tolist()
            sharp.append(sharpness(changed, LENGTH_PX * scale))
        print(f"  {name:14} recall {np.mean(found):.2f}  sharpness {np.median(sharp):.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
