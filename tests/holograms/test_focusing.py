import csv
from itertools import product

import numpy as np
import pytest

from hologram_depths import diffraction_sum
from holomine_engine.errors import InputError
from holomine_engine.holograms.depth import strongest_echo
from holomine_engine.holograms.focusing import depth_resolution_m, focus, wavenumber
from holomine_engine.holograms.sample import rough_ground
from holomine_engine.jobs.api import run_job
from radar import SHAPE, bands, hologram, import_arrays


@pytest.mark.parametrize(("permittivity", "depth"), list(product((1, 6), (0.02, 0.08, 0.15))))
def test_focusing_agrees_with_a_direct_diffraction_sum(permittivity, depth):
    field, k = hologram((24, 30), point=(0.02, 0.06, 0.06), permittivity=permittivity), wavenumber(1.9, permittivity)
    direct = diffraction_sum(field, k, depth)
    assert np.linalg.norm(focus(field, k, [depth])[0] - direct) < 0.02 * np.linalg.norm(direct)


@pytest.mark.parametrize(("permittivity", "power"), list(product((1, 6, 20), (1, 2, 5))))
def test_a_points_depth_is_found_within_5_mm_whatever_the_beam(permittivity, power):
    rng = np.random.default_rng(power)
    for depth in (0.04, 0.073, 0.11, 0.15):
        point = (*rng.uniform(0.04, 0.21, 2), depth)
        field = (
            20j
            + hologram(point=point, permittivity=permittivity, power=power)
            + rng.normal(0, 0.03, (*SHAPE, 2)) @ (1, 1j)
        )
        echo = strongest_echo(field, wavenumber(1.9, permittivity))
        assert (echo.x_m, echo.y_m, echo.depth_m) == pytest.approx(point, abs=0.005)
        assert echo.is_distinct


def test_bare_ground_and_a_point_too_deep_give_no_depth():
    for field in (rough_ground(np.random.default_rng(0), 0.02), hologram(point=(0.15, 0.12, 0.26), permittivity=6)):
        assert not strongest_echo(field, wavenumber(1.9, 6)).is_distinct


def test_the_stated_resolution_is_the_length_of_a_points_image():
    k, depths = wavenumber(1.9, 6), np.linspace(0.02, 0.2, 91)
    profile = abs(focus(hologram(point=(0.15, 0.125, 0.1), permittivity=6, power=1), k, depths))[:, 25, 30]
    assert np.ptp(depths[profile > profile.max() / 2]) == pytest.approx(depth_resolution_m(SHAPE, k, 0.1), rel=0.3)


def test_the_job_writes_a_stack_and_depths_for_either_sense_of_the_phase(tmp_path):
    field = 50 + hologram(point=(0.1, 0.15, 0.07), permittivity=4, ghz=3)
    import_arrays(tmp_path, {"a": field, "=b": field.conj()}, frequency=3)
    (tmp_path / "scans" / "broken.tif").write_text("")
    result = run_job("focus-holograms", {"scans": tmp_path / "scans", "permittivity": 4, "out": tmp_path / "stacks"})
    assert "broken.tif" in result.warnings[1]
    table = list(csv.DictReader((tmp_path / "stacks" / "depths.csv").read_text().splitlines()))
    assert [(row["source"], row["conjugate"]) for row in table] == [("./=b.tif", "1"), ("a.tif", "0")]
    for name, row in zip(("=b", "a"), table, strict=True):
        stack = bands(tmp_path / "stacks" / f"{name}_stack.tif")
        assert stack.shape == (41, *SHAPE)
        assert np.unravel_index(stack.argmax(), stack.shape) == pytest.approx((14, 30, 20), abs=1)
        assert [float(row[key]) for key in ("depth_cm", "x_px", "y_px")] == pytest.approx([7, 20.5, 30.5], abs=0.1)


def test_one_scan_can_be_focused_but_stacks_stay_out_of_the_scans_folder(tmp_path):
    import_arrays(tmp_path, {"a": hologram()})
    options = {"scans": tmp_path / "scans" / "a.tif", "slices": 5, "keep_phase": True, "keep_background": True}
    run_job("focus-holograms", options | {"out": tmp_path / "stacks"})
    assert bands(tmp_path / "stacks" / "a_stack.tif")[0] == pytest.approx(hologram(), abs=1e-6)
    with pytest.raises(InputError, match="outside"):
        run_job("focus-holograms", options | {"out": tmp_path / "scans"})
