import os

import numpy as np
import pytest

from holomine_engine.sample.province import write_province
from minefields import table


def test_a_planner_goes_from_raw_layers_to_a_saved_plan_that_is_the_one_on_the_map(qgis, tmp_path):
    write_province(tmp_path / "raw.gpkg", (36.4, 49.6), np.random.default_rng(2))
    layers = {name: f"{tmp_path}/raw.gpkg|layername={name}" for name in ("districts", "events", "surveyed", "finds")}
    layers["seizures"] = table(tmp_path / "police.csv", lon=[36.4], lat=[49.6], Type=["seizure"])
    pictures = os.environ.get("HOLOMINE_PICTURES")
    seen = qgis.drive("planning_scenarios.plan_and_defend", layers=layers, folder=tmp_path, pictures=pictures)

    assert seen["offered"] == ["report", "seizure"]
    assert "Types used: report (130)." in seen["log"]
    assert seen["ten"] == seen["reopened"] == pytest.approx({"survey": 5, "clearance": 5})
    assert seen["why_in"].startswith("In the plan: cluster")
    assert "Raises risk" in seen["why_in"]
    assert seen["why_not"].startswith("Not in the plan.\nThe planner excluded it.")
    assert (seen["required"], seen["unmarked"]) == ([True, True, False], [None, None])

    refusal, drawn, can_save = seen["no_costs"]
    assert ("give the cost" in refusal, sum(drawn.values()), can_save) == (True, 0, False)
    assert seen["money"] == pytest.approx({"survey": 20, "clearance": 2.5})
    assert seen["saved_differs_m2"] < 1
    assert "40,000 units of money" in (tmp_path / "saved_brief.html").read_text()
    assert (tmp_path / "saved_brief.pdf").read_bytes().startswith(b"%PDF")
    message, drawn = seen["stale"]
    assert ("the risk map has changed" in message, sum(drawn.values())) == (True, 0)

    only_a, only_b, both = seen["compared_km2"].values()
    assert (only_a + both, only_b + both) == pytest.approx((10, 22.5))
    assert "40,000 units of money" in seen["comparison"]
    assert sum(seen["after_closing"].values()) == 0
