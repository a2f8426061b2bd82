import csv
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import WGS84, convert
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.alignment.drift import fitted_to_gps
from holomine_engine.photos.alignment.matching import Pair
from holomine_engine.photos.alignment.start import starting_views
from holomine_engine.photos.priors import Known, make_priors
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from holomine_engine.photos.tags import read_tags
from holomine_engine.survey.records import DRAWS
from scenes import GEOD, label, locate, moved, offset, photo, rows


@pytest.fixture(scope="module")
def block(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("block"), np.random.default_rng(1)
    field, drone = make_field((28, 22), 0.02, 10, rng), Drone(size=(640, 480))
    return field, folder, fly(field, drone, lawnmower(field, drone, 3, 4), folder, rng)


def retagged(block, tmp_path, change):
    """A copy of the flight in which `change` has rewritten each photo's XMP."""
    shutil.copytree(block[1] / "labels", tmp_path, dirs_exist_ok=True)
    for number, path in enumerate(sorted((block[1] / "photos").iterdir())):
        with Image.open(path) as image:
            image.save(tmp_path / path.name, exif=image.getexif(), xmp=change(number, image.info["xmp"]), quality=92)
    return tmp_path


def worst_miss(survey, field, shift):
    found = np.array([row["geometry"].coords[0] for row in rows(survey, "contacts")])
    assert len(found) == len(field.mines)
    return np.linalg.norm(found[:, None] - field.on_grid(field.mines) - shift, axis=2).min(axis=0).max()


@pytest.mark.parametrize(("kind", "is_one_each"), [("projectile", True), ("PFM-1", False)])
def test_boxes_that_lie_apart_on_a_long_object_are_one_contact(block, tmp_path, kind, is_one_each):
    """Each is about 0.9 m long, and every second photo has it 0.2 m to the side. No PFM-1 is that long."""
    folder = retagged(block, tmp_path, lambda number, xmp: xmp)
    width_m = 640 * rows(locate(folder)[0], "coverage")[0]["gsd_cm"] / 100
    for number, path in enumerate(sorted(each.with_suffix(".txt") for each in folder.glob("*.JPG"))):
        centres = [map(float, line.split()[1:3]) for line in path.read_text().splitlines()]
        boxes = [(x + number % 2 * 0.2 / width_m, y) for x, y in centres if 0.1 < x < 0.9]
        path.write_text("".join(f"0 {x} {y} {0.9 / width_m} 0.02\n" for x, y in boxes))
    (folder / "survey.gpkg").unlink()
    assert (locate(folder, classes=kind)[1].contact_count <= len(block[0].mines)) == is_one_each


def wrong_yaw(xmp):
    head, _, rest = xmp.partition(b'GimbalYawDegree="')
    value, _, tail = rest.partition(b'"')
    return head + b'GimbalYawDegree="%.1f"' % (float(value) + 180) + tail


@pytest.mark.parametrize(
    "change",
    [
        lambda number, xmp: wrong_yaw(xmp) if number // 4 == 1 else xmp,
        lambda number, xmp: wrong_yaw(xmp),
        lambda number, xmp: xmp.replace(b"GimbalYawDegree", b"Unknown"),
        lambda number, xmp: xmp.replace(b"RelativeAltitude", b"Unknown"),
        lambda number, xmp: xmp.replace(b'RelativeAltitude="', b'RelativeAltitude="22" drone-dji:Unknown="'),
    ],
    ids=["yaw wrong on return legs", "yaw wrong everywhere", "no yaw", "no height", "take-off in a valley"],
)
def test_overlapping_photos_mend_their_tags(block, tmp_path, change):
    field, _, shift = block
    assert worst_miss(locate(retagged(block, tmp_path, change))[0], field, shift) < 0.9


def test_a_control_point_removes_the_shared_shift(block, tmp_path):
    field, _, shift = block
    folder = retagged(block, tmp_path, lambda number, xmp: xmp)
    seen = rows(locate(folder)[0], "sightings")[0]
    mines = field.on_grid(field.mines)
    lon, lat = convert(mines[np.hypot(*(mines + shift - seen["geometry"].coords[0]).T).argmin()], field.epsg, WGS84)
    survey, _ = locate(
        folder,
        control=f"{seen['source']}; {seen['x_px']}; {seen['y_px']}; {lon}; {lat}".replace(".", ",").replace(
            ",JPG", ".JPG"
        ),
    )
    assert np.hypot(*shift) > 1
    assert worst_miss(survey, field, 0) < 0.5
    assert max(row["error_m"] for row in rows(survey, "contacts")) < 2.5
    with pytest.raises(InputError, match="longitude first"):
        locate(folder, control=f"{seen['source']}, 10, 10, {lat}, {lon}")
    with pytest.raises(InputError, match="m from where its pixel lands"):
        locate(folder, control=f"{seen['source']}, 10, 10, {lon + 0.001}, {lat}")


def test_ground_that_only_looks_the_same_does_not_pull_photos_together(tmp_path):
    for name, east in (("a", 0), ("b", 12)):
        photo(tmp_path / f"{name}.jpg", at=moved(east, 0))
        label(tmp_path / f"{name}.txt", [(400, 300)])
    assert sorted(offset(row)[0] for row in rows(locate(tmp_path)[0], "contacts")) == pytest.approx([0, 12], abs=0.01)


def test_simulated_flights_are_tightened_to_30_cm():
    figures = runpy.run_path(Path(__file__).parents[2] / "benchmarks/positions.py")["measure"](2)
    assert figures["aligned: less the shift"] <= 0.3 < figures["tags alone: less the shift"]
    assert figures["aligned: contacts a mine"] == pytest.approx(1, abs=0.02)
    # A round error of 1.3 m a side has a 95 % radius of 3.18 m. At 3.95 m it would hold 99 %.
    assert 3.18 < figures["aligned: error_m"] < 3.7


def height_by_parallax(folder, ties):
    """Of two photos from straight above, by the distance between them and the pixels between their middles."""
    one, other = (read_tags(folder / ties[0][f"photo_{end}"]) for end in "ab")
    here, there = (
        np.array([complex(float(tie[f"x_{end}"]) - 2000, float(tie[f"y_{end}"]) - 1125) for tie in ties])
        for end in "ab"
    )
    shift_px = np.linalg.lstsq(np.c_[here, np.ones(len(here))], there)[0][1]
    return GEOD.inv(*one.lon_lat, *other.lon_lat)[2] * one.camera.focal_px / abs(shift_px)


def test_brighton_tie_points_meet_despite_three_reversed_yaw_tags(data, tmp_path):
    ties = list(csv.DictReader((data / "flights/brighton_tie_points.csv").read_text().splitlines()))
    ends = [[(tie[f"photo_{end}"], float(tie[f"x_{end}"]), float(tie[f"y_{end}"])) for tie in ties] for end in "ab"]
    for name in {end[0] for end in ends[0] + ends[1]}:
        label(
            (tmp_path / name).with_suffix(".txt"),
            [end[1:] for end in ends[0] + ends[1] if end[0] == name],
            (4000, 2250),
        )

    def mean_gap(**options):
        survey, _ = locate(tmp_path, folder=data / "flights/brighton", new_settings=True, **options)
        landed = {(row["source"], row["x_px"], row["y_px"]): row["geometry"] for row in rows(survey, "sightings")}
        return np.mean([landed[a].distance(landed[b]) for a, b in zip(*ends, strict=True)]), rows(survey, "coverage")

    (before, _), (after, aligned) = mean_gap(no_align=True), mean_gap()
    moved_m = np.mean([row["moved_m"] for row in aligned])
    assert before == pytest.approx(15.6, abs=0.3)
    assert after <= 0.035
    # The tags' 40 m is above the take-off point. GPS and the given tie points measure the height above the park.
    height_m = np.median([height_by_parallax(data / "flights/brighton", ties[n : n + 3]) for n in range(0, 30, 3)])
    assert [row["height_m"] for row in aligned] == pytest.approx([height_m] * 6, rel=0.05)
    assert moved_m < 3


def test_brighton_is_reported_as_too_coarse_before_anything_else(data, tmp_path):
    result = run_job("detect-photos", {"folder": data / "flights/brighton", "out": tmp_path / "s.gpkg"})
    assert [row["status"] for row in rows(tmp_path / "s.gpkg", "coverage")] == ["too_coarse"] * 6
    assert result.warnings[0] == "NOT IMAGED: 6 of 6 photos (6 too coarse)."
    assert result.summary[0].startswith("No mapped ground was imaged well enough")


def test_one_false_match_turns_no_photo(block):
    """A line of photos that all agree with their compasses, but for one strong match that is half a turn out."""
    priors = make_priors([read_tags(path) for path in sorted((block[1] / "photos").iterdir())], block[0].epsg, Known())
    places = [complex(*prior.view.centre[:2]) / 10 for prior in priors]
    ends = [(first, first + step) for step in (1, 2) for first in range(len(priors) - step)]
    pairs = [Pair(*both, None, 50, 1 + 0j, places[both[1]] - places[both[0]]) for both in ends]
    pairs[6] = replace(pairs[6], inliers=5000, factor=-1 + 0j)
    assert all(prior.yaw_error_rad for prior in starting_views(priors, pairs)[0])


def long_line(block, count):
    """Priors of photos every 5 m along a line, and their places."""
    first = make_priors([read_tags(min((block[1] / "photos").iterdir()))], block[0].epsg, Known())[0]
    places = first.view.centre + np.outer(5 * np.arange(count), (1, 0, 0))
    return [replace(first, view=replace(first.view, centre=place)) for place in places], places


def test_small_errors_of_matches_do_not_add_up_along_a_long_flight(block):
    priors, _ = long_line(block, 600)
    pairs = [Pair(first, first + 1, None, 50, 1.002 * np.exp(0.004j), 0.5 + 0j) for first in range(599)]
    mended, views = starting_views(priors, pairs)
    assert all(prior.yaw_error_rad for prior in mended)
    assert [view.height_m for view in views.values()] == pytest.approx([10] * 600, rel=0.15)


def test_gps_takes_the_drift_out_of_a_long_block_and_out_of_its_errors(block):
    priors, places = long_line(block, 200)
    rng = np.random.default_rng(0)
    shift, turn = rng.normal(0, (1.3, 0.004), (DRAWS, 2)).T
    views = {}
    for index, (prior, east_m) in enumerate(zip(priors, places[:, 0] - places[:, 0].mean(), strict=True)):
        draws = np.zeros((DRAWS, 9), np.float32)
        draws[:, 1] = shift + turn * east_m
        views[index] = replace(prior.view, centre=prior.view.centre + (0.003 * east_m, 0.005 * east_m, 0), draws=draws)
    fitted = fitted_to_gps(views, priors, rng)
    assert np.array([view.centre for view in fitted.values()]) == pytest.approx(places, abs=0.03)
    assert fitted[0].draws[:, 1].std() == pytest.approx(1.3, rel=0.1) and views[0].draws[:, 1].std() > 2
