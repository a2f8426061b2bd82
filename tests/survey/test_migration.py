"""Surveys that the releases wrote: format-1.gpkg.xz and format-2.gpkg.xz, each of one photo."""

import lzma
import shutil
from pathlib import Path

import pytest

import holomine_engine as holomine
from holomine_engine import open_survey
from holomine_engine.jobs.api import run_job
from reviews import by_id, decide
from scenes import ground, label, locate, photo, rows, sql

PIXELS = [(100, 100), (400, 300), (700, 500), (440, 300), (250, 250)]


@pytest.fixture
def format_2(tmp_path):
    """It was placed by a control point 7 m off, has a boundary, and holds each kind of decision."""
    survey = tmp_path / "survey.gpkg"
    survey.write_bytes(lzma.decompress(Path(__file__).with_name("format-2.gpkg.xz").read_bytes()))
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", PIXELS)
    return survey


@pytest.mark.parametrize("first_use", ["review", "run"])
def test_a_format_1_survey_opens_whole(tmp_path, first_use):
    survey = tmp_path / "survey.gpkg"
    survey.write_bytes(lzma.decompress(Path(__file__).with_name("format-1.gpkg.xz").read_bytes()))
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", [(100, 100), (400, 300), (700, 500)])
    before, crops = by_id(survey), sql(survey, "SELECT fid, jpeg FROM crops")
    if first_use == "run":
        locate(tmp_path)
    else:
        run_job("group-contacts", {"survey": survey})
        assert sql(survey, "SELECT fid, jpeg FROM crops") == crops
    after = by_id(survey)
    assert [(row["status"], row["team"]) for row in after.values()] == [
        ("confirmed", "Б-2"),
        ("rejected", None),
        ("unreviewed", None),
    ]
    for name, row in before.items():
        error_m = row.pop("error_m")  # A new run works it out afresh.
        assert after[name]["error_m"] == error_m or first_use == "run"
        assert {key: after[name][key] for key in row} == row
    assert all(row["lookalike"] >= 1 for row in after.values())
    decide(survey, list(before)[2:], "unsure")
    assert sql(survey, "SELECT who, note FROM reviews") == [("team 2", "by the fence"), ("analyst", None)]
    assert (sql(survey, "SELECT max(format) FROM runs"), len(rows(survey, "sightings"))) == ([(3,)], 3)


def test_reading_a_format_2_survey_gives_all_of_it_and_leaves_the_file_alone(format_2):
    content, stored = format_2.read_bytes(), by_id(format_2)
    survey = open_survey(format_2)
    for contact in survey.contacts(crops=True):
        row = stored.pop(contact.contact_id)
        assert [contact[name] for name in ("status", "class", "note", "team", "mgrs", "views")] == [
            row[name] for name in ("status", "class", "note", "team", "mgrs", "views")
        ]
        assert all(seen.crop and seen.flight == "field-7" for seen in contact.sightings)
    assert (stored, len(survey.flights()), len(survey.decisions()), len(survey.gaps())) == ({}, 1, 8, 1)
    assert (survey.contacts()[0].decided_by, format_2.read_bytes()) == ("team 1", content)


def test_a_format_2_survey_is_run_again_with_its_control_point_and_keeps_its_gaps(format_2, tmp_path):
    before = open_survey(format_2).contacts()
    assert open_survey(format_2).undo("analyst") == [before[3].contact_id]
    result = locate(tmp_path)[1]
    after = open_survey(format_2).contacts()
    assert [(each.contact_id, each.kind, each.note, each.views) for each in after] == [
        (each.contact_id, each.kind, each.note, each.views) for each in before
    ]
    assert [each.position for each in after] == [pytest.approx(each.position, abs=0.1) for each in before]
    assert ([each.status for each in after][:4], result.flight) == (
        ["confirmed", "unreviewed", "rejected", "unreviewed"],
        "field-7",
    )
    assert result.gaps_m2 == pytest.approx(800, abs=8)
    assert rows(format_2, "coverage")[0]["flight_own"] == "morning"


def test_another_days_photo_of_the_same_name_is_not_taken_for_an_older_surveys(format_2, tmp_path):
    photo(tmp_path / "a.jpg", picture=ground(seed=5))
    label(tmp_path / "a.txt", [])
    locate(tmp_path)
    assert (len(open_survey(format_2).flights()), len(by_id(format_2))) == (2, 5)


def test_copies_of_an_older_survey_are_merged(format_2, tmp_path):
    copy = shutil.copy(format_2, tmp_path / "copy.gpkg")
    decide(copy, list(by_id(copy))[1:2], "unsure")
    holomine.merge_surveys([format_2, copy], out=tmp_path / "all.gpkg")
    merged = open_survey(tmp_path / "all.gpkg")
    assert [each.status for each in merged.contacts()] == ["confirmed", "unsure", "rejected", "unsure", "confirmed"]
    assert (len(merged.flights()), len(merged.decisions()), len(merged.gaps())) == (1, 9, 1)
