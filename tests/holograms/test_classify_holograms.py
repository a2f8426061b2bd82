import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely

import holomine_engine as holomine
from holomine_engine.errors import InputError
from holomine_engine.holograms import classify_holograms
from holomine_engine.holograms.model import METADATA_KEY, SHIPPED, Calibration, Classifier
from holomine_engine.holograms.picture import open_picture
from holomine_engine.holograms.sample import rough_ground, write_sample
from holomine_engine.jobs.api import run_job
from packs import export, read
from radar import bands, hologram, import_arrays, imported
from scenes import HOME, moved, offset, rows, sql


def classified(folder, layer="sightings", **options):
    run_job("classify-holograms", {"scans": folder / "scans", "out": folder / "s.gpkg", **options})
    return rows(folder / "s.gpkg", layer)


def grounds(names):
    rng = np.random.default_rng(0)
    return {name: 2000 * rough_ground(rng, 0.02) for name in names}


def test_the_sample_becomes_a_survey_with_each_echo_in_its_place(tmp_path):
    imported(tmp_path, positions=write_sample(tmp_path / "raw", *HOME))
    sightings = {row["source"]: row for row in classified(tmp_path)}
    assert len(sightings) == 4
    assert all(row["class"] == "undecided" and row["worth"] == "no better than chance" for row in sightings.values())
    # Its point is 0.15 m along and 0.12 m down from the first pixel of a scan that faces north.
    first = sightings["simulated_1.tif"]
    assert offset(first) == pytest.approx((0.1525 - 0.155, 0.1275 - 0.1225), abs=0.003)
    assert first["echo_cm"] == pytest.approx(6, abs=0.5)
    footprints = {row["source"]: row["geometry"] for row in rows(tmp_path / "s.gpkg", "coverage")}
    contacts = {row["contact_id"]: row for row in rows(tmp_path / "s.gpkg", "contacts")}
    for source, sighting in sightings.items():
        contact = contacts[sighting["contact_id"]]
        assert shapely.hausdorff_distance(contact["geometry"], footprints[source]) + 0.05 <= contact["error_m"]

    picture = open_picture(tmp_path / "scans" / "simulated_1.tif", {"permittivity": 6})
    brightness = picture.read(0, 0, *picture.size).sum(axis=2)
    assert (picture.size, np.unravel_index(brightness.argmax(), brightness.shape)) == ((62, 51), (24, 30))
    run_job("drape-photo", {"survey": tmp_path / "s.gpkg", "source": "simulated_2.tif", "out": tmp_path / "d.tif"})
    assert bands(tmp_path / "d.tif")[3].any()


def test_a_scans_gain_and_phase_do_not_change_the_verdict(tmp_path):
    field = grounds("a")["a"]
    import_arrays(tmp_path, {"a": field, "b": field * (0.3 - 0.9j), "c": field[::-1]})
    chances = {row["source"]: row["p_mine"] for row in classified(tmp_path)}
    assert chances["a.tif"] == pytest.approx(chances["b.tif"], abs=2e-4)
    assert chances["a.tif"] != chances["c.tif"]
    assert list(chances.values()) == pytest.approx([7 / 13] * 3, abs=0.015)  # As the model has shown no skill.


def test_every_input_is_accounted_for(tmp_path):
    odd = {"small": 5 + hologram((20, 20)), "no_direct": hologram() - hologram().mean(), "faulty": np.ones(3)}
    import_arrays(tmp_path, grounds(["placed", "unplaced"]) | odd, "scan,lon,lat,heading\nplaced,{},{},0".format(*HOME))
    (tmp_path / "scans" / "cut.tif").write_bytes((tmp_path / "scans" / "placed.tif").read_bytes()[:9000])
    judged = {row["source"][:-4]: row["headings"] for row in classified(tmp_path)}
    assert judged == {"placed": 1, "unplaced": 1, "small": 0, "no_direct": 0}
    coverage = {row["source"][:-4]: row for row in rows(tmp_path / "s.gpkg", "coverage")}
    assert [coverage[name]["status"] for name in ("placed", "unplaced", "cut", "faulty")] == [
        "imaged", "no_position", "unreadable", "unreadable",
    ]  # fmt: skip
    assert "31 x 25.5 cm" in coverage["small"]["reason"]


