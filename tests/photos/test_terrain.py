import csv

import numpy as np
import pytest

from holomine_engine.errors import InputError
from scenes import FOCAL_PX, dji, label, land, locate, moved, offset, rows, terrain_file

TAN = 300 / FOCAL_PX  # Of the pixel (700, 300).


def slope(east, north):
    return 200 + 0.3 * east


def on_slope(height):
    return pytest.approx((height * TAN / (1 + 0.3 * TAN), 0), abs=0.03)


def test_height_above_take_off_on_a_slope_meets_the_terrain(tmp_path):
    # It took off 20 m downhill, at 194 m, so 16 m above take-off is 10 m above this ground.
    dem = terrain_file(tmp_path / "dem.gtiff", slope)
    assert offset(land(tmp_path, (700, 300), dji(16, AbsoluteAltitude=210), options={"dem": dem})) == on_slope(10)


def test_an_altitude_in_another_datum_is_not_believed(tmp_path):
    options = {"dem": terrain_file(tmp_path / "dem.gtiff", slope)}
    xmp = dji(16, AbsoluteAltitude=290)
    assert offset(land(tmp_path / "guessed", (700, 300), xmp, options=options)) == on_slope(16)
    assert offset(land(tmp_path / "told", (700, 300), xmp, options=options | {"takeoff_elevation": 194})) == on_slope(
        10
    )


def test_elevations_in_feet_are_converted(tmp_path):
    dem = terrain_file(tmp_path / "dem.gtiff", lambda *place: slope(*place) / 0.3048, "ft")
    assert offset(land(tmp_path, (700, 300), dji(None, AbsoluteAltitude=210), options={"dem": dem})) == on_slope(10)


def test_a_ray_stops_at_the_first_ridge(tmp_path):
    dem = terrain_file(tmp_path / "dem.gtiff", lambda east, north: 15.0 * ((north > 10) & (north < 14)))
    contact = land(tmp_path, (400, 300), dji(pitch=-45), options={"dem": dem, "height": 20})
    assert offset(contact) == pytest.approx((0, 10.2), abs=0.4)


def test_a_ray_into_a_hole_in_the_model_is_placed_with_a_wider_error(tmp_path):
    contacts = []
    for edge in (100, 2):
        dem = terrain_file(
            tmp_path / f"{edge}.gtiff", lambda east, north, edge=edge: np.where(north < edge, 50, -9999), nodata=-9999
        )
        contacts.append(land(tmp_path / str(edge), (400, 300), dji(pitch=-45), options={"dem": dem, "height": 30}))
    assert offset(contacts[1]) == pytest.approx((0, 30), abs=0.05)
    assert contacts[1]["error_m"] > contacts[0]["error_m"] + 2


def test_a_model_of_another_place_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no elevations near 1 of the 1 photos"):
        land(tmp_path, (400, 300), at=moved(5000, 0), options={"dem": terrain_file(tmp_path / "dem.gtiff", slope)})


@pytest.mark.parametrize("no_align", [False, True])
def test_oblique_rtk_photos_land_within_2_2_m_of_the_bundle_adjustment(data, tmp_path, no_align):
    flight = data / "flights/rtk-oblique"
    truth = list(csv.DictReader((flight / "truth.csv").read_text().splitlines()))
    by_pixel = {
        (row["photo"], float(row["x_px"]), float(row["y_px"])): (float(row["lon"]), float(row["lat"])) for row in truth
    }
    for name in {row["photo"] for row in truth}:
        label((tmp_path / name).with_suffix(".txt"), [key[1:] for key in by_pixel if key[0] == name], (1368, 912))
    survey, _ = locate(tmp_path, folder=flight / "photos", dem=flight / "dsm.tif", no_align=no_align)
    contacts = {row["contact_id"]: row for row in rows(survey, "contacts")}
    sightings = rows(survey, "sightings")
    truths = [by_pixel[row["source"], row["x_px"], row["y_px"]] for row in sightings]
    own = [contacts[row["contact_id"]] for row in sightings]
    errors = np.array(
        [
            [np.hypot(*offset(row, place)) for row, place in zip(layer, truths, strict=True)]
            for layer in (sightings, own)
        ]
    )
    within = np.mean(errors[1] <= [row["error_m"] for row in own])
    print(f"mean error {errors.mean(axis=1).round(2)} m; {within:.0%} within error_m")
    assert errors.shape == (2, 76)
    assert errors.mean(axis=1).max() <= 2.2
    assert within >= 0.9
