import html
import itertools
import re
import zipfile

import numpy as np
import pygeodesy
import pyproj
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.fieldpack.names import cleaned
from holomine_engine.jobs.api import run_job
from minefields import table, vector
from packs import NOTES, export, read, sheet
from reviews import CORNER, by_id, decide, plain_survey
from scenes import GEOD, photo, sql

# Each lies on the edge between two UTM zones.
PLACES = {
    "Ukraine": (36, 49.5, 32636),
    "Angola": (18, -12.3, 32733),
    "Colombia": (-78, 1.2, 32617),
    "Fiji": (180, -16.8, 32760),
}
POINTS = [(-40, 0), (-0.4, 20), (0.4, 40), (60, 60)]
CORNERS = np.array([(-70, -30), (-70, 90), (95, 110), (95, -30)])


def apart_m(one, other):
    return GEOD.inv(*one, *other)[2]


def files_in(pack):
    for path in (path for path in pack.rglob("*") if path.is_file()):
        yield path.name, path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((f"{path.name}/{name}", archive.read(name)) for name in archive.namelist())


@pytest.fixture
def survey(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [*POINTS, None, (5, 5)])
    names = list(by_id(tmp_path / "s.gpkg"))
    for name, status in zip(
        names, ["confirmed", "unsure", "unreviewed", "Mine?", "confirmed", "rejected"], strict=True
    ):
        sql(tmp_path / "s.gpkg", f"UPDATE contacts SET status = '{status}' WHERE contact_id = '{name}'")
    return tmp_path / "s.gpkg"


@pytest.mark.parametrize(
    ("place", "crs"), [("Angola", None), ("Fiji", None), ("Ukraine", "EPSG:32637"), ("Colombia", "EPSG:9377")]
)
def test_every_file_gives_back_the_same_places_and_text(tmp_path, place, crs):
    lon, lat, epsg = PLACES[place]
    to_degrees = pyproj.Transformer.from_crs(epsg, 4326, always_xy=True)
    corner = np.array(to_degrees.transform(lon, lat, direction="INVERSE"))
    names = plain_survey(tmp_path / "s.gpkg", POINTS, epsg=epsg, corner=corner)
    for name, note in zip(names, NOTES, strict=True):
        decide(tmp_path / "s.gpkg", [name], note, "note")
    area = vector(
        tmp_path / "a.gpkg", [shapely.Polygon(corner + CORNERS)], f"EPSG:{epsg}", name=["Поле ñ"], owner=[NOTES[2]]
    )
    pack = export(tmp_path, tmp_path / "s.gpkg", area, crs=crs)[0]
    truth = [to_degrees.transform(*(corner + point)) for point in POINTS]

    listed = [
        row | {"geometry": shapely.Point(row["lon"], row["lat"])} for row in sheet(pack / "pack.xlsx", "contacts")
    ]
    for rows in (
        read(pack / "shapefiles/contacts.zip"),
        read(pack / "pack.gpkg", "contacts"),
        read(pack / "pack.kml", "Hazards"),
        read(pack / "pack.kmz", "Hazards"),
        listed,
    ):
        assert [(row["contact_id"], row["note"]) for row in rows] == list(zip(names, NOTES, strict=True))
        assert max(apart_m(row["geometry"].coords[0], point) for row, point in zip(rows, truth, strict=True)) < 0.01
    for row, point, note in zip(read(pack / "pack.gpx", "waypoints"), truth, NOTES, strict=True):
        assert apart_m(row["geometry"].coords[0], point) < 0.01
        assert row["desc"].endswith(note)

    def on_grid(shape):
        return shapely.transform(
            shape, lambda points: np.transpose(to_degrees.transform(*points.T, direction="INVERSE")) - corner
        )

    for rows in (
        read(pack / "shapefiles/areas.zip"),
        read(pack / "pack.gpkg", "areas"),
        read(pack / "pack.kml", "Areas"),
    ):
        assert [(row["area_id"], row["owner"]) for row in rows] == [("Поле ñ", NOTES[2])]
        assert np.ptp(shapely.bounds(shapely.get_parts(rows[0]["geometry"]))[:, ::2], axis=1).max() < 0.01
        whole = shapely.union_all(shapely.buffer(shapely.get_parts(on_grid(rows[0]["geometry"])), 1e-4))
        assert shapely.hausdorff_distance(whole.boundary, shapely.LinearRing(CORNERS), densify=0.1) < 0.01
    (track,) = read(pack / "pack.gpx", "tracks")
    assert track["geometry"].is_closed
    assert shapely.hausdorff_distance(on_grid(track["geometry"]), shapely.LinearRing(CORNERS)) < 0.01

    boundary = sheet(pack / "pack.xlsx", "turning_points")
    for row in listed + boundary:
        theirs = pygeodesy.toUtm8(row["lat"], row["lon"]).toMgrs()
        assert (
            row["mgrs"] == f"{theirs.zone:02}{theirs.band}{theirs.EN}{int(theirs.easting):05}{int(theirs.northing):05}"
        )
    assert len({row["mgrs"][:2] for row in listed}) == 2
    assert [row["point"] for row in boundary if not row["point"].startswith("IP")] == ["SP", "TP1", "TP2", "TP3"]
    for row, following in itertools.pairwise([*boundary, boundary[0]]):
        reached = GEOD.fwd(row["lon"], row["lat"], row["bearing"], row["distance_m"])[:2]
        assert apart_m(reached, (following["lon"], following["lat"])) < 0.05
        assert (row["to"], row["distance_m"] <= 50) == (following["point"], True)


