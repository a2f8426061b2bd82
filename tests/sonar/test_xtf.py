"""The faults that real files have. In each, the block must lie where it is."""

import pickle

import numpy as np
import pyproj
import pytest
import pyxtf
import rasterio

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.sonar.levelling import to_soft_grey
from holomine_engine.sonar.line import SonarLine
from holomine_engine.sonar.settings import ReadSettings
from holomine_engine.sonar.simulation.writer import file_header
from holomine_engine.sonar.waterfall import Waterfall
from holomine_engine.sonar.xtf import read_xtf
from sonar.lines import PING_M, PINGS, Line, brightest, set_position

LINE = Line()


def lands(path, line=LINE, **options):
    place, result = brightest(path, **options)
    assert np.hypot(*(place - line.block)) < 0.3
    return result


@pytest.mark.parametrize("line", [Line(), Line(heading=220), Line(heading=90, across=-15), Line(across=5, along=20)])
def test_nothing_is_mirrored_on_any_heading_or_side(tmp_path, line):
    assert lands(line.write(tmp_path / "a.xtf"), line).warnings == []


def bad_fixes(number, ping):
    set_position(ping, LINE.place((number - number % 6) * PING_M))
    if number in (0, 1, 97):
        ping.update(SensorXcoordinate=0, SensorYcoordinate=0, SensorPrimaryAltitude=0, SensorHeading=0)
    if number in (102, 200):
        set_position(ping, (40, -300))
    if number == 110:
        ping["SensorYcoordinate"] = float("nan")


def port_near_to_far(number, ping):
    ping["samples"][0] = ping["samples"][0][::-1]


def towed(number, ping):
    set_position(ping, LINE.place(number * PING_M + 25))
    ping["Layback"] = 25


def towed_and_already_moved(number, ping):
    set_position(ping, LINE.place(number * PING_M + 25), "Ship")
    ping["Layback"] = 25


def cable_alone(number, ping):
    set_position(ping, LINE.place(number * PING_M + 12), "Ship")
    ping.update(SensorXcoordinate=0, SensorYcoordinate=0, CableOut=13, SensorDepth=5)


def a_packet_a_side(number, ping):
    return [{**ping, "samples": {slot: samples}} for slot, samples in ping["samples"].items()]


def range_changed(number, ping):
    if number > 60:
        rng = np.random.default_rng(number)
        ping.update(range_m=30, samples={0: LINE.echoes(number, -1, rng, 30)[::-1], 1: LINE.echoes(number, 1, rng, 30)})


def setting(**fields):
    return lambda number, ping: ping.update(fields)


