"""The risk models on Antioquia.

python benchmarks/risk_models.py DATA/risk [models] [hidden] [time] [neural]

models: every quick model, with one municipality left out at a time. hidden: the same without the negatives.
time: the test back in time on the whole department, from events alone. neural: RELand and TabNet, which take minutes.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import holomine_engine as holomine
from holomine_engine.grids.cell_layers import read_grid, write_cells
from holomine_engine.risk import metrics
from holomine_engine.risk.candidates import kinds_wanted
from holomine_engine.risk.examples import Evidence, Records, examples_from
from holomine_engine.risk.learning import Wishes, run_contest
from holomine_engine.risk.trials import DEFAULT
from holomine_engine.risk.validation import by_district, values_of
from holomine_engine.work.progress import Progress

LABEL = "mines_outcome"
BLOCK = "Municipio"


def train(title: str, grid: Path, **options: object) -> None:
    started = time.perf_counter()
    result = holomine.train_risk(grid, label=LABEL, block=BLOCK, out=grid.with_suffix(".json"), **options)
    print(f"{title}: saved {result.model}, {time.perf_counter() - started:.0f} s")
    for key, own in result.trials[0].items():
        print(f"  {key:16}", "  ".join(f"{name} {value:.3f}" for name, value in own.items()), flush=True)


def without_negatives(path: Path) -> dict[str, float]:
    """The default choice learns with every 0 hidden. Its scores for unseen municipalities meet the true labels."""
    grid = read_grid(path)
    full = Records(grid, grid.labels(LABEL), None, [], BLOCK, with_event_cells=False)
    hidden = replace(full, labels=np.where(full.labels == 1, 1, -1))
    wishes = Wishes(LABEL, kinds_wanted([], False, False), False, None, [], [], [], 1)
    trial = run_contest(hidden, examples_from(hidden, Evidence.HAZARDS), wishes, Progress()).trial
    scores = np.full(len(full.labels), np.nan)
    scores[trial.cells.rows] = trial.scores[DEFAULT]
    truth = examples_from(full, Evidence.SURVEYS).cells
    figures = by_district(truth, scores[truth.rows])
    return {"districts": len(figures)} | {name: round(values_of(figures, name).mean(), 3) for name in metrics.NAMES}


def back_in_time(data: Path, work: Path) -> None:
    grid = work / "department.gpkg"
    holomine.make_grid(data / "antioquia_municipalities.shp", cell_size=1000, out=grid)
    cells = holomine.add_features(grid, events=data / "colombia_events.csv", out=grid).cells
    result = holomine.train_risk(grid, out=work / "department.json")
    print(f"{cells:,} cells, saved {result.model}: {result.time_test}")


def main(data: Path, work: Path, parts: list[str]) -> None:
    cells, events = data / "antioquia_grid.csv", data / "colombia_events.csv"
    every, fewer = work / "every.gpkg", work / "fewer.gpkg"
    holomine.add_features(cells, events=events, out=every)
    holomine.add_features(cells, events=events, skip_types="Sospecha de campo minado", out=fewer)
    # Both are scored on the same cells: those that hold no event of any type.
    grid = read_grid(fewer)
    columns = grid.layer.columns | {"ev_in": read_grid(every).layer.columns["ev_in"]}
    write_cells(fewer, columns, grid.outlines(), grid.crs, "plain_grid", grid.layer.record)
    for title, path in (("All events", every), ("Without suspected minefields", fewer)):
        if "models" in parts:
            train(title, path)
        if "neural" in parts:
            train(title, path, models=["reland", "tabnet"])
            train(f"{title}, no invariance penalty", path, models=["reland"], invariance=0)
    if "hidden" in parts:
        print("Negatives hidden:", without_negatives(every))
    if "time" in parts:
        back_in_time(data, work)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder), sys.argv[2:] or ["models", "hidden", "time"])
