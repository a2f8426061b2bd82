"""Rasters as they come from other programs. Each must give the numbers that its tidy twin would."""

import numpy as np
import pytest
import rasterio
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp, Resampling

from holomine_engine.errors import InputError
from holomine_engine.files import raster_values
from holomine_engine.files.raster_values import Band
from holomine_engine.files.rasters import open_raster
from holomine_engine.geometry.geodesy import WGS84, convert, utm_epsg
from holomine_engine.photos.orthomosaic import open_orthomosaic
from scenes import ground, raster_file

UTM = "EPSG:32637"
PLACING = Affine(10, 0, 313000, 0, -10, 5499000)
RGB = np.ascontiguousarray(ground((120, 80)).transpose(2, 0, 1))


def written(path, bands, placing=PLACING, crs=UTM, nodata=None, **attributes):
    raster_file(path, np.asarray(bands), placing, crs, nodata=nodata)
    with rasterio.open(path, "r+") as raster:
        for name, value in attributes.items():
            setattr(raster, name, value)
    return path


def means(path, band=1):
    """Over squares of 10 by 10 pixels."""
    with open_raster(path) as dataset:
        return Band(dataset, band).resample(UTM, PLACING @ Affine.scale(10), (2, 2), Resampling.average)


@pytest.mark.parametrize("nodata", [None, 7])
@pytest.mark.parametrize(
    ("dtype", "void"),
    [
        ("int16", -32768), ("int16", 32767), ("int16", -999), ("uint16", 65535), ("uint8", 255), ("uint8", 0),
        ("float32", np.nan), ("float32", -3.4e38), ("float32", -9999.9), ("float64", 1e20), ("float32", -np.inf),
    ],
)  # fmt: skip
def test_a_void_is_left_out_of_the_mean_whether_or_not_it_is_declared(tmp_path, dtype, void, nodata):
    values = np.random.default_rng(0).integers(140, 160, (20, 20)).astype(float)
    values[3, 3:6] = np.nan
    path = written(tmp_path / "a.tif", [np.nan_to_num(values, nan=void).astype(dtype)], nodata=nodata)
    assert means(path) == pytest.approx(np.nanmean(values.reshape(2, 10, 2, 10), axis=(1, 3)))


@pytest.mark.parametrize("values", [[0, 255], [0, 1], [0, 90, 180, 255], [0, 3000, 7000, 9999]])
def test_measurements_that_look_like_fill_are_kept(tmp_path, values):
    path = written(tmp_path / "a.tif", [np.resize(np.uint16(values), (20, 20)).T.copy()])
    assert means(path).mean() == pytest.approx(np.mean(values))


def test_a_raster_too_large_to_hold_is_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(raster_values, "MAX_WINDOW_PX", 200)
    values = np.random.default_rng(0).random((20, 20))
    assert means(written(tmp_path / "a.tif", [values])) == pytest.approx(values.reshape(2, 10, 2, 10).mean(axis=(1, 3)))


@pytest.mark.parametrize("west", [0, -180])
@pytest.mark.parametrize("lon", [-75.5, 0, 36.5, 180])
def test_a_world_map_is_read_on_both_sides_of_its_seam(tmp_path, west, lon):
    def wave(degrees):
        return np.sin(np.radians(degrees)) + 2

    world = np.tile(wave(west + np.arange(360) + 0.5), (1, 180, 1))
    path = written(tmp_path / "a.tif", world, Affine(1, 0, west, 0, -1, 90), "EPSG:4326")
    epsg = utm_epsg([(lon, 10)])
    east, north = convert([lon, 10], WGS84, epsg)
    placing = Affine(2e4, 0, east - 1e5, 0, -2e4, north)
    with open_raster(path) as dataset:
        found = Band(dataset, 1).resample(f"EPSG:{epsg}", placing, (1, 10), Resampling.bilinear)
    lons = convert([placing @ (column + 0.5, 0.5) for column in range(10)], epsg, WGS84)[:, 0]
    assert found[0] == pytest.approx(wave(lons), abs=1e-3)


def shown(path):
    mosaic = open_orthomosaic(path)
    with open_raster(path) as dataset:
        return mosaic, *mosaic.read(dataset, (0, 0, *mosaic.size), np.ones(2))


