import itertools

import numpy as np
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from minefields import vector
from reviews import CORNER, decide, plain_survey
from scenes import rows, sql


def draft(folder, **options):
    result = run_job("draft-hazard-areas", {"survey": folder / "s.gpkg", "out": folder / "a.gpkg", **options})
    return rows(folder / "a.gpkg", "areas"), rows(folder / "a.gpkg", "points"), result


@pytest.mark.parametrize("seed", range(3))
def test_areas_hold_every_confirmed_contact_with_its_margin_and_do_not_touch(tmp_path, seed):
    points = np.random.default_rng(seed).uniform(0, 600, (50, 2))
    names = plain_survey(tmp_path / "s.gpkg", points)
    decide(tmp_path / "s.gpkg", names[:40], "confirmed")
    areas, marks, result = draft(tmp_path, margin=20)
    shapes, contacts = [row["geometry"] for row in areas], shapely.points(CORNER + points)
    whole = shapely.union_all(shapes)
    assert whole.contains(shapely.multipoints(contacts[:40]))
    assert 23 <= shapely.distance(whole.boundary, contacts[:40]).min() < 23.1
    assert not any(one.intersects(other) for one, other in itertools.combinations(shapes, 2))
    assert (sum(row["confirmed"] for row in areas), {row["status"] for row in areas}) == (40, {"DRAFT"})
    assert f": {10 - shapely.contains(whole, contacts[40:]).sum()} contact" in result.warnings[0]
    for area in areas:
        benchmark, *boundary = (row for row in marks if row["area_id"] == area["task_id"])
        assert (benchmark["point"], benchmark["to"], benchmark["mgrs"]) == ("BM", "SP", area["benchmark"])
        assert (
            min(benchmark["geometry"].distance(whole), shapely.distance(benchmark["geometry"], contacts).min() - 23)
            > 24.9
        )
        ring = shapely.LinearRing([row["geometry"] for row in boundary])
        assert (ring.is_ccw, ring.hausdorff_distance(area["geometry"].boundary) < 0.01) == (False, True)
        assert max(row["distance_m"] for row in boundary) <= 50


def test_the_benchmark_is_a_control_point_and_decided_areas_are_not_replaced(tmp_path):
    names = plain_survey(tmp_path / "s.gpkg", [(0, 0), (500, 0), None])
    with pytest.raises(InputError, match="no confirmed contact"):
        draft(tmp_path)
    decide(tmp_path / "s.gpkg", names[::2], "confirmed")
    controls = vector(
        tmp_path / "c.gpkg", shapely.points(CORNER + np.array([(5, 5), (0, -90)])), name=["inside", "well"]
    )
    draft(tmp_path)
    (area,), marks, result = draft(tmp_path, control_points=controls, task_prefix="KH")
    assert (area["task_id"], area["bm_source"]) == ("KH-T1", "Control point well")
    assert marks[0]["geometry"].distance(shapely.Point(CORNER[0], CORNER[1] - 90)) < 0.01
    assert [text.partition(":")[0] for text in result.warnings] == ["OUTSIDE THE DRAFTS", "NOT ON THE MAP"]
    sql(tmp_path / "a.gpkg", "UPDATE areas SET status = 'CHA'")
    with pytest.raises(InputError, match="redrawn or decided on"):
        draft(tmp_path)