def test_the_defaults_protect_people(survey, tmp_path):
    pack, result = export(tmp_path, survey)
    names, contacts = list(by_id(survey)), read(pack / "pack.gpkg", "contacts")
    assert [row["status"] for row in contacts] == ["confirmed", "unsure", "unreviewed", "unreviewed"]
    assert [row["id"] for row in sheet(pack / "pack.xlsx", "not_on_map")] == [names[4]]
    assert result.warnings[0].startswith(f"NOT ON THE MAP: 1 feature ({names[4]})")
    for layer, radius_m in (("error_circles", 3), ("stand_off", 28)):
        for contact, circle in zip(contacts, read(pack / f"shapefiles/{layer}.zip"), strict=True):
            rim = shapely.get_coordinates(shapely.segmentize(circle["geometry"], 1e-6))
            reach_m = [apart_m(contact["geometry"].coords[0], point) for point in rim]
            assert radius_m - 1e-3 < min(reach_m) <= max(reach_m) < 1.01 * radius_m
    waypoints = read(pack / "pack.gpx", "waypoints")
    assert {(row["name"][:4], row["sym"]) for row in waypoints} == {("HAZ ", "Skull and Crossbones")}
    assert [row["status"] for row in read(pack / "shapefiles/coverage.zip")] == ["imaged"]
    for name, content in files_in(pack):
        assert str(tmp_path.parent).encode() not in content, name
        assert names[5].encode() not in content, name
        if name.endswith((".dbf", ".gpx", ".kml", ".gpkg", ".txt", "sharedStrings.xml")):
            assert b"DRAFT" in content, name

    export(tmp_path, survey, approved_by="Керівник групи", stand_off=100)
    assert not [name for name, content in files_in(pack) if b"DRAFT" in content and name != "pack.gpkg"]
    assert {(row["approval"][:26], row["radius_m"]) for row in read(pack / "pack.gpkg", "stand_off")} == {
        ("Approved by Керівник групи", 103)
    }


def test_a_pack_says_what_was_sought_and_gives_recall_for_that_alone(flight, tmp_path):
    run_job("detect-photos", {"folder": flight[1] / "photos", "out": tmp_path / "s.gpkg"})
    first, *_ = by_id(tmp_path / "s.gpkg")
    decide(tmp_path / "s.gpkg", [first], "TM-62", "class")
    text = (export(tmp_path, tmp_path / "s.gpkg")[0] / "README.txt").read_text()
    assert re.search(r"Searched for PFM-1. In a test on real pictures, the detector found \d\d% of them", text)
    assert ("Other ordnance was not sought" in text, "NOT SOUGHT, so there may be more: TM-62." in text) == (True, True)
    other = photo(tmp_path / "other/a.jpg").parent
    run_job("detect-photos", {"folder": other, "min_score": 0.8, "out": tmp_path / "strict.gpkg"})
    text = (export(tmp_path, tmp_path / "s.gpkg", tmp_path / "strict.gpkg")[0] / "README.txt").read_text()
    assert ("the detector found" in text, "it misses is not known" in text) == (False, True)


