import numpy as np
import pyogrio
import pyogrio.raw
import pyproj
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.files.database import connect
from holomine_engine.geometry.geodesy import convert_shape
from holomine_engine.jobs.api import run_job
from minefields import cells_of, person_sets, table, vector


def box(west, south, east, north):
    """In cells of 500 m from a corner in UTM zone 36."""
    return shapely.box(*(np.array([west, south, east, north]) * 500 + [400_000, 5_400_000] * 2))


def test_cells_are_labelled_from_what_they_meet_and_the_rest_stay_unknown(tmp_path):
    tiny, across = box(0.1, 0.1, 0.101, 0.101), box(0.9, 1.2, 1.1, 1.3)
    values = {
        "area": vector(tmp_path / "area.gpkg", [box(0, 0, 4, 2)]),
        "hazard": [vector(tmp_path / "h.shp", convert_shape([tiny, across], 32636, 4326), "EPSG:4326")],
        "surveyed": [vector(tmp_path / "s.gpkg", [box(0, 0, 2.3, 1), box(3, 1, 3.8, 2)])],
        "districts": vector(tmp_path / "d.gpkg", [box(0, 0, 2, 2), box(2, 0, 3.2, 2)], name=["Захід", "East"]),
    }
    run_job("make-grid", {**values, "out": tmp_path / "g.gpkg"})
    cells = cells_of(tmp_path / "g.gpkg")
    assert all(shapely.equals(cells["shape"], [box(x, y, x + 1, y + 1) for y in (1, 0) for x in range(4)]))
    assert np.nan_to_num(cells["label"], nan=-1).tolist() == [1, 1, -1, 0, 1, 0, -1, -1]
    assert cells["district"].tolist() == 2 * ["Захід", "Захід", "East", "East"]


def test_land_status_says_what_is_dangerous_now_and_the_label_what_was_ever_found(tmp_path):
    def hazard(x):
        return box(x + 0.2, 0.2, x + 0.8, 0.8)

    layers = {
        "hazard": [hazard(0), hazard(1), hazard(2), hazard(3), hazard(9), hazard(10)],
        "cleared": [box(1, 0, 2, 1), box(2, 0, 2.5, 1), hazard(3), box(4, 0, 5, 1), box(11, 0, 12, 1)],
        "surveyed": [box(5, 0, 6.8, 1), box(7, 0, 8, 1)],
        "suspected": [hazard(7)],
        "in_progress": [hazard(9), box(10, 0, 10.5, 1)],
        "confirmed": [hazard(11)],
    }
    values = {name: vector(tmp_path / f"{name}.gpkg", shapes) for name, shapes in layers.items()}
    run_job(
        "make-grid", {"area": vector(tmp_path / "a.gpkg", [box(0, 0, 12, 1)]), **values, "out": tmp_path / "g.gpkg"}
    )
    cells = cells_of(tmp_path / "g.gpkg")
    assert list(zip(cells["land_stat"], np.nan_to_num(cells["label"], nan=-1), strict=True)) == [
        ("confirmed", 1),
        ("cleared", 1),
        ("confirmed", 1),  # Half of its hazard is left.
        ("unknown", 1),  # Its hazard is gone, but nobody has seen the rest.
        ("cleared", -1),  # Cleared land was suspect, so it is no example of land without mines.
        ("cancelled", 0),
        ("unknown", 0),
        ("suspected", -1),
        ("unknown", -1),
        ("in progress", 1),
        ("confirmed", 1),
        ("confirmed", 1),
    ]
    assert cells["open_share"][[1, 3, 6, 8]] == pytest.approx([0, 0.64, 0.2, 1])


def test_one_layer_can_give_every_status_and_an_unclear_word_is_refused(tmp_path):
    def statuses(*words):
        layer = vector(tmp_path / f"{len(words)}.shp", [box(x, 0, x + 1, 1) for x in range(len(words))], Estado=words)
        run_job("make-grid", {"area": layer, "land_status": layer, "out": tmp_path / "g.gpkg"})
        return cells_of(tmp_path / "g.gpkg")["land_stat"].tolist()

    words = ("CHA", "sha ", "Cancelada", "Cleared", "ongoing", "")
    assert statuses(*words) == ["confirmed", "suspected", "cancelled", "cleared", "in progress", "suspected"]
    with pytest.raises(InputError, match="'closed', which is not a land status"):
        statuses("CHA", "closed")


