import csv
import shutil
from itertools import product

import numpy as np
import pytest

import holomine_engine as holomine
from holomine_engine.errors import InputError
from holomine_engine.holograms.calibration import read_calibration
from holomine_engine.holograms.depth import Doubt, sound
from holomine_engine.holograms.sample import rough_ground
from holomine_engine.scores.ranking import roc_auc
from radar import SHAPE, bands, hologram, import_arrays, wave

BEHIND_M = 0.03  # The simulated antenna's phase centre lies this far behind its face.


def broad_echo(depth_m, radius_m, rng):
    """A round plate, as a sum of points, under an antenna with a narrow beam."""
    y, x = 0.005 * np.indices(SHAPE)
    centre = rng.uniform(0.1, 0.16, 2)
    offsets = [each for each in product(np.linspace(-radius_m, radius_m, 5), repeat=2) if np.hypot(*each) <= radius_m]
    echo = sum(wave(x, y, (*(centre + each), depth_m + BEHIND_M), permittivity=2, power=9) for each in offsets)
    return 2000 * (rough_ground(rng, 0.006) + 0.15 * echo / abs(echo).max())


@pytest.fixture(scope="module", params=["as logged", "conjugate"])
def lane(request, tmp_path_factory):
    """Three plates at 4 and 9 cm with their table, and a fourth, at 6.5 cm, in a folder of its own."""
    folder = tmp_path_factory.mktemp("lane")
    rng = np.random.default_rng(0)
    sense = np.conj if request.param == "conjugate" else np.asarray
    known = {f"{radius}_{depth}": (radius, depth) for radius, depth in product((10, 15, 25), (4, 9))}
    import_arrays(folder, {name: sense(broad_echo(d / 100, r / 1000, rng)) for name, (r, d) in known.items()})
    lines = [f"{name}.tif;plate {radius};{10 * depth}" for name, (radius, depth) in known.items()]
    (folder / "known.csv").write_text("\n".join(["Scan;Object;Depth (mm)", *lines]))
    import_arrays(folder / "field", {"new": sense(broad_echo(0.065, 0.02, rng))})
    return folder


def test_a_broad_echo_gets_a_depth_only_once_the_radar_is_calibrated(lane, tmp_path):
    scans = shutil.copytree(lane / "field/scans", tmp_path / "scans")
    holomine.focus_holograms(scans, permittivity=2, out=tmp_path / "before")
    (row,) = csv.DictReader((tmp_path / "before/depths.csv").read_text().splitlines())
    assert (row["depth_cm"], row["reliable"]) == ("", "0")
    assert "without a calibration" in row["reason"]

    holomine.calibrate_depths(lane / "scans", depths=lane / "known.csv", permittivity=2, out=scans / "calibration.json")
    (found,) = holomine.focus_holograms(scans, permittivity=2, out=tmp_path / "after").depths
    assert found.depth_cm == pytest.approx(6.5, abs=0.7)
    assert 0.5 <= found.error_cm < 1.5
    elsewhere = holomine.focus_holograms(scans, permittivity=9, out=tmp_path / "wet")
    assert elsewhere.depths[0].depth_cm == found.depth_cm
    assert "is for permittivity 2" in elsewhere.warnings[0]

    (scans / "calibration.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match="not a file from calibrate-depths"):
        holomine.focus_holograms(scans, out=tmp_path / "damaged")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["10_4,a,4", "10_9,a,9", "15_4,b,4"], "needs 3 objects"),
        (["10_4,a,4", "15_4,b,4", "25_4,c,4"], "two depths"),
        (["10_4,a,9", "10_9,a,4", "15_4,b,9", "25_9,c,4"], "do not come into focus farther"),
        (["10_4,a,"], "row 2: it needs"),
        (["10_5,a,4"], "0 scans called 10_5"),
        (["10_4,a,4", "10_4.tif,a,5"], "listed twice"),
    ],
)
@pytest.mark.parametrize("lane", ["as logged"], indirect=True)
def test_a_calibration_that_cannot_be_tested_is_refused(lane, tmp_path, rows, cause):
    (tmp_path / "known.csv").write_text("\n".join(["scan,object,depth_cm", *rows]))
    with pytest.raises(InputError, match=cause):
        holomine.calibrate_depths(
            lane / "scans", depths=tmp_path / "known.csv", permittivity=2, out=tmp_path / "c.json"
        )


def test_real_objects_that_the_calibration_never_saw_get_their_depths_and_real_soil_gets_none(published):
    found = {4: [], 8: []}
    for path in published[0].glob("in_*.tif"):
        _, height, number, *_ = path.stem.split("_")
        if int(number) in (2, 4, 6, 8, 10, 12) and (depth_m := sound(bands(path)[0], 1.9, 1).echo.depth_m):
            found[4 if height == "bas" else 8].append(100 * depth_m)
    errors_cm = [abs(each - true_cm) for true_cm, own in found.items() for each in own]
    assert len(errors_cm) >= 30
    assert np.median(errors_cm) <= 1.5
    assert roc_auc(np.array(found[8]), np.array(found[4])) >= 0.9
    # A point explains over half of each of these scans of bare soil.
    soils = [bands(published[0] / f"{name}.tif")[0] for name in ("34_25", "40_115", "49_295")]
    assert [sound(soil, 1.9, permittivity).echo.depth_m for soil in soils for permittivity in (1, 6)] == [None] * 6


def plate_in_soil(depth_cm, radius_cm):
    """A flat, round top at permittivity 9, as a sum of points 1 cm apart."""
    offsets = [each for each in product(range(-radius_cm, radius_cm + 1), repeat=2) if np.hypot(*each) <= radius_cm]
    echo = sum(hologram(point=np.array([15 + x, 12 + y, depth_cm]) / 100, permittivity=9, power=4) for x, y in offsets)
    return 1500 + 200 * echo / abs(echo).max()


def test_a_shallow_mine_that_is_wider_than_those_calibrated_is_not_called_deep(tmp_path):
    known = list(product((2, 3, 4), (4, 12)))
    import_arrays(tmp_path, {f"{radius}_{depth}": plate_in_soil(depth, radius) for radius, depth in known})
    lines = [f"{radius}_{depth},{radius},{depth}" for radius, depth in known]
    (tmp_path / "known.csv").write_text("\n".join(["scan,object,depth_cm", *lines]))
    holomine.calibrate_depths(
        tmp_path / "scans", depths=tmp_path / "known.csv", permittivity=9, out=tmp_path / "c.json"
    )
    calibration = read_calibration(tmp_path / "c.json")
    assert sound(plate_in_soil(2, 5), 1.9, 9, calibration).echo.doubt is Doubt.TOO_WIDE
    assert sound(plate_in_soil(8, 4), 1.9, 9, calibration).echo.depth_m == pytest.approx(0.08, abs=0.015)


@pytest.mark.parametrize("sense", [np.asarray, np.conj])
def test_a_strong_deep_echo_gives_no_depth_while_a_faint_one_lies_higher(sense):
    deep = hologram(point=(0.22, 0.17, 0.12), permittivity=6)
    shallow = hologram(point=(0.08, 0.08, 0.04), permittivity=6)
    assert sound(sense(20 + deep + 0.5 * shallow), 1.9, 6).echo.doubt is Doubt.SHALLOWER
    assert sound(sense(20 + 0.1 * deep + shallow), 1.9, 6).echo.depth_m == pytest.approx(0.04, abs=0.003)
