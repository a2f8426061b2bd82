"""A pack notices that its survey has changed, without showing where the analyst keeps it."""

import json

import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.fieldpack.freshness import check_fresh
from packs import export
from reviews import CORNER, decide, draw, plain_survey


def checked(pack, *open_surveys):
    return check_fresh(json.loads((pack / "pack.json").read_text()), pack, open_surveys)


CHANGES = {
    "a rejected contact is confirmed": lambda survey, names: decide(survey, names[1], "confirmed"),
    "a contact is destroyed": lambda survey, names: decide(survey, names[0], "destroyed"),
    "another class": lambda survey, names: decide(survey, names[0], "OZM-72", "class"),
    "a contact is drawn in QGIS": lambda survey, names: draw(survey, shapely.Point(CORNER + 9)),
    "another flight": lambda survey, names: plain_survey(survey, [(90, 90)], flight="second"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_pack_is_out_of_date_once_its_hazards_change_and_not_for_a_note(tmp_path, change):
    survey = tmp_path / "s.gpkg"
    names = plain_survey(survey, [(0, 0), (50, 0)])
    decide(survey, names[1], "rejected")
    pack = export(tmp_path, survey)[0]
    decide(survey, names[0], "by the well", "note")
    assert checked(pack) == []
    CHANGES[change](survey, names)
    with pytest.raises(InputError, match=r"s\.gpkg have changed"):
        checked(pack)
    assert checked(export(tmp_path, survey)[0]) == []


def test_a_survey_far_from_its_pack_is_known_only_by_its_name(tmp_path):
    survey = tmp_path / "olena/tasks/s.gpkg"
    survey.parent.mkdir(parents=True)
    names = plain_survey(survey, [(0, 0)])
    pack = export(tmp_path, survey)[0]
    assert "olena" not in (pack / "pack.json").read_text()
    assert (checked(pack, survey), "s.gpkg was not found" in checked(pack)[0]) == ([], True)
    decide(survey, names, "confirmed")
    with pytest.raises(InputError, match="have changed"):
        checked(pack, survey)


def test_a_pack_of_an_earlier_release_prints_with_a_warning(tmp_path):
    assert "may be out of date" in check_fresh({"surveys": 1}, tmp_path, [])[0]
