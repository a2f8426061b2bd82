"""The survey report's table, read back with another library."""

import zipfile

import pyogrio
import pyogrio.raw
import pytest
import shapely

import holomine_engine
from holomine_engine.errors import InputError
from minefields import vector
from reviews import CORNER, decide, plain_survey, undo


def sheet(path, name):
    meta, _, _, columns = pyogrio.raw.read(path, name, HEADERS="FORCE")
    return [dict(zip(meta["fields"], values, strict=True)) for values in zip(*columns, strict=True)]


def box(west, south, east, north):
    return shapely.box(*(CORNER + (west, south)), *(CORNER + (east, north)))


@pytest.fixture
def survey(tmp_path):
    """A task of 100 by 100 m, of which the western 80 m were imaged."""
    path = tmp_path / "Поле 7.gpkg"
    points = [(10, 10), (15, 10), (50, 50), (70, 90), (55, 52), None, (12, 14)]
    kinds = ["PFM-1", "=1+1", "PFM-1", "PFM-1", "PFM-1", "PFM-1", "TM-62"]
    names = plain_survey(path, points, imaged=(-20, -20, 80, 120), kinds=kinds, boundary=(0, 0, 100, 100))
    decide(path, names[:2], "confirmed", who="Ana")
    decide(path, names[2], "unsure", who="Bo")
    decide(path, names[4], "rejected", who="Bo")
    decide(path, names[6], "destroyed", who="Team 2")
    decide(path, names[3], "confirmed", who="Cy")
    undo(path, "Cy")
    return path


def test_the_table_holds_the_task_its_areas_and_their_evidence(survey, tmp_path):
    shapes = [box(0, 0, 30, 30), box(40, 40, 90, 60), box(85, 0, 95, 10)]
    statuses = ["draft", None, "Confirmada"]
    areas = vector(tmp_path / "areas.gpkg", shapes, task_id=["T1", "T2", "T3"], status=statuses)
    result = holomine_engine.report_survey(survey, areas=areas, approved_by=" Dana ", out=tmp_path / "r.xlsx")
    (task,) = sheet(tmp_path / "r.xlsx", "task")
    assert (task["title"], task["approver"]) == ("Поле 7", "Dana")
    assert [task[name] for name in ("task_m2", "imaged_m2", "gaps_m2", "no_eye_m2")] == [10_000, 8000, 2000, 10_000]
    assert [task[name] for name in ("contacts", "live", "unreviewed", "unplaced", "outside")] == [7, 5, 2, 1, 1]
    names = ("area_id", "proposed", "basis", "ordnance", "unresolved")
    assert [[row[name] for name in names] for row in sheet(tmp_path / "r.xlsx", "areas")] == [
        ["T1", "confirmed", "evidence", 3, 0],
        ["T2", "suspected", "evidence", 0, 1],
        ["T3", "confirmed", "analyst", 0, 0],
    ]
    shares = [row["imaged_m2"] / row["area_m2"] for row in sheet(tmp_path / "r.xlsx", "areas")]
    assert shares == [1, pytest.approx(0.8, abs=1e-4), 0]
    contacts = sheet(tmp_path / "r.xlsx", "contacts")
    order = ["confirmed", "confirmed", "unsure", "unreviewed", "unreviewed", "destroyed", "rejected"]
    assert [row["status"] for row in contacts] == order
    assert (contacts[1]["class"], contacts[1]["decided_by"], contacts[1]["survey_id"]) == (
        "=1+1",
        "Ana",
        task["survey_id"],
    )
    stored = holomine_engine.open_survey(survey).contacts()[0]
    assert (contacts[0]["lon"], contacts[0]["lat"]) == (stored.lon, stored.lat)
    outline = shapely.Polygon([(row["lon"], row["lat"]) for row in sheet(tmp_path / "r.xlsx", "corners")[:4]])
    assert [outline.contains(shapely.Point(row["lon"], row["lat"])) for row in contacts[:3]] == [True, True, False]
    people = {row["who"]: row["contacts"] for row in sheet(tmp_path / "r.xlsx", "people")}
    assert people == {"Ana": 2, "Bo": 2, "Team 2": 1}
    *others, gaps = result.warnings
    assert [line.split(":")[0] for line in others] == ["NOT REVIEWED", "NOT ON THE MAP", "IN NO PROPOSED AREA"]
    assert gaps.startswith("GAPS: 2,000.0 m2")


def test_drafted_areas_are_read_from_their_file(survey, tmp_path):
    holomine_engine.draft_hazard_areas([survey], stand_off=5, out=tmp_path / "drafts.gpkg")
    result = holomine_engine.report_survey(survey, areas=tmp_path / "drafts.gpkg", out=tmp_path / "r.xlsx")
    assert (result.areas[0].proposed, result.task.approver) == ("confirmed", None)
    assert "TM-62" in result.areas[0].devices


def test_a_table_that_someone_saved_is_not_replaced(survey, tmp_path):
    out = tmp_path / "r.xlsx"
    for _ in range(2):
        holomine_engine.report_survey(survey, out=out)
    with zipfile.ZipFile(out) as ours:
        parts = {name: ours.read(name) for name in ours.namelist()}
    with zipfile.ZipFile(out, "w") as saved_again:
        for name, content in parts.items():
            saved_again.writestr(name, content)
    with pytest.raises(InputError, match="has been edited"):
        holomine_engine.report_survey(survey, out=out)


def test_areas_of_another_task_are_refused(survey, tmp_path):
    areas = vector(tmp_path / "areas.gpkg", [box(50_000, 0, 50_030, 30)])
    with pytest.raises(InputError, match="more than 10 km from the survey"):
        holomine_engine.report_survey(survey, areas=areas, out=tmp_path / "r.xlsx")
