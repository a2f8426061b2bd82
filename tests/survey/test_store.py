import sqlite3
from contextlib import closing

import mgrs
import numpy as np
import pyogrio
import pyogrio.raw
import pytest
import shapely

import holomine_engine
from holomine_engine import __version__
from holomine_engine.errors import InputError
from holomine_engine.files import database
from scenes import HOME, label, locate, moved, photo, polygon_file, rows, sql

PIXELS = [(100, 100), (400, 300), (700, 500)]


@pytest.fixture
def survey(tmp_path):
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", PIXELS)
    return locate(tmp_path)[0]


def by_pixel(survey):
    contacts = {row["contact_id"]: row for row in rows(survey, "contacts")}
    return {round(row["x_px"], -2): contacts[row["contact_id"]] for row in rows(survey, "sightings")}


def test_a_survey_has_the_designs_layers_and_survives_a_shapefile(survey, tmp_path):
    locate(tmp_path, boundary=polygon_file(tmp_path / "t.geojson", [(0, 0), (40, 0), (0, 40)]))
    layers = pyogrio.list_layers(survey)[:, 0].tolist()
    assert layers[0] == "contacts"
    for layer in ("contacts", "sightings", "coverage", "gaps", "reviews"):
        assert max(map(len, pyogrio.read_info(survey, layer)["fields"])) <= 10
    assert pyogrio.read_info(survey, "contacts")["crs"] == "EPSG:32636"
    assert sql(survey, "SELECT format, version, job FROM runs")[-1] == (3, __version__, "locate-boxes")
    middle = by_pixel(survey)[400]
    assert (middle["lon"], middle["lat"]) == pytest.approx(HOME, abs=1e-6)
    assert mgrs.MGRS().toLatLon(middle["mgrs"]) == pytest.approx(HOME[::-1], abs=2e-5)


def test_a_new_run_keeps_ids_decisions_and_the_users_own_work(survey, tmp_path):
    before, inode = by_pixel(survey), survey.stat().st_ino
    sql(survey, "ALTER TABLE contacts ADD COLUMN team TEXT")
    sql(
        survey, "UPDATE contacts SET status = 'confirmed', team = 'Б-2' WHERE contact_id = ?", before[400]["contact_id"]
    )
    sql(survey, "INSERT INTO reviews (source, x_px, y_px, status) VALUES ('a.jpg', 400, 300, 'confirmed')")
    sql(survey, "UPDATE layer_styles SET styleQML = 'mine' WHERE f_table_name = 'contacts'")
    lane = shapely.to_wkb([shapely.LineString([(0, 0), (1, 1)])])
    pyogrio.raw.write(survey, lane, [np.array([7])], ["n"], layer="lanes", geometry_type="LineString", crs="EPSG:32636")

    label(tmp_path / "a.txt", [(600, 100), (702, 499), (403, 301), (100, 100)])
    locate(tmp_path, height=12)
    after = by_pixel(survey)
    assert all(
        (after[x]["contact_id"], after[x]["fid"]) == (row["contact_id"], row["fid"]) for x, row in before.items()
    )
    assert after[700]["geometry"].distance(before[700]["geometry"]) > 1
    assert (after[400]["status"], after[400]["team"], after[600]["status"]) == ("confirmed", "Б-2", "unreviewed")
    assert len({row["contact_id"] for row in after.values()}) == 4
    assert sql(survey, "SELECT count(*) FROM reviews") == [(1,)]
    assert sql(survey, "SELECT styleQML FROM layer_styles WHERE f_table_name = 'contacts'") == [("mine",)]
    assert (rows(survey, "lanes")[0]["n"], survey.stat().st_ino) == (7, inode)


def test_a_decided_contact_outlives_a_run_that_misses_it_and_ids_are_never_reused(survey, tmp_path):
    before = by_pixel(survey)
    sql(survey, "UPDATE contacts SET status = 'confirmed' WHERE contact_id = ?", before[100]["contact_id"])
    label(tmp_path / "a.txt", [])
    assert "Kept 1 earlier contact" in locate(tmp_path)[1].summary[-1]
    label(tmp_path / "a.txt", [(600, 100)])
    locate(tmp_path)
    after = by_pixel(survey)
    assert (after.keys(), after[100]["status"]) == ({100, 600}, "confirmed")
    assert after[600]["contact_id"] not in [row["contact_id"] for row in before.values()]
    assert sql(survey, "SELECT count(*) FROM crops WHERE length(jpeg) > 100") == [(2,)]


def test_a_rejection_is_not_carried_to_another_flights_photo_of_the_same_name(survey, tmp_path):
    sql(survey, "UPDATE contacts SET status = 'rejected'")
    photo(tmp_path / "a.jpg", at=moved(300, 0))
    locate(tmp_path)
    assert sorted(row["status"] for row in rows(survey, "contacts")) == 3 * ["rejected"] + 3 * ["unreviewed"]


def test_two_surveys_have_different_ids(survey, tmp_path):
    photo(tmp_path / "other/a.jpg", at=moved(300, 0))
    label(tmp_path / "other/a.txt", PIXELS)
    ours, theirs = (
        {row["contact_id"] for row in rows(path, "contacts")} for path in (survey, locate(tmp_path / "other")[0])
    )
    assert not ours & theirs


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("notes" * 50), "cannot be used as a GeoPackage"),
        (lambda path: sql(path, "DROP TABLE runs"), "not a HoloMine survey"),
        (lambda path: sql(path, "UPDATE runs SET format = 99"), "newer HoloMine"),
    ],
)
def test_a_file_that_is_not_ours_to_replace_is_left_alone(survey, tmp_path, spoil, cause):
    spoil(survey)
    content = survey.read_bytes()
    with pytest.raises(InputError, match=cause):
        locate(tmp_path)
    assert survey.read_bytes() == content


def test_a_locked_survey_is_unchanged_and_the_result_is_kept_beside_it(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.2)
    label(tmp_path / "a.txt", [(600, 100)])
    with closing(sqlite3.connect(survey)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(InputError, match="locked by another program"):
            locate(tmp_path)
    (spare,) = tmp_path.glob("survey-*.gpkg")
    assert (by_pixel(survey).keys(), by_pixel(spare).keys()) == ({100, 400, 700}, {600})


def test_a_decision_saved_while_the_photos_are_searched_is_kept(survey, tmp_path):
    def save_meanwhile(event):
        sql(survey, "UPDATE contacts SET status = 'confirmed'")

    holomine_engine.locate_boxes(tmp_path, labels=tmp_path, out=survey, progress=save_meanwhile)
    assert [row["status"] for row in rows(survey, "contacts")] == 3 * ["confirmed"]
