import csv
import json
import re
import shutil

import cv2
import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from PIL import Image
from scipy.interpolate import LinearNDInterpolator

from holomine_engine import open_survey
from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.sonar import examine
from holomine_engine.sonar.coverage import Cell, mosaic_cells
from holomine_engine.sonar.detect import different_objects
from holomine_engine.sonar.picture import open_picture
from holomine_engine.survey.records import Sighting
from scenes import GEOD, moved, offset, polygon_file, raster_file, rows, sql
from sonar.lines import PING_M, Line, set_position
from sonar_wrecks import contacts_on_wreck, write_wreck

LINE = Line()


def detect(records, out=None, **options):
    out = out or records.with_suffix(".gpkg")
    return out, run_job("detect-sonar", {"records": records, "out": out, **options})


def status_at(survey, east_north):
    point = shapely.Point(pyproj.Transformer.from_crs(4326, 32636, always_xy=True).transform(*moved(*east_north)))
    return [row["status"] for row in rows(survey, "coverage") if row["geometry"] and row["geometry"].contains(point)]


@pytest.mark.parametrize("line", [LINE, Line(200, 5, -14, 15, 0.7), Line(300, 2.5, 7, 12, 0.25)])
def test_a_block_is_placed_and_measured_as_geometry_says(tmp_path, line):
    (contact,) = rows(detect(line.write(tmp_path / "a.xtf"))[0], "contacts")
    assert np.hypot(*(offset(contact) - line.block)) < 0.2
    assert (contact["length_m"], contact["width_m"]) == pytest.approx((1.2, 0.5), abs=0.2)
    assert contact["shadow_m"] == pytest.approx(line.shadow_m, abs=0.12)
    assert contact["height_m"] == pytest.approx(line.height, abs=0.05)
    assert contact["ping"] == pytest.approx(line.along / PING_M, abs=2)


def test_coverage_leaves_out_the_gap_under_the_vehicle_and_lost_pings(tmp_path):
    def silent(number, ping):
        if 200 <= number < 240:
            ping["samples"][1] *= 0

    boundary = polygon_file(tmp_path / "task.geojson", [LINE.place(*at) for at in ((2, 5), (22, 5), (22, 15), (2, 15))])
    survey, result = detect(LINE.write(tmp_path / "a.xtf", silent), boundary=boundary)
    seen = [status_at(survey, LINE.place(*at)) for at in ((5, -10), (5, 19), (5, 1), (5, 21), (17.5, 10), (17.5, -10))]
    assert seen == [["imaged"], ["imaged"], ["poor_image"], [], [], ["imaged"]]
    assert "Under the vehicle" in " ".join(result.warnings)
    assert result.figures["gaps_m2"] == pytest.approx(40 * PING_M * 10, abs=8)


def test_seabed_passed_while_nothing_was_logged_is_not_imaged(tmp_path):
    def paused(number, ping):
        if number >= 200:
            set_position(ping, LINE.place(number * PING_M + 30))
            ping["time"] = ping["time"].replace(second=ping["time"].second + 30)

    survey, _ = detect(LINE.write(tmp_path / "a.xtf", paused))
    assert [status_at(survey, LINE.place(along, 10)) for along in (14, 17, 30, 45, 50)] == [
        ["imaged"], [], [], [], ["imaged"],
    ]  # fmt: skip


def test_passes_on_opposite_headings_fuse_within_half_a_metre_of_the_truth(survey, tmp_path):
    out, _ = detect(survey, tmp_path / "s.gpkg")
    contacts, views = rows(out, "contacts"), []
    for truth in csv.DictReader((survey / "truth.csv").read_text().splitlines()):
        apart = [GEOD.inv(float(truth["lon"]), float(truth["lat"]), row["lon"], row["lat"])[2] for row in contacts]
        assert sorted(apart)[0] < 0.5 and sorted(apart)[1] > 3
        views.append(contacts[np.argmin(apart)]["views"])
    assert views.count(2) >= 3
    # Each line sees the gap under the other.
    assert not any("Under the vehicle" in row["reason"] and row["geometry"].area > 3 for row in rows(out, "coverage"))


def test_sightings_of_very_different_sizes_or_of_one_pass_are_different_objects():
    def seen(source, y_px, **details):
        return Sighting(source, 0, y_px, 9, 9, "object", 0.5, b"", None, {"ping": 1, **details})

    assert different_objects(seen("a", 0, length_m=0.6), seen("b", 0, length_m=12))
    assert different_objects(seen("a", 0), seen("a", 30))
    assert not different_objects(seen("a", 0, length_m=0.5), seen("b", 0, length_m=2))
    assert not different_objects(seen("a", 0, length_m=1), seen("a", 4000))


