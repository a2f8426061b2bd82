"""What the review panel's waterfall runs."""

import base64
import json
import shutil

import cv2
import numpy as np
import pytest

import holomine_engine as holomine
from holomine_engine.errors import InputError
from sonar.lines import PING_M, Line, brightest

LINE = Line()
PING = round(LINE.along / PING_M)


@pytest.fixture
def found(tmp_path):
    """A survey of one line, and its contact's id."""
    holomine.detect_sonar(LINE.write(tmp_path / "in/a.xtf").parent, out=tmp_path / "s.gpkg")
    (contact,) = holomine.open_survey(tmp_path / "s.gpkg").contacts()
    return tmp_path / "s.gpkg", contact.contact_id


def shown(survey, contact):
    holomine.show_waterfall(survey, contact=contact, out=survey.with_suffix(".json"))
    return json.loads(survey.with_suffix(".json").read_text())


def test_the_waterfall_shows_the_echo_at_its_slant_range_inside_the_box(found):
    content = shown(*found)
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(content["jpeg"]), np.uint8), cv2.IMREAD_GRAYSCALE)
    row, column = np.unravel_index(cv2.blur(picture, (9, 25)).argmax(), picture.shape)
    left, top, right, bottom = content["box"]
    assert left < column < right and top < row < bottom
    assert (column - picture.shape[1] / 2) * content["cell_m"] == pytest.approx(np.hypot(11, 2.6), abs=0.15)
    assert (content["pings"][row], content["altitudes_m"][row]) == pytest.approx((PING, 3), rel=0.05)


def test_a_measured_shadow_sets_the_height_and_outlasts_a_new_run(found):
    survey, contact = found
    drawn = {"contact": contact, "ping": PING, "who": "analyst"}
    # By similar triangles, a shadow from 12 m to 16 m is cast by something a quarter as high as the sonar.
    assert holomine.measure_shadow(survey, start=16, end=12, **drawn).height_m == pytest.approx(0.75, abs=0.02)
    holomine.detect_sonar(survey.parent / "in", out=survey)
    (kept,) = holomine.open_survey(survey).contacts()
    assert (kept.height_m, kept.shadow_m) == pytest.approx((0.75, np.sqrt(16**2 - 9) / 4), abs=0.04)
    for start, end, cause in ((1, 2, "must end on the seabed"), (12, 12.01, "less than one sample")):
        with pytest.raises(InputError, match=cause):
            holomine.measure_shadow(survey, start=start, end=end, **drawn)


def test_a_corrected_bottom_moves_the_contact_and_the_mosaic_and_can_be_taken_back(found):
    survey, contact = found
    holomine.correct_bottom(survey, contact=contact, points="200 5; 20 5")
    assert shown(survey, contact)["altitudes_m"][300] == 5
    result = holomine.detect_sonar(survey.parent / "in", out=survey)
    assert not any("SKIPPED" in line for line in result.warnings)
    ground_m = np.sqrt(11**2 + 2.6**2 - 5**2)
    assert np.hypot(*(brightest(survey.parent / "in/a.xtf")[0] - LINE.place(LINE.along, ground_m))) < 0.3
    assert min(abs(each.range_m - 10.4) for each in holomine.open_survey(survey).contacts()) < 0.25
    contact = holomine.open_survey(survey).contacts()[0].contact_id
    with pytest.raises(InputError, match="two or more points"):
        holomine.correct_bottom(survey, contact=contact, points="20 5,5")
    holomine.correct_bottom(survey, contact=contact)
    assert not list(survey.parent.glob("in/*.json"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_measured_shadow_outlasts_a_merge_with_a_copy_that_lacks_it(found, order):
    survey, contact = found
    copy = shutil.copy(survey, survey.with_name("copy.gpkg"))
    holomine.measure_shadow(survey, contact=contact, ping=PING, start=12, end=16, who="analyst")
    holomine.merge_surveys([survey, copy][::order], out=survey.with_name("merged.gpkg"))
    (kept,) = holomine.open_survey(survey.with_name("merged.gpkg")).contacts()
    assert kept.height_m == pytest.approx(0.75, abs=0.02)
