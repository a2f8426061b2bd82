"""The screens of a search by eye, and what becomes of the inspected ground as the survey changes."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import shapely

import holomine_engine
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower
from holomine_engine.survey.decisions import step, undo_adding
from holomine_engine.survey.overview import overview_of
from inspecting import controls_from, inspect, planned
from minefields import vector
from scenes import rows, sql


@pytest.fixture(scope="module")
def original(flight, tmp_path_factory):
    folder = tmp_path_factory.mktemp("eye")
    shutil.copytree(flight[1], folder / "day")
    holomine_engine.locate_boxes(folder / "day/photos", labels=folder / "day/labels", out=folder / "s.gpkg")
    run_again(folder / "s.gpkg", control=controls_from(folder / "s.gpkg"))
    return folder


@pytest.fixture
def survey(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return tmp_path / "s.gpkg"


def run_again(survey, **options):
    holomine_engine.locate_boxes(
        survey.parent / "day/photos", labels=survey.parent / "day/labels", out=survey, **options
    )


def imaged(survey):
    return shapely.union_all([row["geometry"] for row in rows(survey, "coverage")])


def shown(survey, flight=None):
    """All the ground in the photos, with the rim that their footprints lack."""
    with holomine_engine.open_survey(survey).reading() as file:
        anchors = [np.array(file.anchors(each.flight, each.source)) for each in file.coverage(flight)]
    return shapely.union_all([shapely.MultiPoint(each[:, 2:]).convex_hull for each in anchors])


def inspected(survey):
    return shapely.union_all([row["geometry"] for row in rows(survey, "inspected_ground")])


def overview_m2(survey):
    with holomine_engine.open_survey(survey).reading() as file:
        return overview_of(file).inspected_m2


def test_the_screens_show_all_the_ground_once_and_every_mine_whole(survey):
    plan = planned(survey)
    grounds = shapely.from_wkt([screen.ground for screen in plan.screens])
    whole = imaged(survey)
    assert plan.left_m2 == pytest.approx(shown(survey).area, rel=0.01) and 10 < whole.area < 0.99 * plan.left_m2
    assert sum(screen.area_m2 for screen in plan.screens) == pytest.approx(plan.left_m2, rel=0.01)
    assert shapely.union_all(grounds).symmetric_difference(whole).area < 0.002 * whole.area
    # Without the margins by which they overlap, no two show the same ground.
    cores = shapely.buffer(grounds, -0.16)
    assert shapely.area(cores).sum() == pytest.approx(shapely.union_all(cores).area, rel=0.01)
    lit = {}
    for screen in plan.screens:
        lit[screen] = shapely.from_wkt(screen.lit)
        assert shapely.box(screen.left, screen.top, screen.left + 700, screen.top + 500).buffer(1).covers(lit[screen])
    for contact in holomine_engine.open_survey(survey).contacts():
        boxes = {seen.source: shapely.Point(seen.x_px, seen.y_px).buffer(seen.w_px / 2) for seen in contact.sightings}
        assert any(part.covers(boxes.get(screen.source)) for screen, part in lit.items())


def test_the_search_goes_on_where_it_stopped_on_another_screen_and_ends(survey):
    first = planned(survey)
    inspect(survey, first.screens[:7])
    second = planned(survey, width=900, height=800)
    assert second.left_m2 == pytest.approx(sum(screen.area_m2 for screen in first.screens[7:]), rel=0.05)
    cores = shapely.buffer(shapely.from_wkt([screen.ground for screen in second.screens]), -0.16)
    assert (shapely.union_all(cores) & inspected(survey)).area < 0.01
    inspect(survey, second.screens)
    assert planned(survey).screens == []


def test_it_starts_at_the_nearest_photo(survey):
    last = rows(survey, "coverage")[4]
    east, north = last["geometry"].centroid.coords[0]
    assert planned(survey, east=east, north=north).screens[0].source == last["source"]


def test_inspected_ground_follows_its_photos_and_keeps_a_persons_column(survey, flight):
    inspect(survey, planned(survey).screens)
    sql(survey, "ALTER TABLE inspected_ground ADD COLUMN remark TEXT")
    sql(survey, "UPDATE inspected_ground SET remark = 'long grass' WHERE fid = 2")
    before = inspected(survey)
    (survey.parent / "day/photos/SIM_0002.JPG").rename(survey.parent / "day/photos/renamed.JPG")
    (survey.parent / "day/labels/SIM_0002.txt").rename(survey.parent / "day/labels/renamed.txt")
    run_again(survey, control=controls_from(survey, 5e-5))
    moved = np.subtract(*(shape.centroid.coords[0] for shape in (inspected(survey), before)))
    assert moved == pytest.approx([5e-5 * 111_320 * np.cos(np.radians(flight[0].corner[1])), 0], abs=0.3)
    after = rows(survey, "inspected_ground")
    assert {row["source"] for row in after} <= {row["source"] for row in rows(survey, "coverage")}
    assert [row["remark"] for row in after][:3] == [None, "long grass", None]

    east, north = inspected(survey).centroid.coords[0]
    half = shapely.box(east, north - 50, east + 50, north + 50)
    run_again(survey, boundary=vector(survey.parent / "half.gpkg", [half], f"EPSG:{flight[0].epsg}"))
    assert overview_m2(survey) == pytest.approx((inspected(survey) & half).area, abs=0.05)
    holomine_engine.remove_flight(survey, flight=after[0]["flight"])
    assert len(rows(survey, "inspected_ground")) == len(after)


def test_merging_copies_keeps_each_persons_ground_once_in_any_order(survey):
    screens = planned(survey).screens
    inspect(survey, screens[:3])
    other = shutil.copy(survey, survey.with_name("copy.gpkg"))
    inspect(survey, screens[3:6])
    inspect(other, screens[5:9], "Bo", "2026-05-06T09:00:00Z")
    merged = []
    for name, order in (("ab.gpkg", [survey, other]), ("ba.gpkg", [other, survey])):
        holomine_engine.merge_surveys(order, out=survey.with_name(name))
        merged.append(sql(survey.with_name(name), "SELECT who, uid, new_m2 FROM inspected_ground"))
    assert merged[0] == merged[1] and [who for who, *_ in merged[0]] == ["Ana"] * 6 + ["Bo"] * 4
    nine = shapely.union_all(shapely.from_wkt([screen.ground for screen in screens[:9]]))
    assert overview_m2(survey.with_name("ab.gpkg")) == pytest.approx(nine.area, abs=0.05)


def test_a_second_flight_is_shown_as_far_in_as_the_two_may_be_shifted(survey, flight):
    """All of this small field lies within that distance of the first flight's edge."""
    inspect(survey, planned(survey).screens)
    drone = Drone(size=(1400, 1050), height_m=4, own_gps_m=0.2)
    fly(flight[0], drone, lawnmower(flight[0], drone, 2, 3), survey.parent / "next", np.random.default_rng(8))
    holomine_engine.locate_boxes(survey.parent / "next/photos", labels=survey.parent / "next/labels", out=survey)
    second = holomine_engine.open_survey(survey).flights()[1].name
    screens = planned(survey).screens
    assert {screen.flight for screen in screens} == {second}
    assert sum(screen.area_m2 for screen in screens) > 0.98 * shown(survey, second).area


