import json

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from PIL.ExifTags import Base

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from scenes import FOCAL_PX, dji, ground, moved, offset, photo, polygon_file, rows, sql, with_mines

LOW_M = 0.12 * FOCAL_PX / 32  # From here a mine is 32 px long.


def detect(folder, **options):
    survey = folder.parent / f"{folder.name}.gpkg"
    return survey, run_job("detect-photos", {"folder": folder, "out": survey, **options})


def test_a_rendered_flight_gives_one_contact_for_each_mine(flight, tmp_path):
    field, folder, shift = flight
    survey = tmp_path / "s.gpkg"
    run_job("detect-photos", {"folder": folder / "photos", "out": survey})
    best = rows(survey, "contacts")[:5]
    misses = np.linalg.norm([row["geometry"].coords[0] - field.on_grid(field.mines) - shift for row in best], axis=2)
    assert misses.min(axis=0).max() < 0.35
    assert sum(row["views"] for row in best) >= 0.8 * sum(
        len(path.read_text().splitlines()) for path in folder.glob("labels/SIM*")
    )
    assert {row["status"] for row in rows(survey, "coverage")} == {"imaged"}


@pytest.mark.parametrize("length_px", [20, 45, 110, 260])
@pytest.mark.parametrize("scale_known", [True, False])
def test_mines_are_found_at_any_scale(tmp_path, length_px, scale_known):
    tags = {"xmp": dji(0.12 * FOCAL_PX / length_px)} if scale_known else {"xmp": "", "at": None}
    photo(tmp_path / "a.jpg", picture=with_mines(ground(), [(500, 260)], length_px), **tags)
    (sighting,) = rows(detect(tmp_path)[0], "sightings")
    assert (sighting["x_px"], sighting["y_px"]) == pytest.approx((500, 260), abs=0.15 * length_px)
    assert (sighting["geometry"] is not None) == scale_known


