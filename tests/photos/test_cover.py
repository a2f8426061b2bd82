"""Ground under leaves is neither imaged nor inspected, even where no bare ground lies beside it."""

import cv2
import numpy as np
import pytest
import rasterio
import shapely

import cover
import holomine_engine
from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import WGS84, convert, ground_area_m2
from holomine_engine.survey.green import green_ground, with_green
from holomine_engine.survey.records import Coverage, Status
from inspecting import planned
from packs import export, read
from scenes import SIZE, dji, ground, label, local_crs, locate, photo, raster_file, rows

RTK = {"RtkFlag": 50, "RtkStdLon": 0.01, "RtkStdLat": 0.01}


def lawn_and_crop(pixel_m):
    """Grass on the left. On the right, leaves 25 cm long, each layer in the shade of those above it."""
    rng = np.random.default_rng(0)
    picture = np.full((*SIZE[::-1], 3), (80, 120, 50), np.uint8)
    crop = np.full((SIZE[1], SIZE[0] // 2, 3), (10, 18, 8), np.uint8)
    for light in (0.35, 0.6, 1):
        for centre in rng.uniform(0, crop.shape[1::-1], (int(22 * crop.size / 3 * pixel_m**2), 2)):
            leaf = (centre, (0.25 / pixel_m, 0.12 / pixel_m), rng.uniform(0, 180))
            cv2.ellipse(crop, leaf, (light * rng.uniform(0.8, 1.2) * np.array([90, 150, 60])).tolist(), -1)
    picture[:, SIZE[0] // 2 :] = crop
    return (picture * rng.normal(1, 0.3, (*SIZE[::-1], 1))).clip(0, 255).astype(np.uint8)


def lone_photo(folder, height_m, **options):
    photo(folder / "a.jpg", dji(height_m, **RTK), picture=lawn_and_crop(height_m / 600))
    label(folder / "a.txt", [])
    return locate(folder, surveyed_base=True, **options)[0]


def test_leaves_in_a_photo_that_is_not_aligned_are_not_imaged_and_grass_is(tmp_path):
    (row,) = rows(lone_photo(tmp_path, 3.5, height=3.5), "coverage")
    west, _, east, _ = row["geometry"].bounds
    assert row["status"] == "imaged" and "under trees" in row["reason"]
    assert east - west == pytest.approx(3.5 / 600 * 400 - 2 * row["error_m"], abs=0.3)
    assert convert((east, row["geometry"].centroid.y), 32636, WGS84)[0] < row["cam_lon"]


def test_leaves_in_an_orthomosaic_are_hidden(tmp_path):
    bands = lawn_and_crop(0.006).transpose(2, 0, 1)
    raster = raster_file(tmp_path / "o.tif", bands, rasterio.Affine.scale(0.006, -0.006), local_crs())
    holomine_engine.detect_raster(raster, position_error=0.01, out=tmp_path / "s.gpkg")
    shapes = {row["status"]: row["geometry"] for row in rows(tmp_path / "s.gpkg", "coverage")}
    assert shapes["hidden"].area == pytest.approx(2.4 * 3.6, rel=0.3)
    assert shapes["hidden"].centroid.x - shapes["imaged"].centroid.x == pytest.approx(2.4, abs=0.1)


def soil_and_even_green():
    """Soil on the left. On the right, what may be a lawn or the top of young wheat."""
    picture = ground()
    picture[:, SIZE[0] // 2 :] = picture[:, SIZE[0] // 2 :] * (0.65, 1.15, 0.6)
    return picture


@pytest.mark.parametrize(("picture", "percent"), [(soil_and_even_green(), 45), (ground(), None)])
def test_a_photo_of_even_green_is_imaged_and_says_that_plants_may_hide_the_ground(tmp_path, picture, percent):
    photo(tmp_path / "a.jpg", dji(3.5, **RTK), picture=picture)
    label(tmp_path / "a.txt", [])
    survey, result = locate(tmp_path, surveyed_base=True, height=3.5)
    (row,) = rows(survey, "coverage")
    assert (row["status"], row.get("green_pct")) == ("imaged", percent and pytest.approx(percent, abs=10))
    assert ("crop may hide" in (row["reason"] or "")) == ("green all over" in str(result.summary)) == bool(percent)


def test_the_survey_the_pack_and_the_report_name_the_same_green_ground(tmp_path):
    bands = soil_and_even_green().transpose(2, 0, 1)
    raster = raster_file(tmp_path / "o.tif", bands, rasterio.Affine.scale(0.006, -0.006), local_crs())
    survey = tmp_path / "s.gpkg"
    holomine_engine.detect_raster(raster, position_error=0.01, out=survey)
    soil, green = rows(survey, "coverage")
    green_m2 = green["geometry"].area
    assert (soil["status"], green["status"], green["green_pct"]) == ("imaged", "imaged", 100)
    assert green_m2 == pytest.approx(2.4 * 3.6, rel=0.25)
    assert green["geometry"].centroid.x - soil["geometry"].centroid.x == pytest.approx(2.4, abs=0.1)

    line = f"Up to {green_m2:.0f} m2 of the imaged ground is green all over"
    pack = export(tmp_path, survey)[0]
    packed = {row["green"]: ground_area_m2(row["geometry"]) for row in read(pack / "pack.gpkg", "coverage")}
    assert packed == pytest.approx({0: soil["geometry"].area, 1: green_m2}, rel=0.01)
    assert line in (pack / "README.txt").read_text()
    report = holomine_engine.report_survey(survey, out=tmp_path / "r.xlsx")
    assert shapely.from_wkt(report.ground.green).area == pytest.approx(green_m2, rel=0.02)
    assert line in report.warnings[-1]


def test_green_ground_that_another_flight_shows_bare_is_in_no_doubt():
    summer = with_green(Coverage("a.jpg", Status.IMAGED, footprint=shapely.box(0, 0, 10, 10)), 1)
    spring = Coverage("b.jpg", Status.IMAGED, footprint=shapely.box(0, 0, 10, 3))
    blurred = Coverage("c.jpg", Status.POOR_IMAGE, footprint=shapely.box(0, 0, 10, 10))
    assert green_ground([summer, spring, blurred]).equals(shapely.box(0, 3, 10, 10))


@pytest.mark.parametrize(
    ("field", "share"),
    [
        ("Green crop, 1 m, uneven by 15 cm", 0),
        ("Dry crop, 2 m, uneven by 15 cm", 0),
        ("Even green crop, 2 m, with a terrain model", 0),
        ("Even green crop, 2 m, with none", 0),
        ("Grass", 1),
        ("Grass on hills", 1),
        ("Grass 2 m above it, with --height", 1),
        ("Soil 2 m above the take-off point", 1),
        ("Soil with furrows 25 cm deep", 1),
    ],
)
def test_two_signs_of_a_crop_hide_a_whole_flight_and_one_does_not(tmp_path, field, share):
    assert cover.imaged_share(cover.FIELDS[field], 0, tmp_path) == pytest.approx(share, abs=0.02)


def test_of_a_coarse_photo_only_open_ground_within_its_error_counts_as_inspected(tmp_path):
    survey = lone_photo(tmp_path, 12, height=12)
    (row,) = rows(survey, "coverage")
    counted = shapely.union_all(shapely.from_wkt([screen.ground for screen in planned(survey).screens]))
    assert row["status"] == "too_coarse" and row["geometry"].area == pytest.approx(16 * 12, rel=0.01)
    assert counted.distance(row["geometry"].boundary) == pytest.approx(row["error_m"], rel=0.1)
    assert counted.area > 5 and counted.bounds[2] < row["geometry"].centroid.x


def test_a_coarse_photo_whose_scale_is_not_verified_cannot_be_inspected(tmp_path):
    with pytest.raises(InputError, match="verified"):
        planned(lone_photo(tmp_path, 12))