def test_anchors_place_any_pixel_of_a_turning_line(tmp_path):
    def weaving(number, ping):
        set_position(ping, LINE.place(number * PING_M, 0.5 * np.sin(number / 40)))
        ping["SensorHeading"] += 9 * np.cos(number / 40)

    path = LINE.write(tmp_path / "a.xtf", weaving)
    anchors = np.array(json.loads(sql(detect(path)[0], "SELECT points FROM anchors")[0][0]))
    line = open_picture(path, {})
    pixels = np.random.default_rng(0).uniform(0, line.size, (2000, 2))
    placed = LinearNDInterpolator(anchors[:, :2], anchors[:, 2:])(pixels)
    assert np.hypot(*(placed - line.to_map(pixels)).T).max() < 0.2


def test_an_object_on_the_seam_of_two_windows_is_one_sighting_and_the_picture_shows_its_crop(tmp_path, monkeypatch):
    monkeypatch.setattr(examine, "WINDOW_PIXELS", 1)
    monkeypatch.setattr(examine, "WINDOW_WIDTH_PX", 1)
    monkeypatch.setattr(examine, "OVERLAP_PX", 96)
    survey, _ = detect(Line(along=10.5).write(tmp_path / "a.xtf"))
    (seen,) = rows(survey, "sightings")
    crop = cv2.imdecode(np.frombuffer(sql(survey, "SELECT jpeg FROM crops")[0][0], np.uint8), cv2.IMREAD_GRAYSCALE)
    half = round(1.5 * max(seen["w_px"], seen["h_px"]))
    x, y = round(seen["x_px"]), round(seen["y_px"])
    window = open_picture(tmp_path / "a.xtf", {}).read(x - half, y - half, x + half, y + half)[..., 0]
    small = [cv2.resize(each, (24, 24), interpolation=cv2.INTER_AREA).ravel() for each in (crop, window)]
    assert np.corrcoef(small)[0, 1] > 0.8


def waterfall():
    """As a sonar's own software shows it: slant range, at 3.9 cm across and 4 cm along."""
    rng = np.random.default_rng(0)
    rows = [np.r_[LINE.echoes(number / 2, -1, rng)[::-1], LINE.echoes(number / 2, 1, rng)] for number in range(600)]
    return (np.array(rows) / 20).clip(0, 255).astype(np.uint8)


PALETTES = {
    "grey": lambda grey: grey,
    "negative": lambda grey: 255 - grey,
    "16 bits": lambda grey: grey.astype(np.uint16) * 200,
    "copper": lambda grey: cv2.applyColorMap(grey, cv2.COLORMAP_HOT),
    "jet": lambda grey: cv2.applyColorMap(grey, cv2.COLORMAP_JET),
    "viridis": lambda grey: cv2.applyColorMap(grey, cv2.COLORMAP_VIRIDIS),
    "half size": lambda grey: cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}


@pytest.mark.parametrize("palette", PALETTES)
def test_a_plain_waterfall_gives_the_same_sighting_in_any_palette(tmp_path, palette):
    picture = PALETTES[palette](waterfall())
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", picture)[1])  # On Windows, imwrite needs a Latin path.
    survey, _ = detect(tmp_path / "a.png")
    (seen,), (covered,) = rows(survey, "sightings"), rows(survey, "coverage")
    scale = 1024 / picture.shape[1]
    assert (seen["x_px"] * scale, seen["y_px"] * scale) == pytest.approx((512 + 11.4 / 20 * 512, 200), abs=15)
    assert (seen["geometry"], covered["status"], np.isnan(seen["height_m"])) == (None, "no_position", True)


def test_a_plain_waterfall_is_measured_once_its_scale_is_given(tmp_path):
    Image.fromarray(waterfall()).save(tmp_path / "a.png")
    (contact,) = rows(detect(tmp_path / "a.png", gsd=3.9)[0], "contacts")
    assert (contact["length_m"], contact["height_m"]) == pytest.approx((1.2, 0.4), rel=0.15)


