"""One survey for a task: flights are added, run again and taken out, and nothing else is touched."""

import os
import shutil

import numpy as np
import pyogrio
import pytest
from PIL import Image
from PIL.ExifTags import Base

import holomine_engine as holomine
from holomine_engine import InputError, open_survey
from holomine_engine.survey.overview import overview_of
from holomine_engine.work.identity import content_digest
from reviews import CORNER, plain_survey
from scenes import HOME, contents, dji, ground, label, moved, offset, photo, polygon_file, rows, sql, terrain_file

MINES = [(100, 100), (400, 300), (700, 480), (220, 420), (610, 130)]


def day(folder, seed, pixels=MINES[:2], at=HOME, names=("DJI_0001",)):
    """Every card names its photos alike."""
    for index, name in enumerate(names):
        photo(folder / f"{name}.JPG", at=moved(20 * index, 0, at), picture=ground(seed=10 * seed + index))
        label(folder / f"{name}.txt", pixels)
    return folder


def add(folder, survey, **options):
    return holomine.locate_boxes(folder, labels=folder, out=survey, height=10, no_align=True, **options)


@pytest.fixture
def survey(tmp_path):
    add(day(tmp_path / "monday", 1), tmp_path / "task.gpkg")
    return tmp_path / "task.gpkg"


def flights(survey):
    return [flight.name for flight in open_survey(survey).flights()]


def test_a_second_day_leaves_the_first_as_it_was(survey, tmp_path):
    before = contents(survey)
    result = add(day(tmp_path / "tuesday" / "DCIM", 2, at=moved(0, 100)), survey)
    assert {name: stored[: len(before[name])] for name, stored in contents(survey).items()} == before
    assert [row["flight"] for row in rows(survey, "coverage")] == flights(survey) == ["monday", "tuesday"]
    assert (result.contact_count, result.flight) == (4, "tuesday")


def test_a_reused_card_is_a_new_flight_and_its_photos_are_not_taken_for_the_earlier_ones(survey, tmp_path):
    first = open_survey(survey).contacts()[0]
    open_survey(survey).decide(first, "confirmed", "analyst")
    shutil.copytree(tmp_path / "monday", tmp_path / "archive")
    add(day(tmp_path / "monday", 2, at=moved(0, 100)), survey)
    assert (flights(survey), len(open_survey(survey).contacts())) == (["monday", "monday-2"], 4)
    with pytest.raises(InputError, match="is another image"):
        holomine.export_training_set(survey, out=tmp_path / "set")
    holomine.export_training_set(survey, folder=tmp_path / "archive", out=tmp_path / "set")
    (tile,) = (tmp_path / "set").rglob("*.jpg")
    assert np.array(Image.open(tile), float) == pytest.approx(ground(seed=10)[:200, :200], abs=25)
    with pytest.raises(InputError, match="Name the flight"):
        holomine.drape_photo(survey, source="DJI_0001.JPG", out=tmp_path / "d.tif")


def test_photos_that_were_renamed_and_moved_are_the_same_flight(survey, tmp_path):
    before = open_survey(survey).contacts()
    open_survey(survey).decide(before, "confirmed", "analyst")
    (tmp_path / "monday/done").mkdir()
    for suffix in ("JPG", "txt"):
        (tmp_path / f"monday/DJI_0001.{suffix}").rename(tmp_path / f"monday/done/north.{suffix}")
    add(tmp_path / "monday", survey)
    after = open_survey(survey).contacts()
    assert [(each.contact_id, each.status, each.views) for each in after] == [
        (each.contact_id, "confirmed", 1) for each in before
    ]
    assert [row["source"] for row in rows(survey, "coverage")] == ["done/north.JPG"]


def test_running_again_keeps_the_control_point_and_the_boundary(tmp_path):
    folder, survey = day(tmp_path / "monday", 1), tmp_path / "task.gpkg"
    boundary = polygon_file(tmp_path / "task.geojson", [(0, 0), (40, 0), (0, 40)])
    add(folder, survey, control="DJI_0001.JPG, 400, 300, {:.8f}, {:.8f}".format(*moved(7, 0)), boundary=boundary)
    gaps_m2 = sum(row["area_m2"] for row in rows(survey, "gaps"))
    boundary.unlink()
    for suffix in ("JPG", "txt"):
        (folder / f"DJI_0001.{suffix}").rename(folder / f"a.{suffix}")
    again = holomine.locate_boxes(folder, labels=folder, out=survey)
    assert offset(rows(survey, "contacts")[1]) == pytest.approx([7, 0], abs=0.05)
    assert (again.gaps_m2, "--control" in again.summary[-1]) == (pytest.approx(gaps_m2, abs=0.01), True)
    afresh = holomine.locate_boxes(folder, labels=folder, out=survey, new_settings=True)
    assert offset(rows(survey, "contacts")[1]) == pytest.approx([0, 0], abs=0.05)
    assert afresh.gaps_m2 > 600


