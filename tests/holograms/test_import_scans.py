import json
from functools import partial

import numpy as np
import pytest
import rasterio
import shapely

from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import WGS84, convert
from radar import bands, hologram, import_arrays, imported, scene, write_logs
from scenes import HOME, offset, rows

Y, X = 0.05 + 0.005 * np.indices((21, 31))
PLACE = "{},{}".format(*HOME)


def worst_error(path, field=scene):
    """As a share of the echo, whatever the overall sign. It is at the rim, where cells see one side only."""
    (values,) = bands(path)
    return min(abs(sign * values - field(X, Y)).max() for sign in (1, -1)) / 300


@pytest.mark.parametrize("direct", [1500 + 100j, 100 + 1500j, -900 + 1200j])
def test_the_folded_phase_is_unfolded_onto_a_true_grid(tmp_path, direct):
    write_logs(tmp_path / "raw" / "a", field := partial(scene, direct=direct))
    imported(tmp_path)
    assert worst_error(tmp_path / "scans" / "a.tif", field) < 0.1


def test_wider_lines_and_another_height_are_imported(tmp_path):
    for name, options in {"a": {}, "b": {}, "c": {"height_um": 100_000, "line_m": 0.01}}.items():
        write_logs(tmp_path / "raw" / name, **options)
    assert "c (-30 mm)" in imported(tmp_path).warnings[0]
    assert worst_error(tmp_path / "scans" / "c.tif") < 0.12


