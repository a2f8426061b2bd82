"""The planner on Antioquia, on standard knapsack instances and on a country.

python benchmarks/planner.py DATA [districts] [highs] [qkp] [patches] [large] [noise] [flat] [degrees] [compact]
"""

import csv
import json
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio
from scipy import ndimage, special

from holomine_engine.geometry.geodesy import on_sphere
from holomine_engine.planning.exact import optimum
from holomine_engine.planning.land import Sources, read_land
from holomine_engine.planning.pairs import Pairs
from holomine_engine.planning.problem import Problem
from holomine_engine.planning.search import tabu
from holomine_engine.planning.solver import Effort, solve
from holomine_engine.work.progress import Progress

# 2.4 million cells: the pattern of risk, the budget in km2, and other options.
COUNTRIES = {
    "patches": ("patches", 30_000),
    "large": ("patches", 120_000),
    "noise": ("noise", 30_000),
    "flat": ("flat", 30_000),
    "degrees": ("patches", 30_000),
    "compact": ("noise", 30_000, "--decay", 2),
}


def drop_the_weakest(matrix: np.ndarray, costs: np.ndarray, budget: float) -> np.ndarray:
    chosen, gains = np.ones(len(costs), bool), 2 * matrix.sum(axis=0) - np.diag(matrix)
    while costs @ chosen > budget:
        weakest = np.where(chosen, gains / costs, np.inf).argmin()
        chosen[weakest] = False
        gains -= 2 * matrix[weakest]
    return chosen


def antioquia(data: Path, shares: tuple[float, ...]) -> Iterator[tuple[str, float, Problem, float, float, float]]:
    """Each district, then the whole table: the share, the problem, our objective and bound, and the seconds."""
    land = read_land(Sources(data / "risk/antioquia_scores.csv"), False, [])
    space = on_sphere(land.grid.centres, land.grid.crs)
    for number, name in enumerate([*land.district_names, "whole table"]):
        own = (land.districts == number) | (name == "whole table")
        for share in shares:
            started, everywhere = time.perf_counter(), np.ones(own.sum(), bool)
            pairs = Pairs(space[own], land.risk[own], 1)
            problem = Problem(pairs, everywhere * 1.0, round(share * own.sum()), ~everywhere, everywhere)
            found = solve(problem, Progress(), (), Effort())[0]
            yield name, share, problem, found.choice.worth, found.bound, time.perf_counter() - started


def districts(data: Path) -> list[tuple[str, float, float, float]]:
    """The name, our gain over the baseline, our gap and our seconds."""
    rows = []
    for name, _, problem, worth, bound, seconds in antioquia(data, (0.02, 0.05, 0.2)):
        if not rows or rows[-1][0] != name:  # A district's budgets share it.
            matrix = problem.pairs.among(np.arange(len(problem.costs)))
        baseline = drop_the_weakest(matrix, problem.costs, problem.budget)
        rows.append((name, worth / (baseline @ matrix @ baseline) - 1, 1 - worth / bound, seconds))
    return rows


def highs(data: Path) -> None:
    for name, _, problem, worth, _, seconds in antioquia(data, (0.05,)):
        if name in ("GRANADA", "SAN CARLOS"):
            matrix = problem.pairs.among(np.arange(len(problem.costs)))
            within_8_km = matrix >= np.exp(-8) * np.outer(problem.pairs.roots, problem.pairs.roots)
            found = optimum(matrix * within_8_km, problem.costs, problem.budget, problem.required, time_limit=100.0)
            theirs = found[0] @ matrix @ found[0] if found else 0
            print(f"{name}: ours {worth:.1f} in {seconds:.2f} s, HiGHS {theirs:.1f} in 100 s", flush=True)


def qkp(data: Path) -> list[tuple[float, float]]:
    """For each instance, how far short of the best known value, and the seconds."""
    rows = []
    with tarfile.open(data / "qkp/instances.tar.xz") as archive:
        texts = {Path(member.name).name: archive.extractfile(member).read() for member in archive if member.isfile()}
    for known in csv.DictReader((data / "qkp/best_known.csv").read_text().splitlines()):
        count, *numbers = map(float, texts[known["file"]].split()[1 : 4 + (n := int(known["n"])) * (n + 3) // 2])
        matrix, budget, costs = np.diag(numbers[:n]), numbers[-n - 1], np.array(numbers[-n:])
        matrix[np.triu_indices(int(count), 1)] = numbers[n : -n - 2]
        matrix, started = (matrix + matrix.T) / 2, time.perf_counter()
        chosen = tabu(matrix, costs, budget, drop_the_weakest(matrix, costs, budget), 2400)
        assert costs @ chosen <= budget
        rows.append((1 - chosen @ matrix @ chosen / float(known["best"]), time.perf_counter() - started))
    return rows


def made_up_risk(path: Path, pattern: str, shape: tuple[int, int], in_degrees: bool = False) -> Path:
    """A raster of 500 m cells."""
    rng = np.random.default_rng(1)
    wide, near, own = (
        (field := ndimage.gaussian_filter(rng.normal(size=shape), cells)) / field.std() for cells in (20, 3, 0)
    )
    patterns = {"patches": special.expit(1.5 * wide + near + 0.5 * own - 3), "noise": special.ndtr(own)}
    risk = patterns.get(pattern, np.full(shape, 0.1))
    crs = "EPSG:4326" if in_degrees else "EPSG:32636"
    placing = rasterio.Affine(0.007, 0, 25, 0, -0.0045, 52) if in_degrees else rasterio.Affine(500, 0, 0, 0, -500, 57e5)
    with rasterio.open(path, "w", "GTiff", *shape[::-1], 1, crs, placing, "float32") as raster:
        raster.write(risk, 1)
    return path


def country(folder: Path, case: str) -> None:
    from speed import HOLOMINE, measured

    pattern, budget, *options = COUNTRIES[case]
    risk = made_up_risk(folder / "r.tif", pattern, (1200, 2000), in_degrees=case == "degrees")
    command = ("plan-clearance", risk, "--budget", budget, *options, "--out", folder / "p.gpkg", "--json-lines")
    seconds, memory, line = measured(*HOLOMINE, *command)
    print(f"{case}: {seconds:.0f} s, {memory:.2f} GB, gap {json.loads(line)['figures']['gap']:.2%}", flush=True)


def main(data: Path, parts: list[str]) -> None:
    if "districts" in parts:
        rows = districts(data)
        gains, gaps, seconds = np.array([row[1:] for row in rows[:-3]]).T
        print(
            f"Districts: {gains.min():+.2%} to {gains.max():+.2%} on the baseline, mean {gains.mean():+.2%};", end=" "
        )
        print(f"median gap {np.median(gaps):.1%}, worst {gaps.max():.1%}; at most {seconds.max():.2f} s")
        print("\n".join(f"{name}: {gain:+.2%}, gap {gap:.2%}, {time:.1f} s" for name, gain, gap, time in rows[-3:]))
    if "highs" in parts:
        highs(data)
    if "qkp" in parts:
        short, seconds = np.transpose(qkp(data))
        print(f"QKP: {short.mean():.4%} short on average, {short.max():.3%} at worst; at most {seconds.max():.2f} s")
    for case in filter(COUNTRIES.__contains__, parts):
        with tempfile.TemporaryDirectory() as folder:
            country(Path(folder), case)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["districts", "highs", "qkp", *COUNTRIES])
