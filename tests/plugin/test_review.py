import subprocess
import sys

import numpy as np
import pytest

from holomine_engine.jobs.api import run_job
from reviews import CORNER, by_id, plain_survey
from scenes import rows, sql

HALF_WRITTEN = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("UPDATE crops SET jpeg = NULL")
os._exit(1)
"""


def test_keys_decide_in_order_of_score_and_the_map_follows(qgis, tmp_path):
    survey, points = tmp_path / "Поле 7.gpkg", [(0, 0), (50, 0), (50, 50), (0, 50), None]
    names = plain_survey(survey, points, views=3, kinds=["PFM-1"] * 4 + ["KSF-1"])
    seen = qgis.drive("review_scenarios.keys", survey=survey, note="<b>1 s</b> =1+1")
    assert seen["order"] == names[:4]
    assert np.array(seen["centres"]) - CORNER == pytest.approx(np.array(points[:4]), abs=0.01)
    assert "no position" in seen["unplaced"]
    assert (seen["skipped"], seen["undone"], seen["progress"]) == (names[3], names[3], "4 of 5 reviewed")
    statuses = ["confirmed", "unsure", "rejected", "unreviewed", "confirmed"]
    assert [row["status"] for row in by_id(survey).values()] == seen["on_map"] == statuses
    assert (by_id(survey)[names[4]]["class"], by_id(survey)[names[4]]["note"]) == ("PFM-1", "<b>1 s</b> =1+1")
    assert sql(survey, "SELECT DISTINCT who FROM reviews") == [("Аналітик",)]
    assert sql(survey, "SELECT count(*) FROM reviews WHERE status = 'rejected'") == [(2,)], "a held key decided"
    assert (seen["snapping"], "First click the views" in seen["refusal"]) == (False, True)


def test_decisions_bring_contacts_like_the_confirmed_ones_forward(qgis, tmp_path):
    survey = tmp_path / "s.gpkg"
    names = plain_survey(survey, [(10 * index, 0) for index in range(40)])
    mines = [names[0], names[2], *names[-5:]]
    for name in names:
        features = np.array([name in mines, name not in mines], "<f2").tobytes().hex()
        own = f"SELECT fid FROM sightings WHERE contact_id = '{name}'"
        sql(survey, f"UPDATE crops SET features = x'{features}' WHERE fid IN ({own})")
    leaves = [name for name in names if name not in mines]
    seen = qgis.drive("review_scenarios.learning", survey=survey, leaves=leaves, picture=str(tmp_path / "panel.png"))
    assert set(mines) < set(seen["order"])
    assert seen["outlook"][0] is False
    assert "among the unreviewed: 0 to" in seen["outlook"][1]
    assert [row["status"] for row in by_id(survey).values()].count("unreviewed") == 26


def test_a_group_is_decided_only_as_far_as_it_is_shown(qgis, tmp_path):
    survey = tmp_path / "s.gpkg"
    plain_survey(survey, [(index, 0) for index in range(60)])
    sql(survey, "UPDATE contacts SET lookalike = 1")
    seen = qgis.drive("review_scenarios.group", survey=survey)
    rejected = {name for name, row in by_id(survey).items() if row["status"] == "rejected"}
    assert 6 <= len(seen["shown"]) < 60
    assert f"{len(seen['shown'])} of 60" in seen["hint"]
    assert rejected == set(seen["shown"]) - {seen["shown"][2]}
    assert seen["next"] and not set(seen["next"]) & set(seen["shown"])


def test_the_mouse_splits_merges_and_adds(qgis, flight, tmp_path):
    survey = tmp_path / "s.gpkg"
    before = run_job("detect-photos", {"folder": flight[1] / "photos", "out": survey}).figures["contact_count"]
    seen = qgis.drive("review_scenarios.edit", survey=survey, pixel=[140, 160])
    assert (seen["split"][0].startswith("Split"), seen["split"][1]) == (True, 1)
    assert (seen["merge"][0].startswith("Merged"), seen["merge"][1]) == (True, seen["views"])
    firsts = {row["contact_id"]: row for row in reversed(rows(survey, "sightings"))}
    dragged, clicked = list(firsts.values())[:2]
    assert clicked["source"] == seen["turned_to"] != seen["source"]
    assert (clicked["x_px"], clicked["y_px"]) == pytest.approx((140, 160), abs=1)
    assert np.array([dragged["w_px"], dragged["h_px"]]) * seen["zoom"] == pytest.approx([60, 30], abs=0.1)
    assert seen["on_map"] == len(by_id(survey)) == before + 2


def test_killing_qgis_loses_no_decision(qgis, tmp_path):
    survey, log = tmp_path / "s.gpkg", tmp_path / "log"
    names = plain_survey(survey, [(index % 50, index // 50) for index in range(1500)])
    for after_s in (0.41, 0.73):
        with pytest.raises(AssertionError, match=r"code (-9|137)"):
            qgis.drive("review_scenarios.killed", survey=survey, log=log, after_s=after_s)
    # And once for certain in the middle of a write, which leaves a journal to roll back.
    subprocess.run([sys.executable, "-c", HALF_WRITTEN, survey])
    assert survey.with_name("s.gpkg-journal").stat().st_size > 0
    resumed_at, on_map = qgis.drive("review_scenarios.resume", survey=survey)
    rejected = [name for name, row in by_id(survey).items() if row["status"] == "rejected"]
    assert len(log.read_text().split()) > 3
    assert set(log.read_text().split()) <= set(rejected)
    assert resumed_at in set(names) - set(rejected)
    assert on_map == 1500
    assert sorted(name for (name,) in sql(survey, "SELECT contact_id FROM reviews")) == sorted(rejected)
    assert sql(survey, "PRAGMA integrity_check") == [("ok",)]


def test_the_sample_project_opens_for_review_on_a_laptop(qgis):
    seen = qgis.drive("review_scenarios.sample")
    assert len(seen["tree"]) == 6
    assert all(valid for layers in seen["tree"].values() for valid in layers)
    assert (seen["contact"][-2:], seen["size"]) == ("-1", [1366, 768])
    assert 8 < seen["across_m"] < 50


def test_help_shows_the_manual(qgis):
    first, linked = qgis.drive("review_scenarios.help_pages")
    assert ("not known to be safe" in first, "look-alike" in linked, "##" in linked) == (True, True, False)
