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
def test_areas_hold_every_confirmed_contact_keep_off_all_live_ones_and_do_not_touch(tmp_path, seed):
    points = np.random.default_rng(seed).uniform(0, 900, (50, 2))
    names = plain_survey(tmp_path / "s.gpkg", points)
    decide(tmp_path / "s.gpkg", names[:40], "confirmed")
    areas, marks, result = draft(tmp_path, margin=20)
    shapes, contacts = [row["geometry"] for row in areas], shapely.points(CORNER + points)
    whole = shapely.union_all(shapes)
    assert whole.contains(shapely.multipoints(contacts[:40]))
    # The error, the margin, and the diagonal of an MGRS square.
    assert 23 + 2**0.5 <= shapely.distance(whole.boundary, contacts).min() < 25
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
    (area,), marks, result = draft(tmp_path, control_points=controls, task_prefix="KH", stand_off=25)
    assert (area["task_id"], area["bm_source"]) == ("KH-T1", "Control point well")
    assert marks[0]["geometry"].distance(shapely.Point(CORNER[0], CORNER[1] - 90)) < 0.01
    assert [text[:14] for text in result.warnings] == ["OUTSIDE THE DR", "NOT ON THE MAP", "The control po"]
    sql(tmp_path / "a.gpkg", "UPDATE areas SET status = 'CHA'")
    with pytest.raises(InputError, match="redrawn or decided on"):
        draft(tmp_path)


def test_a_draft_grows_round_unreviewed_contacts_of_any_survey_and_keeps_a_persons_column(tmp_path):
    decide(tmp_path / "s.gpkg", plain_survey(tmp_path / "s.gpkg", [(0, 0)]), "confirmed")
    plain_survey(tmp_path / "next.gpkg", [(50, 0), (100, 0), (400, 0)])
    draft(tmp_path)
    sql(tmp_path / "a.gpkg", "ALTER TABLE areas ADD COLUMN owner TEXT")
    sql(tmp_path / "a.gpkg", "UPDATE areas SET owner = 'the school'")
    assert draft(tmp_path)[0][0]["owner"] == "the school"
    (area,), _, result = draft(tmp_path, survey=[tmp_path / "s.gpkg", tmp_path / "next.gpkg"])
    assert (area["confirmed"], area["unresolved"], area["geometry"].contains(shapely.Point(CORNER + (128, 0)))) == (
        1,
        2,
        True,
    )
    assert (rows(tmp_path / "a.gpkg", "areas_edited_1")[0]["owner"], "areas_edited_1" in result.warnings[-1]) == (
        "the school",
        True,
    )
