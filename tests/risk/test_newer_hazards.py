"""A hazard may be recorded after its land was released, as when there is an accident there."""

import numpy as np
import pytest
import shapely

import holomine_engine as holomine
from minefields import vector
from scenes import rows

CORNER = np.array([400_000, 5_400_000])


def cell(number):
    return shapely.box(*CORNER + np.array([500 * number, 0]), *CORNER + np.array([500 * number + 500, 500]))


def report(folder, number, date=None, **options):
    """Import that this cell was cleared."""
    columns = {"area_id": [f"P-{number}"], "found": ["no"], "outcome": ["cleared"], "date": [date]}
    sheet = vector(folder / f"sheet-{number}.gpkg", [cell(number)], **columns)
    return holomine.import_field_results(sheet, out=folder / "results.gpkg", **options)


def grid(folder, name, **layers):
    area = vector(folder / f"{name}-area.gpkg", [shapely.union_all([cell(number) for number in range(3)])])
    holomine.make_grid(area, cell_size=500, crs="EPSG:32636", out=folder / f"{name}.gpkg", **layers)
    return folder / f"{name}.gpkg"


def statuses(path):
    return [row["land_stat"] for row in rows(path, "cells")]


@pytest.mark.parametrize(
    ("layer", "recorded", "worked", "expected"),
    [
        ("confirmed", None, "2026-05-10", "confirmed"),
        ("suspected", "2026-05-01", None, "suspected"),
        ("confirmed", "2026-05-01", "2026-05-10", "cleared"),
        ("confirmed", "2026", "2026-05-10", "confirmed"),
        ("confirmed", "05/06/2026", "2026-05-10", "confirmed"),  # It may be the fifth of June.
        ("hazard", "2026-06-01", "2026-05-10", "confirmed"),
        ("hazard", "2026-05-10", "2026-05-10", "cleared"),
        ("hazard", None, None, "cleared"),  # That option is for hazards past or present.
    ],
)
def test_results_close_an_open_hazard_only_if_the_work_came_after_it(tmp_path, layer, recorded, worked, expected):
    report(tmp_path, 0, worked)
    hazards = vector(tmp_path / "h.gpkg", [cell(0).centroid], event_date=[recorded])
    made = grid(tmp_path, "grid", results=tmp_path / "results.gpkg", **{layer: hazards})
    assert statuses(made) == [expected, "unknown", "unknown"]


def test_earlier_imports_close_the_hazards_of_the_grid_that_they_came_with_and_of_no_newer_one(tmp_path):
    old = grid(tmp_path, "old", confirmed=vector(tmp_path / "h.gpkg", [cell(0).centroid, cell(1).centroid]))
    report(tmp_path, 0, grid=old)
    report(tmp_path, 1, grid=old)
    assert statuses(tmp_path / "results.gpkg") == ["cleared", "cleared", "unknown"]
    new = grid(tmp_path, "new", confirmed=vector(tmp_path / "accident.gpkg", [cell(0).centroid, cell(2).centroid]))
    assert report(tmp_path, 2, grid=new).warnings[0].startswith("STILL OPEN: 1 cell")
    assert statuses(tmp_path / "results.gpkg") == ["confirmed", "cleared", "cleared"]
