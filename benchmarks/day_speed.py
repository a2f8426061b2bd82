"""20-megapixel photos from files to contacts and a mosaic: python benchmarks/day_speed.py [HEIGHT IN METRES]

The commands are timed whole, on 4 photos and on 20. What the other 16 add is what each photo of a long day costs.
locate-boxes does all that detect-photos does but the search itself, so it shows what the rest costs.
The default height is the one that plan-flight gives for a PFM-1. Photos from lower down are searched at a smaller size.
"""

import math
import resource
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from speed import HOLOMINE, measured

PLANNED_HEIGHT_M = 14.6
LINES = 4
PHOTOS_A_LINE = 5
FEW = 4
MANY = LINES * PHOTOS_A_LINE
PATCH_M = 6
PIXEL_M = 0.004


def render(folder: Path, height_m: float) -> None:
    """At the planned overlaps, over grass with a mine and some look-alikes in every 36 m2.

    Rendering grass is slow, so one patch is repeated. Mottling makes each spot unlike the others.
    """
    rng = np.random.default_rng(11)
    patch = make_field((PATCH_M, PATCH_M), PIXEL_M, 1, rng, clutter_per_m2=0.08)
    repeats = math.ceil(3.2 * height_m / PATCH_M)
    picture = np.tile(patch.picture, (repeats, repeats, 1))
    mottling = rng.normal(128, 14, (len(picture) // 40, len(picture) // 40, 1)).astype(np.uint8).repeat(3, axis=2)
    cv2.multiply(picture, cv2.resize(mottling, picture.shape[:2]), picture, 1 / 128)
    field = replace(patch, picture=picture)
    drone = Drone(size=(5280, 3956), height_m=height_m)
    fly(field, drone, lawnmower(field, drone, LINES, PHOTOS_A_LINE), folder, rng)
    (folder / "few").mkdir()
    for path in sorted((folder / "photos").iterdir())[:FEW]:
        shutil.copy(path, folder / "few")


def timed(*arguments: object) -> np.ndarray:
    """Seconds on the clock, and seconds of all cores together."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, _, _ = measured(*HOLOMINE, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime])


def jobs(photos: Path) -> np.ndarray:
    """The times of detection, of the mosaic, and of locate-boxes, of shape (3, 2)."""
    survey = photos.with_suffix(".gpkg")
    return np.array([
        timed("detect-photos", photos, "--out", survey),
        timed("mosaic-photos", survey, "--out", survey.with_suffix(".tif")),
        timed("locate-boxes", photos, "--labels", photos.with_name("labels"), "--out", f"{photos}-boxes.gpkg"),
    ])  # fmt: skip


def main(folder: Path, height_m: float) -> None:
    with ProcessPoolExecutor(1) as pool:
        pool.submit(render, folder, height_m).result()
    megabytes = np.mean([path.stat().st_size for path in (folder / "photos").iterdir()]) / 1e6
    print(f"Photos of {megabytes:.1f} MB. Seconds a photo on the clock, and of all cores together:")
    few = jobs(folder / "few")
    many = jobs(folder / "photos")
    for title, times in ((f"{MANY} photos", many / MANY), ("each further photo", (many - few) / (MANY - FEW))):
        detection, mosaic, boxes = times
        parts = {"detection": detection, "mosaic": mosaic, "both": detection + mosaic}
        parts["both without the search"] = boxes + mosaic
        print(f"{title}: " + "; ".join(f"{name} {clock:.3f} ({cores:.3f})" for name, (clock, cores) in parts.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), float(sys.argv[1]) if sys.argv[1:] else PLANNED_HEIGHT_M)
