"""What a pack makes of users' files, and of HoloMine's own."""

import shutil

import numpy as np
import pyogrio
import pyogrio.raw
import pytest
import shapely
import xlsxwriter

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from minefields import table, vector
from packs import export, read, sheet
from reviews import CORNER, decide, plain_survey
from scenes import GEOD, sql


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def every_layer(path):
    return [f"{path}|layername={name}" for name, kind in pyogrio.list_layers(path) if kind]


def test_an_error_that_cannot_be_read_never_makes_a_circle_smaller(tmp_path):
    errors = ["50", "unknown", "0.1 km", "25.5 m", "", "-9999"]
    hazards = table(tmp_path / "h.csv", lon=36.4 + np.arange(6) / 128, lat=[49.62] * 6, ERROR_M=errors)
    coarse = written(tmp_path / "m.csv", "MGRS;Точність (м)\n37UCQ129998;5\n")
    pack = export(tmp_path, hazards, coarse)[0]
    assert [row["error_m"] for row in read(pack / "pack.gpkg", "contacts")] == [50, 100, 100, 25.5, 10, 100, 81]


def test_every_folder_and_part_of_a_kml_file_goes_in_under_its_name(tmp_path):
    point = "<Point><coordinates>36.415,49.622</coordinates></Point>"
    ring = "<LinearRing><coordinates>36.41,49.62 36.411,49.62 36.411,49.621 36.41,49.62</coordinates></LinearRing>"
    both = f"<MultiGeometry><Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>{point}</MultiGeometry>"
    folders = "".join(
        f'<Folder><name>{folder}</name><Placemark id="ID_{folder}"><name>{name}</name>{shape}</Placemark></Folder>'
        for folder, name, shape in (("a", "UXO-17", point), ("b", "CHA-1", both))
    )
    kml = written(
        tmp_path / "h.kml", f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>'
    )
    gates = written(
        tmp_path / "g.csv", "назва;x;y\nВорота 1;312500;5499820\nМіст біля старого млина 12;312400;5499820\n"
    )
    pack = export(tmp_path, kml, control_points=gates, crs="EPSG:32637")[0]
    names = [row["name"] for layer in ("waypoints", "tracks") for row in read(pack / "pack.gpx", layer)]
    assert names == ["CP Vorota 1", "CP Mist bil 12", "HAZ UXO-17", "HAZ CHA-1", "AREA CHA-1"]


def test_every_sheet_and_row_is_on_the_map_or_listed(tmp_path):
    sheets = {
        "notes": [["Made by the office"], ["in May"]],
        "north": [["id", "lon", "lat", "house"], ["007", 36.41, 49.63, "012"], ["N-2", 0, 0], ["N-3", 36.41]],
        "south": [["Código", "Longitud", "Latitud"], ["S-1", "36°24.6'", "49°36'"]],
        "east": [["id", "where"], ["E-1", "by the mill"]],
    }
    with xlsxwriter.Workbook(tmp_path / "h.xlsx") as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for line, row in enumerate(rows):
                page.write_row(line, 0, row)
    pack, result = export(tmp_path, tmp_path / "h.xlsx")
    contacts = read(pack / "pack.gpkg", "contacts")
    assert [(row["contact_id"], row["lat"], row["house"]) for row in contacts] == [
        ("007", 49.63, "012"),
        ("S-1", 49.6, None),
    ]
    assert {row["id"] for row in sheet(pack / "pack.xlsx", "not_on_map")} == {"N-2", "N-3", "east"}
    assert "h.xlsx, sheet 'notes' holds only notes." in result.summary


def test_a_position_far_from_the_survey_is_refused_until_it_is_confirmed(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [(0, 0)])
    swapped = table(tmp_path / "t.csv", name=["Gate"], X=[49.5], Y=[35.24])
    for layers, options in (([swapped], {}), ([], {"control_points": swapped})):
        with pytest.raises(InputError, match=r"t\.csv, row 2: .* km from .* swapped"):
            export(tmp_path, tmp_path / "s.gpkg", *layers, **options)
    pack = export(tmp_path, tmp_path / "s.gpkg", control_points=swapped, confirm_positions=True)[0]
    assert [row["control"] for row in read(pack / "pack.gpkg", "contacts")] == [None]
    with pytest.raises(InputError, match="no datum shift"):
        export(tmp_path, tmp_path / "s.gpkg", crs="+proj=tmerc +lon_0=33 +ellps=krass +towgs84=25,-141,-78")


