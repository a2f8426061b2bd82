"""20-megapixel photos from files to contacts and a mosaic: python benchmarks/day_speed.py [FOLDER TO KEEP THEM IN]

Both commands are timed whole, on 8 photos and on 40. What the other 32 add is what each photo of a long day costs.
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

LINES = 5
PHOTOS_A_LINE = 8
FEW = 8
MANY = LINES * PHOTOS_A_LINE


def render(folder: Path) -> None:
    """From the height that plan-flight gives for a PFM-1, over grass with a mine or a look-alike in every 10 m2."""
    rng = np.random.default_rng(11)
    field = make_field((34, 34), 0.004, 20, rng, clutter_per_m2=0.08)
    drone = Drone(size=(5280, 3956), height_m=14.6)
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


def both_jobs(photos: Path, scratch: Path) -> np.ndarray:
    """The times of detection and of the mosaic, of shape (2, 2)."""
    survey = scratch / f"{photos.name}.gpkg"
    detection = timed("detect-photos", photos, "--out", survey)
    return np.array([detection, timed("mosaic-photos", survey, "--out", survey.with_suffix(".tif"))])


def main(folder: Path, scratch: Path) -> None:
    if not (folder / "few").is_dir():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(render, folder).result()
    megabytes = np.mean([path.stat().st_size for path in (folder / "photos").iterdir()]) / 1e6
    print(f"Photos of {megabytes:.1f} MB. Seconds a photo on the clock, and of all cores together:")
    few = both_jobs(folder / "few", scratch)
    many = both_jobs(folder / "photos", scratch)
    for title, times in ((f"{MANY} photos", many / MANY), ("each further photo", (many - few) / (MANY - FEW))):
        parts = zip(("detection", "mosaic", "both"), (*times, times.sum(axis=0)), strict=True)
        print(f"{title}: " + "; ".join(f"{name} {clock:.3f} ({cores:.3f})" for name, (clock, cores) in parts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1] if sys.argv[1:] else name), Path(name))