def test_empty_shapes_are_skipped_alike_in_every_input(tmp_path):
    layer = tmp_path / "gaps.gpkg"
    shapes = shapely.to_wkb([box(0, 0, 2, 2), None, shapely.Polygon()])
    names = [np.array(["a", "b", "c"], object)]
    pyogrio.raw.write(layer, shapes, names, ["name"], geometry_type="Polygon", crs="EPSG:32636")
    area = vector(tmp_path / "a.gpkg", [box(0, 0, 4, 2)])
    risk = vector(tmp_path / "r.gpkg", [box(x, 0, x + 1, 1) for x in range(5)], risk=[0.5] * 5)
    run_job("make-grid", {"area": area, "out": tmp_path / "g.gpkg"})
    inputs = [
        ("make-grid", {"area": area}, ("area", "hazard", "surveyed", "suspected", "cleared", "districts")),
        ("add-features", {"grid": tmp_path / "g.gpkg"}, ("grid", "events", "distance_to", "polygons")),
        ("plan-clearance", {"risk": risk, "budget": 1}, ("include", "exclude", "released", "roads", "districts")),
    ]
    for job, usual, names in inputs:
        for name in names:
            result = run_job(job, usual | {name: layer, "out": tmp_path / f"{job}.gpkg"})
            assert "Skipped 2 of the features in gaps.gpkg, as they have no shape or position." in result.warnings, name


def test_a_grid_that_is_made_again_keeps_a_persons_columns_and_edits(tmp_path):
    grid = tmp_path / "g.gpkg"
    making = {"area": vector(tmp_path / "a.gpkg", [box(0, 0, 3, 1)]), "out": grid}
    adding = {"grid": grid, "events": table(tmp_path / "e.csv", lon=[31.64], lat=[48.75]), "out": grid}
    run_job("make-grid", making)
    with connect(grid) as database, database:
        database.execute("ALTER TABLE cells ADD COLUMN owner TEXT")
    person_sets(grid, "cells", "owner = 'the school'", "fid = 2")
    for job, values in (("add-features", adding), ("make-grid", making)):
        assert run_job(job, values).warnings == []
        assert cells_of(grid)["owner"].tolist() == [None, "the school", None]
    person_sets(grid, "cells", "land_stat = 'suspected'", "fid = 3")
    assert "cells_edited_1" in run_job("make-grid", making).warnings[0]
    assert pyogrio.raw.read(grid, "cells_edited_1", columns=["land_stat"])[3][0][2] == "suspected"
    assert run_job("add-features", adding).cells == 3


def test_cells_keep_their_area_across_a_wide_country(tmp_path):
    area = vector(tmp_path / "a.gpkg", [shapely.box(22, 45, 40, 52)], "EPSG:4326")
    run_job("make-grid", {"area": area, "cell_size": 50_000, "out": tmp_path / "g.gpkg"})
    crs = pyogrio.read_info(tmp_path / "g.gpkg", "cells")["crs"]
    cells = convert_shape(shapely.segmentize(cells_of(tmp_path / "g.gpkg")["shape"], 5000), crs, 4326)
    areas = [abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(cell)[0]) for cell in cells]
    assert areas == pytest.approx([50_000**2] * len(areas), rel=1e-4)
    assert shapely.union_all(cells).buffer(1e-4).contains(shapely.box(22, 45, 40, 52))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cell_size": 5}, "Use larger cells"),
        ({"crs": "EPSG:4326"}, "must be in metres"),
        ({"crs": "x"}, "not a coord"),
    ],
)
def test_a_grid_that_cannot_be_made_is_refused(tmp_path, options, cause):
    area = vector(tmp_path / "a.gpkg", [box(0, 0, 400, 400)])
    with pytest.raises(InputError, match=cause):
        run_job("make-grid", {"area": area, "out": tmp_path / "g.gpkg", **options})


def test_the_users_own_layer_called_cells_is_never_replaced(tmp_path):
    own = vector(tmp_path / "cells.gpkg", [box(0, 0, 4, 2)])
    with pytest.raises(InputError, match="already has a layer 'cells'"):
        run_job("make-grid", {"area": own, "out": own})