def test_a_stored_file_that_is_gone_is_asked_for(tmp_path):
    folder, survey = day(tmp_path / "monday", 1), tmp_path / "task.gpkg"
    dem = terrain_file(tmp_path / "dem.tif", lambda east, north: 100 + 0 * east)
    holomine.locate_boxes(folder, labels=folder, out=survey, dem=dem, takeoff_elevation=100)
    dem.unlink()
    with pytest.raises(InputError, match=r"--dem dem\.tif, which is no longer there"):
        holomine.locate_boxes(folder, labels=folder, out=survey)


def test_the_folder_above_runs_each_flight_with_its_own_settings_and_adds_the_rest(tmp_path):
    survey = tmp_path / "task.gpkg"
    add(day(tmp_path / "all/monday", 1), survey, control="DJI_0001.JPG, 400, 300, {}, {}".format(*moved(7, 0)))
    add(day(tmp_path / "all/tuesday", 2, at=moved(0, 100)), survey)
    before = [contact.position for contact in open_survey(survey).contacts()]
    day(tmp_path / "all/friday", 3, at=moved(0, 200))
    add(tmp_path / "all", survey)
    assert flights(survey) == ["monday", "tuesday", "friday"]
    assert np.array([each.position for each in open_survey(survey).contacts()][:4]) == pytest.approx(np.array(before))


def test_photos_that_a_run_lacks_stay_and_one_shared_photo_does_not_make_two_days_one(tmp_path):
    survey = tmp_path / "task.gpkg"
    add(day(tmp_path / "monday", 1, names=("a", "b", "c")), survey)
    for path in (tmp_path / "monday").glob("c.*"):
        path.unlink()
    assert add(tmp_path / "monday", survey).contact_count == 6
    day(tmp_path / "tuesday", 2, at=moved(0, 100), names=("b", "c"))
    shutil.copy(tmp_path / "monday/a.JPG", tmp_path / "tuesday")
    add(tmp_path / "tuesday", survey)
    assert [row["flight"] for row in rows(survey, "coverage")].count("monday") == 3
    assert (flights(survey), len(open_survey(survey).contacts())) == (["monday", "tuesday"], 10)


def test_one_object_seen_on_two_days_is_one_contact_despite_the_gps_shift(tmp_path):
    survey = tmp_path / "task.gpkg"
    add(day(tmp_path / "monday", 1, MINES[:4]), survey)
    before = open_survey(survey).contacts()
    open_survey(survey).decide(before[0], "confirmed", "analyst")
    add(day(tmp_path / "tuesday", 2, MINES, at=moved(1.8, -1.1)), survey)
    *again, new = open_survey(survey).contacts()
    assert [(each.contact_id, each.position, each.views) for each in again] == [
        (each.contact_id, each.position, 2) for each in before
    ]
    assert (again[0].status, new.views) == ("confirmed", 1)
    holomine.remove_flight(survey, flight="monday")
    assert [(each.views, each.status) for each in open_survey(survey).contacts()][:2] == [
        (2, "confirmed"),
        (1, "unreviewed"),
    ]


def test_two_flights_smaller_than_their_error_circles_join_three_objects(tmp_path):
    points = [(1, 1), (4, 2), (2, 5)]
    names = plain_survey(tmp_path / "s.gpkg", points, imaged=(0, 0, 6, 6), flight="one")
    shifted = [(east + 1.7, north - 1.2) for east, north in points]
    assert plain_survey(tmp_path / "s.gpkg", shifted, imaged=(2, -1, 8, 5), flight="two") == names


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([(10, 10)], [(12, 10)]),  # Nothing shows a shift.
        ([(2 * index, 0) for index in range(12)], [(2 * index + 0.9, 0.4) for index in range(12)]),  # An even row.
    ],
)
def test_in_doubt_two_contacts_stay_two(tmp_path, first, second):
    plain_survey(tmp_path / "s.gpkg", first, flight="one")
    assert len(plain_survey(tmp_path / "s.gpkg", second, flight="two")) == len(first) + len(second)


