import importlib

import numpy as np
import pytest

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.risk import candidates, time_test, validation
from holomine_engine.risk.labelled import Labelled
from holomine_engine.risk.risk_model import read_model
from holomine_engine.scores.ranking import roc_auc
from holomine_engine.work.progress import Progress
from minefields import cells_of, featured, province, table, train

QUICK = ["kernel", "learned-kernel"]


def auc(result, key="default", scheme=0):
    return result.figures["figures"][scheme][key]["roc_auc"]


def test_the_default_is_simple_until_another_feature_matters(tmp_path):
    _, plain = train(featured(tmp_path / "a"))
    _, lowland = train(featured(tmp_path / "b", lowland=1.5))
    assert (plain.figures["model"], lowland.figures["model"] in ("logistic", "trees", "combined")) == (
        "learned-kernel",
        True,
    )
    assert auc(plain) > auc(plain, "distance") + 0.05
    assert not {"reland", "tabnet"} & set(plain.trials[0])


def scores_of(model, cells):
    fitted = read_model(model).whole.model
    return fitted.score({name: cells[name] for name in fitted.features})


def test_without_negatives_it_learns_a_ranking_that_is_nearly_as_good_and_says_so(tmp_path):
    full, _ = train(featured(tmp_path / "full"), models=QUICK)
    model, result = train(featured(tmp_path / "a", label=lambda own: np.where(own["label"] == 1, 1, -1)), models=QUICK)
    assert (result.learnt_from, result.ranking) == ("hazards", True)
    assert "RANKING ONLY" in (tmp_path / "a/model_report.html").read_text()
    elsewhere = cells_of(featured(tmp_path / "b", seed=3))
    ours, best = (
        roc_auc(*(scores_of(each, elsewhere)[elsewhere["label"] == label] for label in (1, 0)))
        for each in (model, full)
    )
    assert ours > best - 0.02


def test_cleared_land_given_as_surveyed_does_not_turn_the_map_upside_down(tmp_path):
    cells = cells_of(featured(tmp_path / "a", side=60))
    cleared = cells["ev_dist"] < 1.2
    grid = featured(tmp_path / "b", side=60, label=lambda own: np.where(own["label"] == 1, 1, cleared - 1))
    model, result = train(grid, models=QUICK)
    assert (result.learnt_from, "run against the events" in result.warnings[0]) == ("hazards", True)
    assert np.corrcoef(scores_of(model, cells), cells["ev_dist"])[0, 1] < -0.3
    with pytest.raises(InputError, match="run against the events"):
        train(grid, learn_from="surveys")


def test_a_model_that_loses_to_the_distance_rule_is_not_chosen():
    def figures(*aucs):
        return {number: {"roc_auc": auc} for number, auc in enumerate(aucs)}

    # "erratic" is within one standard error of the best, and the distance rule is not.
    results = {"erratic": figures(0.5, 1, 0.85), "distance": figures(0.8, 0.8, 0.8), "good": figures(0.81, 0.81, 0.81)}
    assert validation.simplest_good(results) == "good"


def dated_events(folder, moved_km):
    """Accidents round reports, with seizures elsewhere. Those after 2010 lie this far east of the reports."""
    rng = np.random.default_rng(0)
    sites, towns = rng.random((2, 25, 2)) * 0.4 + (36.04, 49.04)
    years = rng.integers(2000, 2016, 400)
    accidents = sites[rng.integers(25, size=400)] + rng.normal(0, 0.004, (400, 2))
    accidents[:, 0] += (years > 2010) * moved_km / 73
    lon, lat = np.vstack([accidents, np.repeat(towns, 8, axis=0) + rng.normal(0, 0.004, (200, 2))]).T
    kinds = ["Accidente"] * 400 + ["Seizure"] * 200
    events = table(folder / "e.csv", lon=lon, lat=lat, type=kinds, year=[*years, *rng.integers(2000, 2016, 200)])
    cells = province(folder, side=60, label=None, height=None, soil=None)[0]
    run_job("add-features", {"grid": cells, "events": events, "out": folder / "g.gpkg"})
    return folder / "g.gpkg", int((years > 2010).sum())