FAULTS = {
    "fixes at zero, repeated and wild": bad_fixes,
    "no sound velocity": setting(SoundVelocity=0),
    "full sound velocity": setting(SoundVelocity=1500),
    "port stored near to far": port_near_to_far,
    "layback": towed,
    "layback already applied": towed_and_already_moved,
    "cable out and no layback": cable_alone,
    "no altitude": setting(SensorPrimaryAltitude=0),
    "negative altitude": setting(SensorPrimaryAltitude=-1),
    "wrong altitude": setting(SensorPrimaryAltitude=9.8),
    "no heading": setting(SensorHeading=0),
    "compass drops out": lambda number, ping: ping.update(SensorHeading=0 if 80 < number < 120 else 40),
    "compass stuck": setting(SensorHeading=190),
    "clock in whole seconds": lambda number, ping: ping.update(time=ping["time"].replace(microsecond=0)),
    "a packet for each side": a_packet_a_side,
    "range changed on the way": range_changed,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_block_lies_where_it_is_despite(tmp_path, fault):
    lands(LINE.write(tmp_path / "a.xtf", FAULTS[fault]))
    with rasterio.open(tmp_path / "a.tif") as mosaic:
        assert max(mosaic.shape) * mosaic.res[0] < 70


@pytest.mark.parametrize("velocity", [0, 750, 1500])
def test_a_range_comes_from_the_pings_duration_whatever_the_sound_velocity_field_holds(tmp_path, velocity):
    content = bytearray(LINE.write(tmp_path / "a.xtf", setting(SoundVelocity=velocity)).read_bytes())
    for at in read_xtf(tmp_path / "a.xtf").sides[1].at:
        channel = pyxtf.XTFPingChanHeader.from_buffer(content, at - 64)
        channel.SlantRange, channel.TimeDuration = 0, 20 / 750
    (tmp_path / "a.xtf").write_bytes(content)
    lands(tmp_path / "a.xtf")


def test_offsets_come_from_the_file_or_from_the_user(tmp_path):
    def antenna(number, ping):
        set_position(ping, LINE.place(number * PING_M + 6, -2))

    header = file_header([(1, 600), (2, 600)])
    header.NavOffsetX, header.NavOffsetY = -0.5, 1
    for info in header.ChanInfo[:2]:
        info.OffsetX, info.OffsetY = 1.5, -5
    lands(LINE.write(tmp_path / "a.xtf", antenna, header))
    lands(LINE.write(tmp_path / "b.xtf", antenna), layback=6, offset=2)


@pytest.mark.parametrize("packets", [1, 2])
def test_sides_are_chosen_by_type_and_frequency(tmp_path, packets):
    low, rng = Line(across=-7, along=15), np.random.default_rng(1)

    def four(number, ping):
        high = {2: ping["samples"][1], 3: ping["samples"][0]}
        other = {0: low.echoes(number, 1, rng), 1: low.echoes(number, -1, rng)[::-1]}
        return [{**ping, "samples": part} for part in ([other | high], [other, high])[packets - 1]]

    path = LINE.write(tmp_path / "a.xtf", four, file_header([(2, 120), (1, 120), (2, 900), (1, 900)]))
    assert "300 pings at 900 kHz" in lands(path).summary[0]
    lands(path, low, frequency=100)


def test_one_side_alone_is_read(tmp_path):
    line = Line(across=-11)
    edit = lambda number, ping: ping.update(samples={0: ping["samples"][0]})  # noqa: E731
    lands(line.write(tmp_path / "a.xtf", edit, file_header([(1, 600)])), line)


@pytest.mark.parametrize("backwards", [False, True])
def test_each_row_keeps_its_ping(tmp_path, backwards):
    content = LINE.write(tmp_path / "a.xtf").read_bytes()
    if backwards:
        packets = np.frombuffer(content[1024:], np.uint8).reshape(PINGS, -1)
        (tmp_path / "a.xtf").write_bytes(content[:1024] + packets[::-1].tobytes())
    line = Waterfall(tmp_path / "a.xtf", ReadSettings())
    row = np.median(np.nonzero((line.grey(0, 0, *line.size) == 255).sum(axis=1) > 6))
    assert line.ping(row) == pytest.approx(LINE.along / PING_M, abs=1)
    lands(tmp_path / "a.xtf")


def test_a_heading_that_crosses_north_is_averaged_as_an_angle(tmp_path):
    north = Line(heading=0)
    wobble = lambda number, ping: ping.update(SensorHeading=(358.5, 1.5)[number % 2])  # noqa: E731
    assert lands(north.write(tmp_path / "a.xtf", wobble), north).warnings == []


def test_the_seabed_is_picked_from_the_echo_as_the_vehicle_climbs(tmp_path):
    rng = np.random.default_rng(2)

    def climbing(number, ping):
        here = Line(altitude=2 + number / 60, along=-9)
        samples = {0: here.echoes(number, -1, rng)[::-1], 1: here.echoes(number, 1, rng)}
        samples[1][30:34] *= 40 if 100 < number < 110 else 1  # A fish.
        ping.update(samples=samples, SensorPrimaryAltitude=-1)

    line = Waterfall(LINE.write(tmp_path / "a.xtf", climbing), ReadSettings())
    for row in range(60, 540, 30):
        assert 0.04 * line.swath(row).altitude_px == pytest.approx(2 + line.ping(row) / 60, abs=0.12)


def test_brightness_is_even_over_range_and_through_a_change_of_gain(tmp_path):
    def louder(number, ping):
        ping["samples"] = {slot: values * (3 if number > 150 else 1) for slot, values in ping["samples"].items()}

    line = Waterfall(Line(along=-9).write(tmp_path / "a.xtf", louder), ReadSettings())
    grey = line.grey(0, 0, *line.size)
    means = [grey[top : top + 200, left : left + 60].mean() for top in (20, 380) for left in (30, 350, 600, 900)]
    assert max(means) / min(means) < 1.08


def test_navigation_in_metres_needs_its_grid(tmp_path):
    grid = pyproj.Transformer.from_crs(4326, 32636, always_xy=True)

    def metres(number, ping):
        ping["SensorXcoordinate"], ping["SensorYcoordinate"] = grid.transform(
            ping["SensorXcoordinate"], ping["SensorYcoordinate"]
        )

    path = LINE.write(tmp_path / "a.xtf", metres, file_header([(1, 600), (2, 600)], degrees=False))
    with pytest.raises(InputError, match=r"in metres.*--crs"):
        brightest(path)
    with pytest.raises(InputError, match="'UTM 36' is not a coordinate system"):
        brightest(path, crs="UTM 36")
    lands(path, crs="EPSG:32636")
    lands(LINE.write(tmp_path / "degrees.xtf", None, file_header([(1, 600), (2, 600)], degrees=False)))


def test_damage_in_the_middle_loses_only_the_pings_that_it_touches(tmp_path):
    content = bytearray(LINE.write(tmp_path / "a.xtf").read_bytes())
    size = (len(content) - 1024) // PINGS
    content[1024 + 20 * size : 1024 + 23 * size - 100] = bytes(3 * size - 100)
    (tmp_path / "a.xtf").write_bytes(content)
    assert f"297 whole pings were kept, and {3 * size:,} bytes lost" in lands(tmp_path / "a.xtf").warnings[0]


@pytest.mark.parametrize("cut", [997_000, 1_000_000])
def test_a_file_cut_short_keeps_its_whole_pings_and_reports_the_loss(data, tmp_path, cut):
    (tmp_path / "cut.xtf").write_bytes((data / "sonar/xtf/scotsman.xtf").read_bytes()[:cut])
    whole, lost = divmod(cut - 1024, 4480)
    assert f"{whole} whole pings were kept, and {lost:,} bytes lost" in " ".join(
        brightest(tmp_path / "cut.xtf")[1].warnings
    )


def test_samples_are_those_that_pyxtf_reads(data):
    path = data / "sonar/xtf/scotsman.xtf"
    theirs, ours = pyxtf.xtf_read(str(path))[1][pyxtf.XTFHeaderType.sonar], read_xtf(path)
    for side, channel in ours.sides.items():
        assert np.array_equal(channel.read(np.arange(461)), [ping.data[side] for ping in theirs])
    assert ours.heading_deg.tolist() == [ping.SensorHeading for ping in theirs]


@pytest.mark.parametrize("job", ["mosaic-sonar", "detect-sonar"])
def test_a_file_without_sidescan_is_an_error_that_says_so(data, tmp_path, job):
    out = tmp_path / ("m.tif" if job == "mosaic-sonar" else "s.gpkg")
    with pytest.raises(InputError, match=r"multibeam-only\.xtf holds no sidescan"):
        run_job(job, {"records": data / "sonar/xtf/multibeam-only.xtf", "out": out})
    assert not out.exists()


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"text " * 999, "is not an XTF file")])
def test_a_file_that_is_not_xtf_is_named_and_the_rest_are_used(tmp_path, content, cause):
    (tmp_path / "bad.XTF").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        brightest(tmp_path / "bad.XTF")
    LINE.write(tmp_path / "good.xtf")
    result = run_job("mosaic-sonar", {"records": tmp_path, "out": tmp_path / "m.tif"})
    assert (result.warnings, result.figures["lines"]) == ([f"LEFT OUT: bad.XTF {cause}."], 1)


