"""Every risk model on the Antioquia grid, one municipality left out at a time.

python benchmarks/risk_models.py DATA/risk
"""

import sys
import tempfile
import time
from pathlib import Path

from holomine_engine.grids.cells import read_grid, write_cells
from holomine_engine.jobs.api import run_job


def train(title: str, grid: Path, **options: object) -> None:
    started = time.perf_counter()
    values = {"grid": grid, "label": "mines_outcome", "block": "Municipio", "out": grid.with_suffix(".json"), **options}
    figures = run_job("train-risk", values).figures
    print(f"{title}: saved {figures['model']}, {time.perf_counter() - started:.0f} s")
    for key, own in figures["figures"][0].items():
        print(f"  {key:16}", "  ".join(f"{name} {value:.3f}" for name, value in own.items()), flush=True)


def main(data: Path, work: Path) -> None:
    inputs = {"grid": data / "antioquia_grid.csv", "events": data / "colombia_events.csv"}
    every, fewer = work / "every.gpkg", work / "fewer.gpkg"
    run_job("add-features", {**inputs, "out": every})
    run_job("add-features", {**inputs, "skip_types": ["Sospecha de campo minado"], "out": fewer})
    # Both are scored on the same cells: those that hold no event of any type.
    grid = read_grid(fewer)
    columns = grid.layer.columns | {"ev_in": read_grid(every).layer.columns["ev_in"]}
    write_cells(fewer, columns, grid.outlines(), grid.crs, "plain_grid", grid.layer.record)
    train("All events, no neural models", every, no_neural=True)
    train("All events", every)
    train("All events, no invariance penalty", every, models=["reland"], invariance=0)
    train("Without suspected minefields", fewer)
    train("Without suspected minefields, no invariance penalty", fewer, models=["reland"], invariance=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
