import numpy as np
import pytest
import rasterio
import shapely
from scipy import ndimage

from holomine_engine.errors import InputError
from holomine_engine.files.database import connect
from holomine_engine.geometry.geodesy import convert
from holomine_engine.jobs.api import run_job
from holomine_engine.planning.land import Sources, read_land
from minefields import person_sets, table, vector
from scenes import GEOD, raster_file, rows

WEST, NORTH = 480_000, 5_400_000
ROW, COLUMN = np.indices((20, 40))
HILLS = 0.02 + sum(
    top * np.exp(-((ROW - row) ** 2 + (COLUMN - column) ** 2) / 6) for top, row, column in ((0.9, 5, 5), (0.85, 5, 33))
)
WHOLE_HILLS = {"decay": 1, "max_task": 0}  # One cluster for each hill.


def cell(row, column, rows=1, columns=1):
    return shapely.box(
        WEST + 1000 * column, NORTH - 1000 * (row + rows), WEST + 1000 * (column + columns), NORTH - 1000 * row
    )


@pytest.fixture
def raster(tmp_path):
    placing = rasterio.Affine(1000, 0, WEST, 0, -1000, NORTH)
    return lambda name, values: raster_file(
        tmp_path / f"{name}.tif", np.float32([values]), placing, "EPSG:32636", nodata=-9
    )


@pytest.fixture
def plan(raster, tmp_path):
    def run(risk=HILLS, **options):
        source = raster("risk", risk) if isinstance(risk, np.ndarray) else risk
        result = run_job(
            "plan-clearance", {"risk": source, "budget": 30, "out": tmp_path / "p.gpkg", **WHOLE_HILLS, **options}
        )
        return {name: rows(tmp_path / "p.gpkg", name) for name in result.figures["layers"]}, result

    return run


def mask(features):
    land = shapely.union_all([row["geometry"] for row in features])
    return shapely.contains_xy(land, WEST + 1000 * COLUMN + 500, NORTH - 1000 * ROW - 500)


def test_a_plan_is_compact_ranked_repeatable_and_says_what_it_leaves_out(plan, tmp_path):
    risk = np.where((ROW == 17) & (COLUMN == 20), 0.95, HILLS)
    layers, result = plan(risk)
    first, second = layers["clusters"]
    assert (len(layers["cells"]), first["cost"] + second["cost"], first["rank"]) == (30, 30, 1)
    assert first["exp_mined"] / first["cost"] > second["exp_mined"] / second["cost"]
    assert first["exp_mined"] == pytest.approx(risk[mask([first])].sum())
    assert first["geometry"].area == 1e6 * first["area_km2"]
    assert layers["left_out"][0]["geometry"].equals(cell(17, 20))
    assert all(len(name) <= 10 for features in layers.values() for row in features for name in row)
    assert plan(risk)[0] == layers
    assert all(text in (tmp_path / "p_report.html").read_text() for text in ("Moran", "less risk than", "Travel"))
    assert result.figures["objective"] <= result.figures["bound"]


@pytest.mark.parametrize(
    ("crs", "step", "corner"),
    [("EPSG:4326", 0.01, (30, 60)), ("EPSG:3857", 1500, (3e6, 8e6)), ("EPSG:2263", 3000, (9e5, 2e5))],
)
def test_areas_and_distances_are_those_on_the_ground(plan, tmp_path, crs, step, corner):
    placing = rasterio.Affine(step, 0, corner[0], 0, -step, corner[1])
    layers, result = plan(raster_file(tmp_path / "r.tif", np.float32([HILLS]), placing, crs), decay=0.7, budget=20)
    cells = layers["cells"]
    lon, lat, risk = (np.array([row[name] for row in cells]) for name in ("lon", "lat", "risk"))
    km = np.array([GEOD.inv(lon, lat, 0 * lon + x, 0 * lat + y)[2] for x, y in zip(lon, lat, strict=True)]) / 1000
    assert result.figures["objective"] == pytest.approx(np.sqrt(risk) @ np.exp(-0.7 * km) @ np.sqrt(risk), rel=0.005)
    area = abs(GEOD.polygon_area_perimeter(*convert(cells[0]["geometry"].exterior.coords, crs, 4326).T)[0]) / 1e6
    assert cells[0]["cost"] == pytest.approx(area, rel=0.001)
    assert 20 - area < sum(row["cost"] for row in cells) <= 20