@pytest.mark.parametrize("form", ["as made", "decibels", "colours without no-data", "colour table", "grey fill"])
def test_a_mosaic_gives_the_contact_that_its_line_gives(tmp_path, form):
    path = tmp_path / "m.tif"
    run_job("mosaic-sonar", {"records": LINE.write(tmp_path / "a.xtf"), "out": path})
    with rasterio.open(path) as made:
        grey, placing = made.read(), (made.transform, made.crs)
    if form == "decibels":
        raster_file(path, np.where(grey, 20 * np.log10(grey.clip(1) / 900), np.nan).astype(np.float32), *placing)
    elif form == "colours without no-data":
        raster_file(path, np.where(grey, grey * np.reshape([1, 0.7, 0.2], (3, 1, 1)), 255).astype(np.uint8), *placing)
    elif form == "grey fill":
        raster_file(path, np.where(grey, grey, 150).astype(np.uint8), *placing)
    elif form == "colour table":
        with rasterio.open(raster_file(path, 255 - grey, *placing, nodata=255), "r+") as raster:
            raster.write_colormap(1, {index: (255 - index, 255 - index, 0) for index in range(256)})
    survey, result = detect(path)
    (contact,) = rows(survey, "contacts")
    assert np.hypot(*(offset(contact) - LINE.block)) < 0.3
    assert (contact["length_m"], contact["shadow_m"]) == pytest.approx((1.2, LINE.shadow_m), abs=0.35)
    assert result.figures["imaged_m2"] == pytest.approx(24 * 39.5, rel=0.08)


@pytest.mark.parametrize("form", ["negative", "decibels"])
def test_a_pale_mosaic_gives_its_contact_whichever_way_round_it_is(tmp_path, form):
    path = tmp_path / "m.tif"
    run_job("mosaic-sonar", {"records": LINE.write(tmp_path / "a.xtf"), "out": path})
    with rasterio.open(path) as made:
        grey, placing = made.read(), (made.transform, made.crs)
    pale = 255 - grey if form == "negative" else (165 + 80 * np.log(grey.clip(1) / 80)).clip(1, 255)
    raster_file(path, np.where(grey, pale, 0).astype(np.uint8), *placing, nodata=0)
    survey, result = detect(path)
    (contact,) = rows(survey, "contacts")
    assert np.hypot(*(offset(contact) - LINE.block)) < 0.4
    assert "searched both ways" in " ".join(result.warnings)


def test_a_patch_of_one_colour_inside_a_mosaic_is_not_imaged():
    grey = np.random.default_rng(0).integers(60, 100, (250, 250), np.uint8)
    grey[50:150, 100:200] = 80  # Cells 8 to 24 down, and 16 to 32 across.
    expected = np.full((40, 40), Cell.IMAGED)
    expected[8:24, 16:32] = Cell.REPEATED
    assert (mosaic_cells(grey, np.full(2, 0.04)) == expected).all()


def compass_disturbed(number, ping):
    ping["SensorHeading"] -= 30 * (70 < number < 130)


def fixes_jump_aside(number, ping):
    set_position(ping, LINE.place(number * PING_M, 7 * (90 < number < 115)))


@pytest.mark.parametrize("fault", [compass_disturbed, fixes_jump_aside])
def test_the_error_circle_holds_a_block_that_a_short_fault_of_navigation_moved(tmp_path, fault):
    (contact,) = rows(detect(LINE.write(tmp_path / "a.xtf", fault))[0], "contacts")
    assert 4 < np.hypot(*(offset(contact) - LINE.block)) < contact["error_m"] < 15


def test_files_that_cannot_be_read_or_placed_are_listed_and_the_rest_are_searched(tmp_path):
    lost = lambda number, ping: ping.update(SensorXcoordinate=0, SensorYcoordinate=0, SensorSpeed=1.94)  # noqa: E731
    LINE.write(tmp_path / "in/no fix.xtf", lost)
    LINE.write(tmp_path / "in/good.xtf")
    for name in ("edgetech.jsf", "broken.png", "empty.xtf"):
        (tmp_path / "in" / name).touch()
    survey, _ = detect(tmp_path / "in")
    assert {row["source"]: row["status"] for row in rows(survey, "coverage")[::-1]} == {
        "broken.png": "unreadable", "edgetech.jsf": "unreadable", "empty.xtf": "unreadable", "good.xtf": "imaged",
        "no fix.xtf": "no_position",
    }  # fmt: skip
    assert sorted(row["geometry"] is None for row in rows(survey, "contacts")) == [False, True]


def test_a_model_for_the_other_sensor_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"photos\.onnx was trained for photos, not for sonar"):
        detect(LINE.write(tmp_path / "a.xtf"), model=PHOTOS.shipped)
    sonar = PHOTOS.shipped.with_name("sonar.onnx")
    with pytest.raises(InputError, match="trained for sonar, not for photos"):
        run_job("detect-photos", {"folder": tmp_path, "model": sonar, "out": tmp_path / "s.gpkg"})