@pytest.mark.parametrize(
    ("second", "change", "contacts"),
    [
        ([(12, 10), (62, 50.2)], {}, 2),
        ([(12, 10)], {"imaged": (8, 0, 100, 100)}, 3),  # The first may lie where the second flight did not look.
        ([(12, 10)], {"kinds": ["PMN-2"]}, 3),
        ([(12, 10)], {"views": 1}, 3),
        ([(12, 10), (10, 12)], {}, 4),  # It may be either.
        ([(12, 10), (58, 50)], {}, 4),  # One GPS shift cannot explain both.
    ],
)
def test_a_lone_contact_that_two_flights_both_saw_well_is_one_whether_added_or_merged(
    tmp_path, second, change, contacts
):
    plain_survey(tmp_path / "one.gpkg", [(10, 10), (60, 50)], views=3)
    plain_survey(tmp_path / "two.gpkg", second, **{"views": 3} | change)
    merged = holomine.merge_surveys([tmp_path / "one.gpkg", tmp_path / "two.gpkg"], out=tmp_path / "merged.gpkg")
    added = plain_survey(tmp_path / "one.gpkg", second, flight="two", **{"views": 3} | change)
    assert merged.contact_count == len(added) == contacts


def test_what_is_seen_where_a_mine_was_destroyed_or_beside_a_rejected_leaf_is_reviewed(tmp_path):
    points = np.random.default_rng(0).uniform(0, 100, (12, 2))
    destroyed, leaf, same_leaf = plain_survey(tmp_path / "s.gpkg", points, flight="one")[:3]
    open_survey(tmp_path / "s.gpkg").decide(destroyed, "destroyed", "team 1")
    open_survey(tmp_path / "s.gpkg").decide([leaf, same_leaf], "rejected", "analyst")
    later = points + (2, 1)
    later[1] += (0.4, 0)
    plain_survey(tmp_path / "s.gpkg", later, flight="two")
    new = open_survey(tmp_path / "s.gpkg").contacts()[12:]
    assert np.array([each.position for each in new]) - CORNER == pytest.approx(later[:2])


def test_gaps_are_the_tasks_and_come_back_when_a_flight_is_taken_out(tmp_path):
    survey = tmp_path / "task.gpkg"

    def gaps_m2():
        return sum(row["geometry"].area for row in rows(survey, "gaps"))

    plain_survey(survey, [], (0, 0, 40, 50), flight="monday", boundary=(0, 0, 100, 50))
    plain_survey(survey, [], (30, 0, 70, 50), flight="tuesday")
    assert gaps_m2() == pytest.approx(30 * 50)
    plain_survey(survey, [], (0, 50, 10, 60), flight="friday", boundary=(0, 50, 20, 60))
    assert gaps_m2() == pytest.approx(30 * 50 + 100)
    assert holomine.remove_flight(survey, flight="monday").gaps_m2 == gaps_m2() == pytest.approx(60 * 50 + 100)
    assert holomine.remove_flight(survey, flight="friday").gaps_m2 == gaps_m2() == pytest.approx(60 * 50)
    assert (holomine.remove_flight(survey, flight="tuesday").gaps_m2, rows(survey, "survey_boundary")) == (None, [])
    with open_survey(survey).reading() as file:
        assert overview_of(file).gaps_m2 is None


def test_taking_a_flight_out_says_what_goes_and_keeps_what_people_wrote_on(survey, tmp_path):
    add(day(tmp_path / "tuesday", 2, at=moved(20, 0)), survey)
    written_on = open_survey(survey).contacts()[2]
    open_survey(survey).set_note(written_on, "by the pylon", "analyst")
    before = contents(survey)
    told = holomine.remove_flight(survey, flight="Tuesday", dry_run=True).summary
    assert (contents(survey), "1 image, and 1 unreviewed contact" in told[0]) == (before, True)
    holomine.remove_flight(survey, flight="tuesday")
    assert [each.note for each in open_survey(survey).contacts()] == [None, None, "by the pylon"]
    with pytest.raises(InputError, match="Its flights are: monday"):
        holomine.remove_flight(survey, flight="tuesday")
    add(tmp_path / "tuesday", survey)
    after = open_survey(survey).contacts()
    assert (len(after), after[2].contact_id, after[2].views) == (4, written_on.contact_id, 1)


