import numpy as np
import pytest
import shapely

import holomine_engine as holomine
from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import convert
from minefields import table, vector
from packs import filled_in
from scenes import rows

CENTRE = np.array([400_000, 5_400_000])


@pytest.mark.parametrize(("count", "saved"), [(3, "not trained or tested"), (300, "events alone")])
def test_an_area_and_events_are_enough_for_a_ranking_a_plan_and_a_brief(tmp_path, count, saved):
    rng = np.random.default_rng(0)
    sites = rng.uniform(-5000, 5000, (8, 2))
    points = CENTRE + sites[rng.integers(8, size=count)] + rng.normal(0, 500, (count, 2))
    lon, lat = convert(points, 32636, 4326).T
    area = vector(tmp_path / "area.gpkg", [shapely.Point(CENTRE).buffer(8000)])
    result = holomine.prioritise_land(area, events=table(tmp_path / "e.csv", lon=lon, lat=lat), out=tmp_path / "p.gpkg")
    assert saved in " ".join(result.summary)
    assert result.ranking
    assert not any("NO DATA" in line for line in result.warnings)
    assert rows(tmp_path / "p.gpkg", "no_data") == []
    clusters = rows(tmp_path / "p.gpkg", "clusters")
    assert all(np.isnan(row["exp_mined"]) for row in clusters)
    assert max(row["geometry"].distance(shapely.MultiPoint(points)) for row in clusters) < 500
    assert sum(row["area_km2"] for row in clusters) == pytest.approx(0.02 * np.pi * 8**2, abs=0.5)
    assert "only a ranking" in (tmp_path / "p_brief.html").read_text()


def test_results_that_come_back_keep_their_land_out_of_the_next_plan(tmp_path):
    lon, lat = convert(CENTRE + np.array([(0, 0), (3000, 0)]), 32636, 4326).T
    raw = {"events": table(tmp_path / "e.csv", lon=lon, lat=lat), "out": tmp_path / "p.gpkg"}
    area = vector(tmp_path / "area.gpkg", [shapely.Point(CENTRE).buffer(5000)])
    holomine.prioritise_land(area, **raw)
    first = rows(tmp_path / "p.gpkg", "clusters")
    holomine.export_field_pack([tmp_path / "p.gpkg"], out=tmp_path / "pack")
    answers = {f"P-{row['rank']}": {"found": "no"} for row in first}
    holomine.import_field_results(
        filled_in(tmp_path / "pack", tmp_path / "b.xlsx", areas=answers), out=tmp_path / "r.gpkg"
    )
    holomine.prioritise_land(area, results=tmp_path / "r.gpkg", **raw)
    before, after = (
        shapely.union_all([row["geometry"] for row in own]) for own in (first, rows(raw["out"], "clusters"))
    )
    assert (before.intersection(after).area, after.area) == pytest.approx((0, before.area), abs=1)


def test_a_budget_in_money_without_its_costs_is_refused_before_any_work(tmp_path):
    area = vector(tmp_path / "area.gpkg", [shapely.Point(CENTRE).buffer(8000)])
    with pytest.raises(InputError, match="cost of a km2"):
        holomine.prioritise_land(area, events=area, unit="money", budget=5, out=tmp_path / "p.gpkg")
    assert list(tmp_path.iterdir()) == [area]


def test_where_events_are_many_the_worst_land_and_a_suspected_hazard_come_before_a_wide_patch(tmp_path):
    rng = np.random.default_rng(0)
    worst = CENTRE + np.array([6250, 250])
    suspected = shapely.Point(CENTRE + np.array([250, 5250]))
    points = np.vstack([CENTRE + rng.uniform(-4000, 2000, (100, 2)), worst + rng.normal(0, 150, (45, 2))])
    lon, lat = convert(points, 32636, 4326).T
    events = table(tmp_path / "e.csv", lon=lon, lat=lat, type=["accident"] + ["report"] * 144)
    area = vector(tmp_path / "area.gpkg", [shapely.Point(CENTRE).buffer(8000)])
    hazard = vector(tmp_path / "s.gpkg", [suspected])
    result = holomine.prioritise_land(area, events=events, suspected=hazard, budget=12, out=tmp_path / "p.gpkg")
    assert "not trained or tested" in " ".join(result.summary)
    planned = shapely.union_all([row["geometry"] for row in rows(tmp_path / "p.gpkg", "clusters")])
    assert (planned.contains(shapely.Point(worst).buffer(600)), planned.contains(suspected)) == (True, True)


def test_a_hazard_on_surveyed_land_is_planned_again_and_an_event_there_is_counted(tmp_path):
    spot = CENTRE + 250
    lon, lat = convert(spot[None], 32636, 4326).T
    raw = {"events": table(tmp_path / "e.csv", lon=lon, lat=lat), "out": tmp_path / "p.gpkg"}
    area = vector(tmp_path / "area.gpkg", [shapely.Point(CENTRE).buffer(3000)])
    holomine.prioritise_land(area, **raw)
    holomine.export_field_pack([tmp_path / "p.gpkg"], out=tmp_path / "pack")
    back = filled_in(tmp_path / "pack", tmp_path / "b.xlsx", areas={"P-1": {"found": "no"}})
    holomine.import_field_results(back, out=tmp_path / "r.gpkg")
    hazard = vector(tmp_path / "s.gpkg", [shapely.Point(spot)])
    warnings = " ".join(holomine.prioritise_land(area, suspected=hazard, results=tmp_path / "r.gpkg", **raw).warnings)
    assert "STILL OPEN: 1 cell" in warnings
    assert any(row["geometry"].contains(shapely.Point(spot)) for row in rows(tmp_path / "p.gpkg", "clusters"))
    warnings = " ".join(holomine.prioritise_land(area, results=tmp_path / "r.gpkg", **raw).warnings)
    assert "hold an event, and have a risk of 0: 1." in warnings
