import itertools
import shutil
from functools import partial

import numpy as np
import pytest
import shapely

import holomine_engine as holomine
from holomine_engine import open_survey
from reviews import CORNER, draw, plain_survey
from scenes import label, moved, offset, photo, sql
from survey_play import state_of

POINTS = [(0, 0), (3, 0), (40, 0), (60, 0), (80, 0)]


@pytest.fixture
def copies(tmp_path):
    """Three copies of one survey, and its contacts' ids. Its last contact was confirmed before they were made."""
    names = plain_survey(tmp_path / "a.gpkg", POINTS, views=2)
    open_survey(tmp_path / "a.gpkg").decide(names[-1], "confirmed", "first")
    for name in "bc":
        shutil.copy(tmp_path / "a.gpkg", tmp_path / f"{name}.gpkg")
    return *(open_survey(tmp_path / f"{name}.gpkg") for name in "abc"), names


def merged(*surveys):
    """The contacts by id. Every order gives the same, and so does merging two at a time."""
    folder, states = surveys[0].path.parent, []
    for number, order in enumerate(itertools.permutations(survey.path for survey in surveys)):
        out, stepwise = folder / f"m{number}.gpkg", shutil.copy(order[0], folder / f"n{number}.gpkg")
        holomine.merge_surveys(order, out=out)
        for path in order[1:]:
            holomine.merge_surveys([path], out=stepwise)
        states += [state_of(out), state_of(stepwise)]
    assert all(state == states[0] for state in states)
    return {contact.contact_id: contact for contact in open_survey(out).contacts()}


def test_where_people_disagree_the_more_cautious_status_stands_and_is_listed(copies):
    a, b, c, names = copies
    a.decide(names[:3], "rejected", "first")
    b.decide(names[0], "confirmed", "second")
    c.decide(names[0], "unsure", "third")
    b.decide(names[1], "rejected", "second")
    a.decide(names[4], "rejected", "first")
    after = merged(a, b, c)
    assert [(after[name].status, after[name].disputed) for name in names] == [
        ("confirmed", True),
        ("rejected", False),
        ("rejected", False),
        ("unreviewed", False),
        ("rejected", False),  # Its confirmation was withdrawn, and the other copies only held the old decision.
    ]
    assert after[names[0]].decided_by == "second"


def test_a_settled_dispute_stays_settled_when_the_old_copies_are_merged_again(copies, tmp_path):
    a, b, _, names = copies
    a.decide(names[0], "confirmed", "first")
    b.decide(names[0], "rejected", "second")
    assert holomine.merge_surveys([a.path, b.path], out=tmp_path / "all.gpkg").disputed_count == 1
    whole = open_survey(tmp_path / "all.gpkg")
    whole.decide(names[0], "rejected", "third", reason="a leaf in all four views")
    contact = merged(whole, a, b)[names[0]]
    assert (contact.status, contact.disputed, len(whole.decisions())) == ("rejected", False, 4)


def test_the_note_names_both_classes_that_people_gave(copies):
    a, b, _, names = copies
    a.set_note(names[0], "by the track", "first")
    a.set_class(names[0], "OZM-72", "first")
    b.set_class(names[0], "PMN-2", "second")
    contact = merged(a, b)[names[0]]
    assert (contact.disputed, contact.note) == (True, "by the track; class: OZM-72 / PMN-2")


def test_notes_own_columns_and_edits_in_the_table_all_come_through(copies):
    a, b, _, names = copies
    for survey, who in ((a, "first"), (b, "second")):
        survey.set_note(names[0], f"from {who}", who)
        sql(survey.path, "ALTER TABLE contacts ADD COLUMN team TEXT")
        sql(survey.path, "UPDATE contacts SET team = ? WHERE fid = 1", who)
    sql(b.path, "UPDATE contacts SET status = 'unsure', class = 'KSF-1' WHERE fid = 2")
    a.decide(names[1], "rejected", "first")
    after = merged(a, b)
    assert (after[names[0]].note, after[names[0]].team) == ("from first; from second", "first; second")
    assert (after[names[1]].status, after[names[1]].kind, after[names[1]].disputed) == ("unsure", "KSF-1", True)


def test_a_destruction_settles_what_was_said_before_it_but_not_after(copies):
    a, b, _, names = copies
    a.decide(names[0], "confirmed", "first")
    b.decide(names[:2], "destroyed", "team 1")
    a.decide(names[1], "confirmed", "first")
    after = merged(a, b)
    assert [(after[name].status, after[name].disputed) for name in names[:2]] == [
        ("destroyed", False),
        ("confirmed", True),
    ]


def test_a_merge_and_a_split_in_one_copy_stand(copies):
    a, b, _, names = copies
    holomine.merge_contacts(a.path, contact=names[0], other=names[1], who="first")
    split = holomine.split_contact(a.path, contact=names[2], sightings=[6], who="first").contact_id
    assert {name: each.views for name, each in merged(a, b).items()} == {
        names[0]: 4, names[2]: 1, split: 1, names[3]: 2, names[4]: 2
    }  # fmt: skip


