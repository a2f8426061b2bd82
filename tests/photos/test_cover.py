"""Ground under leaves is neither imaged nor inspected, even where no bare ground lies beside it."""

import cv2
import numpy as np
import pytest
import rasterio
import shapely

import cover
import holomine_engine
from holomine_engine.errors import InputError
from holomine_engine.geometry.geodesy import WGS84, convert
from inspecting import planned
from scenes import SIZE, dji, label, local_crs, locate, photo, raster_file, rows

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
    holomine_engine.detect_raster(raster, out=tmp_path / "s.gpkg")
    shapes = {row["status"]: row["geometry"] for row in rows(tmp_path / "s.gpkg", "coverage")}
    assert shapes["hidden"].area == pytest.approx(2.4 * 3.6, rel=0.3)
    assert shapes["hidden"].centroid.x - shapes["imaged"].centroid.x == pytest.approx(2.4, abs=0.1)


@pytest.mark.parametrize(
    ("field", "share"),
    [
        ("Green crop, 1 m, uneven by 15 cm", 0),
        ("Dry crop, 2 m, uneven by 15 cm", 0),
        ("Even green crop, 2 m, with a terrain model", 0),
        ("Grass 2 m above the take-off point", 1),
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