def test_headings_of_a_patch_are_one_contact_unless_they_lie_apart(tmp_path):
    places = {"a": (0, 25), "b": (0.05, 115), "c": (0, 120), "far": (3, 205)}
    lines = [
        "{},{:.8f},{:.8f},{},p1".format(name, *moved(east, 0), heading) for name, (east, heading) in places.items()
    ]
    import_arrays(tmp_path, grounds(places), "\n".join(["scan,lon,lat,heading,patch", *lines]))
    assert sorted((row["views"], row["headings"]) for row in classified(tmp_path, "contacts")) == [(1, 1), (3, 2)]


def with_card(monkeypatch, **changes):
    classifier = Classifier(None)
    classifier.card = replace(classifier.card, **changes)
    monkeypatch.setattr(classify_holograms, "Classifier", lambda path: classifier)


@pytest.mark.parametrize(
    ("auc", "verdict", "worth"),
    [([0.8, 0.51, 0.9], "mine", "better than chance"), ([0.8, 0.5, 0.9], "undecided", "no better than chance")],
)
def test_only_a_model_that_beats_chance_gives_a_verdict(tmp_path, monkeypatch, auc, verdict, worth):
    with_card(monkeypatch, one_heading=Calibration(0, 5, -1, 1), auc=auc)
    import_arrays(tmp_path, grounds("a"))
    assert [(row["class"], row["worth"], row["auc"]) for row in classified(tmp_path)] == [(verdict, worth, 0.8)]


@pytest.mark.parametrize(("right", "shown"), [(0.4, 0.4), (0.1, np.nan)])
def test_an_object_is_named_only_with_a_tested_chance_well_above_a_guess(tmp_path, monkeypatch, right, shown):
    with_card(monkeypatch, naming=[Calibration(0, np.log(right / (1 - right)), -1, 1)] * 2)
    import_arrays(tmp_path, grounds("a"))
    (row,) = classified(tmp_path)
    assert row["p_object"] == pytest.approx(shown, nan_ok=True)
    assert bool(row["object"]) == (shown > 0)


def test_a_model_of_format_1_runs_but_claims_no_more_than_it_showed_on_moved_objects(tmp_path):
    import onnx

    sure = {"slope": 1, "intercept": 9, "low": -1, "high": 1}
    card = json.loads(Classifier(None).card.to_json())
    card = {name: value for name, value in card.items() if name not in ("naming", "auc", "fingerprints")}
    card |= {"format": 1, "beats_chance": True, "beats_chance_anywhere": False, "one_heading": sure}
    model = onnx.load(SHIPPED)
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(card)})
    onnx.save(model, tmp_path / "old.onnx")
    import_arrays(tmp_path, grounds(["10_25", "new"]))
    found = {row["source"]: row for row in classified(tmp_path, model=tmp_path / "old.onnx")}
    assert "learnt" in found["10_25.tif"]["worth"]
    assert (found["new.tif"]["class"], found["new.tif"]["worth"]) == ("undecided", "no better than chance")
    assert found["new.tif"]["p_mine"] == pytest.approx(7 / 13, abs=0.015)


def test_other_models_and_raw_logs_are_refused(tmp_path):
    import_arrays(tmp_path, grounds("a"))
    with pytest.raises(InputError, match="not a model from train-holograms"):
        classified(tmp_path, model=SHIPPED.with_name("photos.onnx"))
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "a.log").touch()
    with pytest.raises(InputError, match="only raw logs"):
        classified(tmp_path, scans=tmp_path / "logs")


