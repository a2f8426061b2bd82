"""20-megapixel photos from files to contacts and a mosaic: python benchmarks/day_speed.py [HEIGHT IN METRES]

Both commands are timed whole, on 6 photos and on 24. What the other 18 add is what each photo of a long day costs.
The default height is the one that plan-flight gives for a PFM-1. Photos from lower down are searched at a smaller size.
"""

import resource
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from speed import HOLOMINE, measured

PLANNED_HEIGHT_M = 14.6
LINES = 4
PHOTOS_A_LINE = 6
FEW = 6
MANY = LINES * PHOTOS_A_LINE


def render(folder: Path, height_m: float) -> None:
    """Over grass with a mine or a look-alike in every 10 m2."""
    rng = np.random.default_rng(11)
    field = make_field((2.4 * height_m, 2.4 * height_m), 0.004, round(height_m**2 / 10), rng, clutter_per_m2=0.08)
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


def both_jobs(photos: Path) -> np.ndarray:
    """The times of detection and of the mosaic, of shape (2, 2)."""
    survey = photos.with_suffix(".gpkg")
    detection = timed("detect-photos", photos, "--out", survey)
    return np.array([detection, timed("mosaic-photos", survey, "--out", survey.with_suffix(".tif"))])


def main(folder: Path, height_m: float) -> None:
    with ProcessPoolExecutor(1) as pool:
        pool.submit(render, folder, height_m).result()
    megabytes = np.mean([path.stat().st_size for path in (folder / "photos").iterdir()]) / 1e6
    print(f"Photos of {megabytes:.1f} MB. Seconds a photo on the clock, and of all cores together:")
    few = both_jobs(folder / "few")
    many = both_jobs(folder / "photos")
    for title, times in ((f"{MANY} photos", many / MANY), ("each further photo", (many - few) / (MANY - FEW))):
        parts = zip(("detection", "mosaic", "both"), (*times, times.sum(axis=0)), strict=True)
        print(f"{title}: " + "; ".join(f"{name} {clock:.3f} ({cores:.3f})" for name, (clock, cores) in parts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), float(sys.argv[1]) if sys.argv[1:] else PLANNED_HEIGHT_M)