def test_events_alone_teach_which_types_matter_and_the_test_back_in_time_sees_no_later_event(tmp_path):
    grid, later = dated_events(tmp_path, moved_km=0)
    _, result = train(grid, models=QUICK, test_year=2010)
    test = result.time_test
    assert (result.learnt_from, result.ranking, test.accidents, test.types) == ("events", True, later, ["Accidente"])
    assert test.share > max(0.8, test.distance_share + 0.05)
    assert train(dated_events(tmp_path, moved_km=4)[0], models=QUICK, test_year=2010)[1].time_test.share < 0.25


def test_a_tie_at_the_edge_of_the_top_land_counts_as_chance_would():
    assert time_test.share_in_top(np.ones(100), np.ones(7)) == pytest.approx(0.05)
    assert time_test.share_in_top(np.arange(100), np.array([99, 95, 94, 0])) == pytest.approx(0.5)


def test_shuffled_labels_give_a_half(tmp_path):
    _, result = train(featured(tmp_path, side=60, label=lambda own: np.random.default_rng(1).permutation(own["label"])))
    assert [own["roc_auc"] for own in result.figures["figures"][0].values()] == pytest.approx([0.5] * 7, abs=0.05)


def test_events_that_made_their_own_cells_label_do_not_fool_validation(tmp_path):
    holding = cells_of(featured(tmp_path / "a", side=60))["ev_in"] > 0
    chance = np.random.default_rng(1).random(len(holding)) < 0.03
    grid = featured(tmp_path / "b", side=60, label=lambda own: (holding | chance).astype(int))
    assert auc(train(grid, models=["distance"])[1]) == pytest.approx(0.5, abs=0.08)
    assert auc(train(grid, models=["distance"], with_event_cells=True)[1]) > 0.75


def test_ids_coordinates_districts_and_leaks_are_not_features(tmp_path):
    grid = featured(
        tmp_path,
        OBJECTID=lambda own: np.random.default_rng(0).permutation(len(own["lon"])),
        serial=lambda own: np.arange(len(own["lon"])),
        across=lambda own: own["lon"] * 1000,
        region=lambda own: [name.lower() + "!" for name in own["district"]],
        state=lambda own: np.where(own["label"] == 1, "CHA", "none"),
        near_hazard=lambda own: own["label"] + np.random.default_rng(0).normal(0, 0.3, len(own["lon"])),
    )
    _, result = train(grid, models=["logistic"])
    assert [name for name in result.figures["features"] if not name.startswith("ev_")] == ["height", "soil"]
    assert sum("gives the label away" in line for line in result.warnings) == 2
    assert "near_hazard" in train(grid, models=["logistic"], include=["near_hazard"])[1].figures["features"]


def test_no_fit_and_no_choice_sees_the_district_that_it_is_tested_on():
    districts = np.repeat(list("abcdefg"), 20)
    cells = Labelled(
        np.arange(140), np.arange(140) % 2, districts, {"district": districts, "label": np.arange(140) % 2}
    )

    class Spy:
        """Right only in the districts `good`, and it refuses to score cells that it learnt from."""

        def __init__(self, learnt, good):
            self.learnt, self.good = set(learnt.districts), good

        def score(self, columns):
            assert not self.learnt & set(columns["district"])
            return columns["label"] * np.isin(columns["district"], self.good)

    spies = {
        key: candidates.Candidate(key, lambda learnt, good=good: Spy(learnt, good))
        for key, good in (("plain", []), ("lucky", ["a", "f"]))
    }
    assert validation.out_of_fold(spies["lucky"], cells, Progress()).sum() == 20
    choices = {
        "".join(sorted(set(districts[group]))): key
        for group, key in validation.nested_choices(spies, cells, Progress())
    }
    assert choices == {"af": "plain", "bg": "lucky", "c": "lucky", "d": "lucky", "e": "lucky"}


def test_without_districts_it_uses_spatial_blocks_and_the_report_keeps_names_as_text(tmp_path):
    grid = featured(tmp_path, **{"<b>wet</b>": lambda own: own["height"] < 270}, lowland=1.5, district=None)
    train(grid, models=["kernel,logistic"])
    page = (tmp_path / "model_report.html").read_text()
    assert "<b>" not in page
    assert all(
        text in page
        for text in ("&lt;b&gt;wet", "Block 10", "Distance rule", "Mean rHeight by district", "Calibration")
    )


