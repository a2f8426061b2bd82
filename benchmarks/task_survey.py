"""Adding a flight to a survey of 40 flights and 50,000 contacts, and to an empty one: python benchmarks/task_survey.py

The flight is twelve rendered photos. It lies on the ground of one of the 40, among that one's 1,250 contacts.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely

from holomine_engine.files.images import to_jpeg
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from holomine_engine.survey.finish import finish
from holomine_engine.survey.observations import Observations, Run
from holomine_engine.survey.records import Contact, Coverage, Sighting, Status
from scenes import ground

FLIGHTS = 40
CONTACTS = 1250  # In each flight, with three views each.
PHOTOS_A_SIDE = 19
SIDE_M = 100
REPEATS = 5


def add_made_up_flight(survey: Path, number: int, corner: np.ndarray, epsg: int) -> None:
    """The flights tile the task, eight to a row."""
    rng = np.random.default_rng(number)
    origin = corner + SIDE_M * np.array([number % 8, number // 8])
    crops = [to_jpeg(ground((96, 96), seed)) for seed in range(50)]
    coverage = []
    for index in range(PHOTOS_A_SIDE**2):
        middle = origin + SIDE_M * (np.array(divmod(index, PHOTOS_A_SIDE)) + rng.uniform(0.3, 0.7, 2)) / PHOTOS_A_SIDE
        coverage.append(Coverage(f"{index}.jpg", Status.IMAGED, "", 0.3, shapely.box(*middle - 5, *middle + 5)))
    contacts = []
    for index in range(CONTACTS):
        score = rng.uniform(0.3, 1)
        views = rng.choice(len(coverage), 3, replace=False)
        seen = [
            Sighting(f"{view}.jpg", *rng.uniform(0, 3000, 2), 32, 30, "PFM-1", score, crops[index % 50])
            for view in views
        ]
        contacts.append(Contact(seen, score, 3, origin + rng.uniform(0, SIDE_M, 2), 3.4))
    boundary = shapely.box(*corner, *corner + SIDE_M * np.array([8, 5]))
    run = Run("detect-photos", survey.parent / f"flight-{number}", {})
    finish(Observations(epsg, contacts, coverage, run, boundary), survey, "photo", [])


def seconds_to_add(photos: Path, survey: Path) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "holomine_engine", "detect-photos", photos, "--out", survey]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    field = make_field((12, 12), 0.004, 8, rng)
    drone = Drone(size=(1400, 1050), height_m=4)
    fly(field, drone, lawnmower(field, drone, 3, 4), folder / "new", rng)
    task = folder / "task.gpkg"
    for number in range(FLIGHTS if not task.exists() else 0):
        add_made_up_flight(task, number, field.on_grid(np.zeros(2)) - 1.4 * SIDE_M, field.epsg)
    times: dict[str, list[float]] = {"empty": [], "full": []}
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory(dir=folder) as name:
            full = Path(shutil.copy(task, Path(name, "full.gpkg")))
            subprocess.run(["sync"], check=True)
            times["empty"].append(seconds_to_add(folder / "new/photos", Path(name, "empty.gpkg")))
            times["full"].append(seconds_to_add(folder / "new/photos", full))
    empty_s = statistics.median(times["empty"])
    full_s = statistics.median(times["full"])
    print(f"Into an empty survey {empty_s:.2f} s, and into the full one {full_s:.2f} s: {full_s / empty_s:.2f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
