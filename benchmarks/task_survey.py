"""Adding a flight to a survey of 40 flights and 50,000 contacts, and to an empty one: python benchmarks/task_survey.py

The flight is twelve rendered photos. It lies on the ground of one of the 40, among that one's 1,250 contacts.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from large_survey import SIDE_M, write_survey

REPEATS = 3


def seconds_to_add(photos: Path, survey: Path) -> tuple[float, float]:
    """By the clock, and of CPU time."""
    started = time.perf_counter()
    used_s = sum(os.times()[2:4])
    command = [sys.executable, "-m", "holomine_engine", "detect-photos", photos, "--out", survey]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - used_s


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    field = make_field((12, 12), 0.004, 8, rng)
    drone = Drone(size=(1400, 1050), height_m=4)
    fly(field, drone, lawnmower(field, drone, 3, 4), folder / "new", rng)
    task = folder / "task.gpkg"
    write_survey(task, field.on_grid(np.zeros(2)) - 1.4 * SIDE_M, field.epsg)
    empty = []
    full = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory(dir=folder) as name:
            with Path(shutil.copy(task, Path(name, "full.gpkg"))).open("r+b") as copy:
                os.fsync(copy)  # Or the job would wait for the whole copy to reach the disk.
            empty.append(seconds_to_add(folder / "new/photos", Path(name, "empty.gpkg")))
            full.append(seconds_to_add(folder / "new/photos", Path(name, "full.gpkg")))
    for kind, empty_s, full_s in zip(("Time", "CPU time"), np.median(empty, 0), np.median(full, 0), strict=True):
        print(f"{kind}: {empty_s:.2f} s into an empty survey, {full_s:.2f} s into this: {full_s / empty_s:.2f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