def test_a_rotated_photo_has_one_pixel_frame_for_boxes_crops_and_ground(tmp_path):
    photo(tmp_path / "a.jpg", dji(LOW_M), picture=with_mines(ground(), [(600, 200)]), main={Base.Orientation: 6})
    survey, _ = detect(tmp_path)
    (sighting,) = rows(survey, "sightings")
    assert (sighting["x_px"], sighting["y_px"]) == pytest.approx((400, 600), abs=4)
    assert offset(sighting) == pytest.approx(np.array([200, 100]) * LOW_M / FOCAL_PX, abs=0.02)
    crop = cv2.imdecode(np.frombuffer(sql(survey, "SELECT jpeg FROM crops")[0][0], np.uint8), cv2.IMREAD_COLOR_RGB)
    red, green, _ = crop[len(crop) // 2, len(crop) // 2].astype(int)
    assert green > red + 15


def test_every_photo_that_cannot_be_relied_on_is_listed_and_the_rest_still_run(tmp_path):
    streak = np.full((1, 31), 1 / 31)
    cases = {
        "good.jpg": (
            "imaged",
            "",
            {"xmp": dji(LOW_M, LRFTargetDistance=LOW_M), "picture": with_mines(ground(), [(300, 300)])},
        ),
        "high.jpg": ("too_coarse", "px is needed", {"xmp": dji(12)}),
        "soft.jpg": ("poor_image", "Blurred", {"picture": cv2.GaussianBlur(ground(), (0, 0), 6)}),
        "shaken.jpg": ("poor_image", "Blurred", {"picture": cv2.filter2D(ground(), -1, streak)}),
        "dark.jpg": ("poor_image", "exposed", {"picture": ground() // 20}),
        "burnt.jpg": ("poor_image", "exposed", {"picture": cv2.add(ground(), (220, 220, 220, 0))}),
        "lost.jpg": ("no_position", "No GPS", {"at": None}),
        "abroad.jpg": ("no_position", "thousands of kilometres", {"at": (-70.0, 5.0)}),
        "sky.jpg": ("too_coarse", "does not point at the ground", {"xmp": dji(LOW_M, pitch=60)}),
        "cut.jpg": ("unreadable", "truncated", {}),
    }
    for number, (name, (_, _, tags)) in enumerate(cases.items()):
        photo(tmp_path / name, **{"xmp": dji(LOW_M), "at": moved(50 * number, 0), **tags})
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:60_000])
    for name, content, reason in (
        ("empty.jpg", b"", "empty"),
        ("text.png", b"hello", "damaged"),
        ("only.dng", b"x", "Convert"),
        ("clip.mp4", b"x", "Videos"),
    ):
        (tmp_path / name).write_bytes(content)
        cases[name] = ("unreadable", reason, {})
    for name in ("good.dng", "._good.jpg", "notes.txt"):
        (tmp_path / name).write_bytes(b"x")

    survey, result = detect(tmp_path)
    listed = {row["source"]: row for row in rows(survey, "coverage")}
    assert {name: row["status"] for name, row in listed.items()} == {name: case[0] for name, case in cases.items()}
    assert [name for name, case in cases.items() if case[1] not in listed[name]["reason"]] == []
    assert result.warnings[0].startswith("NOT IMAGED: 13 of 14 photos")
    assert "good.jpg" in [row["source"] for row in rows(survey, "sightings")]


def test_gaps_are_the_task_area_that_no_good_photo_shows(tmp_path):
    half_burnt = ground()
    half_burnt[:, :200] = 255
    photo(tmp_path / "p/a.jpg", dji(LOW_M, LRFTargetDistance=LOW_M, RtkFlag=50), picture=half_burnt)
    photo(tmp_path / "p/high.jpg", dji(30, RtkFlag=50), picture=ground(seed=1))
    task = polygon_file(tmp_path / "task.geojson", [(-3, -3), (3, -3), (3, 3), (-3, 3)])
    survey, result = detect(tmp_path / "p", boundary=task, surveyed_base=True)
    error_m = rows(survey, "coverage")[0]["error_m"]
    shown_m2 = (600 * LOW_M / FOCAL_PX - 2 * error_m) ** 2
    assert 0.2 < error_m < 1
    assert sum(row["geometry"].area for row in rows(survey, "gaps")) == pytest.approx(36 - shown_m2, abs=0.08)
    assert any(line.startswith("GAPS") for line in result.warnings)


def test_only_the_near_part_of_an_oblique_photo_counts_as_imaged(tmp_path):
    photo(tmp_path / "a.jpg", dji(2.5, pitch=-35))
    (row,) = rows(detect(tmp_path)[0], "coverage")
    _, south, _, north = row["geometry"].bounds
    assert row["status"] == "not_verified"
    assert north - south < 4  # The whole photo reaches 16 m.
    assert "left out of its footprint" in row["reason"]


@pytest.mark.parametrize("files", [[], ["broken.jpg"]])
def test_a_folder_with_no_readable_photo_is_an_error(tmp_path, files):
    for name in files:
        (tmp_path / name).write_bytes(b"\xff\xd8 not a photo")
    with pytest.raises(InputError, match="no readable photo"):
        detect(tmp_path)
    assert not (tmp_path.parent / f"{tmp_path.name}.gpkg").exists()


def test_yolo_and_json_outputs_hold_the_same_boxes(tmp_path):
    photo(tmp_path / "p/line 1/é.jpg", dji(LOW_M), picture=with_mines(ground(), [(600, 200)]))
    survey, _ = detect(tmp_path / "p", yolo=tmp_path / "yolo", json=tmp_path / "s.json")
    run_job("locate-boxes", {"folder": tmp_path / "p", "labels": tmp_path / "yolo", "out": tmp_path / "again.gpkg"})
    (first,), (again,) = rows(survey, "contacts"), rows(tmp_path / "again.gpkg", "contacts")
    (written,) = json.loads((tmp_path / "s.json").read_text())["contacts"]
    assert (again["class"], again["geometry"].distance(first["geometry"]) < 0.001) == ("PFM-1", True)
    assert written["geometry"]["coordinates"] == pytest.approx([first["lon"], first["lat"]], abs=1e-7)


def test_a_draped_photo_lies_under_its_contact_even_after_the_survey_moves(tmp_path):
    photo(tmp_path / "old/p/a.jpg", dji(LOW_M, yaw=50, pitch=-70), picture=with_mines(ground(), [(600, 400)]))
    detect(tmp_path / "old/p")
    survey = (tmp_path / "old").rename(tmp_path / "new") / "p.gpkg"
    run_job("drape-photo", {"survey": survey, "source": "a.jpg", "out": tmp_path / "d.tif"})
    with rasterio.open(tmp_path / "d.tif") as draped:
        red, green, _, alpha = draped.read().astype(int)
        centre = draped.xy(*np.argwhere(green > red + 15).mean(axis=0))
    assert centre == pytest.approx(rows(survey, "contacts")[0]["geometry"].coords[0], abs=0.025)
    assert (alpha[0, 0], alpha.max()) == (0, 255)


def test_a_photo_past_the_size_limit_is_refused_unread(tmp_path):
    Image.new("1", (16_000, 16_000)).save(tmp_path / "huge.png")
    with pytest.raises(InputError, match="more than 250 megapixels"):
        detect(tmp_path)


def test_real_mines_are_found(data, tmp_path):
    site = data / "pfm1/2019-11-05"
    run_job("detect-photos", {"folder": site / "images", "out": tmp_path / "s.gpkg"})
    sightings, found = rows(tmp_path / "s.gpkg", "sightings"), []
    for path in site.glob("labels/*.txt"):
        size = np.array(Image.open(site / "images" / f"{path.stem}.jpg").size)
        seen = np.array(
            [(row["x_px"], row["y_px"]) for row in sightings if row["source"] == f"{path.stem}.jpg"]
        ).reshape(-1, 2)
        boxes = [
            np.array(line.split()[1:], float).reshape(2, 2) * size
            for line in path.read_text().splitlines()
            if line[0] == "1"
        ]
        found += [(abs(seen - centre) <= extent / 2).all(axis=1).any() for centre, extent in boxes]
    assert np.mean(found) >= 0.85
    assert sum(seen["class"] == "PFM-1" for seen in sightings) < 1.5 * len(found)
