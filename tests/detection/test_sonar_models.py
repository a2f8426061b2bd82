import json

import numpy as np
import pytest

from holomine_engine.detection.boxes import Boxes
from holomine_engine.detection.card import Card
from holomine_engine.detection.evaluation.matching import Outcome, judge
from holomine_engine.detection.evaluation.metrics import Tally
from holomine_engine.detection.labels import read_boxes
from holomine_engine.jobs.api import run_job
from holomine_engine.sonar.sensor import SONAR


@pytest.fixture(scope="module")
def renders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sonar")
    for seed in (101, 102):
        run_job("simulate-sonar", {"count": 8, "seed": seed, "out": folder / f"site {seed}"})
    return folder


def test_a_card_of_format_1_is_for_photos():
    assert Card.from_json(json.dumps({"format": 1, "classes": ["PFM-1"]}), "old.onnx").sensor == "photos"


def test_the_shipped_sonar_model_is_small_and_credits_its_data():
    card = SONAR.detector().card
    assert SONAR.shipped.stat().st_size <= 7_000_000
    assert (card.classes, "Santos" in card.training[-1]["credit"]) == (["object"], True)


def test_pd_at_a_number_of_false_alarms_matches_a_worked_example():
    def boxes(lefts, scores):
        return Boxes(np.array([[x, 0, x + 9, 9] for x in lefts], float), np.array(scores), np.zeros(len(lefts), int))

    found, truth = boxes([0, 500, 100, 600, 200], [0.9, 0.8, 0.7, 0.4, 0.3]), boxes([0, 100, 200, 300], [1.0] * 4)
    verdicts, best = judge(found, truth, np.ones(4, bool), by_centre=True)
    tally = Tally([Outcome(None, truth, np.ones(4, bool), found, verdicts, verdicts, best, "")])
    assert [tally.within(false) for false in (0, 1.5, 2)] == [(0.25, 0.9), (0.5, 0.7), (0.75, 0.3)]


def test_a_stray_whole_number_after_a_box_is_not_its_score(tmp_path):
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.2 0.1    5")
    corners, _, scores = read_boxes(tmp_path / "a.txt", 100, 100)
    assert (corners.round().tolist(), scores.tolist()) == ([[40, 45, 60, 55]], [1])


def test_pd_is_given_by_the_square_kilometre_where_the_scale_is_known(renders, tmp_path):
    figures = run_job("evaluate-detector", {"data": renders, "min_score": 0.3, "out": tmp_path / "r.html"}).figures
    assert (figures["pd"]["false_alarms"], figures["recall"] > 0.7) == ("a km2", True)
    assert "against false alarms a km2" in (tmp_path / "r.html").read_text()


def test_pd_is_given_by_the_image_on_unscaled_waterfalls_and_every_class_is_an_object(data, tmp_path):
    for name in ("0001_2015", "0003_2015"):
        for part, suffix in (("images", ".jpg"), ("labels", ".txt")):
            (tmp_path / name).with_suffix(suffix).write_bytes((data / f"sonar/2015/{part}/{name}{suffix}").read_bytes())
    labels = sum(len(path.read_text().strip().splitlines()) for path in tmp_path.glob("*.txt"))
    figures = run_job("evaluate-detector", {"data": tmp_path, "sensor": "sonar", "out": tmp_path / "r.html"}).figures
    assert (figures["pd"]["false_alarms"], figures["objects"], figures["out_of_sample"]) == ("an image", labels, False)


def test_tuning_the_sonar_model_on_plain_tiles_keeps_what_it_knew(renders, tmp_path):
    for path in [*renders.glob("*/images/*"), *renders.glob("*/labels/*")]:
        (site := tmp_path / "tiles" / path.parts[-3]).mkdir(parents=True, exist_ok=True)
        (site / path.name).write_bytes(path.read_bytes())
    result = run_job(
        "train-detector",
        {"data": tmp_path / "tiles", "steps": 3, "threshold": 0.3, "out": tmp_path / "m.onnx", "sensor": "sonar"},
    )
    tuned, shipped = SONAR.detector(tmp_path / "m.onnx"), SONAR.detector()
    assert tuned.has_judge and tuned.card.exemplars
    # A tile is far larger than the crops from which the 8-bit ranges are set, and its boxes must reach its far corner.
    assert tuned.detect(np.full((1024, 1024, 3), 80, np.uint8), 0).centres.max(axis=0).min() > 1000
    assert tuned.card.training[-1]["start_sha256"] == shipped.sha256
    assert min(result.figures["recall"], result.figures["precision"]) > 0.6
