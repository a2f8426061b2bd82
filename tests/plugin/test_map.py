"""The map as pixels, and what the menu and the dialogs offer. Pictures have four pixels a millimetre."""

import itertools
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import holomine_engine as holomine
from reviews import CORNER, decide, plain_survey
from scenes import sql

CLASSES = ["PFM-1", "AP mine", "AT mine", "submunition", "projectile", "TM-62"]
STATUSES = ["confirmed", "unsure", "unreviewed", "destroyed", "removed", "not_ordnance", "rejected"]
MIDDLE = 200
# What a person with no green cones sees, in linear RGB: Machado, Oliveira and Fernandes 2009.
DEUTERANOPIA = np.array([[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]])


def _maps(folder):
    """One confirmed contact of each class at y = 0, one PFM-1 of each status at y = 30, and two that are close."""
    places = [*((10 * n, 0) for n in range(6)), *((10 * n, 30) for n in range(7)), (0, 60), (1.5, 60)]
    names = plain_survey(folder / "map.gpkg", places, kinds=[*CLASSES, *["PFM-1"] * 9])
    for name, status in zip(names, [*["confirmed"] * 6, *STATUSES, "confirmed", "confirmed"], strict=True):
        if status != "unreviewed":
            decide(folder / "map.gpkg", name, status)
    shutil.copy(folder / "map.gpkg", folder / "overlap.gpkg")
    for _ in range(3):
        sql(folder / "overlap.gpkg", "INSERT INTO coverage (geom, status) SELECT geom, status FROM coverage")

    def view(east, north, scale, file="map", name="contacts", **more):
        sources = [f"{folder / file}.gpkg|layername={name}"]
        return {"sources": sources, "centre": (CORNER + (east, north)).tolist(), "scale": scale, **more}

    return {
        "classes": view(20, 0, 1000),
        "statuses": view(30, 30, 1000),
        "near": view(0, 0, 100),
        "mercator": view(0, 0, 100, crs="EPSG:3857"),
        "close": view(30, 30, 250),
        "far": view(30, 30, 20_000),
        "selected": view(0, 60, 100, selected=f"contact_id = '{names[-2]}'"),
        "imaged": view(50, 50, 3000, name="coverage"),
        "overlap": view(50, 50, 3000, "overlap", "coverage"),
        "area": view(4, 4, 300, "areas", "areas"),
        "selected area": view(4, 4, 300, "areas", "areas", selected="TRUE"),
    }, names


