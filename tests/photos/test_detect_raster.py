import numpy as np
import pytest
import rasterio
import shapely
from rasterio.warp import calculate_default_transform, reproject

from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.photos import detect_raster
from scenes import ground, local_crs, offset, polygon_file, raster_file, rows, with_mines

PIXEL_M = 0.003
MINES = np.array([(150, 200), (700, 450), (1250, 700), (640, 120)])
PLACES = MINES * (PIXEL_M, -PIXEL_M)
PLACING = rasterio.Affine.scale(PIXEL_M, -PIXEL_M)
BANDS = np.ascontiguousarray(with_mines(ground((1400, 900)), MINES, 40).transpose(2, 0, 1))


def detect(raster, **options):
    survey = raster.with_suffix(".gpkg")
    return survey, run_job("detect-raster", {"raster": raster, "out": survey, "position_error": 0.01, **options})


def places(survey):
    return np.array(sorted(offset(row).tolist() for row in rows(survey, "contacts")))


def in_degrees(path):
    """With pixels square in degrees, and so half as tall again as they are wide."""
    placing, width, height = calculate_default_transform(local_crs(), "EPSG:4326", 1400, 900, 0, -2.7, 4.2, 0)
    bands = np.zeros((3, height, width), np.uint8)
    reproject(BANDS, bands, PLACING, src_crs=local_crs(), dst_transform=placing, dst_crs="EPSG:4326")
    return raster_file(path, bands, placing, "EPSG:4326", nodata=0)


KINDS = {
    "8 bit": lambda path: raster_file(path, BANDS, PLACING, local_crs(), tiled=True),
    "16 bit": lambda path: raster_file(path, BANDS.astype(np.uint16) * 257, PLACING, local_crs()),
    "12 of 16 bits": lambda path: raster_file(path, BANDS.astype(np.uint16) * 16, PLACING, local_crs()),
    "feet": lambda path: raster_file(
        path, BANDS, rasterio.Affine.scale(PIXEL_M / 0.3048, -PIXEL_M / 0.3048), local_crs("ft")
    ),
    "turned": lambda path: raster_file(
        path, BANDS.transpose(0, 2, 1), rasterio.Affine(0, PIXEL_M, 0, -PIXEL_M, 0, 0), local_crs()
    ),
    "degrees": in_degrees,
}


@pytest.mark.parametrize("kind", KINDS)
def test_mines_land_in_the_same_place_in_any_kind_of_raster(tmp_path, kind):
    survey, result = detect(KINDS[kind](tmp_path / "o.tif"))
    assert places(survey) == pytest.approx(np.array(sorted(PLACES.tolist())), abs=0.02)
    assert result.figures["imaged_m2"] == pytest.approx(4.2 * 2.7, rel=0.03)


@pytest.mark.parametrize("window_px", [300, 340, 500, 570])
def test_a_mine_on_a_window_seam_is_one_contact(tmp_path, monkeypatch, window_px):
    monkeypatch.setattr(detect_raster, "WINDOW_PX", window_px)
    assert places(detect(KINDS["8 bit"](tmp_path / "o.tif"))[0]) == pytest.approx(
        np.array(sorted(PLACES.tolist())), abs=0.02
    )


def test_a_mine_on_the_boundary_is_kept_and_no_data_is_a_gap(tmp_path):
    bands = BANDS.copy()
    bands[:, 600:, :400] = 0
    edge = PLACES[1, 0] - 0.01  # The second mine's centre is just outside.
    task = polygon_file(tmp_path / "task.geojson", [(0.1, -0.1), (edge, -0.1), (edge, -2.6), (0.1, -2.6)])
    survey, result = detect(raster_file(tmp_path / "o.tif", bands, PLACING, local_crs(), nodata=0), boundary=task)
    assert places(survey) == pytest.approx(PLACES[[0, 3, 1]], abs=0.02)
    assert 1.1 * 0.8 <= result.figures["gaps_m2"] < 1.4 * 1.1


