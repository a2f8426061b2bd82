import json

import numpy as np
import pyogrio.raw
import pytest
import rasterio
from PIL import Image
from PIL.ExifTags import Base

import holomine_engine as holomine
from holomine_engine.errors import InputError
from holomine_engine.files.images import from_jpeg
from holomine_engine.jobs.api import run_job
from reviews import by_id, decide, plain_survey, undo
from scenes import FOCAL_PX, dji, ground, label, land, locate, moved, offset, photo, raster_file, rows, sql


def edit(job, survey, **values):
    """Returns the id of the contact that the edit made or kept."""
    run_job(job, {"survey": survey, "who": "analyst", **values})
    return sql(survey, "SELECT contact_id FROM reviews WHERE action != 'absorbed' ORDER BY step DESC, fid")[0][0]


def add(survey, x, y, source="a.jpg", **more):
    return edit("add-contact", survey, source=source, x=x, y=y, class_name="PFM-1", **more)


def stored(survey):
    return [
        sql(survey, f"SELECT * FROM {table} ORDER BY 1")
        for table in ("contacts", "sightings", "crops", "rtree_contacts_geom")
    ]


def grouping(survey):
    found = {}
    for row in rows(survey, "sightings"):
        found.setdefault(row["contact_id"], []).append(row["source"])
    return {name: sorted(sources) for name, sources in found.items()}


@pytest.fixture
def survey(tmp_path):
    """One object in two photos 1 m apart, and a second box that only one of them has."""
    picture = ground()
    picture[440:460, 590:610] = (255, 0, 0)
    photo(tmp_path / "a.jpg", picture=picture)
    photo(tmp_path / "b.jpg", at=moved(1, 0), picture=ground(seed=1))
    label(tmp_path / "a.txt", [(400, 300), (460, 300)])
    label(tmp_path / "b.txt", [(400 - FOCAL_PX / 10, 300)])
    return locate(tmp_path, no_align=True)[0]


def test_an_added_object_lies_where_geometry_says_and_has_its_crop(survey):
    name = add(survey, 600, 450)
    contact = by_id(survey)[name]
    assert offset(contact) == pytest.approx(np.array([200, -150]) * 10 / FOCAL_PX, abs=0.02)
    assert (contact["status"], contact["mgrs"][:3]) == ("confirmed", "36U")
    assert contact["error_m"] >= max(row["error_m"] for row in by_id(survey).values())
    crop = from_jpeg(sql(survey, "SELECT jpeg FROM crops ORDER BY fid DESC")[0][0])
    assert crop.shape[:2] == (60, 60)
    assert np.argwhere(crop[..., 0] > 230).mean(axis=0) == pytest.approx([29.5, 29.5], abs=1)
    x, y = contact["geometry"].coords[0]
    assert pyogrio.raw.read(survey, "contacts", bbox=(x - 0.6, y - 0.6, x + 0.6, y + 0.6))[3][0].tolist() == [name]


@pytest.mark.parametrize(
    "tags", [{"xmp": dji(20, 30, -50)}, {"main": {Base.Orientation: 6}}], ids=["slanted", "turned"]
)
def test_an_added_object_lands_where_a_detected_one_would(tmp_path, tags):
    detected = land(tmp_path, (333, 411), **tags)
    survey = tmp_path / "survey.gpkg"
    (seen,) = rows(survey, "sightings")
    label(tmp_path / "a.txt", [])
    locate(tmp_path)
    name = add(survey, seen["x_px"], seen["y_px"])
    assert by_id(survey)[name]["geometry"].distance(detected["geometry"]) < 0.1 * detected["error_m"]


def test_an_object_is_added_to_an_orthomosaic_or_to_a_photo_without_a_position(tmp_path):
    placing = rasterio.Affine(0.004, 0, 500_000, 0, -0.004, 5_500_000)
    raster = raster_file(tmp_path / "o.tif", ground().transpose(2, 0, 1), placing, "EPSG:32636")
    run_job("detect-raster", {"raster": raster, "out": tmp_path / "o.gpkg"})
    name = add(tmp_path / "o.gpkg", 500, 250, "o.tif", width=30, height=20)
    contact = by_id(tmp_path / "o.gpkg")[name]
    assert (contact["geometry"].coords[0], contact["error_m"]) == (pytest.approx((500_002, 5_499_999), abs=0.002), 3.2)

    land(tmp_path / "lost", (100, 100), at=None)
    values = {
        "survey": tmp_path / "lost/survey.gpkg",
        "source": "a.jpg",
        "x": 5,
        "y": 5,
        "class_name": "x",
        "who": "me",
    }
    assert "not on the map" in run_job("add-contact", values).warnings[0]
    assert [row["geometry"] for row in by_id(values["survey"]).values()] == [None, None]