@pytest.fixture(scope="module")
def seen(qgis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    for name in ("may", "june"):
        decide(folder / f"{name}.gpkg", plain_survey(folder / f"{name}.gpkg", [(0, 0), (9, 9)]), "confirmed")
    holomine.compare_surveys(folder / "may.gpkg", folder / "june.gpkg", out=folder / "changes.gpkg")
    shutil.copy(folder / "may.gpkg", folder / "copy.gpkg")
    holomine.simulate_sonar(survey=True, line_length=30, range=15, out=folder / "lines")
    maps, names = _maps(folder)
    answer = qgis.drive("map_scenarios.everything", folder=folder, maps=maps)
    pictures = {name: np.array(Image.open(folder / f"{name}.png").convert("RGB"), int) for name in maps}
    return SimpleNamespace(**answer, pictures=pictures, names=names, folder=folder)


def markers(picture, columns):
    return [picture[MIDDLE - 8 : MIDDLE + 8, column - 8 : column + 8] for column in columns]


def is_red(pixels):
    return (pixels[..., 0] > 150) & (pixels[..., 1] < 80)


def test_each_class_has_its_own_shape(seen):
    shapes = map(is_red, markers(seen.pictures["classes"], range(120, 360, 40)))
    for one, other in itertools.combinations(shapes, 2):
        assert one.sum() > 25
        assert (one != other).sum() >= 12


def test_statuses_differ_for_a_colour_blind_reader(seen):
    symbols = markers(seen.pictures["statuses"], range(80, 360, 40))
    greys = [((each / 255) ** 2.2 @ DEUTERANOPIA.T @ (0.21, 0.72, 0.07)) ** (1 / 2.2) for each in symbols]
    for one, other in itertools.combinations(greys, 2):
        assert (abs(one - other) > 0.15).sum() >= 12


@pytest.mark.parametrize(("name", "stretch"), [("near", 1), ("mercator", 1 / np.cos(np.radians(49.5)))])
def test_an_error_circle_has_its_size_on_the_ground(seen, name, stretch):
    drawn = np.flatnonzero(seen.pictures[name][MIDDLE, :MIDDLE].min(axis=1) < 235)
    assert MIDDLE - drawn[0] == pytest.approx(3 * 40 * stretch, abs=2)


def test_names_appear_as_the_scale_allows_and_hazards_never_vanish(seen):
    assert seen.labels["far"] == []
    assert is_red(seen.pictures["far"]).any()
    assert seen.names[6] in seen.labels["statuses"]  # Confirmed.
    assert seen.names[8] not in seen.labels["statuses"]  # Unreviewed.
    assert seen.labels["close"] == [seen.names[8]]


def test_selecting_a_contact_hides_neither_its_neighbour_nor_the_ground(seen):
    picture = seen.pictures["selected"]
    assert is_red(picture[MIDDLE + 2, [MIDDLE, MIDDLE + 60]]).all()
    assert (picture[MIDDLE + 30 : MIDDLE + 70, MIDDLE - 20 : MIDDLE + 10] == 255).all()
    assert seen.pictures["selected area"][MIDDLE + 40, MIDDLE].min() > 200


def test_imaged_ground_is_one_pale_blue_and_a_hazard_area_is_red(seen):
    red, _, blue = seen.pictures["imaged"][MIDDLE, MIDDLE]
    assert 200 < red < blue - 15
    assert (seen.pictures["overlap"][MIDDLE, MIDDLE] == seen.pictures["imaged"][MIDDLE, MIDDLE]).all()
    red, _, blue = seen.pictures["area"][MIDDLE + 40, MIDDLE]
    assert red > blue + 15


def test_no_symbol_crowds_the_legend(seen):
    assert 0 < max(seen.legend_px) < 40


def test_the_menu_follows_the_work(seen):
    steps = ["Map risk", "Plan a drone", "Detect mines", "Review", "Draft", "Export", "Print task", "Import field"]
    places = [next(n for n, title in enumerate(seen.menu) if title.startswith(step)) for step in steps]
    assert places == sorted(places)


def test_each_dialog_offers_what_the_task_has_so_far(seen):
    expected = {
        "compare_surveys": {"OLD": "may", "NEW": "june"},
        "detect_photos": {"OUTPUT": "june.gpkg"},
        "detect_sonar": {"OUTPUT": "june.gpkg"},
        "export_field_pack": {"INPUT": ["june", "may", "areas · Areas"]},
        "print_task_sheets": {"INPUT": "pack"},
        "print_survey_report": {"INPUT": "june", "AREAS": "areas · Areas"},
        "import_field_results": {"SURVEY": "june"},
        "with june hidden": {"INPUT": "may"},
        "merge_surveys": {"INPUT": ["copy", "may", "june"]},
        "after merging": {"INPUT": ["may", "june"]},
    }
    assert {job: {name: seen.offers[job].get(name) for name in own} for job, own in expected.items()} == expected


def test_a_copy_taken_in_edit_mode_holds_all_that_was_saved(seen):
    assert sql(seen.folder / "drawn.gpkg", "SELECT count(*) FROM contacts") == [(3,)]
    assert ("by the well",) in sql(seen.folder / "noted.gpkg", "SELECT note FROM contacts")


def test_a_new_layer_hides_no_contact(seen):
    assert seen.order[-5:] == ["june", "may", "may · Sightings", "may · Coverage", "seabed"]


def test_dialogs_show_their_output_and_the_map_shows_the_whole_of_a_new_draft(qgis, tmp_path):
    survey = tmp_path / "s.gpkg"
    plain_survey(survey, [(10, 10), (14, 14)])
    opened = holomine.open_survey(survey)
    opened.decide(opened.contacts(), "confirmed", who="Ana")
    seen = qgis.drive("map_scenarios.draft_while_zoomed_in", survey=survey, out=tmp_path / "areas.gpkg")
    assert seen["hidden"] == []
    assert seen["in_view"]
    assert seen["share"] > 0.7