def test_an_index_file_beside_the_data_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    for name in ("a.pyxtf_idx", "a.xtf.pyxtf_idx"):
        (tmp_path / name).write_bytes(pickle.dumps(Trap()))
    lands(LINE.write(tmp_path / "a.xtf"))
    assert not (tmp_path / "ran").exists()


def test_the_antennas_offset_is_not_applied_to_a_position_that_is_already_the_sonars(tmp_path):
    header = file_header([(1, 600), (2, 600)])
    header.NavOffsetX, header.NavOffsetY = 2, 5
    lands(LINE.write(tmp_path / "a.xtf", towed_and_already_moved, header))


SAMPLE_CODINGS = {
    "swinging about zero": lambda values, rng: values * rng.choice([-1, 1], len(values)),
    "from the most negative number": lambda values, rng: values - 32768,
    "unsigned, whatever the header says": lambda values, rng: values * 4.0,
}


@pytest.mark.parametrize("coding", SAMPLE_CODINGS)
def test_polar_samples_give_the_amplitudes_that_were_heard(tmp_path, coding):
    header = file_header([(1, 600), (2, 600)])
    header.ChanInfo[0].UniPolar = header.ChanInfo[1].UniPolar = 0
    rng = np.random.default_rng(0)
    heard = []

    def coded(number, ping):
        heard.append(ping["samples"][1].round().clip(0, 16000))
        ping["samples"][1] = SAMPLE_CODINGS[coding](heard[-1], rng).astype(np.int64) % 65536

    read = read_xtf(LINE.write(tmp_path / "a.xtf", coded, header)).sides[1].read(np.arange(PINGS))
    assert np.array_equal(read, np.array(heard) * (4 if "unsigned" in coding else 1))