def test_the_scotsman_lies_to_starboard_with_a_contact_on_it(data, tmp_path):
    path = shutil.copy(data / "sonar/xtf/scotsman.xtf", tmp_path / "a.xtf")
    run_job("mosaic-sonar", {"records": path, "out": tmp_path / "m.tif"})
    first, last = (-68.827935, 48.44545), (-68.828337, 48.445863)
    course = np.radians(GEOD.inv(*first, *last)[0])

    def to_starboard(lon, lat):
        return offset({"lon": lon, "lat": lat}, first) @ (np.cos(course), -np.sin(course))

    with rasterio.open(tmp_path / "m.tif") as mosaic:
        assert max(mosaic.shape) * mosaic.res[0] < 100
        grey = mosaic.read(1)
        hull = cv2.blur(((grey > 175) | (grey > 0) & (grey < 20)).astype(np.float32), (400, 400))
        middle = mosaic.xy(*np.unravel_index(hull.argmax(), hull.shape))
        wreck = pyproj.Transformer.from_crs(mosaic.crs, 4326, always_xy=True).transform(*middle)
    assert 2 < to_starboard(*wreck) < 14
    contacts = rows(detect(path)[0], "contacts")
    assert all(GEOD.inv(*first, row["lon"], row["lat"])[2] < 80 for row in contacts)
    largest = max(contacts, key=lambda row: np.nan_to_num(row["length_m"]))
    assert GEOD.inv(*wreck, largest["lon"], largest["lat"])[2] < 10
    assert largest["length_m"] == pytest.approx(23, rel=0.3)  # The mound at its bow is measured with it.


def test_a_pack_states_the_models_recall_on_real_years(tmp_path):
    survey, _ = detect(LINE.write(tmp_path / "a.xtf"))
    (sought,) = open_survey(survey).flights()[0].sought
    assert (sought.tested_on, 0.4 < sought.recall < 0.9) == ("real", True)
    run_job("export-field-pack", {"layers": [survey], "out": tmp_path / "pack"})
    assert re.search(rf"{100 * sought.recall:.0f} ?%", (tmp_path / "pack" / "README.txt").read_text("utf-8"))


def test_a_wreck_that_spans_several_windows_is_one_contact_of_its_length(tmp_path, monkeypatch):
    monkeypatch.setattr(examine, "WINDOW_PIXELS", 1)
    monkeypatch.setattr(examine, "WINDOW_WIDTH_PX", 1)
    write_wreck(tmp_path / "line", 30, seed=30)
    (contact,) = contacts_on_wreck(tmp_path / "line")
    assert (contact.score > 0.8, contact.length_m) == (True, pytest.approx(30, rel=0.15))


def test_the_mirror_image_of_an_object_is_a_hollow_and_no_contact(tmp_path):
    picture = waterfall()
    picture[170:230, 770:890] = picture[170:230, 770:890][:, ::-1] * np.linspace(1.25, 0.8, 120)
    Image.fromarray(picture).save(tmp_path / "hollow.png")
    Image.fromarray(waterfall()).save(tmp_path / "proud.png")
    scores = {
        row["source"]: row["score"]
        for row in rows(detect(tmp_path, tmp_path / "s.gpkg", min_score=0.05)[0], "sightings")[::-1]
    }
    assert scores["proud.png"] > 0.6 > 0.4 > scores.get("hollow.png", 0)


@pytest.mark.parametrize("quarters", range(4))
def test_a_cut_is_searched_whichever_way_its_range_runs(tmp_path, quarters):
    Image.fromarray(np.rot90(waterfall()[90:310, 710:930], quarters)).save(tmp_path / "a.png")
    (seen,) = rows(detect(tmp_path / "a.png")[0], "sightings")
    assert (seen["x_px"], seen["y_px"]) == pytest.approx((110, 110), abs=25)


def test_no_size_is_finer_than_the_samples(tmp_path):
    def coarse(number, ping):
        ping["samples"] = {slot: values.reshape(-1, 4).mean(axis=1) for slot, values in ping["samples"].items()}

    contact = max(rows(detect(LINE.write(tmp_path / "a.xtf", coarse))[0], "contacts"), key=lambda row: row["score"])
    samples = np.array([contact["width_m"], contact["shadow_m"]]) / (20 / 128)
    assert samples == pytest.approx(samples.round().clip(1), abs=0.15)
