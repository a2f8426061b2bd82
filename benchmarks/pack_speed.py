"""How long drafts and packs take on the command line, and their memory: python benchmarks/pack_speed.py

In the packs, half of the areas are 150 m across, and half are squares of a kilometre.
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
from reviews import CORNER, decide, plain_survey

# A process starts with the peak memory of its parent, so the job is measured from a small one.
_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
)


def report(title: str, *arguments: object) -> None:
    """Run one job, and print its time, its processor time and its peak memory."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "holomine_engine", *map(str, arguments)]
    started = time.perf_counter()
    cpu_s, peak_kb = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    wall_s = time.perf_counter() - started
    print(f"{title}: {wall_s:.1f} s, {float(cpu_s):.1f} s of one processor, {int(peak_kb) / 1e6:.2f} GB")


def time_draft(folder: Path) -> None:
    """10,000 confirmed contacts in one hectare."""
    names = plain_survey(folder / "dense.gpkg", np.random.default_rng(0).random((10_000, 2)) * 100)
    decide(folder / "dense.gpkg", names, "confirmed")
    report("Drafting 10,000 contacts", "draft-hazard-areas", folder / "dense.gpkg", "--out", folder / "drafts.gpkg")


def time_pack(folder: Path, contacts: int, areas: int) -> None:
    """Spread over 400 km2."""
    rng = np.random.default_rng(0)
    plain_survey(folder / "s.gpkg", rng.random((contacts, 2)) * 20_000, views=4)
    centres = shapely.points(CORNER + rng.random((areas, 2)) * 20_000)
    shapes = [*shapely.buffer(centres[::2], 75, quad_segs=2), *shapely.buffer(centres[1::2], 500, cap_style="square")]
    layers = [folder / "s.gpkg", vector(folder / "a.gpkg", shapes)]
    report(f"Packing {contacts:,} contacts and {areas} areas", "export-field-pack", *layers, "--out", folder / "pack")


if __name__ == "__main__":
    for measure, sizes in ((time_draft, ()), (time_pack, (50, 2)), (time_pack, (5_000, 200))):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), *sizes)