def test_a_contact_that_one_copy_merged_away_stays_if_another_decided_on_it(copies):
    a, b, _, names = copies
    holomine.merge_contacts(a.path, contact=names[0], other=names[1], who="first")
    a.decide(names[0], "rejected", "first")
    b.decide(names[1], "confirmed", "second")
    after = merged(a, b)
    assert [(after[name].status, after[name].views) for name in names[:2]] == [("rejected", 2), ("confirmed", 2)]
    assert after[names[1]].position == pytest.approx(CORNER + POINTS[1])


def test_two_objects_that_were_drawn_under_one_id_stay_two(copies):
    a, b, _, names = copies
    for survey, north in ((a, 30), (b, 60)):
        draw(survey.path, shapely.Point(CORNER + (0, north)), status="confirmed")
    drawn = [contact for name, contact in merged(a, b).items() if name not in names]
    assert sorted((each.position[1] - CORNER[1], each.status) for each in drawn) == [
        (30, "confirmed"),
        (60, "confirmed"),
    ]


def test_flights_of_two_surveys_are_joined_and_an_earlier_id_still_leads_to_its_contact(tmp_path):
    points = np.random.default_rng(0).uniform(0, 100, (10, 2))
    olds = plain_survey(tmp_path / "may.gpkg", points[:8])
    news = plain_survey(tmp_path / "june.gpkg", points[2:] + (2, -1), imaged=(100, 0, 200, 100))
    open_survey(tmp_path / "june.gpkg").decide(news[0], "confirmed", "analyst")
    after = merged(*(open_survey(tmp_path / f"{name}.gpkg") for name in ("may", "june")))
    assert sorted(contact.views for contact in after.values()) == [1] * 4 + [2] * 6
    with open_survey(tmp_path / "m0.gpkg").reading() as file:
        assert [flight.name for flight in file.flights()] == ["may", "june"]
        assert file.successor_of(olds[2]) == file.successor_of(news[0])
        assert file.successor_of(olds[2]).status == "confirmed"
        assert file.last_run["imaged_m2"] == pytest.approx(140**2 + 80 * 100)


def test_a_rejection_does_not_take_in_a_contact_that_another_copy_merged_into_it(copies):
    a, b, _, names = copies
    holomine.merge_contacts(a.path, contact=names[0], other=names[1], who="first")
    b.decide(names[0], "rejected", "second")
    after = merged(a, b)
    assert [(after[name].status, after[name].views) for name in names[:2]] == [("rejected", 2), ("unreviewed", 2)]


def test_a_dismissal_does_not_cover_a_flight_that_its_copy_did_not_have(tmp_path):
    points = np.random.default_rng(0).uniform(0, 100, (8, 2))
    names = plain_survey(tmp_path / "a.gpkg", points, flight="may")
    b = open_survey(shutil.copy(tmp_path / "a.gpkg", tmp_path / "b.gpkg"))
    b.decide(names[0], "destroyed", "team 1")
    assert len(plain_survey(tmp_path / "a.gpkg", points + (2, 1), flight="june")) == 8
    after = merged(open_survey(tmp_path / "a.gpkg"), b)
    (new,) = (each for name, each in after.items() if name not in names)
    assert (after[names[0]].views, new.status, new.sightings[0].flight) == (1, "unreviewed", "june")


def test_scrap_does_not_undo_a_find_nor_a_rejection_a_status_in_other_words(copies):
    a, b, _, names = copies
    a.decide(names[0], "found", "team 1")
    b.decide(names[0], "not_ordnance", "team 2")
    sql(a.path, "UPDATE contacts SET status = 'підтверджено' WHERE fid = 2")
    b.decide(names[1], "rejected", "second")
    after = merged(a, b)
    assert [(after[name].status, after[name].disputed) for name in names[:2]] == [("confirmed", 1), ("unreviewed", 1)]
    a.decide(names[0], "not_ordnance", "team 2")
    assert (a.contacts()[0].status, a.contacts()[0].disputed) == ("confirmed", True)


def test_one_find_imported_into_two_copies_is_one_contact(copies, tmp_path):
    a, b, _, names = copies
    near = a.contacts()[0]
    (tmp_path / "back.csv").write_text(f"contact_id,found,team,lon,lat\n,yes,B-2,{near.lon},{near.lat + 0.001}\n")
    for survey in (a, b):
        holomine.import_field_results(tmp_path / "back.csv", survey=survey.path)
    assert [each.decided_by for name, each in merged(a, b).items() if name not in names] == ["B-2"]


def test_a_control_point_outlives_a_later_run_without_it_in_another_copy(tmp_path):
    photo(tmp_path / "in/a.jpg")
    label(tmp_path / "in/a.txt", [(400, 300)])
    run = partial(holomine.locate_boxes, tmp_path / "in", labels=tmp_path / "in", height=10)
    run(out=tmp_path / "a.gpkg")
    shutil.copy(tmp_path / "a.gpkg", tmp_path / "b.gpkg")
    run(out=tmp_path / "a.gpkg", control="a.jpg, 400, 300, {}, {}".format(*moved(3, 0)))
    run(out=tmp_path / "b.gpkg")
    (contact,) = merged(open_survey(tmp_path / "a.gpkg"), open_survey(tmp_path / "b.gpkg")).values()
    assert offset(contact) == pytest.approx([3, 0], abs=0.05)