def test_choosing_every_layer_of_a_project_adds_no_hazard_or_area(tmp_path):
    survey = tmp_path / "s.gpkg"
    names = plain_survey(survey, [(0, 0), (500, 0), (900, 0)])
    decide(survey, names[:1], "confirmed")
    gate = vector(tmp_path / "gate.gpkg", [shapely.Point(CORNER - 90)], name=["Gate"])
    run_job("draft-hazard-areas", {"survey": survey, "control_points": gate, "out": tmp_path / "a.gpkg"})
    earlier = export(tmp_path, survey, tmp_path / "a.gpkg", control_points=gate, out=tmp_path / "old")[0].with_name(
        "old"
    )
    decide(survey, names[2:], "rejected")
    meta, _, wkb, columns = pyogrio.raw.read(tmp_path / "a.gpkg", "points")
    pyogrio.raw.write(tmp_path / "copy.shp", wkb, columns, meta["fields"], geometry_type="Point", crs=meta["crs"])

    layers = [layer for path in (survey, tmp_path / "a.gpkg", earlier / "pack.gpkg") for layer in every_layer(path)]
    pack, result = export(tmp_path, *layers, gate, tmp_path / "copy.shp", control_points=gate)
    assert ([row["contact_id"] for row in read(pack / "pack.gpkg", "contacts")], result.area_count) == (names[:2], 1)
    assert "Left out copy.shp: it holds boundary points, which a pack works out from the areas." in result.summary
    with pytest.raises(InputError, match=r"nothing to put in a pack.+Left out copy"):
        export(tmp_path, tmp_path / "copy.shp")


def test_the_community_map_closes_hazards_and_only_announces_survey_on_predicted_land(tmp_path):
    def square(east, side):
        return shapely.box(*(CORNER + (east, 0)), *(CORNER + (east + side, side)))

    plan = vector(
        tmp_path / "p.gpkg",
        [square(0, 2000), square(3000, 500)],
        rank=[1, 2],
        exp_mined=[0.5, 1],
        work=["survey", "clearance"],
    )
    squares = [square(east, 100) for east in (4000, 5000, 6000)]
    recorded = vector(tmp_path / "r.gpkg", squares, name=["a", "b", "c"], Status=["CHA", "Cleared", "surveyed"])
    hazard = vector(tmp_path / "h.gpkg", [shapely.Point(CORNER + 1050)])
    pack = export(tmp_path, plan, recorded, hazard)[0]
    rows = read(pack / "pack.gpkg", "community")
    assert [(row["name"], row["advice"], row["reason"]) for row in rows] == [
        ("P-1", "to_survey", "predicted_risk"), ("P-2", "keep_out", "recorded_hazard"),
        ("a", "keep_out", "recorded_hazard"), ("c", "keep_out", "marked"), ("K-1", "keep_out", "objects_seen"),
    ]  # fmt: skip
    assert rows[-1]["geometry"].covers(read(pack / "pack.gpkg", "stand_off")[0]["geometry"])
    assert abs(GEOD.geometry_area_perimeter(rows[-1]["geometry"])[0]) == pytest.approx(100**2, rel=0.01)


@pytest.mark.parametrize("decimals", [2, 3, 6])
def test_degrees_that_were_rounded_get_a_circle_that_holds_the_hazard(tmp_path, decimals):
    true = np.array([(36.414999, 49.624999), (36.431499, 49.631499)])
    lon, lat = true.round(decimals).T
    rows = read(export(tmp_path, table(tmp_path / "h.csv", lon=lon, lat=lat))[0] / "pack.gpkg", "contacts")
    off_m = GEOD.inv(lon, lat, *true.T)[2].max()
    assert [off_m < row["error_m"] <= 10 + 1.3 * off_m for row in rows] == [True, True]


def test_doubts_about_coverage_reach_the_pack(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [(0, 0)], imaged=(0, 0, 100, 100), error_m=6.2, boundary=(0, 0, 100, 130))
    text = (export(tmp_path, tmp_path / "s.gpkg")[0] / "README.txt").read_text()
    assert ("3,000 m2 of the task has no image" in text, "may be up to 7 m from" in text) == (True, True)


def test_drafts_that_share_a_file_with_their_survey_are_in_the_pack(tmp_path):
    survey = tmp_path / "s.gpkg"
    names = plain_survey(survey, [(0, 0), (500, 0)])
    decide(survey, names, "confirmed")
    run_job("draft-hazard-areas", {"survey": survey, "out": survey})
    for layers in ([survey], [survey, f"{survey}|layername=areas"]):
        result = export(tmp_path, *layers)[1]
        assert (result.contact_count, result.area_count) == (2, 2)


@pytest.mark.parametrize("lost", ["UPDATE sightings SET digest = ''", "UPDATE contacts SET contact_id = 'N' || fid"])
def test_two_copies_of_a_survey_are_refused_until_they_are_merged(tmp_path, lost):
    ours = tmp_path / "ours.gpkg"
    names = plain_survey(ours, [(0, 0), (50, 0)])
    theirs = shutil.copy(ours, tmp_path / "theirs.gpkg")
    decide(ours, names[0], "rejected", who="Ana")
    decide(theirs, names[0], "confirmed", who="Bo")
    run_job("merge-surveys", {"surveys": [ours, theirs], "out": tmp_path / "merged.gpkg"})
    assert export(tmp_path, tmp_path / "merged.gpkg")[1].contact_count == 2

    sql(theirs, lost)
    with pytest.raises(InputError, match=r"ours\.gpkg and theirs\.gpkg hold the same contacts.+merge-surveys"):
        export(tmp_path, ours, theirs)
    with pytest.raises(InputError, match="merge-surveys"):
        run_job("draft-hazard-areas", {"survey": [ours, theirs], "out": tmp_path / "a.gpkg"})