def test_a_flight_in_the_next_zone_and_one_without_positions_join_the_task(tmp_path):
    survey = tmp_path / "task.gpkg"
    photo(tmp_path / "lost/a.JPG", at=None)
    label(tmp_path / "lost/a.txt", MINES[:1])
    add(tmp_path / "lost", survey)
    add(day(tmp_path / "west", 1, at=(35.999873, 49.500413)), survey)
    add(day(tmp_path / "east", 2, at=(36.010317, 49.500413)), survey)
    assert open_survey(survey).epsg == 32636
    assert [row["lon"] for row in rows(survey, "contacts")[2::2]] == pytest.approx([35.999873, 36.010317], abs=1e-6)
    assert offset(rows(survey, "sightings")[4], (36.010317, 49.500413)) == pytest.approx([0, 0], abs=0.02)
    with pytest.raises(InputError, match="survey of its own"):
        add(day(tmp_path / "far", 3, at=(-75, 6)), survey)


def test_a_persons_columns_on_every_layer_outlive_a_run(tmp_path):
    folder, survey = day(tmp_path / "monday", 1), tmp_path / "task.gpkg"
    add(folder, survey, boundary=polygon_file(tmp_path / "task.geojson", [(0, 0), (40, 0), (0, 40)]))
    layers = ("contacts", "sightings", "coverage", "gaps")
    for layer in layers:
        sql(survey, f"ALTER TABLE {layer} ADD COLUMN remark TEXT")
        sql(survey, f"UPDATE {layer} SET remark = '{layer}'")
    sql(survey, "UPDATE contacts SET error_m = 20, status = 'ask the team' WHERE fid = 1")
    label(folder / "DJI_0001.txt", [(101, 99)])
    add(folder, survey)
    assert [{row["remark"] for row in rows(survey, layer)} for layer in layers] == [{layer} for layer in layers]
    assert sql(survey, "SELECT error_m, status FROM contacts WHERE fid = 1") == [(20, "ask the team")]
    assert len(rows(survey, "contacts")) == 2


