"""Several people on one survey, and a contact's life in the field."""

import pytest

import holomine_engine as holomine
from holomine_engine import InputError, open_survey
from reviews import plain_survey
from scenes import rows, sql


@pytest.fixture
def survey(tmp_path):
    plain_survey(tmp_path / "s.gpkg", [(0, 0), (200, 0), (400, 0), (600, 0)])
    return open_survey(tmp_path / "s.gpkg")


def test_a_contact_has_the_layers_field_names(survey):
    sql(survey.path, "ALTER TABLE contacts ADD COLUMN team TEXT DEFAULT 'B'")
    for contact, row in zip(survey.contacts(), rows(survey.path, "contacts"), strict=True):
        for name in (
            "contact_id",
            "class",
            "score",
            "views",
            "chances",
            "error_m",
            "lon",
            "lat",
            "mgrs",
            "status",
            "team",
        ):
            assert contact[name] == getattr(contact, name) == row[name]
    assert f"{survey.contacts()[0].status}" == "unreviewed"


def test_a_decision_on_a_contact_that_changed_since_it_was_shown_is_refused(survey):
    shown = survey.contacts()[0]
    survey.decide(shown, "unsure", "first")
    with pytest.raises(InputError, match="set to unsure by first since it was shown"):
        survey.decide(shown, "rejected", "second", as_shown=[shown])
    assert (survey.contacts()[0].status, survey.contacts()[0].decided_by) == ("unsure", "first")


def test_two_notes_written_at_once_are_both_kept(survey):
    shown = survey.contacts()[0]
    for who in ("first", "second"):
        survey.set_note(shown, f"from {who}", who, as_shown=[shown])
    assert survey.contacts()[0].note == "from first; from second"


@pytest.mark.parametrize("by_way_of", [None, "unsure", "unreviewed"])
def test_rejecting_what_another_confirmed_needs_a_reason_and_is_listed(survey, by_way_of):
    name = survey.contacts()[0].contact_id
    survey.decide(name, "confirmed", "first")
    if by_way_of:
        survey.decide(name, by_way_of, "second")
    with pytest.raises(InputError, match="confirmed by first"):
        survey.decide(name, "rejected", "second", reason=" ")
    survey.decide(name, "rejected", "second", reason="a bottle top")
    assert (survey.contacts()[0].status, survey.contacts()[0].disputed) == ("rejected", True)
    assert survey.decisions()[-1].reason == "a bottle top"
    survey.decide(name, "rejected", "first")
    assert not survey.contacts()[0].disputed


def test_ones_own_confirmation_needs_no_reason_and_ones_own_step_is_undone_past_a_colleagues(survey):
    one, other = survey.contacts()[:2]
    survey.decide(one, "confirmed", "first")
    survey.decide(one, "rejected", "first")
    survey.decide(other, "unsure", "second")
    assert survey.undo("first") == [one.contact_id]
    assert [contact.status for contact in survey.contacts()[:2]] == ["confirmed", "unsure"]


def test_an_unknown_status_is_refused(survey):
    with pytest.raises(InputError, match="'cleared' is not a status"):
        survey.decide(survey.contacts()[0], "cleared", "analyst")


def test_only_live_contacts_go_to_the_field_and_the_rest_stay_on_record(survey, tmp_path):
    contacts = survey.contacts()
    for contact, status in zip(contacts, ("found", "not ordnance", "destroyed", "removed"), strict=True):
        survey.decide(contact, status, "team 1")
    after = survey.contacts()
    assert [contact.status for contact in after] == ["confirmed", "not_ordnance", "destroyed", "removed"]
    assert (after[0].found, {contact.decided_by for contact in after}) == ("yes", {"team 1"})
    holomine.export_field_pack([survey.path], out=tmp_path / "pack")
    text = "".join(path.read_text() for path in (tmp_path / "pack").rglob("*.gpx"))
    assert [contact.contact_id in text for contact in contacts] == [True, False, False, False]


def test_the_device_that_a_team_reports_becomes_the_class(survey, tmp_path):
    name = survey.contacts()[0].contact_id
    (tmp_path / "back.csv").write_text(f"contact_id,found,device,team\n{name},yes,PMN-2,B-2\n")
    holomine.import_field_results(tmp_path / "back.csv", survey=survey.path)
    survey.decide(name, "destroyed", "B-2")
    holomine.import_field_results(tmp_path / "back.csv", survey=survey.path)
    contact = survey.contacts()[0]
    assert (contact.kind, contact.status, contact.decided_by) == ("PMN-2", "destroyed", "B-2")
