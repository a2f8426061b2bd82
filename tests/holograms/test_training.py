import numpy as np
import pytest
import torch

from holomine_engine.errors import InputError
from holomine_engine.holograms.library import read_library
from holomine_engine.holograms.model import Classifier, channels
from holomine_engine.holograms.sample import rough_ground
from holomine_engine.holograms.training import job, trials
from holomine_engine.holograms.training.baselines import NETWORKS
from holomine_engine.holograms.training.scoring import Answers, Scorer
from holomine_engine.holograms.training.soil import Soil
from holomine_engine.jobs.api import run_job
from radar import bands, import_arrays
from scenes import rows


@pytest.fixture(scope="module")
def trained(library, tmp_path_factory):
    out = tmp_path_factory.mktemp("model") / "model.onnx"
    return out, run_job("train-holograms", {"scans": library, "steps": 12, "baseline_steps": 1, "out": out})


def test_the_report_has_every_model_and_split_with_the_strict_one_first(trained):
    out, result = trained
    assert result.figures["strict"]["HoloMine"]["auc"][0] > 0.9
    assert result.summary[0].startswith("Strict split")
    assert all(set(NETWORKS) < result.figures[test].keys() for test in ("strict", "shared", "air"))
    page = out.with_suffix(".html").read_text()
    assert (
        page.index("unseen soil") < page.index("shared soil") < page.index("objects in air") < page.index("clay-holes")
    )
    assert sorted(path.name for path in out.parent.iterdir()) == ["model.html", "model.onnx"]


def test_looking_the_soil_up_works_only_on_shared_soil(trained):
    shared, strict = (trained[1].figures[test]["Soil look-up"]["object"][0] for test in ("shared", "strict"))
    assert shared > 0.9
    assert strict < 0.6


def classified_in_new_soil(scans, model, folder):
    """The sightings of a mine and a pot in new soil, and of a scan from training, by their p_mine."""
    mine, pot = (bands(scans / f"{name}.tif")[0] for name in ("in_bas_01_A", "in_bas_11_A"))
    soil = 12000 * rough_ground(np.random.default_rng(9), 0.02, mine.shape)
    import_arrays(folder, {"mine": 1j * mine + soil, "pot": 1j * pot + soil, "learnt": mine})
    run_job("classify-holograms", {"scans": folder / "scans", "model": model, "out": folder / "s.gpkg"})
    return sorted(rows(folder / "s.gpkg", "sightings"), key=lambda row: -row["p_mine"])


def test_a_model_that_knows_objects_only_where_they_stood_gives_no_verdict(trained, library, tmp_path):
    found = classified_in_new_soil(library, trained[0], tmp_path)
    assert [row["source"] for row in found] == ["mine.tif", "learnt.tif", "pot.tif"]
    assert {(row["class"], row["object"]) for row in found} == {("undecided", None)}
    assert found[0]["worth"] == "no better than chance"


def test_a_model_that_beats_chance_finds_a_mine_in_new_soil_and_never_rules_one_out(library, tmp_path):
    # In scans 12 cm wide an object has no room to move. An empty stand shows the room's echo.
    arrays = {path.stem: bands(path)[0][4:28, 2:26] for path in library.glob("*.tif")}
    rng = np.random.default_rng(0)
    arrays |= {f"in_bas_10_{heading}": 1500 * rough_ground(rng, 0.001, (24, 24)) for heading in "ABC"}
    import_arrays(tmp_path / "small", arrays)
    scans = tmp_path / "small/scans"
    run_job("train-holograms", {"scans": scans, "steps": 1, "baseline_steps": 0, "out": tmp_path / "m.onnx"})
    mine, learnt, pot = classified_in_new_soil(scans, tmp_path / "m.onnx", tmp_path)
    assert (mine["source"], mine["class"], mine["worth"]) == ("mine.tif", "mine", "better than chance")
    assert (pot["class"], learnt["class"]) == ("undecided", "undecided")
    assert pot["p_mine"] < 0.2
    assert mine["object"] in ("pmn4", "pmn1", "vs50")


