import numpy as np
import pyogrio
import pyproj
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import convert_shape
from holomine_engine.jobs.api import run_job
from minefields import cells_of, vector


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
