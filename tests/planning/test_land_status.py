"""From a grid's land status through the risk map to the plan, and back with the results."""

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely

import holomine_engine as holomine
from holomine_engine.geometry.geodesy import convert_shape
from holomine_engine.grids.cell_layers import read_grid
from holomine_engine.grids.land_records import FieldResult, with_results
from holomine_engine.grids.status import LandStatus, Work
from minefields import cells_of, vector
from packs import filled_in
from scenes import rows


def at_cells(raster, cells):
    """Every band's value at each cell's centre."""
    with rasterio.open(raster) as dataset:
        return np.array(list(dataset.sample(shapely.get_coordinates(shapely.centroid(cells["shape"]))))).T


def statuses_under(clusters, cells):
    land = shapely.union_all([row["geometry"] for row in clusters])
    return set(cells["land_stat"][shapely.contains(land, shapely.centroid(cells["shape"]))])


def test_a_recorded_hazard_is_never_low_risk_whatever_the_model_says(province, tmp_path):
    cells = cells_of(province.grid)
    risk, _, _, status, _, estimate, _ = at_cells(province.risk, cells)
    assert [LandStatus(number).text for number in status] == cells["land_stat"].tolist()
    confirmed, cancelled, unknown = (cells["land_stat"] == text for text in ("confirmed", "cancelled", "unknown"))
    assert (set(risk[confirmed]), set(risk[cancelled])) == ({1}, {0})
    assert risk[unknown] == pytest.approx(estimate[unknown], rel=1e-5)

    quietest = cells["shape"][np.argsort(estimate)[:2]]
    layers = {"hazard": vector(tmp_path / "h.gpkg", quietest[:1], "EPSG:32637")}
    layers["suspected"] = vector(tmp_path / "s.gpkg", quietest[1:], "EPSG:32637")
    holomine.make_grid(province.districts, **layers, out=tmp_path / "g.gpkg")
    holomine.add_features(tmp_path / "g.gpkg", events=province.events, out=tmp_path / "g.gpkg")
    holomine.predict_risk(tmp_path / "g.gpkg", model=province.model, out=tmp_path / "r.tif")
    bands = at_cells(tmp_path / "r.tif", {"shape": quietest})
    assert (bands[5].max() < 0.02, bands[0].round(1).tolist()) == (True, [1, 0.5])
    assert "a confirmed hazard is recorded" in cells_of(tmp_path / "r_cells.gpkg")["reason_1"][0]


@pytest.mark.parametrize("source", ["risk.tif", "risk_cells.gpkg"])
def test_survey_and_clearance_each_have_their_land_cost_and_share(province, tmp_path, source):
    costs = {"unit": "money", "currency": "EUR", "survey_cost": 1000, "clearance_cost": 20_000, "survey_share": 25}
    result = holomine.plan_clearance(province.risk.with_name(source), budget=40_000, **costs, out=tmp_path / "p.gpkg")
    assert (result.survey.area_km2, result.clearance.area_km2, result.cost) == (10, 1.5, 40_000)
    assert "40,000 EUR of 40,000 EUR" in result.summary[2]
    cells = cells_of(province.grid)
    clusters = rows(tmp_path / "p.gpkg", "clusters")
    for work, status, rate in (("survey", "unknown", 1000), ("clearance", "confirmed", 20_000)):
        own = [row for row in clusters if row["work"] == work]
        assert statuses_under(own, cells) == {status}
        assert [row["cost"] for row in own] == pytest.approx([rate * row["geometry"].area / 1e6 for row in own])
    confirmed = int((cells["land_stat"] == "confirmed").sum())
    assert sum(row["land_stat"] == "confirmed" for row in rows(tmp_path / "p.gpkg", "left_out")) == confirmed - 6
    assert rows(tmp_path / "p.gpkg", "hazards")[0]["geometry"].area == pytest.approx(confirmed * 500**2)


def test_a_budget_for_everything_takes_all_open_land_and_no_released_land(province, tmp_path):
    result = holomine.plan_clearance(province.risk, budget=1000, survey_share=99, out=tmp_path / "p.gpkg")
    cells = cells_of(province.grid)
    assert statuses_under(rows(tmp_path / "p.gpkg", "clusters"), cells) == {"unknown", "confirmed"}
    assert result.cost == 0.25 * (cells["land_stat"] != "cancelled").sum()


def test_a_layer_of_released_land_does_not_hide_an_open_hazard(province, tmp_path):
    result = holomine.plan_clearance(province.risk, budget=1000, released=province.districts, out=tmp_path / "p.gpkg")
    confirmed = int((cells_of(province.grid)["land_stat"] == "confirmed").sum())
    assert result.clearance.area_km2 == 0.25 * confirmed
    assert f"an open hazard in {confirmed} cells" in result.warnings[0]


def test_survey_settles_a_suspected_cell_whose_earlier_mine_was_cleared(tmp_path):
    cells = [shapely.box(4e5 + 500 * x, 54e5, 4e5 + 500 * (x + 1), 54e5 + 500) for x in range(3)]
    fields = {"label": [1, 1, 1], "land_stat": ["suspected", "suspected", "in progress"], "open_share": [0.9, 1, 0.9]}
    grid = read_grid(vector(tmp_path / "g.gpkg", cells, **fields))
    area = convert_shape(shapely.union_all(cells), 32636, 4326)
    stopped = FieldResult(area, False, outcome=LandStatus.SUSPECTED)
    records = with_results(grid, "label", [stopped, FieldResult(area, False, batch=1)])
    assert records.status.tolist() == [LandStatus.CLEARED, LandStatus.SUSPECTED, LandStatus.CONFIRMED]