def test_a_model_that_does_not_beat_chance_says_so_and_a_stopped_run_resumes(library, tmp_path, monkeypatch):
    # Each mine now has a twin among the other objects.
    kinds = {1: "mine", 2: "clutter", 3: "mine", 8: "clutter", 9: "mine", 11: "clutter"}
    lines = [f"{number},<i>{number},{kind},50,50,50" for number, kind in kinds.items()]
    (tmp_path / "objects.csv").write_text("\n".join(["id,name,class,length_mm,width_mm,height_mm", *lines]))
    options = {
        "scans": library,
        "objects": tmp_path / "objects.csv",
        "steps": 1,
        "baseline_steps": 0,
        "out": tmp_path / "m.onnx",
    }
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(job, "train_matcher", lambda lesson: 1 / 0)
        run_job("train-holograms", options)
    monkeypatch.delattr(trials, "held_out_evidence")
    assert "every verdict" in run_job("train-holograms", options).summary[1]
    assert not Classifier(tmp_path / "m.onnx").card.beats_chance
    assert "<i>" not in (tmp_path / "m.html").read_text()


def test_no_fold_trains_on_what_it_is_tested_on(library):
    scans, _ = read_library(library, None)
    for way, unit in ((trials.WHOLE, scans.item), (trials.POSES, scans.heading)):
        rounds = trials.lessons(scans, way, 0.14, 1, 0)
        assert (sum(held for _, held in rounds) == 1).all()
        for lesson, held in rounds:
            assert not set(unit[lesson.air]) & set(unit[held])
            assert set(scans.patch[lesson.soil]) == {1, 2, 4, 5}
    # With next to no object in them, the test scenes show which soil they were made of.
    for field in trials.scenes_to_test(scans, 1e-6, 0)[trials.STRICT].fields:
        ratios = field / scans.soil
        assert scans.patch[ratios.std(axis=(1, 2)).argmin()] in (3, 6)


def test_roc_auc_equals_a_count_of_pairs_and_calibration_finds_the_true_slope(library):
    scorer, rng = Scorer(read_library(library, None)[0]), np.random.default_rng(0)
    item = np.repeat(np.arange(6), 1500)
    true_log_odds = rng.normal(np.where(item < 3, 0.5, -0.5), 1)
    pairs_in_order = true_log_odds[item < 3, None] > true_log_odds[item >= 3]
    assert scorer.auc(true_log_odds, item).value == pytest.approx(pairs_in_order.mean())
    line = scorer.calibration(Answers(np.outer(4 * true_log_odds, scorer.mines), item))
    assert (line.slope, line.intercept) == pytest.approx((0.25, 0), abs=0.03)


def test_the_soil_model_leaves_new_soil_uncorrelated():
    rng = np.random.default_rng(0)
    grounds = np.array([rough_ground(rng, 0.02) for _ in range(60)]) + rng.normal(0, 0.005, (60, 51, 62, 2)) @ (1, 1j)
    soil, echoes = Soil(grounds[:40]), torch.from_numpy(channels(grounds[40:]))
    before, after = (
        np.corrcoef(planes[..., 1:].ravel(), planes[..., :-1].ravel())[0, 1]
        for planes in ((soil.down @ echoes @ soil.along).numpy(), soil(echoes)[0][:, :2].numpy())
    )
    assert before > 0.9
    assert abs(after) < 0.1


def test_too_few_objects_are_refused(library, tmp_path):
    names = ("in_bas_01_A", "in_bas_08_A", "1_25")
    import_arrays(tmp_path, {name: bands(library / f"{name}.tif")[0] for name in names})
    with pytest.raises(InputError, match="needs 2 mines"):
        run_job("train-holograms", {"scans": tmp_path / "scans", "out": tmp_path / "m.onnx"})
