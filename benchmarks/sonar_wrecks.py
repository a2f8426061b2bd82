"""Simulated wrecks of 15 to 150 m, each beside one XTF line: their contacts, scores and measured lengths.

python benchmarks/sonar_wrecks.py WORK [--model FILE]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyproj

import holomine_engine as holomine
from holomine_engine.sonar.simulation import library, meshes, survey
from holomine_engine.sonar.simulation.props import Catalogue
from holomine_engine.sonar.simulation.tracing import Body
from holomine_engine.work.progress import Progress

LENGTHS_M = (15, 30, 60, 95, 150)


def write_wreck(folder: Path, length_m: float, seed: int) -> None:
    """One line past a wreck that lies to starboard, nearly along the track. Its shadow takes much of the range."""
    rng = np.random.default_rng(seed)
    plan = survey.SurveyPlan(1, 1.5 * length_m + 20, float(np.clip(0.6 * length_m, 30, 60)), 0)
    mesh = meshes.grounded(library.LARGE["wreck"][0](rng))
    size = np.array([length_m, min(0.28 * length_m, 0.35 * plan.range_m), 0.45 * survey.ALTITUDE * plan.range_m])
    place = np.array([0.45 * plan.range_m, plan.length_m / 2])
    hull = meshes.turned(mesh * size / meshes.extent(mesh), 2, np.pi / 2 + rng.uniform(-4, 4) / length_m)
    world = survey.make_world(plan, Catalogue(), 0, rng)
    world = replace(
        world,
        bodies=[Body(hull + np.r_[place, 0], 1, 0.5, 0.5, 1.2), *world.bodies],
        places=np.vstack([place, world.places]),
        truth=[("wreck", size)],
    )
    survey.write_survey(folder, plan, world, seed, rng, Progress())


def contacts_on_wreck(folder: Path, model: Path | None = None) -> list:
    """Those within half its beam of its middle, or as far as its ends along the track, best first."""
    out = folder.with_suffix(".gpkg")
    out.unlink(missing_ok=True)
    holomine.detect_sonar(folder / "line-01.xtf", model=model, out=out)
    lon, lat, length_m, width_m, _ = map(float, (folder / "truth.csv").read_text().split()[1].split(",")[1:])
    geod = pyproj.Geod(ellps="WGS84")
    contacts = holomine.open_survey(out).contacts()
    near = [each for each in contacts if geod.inv(lon, lat, each.lon, each.lat)[2] < length_m / 2]
    middle_m = 0.45 * np.clip(0.6 * length_m, 30, 60)
    on_it = [each for each in near if abs(each.range_m - middle_m) < width_m / 2]
    return sorted(on_it, key=lambda each: -each.score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    for length_m in LENGTHS_M:
        folder = arguments.work / f"wreck-{length_m}"
        if not folder.exists():
            write_wreck(folder, length_m, length_m)
        found = contacts_on_wreck(folder, arguments.model)
        print(f"{length_m} m:", ", ".join(f"{each.length_m} m long, score {each.score:.2f}" for each in found))


if __name__ == "__main__":
    main()
