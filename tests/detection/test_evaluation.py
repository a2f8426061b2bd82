import html
import os

import numpy as np
import pytest
from PIL import Image
from scipy.stats import binomtest

from holomine_engine.detection.boxes import Boxes
from holomine_engine.detection.evaluation.matching import FALSE, HIT, IGNORED, Outcome, judge
from holomine_engine.detection.evaluation.metrics import Tally, binomial
from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from scenes import ground, with_mines

SITE = "&script;x" if os.name == "nt" else "<script>x"  # Windows allows no < in a name.


def boxes(lefts, scores=None):
    corners = np.array([[left, 0, left + 20, 20] for left in lefts], float).reshape(-1, 4)
    return Boxes(corners, np.array(scores or [1.0] * len(lefts)), np.zeros(len(lefts), int))


def test_a_box_counts_once_by_its_centre_and_slivers_count_neither_way():
    found, truth = boxes([9, 2, 111, 205], [0.9, 0.8, 0.7, 0.6]), boxes([0, 100, 200])
    counted = np.array([True, True, False])
    assert judge(found, truth, counted, by_centre=True)[0].tolist() == [HIT, FALSE, FALSE, IGNORED]
    assert judge(found, truth, counted, by_centre=False)[0].tolist() == [FALSE, HIT, FALSE, IGNORED]


def test_the_figures_match_a_worked_example():
    found, truth, counted = boxes([0, 500, 100, 600], [0.9, 0.8, 0.7, 0.2]), boxes([0, 100, 200, 300]), np.ones(4, bool)
    verdicts, best = judge(found, truth, counted, by_centre=True)
    tally = Tally([Outcome(None, truth, counted, found, verdicts, verdicts, best, "")])
    expected = {"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7, "map50": (1 + 2 / 3) / 4}
    assert tally.figures(0.5) == pytest.approx(expected)
    assert (tally.recall_at(0.85), tally.recall_at(0.6), tally.threshold_for(0.5)) == (0.25, 0.5, 0.7)
    assert tally.intervals(0.5)["recall"] == pytest.approx(tuple(binomtest(2, 4).proportion_ci()))


@pytest.mark.parametrize(("found", "objects"), [(0, 10), (10, 10), (41, 48)])
def test_intervals_are_the_exact_binomial_ones(found, objects):
    assert binomial(found, objects) == pytest.approx(tuple(binomtest(found, objects).proportion_ci()))


@pytest.fixture
def labelled(tmp_path):
    """Two labelled mines, one label on bare ground, a sliver on the edge, and a mine with no label."""
    (site := tmp_path / "set" / SITE).mkdir(parents=True)
    Image.fromarray(with_mines(ground(), [(100, 100), (400, 300), (700, 500)])).save(site / "a&b.png")
    lines = [f"0 {x / 800} {y / 600} {34 / 800} {34 / 600}" for x, y in [(100, 100), (400, 300), (200, 500)]]
    (site / "a&b.txt").write_text("\n".join([*lines, f"0 {3 / 800} 0.5 {6 / 800} {20 / 600}"]))
    return tmp_path / "set"


def test_the_report_counts_what_was_planted_and_keeps_names_as_text(labelled, tmp_path):
    figures = run_job("evaluate-detector", {"data": labelled, "gsd": 0.375, "out": tmp_path / "r.html"}).figures
    assert [figures[name] for name in ("objects", "found", "false_alarms", "out_of_sample")] == [3, 2, 1, True]
    assert figures["false_per_ha"] == pytest.approx(10_000 / (3 * 2.25))
    page = (tmp_path / "r.html").read_text()
    assert "<script>" not in page
    assert all(text in page for text in ("Misses: 1", "False alarms: 1", html.escape(f"{SITE}/a&b.png"), "by size"))


def test_labels_of_other_classes_are_an_error_and_not_a_score_of_zero(labelled, tmp_path):
    with pytest.raises(InputError, match="AT mine, submunition, projectile, but the labels are PMN"):
        run_job("evaluate-detector", {"data": labelled, "classes": "PMN", "out": tmp_path / "r.html"})


def test_the_shipped_model_knows_that_it_was_trained_on_the_public_tiles(data, tmp_path):
    (folder := tmp_path / "renamed").mkdir()
    for number, path in enumerate(sorted(data.glob("pfm1/2021-04-14/images/*"))[:5]):
        Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(folder / f"{number}.jpg", quality=70)
        (folder / f"{number}.txt").touch()
    result = run_job("evaluate-detector", {"data": folder, "out": tmp_path / "r.html"})
    assert result.warnings[0].startswith("Not out-of-sample: the model was trained on 5 of these 5 images")