@pytest.mark.parametrize(("factor", "is_shown_again"), [(1.5, False), (4, True)])
def test_ground_that_was_inspected_in_much_coarser_photos_is_shown_again(survey, factor, is_shown_again):
    plan = planned(survey)
    first = plan.screens[0]
    overview = {"flight": "overview", "digest": "0", "pixels": "", "ground": shown(survey).buffer(20).wkt}
    inspect(survey, [replace(first, gsd_cm=factor * first.gsd_cm, **overview)])
    assert planned(survey).left_m2 == plan.left_m2 * is_shown_again


def test_another_photo_of_the_same_name_is_not_taken_as_inspected(survey):
    plan = planned(survey)
    far = shapely.box(0, 0, 1, 1).wkt
    inspect(survey, [replace(screen, digest="0", ground=far) for screen in plan.screens])
    assert planned(survey).left_m2 == plan.left_m2


def test_the_end_of_the_search_says_how_much_of_the_task_was_never_shown(survey, flight):
    task = shown(survey).envelope.buffer(3)
    run_again(survey, boundary=vector(survey.parent / "task.gpkg", [task], f"EPSG:{flight[0].epsg}"))
    inspect(survey, planned(survey).screens)
    end = planned(survey)
    assert end.unshown_m2 == pytest.approx(task.area - inspected(survey).area, abs=0.2)
    assert end.warnings[0].startswith("NOT INSPECTED")


def test_taking_back_a_click_never_undoes_a_later_decision(survey):
    def take_back():
        with step(survey, "Ana") as made:
            return undo_adding(made, added)

    opened = holomine_engine.open_survey(survey)
    before = opened.contacts()
    added = holomine_engine.add_contact(
        survey, source="SIM_0001.JPG", x=60, y=60, class_name="wire", who="Ana"
    ).contact_id
    opened.decide(before[0], "confirmed", who="Ana")
    assert not take_back() and len(opened.contacts("confirmed")) == 2
    opened.undo("Ana")
    assert take_back() and len(opened.contacts()) == len(before)
