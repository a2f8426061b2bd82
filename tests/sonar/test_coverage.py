"""What counts as imaged, and what is found in the water above the seabed."""

import numpy as np
import pyproj
import pytest
import shapely

from holomine_engine.jobs.api import run_job
from holomine_engine.sonar.line import SonarLine
from holomine_engine.sonar.settings import ReadSettings
from holomine_engine.sonar.water_column import water_echoes
from holomine_engine.sonar.waterfall import Waterfall
from scenes import moved, offset, rows
from sonar.lines import PING_M, RANGE_M, SAMPLES, Line, set_position

LINE = Line()
BARE = Line(along=-9)
SLANT = (np.arange(SAMPLES) + 0.5) * RANGE_M / SAMPLES
TO_GRID = pyproj.Transformer.from_crs(4326, 32636, always_xy=True)


def reasons(path, *places):
    """For each place, the words that say why it is not imaged; "imaged"; or "" outside the swath."""
    source = Waterfall(path, ReadSettings())
    patches = source.shown((0, 0, *source.size), source.grey(0, 0, *source.size))
    points = [shapely.Point(TO_GRID.transform(*moved(*place))) for place in places]
    return [
        " ".join(reason or "imaged" for (_, reason), shape in patches.items() if shape.contains(point))
        for point in points
    ]


def test_the_seabed_behind_a_block_is_in_shadow(tmp_path):
    line = Line(height=0.7)
    places = [line.place(line.along, 11.25 + share * line.shadow_m) for share in (0.5, 1.3)]
    behind, beyond, beside = reasons(line.write(tmp_path / "a.xtf"), *places, line.place(line.along + 2, 13))
    assert ("shadow" in behind, beyond, beside) == (True, "imaged", "imaged")


def test_clipped_samples_are_not_imaged(tmp_path):
    def overdriven(number, ping):
        ping["samples"] = {slot: values.clip(0, 1500) for slot, values in ping["samples"].items()}

    # Plain seabed echoes at 1,500 from a slant range of 8 m.
    near, far = reasons(BARE.write(tmp_path / "a.xtf", overdriven), BARE.place(12, -4), BARE.place(12, -14))
    assert ("clipped" in near, far) == (True, "imaged")


def test_range_at_which_the_echo_has_sunk_into_the_noise_is_not_imaged(tmp_path):
    rng = np.random.default_rng(1)

    def fading(number, ping):
        seabed = np.where(SLANT > 3, 3000 * np.exp(-0.35 * (SLANT - 3)), 0)  # As strong as the noise at 12.7 m.
        ping["samples"][1] = np.hypot(seabed, 100) * np.sqrt(rng.gamma(4, 1 / 4, SAMPLES))

    seen = reasons(BARE.write(tmp_path / "a.xtf", fading), *(BARE.place(12, across) for across in (6, 16, -16)))
    assert (seen[0], "noise" in seen[1], seen[2]) == ("imaged", True, "imaged")


def test_noise_that_the_sonars_gain_has_lifted_is_not_imaged(tmp_path):
    rng = np.random.default_rng(1)
    texture = np.exp(0.5 * rng.standard_normal((80, SAMPLES // 4))).repeat(4, axis=0).repeat(4, axis=1)

    def lifted(number, ping):
        ping["samples"][1] *= np.where(SLANT < 12, texture[number], 1.3)

    near, far = reasons(BARE.write(tmp_path / "a.xtf", lifted), BARE.place(12, 7), BARE.place(12, 17))
    assert (near, "noise" in far) == ("imaged", True)


def test_only_the_part_of_a_turn_that_folds_is_not_imaged(tmp_path):
    radius = 12

    def at(along, across=0.0):
        angle = along / radius
        return np.array([radius - (radius - across) * np.cos(angle), (radius - across) * np.sin(angle)])

    def turning(number, ping):
        set_position(ping, at(number * PING_M))
        ping["SensorHeading"] = np.degrees(number * PING_M / radius)

    seen = reasons(BARE.write(tmp_path / "a.xtf", turning), at(12, 5), at(12, -6), at(12, 15))
    assert (seen[:2], "folded" in seen[2]) == (["imaged", "imaged"], True)


def test_a_ping_that_is_written_again_and_again_images_nothing(tmp_path):
    def frozen(number, ping):
        # Elsewhere each ping is written twice, which hides nothing.
        rng = np.random.default_rng(100 if 100 <= number < 200 else number // 2)
        ping["samples"][1] = BARE.echoes(number, 1, rng)

    seen = reasons(BARE.write(tmp_path / "a.xtf", frozen), BARE.place(12, 8), BARE.place(12, -8), BARE.place(20, 8))
    assert ("repeated" in seen[0], seen[1:]) == (True, ["imaged", "imaged"])


def test_seabed_that_is_out_of_range_is_not_imaged(tmp_path):
    line = Line(altitude=RANGE_M + 5)
    seen = reasons(line.write(tmp_path / "a.xtf"), line.place(12, 8), line.place(12, -15))
    assert ["noise" in each for each in seen] == [True, True]


def floating(first, last, range_m, slot=1):
    def edit(number, ping):
        if first <= number < last:
            ping["samples"][slot][:: 1 if slot else -1][abs(SLANT - range_m) < 0.2] = 2500

    return edit


@pytest.mark.parametrize("slot", [0, 1])
def test_a_moored_mine_in_the_water_column_is_a_contact_whose_circle_holds_it(tmp_path, slot):
    line = Line(altitude=7, along=-9)
    path = line.write(tmp_path / "a.xtf", floating(145, 155, 4.0, slot))
    run_job("detect-sonar", {"records": path, "position_error": 0.1, "out": tmp_path / "s.gpkg"})
    (contact,) = [row for row in rows(tmp_path / "s.gpkg", "contacts") if row["class"] == "in the water"]
    assert contact["score"] > 0.6
    assert (contact["length_m"], contact["above_m"]) == pytest.approx((0.8, 3.2), abs=0.2)
    # Its range says only that it is between straight down and 4 m to that side.
    for across in (0, 4 if slot else -4):
        assert np.hypot(*(offset(contact) - line.place(12, across))) < contact["error_m"] < 4


def test_clicks_fish_the_surface_and_a_slope_are_not_in_the_water(tmp_path):
    line = Line(altitude=7, along=-9)
    rng = np.random.default_rng(3)

    def busy(number, ping):
        ping["samples"][0] = Line(altitude=6, along=-9).echoes(number, -1, rng)[::-1]
        ping["SensorDepth"] = 2.5
        for edit in (floating(0, 300, 2.5), floating(50, 51, 4), floating(90, 92, 5)):
            edit(number, ping)

    assert water_echoes(SonarLine(line.write(tmp_path / "a.xtf", busy), ReadSettings())) == []


def test_the_structure_in_the_river_is_one_long_echo(data):
    line = SonarLine(data / "sonar-other/river.xtf", ReadSettings())
    longest = max(water_echoes(line), key=lambda echo: np.ptp(echo.along_m))
    assert line.pings_at(np.array(longest.along_m) / line.step_m) == pytest.approx((160, 595), abs=15)
    assert np.ptp(longest.along_m) == pytest.approx(110, rel=0.05)