@pytest.mark.parametrize("pitch", [15, -20])
def test_pitch_moves_the_swath_ahead_or_astern(tmp_path, pitch):
    # The beams' plane is tilted with the sonar, and the first echo's range is measured in it.
    line = Line(altitude=6)
    place, _ = brightest(line.write(tmp_path / "a.xtf", setting(SensorPitch=pitch)))
    assert np.hypot(*(place - line.place(line.along + 6 * np.sin(np.radians(pitch)), line.across))) < 0.4


def test_roll_leaves_no_bands(tmp_path):
    slant = (np.arange(512) + 0.5) * 20 / 512
    from_down = np.degrees(np.arccos((3 / slant).clip(0, 1)))

    def banding(recorded):
        def rolling(number, ping):
            roll = 6 * np.sin(number / 5)
            ping["SensorRoll"] = roll * recorded
            ping["samples"][1] *= np.exp(-(((from_down + roll - 70) / 25) ** 2))

        line = Waterfall(Line(along=-9).write(tmp_path / "a.xtf", rolling), ReadSettings())
        return line.grey(0, 0, *line.size)[20:-20, 560:590].mean(axis=1).std()

    assert banding(recorded=True) < 0.4 * banding(recorded=False)


def test_a_wreck_that_shades_most_of_a_side_is_not_burnt_out(tmp_path):
    slant = (np.arange(512) + 0.5) * 20 / 512

    def wreck(number, ping):
        if 30 < number < 230:
            ping["samples"][1] *= np.select([slant < 5, slant < 6, slant < 8], [1, 8, 3], 0.1)

    line = SonarLine(Line(along=-9).write(tmp_path / "a.xtf", wreck), ReadSettings())
    seabed, hull, deck, shadow = np.median(line.strip(0, to_soft_grey)[150:400, [565, 615, 660, 850]], axis=0)
    assert (seabed, shadow) == pytest.approx((80, 8), abs=8)
    assert 160 < deck < hull - 20 < 225


@pytest.mark.parametrize(("job", "out"), [("mosaic-sonar", "m.tif"), ("detect-sonar", "s.gpkg")])
def test_files_that_a_job_skips_are_listed(tmp_path, job, out):
    LINE.write(tmp_path / "a.xtf")
    (tmp_path / "b.xtf.zip").touch()
    result = run_job(job, {"records": tmp_path, "out": tmp_path / out})
    assert result.warnings[-1].startswith("SKIPPED") and result.warnings[-1].endswith(": b.xtf.zip.")
