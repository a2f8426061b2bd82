import numpy as np
import pytest
from PIL import Image

from holomine_engine.holograms.sample import write_sample
from scenes import HOME, rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("Радар")


@pytest.fixture(scope="module")
def seen(qgis, folder):
    write_sample(folder / "raw", *HOME)
    return qgis.drive("hologram_scenarios.look", raw=folder / "raw", folder=folder)


def depth_cm(caption):
    return float(caption.partition("Strongest echo ")[2].split()[0])


def test_a_click_on_a_footprint_shows_its_scan_at_its_echo(seen):
    caption, title, cursor = seen["first"]
    assert "No scan lies there" in seen["missed"]
    assert (depth_cm(caption), title, cursor) == (pytest.approx(11, abs=0.5), "Amplitude at 11 cm", [20, 30, 22])
    assert "Not classified" in caption


def test_keys_and_the_mouse_move_through_the_stack(seen):
    assert seen["slid"] == ["Phase at 3 cm", True]
    assert seen["clicked"] == [40, 10, 6]
    assert seen["cut"] == [40, 20, 31, 31]
    assert seen["turned"]


def test_a_higher_permittivity_focuses_the_same_echo_deeper(seen):
    assert depth_cm(seen["wetter"]) > 11 * np.sqrt(9 / 6)


def test_the_draped_slice_is_brightest_where_the_survey_puts_the_echo(seen, folder):
    (sighting,) = (row for row in rows(folder / "survey.gpkg", "sightings") if row["source"] == "simulated_2.tif")
    assert seen["draped"][0] == "simulated_2 at 11 cm"
    assert seen["draped"][1:] == pytest.approx(sighting["geometry"].coords[0], abs=0.002)


def test_the_verdict_shows_with_its_worth_and_without_a_chance_or_a_name(seen):
    assert seen["verdict"].endswith("\nUNDECIDED: the model is no better than chance (ROC-AUC 0.51).")


def test_neighbours_are_draped_as_one_layer_with_each_echo_in_its_place(seen, folder):
    names, at_echo, between, scanned_m2 = seen["neighbours"]
    assert [name.partition(",")[0] for name in names] == ["4 scans at 6 cm"]
    assert scanned_m2 == pytest.approx(4 * 0.31 * 0.255, rel=0.02)
    assert between == 0
    # The brightest of them all at 6 cm is the point that lies there, in the first scan.
    (sighting,) = (row for row in rows(folder / "survey.gpkg", "sightings") if row["source"] == "simulated_1.tif")
    assert at_echo == pytest.approx(sighting["geometry"].coords[0], abs=0.003)


def test_the_pictures_fill_most_of_a_dock_of_any_shape(seen):
    assert len(seen["filled"]) == 3
    assert min(seen["filled"]) > 0.5


def test_two_scans_are_compared_and_saved_as_a_picture(seen, folder):
    assert seen["compared"] == [["simulated_2", "simulated_1"], [True, True]]
    with Image.open(folder / "picture.png") as picture:
        assert picture.width > 700
        assert len(picture.getcolors(10**6)) > 500


def test_a_broken_file_is_named_in_plain_text_and_changes_nothing(seen):
    notice, plain, shown = seen["broken"]
    assert "<b>broken.tif is missing or damaged" in notice
    assert (plain, shown) == (True, ["simulated_2", "simulated_1"])


def test_it_fits_a_laptop_and_shutting_undoes_everything(seen):
    width, height, map_width = seen["sizes"]
    assert (width, height) == (1366, 768)
    assert map_width > 550
    # It no longer hears that the project was cleared, so it still holds its scans.
    assert seen["shut"] == ["QgsMapToolPan", 2, ["simulated_2", "simulated_1"]]
    assert seen["heavy"] == []