def test_an_added_object_is_marked_in_every_photo_once_and_reaches_the_training_set(flight, tmp_path):
    folder = flight[1]
    survey = tmp_path / "s.gpkg"
    found = holomine.locate_boxes(folder / "photos", labels=folder / "labels", out=tmp_path / "truth.gpkg")
    truth = max(holomine.open_survey(tmp_path / "truth.gpkg").contacts(), key=lambda contact: contact.views)
    for path in (folder / "labels").glob("SIM*"):
        label(tmp_path / "none" / path.name, [])
    holomine.locate_boxes(folder / "photos", labels=tmp_path / "none", out=survey)
    clicks = [
        add(survey, seen.x_px + 2, seen.y_px - 1, seen.source, width=seen.w_px, height=seen.h_px)
        for seen in truth.sightings[:2]
    ]
    (added,) = holomine.open_survey(survey).contacts()
    assert (found.contact_count, clicks, truth.views > 2) == (5, [added.contact_id] * 2, True)
    marked, true = ({seen.source: (seen.x_px, seen.y_px) for seen in each.sightings} for each in (added, truth))
    assert {source: pytest.approx(pixel, abs=6) for source, pixel in marked.items()} == true
    assert holomine.export_training_set(survey, out=tmp_path / "set").objects == truth.views


def test_the_views_that_missed_a_contact_are_cut_from_their_photos(flight, tmp_path):
    photos, labels = flight[1] / "photos", flight[1] / "labels"
    holomine.locate_boxes(photos, labels=labels, out=tmp_path / "truth.gpkg")
    truth = max(holomine.open_survey(tmp_path / "truth.gpkg").contacts(), key=lambda contact: contact.views)
    first, *missed = truth.sightings
    for path in labels.glob("SIM*"):
        pixels = [(first.x_px, first.y_px)] if path.stem in first.source else []
        label(tmp_path / "one" / path.name, pixels, (1400, 1050))
    holomine.locate_boxes(photos, labels=tmp_path / "one", out=tmp_path / "s.gpkg")
    (contact,) = holomine.open_survey(tmp_path / "s.gpkg").contacts()
    holomine.show_views(tmp_path / "s.gpkg", contact=contact.contact_id, out=tmp_path / "v.json")
    views = {view["source"]: (view["x_px"], view["y_px"]) for view in json.loads((tmp_path / "v.json").read_text())}
    assert views == {seen.source: pytest.approx((seen.x_px, seen.y_px), abs=6) for seen in missed}


def test_each_edit_is_undone_exactly_and_its_id_is_not_used_again(survey):
    before, (both, single) = stored(survey), by_id(survey)
    added = add(survey, 600, 450)
    undo(survey)
    edit("merge-contacts", survey, contact=both, other=single)
    undo(survey)
    split = edit("split-contact", survey, contact=both, sightings=[2])
    undo(survey)
    assert stored(survey) == before
    assert len({both, single, added, split}) == 4


def test_a_merge_keeps_the_cautious_status_both_notes_and_both_places(survey):
    before = by_id(survey)
    both, single = before
    decide(survey, [both], "rejected")
    decide(survey, [single], "unsure")
    for name in before:
        decide(survey, [name], f"note {name}", "note")
    assert edit("merge-contacts", survey, contact=both, other=single) == single
    (merged,) = by_id(survey).values()
    assert (merged["status"], merged["views"], merged["note"]) == ("unsure", 3, f"note {single}; note {both}")
    assert all(merged["geometry"].distance(row["geometry"]) < merged["error_m"] for row in before.values())


def test_merges_splits_and_additions_outlive_new_runs(survey, tmp_path):
    both, single = by_id(survey)
    split = edit("split-contact", survey, contact=both, sightings=[2])
    merged = edit("merge-contacts", survey, contact=both, other=single)
    added = add(survey, 600, 450)
    wanted = grouping(survey)
    assert wanted == {merged: ["a.jpg", "a.jpg"], split: ["b.jpg"], added: ["a.jpg"]}
    for _ in range(2):
        assert grouping(locate(tmp_path, no_align=True)[0]) == wanted
    label(tmp_path / "a.txt", [(601, 449)])
    label(tmp_path / "b.txt", [])
    assert grouping(locate(tmp_path, no_align=True)[0]) == wanted
    assert by_id(survey)[added]["status"] == "confirmed"


def test_edits_that_would_lose_a_contact_are_refused(survey, tmp_path):
    near, far = plain_survey(tmp_path / "far.gpkg", [(0, 0), (9, 0)])
    with pytest.raises(InputError, match=r"9\.0 m apart"):
        edit("merge-contacts", tmp_path / "far.gpkg", contact=near, other=far)
    for chosen in ([], [1, 2], [3]):
        with pytest.raises(InputError, match="some, but not all"):
            edit("split-contact", survey, contact=next(iter(by_id(survey))), sightings=chosen)
    with pytest.raises(InputError, match=r"outside a\.jpg"):
        add(survey, 900, 10)


def test_a_very_large_source_is_shown_in_windows_and_a_moved_one_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("holomine_engine.review.windows.WINDOW_PX", 200)
    land(tmp_path / "in", (100, 100))
    values = {"survey": tmp_path / "in/survey.gpkg", "source": "a.jpg", "x": 790, "y": 300, "out": tmp_path / "w.png"}
    assert run_job("show-source", values).figures == {"left": 600, "top": 200, "width": 800, "height": 600}
    assert (
        np.array(Image.open(tmp_path / "w.png")) == np.array(Image.open(tmp_path / "in/a.jpg"))[200:400, 600:]
    ).all()
    (tmp_path / "away").mkdir()
    (tmp_path / "in/a.jpg").rename(tmp_path / "away/a.jpg")
    with pytest.raises(InputError, match="have moved"):
        run_job("show-source", values)
    assert run_job("show-source", {**values, "folder": tmp_path / "away"}).figures["left"] == 600
