"""Review, comparison and field packs on a sonar survey and a radar one."""

import numpy as np
import pytest

from holomine_engine.holograms.sample import write_sample
from holomine_engine.jobs.api import run_job
from packs import export, read
from reviews import by_id, decide
from scenes import HOME, rows, sql


def sonar(folder):
    run_job("simulate-sonar", {"survey": True, "line_length": 30, "out": folder / "lines"})
    return "detect-sonar", {"records": folder / "lines"}, "length_m"


def radar(folder):
    positions = write_sample(folder / "raw", *HOME)
    run_job("import-scans", {"folder": folder / "raw", "positions": positions, "out": folder / "scans"})
    return "classify-holograms", {"scans": folder / "scans"}, "p_mine"


@pytest.mark.parametrize("sensor", [sonar, radar])
def test_a_survey_is_reviewed_run_again_compared_and_packed(sensor, tmp_path):
    (job, values, own_field), survey = sensor(tmp_path), tmp_path / "s.gpkg"
    for out in (survey, tmp_path / "earlier.gpkg"):
        run_job(job, {**values, "out": out})
    names, seen = list(by_id(survey)), rows(survey, "sightings")[0]
    decide(survey, names[-1:], "rejected")
    pixel = {"survey": survey, "source": seen["source"], "x": seen["x_px"], "y": seen["y_px"]}
    assert run_job("show-source", {**pixel, "out": tmp_path / "s.jpg"}).figures["width"] > seen["x_px"]
    small = {"x": seen["x_px"] + 3, "width": 3, "height": 3}  # So that it is not taken for the contact there.
    run_job("add-contact", {**pixel, **small, "class_name": "tyre", "who": "analyst"})
    added = list(by_id(survey).values())[-1]
    assert added["geometry"].distance(seen["geometry"]) < min(added["error_m"], 1.5)
    assert seen["gsd_cm"] == pytest.approx(rows(survey, "coverage")[0]["gsd_cm"], rel=0.1)
    if sensor is sonar:
        assert sum(run_job("export-training-set", {"survey": survey, "out": tmp_path / "set"}).figures.values()) >= 1

    run_job(job, {**values, "out": survey})
    assert sorted(row["status"] for row in by_id(survey).values() if row["status"] != "unreviewed") == [
        "confirmed",
        "rejected",
    ]
    run_job("compare-surveys", {"old": tmp_path / "earlier.gpkg", "new": survey, "out": tmp_path / "c.gpkg"})
    assert sql(tmp_path / "c.gpkg", "SELECT count(*) FROM contacts WHERE change = 'unchanged'")[0][0] >= len(names) - 2
    packed = read(export(tmp_path, survey)[0] / "pack.gpkg", "contacts")
    assert (len(packed), np.nanmax([row[own_field] for row in packed]) > 0) == (len(by_id(survey)) - 1, True)
