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
    assert f"UNDECIDED: chance of a mine {sighting['p_mine']:.0%}. Most like {sighting['object']}" in seen["verdict"]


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
