"""What counts as evidence of a photo's place and scale, and that it counts once."""

import shutil

import numpy as np
import pytest
import shapely
from PIL import Image, ImageEnhance
from PIL.ExifTags import Base

import holomine_engine
from scenes import FOCAL_PX, HOME, dji, ground, label, land, locate, moved, offset, packet, photo, rows, terrain_file

CORNER = (700, 100)
LOW_M = 4  # From here a PFM-1 is just long enough.


def at_corner(height_m):
    return np.array([300, 200]) * height_m / FOCAL_PX


def level(east, north):
    return 150 + 0 * east


def taken(second):
    return {Base.DateTimeOriginal: f"2026:05:04 10:00:{second:02}"}


def statuses(folder, **options):
    return [row["status"] for row in rows(locate(folder, **options)[0], "coverage")]


@pytest.mark.parametrize("digits_in_xmp", [True, False])
def test_a_position_cut_to_whole_seconds_is_mended_by_xmp_or_widens_the_circle(tmp_path, digits_in_xmp):
    lon, lat = true = moved(55, 58)
    xmp = dji(GpsLongitude=lon, GpsLatitude=lat) if digits_in_xmp else dji()
    contact = land(tmp_path, (400, 300), xmp, at=tuple(np.floor(np.multiply(true, 3600)) / 3600))
    miss_m = np.hypot(*offset(contact, true))
    assert miss_m < 0.01 and contact["error_m"] < 4 if digits_in_xmp else 25 < miss_m < contact["error_m"]


def test_exif_and_xmp_in_different_countries_place_nothing(tmp_path):
    assert land(tmp_path, CORNER, dji(GpsLongitude=HOME[0] + 3, GpsLatitude=HOME[1]))["geometry"] is None
    assert "EXIF and XMP positions are" in rows(tmp_path / "survey.gpkg", "coverage")[0]["reason"]


@pytest.mark.parametrize(
    ("tags", "options", "limits_m"),
    [
        ({"RtkStdLon": 0.01, "RtkStdLat": 0.01}, {}, (1.5, 2)),
        ({"RtkStdLon": 0.01, "RtkStdLat": 0.01}, {"surveyed_base": True}, (0.1, 0.6)),
        ({"RtkStdLon": 0.01, "RtkStdLat": 0.8}, {"surveyed_base": True}, (2, 3.2)),
    ],
)
def test_an_rtk_circle_allows_for_its_base_and_its_stated_error(tmp_path, tags, options, limits_m):
    contact = land(tmp_path, (400, 300), dji(RtkFlag=50, **tags), options=options)
    assert limits_m[0] < contact["error_m"] < limits_m[1]


@pytest.mark.parametrize(("equivalent", "zoom"), [(70, 3), (70, 2.5), (140, 2)])
def test_digital_zoom_counts_once_on_a_70_mm_lens(tmp_path, equivalent, zoom):
    contact = land(tmp_path, CORNER, exif={Base.FocalLengthIn35mmFilm: equivalent, Base.DigitalZoomRatio: zoom})
    assert offset(contact) == pytest.approx(at_corner(10) * 26 / (70 * zoom), abs=0.01)


def test_an_ellipsoidal_altitude_is_not_taken_for_a_distant_hill(tmp_path):
    dem = terrain_file(
        tmp_path / "dem.gtiff", lambda east, north: 150 + 40 * np.exp(-((np.hypot(east - 90, north - 90) / 25) ** 2))
    )
    contact = land(tmp_path, CORNER, dji(AbsoluteAltitude=176, RtkFlag=50), options={"dem": dem})
    assert offset(contact) == pytest.approx(at_corner(10), abs=0.03)


@pytest.mark.parametrize("with_terrain", [False, True])
def test_the_take_off_elevation_serves_photos_that_give_only_an_altitude(tmp_path, with_terrain):
    xmp = packet('drone:AbsoluteAltitude="186" drone:GimbalYawDegree="0" drone:GimbalPitchDegree="-90"')
    options = {"dem": terrain_file(tmp_path / "dem.gtiff", level)} if with_terrain else {}
    unknown = land(tmp_path / "a", CORNER, xmp, make="Autel Robotics", options=options)
    assert np.hypot(*(offset(unknown) - at_corner(10))) < unknown["error_m"]
    told = land(tmp_path / "b", CORNER, xmp, make="Autel Robotics", options=options | {"takeoff_elevation": 176})
    assert offset(told) == pytest.approx(at_corner(10), abs=0.03)


@pytest.mark.parametrize(
    ("tags", "options", "status"),
    [
        ({}, {}, "not_verified"),
        ({}, {"height": LOW_M}, "imaged"),
        ({}, {"dem": level}, "imaged"),
        ({}, {"dem": lambda east, north: 150 + 0.1 * east}, "not_verified"),
        ({}, {"dem": lambda east, north: 150 + 0.01 * east, "takeoff_elevation": 150}, "imaged"),
        ({"LRFStatus": "Normal", "LRFTargetDistance": 3}, {}, "imaged"),
        ({"LRFStatus": "TooFar", "LRFTargetDistance": 3}, {}, "not_verified"),
    ],
)
def test_a_lone_photo_is_imaged_only_if_something_bears_out_its_scale(tmp_path, tags, options, status):
    if "dem" in options:
        options = options | {"dem": terrain_file(tmp_path / "dem.gtiff", options["dem"])}
    contact = land(tmp_path, CORNER, dji(LOW_M - 0.1, **tags), options=options)
    height_m = 3 if tags.get("LRFStatus") == "Normal" else LOW_M
    assert offset(contact) == pytest.approx(at_corner(height_m), abs=0.15)
    assert rows(tmp_path / "survey.gpkg", "coverage")[0]["status"] == status


