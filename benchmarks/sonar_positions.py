"""Position and height errors of contacts in simulated surveys, with opposite headings and layback.

python benchmarks/sonar_positions.py WORK [--model FILE] [--first-seed N]
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import pyogrio.raw
import pyproj

from holomine_engine.jobs.api import run_job

SURVEYS = 6
MATCH_M = 2.5
SOLID = ("cone", "wedge", "cylinder", "box", "hemisphere", "upright-cylinder", "ground-mine", "drum")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--first-seed", type=int, default=100)
    arguments = parser.parse_args()
    found, objects, contacts, km2 = [], 0, 0, 0.0
    for seed in range(arguments.first_seed, arguments.first_seed + SURVEYS):
        lines, out = arguments.work / str(seed), arguments.work / f"{seed}.gpkg"
        if not lines.exists():
            plan = {"lines": 2, "line_length": 120, "count": 30, "layback": 10 + 10 * (seed % 4)}
            run_job("simulate-sonar", {"survey": True, "seed": seed, "out": lines, **plan})
        out.unlink(missing_ok=True)
        km2 += (
            run_job("detect-sonar", {"records": lines, "model": arguments.model, "out": out}).figures["imaged_m2"] / 1e6
        )
        meta, _, _, columns = pyogrio.raw.read(out, "contacts")
        table = dict(zip(meta["fields"], columns, strict=True))
        contacts += len(table["lon"])
        for truth in csv.DictReader((lines / "truth.csv").read_text().splitlines()):
            objects += 1
            place = np.broadcast_arrays(float(truth["lon"]), float(truth["lat"]), table["lon"], table["lat"])
            apart = pyproj.Geod(ellps="WGS84").inv(*map(np.copy, place))[2]
            if apart.min() < MATCH_M:
                sizes = (
                    table[name][apart.argmin()] - float(truth[name]) for name in ("length_m", "width_m", "height_m")
                )
                found.append((apart.min(), truth["kind"] in SOLID, *sizes))
    table = np.array(found)
    print(f"{len(found)} of {objects} objects found, and {contacts - len(found)} other contacts in {km2:.3f} km2")
    for name, part in (("All kinds", table), ("Solid shapes", table[table[:, 1] > 0])):
        errors, sizes = part[:, 0], part[:, 2:]
        print(f"{name}, {len(part)}: {np.mean(errors <= 0.5):.1%} within 0.5 m")
        print(f"  Position error: median, 95 % and largest {np.quantile(errors, (0.5, 0.95, 1)).round(2)} m")
        print(f"  Length, width and height: median error {np.nanmedian(abs(sizes), axis=0).round(2)} m")


if __name__ == "__main__":
    main()
