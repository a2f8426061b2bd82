import numpy as np
import pyproj
import pytest

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from reviews import CORNER, by_id, decide, plain_survey
from scenes import rows, sql


def compare(folder):
    result = run_job(
        "compare-surveys", {"old": folder / "old.gpkg", "new": folder / "new.gpkg", "out": folder / "c.gpkg"}
    )
    return by_id(folder / "c.gpkg"), result


def test_not_seen_again_needs_all_of_the_spot_to_be_imaged(tmp_path):
    stays, gone, edge, beyond, leaf, lost = plain_survey(
        tmp_path / "old.gpkg", [(10, 10), (30, 10), (58, 10), (90, 10), (30, 40), None], imaged=(0, 0, 100, 50)
    )
    decide(tmp_path / "old.gpkg", [leaf], "rejected")
    decide(tmp_path / "old.gpkg", [gone], "confirmed")
    same, new, first_look = plain_survey(tmp_path / "new.gpkg", [(11, 12), (10, 30), (10, 70)], imaged=(0, 0, 60, 100))
    changes, result = compare(tmp_path)
    assert {name: row["change"] for name, row in changes.items()} == {
        same: "unchanged", new: "new", first_look: "new", gone: "not_seen", edge: "not_imaged", beyond: "not_imaged",
        lost: "unplaced",
    }  # fmt: skip
    assert (changes[same]["old_id"], changes[gone]["status"], changes[new]["reason"]) == (stays, "confirmed", None)
    assert "earlier survey did not image" in changes[first_look]["reason"]
    assert result.warnings[0] == "NOT COMPARED: 2 contacts on ground that was not imaged again."
    assert (
        len(rows(tmp_path / "c.gpkg", "sightings"))
        == sql(tmp_path / "c.gpkg", "SELECT count(jpeg) FROM crops")[0][0]
        == 7
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_gps_shift_is_taken_out_so_that_close_contacts_pair_rightly(tmp_path, seed):
    rng = np.random.default_rng(seed)
    points = 2.0 * np.array(np.unravel_index(rng.choice(400, 70, replace=False), (20, 20))).T + rng.uniform(
        -0.4, 0.4, (70, 2)
    )
    olds = plain_survey(tmp_path / "old.gpkg", points[:60])
    news = plain_survey(tmp_path / "new.gpkg", points[10:] + rng.normal((2.1, -1.7), 0.1, (60, 2)))
    changes = compare(tmp_path)[0]
    assert [changes[name]["old_id"] for name in news] == [*olds[10:], *[None] * 10]
    assert {changes[name]["change"] for name in olds[:10]} == {"not_seen"}


def test_a_rejection_or_another_class_never_hides_a_change(tmp_path):
    leaf, mine, shell = plain_survey(tmp_path / "old.gpkg", [(10, 10), (50, 10), (90, 10)], kinds=["a", "a", "b"])
    decide(tmp_path / "old.gpkg", [leaf], "rejected")
    near_leaf, near_mine, near_shell = plain_survey(
        tmp_path / "new.gpkg", [(12, 10), (51, 10), (90, 11)], kinds=["a"] * 3
    )
    decide(tmp_path / "new.gpkg", [near_mine], "rejected")
    changes = compare(tmp_path)[0]
    assert [changes[name]["change"] for name in (near_leaf, mine, near_shell, shell)] == ["new", "not_seen"] * 2


def test_surveys_in_two_utm_zones_are_compared_and_an_empty_one_too(tmp_path):
    plain_survey(tmp_path / "old.gpkg", [(0, 0)])
    corner = np.array(pyproj.Transformer.from_crs(32636, 32637, always_xy=True).transform(*CORNER))
    plain_survey(tmp_path / "new.gpkg", [(0.5, 0)], epsg=32637, corner=corner)
    assert [(row["change"], row["moved_m"]) for row in compare(tmp_path)[0].values()] == [("unchanged", 0.5)]
    (tmp_path / "new.gpkg").unlink()
    plain_survey(tmp_path / "new.gpkg", [])
    assert [row["change"] for row in compare(tmp_path)[0].values()] == ["not_seen"]


def test_no_survey_and_no_reviewed_comparison_is_written_over(tmp_path):
    for name in ("old", "new", "third"):
        plain_survey(tmp_path / f"{name}.gpkg", [(0, 0)])
    compare(tmp_path)
    sql(tmp_path / "c.gpkg", "UPDATE contacts SET status = 'confirmed'")
    for out, cause in (("c", "holds decisions"), ("third", "not a comparison"), ("new", "three different files")):
        with pytest.raises(InputError, match=cause):
            run_job(
                "compare-surveys",
                {name: tmp_path / f"{file}.gpkg" for name, file in (("old", "old"), ("new", "new"), ("out", out))},
            )
