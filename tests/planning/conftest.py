from types import SimpleNamespace

import numpy as np
import pytest

import holomine_engine as holomine
from holomine_engine.sample.province import write_province


@pytest.fixture(scope="session")
def province(tmp_path_factory):
    """The sample's province of 1,600 cells, with its layers, grid, model and risk map."""
    folder = tmp_path_factory.mktemp("province")
    write_province(folder / "layers.gpkg", (36.4, 49.6), np.random.default_rng(2))
    layers = {name: f"{folder}/layers.gpkg|layername={name}" for name in ("districts", "events", "surveyed", "finds")}
    own = SimpleNamespace(grid=folder / "grid.gpkg", model=folder / "model.json", risk=folder / "risk.tif", **layers)
    holomine.make_grid(own.districts, district_field="name", hazard=own.finds, surveyed=own.surveyed, out=own.grid)
    holomine.add_features(own.grid, events=own.events, out=own.grid)
    holomine.train_risk(own.grid, models=["kernel"], out=own.model)
    holomine.predict_risk(own.grid, model=own.model, out=own.risk)
    return own
