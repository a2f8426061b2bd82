"""The archive holds what HoloMine 0.2.0 made of `minefields.province(side=24)`, from the grid to the plan."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
import rasterio

import holomine_engine as holomine
from holomine_engine.errors import InputError
from minefields import cells_of, table
from scenes import rows


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_an_old_model_gives_its_old_estimates_and_an_old_grids_labels_give_the_land_status(old):
    holomine.predict_risk(old / "grid.gpkg", model=old / "model.json", out=old / "new.tif")
    cells = cells_of(old / "grid.gpkg")
    with rasterio.open(old / "risk.tif") as before, rasterio.open(old / "new.tif") as after:
        at = rasterio.transform.rowcol(before.transform, cells["lon"], cells["lat"])
        risk, (status, estimate) = before.read(1)[at], after.read([4, 6])[:, *at]
    assert estimate[cells["ev_in"] == 0] == pytest.approx(risk[cells["ev_in"] == 0], rel=1e-5)
    assert status.tolist() == np.select([cells["label"] == 1, cells["label"] == 0], [2, 3]).tolist()
    assert holomine.train_risk(old / "grid.gpkg", models="kernel", out=old / "again.json").learnt_from == "surveys"


def test_an_old_plan_gets_a_brief_and_is_kept_when_it_is_made_again(old):
    clusters = rows(old / "plan.gpkg", "clusters")
    assert holomine.write_brief(old / "plan.gpkg", out=old / "brief.html").clusters == len(clusters)
    result = holomine.plan_clearance(old / "risk.tif", budget=8, decay=1 / 0.72, max_task=0, out=old / "plan.gpkg")
    assert (result.clearance.clusters, result.risk) == (0, pytest.approx(sum(row["exp_mined"] for row in clusters)))
    assert rows(old / "plan.gpkg", "clusters_edited_1") == clusters


def test_finds_do_not_replace_the_events_of_an_old_grid(old):
    finds = table(old / "finds.csv", lon=[36.05], lat=[49.05])
    with pytest.raises(InputError, match=r"also events\.csv"):
        holomine.add_features(old / "grid.gpkg", events=finds, out=old / "new.gpkg")
    assert (
        holomine.add_features(old / "grid.gpkg", events=[old / "events.csv", finds], out=old / "new.gpkg").events == 73
    )