def test_each_cell_of_a_large_raster_in_degrees_has_its_own_area(tmp_path):
    risk = raster_file(
        tmp_path / "r.tif", np.ones((1, 50, 40), np.float32), rasterio.Affine(0.2, 0, 9, 0, -0.2, 60), 4326
    )
    areas = read_land(Sources(risk), False, []).areas_km2.reshape(50, 40)
    for row in (0, 17, 49):
        exact = abs(GEOD.geometry_area_perimeter(shapely.box(9, 59.8 - 0.2 * row, 9.2, 60 - 0.2 * row))[0]) / 1e6
        assert areas[row] == pytest.approx(np.full(40, exact), rel=1e-4)


def test_every_cell_that_ties_for_the_highest_risk_is_in_the_plan_or_left_out(plan):
    top = (ROW % 3 == 0) & (COLUMN % 3 == 0)
    layers, _ = plan(np.where(top, 0.9, 0.01), budget=5)
    assert (mask(layers["cells"] + layers["left_out"]) == top).all()


def test_costs_and_weights_move_the_plan(plan, raster, tmp_path):
    east = COLUMN > 20
    assert mask(plan(cost=raster("cost", np.where(east, 0.1, 1)), budget=1.2)[0]["cells"])[east].sum() == 12
    assert mask(plan(weight=raster("people", np.where(east, 50, 1)))[0]["cells"])[east].sum() == 30
    scored = table(tmp_path / "s.csv", lon=[36, 36.01, 36.02], lat=[49] * 3, p=[0.9, 0.5, ""], price=[3, 1, 1])
    layers, result = plan(scored, risk_field="p", cost_field="price", budget=2)
    assert ([row["lon"] for row in layers["cells"]], result.warnings[0][:10]) == ([36.01], "NO DATA: 1")


def test_required_released_and_blank_land(plan, tmp_path):
    include = vector(tmp_path / "school.gpkg", [cell(15, 15, 1, 3)])
    released = vector(tmp_path / "released.gpkg", [cell(0, 0, 20, 5.97)])
    blank = (ROW > 12) & (COLUMN > 16)
    layers, result = plan(np.where(blank, -9, HILLS), include=[include], released=[released])
    chosen = mask(layers["cells"])
    assert (chosen[15, 15:18].all(), chosen[:, :5].any(), chosen[5, 5], chosen[blank].sum()) == (True, False, True, 1)
    assert (mask(layers["no_data"]) == blank).all()
    assert result.warnings == []  # It reaches the map's edge, as land outside an area does.
    hole = blank & (ROW < 19) & (COLUMN < 39)
    assert plan(np.where(hole, -9, HILLS))[1].warnings[0].startswith(f"NO DATA: {hole.sum()} cells")


def test_excluded_land_is_left_out_with_its_reason_and_released_land_cannot_be_required(plan, tmp_path):
    west = vector(tmp_path / "west.gpkg", [cell(0, 0, 20, 20)])
    layers, _ = plan(exclude=[west])
    assert not mask(layers["cells"])[:, :20].any()
    assert layers["left_out"][0]["geometry"].equals(cell(5, 5))
    assert "excluded" in layers["left_out"][0]["why"]
    layers, result = plan(released=[west], include=[vector(tmp_path / "i.gpkg", [cell(5, 19, 1, 2)])])
    assert mask(layers["cells"])[5, 19:21].tolist() == [False, True]
    assert result.warnings == ["Left out of the required land, as released or in progress: 1 cell."]


@pytest.mark.parametrize("budget", [30, 120, 400])
def test_default_clusters_are_whole_tasks_of_at_most_4_km2(plan, budget):
    risk = ndimage.gaussian_filter(np.random.default_rng(0).random(ROW.shape), 1.2) ** 4
    clusters = plan(risk, budget=budget, decay=None, max_task=None)[0]["clusters"]
    assert max(row["area_km2"] for row in clusters) == 4
    assert sum(row["area_km2"] for row in clusters) == budget
    assert all(ndimage.label(mask([row]), np.ones((3, 3)))[1] == 1 for row in clusters)
    assert ndimage.label(mask(clusters), np.ones((3, 3)))[1] > 1


def test_a_plan_that_is_made_again_keeps_a_persons_columns_edits_and_report(plan, tmp_path):
    plan()
    with connect(tmp_path / "p.gpkg") as database, database:
        database.execute("ALTER TABLE clusters ADD COLUMN team TEXT")
    person_sets(tmp_path / "p.gpkg", "clusters", "team = 'Alpha'", "rank = 1")
    assert [row["team"] for row in plan()[0]["clusters"]] == ["Alpha", None]
    report = tmp_path / "p_report.html"
    report.write_text(edited := report.read_text().replace("<h1>", "<h1>Agreed: "))
    _, result = plan(budget=9)
    assert [row["team"] for row in rows(tmp_path / "p.gpkg", "clusters_edited_1")] == ["Alpha", None]
    assert (tmp_path / "p_report_edited_1.html").read_text() == edited
    assert len(result.warnings) == 2


