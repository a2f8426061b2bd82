import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely

from holomine_engine.errors import InputError
from holomine_engine.holograms import classify_holograms
from holomine_engine.holograms.model import SHIPPED, Calibration, Classifier
from holomine_engine.holograms.picture import open_picture
from holomine_engine.holograms.sample import rough_ground, write_sample
from holomine_engine.jobs.api import run_job
from radar import bands, hologram, import_arrays, imported
from scenes import HOME, moved, offset, rows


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
    assert all(row["class"] == "undecided" and 0 < row["p_mine"] < 1 and row["object"] for row in sightings.values())
    # Its point is 0.15 m along and 0.12 m down from the first pixel of a scan that faces north.
    first = sightings["simulated_1.tif"]
    assert offset(first) == pytest.approx((0.1525 - 0.155, 0.1275 - 0.1225), abs=0.003)
    assert first["depth_cm"] == pytest.approx(6, abs=0.5)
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


@pytest.mark.parametrize(("beats_chance", "verdict"), [(True, "mine"), (False, "undecided")])
def test_only_a_model_that_beats_chance_gives_a_verdict(tmp_path, monkeypatch, beats_chance, verdict):
    sure = Classifier(None)
    sure.card = replace(sure.card, one_heading=Calibration(0, 5, -1, 1), beats_chance=beats_chance)
    monkeypatch.setattr(classify_holograms, "Classifier", lambda path: sure)
    import_arrays(tmp_path, grounds("a"))
    assert [row["class"] for row in classified(tmp_path)] == [verdict]


def test_other_models_and_raw_logs_are_refused(tmp_path):
    import_arrays(tmp_path, grounds("a"))
    with pytest.raises(InputError, match="not a model from train-holograms"):
        classified(tmp_path, model=SHIPPED.with_name("pfm1.onnx"))
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "a.log").touch()
    with pytest.raises(InputError, match="only raw logs"):
        classified(tmp_path, scans=tmp_path / "logs")


def test_classifying_needs_no_torch():
    code = "import sys, holomine_engine.holograms.classify_holograms; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_shipped_model_is_small_and_knows_its_own_scans_once_they_are_buried(published, tmp_path):
    assert SHIPPED.stat().st_size < 3e6
    soils = [bands(path)[0][-51:] for path in sorted(published[0].glob("2?_25.tif"))]
    names = {"in_bas_01_B": "pmn4", "in_bas_09_B": "wrapped-can", "in_bas_13_A": "clay-big"}
    scenes = {
        f"{name}+{n}": 1j * bands(published[0] / f"{name}.tif")[0] + 6 * soil
        for name in names
        for n, soil in enumerate(soils)
    }
    import_arrays(tmp_path, scenes)
    assert np.mean([row["object"] == names[row["source"].partition("+")[0]] for row in classified(tmp_path)]) > 0.4