def test_the_edges_and_holes_lose_the_position_error(tmp_path):
    raster = KINDS["8 bit"](tmp_path / "o.tif")
    assert detect(raster, position_error=0.5)[1].figures["imaged_m2"] == pytest.approx(3.2 * 1.7, rel=0.01)

    bands = BANDS.copy()
    bands[:, 300:600, 850:1150] = 0
    survey, _ = detect(raster_file(tmp_path / "holed.tif", bands, PLACING, local_crs(), nodata=0), position_error=0.3)
    ((imaged,),) = (row["geometry"].geoms for row in rows(survey, "coverage") if row["status"] == "imaged")
    (hole,) = map(shapely.Polygon, imaged.interiors)
    assert hole.area == pytest.approx(0.9**2 + 4 * 0.9 * 0.3 + np.pi * 0.3**2, rel=0.06)


def test_a_raster_narrower_than_its_error_images_nothing_and_keeps_its_contacts(tmp_path):
    survey, result = detect(KINDS["8 bit"](tmp_path / "o.tif"), position_error=3.2)
    (row,) = rows(survey, "coverage")
    assert (result.figures["imaged_m2"], len(places(survey))) == (0, 4)
    assert "position error of 3.2 m" in row["reason"]


def test_a_boundary_is_no_edge_and_a_mine_that_may_lie_within_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(detect_raster, "WINDOW_PX", 300)
    task = polygon_file(tmp_path / "task.geojson", [(2.6, -1), (3, -1), (3, -1.4), (2.6, -1.4)])
    survey, result = detect(KINDS["8 bit"](tmp_path / "o.tif"), boundary=task, position_error=0.7)
    assert places(survey) == pytest.approx(PLACES[[1]], abs=0.02)  # It is drawn 0.5 m outside.
    assert result.figures["gaps_m2"] == 0


def test_a_coarse_raster_is_reported_as_not_imaged(tmp_path):
    survey, result = detect(raster_file(tmp_path / "o.tif", BANDS, rasterio.Affine.scale(0.02, -0.02), local_crs()))
    assert [row["status"] for row in rows(survey, "coverage")] == ["too_coarse"]
    assert result.warnings[0].startswith("NOT IMAGED")


def test_a_raster_with_no_crs_is_still_searched(tmp_path):
    survey, _ = detect(raster_file(tmp_path / "o.tif", BANDS, None, None))
    assert [row["geometry"] for row in rows(survey, "contacts")] == [None] * 4
    assert [row["status"] for row in rows(survey, "coverage")] == ["no_position"]


def test_the_lost_end_of_a_cut_file_is_marked_unreadable(tmp_path, monkeypatch):
    monkeypatch.setattr(detect_raster, "WINDOW_PX", 400)
    path = KINDS["8 bit"](tmp_path / "o.tif")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert {row["status"] for row in rows(detect(path)[0], "coverage")} == {"imaged", "unreadable"}


def test_a_boundary_elsewhere_is_an_error(tmp_path):
    with pytest.raises(InputError, match="does not touch"):
        detect(
            KINDS["8 bit"](tmp_path / "o.tif"),
            boundary=polygon_file(tmp_path / "t.geojson", [(50, 50), (60, 50), (60, 60)]),
        )


def test_a_search_for_one_class_keeps_the_contacts_of_the_others(tmp_path):
    raster = KINDS["8 bit"](tmp_path / "o.tif")
    detect(raster)
    survey, result = detect(raster, classes="projectile,", min_score=0.99)
    assert places(survey) == pytest.approx(np.array(sorted(PLACES.tolist())), abs=0.02)
    assert any(line.startswith("Not searched for: PFM-1, AP mine, AT mine, submunition.") for line in result.summary)
    assert rows(detect(raster, new_settings=True, min_score=0.9999)[0], "contacts") == []
