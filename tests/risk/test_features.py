import numpy as np
import pytest
import rasterio
import shapely

from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import convert, convert_shape
from holomine_engine.jobs.api import run_job
from minefields import ORIGIN, STEP, cells_of, table, vector
from scenes import GEOD, raster_file

CENTRES = ORIGIN + STEP * np.indices((30, 20)).reshape(2, -1).T


@pytest.fixture
def add(tmp_path):
    grid = table(tmp_path / "cells.csv", lon=CENTRES[:, 0], lat=CENTRES[:, 1])

    def run(**options):
        result = run_job("add-features", {"grid": grid, "out": tmp_path / "g.gpkg", **options})
        return cells_of(tmp_path / "g.gpkg"), "\n".join(result.warnings + result.summary)

    return run


def km_to(points):
    return np.array([GEOD.inv(*CENTRES.T, *np.tile(point, (len(CENTRES), 1)).T)[2] for point in points]) / 1000


def test_event_features_equal_brute_force_on_the_ellipsoid(add, tmp_path):
    rng = np.random.default_rng(0)
    events, kinds = (ORIGIN + rng.uniform(-0.5, 0.7, (400, 2))).round(6), rng.choice(["a", "b c"], 400)
    mercator = shapely.points(convert(events, 4326, 3857))
    cells, _ = add(events=vector(tmp_path / "e.gpkg", mercator, "EPSG:3857", type=kinds.tolist()))
    km = km_to(events)
    assert cells["ev_dist"] == pytest.approx(km.min(axis=0), rel=1e-5)
    assert cells["ev_dist_b c"] == pytest.approx(km[kinds == "b c"].min(axis=0), rel=1e-5)
    for radius in (0.5, 2, 8, 16, 32):
        counts = cells[f"ev_n{radius * 1000:.0f}"]
        assert (((km <= radius - 1e-4).sum(axis=0) <= counts) & (counts <= (km <= radius + 1e-4).sum(axis=0))).all()
    for width in (0.25, 0.5, 1, 2):
        assert cells[f"ev_k{width * 1000:.0f}"] == pytest.approx(np.exp(-km / width).sum(axis=0), abs=2e-5)
    assert cells["ev_k1000_a"] == pytest.approx(np.exp(-km[kinds == "a"]).sum(axis=0), abs=1e-5)
    assert (cells["ev_in"] == (abs(events[:, None] - CENTRES) < STEP / 2).all(axis=2).sum(axis=0)).all()


def test_piles_count_once_strays_are_reported_and_ties_duplicate_no_cell(add, tmp_path):
    lon, lat = CENTRES[45]
    events = table(tmp_path / "e.csv", lon=[lon - 0.002] * 12 + [lon + 0.002, -lon, ""], lat=[lat] * 15)
    cells, log = add(events=events)
    assert (len(cells["shape"]), cells["ev_n500"][45]) == (len(CENTRES), 2)
    assert all(
        text in log for text in ("12 events are piled on 1 points", "other sign of longitude", "no shape or position")
    )


@pytest.mark.parametrize(
    "dates",
    [
        ["2018", "2018", "2019", ""],
        ["2018-03-04", "2019-06-30T10:00:00", "2019-07-01", ""],
        ["04/03/2018", "30/06/2019", "01/07/2019", ""],
        ["3/4/2018", "6/30/2019 14:00", "7/1/2019", ""],
        ["04.03.2018", "30.06.2019", "01.07.2019", ""],
        ["4 Mar 2018", "30-Jun-2019", "1 Jul 2019", ""],
    ],
)
def test_events_are_chosen_by_type_and_date(add, tmp_path, dates):
    lon, lat = CENTRES[:5].T
    kinds = ["Minería, rural", "mineria, rural ", "Minería, rural", "Minería, rural", "Seizure"]
    events = table(tmp_path / "e.csv", Longitude=lon, Latitude=lat, Type=kinds, Date=[*dates, dates[0]])
    cells, log = add(events=events, event_types=["MINERIA, rural"], last_date="2019-06-30")
    assert np.flatnonzero(cells["ev_in"]).tolist() == [0, 1]
    assert "Types used: Minería, rural (2)." in log
    assert "1 events have no date" in log


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"date": ["01/08/2019"]}, {"last_date": "2019-06-30"}, "day or its month first"),
        ({"date": ["soon"]}, {"last_date": "2019"}, "'soon' is not a date"),
        ({}, {"last_date": "2019"}, "holds the event's date"),
        ({"type": ["find"]}, {"skip_types": ["fnid"]}, "no event of the type 'fnid'. It has: find"),
        ({"lon": [49.05], "lat": [36.1]}, {}, "longitude and latitude swapped"),
        ({"lon": [400_000], "lat": [5_400_000]}, {}, "not longitude and latitude"),
    ],
)
def test_unclear_events_are_an_error(add, tmp_path, columns, options, cause):
    with pytest.raises(InputError, match=cause):
        add(events=table(tmp_path / "e.csv", **{"lon": [36.1], "lat": [49.05], **columns}), **options)