def lawn(folder, count=3, apart_m=1.2):
    """Photos of unrelated ground, whose tags say that they overlap."""
    for east, north in np.ndindex(count, count):
        name = f"{east}{north}"
        picture = ground(seed=count * east + north)
        photo(folder / f"{name}.jpg", dji(LOW_M - 0.1, RtkFlag=50), moved(apart_m * east, apart_m * north), picture)
        label(folder / f"{name}.txt", [])


def test_photos_that_should_overlap_and_do_not_match_overrule_a_terrain_model(tmp_path):
    lawn(tmp_path, 2)
    survey, result = locate(tmp_path, dem=terrain_file(tmp_path / "dem.gtiff", level))
    assert result.imaged_m2 == 0
    assert all("matches none" in row["reason"] for row in rows(survey, "coverage"))


def test_the_position_error_comes_off_the_outer_edge_of_the_coverage(tmp_path):
    lawn(tmp_path)
    coverage = rows(locate(tmp_path, height=3.9, no_align=True, surveyed_base=True)[0], "coverage")
    imaged = shapely.union_all([row["geometry"] for row in coverage])
    sides_m = np.array([800, 600]) * 3.9 / FOCAL_PX + 2.4 - 2 * np.mean([row["error_m"] for row in coverage])
    assert imaged.geom_type == "Polygon"
    assert imaged.area == pytest.approx(sides_m.prod(), rel=0.1)


def test_a_photo_without_a_label_file_is_not_imaged(tmp_path):
    lawn(tmp_path, 2)
    (tmp_path / "01.txt").unlink()
    assert statuses(tmp_path, height=3.9) == ["imaged", "not_searched", "imaged", "imaged"]


def resaved(original, path):
    with Image.open(original) as image:
        smaller = ImageEnhance.Brightness(image.resize((400, 300))).enhance(1.1)
        smaller.save(path, exif=image.getexif(), xmp=image.info["xmp"], quality=70)


def band_file(original, path):
    xmp = dji(BandName="NIR")
    photo(path.with_suffix(".tif"), xmp, picture=255 - ground(seed=5)[..., 0], exif=taken(0))


@pytest.mark.parametrize("twin", [shutil.copy, resaved, band_file])
def test_a_copy_or_a_band_file_adds_no_view_and_loses_no_box(tmp_path, twin):
    for name in ("clean", "twins"):
        photo(tmp_path / name / "a.jpg", exif=taken(0))
        label(tmp_path / name / "a.txt", [CORNER], score=0.5)
    label(tmp_path / "twins/more/b.txt", [CORNER, (100, 500)], score=0.5)
    twin(tmp_path / "twins/a.jpg", tmp_path / "twins/more/b.jpg")
    (clean,) = rows(locate(tmp_path / "clean")[0], "contacts")
    for _ in range(2):
        survey, result = locate(tmp_path / "twins")
        same, extra = sorted(rows(survey, "contacts"), key=lambda row: -row["lon"])
        assert [same[name] for name in ("views", "score", "error_m")] == [1, clean["score"], clean["error_m"]]
        assert offset(extra) == pytest.approx(-at_corner(10), abs=0.01)
        assert [row["status"] for row in rows(survey, "coverage")] == ["too_coarse", "duplicate"]
        assert (result.not_imaged, len(holomine_engine.open_survey(survey).flights())) == (1, 1)


def test_two_photos_of_one_moment_that_differ_by_a_small_object_are_not_copies(tmp_path):
    marked = ground()
    marked[300:320, 400:430] = (60, 90, 50)
    for name, picture in (("a", ground()), ("b", marked)):
        photo(tmp_path / f"{name}.jpg", picture=picture, exif=taken(0))
        label(tmp_path / f"{name}.txt", [])
    assert "duplicate" not in statuses(tmp_path)


@pytest.mark.parametrize(("yolo_pixels", "name"), [(None, "TM-62"), ([], "TM-62"), ([(700, 100)], "class 0")])
def test_pascal_voc_files_are_located_too_and_once_beside_a_yolo_file(tmp_path, yolo_pixels, name):
    photo(tmp_path / "a.jpg")
    if yolo_pixels is not None:
        label(tmp_path / "a.txt", yolo_pixels)
    box = "<xmin>690</xmin><ymin>90</ymin><xmax>710</xmax><ymax>110</ymax>"
    (tmp_path / "a.xml").write_text(
        f"<annotation><object><name>TM-62</name><bndbox>{box}</bndbox></object></annotation>"
    )
    (contact,) = rows(locate(tmp_path)[0], "contacts")
    assert (contact["class"], offset(contact)) == (name, pytest.approx(at_corner(10), abs=0.01))