def test_users_text_stays_text(survey, tmp_path):
    for name, note in zip(by_id(survey), NOTES, strict=False):
        decide(survey, [name], note + "\x0b", "note")
    pack = export(tmp_path, survey, title="<i>=A1")[0]
    with zipfile.ZipFile(pack / "pack.xlsx") as book:
        assert not [name for name in book.namelist() if b"<f>" in book.read(name)]
    assert sheet(pack / "pack.xlsx", "contacts")[0]["note"].strip() == "=1+1"
    balloon = read(pack / "pack.kml", "Hazards")[1]["description"]
    assert ("<b>" in balloon, html.escape(NOTES[1]) in balloon) == (False, True)
    assert (pack / re.search('src="(.*?)"', balloon)[1]).read_bytes()[:2] == b"\xff\xd8"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (r"C:\Users\analyst\My maps\field 7.shp", "field 7.shp"),
        ("/home/analyst/maps/a.gpkg|layername=x", "a.gpkg|layername=x"),
        (r"see \\server\share\a.jpg today", "see a.jpg today"),
        ("copied from /home/analyst/My maps/a.jpg", "copied from a.jpg"),
        (r"See D:\flight\a.jpg. TRIPWIRE north, PMN-2/OZM-72", "See a.jpg. TRIPWIRE north, PMN-2/OZM-72"),
        ("D:/flight/a.jpg shows a wire, seen 12/05/2026", "a.jpg shows a wire, seen 12/05/2026"),
        ("in /home/analyst/flight a wire runs N/NE", "in flight a wire runs N/NE"),
        ("tripwire /do not approach from N/NE", "tripwire /do not approach from N/NE"),
        *(
            (text, text)
            for text in (
                "1/2/2027",
                "left / right / centre",
                "AP/AT/UXO",
                "<b>a</b> <i>b</i>",
                "https://example.org/a/b",
            )
        ),
    ],
)
def test_paths_are_taken_out_of_users_text(text, kept):
    assert cleaned(text) == kept


def test_teams_navigate_to_control_points_which_must_keep_off_contacts(survey, tmp_path):
    gate = vector(tmp_path / "gate.gpkg", shapely.points([CORNER + (-40, -50)]), name=["Ворота"])
    pack = export(tmp_path, survey, control_points=gate)[0]
    first = sheet(pack / "pack.xlsx", "contacts")[0]
    assert (first["control"], first["distance_m"], first["bearing"]) == (
        "Ворота",
        pytest.approx(50, abs=0.03),
        pytest.approx(1.7, abs=0.1),
    )
    assert [row["name"] for row in read(pack / "pack.gpx", "waypoints") if row["sym"] == "Flag, Blue"] == ["CP Vorota"]
    with pytest.raises(InputError, match="Ворота lies within the stand-off"):
        export(tmp_path, survey, control_points=gate, stand_off=48)


def test_a_plan_gives_its_clusters_and_its_routes_stay_out_of_gpx(tmp_path):
    x, y = np.indices((12, 3)).reshape(2, -1)
    cells = vector(
        tmp_path / "r.gpkg",
        shapely.box(*(CORNER + 100 * np.c_[x, y]).T, *(CORNER + 100 * np.c_[x + 1, y + 1]).T),
        risk=np.where(x % 11, 0.01, 0.9),
    )
    run_job("plan-clearance", {"risk": cells, "budget": 0.0601, "out": tmp_path / "plan.gpkg"})
    pack = export(tmp_path, tmp_path / "plan.gpkg")[0]
    assert [(row["area_id"], row["reason"]) for row in read(pack / "pack.gpkg", "areas")] == [
        ("P-1", "predicted_risk"),
        ("P-2", "predicted_risk"),
    ]
    assert [row["use"] for row in read(pack / "shapefiles/routes.zip")] == ["Land to survey. Not a safe lane."]
    assert [row["name"] for row in read(pack / "pack.gpx", "tracks")] == ["AREA P-1", "AREA P-2"]
    assert b"<rte" not in (pack / "pack.gpx").read_bytes()


