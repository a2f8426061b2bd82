import numpy as np
import pytest

import holomine_engine as holomine
from sonar.lines import Line


def test_an_analyst_measures_a_shadow_and_corrects_the_bottom_track(qgis, tmp_path):
    line = Line()
    survey = tmp_path / "s.gpkg"
    holomine.detect_sonar(line.write(tmp_path / "a.xtf"), out=survey)
    shadow = {"start_m": np.hypot(11.25, 2.6), "end_m": np.hypot(11.25 + line.shadow_m, 3)}
    seen = qgis.drive("waterfall_scenarios.correct_and_measure", survey=survey, picture=tmp_path / "p.png", **shadow)
    assert seen["height_m"] == pytest.approx(line.height, abs=0.04)
    assert "m high" in seen["measured"]
    assert (seen["picked"], seen["corrected"], seen["taken_back"]) == pytest.approx((3, 4, 3), abs=0.1)
    assert [contact.status for contact in holomine.open_survey(survey).contacts()] == ["confirmed"]
