from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyogrio
import pyogrio.raw
import pytest
import shapely

from holomine_engine.files.geopackage import record_in, writing
from scenes import rows, sql

LOCAL_GRID = "+proj=tmerc +lon_0={} +datum=WGS84"


def write(path, xs, layer="plan", crs="EPSG:32636", **more):
    with writing(path) as package:
        shapes = shapely.to_wkb([shapely.box(x, 0, x + 1, 1) for x in xs])
        columns = {"x": np.array(xs), **{name: np.array(values) for name, values in more.items()}}
        package.write_layer(layer, columns, shapes, "Polygon", crs, "clusters", {"xs": xs})
    return package.notes


def layers(path):
    return set(pyogrio.list_layers(path)[:, 0]) - {"layer_styles"}


def test_a_layer_is_replaced_in_place_with_its_index_and_record(tmp_path):
    path = tmp_path / "p.gpkg"
    write(path, [1, 2], old=[5, 6])
    write(path, [7], "other")
    inode = path.stat().st_ino
    assert write(path, list(range(100, 400))) == []
    info = pyogrio.read_info(path, "plan")
    assert (list(info["fields"]), info["features"], record_in(info)["xs"][0]) == (["x"], 300, 100)
    assert pyogrio.raw.read(path, "plan", bbox=(250.2, 0, 250.8, 1))[3][0].tolist() == [250]
    assert (layers(path), path.stat().st_ino) == ({"plan", "other"}, inode)
    assert sql(path, "SELECT rtreecheck('rtree_plan_geom')") == [("ok",)]


def test_layers_without_an_epsg_code_keep_their_own_coordinate_systems(tmp_path):
    for layer, meridian in (("one", 31), ("two", 32)):
        write(tmp_path / "p.gpkg", [1], layer, LOCAL_GRID.format(meridian))
    for layer, meridian in (("one", 31), ("two", 32)):
        assert f'meridian",{meridian}]' in pyogrio.read_info(tmp_path / "p.gpkg", layer)["crs"]


def test_a_persons_column_follows_its_shapes_and_no_value_is_lost(tmp_path):
    path = tmp_path / "p.gpkg"
    write(path, [1, 2])
    sql(path, "ALTER TABLE plan ADD COLUMN team TEXT")
    sql(path, "UPDATE plan SET team = 'Б-2' WHERE x = 2")
    for _ in range(2):
        assert write(path, [2, 3]) == []
        assert [row["team"] for row in rows(path, "plan")] == ["Б-2", None]
    assert "plan_edited_1" in write(path, [3])[0]
    assert [(row["x"], row["team"]) for row in rows(path, "plan_edited_1")] == [(2, "Б-2"), (3, None)]


@pytest.mark.parametrize("edit", ["UPDATE plan SET x = 9 WHERE x = 2", "DELETE FROM plan WHERE x = 2"])
def test_an_edited_layer_is_kept_beside_the_new_one(tmp_path, edit):
    path = tmp_path / "p.gpkg"
    write(path, [1, 2])
    sql(path, edit)
    edited = rows(path, "plan")
    write(path, [1, 2])
    write(path, [1, 2])
    assert (layers(path), rows(path, "plan_edited_1")) == ({"plan", "plan_edited_1"}, edited)


def test_a_failure_changes_no_layer(tmp_path):
    path = tmp_path / "p.gpkg"
    write(path, [1])
    with pytest.raises(KeyboardInterrupt), writing(path) as package:
        package.rows("plan")
        package.write_table("plan", {"x": np.array([2])})
        raise KeyboardInterrupt
    assert ([row["x"] for row in rows(path, "plan")], list(tmp_path.iterdir())) == ([1], [path])


def test_jobs_that_add_rows_at_once_lose_none(tmp_path):
    def add(number):
        with writing(tmp_path / "r.gpkg") as package:
            earlier = [row["n"] for row in package.rows("finds")]
            package.write_table("finds", {"n": np.array([*earlier, number])})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    assert sorted(sql(tmp_path / "r.gpkg", "SELECT n FROM finds")) == [(number,) for number in range(12)]