def test_a_model_is_tested_and_fine_tuned_in_a_region_where_other_things_matter(tmp_path):
    home, abroad = featured(tmp_path / "a"), featured(tmp_path / "b", seed=1, lowland=2.5)
    model, result = train(home, test_grid=abroad, models=["logistic", "combined"])
    for key in ("logistic", "combined"):
        assert auc(result, key, 2) > auc(result, key, 1) + 0.04
    _, tuned = train(abroad, start=model)
    assert (tuned.figures["model"], auc(tuned, "unchanged")) == (
        "tuned",
        pytest.approx(auc(result, result.figures["model"], 1)),
    )


@pytest.mark.parametrize(("key", "least"), [("reland", 0.7), ("tabnet", 0.55)])  # TabNet needs far more cells.
def test_the_neural_models_learn_and_can_be_fine_tuned(tmp_path, key, least):
    importlib.import_module("torch")  # Without it, the job only says that no model is left.
    grid = featured(tmp_path, side=30, lowland=2.5, district=lambda own: [name[:2] for name in own["district"]])
    path, result = train(grid, models=[key])
    assert auc(result) > least
    model, cells = read_model(path).whole.model, cells_of(grid)
    columns = {name: cells[name] for name in model.features}
    assert sum(model.importance(columns).values()) == pytest.approx(1)
    assert model.score({name: values[7:8] for name, values in columns.items()}) == pytest.approx(
        model.score(columns)[7], abs=1e-5
    )
    flipped = Labelled(np.arange(900), (cells["label"] != 1).astype(np.int8), cells["district"], columns)
    tuned = type(model).fit(flipped, model.state)
    assert tuned.score(columns)[cells["label"] == 1].mean() < model.score(columns)[cells["label"] == 1].mean()


def test_the_invariance_penalty_is_the_squared_derivative_by_a_factor_on_the_logits():
    import torch

    from holomine_engine.risk.models.networks import invariant_loss

    torch.manual_seed(0)
    logits, labels, hard = torch.randn(50) * 3, (torch.rand(50) < 0.4).float(), torch.rand(50) < 0.3
    expected = 0
    for own in (hard, ~hard):
        factor = torch.ones((), requires_grad=True)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits[own] * factor, labels[own])
        expected += loss.item() + 2 * torch.autograd.grad(loss, factor)[0].item() ** 2
    assert invariant_loss(logits, labels, hard, 2).item() == pytest.approx(expected, rel=1e-5)


def test_without_torch_it_says_which_models_were_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "find_spec", lambda name: None)
    _, result = train(featured(tmp_path), models=["kernel", "reland", "tabnet"])
    assert result.warnings == ["Left out, as torch or pytorch-tabnet is not installed: RELand, TabNet."]


@pytest.mark.parametrize(
    ("changed", "options", "cause"),
    [
        ({}, {"label": "lable"}, "no field 'lable'"),
        ({"label": lambda own: own["label"] * 2}, {}, "holds '-?2'"),
        ({"label": lambda own: own["label"].clip(None, 0)}, {"learn_from": "surveys"}, "0 cells labelled 1"),
        ({"district": lambda own: ["all"] * len(own["lon"])}, {"block": "district"}, "validation needs 3"),
        ({"mined": lambda own: own["label"], "label": None}, {}, "Name the label field"),
        ({}, {"test_year": 2010}, "No accident in the grid has a date"),
        ({}, {"models": ["forest"]}, "no model 'forest'"),
    ],
)
def test_what_cannot_be_trained_is_an_error(tmp_path, changed, options, cause):
    with pytest.raises(InputError, match=cause):
        train(featured(tmp_path, **changed), **options)


def test_the_model_never_replaces_its_own_input(tmp_path):
    grid = table(tmp_path / "g.csv", lon=[1, 2], lat=[1, 1])
    with pytest.raises(InputError, match="same file"):
        train(grid, out=grid)


def test_antioquia(data, tmp_path):
    inputs = {"grid": data / "risk/antioquia_grid.csv", "events": data / "risk/colombia_events.csv"}
    run_job("add-features", {**inputs, "out": tmp_path / "g.gpkg"})
    _, result = train(tmp_path / "g.gpkg", label="mines_outcome", block="Municipio")
    figures = result.figures["figures"][0]
    assert "3,756 labelled cells, 401 of them mined" in result.summary[1]
    assert figures["default"]["roc_auc"] >= 0.92
    assert figures["default"]["pr_auc"] >= 0.72
    assert figures[result.model]["rheight"] < 0.55 * figures["distance"]["rheight"]
    assert figures["default"]["rheight"] < 0.6 * figures["distance"]["rheight"]