def test_classifying_needs_no_torch():
    code = "import sys, holomine_engine.holograms.classify_holograms; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_shipped_model_is_small_and_knows_its_own_scans_once_they_are_buried(published):
    assert SHIPPED.stat().st_size < 3e6
    classifier = Classifier(None)
    soils = [bands(path)[0][-51:] for path in sorted(published[0].glob("2?_25.tif"))]
    right = []
    for scan, name in {"in_bas_01_B": "pmn4", "in_bas_09_B": "wrapped-can", "in_bas_13_A": "clay-big"}.items():
        in_air = bands(published[0] / f"{scan}.tif")[0][-51:]
        evidence = [classifier.run(1j * in_air + 6 * soil)[0].max(axis=1) for soil in soils]
        right += [classifier.card.objects[each.argmax()] == name for each in evidence]
    assert np.mean(right) > 0.4


def test_scans_that_the_model_learnt_from_are_marked_under_any_name_gain_or_phase(published, tmp_path):
    mine, soil, unseen = (bands(published[0] / f"{name}.tif")[0] for name in ("in_bas_01_B", "10_25", "in_low_15_A"))
    learnt = {"renamed": mine, "gain": (2 - 1j) * mine, "conjugate": mine.conj(), "fused": mine[-51:] + 6j * soil[-51:]}
    import_arrays(tmp_path, learnt | {"in_bas_01_A": unseen})
    found = {row["source"][:-4]: row for row in classified(tmp_path)}
    assert {name for name, row in found.items() if "learnt" in row["worth"]} == set(learnt)
    assert {(row["class"], row["object"]) for row in found.values()} == {("undecided", None)}
    assert found["renamed"]["p_mine"] == pytest.approx(7 / 13, abs=1e-4)


@pytest.mark.parametrize("worth", ["no better than chance", "better than chance", None])
def test_a_verdicts_worth_reaches_the_pack(tmp_path, worth):
    imported(tmp_path, positions=write_sample(tmp_path / "raw", *HOME))
    classified(tmp_path)
    sql(tmp_path / "s.gpkg", "UPDATE contacts SET worth = ?", worth)  # A survey of 0.2.0 has none.
    pack = export(tmp_path, tmp_path / "s.gpkg")[0]
    assert {row["worth"] for row in read(pack / "pack.gpkg", "contacts")} == {worth}
    assert any(f"worth: {worth or 'not recorded'})" in path.read_text() for path in pack.rglob("*.gpx"))
    readme = " ".join((pack / "README.txt").read_text(encoding="utf-8").split())
    assert ("no better than a guess: 4." in readme) == (worth != "better than chance")
    assert "NOT SOUGHT" not in readme


@pytest.mark.parametrize("is_old", [False, True])
def test_a_teams_depth_and_the_radars_stay_apart(tmp_path, is_old):
    imported(tmp_path, positions=write_sample(tmp_path / "raw", *HOME))
    ids = {row["source"]: row["contact_id"] for row in classified(tmp_path)}
    measured = ids["simulated_1.tif"]
    unmeasured = ids["simulated_2.tif"]
    if is_old:
        sql(tmp_path / "s.gpkg", "UPDATE survey_flights SET columns = replace(columns, 'echo_cm', 'depth_cm')")
    (tmp_path / "form.csv").write_text(f"contact_id,found,depth_cm\n{measured},yes,1.5\n{unmeasured},yes,\n")
    holomine.import_field_results(tmp_path / "form.csv", survey=tmp_path / "s.gpkg", out=tmp_path / "evidence.gpkg")
    contacts = {row["contact_id"]: row for row in classified(tmp_path, "contacts")}
    assert contacts[measured]["depth_cm"] == 1.5
    assert np.isnan(contacts[unmeasured]["depth_cm"])
    assert [contacts[each]["echo_cm"] for each in (measured, unmeasured)] == pytest.approx([6, 11], abs=0.5)
