import numpy as np
import pytest
import shapely

from holomine_engine import open_survey
from holomine_engine.files.database import allow_shape_edits, connect
from holomine_engine.files.shape_blobs import point_blob
from holomine_engine.jobs.api import run_job
from reviews import by_id, decide, draw
from scenes import label, land, locate, photo, rows, sql


@pytest.fixture
def survey(tmp_path):
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", [(100, 100), (400, 300), (700, 500)])
    return locate(tmp_path)[0]


def test_a_drawn_contact_does_not_get_a_dropped_ones_id(survey, tmp_path):
    before = by_id(survey)
    label(tmp_path / "a.txt", [(100, 100), (400, 300)])
    draw(locate(tmp_path)[0], shapely.Point(662_900, 5_485_400), status="confirmed")
    assert len(by_id(locate(tmp_path)[0]).keys() | before.keys()) == 4


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_copied_and_a_moved_contact_stay_where_they_were_put(survey, tmp_path, reviewed):
    first, second, _ = by_id(survey).values()
    copy, moved = (shapely.Point(row["geometry"].x + 15, row["geometry"].y) for row in (first, second))
    draw(survey, copy, contact_id=first["contact_id"], status="unreviewed")
    with connect(survey) as database, database:
        allow_shape_edits(database)
        database.execute("UPDATE contacts SET geom = ? WHERE fid = 2", (point_blob(moved.x, moved.y, 32636),))
    if reviewed:
        decide(survey, [first["contact_id"]], "confirmed")
    for _ in range(2):
        after = list(by_id(locate(tmp_path)[0]).values())
        assert [after[index]["geometry"] for index in (0, 1, 3)] == [first["geometry"], moved, copy]
    assert int(after[1]["mgrs"][5:10]) == int(second["mgrs"][5:10]) + 15


def test_a_contact_drawn_in_a_survey_without_positions_gets_an_area_in_metres(tmp_path):
    land(tmp_path, (100, 100), at=None)
    draw(tmp_path / "survey.gpkg", shapely.Point(35.25, 49.5), status="confirmed")
    run_job("draft-hazard-areas", {"survey": tmp_path / "survey.gpkg", "out": tmp_path / "a.gpkg"})
    assert np.pi * 35**2 < rows(tmp_path / "a.gpkg", "areas")[0]["area_m2"] < 70**2


def test_a_deleted_column_comes_back_and_a_deleted_contact_leaves_no_sighting_behind(survey, tmp_path):
    sql(survey, "ALTER TABLE contacts DROP COLUMN note")
    sql(survey, "DELETE FROM contacts WHERE fid = 1")
    assert [contact.note for contact in open_survey(survey).contacts()] == [None, None]
    assert (locate(tmp_path)[1].contact_count, len(rows(survey, "sightings"))) == (3, 3)