def test_bad_shapes_are_repaired_or_listed_and_long_names_stay_apart(tmp_path):
    bow_tie = shapely.Polygon(CORNER + [(0, 0), (40, 40), (40, 0), (0, 40)])
    holed = shapely.Point(CORNER + 200).buffer(30, 2).difference(shapely.Point(CORNER + 200).buffer(9, 1))
    flat = shapely.Polygon(CORNER + [(0, 0), (9, 0), (20, 0)])
    columns = {
        "name": ["same"] * 4,
        "assessment_a": ["ї" * 200] * 4,
        "assessment_b": [1, 2, 3, 4],
        "found": [r"C:\maps\x.shp"] * 4,
    }
    pack, result = export(tmp_path, vector(tmp_path / "a.gpkg", [bow_tie, holed, None, flat], **columns))
    first, second = read(pack / "shapefiles/areas.zip")
    assert (first["geometry"].is_valid, first["area_m2"], len(second["geometry"].interiors)) == (
        True,
        pytest.approx(800, abs=1),
        1,
    )
    assert (second["area_id"], second["assessment"][-4:], second["assessme_2"], second["found_2"]) == (
        "same_2",
        "ї...",
        2,
        "x.shp",
    )
    assert [row["reason"] for row in sheet(pack / "pack.xlsx", "not_on_map")] == [
        "It has no shape.",
        "Its shape has no area.",
    ]
    assert ("Repaired 1 invalid shape" in result.warnings[1], "assessment_b is assessme_2" in result.summary[3]) == (
        True,
        True,
    )
    tracks = [row["name"] for row in read(pack / "pack.gpx", "tracks")]
    assert (len(set(tracks)), max(map(len, tracks)) <= 14) == (4, True)
    with zipfile.ZipFile(pack / "shapefiles/areas.zip") as archive:
        assert {name[-3:] for name in archive.namelist()} == {"shp", "shx", "dbf", "prj", "cpg", "qml"}


def test_a_mapping_fits_a_national_databases_columns(survey, tmp_path):
    mapping = table(
        tmp_path / "m.csv",
        Field=["Contact_ID", "status", ""],
        Name=["HAZ_ID", "ESTADO", "ORG"],
        Value=["", "", "Equipo 2"],
    )
    pack = export(tmp_path, survey, mapping=mapping)[0]
    first = read(pack / "shapefiles/contacts.zip")[0]
    assert (first["HAZ_ID"], first["ESTADO"], first["ORG"], "status" in first) == (
        next(iter(by_id(survey))),
        "confirmed",
        "Equipo 2",
        False,
    )
    with zipfile.ZipFile(pack / "shapefiles/contacts.zip") as archive:
        style = html.unescape(archive.read("contacts.qml").decode())
        assert ('"ESTADO"' in style, '"status"' in style) == (True, False)
    for fields, names, cause in (
        (["depth"], ["D"], "names the field 'depth'"),
        (["mgrs"], ["GRID_REFERENCE"], "at most 10"),
        (["lon", "lat"], ["X", "x"], "same name"),
    ):
        with pytest.raises(InputError, match=cause):
            export(tmp_path, survey, mapping=table(tmp_path / "m.csv", field=fields, name=names))


def test_a_system_that_is_made_for_elsewhere_is_refused(survey, tmp_path):
    with pytest.raises(InputError, match="outside the area"):
        export(tmp_path, survey, crs="EPSG:32618")


def test_the_community_layer_does_not_centre_on_a_contact(tmp_path):
    shapes = []
    for point in ((33, 41), (62, 57)):
        folder = tmp_path / str(point[0])
        decide(folder / "s.gpkg", plain_survey(folder / "s.gpkg", [point]), "confirmed")
        run_job("draft-hazard-areas", {"survey": folder / "s.gpkg", "out": folder / "a.gpkg"})
        (row,) = read(export(folder, folder / "a.gpkg")[0] / "pack.gpkg", "community")
        assert (row["reason"], row["geometry"].covers(read(folder / "a.gpkg", "areas")[0]["geometry"])) == (
            "objects_seen",
            True,
        )
        shapes.append(row["geometry"])
    assert shapes[0].equals(shapes[1])


def test_rejecting_its_match_in_a_comparison_does_not_drop_a_confirmed_mine(tmp_path):
    decide(tmp_path / "old.gpkg", plain_survey(tmp_path / "old.gpkg", [(0, 0)]), "confirmed")
    leaf = plain_survey(tmp_path / "new.gpkg", [(4, 0)])
    run_job("compare-surveys", {"old": tmp_path / "old.gpkg", "new": tmp_path / "new.gpkg", "out": tmp_path / "c.gpkg"})
    decide(tmp_path / "c.gpkg", leaf, "rejected")
    (row,) = read(export(tmp_path, tmp_path / "c.gpkg")[0] / "pack.gpkg", "contacts")
    assert (row["status"], row["error_m"]) == ("unsure", 4)
