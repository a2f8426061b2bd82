import hashlib
import json

import numpy as np
import pytest
import rasterio

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from minefields import cells_of, featured, province, table, train

UNRECORDED = {"truth": lambda own: own["label"], "label": None}


def dummies(*levels):
    return {"soil": None} | {f"soil_{name}": lambda own, name=name: (own["soil"] == name) * 1 for name in levels}


@pytest.fixture(scope="module", params=["learned-kernel", "logistic", "trees"])
def model(request, tmp_path_factory):
    grid = featured(tmp_path_factory.mktemp("home"), side=60, lowland=1.0, **dummies("clay", "sand", "peat"))
    return train(grid, models=[request.param])[0]


def predict(grid, model, **options):
    """The grid's columns, three bands of each cell read back at its own position, and the result.

    The first is the model's own estimate, as the grid's labels would hide it in band 1.
    """
    out = grid.with_name("risk.tif")
    result = run_job("predict-risk", {"grid": grid, "model": model, "out": out, **options})
    cells = cells_of(grid)
    with rasterio.open(out) as raster:
        return (
            cells,
            *raster.read([6, 2, 3])[:, *rasterio.transform.rowcol(raster.transform, cells["lon"], cells["lat"])],
            result,
        )


def test_risk_is_calibrated_in_another_region_and_the_riskiest_cells_have_reasons(model, tmp_path):
    cells, risk, error, unlike, _ = predict(
        featured(tmp_path, seed=5, side=60, lowland=1.0, **UNRECORDED), model, explain=300
    )
    for band in np.array_split([index for index in np.argsort(risk) if cells["truth"][index] >= 0], 4):
        assert risk[band].mean() == pytest.approx(cells["truth"][band].mean(), abs=0.07)
    assert (0 < error.mean() < 0.1, unlike.mean() < 0.05) == (True, True)
    top = cells_of(tmp_path / "risk_cells.gpkg")
    assert top["risk"].tolist() == sorted(risk, reverse=True)[:300]
    assert all(text.startswith("Raises risk: ") for text in top["reason_1"])
    assert all(top["reason_3"])
    assert (
        sum("'report' event" in f"{one} {two}" for one, two in zip(top["reason_1"], top["reason_2"], strict=True)) > 150
    )
    assert max(map(len, top)) <= 10
    with rasterio.open(tmp_path / "risk.tif") as raster:
        assert json.loads(raster.tags()["HOLOMINE"])["model_hash"] == hashlib.sha256(model.read_bytes()).hexdigest()


def test_a_cells_score_does_not_depend_on_the_other_cells(model, tmp_path):
    _, everywhere, *_ = predict(featured(tmp_path, seed=5), model)
    header, *lines = (tmp_path / "cells.csv").read_text().splitlines()
    some = [900, 901, 941, 3, 1599]
    (tmp_path / "cells.csv").write_text("\n".join([header, *(lines[index] for index in some)]))
    run_job(
        "add-features", {"grid": tmp_path / "cells.csv", "events": tmp_path / "events.csv", "out": tmp_path / "g.gpkg"}
    )
    assert predict(tmp_path / "g.gpkg", model)[1] == pytest.approx(everywhere[some], rel=1e-5)
    with rasterio.open(tmp_path / "risk.tif") as raster:
        assert raster.read(1, masked=True).count() == len(some)


@pytest.mark.parametrize("model", ["logistic", "trees"], indirect=True)
def test_gaps_wild_values_and_new_or_absent_categories_are_scored_and_flagged(model, tmp_path):
    changed = {
        "height": lambda own: ["", 9000, *own["height"][2:].clip(200, 400)],
        "soil": None,
        "soil_clay": lambda own: np.arange(3600) != 2,
        "soil_lava": lambda own: np.arange(3600) == 2,
    }
    changed |= {name: lambda own, make=changed[name]: make(own) * 1 for name in ("soil_clay", "soil_lava")}
    _, risk, _, unlike, _ = predict(featured(tmp_path, side=60, **changed), model)
    assert ((risk > 0) & (risk < 1)).all()
    assert (unlike[:3].tolist(), unlike.mean() < 0.05) == ([1, 1, 1], True)
    with pytest.raises(InputError, match="lacks features that the model needs: height"):
        predict(featured(tmp_path, height=None), model)


@pytest.mark.parametrize("model", ["learned-kernel"], indirect=True)
def test_events_of_types_that_the_model_has_not_met_still_count(model, tmp_path):
    grid, events = province(tmp_path, seed=5)
    events.write_text(events.read_text().replace("report", "informe").replace("seizure", "incautación"))
    run_job("add-features", {"grid": grid, "events": events, "out": tmp_path / "g.gpkg"})
    cells, risk, *_, result = predict(tmp_path / "g.gpkg", model)
    assert risk[(cells["ev_in"] == 0) & (cells["ev_dist"] < 0.8)].mean() > 1.3 * risk[cells["ev_dist"] > 3].mean()
    assert "no events of these types" in result.warnings[0]


@pytest.mark.parametrize("model", ["learned-kernel"], indirect=True)
def test_an_event_raises_its_own_cell_by_what_its_type_was_learnt_to_mean(model, tmp_path):
    cells, risk, *_ = predict(featured(tmp_path, seed=5, side=60), model)
    holding = cells["ev_in"] > 0
    report = holding & (cells["ev_dist_report"] == cells["ev_dist"])
    seizure_alone = holding & (cells["ev_dist_report"] > 2)
    assert risk[seizure_alone].max() < risk[report].min()
    assert len(np.unique(risk[holding])) == holding.sum()


@pytest.mark.parametrize(
    ("content", "cause"), [("{}", "not a risk model"), ('{"is": "holomine-risk-model", "format": 9}', "newer")]
)
def test_a_file_that_is_no_usable_model_is_refused(tmp_path, content, cause):
    (tmp_path / "m").write_text(content)
    with pytest.raises(InputError, match=cause):
        predict(table(tmp_path / "g.csv", lon=[1, 2], lat=[1, 1]), tmp_path / "m")