@pytest.mark.parametrize(
    ("suffix", "change", "cause"),
    [
        (".csv", lambda text: "", "is empty"),
        (".csv", lambda text: text[: len(text) // 2], "cut short"),
        (".csv", lambda text: text.replace("16577304", "1.6E+"), "no rows like"),
        (".csv", lambda text: text + text, "runs backwards"),
        (".log", lambda text: text[: len(text) // 2], "has no readings"),
        (".log", lambda text: text.replace("MOD_Q", "Q"), "lacks MOD_Q"),
        (".log", lambda text: text.replace("1900000000", "2100000000", 20), "one frequency"),
        (".log", lambda text: text.replace("2022/", "20x2/"), "damaged"),
    ],
)
def test_a_damaged_scan_is_skipped_with_its_cause(tmp_path, suffix, change, cause):
    for name in ("good", "bad"):
        write_logs(tmp_path / "raw" / name)
    path = tmp_path / "raw" / f"bad{suffix}"
    path.write_text(change(path.read_text()))
    assert cause in imported(tmp_path).figures["causes"]["bad"]
    listed = {row["source"]: row["status"] for row in rows(tmp_path / "scans" / "footprints.gpkg", "scans")}
    assert listed == {"good.tif": "no_position", "bad.tif": "skipped"}
    assert not (tmp_path / "scans" / "bad.tif").exists()


def test_logs_saved_again_on_windows_give_the_same_scan(tmp_path):
    for name in ("a", "b"):
        write_logs(tmp_path / "raw" / name)
    gantry, radar = (tmp_path / "raw" / f"b.{suffix}" for suffix in ("csv", "log"))
    gantry.write_text("time,x,y,z\n" + gantry.read_text().replace(";", ","), "utf-8-sig", newline="\r\n")
    radar.write_text(radar.read_text() + "2022/07/13-16:", "utf-8-sig", newline="\r\n")
    imported(tmp_path)
    assert (bands(tmp_path / "scans" / "a.tif") == bands(tmp_path / "scans" / "b.tif")).all()


@pytest.mark.parametrize(("late_s", "cause"), [(3600, "do not overlap"), (0.4, "clock offset of -0.4 s")])
def test_a_wrong_clock_is_refused_until_its_offset_is_given(tmp_path, late_s, cause):
    write_logs(tmp_path / "raw" / "a", late_s=late_s)
    with pytest.raises(InputError, match=cause):
        imported(tmp_path)
    (tmp_path / "clocks.csv").write_text(f"scan,lon,lat,heading,clock_s\na,{PLACE},0,{-late_s}\n")
    for options in ({"clock_offset": -late_s}, {"positions": tmp_path / "clocks.csv"}):
        imported(tmp_path, **options)
        assert worst_error(tmp_path / "scans" / "a.tif") < 0.1


def test_arrays_are_kept_as_they_are_or_refused(tmp_path):
    good = hologram()
    arrays = {"good": good, "real": good.real, "gap": good * np.nan, "flat": 0 * good, "code": np.array([print])}
    causes = import_arrays(tmp_path, arrays | {"huge": np.ones((9, 401), complex)}).figures["causes"]
    assert causes.keys() == {"real", "gap", "flat", "code", "huge"}
    assert (bands(tmp_path / "scans" / "good.tif") == good.astype(np.complex64)).all()


def test_an_array_at_another_spacing_is_resampled(tmp_path):
    import_arrays(tmp_path, {"a": hologram((51, 61))[::2, ::2]}, spacing=10)
    assert abs(bands(tmp_path / "scans" / "a.tif")[0] - hologram((51, 61))).max() < 0.03


@pytest.mark.parametrize(
    ("heading", "top_left"), [(0, (-0.155, 0.1275)), (90, (0.1275, 0.155)), (-180, (0.155, -0.1275))]
)
def test_a_scan_is_centred_on_its_position_with_its_top_to_the_true_heading(tmp_path, heading, top_left):
    import_arrays(tmp_path, {"007": hologram()}, f"Scan;Longitude;Latitude;Heading (deg)\n7;35,25;49,5;{heading}\n")
    with rasterio.open(tmp_path / "scans" / "007.tif") as dataset:
        corner = dataset.xy(0, 0, offset="ul")
        lon, lat = convert(corner, dataset.crs.to_epsg(), WGS84)
    assert offset({"lon": lon, "lat": lat}) == pytest.approx(top_left, abs=2e-4)
    (row,) = rows(tmp_path / "scans" / "footprints.gpkg", "scans")
    assert row["geometry"].area == pytest.approx(0.31 * 0.255, rel=1e-3)
    assert row["geometry"].boundary.distance(shapely.Point(corner)) < 1e-6


def test_a_point_layer_places_scans_and_what_does_not_match_is_said(tmp_path):
    point = {"type": "Point", "coordinates": HOME}
    features = [
        {"type": "Feature", "geometry": point, "properties": {"name": name, "azimuth": 0}} for name in ("A.npy", "z")
    ]
    (tmp_path / "at.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    import_arrays(tmp_path, {"a": hologram(), "b": hologram()})
    warnings = imported(tmp_path, positions=tmp_path / "at.geojson").warnings
    assert warnings == ["NOT ON THE MAP, as the positions lack them: b.", "In the positions, but not in the folder: z."]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (f"scan,lon,lat\na,{PLACE}\n", "no column called 'heading'"),
        (f"scan,lon,lat,heading\na,{PLACE},\nb,{PLACE},3\n", "needs a heading"),
        (f"scan,lon,lat,heading\na,{PLACE},0\na.npy,{PLACE},0\n", "listed twice"),
        ("scan,lon,lat,heading\na,0,0,0\n", "not a place"),
        (f"scan,lon,lat,heading\nother,{PLACE},0\n", "name none of the scans"),
    ],
)
def test_doubtful_positions_are_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        import_arrays(tmp_path, {"a": hologram()}, table)


def test_a_second_import_adds_to_the_folder_and_spares_other_rasters(tmp_path):
    import_arrays(tmp_path / "1", {"a": hologram(), "bad": np.ones(3)}, out=tmp_path / "scans")
    import_arrays(tmp_path / "2", {"b": hologram()}, out=tmp_path / "scans")
    assert [row["source"] for row in rows(tmp_path / "scans" / "footprints.gpkg", "scans")] == [
        "a.tif",
        "b.tif",
        "bad.tif",
    ]
    (tmp_path / "scans" / "c.tif").write_text("someone's work")
    with pytest.raises(InputError, match="would replace it"):
        import_arrays(tmp_path / "3", {"c": hologram()}, out=tmp_path / "scans")


def test_scans_of_one_name_in_two_folders_are_both_kept(tmp_path):
    for day in ("monday", "tuesday"):
        write_logs(tmp_path / "raw" / day / "a")
    imported(tmp_path)
    assert sorted(path.name for path in (tmp_path / "scans").glob("*.tif")) == ["monday_a.tif", "tuesday_a.tif"]


def test_just_the_known_faulty_published_scans_are_skipped(published):
    _, result = published
    known = {
        "is empty": ["in_bas_01_D", "in_low_11_A_20"],
        "do not overlap": [
            "in_bas_01_A_20",
            "in_bas_07_D",
            *(f"{p}_{h}" for p in (36, 37) for h in (25, 115, 205, 295)),
        ],
        "no signal": ["in_bas_04_A_20", "in_low_09_C_20", "in_low_09_D_20", "in_low_10_A_20", "in_low_10_B_20"],
    }
    causes = result.figures["causes"]
    assert {cause: {name for name in causes if cause in causes[name]} for cause in known} == {
        cause: set(names) for cause, names in known.items()
    }
    assert result.figures["imported"] == 353 - 17