def widened(bands, value):
    return np.pad(bands, ((0, 0), (0, 0), (0, 40)), constant_values=value)


DEEP = RGB.astype(np.uint16) * 16
ALPHA = widened(np.full((1, 80, 120), 65535, np.uint16), 0)
ROLES = [ColorInterp[name] for name in ("red", "green", "blue", "undefined", "undefined", "alpha")]
MOSAICS = {
    "alpha last of six": (np.r_[widened(DEEP, 9000), widened(DEEP[:2], 0), ALPHA], {"colorinterp": ROLES}),
    "alpha first, by name": (np.r_[ALPHA, widened(DEEP, 9000)], {"descriptions": ("Alpha", "R", "G", "B")}),
    "blue first": (DEEP[[2, 1, 1, 0, 1]], {"descriptions": ("Blue 475", "Green", "Red edge", "Red (668 nm)", "NIR")}),
    "white fill": (widened(DEEP, 65535), {}),
    "black fill": (widened(DEEP, 0), {}),
    "NaN": (widened(DEEP.astype(np.float32), np.nan), {}),
    "-9999": (widened(DEEP.astype(np.float32), -9999), {}),
}


@pytest.mark.parametrize("kind", MOSAICS)
def test_an_orthomosaic_shows_what_its_tidy_twin_does(tmp_path, kind):
    bands, attributes = MOSAICS[kind]
    _, picture, valid = shown(written(tmp_path / "a.tif", bands, **attributes))
    assert (picture[:, :120] == shown(written(tmp_path / "tidy.tif", DEEP))[1]).all()
    assert valid[:, :120].all()
    assert not valid[:, 120:].any()


@pytest.mark.parametrize(
    ("descriptions", "cause"),
    [(("Green", "Red", "RedEdge", "NIR"), "lacks a red, a green or a blue"), (("",) * 5, "does not say which")],
)
def test_bands_whose_colours_are_missing_or_unknown_are_refused(tmp_path, descriptions, cause):
    with pytest.raises(InputError, match=cause):
        open_orthomosaic(written(tmp_path / "a.tif", DEEP[[0] * len(descriptions)], descriptions=descriptions))


def by_points(path, pixels, bands=RGB, off_m=0):
    points = [GroundControlPoint(row, column, *(PLACING @ (column, row))) for column, row in pixels]
    points[-1].x += off_m
    return written(path, bands, None, None, gcps=(points, rasterio.CRS.from_string(UTM)))


CORNERS = [(0, 0), (120, 0), (0, 80), (120, 80)]


def test_control_points_place_a_raster_without_changing_its_pixels(tmp_path):
    mosaic, picture, _ = shown(by_points(tmp_path / "a.tif", CORNERS))
    assert (picture == RGB.transpose(1, 2, 0)).all()
    assert mosaic.to_map(np.array([(30, 20)]))[0] == pytest.approx(PLACING @ (30, 20), abs=1e-3)
    assert mosaic.parts == [tmp_path / "a.tif"]
    assert means(tmp_path / "a.tif")[0, 0] == pytest.approx(RGB[0, :10, :10].mean())


def test_a_raster_is_bent_through_control_points_that_no_straight_grid_meets(tmp_path):
    marked = RGB.copy()
    marked[:, 38:42, 58:62] = 250
    mosaic, picture, _ = shown(by_points(tmp_path / "a.tif", [*CORNERS, (60, 40)], marked, off_m=50))
    mark = np.argwhere((picture == 250).all(axis=2)).mean(axis=0)[::-1] + 0.5
    assert mosaic.to_map(mark)[0] == pytest.approx(np.add(PLACING @ (60, 40), (50, 0)), abs=8)
    assert mosaic.misfit_m == pytest.approx(40, rel=0.1)


@pytest.mark.parametrize(
    ("pixels", "off_m", "cause"), [(CORNERS[:2], 0, "at least three"), (CORNERS, 2000, "disagree")]
)
def test_control_points_that_cannot_place_a_raster_are_refused(tmp_path, pixels, off_m, cause):
    with pytest.raises(InputError, match=cause):
        open_raster(by_points(tmp_path / "a.tif", pixels, off_m=off_m))
