"""One class has many spellings, and every job takes them for one."""

import shutil

import pytest

import holomine_engine
from holomine_engine.fieldpack.stand_offs import StandOffs
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.photos.target import chosen_classes
from holomine_engine.survey.classes import class_key, one_name_each
from packs import export, read
from reviews import decide, plain_survey


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("pfm1", ["PFM-1"]),
        ("пфм 1, at_mine", ["PFM-1", "AT mine"]),
        ("Протипіхотна міна", ["AP mine"]),
        ("submunicion", ["submunition"]),
    ],
)
def test_classes_are_chosen_as_people_type_them(typed, meant):
    assert chosen_classes(PHOTOS.detector().card, typed) == meant


def test_a_variant_is_another_class():
    assert len(set(map(class_key, ["PFM-1", "ПФМ-1С", "TM-62", "TM-62M", "AP mine", "AT mine"]))) == 6


def test_a_class_is_named_as_it_was_sought_or_else_as_most_people_wrote_it():
    names = one_name_each(["ПФМ-1", "ОЗМ-72", "ozm72", "ОЗМ-72", None, "?"], ["PFM-1", "AT mine"])
    assert names == {"ПФМ-1": "PFM-1", "ОЗМ-72": "ОЗМ-72", "ozm72": "ОЗМ-72", None: None, "?": "?"}


@pytest.mark.parametrize("rule", ["AT mine", "mina antitanque", "міна"])
def test_a_stand_off_holds_for_a_class_in_another_language(rule):
    assert StandOffs(25, {rule: 100}).of_class("протитанкова міна") == 100


def test_the_report_and_the_pack_list_two_spellings_as_one_class(tmp_path):
    survey = tmp_path / "s.gpkg"
    names = plain_survey(survey, [(0, 0), (20, 0), (40, 0)])
    decide(survey, names[0], "ПФМ-1", "class")
    report = holomine_engine.report_survey(survey, out=tmp_path / "r.xlsx")
    assert [contact.kind for contact in report.contacts] == ["PFM-1"] * 3
    assert [row["class"] for row in read(export(tmp_path, survey)[0] / "pack.gpkg", "contacts")] == ["PFM-1"] * 3


def test_two_reviewers_who_spell_one_class_differently_agree(tmp_path):
    ours = tmp_path / "ours.gpkg"
    (name,) = plain_survey(ours, [(0, 0)])
    theirs = shutil.copy(ours, tmp_path / "theirs.gpkg")
    decide(ours, name, "OZM-72", "class", "Ana")
    decide(theirs, name, "озм 72", "class", "Bo")
    assert holomine_engine.merge_surveys([ours, theirs], out=tmp_path / "m.gpkg").disputed_count == 0