def test_each_district_gets_its_share_from_both_kinds_of_work(province, tmp_path):
    holomine.plan_clearance(province.risk, budget=20, district_share=5, out=tmp_path / "p.gpkg")
    costs = [row["cost"] for row in rows(tmp_path / "p.gpkg", "districts")]
    assert (len(costs), min(costs) >= 1, sum(costs)) == (9, True, 20)


def test_the_loop_run_three_times_with_results_coming_back_never_plans_finished_land(province, tmp_path):
    grid = province.grid
    finished = shapely.union_all(cells_of(grid)["shape"][cells_of(grid)["land_stat"] == "cancelled"])
    event_count = len(pyogrio.raw.read(grid, "grid_events")[3][0])
    found_in = shapely.Polygon()
    for round_number in range(4):
        holomine.predict_risk(grid, model=province.model, out=tmp_path / "r.tif")
        holomine.plan_clearance(tmp_path / "r.tif", budget=12, out=tmp_path / "p.gpkg")
        clusters = rows(tmp_path / "p.gpkg", "clusters")
        assert shapely.union_all([row["geometry"] for row in clusters]).intersection(finished).area < 1
        assert not any(row["geometry"].contains(found_in) for row in clusters if row["work"] == "survey")
        if round_number == 3:
            break
        pack = tmp_path / f"pack{round_number}"
        mined = max((row for row in clusters if row["work"] == "survey"), key=lambda row: row["cells"])
        found_in = next(
            row["geometry"] for row in rows(tmp_path / "p.gpkg", "cells") if row["rank"] == mined["rank"]
        ).centroid
        contact = vector(tmp_path / f"contact{round_number}.gpkg", [found_in], "EPSG:32637", id=["C-1"])
        holomine.export_field_pack([tmp_path / "p.gpkg", contact], out=pack)
        answers = {
            f"P-{row['rank']}": {"found": "yes" if row is mined or row["work"] == "clearance" else "no"}
            for row in clusters
        }
        results = filled_in(pack, tmp_path / "back.xlsx", {"C-1": {"found": "yes"}}, answers)
        before = np.nansum(cells_of(grid)["label"])
        holomine.import_field_results(results, grid=grid, out=(grid := tmp_path / "results.gpkg"))
        assert np.nansum(cells_of(grid)["label"]) == before + 1
        added = holomine.add_features(grid, events=f"{grid}|layername=finds", out=grid)
        assert (added.events, added.warnings) == (event_count + round_number + 1, [])
        done = shapely.union_all([row["geometry"] for row in clusters]).difference(
            found_in.buffer(250, cap_style="square")
        )
        finished = finished.union(done)

    layers = {"hazard": province.finds, "surveyed": province.surveyed, "results": grid}
    holomine.make_grid(province.districts, **layers, out=tmp_path / "afresh.gpkg")
    assert cells_of(tmp_path / "afresh.gpkg")["land_stat"].tolist() == cells_of(grid)["land_stat"].tolist()


@pytest.fixture
def report(tmp_path):
    """Gives results to a row of four cells, the last a confirmed hazard, and returns their statuses and labels."""

    def in_degrees(shape):
        return convert_shape(shapely.transform(shape, lambda xy: xy * 500 + (4e5, 54e5)), 32636, 4326)

    cells = [shapely.box(4e5 + 500 * x, 54e5, 4e5 + 500 * (x + 1), 54e5 + 500) for x in range(4)]
    grid = read_grid(vector(tmp_path / "g.gpkg", cells, label=[-1, -1, -1, 1]))

    def run(*results):
        records = with_results(grid, "label", [FieldResult(in_degrees(shape), *rest) for shape, *rest in results])
        return " ".join(LandStatus(number).name[:4].lower() for number in records.status), records.labels.tolist()

    return run


ALL = shapely.box(0, 0, 4, 1)
FIND = shapely.Point(1.5, 0.5)


@pytest.mark.parametrize(
    ("results", "statuses", "labels"),
    [
        ([(ALL, False)], "canc canc canc conf", [0, 0, 0, 1]),
        ([(shapely.box(0, 0, 1.7, 1), False)], "canc unkn unkn conf", [0, 0, -1, 1]),
        ([(ALL, True), (FIND, True)], "in_p conf in_p conf", [-1, 1, -1, 1]),
        ([(ALL, False), (FIND, True)], "in_p conf in_p conf", [-1, 1, -1, 1]),
        ([(shapely.box(0, 0, 2, 1), True)], "conf conf unkn conf", [-1, -1, -1, 1]),
        ([(ALL, True, Work.CLEARANCE), (FIND, True)], "clea clea clea clea", [-1, 1, -1, 1]),
        ([(shapely.box(3, 0, 3.5, 1), True, Work.CLEARANCE)], "unkn unkn unkn conf", [-1, -1, -1, 1]),
        ([(ALL, False, Work.CLEARANCE, LandStatus.IN_PROGRESS)], "in_p in_p in_p in_p", [-1, -1, -1, 1]),
        ([(ALL, False, Work.CLEARANCE), (FIND, True, Work.SURVEY, None, 1)], "clea conf clea clea", [-1, 1, -1, 1]),
        ([(ALL, False, Work.CLEARANCE, None, 1), (FIND, True)], "clea clea clea clea", [-1, 1, -1, 1]),
    ],
)
def test_results_settle_only_the_land_that_they_tell_of(report, results, statuses, labels):
    assert report(*results) == (statuses, labels)
