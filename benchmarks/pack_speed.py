"""How long export-field-pack takes on the command line: python benchmarks/pack_speed.py

Half of the areas are drafts of 150 m across, and half are squares of a kilometre.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from minefields import vector
from reviews import CORNER, plain_survey

if __name__ == "__main__":
    for contacts, areas in ((50, 2), (5_000, 200)):
        with tempfile.TemporaryDirectory() as name:
            folder, rng = Path(name), np.random.default_rng(0)
            plain_survey(folder / "s.gpkg", rng.random((contacts, 2)) * 20_000, views=4)
            centres = shapely.points(CORNER + rng.random((areas, 2)) * 20_000)
            shapes = [
                *shapely.buffer(centres[::2], 75, quad_segs=2),
                *shapely.buffer(centres[1::2], 500, cap_style="square"),
            ]
            layers = [folder / "s.gpkg", vector(folder / "a.gpkg", shapes)]
            started = time.perf_counter()
            command = [sys.executable, "-m", "holomine_engine", "export-field-pack", *layers, "--out", folder / "pack"]
            subprocess.run(command, check=True, capture_output=True)
            print(f"{contacts:,} contacts and {areas} areas: {time.perf_counter() - started:.1f} s")