@pytest.mark.parametrize("side", [4, 40], ids=["HiGHS", "search"])
def test_each_district_gets_its_share(plan, tmp_path, side):
    districts = vector(tmp_path / "d.gpkg", [cell(0, 0, 2, 40), cell(2, 0, 18, 40)], name=["north", "<south>"])
    layers, _ = plan(HILLS[:6, 3 : 3 + side], districts=districts, district_share=30, budget=10)
    assert sorted(row["district"] for row in layers["cells"]) == 7 * ["<south>"] + 3 * ["north"]


def test_moves_are_paid_for_and_tasks_keep_to_their_sizes(plan):
    risk = ndimage.gaussian_filter(np.random.default_rng(0).random(ROW.shape), 1) ** 8 * 20
    free = plan(risk.clip(0, 1), budget=60, decay=3)[0]["clusters"]
    layers, _ = plan(risk.clip(0, 1), budget=60, decay=3, move_cost=2, min_task=5, max_task=12)
    sizes = [row["area_km2"] for row in layers["clusters"]]
    assert min(row["area_km2"] for row in free) < 5 <= min(sizes) <= max(sizes) <= 12
    assert 56 <= sum(row["cost"] for row in layers["clusters"]) == sum(sizes) + 2 * len(sizes) <= 60


def test_land_of_unknown_risk_is_never_summed_as_no_risk(plan, tmp_path):
    include = vector(tmp_path / "school.gpkg", [cell(17, 20)])
    layers, _ = plan(np.where(abs(COLUMN - 20) < 2, -9, HILLS), include=[include])
    assert [np.isnan(row["exp_mined"]) for row in layers["clusters"]] == [False, False, True]
    assert {(row["no_data"] > 0, bool(np.isnan(row["exp_mined"]))) for row in layers["routes"]} == {(True, True)}


def test_routes_are_a_cell_wide_and_go_round_risk_and_blanks_to_the_base(plan, tmp_path):
    risk = HILLS.copy()
    risk[:9, 20], risk[9:15, 20], risk[16:, 20] = 0.3, -9, 0.3
    base = vector(tmp_path / "base.gpkg", [cell(18, 38).centroid])
    layers, _ = plan(risk, roads=[base], budget=24)
    corridor = mask(layers["routes"])
    assert np.flatnonzero(corridor[:, 20]).tolist() == [15]
    assert ndimage.label(corridor | mask(layers["cells"]) | ((ROW == 18) & (COLUMN == 38)))[1] == 1
    assert {row["geometry"].geom_type for row in layers["routes"]} == {"MultiPolygon"}
    assert sum(row["exp_mined"] for row in layers["routes"]) == pytest.approx(risk[corridor].sum())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda *_: {"budget": 0}, "budget must be more than 0"),
        (lambda *_: {"budget": -5}, "budget must be more than 0"),
        (lambda *_: {"budget": 0.5}, "pays for no cell"),
        (lambda *_: {"risk": HILLS * 100}, r"Risk must lie in 0\.\.1"),
        (lambda *_: {"risk": HILLS - 0.1}, r"Risk must lie in 0\.\.1"),
        (lambda raster, _: {"cost": raster("c", HILLS - 0.1)}, "negative cost"),
        (lambda raster, _: {"cost": raster("c", np.where(ROW, 1, -9))}, "no cost for 40 cells"),
        (lambda _, folder: {"include": [vector(folder / "i.gpkg", [cell(0, 0, 6, 6)])]}, "required areas cost 36"),
        (lambda *_: {"district_share": 5}, "needs districts"),
        (lambda *_: {"unit": "team-days"}, "give the cost of a km2 of survey"),
        (lambda *_: {"survey_cost": 9}, "needs a budget in team-days or money"),
        (lambda *_: {"survey_share": 0}, "No land is left"),
        (lambda *_: {"min_task": 40}, "cannot pay for one task"),
    ],
)
def test_a_plan_that_cannot_be_made_is_an_error_that_names_the_cause(plan, raster, tmp_path, make, cause):
    with pytest.raises(InputError, match=cause):
        plan(**make(raster, tmp_path))
    assert not (tmp_path / "p.gpkg").exists()
