import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from holomine_engine import open_survey
from holomine_engine.errors import InputError
from reviews import by_id, decide, plain_survey, undo
from scenes import label, locate, photo, sql


@pytest.fixture
def survey(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [(0, 0), (10, 0), None])
    return tmp_path / "s.gpkg"


def test_a_decision_is_recorded_with_who_when_and_its_pixel(survey):
    first, _, unplaced = by_id(survey)
    decide(survey, [first, unplaced], "rejected", who=" О'Ніл ")
    assert [row["status"] for row in by_id(survey).values()] == ["rejected", "unreviewed", "rejected"]
    recorded = sql(survey, 'SELECT contact_id, who, status, source, x_px, "when" FROM reviews')
    assert [row[:5] for row in recorded] == [
        (first, "О'Ніл", "rejected", "0-0.jpg", 50),
        (unplaced, "О'Ніл", "rejected", "0-0.jpg", 150),
    ]
    assert abs((datetime.now(UTC) - datetime.fromisoformat(recorded[0][5])).total_seconds()) < 600


def test_undo_goes_back_step_by_step_and_only_appends(survey):
    first, second, _ = by_id(survey)
    decide(survey, [first, second], "unsure")
    decide(survey, [first], "'; DROP TABLE contacts; --", "note")
    decide(survey, [first], "confirmed")
    states = []
    for _ in range(3):
        undo(survey)
        states.append((by_id(survey)[first]["status"], by_id(survey)[first]["note"], by_id(survey)[second]["status"]))
    assert states == [
        ("unsure", "'; DROP TABLE contacts; --", "unsure"),
        ("unsure", None, "unsure"),
        ("unreviewed", None, "unreviewed"),
    ]
    assert sql(survey, "SELECT count(*), sum(action = 'undo') FROM reviews") == [(8, 4)]
    with pytest.raises(InputError, match="nothing to undo"):
        undo(survey)


def test_a_colleagues_decision_is_not_undone_and_none_is_nameless(survey):
    decide(survey, list(by_id(survey)), "unsure", who="team 2")
    decide(survey, list(by_id(survey)), "confirmed", who="team 1")
    with pytest.raises(InputError, match="team 1's"):
        undo(survey, "team 2")
    with pytest.raises(InputError, match="name"):
        decide(survey, list(by_id(survey)), "rejected", who=" ")
    assert {row["status"] for row in by_id(survey).values()} == {"confirmed"}


def test_a_step_is_saved_whole_or_not_at_all(survey):
    with pytest.raises(InputError, match="no contact called gone"):
        decide(survey, [next(iter(by_id(survey))), "gone"], "rejected")
    with closing(sqlite3.connect(survey)) as other, pytest.raises(InputError, match="locked"):
        other.execute("BEGIN IMMEDIATE")
        open_survey(survey, wait_s=0.1).decide(next(iter(by_id(survey))), "rejected", "analyst")
    assert {row["status"] for row in by_id(survey).values()} == {"unreviewed"}
    assert sql(survey, "SELECT count(*) FROM reviews") == [(0,)]


def test_decisions_outlive_another_model_and_a_move(tmp_path):
    here = tmp_path / "here"
    photo(here / "a.jpg")
    label(here / "a.txt", [(100, 100), (400, 300), (700, 500)])
    survey = locate(here)[0]
    mine, leaf, noted = by_id(survey)
    decide(survey, [mine], "confirmed")
    decide(survey, [mine], "KSF-1", "class")
    decide(survey, [leaf], "rejected")
    decide(survey, [noted], "under the hedge", "note")
    there = Path(shutil.move(here, tmp_path / "there"))
    for pixels in ([(102, 99)], [(398, 301), (701, 500), (100, 100), (250, 250)]):
        label(there / "a.txt", pixels)
        after = by_id(locate(there)[0])
        assert [(after[name]["status"], after[name]["class"], after[name]["note"]) for name in (mine, leaf, noted)] == [
            ("confirmed", "KSF-1", None),
            ("rejected", "class 0", None),
            ("unreviewed", "class 0", "under the hedge"),
        ]
    assert (len(after), sql(there / "survey.gpkg", "SELECT count(*) FROM reviews")) == (4, [(4,)])


def test_a_rejection_does_not_pass_to_a_larger_object_that_takes_in_its_box(tmp_path):
    photo(tmp_path / "a.jpg")
    label(tmp_path / "a.txt", [(400, 300)])
    survey = locate(tmp_path)[0]
    decide(survey, list(by_id(survey)), "rejected")
    (tmp_path / "a.txt").write_text("0 0.52 0.5 0.1 0.1\n")
    assert sorted(row["status"] for row in by_id(locate(tmp_path)[0]).values()) == ["rejected", "unreviewed"]
