"""How soon the planning panel shows the plan for a new budget, on 65,000 cells with land of every status.

HOLOMINE_QGIS=.build/qgis-3.44 PYTHONPATH=tests python benchmarks/planning_panel.py
"""

import tempfile
from pathlib import Path

import numpy as np

from desktop import with_plugin
from holomine_engine.grids.cell_layers import read_raster_grid
from holomine_engine.grids.risk_raster import write_risk_raster
from holomine_engine.grids.status import Band, LandStatus
from planner import made_up_risk

BUDGETS_KM2 = [20, 100, 300, 800, 1600, 3200]  # Of 16,250.


def risk_map(folder: Path) -> Path:
    """Patchy risk. A cell's chance to be confirmed is a third of its risk, and a tenth of the land is cancelled."""
    grid = read_raster_grid(made_up_risk(folder / "patches.tif", "patches", (250, 260)), "risk", False)
    estimate = grid.layer.columns["risk"]
    chance = np.random.default_rng(0).random(len(estimate))
    recorded = [chance < estimate / 3, chance > 0.9]
    bands = dict.fromkeys(list(Band)[:-1], 0 * estimate) | {
        Band.RISK: np.select(recorded, [1, 0], estimate),
        Band.STATUS: np.select(recorded, [LandStatus.CONFIRMED, LandStatus.CANCELLED]),
        Band.OPEN_SHARE: 1.0 - recorded[1],
        Band.ESTIMATE: estimate,
    }
    write_risk_raster(folder / "risk.tif", grid, bands, None, {"ranking": False})
    return folder / "risk.tif"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        desktop = with_plugin(Path(name))
        seconds = desktop.drive("planning_scenarios.answer_times", risk=risk_map(Path(name)), budgets=BUDGETS_KM2)
    print("\n".join(f"{budget:5,} km2: {time:.2f} s" for budget, time in zip(BUDGETS_KM2, seconds, strict=True)))