def test_yolo_files_are_replaced_only_while_they_are_as_they_were_written(survey, tmp_path):
    out = tmp_path / "yolo"
    for _ in range(2):
        add(tmp_path / "monday", survey, yolo=out)
    with pytest.raises(InputError, match="another photo of that name"):
        add(day(tmp_path / "tuesday", 2), survey, yolo=out)
    (out / "DJI_0001.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    with pytest.raises(InputError, match=r"would be lost, such as DJI_0001\.txt"):
        add(tmp_path / "monday", survey, yolo=out)
    assert ((out / "DJI_0001.txt").read_text(), flights(survey)) == ("0 0.5 0.5 0.1 0.1\n", ["monday"])


def test_a_file_is_known_by_its_middle_too(tmp_path):
    blank = bytes(2**17)
    for name in ("may", "june"):
        (tmp_path / name).write_bytes(blank + os.urandom(2**18) + blank)
    assert content_digest(tmp_path / "may") != content_digest(tmp_path / "june")


def test_flights_that_only_touch_share_no_contact_and_the_layer_spans_both(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(6):
        plain_survey(tmp_path / "s.gpkg", rng.uniform(0, (8, 100), (100, 2)) + (8 * number, 0), flight=str(number))
    assert len(rows(tmp_path / "s.gpkg", "contacts")) == 600
    bounds = pyogrio.read_info(tmp_path / "s.gpkg", "contacts")["total_bounds"]
    assert np.array(bounds) - np.tile(CORNER, 2) == pytest.approx([0, 0, 48, 100], abs=1.2)


def test_another_days_photos_on_a_card_that_was_not_wiped_are_a_new_flight(tmp_path):
    card, survey = tmp_path / "card", tmp_path / "task.gpkg"
    for seed, taken in enumerate(("2026:05:04 10:00:00", "2026:05:04 10:20:00", "2026:05:11 10:00:00")):
        photo(
            card / f"{seed}.JPG", at=moved(20 * seed, 0), picture=ground(seed=seed), exif={Base.DateTimeOriginal: taken}
        )
        label(card / f"{seed}.txt", MINES[:1])
        add(card, survey)
    assert [row["flight"] for row in rows(survey, "coverage")] == ["card", "card", "card-2"]


@pytest.mark.parametrize("name", ["DJI_0001", "geotagged/DJI_0001_geotag"])
def test_a_photo_that_a_geotagging_tool_rewrote_or_copied_stays_in_its_flight(survey, tmp_path, name):
    before = open_survey(survey).contacts()
    open_survey(survey).decide(before[0], "confirmed", "analyst")
    photo(tmp_path / f"monday/{name}.JPG", dji(), at=moved(3, 1), picture=ground(seed=10))
    label(tmp_path / f"monday/{name}.txt", MINES[:2])
    holomine.show_source(survey, source="DJI_0001.JPG", out=tmp_path / "shown.jpg")
    for _ in range(2):
        add(tmp_path / "monday", survey)
        after = open_survey(survey).contacts()
        assert [(each.contact_id, each.views) for each in after] == [(each.contact_id, 1) for each in before]
    assert (flights(survey), [row["source"] for row in rows(survey, "coverage")]) == (["monday"], [f"{name}.JPG"])
    assert (after[0].status, offset(rows(survey, "contacts")[1])) == ("confirmed", pytest.approx([3, 1], abs=0.05))


def test_jpegs_that_end_in_the_same_padding_are_not_taken_for_each_other(tmp_path):
    for seed in (1, 2):
        with (day(tmp_path / "card", seed) / "DJI_0001.JPG").open("ab") as file:
            file.write(bytes(10_000))
        add(tmp_path / "card", tmp_path / "task.gpkg")
    assert flights(tmp_path / "task.gpkg") == ["card", "card-2"]


def test_new_sub_folders_beside_a_known_flight_are_a_flight_each(tmp_path):
    add(day(tmp_path / "all/monday", 1), tmp_path / "task.gpkg")
    for seed, name in enumerate(("friday", "tuesday/DCIM/100MEDIA", "tuesday/DCIM/101MEDIA"), 2):
        day(tmp_path / "all" / name, seed, at=moved(0, 100 * seed))
    add(tmp_path / "all", tmp_path / "task.gpkg")
    assert [row["flight"] for row in rows(tmp_path / "task.gpkg", "coverage")].count("tuesday") == 2
    assert flights(tmp_path / "task.gpkg") == ["monday", "friday", "tuesday"]


@pytest.mark.parametrize(("taken", "expected"), [("04 10:20", ["all"]), ("05 10:00", ["east", "west"])])
def test_a_first_runs_sub_folders_are_flights_if_they_were_flown_apart(tmp_path, taken, expected):
    for seed, (name, time) in enumerate((("east", "04 10:00"), ("west", taken))):
        exif = {Base.DateTimeOriginal: f"2026:05:{time}:00"}
        photo(tmp_path / f"all/{name}/a.JPG", at=moved(20 * seed, 0), picture=ground(seed=seed), exif=exif)
        label(tmp_path / f"all/{name}/a.txt", MINES[:1])
    assert add(tmp_path / "all", tmp_path / "task.gpkg").contact_count == 2
    assert flights(tmp_path / "task.gpkg") == expected


@pytest.mark.parametrize("change", [{"score": 0.97}, {"kind": "1"}])
def test_a_rejection_does_not_hide_what_a_later_flight_shows_better_or_as_another_class(tmp_path, change):
    def fly(name, seed, score=0.4, kind="0"):
        folder = day(tmp_path / name, seed, MINES, at=moved(seed, 0))
        label(folder / "DJI_0001.txt", MINES, score=score)
        (folder / "DJI_0001.txt").write_text(kind + (folder / "DJI_0001.txt").read_text()[1:])
        add(folder, tmp_path / "task.gpkg")
        return open_survey(tmp_path / "task.gpkg").contacts()

    leaf = fly("monday", 1)[0]
    open_survey(tmp_path / "task.gpkg").decide(leaf, "rejected", "analyst")
    assert len(fly("tuesday", 2)) == 5
    after = fly("tuesday", 2, **change)
    assert [each.status for each in after] == ["rejected"] + ["unreviewed"] * 5


def test_a_run_says_what_it_dropped_and_moved(survey, tmp_path):
    open_survey(survey).decide(open_survey(survey).contacts()[1], "confirmed", "analyst")
    label(tmp_path / "monday/DJI_0001.txt", MINES[1:2])
    result = add(tmp_path / "monday", survey, control="DJI_0001.JPG, 400, 300, {}, {}".format(*moved(3, 0)))
    assert "Dropped 1 unreviewed contact that this run did not find." in result.summary
    assert result.warnings[-1].startswith("MOVED: 1 confirmed contact, by up to 3.0 m")


def test_a_contact_that_was_given_another_id_in_the_table_is_not_doubled(survey, tmp_path):
    sql(survey, "UPDATE contacts SET contact_id = 'MINE-1' WHERE fid = 1")
    add(tmp_path / "monday", survey)
    assert [(each.contact_id == "MINE-1", each.views) for each in open_survey(survey).contacts()] == [(1, 1), (0, 1)]