def test_distances_to_lines_and_polygons_are_right_from_any_crs(add, tmp_path):
    local = "+proj=aeqd +lon_0=36.1 +lat_0=49.08 +datum=WGS84"
    road, town = shapely.LineString([(-9000, -7000), (500, 300), (8000, -2000)]), shapely.Point(0, 4000).buffer(2500)
    files = [
        vector(tmp_path / "roads.shp", [convert_shape(road.segmentize(3000), local, 3857)], "EPSG:3857"),
        vector(tmp_path / "towns.gpkg", [convert_shape(town, local, 4326)], "EPSG:4326"),
    ]
    cells, _ = add(distance_to=files)
    points = shapely.points(convert(CENTRES, 4326, local))
    assert cells["dist_roads"] == pytest.approx(road.distance(points) / 1000, abs=0.003)
    assert cells["dist_towns"] == pytest.approx(town.distance(points) / 1000, abs=0.003)


def test_rasters_and_polygons_give_numbers_categories_and_gaps(add, tmp_path):
    x = convert(CENTRES, 4326, 32637)[:, 0]
    placing = rasterio.Affine(50, 0, 275_000, 0, -50, 5_455_000)
    east = np.tile(275_025 + 50 * np.arange(500), (600, 1))
    slope = raster_file(
        tmp_path / "slope.tif",
        np.int16([np.where(east < 290_000, east / 10 - 27_000, -1)]),
        placing,
        "EPSG:32637",
        nodata=-1,
    )
    cover = raster_file(tmp_path / "cover.tif", np.uint8([np.where(east < 286_000, 10, 40)]), placing, "EPSG:32637")
    shapes = [shapely.box(284_000, 0, 288_000, 6e6), shapely.box(0, 0, 293_000, 6e6)]
    soils = vector(tmp_path / "soils.gpkg", shapes, "EPSG:32637", kind=["peat", "clay"], depth=[1.5, 4])
    cells, log = add(raster=[slope], category_raster=[cover], polygons=[soils])
    assert cells["slope"][x < 289_500] == pytest.approx(x[x < 289_500] / 10 - 27_000, abs=4)
    assert np.isnan(cells["slope"][x > 290_500]).all()
    assert (set(cells["cover"][x < 285_800]), set(cells["cover"][x > 286_200])) == ({"10"}, {"40"})
    assert (
        cells["soils_kind"].tolist()
        == np.where(abs(x - 286_000) < 2000, "peat", np.where(x < 293_000, "clay", None)).tolist()
    )
    assert np.nansum(cells["soils_depth"]) == 1.5 * sum(cells["soils_kind"] == "peat") + 4 * sum(
        cells["soils_kind"] == "clay"
    )
    assert "slope has no value in" in log


def test_events_add_up_over_layers_and_runs_and_a_layer_given_again_replaces_its_own(add, tmp_path):
    def events(name, cells):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return table(tmp_path / name, lon=CENTRES[cells, 0], lat=CENTRES[cells, 1])

    def holding(**options):
        return np.flatnonzero(add(**options)[0]["ev_in"]).tolist()

    grid = tmp_path / "g.gpkg"
    assert holding(events=[events("old.csv", [1, 2]), events("may/finds.csv", [3])]) == [1, 2, 3]
    assert holding(grid=grid, distance_to=tmp_path / "old.csv") == [1, 2, 3]
    assert holding(grid=grid, events=events("june/finds.csv", [4])) == [1, 2, 3, 4]
    assert holding(grid=grid, events=events("old.csv", [2, 5])) == [2, 3, 4, 5]


def test_events_are_not_added_to_features_whose_own_events_are_lost(add, tmp_path):
    exported = table(tmp_path / "x.csv", lon=CENTRES[:, 0], lat=CENTRES[:, 1], ev_dist=np.ones(len(CENTRES)))
    finds = table(tmp_path / "finds.csv", lon=[36.1], lat=[49.05])
    with pytest.raises(InputError, match="Give all the events"):
        add(grid=exported, events=finds)
    assert add(grid=exported, events=finds, replace_events=True)[0]["ev_in"].sum() == 1


def test_a_countrys_events_raise_no_alarm_in_one_province(tmp_path):
    grid = table(tmp_path / "cells.csv", lon=CENTRES[:, 0], lat=CENTRES[:, 1])
    events = table(tmp_path / "e.csv", lon=[36.1, 30.5, 24.0], lat=[49.05, 50.4, 49.8])
    assert run_job("add-features", {"grid": grid, "events": events, "out": tmp_path / "g.gpkg"}).warnings == []


def test_a_grid_can_be_added_to_in_place_and_replaced_event_features_go(add, tmp_path):
    lon, lat = CENTRES[:30].T
    add(events=table(tmp_path / "e.csv", lon=lon, lat=lat, type=["a"] * 30), distance_to=[tmp_path / "e.csv"])
    one = table(tmp_path / "f.csv", lon=lon[:1], lat=lat[:1])
    cells, _ = add(grid=tmp_path / "g.gpkg", events=one, replace_events=True)
    assert ("dist_e" in cells, "ev_dist_a" in cells, cells["ev_in"].sum()) == (True, False, 1)
    assert shapely.get_coordinates(shapely.centroid(cells["shape"])) == pytest.approx(CENTRES)
