import os
import shutil

import holomine_engine as holomine
from holomine_engine import open_survey
from reviews import plain_survey
from scenes import label, moved, photo

PICTURES = os.environ.get("HOLOMINE_PICTURES")


def test_a_colleagues_decisions_show_and_are_not_overruled_unseen(qgis, tmp_path):
    survey = tmp_path / "task.gpkg"
    names = plain_survey(survey, [(20 * index, 0) for index in range(6)], views=2, boundary=(-20, -20, 120, 260))
    seen = qgis.drive("team_scenarios.with_a_colleague", survey=survey, pictures=PICTURES)
    message, title, shown = seen["stale"]
    assert ("Nothing was saved" in message, "Confirmed by colleague" in title, shown) == (True, True, names[0])
    assert seen["asked"] == [f"{names[0]} was confirmed by colleague. Give a reason to reject it.", True]
    assert seen["live"] == [f"colleague set {names[1]} to Confirmed.", "2 of 6 reviewed"]
    assert [(each.status, each.kind) for each in open_survey(survey).contacts()] == [
        ("confirmed", "PFM-1"),
        ("rejected", "PFM-1"),
        ("confirmed", "TM-62"),
        ("unreviewed", "PMN-2"),
        ("destroyed", "PFM-1"),
        ("unreviewed", "PFM-1"),
    ]
    assert seen["Disputed"][0] == seen["Rejected, high score"][0] == names[1]
    assert "Аналітик: Rejected (a bottle top)" in seen["Disputed"][1]
    assert seen["selected"] == names[0]
    assert all(text in seen["overview"] for text in ("50.0%", "2 unreviewed, 0 unsure and 1 disputed", "TM-62", "task"))


def test_each_added_object_has_the_class_that_was_typed_for_it_and_missed_views_are_shown(qgis, flight, tmp_path):
    photos, survey = flight[1] / "photos", tmp_path / "s.gpkg"
    holomine.locate_boxes(photos, labels=flight[1] / "labels", out=tmp_path / "truth.gpkg")
    mine = max(open_survey(tmp_path / "truth.gpkg").contacts(), key=lambda contact: contact.views)
    view = mine.sightings[0]
    for path in photos.iterdir():
        pixels = [(view.x_px, view.y_px)] if path.name == view.source else []
        label(tmp_path / "labels" / f"{path.stem}.txt", pixels, (1400, 1050))
    holomine.locate_boxes(photos, labels=tmp_path / "labels", classes="PFM-1", height=4, out=survey)
    pixels = [(300, 200), (1000, 800), (1000, 800)]
    seen = qgis.drive("team_scenarios.add_by_eye", survey=survey, pixels=pixels, pictures=PICTURES)
    assert seen["views"] == [False] + [True] * (mine.views - 1)
    assert [contact.kind for contact in open_survey(survey).contacts()] == ["PFM-1", "TM-62", "PMN-2"]


def test_the_default_output_is_a_named_file_that_outlives_qgis(qgis, flight, tmp_path):
    (tmp_path / "card/monday").mkdir(parents=True)
    shutil.copy(flight[1] / "photos/SIM_0001.JPG", tmp_path / "card/monday")
    photo(tmp_path / "card/tuesday/SIM_0001.JPG", at=moved(100, 0, flight[0].corner))
    folders = {"photos": tmp_path / "card/monday", "second_day": tmp_path / "card/tuesday"}
    seen = qgis.drive("team_scenarios.default_outputs", **folders, project_file=tmp_path / "Field 7.qgz")
    assert seen["unsaved"] == f"{tmp_path}/card/monday-survey.gpkg|layername=contacts"
    assert seen["saved"] == f"{tmp_path}/Field 7-survey.gpkg|layername=contacts"
    assert seen["offered"] == f"{tmp_path}/Field 7-survey.gpkg"
    assert seen["names"] == [f"Field 7-survey · {name}" for name in ("Contacts", "Coverage", "Sightings")]
    assert seen["removing"] == [["monday", "tuesday"], "", "tuesday"]
    assert [each.name for each in open_survey(tmp_path / "Field 7-survey.gpkg").flights()] == ["monday", "tuesday"]
