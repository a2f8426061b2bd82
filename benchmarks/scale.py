"""Time and peak memory of detect-photos as a flight grows: python benchmarks/scale.py FOLDER [COUNT...]

Each flight is one block of overlapping photos, all aligned together. The photos are small, 800 by 600 pixels, so that
the work that grows with the flight weighs far more than it does with real ones. They are kept in FOLDER.
"""

import math
import sys
from pathlib import Path

import numpy as np

from holomine_engine.photos.simulation.flight import Drone, fly, make_field
from speed import HOLOMINE, measured

DRONE = Drone((800, 600), height_m=3, own_gps_m=0.2)
SPACING_M = (2.2, 1.2)  # Overlaps of a half across and nearly two thirds along.


def render(folder: Path, count: int) -> None:
    """Beyond its edges, the rendered field repeats in mirror image."""
    rng = np.random.default_rng(0)
    lines = round(math.sqrt(count / 2))
    places = (divmod(number, math.ceil(count / lines)) for number in range(count))
    stations = [(SPACING_M[0] * line, SPACING_M[1] * step, 180.0 * (line % 2)) for line, step in places]
    fly(make_field((20, 20), 0.005, 10, rng), DRONE, stations, folder, rng)


if __name__ == "__main__":
    for count in map(int, sys.argv[2:] or (500, 15000)):
        folder = Path(sys.argv[1], str(count))
        if not folder.exists():
            render(folder, count)
        for path in folder.glob("s.gpkg*"):
            path.unlink()
        seconds, memory_gb, line = measured(*HOLOMINE, "detect-photos", folder / "photos", "--out", folder / "s.gpkg")
        print(f"{count:,} photos: {1000 * seconds / count:.0f} ms each, {memory_gb:.2f} GB. {line}", flush=True)
